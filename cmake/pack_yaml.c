/* usage: pack_yaml NAME < YAML > PACKED
 * The build runs this on each YAML file under data/. NAME is for errors. */
#include <stdio.h>

#include "base/packed_document.h"

int main(int argc, char **argv)
{
    struct text source = {0}, packed = {0};
    struct arena arena = {0};
    struct error err = {0};
    const struct node *root = NULL;
    char block[BUFSIZ];
    for (size_t size = 0; (size = fread(block, 1, sizeof block, stdin)) > 0;)
        text_append(&source, block, size);
    const char *name = argc > 1 ? argv[1] : "the input";
    int status = ferror(stdin) ? error_system(&err, "cannot read %s", name)
                               : document_parse(&arena, name, text_string(&source), source.length, &root, &err);
    if (status == 0) {
        document_pack(root, &packed);
        if (fwrite(packed.bytes, packed.length, 1, stdout) != 1 || fflush(stdout) != 0)
            status = error_system(&err, "cannot write %s in its packed form", name);
    }
    if (status < 0)
        fprintf(stderr, "%s\n", err.text);
    free(source.bytes);
    free(packed.bytes);
    arena_free(&arena);
    return status < 0;
}
