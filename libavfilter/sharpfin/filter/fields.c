/*
 * Decides how a frame's fields are treated, and times the frames of interl=field.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/filter/fields.h"
#include "libavfilter/sharpfin/filter/formats.h"

/** How the fields are treated unless a network runs. flags are the input's. */
static enum SharpfinFields choose_fields(const SharpfinContext *s, enum AVPixelFormat format, int flags)
{
    if (s->options.interl == SHARPFIN_INTERL_FIELDS)
        return SHARPFIN_FIELDS_APART;
    if (s->options.interl == SHARPFIN_INTERL_FRAMES || !(flags & AV_FRAME_FLAG_INTERLACED) ||
        !ff_sharpfin_is_yuv(format))
        return SHARPFIN_FIELDS_NONE;
    return flags & AV_FRAME_FLAG_TOP_FIELD_FIRST ? SHARPFIN_FIELDS_EVEN_FIRST : SHARPFIN_FIELDS_ODD_FIRST;
}

int ff_sharpfin_count_output_frames(const SharpfinContext *s, const AVFrame *in)
{
    const enum AVPixelFormat format = ff_sharpfin_sample_format(in->format, in->hw_frames_ctx);

    return 1 + (s->options.interl == SHARPFIN_INTERL_FIELD_RATE &&
                choose_fields(s, format, in->flags) != SHARPFIN_FIELDS_NONE);
}

void ff_sharpfin_set_field_timing(AVFilterContext *ctx, AVFrame *out, int index, int count)
{
    AVFilterLink *inlink = ctx->inputs[0], *outlink = ctx->outputs[0];
    const AVRational rate = ff_filter_link(inlink)->frame_rate;
    int64_t duration = av_rescale_q(FFMAX(out->duration, 0), inlink->time_base, outlink->time_base);

    if (duration <= 0 && rate.num > 0 && rate.den > 0)
        duration = av_rescale_q(1, av_inv_q(rate), outlink->time_base);
    out->duration = FFMAX(duration, 0) / count;
    if (out->pts != AV_NOPTS_VALUE)
        out->pts = av_sat_add64(av_rescale_q(out->pts, inlink->time_base, outlink->time_base),
                                index * FFMAX(out->duration, 1));
    if (index) {
        av_frame_remove_side_data(out, AV_FRAME_DATA_A53_CC);
        out->flags &= ~AV_FRAME_FLAG_KEY;
    }
}

static int can_stay_interlaced(const SharpfinRequest *request)
{
    return !ff_sharpfin_is_rgb(request->dst.format) && request->dst.rect.h == request->src.rect.h &&
           !request->turn.transpose && !request->turn.vflip && !request->doublings;
}

int ff_sharpfin_add_fields_and_network(AVFilterContext *ctx, SharpfinRequest *request,
                                       SharpfinNetwork *network, AVFrame *out, const SharpfinSource *source)
{
    const SharpfinContext *s = ctx->priv;
    const SharpfinRect *rect = &request->src.rect;
    const int top_row = request->turn.vflip ? rect->y + rect->h - 1 : rect->y;
    int ret;

    request->fields = choose_fields(s, source->format, out->flags);
    if (s->add_network && (ret = s->add_network(ctx, request, network)) < 0)
        return ret;
    if (request->fields != SHARPFIN_FIELDS_NONE && s->options.interl == SHARPFIN_AUTO &&
        can_stay_interlaced(request))
        request->fields = SHARPFIN_FIELDS_APART;

    /* Each field of 4:2:0 has a chroma row to every four rows of the frame. */
    if (request->fields == SHARPFIN_FIELDS_APART)
        request->dst.rect.y &= ~3;
    if (request->fields != SHARPFIN_FIELDS_APART && s->options.interl != SHARPFIN_INTERL_FRAMES) {
        if (out->flags & AV_FRAME_FLAG_INTERLACED)
            out->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    } else if (out->flags & AV_FRAME_FLAG_INTERLACED && !request->turn.transpose && top_row % 2) {
        out->flags ^= AV_FRAME_FLAG_TOP_FIELD_FIRST;
    }
    return 0;
}
