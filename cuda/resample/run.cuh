/*
 * Multiplies a tile's run of weights by a group of lines, with tensor cores or without.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Either way a thread ends with the sums of two outputs, for Sums::THREAD_LINES adjacent lines. A Run says
 * which outputs those are, and where in the group's lines the thread begins to read.
 */

#ifndef AVFILTER_CUDA_RESAMPLE_RUN_CUH
#define AVFILTER_CUDA_RESAMPLE_RUN_CUH

#include "libavfilter/cuda/mma.cuh"
#include "libavfilter/cuda/resample/operand.cuh"

/* Bytes from a line to the next, and to the one after that. */
struct Pitches {
    u32 line, pair;
};

#if __CUDA_ARCH__ >= 750
template <typename Reader, typename Sums, bool HOLDS_WEIGHTS> struct Run {
    /* Fragments that are unrolled, with their weights in registers. Three cover ratios up to 2:1. */
    static constexpr int HELD = HOLDS_WEIGHTS && !SHARPFIN_PRECISE ? 3 : 0;
    static constexpr int OUTPUT_STEP = 8, LIGHTS = Reader::LIGHTS, CHANNELS = Reader::CHANNELS;
    const u32 weights_address;
    const int nb_fragments;
    Half2 held[HELD + 1][PARTS][4];

    DEVICE u32 first_output()
    {
        return lane_id() / 4;
    }

    DEVICE u32 first_line()
    {
        return lane_id() / 8 * Sums::THREAD_LINES + lane_id() / 4 % 2;
    }

    DEVICE u32 first_input()
    {
        return lane_id() % 4 * 4;
    }

    METHOD Run(u32 weights, int nb_fragments)
        : weights_address(weights + lane_id() * 16), nb_fragments(nb_fragments)
    {
#pragma unroll
        for (int fragment = 0; fragment < HELD; fragment++)
            load_weights(held[fragment], fragment && fragment < nb_fragments ? fragment : 0);
    }

    METHOD void load_weights(Half2 (*weights)[4], int fragment) const
    {
#pragma unroll
        for (int i = 0; i < PARTS; i++)
            load_shared<4>(weights[i], weights_address + (fragment * PARTS + i) * SHARPFIN_FRAGMENT_BYTES);
    }

    DEVICE void accumulate(float *sums, const Half2 (*weights)[4], const Quad inputs)
    {
        if constexpr (SHARPFIN_PRECISE) {
            /* Tensor cores truncate, which would add up to a 16-bit code over a long run of fragments. */
            float fragment[4] = {};
            mma_16x8x16(fragment, weights[1], inputs[0], fragment);
            mma_16x8x16(fragment, weights[0], inputs[1], fragment);
            mma_16x8x16(fragment, weights[0], inputs[0], fragment);
#pragma unroll
            for (int i = 0; i < 4; i++)
                sums[i] += fragment[i];
        } else {
            mma_16x8x16(sums, weights[0], inputs[0], sums);
        }
    }

    DEVICE void add_fragment(Sums &sums, const Reader &read, const Half2 (*weights)[4], u32 address,
                             u32 pair_pitch)
    {
#pragma unroll
        for (int pair = 0; pair < Sums::THREAD_LINES / 2; pair++) {
            Operand<LIGHTS> operands[CHANNELS];
            read(operands, address + pair * pair_pitch);
#pragma unroll
            for (int i = 0; i < LIGHTS * CHANNELS; i++) {
                const int light = i % LIGHTS, channel = i / LIGHTS;
                if (Sums::exists(light, channel))
                    accumulate(sums.of[light][pair * CHANNELS + channel], weights,
                               operands[channel].quads[light]);
            }
        }
    }

    METHOD void add_to(Sums &sums, const Reader &read, u32 address, Pitches pitches)
    {
        constexpr int TILE_BYTES = SHARPFIN_TILE * Reader::PIXEL_BYTES;

#pragma unroll
        for (int fragment = 0; fragment < HELD; fragment++)
            if (!fragment || fragment < nb_fragments)
                add_fragment(sums, read, held[fragment], address + fragment * TILE_BYTES, pitches.pair);
        KEEP_ROLLED
        for (int fragment = HELD; fragment < nb_fragments; fragment++) {
            load_weights(held[HELD], fragment);
            add_fragment(sums, read, held[HELD], address + fragment * TILE_BYTES, pitches.pair);
        }
    }
};
#else
/*
 * A thread's outputs are adjacent, so that they share most inputs. It reads those four at a time, and skips
 * the quads at either end of the run where both have only zeros.
 */
