/*
 * The stages of the network kernel for cards without tensor cores, in floats. A lane makes four channels of
 * some adjacent pixels, so that each weight and each input that it loads is used several times.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_PLAIN_CUH
#define AVFILTER_CUDA_NETWORK_PLAIN_CUH

#include "libavfilter/cuda/network/result.cuh"
#include "libavfilter/cuda/network/window.cuh"

template <int PIXELS> struct Sums {
    float of[PIXELS][4];

    METHOD void start(u64 biases)
    {
        load_global_floats(of[0], biases);
        UNROLLED
        for (int i = 4; i < 4 * PIXELS; i++)
            of[i / 4][i % 4] = of[0][i % 4];
    }

    /* One input, from a pixel left of the first to one right of the last, times row y of its taps. */
    METHOD void add(const float (&input)[PIXELS + 2], u64 taps, int y)
    {
        UNROLLED
        for (int x = 0; x < 3; x++) {
            float weights[4];

            load_global_floats(weights, taps + 16 * (3 * y + x));
            UNROLLED
            for (int i = 0; i < 4 * PIXELS; i++)
                of[i / 4][i % 4] += weights[i % 4] * input[i / 4 + x];
        }
    }

    /* Activates them into a row of a ring, as channels from 4 * group on. */
    template <typename S>
    METHOD void store(const CunnyParams &p, int stage, int row, int pixel, int group) const
    {
        const float high = p.saturating >> stage & 1 ? 1 : CUNNY_HALF_MAX;
        const u32 first = Ring<S>(stage).row(row) + Ring<S>::offset(pixel) +
                          group / 2 * Ring<S>::OCTET_BYTES + group % 2 * 8;

        UNROLLED
        for (int i = 0; i < PIXELS; i++) {
            Half2 pairs[2];

            UNROLLED
            for (int j = 0; j < 2; j++)
                pairs[j] =
                    half2_pack(float_clamp(of[i][2 * j], 0, high), float_clamp(of[i][2 * j + 1], 0, high));
            store_shared<2>(first + 16 * i, pairs);
        }
    }
};

/* The source's samples around a lane's pixels, from 0 to 1. */
template <int PIXELS> struct Surroundings {
    float rows[3][PIXELS + 2];

    template <typename S> METHOD void load(const Window<S> &window, int plane, int row, u32 pixel)
    {
        UNROLLED
        for (int i = 0; i < 3 * (PIXELS + 2); i++) {
            const u32 y = i / (PIXELS + 2), x = i % (PIXELS + 2);
            Half2 pair;

            load_shared<1>(&pair, window.address(plane, row - 1 + y, (pixel + x) / 2));
            rows[y][x] = half2_low(pair >> (pixel + x) % 2 * 16) * window.gain + window.CENTRE * window.gain;
        }
    }

    METHOD void add_to(Sums<PIXELS> &sums, u64 taps) const
    {
        UNROLLED
        for (int y = 0; y < 3; y++)
            sums.add(rows[y], taps, y);
    }

    /* See CUNNY_GATE_GAIN. */
    METHOD float gate(int i) const
    {
        const float own = rows[1][i + 1];

        return saturate(CUNNY_GATE_GAIN * (float_abs(rows[0][i + 1] - own) + float_abs(rows[2][i + 1] - own) +
                                           float_abs(rows[1][i] - own) + float_abs(rows[1][i + 2] - own)));
    }
};

/* A ring holds only one whole row, so each is added to the three rows of sums that it is part of. */
template <typename S, int PIXELS> struct RollingSums {
    Sums<PIXELS> pending[2] = {};

    /* Takes a row of the stage before, and returns the sums of the row above it. */
    METHOD Sums<PIXELS> take(const Strip<S> &strip, int stage, int row, int pixel, u64 group)
    {
        const u32 in = Ring<S>(stage - 1).row(clamp(row, 0, strip.height - 1));
        Sums<PIXELS> sums[3] = { {}, pending[0], pending[1] };
        u32 addresses[PIXELS + 2];

        sums[0].start(group);
        UNROLLED
        for (int i = 0; i < PIXELS + 2; i++)
            addresses[i] = in + Ring<S>::offset(clamp(pixel + i - 1, 0, strip.last));
        KEEP_ROLLED
        for (u32 channel = 0; channel < 8 * S::OCTETS; channel += 2) {
            float inputs[2][PIXELS + 2];

            UNROLLED
            for (int i = 0; i < PIXELS + 2; i++) {
                Half2 pair;

                load_shared<1>(&pair, addresses[i] + (channel / 8 * Ring<S>::OCTET_BYTES + channel % 8 * 2));
                inputs[0][i] = half2_low(pair);
                inputs[1][i] = half2_high(pair);
            }
            UNROLLED
            for (int i = 0; i < 6; i++)
                sums[i % 3].add(inputs[i / 3], group + CUNNY_GROUP_BYTES(channel + i / 3), i % 3);
        }
        pending[0] = sums[0];
        pending[1] = sums[1];
        return sums[2];
    }
};

