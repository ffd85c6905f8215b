/* How a run compares with the one that wrote its checkpoint or its folder, and what follows. */
#pragma once

#include "app/run.h"

/** Lists the keys that a restart changes. Then it takes the folder, and sets `has_started`, unless
 *  the run only checks, writes nothing, or `had_finished`. Collective. */
pic_status pic_enter_folder(pic_run *run);

/* One rank calls these. */

/** Says where earlier results have gone, or that there is nothing to do. */
void pic_report_entry(const pic_run *run);

/** Writes the deck's record. One that is there gets the `ending`. */
pic_status pic_write_record(pic_run *run, const char *record, const char *ending);

/** Whether the record in its folder differs in no key that changes the output. */
bool pic_is_deck_on_record(const pic_case *input);

/** Whether its folder holds all that it would write. */
bool pic_has_finished(const pic_case *input);
