/* Hashes of the inputs that a stored result depends on: FNV-1a, a word at a time. */
#pragma once

#include "core/exact_sum.h"

#define PIC_EMPTY_HASH UINT64_C(0xcbf29ce484222325)

static inline void pic_mix(uint64_t *hash, uint64_t word)
{
    *hash = (*hash ^ word) * 0x100000001b3;
}

/** To six digits, since another machine's libm may differ in the last ones. */
static inline void pic_mix_real(uint64_t *hash, double value)
{
    pic_mix(hash, (pic_bits(value) + (1U << 31)) >> 32);
}

static inline void pic_mix_text(uint64_t *hash, const char *text)
{
    for (; *text; text++)
        pic_mix(hash, (uint8_t)*text);
}
