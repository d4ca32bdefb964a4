#include "collect/inject/parts.h"

#include <stdatomic.h>

#include "collect/inject/gate.h"
#include "collect/inject/own_time.h"
#include "collect/inject/rivals.h"

enum { PART_LIMIT = 32, CALLBACK_LIMIT = 1024, NESTING_LIMIT = 8, ID_LIMIT = 2048 };

pthread_mutex_t parts_lock = PTHREAD_MUTEX_INITIALIZER;
static const struct inject_part *const *parts;
static size_t part_count;
static CUpti_SubscriberHandle subscriber;
static atomic_uint running;
static atomic_bool is_attached, is_ending;
static atomic_uint late_count, detach_count;
static uint32_t starting; /* the part whose start is being called */
/* Calls that the part has seen enter and not yet exit, on all threads. */
static atomic_int open_calls[PART_LIMIT];
/* The parts that ever asked for each call of the driver, and for each event of a resource. */
static atomic_uint call_followers[ID_LIMIT], resource_followers[ID_LIMIT];

static struct enabled_callback {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    uint32_t wanted_by;
} enabled[CALLBACK_LIMIT];
static size_t enabled_count;

/* The calls that this thread is in, with the parts that saw each of them enter. */
static _Thread_local struct {
    struct entered_call {
        CUpti_CallbackId id;
        uint32_t parts;
    } calls[NESTING_LIMIT];
    size_t depth;
    unsigned late_count; /* at its latest call */
} entered;

static atomic_uint *followers_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return &(domain == CUPTI_CB_DOMAIN_DRIVER_API ? call_followers : resource_followers)[id % ID_LIMIT];
}

static void deliver(uint32_t receivers, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    for (size_t i = 0; receivers && i < part_count; i++)
        if (receivers & parts[i]->id)
            parts[i]->callback(domain, id, data);
}

static void count_open_call(uint32_t receivers, int change)
{
    for (size_t i = 0; receivers && i < part_count; i++)
        if (receivers & parts[i]->id)
            open_calls[i] += change;
}

static void enter_call(CUpti_CallbackId id, const void *data)
{
    /* The end of a window can hide a call's exit, and over many windows such calls would fill the stack. */
    while (entered.depth > 0 && entered.late_count != late_count)
        count_open_call(entered.calls[--entered.depth].parts, -1);
    entered.late_count = late_count;
    if (entered.depth == NESTING_LIMIT)
        return;
    /* Counted before the second look, so that a part that stops now either sees this call or is left out of it. */
    uint32_t counted = running & *followers_of(CUPTI_CB_DOMAIN_DRIVER_API, id);
    count_open_call(counted, 1);
    uint32_t receivers = counted & running;
    count_open_call(counted & ~receivers, -1);
    entered.calls[entered.depth++] = (struct entered_call){id, receivers};
    deliver(receivers, CUPTI_CB_DOMAIN_DRIVER_API, id, data);
}

/* A callback that is enabled or disabled during a call shows only one side of it, so the match may not be on top. */
static void exit_call(CUpti_CallbackId id, const void *data)
{
    size_t depth = entered.depth;
    while (depth > 0 && entered.calls[depth - 1].id != id)
        depth--;
    if (depth == 0)
        return;
    deliver(entered.calls[depth - 1].parts, CUPTI_CB_DOMAIN_DRIVER_API, id, data);
    while (entered.depth >= depth)
        count_open_call(entered.calls[--entered.depth].parts, -1);
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) {
        deliver(running & *followers_of(domain, id), domain, id, data);
        return;
    }
    own_time_enter();
    (((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER ? enter_call : exit_call)(id, data);
    own_time_leave();
}

void parts_define(const struct inject_part *const *list)
{
    parts = list;
    for (part_count = 0; part_count < PART_LIMIT && list[part_count];)
        part_count++;
}

bool parts_attach(void)
{
    if (is_attached)
        return true;
    is_attached = inject_load_cupti() && inject_check(inject_cupti.cuptiSubscribe(&subscriber, on_callback, NULL),
                                                      "cannot trace the program; is another profiler attached to it?");
    if (is_attached) {
        inject_find_clock();
        rivals_watch();
    }
    return is_attached;
}

bool parts_are_attached(void)
{
    return is_attached;
}

bool inject_enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    size_t i = 0;
    while (i < enabled_count && (enabled[i].domain != domain || enabled[i].id != id))
        i++;
    if (i == enabled_count) {
        if (!inject_check(i < CALLBACK_LIMIT ? inject_cupti.cuptiEnableCallback(1, subscriber, domain, id)
                                             : CUPTI_ERROR_MAX_LIMIT_REACHED,
                          "cannot follow CUDA's calls"))
            return false;
        enabled[enabled_count++] = (struct enabled_callback){domain, id, 0};
    }
    enabled[i].wanted_by |= starting;
    *followers_of(domain, id) |= starting;
    return true;
}

uint32_t parts_in_use(void)
{
    uint32_t in_use = running;
    for (size_t i = 0; i < part_count; i++)
        in_use |= open_calls[i] > 0 ? parts[i]->id : 0;
    return in_use;
}

/* A stopped part keeps its callbacks until its open calls have exited: it may hold a lock until then. */
static void disable_unwanted_callbacks(void)
{
    uint32_t in_use = parts_in_use();
    for (size_t i = enabled_count; i-- > 0;) {
        if (!(enabled[i].wanted_by &= in_use)) {
            inject_cupti.cuptiEnableCallback(0, subscriber, enabled[i].domain, enabled[i].id);
            enabled[i] = enabled[--enabled_count];
        }
    }
}

static void stop_all_but(uint32_t kept)
{
    for (size_t i = part_count; i-- > 0;) {
        if (!(running & ~kept & parts[i]->id))
            continue;
        if (parts[i]->stop)
            parts[i]->stop();
        running &= ~(uint32_t)parts[i]->id;
    }
}

uint32_t parts_run(uint32_t wanted)
{
    stop_all_but(wanted);
    for (size_t i = 0; i < part_count; i++) {
        starting = parts[i]->id;
        if ((wanted & ~running & starting) && (!parts[i]->start || parts[i]->start()))
            running |= starting;
    }
    disable_unwanted_callbacks();
    return running;
}

uint32_t parts_wind_down(uint32_t chosen)
{
    uint32_t failed = 0;
    for (size_t i = part_count; i-- > 0;)
        if ((running & chosen & parts[i]->id) && parts[i]->wind_down && !parts[i]->wind_down())
            failed |= parts[i]->id;
    return failed;
}

void parts_detach(void)
{
    stop_all_but(0);
    inject_cupti.cuptiUnsubscribe(subscriber);
    inject_cupti.cuptiFinalize();
    enabled_count = 0;
    is_attached = false;
    detach_count++;
}

unsigned parts_detach_count(void)
{
    return detach_count;
}

void parts_begin_late(void)
{
    late_count++;
}

bool parts_are_late(void)
{
    return late_count > 0;
}

void parts_tick(void)
{
    gate_enter(); /* the parts flush CUPTI */
    for (size_t i = part_count; i-- > 0;)
        if ((running & parts[i]->id) && parts[i]->tick)
            parts[i]->tick();
    gate_leave();
    disable_unwanted_callbacks();
}

void parts_command(const struct control_message *message)
{
    uint32_t receivers = running;
    for (size_t i = 0; receivers && i < part_count; i++)
        if ((receivers & parts[i]->id) && parts[i]->command)
            parts[i]->command(message);
}

void parts_end(void)
{
    is_ending = true;
    stop_all_but(0);
}

bool parts_are_ending(void)
{
    return is_ending;
}
