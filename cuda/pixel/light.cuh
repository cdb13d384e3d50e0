/*
 * Between a pixel's R'G'B' and its light.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_LIGHT_CUH
#define AVFILTER_CUDA_PIXEL_LIGHT_CUH

#include "libavfilter/cuda/curves.cuh"
#include "libavfilter/cuda/pixel/cell.cuh"

constexpr float PQ_PEAK = 10000 / SHARPFIN_WHITE_NITS, HLG_PEAK = 1000 / SHARPFIN_WHITE_NITS,
                HLG_GAMMA = 1.2f;

/* The signal of black, on an HLG display of 1000 nits whose own black is a thousandth of SDR white. */
constexpr float HLG_LIFT = 0.050121f;

/* A fourth column is added. */
template <int COLUMNS> DEVICE float dot(const float (&row)[COLUMNS], float r, float g, float b)
{
    return row[2] * b + (row[1] * g + (COLUMNS == 4 ? row[0] * r + row[COLUMNS - 1] : row[0] * r));
}

DEVICE float dot_saturate(const float (&row)[4], float r, float g, float b)
{
    return fma_saturate(row[2], b, row[1] * g + (row[0] * r + row[3]));
}

template <int COLUMNS> DEVICE void transform(float *rgb, const float (&matrix)[3][COLUMNS])
{
    const float r = rgb[0], g = rgb[1], b = rgb[2];

    FOR_EACH (i, 3)
        rgb[i] = dot(matrix[i], r, g, b);
}

/* For a matrix whose rows sum to 1. In this form it leaves grey exactly as it is. */
DEVICE void transform_keeping_grey(float *rgb, const float (&matrix)[3][3])
{
    const float green = rgb[1], red = rgb[0] - green, blue = rgb[2] - green;

    FOR_EACH (i, 3)
        rgb[i] = matrix[i][2] * blue + (matrix[i][0] * red + green);
}

/* Raises the luminance of BT.2020 light to a power, and keeps its colour. */
DEVICE void raise_luminance(float *rgb, float exponent, float gain)
{
    const float luminance = 0.2627f * rgb[0] + 0.6780f * rgb[1] + 0.0593f * rgb[2];

    gain *= power(float_max(luminance, 1e-12f), exponent - 1);
    FOR_EACH (i, 3)
        rgb[i] *= gain;
}

/* The functions below take COUNT pixels as rgb[component][pixel], so that they branch once for all of them.
 */

template <int COUNT> DEVICE void update_pixels(float (*rgb)[COUNT], const auto &update)
{
    FOR_EACH (i, COUNT) {
        float pixel[3] = { rgb[0][i], rgb[1][i], rgb[2][i] };

        update(pixel);
        FOR_EACH (c, 3)
            rgb[c][i] = pixel[c];
    }
}

template <int COUNT> DEVICE void map_components(float (*rgb)[COUNT], const auto &map)
{
    FOR_EACH (i, 3 * COUNT)
        rgb[i % 3][i / 3] = map(rgb[i % 3][i / 3]);
}

/* The signals must be within 0..1. */
template <int COUNT> DEVICE void decode(float (*rgb)[COUNT], const SharpfinDecodeArgs &args)
{
    if (args.transfer.curve == SHARPFIN_CURVE_PQ) {
        map_components(rgb, [](float x) INLINED { return pq_to_linear<false>(x) * PQ_PEAK; });
    } else if (args.transfer.curve == SHARPFIN_CURVE_HLG) {
        map_components(rgb,
                       [](float x) INLINED { return hlg_to_linear<false>(HLG_LIFT + (1 - HLG_LIFT) * x); });
    } else if (args.transfer.curve == SHARPFIN_CURVE_SRGB) {
        map_components(rgb, [](float x) INLINED { return srgb_to_linear(x); });
    } else if (args.transfer.curve == SHARPFIN_CURVE_LOG) {
        map_components(rgb, [&](float x) INLINED { return fast_exp2((x - 1) * args.transfer.power); });
    } else {
        map_components(rgb, [&](float x) INLINED { return power(x, args.transfer.power); });
    }
    if (args.has_matrix) {
        update_pixels(rgb, [&](float *pixel) INLINED { transform(pixel, args.matrix); });
        map_components(rgb, [](float x) INLINED { return float_max(x, 0); });
    }
    if (args.transfer.curve == SHARPFIN_CURVE_HLG)
        update_pixels(rgb, [](float *pixel) INLINED { raise_luminance(pixel, HLG_GAMMA, HLG_PEAK); });
}

/* Takes light from 0 to 1, in units of the curve's own peak. */
template <int COUNT> DEVICE void encode(float (*rgb)[COUNT], const SharpfinTransferArgs &transfer)
{
    if (transfer.curve == SHARPFIN_CURVE_PQ) {
        map_components(rgb, [](float x) INLINED { return pq_from_linear<false>(x); });
    } else if (transfer.curve == SHARPFIN_CURVE_HLG) {
        update_pixels(rgb, [](float *pixel) INLINED { raise_luminance(pixel, 1 / HLG_GAMMA, 1); });
        map_components(rgb, [](float x) INLINED {
            return fma_saturate(hlg_from_linear<false>(x), 1 / (1 - HLG_LIFT), -HLG_LIFT / (1 - HLG_LIFT));
        });
    } else if (transfer.curve == SHARPFIN_CURVE_SRGB) {
        map_components(rgb, [](float x) INLINED { return srgb_from_linear(x); });
    } else if (transfer.curve == SHARPFIN_CURVE_LOG) {
        const float gain = fast_reciprocal(transfer.power);

        map_components(rgb, [&](float x) INLINED { return fma_saturate(fast_log2(x), gain, 1); });
    } else {
        const float exponent = fast_reciprocal(transfer.power);

        map_components(rgb, [&](float x) INLINED { return power(x, exponent); });
    }
}

#endif /* AVFILTER_CUDA_PIXEL_LIGHT_CUH */
