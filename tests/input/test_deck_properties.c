/* Random assignments, spelled at random over a tree of files and a command line. The last
 * assignment to each key must hold, also after the deck is written and read again. */
#include <ctype.h>
#include <sys/stat.h>

#include "scratch_folder.h"

#include "input/deck/deck.h"

static const pic_key keys[] = {
    {"const.NAME", .type = PIC_KEY_NUMBER},
    {"grid.origin", PIC_KEY_NUMBER, .is_list = true},
    {"species.NAME.mass", PIC_KEY_NUMBER, .alternative = "mass_amu"},
    {"species.NAME.mass_amu", PIC_KEY_NUMBER, .alternative = "mass"},
    {"gas.NAME.skip", PIC_KEY_TEXT, .is_list = true},
    {"output.dir", .type = PIC_KEY_TEXT},
    {"process.NAME.table", .type = PIC_KEY_INPUT_PATH},
    {0},
};

/* Each mass is followed by its alternative. Only the words in lower case are fixed ones. */
enum { MASSES = 6 };
enum { ORIGIN = MASSES, CONSTANT, SKIP, DIR, TABLE, SLOTS };
static const char *const slot_keys[SLOTS] = {
    "species.A.mass", "species.A.mass_amu", "species.B_2.mass", "species.B_2.mass_amu",
    "species.3.mass", "species.3.mass_amu", "grid.origin",      "const.K",
    "gas.G.skip",     "output.dir",         "process.P.table"};

typedef struct {
    int count;                   /* 0 if the key is not given */
    double offset[3], factor[3]; /* a number is offset + factor K */
    char text[3][PIC_KEY_SIZE];
} value;

typedef struct {
    uint64_t seed;
    value values[SLOTS];
    char mentioned[MASSES / 2]; /* the species, in order of first mention */
    int species_count;
    int file_count;
} generator;

/* Where a pair is written: in a file, whose lines end in `newline`, or on the command line. */
typedef struct {
    draft *text;
    const char *newline, *folder;
} place;

static void add_gap(generator *g, place at)
{
    add(at.text, "%s", PICK(&g->seed, "", " ", " ", "\t", "   "));
    if (at.newline && one_in(&g->seed, 12))
        add(at.text, "\\%s%s", PICK(&g->seed, "", " ", " # a = \"b"), at.newline);
}

static void add_number(generator *g, place at, value *v, int item, bool may_use_constant)
{
    v->offset[item] = (one_in(&g->seed, 2) ? -1 : 1) * draw_magnitude(&g->seed, 1e-30, 1e30);
    v->factor[item] = may_use_constant && one_in(&g->seed, 2) ? 1 + draw_below(&g->seed, 9) : 0;
    if (v->factor[item]) {
        add(at.text, "max(%g,", v->factor[item]);
        add_gap(g, at);
        add(at.text, "0)*K + ");
    }
    add(at.text, one_in(&g->seed, 2) ? "%.17g" : "%+.16E", v->offset[item]);
}

static void add_text(generator *g, place at, char *text)
{
    static const char awkward[] = "ab/.-#,\"\\ \t()=";
    const bool is_quoted = one_in(&g->seed, 2);
    const int length = 1 + draw_below(&g->seed, 8);
    add(at.text, "%s", is_quoted ? "\"" : "");
    for (int i = 0; i < length; i++) {
        text[i] = awkward[draw_below(&g->seed, is_quoted ? COUNT(awkward) - 1 : 5)];
        add(at.text, text[i] == '"' ? "\"%c" : "%c", text[i]);
    }
    text[length] = '\0';
    add(at.text, "%s", is_quoted ? "\"" : "");
}

static void add_value(generator *g, place at, int slot)
{
    value *v = &g->values[slot];
    v->count = slot == ORIGIN || slot == SKIP ? 1 + draw_below(&g->seed, 3) : 1;
    const bool is_spaced = slot == ORIGIN && one_in(&g->seed, 2);
    for (int i = 0; i < v->count; i++) {
        add(at.text, "%s", i == 0 ? "" : is_spaced ? " " : ",");
        add_gap(g, at);
        if (slot <= CONSTANT) {
            add_number(g, at, v, i, slot != CONSTANT && !is_spaced);
        } else if (slot == TABLE) {
            add(at.text, "%s", PICK(&g->seed, "a b.dat", "\"a b.dat\"", "./a b.dat"));
            snprintf(v->text[i], PIC_KEY_SIZE, "%s/%sa b.dat", getcwd((char[128]){0}, 128),
                     at.folder);
        } else {
            add_text(g, at, v->text[i]);
        }
    }
}

static void add_pair(generator *g, place at, int slot)
{
    for (const char *c = slot_keys[slot]; *c; c++)
        add(at.text, "%c", one_in(&g->seed, 8) ? toupper(*c) : *c);
    add_gap(g, at);
    add(at.text, "=");
    add_value(g, at, slot);
    if (slot >= MASSES)
        return;
    if (!memchr(g->mentioned, slot / 2, g->species_count))
        g->mentioned[g->species_count++] = (char)(slot / 2);
    g->values[slot ^ 1].count = 0;
}

