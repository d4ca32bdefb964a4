/* What a run left behind, the same for every vendor and format. It holds counts, not the results of formulas.
 * Tables refer to each other by index. Strings are never NULL and live in the recording's arena.
 *
 * Whoever makes a recording fills its arrays. In one that was opened from a file or merged, the long tables stay in
 * their files and their arrays are empty, so whoever reads a recording goes through recording/rows.h. */
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "gpu/device.h"
#include "recording/host.h"
#include "recording/sampled_code.h"
#include "recording/tables.h"

/* For an integer that the source does not give. A real number that it does not give is NaN. */
enum { UNKNOWN = -1 };

/* A kernel and how it was launched. Start from shape_unknown. */
struct shape {
    int64_t kernel;
    int64_t grid[3], block[3];          /* in blocks, in threads; a source that gives only a total uses {total, 1, 1} */
    int64_t threads;                    /* in all; on AMD it need not be a multiple of the block */
    int64_t registers, accum_registers; /* per thread */
    int64_t scalar_registers;           /* per wave */
    int64_t shared_bytes;               /* per block: static and dynamic shared memory, or LDS */
    int64_t scratch_bytes;              /* per thread: local or scratch memory */
    int64_t build;                      /* tells apart kernels of one name whose machine code differs: a hash of it */
    int64_t sm_count;                   /* of the partition that it ran in; UNKNOWN when it had the whole GPU */
};

/* Why a launch's counts or duration are uncertain. The values are stored in files. */
enum dispatch_flag {
    DISPATCH_BLURRED = 1,         /* its samples also cover its neighbours */
    DISPATCH_OVERLAPPED = 2,      /* another kernel or a copy ran at the same time */
    DISPATCH_GPU_SHARED = 4,      /* another process used the GPU */
    DISPATCH_PASSES_DISAGREE = 8, /* the launches or passes joined into it did different work */
    DISPATCH_SUMMARIZED = 16,     /* the source gives only the count, least, most and mean of its kernel */
    DISPATCH_DISTURBED = 32,      /* the profiler replayed or serialised it, and no undisturbed time is known */
    DISPATCH_BORROWED = 64,       /* some of its counters are those of launches with its shape and duration */
    DISPATCH_SHORTENED = 128,     /* rafter stalled the GPU during it, so it has the duration of one like it */
};

/* How a launch came by one of its counts. The letters are stored in files. */
enum count_origin {
    ORIGIN_MEASURED = 'm',   /* counted on this very launch */
    ORIGIN_FITTED = 'f',     /* its share of samples of the whole GPU */
    ORIGIN_COPIED = 'c',     /* counted on another launch that is taken to do the same work */
    ORIGIN_UNRECORDED = '?', /* measured or copied: format version 1 did not say which */
};

/* All zeros is a launch on its own, with measured counts and no known caller. */
struct dispatch {
    int64_t id;       /* the number that -d selects */
    int64_t start_ns; /* on a clock that the recording shares, or UNKNOWN */
    double duration_ns;
    uint32_t shape, device, process, stream;
    uint32_t range; /* the enclosing NVTX ranges; 0 is none */
    uint32_t flags;
    uint32_t origins;    /* of its counts, from recording_add_origins */
    uint32_t graph;      /* the driver's number for the graph that it is a node of; 0 is none */
    uint32_t caller;     /* for a node of a graph, the code that captured it */
    int64_t correlation; /* shared with the host call that launched it, within a process; 0 is none */
};

/* recording_add_process takes NULL for any string that is not known. */
struct process {
    int64_t pid, rank; /* the rank that a cluster launcher gave it */
    const char *host, *command;
    /* These two come from the recording's properties unless they are set; see recording_process_mode. */
    const char *mode, *partial;
    const char *job;   /* the same for all ranks of one launch of a cluster job, and for no other */
    uint32_t job_size; /* its number of ranks; 0 when not known */
};

