/* The files under data/, compiled into the program. */
#pragma once

struct embedded_file {
    const char *name;        /* relative to data/ */
    const char *bytes, *end; /* a NUL follows the bytes; those of YAML are for document_load_embedded */
};

/* Sorted by name; ends at a NULL name. */
extern const struct embedded_file embedded_files[];

/* NULL when there is no such file. */
const struct embedded_file *embedded_find(const char *name);