static void write_deck(generator *g, const char *folder, const char *name, int depth)
{
    draft text = {0};
    const place at = {&text, PICK(&g->seed, "\n", "\r\n"), folder};
    add(&text, "%s", PICK(&g->seed, "", "", "\xEF\xBB\xBF"));
    if (depth == 0)
        add_pair(g, at, CONSTANT);
    for (int lines = draw_below(&g->seed, 10); lines > 0; lines--) {
        add(&text, "%s%s", PICK(&g->seed, "", " ", "# \"", " # const.K = 1 \\"), at.newline);
        add(&text, "%s", PICK(&g->seed, "", "", " ", "\t"));
        if (depth < 3 && one_in(&g->seed, 6)) {
            const char *included = PIC_KEY("%d.in", g->file_count++);
            const char *way = one_in(&g->seed, 2) ? "" : *folder ? "../" : "sub/";
            add(&text, "%s = %s%s", PICK(&g->seed, "FILE", "file"), way, included);
            write_deck(g, !*way ? folder : *folder ? "" : "sub/", included, depth + 1);
        } else if (!one_in(&g->seed, 6)) {
            add_pair(g, at, draw_below(&g->seed, SLOTS));
        }
    }
    save(PIC_KEY("%s%s", folder, name), &text);
}

static void check_slot(const generator *g, pic_deck *deck, int slot)
{
    const value *v = &g->values[slot];
    assert_int_equal(pic_deck_has(deck, slot_keys[slot]), v->count > 0);
    double numbers[3];
    const char *texts[3];
    assert_int_equal(slot <= CONSTANT ? pic_deck_numbers(deck, slot_keys[slot], 0, 3, numbers)
                                      : pic_deck_texts(deck, slot_keys[slot], 0, 3, texts),
                     v->count);
    for (int i = 0; i < v->count; i++) {
        if (slot <= CONSTANT)
            assert_near(numbers[i], v->factor[i] * g->values[CONSTANT].offset[0] + v->offset[i], 0);
        else
            assert_string_equal(texts[i], v->text[i]);
    }
}

/* Checks the deck at `path`, and writes it to sub/written.in. */
static void check_deck(const generator *g, const char *path, char *const *overrides, int count)
{
    pic_error err = {0};
    pic_deck *deck;
    if (pic_deck_read(path, overrides, count, keys, &deck, &err) != PIC_OK)
        fail_msg("%s", err.message);
    for (int slot = 0; slot < SLOTS; slot++)
        check_slot(g, deck, slot);
    for (int i = 0; i < g->species_count; i++)
        assert_string_equal(PIC_KEY("species.%s.mass", pic_deck_name(deck, "species", i)),
                            slot_keys[2 * g->mentioned[i]]);
    assert_null(pic_deck_name(deck, "species", g->species_count));
    assert_string_equal(err.message, "");

    draft written = {0};
    FILE *file = fmemopen(written.bytes, sizeof written.bytes, "w");
    pic_deck_write(deck, file);
    fclose(file);
    save("sub/written.in", &written);
    pic_deck_destroy(&deck);
}

TEST(the_last_assignment_holds_however_it_is_spelled)
{
    assert_int_equal(mkdir("sub", 0700), 0);
    save("a b.dat", &(draft){0});
    save("sub/a b.dat", &(draft){0});
    for (int trial = 0; trial < 400; trial++) {
        generator g = {.seed = trial};
        write_deck(&g, "", "deck.in", 0);

        draft line = {0};
        char *overrides[3];
        const int count = draw_below(&g.seed, COUNT(overrides) + 1);
        for (int i = 0; i < count; i++, line.length++) {
            overrides[i] = line.bytes + line.length;
            add_pair(&g, (place){&line, .folder = ""}, draw_below(&g.seed, SLOTS));
        }
        check_deck(&g, "deck.in", overrides, count);
        check_deck(&g, "sub/written.in", NULL, 0);
    }
}

/* Each constant is the sum of two that come later in a hidden order. */
TEST(constants_resolve_in_any_order_and_cycles_are_refused)
{
    enum { MOST = 12 };
    for (int trial = 0; trial < 200; trial++) {
        uint64_t seed = trial;
        const int count = 2 + draw_below(&seed, MOST - 1);
        const bool has_cycle = trial % 4 == 0;
        char lines[MOST][64];
        double values[MOST];
        values[count - 1] = 1;
        sprintf(lines[count - 1], "const.k%d = %s", count - 1, has_cycle ? "k0" : "1");
        for (int i = count - 2; i >= 0; i--) {
            const int other = i + 1 + draw_below(&seed, count - 1 - i);
            values[i] = values[i + 1] + values[other];
            sprintf(lines[i], "const.k%d = k%d + k%d", i, other, i + 1);
        }
        draft text = {0};
        for (int left = count; left > 0; left--) {
            char *line = lines[draw_below(&seed, left)];
            add(&text, "%s\n", line);
            memmove(line, lines[left - 1], sizeof lines[0]);
        }
        add(&text, "grid.origin = k0\n");
        save("deck.in", &text);

        pic_error err = {0};
        pic_deck *deck;
        assert_int_equal(pic_deck_read("deck.in", NULL, 0, keys, &deck, &err) != PIC_OK, has_cycle);
        if (has_cycle)
            assert_non_null(strstr(err.message, "depends on itself"));
        else
            assert_near(pic_deck_number(deck, "grid.origin"), values[0], 0);
        pic_deck_destroy(&deck);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_assignment_holds_however_it_is_spelled),
        cmocka_unit_test(constants_resolve_in_any_order_and_cycles_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
