/* What a block of particles reads from the grid. */
#include <string.h>

#include "step/block.h"

static bool gathers_external(const pic_block *b)
{
    return b->motion.external_e || b->motion.external_b;
}

void pic_prepare_gather(const pic_block *b, pic_block_scratch *s)
{
    memset(s->wall_distance, PIC_FAR_FROM_SOLIDS, sizeof s->wall_distance);
    for (int axis = 0; b->how.is_external && !gathers_external(b) && axis < 3; axis++) {
        for (int i = 0; i < PIC_BLOCK; i++) {
            s->external[0][axis][i] = b->motion.uniform_e[axis];
            s->external[1][axis][i] = b->motion.uniform_b[axis];
        }
    }
}

PIC_INLINE void locate_one(const pic_block *b, pic_block_scratch *s, int i, int dims,
                           bool is_single)
{
    double x[3], fraction[3];
    for (int axis = 0; axis < dims; axis++)
        x[axis] = pic_position_as(&b->container, axis, b->first + i, is_single);
    s->shares.offset[i] = pic_locate(x, b->container.box.lo, b->motion.stride, dims, fraction);
    for (int axis = 0; axis < dims; axis++)
        s->fraction[axis][i] = fraction[axis];
}

PIC_INLINE void locate_each(const pic_block *b, pic_block_scratch *s, int dims, bool is_single)
{
#pragma omp simd
    for (int i = 0; i < b->count; i++)
        locate_one(b, s, i, dims, is_single);
}

PIC_INLINE void gather_one(const pic_block *b, pic_block_scratch *s, int64_t i, int dims,
                           bool is_external, bool staggered)
{
    const int64_t width = pic_vector_width(dims), index = b->corner + s->shares.offset[i];
    double fraction[3];
    for (int axis = 0; axis < dims; axis++)
        fraction[axis] = s->fraction[axis][i];
    pic_gather(b->motion.field + width * index, b->motion.stride, fraction, dims, (int)width,
               staggered, &s->field[dims * i]);
    if (is_external) {
        const pic_external at = pic_external_at(&b->motion, index, fraction, dims);
        for (int axis = 0; axis < 3; axis++) {
            s->external[0][axis][i] = at.e[axis];
            s->external[1][axis][i] = at.b[axis];
        }
    }
}

/* Copies each cell's two ends, and then interpolates in vectors. */
PIC_INLINE void gather_on_line(const pic_block *b, pic_block_scratch *s, bool staggered)
{
    const double *field = b->motion.field + b->corner;
    double ends[2 * PIC_BLOCK];
#pragma GCC unroll 8
    for (int64_t i = 0; i < b->count; i++)
        memcpy(&ends[2 * i], &field[s->shares.offset[i]], 2 * sizeof *field);
#pragma omp simd
    for (int64_t i = 0; i < b->count; i++)
        pic_gather(&ends[2 * i], b->motion.stride, &s->fraction[0][i], 1, 1, staggered,
                   &s->field[i]);
}

/* pic_gather in 2D, with the same bits, for the four particles from i on. Each half of a vector
 * takes an edge of one particle, and after the blend along y each quarter takes a node. */
PIC_INLINE void gather_four(const pic_block *b, pic_block_scratch *s, int64_t i, bool staggered)
{
    typedef double four __attribute__((vector_size(32), aligned(8), may_alias));
    const double *low = b->motion.field + 2 * b->corner,
                 *high = low + 2 * (int64_t)b->motion.stride[1];
    pic_edge pairs[2], along_x = {0}, along_y = {0};
    for (int k = 0; k < 2; k++) {
        const int64_t one = 2 * (int64_t)s->shares.offset[i + 2 * k],
                      other = 2 * (int64_t)s->shares.offset[i + 2 * k + 1];
        const pic_edge below = __builtin_shufflevector(
            *(const four *)&low[one], *(const four *)&low[other], 0, 1, 2, 3, 4, 5, 6, 7);
        const pic_edge above = __builtin_shufflevector(
            *(const four *)&high[one], *(const four *)&high[other], 0, 1, 2, 3, 4, 5, 6, 7);
        for (int lane = 0; lane < 8; lane++)
            along_y[lane] = staggered && lane % 2 == 1 ? 0 : s->fraction[1][i + 2 * k + lane / 4];
        pairs[k] = below + along_y * (above - below);
    }
    for (int lane = 0; lane < 8; lane++)
        along_x[lane] = staggered && lane % 2 == 0 ? 0 : s->fraction[0][i + lane / 2];
    const pic_edge left = __builtin_shufflevector(pairs[0], pairs[1], 0, 1, 4, 5, 8, 9, 12, 13);
    const pic_edge right = __builtin_shufflevector(pairs[0], pairs[1], 2, 3, 6, 7, 10, 11, 14, 15);
    const pic_edge field = left + along_x * (right - left);
    memcpy(&s->field[2 * i], &field, sizeof field);
}

PIC_INLINE void gather_each(const pic_block *b, pic_block_scratch *s, int dims, bool is_external,
                            bool staggered)
{
    if (dims == 1 && !is_external) {
        gather_on_line(b, s, staggered);
        return;
    }
    int64_t i = 0;
    for (; !is_external && i + PIC_LINE <= b->count; i += PIC_LINE) {
        pic_prefetch_next_block(b, i, dims, true);
#pragma GCC unroll 8
        for (int k = 0; k < PIC_LINE; k += dims == 2 ? 4 : 1) {
            if (dims == 2)
                gather_four(b, s, i + k, staggered);
            else
                gather_one(b, s, i + k, dims, false, staggered);
        }
    }
    for (; i < b->count; i++) {
        if (i % PIC_LINE == 0)
            pic_prefetch_next_block(b, i, dims, true);
        gather_one(b, s, i, dims, is_external, staggered);
    }
}

PIC_INLINE void gather_in(const pic_block *b, pic_block_scratch *s, int dims)
{
    if (b->how.is_single)
        locate_each(b, s, dims, true);
    else
        locate_each(b, s, dims, false);
    if (gathers_external(b))
        gather_each(b, s, dims, true, b->motion.staggered);
    else if (b->motion.staggered)
        gather_each(b, s, dims, false, true);
    else
        gather_each(b, s, dims, false, false);
}

/* A byte that is stored with each cell. */
PIC_INLINE void look_up(const pic_block *b, const pic_block_scratch *s, const uint8_t *of_cells,
                        uint8_t values[PIC_BLOCK])
{
#pragma GCC unroll 8
    for (int i = 0; i < b->count; i++)
        values[i] = of_cells[b->corner + s->shares.offset[i]];
}

PIC_INLINE void use_ticks(const pic_block *b, const pic_block_scratch *s)
{
    uint32_t *next_collision = &b->container.next_collision[b->first];
    uint8_t levels[PIC_BLOCK];
    look_up(b, s, b->null_rate.levels, levels);
#pragma omp simd
    for (int i = 0; i < b->count; i++)
        next_collision[i] = pic_use_ticks(next_collision[i], b->push_number, levels[i]);
}

void pic_gather_block(const pic_block *block, pic_block_scratch *restrict s)
{
    const pic_block copy = *block, *b = &copy;
#define GATHER(DIMS) gather_in(b, s, DIMS)
    PIC_FOR_DIMS(b->how.dims, GATHER);
    if (b->how.has_solids)
        look_up(b, s, b->motion.wall_distance, s->wall_distance);
    if (b->null_rate.levels)
        use_ticks(b, s);
}
