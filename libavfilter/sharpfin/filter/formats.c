/*
 * The pixel formats and sizes that the filters take, and sets of values to negotiate with.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/hwcontext.h"
#include "libavutil/imgutils.h"

#include "libswscale/swscale.h"

#include "libavfilter/sharpfin/core/picture.h"
#include "libavfilter/sharpfin/filter/formats.h"

// clang-format off
static const enum AVPixelFormat formats[] = {
    AV_PIX_FMT_NV12,      AV_PIX_FMT_P010,      AV_PIX_FMT_P012,      AV_PIX_FMT_P016,
    AV_PIX_FMT_NV16,      AV_PIX_FMT_P210,      AV_PIX_FMT_P212,      AV_PIX_FMT_P216,
    AV_PIX_FMT_YUV420P,   AV_PIX_FMT_YUV422P,   AV_PIX_FMT_YUV444P,   AV_PIX_FMT_YUVA420P,
    AV_PIX_FMT_YUVJ420P,  AV_PIX_FMT_YUVJ422P,  AV_PIX_FMT_YUVJ444P,
    AV_PIX_FMT_YUV420P10, AV_PIX_FMT_YUV422P10, AV_PIX_FMT_YUV444P10, AV_PIX_FMT_YUV444P16,
    AV_PIX_FMT_RGB0,      AV_PIX_FMT_BGR0,      AV_PIX_FMT_RGBA,      AV_PIX_FMT_BGRA,
    AV_PIX_FMT_YUV444P10MSB, AV_PIX_FMT_YUV444P12MSB,
    AV_PIX_FMT_YUV420P12, AV_PIX_FMT_YUV422P12,  AV_PIX_FMT_YUV444P12,
    AV_PIX_FMT_YUVA444P,  AV_PIX_FMT_YUVA444P10, AV_PIX_FMT_YUVA444P12, AV_PIX_FMT_YUVA444P16,
    AV_PIX_FMT_GBRP10,    AV_PIX_FMT_GBRP12,     AV_PIX_FMT_GBRP16,
    AV_PIX_FMT_GBRAP10,   AV_PIX_FMT_GBRAP12,    AV_PIX_FMT_GBRAP16,
};

static const enum AVPixelFormat codec_formats[] = {
    AV_PIX_FMT_NV12, AV_PIX_FMT_P010, AV_PIX_FMT_P016, AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV444P16,
    AV_PIX_FMT_RGB0, AV_PIX_FMT_BGR0, AV_PIX_FMT_RGBA, AV_PIX_FMT_BGRA,
};
// clang-format on

static SharpfinSet set_of_values(const int *values, unsigned count)
{
    SharpfinSet set = { 0 };

    for (unsigned i = 0; i < count; i++)
        if (values[i] >= 0 && values[i] < AV_PIX_FMT_NB)
            set.has[values[i]] = 1;
    return set;
}

SharpfinSet ff_sharpfin_set_of(const AVFilterFormats *list)
{
    SharpfinSet all;

    memset(&all, 1, sizeof(all));
    return list ? set_of_values(list->formats, list->nb_formats) : all;
}

int ff_sharpfin_narrow(SharpfinSet *set, SharpfinSet other)
{
    int count = 0;

    for (int i = 0; i < AV_PIX_FMT_NB; i++)
        count += other.has[i] &= set->has[i];
    if (count)
        *set = other;
    return count;
}

SharpfinSet ff_sharpfin_formats(void)
{
    return set_of_values(formats, FF_ARRAY_ELEMS(formats));
}

static bool can_repack(enum AVPixelFormat format, bool is_output)
{
    return sws_test_format(format, is_output) &&
           !(av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_HWACCEL);
}

SharpfinSet ff_sharpfin_get_software_formats(bool is_output)
{
    SharpfinSet set = ff_sharpfin_formats();

    for (int format = 0; format < AV_PIX_FMT_NB; format++)
        set.has[format] |= can_repack(format, is_output);
    return set;
}

bool ff_sharpfin_is_native(enum AVPixelFormat format)
{
    for (int i = 0; i < FF_ARRAY_ELEMS(formats); i++)
        if (formats[i] == format)
            return true;
    return false;
}

SharpfinSet ff_sharpfin_codec_formats(void)
{
    return set_of_values(codec_formats, FF_ARRAY_ELEMS(codec_formats));
}

enum AVPixelFormat ff_sharpfin_plain_format(enum AVPixelFormat format)
{
    return format == AV_PIX_FMT_YUVJ420P   ? AV_PIX_FMT_YUV420P
           : format == AV_PIX_FMT_YUVJ422P ? AV_PIX_FMT_YUV422P
           : format == AV_PIX_FMT_YUVJ444P ? AV_PIX_FMT_YUV444P
                                           : format;
}

int ff_sharpfin_lacks_matrix(enum AVPixelFormat format)
{
    return !!(av_pix_fmt_desc_get(format)->flags &
              (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_XYZ));
}

int ff_sharpfin_is_yuv(enum AVPixelFormat format)
{
    return av_pix_fmt_desc_get(format)->nb_components >= 3 && !ff_sharpfin_lacks_matrix(format);
}

enum AVPixelFormat ff_sharpfin_sample_format(enum AVPixelFormat format, const AVBufferRef *pool)
{
    return format == AV_PIX_FMT_CUDA && pool ? ((const AVHWFramesContext *)pool->data)->sw_format : format;
}

bool ff_sharpfin_is_gray(enum AVPixelFormat format)
{
    return !ff_sharpfin_is_yuv(format) && !ff_sharpfin_lacks_matrix(format);
}

bool ff_sharpfin_forces_full_range(enum AVPixelFormat format)
{
    return ff_fmt_is_forced_full_range(format) || !ff_sharpfin_is_yuv(format);
}

/** On how many axes one format has finer chroma than another. */
static int finer_chroma(enum AVPixelFormat format, enum AVPixelFormat other)
{
    const AVPixFmtDescriptor *a = av_pix_fmt_desc_get(format), *b = av_pix_fmt_desc_get(other);

    if (ff_sharpfin_is_gray(format))
        return 0;
    if (ff_sharpfin_is_gray(other))
        return 3 - FFMIN(a->log2_chroma_w, 1) - FFMIN(a->log2_chroma_h, 1);
    return (a->log2_chroma_w < b->log2_chroma_w) + (a->log2_chroma_h < b->log2_chroma_h);
}

