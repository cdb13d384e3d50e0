/*
 * The driver API: streams and events. All work is done by the time its call returns.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>
#include <time.h>

#include "driver.h"

struct CUevent_st {
    struct timespec recorded;
};

static void check_stream(const Call *call, CUstream stream)
{
    if (stream)
        object_check(call, OBJECT_STREAM, (uintptr_t)stream);
}

void use_stream(const Call *call, CUstream stream)
{
    check_stream(call, stream);
    counters.default_stream_work += !stream;
}

EXPORT CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    *stream = allocate_zeroed(1);
    object_add(&call, OBJECT_STREAM, (uintptr_t)*stream);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamDestroy_v2(CUstream stream)
{
    DRIVER_CALL(CALL_RELEASE);
    object_remove(&call, OBJECT_STREAM, (uintptr_t)stream);
    free(stream);
    return call.result;
}

EXPORT CUresult cuStreamQuery(CUstream stream)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    check_stream(&call, stream);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamSynchronize(CUstream stream)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    check_stream(&call, stream);
    counters.synchronisations++;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    check_stream(&call, stream);
    object_check(&call, OBJECT_EVENT, (uintptr_t)event);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    *event = allocate_zeroed(sizeof(**event));
    object_add(&call, OBJECT_EVENT, (uintptr_t)*event);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuEventDestroy_v2(CUevent event)
{
    DRIVER_CALL(CALL_RELEASE);
    object_remove(&call, OBJECT_EVENT, (uintptr_t)event);
    free(event);
    return call.result;
}

EXPORT CUresult cuEventRecord(CUevent event, CUstream stream)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    check_stream(&call, stream);
    object_check(&call, OBJECT_EVENT, (uintptr_t)event);
    clock_gettime(CLOCK_MONOTONIC, &event->recorded);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuEventQuery(CUevent event)
{
    DRIVER_CALL(CALL_ANYWHERE);
    object_check(&call, OBJECT_EVENT, (uintptr_t)event);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuEventSynchronize(CUevent event)
{
    DRIVER_CALL(CALL_ANYWHERE);
    object_check(&call, OBJECT_EVENT, (uintptr_t)event);
    counters.synchronisations++;
    return CUDA_SUCCESS;
}

/* The host's time, which says nothing about a GPU. */
EXPORT CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    DRIVER_CALL(CALL_ANYWHERE);
    object_check(&call, OBJECT_EVENT, (uintptr_t)start);
    object_check(&call, OBJECT_EVENT, (uintptr_t)end);
    *milliseconds = (float)(end->recorded.tv_sec - start->recorded.tv_sec) * 1e3f +
                    (float)(end->recorded.tv_nsec - start->recorded.tv_nsec) / 1e6f;
    return CUDA_SUCCESS;
}
