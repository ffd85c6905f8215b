#include "advance/outboxes.h"

#include "advance/records.h"
#include "advance/teams.h"

enum { RECORD_WORK = 32 }; /* elementary operations */

static void store_records(const pic_advance *advance, int64_t count)
{
    const pic_pass *pass = advance->device_pass;
    PIC_KERNEL(&advance->particles->layout->device, count * RECORD_WORK, pass)
    for (int64_t k = 0; k < count; k++)
        pic_store_record(pass, &pass->outbox[PIC_OUTBOX_LOCAL].records[k]);
}

/* The same before the host knows the count. The launch also reports the tallies through pinned
 * memory, and clears the other bank for the next pass. */
static void store_and_report(pic_advance *advance)
{
    const pic_device *device = &advance->particles->layout->device;
    const pic_pass *pass = advance->device_pass;
    const pic_tallies *tallies = advance->banks[advance->bank];
    advance->bank = !advance->bank;
    uint64_t *next = (uint64_t *)advance->banks[advance->bank];
    uint64_t *reported = (uint64_t *)advance->reported;
    const int64_t lanes = advance->expected_records + (device->is_host ? 1 : 256);
    PIC_KERNEL(device, lanes * RECORD_WORK, pass, tallies, next, reported)
    for (int64_t lane = 0; lane < lanes; lane++) {
        const pic_outbox *outbox = &pass->outbox[PIC_OUTBOX_LOCAL];
        const int64_t count =
            pic_min((int64_t)tallies->posted[PIC_OUTBOX_LOCAL], (int64_t)outbox->capacity);
        for (int64_t k = lane; k < count; k += lanes)
            pic_store_record(pass, &outbox->records[k]);
        for (int64_t k = lane, words = pic_tally_words(pass); k < words; k += lanes) {
            reported[k] = ((const uint64_t *)tallies)[k];
            next[k] = 0;
        }
    }
}

static pic_status resize_outbox(pic_advance *advance, int which, uint64_t capacity, pic_error *err)
{
    const pic_device *device = &advance->particles->layout->device;
    pic_outbox *outbox = &advance->pass.outbox[which];
    pic_particle *records = pic_device_alloc(device, capacity, sizeof *records, err);
    if (!records)
        return err->status;
    if (which == PIC_OUTBOX_REMOTE)
        pic_device_copy(device, records, outbox->records, advance->leaving * sizeof *records);
    pic_device_free(device, outbox->records);
    *outbox = (pic_outbox){records, capacity};
    pic_upload(device, advance->device_pass, &advance->pass, sizeof advance->pass);
    return err->status;
}

pic_status pic_reserve_outbox(pic_advance *advance, int which, uint64_t count, pic_error *err)
{
    if (count <= advance->pass.outbox[which].capacity)
        return err->status;
    return resize_outbox(advance, which, count + count / 2, err);
}

pic_status pic_shrink_outboxes(pic_advance *advance, pic_error *err)
{
    pic_mail_release(&advance->mail);
    for (int which = 0; which < PIC_OUTBOXES; which++)
        resize_outbox(advance, which, PIC_LEAST_OUTBOX, err);
    return pic_agree(advance->particles->layout->comm, err);
}

/* Brings the host's counts up to date, and grows the groups that were too small. */
static pic_status count_arrivals(pic_advance *advance, int64_t records, pic_error *err)
{
    pic_particles *particles = advance->particles;
    const pic_group_tally *tallies = pic_group_tallies(advance->reported, &advance->pass);
    bool overflowed = false;
    for (int g = 0; g < particles->group_count; g++) {
        pic_group *group = &particles->groups[g];
        const uint64_t count = group->count + tallies[g].added;
        if (count > group->capacity) {
            group->count = group->capacity;
            PIC_TRY(pic_particles_reserve(particles, g, count, err));
            overflowed = true;
        }
        group->count = count;
        particles->wear[g].tombstones += (int64_t)tallies[g].buried;
        particles->wear[g].waste += (double)tallies[g].waste;
    }
    if (overflowed)
        store_records(advance, records);
    return PIC_OK;
}

