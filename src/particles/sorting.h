/* When to sort. No result depends on it. */
#pragma once

#include "particles/ensemble.h"

/** Ahead of a step's push. Returns how many particles that will move. Not collective. */
int64_t pic_sort_where_it_pays(pic_ensemble *ensemble, int64_t step, pic_error *err);
