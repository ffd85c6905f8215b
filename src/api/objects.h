/* What the public handles stand for, and the checks that the calls share. */
#pragma once

#include "core/device_memory.h"
#include "core/text.h"
#include "particles/deposit_amounts.h"
#include "pic/pic.h"

struct pic_domain {
    MPI_Comm comm; /* its own copy */
    const pic_layout *layout;
    const double *open_volume; /* as in pic_surfaces; NULL on a plain Cartesian grid */
    bool trusts_pointers;
    bool is_lent;            /* by a simulation */
    pic_depositor depositor; /* empty until the first deposit */
    int holders;             /* the caller's handle, and each field and solver */
    void (*release)(pic_domain *self);
};

struct pic_field {
    pic_domain *domain;
    pic_multifab fab; /* planar; empty once a borrowed field has expired */
    pic_centring centring;
    bool awaits_sum; /* its ghosts were zeroed, and have not been filled since */
    int *adds;       /* as in pic_view; NULL before the first */
    bool is_lent, is_read_only;
};

/** Ends a public call: copies `own` to the caller's, which may be NULL. */
pic_status pic_hand_back(const pic_error *own, pic_error *callers);

/** False, with a failure, for NULL. */
static inline bool pic_is_given(const void *pointer, const char *what, pic_error *err)
{
    if (!pointer)
        pic_fail(err, PIC_ERR_INPUT, "%s is NULL", what);
    return pointer != NULL;
}

/** False, with a failure, unless a value is from 0 to count - 1. */
bool pic_is_among(int value, int count, const char *what, pic_error *err);

/** Makes the private copy. Collective. */
pic_status pic_copy_comm(MPI_Comm comm, MPI_Comm *copy, pic_error *err);

/** Gives up one hold, and with the last the domain. */
void pic_let_go(pic_domain *domain);

/** Of memory that a kernel will use. */
pic_status pic_check_array(const pic_domain *domain, const void *pointer, const char *what,
                           pic_error *err);

/** False, with a failure, for NULL or an expired field. Only then may a call be collective. */
bool pic_is_usable(const pic_field *field, const char *what, pic_error *err);

pic_status pic_check_writable(const pic_field *field, pic_error *err);

void pic_await_sum(pic_field *field, bool awaits);

/** Fills the ghosts. Collective. */
void pic_field_finish_sums(pic_field *field);

/** Fails if a field that awaits a sum holds anything. */
pic_status pic_check_summed(const pic_field *field, pic_error *err);
