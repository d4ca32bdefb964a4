/* rocprofv3 does not reserve a GPU's counters, and they count every process's kernels. */
#pragma once

#include "collect/amd/session.h"
#include "collect/program.h"

/* Takes the counters of the GPU that the program will use, as far as that can be told. False, after a warning, when
 * another rank or run has them. */
bool sharing_claim(struct session *session, struct collection *collection);
/* Notes, until the program ends, the GPUs that several processes use at once. */
void sharing_watch(struct session *session, struct program *program);
/* Flags the dispatches on those GPUs. */
void sharing_report(const struct session *session, struct collection *collection);
