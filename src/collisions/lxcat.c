/* Gathers a target's blocks from LXCat files into one set in which nothing counts twice. */
#include "collisions/lxcat_private.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCKS = 10000 };

typedef struct {
    const char *target;
    int count;
    pic_lxcat_entry *entries;
    char other_targets[PIC_MESSAGE_SIZE / 2]; /* ", A, B," */
    bool more_targets;
} gathering;

static void note_other_target(gathering *g, const char *target)
{
    char item[PIC_LABEL_SIZE + 4];
    const size_t length = (size_t)snprintf(item, sizeof item, ", %s,", target);
    if (strstr(g->other_targets, item))
        return;
    const size_t used = g->other_targets[0] ? strlen(g->other_targets) - 1 : 0;
    if (used + length < sizeof g->other_targets)
        memcpy(g->other_targets + used, item, length + 1);
    else
        g->more_targets = true;
}

static pic_status add_block(gathering *g, const pic_lxcat_block *block, int file, pic_error *err)
{
    if (g->count == MAX_BLOCKS)
        return pic_fail_at(err, block->file->path, block->first.number,
                           "more than the limit of %d blocks for %s", MAX_BLOCKS, g->target);
    pic_lxcat_entry *entry = &g->entries[g->count++];
    entry->file = file;
    if (!strcmp(block->target, g->target))
        return pic_lxcat_interpret(block, entry, err);
    pic_lxcat_label(block, &entry->process);
    entry->verdict = PIC_LXCAT_LONGER_NAME;
    return PIC_OK;
}

static pic_status gather_file(gathering *g, const char *path, int index, pic_error *err)
{
    pic_text file;
    PIC_TRY(pic_text_read(path, &file, err));
    const size_t named = strlen(g->target);
    pic_lxcat_block block = {.file = &file};
    while (err->status == PIC_OK && pic_lxcat_next_block(&block, err)) {
        if (!strncmp(block.target, g->target, named) && strchr(" \t", block.target[named]))
            add_block(g, &block, index, err); /* also "Ar > Ar*", which earns a warning */
        else
            note_other_target(g, block.target);
    }
    if (!block.closing.text)
        pic_fail(err, PIC_ERR_INPUT,
                 "%s: holds no LXCat block (a keyword, a target, and a table between dashes)",
                 path);
    free(file.bytes);
    return err->status;
}

static bool in_same_set(const pic_lxcat_entry *a, const pic_lxcat_entry *b)
{
    return a->file == b->file && a->database == b->database;
}

static bool set_has_inelastic(const gathering *g, const pic_lxcat_entry *member)
{
    for (int i = 0; i < g->count; i++)
        if (in_same_set(&g->entries[i], member) && pic_lxcat_is_inelastic(&g->entries[i]))
            return true;
    return false;
}

