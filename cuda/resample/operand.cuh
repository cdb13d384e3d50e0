/*
 * The numbers that a product takes: halves for tensor cores, and floats on cards without them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_RESAMPLE_OPERAND_CUH
#define AVFILTER_CUDA_RESAMPLE_OPERAND_CUH

#include "libavfilter/cuda/memory.cuh"
#include "libavfilter/cuda/resample/args.h"

/* The precise kernel stores each number as a half and the half that its rounding left over. */
constexpr int PARTS = SHARPFIN_PRECISE ? 2 : 1;

template <int COUNT> DEVICE void split_in_halves(Half2 (*parts)[COUNT / 2], const float *x)
{
#pragma unroll
    for (int i = 0; i < COUNT / 2; i++) {
        const Half2 high = parts[0][i] = half2_pack(x[2 * i], x[2 * i + 1]);
        if constexpr (SHARPFIN_PRECISE)
            parts[1][i] = half2_pack(x[2 * i] - half2_low(high), x[2 * i + 1] - half2_high(high));
    }
}

/* A line between the products has a word for each light, for each pair of rows. Each part has a sheet of
 * them. */
template <int LIGHTS, int ROWS> DEVICE void store_halves(u32 address, int sheet_bytes, const float (*x)[ROWS])
{
    constexpr int WORDS = LIGHTS * ROWS / 2, AT_ONCE = WORDS < 4 ? WORDS : 4;
    Half2 parts[LIGHTS][PARTS][ROWS / 2], words[WORDS];

#pragma unroll
    for (int light = 0; light < LIGHTS; light++)
        split_in_halves<ROWS>(parts[light], x[light]);
#pragma unroll
    for (int part = 0; part < PARTS; part++) {
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            words[i] = parts[i % LIGHTS][part][i / LIGHTS];
#pragma unroll
        for (int i = 0; i < WORDS; i += AT_ONCE)
            store_shared<AT_ONCE>(address + part * sheet_bytes + 4 * i, words + i);
    }
}

/* A Pair is two numbers, and a Quad is four adjacent inputs of a line. */
#if __CUDA_ARCH__ >= 750
typedef Half2 Pair;
typedef Pair Quad[PARTS][2];

DEVICE Pair pair_both(float x)
{
    return half2_pack(x, x);
}

/* Two codes over 2^24: in the bits of a half, a code is that denormal. */
DEVICE Pair pair_of_codes(u32 codes)
{
    return codes;
}

DEVICE Pair pair_mul(Pair x, Pair y)
{
    return half2_mul(x, y);
}

DEVICE Pair pair_fma(Pair x, Pair y, Pair z)
{
    return half2_fma(x, y, z);
}

DEVICE Pair pair_fma_saturate(Pair x, Pair y, Pair z)
{
    return half2_fma_saturate(x, y, z);
}

DEVICE void set_quad(Quad quad, const float *x)
{
    split_in_halves<4>(quad, x);
}

/* From the exact parts of two numbers: see PARTS. */
DEVICE void set_pair(Quad quad, int index, Pair high, Pair low)
{
    quad[0][index] = high;
    quad[PARTS - 1][index] = low;
}

DEVICE void join_halves(Quad quad, const Half2 (*parts)[2])
{
#pragma unroll
    for (int i = 0; i < 2 * PARTS; i++)
        quad[i / 2][i % 2] = parts[i / 2][i % 2];
}
#else
struct Pair {
    float low, high;
};
typedef Pair Quad[1][2];

DEVICE Pair pair_both(float x)
{
    return { x, x };
}

/* The last bit of the float 0.5 is worth 2^-24, and this is quicker than converting. */
DEVICE Pair pair_of_codes(u32 codes)
{
    return { permute_to_float(codes, 0x3f000000, 0x7410) - 0.5f,
             permute_to_float(codes, 0x3f000000, 0x7432) - 0.5f };
}

DEVICE Pair pair_mul(Pair x, Pair y)
{
    return { x.low * y.low, x.high * y.high };
}

DEVICE Pair pair_fma(Pair x, Pair y, Pair z)
{
    return { x.low * y.low + z.low, x.high * y.high + z.high };
}

DEVICE Pair pair_fma_saturate(Pair x, Pair y, Pair z)
{
    return { fma_saturate(x.low, y.low, z.low), fma_saturate(x.high, y.high, z.high) };
}

DEVICE void set_quad(Quad quad, const float *x)
{
    quad[0][0] = { x[0], x[1] };
    quad[0][1] = { x[2], x[3] };
}

DEVICE void set_pair(Quad quad, int index, Pair high, Pair low)
{
    quad[0][index] = { high.low + low.low, high.high + low.high };
}

DEVICE void join_halves(Quad quad, const Half2 (*parts)[2])
{
#pragma unroll
    for (int i = 0; i < 2; i++) {
        quad[0][i] = { half2_low(parts[0][i]), half2_high(parts[0][i]) };
        if constexpr (SHARPFIN_PRECISE) {
            quad[0][i].low += half2_low(parts[1][i]);
            quad[0][i].high += half2_high(parts[1][i]);
        }
    }
}
#endif

/* Light 0 is gamma light, and light 1, if there is one, is linear. */
template <int LIGHTS> struct Operand {
    Quad quads[LIGHTS];
};

/* Reads what the product along x wrote. */
template <int NB_LIGHTS> struct HalfReader {
    static constexpr int LIGHTS = NB_LIGHTS, CHANNELS = 1, PIXEL_BYTES = 2 * LIGHTS;
    static constexpr bool LIGHTWEIGHT = true, MIXES = false, PADDED = false;
    int sheet_bytes;

    METHOD void operator()(Operand<LIGHTS> *operand, u32 address) const
    {
        Half2 words[2 * LIGHTS], parts[LIGHTS][PARTS][2];

#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            load_shared<2 * LIGHTS>(words, address + part * sheet_bytes);
#pragma unroll
            for (int i = 0; i < 2 * LIGHTS; i++)
                parts[i % LIGHTS][part][i / LIGHTS] = words[i];
        }
#pragma unroll
        for (int light = 0; light < LIGHTS; light++)
            join_halves(operand->quads[light], parts[light]);
    }
};

#endif /* AVFILTER_CUDA_RESAMPLE_OPERAND_CUH */
