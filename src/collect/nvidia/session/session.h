/* One NVIDIA run as rafter sees it: the streams of the program's processes come in, and a recording goes out. */
#pragma once

#include "collect/collect.h"
#include "collect/nvidia/cupti_find.h"
#include "collect/nvidia/protocol/control.h"
#include "collect/nvidia/protocol/stream_file.h"
#include "collect/nvidia/session/gathered.h"
#include "collect/nvidia/session/host_side.h"
#include "collect/nvidia/session/pc_tally.h"
#include "collect/nvidia/session/readings.h"

struct gpu {
    struct device device; /* a GPU that only the program can see has just its uuid */
    bool is_wanted;       /* by --device */
    bool is_used;
    int64_t index; /* in the recording, or UNKNOWN before its first row */
    struct monitor *monitor;
    struct readings readings;
};

struct source_gpu {
    uint32_t device; /* the process's number for it */
    uint32_t gpu;
    uint32_t sm_count; /* that MPS leaves the process; 0 when it has all */
    bool uses_mps;
};

/* A stream and what it has defined. */
struct source {
    struct stream_file file;
    struct process process; /* the command is NULL for rafter's own streams */
    int64_t index;          /* of the process in the recording, or UNKNOWN before its first row */
    ARRAY(const char *) strings;
    ARRAY(struct source_gpu) gpus;
    struct names shape_keys;
    ARRAY(uint32_t) shapes; /* in the recording, by key */
    struct host_side host;
    int64_t first_progress_ns, progress_ns; /* 0 before the first report */
    bool is_whole;                          /* its end record came */
    struct arena arena;
};

struct channels;
/* A process that waits for a GPU's counters, or has them. */
struct turn_request {
    int64_t pid;
    uint32_t gpu;
    uint8_t uuid[16];
    bool is_granted;
};

struct session;

enum turn_step {
    TURN_LEND,         /* give up the GPU's counters, for PC sampling. It is repeated until the answer is true */
    TURN_FURTHER_SETS, /* take them back, and go on to the further sets */
    TURN_RECALL,       /* take them back, and return once the basic set is being sampled */
};

/* What a mode adds to tracing. `state` is whatever start gave. Members that say so may be NULL. */
struct collector {
    const char *mode;
    /* Before the program starts; it may add to session->settings. After a failure that is no usage error, the run
     * goes on in trace mode, so the text should give the remedy. */
    int (*start)(struct session *session, void **state, struct error *err);
    /* May be NULL. The program's first use of a GPU waits for this. */
    void (*use_gpu)(void *state, uint32_t gpu);
    /* NULL for a mode in which rafter does not hold the counters. */
    bool (*take_turn)(void *state, uint32_t gpu, enum turn_step step);
    /* May be NULL. A question or notice that the session does not know. The text is sent at once, to a question. */
    const char *(*answer)(void *state, const struct control_message *message);
    /* A record of a type that the session does not know. */
    int (*record)(void *state, struct source *source, const struct stream_record *record, struct error *err);
    /* The dispatch lacks only its id. It is the collector's to pass to session_add_dispatch, now or later. */
    void (*kernel)(void *state, struct source *source, const struct stream_kernel *kernel, uint32_t gpu,
                   const struct dispatch *dispatch);
    /* May be NULL. The session has already recorded the copy. */
    void (*copy)(void *state, uint32_t gpu, const struct copy *copy);
    /* A few times a second. Whatever is still to come starts after the horizon, which is INT64_MAX the last time. */
    void (*settle)(void *state, int64_t horizon_ns);
    /* May be NULL. What a longer window would still add, such as "counters"; or NULL. */
    const char *(*lacks)(void *state);
    /* May be NULL. The program has ended, and the streams are about to be read for the last time. */
    void (*stop)(void *state);
    void (*close)(void *state);
};

struct session {
    struct collection *collection;
    const char *folder;
    const char *scratch; /* the folder or one around it, to be removed at the end; or NULL */
    bool keeps_streams;
    bool is_replay; /* the streams are an earlier run's, and no GPU is touched */
    struct cupti_copy cupti;
    ARRAY(struct gpu) gpus; /* the driver's by ordinal, then any others that the program names */
    size_t visible_gpu_count;
    ARRAY(const char *) settings;             /* NAME=VALUE, for the program's environment */
    uint32_t parts;                           /* that the program's processes are to run; it may change at any time */
    bool is_asleep;                           /* before and after a window, when they are to run none */
    struct gathered *gathered;                /* NULL outside a window */
    int write_error;                          /* the errno of the first write to the folder that failed, or 0 */
    struct channels *channels;                /* NULL unless the program is running */
    ARRAY(struct turn_request) turn_requests; /* for PC sampling, in order of arrival */
    bool samples_pcs;                         /* it was asked for, and no process has said that it cannot */
    bool lacks_further_sets;                  /* for kernels that matter; known after the last settling */
    struct pc_tally pc_tally;
    const struct collector *collector;
    void *state;
    ARRAY(struct source *) sources;
    struct names files_seen;
    size_t ignored_count, dropped_count; /* of launches on GPUs not wanted, and of those that CUPTI lost */
    struct arena arena;
};

void session_add_gpu(struct session *session, const struct device *device);
/* The GPU with this UUID. The first time, it starts to watch and sample it. */
uint32_t session_use_gpu(struct session *session, const uint8_t uuid[16]);
/* Lets the collector settle what it can. */
void session_settle(struct session *session);
void session_settle_until(struct session *session, int64_t horizon_ns);
/* Commits what is settled to the file, which appears with the first kernel. */
int session_flush(struct session *session, struct error *err);
void session_stop_monitors(struct session *session);
void session_free(struct session *session);

/* Gives the dispatch the next id and NVML's readings. Returns its row, for recording_set_counter before the next
 * flush. */
size_t session_add_dispatch(struct session *session, uint32_t gpu, const struct dispatch *dispatch);
/* The GPU's index in the recording, which gains it on first use. */
uint32_t session_device_index(struct session *session, uint32_t gpu);
/* The string that the source defined under this id; "" for 0, and NULL for an id that it never defined. */
const char *source_string(const struct source *source, uint32_t id);
/* Releases its file, strings and shapes. */
void source_close(struct source *source);
