#include "io/provenance.h"

#include <stdlib.h>
#include <string.h>

#include "io/h5.h"

void pic_write_provenance(pic_h5 *h5, const pic_provenance *run)
{
    int64_t length = run->deck ? (int64_t)strlen(run->deck) : 0;
    pic_h5_group(h5, "/run");
    pic_h5_write_list(h5, "/run/deck", H5T_NATIVE_UCHAR, length, run->deck);
    MPI_Bcast(&length, 1, MPI_INT64_T, 0, h5->comm);
    pic_h5_set_integer(h5, "/run", "deck_length", length);
    pic_h5_set_integer(h5, "/run", "keep", run->keep);
    pic_h5_set_integer(h5, "/run", "first_step", run->first_step);
    pic_h5_set_integer(h5, "/run", "history_every", run->history_every);
}

pic_provenance pic_read_provenance(const char *checkpoint, bool with_deck)
{
    pic_provenance run = {0};
    pic_error failure = {0};
    pic_h5 h5;
    if (pic_h5_open(&h5, MPI_COMM_SELF, checkpoint, &failure) != PIC_OK)
        return run;
    if (pic_h5_has(&h5, "/run")) {
        const int64_t length = pic_h5_get_integer(&h5, "/run", "deck_length");
        run = (pic_provenance){.deck = with_deck && length > 0 ? pic_alloc(length + 1, 1, &h5.error)
                                                               : NULL,
                               .keep = pic_h5_get_integer(&h5, "/run", "keep"),
                               .first_step = pic_h5_get_integer(&h5, "/run", "first_step"),
                               .history_every = pic_h5_get_integer(&h5, "/run", "history_every")};
        if (run.deck)
            pic_h5_read_list(&h5, "/run/deck", H5T_NATIVE_UCHAR, 0, length, run.deck);
    }
    if (pic_h5_close(&h5, &failure) == PIC_OK)
        return run;
    free(run.deck);
    return (pic_provenance){0};
}
