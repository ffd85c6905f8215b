/* Lines and numbers of the text files that hold data. */
#pragma once

#include "core/error.h"
#include "core/text.h"
#include "core/words.h"

enum { PIC_MAX_TEXT_BYTES = 64 << 20, PIC_MAX_TABLE_ROWS = 1000000 };

typedef struct {
    const char *path; /* borrowed */
    char *bytes;      /* for free(); each line ends in one '\0' */
    const char *end;
} pic_text;

pic_status pic_text_read(const char *path, pic_text *out, pic_error *err);

/** A zeroed line stands before the first. */
typedef struct {
    const char *text;
    int number;
} pic_line;

/** Moves to the next line that is not blank; false at the end of the file. */
bool pic_text_next(const pic_text *file, pic_line *line);

/** Records PIC_ERR_INPUT as "PATH:LINE: cause". */
#define PIC_FAIL_AT(err, path, line, ...)                                                          \
    pic_fail(err, PIC_ERR_INPUT, "%s:%d: %s", path, line, PIC_TEXT(PIC_MESSAGE_SIZE, __VA_ARGS__))

const char *pic_skip_blanks(const char *text);

/** Whether a digit comes first, after an optional sign and decimal point. */
bool pic_starts_as_number(const char *text);

/** Whether these characters are exactly one decimal number, NaN or infinity. The exponent may be
 *  Fortran's D. */
bool pic_parse_number(const char *text, size_t length, double *value);
