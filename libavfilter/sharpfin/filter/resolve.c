/*
 * Chooses the output's format and color from the input's, the options and what the output link accepts.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/filter/resolve.h"

enum SharpfinToneCurve ff_sharpfin_choose_curve(const SharpfinOptions *options, const SharpfinSource *source,
                                                enum AVPixelFormat out_format, enum AVColorSpace out_matrix)
{
    if (!source->is_hdr || ff_sharpfin_is_hdr(options->out_transfer))
        return SHARPFIN_TONE_NONE;
    if (options->tonemap != SHARPFIN_AUTO)
        return options->tonemap;
    return ff_sharpfin_depth(out_format) <= 8 ||
                   (!ff_sharpfin_is_hdr_matrix(out_matrix) && out_matrix != AVCOL_SPC_RGB) ||
                   options->out_transfer != AVCOL_TRC_UNSPECIFIED
               ? SHARPFIN_TONE_SPLINE
               : SHARPFIN_TONE_NONE;
}

enum AVColorSpace ff_sharpfin_get_source_matrix(const SharpfinSource *source)
{
    if (source->tags.matrix != AVCOL_SPC_UNSPECIFIED)
        return source->tags.matrix;
    if (source->is_hdr)
        return AVCOL_SPC_BT2020_NCL;
    return source->implied_matrix != AVCOL_SPC_UNSPECIFIED ? source->implied_matrix
                                                           : ff_sharpfin_assumed_matrix(source->w, source->h);
}

/** As from NVDEC, so that the format stays when a stream changes between the two decoders. */
static enum AVPixelFormat get_upload_format(enum AVPixelFormat software_format)
{
    const enum AVPixelFormat format = ff_sharpfin_get_working_format(software_format);

    return ff_sharpfin_nearest_format(ff_sharpfin_codec_formats(), format, ff_sharpfin_is_rgb(format));
}

static enum AVPixelFormat choose_cuda_format(const SharpfinOptions *o, const SharpfinSource *source,
                                             const SharpfinDemand *demand)
{
    const enum AVPixelFormat format = ff_sharpfin_get_working_format(source->format);
    SharpfinSet downloaded = ff_sharpfin_formats();

    if (o->format != AV_PIX_FMT_NONE)
        return o->format;
    if (ff_sharpfin_narrow(&downloaded, demand->formats) == 1)
        return ff_sharpfin_nearest_format(downloaded, format, 0);
    if (o->preset == SHARPFIN_PRESET_WEB)
        return AV_PIX_FMT_NV12;
    if (source->is_cuda || (format == AV_PIX_FMT_YUVA420P && !demand->reaches_sink))
        return format;
    return get_upload_format(format);
}

static bool outputs_cuda(const SharpfinOptions *o, const SharpfinSource *source, const SharpfinDemand *demand)
{
    const uint8_t *accepts = demand->link_formats.has;
    SharpfinSet software = ff_sharpfin_get_software_formats(true);

    if (!accepts[AV_PIX_FMT_CUDA] || !ff_sharpfin_narrow(&software, demand->link_formats))
        return accepts[AV_PIX_FMT_CUDA];
    /* An encoder of CUDA frames accepts no gray. An unconstrained list has other hardware formats too. */
    if (!accepts[AV_PIX_FMT_GRAY8])
        return true;
    if (source->is_cuda)
        return !source->is_uploaded || !demand->reaches_sink;
    if (accepts[AV_PIX_FMT_VAAPI] || demand->reaches_sink || demand->is_joined)
        return false;

    const enum AVPixelFormat format = choose_cuda_format(o, source, demand);
    return o->format != AV_PIX_FMT_NONE || o->preset == SHARPFIN_PRESET_WEB ||
           (ff_sharpfin_has_alpha(format) >= ff_sharpfin_has_alpha(source->format) &&
            ff_sharpfin_depth(format) >= FFMIN(ff_sharpfin_depth(source->format), 16) &&
            ff_sharpfin_is_rgb(format) == ff_sharpfin_lacks_matrix(source->format));
}

