/* The injected library's callers/ and their reader, joined by a file. cli/test_stacks.py has Python and compilers. */
#include <alloca.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "callers/probe.h"
#include "collect/callers/reader.h"
#include "collect/inject/callers/callers.h"
#include "collect/inject/callers/definitions.h"
#include "collect/inject/callers/table.h"
#include "support/support.h"

#define NOT_INLINED __attribute__((noinline))

struct reading {
    struct collect_request request;
    struct collection collection;
    struct caller_reader *reader;
    struct recording *recording;
};

static void begin(struct reading *reading)
{
    *reading = (struct reading){.request.omits_source = true, .recording = recording_new()};
    reading->collection = (struct collection){&reading->request, reading->recording, .writer = NULL};
    reading->reader = caller_reader_new(&reading->collection);
}

static void read_file(struct reading *reading, const char *path)
{
    struct text text = {0};
    struct error err;
    assert_ok(file_read(path, SIZE_MAX / 2, &text, &err), &err);
    for (size_t at = 0, size = 0; at < text.length; at += sizeof size + size) {
        memcpy(&size, text.bytes + at, sizeof size);
        assert_ok(caller_reader_take(reading->reader, 0, text.bytes + at + sizeof size, size, &err), &err);
    }
    free(text.bytes);
}

static void end(struct reading *reading)
{
    caller_reader_free(reading->reader);
    recording_free(reading->recording);
}

enum { DEPTH = 6 };

struct launch {
    uint32_t caller;
    int lines[DEPTH + 1]; /* from the outermost */
};

/* Takes one of two lines at each level, some with frames whose size varies. */
NOT_INLINED static int descend(struct launch *launch, int level, uint64_t choices)
{
    volatile char *room = alloca(16 + 16 * (choices >> 1 & 1));
    room[0] = 1;
    if (level == DEPTH)
        launch->caller = (launch->lines[level] = __LINE__, probe_launch());
    else if (choices & 1)
        room[1] = (char)(launch->lines[level] = __LINE__, descend(launch, level + 1, choices >> 2));
    else
        room[2] = (char)(launch->lines[level] = __LINE__, descend(launch, level + 1, choices >> 3));
    return room[0];
}

static void check_lines(struct reading *reading, const struct launch *launch)
{
    uint32_t caller = caller_reader_caller(reading->reader, launch->caller, false);
    assert_int_not_equal(caller, NAME_ABSENT);
    int64_t at = recording_caller(reading->recording, caller)->stack;
    for (int level = DEPTH; level >= 0; level--) {
        assert_int_not_equal(at, UNKNOWN);
        const struct location *location = &reading->recording->locations.items[at];
        assert_string_equal(location->function, "descend");
        assert_int_equal(location->line, launch->lines[level]);
        at = location->caller;
    }
}

static void remembered_stacks_are_the_right_ones(void **state)
{
    (void)state;
    static struct launch launches[20000];
    const char *path = support_scratch_path("stacks");
    uint64_t seed = 1;
    probe_start(path);
    for (size_t i = 0; i < COUNT_OF(launches); i++)
        descend(&launches[i], 0, support_random(&seed));
    probe_stop();
    struct reading reading;
    begin(&reading);
    read_file(&reading, path);
    for (size_t i = 0; i < COUNT_OF(launches); i++)
        check_lines(&reading, &launches[i]);
    assert_int_equal(reading.recording->callers.count, 1 + (1 << DEPTH));
    end(&reading);
}

static void a_later_stream_stands_alone_and_may_follow_the_first(void **state)
{
    (void)state;
    const char *paths[] = {support_scratch_path("first"), support_scratch_path("second")};
    struct launch launches[2];
    for (size_t i = 0; i < 2; i++) {
        probe_start(paths[i]);
        descend(&launches[i], 0, i);
        probe_stop();
        assert_int_equal(probe_launch(), 0);
    }
    for (size_t first = 0; first < 2; first++) {
        struct reading reading;
        begin(&reading);
        for (size_t i = first; i < 2; i++)
            read_file(&reading, paths[i]);
        check_lines(&reading, &launches[0]);
        check_lines(&reading, &launches[1]);
        end(&reading);
    }
}

