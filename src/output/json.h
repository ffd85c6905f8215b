/* JSON files. */
#pragma once

#include <cjson/cJSON.h>
#include <stdlib.h>

#include "output/files.h"

/** Deletes the document. */
static inline pic_status pic_write_json(const char *path, cJSON *document, pic_error *err)
{
    char *text = cJSON_Print(document);
    FILE *file = text ? pic_open_draft(path, "w", err) : NULL;
    if (file)
        fprintf(file, "%s\n", text);
    else
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory");
    free(text);
    cJSON_Delete(document);
    return pic_finish_draft(file, path, err);
}
