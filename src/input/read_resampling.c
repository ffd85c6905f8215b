/* Merging and splitting. */
#include "input/case.h"
#include "particles/thin.h"

#define SPECIES_KEY(word) PIC_KEY("species.%s." word, species->name)

enum { MOST_TARGET = 1000000000 };

static void read_resampling(pic_case *c, const pic_species *species, pic_resampling *resampling)
{
    if (!pic_deck_has(c->deck, SPECIES_KEY("target_per_cell"))) {
        pic_deck_forbid_all(c->deck, PIC_KEY("species.%s", species->name),
                            "resample_every least_weight", "the species has no target_per_cell");
        return;
    }
    resampling->target = pic_read_count(c, SPECIES_KEY("target_per_cell"), MOST_TARGET);
    if (resampling->target < PIC_LEAST_TARGET)
        pic_deck_fail(c->deck, SPECIES_KEY("target_per_cell"),
                      "must be at least %d, to keep a cell's charge, momentum and energy",
                      PIC_LEAST_TARGET);

    resampling->every = pic_deck_integer(c->deck, SPECIES_KEY("resample_every"));
    pic_warn_if_past_end(c, SPECIES_KEY("resample_every"), resampling->every,
                         "nothing is merged or split");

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
