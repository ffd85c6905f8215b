/* A run takes its output folder. Only rank 0 calls this. */
#pragma once

#include "app/ownership.h"
#include "io/output.h"

/** Clears a locked folder of whatever would be mistaken for this run's output. Refuses, with
 *  PIC_ERR_INPUT, one that holds another run's checkpoints, a scan, or a file of the user's that is
 *  in the way. */
pic_status pic_claim_folder(pic_folder *folder, const pic_output_options *options,
                            const pic_model *model, const pic_folder_entry *entry,
                            pic_warnings *warnings, pic_error *err);
