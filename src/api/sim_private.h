/* A run, and the views of it that the caller has borrowed. */
#pragma once

#include <locale.h>

#include "api/objects.h"
#include "app/run.h"

struct pic_sim {
    pic_domain domain; /* first, since the run lives as long as that is held */
    pic_run run;
    FILE *nowhere;       /* the log, if the caller gave none */
    locale_t plain;      /* decks and tables have decimal points, whatever the caller's locale */
    pic_field *views;    /* for each plain mesh */
    pic_multifab meshes; /* computed for views, such as rho; empty until one is borrowed */
    bool *was_kicked;    /* for each species */
};

/** False, with a failure, for NULL or after a step has failed. */
bool pic_sim_is_usable(const pic_sim *sim, pic_error *err);

/** Takes in what the caller has changed. Collective. */
pic_status pic_end_views(pic_sim *sim, pic_error *err);

/** Only frees them. */
void pic_drop_views(pic_sim *sim);
