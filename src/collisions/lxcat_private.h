/* The stages of reading LXCat files: finding blocks, understanding them, and converting them. */
#pragma once

#include "collisions/cross_section_private.h"
#include "collisions/lxcat.h"

typedef enum {
    PIC_LXCAT_UNKNOWN, /* or no keyword, as in ion blocks */
    PIC_LXCAT_ELASTIC,
    PIC_LXCAT_EFFECTIVE,
    PIC_LXCAT_EXCITATION,
    PIC_LXCAT_ROTATION,
    PIC_LXCAT_IONIZATION,
    PIC_LXCAT_ATTACHMENT,
} pic_lxcat_keyword;

/** A head of text lines, and a table between two lines of dashes. */
typedef struct {
    const pic_text *file;
    pic_line first, opening, closing;
    pic_line name; /* the line after the keyword that names the target; may be zeroed */
    pic_lxcat_keyword keyword;
    int database; /* counts the DATABASE lines above it */
    char target[PIC_LABEL_SIZE];
    char projectile[PIC_LABEL_SIZE]; /* empty unless a SPECIES line gives it */
    char reaction[PIC_LABEL_SIZE];
} pic_lxcat_block;

/** Moves to the next block; start with only block->file set. False at the end or on an error. */
bool pic_lxcat_next_block(pic_lxcat_block *block, pic_error *err);

/** The text after `label` on the first line of the head that starts with it, or NULL. */
const char *pic_lxcat_field(const pic_lxcat_block *block, const char *label);

/** Reads the table, checking its units. The caller frees `out`, after a failure too. */
pic_status pic_lxcat_table(const pic_lxcat_block *block, pic_cross_section *out, pic_error *err);

/** Why a block of the target is left out. */
typedef enum {
    PIC_LXCAT_TAKEN,
    PIC_LXCAT_THREE_BODY,
    PIC_LXCAT_SUPERELASTIC,
    PIC_LXCAT_EXCITED_TARGET,
    PIC_LXCAT_OTHER_CHARGE,
    PIC_LXCAT_OTHER_ION,
    PIC_LXCAT_OTHER_ION_PROCESS,
    PIC_LXCAT_NOT_UNDERSTOOD,
    PIC_LXCAT_LONGER_NAME,
    PIC_LXCAT_SPARE_EFFECTIVE,
    PIC_LXCAT_VERDICTS,
} pic_lxcat_verdict;

typedef struct {
    pic_lxcat_process process;
    pic_lxcat_verdict verdict;
    bool is_effective;
    int file, database; /* together they tell one set of cross sections from another */
} pic_lxcat_entry;

/** Sets the process's reaction and source. */
void pic_lxcat_label(const pic_lxcat_block *block, pic_lxcat_process *process);

/** Fills a zeroed entry. The caller frees its cross section, after a failure too. */
pic_status pic_lxcat_interpret(const pic_lxcat_block *block, pic_lxcat_entry *entry,
                               pic_error *err);

/** Whether it is one of the inelastic processes that an effective cross section includes. */
bool pic_lxcat_is_inelastic(const pic_lxcat_entry *entry);

/** Turns `effective` into an elastic cross section by subtracting the inelastic entries. */
pic_status pic_lxcat_subtract_inelastic(pic_lxcat_process *effective,
                                        const pic_lxcat_entry *entries, int count,
                                        pic_warnings *warnings, pic_error *err);
