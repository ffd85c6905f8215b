/* Binary Coulomb collisions.
 *
 * The particles of a cell are paired as by Takizuka and Abe (J. Comput. Phys. 25, 205, 1977), and
 * each pair turns once in its centre-of-mass frame, by an angle that stands for many small ones
 * (Nanbu, Phys. Rev. E 55, 4642, 1997; Perez et al., Phys. Plasmas 19, 083104, 2012).
 *
 * A pair that meets with probability 1/N scatters as in a density N max(w1, w2)/V, and its heavier
 * particle takes part with probability min(w1, w2)/max(w1, w2). Each particle then feels every
 * other at that one's own weight (Higginson, Holod and Link, J. Comput. Phys. 413, 109450, 2020).
 * Unequal weights conserve momentum and energy on average, and a cell that is full enough takes
 * back the rest. */
#include "pairs/crowd.h"
#include "pairs/pairs.h"

#define HBAR 1.054571817e-34 /* J s */
#define LEAST_COULOMB_LOG 2.0

/* A species takes back an excess if it outweighs the cell's heaviest particle this many times. The
 * shape of its distribution is disturbed by about one part in that number. */
#define LEAST_BALLAST 16

/* In (kg m/s)^2: a pair with less has no relative motion to turn. */
#define LEAST_MOMENTUM2 1e-180

/* One cell's collisions. */
typedef struct {
    const pic_pairing *pairing;
    double strength; /* (q1 q2)^2 ln(Lambda) dt/(4 pi eps0^2 V) */
    bool has_excess;
    pic_excess excess;
    pic_pair_tally *tally;
} encounters;

/* e^y - 1 for y >= 0, such that e^-y is right to 1e-3: a series for y/4, and two doublings. */
PIC_INLINE double exp_less_one(double y)
{
    const double x = y < 100 ? y / 4 : 25;
    double grown = x * ((1 + x / 2) + x * x * (1. / 6 + x * (1. / 24)));
    grown *= 2 + grown;
    return grown * (2 + grown);
}

/* The change of a momentum p of length `size`, for the scattering parameter s. With
 * cos^2(theta/2) = U^tanh(s/2) for a uniform U, the mean of cos(theta) is e^-s, as in Nanbu's law.
 * Like that, it is Gaussian for small s and isotropic for large, but it needs no root finding. */
PIC_INLINE void deflect(const double p[3], double size, double s, pic_words words, double change[3])
{
    const double grown = exp_less_one(s);
    const double tan2 = exp_less_one(-pic_log(pic_uniform(words.v[0])) * grown / (2 + grown));
    const double cos2 = 1 / (1 + tan2); /* both of theta/2 */
    const double versine = 2 * tan2 * cos2, sine = 2 * __builtin_sqrt(tan2) * cos2;

    /* Across z, then reflected by the mirror that takes z to the line of p. */
    double x, y;
    pic_circle(words.v[1], &x, &y);
    const double mirror[3] = {p[0], p[1], p[2] + (p[2] < 0 ? -size : size)};
    const double depth = (x * p[0] + y * p[1]) / __builtin_fabs(mirror[2]);
    const double across[3] = {x * size, y * size, 0};
    for (int a = 0; a < 3; a++)
        change[a] = sine * (across[a] - depth * mirror[a]) - versine * p[a];
}

PIC_INLINE void count_pair(encounters *cell, double s)
{
    cell->tally->pairs++;
    cell->tally->saturated += s > 1;
}

/* Collides particle i of one side with j of the other. They meet with probability 1/`odds`. */
PIC_INLINE void collide(encounters *cell, const pic_side *one, int64_t i, const pic_side *other,
                        int64_t j, double odds)
{
    double u1[3], u2[3], change[3], kick[3];
    pic_get_velocity(one, i, u1);
    pic_get_velocity(other, j, u2);
    const pic_pair_frame frame =
        pic_frame_of(one->mass, u1, other->mass, u2, cell->pairing->per_c2);
    const double p2 = pic_square(frame.momentum), p = __builtin_sqrt(p2);
    if (p2 < LEAST_MOMENTUM2)
        return;
    const double w1 = one->group->weight[i], w2 = other->group->weight[j];
    const double heavier = w1 > w2 ? w1 : w2;
    const double s = cell->strength * odds * heavier * frame.flux * frame.relative_gamma *
                     (one->mass * other->mass / frame.mass) / (p2 * p);
    count_pair(cell, s);
    const pic_words words = pic_pair_random(cell->pairing, one, i, PIC_RANDOM_COULOMB);
    deflect(frame.momentum, p, s, words, change);
    pic_stretch(&frame, change);

    const double chance = pic_uniform(words.v[2]) * heavier;
    double surplus = 0; /* the weight that gains `change`, less that which loses it */
    if (chance < w2) {
        for (int a = 0; a < 3; a++)
            kick[a] = change[a] * (1 / one->mass);
        pic_kick(cell->pairing, one, i, u1, kick);
        surplus += w1;
    }
    if (chance < w1) {
        for (int a = 0; a < 3; a++)
            kick[a] = change[a] * (-1 / other->mass);
        pic_kick(cell->pairing, other, j, u2, kick);
        surplus -= w2;
    }
    cell->has_excess |= surplus != 0;
    cell->excess.energy += surplus * pic_dot(frame.velocity, change);
    for (int a = 0; a < 3; a++)
        cell->excess.momentum[a] += surplus * change[a];
}

