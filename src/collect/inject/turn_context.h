/* Each context's part in the turns, and the safe ways to start and stop its PC sampling. turns.c decides when. */
#pragma once

#include <pthread.h>

#include "collect/inject/marker.h"
#include "collect/inject/pc_sampling.h"
#include "collect/inject/turn_rules.h"

enum {
    /* For other threads to leave the driver, and for the GPU to finish. It doubles after each wait in vain. */
    FIRST_PATIENCE_MS = 500,
    MOST_PATIENCE_MS = 16000,
    BRIEF_PATIENCE_MS = 20,
};

enum turn_stage { WATCHING, ASKING, GRANTED, IN_TURN };

/* These are never freed, so the list is walked without the lock. */
struct turn_context {
    struct turn_context *next;
    CUcontext handle;
    uint8_t uuid[16];
    struct turn_state {
        enum turn_stage stage;
        struct turn_rules rules;
        struct marker known_work, loop_mark;
        struct pc_sampling *sampling;
        bool is_started;  /* these two change only with the gate closed and the lock held */
        int counter_lock; /* held while it samples in exact mode; otherwise 0 */
        int patience_ms;
        int64_t retry_ns;
        bool is_used, lacks_pcs, must_end, has_had_turn, has_graphs, has_missed_graph;
        bool has_asked;    /* since the basic counters were last recalled, so they may be off */
        bool is_recalling; /* a thread waits for them to come back, so none asks for a turn */
    } state;
};

struct turn_settings {
    bool samples_pcs, is_throughout, is_exact, is_stopping;
    int64_t test_ns;
};

enum turn_ending {
    END_TURN,
    END_FOR_RECALL,   /* rafter learns of it from the question that follows */
    END_WITH_WINDOW,  /* the context lives on, so its events are destroyed */
    END_WITH_CONTEXT, /* the driver is about to wait for the GPU anyway */
};

/* The lock guards the settings and every context's state. A thread takes it after the gate, never before. */
extern pthread_mutex_t turn_lock;
extern struct turn_context *_Atomic turn_contexts;
extern struct turn_settings turn_settings;

/* The caller of these three holds the lock. NULL for a context that cannot be followed. */
struct turn_context *turn_context_use(CUcontext handle);
void turn_leave(struct turn_context *context, bool tells_rafter);
/* Whether PC sampling is to be open between turns. Graphs need that (pc_sampling.h), but it slows each launch. Most are
 * made at a program's start, so it is open until the first turn ends, and from the first sign of a graph on. */
bool turn_keeps_sampling_open(const struct turn_state *state);

/* The caller of the rest does not. */
struct turn_context *turn_context_find(CUcontext handle);
/* Ends its turn and drops its state, since the driver may reuse its handle and the part may start again. False when
 * PC sampling could not be closed. */
bool turn_context_forget(struct turn_context *context, enum turn_ending ending);
bool turn_is_sampling(const struct turn_context *context); /* accepts NULL */

/* Opens PC sampling, for the sake of graphs. */
void turn_prepare(struct turn_context *context, int patience_ms);
/* Starts sampling if the turn is still granted. */
void turn_begin(struct turn_context *context, int patience_ms);
/* Writes the samples so far, if other threads leave the driver at once. */
void turn_collect(struct turn_context *context);
/* False, with the samples so far written, when the GPU or another thread takes too long. */
bool turn_end(struct turn_context *context, enum turn_ending ending, int patience_ms);
/* The same, recorded as a pause of the program. After a failure, a later launch tries again. */
bool turn_end_in_launch(struct turn_context *context, enum turn_ending ending, int patience_ms);
/* Records that this thread was held up from then, on the trace's clock, until now. */
void turn_note_pause(int64_t start_ns, const char *reason);
