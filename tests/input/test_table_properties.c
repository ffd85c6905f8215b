/* Random tables, in the forms that programs and spreadsheets give them, whole and damaged. */
#include "scratch_folder.h"

#include "cross_section_files.h"

enum { MOST_ROWS = 12, MOST_COLUMNS = 4, CELL_SIZE = 48 };

typedef struct {
    uint64_t seed;
    int rows, columns, column; /* `column` is the one read, counted from 1 */
    double values[MOST_ROWS][MOST_COLUMNS];
    char cells[MOST_ROWS][MOST_COLUMNS][CELL_SIZE];
    bool is_missing[MOST_ROWS][MOST_COLUMNS]; /* with its separator */
    const char *separator, *quote;
    char decimal_mark;
    bool falls;
} table;

static void spell_cell(table *t, int row, int column, double value)
{
    char *cell = t->cells[row][column];
    snprintf(cell, CELL_SIZE, one_in(&t->seed, 2) ? "%#.*g" : "%.*E", 5 + draw_below(&t->seed, 12),
             value);
    t->values[row][column] = strtod(cell, NULL);
    if (strchr(cell, 'E') && one_in(&t->seed, 3))
        *strchr(cell, 'E') = 'D';
    /* Three decimals after a comma could be a group of thousands, which is refused. */
    char *point = strchr(cell, '.');
    if (strlen(point) == 4)
        strcat(point, "0");
    *point = t->decimal_mark;
}

static table draw_table(uint64_t seed)
{
    table t = {.seed = seed};
    t.rows = 3 + draw_below(&t.seed, MOST_ROWS - 2);
    t.columns = 2 + draw_below(&t.seed, MOST_COLUMNS - 1);
    t.column = 2 + draw_below(&t.seed, t.columns - 1);
    t.separator = PICK(&t.seed, " ", "   ", "\t", " \t", ",", ", ", ";", " ; ");
    t.quote = PICK(&t.seed, "", "", "", "\"");
    t.decimal_mark = (*t.separator != ',' || *t.quote) && one_in(&t.seed, 3) ? ',' : '.';
    t.falls = one_in(&t.seed, 5);
    const double size = one_in(&t.seed, 2) ? 1 : 1e-20;
    double energy = draw_magnitude(&t.seed, 1e-4, 10);
    for (int row = 0; row < t.rows; row++) {
        energy *= draw_between(&t.seed, 1.01, 2.5);
        spell_cell(&t, row, 0, energy);
        for (int column = 1; column < t.columns; column++)
            spell_cell(&t, row, column,
                       one_in(&t.seed, 8) ? 0 : size * draw_magnitude(&t.seed, 1e-3, 1e2));
    }
    if (one_in(&t.seed, 4)) { /* a jump */
        memcpy(t.cells[1][0], t.cells[0][0], CELL_SIZE);
        t.values[1][0] = t.values[0][0];
    }
    return t;
}

static void write_table(table *t, draft *text)
{
    uint64_t *seed = &t->seed;
    const char *newline = PICK(seed, "\n", "\r\n", "\r"), *indent = PICK(seed, "", "", "  ", "\t");
    add(text, "%s", PICK(seed, "", "", "\xEF\xBB\xBF"));
    for (int titles = draw_below(seed, 3); titles > 0; titles--)
        add(text, "%s%s",
            PICK(seed, "# 1 2 3", "Argon, elastic; 2004", "2004 data from a paper", "-----", ""),
            newline);
    if (one_in(seed, 2))
        add(text, "Energy (eV)%ssigma (m2)%s", t->separator, newline);
    for (int i = 0; i < t->rows; i++) {
        const int row = t->falls ? t->rows - 1 - i : i;
        add(text, "%s%s", i ? newline : "", indent);
        const char *separator = "";
        for (int column = 0; column < t->columns; column++) {
            if (t->is_missing[row][column])
                continue;
            add(text, "%s%s%s%s", separator, t->quote, t->cells[row][column], t->quote);
            separator = t->separator;
        }
        add(text, "%s", PICK(seed, "", "", "", " ", " # 1; 2, 3", " ! a"));
        if (i > 0 && one_in(seed, 10)) /* a damaged first row that stands apart is a title */
            add(text, "%s%s", newline, PICK(seed, "", "% 1 2 3"));
    }
    if (one_in(seed, 2))
        add(text, "%s%s", newline, PICK(seed, "", "-----", "Source: a paper"));
}

/* Whether the table was read. If so, it must be right. */
static bool reads_exactly(table *t, pic_error *err)
{
    draft text = {0};
    write_table(t, &text);
    save("t.dat", &text);
    pic_energy_table found;
    if (read_cross_section("t.dat", t->column, 0.25, &found, err) != PIC_OK)
        return false;
    bool is_right = true;
    int count = 0;
    for (int row = 0; is_right && row < t->rows; row++) {
        if (t->columns == 2 && !*t->cells[row][1])
            continue; /* a row with no values is passed over */
        is_right = count < found.count && found.energy[count] == t->values[row][0] &&
                   found.sigma[count] == 0.25 * t->values[row][t->column - 1];
        count++;
    }
    is_right &= count == found.count;
    pic_energy_table_free(&found);
    if (!is_right)
        fail_msg("column %d is misread in\n%s", t->column, text.bytes);
    return true;
}

TEST(tables_are_read_exactly_in_any_form)
{
    for (int trial = 0; trial < 2000; trial++) {
        table t = draw_table(trial);
        pic_error err = {0};
        if (!reads_exactly(&t, &err))
            fail_msg("table %d: %s", trial, err.message);
    }
}

/* Only damage that leaves a trace: a wrong digit makes another sound table. */
static void damage(table *t)
{
    const int row = draw_below(&t->seed, t->rows), column = draw_below(&t->seed, t->columns);
    char *cell = t->cells[row][column];
    switch (draw_below(&t->seed, 5)) {
    case 0:
        t->is_missing[row][column] = true;
        break;
    case 1:
        strcpy(cell, PICK(&t->seed, "", "-", "n/a", "NaN", "inf", "?", "-1"));
        break;
    case 2:
        cell[draw_below(&t->seed, (int)strlen(cell))] = *PICK(&t->seed, "O", "l", "_", "/");
        break;
    case 3:
        memmove(cell + 1, cell, strlen(cell) + 1);
        cell[0] = *PICK(&t->seed, "<", "~", "'");
        break;
    default:
        strcat(cell, PICK(&t->seed, "eV", "*", "\xC2\xA0", "e", "-"));
    }
}

TEST(damaged_tables_are_refused_or_read_right)
{
    enum { TABLES = 6000 };
    int refused = 0;
    for (int trial = 0; trial < TABLES; trial++) {
        table t = draw_table(trial);
        damage(&t);
        pic_error err = {0};
        if (reads_exactly(&t, &err))
            continue;
        refused++;
        assert_int_equal(err.status, PIC_ERR_INPUT);
        assert_memory_equal(err.message, "t.dat:", 6);
    }
    assert_in_range(refused, TABLES / 2, TABLES - 1); /* some damage is in other columns */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_are_read_exactly_in_any_form),
        cmocka_unit_test(damaged_tables_are_refused_or_read_right),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
