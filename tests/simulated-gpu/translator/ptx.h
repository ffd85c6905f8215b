/* What translated PTX calls. Every register is held as an unsigned integer of its width. */
#pragma once

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../driver/gpu.h"

typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef unsigned __int128 u128;
typedef __int128 s128;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline, unused))
#define OUTLINE static __attribute__((noinline, unused))

/* clang-format off */
INLINE f64 as_f64(u64 bits) { return (union { u64 b; f64 f; }){bits}.f; }
INLINE f32 as_f32(u32 bits) { return (union { u32 b; f32 f; }){bits}.f; }
INLINE u64 of_f64(f64 value) { return (union { f64 f; u64 b; }){value}.b; }
INLINE u32 of_f32(f32 value) { return (union { f32 f; u32 b; }){value}.b; }
/* clang-format on */

INLINE int space_of(u64 address)
{
    return address - SHARED >= ALLOCATIONS - SHARED ? GLOBAL
           : address >= STACKS                      ? LOCAL
                                                    : IN_SHARED;
}

/* Poison may be copied, but not compared, converted, or stored after arithmetic, which sets QUIET.
 */
#define QUIET (1UL << 51)
INLINE bool is_poison(f64 value)
{
    return ((of_f64(value) | QUIET) << 1) == (POISON | QUIET) << 1;
}

OUTLINE void check_nans(f64 a, f64 b, u32 line)
{
    if (is_poison(a) || is_poison(b))
        gpu_note_uninitialised(line);
}

#define check_reals(a, b, line) (isunordered(a, b) ? check_nans(a, b, line) : (void)0)
#define check_integer(value, line)                                                                 \
    ((u32)(value) == (u32)POISON ? gpu_suspect_uninitialised(line) : (void)0)
#define check_result(bits, line)                                                                   \
    ((bits) == (POISON | QUIET) ? gpu_note_uninitialised(line) : (void)0)

/* Checks and counts an access, and returns where the host holds it. A vector has several parts. */
INLINE void *reach(u64 address, u32 size, u32 parts, int space, int kind, u32 line)
{
    const int found = space_of(address);
    const bool is_good = found == LOCAL
                             ? address >= gpu.self->stack && address + size <= gpu.self->stack_top
                             : address - ARENA < ARENA_SIZE &&
                                   (address & 15) + size <= ((u8 *)SHADOW)[(address - ARENA) / 16];
    const bool is_of_another_block = found == IN_SHARED && address - gpu.shared >= SHARED_SIZE;
    if (!is_good || is_of_another_block || address % size || (space != GENERIC && space != found))
        gpu_bad_access(address, size, space, kind, line);
    if (kind == ATOMIC)
        gpu.counts.atomics[found]++;
    else
        gpu.counts.bytes[found][kind % ATOMIC_READ] += size;
    if (kind == ATOMIC && found == GLOBAL)
        gpu_count_atomic(address);
    if (address >= PINNED_PAGES)
        gpu.counts.pinned_accesses++;
    if (__builtin_expect(gpu.finds_races, 0) && found != LOCAL)
        for (u32 k = 0; k < size; k += size / parts)
            gpu_note_access(address + k, size / parts, kind, line);
    return BACKING_OF(address);
}

OUTLINE void *reach_any(u64 address, u32 size, int space, int kind, u32 line)
{
    return reach(address, size, 1, space, kind, line);
}

/* The translator makes one of these for each form of access that it meets. */
#define REACH(size, parts, space, kind)                                                            \
    OUTLINE void *reach_##size##_##parts##_##space##_##kind(u64 address, u32 line)                 \
    {                                                                                              \
        if (kind >= ATOMIC)                                                                        \
            gpu_pause();                                                                           \
        return reach(address, size, parts, space, kind, line);                                     \
    }

/* Returns the place of a function's locals, in the local space. */
OUTLINE u64 enter(thread *self, u32 locals, u32 frame, u32 line)
{
    const u64 place = self->stack_top;
    self->frames += frame;
    self->stack_top += (locals + 15) & -16;
    if (self->frames > gpu.stack_limit || self->stack_top - self->stack > STACK_SIZE)
        gpu_fault(line, "the stack overflows its %u bytes", gpu.stack_limit);
    gpu_poison(place, locals);
    return place - STACKS;
}

INLINE void leave(thread *self, u32 locals, u32 frame)
{
    self->frames -= frame;
    self->stack_top -= (locals + 15) & -16;
}

INLINE void loop(thread *self, u32 line)
{
    if (self->instructions > gpu.most_instructions)
        gpu_fault(line, "a thread seems to loop for ever");
}

