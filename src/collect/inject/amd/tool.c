/* A tool of rocprofiler-sdk that says which code made each HIP call. rocprofv3's own tool records the calls and the
 * kernels, and rafter joins the two by correlation id. It asks for no code objects: a second tool that does has crashed
 * rocprofv3. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"
#include "collect/inject/amd/sdk.h"
#include "collect/inject/amd/spool.h"
#include "collect/inject/callers/callers.h"
#include "collect/inject/guest.h"

enum { OPERATION_LIMIT = 2048, TICK_US = 100000 };
/* rocprofv3 times its window on a thread of its own, from a moment near ours. */
static const int64_t WINDOW_MARGIN_NS = 1000000000;

static struct {
    struct sdk sdk;
    uint32_t version;
    char *folder;
    bool starts_work[OPERATION_LIMIT];
    int64_t from_ns, to_ns;
    atomic_bool has_begun, is_paused, has_ended;
    pthread_mutex_t switching;
    bool is_started, is_forked;
} tool = {.to_ns = INT64_MAX, .switching = PTHREAD_MUTEX_INITIALIZER};

static void write_callers(const void *record, size_t size)
{
    spool_add(TOOL_RECORD_CALLERS, record, size);
}

static int64_t now_ns(void)
{
    uint64_t ns = 0;
    tool.sdk.rocprofiler_get_timestamp(&ns);
    return (int64_t)ns;
}

static void give_up(void)
{
    char note[256];
    if (atomic_exchange(&tool.has_ended, true))
        return;
    snprintf(note, sizeof note,
             "launches have no stacks, operators or modules, since rocprofiler-sdk %u.%u.%u has another interface than "
             "rafter expects",
             tool.version / 10000, tool.version / 100 % 100, tool.version % 100);
    spool_add(TOOL_RECORD_NOTE, note, strlen(note) + 1);
    spool_flush();
}

/* So that a job of days writes nothing outside its window. */
static void follow_window(void)
{
    static const struct callers_sink sink = {write_callers, now_ns};
    pthread_mutex_lock(&tool.switching);
    int64_t now = now_ns();
    bool is_wanted = !tool.has_ended && !tool.is_paused && now >= tool.from_ns && now < tool.to_ns;
    if (is_wanted && tool.is_started)
        callers_tick();
    else if (is_wanted)
        callers_start(&sink);
    else if (tool.is_started)
        callers_stop();
    tool.is_started = is_wanted;
    pthread_mutex_unlock(&tool.switching);
}

static void *keep_ticking(void *unused)
{
    for (; !tool.has_ended; usleep(TICK_US)) {
        follow_window();
        spool_flush();
    }
    follow_window();
    return unused;
}

/* Every process that the program starts gets this tool, and most never use HIP. */
static void begin(void)
{
    if (tool.has_begun || atomic_exchange(&tool.has_begun, true))
        return;
    follow_window();
    (void)guest_start_thread(keep_ticking);
}

static void take_call(uint64_t thread, uint64_t correlation, const struct sdk_call *call)
{
    bool is_hip = call->kind == SDK_HIP_RUNTIME_API, is_entry = call->phase == SDK_ENTER;
    /* The SDK remembers a thread's id, so in a forked child it gives the parent's. */
    bool is_own_thread = tool.is_forked || thread == callers_thread_id();
    if (tool.has_ended)
        return;
    if ((!is_hip && call->kind != SDK_MARKER_CONTROL_API) || (!is_entry && call->phase != SDK_EXIT) ||
        (uint32_t)call->operation >= OPERATION_LIMIT || !is_own_thread) {
        give_up();
    } else if (!is_hip) {
        tool.is_paused = call->operation == SDK_PROFILER_PAUSE;
        begin();
        follow_window();
    } else if (is_entry) {
        begin();
        struct caller_mark mark = callers_enter(tool.starts_work[call->operation]);
        struct tool_call record = {correlation, mark.caller, mark.operator_call};
        if (mark.caller)
            spool_add(TOOL_RECORD_CALL, &record, sizeof record);
    } else {
        callers_leave(now_ns());
    }
}

static void take_record_0(struct sdk_record_0 record, void *kept, void *argument)
{
    (void)kept, (void)argument;
    take_call(record.thread, record.correlation, &record.call);
}

static void take_record_1(struct sdk_record_1 record, void *kept, void *argument)
{
    (void)kept, (void)argument;
    take_call(record.thread, record.correlation, &record.call);
}

