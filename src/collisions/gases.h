/* Gases and collision processes, and the tables that kernels use for them. */
#pragma once

#include "collisions/collider.h"
#include "particles/particles.h"

typedef struct {
    char name[PIC_NAME_SIZE];
    double density, temperature, mass; /* m^-3, K, kg */
} pic_gas;

enum { PIC_NO_GAS = -1 };

typedef struct {
    char name[3 * PIC_NAME_SIZE];
    char source[512]; /* where its cross section is from */
    pic_process_type type;
    int species;
    int gas;          /* PIC_NO_GAS between particles */
    int third_body;   /* the gas whose density multiplies a cross section in m^5, or PIC_NO_GAS */
    double threshold; /* eV */
    int ejected, formed; /* as in pic_channel */
    pic_cross_section cross_section;
    double range; /* eV; exponential sampling takes nu_max up to here */
    bool is_anisotropic;
    double opal_width; /* eV; 0 shares equally after ionization */

    /* Between particles. */
    int partner;        /* a species */
    int64_t every;      /* steps */
    bool is_rate;       /* `cross_section` holds sigma g, in m^3/s */
    double coulomb_log; /* 0 takes it from each cell's plasma */
} pic_process;

typedef enum { PIC_SAMPLING_LINEAR, PIC_SAMPLING_EXPONENTIAL } pic_sampling;

typedef struct {
    int gas_count, process_count;
    pic_gas *gases;
    pic_process *processes;
    pic_sampling sampling;
} pic_chemistry;

/** Builds a species' collider in host memory. `dt` is the time of one of its turns. Free it even
 *  after a failure. */
pic_status pic_collider_build(pic_collider *collider, const pic_chemistry *chemistry,
                              const pic_species *all_species, int species, double dt,
                              pic_error *err);
void pic_collider_free(pic_collider *collider);

/** The largest bound on nu dt, for speeds from `slowest` to `fastest`. */
double pic_collider_peak(const pic_collider *collider, double slowest, double fastest);

/** A copy whose pointers are device pointers. Release it even after a failure. */
pic_collider pic_collider_upload(const pic_collider *collider, const pic_device *device,
                                 pic_error *err);
void pic_collider_release(pic_collider *uploaded, const pic_device *device);
