#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *pic_format(char *text, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void pic_append_item(char *list, size_t size, const char *separator, const char *item)
{
    const size_t length = strlen(list);
    snprintf(list + length, size - length, "%s%s", length ? separator : "", item);
}
