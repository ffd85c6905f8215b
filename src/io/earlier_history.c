#include "io/earlier_history.h"

#include <ctype.h>
#include <stdlib.h>

#include "io/files.h"

/* Finds the step of the next whole row. `file` may be NULL. */
static bool next_row(FILE *file, int64_t *step)
{
    char *line = NULL;
    size_t size = 0;
    bool is_row = false;
    for (ssize_t length; file && !is_row && (length = getline(&line, &size, file)) > 0;)
        is_row = isdigit((unsigned char)*line) && line[length - 1] == '\n';
    if (is_row)
        *step = strtoll(line, NULL, 10);
    free(line);
    return is_row;
}

static pic_status copy_to(FILE *from, const char *path, pic_error *err)
{
    FILE *copy = pic_open_draft(path, "w", err);
    if (!copy)
        return err->status;
    const bool is_at_start = !fseek(from, 0, SEEK_SET);
    char bytes[BUFSIZ];
    while (!feof(from) && !ferror(from))
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, from), copy);
    if (!is_at_start || ferror(from))
        pic_fail(err, PIC_ERR_IO, "%s: cannot write, since the history cannot be read", path);
    pic_close_file(copy, path, err);
    return pic_put_in_place(path, true, err);
}

pic_status pic_keep_later_rows(const char *path, int64_t step, pic_warnings *warnings,
                               pic_error *err)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return PIC_OK;
    int64_t last = 0;
    for (int64_t row; next_row(file, &row);)
        last = pic_max(last, row);
    const char *copy =
        pic_unused_name(path, PIC_PATH("before_%" PRId64, step), (char[PATH_MAX]){0});
    if (last > step && copy_to(file, copy, err) == PIC_OK)
        pic_warn(warnings,
                 "history.csv is cut back to step %" PRId64 "; its rows up to step %" PRId64
                 " are kept in %s",
                 step, last, copy);
    fclose(file);
    return err->status;
}

void pic_warn_of_history_gap(const char *path, int64_t step, const pic_provenance *run,
                             pic_warnings *warnings)
{
    /* Step 0 has a row whatever the interval. */
    const int64_t every = run->history_every > 0 ? run->history_every : pic_max(step, 1);
    int64_t wanted = run->history_every > 0 ? (run->first_step + every - 1) / every * every
                     : run->first_step > 0  ? step
                                            : 0;
    int64_t row, last = -1, after = step;
    FILE *file = fopen(path, "r");
    while (next_row(file, &row) && row < step) {
        if (row > wanted) {
            after = row;
            break;
        }
        wanted += row == wanted ? every : 0;
        last = row;
    }
    if (file)
        fclose(file);
    if (wanted < step || (last < 0 && step > 0 && !file))
        pic_warn(warnings,
                 "%s has a gap: it lacks the rows %s and before step %" PRId64
                 ". To write them again, --restart from a checkpoint before the gap",
                 path, last < 0 ? "from its start" : PIC_PATH("after step %" PRId64, last), after);
}
