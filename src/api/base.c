/* Errors, the version, and the devices. */
#include <omp.h>

#include "api/objects.h"
#include "core/atomic_trials.h"

const char *pic_version(void)
{
    return PIC_VERSION;
}

pic_status pic_hand_back(const pic_error *own, pic_error *callers)
{
    if (callers)
        *callers = *own;
    return own->status;
}

bool pic_is_among(int value, int count, const char *what, pic_error *err)
{
    const bool is_among = value >= 0 && value < count;
    if (!is_among)
        pic_fail(err, PIC_ERR_INPUT, "%s is %d, but must be at least 0 and below %d", what, value,
                 count);
    return is_among;
}

int pic_device_count(void)
{
    return pic_device_open(0).is_host ? 0 : omp_get_num_devices();
}

static pic_device device_numbered(int id, pic_error *err)
{
    if (id == omp_get_initial_device())
        return pic_host_as_device();
    if (id < 0 || id >= pic_device_count())
        pic_fail(err, PIC_ERR_DEVICE, "there is no device %d: this build, for %s, finds %d", id,
                 PIC_DEVICE, pic_device_count());
    return (pic_device){.id = id};
}

pic_status pic_device_query(int device, pic_device_info *info, pic_error *err)
{
    pic_error own = {0};
    const pic_device found = device_numbered(device, &own);
    if (pic_is_given(info, "info", &own) && !own.status)
        *info = pic_device_survey(&found);
    return pic_hand_back(&own, err);
}

pic_status pic_device_try_atomic(int device, pic_atomic_type type, pic_atomic_operation operation,
                                 pic_error *err)
{
    pic_error own = {0};
    const pic_device found = device_numbered(device, &own);
    if (!own.status && pic_is_among(type, PIC_ATOMIC_TYPES, "the type", &own) &&
        pic_is_among(operation, PIC_ATOMIC_OPERATIONS, "the operation", &own))
        pic_require_atomic(&found, type, operation, NULL, &own);
    return pic_hand_back(&own, err);
}
