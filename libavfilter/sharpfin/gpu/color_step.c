/*
 * Turns a colour step into the arguments of its launch, and of the one that fills its table.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>

#include "libavutil/common.h"

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/core/tone.h"
#include "libavfilter/sharpfin/gpu/lower.h"

static_assert(sizeof(SharpfinColorArgs) <= SHARPFIN_MAX_ARGS_BYTES, "the arguments must fit in a launch");
static_assert(SHARPFIN_DOLBY_PIECES == AV_DOVI_MAX_PIECES, "the kernel must have every piece");
static_assert((int)SHARPFIN_WHITE_NITS == SHARPFIN_SDR_WHITE_NITS, "host and kernel must agree on white");

/* The peak is the value that this share of a grid of at most that many pixels may exceed. */
#define PEAK_SHARE_DIVISOR  1000
#define MAX_MEASURED_PIXELS (1 << 17)

static void copy_matrix(float to[3][3], SharpfinMatrix from)
{
    for (int i = 0; i < 9; i++)
        to[i / 3][i % 3] = (float)from.m[i / 3][i % 3];
}

static SharpfinMatrix matrix_of(const AVRational *entries)
{
    SharpfinMatrix matrix;

    for (int i = 0; i < 9; i++)
        matrix.m[i / 3][i % 3] = av_q2d(entries[i]);
    return matrix;
}

static SharpfinTransferArgs transfer_args(enum AVColorTransferCharacteristic transfer)
{
    const double power = ff_sharpfin_transfer_power(transfer);

    if (ff_sharpfin_is_log(transfer))
        return (SharpfinTransferArgs){ SHARPFIN_CURVE_LOG,
                                       (transfer == AVCOL_TRC_LOG ? 2 : 2.5f) * log2f(10) };
    return (SharpfinTransferArgs){ power                             ? SHARPFIN_CURVE_POWER
                                   : transfer == AVCOL_TRC_SMPTE2084 ? SHARPFIN_CURVE_PQ
                                   : ff_sharpfin_is_hdr(transfer)    ? SHARPFIN_CURVE_HLG
                                                                     : SHARPFIN_CURVE_SRGB,
                                   (float)power };
}

static SharpfinDecodeArgs decode_args(const SharpfinRequest *request, const SharpfinValues *values)
{
    static const SharpfinMatrix dolby_cones_to_bt2020 = { { { 3.06441879, -2.16597676, 0.10155818 },
                                                            { -0.65612108, 1.78554118, -0.12943749 },
                                                            { 0.01736321, -0.04725154, 1.03004253 } } };
    SharpfinDecodeArgs decode = { transfer_args(request->src.transfer), .has_matrix = true };

    if (request->dolby) {
        const SharpfinMatrix to_cones = matrix_of(av_dovi_get_color(values->dolby)->rgb_to_lms_matrix);

        copy_matrix(decode.matrix, ff_sharpfin_matrix_product(dolby_cones_to_bt2020, to_cones));
    } else if (request->src.matrix == AVCOL_SPC_ICTCP) {
        copy_matrix(decode.matrix, ff_sharpfin_get_lms_matrix());
    } else if (request->has_profile) {
        copy_matrix(decode.matrix, *values->profile);
    } else {
        decode.has_matrix = false;
    }
    return decode;
}

/** The small table is accurate enough for 8-bit YUV, unless Dolby Vision's signals crowd real colours
 * together. */
static int table_side(const SharpfinRequest *request)
{
    return request->dolby || request->src.matrix == AVCOL_SPC_ICTCP ||
                   ff_sharpfin_is_rgb(request->dst.format) || ff_sharpfin_depth(request->dst.format) > 8
               ? 65
               : 33;
}

size_t ff_sharpfin_tone_table_bytes(const SharpfinRequest *request)
{
    const size_t side = table_side(request);

    return request->tone_curve ? side * side * side * SHARPFIN_TABLE_ENTRY_BYTES : 0;
}

static int count_measured_pixels(const SharpfinRect *rect, int spacing)
{
    return sharpfin_div_up(rect->w, spacing) * sharpfin_div_up(rect->h, spacing);
}

static int get_measuring_spacing(const SharpfinRect *rect)
{
    int spacing = 1;

    while (count_measured_pixels(rect, spacing) > MAX_MEASURED_PIXELS)
        spacing++;
    return spacing;
}

