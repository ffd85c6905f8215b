/* Formatting of text into buffers of fixed size. */
#pragma once

#include <stddef.h>

/** Formats into a temporary of `size` bytes that lives to the end of the enclosing block. */
#define PIC_TEXT(size, ...) pic_format((char[size]){0}, size, __VA_ARGS__)

/** The same for the name of a key. */
enum { PIC_KEY_SIZE = 256 };
#define PIC_KEY(...) PIC_TEXT(PIC_KEY_SIZE, __VA_ARGS__)

/** snprintf, returning `text`. */
__attribute__((format(printf, 3, 4))) const char *pic_format(char *text, size_t size,
                                                             const char *format, ...);

/** Adds an item to a list, after `separator` unless it is the first, as far as it fits. */
void pic_append_item(char *list, size_t size, const char *separator, const char *item);
