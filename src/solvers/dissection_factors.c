#include "solvers/dissection_factors.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>

#include "core/hash.h"

/* Fortran's interface, which every LAPACK has. Matrices are stored by columns. */
void dgetrs_(const char *transpose, const int *order, const int *columns, const double *a,
             const int *lda, const int *pivots, double *b, const int *ldb, int *info, size_t);
void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc, size_t, size_t);

typedef struct {
    const pic_dissection_tree *tree;
    const pic_node_graph *graph;
    const pic_matrix_row *rows;
    double *sink;      /* of each unknown, as far as the elimination has come */
    double *outflow;   /* of each own unknown: its sink, and its couplings to the border */
    double **passed;   /* by each front whose parent is still to come: a lower triangle */
    double *matrix;    /* F */
    double *solved;    /* [G -W] */
    int *pivots;       /* LAPACK's */
    int32_t *position; /* in F, of each of the current front's unknowns */
    int32_t *known;    /* a hash table of 1 + a front with each distinct block */
    int64_t slots;
} elimination;

static int64_t block_size(pic_front front)
{
    return (int64_t)front.own * (front.own + front.border);
}

static void set_sinks(const elimination *e)
{
    for (int32_t node = 0; node < pic_graph_nodes(e->graph); node++) {
        if (e->tree->unknown[node] < 0)
            continue;
        double sink = e->rows[node].loss;
        for (int edge = 0; edge < 4; edge++) {
            const int32_t other = pic_graph_neighbour(e->graph, node, edge);
            sink += other < 0 || e->tree->unknown[other] < 0 ? e->rows[node].coupling[edge] : 0;
        }
        e->sink[e->tree->unknown[node]] = sink;
    }
}

/* Adds the couplings of an own unknown, but for those to unknowns that have been eliminated. */
static void add_row(const elimination *e, pic_front front, int row)
{
    const int64_t width = front.own + front.border;
    const int32_t node = e->tree->node[front.first_own + row];
    const int32_t multiplier = pic_graph_nodes(e->graph);
    if (node == multiplier)
        return;
    for (int edge = 0; edge <= 4; edge++) {
        const int32_t other = edge < 4 ? pic_graph_neighbour(e->graph, node, edge) : multiplier;
        if (other < 0 || e->tree->unknown[other] < front.first_own)
            continue;
        const int32_t column = e->position[e->tree->unknown[other]];
        const double value =
            edge < 4 ? -e->rows[edge % 2 ? node : other].coupling[edge | 1] : e->rows[node].volume;
        e->matrix[row * width + column] += value;
        if (column >= front.own || edge == 4)
            e->matrix[column * width + row] += value;
    }
}

static void add_child(const elimination *e, int32_t child, int64_t width)
{
    const pic_front front = e->tree->fronts[child];
    const int32_t *border = &e->tree->border[front.first_border];
    const double *value = e->passed[child];
    for (int j = 0; j < front.border; j++) {
        const int32_t column = e->position[border[j]];
        e->matrix[column * width + column] += *value++;
        for (int i = j + 1; i < front.border; i++) {
            const int32_t row = e->position[border[i]];
            e->matrix[row * width + column] = e->matrix[column * width + row] += *value++;
        }
    }
    free(e->passed[child]);
    e->passed[child] = NULL;
}

static void assemble(const elimination *e, int32_t number)
{
    const pic_front front = e->tree->fronts[number];
    const int64_t width = front.own + front.border;
    for (int k = 0; k < front.own; k++)
        e->position[front.first_own + k] = k;
    for (int k = 0; k < front.border; k++)
        e->position[e->tree->border[front.first_border + k]] = front.own + k;
    memset(e->matrix, 0, width * width * sizeof *e->matrix);
    for (int row = 0; row < front.own; row++)
        add_row(e, front, row);
    for (int c = 0; c < 2; c++)
        if (e->tree->children[number][c] >= 0)
            add_child(e, e->tree->children[number][c], width);
}

/* Column k's step of Gaussian elimination on F_II. */
static void eliminate_column(const elimination *e, int k, int own, int64_t stride)
{
    double *factors = &e->matrix[k * stride];
    for (int i = k + 1; i < own; i++) {
        factors[i] /= factors[k];
        e->outflow[i] -= factors[i] * e->outflow[k];
    }
    for (int j = k + 1; j < own; j++) {
        double *column = &e->matrix[j * stride];
        const double top = column[k];
#pragma omp simd
        for (int i = k + 1; i < own; i++)
            column[i] -= factors[i] * top;
    }
}

