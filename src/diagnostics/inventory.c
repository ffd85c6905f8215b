#include "diagnostics/inventory.h"

#include "particles/centred.h"

static int64_t traffic_size(const pic_model *model)
{
    return (int64_t)(sizeof(pic_traffic) / sizeof(double)) * model->species_count *
           pic_surface_count(&model->geometry);
}

int64_t pic_stock_size(const pic_model *model)
{
    return 1 + 2 * model->species_count + model->chemistry.process_count + model->source_count +
           traffic_size(model);
}

pic_stock pic_stock_in(double *list, const pic_model *model)
{
    pic_stock stock = {.number = list + 1};
    stock.field_energy = list;
    stock.energy = stock.number + model->species_count;
    stock.events = stock.energy + model->species_count;
    stock.made = stock.events + model->chemistry.process_count;
    stock.traffic = (pic_traffic *)(stock.made + model->source_count);
    return stock;
}

pic_status pic_take_stock(double *list, const pic_simulation *sim, pic_error *err)
{
    const pic_model *model = sim->model;
    const pic_ensemble *ensemble = &sim->ensemble;
    const pic_stock stock = pic_stock_in(list, model);
    PIC_TRY(pic_field_energy(&sim->es, stock.field_energy, err));
    for (int s = 0; s < model->species_count; s++) {
        const pic_motion motion = pic_current_motion(ensemble, s);
        pic_moments moments;
        PIC_TRY(pic_moments_of(&sim->particles, s, &motion, ensemble->census[s].heaviest, &moments,
                               err));
        stock.number[s] = moments.number;
        stock.energy[s] = moments.energy;
    }
    memcpy(stock.events, ensemble->events, model->chemistry.process_count * sizeof(double));
    for (int k = 0; k < model->source_count; k++)
        stock.made[k] = ensemble->feeds[k].state.made;
    memcpy(stock.traffic, ensemble->traffic, traffic_size(model) * sizeof(double));
    return PIC_OK;
}
