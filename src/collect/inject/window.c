#include "collect/inject/window.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "collect/code_files.h"
#include "collect/inject/detach.h"
#include "collect/inject/devices.h"
#include "collect/inject/output.h"
#include "collect/inject/pc_standby.h"
#include "collect/inject/settings.h"
#include "collect/inject/trace.h"
#include "collect/nvidia/protocol/turns.h"

enum {
    /* These make records of the GPU's work. The others note things for those records, so they start first and stop
       last. */
    RECORDING_PARTS = PART_TRACE | PART_PEER_COPIES | PART_EXACT | PART_TURNS,
    DRAIN_MS = 5000, /* for the GPU to finish what was launched in the window. The program does not wait for this */
};
static const int64_t first_rest_ns = 1000000000, longest_rest_ns = 600 * first_rest_ns;

static bool is_recording;
static uint32_t resident, current;
/* Parts that could not wind down. Each try may hold the program up, so the rest between two doubles. */
static uint32_t lingering;
static int64_t rest_ns, rested_ns;

static uint32_t run(uint32_t wanted)
{
    return parts_run((current = wanted) | PART_DEVICES | resident | lingering) & wanted;
}

/* Before any code is saved, so that each cubin gets the name that PC samples have for it. */
static bool attach(void)
{
    const char *pcs = settings_get(TURNS_PC_SETTING);
    if (!parts_are_attached() && (resident || (pcs && *pcs)) && inject_load_cupti())
        pc_sampling_load_api();
    return parts_attach();
}

void window_start_resident_parts(void)
{
    const char *setting = getenv(CONTROL_KEEP_GRAPHS_SETTING);
    bool keeps_lines = setting && strcmp(setting, CONTROL_KEEP_GRAPHS_LINES) == 0;
    if (!keeps_lines && (!setting || strcmp(setting, "1") != 0))
        return;
    resident = PART_GRAPH_CALLERS | (code_files_wanted() ? PART_KEPT_CODE : 0) | (keeps_lines ? PART_PC_STANDBY : 0);
    if (attach())
        run(0);
}

static void wind_down(uint32_t chosen)
{
    rest_ns = !lingering ? first_rest_ns : rest_ns < longest_rest_ns ? 2 * rest_ns : rest_ns;
    lingering = parts_wind_down(chosen);
    rested_ns = clock_monotonic_ns() + rest_ns;
    run(current & ~chosen);
}

static void begin_recording(uint32_t wanted, bool is_late)
{
    if (lingering)
        wind_down(lingering);
    if (lingering)
        output_warn("the previous window's PC sampling or exact counting has yet to end, because the GPU is never idle "
                    "for long enough. This window has neither, and until PC sampling ends, CUPTI refuses to trace");
    if (!resident)
        detach_expect();
    if (is_late)
        parts_begin_late();
    run((wanted & PART_RANGE) | PART_WINDOW);
    if (is_late) {
        devices_find_open();
        trace_find_contexts();
    }
    if (is_late && !resident)
        detach_doubt_graphs();
    devices_announce_all();
    uint32_t noting = (wanted & ~(uint32_t)RECORDING_PARTS) | PART_WINDOW;
    run(noting);
    pc_standby_keep_open(false);
    run(noting | PART_TRACE);
    pc_standby_keep_open(true);
    is_recording = true;
}

static void end_recording(void)
{
    wind_down(PART_TURNS | PART_EXACT);
    trace_halt();
    run(current & (PART_TRACE | PART_CALLERS | PART_GRAPH_CALLERS | PART_WINDOW));
    devices_keep_quiet();
    trace_drain(DRAIN_MS);
    run(PART_WINDOW);
    is_recording = false;
}

uint32_t window_run(uint32_t wanted, bool is_late)
{
    uint32_t running = 0;
    if ((wanted & PART_EXACT) && (resident & PART_PC_STANDBY)) {
        output_warn("exact mode cannot count in a program that keeps its graphs' source lines, so it is only traced");
        wanted &= ~(uint32_t)(PART_EXACT | PART_TURNS);
    }
    if (is_recording && !(wanted & PART_TRACE))
        end_recording();
    if (wanted && attach()) {
        if (!is_recording)
            detach_want(false);
        if (!is_recording && (wanted & PART_TRACE))
            begin_recording(wanted, is_late);
        running = run(wanted | (is_recording ? PART_WINDOW : 0)) & wanted;
    }
    if (is_recording && !(running & PART_TRACE)) {
        end_recording();
        running = 0;
    }
    if (!running && parts_are_attached())
        detach_want(run(resident || detach_obstacle() ? 0 : PART_WINDOW));
    return running;
}

void window_tick(void)
{
    if (lingering && !is_recording && clock_monotonic_ns() > rested_ns)
        wind_down(lingering);
    if (!is_recording && current == PART_WINDOW && detach_obstacle())
        run(0);
}
