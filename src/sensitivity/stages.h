/* What happens to the derivatives of one species by one parameter. None of it is collective. */
#pragma once

#include "sensitivity/sensitivity.h"

pic_status pic_load_derivatives(const pic_sensitivities *all, int parameter, int species,
                                const pic_loading *loading, const pic_load_plan *plan,
                                pic_error *err);

typedef enum {
    PIC_WHOLE_PUSH,
    PIC_HALF_KICK_BACK, /* in the current field, with no move */
    PIC_NO_PUSH,
} pic_push_kind;

/** Also sets the tangent's `largest` and `shifts`, for this rank. */
void pic_push_derivatives(pic_sensitivities *all, int parameter, int species, pic_push_kind kind);

/** As pic_sensitivities_kick. It sets those two as well. */
void pic_kick_derivatives(pic_sensitivities *all, int parameter, int species, double pushes);

/** Adds to the tangent's incoming counts, of which `scale` stand for 1. */
pic_status pic_deposit_derivatives(const pic_sensitivities *all, int parameter, int species,
                                   double scale, pic_error *err);
