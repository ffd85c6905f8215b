#include "diagnostics/meters.h"

#include <math.h>

#include "solvers/contacts.h"

bool pic_is_conductor(const pic_model *model, int surface)
{
    return model->field.solver != PIC_SOLVER_NONE && surface < pic_meter_count(model) &&
           (surface >= PIC_WALLS ||
            (pic_is_wall(&model->grid, surface) && model->grid.wall[surface] == PIC_DIRICHLET));
}

bool pic_has_one_potential(const pic_model *model, int surface)
{
    return pic_is_conductor(model, surface) &&
           (surface >= PIC_WALLS || !model->field.wall[surface] ||
            !(pic_expression_variables(model->field.wall[surface]) & PIC_VAR_POSITION));
}

void pic_read_meters(pic_meter *meters, const pic_simulation *sim)
{
    const pic_model *model = sim->model;
    const double step = (double)sim->step + 1;
    double charges[PIC_MOST_READINGS];
    if (!sim->es.terminals.readings)
        return;
    pic_read_terminals(&sim->es, charges);
    for (int surface = 0; surface < pic_meter_count(model); surface++) {
        const pic_meter last = meters[surface];
        if (!pic_is_conductor(model, surface) || last.step == step)
            continue;
        pic_meter *now = &meters[surface];
        *now = (pic_meter){
            .step = step,
            .potential =
                pic_has_one_potential(model, surface) ? *pic_potential_of(&sim->es, surface) : 0,
            .charge = charges[surface],
            .supplied = charges[surface] - pic_collected_charge(&sim->advance, surface)};
        if (step - last.step != (double)model->field.every || last.step == 0) {
            now->current = sim->step ? NAN : 0;
            continue;
        }
        now->current = (now->supplied - last.supplied) * model->field.transverse_size /
                       ((step - last.step) * model->dt);
        now->mean_potential = 0.5 * (now->potential + last.potential);
    }
}
