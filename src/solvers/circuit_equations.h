/* From the terms of the contacts to the circuits' changes of potential. A host and a device share
 * this arithmetic, and so find the same bits. */
#pragma once

#include "core/reduce.h"
#include "solvers/circuits.h"

/** A sum in two parts, of whole multiples of 2^-29 and of 2^-59 times a power of two near the
 *  largest term. Up to 2^23 terms add exactly, and so in any order. */
typedef struct {
    double high, low;
} pic_contact_sum;

PIC_INLINE void pic_add_contact_term(pic_contact_sum *sum, double term, double largest)
{
    const int64_t exponent = pic_min(pic_max(pic_size_bits(largest) >> 52, 100), 1900);
    const double shift = 0x1.8p23 * pic_from_bits(exponent << 52), low_shift = 0x1p-30 * shift;
    const double high = (term + shift) - shift;
    sum->high += high;
    sum->low += (term - high + low_shift) - low_shift;
}

/** The charge that must have flowed through a circuit, in C, for its conductor to have `charge`. */
PIC_INLINE double pic_passed_for(const pic_circuit_side *side, double charge)
{
    return side->transverse_size * (charge - side->initial_charge - side->collected);
}

PIC_INLINE double pic_right_side(const pic_circuit_side *side, double reading)
{
    return (side->known - side->of_passed * pic_passed_for(side, reading)) / side->divisor;
}

/** Gauss and Jordan's elimination, with pivoting by rows. */
PIC_INLINE void pic_solve_circuits(double *rows, int count, double *changes)
{
    const int width = count + 1;
    for (int k = 0; k < count; k++) {
        double *own = &rows[k * width], *pivot = own;
        for (double *row = own; row < &rows[count * width]; row += width)
            pivot = __builtin_fabs(row[k]) > __builtin_fabs(pivot[k]) ? row : pivot;
        for (int j = 0; j < width; j++) {
            const double kept = own[j];
            own[j] = pivot[j];
            pivot[j] = kept;
        }
        for (double *row = rows; row < &rows[count * width]; row += width) {
            const double factor = row == own ? 0 : row[k] / own[k];
            for (int j = k; j < width; j++)
                row[j] -= factor * own[j];
        }
    }
    for (int k = 0; k < count; k++)
        changes[k] = rows[k * width + count] / rows[k * width + k];
}
