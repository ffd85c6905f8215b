/* Runs the sources, after the push. None of it is collective. */
#pragma once

#include "particles/ensemble.h"

/** Sets up ensemble->injectors. Destroy them even after a failure. */
pic_status pic_injectors_create(pic_ensemble *ensemble, const pic_materials *m, pic_error *err);
void pic_injectors_destroy(pic_ensemble *ensemble);

/** Adds the particles that are born during `step`. It leaves the buffers as the push does. */
pic_status pic_emit(pic_ensemble *ensemble, int64_t step, pic_error *err);
