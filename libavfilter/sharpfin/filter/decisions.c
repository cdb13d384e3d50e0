/*
 * Logs what was decided for a frame, and why.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/bprint.h"
#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/filter/decisions.h"

static void describe_picture(AVBPrint *text, const SharpfinPicture *picture, int w, int h)
{
    av_bprintf(text, "%dx%d %s", w, h, av_get_pix_fmt_name(picture->format));
    if (!ff_sharpfin_is_rgb(picture->format))
        av_bprintf(text, " %s %s", av_color_space_name(picture->matrix), av_color_range_name(picture->range));
    if (ff_sharpfin_is_hdr(picture->transfer))
        av_bprintf(text, picture->transfer == AVCOL_TRC_SMPTE2084 ? " PQ" : " HLG");
}

static void describe_color(AVBPrint *text, const SharpfinWork *work)
{
    static const char *const origins[] = {
        [SHARPFIN_PEAK_OPTION] = "option",
        [SHARPFIN_PEAK_SCENE] = "Dolby Vision level 1",
        [SHARPFIN_PEAK_STATIC] = "metadata",
        [SHARPFIN_PEAK_DEFAULT] = "assumed",
    };
    const SharpfinRequest *request = &work->request;
    const SharpfinPicture *src = &request->src, *dst = &request->dst;
    const bool measures =
        sharpfin_may_exceed_peak(&work->values) && ff_sharpfin_request_measures_peak(request);

    if (request->dolby)
        av_bprintf(text, "; Dolby Vision reshaped");
    if (request->tone_curve)
        av_bprintf(text, "; tonemap=%s, peak %.0f nits (%s)%s",
                   request->tone_curve == SHARPFIN_TONE_SPLINE ? "spline" : "bt2390", work->values.peak,
                   origins[work->values.peak_origin], measures ? ", highlights measured" : "");
    else if (!ff_sharpfin_same_light(src, dst))
        av_bprintf(text, "; converted from %s/%s to %s/%s", av_color_primaries_name(src->primaries),
                   av_color_transfer_name(src->transfer), av_color_primaries_name(dst->primaries),
                   av_color_transfer_name(dst->transfer));
    if (request->has_lut)
        av_bprintf(text, "; LUT of size %d", work->values.lut->size);
}

void ff_sharpfin_log_decisions(AVFilterContext *ctx, const SharpfinWork *work)
{
    static const char *const fields[] = {
        [SHARPFIN_FIELDS_NONE] = "",
        [SHARPFIN_FIELDS_APART] = "; fields kept",
        [SHARPFIN_FIELDS_EVEN_FIRST] = "; deinterlaced (TFF)",
        [SHARPFIN_FIELDS_ODD_FIRST] = "; deinterlaced (BFF)",
    };
    const SharpfinContext *s = ctx->priv;
    const SharpfinRequest *request = &work->request;
    AVBPrint text;

    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    describe_picture(&text, &request->src, request->src.rect.w, request->src.rect.h);
    av_bprintf(&text, " -> ");
    describe_picture(&text, &request->dst, request->width, request->height);
    if (ff_sharpfin_request_has_bars(request))
        av_bprintf(&text, "; padded from %dx%d", request->dst.rect.w, request->dst.rect.h);
    if (ff_sharpfin_request_turns(request))
        av_bprintf(&text, "; rotated or flipped");
    describe_color(&text, work);
    av_bprintf(&text, "%s%s", fields[request->fields], request->debands ? "; debanded" : "");
    if (request->doublings)
        av_bprintf(&text, "; passes=%d", request->doublings);
    av_log(ctx, AV_LOG_INFO, "%s; device %d\n", text.str, (int)s->device.hwctx->internal->cuda_device);
}
