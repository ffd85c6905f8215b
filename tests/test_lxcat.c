#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collisions/lxcat.h"
#include "core/text.h"
#include "table_files.h"

#define TABLE(rows) "-----\n" rows "-----\n\n"
#define ELASTIC "ELASTIC\nX\n1e-4\n" TABLE("0 5e-20\n")
#define EFFECTIVE "EFFECTIVE\nX\n1e-4 / mass ratio\n" TABLE("0 1e-19\n100 1e-19\n")
#define EXCITATION "EXCITATION\nX -> X*\n10\n" TABLE("10 3e-20\n")
#define EMPTY(target) "ATTACHMENT\n" target "\n" TABLE("0 0\n")
#define IONIZATION(products) "IONIZATION\nX -> " products "\n20\n" TABLE("20 0\n40 2e-20\n")
#define ION(ion, kind)                                                                             \
    "SPECIES: " ion " / X\nPROCESS: " ion " + X -> , " kind "\n" TABLE("0 1e-19\n")

static char folder[] = "/tmp/pic_lxcat_XXXXXX", paths[2][64];

/* The options of the next read, which clears them. */
static pic_lxcat_request request;
#define ONE(item) ((pic_lxcat_list){(const char *const[]){item}, 1})

/* The outcome of the latest read. */
static pic_lxcat_set set;
static pic_warnings warnings;
static pic_error err;

static int make_folder(void **state)
{
    (void)state;
    if (!mkdtemp(folder))
        return -1;
    for (int i = 0; i < 2; i++)
        snprintf(paths[i], sizeof paths[i], "%s/%c.txt", folder, 'a' + i);
    return 0;
}

static int remove_folder(void **state)
{
    (void)state;
    pic_lxcat_free(&set);
    unlink(paths[0]);
    unlink(paths[1]);
    return rmdir(folder);
}

static void read_files(const char *first, const char *second, const char *target)
{
    pic_lxcat_free(&set);
    warnings.count = 0;
    err = (pic_error){0};
    request.paths = (const char *[]){first, second};
    request.path_count = second ? 2 : 1;
    request.target = target;
    pic_lxcat_read(&request, &set, &warnings, &err);
    request = (pic_lxcat_request){0};
}

static void read_texts(const char *first, const char *second)
{
    write_file(paths[0], first);
    if (second)
        write_file(paths[1], second);
    read_files(paths[0], second ? paths[1] : NULL, "X");
}

static void assert_taken(int processes, int warning_count)
{
    assert_string_equal(err.message, "");
    assert_int_equal(set.count, processes);
    assert_int_equal(warnings.count, warning_count);
}

static void assert_refused(const char *cause)
{
    assert_contains(err.message, cause);
    assert_int_equal(err.status, PIC_ERR_INPUT);
    assert_int_equal(set.count, 0);
}

static double sigma_at(int process, double energy, bool from_above)
{
    return pic_cross_section_at(&set.processes[process].cross_section, energy, from_above);
}

static void each_kind_of_block_is_taken_in_order(void **state)
{
    (void)state;
    /* clang-format off */
    read_texts("Title \xE9\r\n-----\r\nCOMMENT\nX\n-----\n"
               ELASTIC
               "ELASTIC\nX2\n1e-5\n" TABLE("2 1e-20\n1 -1\n")
               "EXCITATION\nX <-> X*\n 1.1e+1  3.0\nCOLUMN2: Excitation in m2\n" TABLE("11 0\n")
               "VIBRATIONAL\nSPECIES: e / X\nPARAM.:  E = 0.2 eV, g1/g0 = 1\n" TABLE("1 1e-20\n")
               "ROTATION\nX -> X(J=2)\n0 6\n0.0015 30\n" TABLE("1 1e-20\n")
               IONIZATION("X^+")
               "ATTACHMENT\nX\nCOMMENT: 2-body, not 3-body\n" TABLE("1 1e-24\n"),
               ION("X^+", "Backscat") ION("X+", "Isotropic"));
    /* clang-format on */
    assert_taken(8, 0);
    const pic_process_type types[] = {PIC_ELASTIC,     PIC_EXCITATION, PIC_EXCITATION,
                                      PIC_EXCITATION,  PIC_IONIZATION, PIC_ATTACHMENT,
                                      PIC_BACKSCATTER, PIC_ELASTIC};
    const double thresholds[] = {0, 11, 0.2, 0.0015, 20, 0, 0, 0};
    for (int i = 0; i < 8; i++) {
        assert_int_equal(set.processes[i].type, types[i]);
        assert_string_equal(set.processes[i].projectile, i >= 6 ? "X+" : "e");
        assert_close(set.processes[i].threshold, thresholds[i]);
    }
    assert_close(set.processes[0].mass_ratio, 1e-4);
    assert_contains(set.processes[0].source, "a.txt:6");
    assert_string_equal(set.processes[1].reaction, "X <-> X*");
    assert_close(sigma_at(4, 30, true), 1e-20);
    assert_contains(set.left_out, "the reverse of ");
}

