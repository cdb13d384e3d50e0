/*
 * One frame through either filter: from its properties to a request, and from that to the output frame.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/filter/decisions.h"
#include "libavfilter/sharpfin/filter/fields.h"
#include "libavfilter/sharpfin/filter/formats.h"
#include "libavfilter/sharpfin/filter/geometry.h"
#include "libavfilter/sharpfin/filter/tags.h"
#include "libavfilter/video.h"

static bool is_on_device(const SharpfinContext *s, const AVFrame *frame)
{
    return frame->format == AV_PIX_FMT_CUDA && frame->hw_frames_ctx &&
           ((const AVHWFramesContext *)frame->hw_frames_ctx->data)->device_ctx->hwctx == s->device.hwctx;
}

bool ff_sharpfin_is_readable_on_device(const SharpfinContext *s, const AVFrame *frame)
{
    return is_on_device(s, frame) &&
           ff_sharpfin_is_native(ff_sharpfin_sample_format(frame->format, frame->hw_frames_ctx));
}

int ff_sharpfin_check_frame(AVFilterContext *ctx, const AVFrame *frame)
{
    for (int i = 0; i < 4 && frame->format == AV_PIX_FMT_CUDA; i++) {
        if (frame->linesize[i] < 0) {
            av_log(ctx, AV_LOG_ERROR,
                   "Negative linesize[%d]=%d is unsupported on CUDA frames. Use sharpfin_cuda's vflip=1.\n",
                   i, frame->linesize[i]);
            return AVERROR(EINVAL);
        }
    }
    return ff_sharpfin_check_input(ctx, ff_sharpfin_sample_format(frame->format, frame->hw_frames_ctx),
                                   frame->width, frame->height);
}

static int check_input(AVFilterContext *ctx, const AVFrame *in)
{
    if (in->format != AV_PIX_FMT_CUDA || is_on_device(ctx->priv, in))
        return ff_sharpfin_check_frame(ctx, in);
    av_log(ctx, AV_LOG_ERROR,
           "A frame is not on the graph's CUDA device. Upload it there, or rebuild the graph.\n");
    return AVERROR(EINVAL);
}

/** Fills in all of work but the addresses, and the properties of out, a frame with no buffer. */
static int describe(AVFilterContext *ctx, SharpfinWork *work, SharpfinNetwork *network, AVFrame *out,
                    const AVFrame *in)
{
    SharpfinContext *s = ctx->priv;
    const SharpfinOptions *o = &s->options;
    const SharpfinSource source = ff_sharpfin_frame_source(s, ctx->inputs[0], in);
    const int has_alpha = ff_sharpfin_has_alpha(source.format),
              keeps_alpha = ff_sharpfin_has_alpha(s->out_format);
    const int premultiplied = has_alpha && in->alpha_mode == AVALPHA_MODE_PREMULTIPLIED;
    SharpfinRequest *request = &work->request;
    int ret;

    *work = (SharpfinWork){
        .request = { .src = { .format = ff_sharpfin_get_working_format(source.format),
                              .premultiplied = premultiplied },
                     .dst = { .format = s->out_format, .premultiplied = premultiplied && keeps_alpha },
                     .settings = o->settings,
                     .debands = o->deband > 0,
                     .has_lut = o->lut.size > 0,
                     .flattens = o->flattens && has_alpha && !keeps_alpha },
        .values = { o->sharpen, o->sigma, o->threshold, .deband = o->deband, .lut = &o->lut },
    };
    /* A working format that is deeper than the input's has no more precision to preserve. */
    if (o->settings.dither == SHARPFIN_DITHER_AUTO && !request->debands &&
        request->src.format != source.format &&
        ff_sharpfin_depth(source.format) <= ff_sharpfin_depth(s->out_format))
        request->settings.dither = SHARPFIN_DITHER_NONE;
    /* Between unlike sizes, copying would already drop some side data. */
    out->width = in->width;
    out->height = in->height;
    if ((ret = av_frame_copy_props(out, in)) < 0 ||
        (ret = ff_sharpfin_place_frame(ctx, request, out, in)) < 0)
        return ret;
    if (request->flattens || ff_sharpfin_request_has_bars(request))
        memcpy(request->background, o->background_rgba, sizeof(request->background));
    ff_sharpfin_tag_frame(ctx, request, out, &source);
    ff_sharpfin_hdr_frame(s, work, out, &source);
    return ff_sharpfin_add_fields_and_network(ctx, request, network, out, &source);
}