/** Without the options format and preset, this is the choice that libavfilter makes for scale. */
static enum AVPixelFormat choose_software_format(const SharpfinOptions *o, const SharpfinSource *source,
                                                 const SharpfinDemand *demand)
{
    SharpfinSet candidates = ff_sharpfin_get_software_formats(true);
    enum AVPixelFormat reference = source->format, best = AV_PIX_FMT_NONE;

    if (o->format != AV_PIX_FMT_NONE)
        return o->format;
    if (source->is_uploaded && get_upload_format(source->uploaded_format) == reference)
        reference = source->uploaded_format;
    ff_sharpfin_narrow(&candidates, demand->link_formats);
    ff_sharpfin_narrow(&candidates, demand->formats);
    if (o->preset == SHARPFIN_PRESET_WEB)
        reference = candidates.has[AV_PIX_FMT_YUV420P] || !ff_sharpfin_has_alpha(reference)
                        ? AV_PIX_FMT_YUV420P
                        : AV_PIX_FMT_YUVA420P;
    if (candidates.has[reference])
        return reference;
    for (int format = 0; format < AV_PIX_FMT_NB; format++)
        if (candidates.has[format])
            best =
                av_find_best_pix_fmt_of_2(best, format, reference, ff_sharpfin_has_alpha(reference), nullptr);
    return best;
}

/** Returns preferred if it is accepted, and otherwise the lowest accepted tag. No tag is the last resort. */
static int choose_accepted_tag(const SharpfinSet *accepted, int preferred, int unspecified)
{
    if (accepted->has[preferred])
        return preferred;
    for (int tag = 1; tag < AV_PIX_FMT_NB; tag++)
        if (accepted->has[tag] && tag != unspecified)
            return tag;
    return unspecified;
}

static void resolve_range(SharpfinOutputSpec *spec, const SharpfinOptions *o, const SharpfinSource *source,
                          const SharpfinDemand *demand)
{
    const bool keeps_range =
        o->preset != SHARPFIN_PRESET_WEB && ff_sharpfin_is_yuv(source->format) && !source->needs_reshaping;
    const bool is_full = keeps_range && source->tags.range == AVCOL_RANGE_JPEG;
    enum AVColorRange range = o->out_range;

    if (ff_sharpfin_forces_full_range(spec->format))
        range = AVCOL_RANGE_JPEG;
    else if (range == AVCOL_RANGE_UNSPECIFIED)
        range = choose_accepted_tag(&demand->ranges, is_full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG,
                                    AVCOL_RANGE_UNSPECIFIED);
    spec->link_tags.range = spec->frame_tags.range = range;
    spec->coding.range = range == AVCOL_RANGE_JPEG ? range : AVCOL_RANGE_MPEG;
    if (keeps_range && !source->tags.range && !o->out_range && range == AVCOL_RANGE_MPEG &&
        demand->ranges.has[AVCOL_RANGE_UNSPECIFIED] && !demand->is_processed)
        spec->frame_tags.range = AVCOL_RANGE_UNSPECIFIED;
}

static enum AVColorSpace get_preferred_matrix(const SharpfinOutputSpec *spec, const SharpfinOptions *o,
                                              const SharpfinSource *source, const SharpfinDemand *demand)
{
    const bool is_rgb = ff_sharpfin_lacks_matrix(source->format);
    const enum AVColorSpace matrix =
        source->needs_reshaping || is_rgb ? AVCOL_SPC_BT2020_NCL : ff_sharpfin_get_source_matrix(source);

    if (spec->is_jpeg)
        return AVCOL_SPC_BT470BG;
    if (o->preset == SHARPFIN_PRESET_WEB || ff_sharpfin_choose_curve(o, source, spec->format, matrix))
        return AVCOL_SPC_BT709;
    /* These matrices are converted only from, and not to. */
    if (ff_sharpfin_is_nonlinear_matrix(matrix) &&
        (!demand->matrices.has[matrix] || o->lut_path || o->out_primaries != AVCOL_PRI_UNSPECIFIED ||
         o->out_transfer != AVCOL_TRC_UNSPECIFIED))
        return AVCOL_SPC_BT2020_NCL;
    if (!is_rgb || source->is_hdr)
        return matrix;
    /* A later filter takes the matrix from its link, which is negotiated before the size is known. */
    return demand->is_filtered ? AVCOL_SPC_BT709 : ff_sharpfin_assumed_matrix(demand->w, demand->h);
}

