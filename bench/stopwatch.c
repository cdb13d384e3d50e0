/*
 * Times work on a CUDA stream without the gaps that the host leaves between launches.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A resize takes about as long on the device as the host needs to submit it. So each batch is
 * queued, between two events, while the stream is still busy with a run of large copies. Those
 * also leave the L2 full of dirty lines, as it is in the middle of a stream of frames.
 */

#include <math.h>
#include <stdlib.h>

#include <ffnvcodec/dynlink_loader.h>

#include "libavutil/common.h"
#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"
#include "libavutil/time.h"

#include "bench/stopwatch.h"

/* Not in nv-codec-headers. */
#define ATTRIBUTE_L2_CACHE_SIZE               38
#define ATTRIBUTE_MULTIPROCESSOR_THREADS      39
#define ATTRIBUTE_MULTIPROCESSOR_SHARED_BYTES 81

#define COPY_SIZE_IN_L2S 8
#define BATCH_US         3000.0
#define PILOT_STEPS      2
/* Together under the thousand or so commands that the driver queues before it blocks the host. */
#define MAX_STEPS       64
#define MAX_HOLD_COPIES 256

struct Stopwatch {
    AVCUDADeviceContext *hwctx;
    CudaFunctions *cu;
    CUresult (*elapsed_ms)(float *ms, CUevent start, CUevent stop);
    CUresult (*memory_info)(size_t *free_bytes, size_t *total_bytes);
    int pushed;
    CUevent start, stop;
    CUdeviceptr scratch; ///< source, then destination, of the large copy
    size_t copy_size;
    double copy_us;
};

static int check(const Stopwatch *watch, CUresult result, const char *call)
{
    const char *name = NULL;

    if (result == CUDA_SUCCESS)
        return 0;
    watch->cu->cuGetErrorName(result, &name);
    av_log(NULL, AV_LOG_ERROR, "%s failed: %s\n", call, name ? name : "unknown error");
    return AVERROR_EXTERNAL;
}

#define CHECK_CU(call) check(watch, call, #call)

int stopwatch_wait(Stopwatch *watch)
{
    return CHECK_CU(watch->cu->cuStreamSynchronize(watch->hwctx->stream));
}

void *stopwatch_stream(const Stopwatch *watch)
{
    return watch->hwctx->stream;
}

static int copy(Stopwatch *watch, CUdeviceptr dst, CUdeviceptr src, size_t size)
{
    return CHECK_CU(watch->cu->cuMemcpyDtoDAsync(dst, src, size, watch->hwctx->stream));
}

int stopwatch_copy(Stopwatch *watch, void *dst, const void *src, size_t size)
{
    return copy(watch, (CUdeviceptr)dst, (CUdeviceptr)src, size);
}

int stopwatch_free_memory(Stopwatch *watch, size_t *bytes)
{
    size_t total;

    return CHECK_CU(watch->memory_info(bytes, &total));
}

static int large_copy(void *opaque)
{
    Stopwatch *watch = opaque;

    return copy(watch, watch->scratch + watch->copy_size, watch->scratch, watch->copy_size);
}

static int repeat(StopwatchStep step, void *opaque, int count)
{
    int ret = 0;

    for (int i = 0; i < count && ret >= 0; i++)
        ret = step(opaque);
    return ret;
}

static int time_batch(Stopwatch *watch, StopwatchStep step, void *opaque, int steps, double hold_us,
                      Timing *batch)
{
    const int copies = (int)fmin(ceil(hold_us / watch->copy_us), MAX_HOLD_COPIES);
    const CudaFunctions *cu = watch->cu;
    int64_t began;
    float ms;
    int ret;

    if ((ret = repeat(large_copy, watch, copies)) < 0 ||
        (ret = CHECK_CU(cu->cuEventRecord(watch->start, watch->hwctx->stream))) < 0)
        return ret;

    began = av_gettime_relative();
    if ((ret = repeat(step, opaque, steps)) < 0)
        return ret;
    batch->host_us = (double)(av_gettime_relative() - began) / steps;

    if ((ret = CHECK_CU(cu->cuEventRecord(watch->stop, watch->hwctx->stream))) < 0)
        return ret;
    batch->gapless = cu->cuEventQuery(watch->start) == CUDA_ERROR_NOT_READY;

    if ((ret = CHECK_CU(cu->cuEventSynchronize(watch->stop))) < 0 ||
        (ret = CHECK_CU(watch->elapsed_ms(&ms, watch->start, watch->stop))) < 0)
        return ret;
    batch->device_us = 1000.0 * ms / steps;
    return 0;
}

static int compare_doubles(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const double *)a, *(const double *)b);
}