/* Sums::store() looks up the activation, so these two have no use for the first parameter. */
template <bool, typename S> DEVICE void first_stage(const CunnyParams &p, const Strip<S> &strip)
{
    constexpr int PIXELS = S::TILES / 2;
    const int pixel = lane_index() * PIXELS;
    WindowFiller<S> filler(p, strip.origin, strip.top(0));

    strip.march(0, strip.top(0), strip.bottom(0), [&](int row) INLINED {
        Surroundings<PIXELS> inputs[S::INPUTS];

        UNROLLED
        for (int i = 0; i < S::INPUTS; i++)
            inputs[i].load(filler.window, i, row, pixel);
        filler.advance(row);
        KEEP_ROLLED
        for (int group = 0; group < 2 * S::OCTETS; group++) {
            const u64 weights = p.first_weights + group * CUNNY_GROUP_BYTES(S::INPUTS);
            Sums<PIXELS> sums;

            sums.start(weights);
            UNROLLED
            for (int i = 0; i < S::INPUTS; i++)
                inputs[i].add_to(sums, weights + CUNNY_GROUP_BYTES(i));
            sums.template store<S>(p, 0, row, pixel, group);
        }
    });
}

template <bool, typename S>
DEVICE void hidden_stage(const CunnyParams &p, const Strip<S> &strip, int stage, int warp)
{
    /* A lane has registers for eight pixels. It keeps the sums of any others in local memory. */
    constexpr int GROUPS = 2 * S::SHARE, ALL_PIXELS = S::TILES * S::SHARE,
                  PIXELS = ALL_PIXELS < 8 ? ALL_PIXELS : 8;
    const int group = warp * GROUPS + lane_index() % GROUPS;
    const u64 weights = p.hidden_weights + group * CUNNY_GROUP_BYTES(8 * S::OCTETS);
    RollingSums<S, PIXELS> sums[ALL_PIXELS / PIXELS];

    strip.march(stage, strip.top(stage) - 1, strip.bottom(stage) + 1, [&](int row) INLINED {
        KEEP_ROLLED
        for (int part = 0; part < ALL_PIXELS / PIXELS; part++) {
            const int pixel = (part * 32 + lane_index()) / GROUPS * PIXELS;
            const Sums<PIXELS> done = sums[part].take(strip, stage, row, pixel, weights);

            if (row > strip.top(stage))
                done.template store<S>(p, stage, row - 1, pixel, group % (2 * S::OCTETS));
        }
    });
}

template <typename S> DEVICE void last_stage(const CunnyParams &p, const Strip<S> &strip, int warp)
{
    constexpr int PIXELS = S::TILES / 2 / S::LAST_WARPS, GROUP_BYTES = CUNNY_GROUP_BYTES(8 * S::OCTETS);
    typedef OutputRows<PIXELS, 1, 1, (S::GUIDES > 0)> Rows;
    const int stage = p.hidden_layers + 1, plane = warp / S::LAST_WARPS;
    const int pixel = (warp % S::LAST_WARPS * 32 + lane_index()) * PIXELS, x = strip.origin + pixel;
    const Window<S> window(p);
    Rows outputs[2] = { Rows(p.destination, plane, strip.out, x, 0),
                        Rows(p.destination, plane, strip.out, x, 1) };
    RollingSums<S, PIXELS> sums;

    strip.march(stage, strip.out.top - 1, strip.out.bottom + 1, [&](int row) INLINED {
        const Sums<PIXELS> residuals =
            sums.take(strip, stage, row, pixel, p.last_weights + plane * GROUP_BYTES);
        Surroundings<PIXELS> source;
        Sums<PIXELS> interpolated = {};

        if (row <= strip.out.top)
            return;
        source.load(window, S::GUIDES + plane, row - 1, pixel);
        source.add_to(interpolated, p.last_weights + S::PLANES * GROUP_BYTES);
        UNROLLED
        for (int dy = 0; dy < 2; dy++) {
            float values[2 * PIXELS], base[2 * PIXELS];

            UNROLLED
            for (int i = 0; i < 2 * PIXELS; i++) {
                values[i] = residuals.of[i / 2][2 * dy + i % 2] * (S::GUIDES ? source.gate(i / 2) : 1);
                base[i] = interpolated.of[i / 2][2 * dy + i % 2];
            }
            add_residuals<S, 2 * PIXELS>(values, p, base, 1);
            outputs[dy].store(&values);
        }
    });
}

#endif /* AVFILTER_CUDA_NETWORK_PLAIN_CUH */
