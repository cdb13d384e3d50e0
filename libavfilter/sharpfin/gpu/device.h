/*
 * The CUDA driver as both filters use it. Failures are logged and return an AVERROR code.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_DEVICE_H
#define AVFILTER_SHARPFIN_GPU_DEVICE_H

#include "libavutil/buffer.h"
#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"

#include "libavfilter/sharpfin/gpu/card.h"

enum SharpfinTarget {
    SHARPFIN_TARGET_SM52,
    SHARPFIN_TARGET_SM75,
    SHARPFIN_TARGET_SM80,
    SHARPFIN_TARGET_NB
};

typedef struct SharpfinDevice {
    void *log_ctx;
    AVBufferRef *ref;
    AVCUDADeviceContext *hwctx;
    CudaFunctions *cu;
    enum SharpfinTarget target;
    SharpfinCard card;
} SharpfinDevice;

/** One .cu file, built for each target. */
typedef struct SharpfinPtx {
    const unsigned char *data[SHARPFIN_TARGET_NB];
    const unsigned int *size[SHARPFIN_TARGET_NB];
} SharpfinPtx;

/** Defines a static SharpfinPtx, name##_ptx, for the module name.cu. */
#define SHARPFIN_DEFINE_PTX(name)                                                           \
    extern const unsigned char SHARPFIN_EACH_TARGET(ff_##name, _ptx_data[]);                \
    extern const unsigned int SHARPFIN_EACH_TARGET(ff_##name, _ptx_len);                    \
    static const SharpfinPtx name##_ptx = { { SHARPFIN_EACH_TARGET(ff_##name, _ptx_data) }, \
                                            { SHARPFIN_EACH_TARGET(&ff_##name, _ptx_len) } }
#define SHARPFIN_EACH_TARGET(prefix, suffix) \
    prefix##_sm52##suffix, prefix##_sm75##suffix, prefix##_sm80##suffix

typedef struct SharpfinProgram {
    CUmodule module;
    CUfunction function;
} SharpfinProgram;

/** Device memory that only grows. All zeros is an empty one. */
typedef struct SharpfinScratch {
    CUdeviceptr data;
    size_t size;
} SharpfinScratch;

int ff_sharpfin_device_init(SharpfinDevice *device, void *log_ctx, AVBufferRef *device_ref);
void ff_sharpfin_device_uninit(SharpfinDevice *device);

/** Make the device's context current. All that follows, freeing included, goes between enter and leave. */
int ff_sharpfin_device_enter(const SharpfinDevice *device);

/** Returns result, that of the work since entering, unless only leaving fails. */
int ff_sharpfin_device_leave(const SharpfinDevice *device, int result);

/** Wait until the host's memory has been read or written. Returns result, unless only waiting fails. */
int ff_sharpfin_wait(const SharpfinDevice *device, int result);

/** Mark the present end of the stream with *event, which is created if it is NULL. */
int ff_sharpfin_record_event(const SharpfinDevice *device, CUevent *event);
int ff_sharpfin_wait_for_event(const SharpfinDevice *device, CUevent event);
void ff_sharpfin_free_event(const SharpfinDevice *device, CUevent *event);

/** Page-locked host memory, or NULL. It keeps the device alive, and any thread may free it at any time. */
AVBufferRef *ff_sharpfin_alloc_page_locked(const SharpfinDevice *device, size_t size);

/** Load an entry, unless program holds one, and let it use shared_bytes of dynamic shared memory. */
int ff_sharpfin_program_load(const SharpfinDevice *device, SharpfinProgram *program, const SharpfinPtx *ptx,
                             const char *entry, int shared_bytes);
void ff_sharpfin_program_free(const SharpfinDevice *device, SharpfinProgram *program);

/** Queue a kernel that takes one struct by value on the device's stream. */
int ff_sharpfin_launch(const SharpfinDevice *device, const SharpfinProgram *program,
                       const SharpfinLaunch *launch, void *argument);

/** Make room for size bytes. The contents are lost if it grows. */
int ff_sharpfin_scratch_reserve(const SharpfinDevice *device, SharpfinScratch *scratch, size_t size);

/** Make room for some bytes of the host's, and queue their copy. */
int ff_sharpfin_scratch_upload(const SharpfinDevice *device, SharpfinScratch *scratch, const void *contents,
                               size_t size);

/** Copy the first size bytes to the host, and wait for them. */
int ff_sharpfin_scratch_download(const SharpfinDevice *device, const SharpfinScratch *scratch, void *contents,
                                 size_t size);
void ff_sharpfin_scratch_free(const SharpfinDevice *device, SharpfinScratch *scratch);

#endif /* AVFILTER_SHARPFIN_GPU_DEVICE_H */
