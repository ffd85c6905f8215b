#include "solvers/dissection_tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAF_NODES = 12 }; /* at most */

typedef struct {
    int32_t i, j;
} point;

/* The nodes with along[0] i + along[1] j = at. */
typedef struct {
    int along[2], at;
} line;

/* A front, before the fronts are put in order. */
typedef struct {
    int32_t number, child[2];
    int32_t first_own, own; /* in `points` */
    int32_t *border_nodes, border;
    int32_t nodes; /* with all descendants */
    int32_t subtree, height;
} piece;

typedef struct {
    const pic_node_graph *graph;
    point *points, *spare; /* the unknown nodes */
    bool *is_waiting;      /* for each node and the multiplier: unknown, and not yet eliminated */
    piece *pieces;         /* children first */
    int32_t count;
    pic_error *err;
} dissector;

static int place_of(const int along[2], point p)
{
    return along[0] * p.i + along[1] * p.j;
}

static int32_t node_of(const pic_node_graph *graph, point p)
{
    return p.i + p.j * graph->nodes[0];
}

static int span_of(const point *points, int32_t count, const int along[2], int *lowest)
{
    int low = INT32_MAX, high = INT32_MIN;
    for (int32_t k = 0; k < count; k++) {
        const int place = place_of(along, points[k]);
        low = place < low ? place : low;
        high = place > high ? place : high;
    }
    *lowest = low;
    return high - low;
}

/* Keeps the line of this direction that is shortest for the halves that it leaves, if it beats
 * `best`. Lines lie at multiples of a power of two, so that many pieces have the same shape. */
static void try_lines(const point *points, int32_t count, const int along[2], line *best,
                      double *least_cost)
{
    enum { MOST_LINES = 5 };
    int low, shift = 1;
    const int span = span_of(points, count, along, &low);
    while (span >> shift >= 4)
        shift++;
    const int start = low & -(1 << shift);
    int32_t on[MOST_LINES] = {0}, from[MOST_LINES] = {0}; /* each line, and from it to the next */
    for (int32_t k = 0; k < count; k++) {
        const int offset = place_of(along, points[k]) - start;
        from[offset >> shift]++;
        on[offset >> shift] += !(offset & ((1 << shift) - 1));
    }
    for (int32_t k = 0, below = 0; k < MOST_LINES; below += from[k++]) {
        const double above = count - below - on[k];
        const double cost = below && above > 0 ? (on[k] + 0.5) / (below * above) : INFINITY;
        if (cost < *least_cost) {
            *least_cost = cost;
            *best = (line){{along[0], along[1]}, start + (k << shift)};
        }
    }
}

/* A diagonal separates the five-point stencil with fewer nodes for its length than a row does,
 * which halves the factors. But first each periodic axis in `joined` must be cut open at node 0,
 * once that line is short enough. */
static line choose_line(const pic_node_graph *graph, const point *points, int32_t count,
                        unsigned *joined)
{
    line best = {{0}, 0};
    double cost = INFINITY;
    if (!*joined) {
        try_lines(points, count, (int[2]){1, 1}, &best, &cost);
        try_lines(points, count, (int[2]){1, -1}, &best, &cost);
        return best;
    }
    const int axis = *joined == 3 ? graph->nodes[1] > graph->nodes[0] : *joined == 2;
    const int across[2] = {axis == 1, axis == 0};
    if (*joined != 3 && span_of(points, count, across, &(int){0}) > graph->nodes[axis] + 1) {
        try_lines(points, count, across, &best, &cost);
        return best;
    }
    *joined &= ~(1U << axis);
    return (line){{axis == 0, axis == 1}, 0};
}

/* Orders the points as those below the line, those above it, and those on it. */
static void split(point *points, point *spare, int32_t count, line cut, int32_t halves[2])
{
    halves[0] = halves[1] = 0;
    for (int32_t k = 0; k < count; k++) {
        halves[0] += place_of(cut.along, points[k]) < cut.at;
        halves[1] += place_of(cut.along, points[k]) > cut.at;
    }
    int32_t next[3] = {0, halves[0], halves[0] + halves[1]};
    for (int32_t k = 0; k < count; k++) {
        const int place = place_of(cut.along, points[k]);
        spare[next[place == cut.at ? 2 : place > cut.at]++] = points[k];
    }
    memcpy(points, spare, count * sizeof *points);
}

