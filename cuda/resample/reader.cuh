/*
 * From staged samples to the operands of the product along x. Linear light and weighing by alpha begin here.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_RESAMPLE_READER_CUH
#define AVFILTER_CUDA_RESAMPLE_READER_CUH

#include "libavfilter/cuda/curves.cuh"
#include "libavfilter/cuda/resample/product.cuh"

template <int... READERS> constexpr int ALL_BITS = (READERS | ...);
constexpr bool HAS_ALPHA = ALL_BITS<SHARPFIN_READERS> & SHARPFIN_READ_PREMULTIPLY;
constexpr bool HAS_LINEAR = ALL_BITS<SHARPFIN_READERS> & SHARPFIN_READ_LINEAR;
constexpr bool HAS_RGB = ALL_BITS<SHARPFIN_READERS> & SHARPFIN_READ_4_CHANNELS;
constexpr bool HAS_SUCCESSORS = ALL_BITS<SHARPFIN_READERS> & SHARPFIN_READ_MIX && !HAS_RGB;

template <int COUNT, typename Curve> DEVICE void apply_curve(float *x, Curve curve)
{
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        x[i] = curve(x[i]);
}

/* Only the precise kernel has the range for PQ and HLG. */
template <int COUNT> DEVICE void to_linear(float *x, int curve)
{
    if (!SHARPFIN_PRECISE || curve == SHARPFIN_CURVE_SRGB)
        apply_curve<COUNT>(x, [](float x) INLINED { return srgb_to_linear(x); });
    else if (curve == SHARPFIN_CURVE_PQ)
        apply_curve<COUNT>(x, [](float x) INLINED { return pq_to_linear(x); });
    else
        apply_curve<COUNT>(x, [](float x) INLINED { return hlg_to_linear(x); });
}

/* To fractions of the largest output code. */
template <int COUNT> DEVICE void from_linear(float *x, const SharpfinLightArgs &light)
{
    const float gain = light.output_scale, bias = light.output_bias;

    if (!SHARPFIN_PRECISE || light.curve == SHARPFIN_CURVE_SRGB)
        apply_curve<COUNT>(x, [=](float x) INLINED { return srgb_from_linear(x, gain, bias); });
    else if (light.curve == SHARPFIN_CURVE_PQ)
        apply_curve<COUNT>(x, [=](float x) INLINED { return pq_from_linear(x) * gain + bias; });
    else
        apply_curve<COUNT>(x, [=](float x) INLINED { return hlg_from_linear(x) * gain + bias; });
}

/* Put in the low bits of 2^23, a code is added to it, which is quicker than converting. */
DEVICE float code_as_float(const u32 *pairs, int i)
{
    return permute_to_float(pairs[i / 2], 0x4b000000, i % 2 ? 0x7432 : 0x7410) - (1 << 23);
}

