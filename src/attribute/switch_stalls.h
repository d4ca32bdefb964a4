/* Whenever the sampler changes its counters, the driver stops the whole GPU twice, for 2 to 3 ms each time. Nothing
 * reports when. A stop between two kernels would pass for the program's idle time, and one inside a kernel can make it
 * a thousand times longer. This finds them: during a switch, a launch or the gap before it lasts much longer than it
 * ever did for that configuration and caller. */
#pragma once

#include "recording/recording.h"

/* For one GPU. All zeros is empty. */
struct switch_stalls {
    ARRAY(struct switch_window) windows;
    size_t next_window;
    bool is_switching;
    struct names kinds; /* of launch: a shape and a caller */
    ARRAY(struct usual_launch) usual;
    int64_t busy_until_ns;
};

struct stall {
    int64_t start_ns, duration_ns; /* which is 0 for none */
};

/* A switch lasts from the last sample before it to the first one after. Each may be called again and again. */
void switch_stalls_begin(struct switch_stalls *self, int64_t last_sample_ns);
void switch_stalls_end(struct switch_stalls *self, int64_t sample_ns);
/* Takes the launches in the order of their start. Gives any new stall in or before this one. A launch with a stall
 * inside it gets the duration of the last one like it, and DISPATCH_SHORTENED. */
struct stall switch_stalls_take(struct switch_stalls *self, struct dispatch *launch);
void switch_stalls_free(struct switch_stalls *self);
