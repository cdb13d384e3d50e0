/*
 * Transfer curves, between a signal and linear light, both 0 at black and 1 at white.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_CURVES_CUH
#define AVFILTER_CUDA_CURVES_CUH

#include "libavfilter/cuda/args.h"
#include "libavfilter/cuda/ptx.cuh"

/* SMPTE ST 2084 */
constexpr float PQ_M1 = 2610 / 16384.f, PQ_M2 = 2523 / 32.f;
constexpr float PQ_C1 = 107 / 128.f, PQ_C2 = 2413 / 128.f, PQ_C3 = 2392 / 128.f;

/* ITU-R BT.2100 */
constexpr float HLG_A = 0.17883277f, HLG_B = 0.28466892f, HLG_C = 0.55991073f;
constexpr float LN_2 = 0.69314718f;

DEVICE float power(float x, float exponent)
{
    return fast_exp2(fast_log2(x) * exponent);
}

/* With SIGNED, a curve is extended to negative x as an odd function. */
template <bool SIGNED> DEVICE float get_magnitude(float x)
{
    return SIGNED ? float_abs(x) : x;
}

template <bool SIGNED> DEVICE float copy_sign(float magnitude, float x)
{
    return SIGNED ? bits_float(float_bits(magnitude) | (float_bits(x) & 0x80000000)) : magnitude;
}

DEVICE float srgb_to_linear(float x)
{
    const float curved = power(x * (1 / 1.055f) + 0.055f / 1.055f, 2.4f);
    return x <= 0.04045f ? x * (1 / SHARPFIN_SRGB_TOE_SLOPE) : curved;
}

/* The signal comes times gain plus bias, which costs nothing more. */
DEVICE float srgb_from_linear(float x, float gain = 1, float bias = 0)
{
    const float curved = power(x, 1 / 2.4f) * (1.055f * gain) + (bias - 0.055f * gain);
    return x <= 0.0031308f ? x * (SHARPFIN_SRGB_TOE_SLOPE * gain) + bias : curved;
}

/* The camera's curve of ITU-R BT.2020. */
constexpr float BT2020_ALPHA = 1.0992968f, BT2020_BETA = 0.01805397f;

DEVICE float bt2020_to_linear(float x)
{
    const float curved = power(x * (1 / BT2020_ALPHA) + (1 - 1 / BT2020_ALPHA), 1 / 0.45f);
    return x < 4.5f * BT2020_BETA ? x * (1 / 4.5f) : curved;
}

DEVICE float bt2020_from_linear(float x)
{
    const float curved = power(x, 0.45f) * BT2020_ALPHA + (1 - BT2020_ALPHA);
    return x < BT2020_BETA ? x * 4.5f : curved;
}

template <bool SIGNED = true> DEVICE float pq_to_linear(float x)
{
    const float p = power(get_magnitude<SIGNED>(x), 1 / PQ_M2);
    return copy_sign<SIGNED>(power(float_max(p - PQ_C1, 0) * fast_reciprocal(PQ_C2 - PQ_C3 * p), 1 / PQ_M1),
                             x);
}

template <bool SIGNED = true> DEVICE float pq_from_linear(float x)
{
    const float p = power(get_magnitude<SIGNED>(x), PQ_M1);
    return copy_sign<SIGNED>(power((PQ_C1 + PQ_C2 * p) * fast_reciprocal(1 + PQ_C3 * p), PQ_M2), x);
}

template <bool SIGNED = true> DEVICE float hlg_to_linear(float x)
{
    const float e = get_magnitude<SIGNED>(x);
    const float curved = (fast_exp2((e - HLG_C) * (1 / (HLG_A * LN_2))) + HLG_B) * (1 / 12.f);
    return copy_sign<SIGNED>(e <= 0.5f ? e * e * (1 / 3.f) : curved, x);
}

template <bool SIGNED = true> DEVICE float hlg_from_linear(float x)
{
    const float e = get_magnitude<SIGNED>(x);
    const float curved = fast_log2(12 * e - HLG_B) * (HLG_A * LN_2) + HLG_C, root = fast_sqrt(3 * e);
    return copy_sign<SIGNED>(e <= 1 / 12.f ? root : curved, x);
}

#endif /* AVFILTER_CUDA_CURVES_CUH */
