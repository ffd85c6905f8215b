#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "input/deck/deck.h"

static const pic_key keys[] = {
    {"const.NAME", .type = PIC_KEY_NUMBER},
    {"seed", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "1"},
    {"grid.cells", PIC_KEY_INTEGER, PIC_POSITIVE, .is_list = true},
    {"grid.origin", PIC_KEY_NUMBER, .is_list = true},
    {"time.step", PIC_KEY_NUMBER, .sign = PIC_POSITIVE},
    {"time.steps", PIC_KEY_INTEGER, .alternative = "end"},
    {"time.end", PIC_KEY_NUMBER, .alternative = "steps"},
    {"boundary.AXIS", PIC_KEY_CHOICE, .choices = PIC_CHOICES({"walls", 7}, {"periodic", 3}),
     .fallback = "walls"},
    {"boundary.WALL.potential", .type = PIC_KEY_FORMULA},
    {"external.E", PIC_KEY_FORMULA, .is_list = true},
    {"gas.NAME.density", .type = PIC_KEY_NUMBER},
    {"gas.NAME.lxcat", PIC_KEY_INPUT_PATH, .is_list = true},
    {"gas.NAME.skip", PIC_KEY_TEXT, .is_list = true},
    {"species.NAME.density", PIC_KEY_FORMULA, .sign = PIC_NOT_NEGATIVE},
    {"species.NAME.temperature", PIC_KEY_NUMBER, .alternative = "temperature_eV", .fallback = "0"},
    {"species.NAME.temperature_eV", PIC_KEY_NUMBER, .alternative = "temperature"},
    {"species.NAME.frozen", PIC_KEY_FLAG, .fallback = "false"},
    {"process.NAME.products", PIC_KEY_NAME, .is_list = true},
    {"process.NAME.table", .type = PIC_KEY_INPUT_PATH},
    {"output.dir", .type = PIC_KEY_TEXT},
    {0},
};

/* Each test works in a fresh folder. */
static char folder[PIC_KEY_SIZE];
static pic_deck *deck;
static pic_error err;

static int enter_folder(void **state)
{
    (void)state;
    char pattern[] = "/tmp/pic_deck_XXXXXX";
    return !mkdtemp(pattern) || chdir(pattern) != 0 || !getcwd(folder, sizeof folder);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static int leave_folder(void **state)
{
    (void)state;
    pic_deck_destroy(&deck);
    return chdir("/") != 0 || nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) != 0;
}

