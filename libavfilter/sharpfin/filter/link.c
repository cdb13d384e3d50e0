/*
 * Sets up the output link: its device, size, tags and pool.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/mem.h"
#include "libavutil/thread.h"

#include "libavfilter/sharpfin/filter/geometry.h"
#include "libavfilter/sharpfin/filter/tags.h"

/* As in most of NVDEC's pools. */
#define POOL_ROWS 16

/**
 * Device 0, opened once for the life of the process. The ffmpeg command frees a graph before it builds the
 * next, and an encoder cannot take frames from a second CUDA context.
 */
static int default_device(AVFilterContext *ctx, AVBufferRef **device)
{
    static AVMutex mutex = AV_MUTEX_INITIALIZER;
    static AVBufferRef *shared;
    int ret = 0;

    ff_mutex_lock(&mutex);
    if (!shared)
        ret = av_hwdevice_ctx_create(&shared, AV_HWDEVICE_TYPE_CUDA, NULL, NULL, 0);
    *device = shared;
    ff_mutex_unlock(&mutex);
    if (ret < 0)
        av_log(ctx, AV_LOG_ERROR,
               "Cannot open a CUDA device. This filter needs an NVIDIA GPU and its driver; without them, "
               "use scale.\n");
    return ret;
}

static AVBufferRef *device_of(const AVBufferRef *pool)
{
    return pool ? ((const AVHWFramesContext *)pool->data)->device_ref : NULL;
}

static int is_cuda(const AVBufferRef *device)
{
    return device && ((const AVHWDeviceContext *)device->data)->type == AV_HWDEVICE_TYPE_CUDA;
}

/** The device of any CUDA frames that the graph has so far, such as those that the output will be laid on. */
static AVBufferRef *device_in_use(const AVFilterGraph *graph)
{
    for (unsigned i = 0; i < graph->nb_filters; i++) {
        for (unsigned j = 0; j < graph->filters[i]->nb_outputs; j++) {
            AVBufferRef *device = device_of(ff_filter_link(graph->filters[i]->outputs[j])->hw_frames_ctx);

            if (is_cuda(device))
                return device;
        }
    }
    return NULL;
}

static int open_device(AVFilterContext *ctx, const AVBufferRef *in_pool)
{
    SharpfinContext *s = ctx->priv;
    AVBufferRef *device = in_pool                       ? device_of(in_pool)
                          : is_cuda(ctx->hw_device_ctx) ? ctx->hw_device_ctx
                                                        : device_in_use(ctx->graph);
    const int ret = device ? 0 : default_device(ctx, &device);

    return ret < 0 ? ret : ff_sharpfin_device_init(&s->device, ctx, device);
}

/** NVDEC's own frames context, which applications pass to the buffer source, only describes its frames. */
static int has_memory(const AVHWFramesContext *frames)
{
    AVBufferRef *buffer = frames->pool ? av_buffer_pool_get(frames->pool) : NULL;
    const int result = buffer && buffer->data;

    av_buffer_unref(&buffer);
    return result;
}

/** Whether the output can be of the input's pool, which lets frames pass through. */
static bool can_share_pool(const AVFilterLink *outlink, const AVHWFramesContext *frames)
{
    const SharpfinContext *s = outlink->src->priv;
    const AVFilterLink *inlink = outlink->src->inputs[0];

    return s->options.passthrough && inlink->w == outlink->w && inlink->h == outlink->h &&
           frames->sw_format == s->out_format && has_memory(frames);
}

static int set_pool(AVFilterLink *outlink, const AVBufferRef *in_pool)
{
    const SharpfinContext *s = outlink->src->priv;
    AVBufferRef **pool = &ff_filter_link(outlink)->hw_frames_ctx;

    if (in_pool && can_share_pool(outlink, (const AVHWFramesContext *)in_pool->data))
        return av_buffer_replace(pool, in_pool);
    if (!(*pool = av_hwframe_ctx_alloc(s->device.ref)))
        return AVERROR(ENOMEM);

    AVHWFramesContext *frames = (AVHWFramesContext *)(*pool)->data;
    frames->format = AV_PIX_FMT_CUDA;
    frames->sw_format = s->out_format;
    frames->width = FFALIGN(outlink->w, 2);
    frames->height = FFALIGN(outlink->h, POOL_ROWS);
    return av_hwframe_ctx_init(*pool);
}

