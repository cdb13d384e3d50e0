/*
 * Seeded HDR side data for test frames.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/metadata.h"

#include <math.h>

#include "libavutil/avassert.h"
#include "libavutil/dovi_meta.h"
#include "libavutil/mastering_display_metadata.h"

#include "tests/harness/description.h"
#include "tests/harness/random.h"

#define LOG2_DENOMINATOR 23
#define TOP_CODE         1023

enum Dolby {
    NONE,
    IDENTITY,
    POLYNOMIAL,
    MMR,
    IPT,
    RESIDUAL
};
static const char *const dolby_names[] = { "none", "identity", "polynomial", "mmr", "ipt", "residual" };

static int64_t fixed(double value)
{
    return llrint(ldexp(value, LOG2_DENOMINATOR));
}

static double random_signed(AVLFG *random, double reach)
{
    return (2 * random_fraction(random) - 1) * reach;
}

/* Pieces that meet at the pivots, where they are up to `bend` away from the identity. */
static void make_polynomials(AVDOVIReshapingCurve *curve, int nb_pieces, double bend, AVLFG *random)
{
    const int margin = bend > 0 ? random_between(random, 0, 1) * 150 : 0;
    double y0 = (double)margin / (TOP_CODE + 1);

    curve->num_pivots = nb_pieces + 1;
    for (int i = 0; i <= nb_pieces; i++)
        curve->pivots[i] = margin + (TOP_CODE - 2 * margin) * i / nb_pieces;
    for (int i = 0; i < nb_pieces; i++) {
        const int order = random_between(random, 1, 2);
        const double x0 = (double)curve->pivots[i] / (TOP_CODE + 1),
                     x1 = (double)curve->pivots[i + 1] / (TOP_CODE + 1);
        const double y1 = x1 + random_signed(random, bend), slope = (y1 - y0) / (x1 - x0);
        const double bow = order == 2 ? random_signed(random, 4 * bend) * nb_pieces : 0;

        curve->mapping_idc[i] = AV_DOVI_MAPPING_POLYNOMIAL;
        curve->poly_order[i] = order;
        curve->poly_coef[i][0] = fixed(y0 - slope * x0 + bow * x0 * x1);
        curve->poly_coef[i][1] = fixed(slope - bow * (x0 + x1));
        curve->poly_coef[i][2] = fixed(order == 2 ? bow : 1); // what lies past the order must not be read
        y0 = y1;
    }
}

/* The identity, and a little of every term, which cancels at mid grey. */
static void make_mmr(AVDOVIReshapingCurve *curve, int component, AVLFG *random)
{
    static const double terms_at_grey[7] = { 0.5, 0.5, 0.5, 0.25, 0.25, 0.25, 0.125 };
    const int order = random_between(random, 1, 3);

    *curve = (AVDOVIReshapingCurve){ .num_pivots = 2,
                                     .pivots = { 0, TOP_CODE },
                                     .mapping_idc = { AV_DOVI_MAPPING_MMR },
                                     .mmr_order = { order } };
    for (int n = 0; n < 3; n++) {
        for (int j = 0; j < 7; j++) {
            const double gain = random_signed(random, 0.04);

            curve->mmr_coef[0][n][j] = fixed(gain + (n == 0 && j == component));
            if (n < order)
                curve->mmr_constant[0] -= fixed(gain * pow(terms_at_grey[j], n + 1));
        }
    }
}

/* The matrices that streams of profiles 8 and 5 carry. */
static void make_matrices(AVDOVIColorMetadata *colour, int is_ipt)
{
    static const int to_rgb[2][9] = { { 9574, 0, 13802, 9574, -1540, -5348, 9574, 17610, 0 },
                                      { 8192, 799, 1681, 8192, -933, 1091, 8192, 267, -5545 } };
    static const int to_lms[2][9] = { { 7222, 8771, 390, 2654, 12430, 1300, 0, 422, 15962 },
                                      { 17081, -349, -349, -349, 17081, -349, -349, -349, 17081 } };

    for (int i = 0; i < 9; i++) {
        colour->ycc_to_rgb_matrix[i] = (AVRational){ to_rgb[is_ipt][i], 8192 };
        colour->rgb_to_lms_matrix[i] = (AVRational){ to_lms[is_ipt][i], 16384 };
    }
    colour->ycc_to_rgb_offset[0] = (AVRational){ !is_ipt, 16 };
    colour->ycc_to_rgb_offset[1] = colour->ycc_to_rgb_offset[2] = (AVRational){ 1, 2 };
}

static void add_dolby(AVFrame *frame, enum Dolby kind, const AVDictionary *keys)
{
    size_t size;
    AVDOVIMetadata *dolby = av_dovi_metadata_alloc(&size);
    AVBufferRef *buffer = av_buffer_create((uint8_t *)dolby, size, NULL, NULL, 0);
    AVLFG random;

    av_assert0(dolby && buffer &&
               av_frame_new_side_data_from_buf(frame, AV_FRAME_DATA_DOVI_METADATA, buffer));
    *av_dovi_get_header(dolby) = (AVDOVIRpuDataHeader){
        .rpu_type = 2,
        .vdr_rpu_profile = kind != IPT,
        .coef_log2_denom = LOG2_DENOMINATOR,
        .bl_video_full_range_flag = kind == IPT,
        .bl_bit_depth = 10,
        .el_bit_depth = 10,
        .vdr_bit_depth = 12,
        .el_spatial_resampling_filter_flag = kind == RESIDUAL,
        .disable_residual_flag = kind != RESIDUAL,
    };
    av_lfg_init(&random, (unsigned)description_number(keys, "seed", 1));
    for (int c = 0; c < 3; c++) {
        AVDOVIReshapingCurve *curve = &av_dovi_get_mapping(dolby)->curves[c];

        if (c > 0 && (kind == MMR || (kind == IPT && c == 2)))
            make_mmr(curve, c, &random);
        else
            make_polynomials(curve, random_between(&random, 1, AV_DOVI_MAX_PIECES),
                             kind == IDENTITY ? 0
                             : c              ? 0.005
                                              : 0.03,
                             &random);
    }
    make_matrices(av_dovi_get_color(dolby), kind == IPT);
    av_dovi_get_color(dolby)->source_max_pq = (int)description_number(keys, "source_max", 3079);
    if (description_text(keys, "scene_max", NULL)) {
        AVDOVIDmData *scene = av_dovi_get_ext(dolby, dolby->num_ext_blocks++);

        scene->level = 1;
        scene->l1.max_pq = (int)description_number(keys, "scene_max", 0);
        scene->l1.avg_pq = (int)description_number(keys, "scene_average", 1229);
    }
}

void metadata_generate(AVFrame *frame, const AVDictionary *keys)
{
    const enum Dolby dolby =
        description_choice(keys, "dolby", dolby_names, FF_ARRAY_ELEMS(dolby_names), NONE);

    if (description_text(keys, "max_cll", NULL)) {
        AVContentLightMetadata *level = av_content_light_metadata_create_side_data(frame);

        av_assert0(level);
        level->MaxCLL = (unsigned)description_number(keys, "max_cll", 0);
    }
    if (description_text(keys, "mastering", NULL)) {
        AVMasteringDisplayMetadata *display = av_mastering_display_metadata_create_side_data(frame);

        av_assert0(display);
        display->has_luminance = 1;
        display->min_luminance = (AVRational){ 1, 200 };
        display->max_luminance = av_d2q(description_number(keys, "mastering", 0), INT_MAX);
    }
    if (dolby != NONE)
        add_dolby(frame, dolby, keys);
}