static void write_bytes(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    if (!file)
        abort(); /* no test can go on without its folder */
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static void read_path(const char *path, char *const *overrides)
{
    int count = 0;
    while (overrides && overrides[count])
        count++;
    pic_deck_destroy(&deck);
    err = (pic_error){0};
    const pic_status status = pic_deck_read(path, overrides, count, keys, &deck, &err);
    assert_int_equal(status, err.status);
    assert_true((status == PIC_OK) == (deck != NULL));
}

#define ARGS(...) ((char *[]){__VA_ARGS__, NULL})

static void try_deck(const char *text, char *const *overrides)
{
    write_file("a.in", text);
    read_path("a.in", overrides);
}

static void load(const char *text, char *const *overrides)
{
    try_deck(text, overrides);
    assert_string_equal(err.message, "");
}

#define assert_error(expected)                                                                     \
    do {                                                                                           \
        assert_string_equal(err.message, expected);                                                \
        assert_int_equal(err.status, PIC_ERR_INPUT);                                               \
        err = (pic_error){0};                                                                      \
    } while (0)

#define assert_refused(text, overrides, expected)                                                  \
    do {                                                                                           \
        try_deck(text, overrides);                                                                 \
        assert_error(expected);                                                                    \
    } while (0)

static void lines_take_the_usual_decorations(void **state)
{
    (void)state;
    load("\xEF\xBB\xBFseed=7#no space\r\n\r\n# a \"comment \\\r\n"
         "\tTime.STEP\t=\t1 + \\ # why\r\n   2\r\n"
         "output.dir = \"a #1, \"\"b\"\"\" # comment\n"
         "Boundary.X = PERIODIC\nspecies.Ar.FROZEN = On\nspecies.ar.frozen = \"f\"\ntime.end = -",
         NULL);
    assert_int_equal(pic_deck_integer(deck, "seed"), 7);
    assert_true(pic_deck_number(deck, "time.step") == 3);
    assert_string_equal(pic_deck_text(deck, "output.dir"), "a #1, \"b\"");
    assert_int_equal(pic_deck_choice(deck, "boundary.x"), 3);
    assert_int_equal(pic_deck_choice(deck, "boundary.y"), 7);
    assert_true(pic_deck_flag(deck, "species.Ar.frozen"));
    assert_false(pic_deck_flag(deck, "species.ar.frozen"));
    pic_deck_number(deck, "time.end");
    assert_error("a.in:10: time.end: in \"-\", a value is missing at the end");
}

static void bad_lines_and_files_are_refused(void **state)
{
    (void)state;
    assert_refused("\nseed 3", NULL, "a.in:2: seed 3: expected key = value");
    assert_refused("= 3", NULL, "a.in:1: = 3: expected key = value");
    assert_refused("seed = # none", NULL, "a.in:1: seed: has no value");
    assert_refused("output.dir = \"\"", NULL, "a.in:1: output.dir: has no value");
    assert_refused("output.dir = \"a", NULL, "a.in:1: output.dir: a double quote is never closed");
    assert_refused("grid.cells = 1,,2", NULL, "a.in:1: grid.cells: item 2 of the list is empty");
    assert_refused("#\rseed = 2\r", NULL, "a.in: ends a line with CR alone; use LF or CRLF");
    assert_refused("\noutput.dir = out\\\nseed = 2", NULL,
                   "a.in:2: the \\ at the end of the line joins it to the next key");
    write_bytes("wide.in", "\xFF\xFEs\0=\0", 6);
    read_path("wide.in", NULL);
    assert_error("wide.in: is binary or UTF-16; a deck is ASCII or UTF-8 text");
    read_path(".", NULL);
    assert_error(".: is a folder, not a deck");
    read_path("none.in", NULL);
    assert_error("none.in: cannot be opened: No such file or directory");
}

static void pipes_and_devices_never_hang(void **state)
{
    (void)state;
    read_path("/dev/zero", NULL);
    assert_error("/dev/zero: is larger than the limit of 4 MB");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_refused("FILE = pipe", NULL, "a.in:1: FILE: pipe: is a pipe that nothing writes to");

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "seed = 5", 8), 8);
    close(ends[1]);
    load(PIC_KEY("FILE = /dev/fd/%d", ends[0]), NULL);
    close(ends[0]);
    assert_int_equal(pic_deck_integer(deck, "seed"), 5);
}

static void includes_and_paths_start_at_their_file(void **state)
{
    (void)state;
    assert_int_equal(mkdir("sub", 0700), 0);
    write_file("sub/b.in", "seed = 2\ntime.step = 2\nFILE = c.in\n");
    write_file("sub/c.in", "process.p.table = t.dat\ntime.steps = 0.5\n");
    write_file("sub/t.dat", "");
    write_file("t.dat", "");
    load("seed = 1\nFILE = \"sub/b.in\"\ntime.step = 3\n", NULL);
    assert_int_equal(pic_deck_integer(deck, "seed"), 2);
    assert_true(pic_deck_number(deck, "time.step") == 3);
    assert_string_equal(pic_deck_text(deck, "process.p.table"), PIC_KEY("%s/sub/t.dat", folder));
    pic_deck_integer(deck, "time.steps");
    assert_error("sub/c.in:2: time.steps: must be a whole number, but is 0.5");

    read_path("sub/c.in", ARGS("FILE=sub/b.in", "process.p.table=t.dat"));
    assert_int_equal(pic_deck_integer(deck, "seed"), 2);
    assert_string_equal(pic_deck_text(deck, "process.p.table"), PIC_KEY("%s/t.dat", folder));

    write_file("sub/c.in", "FILE = ../a.in");
    assert_refused(
        "FILE = sub/c.in", NULL,
        "sub/c.in:1: FILE: sub/../a.in: includes itself, directly or through other files");
    assert_refused("FILE = no.in", NULL,
                   "a.in:1: FILE: no.in: cannot be opened: No such file or directory");
}

