/* LXCat blocks as a set: effective cross sections, three-body attachment, and duplicates. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lxcat_files.h"

static void effective_becomes_elastic_with_its_jumps(void **state)
{
    (void)state;
    read_texts(EFFECTIVE EXCITATION IONIZATION("X^+") ION("X^+", "Backscat"), NULL);
    assert_taken(4, 0);
    assert_int_equal(set.processes[0].type, PIC_ELASTIC);
    assert_close(sigma_at(0, 5, true), 1e-19);
    assert_close(sigma_at(0, 10, false), 1e-19);
    assert_close(sigma_at(0, 10, true), 7e-20);
    assert_close(sigma_at(0, 30, true), 6e-20);
    assert_close(sigma_at(0, 1000, true), 5e-20);

    read_texts(EFFECTIVE IONIZATION("X^++"), NULL);
    assert_taken(1, 1);
    assert_close(sigma_at(0, 40, true), 8e-20);
}

static void effective_holds_each_two_body_process_once(void **state)
{
    (void)state;
    read_texts(EFFECTIVE "ATTACHMENT\nX\nCOMMENT: 3-body at 1e20 cm-3\n" TABLE("0 1e-20\n"), NULL);
    assert_taken(2, 1);
    assert_close(sigma_at(0, 40, true), 1e-19);

    request.skip = ONE("X->X*");
    read_texts(EFFECTIVE EXCITATION, NULL);
    assert_taken(1, 0);
    assert_close(sigma_at(0, 40, true), 7e-20);

    /* Of two blocks for one process, the one that is kept is subtracted; failing that, the first.
     */
    const char *const duplicates[] = {"IONIZATION\nX -> X^+\n20\n" TABLE("20 1e-20\n"),
                                      "IONIZATION\nX -> ionized\n20.1\n" TABLE("20 1e-20\n")};
    for (int k = 0; k < 2; k++) {
        const char *const items[] = {"a.txt:9", "b.txt:1"};
        const double elastic[] = {9e-20, 8e-20, 8e-20};
        for (int skipped = 0; skipped < 3; skipped++) {
            request.skip = (pic_lxcat_list){items + (skipped == 1), 1 + (skipped == 2)};
            read_texts(EFFECTIVE IONIZATION("X^+"), duplicates[k]);
            assert_taken(2 - (skipped == 2), 0);
            assert_close(sigma_at(0, 40, true), elastic[skipped]);
        }
    }

    request.database = ONE("a.txt");
    read_texts(EFFECTIVE EXCITATION, ELASTIC IONIZATION("X^+"));
    assert_taken(2, 0);
    assert_close(sigma_at(0, 40, true), 7e-20);

    request.skip = ONE("X -> Y");
    read_texts(EFFECTIVE EXCITATION "EXCITATION\nX -> Y\n1\n" TABLE("1 1e-20\n2 -1\n"), NULL);
    assert_taken(2, 1);
    assert_contains(warnings.text[0], "its part of the effective cross section counts as elastic");
    assert_close(sigma_at(0, 40, true), 7e-20);
}

static void read_attachment(const char *comment, double sigma)
{
    read_texts(PIC_TEXT(512, "ATTACHMENT\nX\nCOMMENT: %s\n" TABLE("0 %g\n"), comment, sigma), NULL);
}