SharpfinLaunch ff_sharpfin_lower_histogram(SharpfinHistogramArgs *args, const SharpfinColorArgs *color,
                                           const SharpfinToneArgs *tones)
{
    const SharpfinRect rect = { .w = color->job.width, .h = color->job.height };
    const int spacing = get_measuring_spacing(&rect);

    *args = (SharpfinHistogramArgs){
        .nb_columns = sharpfin_div_up(rect.w, spacing),
        .nb_rows = sharpfin_div_up(rect.h, spacing),
        .spacing = spacing,
        .field_shift = av_log2(color->launch.nb_fields),
        .chroma_shifts = { av_log2(color->subsampling[0]), av_log2(color->subsampling[1]) },
        .assumed_peak = tones->high,
    };
    memcpy(args->inputs, color->inputs, sizeof(args->inputs));
    memcpy(args->bias, color->job.bias, sizeof(args->bias));
    return (SharpfinLaunch){ { sharpfin_div_up(args->nb_columns, SHARPFIN_THREADS),
                               2 * sharpfin_div_up(args->nb_rows, 2 * SHARPFIN_HISTOGRAM_BLOCK_ROWS), 1 },
                             SHARPFIN_THREADS,
                             sizeof((SharpfinHistogram){}.bins) };
}

SharpfinLaunch ff_sharpfin_lower_tone_table(SharpfinToneArgs *args, const SharpfinRequest *request,
                                            const SharpfinValues *values)
{
    const SharpfinToneShape shape = ff_sharpfin_tone_shape(request, values);
    const SharpfinMatrix cones = ff_sharpfin_cone_matrix(request->src.primaries);
    const int side = args->side = table_side(request);

    args->decode = decode_args(request, values);
    copy_matrix(args->to_cones, cones);
    copy_matrix(args->to_source, ff_sharpfin_matrix_inverse(cones));
    copy_matrix(args->to_output, ff_sharpfin_matrix_inverse(ff_sharpfin_cone_matrix(request->dst.primaries)));
    args->low = (float)shape.low;
    args->knee = (float)shape.knee;
    args->high = (float)shape.high;
    args->black = (float)shape.black;
    args->white = (float)shape.white;
    args->highlight_start = (float)ff_sharpfin_pq(fmin(SHARPFIN_SDR_WHITE_NITS, values->peak / 2));
    args->peak_rank = -1;
    if (sharpfin_may_exceed_peak(values) && ff_sharpfin_request_measures_peak(request) && args->high < 1)
        args->peak_rank =
            count_measured_pixels(&request->dst.rect, get_measuring_spacing(&request->dst.rect)) /
            PEAK_SHARE_DIVISOR;
    for (int i = 0; i < 8; i++)
        args->cubics[i / 4][i % 4] = (float)shape.cubics[i / 4][i % 4];
    for (int i = 0; i < 3; i++)
        args->lift[i] = (float)shape.lift[i];
    return (SharpfinLaunch){ { sharpfin_div_up(side * side * side, SHARPFIN_THREADS), 1, 1 },
                             SHARPFIN_THREADS,
                             sizeof(int) };
}

static void set_dolby_curve(SharpfinDolbyCurve *to, const AVDOVIReshapingCurve *curve,
                            const AVDOVIRpuDataHeader *header)
{
    const double unit = ldexp(1, -header->coef_log2_denom);

    to->nb_pieces = curve->num_pivots - 1;
    for (int i = 0; i < curve->num_pivots; i++)
        to->pivots[i] = ldexpf(curve->pivots[i], -header->bl_bit_depth);
    for (int piece = 0; piece < to->nb_pieces; piece++) {
        float *k = to->coefficients[piece];

        if (curve->mapping_idc[piece] == AV_DOVI_MAPPING_MMR) {
            to->orders[piece] = curve->mmr_order[piece];
            k[0] = (float)(unit * (double)curve->mmr_constant[piece]);
            for (int order = 0; order < curve->mmr_order[piece]; order++)
                for (int i = 0; i < 7; i++)
                    k[1 + 7 * order + i] = (float)(unit * (double)curve->mmr_coef[piece][order][i]);
        } else {
            for (int i = 0; i <= curve->poly_order[piece]; i++)
                k[i] = (float)(unit * (double)curve->poly_coef[piece][i]);
        }
    }
}

static void set_dolby(SharpfinColorArgs *args, const AVDOVIMetadata *dolby)
{
    const AVDOVIRpuDataHeader *header = av_dovi_get_header(dolby);
    const AVDOVIColorMetadata *color = av_dovi_get_color(dolby);
    const SharpfinMatrix to_rgb = matrix_of(color->ycc_to_rgb_matrix);

    args->signals = SHARPFIN_SIGNALS_DOLBY;
    for (int c = 0; c < 3; c++) {
        set_dolby_curve(&args->dolby[c], &av_dovi_get_mapping(dolby)->curves[c], header);
        for (int i = 0; i < 3; i++) {
            args->dolby_to_rgb[c][i] = (float)to_rgb.m[c][i];
            args->dolby_to_rgb[c][3] -= (float)(to_rgb.m[c][i] * av_q2d(color->ycc_to_rgb_offset[i]));
        }
    }
}