static void limits_are_exact(void **state)
{
    (void)state;
    for (int i = 0; i < 17; i++)
        write_file(PIC_KEY("%d.in", i), PIC_KEY("FILE = %d.in", i + 1));
    write_file("17.in", "");
    read_path("1.in", NULL);
    assert_non_null(deck);
    read_path("0.in", NULL);
    assert_error("16.in:1: FILE: 17.in: includes are nested deeper than the limit of 16");

    enum { SIZE = 4 << 20 };
    char *text = calloc(SIZE + 2, 1);
    load(memset(text, '#', SIZE), NULL);
    assert_refused(strcat(text, "#"), NULL, "a.in: is larger than the limit of 4 MB");

    write_bytes("big.in", text, SIZE);
    load("", ARGS("FILE=big.in", "FILE=big.in", "FILE=big.in", "FILE=big.in"));
    assert_refused("#", ARGS("FILE=big.in", "FILE=big.in", "FILE=big.in", "FILE=big.in"),
                   "command line: FILE: big.in: takes the deck and its includes past the limit of "
                   "16 MB");

    for (int i = 0; i < 16; i++) /* this tree has 3^16 leaves */
        write_file(PIC_KEY("%d.in", i + 1),
                   PIC_KEY("FILE = %d.in\nFILE = %d.in\nFILE = %d.in", i + 2, i + 2, i + 2));
    read_path("1.in", NULL);
    assert_non_null(strstr(err.message, "the deck has more than the limit of 10000 keys"));

    char *end = stpcpy(text, "grid.cells =");
    for (int i = 0; i < 1000; i++)
        end = stpcpy(end, " 1");
    load(text, NULL);
    assert_refused(strcat(text, " 1"), NULL,
                   "a.in:1: grid.cells: the list has more than the limit of 1000 items");

    end = text;
    for (int i = 0; i < 9998; i++)
        end += sprintf(end, "const.a%d = a%d + 1\n", i, i + 1);
    strcpy(end, "const.a9998 = 0\nseed = a0\n");
    load(text, NULL);
    assert_int_equal(pic_deck_integer(deck, "seed"), 9998);
    assert_refused(text, ARGS("seed=1"),
                   "command line: seed: the deck has more than the limit of 10000 keys");
    free(text);
}

static void overrides_survive_the_shell(void **state)
{
    (void)state;
    load("seed = 1", ARGS("grid.cells=64", "32", "seed", "=", "5", "time.step=", "2", "==", "2",
                          "time.end", "=1<=2", "output.dir=run #3"));
    double cells[3];
    assert_int_equal(pic_deck_numbers(deck, "grid.cells", 1, 3, cells), 2);
    assert_true(cells[0] == 64 && cells[1] == 32);
    assert_int_equal(pic_deck_integer(deck, "seed"), 5);
    assert_true(pic_deck_number(deck, "time.step") == 1 && pic_deck_number(deck, "time.end") == 1);
    assert_string_equal(pic_deck_text(deck, "output.dir"), "run #3");

    assert_refused("", ARGS("b.in"), "command line: b.in: expected key = value");
    assert_refused("", ARGS("seed=", "time.step=1"), "command line: seed: has no value");
    assert_refused("", ARGS("output.dir=a\nseed=2"),
                   "command line: output.dir: a value cannot hold a line break");
    assert_refused("", ARGS("output.dir=a\033b"),
                   "command line: output.dir: a value cannot hold a control character");
}