static void parameters_may_stand_in_the_comment(void **state)
{
    (void)state;
    /* clang-format off */
    read_texts("ELASTIC\nX\nCOMMENT: m/M = 0.000136\n" TABLE("0 1e-20\n")
               "EXCITATION\nX => X*\nCOMMENT: 19.82 eV | EXC\n" TABLE("20 1e-20\n"), NULL);
    /* clang-format on */
    assert_taken(2, 0);
    assert_close(set.processes[0].mass_ratio, 0.000136);
    assert_close(set.processes[1].threshold, 19.82);
}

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
    const char *const twins[] = {"IONIZATION\nX -> X^+\n20\n" TABLE("20 1e-20\n"),
                                 "IONIZATION\nX -> ionized\n20.1\n" TABLE("20 1e-20\n")};
    for (int k = 0; k < 2; k++) {
        const char *const items[] = {"a.txt:9", "b.txt:1"};
        const double elastic[] = {9e-20, 8e-20, 8e-20};
        for (int skipped = 0; skipped < 3; skipped++) {
            request.skip = (pic_lxcat_list){items + (skipped == 1), 1 + (skipped == 2)};
            read_texts(EFFECTIVE IONIZATION("X^+"), twins[k]);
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

static void misplaced_rows_are_put_in_order(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"0 0\n10 1e-20\n9.9 2e-20\n20 1e-20\n30 3e-20\n", "a.txt:6: the energy falls"},
        {"0 0\n10 1e-20\n30 3e-20\n20 1.9e-20\n25 2.5e-20\n26 2.6e-20\n", "a.txt:7: the energy"},
        {"30 3e-20\n20 1e-20\n20 0\n0 0\n", "a.txt:5: the energy falls"},
    };
    const double at_25[] = {2e-20, 2.5e-20, 2e-20};
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_texts(PIC_TEXT(256, "ELASTIC\nX\n" TABLE("%s"), cases[i][0]), NULL);
        assert_taken(1, 1);
        assert_contains(warnings.text[0], cases[i][1]);
        assert_close(sigma_at(0, 25, true), at_25[i]);
    }
}

static void products_are_found_however_they_are_written(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"ATTACHMENT", "H2+O^-", "O-"},   {"ATTACHMENT", "H^-+OH", "H-"},
        {"ATTACHMENT", "O-+O", "O-"},     {"ATTACHMENT", "CO + O-", "O-"},
        {"ATTACHMENT", "X(v=1-2)", ""},   {"IONIZATION", "H+CH3^+", "CH3+"},
        {"IONIZATION", "H^++OH", "H+"},   {"IONIZATION", "e- + N2^+(B2Su+)", "N2+(B2Su+)"},
        {"IONIZATION", "+ionized X", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_texts(PIC_TEXT(256, "%s\nX -> %s\n1\n" TABLE("1 0\n"), cases[i][0], cases[i][1]),
                   NULL);
        assert_taken(1, 0);
        assert_string_equal(set.processes[0].product, cases[i][2]);
    }
}