static int changes_nothing(const SharpfinContext *s, const SharpfinWork *work, const AVFrame *in)
{
    const SharpfinRequest *request = &work->request;

    return s->options.passthrough && !work->values.sharpen && request->src.rect.w == in->width &&
           request->src.rect.h == in->height && ff_sharpfin_request_is_copy(request);
}

/** Whether a frame is of the kind that a link carries, and of its pool, as hwdownload demands. */
static int fits_link(const AVFrame *frame, AVFilterLink *link)
{
    return frame->format == link->format &&
           (frame->format != AV_PIX_FMT_CUDA ||
            frame->hw_frames_ctx->data == ff_filter_link(link)->hw_frames_ctx->data);
}

/** Makes picture from in, through scratch memory for whichever is on the host. index counts in's outputs. */
static int render(AVFilterContext *ctx, SharpfinWork *work, const SharpfinNetwork *network, AVFrame *picture,
                  const AVFrame *in, int index, bool has_overlay)
{
    SharpfinContext *s = ctx->priv;
    const SharpfinRequest *request = &work->request;
    const bool uploads = !ff_sharpfin_is_readable_on_device(s, in);
    const bool downloads = picture->format != AV_PIX_FMT_CUDA;
    const bool only_moves = (uploads || (downloads && !has_overlay)) && changes_nothing(s, work, in);
    int ret = uploads && !index ? ff_sharpfin_repack_input(&s->repacker, ctx, &in, request->src.format) : 0;

    if (ret < 0)
        return ret;
    work->src = ff_sharpfin_get_addresses(in);
    work->dst = ff_sharpfin_get_addresses(picture);
    if (uploads && only_moves && !downloads)
        work->src = work->dst;
    else if (uploads)
        ret = ff_sharpfin_reserve_picture(&s->device, &s->transfers.uploaded, &work->src, request->src.format,
                                          in->width, in->height);
    if (only_moves)
        work->dst = work->src;
    else if (downloads && ret >= 0)
        ret = ff_sharpfin_reserve_picture(&s->device, &s->transfers.to_download, &work->dst,
                                          request->dst.format, request->width, request->height);

    if (uploads && !index && ret >= 0)
        ret = ff_sharpfin_upload(&s->transfers, &s->device, &work->src, in);
    if (!only_moves && ret >= 0)
        ret = ff_sharpfin_engine_run(s->engine, &s->device, work, s->add_network ? network : NULL);
    if (has_overlay && ret >= 0)
        ret = s->draw_overlay(ctx, &work->dst);
    if (downloads && ret >= 0)
        ret = ff_sharpfin_download(&s->transfers, &s->device, picture, &work->dst);
    return ret;
}

static void move_picture(AVFrame *to, AVFrame *from)
{
    to->format = from->format;
    FFSWAP(AVBufferRef *, to->hw_frames_ctx, from->hw_frames_ctx);
    for (int i = 0; i < AV_NUM_DATA_POINTERS; i++) {
        FFSWAP(AVBufferRef *, to->buf[i], from->buf[i]);
        to->data[i] = from->data[i];
        to->linesize[i] = from->linesize[i];
    }
}

static int get_output_buffer(AVFilterContext *ctx, AVFrame *out)
{
    SharpfinContext *s = ctx->priv;
    AVFilterLink *outlink = ctx->outputs[0];
    AVFrame *picture;

    if (outlink->format != AV_PIX_FMT_CUDA) {
        out->format = ff_sharpfin_is_native(outlink->format) ? outlink->format : s->out_format;
        return ff_sharpfin_get_host_buffer(&s->transfers, &s->device, out);
    }
    if (!(picture = ff_default_get_video_buffer(outlink, outlink->w, outlink->h)))
        return AVERROR(ENOMEM);
    move_picture(out, picture);
    av_frame_free(&picture);
    return 0;
}

/** Gives out, an empty frame, all that it holds. The device must be entered. Returns 1 if it queued a
 * download. */
