#include "collect/inject/callers/scopes.h"

#include <stdlib.h>

#include "base/hash.h"
#include "collect/inject/callers/inputs.h"
#include "collect/inject/callers/muting.h"
#include "collect/inject/callers/peek.h"
#include "collect/inject/callers/python_stack.h"
#include "collect/inject/callers/table.h"
#include "collect/inject/callers/torch.h"

enum { OPERATOR_DEPTH = 48, RANGE_DEPTH = 32 }; /* deeper ones count for the outer one */
enum { FORWARD_BITS = 18 };                     /* backward work finds a forward operator among the last 2^18 */
/* Shapes that keep changing make ever more callers. So do numbered ranges. A new caller first loses its shapes unless
 * they tell its work, then its range, and then any shapes, which leaves room for new lines. */
enum { FEWER_SHAPES_FROM = TABLE_LIMIT / 4, NO_RANGE_FROM = TABLE_LIMIT / 2, NO_SHAPES_FROM = TABLE_LIMIT / 4 * 3 };

struct open_operator {
    const char *record; /* only compared: it may be gone */
    int64_t start_ns;
    uint64_t top; /* python_stack_top at `site`, or 0 if that has not been read */
    struct site site;
    const struct open_operator *backward; /* the innermost of autograd's nodes, which may be this one; or NULL */
    struct site forward;                  /* of a node */
    uint64_t node_top;
    struct operator_name name;
    uint32_t call; /* 0 until it makes a GPU call */
    bool has_work;
    size_t word_count;
    int64_t words[INPUTS_WORD_LIMIT];
};

struct open_range {
    const char *record;
    uint32_t start; /* of the callers */
    struct caller_record_span span;
};

struct scopes {
    size_t operator_count, range_count;
    _Atomic uint32_t range; /* the path of the open ranges, which a launch reads with no lock */
    struct site last_forward;
    uint32_t without_gradient; /* for muting_follow */
    uint32_t own_ns;           /* since the last mark */
    struct operator_names names;
    struct open_range ranges[RANGE_DEPTH];
    struct open_operator operators[OPERATOR_DEPTH];
};

static _Atomic uint64_t forward_sites[1 << FORWARD_BITS]; /* a site, and above it bits that check whose it is */
static struct table marks;                                /* by the hash of all that makes a caller: its id */

static _Atomic uint64_t *forward_slot(const char *record, size_t thread_at, uint64_t *check)
{
    uint64_t thread = hash_mix(0, (uint64_t)load_int64(record + thread_at));
    uint64_t sequence = (uint64_t)load_int64(record + torch.sequence);
    *check = (hash_mix(thread, sequence) | 1ULL << 63) >> 2 * ID_BITS << 2 * ID_BITS;
    return &forward_sites[(thread + sequence) % (1U << FORWARD_BITS)];
}

/* Operators inside one another mostly share their Python stack, which is then read once. */
static struct site site_in(struct thread *thread, const struct open_operator *open, uint64_t top)
{
    return open && top && open->top == top ? open->site : thread_site(thread);
}

/* Python that runs inside the backward pass has a place of its own only if it is a module, run again for a checkpoint.
 */
static struct site site_now(struct thread *thread, const struct open_operator *open, uint64_t top)
{
    const struct open_operator *node = open ? open->backward : NULL;
    if (!node || !node->forward.frame)
        return site_in(thread, open, top);
    struct site own = top == node->node_top ? (struct site){0} : site_in(thread, open, top);
    return own.module ? own : node->forward;
}

/* Operators that need no gradient carry the next number too, so the last with a number is the one that took it. */
static struct site note_forward(struct thread *thread, const struct open_operator *outer, const char *record,
                                uint64_t top)
{
    uint64_t check = 0;
    struct site site = site_now(thread, outer, top);
    _Atomic uint64_t *slot = forward_slot(record, torch.thread, &check);
    atomic_store_explicit(slot, check | site_pack(site), memory_order_relaxed);
    return site;
}