static void three_body_attachment_is_divided_by_its_density(void **state)
{
    (void)state;
    const struct {
        const char *comment;
        double sigma, density; /* m^2, and m^-3 or 0 for two bodies */
    } cases[] = {
        {"none\nTIMES_N: CM3", 1e-40, 1e6},
        {"3-body, in units\nCOMMENT: of cm-3.", 1e-40, 1e6},
        {"normalized to the density in 1/cm3", 1e-40, 1e6},
        {"three-body, density in m^-3", 1e-46, 1},
        {"Three body, as 2-body at 1.e16 cm-3; use units of\n(1.e16 cm-3)", 1e-24, 1e22},
        {"2-body form of the 3-body one for N=1E+22 m-3", 1e-24, 1e22},
        {"3 body, for 2.5 x 10^19 cm^-3", 1e-21, 2.5e25},
        {"multiply by the density over 10**16 /cm3", 1e-24, 1e22},
        {"3\u2011body, for 1\u00D710^16\u00A0cm\u207B\u00B3", 1e-24, 1e22},
        {"2-body attachment; the 3-body one is apart", 1e-24, 0},
        {"dissociative, without three-body", 1e-24, 0},
        {"measured at 1e16 cm-3", 1e-24, 0},
        {"multiplied by 2, from-300 K data", 1e-24, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_attachment(cases[i].comment, cases[i].sigma);
        assert_taken(1, 0);
        assert_close(set.processes[0].three_body_density, cases[i].density);
        assert_close(sigma_at(0, 1, true), cases[i].sigma / fmax(cases[i].density, 1));
        assert_string_equal(set.processes[0].product, cases[i].density > 0 ? "X-" : "");
    }
    request.three_body_density = 2e6;
    read_attachment("3-body, in units of cm-3", 1e-40);
    assert_close(sigma_at(0, 1, true), 5e-47);
    request.three_body_density = 1e16;
    read_attachment("3-body", 1e-24);
    assert_taken(1, 1);
    assert_contains(warnings.text[0], "far from oxygen's");
}

static void a_doubtful_three_body_density_is_asked_for(void **state)
{
    (void)state;
    const struct {
        const char *comment;
        double sigma;
        const char *cause;
    } cases[] = {
        {"", 1e-41, "by its size, but the block does not state"},
        {"2-body", 1e-41, "by its size"},
        {"3-body", 1e-24, "by its comment, but the block does not state"},
        {"Equivalent 2-body form of three-body attachment", 1e-24, "does not state"},
        {"3-body at 1e16 cm-3 or at 1e17 cm-3", 1e-24, "does not clearly state"},
        {"3-body at 2,5e16 cm-3", 1e-24, "does not clearly state"},
        {"3-body at 2,5 x 10^16 cm-3", 1e-24, "does not clearly state"},
        {"3-body at 10 cm-3\nTIMES_N: CM3", 1e-40, "does not clearly state"},
        {"3-body at 1016 cm-3", 1e-24, "cannot be for a gas density of 1.016e+09"},
        {"3-body at 1e16 cm-3", 1e-40, "cannot be for a gas density of 1e+22"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_attachment(cases[i].comment, cases[i].sigma);
        assert_refused(cases[i].cause);
        assert_contains(err.message, "set three_body_density");
    }
}

static void write_blocks(int count, const char *heading)
{
    FILE *file = fopen(paths[0], "w");
    if (!file)
        abort();
    fputs(EFFECTIVE, file);
    for (int i = 1; i < count; i++)
        fprintf(file, "%sEXCITATION\nX -> X*\n%d\n" TABLE("%d 0\n%d.5 1e-24\n"), heading, i, i, i);
    assert_int_equal(fclose(file), 0);
    read_files(paths[0], NULL, "X");
}

static void the_limits_are_reached_but_not_passed(void **state)
{
    (void)state;
    write_blocks(10000, "");
    assert_taken(10000, 0);
    assert_close(sigma_at(0, 5000.25, true), 1e-19 - 4999.5e-24);
    write_blocks(10001, "");
    assert_refused("more than the limit of 10000 blocks");
    write_blocks(1000, "DATABASE: A\n");
    assert_refused("more than the limit of 999 sets");
}

static void a_negative_elastic_part_is_clamped_and_reported(void **state)
{
    (void)state;
    read_texts(EFFECTIVE "EXCITATION\nX\n10\n" TABLE("10 0\n20 2e-19\n30 0\n50 2e-19\n"), NULL);
    assert_taken(2, 1);
    assert_contains(warnings.text[0], "from 15 to 25 eV and from 40 eV up");
    assert_close(sigma_at(0, 12.5, true), 5e-20);
    assert_close(sigma_at(0, 16, true), 0);
    assert_close(sigma_at(0, 27.5, true), 5e-20);
}

static void elastic_wins_over_effective(void **state)
{
    (void)state;
    read_texts(EFFECTIVE ELASTIC EXCITATION, NULL);
    assert_taken(2, 1);
    assert_contains(warnings.text[0], "the elastic cross section is taken instead");
    assert_close(sigma_at(0, 50, true), 5e-20);
}

static void nothing_counts_twice(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {ELASTIC, ELASTIC},
        {EFFECTIVE, EFFECTIVE},
        {EXCITATION, EXCITATION},
        {ION("X^+", "Backscat"), ION("X+", "Backscat")},
        {ELASTIC EXCITATION, EFFECTIVE IONIZATION("X^+")},
        {IONIZATION("X^+"), "IONIZATION\nX->X+\n20.1\n" TABLE("21 1e-20\n")},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_texts(cases[i][0], cases[i][1]);
        assert_refused("a.txt:1 and b.txt:1 would count twice");
    }
    read_texts(ELASTIC ELASTIC, NULL);
    assert_refused("a.txt:8: momentum transfer to 'X' is already given at line 1");
    /* clang-format off */
    read_texts("EXCITATION\nX -> X*\n1\n" TABLE("1 0\n2 1e-20\n3 0\n")
               "EXCITATION\nX -> X*\n1\n" TABLE("3 0\n9 1e-20\n"), NULL);
    /* clang-format on */
    assert_taken(2, 0);
}

/* The expected values are from a separate reading of the files, with numpy.interp. */
static void real_effective_cross_sections_become_elastic(void **state)
{
    (void)state;
    const struct {
        const char *name, *target, *skip;
        double energy, elastic; /* eV, m^2 */
    } cases[] = {
        {"lxcat/He_Phelps.txt", "He", NULL, 42, 1.0434e-20},
        {"lxcat/SIGLO_2013_bolsig_bundle.txt", "O2", NULL, 6.6, 5.8096718853073e-20},
        {"lxcat/air_2011_MOMENTUM.txt", "Ar", NULL, 33, 5.028e-20},
        {"lxcat/multi_gas_2017.dat", "O2", NULL, 0.21, 3.6774e-20},
        {"lxcat/mixed_electron_ion_2026.txt", "O", "mixed_electron_ion_2026.txt:236", 33,
         2.3045923220176e-19},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char path[1024];
        find_data_or_skip(cases[i].name, path);
        request.skip = (pic_lxcat_list){&cases[i].skip, cases[i].skip != NULL};
        read_files(path, NULL, cases[i].target);
        double elastic = 0;
        for (int p = 0; p < set.count; p++)
            if (set.processes[p].type == PIC_ELASTIC)
                elastic += sigma_at(p, cases[i].energy, true);
        assert_close(elastic, cases[i].elastic);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(effective_becomes_elastic_with_its_jumps),
        cmocka_unit_test(effective_holds_each_two_body_process_once),
        cmocka_unit_test(three_body_attachment_is_divided_by_its_density),
        cmocka_unit_test(a_doubtful_three_body_density_is_asked_for),
        cmocka_unit_test(the_limits_are_reached_but_not_passed),
        cmocka_unit_test(a_negative_elastic_part_is_clamped_and_reported),
        cmocka_unit_test(elastic_wins_over_effective),
        cmocka_unit_test(nothing_counts_twice),
        cmocka_unit_test(real_effective_cross_sections_become_elastic),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
