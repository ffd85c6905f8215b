/* The record of a run's deck, which is deck.in unless the user has a file of that name. */
#pragma once

#include "input/deck/deck.h"

typedef enum {
    PIC_NO_RECORD,
    PIC_EDITED_RECORD,    /* its checksum fails, so it is the user's now */
    PIC_UNCHECKED_RECORD, /* from a version that wrote no checksum */
    PIC_INTACT_RECORD,
} pic_record_state;

/** For free(); NULL after a failure. */
char *pic_record_of(const pic_deck *deck, pic_error *err);

pic_record_state pic_state_of_record(const char *path);

/** The text of the record in a folder, for free(); NULL if there is none, or it has been edited. */
char *pic_read_record(const char *dir);

#define PIC_RECORD "deck.in"
#define PIC_RECORD_BESIDE_DECK "deck.resolved.in"
