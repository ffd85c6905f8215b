/* A gas's density and temperature on the nodes. */
#include <math.h>
#include <stdlib.h>

#include "collisions/target.h"
#include "fields/sample.h"

bool pic_gas_varies(const pic_gas *gas)
{
    return pic_expression_variables(gas->amount) ||
           pic_expression_variables(gas->temperature_formula);
}

static double sample(const pic_expression *formula, const pic_grid *grid, const int node[3],
                     pic_error *err)
{
    const double value = pic_sample_node(formula, grid, node, 0, err);
    if (value < 0)
        pic_fail(err, PIC_ERR_INPUT, "%s: is %g at node (%d, %d, %d), but must not be negative",
                 pic_expression_origin(formula), value, node[0], node[1], node[2]);
    return value;
}

/* False for a ghost outside the grid. */
static bool state_at(const pic_gas *gas, const pic_shape *shape, int64_t index,
                     double state[PIC_GAS_WIDTH], pic_error *err)
{
    const pic_grid *grid = &shape->boxes.grid;
    int node[3];
    pic_node_at(shape, index, node);
    for (int axis = 0; axis < grid->dims; axis++)
        if (node[axis] < 0 || node[axis] > grid->cells[axis])
            return false;
    const double amount = sample(gas->amount, grid, node, err);
    const double temperature = sample(gas->temperature_formula, grid, node, err);
    if (gas->is_pressure && temperature == 0)
        pic_fail(err, PIC_ERR_INPUT, "%s: needs a temperature above 0; give a density",
                 pic_expression_origin(gas->amount));
    state[PIC_GAS_DENSITY] = gas->is_pressure ? amount / (PIC_K_B * temperature) : amount;
    state[PIC_GAS_TEMPERATURE] = temperature;
    return true;
}

pic_status pic_survey_gas(pic_gas *gas, MPI_Comm comm, const pic_shape *shape, pic_error *err)
{
    double most[3] = {0, 0, -INFINITY}, state[PIC_GAS_WIDTH];
    for (int64_t index = 0; index < shape->nodes && !err->status; index++) {
        if (!state_at(gas, shape, index, state, err))
            continue;
        most[0] = fmax(most[0], state[PIC_GAS_DENSITY]);
        most[1] = fmax(most[1], state[PIC_GAS_TEMPERATURE]);
        most[2] = fmax(most[2], -state[PIC_GAS_TEMPERATURE]);
        if (!pic_gas_varies(gas))
            break;
    }
    MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_DOUBLE, MPI_MAX, comm);
    gas->density = most[0];
    gas->temperature = most[1];
    gas->coldest = -most[2];
    return pic_agree(comm, err);
}

const double *pic_gas_profile(const pic_gas *gas, const pic_layout *layout, pic_error *err)
{
    if (!pic_gas_varies(gas))
        return NULL;
    const pic_shape *shape = &layout->shape;
    double *values = pic_alloc(shape->nodes, PIC_GAS_WIDTH * sizeof *values, err);
    for (int64_t index = 0; values && index < shape->nodes; index++) {
        double *state = &values[PIC_GAS_WIDTH * index];
        state_at(gas, shape, index, state, err);
        state[PIC_GAS_DENSITY] /= gas->density > 0 ? gas->density : 1;
        state[PIC_GAS_TEMPERATURE] /= gas->temperature > 0 ? gas->temperature : 1;
    }
    const double *profile = values ? pic_device_clone(&layout->device, values, shape->nodes,
                                                      PIC_GAS_WIDTH * sizeof *values, err)
                                   : NULL;
    free(values);
    return profile;
}