static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    SharpfinContext *s = ctx->priv;
    AVFilterLink *inlink = ctx->inputs[0];
    const AVBufferRef *in_pool =
        inlink->format == AV_PIX_FMT_CUDA ? ff_filter_link(inlink)->hw_frames_ctx : NULL;
    const enum AVPixelFormat in_format = ff_sharpfin_sample_format(inlink->format, in_pool);
    int ret = ff_sharpfin_check_input(ctx, in_format, inlink->w, inlink->h);

    if (ret < 0)
        return ret;

    SharpfinSource guess =
        ff_sharpfin_guess_source(s, in_format, (SharpfinTags){ inlink->color_range, inlink->colorspace });
    guess.is_cuda = inlink->format == AV_PIX_FMT_CUDA;
    guess.w = inlink->w;
    guess.h = inlink->h;
    /* The format in a CUDA pool is not negotiated, so the expected one may have been wrong. */
    if (s->spec.is_cuda)
        s->spec.format = ff_sharpfin_resolve_output(&s->options, &guess, &s->demand).format;
    s->out_format = ff_sharpfin_get_working_format(s->spec.format);
    if ((ret = ff_sharpfin_size_link(outlink, in_format)) < 0 || (ret = open_device(ctx, in_pool)) < 0)
        return ret;
    ff_sharpfin_tag_link(outlink, &guess);
    ff_sharpfin_hdr_link(outlink, &guess);
    if (s->options.interl == SHARPFIN_INTERL_FIELD_RATE) {
        outlink->time_base = av_mul_q(inlink->time_base, (AVRational){ 1, 2 });
        ff_filter_link(outlink)->frame_rate =
            av_mul_q(ff_filter_link(inlink)->frame_rate, (AVRational){ 2, 1 });
    }
    av_log(ctx, AV_LOG_VERBOSE, "w:%d h:%d fmt:%s -> w:%d h:%d fmt:%s\n", s->sized_for.w, s->sized_for.h,
           av_get_pix_fmt_name(ff_sharpfin_get_working_format(in_format)), outlink->w, outlink->h,
           av_get_pix_fmt_name(s->out_format));

    av_buffer_unref(&ff_filter_link(outlink)->hw_frames_ctx);
    return outlink->format == AV_PIX_FMT_CUDA ? set_pool(outlink, in_pool) : 0;
}

void ff_sharpfin_free_context(SharpfinContext *s)
{
    av_freep(&s->options.lut.entries);
    av_buffer_unref(&s->profile.data);
    ff_sharpfin_repacker_free(&s->repacker);
    ff_sharpfin_engine_free(&s->engine, &s->device);
    ff_sharpfin_transfers_free(&s->transfers, &s->device);
    av_frame_free(&s->deferred);
}

av_cold void ff_sharpfin_uninit(AVFilterContext *ctx)
{
    SharpfinContext *s = ctx->priv;
    const bool entered = s->device.ref && ff_sharpfin_device_enter(&s->device) >= 0;

    if (s->release && s->device.ref)
        s->release(ctx);
    ff_sharpfin_free_context(s);
    if (entered)
        ff_sharpfin_device_leave(&s->device, 0);
    ff_sharpfin_device_uninit(&s->device);
}

const AVFilterPad ff_sharpfin_inputs[1] = {
    {
        .name = "default",
        .type = AVMEDIA_TYPE_VIDEO,
        .filter_frame = ff_sharpfin_filter_frame,
    },
};

const AVFilterPad ff_sharpfin_outputs[1] = {
    {
        .name = "default",
        .type = AVMEDIA_TYPE_VIDEO,
        .config_props = config_output,
    },
};