/* "Ar -> Ar^+" and "Ar->Ar+" are one reaction. */
static bool same_reaction(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t^<");
        b += strspn(b, " \t^<");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

typedef struct {
    double from, to; /* eV */
} energy_range;

static energy_range nonzero_range(const pic_cross_section *table)
{
    energy_range range = {INFINITY, 0};
    for (int i = 0; i < table->count; i++) {
        if (table->sigma[i] > 0) {
            range.from = fmin(range.from, i > 0 ? table->energy[i - 1] : 0);
            range.to = i + 1 < table->count ? table->energy[i + 1] : INFINITY;
        }
    }
    return range;
}

/* Some sets give one reaction as two blocks, for low and for high energies. */
static bool overlap(const pic_lxcat_process *a, const pic_lxcat_process *b)
{
    const energy_range first = nonzero_range(&a->cross_section);
    const energy_range second = nonzero_range(&b->cross_section);
    return fmax(first.from, second.from) < fmin(first.to, second.to);
}

static bool count_twice(const gathering *g, const pic_lxcat_entry *a, const pic_lxcat_entry *b)
{
    const pic_lxcat_process *p = &a->process, *q = &b->process;
    if (a->verdict != PIC_LXCAT_TAKEN || b->verdict != PIC_LXCAT_TAKEN || p->type != q->type ||
        p->of_ion != q->of_ion)
        return false;
    if (p->of_ion)
        return true;
    if (p->type == PIC_ELASTIC)
        return a->is_effective == b->is_effective ||
               (!in_same_set(a, b) && set_has_inelastic(g, a) && set_has_inelastic(g, b));
    /* Databases round one ionization energy differently. */
    const double slack = p->type == PIC_IONIZATION && !in_same_set(a, b) ? 0.02 * p->threshold : 0;
    return fabs(p->threshold - q->threshold) <= slack && same_reaction(p->reaction, q->reaction) &&
           overlap(p, q);
}

static pic_status refuse_duplicates(const gathering *g, pic_error *err)
{
    for (int i = 0; i < g->count; i++) {
        for (int earlier = 0; earlier < i; earlier++) {
            if (!count_twice(g, &g->entries[earlier], &g->entries[i]))
                continue;
            const pic_lxcat_process *again = &g->entries[i].process;
            const bool elastic = again->type == PIC_ELASTIC && !again->of_ion;
            return pic_fail(err, PIC_ERR_INPUT,
                            "%s: %s%s is already given at %s and would count twice; keep one set "
                            "of cross sections for %s",
                            again->source, elastic ? "momentum transfer to " : "", again->reaction,
                            g->entries[earlier].process.source, g->target);
        }
    }
    return PIC_OK;
}

static pic_status resolve_effective(gathering *g, pic_warnings *warnings, pic_error *err)
{
    pic_lxcat_entry *effective = NULL;
    bool has_elastic = false, has_inelastic = false;
    for (pic_lxcat_entry *entry = g->entries; entry < g->entries + g->count; entry++) {
        if (entry->is_effective)
            effective = entry;
        else if (entry->verdict == PIC_LXCAT_TAKEN && !entry->process.of_ion)
            has_elastic |= entry->process.type == PIC_ELASTIC;
        has_inelastic |= pic_lxcat_is_inelastic(entry);
    }
    if (!effective)
        return PIC_OK;
    if (has_elastic) {
        effective->verdict = PIC_LXCAT_SPARE_EFFECTIVE;
        return PIC_OK;
    }
    if (!has_inelastic)
        pic_warn(warnings,
                 "%s: the effective cross section of %s is taken as elastic: the files hold no "
                 "inelastic ones to subtract",
                 effective->process.source, g->target);
    return pic_lxcat_subtract_inelastic(&effective->process, g->entries, g->count, warnings, err);
}

static const char *const reasons[PIC_LXCAT_VERDICTS] = {
    [PIC_LXCAT_THREE_BODY] = "three-body attachment is normalised to a gas density",
    [PIC_LXCAT_SUPERELASTIC] =
        "superelastic collisions (a negative energy loss) need a population of excited states",
    [PIC_LXCAT_EXCITED_TARGET] = "rotation from an excited level needs that level's population",
    [PIC_LXCAT_OTHER_CHARGE] =
        "multiple ionization and ion pairs would be counted with the wrong charge",
    [PIC_LXCAT_OTHER_ION] = "the projectile is not the gas's own singly charged ion",
    [PIC_LXCAT_OTHER_ION_PROCESS] = "only Isotropic and Backscat are taken for ions",
    [PIC_LXCAT_NOT_UNDERSTOOD] = "the keyword is missing or unknown",
    [PIC_LXCAT_LONGER_NAME] = "the target's name is followed by something other than an arrow",
    [PIC_LXCAT_SPARE_EFFECTIVE] = "the elastic cross section is taken instead of the effective one",
};

static int count_verdict(const gathering *g, pic_lxcat_verdict verdict,
                         const pic_lxcat_process **first)
{
    int count = 0;
    for (int i = 0; i < g->count; i++)
        if (g->entries[i].verdict == verdict && count++ == 0)
            *first = &g->entries[i].process;
    return count;
}

static void warn_left_out(const gathering *g, pic_warnings *warnings)
{
    for (int verdict = PIC_LXCAT_TAKEN + 1; verdict < PIC_LXCAT_VERDICTS; verdict++) {
        const pic_lxcat_process *first = NULL;
        const int count = count_verdict(g, (pic_lxcat_verdict)verdict, &first);
        if (count > 0)
            pic_warn(warnings, "%s: left out %d block%s of %s (%s'%s'): %s", first->source, count,
                     count > 1 ? "s" : "", g->target, count > 1 ? "the first is " : "",
                     first->reaction, reasons[verdict]);
    }
}

static pic_status refuse_empty_set(const gathering *g, const char *path, int path_count,
                                   pic_error *err)
{
    if (g->count > 0)
        return pic_fail(err, PIC_ERR_INPUT, "%s: no block of %s can be used; for the first, %s",
                        g->entries[0].process.source, g->target, reasons[g->entries[0].verdict]);
    return pic_fail(
        err, PIC_ERR_INPUT, "%s%s: no process has the target '%s'; the targets are %.*s%s", path,
        path_count > 1 ? " and the other files" : "", g->target, (int)strlen(g->other_targets) - 3,
        g->other_targets + 2, g->more_targets ? " and more" : "");
}

static pic_status read_set(gathering *g, const char *const *paths, int path_count,
                           pic_lxcat_set *out, pic_warnings *warnings, pic_error *err)
{
    for (int i = 0; i < path_count; i++)
        PIC_TRY(gather_file(g, paths[i], i, err));
    PIC_TRY(refuse_duplicates(g, err));
    PIC_TRY(resolve_effective(g, warnings, err));
    const pic_lxcat_process *first;
    const int taken = count_verdict(g, PIC_LXCAT_TAKEN, &first);
    if (taken == 0)
        return refuse_empty_set(g, paths[0], path_count, err);
    warn_left_out(g, warnings);

    out->processes = pic_alloc((size_t)taken, sizeof *out->processes, err);
    if (!out->processes)
        return err->status;
    for (pic_lxcat_entry *entry = g->entries; entry < g->entries + g->count; entry++) {
        if (entry->verdict == PIC_LXCAT_TAKEN) {
            out->processes[out->count++] = entry->process;
            entry->process.cross_section = (pic_cross_section){0};
        }
    }
    return PIC_OK;
}

pic_status pic_lxcat_read(const pic_lxcat_request *request, pic_lxcat_set *out,
                          pic_warnings *warnings, pic_error *err)
{
    const char *const *paths = request->paths, *target = request->target;
    const int path_count = request->path_count;
    *out = (pic_lxcat_set){0};
    if (path_count < 1)
        return pic_fail(err, PIC_ERR_INPUT, "no LXCat file is given for %s", target);
    gathering g = {.target = target, .entries = pic_alloc(MAX_BLOCKS, sizeof *g.entries, err)};
    if (!g.entries)
        return err->status;
    const pic_status status = read_set(&g, paths, path_count, out, warnings, err);
    for (int i = 0; i < g.count; i++)
        pic_cross_section_free(&g.entries[i].process.cross_section);
    free(g.entries);
    return status;
}

void pic_lxcat_free(pic_lxcat_set *set)
{
    if (!set)
        return;
    for (int i = 0; i < set->count; i++)
        pic_cross_section_free(&set->processes[i].cross_section);
    free(set->processes);
    *set = (pic_lxcat_set){0};
}
