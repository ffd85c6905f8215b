/* The blocks of LXCat files: their layout, their tables and their names. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lxcat_files.h"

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
               "EXCITATION\nX\u00A0=> X*\nCOMMENT: 19.82 eV | EXC\n" TABLE("20 1e-20\n"), NULL);
    /* clang-format on */
    assert_taken(2, 0);
    assert_close(set.processes[0].mass_ratio, 0.000136);
    assert_close(set.processes[1].threshold, 19.82);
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

static void what_is_left_out_gets_one_warning_for_each_reason(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"EXCITATION\nX -> Y\n-2\n" TABLE("1 1e-20\n"), "superelastic"},
        {"ROTATION\nX -> X(J=3)\n0.1 3\n0.3 7\n" TABLE("1 1e-20\n"), "excited level"},
        {ION("Y^++", "Charge exchange"), "wrong charge"},
        {ION("X^+", "Momentum"), "only Isotropic, Backscat and charge exchange"},
        {"DISSOCIATION\nX -> Y + Z\n5\n" TABLE("5 1e-20\n"), "keyword is missing or unknown"},
        {"EXCITATION\nX(1) -> X*\n5\nSPECIES: e / X\n" TABLE("5 0\n"), "other than an arrow"},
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_block_is_taken_in_order),
        cmocka_unit_test(parameters_may_stand_in_the_comment),
        cmocka_unit_test(misplaced_rows_are_put_in_order),
        cmocka_unit_test(products_are_found_however_they_are_written),
        cmocka_unit_test(charge_exchange_with_the_own_gas_is_backscatter),
        cmocka_unit_test(doubtful_blocks_are_taken_with_a_warning),
        cmocka_unit_test(what_is_left_out_gets_one_warning_for_each_reason),
        cmocka_unit_test(faulty_files_are_refused_with_their_line),
        cmocka_unit_test(the_benchmark_electron_file_is_read),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
