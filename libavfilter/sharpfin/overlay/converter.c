/*
 * Converts a frame of the overlay input to a layer.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/filter/geometry.h"
#include "libavfilter/sharpfin/filter/tags.h"
#include "libavfilter/sharpfin/overlay/converter.h"

/* The resampling kernel reaches less than this many pixels, of the larger of the input's and the output's. */
#define KERNEL_RADIUS 5

static bool is_nonzero(const uint8_t *sample, int bytes)
{
    return sample[0] || sample[bytes - 1];
}

/** The bounding box of the pixels whose alpha is not 0, in rect of a software frame. w is 0 for none. */
static SharpfinRect find_visible_rect(const AVFrame *frame, SharpfinRect rect)
{
    const AVComponentDescriptor *alpha = &av_pix_fmt_desc_get(frame->format)->comp[SHARPFIN_ALPHA];
    const int bytes = alpha->depth > 8 ? 2 : 1;
    int left = rect.w, right = 0, top = rect.h, bottom = 0;

    for (int y = 0; y < rect.h; y++) {
        const uint8_t *row = frame->data[alpha->plane] + alpha->offset + rect.x * alpha->step +
                             (ptrdiff_t)(rect.y + y) * frame->linesize[alpha->plane];
        int first = 0, end = rect.w;

        while (first < end && !is_nonzero(row + first * alpha->step, bytes))
            first++;
        if (first == end)
            continue;
        while (end > right && !is_nonzero(row + (end - 1) * alpha->step, bytes))
            end--;
        left = FFMIN(left, first);
        right = FFMAX(right, end);
        top = FFMIN(top, y);
        bottom = y + 1;
    }
    return (SharpfinRect){ left, top, FFMAX(right - left, 0), FFMAX(bottom - top, 0) };
}

/** Maps an interval of an axis of in_size pixels to the outputs that it affects. */
static void scale_interval(int *offset, int *size, int in_size, int out_size)
{
    const double ratio = (double)out_size / in_size;
    const double margin = in_size == out_size ? 0 : KERNEL_RADIUS * fmax(ratio, 1);
    const int end = (int)fmin(ceil((*offset + *size) * ratio + margin), out_size);

    *offset = (int)fmax(*offset * ratio - margin, 0);
    *size = end - *offset;
}

/** An SDR overlay takes the tags that it lacks from an SDR video, so that its sample values are kept. */
static void inherit_tags(AVFrame *properties, const SharpfinSource *source, const SharpfinPicture *target)
{
    if (source->is_hdr)
        return;
    if (properties->color_trc == AVCOL_TRC_UNSPECIFIED && !ff_sharpfin_is_hdr(target->transfer) &&
        target->transfer != AVCOL_TRC_LINEAR)
        properties->color_trc = target->transfer;
    if (properties->color_primaries == AVCOL_PRI_UNSPECIFIED && !ff_sharpfin_is_wide(target->primaries) &&
        !ff_sharpfin_is_hdr_matrix(source->tags.matrix))
        properties->color_primaries = target->primaries;
}

/** Fills in all of work but the addresses. */
static int describe_work(SharpfinContext *s, AVFilterLink *inlink, SharpfinWork *work, const AVFrame *frame,
                         const SharpfinPicture *target)
{
    const SharpfinSource source = ff_sharpfin_frame_source(s, inlink, frame);
    SharpfinRequest *request = &work->request;
    AVFrame *properties = av_frame_alloc();
    int ret = properties ? av_frame_copy_props(properties, frame) : AVERROR(ENOMEM);

    *work = (SharpfinWork){
        .request = { .src = { .format = ff_sharpfin_get_working_format(source.format),
                              .premultiplied = ff_sharpfin_has_alpha(source.format) &&
                                               frame->alpha_mode == AVALPHA_MODE_PREMULTIPLIED },
                     .dst = *target,
                     .width = target->rect.w,
                     .height = target->rect.h,
                     .settings = s->options.settings },
    };
    request->dst.premultiplied = request->src.premultiplied;
    if (ret >= 0 && (ret = ff_sharpfin_get_cropped_rect(inlink->dst, frame, &request->src.rect)) >= 0) {
        ff_sharpfin_describe_source(&request->src, &source, frame->chroma_location);
        s->options.out_primaries = target->primaries;
        s->options.out_transfer = target->transfer;
        if (!av_frame_get_side_data(frame, AV_FRAME_DATA_ICC_PROFILE))
            inherit_tags(properties, &source, target);
        ff_sharpfin_hdr_frame(s, work, properties, &source);
    }
    av_frame_free(&properties);
    return ret;
}

/** Runs work, whose source is set, into layer. */
static int render_layer(SharpfinContext *s, SharpfinWork *work, SharpfinLayer *layer)
{
    int ret = ff_sharpfin_allocate_layer(layer, &s->device, &work->request.dst);

    work->dst = layer->planes;
    if (ret >= 0)
        ret = ff_sharpfin_engine_prepare(&s->engine, &s->device, &work->request);
    return ret < 0 ? ret : ff_sharpfin_engine_run(s->engine, &s->device, work, nullptr);
}

