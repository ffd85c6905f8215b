/* Random sets of processes, written in the variants of the LXCat format and read back. */
#include "scratch_folder.h"

#include "core/text.h"
#include "input/lxcat/lxcat.h"

enum { MOST_BLOCKS = 12, MOST_ROWS = 8 };

typedef struct {
    pic_process_type type;
    bool of_ion, is_effective;
    double threshold, mass_ratio;
    int rows;
    double energy[MOST_ROWS], sigma[MOST_ROWS];
    size_t end; /* in the text, past the closing dashes */
} block;

typedef struct {
    uint64_t seed;
    const char *newline;
    draft text;
    int count;
    block blocks[MOST_BLOCKS]; /* those of the target G */
} set_writer;

#define LINE(w, ...) add(&(w)->text, "%s%s", PIC_TEXT(256, __VA_ARGS__), (w)->newline)

/* Rounds *value to what is written. */
static const char *spell(set_writer *w, double *value, char text[32])
{
    snprintf(text, 32, one_in(&w->seed, 2) ? "%.*e" : "%.*G", 4 + draw_below(&w->seed, 13), *value);
    *value = strtod(text, NULL);
    return text;
}

static void write_table(set_writer *w, block *b)
{
    const char *dashes = PICK(&w->seed, "-----", "-----------------------------");
    LINE(w, "%s", dashes);
    b->rows = 1 + draw_below(&w->seed, MOST_ROWS);
    for (int i = 0; i < b->rows; i++) {
        b->energy[i] = i ? b->energy[i - 1] * draw_between(&w->seed, 1.1, 3)
                         : b->threshold + draw_magnitude(&w->seed, 0.01, 10);
        /* An effective cross section exceeds the sum of the others. */
        b->sigma[i] = (b->is_effective ? 1e4 : 1) * draw_magnitude(&w->seed, 1e-22, 1e-20);
        char energy[32], sigma[32];
        spell(w, &b->energy[i], energy);
        spell(w, &b->sigma[i], sigma);
        add(&w->text, "%s%s", PICK(&w->seed, "", " ", "\t"), energy);
        LINE(w, "%s%s", PICK(&w->seed, "\t", " ", " \t "), sigma);
    }
    b->end = w->text.length + strlen("-----");
    LINE(w, "%s", dashes);
    LINE(w, "%s", PICK(&w->seed, "", " ", "A remark between blocks."));
}

static void write_electron_head(set_writer *w, block *b, const char *target, int number)
{
    uint64_t *seed = &w->seed;
    const bool is_elastic = b->type == PIC_ELASTIC, attaches = b->type == PIC_ATTACHMENT;
    LINE(w, "%s",
         b->is_effective             ? PICK(seed, "EFFECTIVE", "MOMENTUM")
         : is_elastic                ? "ELASTIC"
         : b->type == PIC_EXCITATION ? PICK(seed, "EXCITATION", "VIBRATIONAL", "EXCITATION ")
         : attaches                  ? "ATTACHMENT"
                                     : "IONIZATION");
    const char *product = b->type == PIC_EXCITATION ? "*" : attaches ? "^-" : "^+";
    if (is_elastic)
        LINE(w, "%s", target);
    else
        LINE(w, "%s%s%s%s(%d)", target, PICK(seed, " -> ", "->", "  ->  "), target, product,
             number);

    double *parameter = is_elastic ? &b->mass_ratio : &b->threshold;
    char digits[32] = "";
    if (!attaches) {
        *parameter = is_elastic ? draw_magnitude(seed, 1e-6, 1e-3) : draw_magnitude(seed, 0.01, 50);
        spell(w, parameter, digits);
    }
    const bool is_on_own_line = !attaches && !one_in(seed, 4);
    if (is_on_own_line)
        LINE(w, " %s%s", digits, PICK(seed, "", " ", " / a remark"));
    if (one_in(seed, 2))
        LINE(w, "SPECIES: e / %s", target);
    if (!attaches && (!is_on_own_line || one_in(seed, 2)))
        LINE(w, is_elastic ? "PARAM.:  m/M = %s, complete set" : "PARAM.:  E = %s eV", digits);
    for (int comments = draw_below(seed, 3); comments > 0; comments--)
        LINE(w, "COMMENT: %s", PICK(seed, "From 12 papers", "see ELASTIC", "caf\xE9 -> 2"));
    if (one_in(seed, 2))
        LINE(w, "COLUMNS: Energy (eV) | Cross section (m2)");
}

static void write_block(set_writer *w, block b, const char *target)
{
    if (b.of_ion) {
        LINE(w, "%s", "");
        LINE(w, "SPECIES: %s%s / %s", target, PICK(&w->seed, "^+", "+"), target);
        LINE(w, "PROCESS: %s+ + %s -> , %s", target, target,
             b.type == PIC_ELASTIC ? "Isotropic" : "Backscat");
    } else {
        write_electron_head(w, &b, target, w->count);
    }
    write_table(w, &b);
    if (strcmp(target, "G") == 0)
        w->blocks[w->count++] = b;
}

