/* Which files in an output folder pic wrote. It knows them by their names together with their
 * contents, so that this holds for any version's folder, and for one that was copied. */
#pragma once

#include "input/deck/deck.h"
#include "io/files.h"

typedef struct {
    const char *dir;
    const pic_deck *deck;    /* of the run that comes to it */
    const char *checkpoint;  /* that it starts from, or NULL */
    bool holds_run;          /* or a scan */
    const char *record;      /* the name of the deck's record */
    char previous[PATH_MAX]; /* the folder that earlier results were moved to, or "" */
} pic_folder;

pic_folder pic_inspect_folder(const char *dir, const pic_deck *deck);

/** Whether a folder has a single run's history; and a scan's members. */
bool pic_holds_history(const char *dir);
bool pic_holds_scan(const char *dir);

typedef enum {
    PIC_NOTHING_TO_LOSE, /* it is missing, empty, or a device */
    PIC_WRITTEN_BY_PIC,
    PIC_WRITTEN_BY_OTHERS,
} pic_author;

/** `name` starts from the folder, and may end in .superseded or the like. */
pic_author pic_author_of(const pic_folder *folder, const char *name);

/** Whether a file that seems to be pic's cannot be proved so, and must never be deleted: a
 * record with no checksum, or warnings that no summary lists. */
bool pic_may_hold_users_text(const pic_folder *folder, const char *name);
