/* The list of state: all that a run carries from step to step, other than its particles.
 *
 * Each module has one function, in its NAME_state.c, that calls pic_register for each of its
 * values. That function serves to list the values, for a checkpoint or for load balancing, and to
 * restore them into a newly created module. Each value is restored as it is registered, so later
 * calls may depend on it. Host values must be the same on all ranks. */
#pragma once

#include "core/text.h"
#include "fields/multifab.h"

typedef enum {
    PIC_STATE_GROUP,    /* no value; only whether the group exists */
    PIC_STATE_INTEGER,  /* an int64_t */
    PIC_STATE_REAL,     /* a double */
    PIC_STATE_RECORD,   /* a small struct or array, all of doubles */
    PIC_STATE_LIST,     /* any number of doubles */
    PIC_STATE_MULTIFAB, /* one component, on the nodes of the boxes; ghosts may not be restored */
} pic_state_kind;

typedef struct {
    pic_state_kind kind;
    union {
        void *data; /* host */
        int64_t *integer;
        double *reals;
        pic_multifab *fab; /* allocated, and the module's own: not a view or a copy */
    };
    int64_t words; /* of 8 bytes, at `data`; 0 for a multifab */
    int component;
} pic_state_value;

#define PIC_AS_GROUP ((pic_state_value){.kind = PIC_STATE_GROUP})
#define PIC_AS_INTEGER(x) ((pic_state_value){PIC_STATE_INTEGER, .integer = &(x), .words = 1})
#define PIC_AS_REAL(x) ((pic_state_value){PIC_STATE_REAL, .reals = &(x), .words = 1})
#define PIC_AS_RECORD(x) ((pic_state_value){PIC_STATE_RECORD, .data = &(x), .words = sizeof(x) / 8})
#define PIC_AS_LIST(x, count) ((pic_state_value){PIC_STATE_LIST, .reals = (x), .words = (count)})
#define PIC_AS_MULTIFAB(x, c) ((pic_state_value){PIC_STATE_MULTIFAB, .fab = &(x), .component = (c)})

typedef enum {
    PIC_REQUIRED, /* a checkpoint without it is damaged */
    PIC_OPTIONAL, /* if a checkpoint lacks it, it keeps its value. For all state that is added. */
    PIC_UNSAVED,  /* load balancing moves it, but checkpoints leave it out */
} pic_presence;

typedef struct pic_state_item {
    char group[PIC_KEY_SIZE], name[PIC_KEY_SIZE]; /* its place in a checkpoint */
    pic_state_value value;
    pic_presence presence;
    struct pic_state_item *next;
    int64_t copy[]; /* of a host value, as it was when it was registered */
} pic_state_item;

/** For listing, set only `err`. For restoring, set all but `items`. */
typedef struct pic_state {
    pic_error *err;
    pic_state_item *items; /* the last registered comes first */
    bool (*restore)(const struct pic_state *state, const pic_state_item *item);
    void *source;       /* for `restore` */
    const char *origin; /* the source's name, for messages */
} pic_state;

/** Lists or restores one value. `group` is a path such as "/tracers", or "" for the root. Returns
 *  false if the source lacks the value, or after any failure. Not collective. */
bool pic_register(pic_state *state, const char *group, const char *name, pic_state_value value,
                  pic_presence presence);

/** Registers a setting that the state depends on. False if the source has another value for it. */
bool pic_register_setting(pic_state *state, const char *group, const char *name, int64_t setting);

void pic_state_free(pic_state *state);

/* Moves to other boxes. `plan` is from pic_halo_create, between the new layout and the old. Both
 * are collective. */

typedef struct {
    const pic_state *listed; /* on the old boxes */
    const pic_halo *plan;
} pic_state_move;

/** For restoring from a list. It keeps `move`. */
pic_state pic_state_from_list(pic_state_move *move, pic_error *err);

/** Replaces each listed multifab by the same on `layout`. After a failure, it only frees them. */
void pic_relocate_multifabs(pic_state_move move, const pic_layout *layout, pic_error *err);
