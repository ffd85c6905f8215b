/* Merging and splitting. */
#include "input/case.h"
#include "particles/thin.h"

#define SPECIES_KEY(word) PIC_KEY("species.%s." word, species->name)

enum { MOST_TARGET = 1000000000 };

static void read_resampling(pic_case *c, const pic_species *species, pic_resampling *resampling)
{
    if (!pic_deck_has(c->deck, SPECIES_KEY("target_per_cell"))) {
        const char *reason = "the species has no target_per_cell";
        pic_deck_forbid(c->deck, SPECIES_KEY("resample_every"), reason);
        pic_deck_forbid(c->deck, SPECIES_KEY("least_weight"), reason);
        return;
    }
    const int64_t target = pic_deck_integer(c->deck, SPECIES_KEY("target_per_cell"));
    if (target < PIC_LEAST_TARGET)
        pic_deck_fail(c->deck, SPECIES_KEY("target_per_cell"),
                      "must be at least %d, to keep a cell's charge, momentum and energy",
                      PIC_LEAST_TARGET);
    if (target > MOST_TARGET)
        pic_deck_fail(c->deck, SPECIES_KEY("target_per_cell"), "must be at most %d", MOST_TARGET);
    resampling->target = (int)target;

    resampling->every = pic_deck_integer(c->deck, SPECIES_KEY("resample_every"));
    if (resampling->every > c->model.steps)
        pic_warn(c->warnings,
                 "%s is %" PRId64 ", past the end of the run at step %" PRId64
                 ", so nothing is merged or split",
                 SPECIES_KEY("resample_every"), resampling->every, c->model.steps);

    /* Without a field of their own, weights only count against each other. */
    if (species->push_every && c->model.field.solver == PIC_SOLVER_NONE)
        pic_deck_default(c->deck, SPECIES_KEY("least_weight"), "1e-200");
    if (species->push_every)
        resampling->least_weight = pic_deck_number(c->deck, SPECIES_KEY("least_weight"));
    else
        pic_deck_forbid(c->deck, SPECIES_KEY("least_weight"), "a frozen species is never split");
}

void pic_read_resamplings(pic_case *c)
{
    pic_model *model = &c->model;
    model->resamplings = pic_alloc(model->species_count, sizeof *model->resamplings, c->err);
    for (int s = 0; s < model->species_count && !c->err->status; s++)
        read_resampling(c, &model->species[s], &model->resamplings[s]);
}
