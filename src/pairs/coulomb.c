/* Binary Coulomb collisions.
 *
 * The particles of a cell are paired as by Takizuka and Abe (J. Comput. Phys. 25, 205, 1977).
 * A pair that meets with probability 1/N scatters as in a density N max(w1, w2)/V, and its heavier
 * particle takes part with probability min(w1, w2)/max(w1, w2). Each particle then feels every
 * other at that one's own weight (Higginson, Holod and Link, J. Comput. Phys. 413, 109450, 2020).
 * Unequal weights conserve momentum and energy on average, and a cell that is full enough takes
 * back the rest. */
#include "pairs/crowd.h"
#include "pairs/deflection.h"
#include "pairs/pairs.h"

#define HBAR 1.054571817e-34 /* J s */
#define LEAST_COULOMB_LOG 2.0

/* A species takes back an excess if it outweighs the cell's heaviest particle this many times. The
 * shape of its distribution is disturbed by about one part in that number. */
#define LEAST_BALLAST 16

/* A ratio of masses at which recoil is below round-off. */
#define IMMOVABLE 0x1p80

/* One cell's collisions. */
typedef struct {
    const pic_pairing *pairing;
    double strength; /* (q1 q2)^2 ln(Lambda) dt/(4 pi eps0^2 V) */
    bool has_excess;
    pic_excess excess;
    pic_pair_tally *tally;
    pic_pair_batch *batch;
} encounters;

PIC_INLINE void kick(const encounters *cell, int k, const pic_side *side, int64_t i,
                     const double u[3][PIC_PAIR_BATCH], double per_mass)
{
    const double(*momentum)[PIC_PAIR_BATCH] = cell->batch->momentum;
    pic_kick(cell->pairing, side, i, (double[]){u[0][k], u[1][k], u[2][k]},
             (double[]){momentum[0][k] * per_mass, momentum[1][k] * per_mass,
                        momentum[2][k] * per_mass});
}

/* Gives pair k's particles what it has exchanged. */
PIC_INLINE void exchange(encounters *cell, int k, const pic_side *one, int64_t i,
                         const pic_side *other, int64_t j)
{
    const pic_pair_batch *batch = cell->batch;
    const double w1 = one->group->weight[i], w2 = other->group->weight[j];
    const double chance = batch->uniform[k] * (w1 > w2 ? w1 : w2);
    double surplus = 0; /* the weight that gains, less that which loses */
    if (chance < w2) {
        kick(cell, k, one, i, batch->u1, 1 / one->mass);
        surplus += w1;
    }
    if (chance < w1) {
        kick(cell, k, other, j, batch->u2, -1 / other->mass);
        surplus -= w2;
    }
    if (surplus == 0)
        return;
    cell->has_excess = true;
    cell->excess.energy += surplus * batch->energy[k];
    for (int a = 0; a < 3; a++)
        cell->excess.momentum[a] += surplus * batch->momentum[a][k];
}

/* Collides particles i[k] of one side with j[k] of the other, which are all different. Such a pair
 * meets with probability 1/`odds`. Without `other`, they meet fixed scatterers of weight `odds`. */
PIC_INLINE void collide_batch(encounters *cell, const pic_side *one, const uint32_t *i,
                              const pic_side *other, const uint32_t *j, int count, double odds)
{
    pic_pair_batch *batch = cell->batch;
    for (int k = 0; k < count; k++) {
        for (int a = 0; a < 3; a++) {
            batch->u1[a][k] = one->group->v[a][i[k]];
            batch->u2[a][k] = other ? other->group->v[a][j[k]] : 0;
        }
        const double w1 = one->group->weight[i[k]], w2 = other ? other->group->weight[j[k]] : 1;
        batch->strength[k] = cell->strength * odds * (other && w1 > w2 ? w1 : w2);
        batch->id[k] = one->group->id[i[k]];
    }
    const double other_mass = other ? other->mass : IMMOVABLE * one->mass;
    if (cell->pairing->per_c2 > 0)
        pic_deflect_batch(batch, count, cell->pairing->dice, one->mass, other_mass, true);
    else
        pic_deflect_batch(batch, count, cell->pairing->dice, one->mass, other_mass, false);
    for (int k = 0; k < count; k++) {
        if (batch->s[k] == 0)
            continue;
        cell->tally->pairs++;
        cell->tally->saturated += batch->s[k] > 1;
        if (other)
            exchange(cell, k, one, i[k], other, j[k]);
        else
            kick(cell, k, one, i[k], batch->u1, 1 / one->mass);
    }
}

/* The same for any number. */
static void collide(encounters *cell, const pic_side *one, const uint32_t *i, const pic_side *other,
                    const uint32_t *j, int64_t count, double odds)
{
    for (int64_t k = 0; k < count; k += PIC_PAIR_BATCH)
        collide_batch(cell, one, i + k, other, other ? j + k : NULL,
                      (int)pic_min(count - k, PIC_PAIR_BATCH), odds);
}

/* Within a species, one half meets the other. Of an odd count, three make three pairs first. */
PIC_INLINE void collide_within(encounters *cell, const pic_crowd *crowd)
{
    const pic_side *side = crowd->side;
    const uint32_t *index = crowd->index;
    const int64_t trio = crowd->count % 2 ? 3 : 0, half = (crowd->count - trio) / 2;
    const double others = (double)(crowd->count - 1);
    for (int64_t k = 0; k < trio; k++)
        collide(cell, side, index + k, side, index + (k + 1) % 3, 1, others / 2);
    collide(cell, side, index + trio, side, index + trio + half, half, others);
}

