/* The choices that calls offer. */
#pragma once

/** On a wall the potential is given (Dirichlet), or the outward field (Neumann). */
typedef enum { PIC_PERIODIC = 0, PIC_DIRICHLET = 1, PIC_NEUMANN = 2 } pic_wall_kind;

typedef enum { PIC_ON_NODES = 0, PIC_ON_CELLS = 1 } pic_centring;

typedef enum {
    PIC_SOLVER_AUTO = 0,
    PIC_SOLVER_HYPRE = 1,
    PIC_SOLVER_DIRECT = 2,
    PIC_SOLVER_NONE = 3, /* only in decks */
} pic_solver_type;

/** The ways to sum particles onto a grid. All give the same bits. */
typedef enum {
    PIC_SCATTER_AUTO = 0,
    PIC_SCATTER_DIRECT = 1,   /* atomic adds into the field */
    PIC_SCATTER_TILES = 2,    /* into a team's or a thread's own tile first */
    PIC_SCATTER_INVERTED = 3, /* each node sums the particles of the cells around it */
} pic_scatter_method;

typedef enum {
    PIC_ALONG_SUM = 0, /* a periodic axis's last node is its first, and adds nothing */
    PIC_ALONG_INTEGRAL =
        1,              /* over the length in m: by trapezoids on nodes, by midpoints on cells */
    PIC_ALONG_MEAN = 2, /* that over the length; along r, weighted by the circumference */
    PIC_ALONG_MINIMUM = 3,
    PIC_ALONG_MAXIMUM = 4,
} pic_column_operation;

typedef enum {
    PIC_AS_IT_IS = 0,
    PIC_SQUARE_ROOT = 1,
    PIC_EXPONENTIAL = 2,
    PIC_LOGARITHM = 3,
} pic_column_transform;