static void resolve_matrix(SharpfinOutputSpec *spec, const SharpfinOptions *o, const SharpfinSource *source,
                           const SharpfinDemand *demand)
{
    const enum AVColorSpace preferred = get_preferred_matrix(spec, o, source, demand);
    const enum AVColorSpace assumed = ff_sharpfin_assumed_matrix(demand->w, demand->h);
    const bool is_untagged = source->tags.matrix == AVCOL_SPC_UNSPECIFIED && !source->is_hdr &&
                             !ff_sharpfin_lacks_matrix(source->format) && o->preset != SHARPFIN_PRESET_WEB;
    enum AVColorSpace matrix = o->out_color_matrix;

    if (ff_sharpfin_lacks_matrix(spec->format)) {
        matrix = AVCOL_SPC_RGB;
    } else if (matrix == AVCOL_SPC_UNSPECIFIED && is_untagged && demand->matrices.has[matrix]) {
        /* Beside other untagged frames the samples are kept, as scale keeps them. */
        const bool is_accepted = demand->matrices.has[preferred];
        const bool needs_tag =
            preferred != assumed || (demand->is_processed && source->implied_matrix != AVCOL_SPC_UNSPECIFIED);

        spec->coding.matrix = preferred;
        spec->link_tags.matrix = is_accepted ? preferred : matrix;
        spec->frame_tags.matrix = is_accepted && needs_tag ? preferred : matrix;
        return;
    } else if (matrix == AVCOL_SPC_UNSPECIFIED) {
        matrix = choose_accepted_tag(&demand->matrices, preferred, AVCOL_SPC_UNSPECIFIED);
    }
    spec->link_tags.matrix = spec->frame_tags.matrix = matrix;
    spec->coding.matrix = matrix != AVCOL_SPC_UNSPECIFIED ? matrix : assumed;
}

static enum AVChromaLocation choose_chroma_location(const SharpfinOutputSpec *spec, const SharpfinOptions *o,
                                                    enum AVPixelFormat in_format,
                                                    const SharpfinDemand *demand)
{
    /* NVENC signals no other location than left. */
    const bool is_left =
        o->preset == SHARPFIN_PRESET_WEB || ff_sharpfin_lacks_matrix(in_format) ||
        ff_sharpfin_subsampling(spec->format, 1, 1) > ff_sharpfin_subsampling(in_format, 1, 1);

    if (o->out_chroma_loc != AVCHROMA_LOC_UNSPECIFIED || !(spec->is_jpeg || is_left))
        return o->out_chroma_loc;
    return choose_accepted_tag(&demand->chroma_locations,
                               spec->is_jpeg ? AVCHROMA_LOC_CENTER : AVCHROMA_LOC_LEFT,
                               AVCHROMA_LOC_UNSPECIFIED);
}

SharpfinOutputSpec ff_sharpfin_resolve_output(const SharpfinOptions *options, const SharpfinSource *source,
                                              const SharpfinDemand *demand)
{
    const uint8_t *accepts = demand->formats.has;
    SharpfinOutputSpec spec = {
        .is_cuda = outputs_cuda(options, source, demand),
        /* JPEG decoders take every file as full-range BT.601 with centered chroma. */
        .is_jpeg = !demand->ranges.has[AVCOL_RANGE_MPEG] && demand->ranges.has[AVCOL_RANGE_JPEG] &&
                   (options->preset == SHARPFIN_PRESET_WEB ||
                    (accepts[AV_PIX_FMT_YUVJ420P] && !accepts[AV_PIX_FMT_NV12])),
    };

    spec.format = spec.is_cuda ? ff_sharpfin_plain_format(choose_cuda_format(options, source, demand))
                               : choose_software_format(options, source, demand);
    resolve_range(&spec, options, source, demand);
    resolve_matrix(&spec, options, source, demand);
    spec.chroma_location = choose_chroma_location(&spec, options, source->format, demand);
    return spec;
}
