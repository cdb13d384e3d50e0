/*
 * Moves frames to and from a CUDA device, real or emulated.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A frame is one allocation, so each transfer goes through a host mirror of all of it.
 */

#include "tests/harness/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/common.h"
#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"
#include "libavutil/imgutils.h"
#include "libavutil/pixdesc.h"

#include "tests/harness/description.h"

const char *const layout_names[LAYOUT_COUNT] = { "pool", "coded", "foreign", "misaligned" };

static AVBufferRef *the_device;

Layout layout_from_description(const char *description)
{
    AVDictionary *keys = description_parse(description);
    Layout layout = description_choice(keys, "layout", layout_names, LAYOUT_COUNT, LAYOUT_CODED);

    av_dict_free(&keys);
    return layout;
}

AVBufferRef *shared_device(void)
{
    if (!the_device && av_hwdevice_ctx_create(&the_device, AV_HWDEVICE_TYPE_CUDA, NULL, NULL, 0) < 0) {
        fprintf(stderr, "No CUDA device. Without a GPU, put the emulator on LD_LIBRARY_PATH.\n");
        exit(EXIT_FAILURE);
    }
    return the_device;
}

void shared_device_close(void)
{
    av_buffer_unref(&the_device);
}

int pool_create(AVBufferRef **pool, AVBufferRef *device, const AVFrame *host, Layout layout)
{
    AVHWFramesContext *frames;
    int margin = layout == LAYOUT_CODED ? 8 : 0;
    int ret;

    if (!(*pool = av_hwframe_ctx_alloc(device)))
        return AVERROR(ENOMEM);
    frames = (AVHWFramesContext *)(*pool)->data;
    frames->format = AV_PIX_FMT_CUDA;
    frames->sw_format = host->format;
    // NVDEC's pools have even dimensions.
    frames->width = FFALIGN(host->width, 2) + margin;
    frames->height = FFALIGN(host->height, 2) + margin;
    if ((ret = av_hwframe_ctx_init(*pool)) < 0)
        av_buffer_unref(pool);
    return ret;
}

static AVHWFramesContext *pool_of(const AVFrame *frame)
{
    return (AVHWFramesContext *)frame->hw_frames_ctx->data;
}

static int plane_rows(const AVFrame *frame, int plane)
{
    int is_chroma = plane == 1 || plane == 2;
    int log2_step = av_pix_fmt_desc_get(pool_of(frame)->sw_format)->log2_chroma_h;

    return AV_CEIL_RSHIFT(frame->height, is_chroma ? log2_step : 0);
}

static int plane_row_bytes(const AVFrame *frame, int plane)
{
    return av_image_get_linesize(pool_of(frame)->sw_format, frame->width, plane);
}

static uint8_t *plane_in_mirror(uint8_t *mirror, const AVFrame *frame, int plane)
{
    return mirror + (frame->data[plane] - frame->buf[0]->data);
}

static uint8_t *poisoned_mirror(const AVFrame *frame)
{
    size_t size = frame->buf[0]->size;
    uint8_t *mirror = malloc(size);

    for (size_t i = 0; mirror && i < size; i++)
        mirror[i] = (uint32_t)i * 2654435761u >> 24;
    return mirror;
}

static int copy_mirror(const AVFrame *frame, uint8_t *mirror, enum AVHWFrameTransferDirection way)
{
    AVCUDADeviceContext *cuda = pool_of(frame)->device_ctx->hwctx;
    CudaFunctions *cu = cuda->internal->cuda_dl;
    CUdeviceptr address = (CUdeviceptr)frame->buf[0]->data;
    size_t size = frame->buf[0]->size;
    CUcontext popped;
    int failed;

    if (!mirror)
        return AVERROR(ENOMEM);
    if (cu->cuCtxPushCurrent(cuda->cuda_ctx))
        return AVERROR_EXTERNAL;
    failed = way == AV_HWFRAME_TRANSFER_DIRECTION_TO
                 ? cu->cuMemcpyHtoDAsync(address, mirror, size, cuda->stream)
                 : cu->cuMemcpyDtoHAsync(mirror, address, size, cuda->stream);
    failed = failed || cu->cuStreamSynchronize(cuda->stream);
    return cu->cuCtxPopCurrent(&popped) || failed ? AVERROR_EXTERNAL : 0;
}

static void surface_free(void *opaque, uint8_t *address)
{
    AVBufferRef *device = opaque;
    AVCUDADeviceContext *cuda = ((AVHWDeviceContext *)device->data)->hwctx;
    CUcontext popped;

    cuda->internal->cuda_dl->cuCtxPushCurrent(cuda->cuda_ctx);
    cuda->internal->cuda_dl->cuMemFree((CUdeviceptr)address);
    cuda->internal->cuda_dl->cuCtxPopCurrent(&popped);
    av_buffer_unref(&device);
}

static int surface_alloc(AVFrame *frame, size_t size)
{
    AVCUDADeviceContext *cuda = pool_of(frame)->device_ctx->hwctx;
    CudaFunctions *cu = cuda->internal->cuda_dl;
    AVBufferRef *device = av_buffer_ref(pool_of(frame)->device_ref);
    CUdeviceptr address = 0;
    CUcontext popped;

    if (device && !cu->cuCtxPushCurrent(cuda->cuda_ctx)) {
        cu->cuMemAlloc(&address, size);
        cu->cuCtxPopCurrent(&popped);
    }
    if (!address) {
        av_buffer_unref(&device);
        return AVERROR(ENOMEM);
    }
    frame->buf[0] = av_buffer_create((uint8_t *)address, size, surface_free, device, AV_BUFFER_FLAG_READONLY);
    if (!frame->buf[0])
        surface_free(device, (uint8_t *)address);
    return frame->buf[0] ? 0 : AVERROR(ENOMEM);
}

