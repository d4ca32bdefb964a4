#include "collect/inject/gate.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"

static atomic_int inside; /* threads */
static atomic_bool is_closed;
static bool only_waits[CALL_ID_LIMIT];

static _Thread_local struct {
    int depth;
    bool is_inside, is_holder;
} own;

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

/* Programs make these calls several times for each launch, so following them would slow the launches down. */
static bool only_looks_up(const char *name)
{
    static const char *const parts[] = {"Get", "IsCapturing", "Occupancy", "Encode", "Current", "SetAttribute"};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++)
        if (strstr(name, parts[i]))
            return !strstr(name, "GetFunction") &&
                   !strstr(name, "LibraryGetModule"); /* which may load a kernel's code */
    return false;
}

bool gate_follow_calls(bool (*follow)(CUpti_CallbackDomain domain, CUpti_CallbackId id))
{
    for (CUpti_CallbackId id = 1; id < CALL_ID_LIMIT; id++) {
        const char *name = NULL;
        if (inject_cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name ||
            only_looks_up(name))
            continue;
        only_waits[id] = strstr(name, "Synchronize") != NULL;
        if (!follow(CUPTI_CB_DOMAIN_DRIVER_API, id))
            return false;
    }
    return true;
}

static void step_in(void)
{
    for (inside++; is_closed; inside++) {
        inside--;
        nap();
    }
    own.is_inside = true;
}

static void step_out(void)
{
    inside -= own.is_inside;
    own.is_inside = false;
}

void gate_enter(void)
{
    if (!own.is_holder && own.depth++ == 0)
        step_in();
}

void gate_leave(void)
{
    if (!own.is_holder && own.depth > 0 && --own.depth == 0)
        step_out();
}

void gate_pass(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    if (call->callbackSite != CUPTI_API_ENTER) {
        gate_leave();
        return;
    }
    gate_enter();
    if (own.depth == 1 && !own.is_holder && id < CALL_ID_LIMIT && only_waits[id])
        step_out();
}

bool gate_close(int most_ms)
{
    int64_t until_ns = clock_monotonic_ns() + most_ms * INT64_C(1000000);
    step_out(); /* or two threads that both want to close it would wait for each other */
    while (!(own.is_holder = !atomic_exchange(&is_closed, true)) && clock_monotonic_ns() < until_ns)
        nap();
    /* A thread that finds the gate closed is counted for an instant too, so it is enough to see 0 once. */
    for (; own.is_holder && clock_monotonic_ns() < until_ns; nap())
        if (inside == 0)
            return true;
    gate_open();
    return false;
}

void gate_open(void)
{
    if (own.is_holder)
        is_closed = false;
    own.is_holder = false;
    if (own.depth > 0)
        step_in();
}

bool gate_is_held(void)
{
    return own.is_holder;
}
