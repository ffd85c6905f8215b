/* Three-body attachment. LXCat holds it as a two-body cross section at some density of the gas,
 * which only the block's words give. */
#include "input/lxcat/stages.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* m^2. Cross sections for a density of 1 cm^-3 peak near 1e-40, two-body ones above 1e-28. */
static const double three_body_size = 1e-33;

/* m^5. Oxygen's peak is 2e-46; one outside this range has had its density misread. */
static const double least_peak = 1e-56, most_peak = 1e-35;

static const double per_cm3 = 1e6; /* m^-3 */

double pic_lxcat_peak(const pic_energy_table *table)
{
    double peak = 0;
    for (int i = 0; i < table->count; i++)
        peak = fmax(peak, table->sigma[i]);
    return peak;
}

/* Copies one character, with typeset dashes and signs made plain, and returns the next. */
static const char *copy_as_ascii(const char *text, char **end)
{
    static const char *const plain[][2] = {
        {"\u2010", "-"}, {"\u2011", "-"},        {"\u2013", "-"},
        {"\u2212", "-"}, {"\u207B\u00B3", "-3"}, {"\u00D7", "x"},
    };
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        if (!strncmp(text, plain[i][0], strlen(plain[i][0]))) {
            *end = stpcpy(*end, plain[i][1]);
            return text + strlen(plain[i][0]);
        }
    }
    *(*end)++ = *text;
    return text + 1;
}

/* The head as one line in lower case, since a sentence may be wrapped anywhere. For free(). */
static char *join_head(const pic_lxcat_block *block, pic_error *err)
{
    char *text = pic_alloc((size_t)(block->opening.text - block->first.text) + 1, 1, err);
    char *end = text;
    for (pic_line line = block->first; text && line.number < block->opening.number;
         pic_text_next(block->file, &line)) {
        const char *comment = pic_lxcat_after(line.text, "COMMENT:");
        for (const char *c = comment ? comment : pic_skip_blanks(line.text); *c;) {
            if (!isascii((unsigned char)*c)) {
                c = copy_as_ascii(c, &end);
            } else if (isblank((unsigned char)*c)) {
                c = pic_skip_blanks(c);
                *end++ = ' ';
            } else {
                *end++ = (char)tolower((unsigned char)*c++);
            }
        }
        if (end > text && end[-1] != ' ')
            *end++ = ' ';
    }
    return text;
}

/* The head is read backwards from a telling word; `end` is how far that has come. */
typedef struct {
    const char *start, *end;
} stretch;

static void drop_any(stretch *text, const char *characters)
{
    while (text->end > text->start && strchr(characters, text->end[-1]))
        text->end--;
}

static bool drop(stretch *text, const char *ending)
{
    const size_t length = strlen(ending);
    if ((size_t)(text->end - text->start) < length ||
        strncmp(text->end - length, ending, length) != 0)
        return false;
    text->end -= length;
    return true;
}

static bool drop_number(stretch *text, double *value)
{
    const char *end = text->end;
    drop_any(text, "0123456789.e+-");
    return pic_parse_number(text->end, (size_t)(end - text->end), value);
}

/* The amount before a unit: "1.e16", "2.5 x 10^19", or the 1 of "in units of". Else NaN. */
static double amount_before(stretch text)
{
    drop_any(&text, " (");
    if (drop(&text, "units of") || drop(&text, "unit of") || drop(&text, " in"))
        return 1;
    double amount, factor = 1;
    if (!drop_number(&text, &amount))
        return NAN;
    if (drop(&text, "10^") || drop(&text, "10**"))
        amount = pow(10, amount);
    else if (text.end > text.start && !strchr(" (=x*", text.end[-1]))
        return NAN; /* the tail of "2,5e19" or of "1d16" */
    drop_any(&text, " ");
    if (drop(&text, "x") || drop(&text, "*")) {
        drop_any(&text, " ");
        if (!drop_number(&text, &factor) || drop(&text, ","))
            return NAN;
    }
    return amount > 0 && factor > 0 ? factor * amount : NAN;
}

