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
    const pic_lxcat_request request = {
        .paths = (const char *[]){first, second}, .path_count = second ? 2 : 1, .target = target};
    pic_lxcat_read(&request, &set, &warnings, &err);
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
        assert_int_equal(set.processes[i].of_ion, i >= 6);
        assert_close(set.processes[i].threshold, thresholds[i]);
    }
    assert_close(set.processes[0].mass_ratio, 1e-4);
    assert_contains(set.processes[0].source, "a.txt:6");
    assert_string_equal(set.processes[1].reaction, "X <-> X*");
    assert_close(sigma_at(4, 30, true), 1e-20);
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
        assert_refused("would count twice");
        assert_contains(err.message, "a.txt:1 ");
        assert_contains(err.message, "b.txt:1:");
    }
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
        {"ATTACHMENT\nX\n" TABLE("1 1e-40\n"), "three-body"},
        {"ATTACHMENT\nX\nCOMMENT: Three body, as 2-body\n" TABLE("1 1e-24\n"), "three-body"},
        {"EXCITATION\nX -> Y\n-2\n" TABLE("1 1e-20\n"), "superelastic"},
        {"ROTATION\nX -> X(J=3)\n0.1 3\n0.3 7\n" TABLE("1 1e-20\n"), "excited level"},
        {ION("Y^+", "Isotropic"), "not the gas's own singly charged ion"},
        {ION("X^++", "Isotropic"), "not the gas's own singly charged ion"},
        {ION("X^+", "Momentum"), "only Isotropic and Backscat"},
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
        {ION("Y^+", "Isotropic"), "a.txt:1: no block of X can be used"},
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
        {"ELASTIC\nX\n" TABLE("2 0\n1 0\n"), "a.txt:5: the energy falls from 2 to 1 eV"},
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

static void files_are_read_as_users_have_them(void **state)
{
    (void)state;
    const struct {
        const char *name, *target;
        int processes;
        const char *message; /* the one warning, or the error if there are no processes */
    } cases[] = {
        {"lxcat/Ar_Biagi7.1.txt", "Ar", 5, NULL},
        {"lxcat/Ar_IST.txt", "Ar", 39, NULL},
        {"lxcat/He_IST.txt", "He", 44, NULL},
        {"lxcat/He_Phelps.txt", "He", 3, NULL},
        {"lxcat/N2_SIGLO.txt", "N2", 25, NULL},
        {"lxcat/N2_vib_IST.txt", "N2-vib", 45, NULL},
        {"lxcat/SIGLO_2013_bolsig_bundle.txt", "O2", 16, ":5235: left out 1 block"},
        {"lxcat/SIGLO_2013_bolsig_bundle.txt", "Cl2", 14, "wrong charge"},
        {"lxcat/SIGLO_2013_bolsig_bundle.txt", "Kr", 0, ":3840: the energy falls"},
        {"lxcat/air_2011_MOMENTUM.txt", "O2", 16, "three-body"},
        {"lxcat/air_Phelps_edited.txt", "O2", 16, "three-body"},
        {"lxcat/ion_Ar_Phelps.txt", "Ar", 2, NULL},
        {"lxcat/ion_He_Phelps.txt", "He", 2, NULL},
        {"lxcat/mixed_electron_ion_2026.txt", "Xe", 2, NULL},
        {"lxcat/mixed_electron_ion_2026.txt", "H2", 17, "exceed the effective one"},
        {"lxcat/mixed_electron_ion_2026.txt", "O", 0, "would count twice"},
        {"lxcat/multi_gas_2017.dat", "O2", 17, ":2490: left out 1 block"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char path[1024];
        find_data_or_skip(cases[i].name, path);
        read_files(path, NULL, cases[i].target);
        if (cases[i].processes == 0) {
            assert_refused(cases[i].message);
            continue;
        }
        assert_taken(cases[i].processes, cases[i].message != NULL);
        if (cases[i].message)
            assert_contains(warnings.text[0], cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_block_is_taken_in_order),
        cmocka_unit_test(parameters_may_stand_in_the_comment),
        cmocka_unit_test(effective_becomes_elastic_with_its_jumps),
        cmocka_unit_test(a_negative_elastic_part_is_clamped_and_reported),
        cmocka_unit_test(elastic_wins_over_effective),
        cmocka_unit_test(nothing_counts_twice),
        cmocka_unit_test(what_is_left_out_gets_one_warning_for_each_reason),
        cmocka_unit_test(faulty_files_are_refused_with_their_line),
        cmocka_unit_test(the_benchmark_electron_file_is_read),
        cmocka_unit_test(files_are_read_as_users_have_them),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
