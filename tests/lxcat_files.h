/* What the tests of the LXCat reader share. Include cmocka.h first. */
#pragma once

#include "core/text.h"
#include "input/lxcat/lxcat.h"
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
    return pic_energy_table_at(&set.processes[process].cross_section, energy, from_above);
}
