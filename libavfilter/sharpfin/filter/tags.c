/*
 * The range, matrix and chroma siting of the output link and of each frame.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/filter/compat.h"
#include "libavfilter/sharpfin/filter/tags.h"

static void accept_only(SharpfinSet *set, int value)
{
    *set = (SharpfinSet){};
    set->has[value] = true;
}

void ff_sharpfin_tag_link(AVFilterLink *outlink, const SharpfinSource *source)
{
    SharpfinContext *s = outlink->src->priv;
    SharpfinOutputSpec *spec = &s->spec;
    SharpfinOptions options = s->options;

    s->demand.w = outlink->w;
    s->demand.h = outlink->h;
    if (s->demand.is_joined && ff_sharpfin_is_yuv(spec->format)) {
        accept_only(&s->demand.ranges, outlink->color_range);
        accept_only(&s->demand.matrices, outlink->colorspace);
    }
    options.format = spec->format;

    const SharpfinOutputSpec resolved = ff_sharpfin_resolve_output(&options, source, &s->demand);
    spec->coding = resolved.coding;
    spec->frame_tags = resolved.frame_tags;
    /* The filters that follow were configured for the negotiated tags, and see a change on the frames. */
    if (!s->demand.is_processed && !s->demand.is_joined &&
        (spec->is_cuda || ff_sharpfin_is_yuv(spec->format))) {
        outlink->color_range = resolved.link_tags.range;
        outlink->colorspace = resolved.link_tags.matrix;
    }
}

static enum AVChromaLocation get_output_chroma_location(const AVFilterLink *outlink,
                                                        enum AVChromaLocation in_location)
{
    const SharpfinContext *s = outlink->src->priv;

    if (ff_sharpfin_is_rgb(s->out_format))
        return AVCHROMA_LOC_UNSPECIFIED;
#if SHARPFIN_HAVE_FFMPEG_9_1
    if (outlink->chroma_location != AVCHROMA_LOC_UNSPECIFIED)
        return outlink->chroma_location;
#endif
    return s->spec.chroma_location != AVCHROMA_LOC_UNSPECIFIED ? s->spec.chroma_location : in_location;
}

/** Gives equal codings equal names, and fills in what is untagged. */
static void describe_picture(SharpfinPicture *picture, SharpfinTags tags, enum AVChromaLocation siting)
{
    const bool is_rgb = ff_sharpfin_is_rgb(picture->format);

    picture->range = is_rgb || tags.range == AVCOL_RANGE_JPEG ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    picture->matrix = is_rgb                             ? AVCOL_SPC_RGB
                      : tags.matrix == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M
                                                         : tags.matrix;
    picture->siting = is_rgb || siting <= AVCHROMA_LOC_UNSPECIFIED || siting >= AVCHROMA_LOC_NB
                          ? AVCHROMA_LOC_LEFT
                          : siting;
}

void ff_sharpfin_describe_source(SharpfinPicture *picture, const SharpfinSource *source,
                                 enum AVChromaLocation siting)
{
    describe_picture(picture, (SharpfinTags){ source->tags.range, ff_sharpfin_get_source_matrix(source) },
                     siting);
}

/** The first frame shows whether the input is HDR, and has the tags that its link lacks. */
static void correct_link_tags(AVFilterContext *ctx, const SharpfinSource *first)
{
    AVFilterLink *inlink = ctx->inputs[0];
    SharpfinSource source = *first;

    source.format = ff_sharpfin_sample_format(inlink->format, ff_filter_link(inlink)->hw_frames_ctx);
    if (inlink->color_range != AVCOL_RANGE_UNSPECIFIED)
        source.tags.range = inlink->color_range;
    if (inlink->colorspace != AVCOL_SPC_UNSPECIFIED)
        source.tags.matrix = inlink->colorspace;
    source.tags = ff_sharpfin_get_valid_tags(source.format, source.tags);
    ff_sharpfin_tag_link(ctx->outputs[0], &source);
}

void ff_sharpfin_tag_frame(AVFilterContext *ctx, SharpfinRequest *request, AVFrame *out,
                           const SharpfinSource *source)
{
    SharpfinContext *s = ctx->priv;

    if (!s->saw_frame)
        correct_link_tags(ctx, source);
    s->saw_frame = true;

    ff_sharpfin_describe_source(&request->src, source, out->chroma_location);
    out->color_range = s->spec.frame_tags.range;
    out->colorspace = s->spec.frame_tags.matrix;
    out->chroma_location = get_output_chroma_location(ctx->outputs[0], out->chroma_location);
    describe_picture(&request->dst, s->spec.coding, out->chroma_location);
}
