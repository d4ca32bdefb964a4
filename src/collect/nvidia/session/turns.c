#include "collect/nvidia/session/turns.h"

#include <string.h>

#include "metric/views.h"

bool turns_are_wanted(const struct collect_request *request, bool is_exact)
{
    return request->lines == LINES_AS_USUAL ? !is_exact || views_include(request->blocks, VIEW_PC_SAMPLES)
                                            : request->lines == LINES_YES;
}

static bool step(const struct session *session, uint32_t gpu, enum turn_step which)
{
    return !session->collector->take_turn || session->collector->take_turn(session->state, gpu, which);
}

/* NULL when there is none. */
static const struct turn_request *first_request(const struct session *session, uint32_t gpu)
{
    for (size_t i = 0; i < session->turn_requests.count; i++)
        if (session->turn_requests.items[i].gpu == gpu)
            return &session->turn_requests.items[i];
    return NULL;
}

/* Gives whether the process had a request for the GPU. */
static bool withdraw(struct session *session, int64_t pid, uint32_t gpu)
{
    struct turn_request *requests = session->turn_requests.items;
    size_t before = session->turn_requests.count;
    session->turn_requests.count = 0;
    for (size_t i = 0; i < before; i++)
        if (requests[i].pid != pid || requests[i].gpu != gpu)
            requests[session->turn_requests.count++] = requests[i];
    return session->turn_requests.count < before;
}

void turns_take(struct session *session, enum control_type type, int64_t pid, const uint8_t uuid[16])
{
    uint32_t gpu = session_use_gpu(session, uuid);
    withdraw(session, pid, gpu);
    if (type == CONTROL_PC_WANTED && session->gpus.items[gpu].is_wanted) {
        struct turn_request *request = ARRAY_PUSH(session->turn_requests);
        *request = (struct turn_request){.pid = pid, .gpu = gpu};
        memcpy(request->uuid, uuid, sizeof request->uuid);
    }
    if (!first_request(session, gpu))
        step(session, gpu, type == CONTROL_NEW_KERNEL ? TURN_RECALL : TURN_FURTHER_SETS);
}

void turns_welcome(struct session *session, uint32_t gpu)
{
    if (!first_request(session, gpu))
        step(session, gpu, TURN_RECALL);
}

void turns_forget_process(struct session *session, int64_t pid)
{
    for (uint32_t gpu = 0; gpu < session->gpus.count; gpu++)
        if (withdraw(session, pid, gpu) && !first_request(session, gpu))
            step(session, gpu, TURN_FURTHER_SETS);
}

const struct turn_request *turns_grant(struct session *session)
{
    for (size_t i = 0; i < session->turn_requests.count; i++) {
        struct turn_request *request = &session->turn_requests.items[i];
        if (!request->is_granted && request == first_request(session, request->gpu) &&
            step(session, request->gpu, TURN_LEND)) {
            request->is_granted = true;
            return request;
        }
    }
    return NULL;
}
