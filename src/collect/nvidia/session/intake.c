#include "collect/nvidia/session/intake.h"

#include <dirent.h>
#include <string.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "collect/code_files.h"
#include "collect/nvidia/session/records.h"

/* So that one busy stream can hold up neither the others nor the file. */
enum { RECORDS_PER_POLL = 100000 };

static int open_new_streams(struct session *session, struct error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(session->folder, &entries, NULL, alphasort), status = 0;
    if (count < 0)
        return error_system(err, "cannot read %s", session->folder);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (status == 0 && text_starts_with(name, STREAM_FILE_PREFIX) &&
            names_find(&session->files_seen, name) == NAME_ABSENT) {
            struct source *source = arena_alloc(&session->arena, 1, sizeof *source);
            *ARRAY_PUSH(session->sources) = source;
            names_add(&session->files_seen, name);
            source->index = UNKNOWN;
            source->host = host_side_make(session->collection);
            status = stream_file_open(arena_printf(&session->arena, "%s/%s", session->folder, name),
                                      session->keeps_streams, &source->file, err);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* A damaged stream costs only its own remainder. Gives whether it may hold more. */
static bool read_source(struct session *session, size_t number)
{
    struct source *source = session->sources.items[number];
    struct stream_record record;
    struct error err;
    int status = 1;
    for (size_t i = 0; status > 0 && i < RECORDS_PER_POLL; i++)
        if ((status = stream_file_read(&source->file, &record, &err)) > 0 &&
            records_take(session, source, &record, &err) < 0)
            status = -1;
    if (status < 0) {
        collect_warn(session->collection, "%s is damaged: %s", session->files_seen.items[number], err.text);
        collect_mark_partial(session->collection, "a stream of records was damaged");
    }
    if (status < 0 || source->file.has_ended) {
        records_release(session, source, INT64_MAX);
        source_close(source);
    }
    return status > 0;
}

int intake_poll(struct session *session, struct error *err)
{
    bool has_more = false;
    if (open_new_streams(session, err) < 0)
        return -1;
    for (size_t i = 0; i < session->sources.count; i++)
        has_more |= read_source(session, i);
    return has_more;
}

static int explain_emptiness(const struct session *session, struct error *err)
{
    size_t processes = 0, contexts = 0;
    for (size_t i = 0; i < session->sources.count; i++) {
        processes += session->sources.items[i]->process.command != NULL;
        contexts += session->sources.items[i]->gpus.count;
    }
    const char *reason =
        session->ignored_count             ? "All its launches were on GPUs that --device leaves out."
        : session->collection->exit_status ? "It failed, perhaps before it reached the GPU."
        : contexts ? "It opened a GPU but only allocated or copied memory, or it was killed within 0.1 s of its first "
                     "launch, or a profiler of its own (such as torch.profiler) took the records."
        : processes
            ? "It started the CUDA driver but never opened a GPU, or the tracer could not start (see any warning "
              "above)."
            : "None of its processes started the CUDA driver. It may have run on the CPU (is it a CPU-only "
              "build?), or handed the work to a process that rafter did not start: a server, a container, "
              "another host, or a child with a cleared environment (sudo, env -i).";
    return error_set(err, "the program launched no kernel, so nothing was recorded. %s", reason);
}

/* A stream that could not be written lacks its end, just as a crashed process's does, so this comes first. */
static void report_write_failure(struct session *session)
{
    struct collection *collection = session->collection;
    int cause = session->write_error ? session->write_error : stream_write_error();
    if (!cause)
        return;
    collect_mark_partial(collection, "rafter could not write its temporary files (%s)", strerror(cause));
    collection->failure = arena_printf(
        &collection->recording->arena, "cannot write in %s: %s. Make room there, or set %s to another local folder",
        session->folder, strerror(cause), session->keeps_streams ? "RAFTER_KEEP_STREAMS" : "TMPDIR");
}

/* Most short runs lack something, so this is one line and no warning. */
static void report_missed_turns(const struct session *session)
{
    double lacking_share = pc_tally_lacking_share(&session->pc_tally, session->collection->recording);
    if (session->samples_pcs && !session->is_replay && lacking_share > 0.05)
        log_info("kernels with %.0f %% of the time have no source lines: repeat them for 1 s%s, or use -b pc",
                 100 * lacking_share, session->lacks_further_sets ? " (8 s for all counters)" : "");
    else if (session->lacks_further_sets)
        log_info("to check every kernel for bank conflicts and spills, repeat them for 8 s or use --mode exact");
}

int intake_finish(struct session *session, struct error *err)
{
    struct collection *collection = session->collection;
    if (session->collector->stop)
        session->collector->stop(session->state);
    session_stop_monitors(session);
    report_write_failure(session);
    if (open_new_streams(session, err) < 0)
        return -1;
    for (size_t i = 0; i < session->sources.count; i++) {
        struct source *source = session->sources.items[i];
        while (read_source(session, i))
            continue;
        records_release(session, source, INT64_MAX);
        if (source->gpus.count && !source->is_whole)
            collect_mark_partial(collection, "process %lld %s, so its last launches are missing",
                                 (long long)source->process.pid,
                                 source->file.has_ended ? "was killed or crashed" : "was still running");
    }
    session_settle_until(session, INT64_MAX);
    code_files_attach(collection, &(struct code_files){.folder = session->folder, .prefix = CODE_FILE_PREFIX});
    pc_tally_store(&session->pc_tally, collection, session->folder);
    report_missed_turns(session);
    if (session->dropped_count)
        collect_warn(collection,
                     "%s launches are missing: they had not finished when their process ended, or CUPTI "
                     "ran out of memory",
                     number_grouped((double)session->dropped_count, 0).text);
    if (collection->dispatch_count)
        return 0;
    return collection->failure ? error_set(err, "%s", collection->failure) : explain_emptiness(session, err);
}