static void constants_resolve_in_any_order(void **state)
{
    (void)state;
    load("seed = a\nconst.a = 2*b + V\nconst.b = V + 1\nconst.V = 1\nconst.v = 3\nconst.idle = 1",
         ARGS("const.V=100"));
    assert_int_equal(pic_deck_integer(deck, "seed"), 302);
    pic_warnings *warnings = calloc(1, sizeof *warnings);
    assert_int_equal(pic_deck_finish(deck, warnings), PIC_OK);
    assert_int_equal(warnings->count, 2);
    assert_string_equal(warnings->text[0], "a.in:5: const.v: is never used; did you mean V?");
    assert_string_equal(warnings->text[1], "a.in:6: const.idle: is never used");
    free(warnings);

    assert_refused("const.s = a\nconst.a = b\nconst.b = 1 + a", NULL,
                   "a.in:2: const.a: depends on itself: a -> b -> a");
    assert_refused("const.V = 1", ARGS("const.V=2*V"),
                   "command line: const.V: depends on itself: V -> V");
    assert_refused("const.c = 1", NULL,
                   "a.in:1: const.c: c is already a built-in constant; choose another name");
    assert_refused("const.E = 1", NULL,
                   "a.in:1: const.E: E is already a variable; choose another name");
    assert_refused("const.max = 1", NULL,
                   "a.in:1: const.max: max is already a function; choose another name");
    assert_refused("const.2pi = 1", NULL,
                   "a.in:1: const.2pi: a constant's name cannot start with a digit");
    assert_refused("const.a = frq\nconst.freq = 1", NULL,
                   "a.in:1: const.a: in \"frq\", frq is an unknown name; did you mean freq?");
}

static void expect_list(const char *value, int count, const double *expected)
{
    load(PIC_KEY("const.L = 5\ngrid.origin = %s", value), NULL);
    double values[3];
    assert_int_equal(pic_deck_numbers(deck, "grid.origin", 1, 3, values), count);
    assert_memory_equal(values, expected, count * sizeof *values);
}

static void lists_split_only_where_it_is_plain(void **state)
{
    (void)state;
    expect_list("1 -2 3e-1", 3, (double[]){1, -2, 0.3});
    expect_list("L\t-L", 2, (double[]){5, -5});
    expect_list("1 - 2", 1, (double[]){-1});
    expect_list("2 * pi", 1, (double[]){2 * PIC_PI});
    expect_list("L and L", 1, (double[]){1});
    expect_list("max(1, 2), 1 - L", 2, (double[]){2, -4});
    expect_list("\"1 + 1\" \"L / 2\"", 2, (double[]){2, 2.5});
    expect_list("\"1, 2\"", 2, (double[]){1, 2});

    load("grid.cells = 4 4\ntime.step = 1,5\ntime.end = 5 ns\nseed = 3 -1\nexternal.E = 1/2 0 0",
         NULL);
    double values[3];
    const pic_expression *field[3];
    assert_int_equal(pic_deck_numbers(deck, "grid.origin", 0, 3, values), 0);
    assert_int_equal(pic_deck_numbers(deck, "grid.cells", 3, 3, values), 0);
    assert_error("a.in:1: grid.cells: expected 3 values, got 2");
    pic_deck_number(deck, "time.step");
    assert_error("a.in:2: time.step: expected 1 value, got 2; a decimal comma should be a point");
    pic_deck_number(deck, "time.end");
    assert_error("a.in:3: time.end: expected 1 value, got 2; leave out units, and multiply with *");
    pic_deck_integer(deck, "seed");
    assert_error(
        "a.in:4: seed: expected 1 value, got 2; put spaces on both sides of + and -, or on "
        "neither");
    assert_int_equal(pic_deck_formulas(deck, "external.E", 3, 3, 0, field), 0);
    assert_error("a.in:5: external.E: expected 3 values, got 1; separate them with commas");
}

static void texts_split_at_commas_if_they_are_a_list(void **state)
{
    (void)state;
    load("gas.N2.skip = N2 -> N2(v1, v2), a.txt:7, \"a, b\"\noutput.dir = a, b", NULL);
    const char *texts[4];
    assert_int_equal(pic_deck_texts(deck, "gas.N2.skip", 1, 4, texts), 3);
    assert_string_equal(texts[0], "N2 -> N2(v1, v2)");
    assert_string_equal(texts[1], "a.txt:7");
    assert_string_equal(texts[2], "a, b");
    assert_string_equal(pic_deck_text(deck, "output.dir"), "a, b");
}

static void expect_paths(const char *value, const char *first, const char *second)
{
    load(PIC_KEY("gas.He.lxcat = %s", value), NULL);
    const char *paths[2];
    assert_int_equal(pic_deck_texts(deck, "gas.He.lxcat", 1, 2, paths), second ? 2 : 1);
    assert_string_equal(paths[0], PIC_KEY("%s/%s", folder, first));
    if (second)
        assert_string_equal(paths[1], PIC_KEY("%s/%s", folder, second));
}

