/* The layout of an LXCat file: where its blocks are, whose they are, and their tables. */
#include "collisions/lxcat_private.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* m^2. Far above any real cross section, and far below one in units of 1e-20 m^2. */
static const double largest_cross_section = 1e-10;

static const char *after_label(const char *text, const char *label)
{
    text = pic_skip_blanks(text);
    return strncmp(text, label, strlen(label)) ? NULL : pic_skip_blanks(text + strlen(label));
}

static void copy_trimmed(char out[PIC_LABEL_SIZE], const char *text, size_t length)
{
    for (; length > 0 && strchr(" \t", *text); length--)
        text++;
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    snprintf(out, PIC_LABEL_SIZE, "%.*s", (int)length, text);
}

static pic_lxcat_keyword keyword_of(const char *text)
{
    static const struct {
        const char *word;
        pic_lxcat_keyword keyword;
    } keywords[] = {
        {"ELASTIC", PIC_LXCAT_ELASTIC},        {"EFFECTIVE", PIC_LXCAT_EFFECTIVE},
        {"MOMENTUM", PIC_LXCAT_EFFECTIVE},     {"EXCITATION", PIC_LXCAT_EXCITATION},
        {"VIBRATIONAL", PIC_LXCAT_EXCITATION}, {"ROTATION", PIC_LXCAT_ROTATION},
        {"ROTATIONAL", PIC_LXCAT_ROTATION},    {"IONIZATION", PIC_LXCAT_IONIZATION},
        {"ATTACHMENT", PIC_LXCAT_ATTACHMENT},
    };
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        const char *rest = after_label(text, keywords[i].word);
        if (rest && !*rest)
            return keywords[i].keyword;
    }
    return PIC_LXCAT_UNKNOWN;
}

static bool is_dashes(pic_line line)
{
    return after_label(line.text, "-----") != NULL;
}

/* The text after two leading numbers, or NULL if the line does not start so. */
static const char *parse_pair(const char *text, double pair[2])
{
    for (int i = 0; i < 2; i++) {
        text = pic_skip_blanks(text);
        const size_t length = strcspn(text, " \t");
        if (!pic_parse_number(text, length, &pair[i]))
            return NULL;
        text += length;
    }
    return pic_skip_blanks(text);
}

/* Dashes also serve as ornament; those of a table have numbers under them. */
static bool has_numbers_below(const pic_text *file, pic_line line)
{
    double pair[2];
    return pic_text_next(file, &line) && parse_pair(line.text, pair);
}

const char *pic_lxcat_field(const pic_lxcat_block *block, const char *label)
{
    for (pic_line line = block->first; line.number < block->opening.number;
         pic_text_next(block->file, &line)) {
        const char *value = after_label(line.text, label);
        if (value)
            return value;
    }
    return NULL;
}

/* A head starts at its keyword; failing that, with the paragraph that holds its SPECIES line or
 * ends at its table. */
static bool find_head(pic_lxcat_block *block, pic_error *err)
{
    pic_line line = block->closing;
    bool in_head = false;
    block->first = (pic_line){0};
    block->keyword = PIC_LXCAT_UNKNOWN;
    for (int previous = line.number; pic_text_next(block->file, &line); previous = line.number) {
        const pic_lxcat_keyword keyword = keyword_of(line.text);
        if (keyword != PIC_LXCAT_UNKNOWN) {
            if (in_head)
                break;
            block->keyword = keyword;
            block->first = line;
            in_head = true;
        } else if (is_dashes(line)) {
            if (in_head || has_numbers_below(block->file, line)) {
                block->opening = line;
                if (!block->first.text)
                    block->first = line;
                return true;
            }
            block->first = (pic_line){0};
        } else if (!in_head) {
            if (!block->first.text || line.number > previous + 1)
                block->first = line;
            block->database += after_label(line.text, "DATABASE:") != NULL;
            in_head = after_label(line.text, "SPECIES:") != NULL;
        }
    }
    if (in_head)
        pic_fail_at(err, block->file->path, block->first.number,
                    "the block has no table between lines of dashes; is the file truncated?");
    return false;
}

static pic_status find_closing(pic_lxcat_block *block, pic_error *err)
{
    const char *path = block->file->path;
    double pair[2];
    for (pic_line line = block->opening; pic_text_next(block->file, &line);) {
        if (is_dashes(line)) {
            block->closing = line;
            if (has_numbers_below(block->file, line))
                return pic_fail_at(err, path, line.number, "numbers follow the closing dashes");
            return PIC_OK;
        }
        if (!pic_starts_as_number(pic_skip_blanks(line.text)) && !parse_pair(line.text, pair))
            return pic_fail_at(err, path, line.number,
                               "expected numbers or the closing dashes of the table that starts on "
                               "line %d, not '%.60s'",
                               block->opening.number, line.text);
    }
    return pic_fail_at(err, path, block->opening.number,
                       "the table has no closing dashes; the file is truncated");
}

