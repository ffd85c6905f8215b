/* The derivatives of a deck's values with respect to one of its constants. Like the deck's own
 * readers, these put a failure in its error, and return a harmless value. */
#pragma once

#include "core/formula_derivative.h"
#include "input/deck/deck.h"

typedef struct pic_deck_derivatives pic_deck_derivatives;

/** For const.`name`, as if that were given a new value. The deck owns the result. */
pic_deck_derivatives *pic_deck_differentiate(pic_deck *deck, const char *name);

/** The next key in the deck, other than a constant, whose value depends on the parameter, and its
 *  row in the table of keys. Start *cursor at 0. NULL at the end. */
const char *pic_next_dependent_key(const pic_deck_derivatives *derivatives, int *cursor,
                                   const pic_key **row);

/** Of one of the deck's formulas, plus `own_share` times its value; NULL for NULL. Fails if the
 *  formula would jump. */
const pic_expression *pic_formula_derivative(const pic_deck_derivatives *derivatives,
                                             const pic_expression *formula,
                                             const pic_frame_derivative *frame, double own_share);

/** The same for an item of a key that holds numbers; 0 if the key was not given. */
double pic_number_derivative(const pic_deck_derivatives *derivatives, const char *key, int item);