/* The values are stored in files. */
enum copy_kind { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_BETWEEN_DEVICES, COPY_FILL, COPY_OTHER };

struct copy {
    int64_t start_ns, duration_ns, bytes;
    uint32_t kind, device, process, stream;
    uint32_t range, caller; /* these three are as for a dispatch */
    int64_t correlation;
};

/* A device-wide reading over [start, start + duration), for timelines. A track is named as a counter is, and its
 * value is what that counter would hold for a dispatch over the same time. */
struct track_point {
    int64_t start_ns, duration_ns;
    double value;
    uint32_t track, device;
};

/* Launches with the same shape, place, range, caller and flags and about the same duration, added up. */
struct summary {
    struct dispatch mean; /* starts when the earliest did; `graph` only says whether there is one */
    int64_t first_row, count;
    double total_ns, least_ns, most_ns;
};

/* What the launches of one shape, or the copies of one kind, did to one GPU's timeline. */
struct activity {
    uint32_t device, process;
    int64_t shape; /* UNKNOWN for copies */
    uint32_t kind; /* of the copies */
    int64_t count;
    double bytes, total_ns;
    double overlap_ns; /* the part of the total that counts for other kernels, which ran at the same time */
    double busy_ns;    /* by how much they lengthened the time in which the GPU had work */
    double idle_ns;    /* the gaps that they ended */
    double longest_gap_ns;
    int64_t gaps; /* of ACTIVITY_GAP_NS or more */
};

/* Neighbouring rows of a long table, and the time that they cover. */
struct segment {
    const char *table;
    int64_t first_row, count;
    int64_t start_ns, end_ns;           /* UNKNOWN when none of the rows has a time */
    uint32_t first_device, last_device; /* no row is of a GPU outside these */
    bool is_summarized;                 /* the table of summaries covers these dispatches */
};

/* Bytes kept with the run, such as a code object. */
struct attachment {
    const char *kind, *name;
    const void *bytes;
    size_t size;
};

/* Counter columns too large to hold in memory, read on demand. */
struct counter_source {
    /* Fills columns[i][0 .. rows) for counters[i]. The columns arrive as NaN. Called from several threads. */
    int (*read)(struct counter_source *source, size_t first_row, size_t rows, const uint32_t *counters, size_t count,
                double *const *columns, struct error *err);
    void (*close)(struct counter_source *source);
};

typedef ARRAY(struct track_point) track_points;

/* The long tables of a recording, read on demand. Called from several threads. */
struct row_source {
    int (*read_rows)(struct row_source *source, enum table_id table, size_t first_row, size_t count, void *rows,
                     struct error *err);
    /* Like counter_source.read, for the mean counts of summaries. */
    int (*read_summary_counters)(struct row_source *source, size_t first_row, size_t rows, const uint32_t *counters,
                                 size_t count, double *const *columns, struct error *err);
    int (*append_points)(struct row_source *source, uint32_t device, track_points *points, struct error *err);
    size_t counts[TABLE_COUNT];
    ARRAY(struct segment) segments[TABLE_COUNT];
};

struct held_column {
    double *values; /* NULL when the source has the column */
    size_t count, capacity;
};

struct property {
    const char *key, *value;
};