static bool has_word_of(const char *name, const char *setting)
{
    for (const char *word = getenv(setting); word && *word; word += *word == ',') {
        size_t length = strcspn(word, ",");
        if (length && memmem(name, strlen(name), word, length))
            return true;
        word += length;
    }
    return false;
}

/* The rest, such as hipGetDevice, are most of a program's calls, and cost nothing here. */
static size_t choose_operations(int32_t *chosen)
{
    size_t count = 0;
    for (int32_t operation = 0; operation < OPERATION_LIMIT; operation++) {
        const char *name = NULL;
        tool.sdk.rocprofiler_query_callback_tracing_kind_operation_name(SDK_HIP_RUNTIME_API, operation, &name, NULL);
        if (!name || strncmp(name, "hip", 3) != 0)
            continue;
        tool.starts_work[operation] = has_word_of(name, TOOL_WORK_SETTING);
        if (tool.starts_work[operation] || has_word_of(name, TOOL_OTHER_SETTING))
            chosen[count++] = operation;
    }
    return count;
}

static void read_window(void)
{
    const char *window = getenv(TOOL_WINDOW_SETTING);
    char *rest = NULL;
    tool.is_paused = window && strcmp(window, TOOL_WINDOW_PAUSED) == 0;
    if (!window || tool.is_paused)
        return;
    int64_t start_ns = now_ns() + strtoll(window, &rest, 10);
    tool.from_ns = start_ns - WINDOW_MARGIN_NS;
    tool.to_ns = start_ns + strtoll(rest + (*rest == ':'), NULL, 10) + WINDOW_MARGIN_NS;
}

static void enter_child(void)
{
    callers_leave_to_parent();
    spool_open(tool.folder);
    pthread_mutex_init(&tool.switching, NULL);
    tool.has_begun = tool.is_started = false;
    tool.is_forked = true;
}

static int initialize(void *finalize_early, void *argument)
{
    static const int32_t controls[] = {SDK_PROFILER_PAUSE, SDK_PROFILER_RESUME};
    static int32_t chosen[OPERATION_LIMIT];
    const struct sdk *sdk = &tool.sdk;
    sdk_callback callback = tool.version < SDK_1_0 ? (sdk_callback)take_record_0 : (sdk_callback)take_record_1;
    size_t count = choose_operations(chosen);
    uint64_t context = 0;
    (void)finalize_early, (void)argument;
    read_window();
    if (!count || sdk->rocprofiler_create_context(&context) != 0 ||
        sdk->rocprofiler_configure_callback_tracing_service(context, SDK_HIP_RUNTIME_API, chosen, count, callback,
                                                            NULL) != 0 ||
        sdk->rocprofiler_configure_callback_tracing_service(context, SDK_MARKER_CONTROL_API, controls, 2, callback,
                                                            NULL) != 0 ||
        sdk->rocprofiler_start_context(context) != 0)
        give_up();
    pthread_atfork(NULL, NULL, enter_child);
    return 0;
}

static void finalize(void *argument)
{
    (void)argument;
    tool.has_ended = true;
    spool_flush();
}

/* rocprofv3 preloads the SDK, so its symbols are the program's. */
static bool find_functions(void)
{
    static const struct library_symbol symbols[] = {
        LIBRARY_SYMBOL(struct sdk, rocprofiler_create_context),
        LIBRARY_SYMBOL(struct sdk, rocprofiler_start_context),
        LIBRARY_SYMBOL(struct sdk, rocprofiler_configure_callback_tracing_service),
        LIBRARY_SYMBOL(struct sdk, rocprofiler_query_callback_tracing_kind_operation_name),
        LIBRARY_SYMBOL(struct sdk, rocprofiler_get_timestamp),
        {0}};
    return library_load((const char *const[]){"", NULL}, symbols, &tool.sdk, NULL, &(struct error){0}) == 0;
}

EXPORTED struct sdk_tool *rocprofiler_configure(uint32_t version, const char *version_text, uint32_t priority,
                                                void *client)
{
    static struct sdk_tool description = {sizeof description, initialize, finalize, NULL};
    const char *folder = getenv(TOOL_FOLDER_SETTING);
    (void)version_text, (void)priority, (void)client;
    if (tool.folder || !folder || !(tool.folder = strdup(folder)) || !spool_open(tool.folder))
        return NULL;
    tool.version = version;
    bool is_known = (version >= SDK_0_4 && version < SDK_0_7) || (version >= SDK_1_0 && version < SDK_2_0);
    if (is_known && find_functions())
        return &description;
    give_up();
    return NULL;
}
