#include "io/checkpoint_diagnostics.h"

static bool holds_anything(const pic_record *record, int sums)
{
    bool has_exposure = false;
    for (int p = 0; sums == PIC_EVENT_SUMS && p < record->sums[sums].components; p++)
        has_exposure |= record->exposure[p] > 0;
    return sums == PIC_EVENT_SUMS ? has_exposure : record->sums[sums].values && *record->looks > 0;
}

/* Writes or reads, as the file does. */
static void transfer_sums(pic_h5 *h5, const pic_diagnostics *d)
{
    for (int record = 0; record < d->record_count; record++) {
        for (int sums = 0; sums < PIC_SUMS; sums++) {
            const pic_multifab *fab = &d->records[record].sums[sums];
            if (!holds_anything(&d->records[record], sums))
                continue;
            if (h5->is_writing)
                pic_multifab_fill_ghosts(fab);
            for (int c = 0; c < fab->components; c++)
                (h5->is_writing ? pic_h5_write_mesh : pic_h5_read_mesh)(
                    h5, PIC_H5_PATH("/diagnostics/sums_%d_%d_%d", record, sums, c), fab, c);
        }
    }
}

static const char *name_of(const pic_model *model, int surface)
{
    return pic_surface_name(&model->grid, &model->geometry, surface);
}

void pic_write_diagnostics(pic_h5 *h5, const pic_diagnostics *d, const pic_simulation *sim)
{
    pic_h5_group(h5, "/diagnostics");
    for (int surface = 0; surface < pic_meter_count(sim->model); surface++)
        if (pic_is_conductor(sim->model, surface))
            pic_h5_set(h5, PIC_H5_PATH("/surfaces/%s", name_of(sim->model, surface)),
                       "last.reading", H5T_NATIVE_DOUBLE, sizeof(pic_meter) / sizeof(double),
                       &d->meters.now[surface]);
    pic_h5_set_integer(h5, "/diagnostics", "readings", d->meters.rows);
    if (d->meters.rows)
        pic_h5_write_list(h5, "/diagnostics/meter_log", H5T_NATIVE_DOUBLE,
                          sim->layout.rank == 0 ? d->meters.rows * d->meters.width : 0,
                          d->meters.log);
    pic_h5_set_integer(h5, "/diagnostics", "signature", pic_diagnostics_signature(d, sim->model));
    pic_h5_write_list(h5, "/diagnostics/tallies", H5T_NATIVE_DOUBLE,
                      sim->layout.rank == 0 ? d->tally_count : 0, d->tallies);
    transfer_sums(h5, d);
}

/* A checkpoint without a log has only the last readings. */
static void read_meter_log(pic_h5 *h5, pic_meters *meters, const pic_model *model)
{
    if (!pic_h5_has(h5, "/diagnostics", "meter_log")) {
        pic_log_readings(meters, model, &h5->error);
        return;
    }
    const int64_t rows = pic_h5_get_integer(h5, "/diagnostics", "readings");
    if (rows > 0 && pic_meters_reserve(meters, rows, &h5->error) == PIC_OK) {
        pic_h5_read_list(h5, "/diagnostics/meter_log", H5T_NATIVE_DOUBLE, 0, rows * meters->width,
                         meters->log);
        meters->rows = rows;
    }
}

void pic_read_diagnostics(pic_h5 *h5, pic_diagnostics *d, const pic_simulation *sim)
{
    const bool is_stored = pic_h5_has(h5, "/", "diagnostics");
    for (int surface = 0; surface < pic_meter_count(sim->model) && is_stored; surface++) {
        const char *group = PIC_H5_PATH("/surfaces/%s", name_of(sim->model, surface));
        if (pic_is_conductor(sim->model, surface) &&
            pic_h5_has_attribute(h5, group, "last.reading"))
            pic_h5_get(h5, group, "last.reading", H5T_NATIVE_DOUBLE,
                       sizeof(pic_meter) / sizeof(double), &d->meters.now[surface]);
    }
    d->has_flawed_past = pic_cycle_steps(sim->model) > 1 &&
                         !(is_stored && pic_h5_has_attribute(h5, "/diagnostics", "readings"));
    if (is_stored)
        read_meter_log(h5, &d->meters, sim->model);
    if (!is_stored || pic_h5_get_integer(h5, "/diagnostics", "signature") !=
                          pic_diagnostics_signature(d, sim->model)) {
        d->was_reset = true;
        return;
    }
    pic_h5_read_list(h5, "/diagnostics/tallies", H5T_NATIVE_DOUBLE, 0, d->tally_count, d->tallies);
    transfer_sums(h5, d);
    for (int k = 0; k < d->record_count && d->has_flawed_past; k++) {
        *d->records[k].readings = *d->records[k].lateness = 0;
        memset(d->records[k].waves, 0, 2 * sizeof(double) * pic_meter_count(sim->model));
    }
}
