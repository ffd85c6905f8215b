/* Multigrid's loops on a host's threads. */
#include "core/reduce.h"
#include "solvers/multigrid_schedule.h"

enum { RUN = 256, BLOCK = 4096, LEAST_SHARED_ITEMS = 4096 };

PIC_INLINE void tally_run(pic_mg_tally *tally, pic_mg_loop loop, const double *sums,
                          const double *sizes, int count)
{
    for (int k = 0; k < pic_mg_sum_count(loop); k++) {
        pic_exact_sum sum = tally->sum[k];
        for (int m = 0; m < count; m++)
            pic_exact_add(&sum, sums[k * RUN + m]);
        tally->sum[k] = sum;
    }
    for (int k = 0; k < pic_mg_size_count(loop); k++) {
        int64_t largest = 0;
        for (int m = 0; m < count; m++)
            largest = pic_max(largest, pic_size_bits(sizes[k * RUN + m]));
        tally->largest[k] = pic_larger(tally->largest[k], pic_from_bits(largest));
    }
}

/* The two colours of a block share their couplings, so they follow each other. Blocks are long
 * enough for the processor to prefetch their many arrays. */
PIC_INLINE void vector_runs(const pic_mg_arrays *a, pic_mg_loop loop, const pic_mg_arguments *given,
                            int start, int end, pic_mg_tally *tally)
{
    _Alignas(64) double sums[PIC_MG_SUMS * RUN], sizes[PIC_MG_SIZES * RUN];
    const bool has_stencil = loop == PIC_MG_RESIDUAL || loop == PIC_MG_PRODUCT;
    for (int colour = PIC_RED; colour <= PIC_BLACK; colour++) {
        for (int first = start; first < end; first += RUN) {
            const int count = (int)pic_min(RUN, end - first);
#define IN_DIMS(DIMS)                                                                              \
    pic_mg_vector_run(a, loop, given, colour, first, count, DIMS, sums, sizes, RUN)
            PIC_FOR_DIMS(has_stencil ? a->dims : 1, IN_DIMS);
#undef IN_DIMS
            tally_run(tally, loop, sums, sizes, count);
        }
    }
}

static void run_with_terms(const pic_mg_arrays *a, const pic_mg_step *step,
                           const pic_mg_arguments *given, pic_mg_tally *total)
{
    *total = (pic_mg_tally){0};
#pragma omp parallel if (step->width > LEAST_SHARED_ITEMS)
    {
        pic_mg_tally tally = {0};
#pragma omp for schedule(static) nowait
        for (int first = 0; first < step->width; first += BLOCK) {
#define AS(LOOP)                                                                                   \
    vector_runs(a, LOOP, given, first, (int)pic_min(first + BLOCK, step->width), &tally)
            PIC_MG_FOR_VECTOR_LOOP(step->loop, AS);
#undef AS
        }
        for (int k = 0; k < PIC_MG_SUMS; k++)
            pic_exact_merge(&total->sum[k], &tally.sum[k]);
#pragma omp critical
        for (int k = 0; k < PIC_MG_SIZES; k++)
            total->largest[k] = pic_larger(total->largest[k], tally.largest[k]);
    }
}

static void run_plain(const pic_mg_arrays *a, const pic_mg_step *step,
                      const pic_mg_arguments *given)
{
    const int runs = (step->width + BLOCK - 1) / BLOCK;
#pragma omp parallel for schedule(static) if (step->rows * step->width > LEAST_SHARED_ITEMS)
    for (int k = 0; k < step->rows * runs; k++) {
        const int row = runs > 1 ? k / runs : k, first = (k - row * runs) * BLOCK;
        const int count = (int)pic_min(BLOCK, step->width - first);
#define AS(LOOP, DIMS) pic_mg_run(a, LOOP, step, given, row, first, count, DIMS)
#define SWEEP(DIMS) AS(PIC_MG_SWEEP, DIMS)
#define RESIDUAL(DIMS) AS(PIC_MG_LEVEL_RESIDUAL, DIMS)
        if (step->loop == PIC_MG_SWEEP)
            PIC_FOR_DIMS(a->dims, SWEEP);
        else if (step->loop == PIC_MG_LEVEL_RESIDUAL)
            PIC_FOR_DIMS(a->dims, RESIDUAL);
        else if (step->loop == PIC_MG_LOAD_GUESS)
            AS(PIC_MG_LOAD_GUESS, 0);
        else if (step->loop == PIC_MG_LOAD_TREND)
            AS(PIC_MG_LOAD_TREND, 0);
        else if (step->loop == PIC_MG_LOAD_SOURCE)
            AS(PIC_MG_LOAD_SOURCE, 0);
        else if (step->loop == PIC_MG_STORE)
            AS(PIC_MG_STORE, 0);
        else
            AS(step->loop, 0); /* no other has a stencil */
#undef AS
#undef SWEEP
#undef RESIDUAL
    }
}

void pic_mg_run_on_host(const pic_mg_schedule *schedule, int first, int end,
                        const pic_mg_arguments *given)
{
    const pic_mg_arrays *a = schedule->system->on_device;
    for (const pic_mg_step *step = &schedule->steps[first]; step < &schedule->steps[end]; step++)
        if (pic_mg_has_terms(step->loop))
            run_with_terms(a, step, given, schedule->tally);
        else
            run_plain(a, step, given);
}
