/*
 * Decides on tone mapping and on the output's primaries and transfer, and finds the source's peak.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/csp.h"
#include "libavutil/mastering_display_metadata.h"

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/core/dolby.h"
#include "libavfilter/sharpfin/filter/formats.h"
#include "libavfilter/sharpfin/filter/hdr.h"

#define DEFAULT_PEAK   1000 // nits
#define DOLBY_MAX_CODE 4095

int ff_sharpfin_knows_primaries(enum AVColorPrimaries primaries)
{
    return (unsigned)primaries < AVCOL_PRI_NB && av_csp_primaries_desc_from_id(primaries);
}

SharpfinTags ff_sharpfin_get_valid_tags(enum AVPixelFormat format, SharpfinTags tags)
{
    /* NVDEC gives RGB streams as 4:4:4 with the matrix RGB. No standard allows it with subsampling. */
    if ((unsigned)tags.matrix >= AVCOL_SPC_NB || tags.matrix == AVCOL_SPC_RESERVED ||
        (tags.matrix == AVCOL_SPC_RGB &&
         (ff_sharpfin_subsampling(format, 1, 0) > 1 || ff_sharpfin_is_gray(format))))
        tags.matrix = AVCOL_SPC_UNSPECIFIED;
    if (ff_sharpfin_forces_full_range(format))
        tags.range = AVCOL_RANGE_JPEG;
    if ((unsigned)tags.range >= AVCOL_RANGE_NB)
        tags.range = AVCOL_RANGE_UNSPECIFIED;
    return tags;
}

SharpfinSource ff_sharpfin_guess_source(const SharpfinContext *s, enum AVPixelFormat format,
                                        SharpfinTags tags)
{
    const SharpfinOptions *options = &s->options;
    SharpfinSource source = { .format = format,
                              .tags = ff_sharpfin_get_valid_tags(format, tags),
                              .implied_matrix = s->implied_matrix };
    const int is_deep = ff_sharpfin_depth(format) > 8;

    if (options->tonemap == SHARPFIN_TONE_NONE)
        return source;
    source.needs_reshaping = tags.matrix == AVCOL_SPC_IPT_C2;
    source.is_hdr = source.needs_reshaping ||
                    (ff_sharpfin_is_hdr_matrix(tags.matrix) && (is_deep || options->tonemap > 0));
    return source;
}

/** A frame's valid Dolby Vision metadata, unless it needs an enhancement layer, which FFmpeg drops. */
static const AVDOVIMetadata *usable_dolby(SharpfinContext *s, const AVFrame *in)
{
    const AVFrameSideData *side_data = av_frame_get_side_data(in, AV_FRAME_DATA_DOVI_METADATA);
    const char *fault = side_data ? ff_sharpfin_dolby_fault(side_data) : NULL;

    if (fault)
        av_log_once(s->device.log_ctx, AV_LOG_WARNING, AV_LOG_DEBUG, &s->logged_dolby,
                    "The Dolby Vision metadata has a malformed %s, so the base layer is used by itself.\n",
                    fault);
    if (!side_data || fault)
        return NULL;

    const AVDOVIMetadata *dolby = (const AVDOVIMetadata *)side_data->data;
    return av_dovi_get_header(dolby)->disable_residual_flag ? dolby : NULL;
}