static int by_value(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* Takes a node off those that wait, so that it is listed only once. */
static void add_to_border(const dissector *d, piece *p, int32_t node)
{
    if (node >= 0 && d->is_waiting[node]) {
        d->is_waiting[node] = false;
        p->border_nodes[p->border++] = node;
    }
}

static void find_border(const dissector *d, piece *p)
{
    const point *own = &d->points[p->first_own];
    size_t most = 4 * (size_t)p->own + 1;
    for (int c = 0; c < 2; c++)
        most += p->child[c] >= 0 ? d->pieces[p->child[c]].border : 0;
    if (!(p->border_nodes = pic_alloc(most, sizeof *p->border_nodes, d->err)))
        return;
    for (int32_t k = 0; k < p->own; k++)
        d->is_waiting[node_of(d->graph, own[k])] = false;
    for (int32_t k = 0; k < p->own; k++)
        for (int edge = 0; edge < 4 && own[k].j < d->graph->nodes[1]; edge++)
            add_to_border(d, p, pic_graph_neighbour(d->graph, node_of(d->graph, own[k]), edge));
    add_to_border(d, p, pic_graph_nodes(d->graph));
    for (int c = 0; c < 2; c++)
        for (int32_t k = 0; p->child[c] >= 0 && k < d->pieces[p->child[c]].border; k++)
            add_to_border(d, p, d->pieces[p->child[c]].border_nodes[k]);
    for (int32_t k = 0; k < p->border; k++)
        d->is_waiting[p->border_nodes[k]] = true;
    qsort(p->border_nodes, p->border, sizeof *p->border_nodes, by_value);
}

/* Returns the piece at the root of a range of points, or -1 if there is none. That piece also owns
 * the `extra` points after the range. */
static int32_t dissect(dissector *d, int32_t first, int32_t count, unsigned joined, int extra)
{
    if (count == 0 || d->err->status)
        return -1;
    piece p = {.child = {-1, -1}, .nodes = count};
    int32_t halves[2] = {0};
    if (count > LEAF_NODES) {
        const line cut = choose_line(d->graph, &d->points[first], count, &joined);
        split(&d->points[first], d->spare, count, cut, halves);
        p.child[0] = dissect(d, first, halves[0], joined, 0);
        p.child[1] = dissect(d, first + halves[0], halves[1], joined, 0);
    }
    p.first_own = first + halves[0] + halves[1];
    p.own = count - halves[0] - halves[1] + extra;
    piece *pieces = pic_grow(d->pieces, d->count, sizeof *pieces, d->err);
    if (!pieces)
        return -1;
    d->pieces = pieces;
    p.number = d->count;
    find_border(d, &p);
    pieces[d->count] = p;
    return d->count++;
}

enum { TOP = INT32_MAX };

/* Numbers the subtrees, and finds each piece's height within its subtree or within the top. */
static void group(dissector *d, int32_t number, int32_t subtree, int most_nodes, int32_t *subtrees)
{
    piece *p = &d->pieces[number];
    const bool is_leaf = p->child[0] < 0 && p->child[1] < 0;
    p->subtree = subtree == TOP && (p->nodes <= most_nodes || is_leaf) ? (*subtrees)++ : subtree;
    for (int c = 0; c < 2; c++) {
        if (p->child[c] < 0)
            continue;
        group(d, p->child[c], p->subtree, most_nodes, subtrees);
        if (d->pieces[p->child[c]].subtree == p->subtree)
            p->height = (int32_t)pic_max(p->height, d->pieces[p->child[c]].height + 1);
    }
}

/* Within a level, fronts of one size follow each other, so a processor predicts their loops. */
static int by_level(const void *left, const void *right)
{
    const piece *a = left, *b = right;
    return a->subtree != b->subtree ? a->subtree - b->subtree
           : a->height != b->height ? a->height - b->height
           : a->own != b->own       ? a->own - b->own
           : a->border != b->border ? a->border - b->border
                                    : a->number - b->number;
}

static bool starts_level(const piece *pieces, int32_t k)
{
    return k == 0 || pieces[k].subtree != pieces[k - 1].subtree ||
           pieces[k].height != pieces[k - 1].height;
}

static int32_t padded(int32_t entries)
{
    return (entries + PIC_FRONT_LANES - 1) / PIC_FRONT_LANES * PIC_FRONT_LANES;
}

/* `front_of` has room for each piece. */
static void list_fronts(pic_dissection_tree *tree, const dissector *d, int32_t *front_of)
{
    pic_level next = {0};
    int32_t level = -1;
    for (int32_t k = 0; k <= tree->subtrees; k++)
        tree->first_level[k] = tree->level_count;
    for (const piece *p = d->pieces; next.front < d->count; p++, next.front++) {
        if (starts_level(d->pieces, next.front))
            tree->levels[++level] = next;
        if (p->height == 0)
            tree->first_level[p->subtree == TOP ? tree->subtrees : p->subtree] = level;
        pic_level *own = &tree->levels[level];
        own->most_own = (int32_t)pic_max(own->most_own, p->own);
        own->most_border = (int32_t)pic_max(own->most_border, p->border);
        front_of[p->number] = next.front;
        tree->fronts[next.front] = (pic_front){next.unknown, p->own, next.entry, p->border};
        for (int c = 0; c < 2; c++)
            tree->children[next.front][c] = p->child[c] >= 0 ? front_of[p->child[c]] : -1;
        for (int32_t k = 0; k < p->own; k++, next.unknown++) {
            tree->node[next.unknown] = node_of(d->graph, d->points[p->first_own + k]);
            tree->unknown[tree->node[next.unknown]] = next.unknown;
        }
        next.entry += padded(p->border);
    }
    tree->levels[tree->level_count] = next;
}

/* `entry_of` has room for each unknown. */
static void link_front(pic_dissection_tree *tree, int32_t number, const int32_t *border_nodes,
                       int32_t *entry_of)
{
    const pic_front front = tree->fronts[number];
    const pic_inheritance nothing = {{tree->entries, tree->entries}};
    for (int32_t k = 0; k < front.own; k++)
        tree->of_unknown[front.first_own + k] = nothing;
    for (int32_t k = 0, entry = front.first_border; k < padded(front.border); k++, entry++) {
        tree->of_entry[entry] = nothing;
        tree->border[entry] = k < front.border ? tree->unknown[border_nodes[k]] : tree->unknowns;
        entry_of[tree->border[entry]] = entry;
    }
    for (int c = 0; c < 2; c++) {
        if (tree->children[number][c] < 0)
            continue;
        const pic_front child = tree->fronts[tree->children[number][c]];
        for (int32_t entry = child.first_border; entry < child.first_border + child.border;
             entry++) {
            const int32_t unknown = tree->border[entry];
            if (unknown < front.first_own + front.own)
                tree->of_unknown[unknown].child[c] = entry;
            else
                tree->of_entry[entry_of[unknown]].child[c] = entry;
        }
    }
}

static void number_fronts(pic_dissection_tree *tree, dissector *d, int subtree_nodes)
{
    pic_error *err = d->err;
    if (d->count) {
        group(d, d->count - 1, TOP, subtree_nodes, &tree->subtrees);
        qsort(d->pieces, d->count, sizeof *d->pieces, by_level);
    }
    tree->front_count = d->count;
    for (int32_t k = 0; k < d->count; k++) {
        tree->level_count += starts_level(d->pieces, k);
        tree->unknowns += d->pieces[k].own;
        tree->entries += padded(d->pieces[k].border);
    }
    const int32_t nodes = pic_graph_nodes(d->graph) + 1;
    tree->fronts = pic_alloc(d->count, sizeof *tree->fronts, err);
    tree->children = pic_alloc(d->count, sizeof *tree->children, err);
    tree->levels = pic_alloc(tree->level_count + 1, sizeof *tree->levels, err);
    tree->first_level = pic_alloc(tree->subtrees + 1, sizeof *tree->first_level, err);
    tree->node = pic_alloc(tree->unknowns, sizeof *tree->node, err);
    tree->unknown = pic_alloc(nodes, sizeof *tree->unknown, err);
    tree->border = pic_alloc(tree->entries, sizeof *tree->border, err);
    tree->of_unknown = pic_alloc(tree->unknowns, sizeof *tree->of_unknown, err);
    tree->of_entry = pic_alloc(tree->entries, sizeof *tree->of_entry, err);
    int32_t *scratch = pic_alloc(pic_max(d->count, tree->unknowns + 1), sizeof *scratch, err);
    if (!err->status) {
        memset(tree->unknown, -1, nodes * sizeof *tree->unknown);
        list_fronts(tree, d, scratch);
        for (int32_t k = 0; k < d->count; k++)
            link_front(tree, k, d->pieces[k].border_nodes, scratch);
    }
    free(scratch);
}

pic_status pic_dissection_tree_create(pic_dissection_tree *tree, const pic_node_graph *graph,
                                      int subtree_nodes, pic_error *err)
{
    const int32_t nodes = pic_graph_nodes(graph);
    dissector d = {.graph = graph,
                   .points = pic_alloc(nodes + 1, sizeof *d.points, err),
                   .spare = pic_alloc(nodes, sizeof *d.spare, err),
                   .is_waiting = pic_alloc(nodes + 1, sizeof *d.is_waiting, err),
                   .err = err};
    *tree = (pic_dissection_tree){0};
    if (d.points && d.spare && d.is_waiting) {
        int32_t count = 0;
        for (int32_t node = 0; node < nodes; node++)
            if ((d.is_waiting[node] = graph->is_unknown[node]))
                d.points[count++] = (point){node % graph->nodes[0], node / graph->nodes[0]};
        d.points[count] = (point){0, graph->nodes[1]}; /* the multiplier */
        d.is_waiting[nodes] = graph->has_multiplier;
        dissect(&d, 0, count, graph->is_periodic[0] | graph->is_periodic[1] << 1,
                graph->has_multiplier);
    }
    if (!err->status)
        number_fronts(tree, &d, subtree_nodes);
    for (int32_t k = 0; k < d.count; k++)
        free(d.pieces[k].border_nodes);
    free(d.pieces);
    free(d.points);
    free(d.spare);
    free(d.is_waiting);
    return err->status;
}

void pic_dissection_tree_free(pic_dissection_tree *tree)
{
    void *const arrays[] = {tree->fronts,      tree->children,   tree->levels,
                            tree->first_level, tree->node,       tree->unknown,
                            tree->border,      tree->of_unknown, tree->of_entry};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
    *tree = (pic_dissection_tree){0};
}
