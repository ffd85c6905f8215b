/* Merging and splitting. */
#include "app/case.h"

void pic_read_resamplings(pic_case *c)
{
    pic_model *model = &c->model;
    model->resamplings = pic_alloc(model->species_count, sizeof *model->resamplings, c->err);
}