struct recording {
    struct arena arena;
    ARRAY(struct property) properties; /* docs/recording.md lists the keys */
    struct names warnings;
    struct names minor_warnings; /* those among them that text shows only on request */
    ARRAY(struct device) devices;
    ARRAY(struct process) processes;
    struct names kernels; /* as the source spells them, mangled or not */
    struct names shapes;  /* of struct shape */
    struct names ranges;
    struct names origins; /* a letter for the usual origin, then one for each counter as far as they differ from it */
    ARRAY(struct dispatch) dispatches; /* a dispatch's index is its row in the counter columns */
    ARRAY(struct copy) copies;
    struct names tracks;
    track_points points;
    ARRAY(struct pc_sample) pc_samples;
    ARRAY(struct attachment) attachments;
    ARRAY(struct source_file) source_files;
    ARRAY(struct location) locations;
    ARRAY(struct function) functions;
    ARRAY(struct matrix_instruction) matrix_instructions;
    ARRAY(struct instruction) instructions;
    ARRAY(struct instruction_count) instruction_counts;
    struct names labels; /* the words of host calls and callers */
    ARRAY(struct host_thread) threads;
    struct names callers; /* of struct caller */
    ARRAY(struct host_call) host_calls;
    ARRAY(struct timed_range) timed_ranges;
    ARRAY(struct pause) pauses;
    ARRAY(struct activity) activity; /* from the file; empty unless it covers every launch and copy */
    struct names counters;
    ARRAY(struct held_column) held; /* by counter */
    struct counter_source *source;  /* owned; NULL when every column is held */
    struct row_source *rows;        /* closed with `source`; NULL when the arrays hold every row */
};

NEVER_NULL struct recording *recording_new(void);
void recording_free(struct recording *recording); /* accepts NULL */

void recording_set_property(struct recording *recording, const char *key, const char *value);
/* NULL when unset. */
const char *recording_property(const struct recording *recording, const char *key);
/* Analysis repeats each distinct warning once. */
void recording_warn(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* The array, or for interned rows the struct names, that holds a table. */
typedef ARRAY(char) table_rows;
void *recording_table(const struct recording *recording, enum table_id table);
/* Appends a copy of the row and its strings, and gives its index. An interned row that is there already is not added.
 */
size_t recording_add_row(struct recording *recording, enum table_id table, const void *row);

/* These copy what they are given, and return its index. Equal shapes share one, and so do equal callers. */
uint32_t recording_add_device(struct recording *recording, const struct device *device);
uint32_t recording_add_process(struct recording *recording, const struct process *process);
uint32_t recording_add_shape(struct recording *recording, const struct shape *shape);
uint32_t recording_add_caller(struct recording *recording, const struct caller *caller);
struct shape shape_unknown(uint32_t kernel);

/* For dispatch.origins: `origins[i]` holds for `counters[i]`, and `usual` for all other counters. */
uint32_t recording_add_origins(struct recording *recording, enum count_origin usual, const uint32_t *counters,
                               const enum count_origin *origins, size_t count);
enum count_origin recording_origin(const struct recording *recording, uint32_t origins, uint32_t counter);
/* How the process was profiled: "sample", "trace" or "exact"; "" for another profiler's file. */
NEVER_NULL const char *recording_process_mode(const struct recording *recording, uint32_t process);

/* Why the run, or the first of the processes merged into it, is incomplete; NULL when none is. */
const char *recording_partial(const struct recording *recording);
/* Counter passes serialise kernels and stretch the gaps between them; this says that there were none. */
bool recording_has_true_timeline(const struct recording *recording, uint32_t process);

static inline const struct shape *recording_shape(const struct recording *recording, uint32_t shape)
{
    return (const void *)recording->shapes.items[shape];
}

static inline const struct caller *recording_caller(const struct recording *recording, uint32_t caller)
{
    return (const void *)recording->callers.items[caller];
}

/* Holds the counter's column in memory from now on; rows that are never set are NaN. */
void recording_set_counter(struct recording *recording, size_t row, uint32_t counter, double value);
/* NaN where it was never set, and for NAME_ABSENT. */
double recording_held_counter(const struct recording *recording, size_t row, uint32_t counter);
/* Fills columns[i][0 .. rows) for counters[i], with NaN where a dispatch lacks the counter. Thread-safe. */
int recording_read_counters(const struct recording *recording, size_t first_row, size_t rows, const uint32_t *counters,
                            size_t count, double *const *columns, struct error *err);
/* Forgets the rows that nothing refers to: dispatches with their held counters, copies, points and the like. */
void recording_drop_rows(struct recording *recording);
