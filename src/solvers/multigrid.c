/* Conjugate gradients, preconditioned by one V-cycle of multigrid. The letters are those of
 * multigrid_loops.h. Sums are exact, so no result depends on the threads or the ranks.
 *
 * A solve ends when two things are below the tolerance. One is the residual relative to the
 * right-hand side, both divided by the diagonal, so that dielectrics and cut edges do not outweigh
 * the other rows. That measure overlooks a shift of a whole dielectric of high permittivity, so the
 * other is an estimate of the largest error in x, relative to the largest x.
 *
 * An offset c on every conductor adds c w to the right-hand side. It changes no field, but would
 * loosen both measures. So x is phi - c, with the c that leaves the least right-hand side. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "solvers/multigrid_schedule.h"
#include "solvers/solver.h"

/* A guess that is larger than this, relative to W q, would overflow the exact sums. */
static const double LARGEST_GUESS = 0x1p48;
/* Noise alone can leave a useful guess with more residual than zero has, but not this much more. */
static const double WORST_GUESS = 4;

enum { USUAL_ITERATIONS = 12, MOST_RECALLED = 32 };

typedef struct {
    pic_solver base;
    pic_mg_system system;
    pic_mg_schedule schedule;
    double tolerance;
    bool is_singular, has_trend;
} multigrid;

/* What one solve knows so far. */
typedef struct {
    double offset;                   /* c, in V */
    double source_size, source_norm; /* of W q at the start: the largest, and the 2-norm */
    double size, norm;               /* the same of W r */
    double scale;                    /* of the V-cycle's copy of r */
    double trend_size, x_size;       /* the largest of z at the start, and of x */
    double curvature;                /* p A p; 0 if the next direction is to ignore p */
} progress;

#define PERFORM(mg, loop, ...)                                                                     \
    pic_mg_perform(&(mg)->schedule, loop, (pic_mg_arguments){__VA_ARGS__})

/* The power of two that brings `size` near 1. */
static double scale_for(double size)
{
    return ldexp(1, -(int)pic_max(ilogb(size), DBL_MIN_EXP));
}

/* A sum of squares has a limited range, outside which the largest term stands in for it. */
static double norm_from(double squares, double largest, double scale)
{
    return largest * scale > PIC_MG_NORM_SCALE
               ? largest
               : fmax(sqrt(fmax(squares, 0)) / PIC_MG_NORM_SCALE / scale, largest);
}

static void load(const multigrid *mg, pic_mg_loop loop, const pic_multifab *fab)
{
    PERFORM(mg, loop, .values = pic_bring_inward(&mg->system.layouts, fab));
}

static void clear_guess(const multigrid *mg)
{
    pic_device_clear(&mg->system.layouts.inner->device, mg->system.arrays.x,
                     mg->system.levels->half * 2 * sizeof(double));
}

/* Takes the offset out of q and x, or the mean out of q. It also shifts x so that it obeys Gauss's
 * law for the whole domain, and its trend so that it keeps that. `sizes` are those of W q, x and r.
 */
static pic_mg_result balance(multigrid *mg, pic_mg_result sizes, progress *now)
{
    const pic_mg_totals *totals = &mg->system.totals;
    const double scale = scale_for(sizes.largest[0]);
    if (!(sizes.largest[1] * scale < LARGEST_GUESS))
        clear_guess(mg);
    mg->has_trend &= sizes.largest[2] * scale < LARGEST_GUESS;
    const pic_mg_result sums = PERFORM(mg, PIC_MG_BALANCE, .scale = scale);
    pic_mg_arguments shift = {.scale = scale};
    if (mg->is_singular) {
        shift.factor = sums.sum[0] / totals->volume / scale;
    } else if (totals->weighted_sink > 0) { /* unless only a tiny b makes A definite */
        now->offset = shift.offset = sums.sum[1] / totals->weighted_sink / scale;
        shift.shift = sums.sum[0] / totals->sink / scale - now->offset;
        shift.trend_shift = mg->has_trend ? -sums.sum[2] / totals->sink / scale : 0;
    }
    sizes = pic_mg_perform(&mg->schedule, PIC_MG_SHIFT, shift);
    now->x_size = sizes.largest[1];
    now->trend_size = sizes.largest[2] * scale;
    return sizes;
}