SharpfinSource ff_sharpfin_frame_source(SharpfinContext *s, const AVFilterLink *inlink, const AVFrame *in)
{
    const enum AVPixelFormat format = ff_sharpfin_sample_format(in->format, in->hw_frames_ctx);
    SharpfinSource source = {
        .format = format,
        .is_cuda = in->format == AV_PIX_FMT_CUDA,
        .w = in->width,
        .h = in->height,
        .tags = ff_sharpfin_get_valid_tags(format, (SharpfinTags){ in->color_range, in->colorspace }),
        .implied_matrix =
            in->width == inlink->w && in->height == inlink->h ? s->implied_matrix : AVCOL_SPC_UNSPECIFIED,
    };

    if (in->colorspace == AVCOL_SPC_RGB && source.tags.matrix != AVCOL_SPC_RGB && ff_sharpfin_is_yuv(format))
        av_log_once(s->device.log_ctx, AV_LOG_WARNING, AV_LOG_DEBUG, &s->logged_invalid_matrix,
                    "The matrix gbr is not valid for %s, and is treated as unspecified.\n",
                    av_get_pix_fmt_name(format));
    if (s->options.tonemap == SHARPFIN_TONE_NONE)
        return source;

    const AVDOVIMetadata *dolby = ff_sharpfin_is_yuv(format) ? usable_dolby(s, in) : NULL;
    if (dolby) {
        const AVDOVIRpuDataHeader *header = av_dovi_get_header(dolby);

        /* The first is how libavcodec tells profile 5. */
        source.needs_reshaping = (!header->vdr_rpu_profile && header->bl_video_full_range_flag) ||
                                 in->colorspace == AVCOL_SPC_IPT_C2 || in->color_trc == AVCOL_TRC_UNSPECIFIED;
    }
    source.is_hdr = source.needs_reshaping || ff_sharpfin_is_hdr(in->color_trc);
    source.dolby = source.is_hdr ? dolby : NULL;
    return source;
}

/** Files often have this metadata on key frames only, so each kind holds until it comes again. */
static void remember_peaks(SharpfinContext *s, const AVFrameSideData *content,
                           const AVFrameSideData *mastering)
{
    if (content && content->size >= sizeof(AVContentLightMetadata))
        s->content_peak = ((const AVContentLightMetadata *)content->data)->MaxCLL;
    if (mastering && mastering->size >= sizeof(AVMasteringDisplayMetadata)) {
        const AVMasteringDisplayMetadata *display = (const AVMasteringDisplayMetadata *)mastering->data;

        s->mastering_peak =
            display->has_luminance && display->max_luminance.den ? av_q2d(display->max_luminance) : 0;
    }
}

/** SMPTE ST 2084, from Dolby Vision's 12-bit code. */
static double dolby_nits(int code)
{
    const double x = pow((double)code / DOLBY_MAX_CODE, 32.0 / 2523);

    return code > DOLBY_MAX_CODE
               ? 0
               : 10000 * pow(fmax(x - 107.0 / 128, 0) / (2413.0 / 128 - 2392.0 / 128 * x), 8192.0 / 1305);
}

/** INFINITY if no metadata gives a plausible one. */
static double static_peak(const SharpfinContext *s, const AVDOVIMetadata *dolby)
{
    const double claims[] = { s->content_peak, s->mastering_peak,
                              dolby ? dolby_nits(av_dovi_get_color(dolby)->source_max_pq) : 0 };
    double least = INFINITY;

    for (int i = 0; i < FF_ARRAY_ELEMS(claims); i++)
        if (claims[i] >= 100 && claims[i] <= 10000)
            least = fmin(least, claims[i]);
    return least;
}

static void find_peak(SharpfinValues *values, const SharpfinContext *s, const AVDOVIMetadata *dolby,
                      int is_hlg)
{
    const AVDOVIDmData *scene = dolby ? av_dovi_find_level(dolby, 1) : NULL;
    double peak;

    if (s->options.peak > 0) {
        peak = s->options.peak;
        values->peak_origin = SHARPFIN_PEAK_OPTION;
    } else if (scene && dolby_nits(scene->l1.max_pq) > 0) {
        peak = dolby_nits(scene->l1.max_pq);
        values->peak_origin = SHARPFIN_PEAK_SCENE;
        if (scene->l1.avg_pq <= DOLBY_MAX_CODE)
            values->average = (float)scene->l1.avg_pq / DOLBY_MAX_CODE;
    } else if (!is_hlg && isfinite(peak = static_peak(s, dolby))) {
        values->peak_origin = SHARPFIN_PEAK_STATIC;
    } else {
        peak = DEFAULT_PEAK;
        values->peak_origin = SHARPFIN_PEAK_DEFAULT;
    }
    values->peak = (float)fmax(peak, SHARPFIN_SDR_WHITE_NITS);
}

