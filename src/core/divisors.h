/* The greatest common divisor and the least common multiple. */
#pragma once

#include <stdint.h>

/** It is `a` if `b` is 0. */
static inline int64_t pic_gcd(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline int64_t pic_lcm(int64_t a, int64_t b)
{
    return a / pic_gcd(a, b) * b;
}
