#include "input/tables/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Turns each LF, CRLF or CR into one '\0', and returns the new end. */
static char *terminate_lines(char *bytes)
{
    char *to = bytes;
    for (const char *from = bytes + (strncmp(bytes, "\xEF\xBB\xBF", 3) ? 0 : 3); *from; from++) {
        if (from[0] == '\r' && from[1] == '\n')
            from++;
        *to++ = (char)(*from == '\r' || *from == '\n' ? '\0' : *from);
    }
    *to = '\0';
    return to;
}

static pic_status read_bytes(const char *path, char *bytes, size_t size, pic_error *err)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return pic_fail(err, PIC_ERR_INPUT, "%s: cannot open: %s", path, strerror(errno));
    const size_t got = fread(bytes, 1, size, file);
    fclose(file);
    if (got != size)
        return pic_fail(err, PIC_ERR_IO, "%s: could read only %zu of %zu bytes", path, got, size);
    if (strlen(bytes) != size)
        return pic_fail(err, PIC_ERR_INPUT, "%s: is not ASCII or UTF-8 text: it holds zero bytes",
                        path);
    return PIC_OK;
}

pic_status pic_text_read(const char *path, pic_text *out, pic_error *err)
{
    *out = (pic_text){0};
    struct stat info;
    if (stat(path, &info) != 0)
        return pic_fail(err, PIC_ERR_INPUT, "%s: cannot open: %s", path, strerror(errno));
    if (!S_ISREG(info.st_mode))
        return pic_fail(err, PIC_ERR_INPUT, "%s: is not a regular file", path);
    if (info.st_size > PIC_MAX_TEXT_BYTES)
        return pic_fail(err, PIC_ERR_INPUT, "%s: is larger than the limit of %d MB", path,
                        PIC_MAX_TEXT_BYTES >> 20);
    char *bytes = pic_alloc((size_t)info.st_size + 1, 1, err);
    if (!bytes || read_bytes(path, bytes, (size_t)info.st_size, err) != PIC_OK) {
        free(bytes);
        return err->status;
    }
    *out = (pic_text){path, bytes, terminate_lines(bytes)};
    return PIC_OK;
}

bool pic_text_next(const pic_text *file, pic_line *line)
{
    pic_line next = *line;
    do {
        next.text = next.text ? next.text + strlen(next.text) + 1 : file->bytes;
        next.number++;
        if (next.text >= file->end)
            return false;
    } while (!*pic_skip_blanks(next.text));
    *line = next;
    return true;
}

const char *pic_skip_blanks(const char *text)
{
    return text + strspn(text, PIC_BLANKS);
}

bool pic_starts_as_number(const char *text)
{
    text += *text == '+' || *text == '-';
    text += *text == '.';
    return isdigit((unsigned char)*text);
}

bool pic_parse_number(const char *text, size_t length, double *value)
{
    char copy[128], *end;
    if (length == 0 || length >= sizeof copy)
        return false;
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(text[i] == 'D' || text[i] == 'd' ? 'e' : text[i]);
    copy[length] = '\0';
    *value = strtod(copy, &end);
    return *end == '\0' && !strpbrk(copy, "xX");
}
