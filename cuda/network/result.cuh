/*
 * From the last layer's sums to the doubled picture in device memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_RESULT_CUH
#define AVFILTER_CUDA_NETWORK_RESULT_CUH

#include "libavfilter/cuda/network/strip.cuh"

DEVICE float hyperbolic_tangent(float x)
{
    return 1.0f - 2.0f * fast_reciprocal(fast_exp2(2.88539008f /* 2 / ln 2 */ * x) + 1.0f);
}

/* Turns the last layer's sums into the picture. base is the interpolated source, over gain. */
template <typename S, int COUNT>
DEVICE void add_residuals(float *values, const CunnyParams &p, const float *base, float gain)
{
    if (!S::GUIDES && p.tanh_output) {
        UNROLLED
        for (int i = 0; i < COUNT; i++)
            values[i] = hyperbolic_tangent(values[i]);
    }
    UNROLLED
    for (int i = 0; i < COUNT; i++)
        values[i] = fma_saturate(values[i], p.strength, base[i] * gain);
}

/* Writes one of the two output rows of each source row in turn, for COUNT source pixels that are APART. */
template <int COUNT, int APART, int PLANES, bool IS_CHROMA> struct OutputRows {
    const CunnySamples &samples;
    const float peak;
    u64 address;
    long long stride;
    bool inside[COUNT];

    METHOD OutputRows(const CunnySamples &samples, int plane, const CunnyRect &rect, int x, int dy)
        : samples(samples), peak(samples.peak)
    {
        const long long pitch = samples.pitch[plane];

        address = samples.data[plane] + (2 * rect.top + dy) * pitch + 2 * x * samples.step;
        stride = 2 * pitch;
        UNROLLED
        for (int i = 0; i < COUNT; i++)
            inside[i] = x + APART * i >= rect.left && x + APART * i < rect.right;
    }

    /* Adding 2^23 rounds to a whole number, which is then the low bits of the float. */
    METHOD u32 code(float value) const
    {
        return float_bits(value * peak + 0x1p23f);
    }

    template <int BYTES, int STEP = BYTES> METHOD void store_plane(u64 row, const float *values) const
    {
        UNROLLED
        for (int i = 0; i < COUNT; i++) {
            const u32 left = code(values[2 * i]), right = code(values[2 * i + 1]);
            const u32 pair = BYTES == 1 ? permute_bytes(left, right, 0x40)
                                        : permute_bytes(left, right, 0x5410) << samples.shift;
            if (inside[i] && STEP > BYTES) {
                store_sample(row + 2 * APART * STEP * i, left, BYTES);
                store_sample(row + 2 * APART * STEP * i + STEP, right, BYTES);
            } else if (inside[i] && BYTES == 1) {
                store_sample(row + 2 * APART * i, pair, 2);
            } else if (inside[i]) {
                store_global<1>(row + 4 * APART * i, &pair);
            }
        }
    }

    METHOD void store_interleaved(const float *u, const float *v) const
    {
        UNROLLED
        for (int i = 0; i < COUNT; i++) {
            const u32 pixels[2] = { permute_bytes(code(u[2 * i]), code(v[2 * i]), 0x5410),
                                    permute_bytes(code(u[2 * i + 1]), code(v[2 * i + 1]), 0x5410) };
            store_global_if<2>(inside[i], address + 8 * APART * i, pixels);
        }
    }

    /* Chroma goes to scratch of two bytes a sample and no shift, where U and V are interleaved or share a
     * pitch. */
    METHOD void store(const float (*values)[2 * COUNT])
    {
        if (PLANES == 2 && samples.step == 4) {
            store_interleaved(values[0], values[PLANES - 1]);
        } else if (IS_CHROMA && samples.step == 4) {
            store_plane<2, 4>(address, values[0]);
        } else if (!IS_CHROMA && samples.bytes == 1) {
            store_plane<1>(address, values[0]);
        } else {
            store_plane<2>(address, values[0]);
            if (PLANES == 2)
                store_plane<2>(address + (samples.data[1] - samples.data[0]), values[PLANES - 1]);
        }
        address += stride;
    }
};

#endif /* AVFILTER_CUDA_NETWORK_RESULT_CUH */
