/* What the tests of cross-section files share. Include cmocka.h first. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

static inline void assert_close(double value, double expected)
{
    if (!(fabs(value - expected) <= 1e-12 * fabs(expected))) /* rounding only */
        fail_msg("%.17g is not %.17g", value, expected);
}

static inline void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        abort(); /* no test can go on without its folder */
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static inline void find_data_or_skip(const char *name, char path[static 1024])
{
    snprintf(path, 1024, "%s/%s", getenv("PIC_DATA") ? getenv("PIC_DATA") : "../shared/data", name);
    if (access(path, R_OK) != 0) {
        print_message("%s is absent: get it from www.lxcat.net or the supplement of Turner et al., "
                      "Phys. Plasmas 20, 013507 (2013), and set PIC_DATA\n",
                      path);
        skip();
    }
}
