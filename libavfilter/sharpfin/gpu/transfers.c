/*
 * Moves software frames to and from the device, through page-locked memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * av_hwframe_transfer_data() is not used, since it needs a pool for each side and waits for every download.
 */

#include <string.h>

#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"
#include "libavutil/cuda_check.h"
#include "libavutil/imgutils.h"

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/gpu/transfers.h"

#define CHECK_CU(x) FF_CUDA_CHECK_DL(device->log_ctx, device->cu, x)

#define PITCH_ALIGNMENT 256

/* As in libavfilter's own frames, since SIMD code reads past the picture. */
#define HOST_ALIGNMENT     64
#define HOST_ROW_ALIGNMENT 32

/* A downstream filter may keep any number of frames. Those past this count are pageable. */
#define MAX_PAGE_LOCKED_FRAMES 16

SharpfinAddresses ff_sharpfin_get_addresses(const AVFrame *frame)
{
    SharpfinAddresses planes;

    for (int i = 0; i < 4; i++) {
        planes.data[i] = (uintptr_t)frame->data[i];
        planes.pitch[i] = frame->linesize[i];
    }
    return planes;
}

static int nb_rows(enum AVPixelFormat format, int h, int plane)
{
    /* In each of our formats, a plane is subsampled as the component with the same number is. */
    return sharpfin_div_up(h, ff_sharpfin_subsampling(format, plane, 1));
}

int ff_sharpfin_reserve_picture(const SharpfinDevice *device, SharpfinScratch *scratch,
                                SharpfinAddresses *planes, enum AVPixelFormat format, int w, int h)
{
    const int nb_planes = av_pix_fmt_count_planes(format);
    size_t size = 0;
    int ret;

    for (int i = 0; i < nb_planes; i++) {
        planes->data[i] = size;
        planes->pitch[i] = FFALIGN(av_image_get_linesize(format, w, i), PITCH_ALIGNMENT);
        size += (size_t)planes->pitch[i] * nb_rows(format, h, i);
    }
    ret = ff_sharpfin_scratch_reserve(device, scratch, size);
    for (int i = 0; i < nb_planes; i++)
        planes->data[i] += scratch->data;
    return ret;
}

/** Queues the copy of one plane. */
static int copy_plane(const SharpfinDevice *device, const SharpfinAddresses *planes, const AVFrame *host,
                      int plane, bool uploads)
{
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = uploads ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstMemoryType = uploads ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .srcPitch = uploads ? host->linesize[plane] : planes->pitch[plane],
        .dstPitch = uploads ? planes->pitch[plane] : host->linesize[plane],
        .WidthInBytes = av_image_get_linesize(host->format, host->width, plane),
        .Height = nb_rows(host->format, host->height, plane),
    };

    /* The driver reads only the addresses that the memory types name. */
    copy.srcHost = copy.dstHost = host->data[plane];
    copy.srcDevice = copy.dstDevice = planes->data[plane];
    return CHECK_CU(device->cu->cuMemcpy2DAsync(&copy, device->hwctx->stream));
}

/** Page-locked memory is limited, and the driver takes pageable memory too, only more slowly. */
static AVBufferRef *alloc_host_memory(const SharpfinDevice *device, size_t size)
{
    AVBufferRef *buffer = ff_sharpfin_alloc_page_locked(device, size);

    if (buffer)
        memset(buffer->data, 0, size);
    return buffer ? buffer : av_buffer_allocz(size);
}

static size_t get_host_size(const AVFrame *frame)
{
    size_t size = HOST_ALIGNMENT;

    for (int i = 0; i < av_pix_fmt_count_planes(frame->format); i++)
        size += (size_t)FFALIGN(av_image_get_linesize(frame->format, frame->width, i), HOST_ALIGNMENT) *
                nb_rows(frame->format, FFALIGN(frame->height, HOST_ROW_ALIGNMENT), i);
    return size;
}

static void set_host_planes(AVFrame *frame, uint8_t *data)
{
    for (int i = 0; i < av_pix_fmt_count_planes(frame->format); i++) {
        frame->data[i] = data;
        frame->linesize[i] = FFALIGN(av_image_get_linesize(frame->format, frame->width, i), HOST_ALIGNMENT);
        data += (size_t)frame->linesize[i] *
                nb_rows(frame->format, FFALIGN(frame->height, HOST_ROW_ALIGNMENT), i);
    }
}

int ff_sharpfin_get_staging_buffer(SharpfinTransfers *t, const SharpfinDevice *device, size_t size,
                                   uint8_t **data)
{
    const int ret = t->is_uploading ? ff_sharpfin_wait_for_event(device, t->upload_done) : 0;

    if (ret < 0)
        return ret;
    t->is_uploading = false;
    if (!t->staging || t->staging->size < size) {
        /* A size that has grown is likely to grow again. */
        size += t->staging ? size / 2 : 0;
        av_buffer_unref(&t->staging);
        if (!(t->staging = alloc_host_memory(device, size)))
            return AVERROR(ENOMEM);
    }
    *data = t->staging->data;
    return 0;
}

