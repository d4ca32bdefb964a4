/* Code that a runtime hands out as files: the cubins that the injected library saves, and what HIP dumps. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* The injected library leaves each cubin that the driver loads in the run's folder, named by its content. Where
 * PC samples call it something else, a symbolic link has that name. */
#define CODE_FILE_PREFIX "code-"

enum { CODE_LIMIT_MIB = 512 }; /* of one file, and of all the cubins that one process saves */

struct collection;

static inline bool code_files_wanted(void)
{
    const char *setting = getenv("RAFTER_KEEP_CODE");
    return !setting || strcmp(setting, "0") != 0;
}

struct code_files {
    const char *folder, *prefix;
    int64_t stale_until_ns; /* files changed no later than this are of another run */
};

/* Call it before the program starts, where the folder is not the run's own. */
void code_files_ignore_present(struct code_files *files);
/* Attaches those that hold a kernel of the recording. Call it once, when all launches are in. What goes wrong costs
 * only the code, so it becomes a warning. */
void code_files_attach(struct collection *collection, const struct code_files *files);
