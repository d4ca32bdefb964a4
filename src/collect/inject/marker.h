/* Tells when the GPU has done all that a context was given up to some moment, without ever blocking in the driver: a
 * kernel may be waiting for something that the program has yet to launch. */
#pragma once

#include "collect/inject/cupti_api.h"

/* All zeros has never been placed. Its event ends with the context. */
struct marker {
    CUevent event;
    bool is_placed;
};

/* False when the driver is older than CUDA 12.5. */
bool markers_load_api(void);
/* Takes every callback of the driver, to know when a stream is being captured into a graph. */
void markers_follow_captures(CUpti_CallbackId id, const CUpti_CallbackData *call);
/* For a capture that began before the callbacks were followed. */
void markers_note_capture(void);
/* When they are followed anew: the end of a capture may have been missed. */
void markers_forget_captures(void);
/* Waiting for the GPU would then spoil the capture, so no marker is placed or found passed. */
bool markers_is_capturing(void);
bool markers_call_begins_capture(CUpti_CallbackId id);

/* All thread-safe. The first time, the context has to be this thread's current one. */
bool marker_place(struct marker *marker, CUcontext context);
bool marker_is_placed(const struct marker *marker);
bool marker_is_passed(const struct marker *marker);
/* Until it is passed, or false when the time is up or it has been lifted. */
bool marker_wait(const struct marker *marker, int most_ms);
void marker_lift(struct marker *marker);
/* As marker_place, for a context that need not be the current one. */
bool marker_place_in(struct marker *marker, CUcontext context);
/* While its context lives. */
void marker_destroy(struct marker *marker);
