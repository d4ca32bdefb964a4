#include "collect/inject/driver_calls.h"

#include <stdatomic.h>

#include "collect/inject/call_kinds.h"
#include "collect/inject/output.h"

static struct known_call {
    atomic_uint kind; /* plus 1; 0 for a call that is not recorded */
    atomic_uint string;
    char name[40];
} known[CALL_ID_LIMIT];

static void learn_names(void)
{
    for (CUpti_CallbackId id = 1; id < CALL_ID_LIMIT; id++) {
        const char *name = NULL;
        if (inject_cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name ||
            call_kind_of_name(name) == HOST_KIND_COUNT)
            continue;
        snprintf(known[id].name, sizeof known[id].name, "%.*s", (int)strcspn(name, "_"), name);
        known[id].kind = call_kind_of_name(name) + 1;
    }
}

bool driver_calls_follow(void)
{
    static bool has_learnt;
    if (!has_learnt)
        learn_names();
    has_learnt = true;
    for (CUpti_CallbackId id = 1; id < CALL_ID_LIMIT; id++)
        if (known[id].kind && !inject_enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id))
            return false;
    return true;
}

enum host_call_kind driver_calls_kind(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    unsigned kind = domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CALL_ID_LIMIT ? known[id].kind : 0;
    return kind ? kind - 1 : HOST_KIND_COUNT;
}

uint32_t driver_calls_name(CUpti_CallbackId id)
{
    if (!known[id].string)
        known[id].string = output_string(known[id].name);
    return known[id].string;
}

enum call_edge driver_calls_edge(struct outer_call *outer, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    if (driver_calls_kind(domain, id) == HOST_KIND_COUNT || (outer->depth && id != outer->id))
        return CALL_OTHER;
    outer->id = id;
    if (((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER)
        return outer->depth++ == 0 ? CALL_ENTERS : CALL_OTHER;
    return outer->depth && --outer->depth == 0 ? CALL_EXITS : CALL_OTHER;
}
