/* The symbolic part of nested dissection (George, SIAM J. Numer. Anal. 10, 345, 1973): the order in
 * which the nodes of a 1D or 2D grid are eliminated. It knows nothing of the matrix's values.
 *
 * A line of nodes cuts the grid in two, and each half is cut again, down to leaves of a few nodes.
 * Each line or leaf is a front. Its own unknowns are eliminated together, after those of its two
 * children. That couples the unknowns of its border, which all belong to its ancestors. */
#pragma once

#include "core/device.h"

/** Node (i, j) has the number i + j nodes[0]. It is coupled to its four neighbours. */
typedef struct {
    int nodes[2];
    bool is_periodic[2];
    bool *is_unknown;
    bool has_multiplier; /* one more unknown, numbered after the nodes and coupled to them all */
} pic_node_graph;

/** Each front's border starts at a multiple of this many entries. */
enum { PIC_FRONT_LANES = 4 };

/** Ranges of the unknowns, and of the entries of all borders. */
typedef struct {
    int32_t first_own, own;
    int32_t first_border, border;
} pic_front;

/** Fronts that do not depend on each other. Its ranges end where those of the next level start. */
typedef struct {
    int32_t front, unknown, entry;
    int32_t most_own, most_border; /* in one front */
} pic_level;

/** For an unknown or an entry: the entries of its front's two children that stand for the same
 *  unknown. Where a child has none, the number of entries. */
typedef struct {
    int32_t child[2];
} pic_inheritance;

/** In host memory. Fronts, unknowns and entries are numbered level by level, children first. The
 *  levels of each subtree come first, starting with its leaves, and then the levels above them. */
typedef struct {
    int32_t unknowns, entries, front_count, level_count, subtrees;
    pic_front *fronts;
    int32_t (*children)[2]; /* of each front, or -1 */
    pic_level *levels;      /* and one more, for the ends */
    int32_t *first_level;   /* of each subtree, and then of the top */
    int32_t *node;          /* of each unknown */
    int32_t *unknown;       /* of each node and the multiplier, or -1 */
    int32_t *border;        /* each entry's unknown; between borders, the number of unknowns */
    pic_inheritance *of_unknown, *of_entry;
} pic_dissection_tree;

/** A subtree has at most `subtree_nodes`, which changes the numbering but not the fronts. Free it
 *  even after a failure. */
pic_status pic_dissection_tree_create(pic_dissection_tree *tree, const pic_node_graph *graph,
                                      int subtree_nodes, pic_error *err);
void pic_dissection_tree_free(pic_dissection_tree *tree);

static inline int32_t pic_graph_nodes(const pic_node_graph *graph)
{
    return graph->nodes[0] * graph->nodes[1];
}

/** The node at the end of an edge, numbered as in operator.h; or -1 beyond a wall. */
static inline int32_t pic_graph_neighbour(const pic_node_graph *graph, int32_t node, int edge)
{
    const int axis = edge / 2, length = graph->nodes[axis], stride = axis ? graph->nodes[0] : 1;
    const int step = edge % 2 ? 1 : -1, next = node / stride % length + step;
    if (next >= 0 && next < length)
        return node + step * stride;
    return graph->is_periodic[axis] ? node - step * (length - 1) * stride : -1;
}