static void write_set(set_writer *w, bool is_effective)
{
    static const pic_process_type inelastic[] = {PIC_EXCITATION, PIC_IONIZATION, PIC_ATTACHMENT};
    uint64_t *seed = &w->seed;
    w->newline = PICK(seed, "\n", "\r\n", "\r");
    add(&w->text, "%s", PICK(seed, "", "\xEF\xBB\xBF"));
    if (one_in(seed, 2))
        LINE(w, "LXCat, made up%sDATABASE: One%sxxxxxxxx%s", w->newline, w->newline, w->newline);
    const int count = 1 + draw_below(seed, MOST_BLOCKS - 2), elastic = draw_below(seed, count);
    for (int i = 0; i < count; i++) {
        const block other = {.type = inelastic[draw_below(seed, COUNT(inelastic))]};
        if (one_in(seed, 3))
            write_block(w, other, PICK(seed, "G2", "g", "HG", "G(v1)"));
        write_block(w, i == elastic ? (block){PIC_ELASTIC, .is_effective = is_effective} : other,
                    "G");
    }
    for (pic_process_type type = PIC_ELASTIC; type <= PIC_BACKSCATTER; type++)
        if (one_in(seed, 2))
            write_block(w, (block){type, .of_ion = true}, "G");
}

static pic_status read_set(const set_writer *w, pic_lxcat_set *set, pic_error *err)
{
    static pic_warnings warnings;
    warnings.count = 0;
    const char *path = "set.txt";
    save(path, &w->text);
    return pic_lxcat_read(&(pic_lxcat_request){&path, 1, .target = "G"}, set, &warnings, err);
}

static void check_processes(const set_writer *w, const pic_lxcat_set *set, int count)
{
    assert_int_equal(set->count, count);
    for (int i = 0; i < count; i++) {
        const block *b = &w->blocks[i];
        const pic_lxcat_process *found = &set->processes[i];
        assert_int_equal(found->type, b->type);
        assert_string_equal(found->projectile, b->of_ion ? "G+" : PIC_LXCAT_ELECTRON);
        assert_near(found->threshold, b->threshold, 0);
        assert_near(found->mass_ratio, b->mass_ratio, 0);
        for (int row = 0; row < b->rows && !b->is_effective; row++)
            assert_near(pic_energy_table_at(&found->cross_section, b->energy[row], true),
                        b->sigma[row], 0);
    }
}

TEST(sets_are_read_exactly_in_any_variant)
{
    for (int trial = 0; trial < 300; trial++) {
        set_writer w = {.seed = trial};
        write_set(&w, false);
        pic_error err = {0};
        pic_lxcat_set set;
        if (read_set(&w, &set, &err) != PIC_OK)
            fail_msg("set %d: %s", trial, err.message);
        check_processes(&w, &set, w.count);
        pic_lxcat_free(&set);
    }
}

TEST(the_parts_add_up_to_the_effective_cross_section)
{
    for (int trial = 0; trial < 100; trial++) {
        set_writer w = {.seed = trial};
        write_set(&w, true);
        pic_error err = {0};
        pic_lxcat_set set;
        if (read_set(&w, &set, &err) != PIC_OK)
            fail_msg("set %d: %s", trial, err.message);
        check_processes(&w, &set, w.count);
        block *b = w.blocks;
        while (!b->is_effective)
            b++;
        for (double energy = 1e-3; energy < 1e4; energy *= 1.3) {
            double sum = 0;
            for (int i = 0; i < set.count; i++)
                if (!w.blocks[i].of_ion && energy >= set.processes[i].threshold)
                    sum += pic_energy_table_at(&set.processes[i].cross_section, energy, true);
            const double effective = pic_energy_table_at(
                &(pic_energy_table){b->rows, b->energy, b->sigma}, energy, true);
            assert_near(sum, effective, 1e-12 * effective); /* round-off only */
        }
        pic_lxcat_free(&set);
    }
}

TEST(a_truncated_file_is_refused_or_gives_its_whole_blocks)
{
    int refused = 0;
    for (int trial = 0; trial < 300; trial++) {
        set_writer w = {.seed = trial};
        write_set(&w, false);
        const size_t length = draw_below(&w.seed, (int)w.text.length);
        w.text.bytes[length] = '\0';
        int whole = 0;
        while (whole < w.count && w.blocks[whole].end <= length)
            whole++;
        pic_error err = {0};
        pic_lxcat_set set;
        if (read_set(&w, &set, &err) == PIC_OK)
            check_processes(&w, &set, whole);
        else
            refused++;
        pic_lxcat_free(&set);
    }
    assert_in_range(refused, 200, 299); /* most of a file is inside its blocks */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_are_read_exactly_in_any_variant),
        cmocka_unit_test(the_parts_add_up_to_the_effective_cross_section),
        cmocka_unit_test(a_truncated_file_is_refused_or_gives_its_whole_blocks),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