/**
 * av_find_best_pix_fmt_of_2() gives up chroma or depth sooner than change between YUV and RGB. Here any loss
 * costs more than that change, and that more than any waste.
 */
static int64_t conversion_cost(enum AVPixelFormat from, enum AVPixelFormat to, int keeps_alpha)
{
    const int alpha = (keeps_alpha && ff_sharpfin_has_alpha(from)) - ff_sharpfin_has_alpha(to);
    const int depth = FFMIN(ff_sharpfin_depth(from), 16) - ff_sharpfin_depth(to);
    const int worst_first[] = {
        ff_sharpfin_is_gray(to) && !ff_sharpfin_is_gray(from),
        alpha > 0,
        FFMAX(depth, 0),
        finer_chroma(from, to),
        ff_sharpfin_lacks_matrix(from) != ff_sharpfin_lacks_matrix(to),
        FFMAX(-depth, 0),
        finer_chroma(to, from),
        alpha < 0,
        to != from,
        ff_fmt_is_forced_full_range(to),
    };
    int64_t cost = 0;

    for (int i = 0; i < FF_ARRAY_ELEMS(worst_first); i++)
        cost = cost * 64 + worst_first[i];
    return cost;
}

enum AVPixelFormat ff_sharpfin_nearest_format(SharpfinSet set, enum AVPixelFormat from, int keeps_alpha)
{
    enum AVPixelFormat best = AV_PIX_FMT_NONE;

    for (int to = 0; to < AV_PIX_FMT_NB; to++) {
        const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(to);

        if (set.has[to] && desc && desc->nb_components &&
            (best == AV_PIX_FMT_NONE ||
             conversion_cost(from, to, keeps_alpha) < conversion_cost(from, best, keeps_alpha)))
            best = to;
    }
    return best;
}

enum AVPixelFormat ff_sharpfin_get_working_format(enum AVPixelFormat format)
{
    return ff_sharpfin_plain_format(ff_sharpfin_is_native(format)
                                        ? format
                                        : ff_sharpfin_nearest_format(ff_sharpfin_formats(), format, 1));
}

static int reject_format(AVFilterContext *ctx, const char *side, enum AVPixelFormat format)
{
    av_log(ctx, AV_LOG_ERROR,
           "%s format %s is not supported. Use one such as nv12, p010le, yuv444p or rgba.\n", side,
           (const char *)av_x_if_null(av_get_pix_fmt_name(format), "unknown"));
    return AVERROR(ENOSYS);
}

int ff_sharpfin_check_format_option(AVFilterContext *ctx, enum AVPixelFormat format)
{
    return format == AV_PIX_FMT_NONE || ff_sharpfin_is_native(format) ? 0
                                                                      : reject_format(ctx, "Output", format);
}

int ff_sharpfin_check_input(AVFilterContext *ctx, enum AVPixelFormat format, int w, int h)
{
    if (!ff_sharpfin_is_native(format) && !can_repack(format, false))
        return reject_format(ctx, "Input", format);
    return ff_sharpfin_check_size(ctx, "Input", w, h);
}

int ff_sharpfin_check_size(AVFilterContext *ctx, const char *side, int w, int h)
{
    if (w >= 1 && h >= 1 && w <= SHARPFIN_MAX_SIDE && h <= SHARPFIN_MAX_SIDE &&
        av_image_check_size2(w, h, INT64_MAX, AV_PIX_FMT_NONE, AV_LOG_DEBUG, ctx) >= 0)
        return 0;
    av_log(
        ctx, AV_LOG_ERROR,
        "%s size %dx%d exceeds the limits. Use dimensions of 1 to %d and under about 260 million pixels.\n",
        side, w, h, SHARPFIN_MAX_SIDE);
    return AVERROR(EINVAL);
}