static void start_node(struct scopes *scopes, struct open_operator *node, struct open_operator *outer)
{
    node->backward = node;
    node->node_top = python_stack_top();
    /* The node that adds up a parameter's gradient has no number, and runs straight after the one that gave it. */
    bool has_number = load_int64(node->record + torch.sequence) >= 0;
    uint64_t check = 0;
    uint64_t found =
        atomic_load_explicit(forward_slot(node->record, torch.forward_thread, &check), memory_order_relaxed);
    if (has_number)
        scopes->last_forward = (found ^ check) >> 2 * ID_BITS ? (struct site){0} : site_unpack(found);
    node->forward = scopes->last_forward;
    /* The engine's scope around a node goes on to reduce and add up the node's results. */
    if (outer && outer->name.kind == OPERATOR_ENGINE) {
        outer->backward = outer;
        outer->node_top = node->node_top;
        outer->forward = has_number ? node->forward : (struct site){0};
    }
}

static struct open_operator *innermost(struct scopes *scopes)
{
    return scopes && scopes->operator_count ? &scopes->operators[scopes->operator_count - 1] : NULL;
}

static void start_operator(struct thread *thread, const char *record, bool is_node)
{
    struct scopes *scopes = thread->scopes;
    struct open_operator *outer = innermost(scopes);
    struct operator_name name = operator_name_of(&scopes->names, record);
    muting_follow(record, name.kind, &scopes->without_gradient);
    uint64_t top = outer ? outer->top : 0;
    struct site site = outer ? outer->site : (struct site){0};
    if (!is_node && load_int64(record + torch.sequence) >= 0) {
        top = python_stack_top();
        site = note_forward(thread, outer, record, top);
    }
    if (name.kind == OPERATOR_VIEW || name.kind == OPERATOR_WRAPPER || scopes->operator_count == OPERATOR_DEPTH)
        return;
    struct open_operator *open = &scopes->operators[scopes->operator_count++];
    open->record = record;
    open->start_ns = sink_now_ns();
    open->top = top;
    open->site = site;
    open->backward = outer ? outer->backward : NULL;
    open->name = name;
    open->call = 0;
    open->has_work = false;
    open->word_count = torch.reads_inputs ? inputs_note(record, open->words) : 0;
    if (is_node)
        start_node(scopes, open, outer);
}

static uint32_t range_now(const struct scopes *scopes)
{
    return scopes ? atomic_load_explicit(&scopes->range, memory_order_acquire) : 0;
}

/* A collective's scope is asynchronous: it ends on another thread, when the GPU has done the work. */
static void start_range(struct thread *thread, const char *record)
{
    static const char numbered[] = "ProfilerStep#";
    struct scopes *scopes = thread->scopes;
    if (torch.is_async(record))
        return;
    const char *text = torch.name(record);
    uint32_t name =
        define_text(text, strncmp(text, numbered, strlen(numbered)) == 0 ? strlen(numbered) - 1 : strlen(text));
    struct site site = site_now(thread, innermost(scopes), python_stack_top());
    struct caller_record_span span = {
        .kind = CALLER_SPAN_RANGE,
        .name = name,
        .caller = define_caller((struct caller_record_caller){.module = site.module, .frame = site.frame}),
        .start_ns = sink_now_ns()};
    pthread_mutex_lock(&ranges_lock);
    if (scopes->range_count < RANGE_DEPTH) {
        scopes->range = span.range = define_path(range_now(scopes), name);
        scopes->ranges[scopes->range_count++] = (struct open_range){record, current_start, span};
    }
    pthread_mutex_unlock(&ranges_lock);
}

static bool add_scopes(struct thread *thread)
{
    pthread_mutex_lock(&ranges_lock);
    thread->scopes = calloc(1, sizeof *thread->scopes);
    pthread_mutex_unlock(&ranges_lock);
    return thread->scopes;
}

void scopes_start(const char *record)
{
    struct thread *thread = atomic_load_explicit(&current_start, memory_order_acquire) ? thread_own() : NULL;
    if (!thread || (!thread->scopes && !add_scopes(thread)))
        return;
    if (thread->scopes->own_ns < INT32_MAX)
        thread->scopes->own_ns += atomic_load_explicit(&torch_cost_ns, memory_order_relaxed);
    if (record[torch.scope] == TORCH_USER_SCOPE)
        start_range(thread, record);
    else
        start_operator(thread, record, record[torch.scope] == TORCH_BACKWARD);
}