static int render_output_frame(AVFilterContext *ctx, AVFrame *out, AVFrame *in, int index)
{
    SharpfinContext *s = ctx->priv;
    SharpfinNetwork network;
    SharpfinWork work;
    int ret;

    if ((ret = ff_sharpfin_check_numbers(ctx)) < 0 || (ret = check_input(ctx, in)) < 0 ||
        (ret = describe(ctx, &work, &network, out, in)) < 0)
        return ret;
    if (s->options.interl == SHARPFIN_INTERL_FIELD_RATE)
        ff_sharpfin_set_field_timing(ctx, out, index, ff_sharpfin_count_output_frames(s, in));
    if (index)
        work.request.fields = work.request.fields == SHARPFIN_FIELDS_EVEN_FIRST ? SHARPFIN_FIELDS_ODD_FIRST
                                                                                : SHARPFIN_FIELDS_EVEN_FIRST;
    /* Also for a frame that passes through, so that a later command finds all that it needs loaded. */
    if ((ret = ff_sharpfin_engine_prepare(&s->engine, &s->device, &work.request)) < 0)
        return ret;
    if (ret > 0 && !index)
        ff_sharpfin_log_decisions(ctx, &work);

    const int has_overlay = s->prepare_overlay ? s->prepare_overlay(ctx, &work.request, out) : 0;
    if (has_overlay < 0)
        return has_overlay;
    if (changes_nothing(s, &work, in) && fits_link(in, ctx->outputs[0]) &&
        (!has_overlay || (in->format == AV_PIX_FMT_CUDA && av_frame_is_writable(in)))) {
        move_picture(out, in);
        work.dst = ff_sharpfin_get_addresses(out);
        return has_overlay ? s->draw_overlay(ctx, &work.dst) : 0;
    }
    if ((ret = get_output_buffer(ctx, out)) < 0 ||
        (ret = render(ctx, &work, &network, out, in, index, has_overlay)) < 0)
        return ret;
    return out->format != AV_PIX_FMT_CUDA;
}

/**
 * Sets ready to the frames that can be sent, in order: the deferred one, then this input's, unless that is
 * deferred in turn. Either may be NULL. The device must be entered.
 */
static int produce_frames(AVFilterContext *ctx, AVFrame *ready[2], AVFrame *in, int index)
{
    SharpfinContext *s = ctx->priv;
    AVFrame *out = av_frame_alloc();
    const int result = out ? render_output_frame(ctx, out, in, index) : AVERROR(ENOMEM);
    /* A live stream has no input waiting, and so gets no delay. framesync may hold or drop a queued one. */
    const bool defers = result > 0 && ctx->nb_inputs == 1 && ff_inlink_queued_frames(ctx->inputs[0]);
    const int ret =
        result > 0 || s->deferred ? ff_sharpfin_finish_downloads(&s->transfers, &s->device, defers) : 0;

    if (result < 0 || ret < 0)
        av_frame_free(&out);
    if (ret < 0)
        av_frame_free(&s->deferred);
    ready[0] = s->deferred;
    ready[1] = defers ? nullptr : out;
    s->deferred = defers ? out : nullptr;
    return result < 0 ? result : ret;
}

/** Sends the output with this index, of the count that *in gives. *in is freed with the last. */
static int send_output(AVFilterContext *ctx, AVFrame **in, int index, int count)
{
    SharpfinContext *s = ctx->priv;
    AVFrame *ready[2] = {};
    int ret = ff_sharpfin_device_enter(&s->device);

    if (ret >= 0)
        ret = ff_sharpfin_device_leave(&s->device, produce_frames(ctx, ready, *in, index));
    /* The launches are on the stream that wrote the input, so its buffer can be reused at once. */
    if (index == count - 1)
        av_frame_free(in);
    if (ret < 0)
        av_frame_free(&ready[1]);
    for (int i = 0; i < 2; i++) {
        int sent = ready[i] ? ff_sharpfin_repack_output(&s->repacker, ctx, &ready[i]) : 0;

        if (ready[i])
            sent = ff_filter_frame(ctx->outputs[0], ready[i]);
        ret = ret < 0 ? ret : sent;
    }
    return ret;
}

int ff_sharpfin_filter_frame(AVFilterLink *inlink, AVFrame *in)
{
    const int count = ff_sharpfin_count_output_frames(inlink->dst->priv, in);
    int ret = 0;

    for (int index = 0; index < count && ret >= 0; index++)
        ret = send_output(inlink->dst, &in, index, count);
    av_frame_free(&in);
    return ret;
}
