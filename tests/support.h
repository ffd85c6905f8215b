/* cmocka, with a comparison of doubles and a seeded generator that is independent of pic's. */
#pragma once

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define assert_near(found, expected, tolerance)                                                    \
    check_near(found, expected, tolerance, __FILE__, __LINE__)

static inline void check_near(double found, double expected, double tolerance, const char *file,
                              int line)
{
    if (fabs(found - expected) <= tolerance)
        return;
    print_error("%.17g is not within %.3g of %.17g\n", found, tolerance, expected);
    _fail(file, line);
}

/** SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
static inline uint64_t draw_bits(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/** From 0 to count - 1. */
static inline int draw_below(uint64_t *seed, int count)
{
    return (int)(draw_bits(seed) % (uint64_t)count);
}

static inline double draw_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * ((double)(draw_bits(seed) >> 11) * 0x1p-53);
}

/** Uniform in its logarithm. */
static inline double draw_magnitude(uint64_t *seed, double low, double high)
{
    return exp(draw_between(seed, log(low), log(high)));
}
