/*
 * The CUDA driver as both filters use it.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"
#include "libavutil/cuda_check.h"
#include "libavutil/mem.h"

#include "libavfilter/cuda/load_helper.h"
#include "libavfilter/sharpfin/gpu/device.h"

#define CHECK_CU(x) FF_CUDA_CHECK_DL(device->log_ctx, device->cu, x)

/* FFmpeg's loader lacks these. */
#define DEVICE_SHARED_BYTES   81 // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
#define FUNCTION_SHARED_BYTES 8  // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
typedef CUresult CUDAAPI FuncSetAttribute(CUfunction function, int attribute, int value);
typedef CUresult CUDAAPI MemHostAlloc(void **pointer, size_t size, unsigned flags);
typedef CUresult CUDAAPI MemFreeHost(void *pointer);

#define DEFAULT_SHARED_BYTES (48 * 1024)

static const struct {
    int capability;
    int max_shared_bytes;
} targets[SHARPFIN_TARGET_NB] = {
    [SHARPFIN_TARGET_SM52] = { 52, DEFAULT_SHARED_BYTES },
    [SHARPFIN_TARGET_SM75] = { 75, 64 * 1024 },
    [SHARPFIN_TARGET_SM80] = { 80, 99 * 1024 },
};

static int get_attribute(const SharpfinDevice *device, int *value, int attribute)
{
    CUdevice handle;
    /* hwctx does not know the device of a CUDA context that the application created. */
    int ret = CHECK_CU(device->cu->cuCtxGetDevice(&handle));

    return ret < 0 ? ret : CHECK_CU(device->cu->cuDeviceGetAttribute(value, attribute, handle));
}

