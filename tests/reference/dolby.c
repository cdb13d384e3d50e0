/*
 * Dolby Vision's reshaping in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/dolby.h"

#include <math.h>

#include "libavutil/common.h"

#include "tests/reference/matrix.h"
#include "tests/reference/transfer.h"

const AVDOVIMetadata *dolby_of(const AVFrame *frame)
{
    const AVFrameSideData *side_data = av_frame_get_side_data(frame, AV_FRAME_DATA_DOVI_METADATA);
    const AVDOVIMetadata *dolby = side_data ? (const AVDOVIMetadata *)side_data->data : NULL;

    return dolby && av_dovi_get_header(dolby)->disable_residual_flag ? dolby : NULL;
}

int dolby_is_profile_5(const AVDOVIMetadata *dolby)
{
    const AVDOVIRpuDataHeader *header = av_dovi_get_header(dolby);

    return header->vdr_rpu_profile == 0 && header->bl_video_full_range_flag;
}

/* ETSI GS CCM 001 divides codes and pivots by 2^depth, and not by the largest code. */
static double get_pivot(const AVDOVIMetadata *dolby, int component, int index)
{
    return ldexp(av_dovi_get_mapping(dolby)->curves[component].pivots[index],
                 -av_dovi_get_header(dolby)->bl_bit_depth);
}

static double reshape(const AVDOVIMetadata *dolby, const double yuv[3], int component)
{
    const AVDOVIRpuDataHeader *header = av_dovi_get_header(dolby);
    const AVDOVIReshapingCurve *curve = &av_dovi_get_mapping(dolby)->curves[component];
    const double y = yuv[0], u = yuv[1], v = yuv[2];
    const double terms[7] = { y, u, v, y * u, y * v, u * v, y * u * v };
    double sum = 0;
    int piece = 0;

    while (piece + 2 < curve->num_pivots && yuv[component] >= get_pivot(dolby, component, piece + 1) - 1e-9)
        piece++;
    if (curve->mapping_idc[piece] == AV_DOVI_MAPPING_POLYNOMIAL) {
        for (int n = 0; n <= curve->poly_order[piece]; n++)
            sum += curve->poly_coef[piece][n] * pow(yuv[component], n);
    } else {
        sum = curve->mmr_constant[piece];
        for (int j = 0; j < 7; j++) {
            double power = 1;

            for (int n = 0; n < curve->mmr_order[piece]; n++) {
                power *= terms[j];
                sum += curve->mmr_coef[piece][n][j] * power;
            }
        }
    }
    return av_clipd(ldexp(sum, -header->coef_log2_denom), 0, 1);
}

static void apply_rationals(const AVRational entries[9], double value[3])
{
    Matrix matrix;

    for (int i = 0; i < 9; i++)
        matrix.m[i / 3][i % 3] = av_q2d(entries[i]);
    matrix_apply(&matrix, value);
}

void dolby_to_nits(const AVDOVIMetadata *dolby, int depth, double pixel[3])
{
    static const Matrix lms_to_bt2020 = { { { 3.06441879, -2.16597676, 0.10155818 },
                                            { -0.65612108, 1.78554118, -0.12943749 },
                                            { 0.01736321, -0.04725154, 1.03004253 } } };
    const AVDOVIColorMetadata *colour = av_dovi_get_color(dolby);
    double yuv[3];

    for (int c = 0; c < 3; c++)
        yuv[c] = av_clipd(ldexp(pixel[c], -depth), get_pivot(dolby, c, 0),
                          get_pivot(dolby, c, av_dovi_get_mapping(dolby)->curves[c].num_pivots - 1));
    for (int c = 0; c < 3; c++)
        pixel[c] = reshape(dolby, yuv, c) - av_q2d(colour->ycc_to_rgb_offset[c]);
    apply_rationals(colour->ycc_to_rgb_matrix, pixel);
    for (int c = 0; c < 3; c++)
        pixel[c] = pq_to_nits(pixel[c]);
    apply_rationals(colour->rgb_to_lms_matrix, pixel);
    matrix_apply(&lms_to_bt2020, pixel);
    for (int c = 0; c < 3; c++)
        pixel[c] = fmax(pixel[c], 0);
}
