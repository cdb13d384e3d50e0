/*
 * The stage that computes a hidden layer, or a share of its channels, from the ring before it.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_HIDDEN_CUH
#define AVFILTER_CUDA_NETWORK_HIDDEN_CUH

#include "libavfilter/cuda/network/tile.cuh"

/*
 * Row m of tile t is pixel m * TILES + t, so tiles t - 1 and t + 1 hold the left and right neighbours of tile
 * t. Each tile is therefore loaded once for all nine taps: it is added to three columns of three rows of
 * sums.
 */
template <typename S> struct RowAccess {
    RingReader<S, S::TILES + 2> in; /* from tile -1 */
    u32 out;

    METHOD RowAccess(const Strip<S> &strip, int stage, int first_octet)
        : in(strip, stage, [](int m, int i) INLINED { return m * S::TILES + i - 1; }),
          out(Ring<S>(stage).row(strip.top(stage) - 2) + Ring<S>::offset(lane_index() / 4 * S::TILES) +
              first_octet * Ring<S>::OCTET_BYTES)
    {
    }

    METHOD Tile<S::OCTETS> load(int t) const
    {
        return in.load(t + 1);
    }

    METHOD void store(int t, int half, const Half2 (&results)[S::SHARE]) const
    {
        store_results<S>(out + 16 * t + half * Ring<S>::offset(8 * S::TILES), results);
    }

    METHOD void leave(int row)
    {
        in.leave(row);
        out += Ring<S>::stride(row - 1);
    }
};

/*
 * Winograd's F(2, 3) along the row: two pixels take four products where they would take six. Sums are in half
 * precision, which takes half the registers and doubles a GeForce's matrix rate.
 */
template <typename S, bool SATURATES> struct HalfConvolution {
    u32 weights[3][4][S::SHARE][S::OCTETS], bias[S::SHARE][2];
    Half2 pending[S::TILES / 2][4][2][S::SHARE][2] = {};

    typedef Tile<S::OCTETS> Pixels;

    /* Adds one of the four terms, a + sign * b, to three output rows. That completes done, the oldest. */
    METHOD void add_term(Half2 (&done)[S::SHARE][2], int t, int term, const Pixels &a, int sign,
                         const Pixels &b)
    {
        auto &sums = pending[t / 2][term];
        Pixels tile;

        UNROLLED
        for (int i = 0; i < 2 * S::OCTETS; i++)
            tile.words[i] = sign > 0 ? half2_add(a.words[i], b.words[i]) : half2_sub(a.words[i], b.words[i]);
        UNROLLED
        for (int o = 0; o < S::SHARE; o++) {
            /* Both output pixels add term 1, so the bias goes there. */
            const Half2 start[2] = { term == 1 ? bias[o][0] : 0, term == 1 ? bias[o][1] : 0 };
            multiply_add(done[o], tile, weights[2][term][o], sums[1][o]);
            multiply_add(sums[1][o], tile, weights[1][term][o], sums[0][o]);
            multiply_add(sums[0][o], tile, weights[0][term][o], start);
        }
    }

    METHOD void take_row(const RowAccess<S> &rows)
    {
        /*
         * The compiler cannot move a load above a store, so the next pair of tiles is loaded before this
         * pair's results are stored. With two octets there are no registers to spare for that.
         */
        constexpr bool EARLY = S::OCTETS != 2;
        Pixels left = rows.load(-1), even = rows.load(0), odd, right;
        auto load_pair = [&](int t) INLINED {
            odd = rows.load(t + 1);
            right = rows.load(t + 2);
        };

        UNROLLED
        for (int t = 0; t < S::TILES; t += 2) {
            Half2 m[4][S::SHARE][2];

            if (!EARLY || t == 0)
                load_pair(t);
            add_term(m[1], t, 1, even, 1, odd);
            add_term(m[2], t, 2, odd, -1, even);
            add_term(m[0], t, 0, left, -1, odd);
            add_term(m[3], t, 3, even, -1, right);
            left = odd;
            even = right;
            if (EARLY && t + 2 < S::TILES)
                load_pair(t + 2);
            UNROLLED
            for (int half = 0; half < 2; half++) {
                Half2 results[2][S::SHARE];
                UNROLLED
                for (int o = 0; o < S::SHARE; o++) {
                    const Half2 m1 = m[1][o][half], m2 = m[2][o][half];
                    results[0][o] = activate<SATURATES>(m[0][o][half], PLUS_ONE, half2_add(m1, m2));
                    results[1][o] = activate<SATURATES>(m[3][o][half], MINUS_ONE, half2_sub(m1, m2));
                }
                rows.store(t, half, results[0]);
                rows.store(t + 1, half, results[1]);
            }
        }
    }
};

/* Nine plain products, summed in single precision, for networks that would amplify half-precision errors. */
template <typename S, bool SATURATES> struct SingleConvolution {
    u32 weights[3][3][S::SHARE][S::OCTETS], bias[S::SHARE][2];
    float pending[S::TILES][2][S::SHARE][4] = {};

    METHOD void take_row(const RowAccess<S> &rows)
    {
        Tile<S::OCTETS> tiles[S::TILES + 2];

        UNROLLED
        for (int i = 0; i < 3; i++)
            tiles[i] = rows.load(i - 1);

        UNROLLED
        for (int t = 0; t < S::TILES; t++) {
            Half2 results[2][S::SHARE];

            UNROLLED
            for (int o = 0; o < S::SHARE; o++) {
                const float start[4] = { half2_low(bias[o][0]), half2_high(bias[o][0]), half2_low(bias[o][1]),
                                         half2_high(bias[o][1]) };
                float done[4];
                UNROLLED
                for (int x = 0; x < 3; x++) {
                    auto &sums = pending[t];
                    multiply_add(done, tiles[t + x], weights[2][x][o], x ? done : sums[1][o]);
                    multiply_add(sums[1][o], tiles[t + x], weights[1][x][o], sums[x ? 1 : 0][o]);
                    multiply_add(sums[0][o], tiles[t + x], weights[0][x][o], x ? sums[0][o] : start);
                }
                UNROLLED
                for (int half = 0; half < 2; half++)
                    results[half][o] = activate<SATURATES>(half2_pack(done[2 * half], done[2 * half + 1]));
            }
            if (t + 1 < S::TILES)
                tiles[t + 3] = rows.load(t + 2);
            UNROLLED
            for (int half = 0; half < 2; half++)
                rows.store(t, half, results[half]);
        }
    }
};

template <typename Convolution, typename S>
DEVICE void convolve(const CunnyParams &p, const Strip<S> &strip, int stage, int warp)
{
    RowAccess<S> rows(strip, stage, warp * S::SHARE % S::OCTETS);
    WeightReader reader(p.hidden_weights, warp * S::HIDDEN_WORDS);
    Convolution convolution;

    reader.read(convolution.weights);
    reader.read(convolution.bias);
    strip.march(stage, strip.top(stage) - 1, strip.bottom(stage) + 1, [&](int row) INLINED {
        convolution.take_row(rows);
        rows.leave(row);
    });
}

template <bool SATURATES, typename S>
DEVICE void hidden_stage(const CunnyParams &p, const Strip<S> &strip, int stage, int warp)
{
    if constexpr (S::SINGLE)
        convolve<SingleConvolution<S, SATURATES>>(p, strip, stage, warp);
    else
        convolve<HalfConvolution<S, SATURATES>>(p, strip, stage, warp);
}

#endif /* AVFILTER_CUDA_NETWORK_HIDDEN_CUH */
