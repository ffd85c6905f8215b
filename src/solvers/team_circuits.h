/* One team solves the circuits between two stages of the field, which saves a launch. */
#pragma once

#include "core/team.h"
#include "solvers/circuit_equations.h"
#include "solvers/electrostatics_nodes.h"

enum { PIC_CONTACT_SLICES = 64 };

/** Team-local. */
typedef struct {
    double largest[PIC_CONTACT_SLICES];
    pic_contact_sum sums[PIC_CONTACT_SLICES];
    double rows[PIC_MOST_TEAM_CIRCUITS * (PIC_MOST_TEAM_CIRCUITS + 1)];
} pic_circuit_memory;

/** Leaves the slices of one reading in `sums`. */
PIC_INLINE void pic_team_sum_contacts(pic_circuit_memory *memory, const pic_contacts *contacts,
                                      int reading)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int slice = thread; slice < PIC_CONTACT_SLICES; slice += threads) {
        double largest = 0;
        for (int64_t k = slice; k < contacts->count; k += PIC_CONTACT_SLICES)
            largest = pic_larger(
                largest, contacts->device_list[k].reading == reading ? contacts->terms[k] : 0);
        memory->largest[slice] = largest;
    }
#pragma omp barrier
    for (int slice = thread; slice < PIC_CONTACT_SLICES; slice += threads) {
        double largest = 0;
        pic_contact_sum sum = {0};
        for (int k = 0; k < PIC_CONTACT_SLICES; k++)
            largest = pic_larger(largest, memory->largest[k]);
        for (int64_t k = slice; k < contacts->count; k += PIC_CONTACT_SLICES)
            if (contacts->device_list[k].reading == reading)
                pic_add_contact_term(&sum, contacts->terms[k], largest);
        memory->sums[slice] = sum;
    }
#pragma omp barrier
}

/** Sets the changes for the next stage, and the readings for the host. All threads must call it. */
PIC_INLINE void pic_team_solve_circuits(pic_circuit_memory *memory, const pic_field_nodes *f)
{
    const int thread = omp_get_thread_num(), count = f->circuits, width = count + 1;
    for (int k = thread; k < count * width; k += omp_get_num_threads())
        memory->rows[k] = f->equations.rows[k];
    for (int k = 0; k < count; k++) {
        pic_team_sum_contacts(memory, &f->circuit_contacts, k);
        if (thread > 0)
            continue;
        pic_contact_sum sum = {0};
        for (int slice = 0; slice < PIC_CONTACT_SLICES; slice++) {
            sum.high += memory->sums[slice].high;
            sum.low += memory->sums[slice].low;
        }
        f->equations.readings[k] = sum.high + sum.low;
        memory->rows[k * width + count] =
            pic_right_side(&f->equations.sides[k], sum.high + sum.low);
    }
    if (thread == 0)
        pic_solve_circuits(memory->rows, count, f->changes);
}
