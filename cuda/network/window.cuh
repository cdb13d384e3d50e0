/*
 * The source's samples on their way from device memory to the first and the last layer.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_WINDOW_CUH
#define AVFILTER_CUDA_NETWORK_WINDOW_CUH

#include "libavfilter/cuda/network/strip.cuh"

/*
 * Recent rows of the source, a pixel wider than the strip on each side, as halves in shared memory. A
 * sample's value is gain * (half + CENTRE). Each half is code / nb_codes - CENTRE, which is exact up to 12
 * bits, and the gain, such as 256/255, makes the peak 1.
 */
template <typename S> struct Window {
    static constexpr int LINE_BYTES = CUNNY_LINE_BYTES(S::TILES);
    static constexpr float CENTRE = 0.5f;
    const u32 data;
    const int rows;
    const float nb_codes, gain;

    /* nb_codes is the next power of two above the peak, found by clearing the float's mantissa. */
    METHOD Window(const CunnyParams &p)
        : data(Ring<S>(p.hidden_layers + 1).data), rows(p.window_rows),
          nb_codes(2 * bits_float(float_bits(p.source.peak) & 0x7f800000)),
          gain(nb_codes * fast_reciprocal(p.source.peak))
    {
    }

    /* A line is one row of one input. The guide's come first, and then those of the planes. */
    METHOD u32 address(int input, int y, int word) const
    {
        constexpr CunnyShape SHAPE = S::SHAPE;
        const int first = input < S::GUIDES ? (y & (CUNNY_GUIDE_ROWS - 1)) * S::GUIDES
                                            : CUNNY_WINDOW_LINES(SHAPE, y & (rows - 1)) - S::GUIDES;

        return data + first * LINE_BYTES + 4 * word + input * LINE_BYTES;
    }
};

/*
 * Stage 0 keeps the window filled. To hide latency, it loads each row a tick before it stores it. Each lane
 * takes a pair of samples from every input in each round. That leaves one pair at the end of an input's row,
 * which the lane of that input's number takes.
 */
template <typename S> struct WindowFiller {
    static constexpr int ROUNDS = S::TILES / 4;
    struct Samples {
        u32 pairs[S::INPUTS][ROUNDS][2], end[2];
    };
    const CunnyParams &p;
    const Window<S> window;
    const float scale;
    const u32 code_bits; /* those above and below them in a sample may hold anything */
    u32 columns[S::INPUTS][ROUNDS][2], end_columns[2];
    Samples next;

    /* Readies the rows around row y, which may be read after the next barrier. */
    METHOD WindowFiller(const CunnyParams &p, int origin, int y)
        : p(p), window(p), scale(fast_reciprocal(window.nb_codes * (1 << p.source.shift))),
          code_bits(((u32)window.nb_codes - 1) << p.source.shift)
    {
        Samples first[3];

        UNROLLED
        for (int i = 0; i < 2; i++) {
            UNROLLED
            for (int k = 0; k < S::INPUTS * ROUNDS; k++)
                columns[k / ROUNDS][k % ROUNDS][i] =
                    column_offset(k / ROUNDS, origin + k % ROUNDS * 64 + 2 * lane_index() + i - 1);
            end_columns[i] = column_offset(lane_index(), origin + 16 * S::TILES + i - 1);
        }
        UNROLLED
        for (int i = 0; i < 4; i++)
            load(i < 3 ? first[i] : next, y - 1 + i);
        UNROLLED
        for (int i = 0; i < 3; i++)
            store(first[i], y - 1 + i);
    }

    /* To be called in the tick that computes row y. */
    METHOD void advance(int y)
    {
        store(next, y + 2);
        load(next, y + 3);
    }

    METHOD u32 column_offset(int input, int x) const
    {
        x = clamp(x, 0, p.width - 1);
        if (input >= S::GUIDES)
            return x * p.source.step;
        return clamp(2 * x + input % 2 - p.guide.left, 0, p.guide.width - 1) * p.guide.step;
    }

    METHOD u64 row_address(int input, int y) const
    {
        if (input >= S::GUIDES)
            return p.source.data[input - S::GUIDES] + (long long)y * p.source.pitch[input - S::GUIDES];
        y = ((2 * y + input / 2) >> p.guide.row_shift) - p.guide.top;
        return p.guide.data + (long long)clamp(y, 0, p.guide.height - 1) * p.guide.pitch;
    }

    template <int BYTES> METHOD void load_row(Samples &samples, int y) const
    {
        u64 end_row = 0;

        UNROLLED
        for (int input = 0; input < S::INPUTS; input++) {
            const u64 row = row_address(input, y);
            UNROLLED
            for (int i = 0; i < 2 * ROUNDS; i++)
                samples.pairs[input][i / 2][i % 2] = load_sample(row + columns[input][i / 2][i % 2], BYTES);
            if (lane_index() >= input)
                end_row = row;
        }
        UNROLLED
        for (int i = 0; i < 2; i++)
            samples.end[i] = load_sample(end_row + end_columns[i], BYTES);
    }

    METHOD void load(Samples &samples, int y) const
    {
        if (p.source.bytes == 1)
            load_row<1>(samples, clamp(y, 0, p.height - 1));
        else
            load_row<2>(samples, clamp(y, 0, p.height - 1));
    }

    template <int BYTES> METHOD Half2 centred(const u32 (&pair)[2]) const
    {
#if __CUDA_ARCH__ >= 750
        /* A byte in the low bits of the half 4 adds its 256ths to it. */
        constexpr Half2 FOUR = 0x44004400, FOUR_AND_CENTRE = 0x44804480;

        if (BYTES == 1)
            return half2_sub(permute_bytes(pair[0], pair[1], 0x5410) | FOUR, FOUR_AND_CENTRE);
#endif
        return half2_pack((float)(pair[0] & code_bits) * scale - window.CENTRE,
                          (float)(pair[1] & code_bits) * scale - window.CENTRE);
    }

    template <int BYTES> METHOD void store_row(const Samples &samples, int y) const
    {
        const Half2 end = centred<BYTES>(samples.end);

        UNROLLED
        for (int i = 0; i < S::INPUTS * ROUNDS; i++) {
            const Half2 pair = centred<BYTES>(samples.pairs[i / ROUNDS][i % ROUNDS]);
            store_shared<1>(window.address(i / ROUNDS, y, i % ROUNDS * 32 + lane_index()), &pair);
        }
        if (lane_index() < S::INPUTS)
            store_shared<1>(window.address(lane_index(), y, 8 * S::TILES), &end);
    }

    METHOD void store(const Samples &samples, int y) const
    {
        if (p.source.bytes == 1)
            store_row<1>(samples, y);
        else
            store_row<2>(samples, y);
    }
};

#endif /* AVFILTER_CUDA_NETWORK_WINDOW_CUH */