/* Each of the more numerous meets one of the fewer, which are reused in rotation. */
PIC_INLINE void collide_between(encounters *cell, const pic_crowd *more, const pic_crowd *fewer)
{
    for (int64_t k = 0; k < more->count; k += fewer->count)
        collide(cell, more->side, more->index + k, fewer->side, fewer->index,
                pic_min(more->count - k, fewer->count), (double)fewer->count);
}

/* ln(Lambda) = ln(lambda/b), where G^2 is the mean of |u1 - u2|^2 over the cell's pairs, and g is
 * the true speed that goes with G:
 *   lambda^2 = g^2/(3 (omega1^2 + omega2^2)), from the plasma frequencies of the two sides. Within
 *     a species, and for electrons among ions, that is the Debye length of the one that moves
 * faster. b = max(|q1 q2|/(4 pi eps0 mu G g), hbar/(2 mu G)), for the reduced mass mu. */
PIC_INLINE double coulomb_log_of(const pic_pairing *pairing, const pic_survey survey[2],
                                 double per_volume)
{
    double mean_square = 0, drift[3] = {0}, omega2 = 0, per_mu = 0;
    for (int k = 0; k < 2; k++) {
        const pic_side *side = &pairing->side[k];
        if (!side->rules->push_every)
            continue;
        mean_square += survey[k].variance;
        for (int a = 0; a < 3; a++)
            drift[a] += k ? -survey[k].mean[a] : survey[k].mean[a];
        omega2 +=
            survey[k].weight * per_volume * side->charge * side->charge / (PIC_EPS0 * side->mass);
        per_mu += 1 / side->mass;
    }
    mean_square += pic_square(drift);
    if (pairing->side[0].species == pairing->side[1].species) /* none pairs with itself */
        mean_square *= survey[0].weight * survey[0].weight / (2 * survey[0].pair_weight);
    if (!(mean_square > 0))
        return LEAST_COULOMB_LOG;

    const double g2 = mean_square / (1 + mean_square * pairing->per_c2);
    const double coupling =
        pairing->side[0].charge * pairing->side[1].charge / (4 * PIC_PI * PIC_EPS0);
    const double classical = coupling * coupling / g2, quantum = HBAR * HBAR / 4; /* (b mu G)^2 */
    const double b2 = (classical > quantum ? classical : quantum) * per_mu * per_mu / mean_square;
    const double ratio2 = g2 / (3 * omega2 * b2);
    const double log = ratio2 > 1 ? pic_log(ratio2) / 2 : 0;
    return log > LEAST_COULOMB_LOG ? log : LEAST_COULOMB_LOG;
}

PIC_INLINE void collide_cell(const pic_pairing *pairing, double coulomb_log, int64_t k,
                             pic_pair_batch *batch, pic_pair_tally *tally)
{
    const pic_side *side = pairing->side;
    const bool is_like = side[0].species == side[1].species;
    if (pic_count_in(&side[0], k) < 1 + is_like || !pic_count_in(&side[1], k))
        return;
    pic_crowd crowd[2];
    pic_survey survey[2];
    crowd[0] = pic_shuffled_crowd(&side[0], k);
    crowd[1] = is_like ? crowd[0] : pic_shuffled_crowd(&side[1], k);
    survey[0] = pic_survey_of(&crowd[0]);
    survey[1] = is_like ? survey[0] : pic_survey_of(&crowd[1]);

    const double charges = side[0].charge * side[1].charge / PIC_EPS0;
    const double per_volume = pic_per_volume(pairing, k);
    encounters cell = {
        .pairing = pairing,
        .strength = charges * charges / (4 * PIC_PI) * pairing->dt * per_volume *
                    (coulomb_log > 0 ? coulomb_log : coulomb_log_of(pairing, survey, per_volume)),
        .tally = tally,
        .batch = batch};
    if (!side[0].rules->push_every || !side[1].rules->push_every) {
        const int moving = !side[0].rules->push_every;
        collide(&cell, &side[moving], crowd[moving].index, NULL, NULL, crowd[moving].count,
                survey[!moving].weight);
    } else if (is_like) {
        collide_within(&cell, &crowd[0]);
    } else {
        const int more = crowd[1].count > crowd[0].count;
        collide_between(&cell, &crowd[more], &crowd[!more]);
    }

    /* The denser species takes back all of the excess. The other is then left as it scattered, so
     * the mean exchange of momentum and energy between the two stays exactly as it was. */
    const int denser = survey[1].weight > survey[0].weight;
    const double heaviest = survey[survey[1].heaviest > survey[0].heaviest].heaviest;
    if (cell.has_excess && survey[denser].weight >= LEAST_BALLAST * heaviest)
        pic_take_back(pairing, &crowd[denser], &cell.excess);
}

pic_status pic_coulomb(pic_pair_work *work, const pic_process *process, pic_error *err)
{
    pic_pairing pairing;
    PIC_TRY(pic_pairing_prepare(&pairing, work, process, err));
    pic_pair_tally *shared = pairing.tally;
    const double coulomb_log = process->coulomb_log;
    const int64_t cells = pairing.cells, run = pairing.run;
    PIC_KERNEL(&work->advance->particles->layout->device, 8 * pairing.particles, shared)
    for (int64_t first = 0; first < cells; first += run) {
        pic_pair_tally tally = {0};
        _Alignas(8 * PIC_PAIR_VECTOR) pic_pair_batch batch = {0};
        for (int64_t k = first; k < pic_min(first + run, cells); k++)
            collide_cell(&pairing, coulomb_log, k, &batch, &tally);
        pic_hand_in(shared, &tally);
    }
    return PIC_OK;
}
