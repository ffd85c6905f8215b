#include "sensitivity/growth.h"

#include <math.h>
#include <string.h>

/* Growth as t^4 over a doubling of the time. */
static const double MOST_GROWTH = 16;

/* Below this, a tenth of the parameter changes less than the whole field, or the grid's width. A
 * derivative may rise to there at any pace, as when a beam enters a lens. */
static const double LEAST_LEVERAGE = 10;

bool pic_growth_is_due(const pic_growth *growth, int64_t step)
{
    return growth->lost_from == 0 && (double)step >= exp2(growth->marks / PIC_MARKS_PER_DOUBLING);
}

void pic_growth_record(pic_growth *growth, int64_t step, pic_growth_sizes now, double parameter)
{
    now = (pic_growth_sizes){fmax(now.field, growth->past->field),
                             fmax(now.field_derivative, growth->past->field_derivative),
                             fmax(now.shift, growth->past->shift), now.drive};
    for (; pic_growth_is_due(growth, step); growth->marks++) {
        memmove(growth->past + 1, growth->past, PIC_MARKS_PER_DOUBLING * sizeof now);
        growth->past[0] = now;
    }
    const pic_growth_sizes *half = &growth->past[PIC_MARKS_PER_DOUBLING];
    const double size = parameter != 0 ? fabs(parameter) : 1;
    const double allowed = MOST_GROWTH * fmax(half->field > 0 ? now.field / half->field : 1,
                                              now.drive > 0 ? now.drive / half->drive : 1);
    if ((half->field_derivative > 0 && now.field_derivative > allowed * half->field_derivative &&
         size * now.field_derivative > LEAST_LEVERAGE * now.field && now.field > 0) ||
        (half->shift > 0 && now.shift > allowed * half->shift && size * now.shift > LEAST_LEVERAGE))
        growth->lost_from = (double)step;
}
