/* A case, as plain options; and the plan that follows from it before anything runs. */
#pragma once

#include "pairs/pairs.h"
#include "particles/load.h"

typedef struct {
    pic_grid grid;
    int max_box[3];
    double dt; /* s */
    int64_t steps;
    uint64_t seed;

    pic_field_options field;
    const pic_expression *external_e[3], *external_b[3]; /* NULLs for none */

    int species_count;
    pic_species *species;
    pic_loading *loadings;
    pic_resampling *resamplings;
    pic_chemistry chemistry;

    /* These change the speed, but never the result. 0 leaves the choice to the simulation. */
    int tile_cells, team_size;
    int64_t sort_every;
    pic_deposit_method deposit;
} pic_model;

void pic_model_free(pic_model *model);

typedef struct {
    pic_boxes boxes;
    int species_count;
    pic_load_plan *loads;
    pic_collider *colliders;           /* in host memory */
    double strongest_b;                /* T */
    double grid_bytes, particle_bytes; /* at the start, over all ranks */
} pic_plan;

/** Evaluates every formula, surveys the model's gases, and touches no device. Collective. Free it
 *  even after a failure. */
pic_status pic_plan_create(pic_plan *plan, pic_model *model, MPI_Comm comm, pic_error *err);
void pic_plan_free(pic_plan *plan);

/** The bytes of main memory on this machine. */
double pic_host_memory(void);
