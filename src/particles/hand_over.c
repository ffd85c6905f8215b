
#include "particles/buffers.h"
#include "particles/step_context.h"

/* A rank sends its particles in about this many batches, which bounds the memory for messages. */
enum { BATCHES = 16, LEAST_BATCH = 1 << 15 };

pic_status pic_take_in(pic_ensemble *ensemble, const pic_particle *records, int64_t count,
                       pic_error *err)
{
    if (pic_reserve_buffer(ensemble, PIC_BUFFER_REMOTE, count, err) == PIC_OK)
        pic_upload(&ensemble->particles->layout->device,
                   ensemble->params.buffer[PIC_BUFFER_REMOTE].records, records,
                   count * sizeof *records);
    ensemble->leaving = count;
    pic_pack_leaving(ensemble, err);
    return pic_deliver_rest(ensemble, err);
}

/* Buffers particles `first` to `last` - 1 of a container, unless they stay where they are. */
static void buffer_leaving(const pic_ensemble *from, const pic_ensemble *to, int g, int64_t first,
                           int64_t last)
{
    const pic_push_params *source = from->device_params, *target = to->device_params;
    const pic_directory *directory = to->migration.device_directory;
    pic_tallies *tallies = to->tallies;
    const int species = g / from->params.shape.patches;
    const int staying = from == to ? to->particles->layout->rank : -1;
    /* One thread on a host, whose tallies are not atomic. */
    PIC_KERNEL(&to->particles->layout->device, 0, source, target, directory, tallies)
    for (int64_t i = first; i < last; i++) {
        const pic_container *container = &source->containers[g];
        pic_particle p = pic_particle_at(container, i, species, source->shape.boxes.grid.dims);
        if (pic_is_invalid(p.weight) || (staying >= 0 && pic_rank_of(directory, &p) == staying))
            continue;
        const pic_step_context context = {target, 0, tallies, tallies->claimed};
        pic_get_path(container, i, &p);
        *pic_claim_records(&context, PIC_BUFFER_REMOTE, 1) = p;
        if (staying >= 0) {
            pic_change_deposit(source, species, container, i, false);
            pic_invalidate(&context, g, i);
        }
    }
}

pic_status pic_hand_over(pic_ensemble *from, pic_ensemble *to, pic_error *err)
{
    pic_particles *particles = from->particles;
    int64_t total = 0;
    for (int g = 0; g < particles->container_count; g++)
        total += (int64_t)particles->containers[g].count;
    const int64_t batch = pic_min(pic_max(total / BATCHES, LEAST_BATCH), total + 1);

    int g = 0;
    int64_t next = 0;
    for (int is_anyone_busy = true; is_anyone_busy;) {
        pic_reserve_buffer(to, PIC_BUFFER_REMOTE, batch, err);
        for (int64_t room = batch; room && g < particles->container_count && !err->status;) {
            const int64_t count = (int64_t)particles->containers[g].count;
            const int64_t last = pic_min(next + room, count);
            if (next < last)
                buffer_leaving(from, to, g, next, last);
            room -= last - next;
            next = last < count ? last : 0;
            if (last == count && from != to)
                pic_particles_release(particles, g);
            g += last == count;
        }
        if (!err->status)
            pic_empty_buffers(to, err);
        pic_pack_leaving(to, err);
        PIC_TRY(pic_deliver_rest(to, err));
        is_anyone_busy = g < particles->container_count;
        MPI_Allreduce(MPI_IN_PLACE, &is_anyone_busy, 1, MPI_INT, MPI_LOR, particles->layout->comm);
    }
    return PIC_OK;
}
