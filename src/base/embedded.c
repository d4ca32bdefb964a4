#include "base/embedded.h"

#include <string.h>

#include "base/packed_document.h"

const struct embedded_file *embedded_find(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

int document_load_embedded(struct arena *arena, const char *name, const struct node **root, struct error *err)
{
    const struct embedded_file *file = text_ends_with(name, ".yaml") ? embedded_find(name) : NULL;
    if (!file)
        return error_set(err, "this build lacks data/%s", name);
    *root = document_unpack(arena, file->name, file->bytes);
    return 0;
}