/* Reads four staged pixels, and makes an operand of each channel. */
template <int READER> struct SampleReader {
    static constexpr bool LINEAR = READER & SHARPFIN_READ_LINEAR;
    static constexpr bool PREMULTIPLY = READER & SHARPFIN_READ_PREMULTIPLY;
    static constexpr bool MIXES = READER & SHARPFIN_READ_MIX;
    static constexpr int BYTES = READER & SHARPFIN_READ_WIDE ? 2 : 1;
    static constexpr int LIGHTS = LINEAR ? 2 : 1;
    static constexpr int CHANNELS = READER & SHARPFIN_READ_4_CHANNELS   ? 4
                                    : READER & SHARPFIN_READ_2_CHANNELS ? 2
                                                                        : 1;
    static constexpr int PIXEL_BYTES = BYTES * CHANNELS, ALPHA = CHANNELS - 1;
    static constexpr bool PADDED = CHANNELS == 4 && (MIXES || !HAS_ALPHA);
    /* Whether the work for a fragment is so short that the loop around it would count. */
    static constexpr bool LIGHTWEIGHT = (!PREMULTIPLY || CHANNELS == 4) && (BYTES == 1 || !LINEAR);
    /* In half precision alpha is scaled up to this, so that colour times alpha keeps its bits. */
    static constexpr float OPAQUE = 1 << 14;

    const SharpfinLightArgs &light;
    const u32 shift, mask, low_bits, low_mask;
    const float code_scale;
    const Pair low_scale, high_scale;
    const Pair to_512ths = pair_both(1 << 15), alpha_gain = pair_both(OPAQUE * 512 / 255),
               least_alpha = pair_both(OPAQUE / SHARPFIN_ALPHA_LEVELS);
    Pair knee, polynomial[3];

    METHOD SampleReader(const SharpfinLightArgs &light, const SharpfinResampleJob &job)
        : light(light), shift(job.shift), mask(job.mask), low_bits(job.low_bits),
          low_mask(((1 << low_bits) - 1) * 0x10001), code_scale(job.code_scale),
          low_scale(pair_both(code_scale * 0x1p24f)),
          high_scale(pair_both(code_scale * (1 << (24 + low_bits))))
    {
        knee = pair_both(light.knee * (-1 / 512.f));
#pragma unroll
        for (int i = 0; i < 3; i++)
            polynomial[i] = pair_both(light.polynomial[i] * (PREMULTIPLY ? 1 / OPAQUE : 1));
    }

    /* The codes of one channel of pixels 2 * pair and 2 * pair + 1, in the halves of a word. */
    METHOD u32 codes_of(const u32 *words, int channel, int pair) const
    {
        if constexpr (PIXEL_BYTES == 1)
            return permute_bytes(words[0], 0, pair ? 0x4342 : 0x4140);

        /* With its padding cleared, a pixel has the zero that the other bytes need above them. */
        if constexpr (PADDED)
            return permute_bytes(words[2 * pair] & 0xffffff, words[2 * pair + 1], 0x3430 + channel * 0x101);

        const bool second_half = channel * BYTES >= 2;
        const u32 halves = PIXEL_BYTES == 2 ? words[pair]
                                            : permute_bytes(words[2 * pair], words[2 * pair + 1],
                                                            second_half ? 0x7632 : 0x5410);
        return BYTES == 2 ? halves >> shift & mask : permute_bytes(halves, 0, channel % 2 ? 0x4341 : 0x4240);
    }

    /*
     * The linear light holds only what sRGB adds to its straight toe: the toe's share comes from the gamma
     * light afterwards, so that no sample needs a comparison.
     */
    METHOD void convert_in_pairs(Operand<LIGHTS> &operand, int pair, Pair codes, Pair alpha_codes,
                                 bool lit) const
    {
        const Pair alpha = pair_fma(pair_mul(alpha_codes, to_512ths), alpha_gain, least_alpha);

        operand.quads[0][0][pair] = PREMULTIPLY ? pair_mul(codes, alpha) : codes;
        if (LINEAR && lit) {
            const Pair r = pair_fma_saturate(codes, to_512ths, knee);
            const Pair factor = pair_fma(pair_fma(polynomial[2], r, polynomial[1]), r, polynomial[0]);
            operand.quads[LIGHTS - 1][0][pair] =
                pair_mul(pair_mul(PREMULTIPLY ? pair_mul(factor, alpha) : factor, r), r);
        }
    }

    /* A half holds the top 11 bits of a code exactly, and another the rest. */
    METHOD void split_codes(Quad quad, int pair, u32 codes) const
    {
        const Pair high = pair_of_codes(codes >> low_bits & 0x07ff07ff),
                   low = pair_of_codes(codes & low_mask);

        set_pair(quad, pair, pair_mul(high, high_scale), pair_mul(low, low_scale));
    }

    METHOD void convert_in_floats(Operand<LIGHTS> &operand, const u32 *codes, const u32 *alpha_codes,
                                  bool lit) const
    {
        float code[4], alpha[4], x[4];

#pragma unroll
        for (int i = 0; i < 4; i++) {
            code[i] = code_as_float(codes, i);
            alpha[i] = PREMULTIPLY ? float_max(code_as_float(alpha_codes, i) * (1 / 255.f),
                                               1.f / SHARPFIN_ALPHA_LEVELS)
                                   : 1;
            x[i] = code[i] * code_scale * alpha[i];
        }
        if constexpr (SHARPFIN_PRECISE && BYTES == 2) {
            split_codes(operand.quads[0], 0, codes[0]);
            split_codes(operand.quads[0], 1, codes[1]);
        } else if constexpr (SHARPFIN_PRECISE) {
            set_quad(operand.quads[0], x);
        } else {
            operand.quads[0][0][0] = pair_of_codes(codes[0]);
            operand.quads[0][0][1] = pair_of_codes(codes[1]);
        }
        if (!LINEAR || !lit)
            return;

#pragma unroll
        for (int i = 0; i < 4; i++)
            x[i] = code[i] * light.signal_scale + light.signal_bias;
        to_linear<4>(x, light.curve);
#pragma unroll
        for (int i = 0; i < 4 * SHARPFIN_PRECISE; i++)
            x[i] *= SHARPFIN_PRECISE_WHITE * alpha[i];
        set_quad(operand.quads[LIGHTS - 1], x);
    }

    METHOD void operator()(Operand<LIGHTS> *operands, u32 address) const
    {
        u32 words[4];

        load_shared<PIXEL_BYTES>(words, address);
        const u32 alpha[2] = { codes_of(words, ALPHA, 0), codes_of(words, ALPHA, 1) };
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++) {
            /* Alpha is made as white times alpha, so that it is rounded as the colours are. */
            const bool white = PREMULTIPLY && channel == ALPHA, lit = CHANNELS == 1 || channel < ALPHA;
            const u32 codes[2] = { white ? 0x00ff00ff : codes_of(words, channel, 0),
                                   white ? 0x00ff00ff : codes_of(words, channel, 1) };

            if constexpr (SHARPFIN_PRECISE || BYTES == 2) {
                convert_in_floats(operands[channel], codes, alpha, lit);
            } else {
#pragma unroll
                for (int i = 0; i < 2; i++)
                    convert_in_pairs(operands[channel], i, pair_of_codes(codes[i]), pair_of_codes(alpha[i]),
                                     lit);
            }
        }
    }
};

#endif /* AVFILTER_CUDA_RESAMPLE_READER_CUH */
