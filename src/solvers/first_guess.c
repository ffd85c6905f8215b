#include "solvers/first_guess.h"

void pic_advance_first_guess(pic_solver *solver, const pic_multifab *phi,
                             const pic_multifab *earlier)
{
    if (!solver->start_from)
        return;
    if (!solver->remembers)
        solver->start_from(solver, phi, earlier);
    const int64_t nodes = phi->layout->shape.nodes;
    const double *from = phi->values;
    double *to = earlier->values;
    PIC_KERNEL(&phi->layout->device, nodes, from, to)
    for (int64_t index = 0; index < nodes; index++)
        to[index] = from[index];
}

void pic_resume_first_guess(pic_solver *solver, const pic_multifab *phi,
                            const pic_multifab *earlier)
{
    if (solver->remembers)
        solver->start_from(solver, phi, earlier);
}
