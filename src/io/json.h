/* JSON files. Jansson's calls accept the NULL of a failed allocation. */
#pragma once

#include <jansson.h>

#include "core/error.h"

/** A whole number has no decimal point, and NaN and infinities become null. */
json_t *pic_json_number(double value);

/** Leaves out the bytes that are not UTF-8, which a path may have. */
json_t *pic_json_text(const char *text);

/** These add a member to an object. Where they return it, the object owns it. */
void pic_json_add_number(json_t *object, const char *key, double value);
void pic_json_add_text(json_t *object, const char *key, const char *text);
json_t *pic_json_add_object(json_t *object, const char *key);
json_t *pic_json_add_array(json_t *object, const char *key);

/** Releases the document. */
pic_status pic_write_json(const char *path, json_t *document, pic_error *err);
