/* Starts and stops the jobs of the library, and shares CUPTI's callbacks among them: CUPTI allows a process only one
 * subscriber. */
#pragma once

#include <pthread.h>

#include "collect/inject/cupti_api.h"
#include "collect/nvidia/protocol/control.h"

/* Any function may be NULL. Work that has to be done on a launching thread is noted by start or stop, and done by the
 * callback; the part then tells rafter through the channel. */
struct inject_part {
    enum control_part id;
    /* The first call may be inside cuInit, so it may call CUPTI but not the driver. False leaves the part stopped. */
    bool (*start)(void);
    /* Gets the callbacks that its start enabled, on the program's threads. A part that saw the entry of a call also
     * sees its exit, even if it has been stopped in between. */
    void (*callback)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
    /* Gets rafter's commands other than CONTROL_RUN, on the channel's thread. It must not wait. */
    void (*command)(const struct control_message *message);
    /* Runs ten times a second, on the library's own thread. */
    void (*tick)(void);
    /* Comes before stop at a window's end: releases all that the part holds of CUPTI's. If that cannot be done just
     * now it gives false; the part then runs on, idle, and is asked again later. */
    bool (*wind_down)(void);
    /* Runs on any thread, while callbacks still arrive. The part may be started again later. */
    void (*stop)(void);
};

/* Held to call any of the functions below that changes what runs, and parts_tick. */
extern pthread_mutex_t parts_lock;

/* The list ends at NULL. Parts start in its order, and tick and stop in the reverse. */
void parts_define(const struct inject_part *const *list);
/* Loads CUPTI and subscribes, unless that is done. False after a warning. */
bool parts_attach(void);
bool parts_are_attached(void);
/* Stops every part and finalizes CUPTI. Only for the exit of a call of the driver (detach.h). */
void parts_detach(void);
/* How often that was done. */
unsigned parts_detach_count(void);
/* Runs these parts and no others, and gives those that now run. */
uint32_t parts_run(uint32_t wanted);
/* Those that run, and those that were stopped and have yet to see a call exit. */
uint32_t parts_in_use(void);
/* Of these parts, gives those that could not wind down. */
uint32_t parts_wind_down(uint32_t chosen);
/* Before the parts of a window start in a process that has been using CUDA. */
void parts_begin_late(void);
/* Whether that was called, so that a part has missed what came before its start. */
bool parts_are_late(void);
void parts_tick(void);
void parts_command(const struct control_message *message);
/* Stops every part because the process is ending. */
void parts_end(void);
/* Whether that is why a part is being stopped. It should then save its records and undo nothing, since the driver may
 * be shutting down. */
bool parts_are_ending(void);

/* For a part's start. The callback is disabled again when no running part wants it. False after a warning. */
bool inject_enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id);
/* For a part's callback: enables an event of a resource at a call's entry, and disables it at that call's exit. Events
 * that come with every launch slow the program down, even if the part does nothing with them. */
void inject_want_event(const struct inject_part *part, CUpti_CallbackId id, bool is_wanted);
