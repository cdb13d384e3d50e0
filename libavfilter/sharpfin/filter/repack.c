/*
 * Converts software frames between their own format and the one that the kernels read and write.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/hwcontext.h"

#include "libavfilter/filters.h"
#include "libavfilter/sharpfin/core/picture.h"
#include "libavfilter/sharpfin/filter/formats.h"
#include "libavfilter/sharpfin/filter/repack.h"
#include "libavfilter/video.h"

/** The samples of frame, with only the properties that a change of layout needs, so that no color changes. */
static AVFrame get_sample_view(const AVFrame *frame, const AVFrame *properties)
{
    const bool is_full_range =
        properties->color_range == AVCOL_RANGE_JPEG || ff_sharpfin_forces_full_range(properties->format);
    AVFrame view = {
        .format = frame->format,
        .width = frame->width,
        .height = frame->height,
        .chroma_location = properties->chroma_location ? properties->chroma_location : AVCHROMA_LOC_LEFT,
        .color_range = is_full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG,
        .colorspace = AVCOL_SPC_UNSPECIFIED,
        .color_primaries = AVCOL_PRI_UNSPECIFIED,
        .color_trc = AVCOL_TRC_UNSPECIFIED,
    };

    memcpy(view.data, frame->data, sizeof(view.data));
    memcpy(view.linesize, frame->linesize, sizeof(view.linesize));
    return view;
}

static int convert_samples(SwsContext **context, AVFilterContext *ctx, AVFrame *dst, const AVFrame *src)
{
    AVFrame dst_view = get_sample_view(dst, src);
    const AVFrame src_view = get_sample_view(src, src);

    if (!*context) {
        if (!(*context = sws_alloc_context()))
            return AVERROR(ENOMEM);
        (*context)->flags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
        /* The kernels have dithered, if the depth falls. */
        (*context)->dither = ff_sharpfin_depth(dst->format) < 8 ? SWS_DITHER_AUTO : SWS_DITHER_NONE;
        (*context)->threads = ff_filter_get_nb_threads(ctx);
    }
    return sws_scale_frame(*context, &dst_view, &src_view);
}

int ff_sharpfin_repack_input(SharpfinRepacker *repacker, AVFilterContext *ctx, const AVFrame **in,
                             enum AVPixelFormat format)
{
    const AVFrame *src = *in;
    int ret;

    if (ff_sharpfin_is_native(src->format))
        return 0;
    if (!repacker->input && !(repacker->input = av_frame_alloc()))
        return AVERROR(ENOMEM);

    AVFrame *dst = repacker->input;
    if (!dst->buf[0] || dst->format != format || dst->width != src->width || dst->height != src->height) {
        av_frame_unref(dst);
        dst->format = format;
        dst->width = src->width;
        dst->height = src->height;
        if ((ret = av_frame_get_buffer(dst, 0)) < 0)
            return ret;
    }
    *in = dst;
    if (!src->hw_frames_ctx)
        return convert_samples(&repacker->input_context, ctx, dst, src);

    AVFrame *downloaded = av_frame_alloc();
    ret = downloaded ? av_hwframe_transfer_data(downloaded, src, 0) : AVERROR(ENOMEM);
    if (ret >= 0)
        ret = av_frame_copy_props(downloaded, src);
    if (ret >= 0)
        ret = downloaded->format == format ? av_frame_copy(dst, downloaded)
                                           : convert_samples(&repacker->input_context, ctx, dst, downloaded);
    av_frame_free(&downloaded);
    return ret;
}

int ff_sharpfin_repack_output(SharpfinRepacker *repacker, AVFilterContext *ctx, AVFrame **out)
{
    AVFilterLink *outlink = ctx->outputs[0];

    if ((*out)->format == outlink->format)
        return 0;

    AVFrame *dst = ff_get_video_buffer(outlink, outlink->w, outlink->h);
    int ret = dst ? av_frame_copy_props(dst, *out) : AVERROR(ENOMEM);

    if (ret >= 0)
        ret = convert_samples(&repacker->output_context, ctx, dst, *out);
    av_frame_free(out);
    if (ret < 0)
        av_frame_free(&dst);
    *out = dst;
    return ret;
}

void ff_sharpfin_repacker_free(SharpfinRepacker *repacker)
{
    sws_free_context(&repacker->input_context);
    sws_free_context(&repacker->output_context);
    av_frame_free(&repacker->input);
}
