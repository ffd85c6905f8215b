/* Dual numbers, and atomic operations on them, for the host and for kernels. */
#pragma once

#include "pic/device.h"

enum { PIC_MOST_SLOPES = 8, PIC_LOCK_COUNT = 1021 };

/** A value with its derivatives. The first `count` entries of `slope` are the derivatives. With a
 *  count of 0 it is a plain number. */
typedef struct {
    double value;
    int count;
    double slope[PIC_MOST_SLOPES];
} pic_dual;

/** The locks for pic_dual_update. The table must start zeroed, and lie in the same memory as the
 *  numbers. All threads that update one number must use the same table. */
typedef struct {
    int is_taken[PIC_LOCK_COUNT];
} pic_locks;

#ifdef _OPENMP
#pragma omp declare target
#endif

/** Whether `operand` is a plain number, or has as many derivatives as `target`. */
static inline bool pic_dual_fits(const pic_dual *target, const pic_dual *operand)
{
    return target->count >= 0 && target->count <= PIC_MOST_SLOPES &&
           (operand->count == 0 || operand->count == target->count);
}

/** Returns `a` combined with `b` by the operation. It is not atomic, and pic_dual_fits(&a, &b) must
 *  hold. If the values are equal, a minimum or maximum compares the first derivative that differs,
 *  so that the result does not depend on the order of the operands. */
static inline pic_dual pic_dual_combine(pic_dual a, pic_atomic_operation operation, pic_dual b)
{
    for (int k = b.count; k < a.count; k++)
        b.slope[k] = 0;
    b.count = a.count;
    if (operation == PIC_ATOMIC_MINIMUM || operation == PIC_ATOMIC_MAXIMUM) {
        double excess = b.value - a.value;
        for (int k = 0; k < a.count && excess == 0; k++)
            excess = b.slope[k] - a.slope[k];
        return b.value != b.value || (operation == PIC_ATOMIC_MINIMUM ? excess < 0 : excess > 0)
                   ? b
                   : a;
    }
    if (operation == PIC_ATOMIC_EXCHANGE)
        return b;
    const double sign = operation == PIC_ATOMIC_SUBTRACT ? -1 : 1;
    const double value = operation == PIC_ATOMIC_MULTIPLY ? a.value * b.value
                         : operation == PIC_ATOMIC_DIVIDE ? a.value / b.value
                                                          : a.value + sign * b.value;
    for (int k = 0; k < a.count; k++)
        a.slope[k] = operation == PIC_ATOMIC_MULTIPLY ? a.slope[k] * b.value + a.value * b.slope[k]
                     : operation == PIC_ATOMIC_DIVIDE ? (a.slope[k] - value * b.slope[k]) / b.value
                                                      : a.slope[k] + sign * b.slope[k];
    a.value = value;
    return a;
}

#ifdef _OPENMP
/** Adds atomically, one component at a time, without a lock. Do not use this and pic_dual_update on
 *  the same number at the same time. Unless pic_dual_fits(target, amount) holds, it changes nothing
 *  and returns PIC_ERR_INPUT. */
__attribute__((warn_unused_result)) static inline pic_status pic_dual_add(pic_dual *target,
                                                                          const pic_dual *amount)
{
    if (!pic_dual_fits(target, amount))
        return PIC_ERR_INPUT;
#pragma omp atomic
    target->value += amount->value;
    for (int k = 0; k < amount->count; k++) {
#pragma omp atomic
        target->slope[k] += amount->slope[k];
    }
    return PIC_OK;
}

/** Subtracts, with the same rules as pic_dual_add. */
__attribute__((warn_unused_result)) static inline pic_status
pic_dual_subtract(pic_dual *target, const pic_dual *amount)
{
    if (!pic_dual_fits(target, amount))
        return PIC_ERR_INPUT;
    pic_dual opposite = *amount;
    opposite.value = -opposite.value;
    for (int k = 0; k < amount->count; k++)
        opposite.slope[k] = -opposite.slope[k];
    return pic_dual_add(target, &opposite);
}

/** Applies an operation from PIC_ATOMIC_ADD to PIC_ATOMIC_EXCHANGE to all components at once, under
 *  a lock that is chosen by the target's address. It stores the old number in `before` and the new
 *  one in `after`; either may be NULL. For any other operation, or unless pic_dual_fits(target,
 *  operand) holds, it changes nothing and returns PIC_ERR_INPUT. */
__attribute__((warn_unused_result)) static inline pic_status
pic_dual_update(pic_locks *locks, pic_dual *target, pic_atomic_operation operation,
                const pic_dual *operand, pic_dual *before, pic_dual *after)
{
    if (!pic_dual_fits(target, operand) || (unsigned)operation > PIC_ATOMIC_EXCHANGE)
        return PIC_ERR_INPUT;
    int *lock = &locks->is_taken[(uintptr_t)target / sizeof(double) % PIC_LOCK_COUNT];
    pic_dual was = {0, target->count, {0}}, is = was;
    /* The threads of a warp run in lockstep. The thread that gets the lock must therefore do its
     * work and unlock in the same iteration, or the others would wait for a thread that cannot run.
     * `volatile` keeps the compiler from moving that work to after the loop. The reads and writes
     * are atomic so that they bypass a GPU's caches, which are not coherent. */
    for (volatile bool is_done = false; !is_done;) {
        int was_taken;
#pragma omp atomic capture
        {
            was_taken = *lock;
            *lock = 1;
        }
        if (was_taken)
            continue;
#pragma omp flush
#pragma omp atomic read
        was.value = target->value;
        for (int k = 0; k < was.count; k++) {
#pragma omp atomic read
            was.slope[k] = target->slope[k];
        }
        is = pic_dual_combine(was, operation, *operand);
#pragma omp atomic write
        target->value = is.value;
        for (int k = 0; k < is.count; k++) {
#pragma omp atomic write
            target->slope[k] = is.slope[k];
        }
#pragma omp flush
#pragma omp atomic write
        *lock = 0;
        is_done = true;
    }
    if (before)
        *before = was;
    if (after)
        *after = is;
    return PIC_OK;
}

#pragma omp end declare target
#endif
