/* Blocks that describe one process, and would count twice. Sorting makes them neighbours. */
#include "input/lxcat/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Databases round one ionization energy differently, and name the ion as they please. */
static const double ionization_slack = 0.02;

typedef struct {
    pic_lxcat_entry *entry;
    int projectile;
    double from, to; /* eV: where the cross section is not 0 */
} candidate;

static bool is_momentum_transfer(const pic_lxcat_entry *entry)
{
    return pic_kinds[entry->process.type].is_elastic;
}

static bool is_taken(const pic_lxcat_entry *entry)
{
    return entry->verdict == PIC_LXCAT_TAKEN;
}

/* Some sets give one reaction as two blocks, for low and for high energies. */
static candidate candidate_of(const pic_lxcat_reader *reader, pic_lxcat_entry *entry)
{
    const pic_energy_table *table = &entry->process.cross_section;
    candidate made = {entry, reader->origins[entry->origin].projectile, INFINITY, 0};
    for (int i = 0; i < table->count; i++) {
        if (table->sigma[i] > 0) {
            made.from = fmin(made.from, i > 0 ? table->energy[i - 1] : 0);
            made.to = i + 1 < table->count ? table->energy[i + 1] : INFINITY;
        }
    }
    return made;
}

static bool overlap(const candidate *a, const candidate *b)
{
    return fmax(a->from, b->from) < fmin(a->to, b->to);
}

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_processes(const candidate *a, const candidate *b)
{
    const pic_lxcat_process *p = &a->entry->process, *q = &b->entry->process;
    int order = compare(a->projectile, b->projectile);
    order = order ? order : compare(p->type, q->type);
    if (order || is_momentum_transfer(a->entry))
        return order;
    order = compare(a->entry->is_three_body, b->entry->is_three_body);
    order = order ? order : compare(p->threshold, q->threshold);
    return order ? order : pic_lxcat_compare_reactions(p->reaction, q->reaction);
}

static int by_process(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    int order = compare_processes(a, b);
    order = order ? order : compare(a->entry->is_second_choice, b->entry->is_second_choice);
    if (!order && !is_momentum_transfer(a->entry))
        order = compare(a->from, b->from);
    return order ? order : (int)(a->entry - b->entry);
}

static bool are_duplicates(const candidate *a, const candidate *b)
{
    const pic_lxcat_process *p = &a->entry->process, *q = &b->entry->process;
    if (p->type == PIC_IONIZATION && q->type == PIC_IONIZATION &&
        a->entry->origin != b->entry->origin)
        return fabs(p->threshold - q->threshold) <= ionization_slack * p->threshold &&
               overlap(a, b);
    return !compare_processes(a, b) && (is_momentum_transfer(a->entry) || overlap(a, b));
}

static pic_status refuse_duplicates(pic_lxcat_reader *reader, const pic_lxcat_entry *one,
                                    const pic_lxcat_entry *other)
{
    const pic_lxcat_entry *a = one < other ? one : other, *b = one < other ? other : one;
    const char *prefix = reader->request.option_prefix;
    char list[PIC_LXCAT_LIST_SIZE];
    if (a->origin != b->origin)
        return pic_fail(reader->err, PIC_ERR_INPUT,
                        "there is more than one set of cross sections for %s, so %s and %s would "
                        "count twice; choose by number or name with %sdatabase: %s",
                        reader->request.target, pic_lxcat_place(a), pic_lxcat_place(b), prefix,
                        pic_lxcat_list_sets(reader, reader->origins[a->origin].projectile, list));
    const bool is_elastic = b->process.type == PIC_ELASTIC && !strchr(b->process.reaction, '>');
    return pic_fail(reader->err, PIC_ERR_INPUT,
                    "%s: %s'%s' is already given at line %d and would count twice; leave one out "
                    "with %sskip = %s or %s%s",
                    b->process.source, is_elastic ? "momentum transfer to " : "",
                    b->process.reaction, a->line, prefix, pic_lxcat_place(a), pic_lxcat_place(b),
                    is_elastic ? ". If they belong to two sets, start each with a line "
                                 "'DATABASE: its name', and choose with the key database"
                               : "");
}

static bool set_has_inelastic(const pic_lxcat_reader *reader, int origin)
{
    for (int i = 0; i < reader->count; i++)
        if (reader->entries[i].origin == origin && reader->entries[i].is_in_effective &&
            is_taken(&reader->entries[i]))
            return true;
    return false;
}

/* Two blocks that are taken. ELASTIC beside EFFECTIVE is one set, unless each heads its own. */
static pic_status resolve_pair(pic_lxcat_reader *reader, const pic_lxcat_entry *kept,
                               pic_lxcat_entry *entry)
{
    if (kept->is_second_choice || !entry->is_second_choice ||
        (kept->origin != entry->origin && set_has_inelastic(reader, kept->origin) &&
         set_has_inelastic(reader, entry->origin)))
        return refuse_duplicates(reader, kept, entry);
    entry->verdict =
        entry->process.is_effective ? PIC_LXCAT_SPARE_EFFECTIVE : PIC_LXCAT_SPARE_EXCHANGE;
    return PIC_OK;
}

static pic_status sweep_taken(pic_lxcat_reader *reader, const candidate *sorted, int count)
{
    const candidate *last = NULL;
    for (const candidate *next = sorted; next < sorted + count; next++) {
        if (!is_taken(next->entry))
            continue;
        if (last && are_duplicates(last, next))
            PIC_TRY(resolve_pair(reader, last->entry, next->entry));
        last = next;
    }
    return PIC_OK;
}

/* A skipped block is still part of the effective cross section, unless its duplicate is. */
static void sweep_effective(const candidate *sorted, int count)
{
    const candidate *last = NULL;
    for (const candidate *next = sorted; next < sorted + count; next++) {
        if (!next->entry->is_in_effective)
            continue;
        if (!last || !are_duplicates(last, next)) {
            last = next;
        } else if (is_taken(next->entry) || (!is_taken(last->entry) && next->entry < last->entry)) {
            last->entry->is_in_effective = is_taken(last->entry);
            last = next;
        } else {
            next->entry->is_in_effective = false;
        }
    }
}

pic_status pic_lxcat_resolve_duplicates(pic_lxcat_reader *reader)
{
    candidate *sorted = pic_alloc((size_t)reader->count, sizeof *sorted, reader->err);
    if (!sorted)
        return reader->err->status;
    int count = 0;
    for (pic_lxcat_entry *entry = reader->entries; entry < reader->entries + reader->count; entry++)
        if (is_taken(entry) || entry->is_in_effective)
            sorted[count++] = candidate_of(reader, entry);
    qsort(sorted, (size_t)count, sizeof *sorted, by_process);
    if (sweep_taken(reader, sorted, count) == PIC_OK)
        sweep_effective(sorted, count);
    free(sorted);
    return reader->err->status;
}
