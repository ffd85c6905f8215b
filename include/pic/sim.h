/* A deck, run step by step. */
#pragma once

#include <stdio.h>

#include "pic/points.h"

typedef struct pic_sim pic_sim;

/** Members that are left 0 take their defaults. */
typedef struct {
    const char *const *overrides; /* "key=value" each, as on the command line; ends with NULL */
    bool restarts;                /* from `checkpoint`, or else from the newest whole one */
    const char *checkpoint;
    bool writes_nothing; /* not even what the deck asks for */
    FILE *log;           /* on rank 0, gets what the program would print */
} pic_sim_options;

typedef struct {
    int64_t step, last_step;
    double dt; /* s */
} pic_sim_info;

/** The particles of one species in one box, in device memory. */
typedef struct {
    pic_points points;    /* their count, and their positions in cells */
    const double *v[3];   /* m/s, half a push before the positions */
    double *new_v[3];     /* the same arrays if they were borrowed to be changed; or else NULL */
    const double *weight; /* real particles; per m^2 in 1D, and per m in Cartesian 2D */
    const uint64_t *id;
    double charge, mass; /* C, kg */
} pic_sim_particles;

typedef enum { PIC_TO_READ = 0, PIC_TO_CHANGE_VELOCITIES = 1 } pic_access;

/** Reads a deck, and brings it to its first step on OpenMP's default device. `options` may be NULL.
 *  Collective. */
PIC_API pic_status pic_sim_create(MPI_Comm comm, const char *deck, const pic_sim_options *options,
                                  pic_sim **sim, pic_error *err);

/** What it has lent, its domain included, must not be used afterwards. Collective. */
PIC_API void pic_sim_destroy(pic_sim **sim);

/** Takes this many steps, and writes the output that falls due. It ends every loan. Collective. */
PIC_API pic_status pic_sim_step(pic_sim *sim, int64_t steps, pic_error *err);

/** Writes one now, with your changes. It ends every loan. Collective. */
PIC_API pic_status pic_sim_checkpoint(pic_sim *sim, pic_error *err);

PIC_API pic_status pic_sim_describe(const pic_sim *sim, pic_sim_info *info, pic_error *err);

/** The warnings so far, counted from 0; then NULL. */
PIC_API const char *pic_sim_warning(const pic_sim *sim, int which);

/** It belongs to the simulation. A step may change its boxes, unless you hold a field on it. */
PIC_API pic_domain *pic_sim_domain(pic_sim *sim);

/* Loans last until the next step. */

PIC_API pic_status pic_sim_borrow_species(pic_sim *sim, const char *name, int box,
                                          pic_access access, pic_sim_particles *particles,
                                          pic_error *err);

/** "phi", "E", "rho", "density_S" for a species or "tracer_T" for a tracer, on nodes. Only a tracer
 *  may be changed. Collective. */
PIC_API pic_status pic_sim_borrow_field(pic_sim *sim, const char *name, pic_field **field,
                                        pic_error *err);