/** ITU-T H.273 defines these matrices with the camera's curve, and not the display's. */
static void set_constant_luminance(SharpfinColorArgs *args, const SharpfinPicture *src)
{
    const bool is_pq = src->transfer == AVCOL_TRC_SMPTE2084;
    const av_csp_trc_function encode = av_csp_trc_func_from_id(AVCOL_TRC_BT2020_12);
    const SharpfinMatrix xyz =
        ff_sharpfin_get_xyz_matrix(src->matrix == AVCOL_SPC_BT2020_CL ? AVCOL_PRI_BT2020 : src->primaries);

    args->signals = is_pq ? SHARPFIN_SIGNALS_CONSTANT_LUMINANCE_PQ : SHARPFIN_SIGNALS_CONSTANT_LUMINANCE;
    for (int i = 0; i < 2; i++) {
        const double weight = xyz.m[1][2 * i];

        args->difference_gains[i][0] =
            (float)(2 * (is_pq ? ff_sharpfin_pq(10000 * (1 - weight)) : encode(1 - weight)));
        args->difference_gains[i][1] =
            (float)(2 - 2 * (is_pq ? ff_sharpfin_pq(10000 * weight) : encode(weight)));
    }
    for (int i = 0; i < 3; i++)
        args->green_gains[i] = (float)((i == 1 ? 1 : -xyz.m[1][i]) / xyz.m[1][1]);
}

static void set_recoding(SharpfinColorArgs *args, const SharpfinRequest *request,
                         const SharpfinValues *values)
{
    const enum AVColorTransferCharacteristic transfer = request->dst.transfer;

    args->encode = transfer_args(transfer);
    args->light_scale = transfer == AVCOL_TRC_SMPTE2084 ? SHARPFIN_WHITE_NITS / 10000
                        : ff_sharpfin_is_hdr(transfer)  ? SHARPFIN_WHITE_NITS / 1000
                                                        : 1;
    if (request->tone_curve) {
        /* Tone mapping ends in the output's primaries, and in BT.1886. */
        args->decode.transfer = transfer_args(AVCOL_TRC_BT709);
        args->recodes = args->encode.power != args->decode.transfer.power;
        copy_matrix(args->primaries, SHARPFIN_IDENTITY);
    } else {
        args->decode = decode_args(request, values);
        args->recodes = args->decode.has_matrix || !ff_sharpfin_same_light(&request->src, &request->dst);
        copy_matrix(args->primaries,
                    ff_sharpfin_primaries_matrix(request->src.primaries, request->dst.primaries));
    }
}

static void set_lut(SharpfinColorArgs *args, const SharpfinLut *lut)
{
    args->lut_size = lut->size;
    for (int c = 0; c < 3; c++) {
        args->lut_domain[c][0] = 1 / (lut->domain[1][c] - lut->domain[0][c]);
        args->lut_domain[c][1] = -lut->domain[0][c] * args->lut_domain[c][0];
    }
}

/** Whether U and V are the two channels of a plane of integers, which is not flipped. */
static bool is_semi_planar(const SharpfinSteps *steps, const SharpfinInput *u, const SharpfinInput *v)
{
    const SharpfinPlane *plane = &steps->planes[u->view.plane];

    return v->view.plane == u->view.plane && plane->channels == 2 && plane->bytes <= 2 && !u->view.channel &&
           u->x.stride == 1;
}

SharpfinLaunch ff_sharpfin_lower_color(SharpfinColorArgs *args, const SharpfinBinding *binding,
                                       const SharpfinStep *step)
{
    const SharpfinSteps *steps = binding->steps;
    const SharpfinJob *job = step->jobs;
    int nb_inputs = 0;

    *args = (SharpfinColorArgs){ .side = table_side(&steps->request) };
    ff_sharpfin_lower_pixel_job(&args->job, args->inputs, &nb_inputs, binding, step, job);
    for (int axis = 0; axis < 2; axis++)
        args->subsampling[axis] = job->outputs[1].grids[axis].subsampling;
    args->reads_chroma_pairs = is_semi_planar(steps, &job->inputs[1], &job->inputs[2]);
    if (steps->request.dolby)
        set_dolby(args, binding->values->dolby);
    else if (ff_sharpfin_request_decodes_matrix(&steps->request) &&
             steps->request.src.matrix != AVCOL_SPC_ICTCP)
        set_constant_luminance(args, &steps->request.src);
    set_recoding(args, &steps->request, binding->values);
    if (steps->request.has_lut)
        set_lut(args, binding->values->lut);

    for (int c = 0; c < 3; c++) {
        const int slot = steps->planes[job->outputs->plane].channels > 1 ? steps->outputs[c].channel : c;
        const SharpfinView *view = &job->outputs[slot];
        const double max_code = ff_sharpfin_max_code(&steps->planes[view->plane]);
        const int nb_pixels = view->grids[0].subsampling * view->grids[1].subsampling;

        for (int i = 0; i < 3; i++)
            args->to_slots[slot][i] =
                (float)(steps->from_rgb.m[c][i] * view->levels.span / max_code / nb_pixels);
        args->to_slots[slot][3] = (float)(view->levels.zero / max_code);
    }
    args->launch.nb_columns = args->job.nb_columns;
    args->launch.nb_rows = args->job.nb_rows;
    return ff_sharpfin_finish_pixel_launch(&args->launch, binding, step);
}
