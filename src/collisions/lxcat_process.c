/* What one LXCat block means: its process and parameters, or the reason to leave it out. */
#include "collisions/lxcat_private.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* m^2. Three-body cross sections for a density of 1 cm^-3 peak near 1e-40, real ones above 1e-27.
 */
static const double three_body_size = 1e-33;

/* The text after a leading number, or NULL. "15,76" is no number, and neither is "1/7300". */
static const char *leading_number(const char *text, double *value)
{
    text = pic_skip_blanks(text);
    const size_t length = strspn(text, "0123456789+-.eEdD");
    const char *rest = text + length;
    if (length > 1 && rest[-1] == 'e' && rest[0] == 'V')
        rest--;
    if (*rest && strchr(",/*", *rest) && pic_starts_as_number(rest + 1))
        return NULL;
    if (!pic_parse_number(text, (size_t)(rest - text), value) || !isfinite(*value))
        return NULL;
    return pic_skip_blanks(rest);
}

/* Finds "NAME = number" in the first field with this label, and returns the text after it. */
static const char *named_number(const pic_lxcat_block *block, const char *label, const char *name,
                                double *value)
{
    const char *field = pic_lxcat_field(block, label);
    for (const char *at = field; at && (at = strstr(at, name)); at++) {
        const char *equals = pic_skip_blanks(at + strlen(name));
        if (*equals == '=' && (at == field || !isalnum((unsigned char)at[-1])))
            return leading_number(equals + 1, value);
    }
    return NULL;
}

static bool is_in_ev(const char *after_number)
{
    return after_number && !strncasecmp(after_number, "eV", 2);
}

/* The numbers that start the lines under the target's name: at most two. */
typedef struct {
    int count;
    double value[2];
} parameters;

static pic_status read_parameters(const pic_lxcat_block *block, parameters *out, pic_error *err)
{
    pic_line line = block->name.text ? block->name : block->first;
    for (out->count = 0; out->count < 2; out->count++) {
        pic_text_next(block->file, &line);
        if (!pic_starts_as_number(pic_skip_blanks(line.text)))
            break;
        if (!leading_number(line.text, &out->value[out->count]))
            return pic_fail_at(err, block->file->path, line.number,
                               "expected a number with a decimal point, not '%.60s'", line.text);
    }
    return PIC_OK;
}

static pic_status read_mass_ratio(const pic_lxcat_block *block, double *ratio, pic_error *err)
{
    parameters given;
    PIC_TRY(read_parameters(block, &given, err));
    if (given.count > 0)
        *ratio = given.value[0];
    else if (!named_number(block, "PARAM.:", "m/M", ratio) &&
             !named_number(block, "COMMENT:", "m/M", ratio))
        *ratio = 0;
    if (*ratio < 0 || *ratio >= 1)
        return pic_fail_at(err, block->file->path, block->first.number,
                           "%g cannot be the electron's mass over the target's", *ratio);
    return PIC_OK;
}

static pic_status read_threshold(const pic_lxcat_block *block, pic_lxcat_entry *entry,
                                 pic_error *err)
{
    double *threshold = &entry->process.threshold;
    parameters given;
    PIC_TRY(read_parameters(block, &given, err));
    if (block->keyword == PIC_LXCAT_ROTATION && given.count == 2) { /* the two levels' energies */
        *threshold = given.value[1] - given.value[0];
        if (given.value[0] > 0)
            entry->verdict = PIC_LXCAT_EXCITED_TARGET;
        return PIC_OK;
    }
    if (given.count > 0) {
        *threshold = given.value[0];
        return PIC_OK;
    }
    const char *comment = pic_lxcat_field(block, "COMMENT:");
    if (is_in_ev(named_number(block, "PARAM.:", "E", threshold)) ||
        (comment && is_in_ev(leading_number(comment, threshold))) ||
        named_number(block, "COMMENT:", "ELOSS", threshold))
        return PIC_OK;
    return pic_fail_at(err, block->file->path, block->first.number,
                       "the block gives no threshold; put it, in eV, under the target's name");
}

/* The charge that the run of plus signs at `run` stands for. In "H^++OH" the last one only joins
 * two products, as does the one in "H + OH". */
static int charge_of_run(const char *run, int length)
{
    const char *after = run + length;
    if (run[-1] == ' ' || run[-1] == '>' || run[-1] == '-')
        return 0;
    if (isdigit((unsigned char)run[-1]) && (run[-2] == '^' || run[-2] == '('))
        return run[-1] - '0'; /* Ar^2+ */
    if (length == 1 && isdigit((unsigned char)after[0]) && !isalpha((unsigned char)after[1]))
        return after[0] - '0'; /* Ar^+2 */
    return length - (isalnum((unsigned char)*after) != 0);
}

/* Whether an ionization makes anything but one singly charged positive ion. */
static bool has_other_charge(const pic_lxcat_block *block)
{
    const char *process = pic_lxcat_field(block, "PROCESS:");
    if (process && strcasestr(process, "E + E + E "))
        return true;
    const char *arrow = strchr(block->reaction, '>');
    if (!arrow || arrow == block->reaction)
        return false;
    const char *product = pic_skip_blanks(arrow + 1);
    const size_t named = strlen(block->target);
    if (!strncmp(product, block->target, named) && product[named] >= '2' && product[named] <= '9' &&
        product[named + 1] == '+')
        return true; /* Ar -> Ar2+ */

    int charge = 0;
    for (const char *c = product; *c; c++) {
        if (*c == '(' && c[1 + strspn(c + 1, "0123456789+")] != ')') {
            c += strcspn(c, ")") - 1; /* the name of a state, such as (B2Su+) */
        } else if (*c == '-' && (c[-1] == '^' || strchr(" +,", c[1]))) {
            return true;
        } else if (*c == '+') {
            const int length = (int)strspn(c, "+");
            charge += charge_of_run(c, length);
            c += length - 1;
        }
    }
    return charge > 1;
}