template <typename Reader, typename Sums, bool> struct Run {
    static constexpr int OUTPUT_STEP = 1, LIGHTS = Reader::LIGHTS, CHANNELS = Reader::CHANNELS;
    const u32 weights_address;
    int first_quad = 0, end_quad;

    DEVICE u32 first_output()
    {
        return lane_id() / 4 * 2;
    }

    DEVICE u32 first_line()
    {
        return lane_id() % 4 * Sums::THREAD_LINES;
    }

    DEVICE u32 first_input()
    {
        return 0;
    }

    /* Weights lie as tensor cores want them: see fragment_index() on the host. */
    METHOD Run(u32 weights, int nb_fragments)
        : weights_address(weights + first_output() % 8 * 64 + first_output() / 8 * 4),
          end_quad(4 * nb_fragments)
    {
        KEEP_ROLLED
        while (first_quad < end_quad && is_empty(first_quad))
            first_quad++;
        KEEP_ROLLED
        while (first_quad < end_quad && is_empty(end_quad - 1))
            end_quad--;
    }

    METHOD void load_weights(Half2 (*weights)[PARTS][2], u32 quad) const
    {
        const u32 address = weights_address + quad / 4 * PARTS * SHARPFIN_FRAGMENT_BYTES + quad % 4 * 16;

#pragma unroll
        for (int i = 0; i < 4 * PARTS; i++) {
            const int pair = i % 2, output = i / 2 % 2, part = i / 4;
            load_shared<1>(&weights[output][part][pair],
                           address + part * SHARPFIN_FRAGMENT_BYTES + output * 64 + pair * 8);
        }
    }

    /* A weight whose high part is zero has no low part. */
    METHOD bool is_empty(int quad) const
    {
        Half2 weights[2][PARTS][2];

        load_weights(weights, quad);
        return !(weights[0][0][0] | weights[0][0][1] | weights[1][0][0] | weights[1][0][1]);
    }

    DEVICE void accumulate(float &sum, const Quad weights, const Quad inputs)
    {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            sum += weights[0][i].low * inputs[0][i].low;
            sum += weights[0][i].high * inputs[0][i].high;
        }
    }

    METHOD void add_to(Sums &sums, const Reader &read, u32 address, Pitches pitches) const
    {
        KEEP_ROLLED
        for (int quad = first_quad; quad < end_quad; quad++) {
            const u32 first = address + quad * 4 * Reader::PIXEL_BYTES;
            Half2 halves[2][PARTS][2];
            Quad weights[2];

            load_weights(halves, quad);
            join_halves(weights[0], halves[0]);
            join_halves(weights[1], halves[1]);
#pragma unroll
            for (int line = 0; line < Sums::THREAD_LINES; line++) {
                Operand<LIGHTS> operands[CHANNELS];
                read(operands, first + line / 2 * pitches.pair + line % 2 * pitches.line);
#pragma unroll
                for (int i = 0; i < 2 * LIGHTS * CHANNELS; i++) {
                    const int output = i % 2, light = i / 2 % LIGHTS, channel = i / 2 / LIGHTS;
                    if (Sums::exists(light, channel))
                        accumulate(sums.of[light][line / 2 * CHANNELS + channel][2 * output + line % 2],
                                   weights[output], operands[channel].quads[light]);
                }
            }
        }
    }
};
#endif

#endif /* AVFILTER_CUDA_RESAMPLE_RUN_CUH */
