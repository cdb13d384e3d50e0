/*
 * Tone mapping. Most of it is done once, for a table of light that is indexed by R'G'B'. The shoulder and the
 * encoding bend too sharply to interpolate, and are done for each pixel.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_TONE_CUH
#define AVFILTER_CUDA_PIXEL_TONE_CUH

#include "libavfilter/cuda/pixel/light.cuh"

/* Tetrahedral interpolation, which makes grays from grays alone. The signals must be within 0..1. */
DEVICE void look_up(float *rgb, u64 table, u32 side)
{
    constexpr float INTEGERS = 1 << 23;
    /* A little short, so that white is still inside the last cube. */
    const float scale = (side - 1) * (1 - 0x1p-20f);
    const u32 strides[3] = { 1, side, side * side };
    const u32 diagonal = strides[0] + strides[1] + strides[2];
    const u32 faces[3] = { strides[1] + strides[2], strides[0] + strides[2], strides[0] + strides[1] };
    u32 corner = -0x4b000000 * diagonal; // takes away the bits of INTEGERS
    float f[3];

    FOR_EACH (i, 3) {
        const float whole = fma_rounding_down(rgb[i], scale, INTEGERS);

        f[i] = rgb[i] * scale + (INTEGERS - whole);
        corner += float_bits(whole) * strides[i];
    }

    const float larger = float_max(f[0], f[1]), smaller = float_min(f[0], f[1]);
    const float most = float_max(larger, f[2]), least = float_min(smaller, f[2]),
                middle = float_clamp(f[2], smaller, larger);
    const float weights[4] = { 1 - most, most - middle, middle - least, least };
    const u64 origin = get_element<SHARPFIN_TABLE_ENTRY_BYTES>(table, corner);
    const u32 offsets[4] = { 0,
                             f[0] == most   ? strides[0]
                             : f[1] == most ? strides[1]
                                            : strides[2],
                             f[2] == least   ? faces[2]
                             : f[1] == least ? faces[1]
                                             : faces[0],
                             diagonal };
    FOR_EACH (i, 4) {
        float light[3];

        load_three_halves(light, i ? get_element<SHARPFIN_TABLE_ENTRY_BYTES>(origin, offsets[i]) : origin);
        FOR_EACH (c, 3)
            rgb[c] = i ? rgb[c] + weights[i] * light[c] : weights[i] * light[c];
    }
}

/* Rolls the brightest channel off to 1, and encodes for a BT.1886 display with a contrast of 1000. */
DEVICE void encode_for_display(float *rgb)
{
    constexpr float KNEE = 0.7f, BLACK_SIGNAL = 0.05623413f;
    /* Light above the knee is counted in units of this, so that one saturating FMA finds it. */
    constexpr float EXCESS_UNIT = 64;
    float excess[3];

    FOR_EACH (i, 3)
        excess[i] = fma_saturate(rgb[i], 1 / EXCESS_UNIT, -KNEE / EXCESS_UNIT);

    const float most =
        float_max(float_max(excess[0], excess[1]), float_max(excess[2], (1 - KNEE) / EXCESS_UNIT));
    const float bend = fast_reciprocal(most) * (-1 / EXCESS_UNIT) + 1 / (1 - KNEE);

    FOR_EACH (i, 3) {
        const float light =
            float_min(rgb[i], KNEE) + excess[i] * fast_reciprocal(1 / EXCESS_UNIT + excess[i] * bend);

        /* Negative light gives a NaN, which saturates to 0 as all light below black does. */
        rgb[i] =
            fma_saturate(power(light, 1 / 2.4f), 1 / (1 - BLACK_SIGNAL), -BLACK_SIGNAL / (1 - BLACK_SIGNAL));
    }
}

#endif /* AVFILTER_CUDA_PIXEL_TONE_CUH */
