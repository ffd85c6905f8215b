/* The enums that the library's functions take. */
#pragma once

/** A Dirichlet wall has a given potential, and a Neumann wall a given outward field. */
typedef enum { PIC_PERIODIC = 0, PIC_DIRICHLET = 1, PIC_NEUMANN = 2 } pic_wall_kind;

/** Where a field's values lie: on the cells' corners, or at their centres. */
typedef enum { PIC_ON_NODES = 0, PIC_ON_CELLS = 1 } pic_centring;

typedef enum {
    PIC_SOLVER_AUTO = 0,
    PIC_SOLVER_HYPRE = 1,
    PIC_SOLVER_DIRECT = 2,
    PIC_SOLVER_NONE = 3, /* external fields only; not for pic_poisson_create */
    PIC_SOLVER_MULTIGRID = 4,
} pic_solver_type;

/** The methods of depositing particles on a grid. They differ in speed, and give the same bits. */
typedef enum {
    PIC_SCATTER_AUTO = 0,
    PIC_SCATTER_DIRECT = 1,   /* each particle adds to the field atomically */
    PIC_SCATTER_TILES = 2,    /* each team or thread first adds to a private copy of the nodes */
    PIC_SCATTER_INVERTED = 3, /* each node sums the particles of the cells around it */
} pic_scatter_method;

/** What to compute along a column, which is a line of values parallel to one axis. */
typedef enum {
    PIC_ALONG_SUM = 0, /* the last node of a periodic axis repeats the first, and is not added */
    PIC_ALONG_INTEGRAL = 1, /* over m; trapezoidal rule on nodes, midpoint rule on cells */
    PIC_ALONG_MEAN = 2,     /* the integral divided by the length; along r, weighted by area */
    PIC_ALONG_MINIMUM = 3,
    PIC_ALONG_MAXIMUM = 4,
} pic_column_operation;

/** A function to apply to the result of a column operation. */
typedef enum {
    PIC_AS_IT_IS = 0,
    PIC_SQUARE_ROOT = 1,
    PIC_EXPONENTIAL = 2,
    PIC_LOGARITHM = 3,
} pic_column_transform;
