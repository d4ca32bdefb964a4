#include "cli/self_test.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/archive.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "collect/known_work.h"
#include "collect/program.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FOLDER "rafter-self-test/"

enum { STEP_LIMIT_SECONDS = 240, LIMIT_SECONDS = 600, REPORT_SECONDS = 10, RECORDING_LIMIT_BYTES = 256 << 20 };

struct self_test {
    char self[PATH_MAX];
    const char *scratch;
    struct checkup *checkup;
    struct archive archive;
    struct text summary;
    const char *step;
    int64_t start_ns, step_start_ns;
    int reported_seconds; /* of the step */
};

static void add_item(struct self_test *test, const char *name, enum checkup_status status, const char *detail)
{
    const char *key = arena_printf(&test->checkup->arena, "self_test.%s", name);
    *ARRAY_PUSH(test->checkup->items) = (struct checkup_item){key, status, detail};
    text_printf(&test->summary, "%s: %s\n", name, detail);
}

static int seconds_since(int64_t start_ns)
{
    return (int)((clock_monotonic_ns() - start_ns) / 1000000000);
}

static int check_may_go_on(const struct self_test *test, struct error *err)
{
    if (program_interruption())
        return error_set(err, "the self-test was interrupted");
    if (seconds_since(test->start_ns) >= LIMIT_SECONDS)
        return error_set(err, "the self-test reached its limit of %d s", LIMIT_SECONDS);
    return 0;
}

static int watch_step(void *context, const char *output, struct error *err)
{
    struct self_test *test = context;
    int seconds = seconds_since(test->step_start_ns);
    if (seconds >= STEP_LIMIT_SECONDS)
        return error_set(err, "it was stopped after %d s", STEP_LIMIT_SECONDS);
    if (seconds >= test->reported_seconds + REPORT_SECONDS) {
        size_t end = strlen(output) - text_ends_with(output, "\n");
        const char *before = memrchr(output, '\n', end), *last = before ? before + 1 : output;
        log_info("self-test: %s has run for %d s%s%.*s", test->step, seconds, end ? "; its last line: " : "",
                 (int)(output + end - last), last);
        test->reported_seconds = seconds;
    }
    return check_may_go_on(test, err);
}

/* Each step is a process of its own, so that a crash or a hang in the vendor's software costs only that step. */
static bool run_step(struct self_test *test, const char *name, const char *const *words)
{
    struct arena *arena = &test->checkup->arena;
    struct text output = {0};
    struct error err;
    ARRAY(const char *) argv = {0};
    if (check_may_go_on(test, &err) < 0) {
        add_item(test, name, CHECKUP_PROBLEM, arena_printf(arena, "it was not run, since %s", err.text));
        return false;
    }
    test->step = name;
    test->step_start_ns = clock_monotonic_ns();
    test->reported_seconds = 0;
    *ARRAY_PUSH(argv) = test->self;
    text_printf(&output, "$ rafter");
    for (; *words; words++) {
        *ARRAY_PUSH(argv) = *words;
        text_printf(&output, " %s", *words);
    }
    *ARRAY_PUSH(argv) = NULL;
    text_printf(&output, "\n");
    log_info("self-test: %s", name);
    /* The roofs that this short run of peak measures must not replace the user's. */
    const char *const *settings = WORDS(arena_printf(arena, "XDG_CACHE_HOME=%s", test->scratch));
    int status = process_run_logged(argv.items, settings, watch_step, test, &output, &err);
    text_printf(&output, "(%d s)\n", seconds_since(test->step_start_ns));
    log_info("self-test: %s %s after %d s", name, status == 0 ? "passed" : "failed",
             seconds_since(test->step_start_ns));
    const char *file = arena_printf(arena, FOLDER "%s.txt", name);
    add_item(test, name, status == 0 ? CHECKUP_OK : CHECKUP_PROBLEM,
             status == 0  ? "passed"
             : status < 0 ? arena_strdup(arena, err.text)
                          : arena_printf(arena, "it ended with status %d; see %s in the archive", status, file));
    archive_add(&test->archive, file, output.bytes, output.length);
    free(output.bytes);
    free(argv.items);
    return status == 0;
}

