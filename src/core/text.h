/* Formatted text as an expression. */
#pragma once

#include <stddef.h>

/** Formats into a temporary of `size` bytes that lives to the end of the enclosing block. */
#define PIC_TEXT(size, ...) pic_format((char[size]){0}, size, __VA_ARGS__)

/** snprintf, returning `text`. */
__attribute__((format(printf, 3, 4))) const char *pic_format(char *text, size_t size,
                                                             const char *format, ...);