/* The sum of a row's couplings to the unknowns from `first` to `end` - 1 of the current front. */
static double coupling_to(const elimination *e, int row, int first, int end, int64_t stride)
{
    const int32_t multiplier = e->tree->unknown[pic_graph_nodes(e->graph)];
    const int left_out = multiplier >= 0 ? e->position[multiplier] : -1;
    double sum = 0;
    for (int j = first; j < end; j++)
        sum -= j == left_out ? 0 : e->matrix[j * stride + row];
    return sum;
}

/* F_II = P L U, stored as LAPACK does. The last node of a singular problem has the pivot 0, and
 * changes places with the multiplier, which follows it. False if F_II is singular. */
static bool decompose(const elimination *e, pic_front front)
{
    const int own = front.own, width = own + front.border;
    const int64_t stride = width;
    const int nodes = own - (e->tree->node[front.first_own + own - 1] == pic_graph_nodes(e->graph));
    double *f = e->matrix;
    for (int k = 0; k < nodes; k++)
        e->outflow[k] = e->sink[front.first_own + k] + coupling_to(e, k, own, width, stride);
    for (int k = 0; k < own; k++) {
        if (k < nodes)
            f[k * stride + k] = e->outflow[k] + coupling_to(e, k, k + 1, nodes, stride);
        const bool swaps = k == nodes - 1 && nodes < own;
        for (int j = 0; swaps && j < own; j++) {
            const double above = f[j * stride + k];
            f[j * stride + k] = f[j * stride + k + 1];
            f[j * stride + k + 1] = above;
        }
        e->pivots[k] = k + 1 + swaps;
        if (f[k * stride + k] == 0)
            return false;
        eliminate_column(e, k, own, stride);
    }
    return true;
}

/* Writes the block, and leaves what the parent needs in the sinks and in the lower triangle of
 * F_BB. False if F_II is singular. */
static bool eliminate(const elimination *e, pic_front front, double *block)
{
    enum { PANEL = 16 };
    const int own = front.own, width = own + front.border;
    const int64_t stride = width;
    double *f = e->matrix, *x = e->solved;
    if (own == 0)
        return true;
    for (int64_t j = 0; j < width; j++)
        for (int i = 0; i < own; i++)
            x[j * own + i] = j < own ? i == j : f[j * stride + i];
    if (!decompose(e, front))
        return false;
    int info;
    dgetrs_("N", &own, &width, f, &width, e->pivots, x, &own, &info, 1);
    for (int j = own; j < width; j += PANEL) {
        const int height = width - j, columns = (int)pic_min(PANEL, height);
        dgemm_("N", "N", &height, &columns, &own, &(double){-1}, &f[j], &width,
               &x[(int64_t)j * own], &own, &(double){1}, &f[j * stride + j], &width, 1, 1);
    }
    for (int i = 0; i < own; i++)
        for (int64_t j = 0; j < width; j++)
            block[i * stride + j] = j < own ? x[j * own + i] : -x[j * own + i];
    for (int j = own; j < width; j++) {
        double inherited = 0;
        for (int i = 0; i < own; i++)
            inherited += block[i * stride + j] * e->sink[front.first_own + i];
        e->sink[e->tree->border[front.first_border + j - own]] += inherited;
    }
    return info == 0;
}

static void pass_on(const elimination *e, int32_t number, pic_error *err)
{
    const pic_front front = e->tree->fronts[number];
    const int64_t width = front.own + front.border;
    double *value = e->passed[number] =
        pic_alloc((size_t)front.border * (front.border + 1) / 2, sizeof *value, err);
    for (int64_t j = front.own; value && j < width; j++)
        for (int64_t i = j; i < width; i++)
            *value++ = e->matrix[j * width + i];
}