void ff_sharpfin_hdr_link(AVFilterLink *outlink, const SharpfinSource *guess)
{
    SharpfinContext *s = outlink->src->priv;
    const SharpfinOptions *o = &s->options;
    const AVFrameSideData *content = sharpfin_get_link_side_data(outlink, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    const AVFrameSideData *mastering =
        sharpfin_get_link_side_data(outlink, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    const int is_hdr10 = content || mastering;
    SharpfinSource source = *guess;

    remember_peaks(s, content, mastering);
    source.is_hdr |=
        o->tonemap != SHARPFIN_TONE_NONE &&
        (is_hdr10 || sharpfin_get_link_side_data(outlink, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT));

    /* The link does not have the input's primaries or transfer, so what may turn out stale goes. */
    if (ff_sharpfin_choose_curve(o, &source, s->out_format, s->spec.coding.matrix) ||
        (o->out_primaries != AVCOL_PRI_UNSPECIFIED && !(is_hdr10 && o->out_primaries == AVCOL_PRI_BT2020)) ||
        (o->out_transfer != AVCOL_TRC_UNSPECIFIED && !(is_hdr10 && o->out_transfer == AVCOL_TRC_SMPTE2084))) {
        sharpfin_remove_link_side_data(outlink, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
        sharpfin_remove_link_side_data(outlink, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
        sharpfin_remove_link_side_data(outlink, AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT);
        sharpfin_remove_link_side_data(outlink, AV_FRAME_DATA_ICC_PROFILE);
    } else if (o->preset == SHARPFIN_PRESET_WEB &&
               ff_sharpfin_read_profile(&s->profile,
                                        sharpfin_get_link_side_data(outlink, AV_FRAME_DATA_ICC_PROFILE),
                                        outlink->src)) {
        sharpfin_remove_link_side_data(outlink, AV_FRAME_DATA_ICC_PROFILE);
    }
}

static void drop_color_data(AVFrame *frame)
{
    for (int i = frame->nb_side_data - 1; i >= 0; i = FFMIN(i, frame->nb_side_data) - 1) {
        const enum AVFrameSideDataType type = frame->side_data[i]->type;
        const AVSideDataDescriptor *desc = av_frame_side_data_desc(type);

        if ((desc && desc->props & AV_SIDE_DATA_PROP_COLOR_DEPENDENT) ||
            type == AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT)
            av_frame_remove_side_data(frame, type);
    }
}

/** Displays show every SDR transfer that has no curve of its own as they do BT.709. */
static enum AVColorTransferCharacteristic curve_of(enum AVColorTransferCharacteristic transfer)
{
    return ff_sharpfin_transfer_power(transfer) == ff_sharpfin_transfer_power(AVCOL_TRC_BT709)
               ? AVCOL_TRC_BT709
               : transfer;
}

/**
 * If primaries or transfer are to be converted, replaces the frame's ICC profile by the equivalent tags, and
 * sets work->values.profile.
 */
static void apply_profile(SharpfinContext *s, SharpfinWork *work, AVFrame *out)
{
    const SharpfinOptions *o = &s->options;

    if ((o->preset != SHARPFIN_PRESET_WEB && o->out_primaries == AVCOL_PRI_UNSPECIFIED &&
         o->out_transfer == AVCOL_TRC_UNSPECIFIED) ||
        ff_sharpfin_is_hdr(out->color_trc) ||
        !ff_sharpfin_read_profile(&s->profile, av_frame_get_side_data(out, AV_FRAME_DATA_ICC_PROFILE),
                                  s->device.log_ctx))
        return;
    av_frame_remove_side_data(out, AV_FRAME_DATA_ICC_PROFILE);
    work->request.has_profile = s->profile.primaries == AVCOL_PRI_UNSPECIFIED;
    work->values.profile = &s->profile.to_bt2020;
    out->color_primaries = work->request.has_profile ? AVCOL_PRI_BT2020 : s->profile.primaries;
    out->color_trc = s->profile.transfer;
}

/** Gives SDR the primaries and transfer that browsers show correctly. Video has the same ones throughout. */
static void set_web_tags(AVFrame *out, const SharpfinContext *s, const SharpfinWork *work)
{
    const bool is_video = !ff_sharpfin_is_rgb(s->out_format) && !s->spec.is_jpeg;
    const bool needs_conversion = out->color_trc == AVCOL_TRC_LINEAR || out->color_trc == AVCOL_TRC_GAMMA28 ||
                                  ff_sharpfin_is_log(out->color_trc) ||
                                  (out->color_trc == AVCOL_TRC_GAMMA22 && work->values.profile);
    const bool is_bt709_curve =
        out->color_trc == AVCOL_TRC_UNSPECIFIED || out->color_trc == AVCOL_TRC_SMPTE170M ||
        out->color_trc == AVCOL_TRC_BT2020_10 || out->color_trc == AVCOL_TRC_BT2020_12;

    if (is_video || ff_sharpfin_is_wide(work->request.src.primaries))
        out->color_primaries = AVCOL_PRI_BT709;
    if (s->options.out_transfer == AVCOL_TRC_UNSPECIFIED &&
        (needs_conversion || (is_video && is_bt709_curve)))
        out->color_trc = is_video ? AVCOL_TRC_BT709 : AVCOL_TRC_IEC61966_2_1;
}

/** out is tagged as the source is, and work says what that means. */
static void tag_output(AVFrame *out, const SharpfinContext *s, const SharpfinWork *work)
{
    const SharpfinOptions *o = &s->options;

    if (work->request.tone_curve) {
        out->color_primaries = AVCOL_PRI_BT709;
        out->color_trc = AVCOL_TRC_BT709;
    }
    if (o->out_transfer != AVCOL_TRC_UNSPECIFIED)
        out->color_trc = o->out_transfer;
    if (o->preset == SHARPFIN_PRESET_WEB && !ff_sharpfin_is_hdr(out->color_trc))
        set_web_tags(out, s, work);
    if (o->out_primaries != AVCOL_PRI_UNSPECIFIED)
        out->color_primaries = o->out_primaries;
}

void ff_sharpfin_hdr_frame(SharpfinContext *s, SharpfinWork *work, AVFrame *out, const SharpfinSource *source)
{
    SharpfinRequest *request = &work->request;
    SharpfinPicture *src = &request->src, *dst = &request->dst;

    if (source->needs_reshaping) {
        out->color_primaries = AVCOL_PRI_BT2020;
        out->color_trc = AVCOL_TRC_SMPTE2084;
    }
    apply_profile(s, work, out);
    src->transfer = curve_of(out->color_trc);
    src->primaries = ff_sharpfin_knows_primaries(out->color_primaries) ? out->color_primaries
                     : ff_sharpfin_is_hdr(src->transfer) || ff_sharpfin_is_hdr_matrix(src->matrix)
                         ? AVCOL_PRI_BT2020
                         : AVCOL_PRI_BT709;

    request->tone_curve = ff_sharpfin_choose_curve(&s->options, source, dst->format, dst->matrix);
    tag_output(out, s, work);
    dst->transfer = curve_of(out->color_trc);
    dst->primaries =
        ff_sharpfin_knows_primaries(out->color_primaries) ? out->color_primaries : src->primaries;

    /* What an HDR stream claimed says nothing of the next one. */
    if (!source->is_hdr)
        s->content_peak = s->mastering_peak = 0;
    remember_peaks(s, av_frame_get_side_data(out, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL),
                   av_frame_get_side_data(out, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA));
    work->values.peak = SHARPFIN_SDR_WHITE_NITS;
    work->values.average = -1;
    if (request->tone_curve)
        find_peak(&work->values, s, source->dolby, src->transfer == AVCOL_TRC_ARIB_STD_B67);

    if (source->needs_reshaping || src->transfer != dst->transfer || src->primaries != dst->primaries) {
        drop_color_data(out);
        request->dolby = !!source->dolby;
    } else if (src->range != dst->range || src->matrix != dst->matrix || request->has_lut) {
        /* Dolby Vision's curves take the codes as they were. */
        av_frame_remove_side_data(out, AV_FRAME_DATA_DOVI_RPU_BUFFER);
        av_frame_remove_side_data(out, AV_FRAME_DATA_DOVI_METADATA);
    }
    if (request->dolby) {
        work->values.dolby = source->dolby;
        src->matrix = AVCOL_SPC_BT2020_NCL;
        src->primaries = AVCOL_PRI_BT2020;
        src->transfer = AVCOL_TRC_SMPTE2084;
    }
}
