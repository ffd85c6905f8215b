/* Each stage works on a run of nodes: one node for a device's thread, and many for a host's, where
 * the inner loops become vector loops. */
#include "solvers/electrostatics_stages.h"

#include "fields/halo.h"
#include "solvers/columns.h"

enum { RUN = PIC_OFFLOAD ? 1 : 256, MOST_FUSED_NODES = 16384 };

PIC_INLINE void charge_run(const pic_field_nodes *restrict f, int64_t first, int64_t step,
                           bool all_afresh, bool solves)
{
    const int count = (int)pic_min(RUN, f->shape.nodes - first);
    double charge[RUN];
    for (int k = 0; k < count; k++)
        charge[k] = 0;
    for (int s = 0; s < f->species; s++) {
        const pic_charge_source source = f->sources[s];
        const bool afresh = all_afresh || pic_was_pushed(source.push_every, step);
        uint64_t *restrict incoming = f->incoming + s * f->shape.nodes + first;
        uint64_t *restrict held = f->held + s * f->shape.nodes + first;
        for (int k = 0; k < count; k++) {
            pic_hold_deposit(&incoming[k], &held[k], afresh);
            charge[k] += pic_charge_of(&source, held[k]);
        }
    }
    for (int k = 0; solves && k < count; k++)
        pic_set_source(f, first + k, charge[k]);
}

PIC_INLINE void potential_run(const pic_field_nodes *restrict f, int64_t first)
{
    const int64_t end = pic_min(first + RUN, f->shape.nodes);
    for (int64_t index = first; index < end; index++)
        f->phi[index] = pic_solved_potential(f, index);
}

PIC_INLINE void field_run(const pic_field_nodes *restrict f, int64_t first, int64_t step,
                          bool solves, bool sums, bool from_solver, int dims)
{
    if (from_solver)
        potential_run(f, first);
    const int64_t end = pic_min(first + RUN, f->shape.nodes), width = pic_vector_width(dims);
    for (int64_t index = first; solves && index < end; index++)
        pic_set_field(f, index, dims, from_solver);
    for (int s = 0; sums && s < f->species; s++) {
        const pic_charge_source source = f->sources[s];
        const bool afresh = pic_was_pushed(source.push_every, step);
        for (int64_t k = first * width; source.field_sum && k < end * width; k++)
            pic_sum_field(&source.field_sum[k], f->field[k], afresh);
    }
}

void pic_stage_charge(const pic_electrostatics *es, pic_field_turn turn)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes, step = turn.step;
    const bool all_afresh = turn.all_afresh, solves = turn.solves;
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t first = 0; first < nodes; first += RUN)
        charge_run(f, first, step, all_afresh, solves);
}

void pic_stage_potential(const pic_electrostatics *es)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes;
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t first = 0; first < nodes; first += RUN)
        potential_run(f, first);
}

void pic_stage_field(const pic_electrostatics *es, pic_field_turn turn)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes, step = turn.step;
    const bool solves = turn.solves, sums = turn.sums;
    const int dims = es->layout->shape.boxes.grid.dims;
    const bool from_solver = turn.from_solver;
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t first = 0; first < nodes; first += RUN) {
        if (dims == 1)
            field_run(f, first, step, solves, sums, PIC_OFFLOAD && from_solver, 1);
        else if (dims == 2)
            field_run(f, first, step, solves, sums, PIC_OFFLOAD && from_solver, 2);
        else
            field_run(f, first, step, solves, sums, PIC_OFFLOAD && from_solver, 3);
    }
}

bool pic_stages_fuse(const pic_electrostatics *es)
{
    return !es->layout->device.is_host && es->solver && es->solver->line &&
           es->layout->shape.nodes <= MOST_FUSED_NODES;
}

void pic_stage_all(const pic_electrostatics *es, pic_field_turn turn)
{
    const pic_field_nodes *f = es->device_nodes;
    const pic_columns *line = es->solver->line;
    const pic_node_pair *pairs = es->layout->halo->pairs;
    const int64_t nodes = es->layout->shape.nodes, pair_count = es->layout->halo->pair_count;
    const int64_t step = turn.step;
    const bool all_afresh = turn.all_afresh, solves = turn.solves, sums = turn.sums;
#if PIC_OFFLOAD
#pragma omp target parallel device(es->layout->device.id) is_device_ptr(f, line, pairs)
#endif
    {
#pragma omp for
        for (int64_t k = 0; k < pair_count; k++)
            for (int s = 0; s < f->species; s++)
                pic_sum_pair(f->incoming + s * nodes, pairs[k]);
#pragma omp for
        for (int64_t first = 0; first < nodes; first += RUN)
            charge_run(f, first, step, all_afresh, solves);
        if (solves) {
#pragma omp for
            for (int column = 0; column < 1; column++)
                pic_columns_solve(line, f->vector, column);
#pragma omp for
            for (int64_t first = 0; first < nodes; first += RUN)
                potential_run(f, first);
        }
#pragma omp for nowait
        for (int64_t first = 0; first < nodes; first += RUN)
            field_run(f, first, step, solves, sums, false, 1);
    }
}
