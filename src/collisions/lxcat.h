/* The collision processes of one target, from LXCat files. */
#pragma once

#include "collisions/cross_section.h"

enum { PIC_LABEL_SIZE = 256 };

typedef struct {
    pic_process_type type;
    bool of_ion;       /* the projectile is the target's own singly charged ion, not an electron */
    double threshold;  /* eV */
    double mass_ratio; /* electron over target, where an elastic block gives it; else 0 */
    char reaction[PIC_LABEL_SIZE]; /* as the file writes it */
    char source[PIC_LABEL_SIZE];   /* FILE:LINE */
    pic_cross_section cross_section;
} pic_lxcat_process;

typedef struct {
    int count;
    pic_lxcat_process *processes;
} pic_lxcat_set;

/** What to read. Any further member may be left zeroed. */
typedef struct {
    const char *const *paths;
    int path_count;
    const char *target;
} pic_lxcat_request;

/** Takes every process of `target` from the files, in their order. An effective cross section
 *  comes back as an elastic one. Whatever is left out for this target gets a warning. */
pic_status pic_lxcat_read(const pic_lxcat_request *request, pic_lxcat_set *out,
                          pic_warnings *warnings, pic_error *err);
void pic_lxcat_free(pic_lxcat_set *set);