/* Within a species, neighbours pair. With an odd count the first three make three pairs. */
PIC_INLINE void collide_within(encounters *cell, const pic_crowd *crowd)
{
    const int64_t trio = crowd->count % 2 ? 3 : 0;
    for (int64_t k = 0; k < crowd->count; k += k < trio ? 1 : 2)
        collide(cell, crowd->side, crowd->index[k], crowd->side,
                crowd->index[k + 1 == trio ? 0 : k + 1],
                (k < trio ? 0.5 : 1) * (double)(crowd->count - 1));
}

/* Each of the more numerous meets one of the fewer, which are reused in rotation. */
PIC_INLINE void collide_between(encounters *cell, const pic_crowd *more, const pic_crowd *fewer)
{
    for (int64_t k = 0, turn = 0; k < more->count; k++) {
        collide(cell, more->side, more->index[k], fewer->side, fewer->index[turn],
                (double)fewer->count);
        turn = turn + 1 < fewer->count ? turn + 1 : 0;
    }
}

/* Scatterers of this total weight, at rest and infinitely massive, only turn a velocity. */
PIC_INLINE void collide_with_fixed(encounters *cell, const pic_crowd *crowd, double weight)
{
    const pic_side *side = crowd->side;
    for (int64_t k = 0; k < crowd->count; k++) {
        const int64_t i = crowd->index[k];
        double u[3], kick[3];
        pic_get_velocity(side, i, u);
        const double u2 = pic_square(u), speed = __builtin_sqrt(u2);
        const double p2 = side->mass * side->mass * u2;
        if (p2 < LEAST_MOMENTUM2)
            continue;
        const double s =
            cell->strength * weight * pic_gamma(u2, cell->pairing->per_c2) / (p2 * speed);
        count_pair(cell, s);
        deflect(u, speed, s, pic_pair_random(cell->pairing, side, i, PIC_RANDOM_COULOMB), kick);
        pic_kick(cell->pairing, side, i, u, kick);
    }
}

/* ln(Lambda) = ln(lambda/b), where G^2 is the mean of |u1 - u2|^2 over the cell's pairs, and g is
 * the true speed that goes with G:
 *   lambda^2 = g^2/(3 (omega1^2 + omega2^2)), from the plasma frequencies of the two sides. Within
 *     a species, and for electrons among ions, that is the Debye length of the one that moves
 * faster. b = max(|q1 q2|/(4 pi eps0 mu G g), hbar/(2 mu G)), for the reduced mass mu. */
PIC_INLINE double coulomb_log_of(const pic_pairing *pairing, const pic_survey survey[2])
{
    double mean_square = 0, drift[3] = {0}, omega2 = 0, per_mu = 0;
    for (int k = 0; k < 2; k++) {
        const pic_side *side = &pairing->side[k];
        if (!side->rules->push_every)
            continue;
        mean_square += survey[k].variance;
        for (int a = 0; a < 3; a++)
            drift[a] += k ? -survey[k].mean[a] : survey[k].mean[a];
        omega2 += survey[k].weight * pairing->per_volume * side->charge * side->charge /
                  (PIC_EPS0 * side->mass);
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
                             pic_pair_tally *tally)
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
    encounters cell = {.pairing = pairing,
                       .strength =
                           charges * charges / (4 * PIC_PI) * pairing->dt * pairing->per_volume *
                           (coulomb_log > 0 ? coulomb_log : coulomb_log_of(pairing, survey)),
                       .tally = tally};
    if (!side[0].rules->push_every || !side[1].rules->push_every) {
        const int moving = !side[0].rules->push_every;
        collide_with_fixed(&cell, &crowd[moving], survey[!moving].weight);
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
        for (int64_t k = first; k < pic_min(first + run, cells); k++)
            collide_cell(&pairing, coulomb_log, k, &tally);
        pic_hand_in(shared, &tally);
    }
    return PIC_OK;
}
