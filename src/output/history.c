#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/tables.h"
#include "particles/centred.h"

/* Writes a column's name, or its value: one list of columns serves the header and the rows. */
typedef struct {
    FILE *file;
    bool is_header;
} row;

__attribute__((format(printf, 3, 4))) static void column(row r, double value, const char *name, ...)
{
    va_list args;
    va_start(args, name);
    fputc(',', r.file);
    if (r.is_header)
        vfprintf(r.file, name, args);
    else
        fprintf(r.file, "%.17g", value);
    va_end(args);
}

static void write_row(row r, const pic_simulation *sim, double field_energy,
                      const pic_moments *moments)
{
    const pic_model *model = sim->model;
    if (r.is_header)
        fputs("step", r.file);
    else
        fprintf(r.file, "%" PRId64, sim->step);
    column(r, (double)sim->step * model->dt, "time");
    column(r, field_energy, "field_energy");
    for (int s = 0; s < model->species_count; s++) {
        const char *name = model->species[s].name;
        column(r, (double)moments[s].macroparticles, "%s.macroparticles", name);
        column(r, moments[s].number, "%s.number", name);
        column(r, moments[s].energy, "%s.energy", name);
        for (int axis = 0; axis < 3; axis++)
            column(r, moments[s].velocity[axis], "%s.v%c", name, 'x' + axis);
        column(r, moments[s].position[0], "%s.x", name);
    }
    for (int s = 0; s < model->species_count; s++) {
        const char *name = model->species[s].name;
        for (int axis = 1; axis < model->grid.dims; axis++)
            column(r, moments[s].position[axis], "%s.%c", name, 'x' + axis);
        for (int wall = 0; wall < 2 * model->grid.dims; wall++)
            if (!pic_is_periodic(&model->grid, wall / 2))
                column(r, sim->advance.census[s].absorbed[wall], "%s.absorbed.%s", name,
                       pic_wall_names[wall]);
    }
    for (int p = 0; p < model->chemistry.process_count; p++)
        if (model->chemistry.processes[p].type != PIC_COULOMB)
            column(r, sim->advance.events[p], "process.%s.events",
                   model->chemistry.processes[p].name);
    fputc('\n', r.file);
}

static char *make_header(const pic_simulation *sim, pic_error *err)
{
    char *header = NULL;
    size_t size;
    pic_moments *none = pic_alloc(sim->model->species_count, sizeof *none, err);
    FILE *text = none ? open_memstream(&header, &size) : NULL;
    if (text) {
        write_row((row){text, true}, sim, 0, none);
        fclose(text);
    }
    free(none);
    if (!header)
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory");
    return header;
}

/* The length of the header and of the whole rows before `step`; 0 under another header. */
static off_t length_before(FILE *file, const char *header, int64_t step)
{
    char *line = NULL;
    size_t size = 0;
    off_t kept = 0;
    for (ssize_t length; (length = getline(&line, &size, file)) > 0; kept += length)
        if (kept == 0 ? strcmp(line, header) != 0
                      : line[length - 1] != '\n' || strtoll(line, NULL, 10) >= step)
            break;
    free(line);
    return kept;
}

FILE *pic_history_open(const char *path, const pic_simulation *sim, bool continues,
                       pic_warnings *warnings, pic_error *err)
{
    char *header = make_header(sim, err);
    FILE *earlier = continues && header ? fopen(path, "r") : NULL;
    off_t kept = 0;
    if (earlier) {
        kept = length_before(earlier, header, sim->step);
        fclose(earlier);
        if (!kept)
            pic_warn(warnings,
                     "the columns of history.csv have changed; the earlier rows are in %s",
                     pic_set_aside(path, PIC_PATH("before_%" PRId64, sim->step),
                                   (char[PATH_MAX]){0}, err));
        else if (truncate(path, kept))
            pic_fail(err, PIC_ERR_IO, "%s: cannot be continued: %s", path, strerror(errno));
    }
    FILE *file = err->status ? NULL : pic_open_file(path, kept ? "a" : "w", err);
    if (file && !kept)
        fputs(header, file);
    free(header);
    return file;
}

pic_status pic_history_append(FILE *file, const char *path, const pic_simulation *sim,
                              double *top_speed, pic_error *err)
{
    double field_energy;
    pic_moments *moments = pic_alloc(sim->model->species_count, sizeof *moments, err);
    pic_field_energy(&sim->es, &field_energy, err);
    for (int s = 0; s < sim->model->species_count && !err->status; s++) {
        const pic_motion motion = pic_current_motion(&sim->advance, s);
        pic_moments_of(&sim->particles, s, &motion, sim->advance.census[s].heaviest, &moments[s],
                       err);
        if (!err->status && moments[s].number > 0 && motion.per_c2 == 0)
            *top_speed = fmax(*top_speed, sqrt(2 * moments[s].energy /
                                               (moments[s].number * sim->model->species[s].mass)));
    }
    if (file && !err->status) {
        const off_t whole = ftello(file);
        write_row((row){file, false}, sim, field_energy, moments);
        if (fflush(file) || ferror(file)) {
            pic_fail(err, PIC_ERR_IO, "%s: cannot write: %s", path, strerror(errno));
            (void)!ftruncate(fileno(file), whole); /* half a row would read as wrong numbers */
        }
    }
    free(moments);
    return pic_agree(sim->layout.comm, err);
}
