/*
 * Settles what a filter is to do with a frame: rectangles, fields, tags and tones.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/job.h"

#include <math.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/mastering_display_metadata.h"
#include "libavutil/mathematics.h"
#include "libavutil/pixdesc.h"

#include "tests/reference/transfer.h"

static void settle_turn(Job *job)
{
    const int rotate = job->options.rotate;

    job->transpose = rotate == 90 || rotate == 270;
    job->hflip = (rotate == 90 || rotate == 180) != job->options.hflip;
    job->vflip = (rotate == 270 || rotate == 180) != job->options.vflip;
}

static Rectangle transposed_if(int transposes, Rectangle r)
{
    return transposes ? (Rectangle){ r.y, r.x, r.h, r.w } : r;
}

/* What the crop options leave of an upright picture of this size. */
static Rectangle crop_by_options(const ResizeOptions *options, Rectangle upright)
{
    return (Rectangle){ options->crop_x, options->crop_y,
                        FFMIN(options->crop_w ? options->crop_w : INT_MAX, upright.w - options->crop_x),
                        FFMIN(options->crop_h ? options->crop_h : INT_MAX, upright.h - options->crop_y) };
}

/* The multiple of `unit` that is nearest to length * num / den. */
static int scaled(int length, int64_t num, int64_t den, int unit)
{
    return FFMAX((int)av_rescale(length, num, den * unit), 1) * unit;
}

/* A link knows nothing of a frame's crop fields, so they do not change the output's size. */
static void settle_size(Job *job, const AVFrame *frame, int scale)
{
    const Rectangle whole = transposed_if(job->transpose, (Rectangle){ 0, 0, frame->width, frame->height });
    const Rectangle part = crop_by_options(&job->options, whole);
    const int w = job->options.w ? job->options.w : scale * part.w,
              h = job->options.h ? job->options.h : scale * part.h;

    job->output.width = w > 0 ? w : scaled(h, part.w, part.h, -w);
    job->output.height = h > 0 ? h : scaled(w, part.h, part.w, -h);
    job->inside = (Rectangle){ 0, 0, job->output.width, job->output.height };
}

/* Shorten one side about its centre by num / den, if that is under 1, in whole units. */
static void shorten(int *start, int *length, int64_t num, int64_t den, int unit)
{
    const int shorter = num < den ? FFMIN(scaled(*length, num, den, unit), *length) : *length;

    *start += (*length - shorter) / (2 * unit) * unit;
    *length = shorter;
}

static void fit(Job *job, Rectangle *part, AVRational sar)
{
    const AVRational pixel = !sar.num ? (AVRational){ 1, 1 } : job->transpose ? av_inv_q(sar) : sar;
    // The picture's shape over the frame's.
    const int64_t wide = (int64_t)pixel.num * part->w * job->inside.h,
                  tall = (int64_t)pixel.den * part->h * job->inside.w;

    if (job->options.fit == REF_PAD) {
        shorten(&job->inside.x, &job->inside.w, wide, tall, 2);
        shorten(&job->inside.y, &job->inside.h, tall, wide, 2);
    } else if (job->options.fit == REF_CROP) {
        shorten(&part->x, &part->w, tall, wide, 1);
        shorten(&part->y, &part->h, wide, tall, 1);
    }
}

static void settle_rectangles(Job *job, const AVFrame *frame)
{
    const Rectangle marked = { frame->crop_left, frame->crop_top,
                               frame->width - frame->crop_left - frame->crop_right,
                               frame->height - frame->crop_top - frame->crop_bottom };
    const Rectangle upright = transposed_if(job->transpose, marked);
    Rectangle part = crop_by_options(&job->options, upright);

    av_assert0(part.w > 0 && part.h > 0);
    fit(job, &part, frame->sample_aspect_ratio);
    if (job->hflip)
        part.x = upright.w - part.w - part.x;
    if (job->vflip)
        part.y = upright.h - part.h - part.y;
    job->crop = transposed_if(job->transpose, part);
    job->crop.x += marked.x;
    job->crop.y += marked.y;
}

