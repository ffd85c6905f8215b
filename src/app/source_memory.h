/* An estimate, before the run, of the memory that the sources' particles will take. */
#pragma once

#include "app/run.h"

/** Over all ranks. A source that follows a current is not counted. */
typedef struct {
    double made;               /* macroparticles in the whole run */
    double held;               /* the most of them at one time */
    double bytes;              /* for those */
    const pic_source *largest; /* by bytes; NULL if none takes any */
} pic_source_load;

pic_source_load pic_load_of_sources(const pic_model *model);

/** Warns if they will not fit. */
void pic_check_source_memory(pic_run *run);
