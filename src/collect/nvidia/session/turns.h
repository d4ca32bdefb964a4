/* rafter's side of the turns. A GPU's counters serve either rafter's sampler or PC sampling in one process of the
 * program. The process says when a turn is worth it (inject/turns.h), and this hands the counters back and forth. */
#pragma once

#include "collect/nvidia/session/session.h"

/* Whether the run is to have turns. Exact mode has them only on request. */
bool turns_are_wanted(const struct collect_request *request, bool is_exact);

/* Takes CONTROL_KERNELS_REPEAT, CONTROL_PC_WANTED, CONTROL_PC_DONE and CONTROL_NEW_KERNEL. */
void turns_take(struct session *session, enum control_type type, int64_t pid, const uint8_t uuid[16]);
/* A process has opened the GPU. All its kernels are new, so the basic counters come back unless they are lent. */
void turns_welcome(struct session *session, uint32_t gpu);
void turns_forget_process(struct session *session, int64_t pid);
/* A request whose GPU's counters have now become free, once; otherwise NULL. */
const struct turn_request *turns_grant(struct session *session);
