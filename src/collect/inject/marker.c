#include "collect/inject/marker.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/library.h"
#include "collect/inject/gate.h"

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

static struct driver {
    __typeof__(cuEventCreate) *cuEventCreate;
    __typeof__(cuEventDestroy_v2) *cuEventDestroy_v2;
    __typeof__(cuCtxPushCurrent_v2) *cuCtxPushCurrent_v2;
    __typeof__(cuCtxPopCurrent_v2) *cuCtxPopCurrent_v2;
    __typeof__(cuEventQuery) *cuEventQuery;
    __typeof__(cuCtxRecordEvent) *cuCtxRecordEvent;
} driver;

/* So that no capture begins between the look at the count and the call. It also guards the markers.
 * A thread that calls the driver with it enters the gate first, or it could be held up there with the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int capture_count;

bool markers_load_api(void)
{
#define SYMBOL(name) LIBRARY_SYMBOL(struct driver, name)
    static const struct library_symbol symbols[] = {SYMBOL(cuEventCreate),
                                                    SYMBOL(cuEventDestroy_v2),
                                                    SYMBOL(cuCtxPushCurrent_v2),
                                                    SYMBOL(cuCtxPopCurrent_v2),
                                                    SYMBOL(cuEventQuery),
                                                    SYMBOL(cuCtxRecordEvent),
                                                    {0}};
    static const char *const files[] = {"libcuda.so.1", NULL};
    struct error ignored;
    return driver.cuCtxRecordEvent || library_load(files, symbols, &driver, NULL, &ignored) == 0;
}

bool markers_call_begins_capture(CUpti_CallbackId id)
{
    return id == ID(cuStreamBeginCapture_v2) || id == ID(cuStreamBeginCapture_v2_ptsz) ||
           id == ID(cuStreamBeginCaptureToGraph) || id == ID(cuStreamBeginCaptureToGraph_ptsz);
}

void markers_follow_captures(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    bool begins = markers_call_begins_capture(id);
    if (!begins && id != ID(cuStreamEndCapture) && id != ID(cuStreamEndCapture_ptsz))
        return;
    pthread_mutex_lock(&lock);
    if (call->callbackSite == CUPTI_API_ENTER) {
        capture_count += begins;
    } else {
        CUresult result = *(const CUresult *)call->functionReturnValue;
        bool is_over = begins ? result != CUDA_SUCCESS
                              : result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                                    result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
        capture_count -= is_over && capture_count > 0;
    }
    pthread_mutex_unlock(&lock);
}

void markers_note_capture(void)
{
    atomic_compare_exchange_strong(&capture_count, &(int){0}, 1);
}

void markers_forget_captures(void)
{
    capture_count = 0;
}

bool markers_is_capturing(void)
{
    return capture_count > 0;
}

bool marker_place(struct marker *marker, CUcontext context)
{
    gate_enter();
    pthread_mutex_lock(&lock);
    bool is_placed = marker->is_placed =
        capture_count == 0 &&
        (marker->event || driver.cuEventCreate(&marker->event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) &&
        driver.cuCtxRecordEvent(context, marker->event) == CUDA_SUCCESS;
    pthread_mutex_unlock(&lock);
    gate_leave();
    return is_placed;
}

bool marker_is_placed(const struct marker *marker)
{
    pthread_mutex_lock(&lock);
    bool is_placed = marker->is_placed;
    pthread_mutex_unlock(&lock);
    return is_placed;
}

bool marker_is_passed(const struct marker *marker)
{
    gate_enter();
    pthread_mutex_lock(&lock);
    bool is_passed = marker->is_placed && capture_count == 0 && driver.cuEventQuery(marker->event) == CUDA_SUCCESS;
    pthread_mutex_unlock(&lock);
    gate_leave();
    return is_passed;
}

void marker_lift(struct marker *marker)
{
    pthread_mutex_lock(&lock);
    marker->is_placed = false;
    pthread_mutex_unlock(&lock);
}

bool marker_wait(const struct marker *marker, int most_ms)
{
    for (int64_t until_ns = clock_monotonic_ns() + most_ms * INT64_C(1000000);;) {
        bool is_late = clock_monotonic_ns() >= until_ns; /* first, so that a slow thread is not taken for a slow GPU */
        if (marker_is_passed(marker))
            return true;
        if (is_late || !marker_is_placed(marker))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

bool marker_place_in(struct marker *marker, CUcontext context)
{
    if (driver.cuCtxPushCurrent_v2(context) != CUDA_SUCCESS)
        return false;
    bool is_placed = marker_place(marker, context);
    driver.cuCtxPopCurrent_v2(&context);
    return is_placed;
}

void marker_destroy(struct marker *marker)
{
    gate_enter();
    pthread_mutex_lock(&lock);
    if (marker->event)
        driver.cuEventDestroy_v2(marker->event);
    *marker = (struct marker){0};
    pthread_mutex_unlock(&lock);
    gate_leave();
}