/* Give a frame memory of its own, with pitches and offsets unlike its pool's. */
static int surface_get_buffer(AVFrame *frame, AVBufferRef *pool, Layout layout)
{
    enum AVPixelFormat format = ((AVHWFramesContext *)pool->data)->sw_format;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);
    int unit = desc->comp[0].step;
    int nb_planes = av_pix_fmt_count_planes(format);
    size_t offsets[4] = { 0 }, end = 0;
    int ret;

    frame->format = AV_PIX_FMT_CUDA;
    if (!(frame->hw_frames_ctx = av_buffer_ref(pool)))
        return AVERROR(ENOMEM);
    for (int i = 0; i < nb_planes; i++) {
        int bytes = plane_row_bytes(frame, i);

        if (layout == LAYOUT_FOREIGN) {
            frame->linesize[i] = FFALIGN(plane_row_bytes(frame, 0), 256) + 1280;
            offsets[i] = end;
            end += (size_t)frame->linesize[i] * (plane_rows(frame, i) + 3);
        } else {
            frame->linesize[i] = ((bytes / unit + 2 * i) | 1) * unit;
            offsets[i] = ((end / unit + 2) | 1) * unit;
            end = offsets[i] + (size_t)frame->linesize[i] * (plane_rows(frame, i) - 1) + bytes;
        }
    }
    if ((ret = surface_alloc(frame, end)) < 0)
        return ret;
    for (int i = 0; i < nb_planes; i++)
        frame->data[i] = frame->buf[0]->data + offsets[i];
    return 0;
}

int frame_upload(AVFrame **device_frame, const AVFrame *host, AVBufferRef *pool, Layout layout)
{
    AVFrame *frame = av_frame_alloc();
    int from_pool = layout == LAYOUT_POOL || layout == LAYOUT_CODED;
    uint8_t *mirror = NULL;
    int ret = frame ? 0 : AVERROR(ENOMEM);

    if (ret < 0 || (from_pool && (ret = av_hwframe_get_buffer(pool, frame, 0)) < 0))
        goto end;
    frame->width = host->width;
    frame->height = host->height;
    if ((!from_pool && (ret = surface_get_buffer(frame, pool, layout)) < 0) ||
        (ret = av_frame_copy_props(frame, host)) < 0)
        goto end;

    mirror = poisoned_mirror(frame);
    for (int i = 0; mirror && frame->data[i]; i++)
        av_image_copy_plane(plane_in_mirror(mirror, frame, i), frame->linesize[i], host->data[i],
                            host->linesize[i], plane_row_bytes(frame, i), plane_rows(frame, i));
    ret = copy_mirror(frame, mirror, AV_HWFRAME_TRANSFER_DIRECTION_TO);
end:
    free(mirror);
    if (ret < 0)
        av_frame_free(&frame);
    *device_frame = frame;
    return ret;
}

int frame_download(AVFrame **host, const AVFrame *device_frame)
{
    AVFrame *frame = av_frame_alloc();
    uint8_t *mirror = malloc(device_frame->buf[0]->size);
    int ret = frame ? copy_mirror(device_frame, mirror, AV_HWFRAME_TRANSFER_DIRECTION_FROM) : AVERROR(ENOMEM);

    if (ret < 0)
        goto end;
    frame->format = pool_of(device_frame)->sw_format;
    frame->width = device_frame->width;
    frame->height = device_frame->height;
    if ((ret = av_frame_get_buffer(frame, 0)) < 0 || (ret = av_frame_copy_props(frame, device_frame)) < 0)
        goto end;
    for (int i = 0; device_frame->data[i]; i++)
        av_image_copy_plane(frame->data[i], frame->linesize[i], plane_in_mirror(mirror, device_frame, i),
                            device_frame->linesize[i], plane_row_bytes(device_frame, i),
                            plane_rows(device_frame, i));
end:
    free(mirror);
    if (ret < 0)
        av_frame_free(&frame);
    *host = frame;
    return ret;
}

int frame_poison(AVFrame *device_frame)
{
    uint8_t *mirror = poisoned_mirror(device_frame);
    int ret = copy_mirror(device_frame, mirror, AV_HWFRAME_TRANSFER_DIRECTION_TO);

    free(mirror);
    return ret;
}

int frame_check_padding(const AVFrame *device_frame)
{
    const AVFrame *frame = device_frame;
    uint8_t *expected = poisoned_mirror(frame), *actual = malloc(frame->buf[0]->size);
    int ret = expected ? copy_mirror(frame, actual, AV_HWFRAME_TRANSFER_DIRECTION_FROM) : AVERROR(ENOMEM);

    for (int i = 0; ret >= 0 && frame->data[i]; i++)
        av_image_copy_plane(plane_in_mirror(expected, frame, i), frame->linesize[i],
                            plane_in_mirror(actual, frame, i), frame->linesize[i], plane_row_bytes(frame, i),
                            plane_rows(frame, i));
    for (size_t i = 0; ret >= 0 && i < frame->buf[0]->size; i++) {
        if (actual[i] != expected[i]) {
            av_log(NULL, AV_LOG_ERROR, "Padding written at byte %zu of a %dx%d frame with a pitch of %d\n", i,
                   frame->width, frame->height, frame->linesize[0]);
            ret = AVERROR_BUG;
        }
    }
    free(expected);
    free(actual);
    return ret;
}