static void paths_may_hold_spaces(void **state)
{
    (void)state;
    write_file("e.txt", "");
    write_file("my ions.txt", "");
    write_file("(a,b", "");
    expect_paths("e.txt  ./e.txt", "e.txt", "e.txt");
    expect_paths("my ions.txt", "my ions.txt", NULL);
    expect_paths("my ions.txt, e.txt", "my ions.txt", "e.txt");
    expect_paths("\"(a,b\" \"my ions.txt\"", "(a,b", "my ions.txt");
    load("process.p.table = no.txt", NULL);
    assert_string_equal(pic_deck_text(deck, "process.p.table"), "");
    assert_error(PIC_KEY(
        "a.in:1: process.p.table: cannot open %s/no.txt: No such file or directory", folder));
}

static void values_are_checked_by_type(void **state)
{
    (void)state;
    load("time.steps = 1e-6/1e-9\nseed = 1e16\ntime.step = 0\ngrid.cells = 4 -4\n"
         "species.a.density = -1\nspecies.b.density = x - 1\nspecies.a.frozen = maybe\n"
         "boundary.x = periodc\nprocess.p.products = a, e-",
         NULL);
    assert_int_equal(pic_deck_integer(deck, "time.steps"), 1000);
    const pic_expression *density = pic_deck_formula(deck, "species.b.density", PIC_VAR_X);
    assert_true(pic_expression_at(density, (pic_point){.position = {3}}) == 2);
    assert_string_equal(pic_expression_origin(density), "a.in:6: species.b.density");

    pic_deck_integer(deck, "seed");
    assert_error("a.in:2: seed: must be at most 2^53 in size, but is 1e+16");
    pic_deck_number(deck, "time.step");
    assert_error("a.in:3: time.step: must be positive, but is 0");
    assert_int_equal(pic_deck_numbers(deck, "grid.cells", 1, 3, (double[3]){0}), 0);
    assert_error("a.in:4: grid.cells: must be positive, but is -4");
    assert_null(pic_deck_formula(deck, "species.a.density", PIC_VAR_X));
    assert_error("a.in:5: species.a.density: must not be negative, but is -1");
    pic_deck_flag(deck, "species.a.frozen");
    assert_error("a.in:7: species.a.frozen: must be true or false, but is \"maybe\"");
    pic_deck_choice(deck, "boundary.x");
    assert_error(
        "a.in:8: boundary.x: \"periodc\" is not one of walls, periodic; did you mean periodic?");
    pic_deck_texts(deck, "process.p.products", 1, 2, (const char *[2]){0});
    assert_null(pic_deck_formula(deck, "species.b.density", PIC_VAR_X));
    assert_int_equal(pic_deck_integer(deck, "time.steps"), 0);
    assert_error(
        "a.in:9: process.p.products: \"e-\" is not a name: use 1 to 63 letters, digits and _");
}

static void keys_replace_default_and_must_apply(void **state)
{
    (void)state;
    load("time.end = 1\nspecies.ions.density = 1\nspecies.e.density = 1\nspecies.ions.frozen = no",
         ARGS("time.steps=5"));
    assert_false(pic_deck_has(deck, "time.end"));
    pic_deck_default(deck, "time.steps", "9");
    pic_deck_default(deck, "time.step", "2*3");
    assert_int_equal(pic_deck_integer(deck, "time.steps"), 5);
    assert_true(pic_deck_number(deck, "time.step") == 6);
    assert_false(pic_deck_has(deck, "time.step"));
    assert_string_equal(pic_deck_name(deck, "species", 0), "ions");
    assert_null(pic_deck_name(deck, "species", 2));
    assert_int_equal(pic_deck_find_name(deck, "time.steps", "species", "e"), 1);
    pic_deck_forbid(deck, "seed", "it was not given");
    assert_int_equal(err.status, PIC_OK);

    assert_int_equal(pic_deck_find_name(deck, "time.steps", "species", "ion"), -1);
    assert_error("command line: time.steps: the deck has no species named ion; did you mean ions?");
    pic_deck_number(deck, "time.end");
    assert_error("command line: time.end: is required (or give time.steps)"); /* by time.steps */
    pic_deck_text(deck, "output.dir");
    assert_error("a.in: output.dir: is required");
    pic_deck_forbid(deck, "species.e.density", "it is empty");
    assert_error("a.in:3: species.e.density: does not apply, because it is empty");
    pic_deck_finish(deck, NULL);
    assert_error("a.in:2: species.ions.density: does not apply to this case");
}

