/* Tells when derivatives have run away.
 *
 * In regular motion they grow as a low power of the time; in a linear instability, as that times
 * the field; under a pulse, as fast as its own derivative. In chaos they grow exponentially while
 * neither of those does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PIC_MARKS_PER_DOUBLING = 8 }; /* of the time */

/** The largest sizes so far. */
typedef struct {
    double field, field_derivative; /* V/m, and its derivative */
    double shift; /* the derivative of a particle's position, in widths of the grid */
    double drive; /* the derivative of a potential that is given, in V */
} pic_growth_sizes;

/** Starts zeroed. A checkpoint stores it as a list of doubles. */
typedef struct {
    double marks;     /* passed so far */
    double lost_from; /* the step from which the derivatives mean nothing; or 0 */
    double has_ended; /* 1 once they are too large to carry */
    double drive;     /* at any step so far */
    pic_growth_sizes past[PIC_MARKS_PER_DOUBLING + 1]; /* at the last marks, newest first */
} pic_growth;

bool pic_growth_is_due(const pic_growth *growth, int64_t step);

/** Takes the sizes at a step that is due. `parameter` is its value. */
void pic_growth_record(pic_growth *growth, int64_t step, pic_growth_sizes now, double parameter);