int stopwatch_time(Stopwatch *watch, StopwatchStep step, void *opaque, int batches, Timing *timing)
{
    double device_us[STOPWATCH_MAX_BATCHES], host_us[STOPWATCH_MAX_BATCHES];
    double margin = 2;
    int gapless = 0;
    Timing batch;
    int steps;
    int ret = time_batch(watch, step, opaque, PILOT_STEPS, 0, &batch);

    if (ret < 0)
        return ret;
    steps = (int)av_clipd(BATCH_US / batch.device_us, PILOT_STEPS, MAX_STEPS);

    for (int i = 0; i < batches; i++) {
        ret = time_batch(watch, step, opaque, steps, margin * steps * batch.host_us, &batch);
        if (ret < 0)
            return ret;
        device_us[i] = batch.device_us;
        host_us[i] = batch.host_us;
        gapless += batch.gapless;
        if (!batch.gapless)
            margin *= 2;
    }

    qsort(device_us, batches, sizeof(*device_us), compare_doubles);
    qsort(host_us, batches, sizeof(*host_us), compare_doubles);
    timing->device_us = device_us[batches / 2];
    timing->host_us = host_us[batches / 2];
    timing->spread = (device_us[3 * batches / 4] - device_us[batches / 4]) / timing->device_us;
    /* Gaps only lengthen a batch, so a minority of such batches cannot be the median. */
    timing->gapless = 2 * gapless > batches;
    return 0;
}

static int describe_card(Stopwatch *watch, Card *card)
{
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {
        { &card->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR },
        { &card->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR },
        { &card->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT },
        { &card->multiprocessor_threads, ATTRIBUTE_MULTIPROCESSOR_THREADS },
        { &card->multiprocessor_shared_bytes, ATTRIBUTE_MULTIPROCESSOR_SHARED_BYTES },
        { &card->l2_bytes, ATTRIBUTE_L2_CACHE_SIZE },
    };
    const CudaFunctions *cu = watch->cu;
    CUdevice device;
    int ret;

    if ((ret = CHECK_CU(cu->cuCtxGetDevice(&device))) < 0 ||
        (ret = CHECK_CU(cu->cuDeviceGetName(card->name, sizeof(card->name), device))) < 0 ||
        (ret = CHECK_CU(cu->cuDriverGetVersion(&card->driver_version))) < 0)
        return ret;
    for (int i = 0; i < FF_ARRAY_ELEMS(wanted) && ret >= 0; i++)
        ret = CHECK_CU(cu->cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, device));
    return ret;
}

static int measure_bandwidth(Stopwatch *watch, Card *card)
{
    Timing timing;
    int ret;

    watch->copy_size = (size_t)COPY_SIZE_IN_L2S * card->l2_bytes;
    watch->copy_us = INFINITY; /* a copy this large needs no hold */
    if ((ret = CHECK_CU(watch->cu->cuMemAlloc(&watch->scratch, 2 * watch->copy_size))) < 0 ||
        (ret = CHECK_CU(watch->cu->cuMemsetD8Async(watch->scratch, 0x5a, 2 * watch->copy_size,
                                                   watch->hwctx->stream))) < 0 ||
        (ret = stopwatch_time(watch, large_copy, watch, 9, &timing)) < 0)
        return ret;
    watch->copy_us = timing.device_us;
    card->copy_bytes_per_us = 2.0 * (double)watch->copy_size / timing.device_us;
    return 0;
}

int stopwatch_open(Stopwatch **out, AVBufferRef *device, Card *card)
{
    Stopwatch *watch = *out = av_mallocz(sizeof(*watch));
    int ret;

    if (!watch)
        return AVERROR(ENOMEM);
    watch->hwctx = ((AVHWDeviceContext *)device->data)->hwctx;
    if (cuda_load_functions(&watch->cu, NULL) < 0)
        return AVERROR_EXTERNAL;
    watch->elapsed_ms = FFNV_SYM_FUNC(watch->cu->lib, "cuEventElapsedTime");
    watch->memory_info = FFNV_SYM_FUNC(watch->cu->lib, "cuMemGetInfo_v2");
    if (!watch->elapsed_ms || !watch->memory_info)
        return AVERROR(ENOSYS);

    if ((ret = CHECK_CU(watch->cu->cuCtxPushCurrent(watch->hwctx->cuda_ctx))) < 0)
        return ret;
    watch->pushed = 1;
    if ((ret = CHECK_CU(watch->cu->cuEventCreate(&watch->start, 0))) < 0 ||
        (ret = CHECK_CU(watch->cu->cuEventCreate(&watch->stop, 0))) < 0 ||
        (ret = describe_card(watch, card)) < 0)
        return ret;
    return measure_bandwidth(watch, card);
}

void stopwatch_free(Stopwatch **watch)
{
    Stopwatch *w = *watch;
    CUcontext popped;

    if (!w)
        return;
    if (w->scratch)
        w->cu->cuMemFree(w->scratch);
    if (w->start)
        w->cu->cuEventDestroy(w->start);
    if (w->stop)
        w->cu->cuEventDestroy(w->stop);
    if (w->pushed)
        w->cu->cuCtxPopCurrent(&popped);
    cuda_free_functions(&w->cu);
    av_freep(watch);
}