/* A GPU without counters has no kernels of calibrate, and one of peak stands in. */
static void try_profile(struct self_test *test, bool has_counters)
{
    const char *path = arena_printf(&test->checkup->arena, "%s/profile.rafter", test->scratch);
    run_step(test, "profile",
             has_counters ? WORDS("profile", "--no-roof", "-o", path, "--", test->self, "calibrate", "--launch", "8")
                          : WORDS("profile", "--no-roof", "-o", path, "--", test->self, "peak", "--device", "0",
                                  "--sustain", "0", "--tests", "vector.f32"));
    struct text recording = {0};
    if (file_read(path, RECORDING_LIMIT_BYTES, &recording, &(struct error){0}) == 0) {
        archive_add(&test->archive, FOLDER "profile.rafter", recording.bytes, recording.length);
        run_step(test, "analyze", WORDS("analyze", path, "--max-stat-num", "20", "-b", "system", "warnings"));
    }
    free(recording.bytes);
}

static void run_steps(struct self_test *test)
{
    struct arena *arena = &test->checkup->arena;
    struct device device;
    struct known_work work;
    struct error err;
    /* The GPU is asked from this process, which nothing could stop; so not if that has just hung. */
    if (!run_step(test, "doctor", WORDS("doctor")) && seconds_since(test->start_ns) >= STEP_LIMIT_SECONDS)
        return;
    if (known_work_describe_gpu(0, arena, &device, &(bool){0}, &err) < 0) {
        add_item(test, "gpu", CHECKUP_PROBLEM, arena_strdup(arena, err.text));
        return;
    }
    add_item(test, "gpu", CHECKUP_OK, arena_printf(arena, "%s (%s)", device.name, device.arch));
    bool has_counters = known_work_load(arena, device.arch, &work, &err) == 0;
    try_profile(test, has_counters);
    run_step(test, "peak", WORDS("peak", "--device", "0", "--sustain", "0"));
    if (has_counters)
        run_step(test, "calibrate", WORDS("calibrate"));
    else
        add_item(test, "calibrate", CHECKUP_ABSENT, arena_strdup(arena, err.text));
    run_step(test, "mma_verify", WORDS("mma", "verify"));
}

int self_test_run(const char *archive_path, bool replace, struct checkup *checkup, struct error *err)
{
    struct self_test test = {.checkup = checkup};
    struct output_file file;
    char *scratch = NULL;
    if (!realpath("/proc/self/exe", test.self))
        return error_system(err, "cannot find this program");
    if (file_create(archive_path, replace, &file, err) < 0)
        return -1;
    if (file_make_scratch_folder(&scratch, err) < 0) {
        file_abandon(&file);
        return -1;
    }
    test.scratch = scratch;
    struct utsname system = {0};
    (void)uname(&system);
    text_printf(&test.summary, "rafter " RAFTER_VERSION "\nsystem: %s %s %s, %s, glibc %s\n", system.sysname,
                system.release, system.machine, system.version, gnu_get_libc_version());
    log_info("the self-test takes some minutes, and at most %d. Ctrl-C ends it and keeps what it has",
             LIMIT_SECONDS / 60);
    test.start_ns = clock_monotonic_ns();
    program_catch_interruptions();
    run_steps(&test);
    program_release_interruptions();
    file_remove_tree(scratch);
    free(scratch);

    struct text packed = {0};
    archive_add(&test.archive, FOLDER "summary.txt", test.summary.bytes, test.summary.length);
    archive_finish(&test.archive, &packed);
    fwrite(packed.bytes, 1, packed.length, file.stream);
    free(packed.bytes);
    free(test.summary.bytes);
    return file_commit(&file, err);
}