static size_t target_length(const char *name)
{
    static const char *const ends[] = {"<->", "->", "<=>", "=>", " /", "\t/"};
    size_t length = strlen(name);
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        const char *end = strstr(name, ends[i]);
        if (end && (size_t)(end - name) < length)
            length = (size_t)(end - name);
    }
    return length;
}

static void read_names(pic_lxcat_block *block)
{
    block->target[0] = block->projectile[0] = block->reaction[0] = '\0';
    const char *species = pic_lxcat_field(block, "SPECIES:");
    const char *slash = species ? strchr(species, '/') : NULL;
    if (slash) {
        copy_trimmed(block->projectile, species, (size_t)(slash - species));
        copy_trimmed(block->target, slash + 1, strlen(slash + 1));
    }
    const char *process = pic_lxcat_field(block, "PROCESS:");
    if (process)
        copy_trimmed(block->reaction, process, strlen(process));

    pic_line second = block->first;
    pic_text_next(block->file, &second);
    const char *name = pic_skip_blanks(second.text);
    const bool is_field = name[strcspn(name, ": \t(")] == ':';
    const bool is_name = second.number < block->opening.number && !is_field &&
                         !(slash && block->keyword == PIC_LXCAT_UNKNOWN) &&
                         !pic_starts_as_number(name);
    block->name = is_name ? second : (pic_line){0};
    if (is_name) {
        copy_trimmed(block->target, name, target_length(name));
        copy_trimmed(block->reaction, name, strlen(name));
    }
}

bool pic_lxcat_next_block(pic_lxcat_block *block, pic_error *err)
{
    if (!find_head(block, err) || find_closing(block, err) != PIC_OK)
        return false;
    read_names(block);
    if (!block->target[0])
        pic_fail_at(err, block->file->path, block->first.number,
                    "the block names no target, under a keyword or on a SPECIES line");
    return block->target[0] != '\0';
}

/* Whether a title such as "Energy (eV)" or "Elastic in m2" states no unit, or one of these. */
static bool has_unit(const char *title, size_t length, const char *unit, const char *other_spelling)
{
    char text[PIC_LABEL_SIZE], stated[PIC_LABEL_SIZE];
    copy_trimmed(text, title, length);
    const char *start = strrchr(text, '(');
    if (!start)
        start = strrchr(text, '[');
    if (!start && (start = strstr(text, " in ")))
        start += strlen(" in");
    if (!start)
        return true;
    copy_trimmed(stated, start + 1, strcspn(start + 1, ")]"));
    return !strcmp(stated, unit) || !strcmp(stated, other_spelling);
}

static pic_status check_units(const pic_lxcat_block *block, pic_error *err)
{
    for (pic_line line = block->first; line.number < block->opening.number;
         pic_text_next(block->file, &line)) {
        const char *energy = after_label(line.text, "COLUMN1:");
        const char *sigma = after_label(line.text, "COLUMN2:");
        const char *both = after_label(line.text, "COLUMNS:");
        if (both) {
            energy = both;
            sigma = strchr(both, '|') ? strchr(both, '|') + 1 : NULL;
        }
        if ((energy && !has_unit(energy, strcspn(energy, "|"), "eV", "ev")) ||
            (sigma && !has_unit(sigma, strcspn(sigma, "|"), "m2", "m^2")))
            return pic_fail_at(err, block->file->path, line.number,
                               "the columns must be in eV and m2, but the line reads '%.100s'",
                               line.text);
    }
    return PIC_OK;
}

static pic_status take_row(const char *path, pic_line line, pic_cross_section *table,
                           pic_error *err)
{
    double pair[2];
    const char *rest = parse_pair(line.text, pair);
    if (!rest || pic_starts_as_number(rest))
        return pic_fail_at(err, path, line.number,
                           "expected two numbers with decimal points, not '%.60s'", line.text);
    const double energy = pair[0], sigma = pair[1];
    if (!isfinite(energy) || !isfinite(sigma) || energy < 0 || sigma < 0)
        return pic_fail_at(err, path, line.number,
                           "energy and cross section must be finite and not negative, not '%.60s'",
                           line.text);
    if (sigma > largest_cross_section)
        return pic_fail_at(err, path, line.number, "the cross section %g is too large to be in m2",
                           sigma);
    if (table->count > 0 && energy < table->energy[table->count - 1])
        return pic_fail_at(err, path, line.number, "the energy falls from %g to %g eV",
                           table->energy[table->count - 1], energy);
    if (table->count == PIC_MAX_TABLE_ROWS)
        return pic_fail_at(err, path, line.number, "more than the limit of %d rows",
                           PIC_MAX_TABLE_ROWS);
    return pic_cross_section_append(table, energy, sigma, err);
}

pic_status pic_lxcat_table(const pic_lxcat_block *block, pic_cross_section *out, pic_error *err)
{
    PIC_TRY(check_units(block, err));
    for (pic_line line = block->opening;
         pic_text_next(block->file, &line) && line.number < block->closing.number;)
        PIC_TRY(take_row(block->file->path, line, out, err));
    if (out->count == 0)
        return pic_fail_at(err, block->file->path, block->opening.number, "the table has no rows");
    return PIC_OK;
}