static void settle_passes_and_fields(Job *job, const Picture *input, int is_cunny)
{
    const Rectangle part = transposed_if(job->transpose, job->crop);
    const double ratio = fmax((double)job->inside.w / part.w, (double)job->inside.h / part.h);
    const int is_flagged = input->interlaced && !input->is_rgb, interl = job->options.interl;

    if (is_cunny && interl != REF_FIELDS)
        job->passes = job->options.passes >= 0 ? job->options.passes : ratio < 1.2 ? 0 : ratio < 2.8 ? 1 : 2;
    job->output.interlaced =
        interl == REF_FIELDS || (interl == REF_INTERL_AUTO && is_flagged && !job->output.is_rgb &&
                                 job->inside.h == part.h && !job->transpose && !job->vflip && !job->passes);
    if (job->output.interlaced)
        job->inside.y &= ~3;
    job->deinterlaces = is_flagged && interl != REF_FRAMES && !job->output.interlaced;
}

static double source_peak(const AVFrame *frame, const AVDOVIMetadata *dolby)
{
    const AVFrameSideData *level = av_frame_get_side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
    const AVFrameSideData *display = av_frame_get_side_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
    const AVMasteringDisplayMetadata *mastering = display ? (const void *)display->data : NULL;
    const double claims[] = {
        level ? ((const AVContentLightMetadata *)level->data)->MaxCLL : 0,
        mastering && mastering->has_luminance ? av_q2d(mastering->max_luminance) : 0,
        dolby ? pq_to_nits(av_dovi_get_color(dolby)->source_max_pq / 4095.0) : 0,
    };
    double least = INFINITY;

    for (int i = 0; i < FF_ARRAY_ELEMS(claims); i++)
        if (claims[i] >= 100 && claims[i] <= 10000)
            least = fmin(least, claims[i]);
    return frame->color_trc == AVCOL_TRC_ARIB_STD_B67 || isinf(least) ? 1000 : least;
}

static void settle_tone_map(Job *job, const AVFrame *frame, const Picture *input)
{
    const ResizeOptions *options = &job->options;
    const AVDOVIDmData *scene = job->dolby && !options->peak ? av_dovi_find_level(job->dolby, 1) : NULL;
    const double peak = options->peak ? options->peak
                        : scene       ? pq_to_nits(scene->l1.max_pq / 4095.0)
                                      : source_peak(frame, job->dolby);

    job->tone_map = tone_map_init(options->tonemap == REF_BT2390 ? REF_BT2390 : REF_SPLINE, peak,
                                  job->dolby ? AVCOL_PRI_BT2020 : input->primaries, job->output.primaries);
    job->tone_map.measures_peak =
        input->transfer == AVCOL_TRC_SMPTE2084 && !job->dolby && !options->peak && input->nb_planes <= ALPHA;
    if (scene)
        job->tone_map.average = scene->l1.avg_pq / 4095.0;
    if (input->transfer == AVCOL_TRC_ARIB_STD_B67 && !job->dolby)
        job->tone_map.black = SDR_BLACK;
}

static int wants_tone_mapping(const ResizeOptions *options, int depth)
{
    if (options->tonemap == REF_TONEMAP_OFF)
        return 0;
    if (options->out_transfer != AVCOL_TRC_UNSPECIFIED)
        return !transfer_is_hdr(options->out_transfer);
    return options->tonemap != REF_TONEMAP_AUTO || depth == 8 ||
           (options->out_color_matrix != AVCOL_SPC_UNSPECIFIED &&
            options->out_color_matrix != AVCOL_SPC_BT2020_NCL);
}

