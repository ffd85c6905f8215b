/* A grid, divided into boxes among the ranks of a communicator, on one device for each rank. */
#pragma once

/* The C++ bindings that MPI once had would need a library of their own. */
#if defined(__cplusplus) && !defined(OMPI_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include "pic/base.h"
#include "pic/choices.h"

typedef struct pic_domain pic_domain;

/** Members that are left 0 take their defaults. */
typedef struct {
    int dims;
    int cells[3];
    double origin[3], size[3]; /* m */
    pic_wall_kind wall[6];     /* x_lo, x_hi, y_lo and so on */
    int max_box;               /* the most cells of a box along an axis */
    bool is_replicated;        /* every rank holds all boxes, and so takes any particle */
    bool trusts_pointers;      /* for pinned or managed memory, which looks like the host's */
} pic_domain_options;

/** Axes past `dims` have one cell, 1 m wide. */
typedef struct {
    int dims;
    int cells[3];
    double origin[3], spacing[3]; /* m */
    pic_wall_kind wall[6];
    bool is_replicated;  /* a simulation may choose that itself */
    bool is_cylindrical; /* only a simulation's: the axes are r and z */
    int device;          /* OpenMP's number, for device clauses and omp_target_alloc */
    int boxes;           /* on this rank; there may be none */
} pic_domain_info;

/** Cells lo to lo + cells - 1 on each axis. */
typedef struct {
    int lo[3], cells[3];
} pic_box;

/** On OpenMP's default device. Collective. */
PIC_API pic_status pic_domain_create(MPI_Comm comm, const pic_domain_options *options,
                                     pic_domain **domain, pic_error *err);

/** Its fields and solvers stay usable until they are destroyed too. Collective. */
PIC_API void pic_domain_destroy(pic_domain **domain);

PIC_API pic_status pic_domain_describe(const pic_domain *domain, pic_domain_info *info,
                                       pic_error *err);

/** One of this rank's boxes, counted from 0. */
PIC_API pic_status pic_domain_box(const pic_domain *domain, int which, pic_box *box,
                                  pic_error *err);

/** Uninitialised memory on the domain's device; NULL on failure. Memory from omp_target_alloc
 * serves as well, but Clang has that function only when it compiles for a device. */
PIC_API void *pic_domain_alloc(const pic_domain *domain, size_t bytes, pic_error *err);
/** Before the domain is destroyed. */
PIC_API void pic_domain_free(const pic_domain *domain, void *memory);
