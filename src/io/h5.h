/* HDF5 files, addressed by path. A failure is remembered until the file is closed, so that every
 * rank goes through the same collective calls. But HDF5 cannot recover from a failure in a file
 * that several ranks are writing: that prints the error and aborts the job. */
#pragma once

#include <hdf5.h>
#include <limits.h>

#include "core/text.h"
#include "fields/multifab.h"

typedef struct {
    hid_t file, transfer;
    MPI_Comm comm;
    bool is_writing, is_durable;
    bool is_shared; /* several ranks have it open for writing */
    off_t reserved; /* bytes */
    char path[PATH_MAX];
    pic_error error; /* this rank's */
} pic_h5;

/** Starts PATH.tmp on all ranks. A durable file has checksums, and is synced to disk. */
pic_status pic_h5_create(pic_h5 *h5, MPI_Comm comm, const char *path, bool is_durable,
                         pic_error *err);

/** Opens a file for each rank to read on its own. Only damage, to a checksum or to the structure,
 *  gives PIC_ERR_IO; a file that the system withholds gives PIC_ERR_INPUT. */
pic_status pic_h5_open(pic_h5 *h5, MPI_Comm comm, const char *path, pic_error *err);

/** Reports the first failure of any rank. A new file gets its name only if it is whole. */
pic_status pic_h5_close(pic_h5 *h5, pic_error *err);

enum { PIC_H5_PATH_SIZE = 512 };
#define PIC_H5_PATH(...) PIC_TEXT(PIC_H5_PATH_SIZE, __VA_ARGS__)

/** HDF5's name for a group of the list of state, where the root is "". */
#define PIC_H5_GROUP(group) ((group)[0] ? (group) : "/")

/** Makes a group, and any missing parents, unless an object has that path already. */
void pic_h5_group(pic_h5 *h5, const char *path);

/** Whether there is an object at an absolute path. A damaged group on the way is a failure. */
bool pic_h5_has(pic_h5 *h5, const char *path);

/** Whether an object exists and has an attribute; and one that holds this short text. */
bool pic_h5_has_attribute(pic_h5 *h5, const char *object, const char *name);
bool pic_h5_has_text(pic_h5 *h5, const char *object, const char *name, const char *text);

/** A count of PIC_SCALAR makes a scalar attribute, and any other an array. */
enum { PIC_SCALAR = 0 };
void pic_h5_set(pic_h5 *h5, const char *object, const char *name, hid_t type, int count,
                const void *values);
void pic_h5_set_double(pic_h5 *h5, const char *object, const char *name, double value);
void pic_h5_set_integer(pic_h5 *h5, const char *object, const char *name, int64_t value);
void pic_h5_set_text(pic_h5 *h5, const char *object, const char *name, const char *text);
void pic_h5_set_texts(pic_h5 *h5, const char *object, const char *name, int count,
                      const char *const *texts);

/** Reads an attribute of exactly `count` values; on failure they are zero. */
void pic_h5_get(pic_h5 *h5, const char *object, const char *name, hid_t type, int count,
                void *values);
double pic_h5_get_double(pic_h5 *h5, const char *object, const char *name);
int64_t pic_h5_get_integer(pic_h5 *h5, const char *object, const char *name);

/** Writes each rank's `count` values one after another. NULL `values` mark a failed allocation. */
void pic_h5_write_list(pic_h5 *h5, const char *path, hid_t type, int64_t count, const void *values);
void pic_h5_read_list(pic_h5 *h5, const char *path, hid_t type, int64_t first, int64_t count,
                      void *values);

/** One component on all N + 1 nodes of each axis, as [z][y][x]. Writing takes each box's nodes, so
 *  the copies of shared nodes must be filled. */
void pic_h5_write_mesh(pic_h5 *h5, const char *path, const pic_multifab *fab, int component);
void pic_h5_read_mesh(pic_h5 *h5, const char *path, const pic_multifab *fab, int component);

/** A mesh with one node along `axis`, from a plane that rank 0 holds (fields/column_operations.h).
 */
void pic_h5_write_plane(pic_h5 *h5, const char *path, const pic_layout *layout, int axis,
                        const double *values);

/** Claims disk space for another dataset, if several ranks write the file. */
void pic_h5_reserve(pic_h5 *h5, hsize_t bytes);

/** Records a failure if an HDF5 call returned one, and passes its result on. */
hid_t pic_h5_check(pic_h5 *h5, hid_t result, const char *object);
