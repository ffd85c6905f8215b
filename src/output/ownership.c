#include "output/ownership.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/deck_files.h"
#include "output/deck_record.h"
#include "output/h5.h"
#include "output/json.h"

enum { OPENING = 4096 }; /* bytes that are compared */

/* Shell patterns of a text file's name, and of how it opens. */
static const struct {
    const char *name, *opening;
} TEXTS[] = {
    {"history.csv", "step,time,field_energy*"},
    {"summary.json", "{*\"version\":*\"first_step\":*\"particle_steps\":*"},
    {"balance.json", "{*\"from_step\":*\"to_step\":*\"samples\":*"},
    {"average.csv", "x,phi,*E_x,rho*"},
    {"waveforms.csv", "time@(\n|,surface.)*"},
    {"distribution.*.csv", "*@(energy_eV|angle_deg),distribution,@(eepf,number|rate)\n*"},
    {"column.*.csv", "?([xyzr],)?([xyzr],)column_*"},
    {"scan.csv", "?(const.*,)seeds,*.error*"},
    {"members/fingerprint", "+([0-9a-f])\n"},
};

static bool matches(const char *text, const char *pattern)
{
    return !fnmatch(pattern, text, FNM_EXTMATCH);
}

/* With or without the ending of a file that was set aside. */
static bool is_named(const char *name, const char *pattern)
{
    return matches(name, pattern) ||
           matches(name, PIC_PATH("%s.@(superseded|damaged|before_+([0-9]))?(.+([0-9]))", pattern));
}

/* A machine's crash can leave zeros in a file that was not yet on the disk. */
static bool is_blank(const char *path)
{
    static const char zeros[OPENING];
    char bytes[OPENING];
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    const size_t count = fread(bytes, 1, sizeof bytes, file);
    const bool has_failed = ferror(file);
    fclose(file);
    return !has_failed && !memcmp(bytes, zeros, count);
}

static bool opens_with(const char *path, const char *pattern)
{
    char *opening = pic_read_text(path, OPENING);
    const bool fits = opening && matches(opening, pattern);
    free(opening);
    return fits;
}

static bool is_own_text(const char *dir, const char *name)
{
    for (size_t k = 0; k < sizeof TEXTS / sizeof *TEXTS; k++)
        if (is_named(name, TEXTS[k].name))
            return opens_with(PIC_PATH("%s/%s", dir, name), TEXTS[k].opening);
    return false;
}

/* In a run's folder, one that no longer opens was cut short by a crash. */
static bool is_own_hdf5(const pic_folder *folder, const char *path)
{
    pic_h5 h5;
    pic_error failure = {0};
    if (pic_h5_open(&h5, MPI_COMM_SELF, path, &failure) != PIC_OK)
        return folder->holds_run && opens_with(path, "\211HDF*");
    const bool is_own = pic_h5_has_text(&h5, "/", "software", "pic") ||
                        pic_h5_has_attribute(&h5, "/", "species_count");
    pic_h5_close(&h5, &failure);
    return is_own;
}

/* Warnings have no header, but a finished run's summary lists the same ones. */
static bool are_own_warnings(const pic_folder *folder, const char *path)
{
    json_t *summary = json_load_file(PIC_PATH("%s/summary.json", folder->dir), 0, NULL);
    const char *first = json_string_value(json_array_get(json_object_get(summary, "warnings"), 0));
    char *opening = pic_read_text(path, OPENING);
    json_t *text = opening ? pic_json_text(opening) : NULL;
    const bool agrees =
        !summary || (first && text && !strncmp(json_string_value(text), first, strlen(first)));
    json_decref(text);
    json_decref(summary);
    free(opening);
    return folder->holds_run && agrees;
}

static bool is_own(const pic_folder *folder, const char *name, const char *path)
{
    if (matches(name, "*.tmp"))
        return folder->holds_run;
    if (!strcmp(name, "warnings.txt"))
        return are_own_warnings(folder, path);
    if (is_named(name, "warnings.txt"))
        return folder->holds_run;
    if (is_named(name, folder->record))
        return folder->holds_run && pic_state_of_record(path) >= PIC_UNCHECKED_RECORD;
    if (is_named(name, "@(fields|checkpoints)/" PIC_STEP_PATTERN))
        return folder->holds_run || is_own_hdf5(folder, path);
    if (is_named(name, "@(average|phases).h5"))
        return is_own_hdf5(folder, path);
    return is_own_text(folder->dir, name);
}

pic_author pic_author_of(const pic_folder *folder, const char *name)
{
    const char *path = PIC_PATH("%s/%s", folder->dir, name);
    struct stat file;
    if (stat(path, &file) || !(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
        return PIC_NOTHING_TO_LOSE;
    if (S_ISREG(file.st_mode) && is_own(folder, name, path))
        return PIC_WRITTEN_BY_PIC;
    return is_blank(path) ? PIC_NOTHING_TO_LOSE : PIC_WRITTEN_BY_OTHERS;
}

bool pic_holds_history(const char *dir)
{
    return is_own_text(dir, "history.csv");
}

bool pic_holds_scan(const char *dir)
{
    return is_own_text(dir, "members/fingerprint");
}

/* A record alone shows a run, unless it may be a copy that the user keeps as a deck. */
static bool shows_run(const pic_folder *folder, const char *name)
{
    const char *path = PIC_PATH("%s/%s", folder->dir, name);
    const pic_record_state state = pic_state_of_record(path);
    return (state && !access(PIC_PATH("%s/checkpoints", folder->dir), F_OK)) ||
           (state == PIC_INTACT_RECORD && !pic_deck_reads(folder->deck, path));
}

pic_folder pic_inspect_folder(const char *dir, const pic_deck *deck)
{
    pic_folder folder = {.dir = dir, .deck = deck, .record = PIC_RECORD};
    folder.holds_run = pic_holds_history(dir) || pic_holds_scan(dir) ||
                       shows_run(&folder, PIC_RECORD) || shows_run(&folder, PIC_RECORD_BESIDE_DECK);
    const char *usual = PIC_PATH("%s/" PIC_RECORD, dir);
    const pic_author author = pic_author_of(&folder, PIC_RECORD);
    if (pic_state_of_record(PIC_PATH("%s/" PIC_RECORD_BESIDE_DECK, dir)) ||
        author == PIC_WRITTEN_BY_OTHERS ||
        (author == PIC_NOTHING_TO_LOSE && pic_deck_reads(deck, usual)))
        folder.record = PIC_RECORD_BESIDE_DECK;
    return folder;
}