static void unknown_keys_get_close_suggestions_only(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"grid.cels", "grid.cells"},
        {"grid_cells", "grid.cells"},
        {"cells", "grid.cells"},
        {"tiem.steps", "time.steps"},
        {"specie.Ar.densty", "species.Ar.density"},
        {"species.density", "species.NAME.density"},
        {"ions.density", "species.ions.density"},
        {"species.ions.temp", "species.ions.temperature"},
        {"boundary.xhi.potential", "boundary.x_hi.potential"},
        {"freq", "const.freq"},
        {"banana", NULL},
        {"bananas.density", NULL},
        {"species.ions.colour", NULL},
        {"a.b.c.d.e.f.g.h.i.j", NULL},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(PIC_KEY("const.freq = 1\nspecies.ions.density = 1\n%s = 1", cases[i][0]),
                       NULL,
                       PIC_KEY("a.in:3: %s: unknown key%s", cases[i][0],
                               cases[i][1] ? PIC_KEY("; did you mean %s?", cases[i][1]) : ""));

    load(PIC_KEY("gas.%063d.density = 1", 0), NULL);
    try_deck(PIC_KEY("gas.%064d.density = 1", 0), NULL);
    assert_non_null(strstr(err.message, "is not a name: use 1 to 63 letters, digits and _"));
}

static void expect_round_trip_values(void)
{
    const char *paths[2];
    assert_true(pic_deck_number(deck, "time.step") == 1 / (3 * 0.1));
    assert_int_equal(pic_deck_integer(deck, "seed"), 1);
    assert_int_equal(pic_deck_texts(deck, "gas.He.lxcat", 1, 2, paths), 2);
    assert_string_equal(paths[0], PIC_KEY("%s/a #1, b.txt", folder));
    assert_string_equal(paths[1], PIC_KEY("%s/a.in", folder));
    assert_string_equal(pic_deck_text(deck, "output.dir"), "run \"#2\" \\");
    assert_true(pic_deck_number(deck, "species.a.temperature_eV") == 2);
    assert_true(pic_deck_number(deck, "species.a.temperature") == 0);
    assert_string_equal(pic_deck_name(deck, "species", 0), "a");
    assert_string_equal(err.message, "");
}

static void written_deck_gives_the_same_values(void **state)
{
    (void)state;
    write_file("a #1, b.txt", "");
    load("time.step = 1/(3 * f)\nconst.f = 7\ngas.He.lxcat = \"a #1, b.txt\" a.in\n"
         "species.a.temperature = 1\nspecies.b.density = 1\nspecies.a.temperature_eV = 2",
         ARGS("const.f=0.1", "output.dir=run \"#2\" \\"));
    expect_round_trip_values();
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    pic_deck_write(deck, file);
    fclose(file);
    assert_non_null(strstr(text, "const.f = 0.1\ntime.step = 1/(3 * f)\n"));
    assert_non_null(strstr(text, "seed = 1  # default\n"));
    assert_null(strstr(text, "boundary"));

    assert_int_equal(mkdir("elsewhere", 0700), 0);
    write_file("elsewhere/deck.in", text);
    free(text);
    read_path("elsewhere/deck.in", NULL);
    assert_non_null(deck);
    expect_round_trip_values();
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lines_take_the_usual_decorations),
        TEST(bad_lines_and_files_are_refused),
        TEST(pipes_and_devices_never_hang),
        TEST(includes_and_paths_start_at_their_file),
        TEST(limits_are_exact),
        TEST(overrides_survive_the_shell),
        TEST(constants_resolve_in_any_order),
        TEST(lists_split_only_where_it_is_plain),
        TEST(texts_split_at_commas_if_they_are_a_list),
        TEST(paths_may_hold_spaces),
        TEST(values_are_checked_by_type),
        TEST(keys_replace_default_and_must_apply),
        TEST(unknown_keys_get_close_suggestions_only),
        TEST(written_deck_gives_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