/* Conversions to integers saturate. `value` is already rounded. */
OUTLINE u64 to_integer(f64 value, bool is_signed, int bits, bool from_f64, u32 line)
{
    check_reals(value, 0.0, line);
    const u64 top = 1UL << (bits - 1);
    if (isnan(value))
        return from_f64 || bits == 64 ? top : 0;
    if (is_signed)
        return value >= (f64)top ? top - 1 : value <= -(f64)top ? -top : (u64)(s64)value;
    return value >= 2 * (f64)top ? 2 * top - 1 : value <= 0 ? 0 : (u64)value;
}

/* a * b + c, in one of C's rounding modes. */
#define DIRECTED(type, fused)                                                                      \
    OUTLINE type directed_##type(volatile type a, volatile type b, volatile type c, int mode)      \
    {                                                                                              \
        fesetround(mode);                                                                          \
        volatile type result = fused(a, b, c);                                                     \
        fesetround(FE_TONEAREST);                                                                  \
        return result;                                                                             \
    }
DIRECTED(f32, fmaf)
DIRECTED(f64, fma)

INLINE f32 flushed(f32 x)
{
    return fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}

INLINE u64 extract(u64 a, u32 place, u32 length, int bits, bool is_signed)
{
    place &= 255, length &= 255;
    const u32 last = place + length - 1 < (u32)bits - 1 ? place + length - 1 : (u32)bits - 1;
    const u64 sign = is_signed && length ? -(a >> last & 1) : 0;
    if (length == 0 || place >= (u32)bits)
        return sign;
    const u64 mask = (2UL << (last - place)) - 1;
    return (a >> place & mask) | (sign & ~mask);
}

INLINE u64 insert(u64 a, u64 b, u32 place, u32 length)
{
    place &= 255, length &= 255;
    const u64 mask = place > 63 ? 0 : (length > 63 ? ~0UL : (1UL << length) - 1) << place;
    return (b & ~mask) | (a << (place & 63) & mask);
}

INLINE u64 divisor(u64 value, u32 line)
{
    if (value == 0)
        gpu_fault(line, "an integer is divided by zero");
    return value;
}

OUTLINE u64 reversed(u64 value)
{
    u64 result = 0;
    for (int k = 0; k < 64; k++)
        result = result << 1 | (value >> k & 1);
    return result;
}

INLINE u32 permute(u32 a, u32 b, u32 selector)
{
    u32 result = 0;
    for (int k = 0; k < 4; k++, selector >>= 4) {
        const u8 byte = ((u64)b << 32 | a) >> 8 * (selector & 7);
        result |= (u32)(selector & 8 ? (u8)((s8)byte >> 7) : byte) << 8 * k;
    }
    return result;
}

enum { SHFL_up, SHFL_down, SHFL_bfly, SHFL_idx };

OUTLINE u32 shuffle(int mode, u32 value, u32 b, u32 c, u32 mask, u32 line)
{
    const int lane = gpu.self->id % 32, by = b & 31, segment = c >> 8 & 31;
    const int first = lane & segment, last = first | (c & 31 & ~segment);
    const int from = (int[]){lane - by, lane + by, lane ^ by, first | (by & ~segment)}[mode];
    const u32 *values = gpu_exchange(mask, value, line);
    return values[(mode == SHFL_up ? from >= last : from <= last) ? from : lane];
}

OUTLINE u32 ballot(bool vote, u32 mask, u32 line)
{
    const u32 *votes = gpu_exchange(mask, vote, line);
    u32 result = 0;
    for (int lane = 0; lane < 32; lane++)
        result |= (u32)(votes[lane] == 1) << lane;
    return result;
}

/* The calls that the driver supplies. Like any function, they take their result first. */
OUTLINE void F_malloc(u8 *result, u8 *bytes)
{
    *(u64 *)result = gpu_malloc(*(u64 *)bytes);
}
OUTLINE void F_free(u8 *result, u8 *address)
{
    gpu_free(*(u64 *)address);
}

OUTLINE void F_vprintf(u8 *result, u8 *format, u8 *arguments)
{
    fputs(reach_any(*(u64 *)format, 1, GENERIC, READ, 0), stdout); /* without its arguments */
    *(u32 *)result = 0;
}

OUTLINE void F___assertfail(u8 *result, u8 *text, u8 *file, u8 *line, u8 *function, u8 *size)
{
    gpu_fault(0, "an assertion failed: %s", (char *)reach_any(*(u64 *)text, 1, GENERIC, READ, 0));
}