/* Leaves source_size at 0 if only round-off remains of the right-hand side. */
static pic_status prepare_source(multigrid *mg, progress *now, pic_error *err)
{
    pic_mg_result sizes = PERFORM(mg, PIC_MG_WEIGH, 0);
    if (!isfinite(sizes.largest[0]))
        return pic_fail(err, PIC_ERR_NUMERICS,
                        "the charge density or a wall's value is not finite (NaN or infinite), so "
                        "multigrid cannot solve for the potential");
    const double negligible = sizes.largest[0] * DBL_EPSILON * (mg->is_singular ? 1 : DBL_EPSILON);
    /* The second time takes out the round-off of a mean that dwarfs the rest. */
    for (int k = 0; k < 1 + mg->is_singular && sizes.largest[0] > negligible; k++)
        sizes = balance(mg, sizes, now);
    now->source_size = sizes.largest[0] > negligible ? sizes.largest[0] : 0;
    return PIC_OK;
}

static void find_residual(const multigrid *mg, progress *now)
{
    now->scale = scale_for(now->source_size);
    const pic_mg_result r = PERFORM(mg, PIC_MG_RESIDUAL, .scale = now->scale);
    now->size = r.largest[0];
    now->norm = norm_from(r.sum[0], now->size, now->scale);
    now->source_norm = norm_from(r.sum[1], now->source_size, now->scale);
}

/* Moves x along p = z / z_size + of_last p, as far as lowers the error's energy most. Returns the
 * largest change. */
static double descend(const multigrid *mg, progress *now, double z_size, double of_last)
{
    const double scale = scale_for(now->size);
    const pic_mg_result p =
        PERFORM(mg, PIC_MG_PRODUCT, .scale = scale, .of_z = scale_for(z_size), .factor = of_last);
    now->curvature = p.sum[0];
    const double step = now->curvature > 0 ? p.sum[1] / now->curvature / scale : 0;
    const pic_mg_result r = PERFORM(mg, PIC_MG_ADVANCE, .scale = scale, .factor = step);
    now->scale = scale;
    now->size = r.largest[0];
    now->norm = norm_from(r.sum[0], now->size, scale);
    now->x_size = r.largest[1];
    return fabs(step) * p.largest[0];
}

/* A guess that is far worse than zero is dropped: its round-off could swamp a small solution. */
static void choose_start(const multigrid *mg, progress *now)
{
    find_residual(mg, now);
    if (!(now->norm < WORST_GUESS * now->source_norm)) {
        clear_guess(mg);
        find_residual(mg, now);
    } else if (mg->has_trend && now->size > 0 && now->trend_size > FLT_MIN) {
        descend(mg, now, now->trend_size, 0);
    }
    now->curvature = 0;
}

/* Each direction is made conjugate to the last one explicitly, which tolerates the V-cycle's
 * rounding (Notay, SIAM J. Sci. Comput. 22, 1444, 2000). Returns the largest change of x. */
static double iterate(const multigrid *mg, progress *now)
{
    const double scale = scale_for(now->size * now->scale);
    const pic_mg_result z = PERFORM(mg, PIC_MG_OVERLAP, .scale = scale);
    if (z.largest[0] == 0) { /* round-off is left only where a singular problem pins x */
        now->size = now->norm = 0;
        return 0;
    }
    const double overlap = z.sum[0] / scale * scale_for(z.largest[0]);
    return descend(mg, now, z.largest[0], now->curvature > 0 ? -overlap / now->curvature : 0);
}

/* Whether the residual has all but vanished, and would underflow in the V-cycle. */
static bool is_exact(const progress *now)
{
    return now->size * now->scale < 0x1p-90;
}

/* A solve that takes more than the usual iterations pauses between its advances, and small changes
 * then say little. So the more it takes, the more of its last changes count together. */
