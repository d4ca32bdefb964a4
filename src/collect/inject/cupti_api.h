/* The copy of CUPTI that this process uses. */
#pragma once

#include <stdbool.h> /* first: the headers of CUPTI 13.1 use bool and do not include it */

#include <cupti.h>

/* Above the id of any call of the driver. The program's CUPTI may know more calls than the headers of this build. */
enum { CALL_ID_LIMIT = 1280 };
_Static_assert((int)CUPTI_DRIVER_TRACE_CBID_SIZE <= CALL_ID_LIMIT, "the driver has more calls than the tables hold");

struct inject_cupti {
    __typeof__(cuptiGetVersion) *cuptiGetVersion;
    __typeof__(cuptiGetResultString) *cuptiGetResultString;
    __typeof__(cuptiGetTimestamp) *cuptiGetTimestamp;
    __typeof__(cuptiGetDeviceId) *cuptiGetDeviceId;
    __typeof__(cuptiGetStreamIdEx) *cuptiGetStreamIdEx;
    __typeof__(cuptiGetGraphNodeId) *cuptiGetGraphNodeId;
    __typeof__(cuptiGetCallbackName) *cuptiGetCallbackName;
    __typeof__(cuptiSubscribe) *cuptiSubscribe;
    __typeof__(cuptiUnsubscribe) *cuptiUnsubscribe;
    __typeof__(cuptiFinalize) *cuptiFinalize;
    __typeof__(cuptiActivityEnableAndDump) *cuptiActivityEnableAndDump;
    __typeof__(cuptiEnableCallback) *cuptiEnableCallback;
    __typeof__(cuptiActivityEnable) *cuptiActivityEnable;
    __typeof__(cuptiActivityDisable) *cuptiActivityDisable;
    __typeof__(cuptiActivityEnableContext) *cuptiActivityEnableContext;
    __typeof__(cuptiActivityDisableContext) *cuptiActivityDisableContext;
    __typeof__(cuptiActivityRegisterCallbacks) *cuptiActivityRegisterCallbacks;
    __typeof__(cuptiActivityGetNextRecord) *cuptiActivityGetNextRecord;
    __typeof__(cuptiActivityGetNumDroppedRecords) *cuptiActivityGetNumDroppedRecords;
    __typeof__(cuptiActivityFlushAll) *cuptiActivityFlushAll;
    uint32_t version; /* of its API */
    const char *path; /* give it to library_load for more functions of the same copy */
};

extern struct inject_cupti inject_cupti;

/* False after a warning. Once it has succeeded it does nothing more. */
bool inject_load_cupti(void);
/* False, after a warning that names the action, unless the result is success. */
bool inject_check(CUptiResult result, const char *action);
/* Once CUPTI is subscribed to: finds which of the system's clocks it uses. */
void inject_find_clock(void);
/* On that clock. It does not call CUPTI, which would attach it again. */
int64_t inject_now_ns(void);
/* The id that CUPTI's records give the node, or 0. */
uint64_t inject_node_id(CUgraphNode node);