static bool passes_in_a_child(bool (*check)(const char *path), const char *path)
{
    probe_start("/dev/null");
    pid_t child = fork();
    if (!child) {
        callers_leave_to_parent();
        _exit(!check(path));
    }
    probe_stop();
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool starts_afresh(const char *path)
{
    bool was_stopped = !probe_launch();
    probe_start(path);
    return was_stopped && probe_launch() && callers_thread_id() == (uint32_t)getpid();
}

static void a_forked_child_is_stopped_and_can_start(void **state)
{
    (void)state;
    assert_int_equal(callers_thread_id(), getpid());
    assert_true(passes_in_a_child(starts_afresh, "/dev/null"));
}

static bool runs_out_of_callers(const char *path)
{
    probe_start(path);
    uint32_t texts[1024], last = 0;
    for (uint32_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = define_text((const char *)&(uint64_t){'a' + (i % 32 + 1) * 0x100 + (i / 32 + 1) * 0x10000}, 3);
    for (uint32_t i = 0; i <= TABLE_LIMIT; i++)
        last = define_caller((struct caller_record_caller){.module = texts[i % 1024], .inputs = texts[i / 1024]});
    bool keeps_old = define_caller((struct caller_record_caller){.module = texts[0], .inputs = texts[0]});
    probe_stop();
    return !last && keeps_old;
}

static void past_the_limit_new_callers_are_unknown_with_a_warning(void **state)
{
    (void)state;
    const char *path = support_scratch_path("many");
    assert_true(passes_in_a_child(runs_out_of_callers, path));
    struct reading reading;
    begin(&reading);
    read_file(&reading, path);
    assert_int_equal(reading.recording->warnings.count, 1);
    assert_non_null(strstr(reading.recording->warnings.items[0], "more distinct callers"));
    assert_int_not_equal(caller_reader_caller(reading.reader, TABLE_LIMIT, false), NAME_ABSENT);
    assert_int_equal(caller_reader_caller(reading.reader, TABLE_LIMIT + 1, false), NAME_ABSENT);
    end(&reading);
}

static void damaged_records_are_refused(void **state)
{
    (void)state;
    enum { TEXT = CALLER_RECORD_TEXT, FRAME = CALLER_RECORD_PYTHON_FRAME, SPAN = CALLER_RECORD_SPAN };
    static const struct {
        size_t size;
        uint32_t words[10];
    } records[] = {{8, {TEXT, 1}},
                   {16, {TEXT, 2, 'a'}},
                   {16, {TEXT, 1, ~0U, ~0U}},
                   {16, {FRAME, 1}},
                   {24, {FRAME, 1, 1}},
                   {24, {FRAME, 1, 0, 1}},
                   {24, {FRAME, 1, 0, 0, 1}},
                   {32, {CALLER_RECORD_CALLER, 1, 0, 0, 0, 1}},
                   {32, {CALLER_RECORD_CALLER, 1, 0, 0, 0, 0, 1}},
                   {40, {SPAN, 1, 5, 0, 4}},
                   {40, {SPAN, 1, 5, 0, 6, 0, 3}},
                   {40, {SPAN, 1, 5, 0, 6, 0, 0, 0, 0, 1}},
                   {16, {99}}};
    struct reading reading;
    struct error err;
    begin(&reading);
    for (size_t i = 0; i < COUNT_OF(records); i++)
        assert_fails(caller_reader_take(reading.reader, 0, records[i].words, records[i].size, &err), &err,
                     "a record about callers");
    end(&reading);
}

/* The notes on what comes next share a word with the value, and the table grows meanwhile. */
static void ordered_look_ups_give_what_was_put_in_any_order(void **state)
{
    enum { KEYS = 3000 };
    static struct table table;
    static uint64_t expected[KEYS];
    struct table_item *latest[2] = {0};
    uint64_t seed = 14;
    (void)state;
    for (size_t i = 0; i < 20 * (size_t)KEYS; i++) {
        seed = hash_mix(seed, i + 1);
        size_t at = i / KEYS % 2 ? i % KEYS : (seed >> 40) % KEYS;
        uint64_t key = hash_mix(1, at << 1);
        assert_int_equal(table_get_in_order(&table, key, &latest[seed >> 20 & 1]), expected[at]);
        if (!expected[at] || seed % 16 == 0)
            assert_true(table_put(&table, key, expected[at] = seed >> (64 - TABLE_ORDERED_BITS)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remembered_stacks_are_the_right_ones),
        cmocka_unit_test(a_later_stream_stands_alone_and_may_follow_the_first),
        cmocka_unit_test(a_forked_child_is_stopped_and_can_start),
        cmocka_unit_test(past_the_limit_new_callers_are_unknown_with_a_warning),
        cmocka_unit_test(damaged_records_are_refused),
        cmocka_unit_test(ordered_look_ups_give_what_was_put_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