static void settle_deferred(const pic_advance *advance, int64_t step)
{
    const pic_pass *pass = advance->device_pass;
    pic_tallies *tallies = advance->banks[advance->bank];
    const int patches = advance->pass.shape.patches;
    for (int g = 0; g < advance->particles->group_count; g++) {
        const int64_t count = (int64_t)advance->particles->groups[g].count;
        /* One thread on a host, whose tallies are not atomic. */
        PIC_KERNEL(&advance->particles->layout->device, 0, pass, tallies)
        for (int64_t i = 0; i < count; i++) {
            const pic_group *group = &pass->groups[g];
            if (group->weight[i] < 0) {
                group->weight[i] = -group->weight[i];
                pic_settle_alone(&(pic_round){pass, step, tallies, tallies->posted}, g / patches,
                                 g % patches, i);
            }
        }
    }
}

static int64_t records_in(const pic_advance *advance, int which)
{
    return pic_min((int64_t)advance->reported->posted[which],
                   (int64_t)advance->pass.outbox[which].capacity);
}

void pic_keep_leaving(const pic_advance *advance)
{
    if (advance->leaving)
        pic_upload(&advance->particles->layout->device,
                   &advance->banks[advance->bank]->posted[PIC_OUTBOX_REMOTE], &advance->leaving,
                   sizeof advance->leaving);
}

/* Goes on from a report. */
static pic_status empty_reported(pic_advance *advance, int64_t step, pic_error *err)
{
    const pic_tallies *reported = advance->reported;
    for (;;) {
        advance->expected_records = records_in(advance, PIC_OUTBOX_LOCAL);
        PIC_TRY(count_arrivals(advance, advance->expected_records, err));
        for (int64_t k = 0; k < pic_tally_words(&advance->pass); k++)
            advance->totals[k] += ((const uint64_t *)reported)[k];

        advance->leaving = records_in(advance, PIC_OUTBOX_REMOTE);
        if (!reported->deferred)
            return PIC_OK;
        for (int which = 0; which < PIC_OUTBOXES; which++)
            PIC_TRY(pic_reserve_outbox(advance, which, reported->posted[which], err));
        pic_keep_leaving(advance);
        settle_deferred(advance, step);
        store_and_report(advance);
    }
}

pic_status pic_empty_outboxes(pic_advance *advance, int64_t step, pic_error *err)
{
    store_and_report(advance);
    return empty_reported(advance, step, err);
}

pic_status pic_empty_after_teams(pic_advance *advance, int64_t step, pic_error *err)
{
    const int64_t records = records_in(advance, PIC_OUTBOX_LOCAL);
    if (records > PIC_MOST_STORED_BY_TEAM)
        store_records(advance, records);
    return empty_reported(advance, step, err);
}

void pic_pack_leaving(pic_advance *advance, pic_error *err)
{
    pic_mail_pack(&advance->mail, advance->pass.outbox[PIC_OUTBOX_REMOTE].records, advance->leaving,
                  err);
    advance->leaving = 0;
}

pic_status pic_store_arrivals(pic_advance *advance, pic_error *err)
{
    const pic_particle *arrivals = advance->mail.in.records;
    const int64_t count = advance->mail.in.count, expected = advance->expected_records;
    if (count == 0 || pic_reserve_outbox(advance, PIC_OUTBOX_LOCAL, count, err) != PIC_OK)
        return err->status;

    const pic_pass *pass = advance->device_pass;
    pic_tallies *tallies = advance->banks[advance->bank];
    /* One thread on a host, whose tallies are not atomic. */
    PIC_KERNEL(&advance->particles->layout->device, 0, pass, tallies, arrivals)
    for (int64_t k = 0; k < count; k++) {
        pic_group_tally *groups = pic_group_tallies(tallies, pass);
        pass->outbox[PIC_OUTBOX_LOCAL].records[k] = arrivals[k];
        if (arrivals[k].species >= 0)
            pic_tally(&groups[pic_group_for(pass, &arrivals[k])].added, 1);
        if (k == 0)
            tallies->posted[PIC_OUTBOX_LOCAL] = count;
    }
    advance->expected_records = count;
    store_and_report(advance);
    advance->expected_records = expected;
    return count_arrivals(advance, count, err);
}

pic_status pic_deliver_rest(pic_advance *advance, pic_error *err)
{
    PIC_TRY(pic_mail_swap_rest(&advance->mail, err));
    pic_store_arrivals(advance, err);
    return pic_agree(advance->particles->layout->comm, err);
}
