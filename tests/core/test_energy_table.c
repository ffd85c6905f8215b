#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cross_section_files.h"
#include "table_files.h"

static char folder[] = "/tmp/pic_cross_section_XXXXXX", table_path[64];

static int make_folder(void **state)
{
    (void)state;
    if (!mkdtemp(folder))
        return -1;
    snprintf(table_path, sizeof table_path, "%s/t.dat", folder);
    return 0;
}

static int remove_folder(void **state)
{
    (void)state;
    unlink(table_path);
    return rmdir(folder);
}

static void assert_refused(const char *path, int column, const char *cause)
{
    pic_energy_table table;
    pic_error err = {0};
    if (read_cross_section(path, column, 1, &table, &err) != PIC_ERR_INPUT)
        fail_msg("no error '%s'", cause);
    assert_contains(err.message, cause);
    assert_null(table.energy);
}

static void interpolation_holds_the_ends_and_keeps_jumps(void **state)
{
    (void)state;
    const pic_energy_table table = {4, (double[]){1, 3, 3, 5}, (double[]){2, 4, 10, 0}};
    const double cases[][3] = {{0, 2, 2}, {1, 2, 2}, {2, 3, 3}, {3, 4, 10},
                               {4, 5, 5}, {5, 0, 0}, {9, 0, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_close(pic_energy_table_at(&table, cases[i][0], false), cases[i][1]);
        assert_close(pic_energy_table_at(&table, cases[i][0], true), cases[i][2]);
    }
}

static void every_way_of_saving_a_table_gives_the_same_numbers(void **state)
{
    (void)state;
    const struct {
        int column;
        const char *text;
    } cases[] = {
        {2, "0.5 2.5\n10 3"},
        {2, "# a\n% b\n! c\nArgon, elastic; 2004\nE (eV)  sigma\n\n  0.5   2.5 # d\n\n 10   3\n"},
        {2, "2004 data from a paper\nPressure 1.5\n-----\n0.5 2.5\n10 3\n-----\nSource: a paper\n"},
        {2, "\xEF\xBB\xBF"
            "0.5,2.5\r\n,\r\n10,3\r\n,\r\n"},
        {2, "0.5\t2.5\r10\t3\r"},
        {2, "\t0.5 \t 2.5\t\n\t10\t3\n"},
        {2, "\"E\",\"s\"\n\"0.5\",\"2.5\"\n\"10\",\"3\"\n"},
        {2, "0.5,\t2.5\n10 , 3\n"},
        {2, "5.0D-1 2.5d0\n+1.0D+01 .3E1\n"},
        {2, "E;s\n0,5;2,5\n;\n10;3\n"},
        {2, "0,5\t2,5E+00\n10\t3\n"},
        {2, "0,5 2,5\n10 3\n"},
        {2, "\"0,5\",\"2,5\"\n10,3\n"},
        {2, "N2 28\n0.5 2.5 extrapolated\n10 3 D2 target\n"},
        {2, "mass 39.9\n0.5 2.5\n10 3\n"},
        {2, "10 3\n0.5 2.5\n"},
        {2, "0.5 2.5 measured, in 1999\n10 3\n"},
        {3, "0.5,,2.5\n10,7,3\n"},
        {3, "0.5\t\t2.5\n10\t7\t3\n"},
        {3, "0,5\tlow\t2,5\n10,0\thigh\t3,0\n"},
        {2, "\"0,5\",\"2,5\"\n\"10,0\",\"3,0\"\n"},
        {3, "0,5;low;2,5\n10;;3\n"},
        {3, "0.5,n/a,2.5,\n10,7,3,1\n"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pic_energy_table table;
        pic_error err = {0};
        write_file(table_path, cases[i].text);
        if (read_cross_section(table_path, cases[i].column, 1e-20, &table, &err) != PIC_OK)
            fail_msg("%s\n%s", err.message, cases[i].text);
        assert_int_equal(table.count, 2);
        assert_close(table.energy[0], 0.5);
        assert_close(table.energy[1], 10);
        assert_close(table.sigma[0], 2.5e-20);
        assert_close(table.sigma[1], 3e-20);
        pic_energy_table_free(&table);
    }
}

static void faulty_tables_are_refused_with_their_line(void **state)
{
    (void)state;
    const struct {
        int column;
        const char *text, *cause;
    } cases[] = {
        {2, "", "t.dat:1: the file ends with no rows"},
        {2, "# a\nE sigma\n", "t.dat:2: the file ends with no rows"},
        {2, "1 2\r\n\r\nsecond set\r\n3 4\r\n", "t.dat:3: text in the midst"},
        {3, "1 2\n", "t.dat:1: column 3 is needed, but the row has only 2"},
        {2, "1 2\n3\n", "t.dat:2: column 2 is needed"},
        {2, "1.0,2,3\n2,,3\n", "t.dat:2: column 2 is empty"},
        {2, "1\t2\t3\n2\t\t3\n", "t.dat:2: column 2 is empty"},
        {2, "1\t2\t\n\t2\t3\n", "t.dat:2: the row has"},
        {2, ",2.0\n1,2\n", "t.dat:1: column 1 is empty"},
        {2, "1 2 3\n2   3\n", "t.dat:2: the row has 2 columns, but line 1 has 3"},
        {2, "5 1\n1 1\n6 1\n", "t.dat:2: the energy falls"},
        {2, "2 1\n3 1\n1 1\n", "t.dat:3: the energy falls"},
        {2, "5 1\n3 1\n4 1\n1 1\n", "t.dat:3: the energy rises"},
        {2, "1 2\n2 -1e-22\n", "t.dat:2: the cross section -1e-22 is negative"},
        {2, "-1 2\n", "t.dat:1: the energy -1 is negative"},
        {2, "1 NaN\n2 3\n", "t.dat:1: the cross section 'NaN' is not finite"},
        {2, "1 2\ninf 3\n", "t.dat:2: the energy 'inf' is not finite"},
        {2, "1 1e999\n", "is not finite"},
        {2, "1 abc\n2 3\n", "t.dat:1: 'abc' in column 2 is not a number"},
        {2, "1.O 2\n2 3\n", "t.dat:1: '1.O' in column 1 is not a number"},
        {2, "1 2\nl0 3\n", "t.dat:2: 'l0' in column 1 is not a number"},
        {2, "1 1.0-100\n", "is not a number"},
        {2, "1 0x10\n", "is not a number"},
        {2, "0,5,2,5e-20\n1,5,3,0e-20\n", "t.dat:1: cannot tell decimal commas"},
        {2, "1,00E+00,2,50E-20\n", "t.dat:1: cannot tell decimal commas"},
        {2, "1,2e-20\n1,5,3e-20\n", "t.dat:2: the row has 3 columns"},
        {2, "0.5\t2\n1,000\t3\n", "t.dat:2: a number holds a comma"},
        {2, "1\t2\n1,000\t3\n", "t.dat:2: cannot tell a decimal comma"},
        {2, "O.5 2\n2 3\n", "t.dat:1: 'O.5' in column 1 is not a number"},
        {2, "<0.1 2\n2 3\n", "t.dat:1: '<0.1' in column 1 is not a number"},
        {2, "E,s\nn/a,2.5\n2,3.5\n", "t.dat:2: 'n/a' in column 1 is not an energy"},
        {2, "1,2.5\nNaN,3.5\n", "t.dat:2: 'NaN' in column 1 is not an energy"},
        {2, "1,2.5\n#DIV/0!,3.5\n4,1\n", "t.dat:2: text in the midst"},
        {2, "1,5;2\n10,5\n20;3\n", "t.dat:2: the row may be one number"},
        {2, "1 2.5 E-20\n", "t.dat:1: a power of ten stands apart"},
        {2, "1 2.5 \u00D7 10^-20\n", "t.dat:1: a power of ten stands apart"},
        {2, "1 2.5 (-20)\n", "t.dat:1: a power of ten stands apart"},
        {2, ",E,s\n0,0.5,2.5\n1,10.0,3.0\n", "t.dat:1: column 1 has no name and counts the rows"},
        {2, "\tE\ts\n1\t0.5\t2.5\n2\t10\t3\n", "t.dat:1: column 1 has no name"},
        {1, "1 2\n", "the column must be 2 or more"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_file(table_path, cases[i].text);
        assert_refused(table_path, cases[i].column, cases[i].cause);
    }
}

static void unreadable_and_oversized_files_are_refused(void **state)
{
    (void)state;
    assert_refused(folder, 2, "is not a regular file");
    assert_refused("/dev/zero", 2, "is not a regular file");
    unlink(table_path);
    assert_int_equal(mkfifo(table_path, 0600), 0);
    assert_refused(table_path, 2, "is not a regular file");
    unlink(table_path);
    assert_refused(table_path, 2, "t.dat: cannot open: No such file");

    FILE *file = fopen(table_path, "w");
    if (!file)
        abort(); /* no test can go on without its folder */
    for (int i = 0; i <= 1000000; i++)
        fputs("1 2\n", file);
    fclose(file);
    assert_refused(table_path, 2, "t.dat:1000001: more than the limit of 1000000 rows");
    assert_int_equal(truncate(table_path, (64 << 20) + 1), 0);
    assert_refused(table_path, 2, "limit of 64 MB");
    assert_int_equal(truncate(table_path, 5 << 20), 0);
    assert_refused(table_path, 2, "is not ASCII or UTF-8 text");
}

static void the_benchmark_ion_table_is_read(void **state)
{
    (void)state;
    char path[1024];
    find_data_or_skip("turner2013/turner_benchmark_he_ion_table.dat", path);
    pic_energy_table table;
    pic_error err = {0};
    assert_int_equal(read_cross_section(path, 3, 1e-20, &table, &err), PIC_OK);
    assert_int_equal(table.count, 101);
    assert_close(pic_energy_table_at(&table, 1e4, true), 3.887e-20);
    pic_energy_table_free(&table);
}

static pic_expression *compile(const char *text)
{
    pic_expression *formula;
    pic_error err = {0};
    if (pic_expression_create(text, "a.in:7: key", PIC_VAR_ENERGY, NULL, 0, &formula, &err))
        fail_msg("%s", err.message);
    return formula;
}

static void formulas_are_right_to_1e_4_with_few_points(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double threshold;
        int most_points;
        double floor; /* errors are relative to at least this */
    } cases[] = {
        {"6", 0, 2, 0},
        {"0", 0, 2, 0},
        {"10*(E - 0.2)", 0.2, 2, 0},
        {"4/sqrt(E)", 0, 2000, 0},
        {"sqrt(E - 15.6)", 15.6, 2000, 0},
        {"exp(-E/9)", 0, 2000, 1e-6},
        {"1 + 100*exp(-((E - 2.345)/0.01)^2)", 0, 1000, 0},
        {"1 + 1/(1 + ((E - 7000)/35)^2)", 0, 1000, 0},
        {"abs(E - 3.3)", 0, 10, 1e-5},
        {"E > 10 ? 5 : 0", 0, 4, 0},
        {"970*(E - 15.8)/(70 + E)^2 + 0.06*(E - 15.8)^2*exp(-E/9)", 15.8, 2000, 0},
        {"abs(6/(1 + E/0.1 + (E/0.6)^2)^3.3 - 1.1*E^1.4/(1 + (E/15)^1.2)/sqrt(1 + (E/5.5)^2.5 + "
         "(E/60)^4.1)) + 0.05/(1 + E/10)^2 + 0.01*E^3/(1 + (E/12)^6)",
         0, 4000, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pic_expression *formula = compile(cases[i].text);
        pic_energy_table table;
        pic_error err = {0};
        if (pic_energy_table_tabulate(formula, "the cross section", cases[i].threshold, 1e-20,
                                      &table, &err))
            fail_msg("%s: %s", cases[i].text, err.message);
        const double lowest = fmax(cases[i].threshold, PIC_LOWEST_ENERGY);
        assert_in_range(table.count, 2, cases[i].most_points);
        assert_true(table.energy[0] == lowest);
        assert_true(table.energy[table.count - 1] == PIC_HIGHEST_ENERGY);
        for (double energy = lowest; energy < PIC_HIGHEST_ENERGY; energy *= 1.000317) {
            const double exact = pic_expression_at(formula, (pic_point){.energy = energy});
            const double got = 1e20 * pic_energy_table_at(&table, energy, true);
            if (fabs(got - exact) > 1e-4 * fmax(exact, cases[i].floor))
                fail_msg("%s at %g eV: %.9g, not %.9g", cases[i].text, energy, got, exact);
        }
        pic_energy_table_free(&table);
        pic_expression_destroy(&formula);
    }
}

static pic_error tabulate(const char *text, double threshold, pic_energy_table *table)
{
    pic_expression *formula = compile(text);
    pic_error err = {0};
    pic_energy_table_tabulate(formula, "the cross section", threshold, 1, table, &err);
    pic_expression_destroy(&formula);
    return err;
}

static void jumps_are_sharp_and_round_off_is_forgiven(void **state)
{
    (void)state;
    pic_energy_table table;
    assert_int_equal(tabulate("E > 10 ? 5 : 0", 0, &table).status, PIC_OK);
    assert_true(pic_energy_table_at(&table, 10 - 1e-10, true) == 0);
    assert_true(pic_energy_table_at(&table, 10 + 1e-10, true) == 5);
    pic_energy_table_free(&table);

    assert_int_equal(tabulate("E - 0.1*3", 0.3, &table).status, PIC_OK);
    assert_true(table.sigma[0] == 0);
    pic_energy_table_free(&table);

    assert_int_equal(tabulate("(1 - exp(-E))/E", 0, &table).status, PIC_OK);
    assert_in_range(table.count, 2, 4000);
    pic_energy_table_free(&table);
}

static void faulty_formulas_are_refused_with_the_energy(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double threshold;
        const char *cause;
    } cases[] = {
        {"E - 12", 11, "a.in:7: key: the cross section is negative (-1) at E = 11 eV"},
        {"100 - E", 0, "at E = 100."},
        {"sqrt(E - 12)", 11, "a.in:7: key: the cross section is not a number at E = 11 eV"},
        {"1/(E - 11)", 11, "a.in:7: key: the cross section is infinite at E = 11 eV"},
        {"2 + sin(E)", 0, "a.in:7: key: the cross section varies too fast"},
        {"1", 2e7, "a.in:7: key: the threshold must be"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pic_energy_table table;
        const pic_error err = tabulate(cases[i].text, cases[i].threshold, &table);
        assert_int_equal(err.status, PIC_ERR_INPUT);
        assert_contains(err.message, cases[i].cause);
        assert_null(table.energy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interpolation_holds_the_ends_and_keeps_jumps),
        cmocka_unit_test(every_way_of_saving_a_table_gives_the_same_numbers),
        cmocka_unit_test(faulty_tables_are_refused_with_their_line),
        cmocka_unit_test(unreadable_and_oversized_files_are_refused),
        cmocka_unit_test(the_benchmark_ion_table_is_read),
        cmocka_unit_test(formulas_are_right_to_1e_4_with_few_points),
        cmocka_unit_test(jumps_are_sharp_and_round_off_is_forgiven),
        cmocka_unit_test(faulty_formulas_are_refused_with_the_energy),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
