#include "io/json.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/files.h"

json_t *pic_json_number(double value)
{
    if (!isfinite(value))
        return json_null();
    const bool is_whole = value == floor(value) && fabs(value) < 1e15;
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

json_t *pic_json_text(const char *text)
{
    size_t left = strlen(text), room = left;
    char *valid = malloc(room + 1), *end = valid;
    if (!valid)
        return NULL;
    iconv_t filter = iconv_open("UTF-8//IGNORE", "UTF-8");
    iconv(filter, (char **)&text, &left, &end, &room);
    iconv_close(filter);
    json_t *string = json_stringn(valid, end - valid);
    free(valid);
    return string;
}

void pic_json_add_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, pic_json_number(value));
}

void pic_json_add_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, pic_json_text(text));
}

json_t *pic_json_add_object(json_t *object, const char *key)
{
    json_t *member = json_object();
    return json_object_set_new(object, key, member) ? NULL : member;
}

json_t *pic_json_add_array(json_t *object, const char *key)
{
    json_t *member = json_array();
    return json_object_set_new(object, key, member) ? NULL : member;
}

pic_status pic_write_json(const char *path, json_t *document, pic_error *err)
{
    char *text = json_dumps(document, JSON_INDENT(2));
    FILE *file = text ? pic_open_draft(path, "w", err) : NULL;
    if (file)
        fprintf(file, "%s\n", text);
    else
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory");
    free(text);
    json_decref(document);
    return pic_finish_draft(file, path, err);
}
