#include "collect/inject/parts.h"

#include <stdatomic.h>

#include "collect/inject/gate.h"
#include "collect/inject/own_time.h"
#include "collect/inject/rivals.h"

enum { PART_LIMIT = 32, CALLBACK_LIMIT = 1024, NESTING_LIMIT = 8, GROUP_LIMIT = 64 };

pthread_mutex_t parts_lock = PTHREAD_MUTEX_INITIALIZER;
static const struct inject_part *const *parts;
static size_t part_count;
static CUpti_SubscriberHandle subscriber;
static atomic_bool is_attached, is_ending;
static atomic_uint late_count, detach_count;

/* In this file, a set of parts has a bit for each place in the list. */
static atomic_uint running;
static uint32_t starting; /* the part whose start is being called */
static void (*callbacks[PART_LIMIT])(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

/* The calls that have entered and not yet exited, on all threads, by the set of parts that follows them. */
static struct group {
    atomic_uint parts;
    atomic_int open_calls;
} groups[GROUP_LIMIT];

/* For each call of the driver, and for each event of a resource. */
static struct subscription {
    atomic_uint followers; /* the parts that ever asked for it */
    int demand;            /* it is enabled while this is above 0 */
} subscriptions[2][CALL_ID_LIMIT];
static pthread_mutex_t demand_lock = PTHREAD_MUTEX_INITIALIZER; /* CUPTI allows one such change at a time */

static struct enabled_callback {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    uint32_t wanted_by;
} enabled[CALLBACK_LIMIT];
static size_t enabled_count;

/* The calls that this thread is in, with the parts that saw each of them enter. */
static _Thread_local struct {
    size_t depth;
    unsigned late_count; /* at its latest call */
    struct entered_call {
        CUpti_CallbackId id;
        uint32_t parts;
        struct group *group;
    } calls[NESTING_LIMIT];
} entered;

static uint32_t places_of(uint32_t ids)
{
    uint32_t places = 0;
    for (size_t i = 0; i < part_count; i++)
        places |= ids & parts[i]->id ? 1U << i : 0;
    return places;
}

static uint32_t ids_of(uint32_t places)
{
    uint32_t ids = 0;
    for (size_t i = 0; i < part_count; i++)
        ids |= places >> i & 1 ? parts[i]->id : 0;
    return ids;
}

static struct subscription *subscription_of(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return &subscriptions[domain == CUPTI_CB_DOMAIN_DRIVER_API][id % CALL_ID_LIMIT];
}

static void deliver(uint32_t receivers, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    for (; receivers; receivers &= receivers - 1)
        callbacks[__builtin_ctz(receivers)](domain, id, data);
}

/* There are few such sets. Should they not fit, the last group takes the rest, and its parts seem in use for longer. */
static struct group *group_of(uint32_t members)
{
    static struct group nobody;
    if (!members)
        return &nobody;
    struct group *group = groups;
    for (; group < groups + GROUP_LIMIT - 1; group++) {
        if (!group->parts)
            atomic_compare_exchange_strong(&group->parts, &(unsigned){0}, members);
        if (group->parts == members)
            return group;
    }
    group->parts |= members;
    return group;
}

static void enter_call(CUpti_CallbackId id, const void *data)
{
    /* The end of a window can hide a call's exit, and over many windows such calls would fill the stack. */
    while (entered.depth > 0 && entered.late_count != late_count)
        entered.calls[--entered.depth].group->open_calls--;
    entered.late_count = late_count;
    if (entered.depth == NESTING_LIMIT)
        return;
    /* Counted before the second look, so that a part that stops now either sees this call or is left out of it. */
    uint32_t counted = running & subscription_of(CUPTI_CB_DOMAIN_DRIVER_API, id)->followers;
    struct group *group = group_of(counted);
    group->open_calls++;
    uint32_t receivers = counted & running;
    if (receivers != counted) { /* the stopped part's callbacks may be disabled by now, which would hide the exit */
        struct group *fewer = group_of(receivers);
        fewer->open_calls++;
        group->open_calls--;
        group = fewer;
    }
    entered.calls[entered.depth++] = (struct entered_call){id, receivers, group};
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
        entered.calls[--entered.depth].group->open_calls--;
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)unused;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API) {
        deliver(running & subscription_of(domain, id)->followers, domain, id, data);
        return;
    }
    own_time_enter();
    (((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER ? enter_call : exit_call)(id, data);
    own_time_leave();
}

void parts_define(const struct inject_part *const *list)
{
    parts = list;
    for (part_count = 0; part_count < PART_LIMIT && list[part_count]; part_count++)
        callbacks[part_count] = list[part_count]->callback;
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

static CUptiResult change_demand(CUpti_CallbackDomain domain, CUpti_CallbackId id, bool is_wanted)
{
    int *demand = &subscription_of(domain, id)->demand;
    pthread_mutex_lock(&demand_lock);
    bool switches = is_wanted ? (*demand)++ == 0 : *demand > 0 && --*demand == 0;
    CUptiResult result = switches ? inject_cupti.cuptiEnableCallback(is_wanted, subscriber, domain, id) : CUPTI_SUCCESS;
    if (is_wanted && result != CUPTI_SUCCESS)
        *demand = 0;
    pthread_mutex_unlock(&demand_lock);
    return result;
}

bool inject_enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    size_t i = 0;
    while (i < enabled_count && (enabled[i].domain != domain || enabled[i].id != id))
        i++;
    if (i == enabled_count) {
        if (!inject_check(i < CALLBACK_LIMIT ? change_demand(domain, id, true) : CUPTI_ERROR_MAX_LIMIT_REACHED,
                          "cannot follow CUDA's calls"))
            return false;
        enabled[enabled_count++] = (struct enabled_callback){domain, id, 0};
    }
    enabled[i].wanted_by |= starting;
    subscription_of(domain, id)->followers |= starting;
    return true;
}

void inject_want_event(const struct inject_part *part, CUpti_CallbackId id, bool is_wanted)
{
    subscription_of(CUPTI_CB_DOMAIN_RESOURCE, id)->followers |= places_of(part->id);
    gate_enter();
    change_demand(CUPTI_CB_DOMAIN_RESOURCE, id, is_wanted);
    gate_leave();
}

static uint32_t in_use(void)
{
    uint32_t places = running;
    for (size_t i = 0; i < GROUP_LIMIT; i++)
        places |= groups[i].open_calls > 0 ? groups[i].parts : 0;
    return places;
}

uint32_t parts_in_use(void)
{
    return ids_of(in_use());
}

/* A stopped part keeps its callbacks until its open calls have exited: it may hold a lock until then. */
static void disable_unwanted_callbacks(void)
{
    uint32_t users = in_use();
    for (size_t i = enabled_count; i-- > 0;) {
        if (!(enabled[i].wanted_by &= users)) {
            change_demand(enabled[i].domain, enabled[i].id, false);
            enabled[i] = enabled[--enabled_count];
        }
    }
}

static bool is_running(size_t place)
{
    return running >> place & 1;
}

static void stop_all_but(uint32_t kept)
{
    for (size_t i = part_count; i-- > 0;) {
        if (!is_running(i) || (kept & parts[i]->id))
            continue;
        if (parts[i]->stop)
            parts[i]->stop();
        running &= ~(1U << i);
    }
}

uint32_t parts_run(uint32_t wanted)
{
    stop_all_but(wanted);
    for (size_t i = 0; i < part_count; i++) {
        starting = 1U << i;
        if ((wanted & parts[i]->id) && !is_running(i) && (!parts[i]->start || parts[i]->start()))
            running |= starting;
    }
    disable_unwanted_callbacks();
    return ids_of(running);
}

uint32_t parts_wind_down(uint32_t chosen)
{
    uint32_t failed = 0;
    for (size_t i = part_count; i-- > 0;)
        if (is_running(i) && (chosen & parts[i]->id) && parts[i]->wind_down && !parts[i]->wind_down())
            failed |= parts[i]->id;
    return failed;
}

void parts_detach(void)
{
    stop_all_but(0);
    inject_cupti.cuptiUnsubscribe(subscriber);
    inject_cupti.cuptiFinalize();
    while (enabled_count > 0) {
        enabled_count--;
        subscription_of(enabled[enabled_count].domain, enabled[enabled_count].id)->demand = 0;
    }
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
        if (is_running(i) && parts[i]->tick)
            parts[i]->tick();
    gate_leave();
    disable_unwanted_callbacks();
}

void parts_command(const struct control_message *message)
{
    for (size_t i = 0; i < part_count; i++)
        if (is_running(i) && parts[i]->command)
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