static void charge_exchange_with_the_own_gas_is_backscatter(void **state)
{
    (void)state;
    read_texts(ION("X^+", "Charge exchange") ION("Y^-", "Charge transfer") ION("Y^2+", "Isotropic"),
               NULL);
    assert_taken(3, 0);
    assert_int_equal(set.processes[0].type, PIC_BACKSCATTER);
    assert_int_equal(set.processes[1].type, PIC_CHARGE_EXCHANGE);
    assert_string_equal(set.processes[1].product, "X-");
    assert_string_equal(set.processes[2].projectile, "Y++");

    read_texts(ION("X^+", "Charge exchange") ION("X^+", "Backscat"), NULL);
    assert_taken(1, 1);
    assert_contains(warnings.text[0], "Backscat is taken instead");
}

static void doubtful_blocks_are_taken_with_a_warning(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"EXCITATION\nX <-> X(J=2)\n0.01 5\n" TABLE("1 0\n"), "populated at room temperature"},
        {"ATTACHMENT\nX\n" TABLE("4 1e-22\n"), "at 4 eV, holds down to 0 eV"},
        {"DATABASE: B\nEXCITATION\nX -> X(1s5)\n9\n" TABLE("9 0\n"), "'A' and from 'B' are added"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_texts("DATABASE: A\n" EXCITATION, cases[i][0]);
        assert_taken(2, 1);
        assert_contains(warnings.text[0], cases[i][1]);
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

static void what_is_left_out_gets_one_warning_for_each_reason(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"EXCITATION\nX -> Y\n-2\n" TABLE("1 1e-20\n"), "superelastic"},
        {"ROTATION\nX -> X(J=3)\n0.1 3\n0.3 7\n" TABLE("1 1e-20\n"), "excited level"},
        {ION("Y^++", "Charge exchange"), "wrong charge"},
        {ION("X^+", "Momentum"), "only Isotropic, Backscat and charge exchange"},
        {"DISSOCIATION\nX -> Y + Z\n5\n" TABLE("5 1e-20\n"), "keyword is missing or unknown"},
        {"EXCITATION\nX > X*\n5\n" TABLE("5 1e-20\n"), "other than an arrow"},
        {IONIZATION("X^++"), "wrong charge"},
        {IONIZATION("X^2+"), "wrong charge"},
        {IONIZATION("X2+"), "wrong charge"},
        {IONIZATION("X^+2"), "wrong charge"},
        {IONIZATION("X(2+)"), "wrong charge"},
        {IONIZATION("Y^++Z^+"), "wrong charge"},
        {IONIZATION("Y^+ + Z^-"), "wrong charge"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char twice[256];
        snprintf(twice, sizeof twice, "%s%s", cases[i][0], cases[i][0]);
        read_texts(ELASTIC, twice);
        assert_taken(1, 1);
        assert_contains(warnings.text[0], "b.txt:1: left out 2 blocks of X");
        assert_contains(warnings.text[0], cases[i][1]);
    }
    read_texts(IONIZATION("H^++OH") IONIZATION("H+CH2^+") IONIZATION("X^+(B2Su+)")
                   IONIZATION("Y2+ + 2Z") IONIZATION("+ionized X"),
               NULL);
    assert_taken(5, 0);
}

