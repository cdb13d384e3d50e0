/*
 * Reads a frame's Dolby Vision metadata, which comes from a file and cannot be trusted.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdalign.h>

#include "libavfilter/sharpfin/core/dolby.h"

/* Real ones stay below a few hundred. */
#define MAX_COEFFICIENT  32768
#define MAX_MATRIX_ENTRY 16

static int lies_within(size_t total, size_t offset, size_t size, size_t alignment)
{
    return offset <= total && size <= total - offset && offset % alignment == 0;
}

#define HOLDS(total, offset, type) lies_within(total, offset, sizeof(type), alignof(type))

static int has_valid_layout(const AVDOVIMetadata *m, size_t size)
{
    if (size < sizeof(*m) || !HOLDS(size, m->header_offset, AVDOVIRpuDataHeader) ||
        !HOLDS(size, m->mapping_offset, AVDOVIDataMapping) ||
        !HOLDS(size, m->color_offset, AVDOVIColorMetadata) || m->num_ext_blocks < 0 ||
        m->num_ext_blocks > AV_DOVI_MAX_EXT_BLOCKS)
        return 0;
    return !m->num_ext_blocks ||
           (m->ext_block_size >= sizeof(AVDOVIDmData) && m->ext_block_size <= size / m->num_ext_blocks &&
            m->ext_block_size % alignof(AVDOVIDmData) == 0 &&
            lies_within(size, m->ext_block_offset, m->ext_block_size * m->num_ext_blocks,
                        alignof(AVDOVIDmData)));
}

static int are_valid_coefficients(const int64_t *coefficients, int count, int log2_denominator)
{
    const int64_t limit = (int64_t)MAX_COEFFICIENT << log2_denominator;

    for (int i = 0; i < count; i++)
        if (coefficients[i] < -limit || coefficients[i] > limit)
            return 0;
    return 1;
}

static int is_valid_piece(const AVDOVIReshapingCurve *curve, int piece, int log2_denominator)
{
    if (curve->mapping_idc[piece] == AV_DOVI_MAPPING_POLYNOMIAL)
        return curve->poly_order[piece] >= 1 && curve->poly_order[piece] <= 2 &&
               are_valid_coefficients(curve->poly_coef[piece], curve->poly_order[piece] + 1,
                                      log2_denominator);
    if (curve->mapping_idc[piece] != AV_DOVI_MAPPING_MMR || curve->mmr_order[piece] < 1 ||
        curve->mmr_order[piece] > 3)
        return 0;
    for (int order = 0; order < curve->mmr_order[piece]; order++)
        if (!are_valid_coefficients(curve->mmr_coef[piece][order], 7, log2_denominator))
            return 0;
    return are_valid_coefficients(&curve->mmr_constant[piece], 1, log2_denominator);
}

static int is_valid_curve(const AVDOVIReshapingCurve *curve, const AVDOVIRpuDataHeader *header)
{
    const int last = curve->num_pivots - 1;

    if (last < 1 || last > AV_DOVI_MAX_PIECES || curve->pivots[last] >> header->bl_bit_depth ||
        curve->pivots[0] == curve->pivots[last])
        return 0;
    for (int piece = 0; piece < last; piece++)
        if (curve->pivots[piece] > curve->pivots[piece + 1] ||
            !is_valid_piece(curve, piece, header->coef_log2_denom))
            return 0;
    return 1;
}

static int are_valid_entries(const AVRational *entries, int count)
{
    for (int i = 0; i < count; i++)
        if (entries[i].den <= 0 || fabs(av_q2d(entries[i])) > MAX_MATRIX_ENTRY)
            return 0;
    return 1;
}

static int is_valid_matrix(const AVRational *m)
{
    double determinant = 0;

    if (!are_valid_entries(m, 9))
        return 0;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;

        determinant +=
            av_q2d(m[i]) * (av_q2d(m[3 + j]) * av_q2d(m[6 + k]) - av_q2d(m[3 + k]) * av_q2d(m[6 + j]));
    }
    return fabs(determinant) > 1e-6;
}

const char *ff_sharpfin_dolby_fault(const AVFrameSideData *side_data)
{
    const AVDOVIMetadata *metadata = (const AVDOVIMetadata *)side_data->data;

    if (!has_valid_layout(metadata, side_data->size))
        return "layout";

    const AVDOVIRpuDataHeader *header = av_dovi_get_header(metadata);
    const AVDOVIColorMetadata *color = av_dovi_get_color(metadata);

    if (header->bl_bit_depth < 8 || header->bl_bit_depth > 16 || header->coef_log2_denom > 32)
        return "header";
    for (int i = 0; i < 3; i++)
        if (!is_valid_curve(&av_dovi_get_mapping(metadata)->curves[i], header))
            return "reshaping curve";
    if (!is_valid_matrix(color->ycc_to_rgb_matrix) || !is_valid_matrix(color->rgb_to_lms_matrix) ||
        !are_valid_entries(color->ycc_to_rgb_offset, 3))
        return "color matrix";
    return NULL;
}