/* Keeps the block that follows the stored values, unless an equal one is there already. */
static void keep_block(const elimination *e, pic_factors *factors, int32_t number)
{
    const double *block = &factors->values[factors->size];
    const int64_t size = block_size(e->tree->fronts[number]);
    uint64_t hash = PIC_EMPTY_HASH;
    for (int64_t k = 0; k < size; k++)
        pic_mix(&hash, pic_bits(block[k]));
    int64_t slot = (int64_t)(hash % e->slots);
    for (; e->known[slot]; slot = (slot + 1) % e->slots) {
        const int32_t other = e->known[slot] - 1;
        factors->offset[number] = factors->offset[other];
        if (block_size(e->tree->fronts[other]) == size &&
            !memcmp((const char *)block, (const char *)&factors->values[factors->offset[other]],
                    size * sizeof *block))
            return;
    }
    e->known[slot] = number + 1;
    factors->offset[number] = factors->size;
    factors->size += size;
}

/* A threaded BLAS may round differently for each number of threads. Most follow OpenMP's setting,
 * and OpenBLAS may have one of its own. Returns the counts that it replaces. */
typedef struct {
    int openmp, openblas;
} thread_counts;

static thread_counts set_blas_threads(thread_counts wanted)
{
    int (*get)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
    void (*set)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    const thread_counts before = {omp_get_max_threads(), get ? get() : 1};
    if (get && set)
        set(wanted.openblas);
    omp_set_num_threads(wanted.openmp);
    return before;
}

static void factor_fronts(const elimination *e, pic_factors *factors, pic_error *err)
{
    const thread_counts threads = set_blas_threads((thread_counts){1, 1});
    set_sinks(e);
    for (int32_t number = 0; number < e->tree->front_count && !err->status; number++) {
        assemble(e, number);
        if (!eliminate(e, e->tree->fronts[number], &factors->values[factors->size]))
            pic_fail(err, PIC_ERR_NUMERICS,
                     "the direct solver's matrix is singular; check the permittivities and the "
                     "shape of the cells");
        pass_on(e, number, err);
        keep_block(e, factors, number);
    }
    set_blas_threads(threads);
    memset(&factors->values[factors->size], 0, PIC_FRONT_LANES * sizeof *factors->values);
}

pic_status pic_factors_create(pic_factors *factors, const pic_dissection_tree *tree,
                              const pic_node_graph *graph, const pic_matrix_row *rows,
                              pic_error *err)
{
    int64_t unshared = PIC_FRONT_LANES, widest = 0, largest = 0;
    for (int32_t k = 0; k < tree->front_count; k++) {
        unshared += block_size(tree->fronts[k]);
        widest = pic_max(widest, tree->fronts[k].own + tree->fronts[k].border);
        largest = pic_max(largest, block_size(tree->fronts[k]));
    }
    /* These are aligned, since a BLAS may round by alignment. Pages that shared blocks leave
     * untouched take no memory. */
    const pic_device host = pic_host_as_device();
    *factors = (pic_factors){.values = pic_device_alloc(&host, unshared, sizeof(double), err),
                             .offset = pic_alloc(tree->front_count, sizeof(int64_t), err)};
    const int64_t slots = 2 * (int64_t)tree->front_count + 1;
    const elimination e = {.tree = tree,
                           .graph = graph,
                           .rows = rows,
                           .sink = pic_alloc(tree->unknowns, sizeof *e.sink, err),
                           .outflow = pic_alloc(widest, sizeof *e.outflow, err),
                           .passed = pic_alloc(tree->front_count, sizeof *e.passed, err),
                           .matrix =
                               pic_device_alloc(&host, widest * widest, sizeof *e.matrix, err),
                           .solved = pic_device_alloc(&host, largest, sizeof *e.solved, err),
                           .pivots = pic_alloc(widest, sizeof *e.pivots, err),
                           .position = pic_alloc(tree->unknowns, sizeof *e.position, err),
                           .known = pic_alloc(slots, sizeof *e.known, err),
                           .slots = slots};
    if (!err->status)
        factor_fronts(&e, factors, err);
    for (int32_t k = 0; e.passed && k < tree->front_count; k++)
        free(e.passed[k]);
    free(e.passed);
    pic_device_free(&host, e.matrix);
    pic_device_free(&host, e.solved);
    free(e.sink);
    free(e.outflow);
    free(e.pivots);
    free(e.position);
    free(e.known);
    return err->status;
}

void pic_factors_free(pic_factors *factors)
{
    const pic_device host = pic_host_as_device();
    pic_device_free(&host, factors->values);
    free(factors->offset);
    *factors = (pic_factors){0};
}