static void faulty_files_are_refused_with_their_line(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"0 1e-20\n1 1e-20\n", "a.txt: holds no LXCat block"},
        {EMPTY("Y") EMPTY("X2") EMPTY("Y"), "no process has the target 'X'; the targets are Y, X2"},
        {ION("Y^+", "Momentum"), "a.txt:1: no block of X can be used"},
        {ELASTIC "ELASTIC\nY\n-----\n0 1e-2", "a.txt:10: the table has no closing dashes"},
        {ELASTIC "EXCITATION\nX", "a.txt:8: the block has no table"},
        {"EXCITATION\nX\n" ELASTIC, "a.txt:1: the block has no table"},
        {"ELASTIC\nX\n-----\n0 0\n" EXCITATION, "a.txt:5: expected numbers or the closing dashes"},
        {"ELASTIC\nX\n" TABLE("0 0\n-----\n1 0\n"), "a.txt:5: numbers follow the closing dashes"},
        {"ELASTIC\nX\n" TABLE(""), "a.txt:3: the table has no rows"},
        {"ELASTIC\n1e-4\n" TABLE("0 0\n"), "a.txt:1: the block names no target"},
        {"ELASTIC\nX\n40\n" TABLE("0 0\n"), "a.txt:1: 40 cannot be the electron's mass"},
        {"EXCITATION\nX\n" TABLE("0 0\n"), "a.txt:1: the block gives no threshold"},
        {"EXCITATION\nX\n11,5\n" TABLE("0 0\n"), "a.txt:3: expected a number with a decimal point"},
        {"ELASTIC\nX\nCOLUMNS: Energy (eV) | Cross section (cm2)\n" TABLE("0 0\n"),
         "a.txt:3: the columns must be in eV and m2"},
        {"ELASTIC\nX\nCOLUMN1: Energy in keV\n" TABLE("0 0\n"), "a.txt:3: the columns must be in"},
        {"ELASTIC\nX\n" TABLE("0 6.5\n"), "a.txt:4: the cross section 6.5 is too large"},
        {"ELASTIC\nX\n" TABLE("0,5 1e-20\n"), "a.txt:4: expected two numbers"},
        {"ELASTIC\nX\n" TABLE("1 0 1e-20\n"), "a.txt:4: expected two numbers"},
        {"ELASTIC\nX\n" TABLE("1 -1e-20\n"), "a.txt:4: energy and cross section must be finite"},
        {"ELASTIC\nX\n" TABLE("0 0\n2 0\n1 1e-20\n"), "a.txt:6: the energy falls from 2 to 1 eV"},
        {"ROTATION\nX\n-1e308\n1e308\n" TABLE("0 0\n"), "a.txt:1: the threshold is not finite"},
        {"SPECIES: X^+ / X\nPROCESS: , Backscat\nCOLUMNS: Lab energy (eV) | m2\n" TABLE("0 0\n"),
         "a.txt:3: an ion's energies must be those of the centre of mass"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        read_texts(cases[i][0], NULL);
        assert_refused(cases[i][1]);
    }
}

static void the_benchmark_electron_file_is_read(void **state)
{
    (void)state;
    char path[1024];
    find_data_or_skip("turner2013/turner_benchmark_he_electron_table.dat", path);
    read_files(path, NULL, "He");
    assert_taken(4, 0);
    assert_close(set.processes[0].mass_ratio, 1.36e-4);
    assert_close(sigma_at(0, 0, true), 4.9035e-20);
    assert_close(set.processes[1].threshold, 19.82);
    assert_close(set.processes[2].threshold, 20.61);
    assert_close(set.processes[3].threshold, 24.587);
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
        cmocka_unit_test(each_kind_of_block_is_taken_in_order),
        cmocka_unit_test(parameters_may_stand_in_the_comment),
        cmocka_unit_test(effective_becomes_elastic_with_its_jumps),
        cmocka_unit_test(effective_holds_each_two_body_process_once),
        cmocka_unit_test(three_body_attachment_is_divided_by_its_density),
        cmocka_unit_test(a_doubtful_three_body_density_is_asked_for),
        cmocka_unit_test(misplaced_rows_are_put_in_order),
        cmocka_unit_test(products_are_found_however_they_are_written),
        cmocka_unit_test(charge_exchange_with_the_own_gas_is_backscatter),
        cmocka_unit_test(doubtful_blocks_are_taken_with_a_warning),
        cmocka_unit_test(the_limits_are_reached_but_not_passed),
        cmocka_unit_test(a_negative_elastic_part_is_clamped_and_reported),
        cmocka_unit_test(elastic_wins_over_effective),
        cmocka_unit_test(nothing_counts_twice),
        cmocka_unit_test(what_is_left_out_gets_one_warning_for_each_reason),
        cmocka_unit_test(faulty_files_are_refused_with_their_line),
        cmocka_unit_test(the_benchmark_electron_file_is_read),
        cmocka_unit_test(real_effective_cross_sections_become_elastic),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