/* The first mention decides: a three-body block may go on to speak of its two-body equivalent. */
static bool says_three_body(const pic_lxcat_block *block)
{
    for (pic_line line = block->first; line.number < block->opening.number;
         pic_text_next(block->file, &line)) {
        for (const char *body = line.text; (body = strcasestr(body, "body")); body++) {
            const char *end = body - (body > line.text && strchr(" -_", body[-1]));
            const ptrdiff_t room = end - line.text;
            if ((room >= 1 && end[-1] == '3') || (room >= 5 && !strncasecmp(end - 5, "three", 5)))
                return true;
            if ((room >= 1 && end[-1] == '2') || (room >= 3 && !strncasecmp(end - 3, "two", 3)))
                return false;
        }
    }
    return false;
}

static bool is_three_body(const pic_lxcat_block *block, const pic_cross_section *table)
{
    double peak = 0;
    for (int i = 0; i < table->count; i++)
        peak = fmax(peak, table->sigma[i]);
    return (peak > 0 && peak < three_body_size) || pic_lxcat_field(block, "TIMES_N:") ||
           says_three_body(block);
}

static pic_status interpret_electron(const pic_lxcat_block *block, pic_lxcat_entry *entry,
                                     pic_error *err)
{
    pic_lxcat_process *process = &entry->process;
    if (block->keyword == PIC_LXCAT_UNKNOWN) {
        entry->verdict = PIC_LXCAT_NOT_UNDERSTOOD;
        return PIC_OK;
    }
    PIC_TRY(pic_lxcat_table(block, &process->cross_section, err));
    switch (block->keyword) {
    case PIC_LXCAT_ELASTIC:
    case PIC_LXCAT_EFFECTIVE:
        process->type = PIC_ELASTIC;
        entry->is_effective = block->keyword == PIC_LXCAT_EFFECTIVE;
        return read_mass_ratio(block, &process->mass_ratio, err);
    case PIC_LXCAT_ATTACHMENT:
        process->type = PIC_ATTACHMENT;
        if (is_three_body(block, &process->cross_section))
            entry->verdict = PIC_LXCAT_THREE_BODY;
        return PIC_OK;
    case PIC_LXCAT_IONIZATION:
        process->type = PIC_IONIZATION;
        if (has_other_charge(block))
            entry->verdict = PIC_LXCAT_OTHER_CHARGE;
        break;
    default:
        process->type = PIC_EXCITATION;
    }
    PIC_TRY(read_threshold(block, entry, err));
    if (process->threshold < 0)
        entry->verdict = PIC_LXCAT_SUPERELASTIC;
    return PIC_OK;
}

static pic_status interpret_ion(const pic_lxcat_block *block, pic_lxcat_entry *entry,
                                pic_error *err)
{
    const size_t named = strlen(block->target);
    const char *charge =
        strncmp(block->projectile, block->target, named) ? "" : block->projectile + named;
    const char *process = pic_lxcat_field(block, "PROCESS:");
    const char *comma = process ? strrchr(process, ',') : NULL;
    char kind[16] = "", more;
    if (comma && sscanf(comma + 1, "%15s %c", kind, &more) != 1)
        kind[0] = '\0';

    entry->process.of_ion = true;
    if (strcmp(charge, "^+") != 0 && strcmp(charge, "+") != 0)
        entry->verdict = PIC_LXCAT_OTHER_ION;
    else if (!strcasecmp(kind, "Backscat"))
        entry->process.type = PIC_BACKSCATTER;
    else if (!strcasecmp(kind, "Isotropic"))
        entry->process.type = PIC_ELASTIC;
    else
        entry->verdict = PIC_LXCAT_OTHER_ION_PROCESS;
    if (entry->verdict != PIC_LXCAT_TAKEN)
        return PIC_OK;
    return pic_lxcat_table(block, &entry->process.cross_section, err);
}

void pic_lxcat_label(const pic_lxcat_block *block, pic_lxcat_process *process)
{
    const char *path = block->file->path;
    const size_t length = strlen(path), room = sizeof process->source - 16;
    snprintf(process->source, sizeof process->source, "%s%s:%d", length > room ? "..." : "",
             length > room ? path + length - room : path, block->first.number);
    memcpy(process->reaction, block->reaction, sizeof process->reaction);
}

pic_status pic_lxcat_interpret(const pic_lxcat_block *block, pic_lxcat_entry *entry, pic_error *err)
{
    pic_lxcat_label(block, &entry->process);
    entry->database = block->database;

    const char *projectile = block->projectile;
    if (!*projectile || !strcasecmp(projectile, "e") || !strcmp(projectile, "e-") ||
        !strcmp(projectile, "e^-"))
        return interpret_electron(block, entry, err);
    return interpret_ion(block, entry, err);
}