/** result is that of queuing the copies from the staging buffer. */
static int finish_upload(SharpfinTransfers *t, const SharpfinDevice *device, int result)
{
    const int ret = result < 0 ? result : ff_sharpfin_record_event(device, &t->upload_done);

    t->is_uploading = ret >= 0;
    return ret < 0 ? ff_sharpfin_wait(device, ret) : 0;
}

int ff_sharpfin_upload_staging_buffer(SharpfinTransfers *t, const SharpfinDevice *device, size_t size)
{
    int ret = ff_sharpfin_scratch_reserve(device, &t->uploaded, t->staging->size);

    if (ret >= 0)
        ret = CHECK_CU(
            device->cu->cuMemcpyHtoDAsync(t->uploaded.data, t->staging->data, size, device->hwctx->stream));
    return finish_upload(t, device, ret);
}

int ff_sharpfin_upload(SharpfinTransfers *t, const SharpfinDevice *device, const SharpfinAddresses *to,
                       const AVFrame *from)
{
    AVFrame staged = { .format = from->format, .width = from->width, .height = from->height };
    uint8_t *staging;
    int ret = ff_sharpfin_get_staging_buffer(t, device, get_host_size(from), &staging);

    if (ret < 0)
        return ret;
    av_log_once(device->log_ctx, AV_LOG_INFO, AV_LOG_TRACE, &t->logged_upload,
                "Uploading software frames to the device.\n");
    set_host_planes(&staged, staging);
    /* Each plane is transferred while the next is copied. */
    for (int i = 0; i < av_pix_fmt_count_planes(from->format) && ret >= 0; i++) {
        av_image_copy_plane(staged.data[i], staged.linesize[i], from->data[i], from->linesize[i],
                            av_image_get_linesize(from->format, from->width, i),
                            nb_rows(from->format, from->height, i));
        ret = copy_plane(device, to, &staged, i, true);
    }
    return finish_upload(t, device, ret);
}

static AVBufferRef *alloc_pool_buffer(void *opaque, size_t size)
{
    SharpfinTransfers *t = opaque;

    return t->nb_pool_buffers++ < MAX_PAGE_LOCKED_FRAMES ? alloc_host_memory(t->pool_device, size)
                                                         : av_buffer_allocz(size);
}

int ff_sharpfin_get_host_buffer(SharpfinTransfers *t, const SharpfinDevice *device, AVFrame *frame)
{
    const size_t size = get_host_size(frame);

    if (!t->pool || size != t->pool_buffer_size) {
        av_buffer_pool_uninit(&t->pool);
        t->pool = av_buffer_pool_init2(size, t, alloc_pool_buffer, nullptr);
        t->pool_buffer_size = size;
        t->pool_device = device;
        t->nb_pool_buffers = 0;
    }
    if (!t->pool || !(frame->buf[0] = av_buffer_pool_get(t->pool)))
        return AVERROR(ENOMEM);
    set_host_planes(frame, frame->buf[0]->data);
    return 0;
}

int ff_sharpfin_download(SharpfinTransfers *t, const SharpfinDevice *device, AVFrame *to,
                         const SharpfinAddresses *from)
{
    int ret = 0;

    av_log_once(device->log_ctx, AV_LOG_INFO, AV_LOG_TRACE, &t->logged_download,
                "Downloading the output to software frames.\n");
    for (int i = 0; i < av_pix_fmt_count_planes(to->format) && ret >= 0; i++)
        ret = copy_plane(device, from, to, i, false);
    return ret;
}

int ff_sharpfin_finish_downloads(SharpfinTransfers *t, const SharpfinDevice *device, bool defers_last)
{
    int ret = 0;

    if (defers_last) {
        if (t->is_downloading)
            ret = ff_sharpfin_wait_for_event(device, t->download_done);
        if (ret >= 0)
            ret = ff_sharpfin_record_event(device, &t->download_done);
    }
    t->is_downloading = defers_last && ret >= 0;
    if (t->is_downloading)
        return 0;
    t->is_uploading = false;
    return ff_sharpfin_wait(device, ret);
}

void ff_sharpfin_transfers_free(SharpfinTransfers *t, const SharpfinDevice *device)
{
    if (t->is_uploading || t->is_downloading)
        ff_sharpfin_wait(device, 0);
    ff_sharpfin_scratch_free(device, &t->uploaded);
    ff_sharpfin_scratch_free(device, &t->to_download);
    ff_sharpfin_free_event(device, &t->upload_done);
    ff_sharpfin_free_event(device, &t->download_done);
    av_buffer_unref(&t->staging);
    av_buffer_pool_uninit(&t->pool);
}