static double recent_change(const double changes[MOST_RECALLED], int iterations)
{
    double sum = 0;
    for (int k = 1; k <= MOST_RECALLED && 5 * k <= iterations - USUAL_ITERATIONS; k++)
        sum += changes[(iterations - k) % MOST_RECALLED];
    return sum;
}

static pic_status converge(multigrid *mg, progress *now, pic_error *err)
{
    const double aim = fmax(mg->tolerance, 4 * DBL_EPSILON);
    double error = INFINITY, changes[MOST_RECALLED];
    int iterations = 0;
    while (!is_exact(now) && isfinite(now->norm) && iterations < mg->base.most_iterations) {
        const double before = now->norm, change = iterate(mg, now);
        changes[iterations++ % MOST_RECALLED] = change;
        mg->base.iterations++;
        /* The next change would be smaller as the residual is, though seldom ten times smaller. */
        error = fmax(change * fmax(now->norm / before, 0.1), recent_change(changes, iterations)) /
                now->x_size;
        if (now->norm <= aim * now->source_norm && error <= aim)
            return PIC_OK;
    }
    if (is_exact(now))
        return PIC_OK;
    return pic_fail(err, PIC_ERR_NUMERICS,
                    "multigrid did not converge: after %d iteration%s, the relative residual is "
                    "%.3g, and the potential's relative error about %.3g; solver.tolerance is "
                    "%.3g, and solver.max_iterations %d",
                    iterations, iterations == 1 ? "" : "s", now->norm / now->source_norm, error,
                    mg->tolerance, mg->base.most_iterations);
}

static double mean_of_solution(const multigrid *mg, const progress *now)
{
    const double scale = scale_for(fmax(now->x_size, now->source_size));
    return PERFORM(mg, PIC_MG_MEAN, .scale = scale, .factor = 1 / mg->system.totals.volume).sum[0] /
           scale;
}

static pic_status solve(pic_solver *self, const pic_multifab *rhs, const pic_multifab *phi,
                        pic_error *err)
{
    multigrid *mg = (multigrid *)self;
    progress now = {0};
    load(mg, PIC_MG_LOAD_SOURCE, rhs);
    PIC_TRY(prepare_source(mg, &now, err));
    if (now.source_size > 0)
        choose_start(mg, &now);
    else
        clear_guess(mg);
    mg->has_trend = false;
    PIC_TRY(converge(mg, &now, err));
    const pic_solver_layout *layouts = &mg->system.layouts;
    PERFORM(mg, PIC_MG_STORE, .values = pic_inner_values(layouts, phi),
            .shift = mg->is_singular ? -mean_of_solution(mg, &now) : now.offset);
    pic_send_outward(layouts, phi);
    return PIC_OK;
}

static void start_from(pic_solver *self, const pic_multifab *phi, const pic_multifab *earlier)
{
    multigrid *mg = (multigrid *)self;
    load(mg, PIC_MG_LOAD_GUESS, phi);
    load(mg, PIC_MG_LOAD_TREND, earlier);
    mg->has_trend = true;
}

static void destroy(pic_solver *self)
{
    multigrid *mg = (multigrid *)self;
    pic_mg_schedule_destroy(&mg->schedule);
    pic_mg_system_destroy(&mg->system);
    free(mg);
}

pic_status pic_multigrid_create(const pic_layout *layout, const pic_operator *op, double tolerance,
                                pic_solver **out, pic_error *err)
{
    *out = NULL;
    multigrid *mg = pic_alloc(1, sizeof *mg, err);
    if (pic_agree(layout->comm, err) != PIC_OK || !mg) {
        free(mg);
        return err->status;
    }
    mg->base = (pic_solver){.method = "PCG with a V-cycle",
                            .most_iterations = 800,
                            .solve = solve,
                            .start_from = start_from,
                            .destroy = destroy};
    mg->tolerance = tolerance;
    mg->is_singular = pic_operator_is_singular(op);
    if (pic_mg_system_create(&mg->system, layout, op, err) == PIC_OK)
        pic_mg_schedule_create(&mg->schedule, &mg->system, err);
    if (pic_agree(layout->comm, err) == PIC_OK)
        *out = &mg->base;
    else
        destroy(&mg->base);
    return err->status;
}