static int choose_target(SharpfinDevice *device)
{
    SharpfinCard *card = &device->card;
    int major, minor, ret;

    if ((ret = get_attribute(device, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) < 0 ||
        (ret = get_attribute(device, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)) < 0 ||
        (ret = get_attribute(device, &card->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) < 0 ||
        (ret = get_attribute(device, &card->multiprocessor_shared_bytes, DEVICE_SHARED_BYTES)) < 0)
        return ret;

    for (int target = SHARPFIN_TARGET_NB - 1; target >= 0; target--) {
        if (10 * major + minor >= targets[target].capability) {
            device->target = target;
            card->target = targets[target].capability;
            card->max_shared_bytes = targets[target].max_shared_bytes;
            return 0;
        }
    }
    av_log(device->log_ctx, AV_LOG_ERROR,
           "This GPU has compute capability %d.%d, and 5.2 or later is needed. "
           "Use a newer GPU, or scale_cuda.\n",
           major, minor);
    return AVERROR(ENOSYS);
}

int ff_sharpfin_device_init(SharpfinDevice *device, void *log_ctx, AVBufferRef *device_ref)
{
    int ret;

    device->log_ctx = log_ctx;
    device->hwctx = ((AVHWDeviceContext *)device_ref->data)->hwctx;
    device->cu = device->hwctx->internal->cuda_dl;
    if ((ret = av_buffer_replace(&device->ref, device_ref)) < 0 ||
        (ret = ff_sharpfin_device_enter(device)) < 0)
        return ret;
    return ff_sharpfin_device_leave(device, choose_target(device));
}

void ff_sharpfin_device_uninit(SharpfinDevice *device)
{
    av_buffer_unref(&device->ref);
}

int ff_sharpfin_device_enter(const SharpfinDevice *device)
{
    return CHECK_CU(device->cu->cuCtxPushCurrent(device->hwctx->cuda_ctx));
}

int ff_sharpfin_device_leave(const SharpfinDevice *device, int result)
{
    CUcontext popped;
    const int ret = CHECK_CU(device->cu->cuCtxPopCurrent(&popped));

    return result < 0 ? result : ret;
}

int ff_sharpfin_program_load(const SharpfinDevice *device, SharpfinProgram *program, const SharpfinPtx *ptx,
                             const char *entry, int shared_bytes)
{
    int ret = 0;

    if (!program->module) {
        ret = ff_cuda_load_module(device->log_ctx, device->hwctx, &program->module, ptx->data[device->target],
                                  *ptx->size[device->target]);
        if (ret >= 0)
            ret = CHECK_CU(device->cu->cuModuleGetFunction(&program->function, program->module, entry));
    }
    if (ret >= 0 && shared_bytes > DEFAULT_SHARED_BYTES) {
        FuncSetAttribute *cuFuncSetAttribute =
            (FuncSetAttribute *)FFNV_SYM_FUNC(device->cu->lib, "cuFuncSetAttribute");
        ret = CHECK_CU(cuFuncSetAttribute(program->function, FUNCTION_SHARED_BYTES, shared_bytes));
    }
    if (ret < 0)
        ff_sharpfin_program_free(device, program);
    return ret;
}

void ff_sharpfin_program_free(const SharpfinDevice *device, SharpfinProgram *program)
{
    if (program->module)
        CHECK_CU(device->cu->cuModuleUnload(program->module));
    *program = (SharpfinProgram){};
}

int ff_sharpfin_launch(const SharpfinDevice *device, const SharpfinProgram *program,
                       const SharpfinLaunch *launch, void *argument)
{
    return CHECK_CU(device->cu->cuLaunchKernel(program->function, launch->grid[0], launch->grid[1],
                                               launch->grid[2], launch->threads, 1, 1, launch->shared_bytes,
                                               device->hwctx->stream, &argument, NULL));
}

int ff_sharpfin_scratch_reserve(const SharpfinDevice *device, SharpfinScratch *scratch, size_t size)
{
    if (size <= scratch->size)
        return 0;
    ff_sharpfin_scratch_free(device, scratch);

    const int ret = CHECK_CU(device->cu->cuMemAlloc(&scratch->data, size));
    *scratch = ret < 0 ? (SharpfinScratch){} : (SharpfinScratch){ scratch->data, size };
    return ret;
}

int ff_sharpfin_wait(const SharpfinDevice *device, int result)
{
    const int ret = CHECK_CU(device->cu->cuStreamSynchronize(device->hwctx->stream));

    return result < 0 ? result : ret;
}

int ff_sharpfin_record_event(const SharpfinDevice *device, CUevent *event)
{
    const int ret = *event ? 0 : CHECK_CU(device->cu->cuEventCreate(event, CU_EVENT_DISABLE_TIMING));

    return ret < 0 ? ret : CHECK_CU(device->cu->cuEventRecord(*event, device->hwctx->stream));
}

int ff_sharpfin_wait_for_event(const SharpfinDevice *device, CUevent event)
{
    return CHECK_CU(device->cu->cuEventSynchronize(event));
}

void ff_sharpfin_free_event(const SharpfinDevice *device, CUevent *event)
{
    if (*event)
        CHECK_CU(device->cu->cuEventDestroy(*event));
    *event = nullptr;
}

static void free_page_locked(void *opaque, uint8_t *data)
{
    SharpfinDevice *device = opaque;
    MemFreeHost *cuMemFreeHost = (MemFreeHost *)FFNV_SYM_FUNC(device->cu->lib, "cuMemFreeHost");
    const bool entered = ff_sharpfin_device_enter(device) >= 0;

    CHECK_CU(cuMemFreeHost(data));
    if (entered)
        ff_sharpfin_device_leave(device, 0);
    ff_sharpfin_device_uninit(device);
    av_free(device);
}

AVBufferRef *ff_sharpfin_alloc_page_locked(const SharpfinDevice *device, size_t size)
{
    MemHostAlloc *cuMemHostAlloc = (MemHostAlloc *)FFNV_SYM_FUNC(device->cu->lib, "cuMemHostAlloc");
    SharpfinDevice *owner = av_memdup(device, sizeof(*device));
    void *data;

    if (!owner)
        return nullptr;
    owner->log_ctx = nullptr; // the buffer may outlive the filter
    owner->ref = av_buffer_ref(device->ref);
    if (!owner->ref || cuMemHostAlloc(&data, size, 0) != CUDA_SUCCESS) {
        ff_sharpfin_device_uninit(owner);
        av_free(owner);
        return nullptr;
    }

    AVBufferRef *buffer = av_buffer_create(data, size, free_page_locked, owner, 0);
    if (!buffer)
        free_page_locked(owner, data);
    return buffer;
}

int ff_sharpfin_scratch_upload(const SharpfinDevice *device, SharpfinScratch *scratch, const void *contents,
                               size_t size)
{
    int ret = ff_sharpfin_scratch_reserve(device, scratch, size);

    if (ret < 0 || !size)
        return ret;
    /* On the stream, to be ordered with the launches. The wait lets the caller free the contents. */
    ret = CHECK_CU(device->cu->cuMemcpyHtoDAsync(scratch->data, contents, size, device->hwctx->stream));
    return ret < 0 ? ret : ff_sharpfin_wait(device, 0);
}

int ff_sharpfin_scratch_download(const SharpfinDevice *device, const SharpfinScratch *scratch, void *contents,
                                 size_t size)
{
    return ff_sharpfin_wait(device, CHECK_CU(device->cu->cuMemcpyDtoHAsync(contents, scratch->data, size,
                                                                           device->hwctx->stream)));
}

void ff_sharpfin_scratch_free(const SharpfinDevice *device, SharpfinScratch *scratch)
{
    if (scratch->data)
        CHECK_CU(device->cu->cuMemFree(scratch->data));
    *scratch = (SharpfinScratch){};
}