static void settle_colour(Job *job, const AVFrame *frame, const Picture *input)
{
    const ResizeOptions *options = &job->options;
    const AVDOVIMetadata *dolby = dolby_of(frame);
    const int must_reshape = dolby && dolby_is_profile_5(dolby) && options->tonemap != REF_TONEMAP_OFF;
    Picture *output = &job->output;
    const int is_hdr = transfer_is_hdr(input->transfer) && options->tonemap != REF_TONEMAP_OFF;
    enum AVColorSpace matrix = !input->is_rgb ? input->matrix
                               : is_hdr       ? AVCOL_SPC_BT2020_NCL
                                              : output->matrix;

    job->maps_tones =
        (dolby || transfer_is_hdr(input->transfer)) && wants_tone_mapping(options, output->depth);
    output->primaries = job->maps_tones ? AVCOL_PRI_BT709
                        : must_reshape  ? AVCOL_PRI_BT2020
                                        : input->primaries;
    output->transfer = job->maps_tones ? AVCOL_TRC_BT709
                       : must_reshape  ? AVCOL_TRC_SMPTE2084
                                       : input->transfer;
    if (job->maps_tones || must_reshape)
        matrix = job->maps_tones ? AVCOL_SPC_BT709 : AVCOL_SPC_BT2020_NCL;
    if (options->out_primaries != AVCOL_PRI_UNSPECIFIED)
        output->primaries = options->out_primaries;
    if (options->out_transfer != AVCOL_TRC_UNSPECIFIED)
        output->transfer = options->out_transfer;
    if (!output->is_rgb) {
        output->matrix =
            options->out_color_matrix != AVCOL_SPC_UNSPECIFIED ? options->out_color_matrix : matrix;
        output->full_range = options->out_range ? options->out_range == AVCOL_RANGE_JPEG
                                                : input->full_range && !input->is_rgb && !must_reshape;
    }

    job->converts = job->maps_tones || must_reshape || output->primaries != input->primaries ||
                    output->transfer != input->transfer;
    output->tags_primaries = input->tags_primaries || output->primaries != input->primaries;
    job->dolby = job->converts ? dolby : NULL;
    if (job->maps_tones)
        settle_tone_map(job, frame, input);
}

static void settle_format(Job *job, const Picture *input)
{
    const enum AVPixelFormat format =
        job->options.format == AV_PIX_FMT_NONE ? input->format : job->options.format;
    const int subsamples =
        av_pix_fmt_desc_get(format)->log2_chroma_h > av_pix_fmt_desc_get(input->format)->log2_chroma_h;
    const enum AVChromaLocation siting = input->is_rgb || subsamples ? AVCHROMA_LOC_LEFT : input->siting;

    job->output = picture_describe(format, job->output.width, job->output.height,
                                   job->options.out_chroma_loc ? job->options.out_chroma_loc : siting);
    job->output.premultiplied = input->premultiplied;
    job->flattens = input->nb_planes > ALPHA && job->output.nb_planes <= ALPHA && job->options.has_background;
    job->weighs =
        input->nb_planes > ALPHA && !input->premultiplied && (job->output.nb_planes > ALPHA || job->flattens);
}

static int is_linear(const Job *job, const Picture *input)
{
    if (input->transfer == AVCOL_TRC_LINEAR)
        return 0;
    if (job->options.light != REF_LIGHT_AUTO)
        return job->options.light == REF_LINEAR;
    return input->is_rgb && job->output.is_rgb && !transfer_is_hdr(input->transfer) &&
           (int64_t)job->inside.w * job->inside.h < (int64_t)job->crop.w * job->crop.h;
}

static Picture describe_input(const AVFrame *frame, const ResizeOptions *options)
{
    Picture input = picture_describe_frame(frame);

    if (!input.is_rgb && frame->colorspace == AVCOL_SPC_UNSPECIFIED && transfer_is_hdr(input.transfer) &&
        options->tonemap != REF_TONEMAP_OFF)
        input.matrix = AVCOL_SPC_BT2020_NCL;
    return input;
}

Job reference_job(const AVFrame *frame, const char *text, int is_cunny)
{
    Job job = { reference_options(text) };
    const Picture input = describe_input(frame, &job.options);

    job.input_matrix = input.matrix;
    settle_turn(&job);
    settle_size(&job, frame, is_cunny ? 2 : 1);
    settle_rectangles(&job, frame);
    settle_format(&job, &input);
    settle_passes_and_fields(&job, &input, is_cunny);
    settle_colour(&job, frame, &input);
    job.is_linear = !is_cunny && is_linear(&job, &input);
    return job;
}

Picture *job_alloc_output(const Job *job, int width, int height)
{
    Picture description = job->output;

    description.width = width;
    description.height = height;
    return picture_alloc_like(&description);
}