/* False unless that thread has the range open. Ranges need not end in the reverse of their order. */
static bool end_range_of(struct thread *thread, const char *record)
{
    struct scopes *scopes = thread->scopes;
    for (size_t i = scopes ? scopes->range_count : 0; i-- > 0;) {
        struct open_range *open = &scopes->ranges[i];
        if (open->record != record)
            continue;
        open->span.end_ns = sink_now_ns();
        if (open->span.range && open->start == current_start)
            write_span(open->span, thread->tid);
        memmove(open, open + 1, (--scopes->range_count - i) * sizeof *open);
        uint32_t path = i ? scopes->ranges[i - 1].span.range : 0;
        for (; i < scopes->range_count; i++)
            path = scopes->ranges[i].span.range = define_path(path, scopes->ranges[i].span.name);
        scopes->range = path;
        return true;
    }
    return false;
}

/* A range that waits for a future ends on the thread that completes the future. */
static void end_range(const char *record)
{
    pthread_mutex_lock(&ranges_lock);
    bool is_found = own_thread && end_range_of(own_thread, record);
    for (struct thread *thread = first_thread; thread && !is_found; thread = thread->next)
        is_found = end_range_of(thread, record);
    pthread_mutex_unlock(&ranges_lock);
}

static void end_operator(struct thread *thread, const char *record)
{
    struct scopes *scopes = thread->scopes;
    for (size_t i = scopes->operator_count; i-- > 0;) {
        const struct open_operator *open = &scopes->operators[i];
        if (open->record != record)
            continue;
        if (open->has_work)
            write_span((struct caller_record_span){.start_ns = open->start_ns,
                                                   .end_ns = sink_now_ns(),
                                                   .kind = CALLER_SPAN_OPERATOR,
                                                   .name = open->name.text},
                       thread->tid);
        scopes->operator_count = i;
        return;
    }
}

void scopes_end(const char *record)
{
    struct thread *thread = own_thread;
    if (record[torch.scope] == TORCH_USER_SCOPE)
        end_range(record);
    else if (thread && thread->scopes)
        end_operator(thread, record);
}

static uint32_t define_with_inputs(struct thread *thread, struct caller_record_caller caller,
                                   const struct open_operator *open)
{
    bool tells_work = open->name.kind >= OPERATOR_PRODUCT, has_scalars = open->name.kind == OPERATOR_WITH_SCALARS;
    uint64_t key =
        hash_mix(hash_bytes(&caller, sizeof caller), inputs_hash(open->words, open->word_count, has_scalars));
    uint32_t id = (uint32_t)table_get_in_order(&marks, key, &thread->latest_mark);
    if (id)
        return id;
    uint32_t count = defined_caller_count();
    if (count >= NO_RANGE_FROM && caller.range) {
        define_note(
            "the program has more distinct shapes and record_function ranges than rafter keeps, so those ranges "
            "lack some of their later launches");
        caller.range = 0;
    }
    if (count < (tells_work ? NO_SHAPES_FROM : FEWER_SHAPES_FROM)) {
        char text[TEXT_LIMIT];
        caller.inputs = define_text(text, inputs_spell(open->words, open->word_count, has_scalars, text, sizeof text));
    } else if (tells_work) {
        define_note("the program's operators have more distinct shapes than rafter keeps, so useful work is too low");
    }
    id = define_caller(caller);
    table_put(&marks, key, id);
    return id;
}

struct caller_mark scopes_mark(struct thread *thread, bool starts_work)
{
    static _Atomic uint32_t call_count;
    struct open_operator *open = innermost(thread->scopes);
    struct site site = site_now(thread, open, open && (open->top || open->backward) ? python_stack_top() : 0);
    struct caller_record_caller caller = {
        .module = site.module, .range = range_now(thread->scopes), .frame = site.frame};
    uint32_t own_ns = thread->scopes ? thread->scopes->own_ns : 0;
    if (own_ns)
        thread->scopes->own_ns = 0;
    if (!open)
        return (struct caller_mark){caller.frame || caller.range ? define_caller(caller) : 0, 0, own_ns};
    caller.operator_name = open->name.text;
    caller.is_backward = open->backward != NULL;
    open->has_work |= starts_work;
    while (!open->call)
        open->call = atomic_fetch_add_explicit(&call_count, 1, memory_order_relaxed);
    return (struct caller_mark){define_with_inputs(thread, caller, open), open->call, own_ns};
}