/* 0 stands for no statement, and NaN for statements that cannot be read or that disagree. */
static double agree(double density, double another)
{
    return density == 0 || fabs(density / another - 1) < 1e-9 ? another : NAN;
}

/* m^-3 */
static double stated_density(const pic_lxcat_block *block, const char *head)
{
    static const char *const units[] = {"cm-3", "cm^-3", "cm**-3", "/cm3", "/cm^3",
                                        "m-3",  "m^-3",  "m**-3",  "/m3",  "/m^3"};
    double density = 0;
    for (size_t u = 0; u < sizeof units / sizeof *units; u++) {
        const double size = strchr(units[u], 'c') ? per_cm3 : 1;
        for (const char *at = head; (at = strstr(at, units[u])); at++)
            if ((at == head || at[-1] != 'c') && !isdigit((unsigned char)at[strlen(units[u])]))
                density = agree(density, size * amount_before((stretch){head, at}));
    }
    const char *times_n = pic_lxcat_field(block, "TIMES_N:");
    if (times_n)
        density = agree(density, !strncasecmp(times_n, "CM3", 3)  ? per_cm3
                                 : !strncasecmp(times_n, "M3", 2) ? 1
                                                                  : NAN);
    return density;
}

/* A block that first calls itself two-body is so, unless it is the equivalent of a three-body one
 * or is normalised to a density. */
static bool says_three_body(const char *head, bool states_density)
{
    bool is_two_body = false;
    for (const char *body = head; (body = strstr(body, "body")); body++) {
        stretch text = {head, body};
        drop_any(&text, " -_");
        const bool three = drop(&text, "3") || drop(&text, "three");
        const bool two = !three && (drop(&text, "2") || drop(&text, "two"));
        drop_any(&text, " (");
        if (drop(&text, " not") || drop(&text, " no") || drop(&text, "without") ||
            drop(&text, "excluding") || drop(&text, "excludes"))
            continue;
        if (three && (!is_two_body || states_density))
            return true;
        is_two_body |= two && !drop(&text, "equivalent") && !drop(&text, "effective") &&
                       !pic_lxcat_after(body, "body equivalent");
    }
    return states_density && (strstr(head, "normali") || strstr(head, "multipl"));
}

static pic_status normalise(const pic_lxcat_block *block, const pic_lxcat_request *request,
                            double stated, pic_lxcat_process *process, pic_error *err)
{
    const double density = request->three_body_density > 0 ? request->three_body_density : stated;
    const double peak = pic_lxcat_peak(&process->cross_section);
    const char *prefix = request->option_prefix;
    if (!(density > 0))
        return PIC_REFUSE_BLOCK(
            err, block,
            "the attachment is three-body, %s, but the block %s gas density for "
            "which it is given; set %sthree_body_density in m^-3 (1e6 if it is "
            "normalised to 1 cm^-3)",
            peak < three_body_size ? "by its size" : "by its comment",
            density == 0 ? "does not state the" : "does not clearly state one", prefix);
    if (peak > 0 && !(peak / density > least_peak && peak / density < most_peak))
        return PIC_REFUSE_BLOCK(err, block,
                                "three-body attachment that peaks at %.3g m^2 cannot be for a gas "
                                "density of %g m^-3 (oxygen's is 2e-40 m^2 at 1e6 m^-3); set "
                                "%sthree_body_density to the density for which it is given",
                                peak, density, prefix);
    process->three_body_density = density;
    for (int i = 0; i < process->cross_section.count; i++)
        process->cross_section.sigma[i] /= density;
    return PIC_OK;
}

pic_status pic_lxcat_three_body(const pic_lxcat_block *block, const pic_lxcat_request *request,
                                pic_lxcat_entry *entry, pic_error *err)
{
    char *head = join_head(block, err);
    if (!head)
        return err->status;
    const double stated = stated_density(block, head);
    const double peak = pic_lxcat_peak(&entry->process.cross_section);
    entry->is_three_body = (peak > 0 && peak < three_body_size) ||
                           pic_lxcat_field(block, "TIMES_N:") || says_three_body(head, stated != 0);
    free(head);
    return entry->is_three_body ? normalise(block, request, stated, &entry->process, err) : PIC_OK;
}