/** Transfer curves apply to straight colors. Resizes into converter->straight, and makes that the source. */
static int unpremultiply_source(SharpfinConverter *converter, SharpfinWork *work)
{
    SharpfinRequest *request = &work->request;
    SharpfinWork resize = { .request = { request->src, request->src, request->width, request->height,
                                         .settings = request->settings },
                            .src = work->src };
    int ret;

    resize.request.dst.format = ff_sharpfin_get_layer_format(request->src.format);
    resize.request.dst.rect = request->dst.rect;
    if ((ret = render_layer(&converter->context, &resize, &converter->straight)) < 0)
        return ret;
    ret = ff_sharpfin_unpremultiply_layer(&converter->straight, &converter->context.device);
    request->src = converter->straight.picture;
    request->dst.premultiplied = false;
    work->src = converter->straight.planes;
    return ret;
}

static int convert_frame(SharpfinConverter *converter, AVFilterLink *inlink, const AVFrame *frame)
{
    SharpfinContext *s = &converter->context;
    SharpfinWork work;
    const SharpfinPicture *src = &work.request.src, *target = &converter->target;
    const bool uploads = !ff_sharpfin_is_readable_on_device(s, frame);
    int ret = describe_work(s, inlink, &work, frame, target);

    if (ret < 0 ||
        (uploads && (ret = ff_sharpfin_repack_input(&s->repacker, inlink->dst, &frame, src->format)) < 0))
        return ret;

    /* A premultiplied pixel whose alpha is 0 may still add light. */
    SharpfinRect visible = uploads && ff_sharpfin_has_alpha(src->format) && !src->premultiplied
                               ? find_visible_rect(frame, src->rect)
                               : (SharpfinRect){ 0, 0, src->rect.w, src->rect.h };
    if (!visible.w) {
        converter->layer.visible = visible;
        return 0;
    }
    scale_interval(&visible.x, &visible.w, src->rect.w, target->rect.w);
    scale_interval(&visible.y, &visible.h, src->rect.h, target->rect.h);

    work.src = ff_sharpfin_get_addresses(frame);
    if (uploads && (ret = ff_sharpfin_reserve_picture(&s->device, &s->transfers.uploaded, &work.src,
                                                      src->format, frame->width, frame->height)) >= 0)
        ret = ff_sharpfin_upload(&s->transfers, &s->device, &work.src, frame);
    if (ret >= 0 && src->premultiplied && ff_sharpfin_request_converts_color(&work.request))
        ret = unpremultiply_source(converter, &work);
    if (ret >= 0)
        ret = render_layer(s, &work, &converter->layer);
    converter->layer.visible = visible;
    return ret;
}

/** sub2video repeats a subtitle as new references to one buffer. */
static bool is_same_picture(const AVFrame *a, const AVFrame *b)
{
    return a && a->data[0] == b->data[0] && a->width == b->width && a->height == b->height &&
           a->crop_left == b->crop_left && a->crop_right == b->crop_right && a->crop_top == b->crop_top &&
           a->crop_bottom == b->crop_bottom;
}

int ff_sharpfin_update_layer(SharpfinConverter *converter, AVFilterLink *inlink, const AVFrame *frame,
                             SharpfinPicture target, bool is_aligned)
{
    const enum AVPixelFormat format = ff_sharpfin_sample_format(frame->format, frame->hw_frames_ctx);
    const enum AVPixelFormat full_format = ff_sharpfin_get_layer_format(target.format);
    const bool is_same = is_same_picture(converter->frame, frame);
    int ret;

    /* An opaque overlay stays on the video's chroma grid, until it first moves off it. */
    if (!is_aligned || ff_sharpfin_has_alpha(format) || ff_sharpfin_has_alpha(target.format) ||
        ff_sharpfin_subsampling(target.format, 1, 0) == 1 ||
        (is_same && converter->target.format == full_format))
        target.format = full_format;
    target.premultiplied = false;
    if (is_same && !memcmp(&target, &converter->target, sizeof(target)))
        return 0;

    av_frame_free(&converter->frame);
    converter->target = target;
    if ((ret = ff_sharpfin_check_frame(inlink->dst, frame)) < 0 ||
        (ret = convert_frame(converter, inlink, frame)) < 0)
        return ret;
    converter->frame = av_frame_clone(frame);
    return converter->frame ? 0 : AVERROR(ENOMEM);
}

void ff_sharpfin_converter_free(SharpfinConverter *converter)
{
    SharpfinContext *s = &converter->context;

    av_frame_free(&converter->frame);
    ff_sharpfin_layer_free(&converter->layer, &s->device);
    ff_sharpfin_layer_free(&converter->straight, &s->device);
    ff_sharpfin_free_context(s);
    ff_sharpfin_device_uninit(&s->device);
}
