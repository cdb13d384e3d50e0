/*
 * The stages that read and write pictures: the first layer, and the last with its shuffle and residual.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_ENDS_CUH
#define AVFILTER_CUDA_NETWORK_ENDS_CUH

#include "libavfilter/cuda/network/result.cuh"
#include "libavfilter/cuda/network/tile.cuh"
#include "libavfilter/cuda/network/window.cuh"

/*
 * A chunk is 32 pixels. Each row of this tile is the 3x4 samples around a pair of them. Three lanes of a
 * quad hold a row of those each; the fourth repeats the third, and has zero weights or is replaced.
 */
template <typename S> DEVICE Tile<2> load_chunk(const Window<S> &window, int plane, int y, int index)
{
    const u32 first = window.address(plane, y - 1 + min(lane_index() % 4, 2), 16 * index + lane_index() / 4);
    Tile<2> tile;

    load_shared_square(tile.words, first);
    return tile;
}

/* The same for one row of the guide, of whose four inputs each lane of a quad holds one. */
template <typename S> DEVICE Tile<2> load_guide_chunk(const Window<S> &window, int y, int index)
{
    Tile<2> tile;

    load_shared_square(tile.words, window.address(lane_index() % 4, y, 16 * index + lane_index() / 4));
    return tile;
}

/*
 * Eight channels of the first layer. The luma that guides chroma cancels only once all three of its rows are
 * in, so those sums are in single precision.
 */
template <typename S>
DEVICE void first_sums(Half2 (&sum)[2], const Tile<2> *samples,
                       const u32 (&weights)[S::PARTS * S::FIRST_TILES][2])
{
    float single[4] = {};

    UNROLLED
    for (int i = 0; i < S::PARTS * S::FIRST_TILES; i++) {
        if constexpr (S::GUIDES > 0)
            multiply_add(single, samples[i], weights[i], single);
        else
            multiply_add(sum, samples[i % S::FIRST_TILES], weights[i], sum);
    }
    UNROLLED
    for (int half = 0; half < 2 && S::GUIDES; half++)
        sum[half] = half2_pack(single[2 * half], single[2 * half + 1]);
}

/* Computes the even pixels of chunk t / 2, or for an odd t the odd ones. */
template <bool SATURATES, typename S, int OCTETS>
DEVICE void first_tile(u32 target, int t, const Tile<2> *samples,
                       const u32 (&weights)[OCTETS][2][S::PARTS * S::FIRST_TILES][2], Half2 gain)
{
    Half2 results[2][OCTETS];

    UNROLLED
    for (int o = 0; o < OCTETS; o++) {
        Half2 sum[2] = {};
        first_sums<S>(sum, samples, weights[o][t % 2]);
        UNROLLED
        for (int half = 0; half < 2; half++)
            results[half][o] = activate<SATURATES>(sum[half], gain);
    }
    UNROLLED
    for (int half = 0; half < 2; half++)
        store_results<S>(target + Ring<S>::offset(t / 2 * 32 + half * 16 + t % 2), results[half]);
}

/*
 * Networks amplify this layer's errors most, so but for chroma each weight is the sum of two halves. The
 * bias and the window's CENTRE get the same precision: they enter as two constant samples, in the fourth lane
 * of each quad.
 */
template <bool SATURATES, typename S> DEVICE void first_stage(const CunnyParams &p, const Strip<S> &strip)
{
    typedef Ring<S> Rows;
    const Rows out(0);
    /* The widest RGB layers have more weights than fit in registers, and reread them two octets at a time. */
    constexpr int HELD = S::PLANES * S::OCTETS > 12 ? 2 : S::OCTETS;
    u32 weights[HELD][2][S::PARTS * S::FIRST_TILES][2];

    if (HELD == S::OCTETS)
        WeightReader(p.first_weights, 0).read(weights);

    WindowFiller<S> filler(p, strip.origin, strip.top(0));
    const Window<S> &window = filler.window;
    const Half2 gain = half2_pack(window.gain, window.gain);
    const Half2 constants = half2_pack(fast_reciprocal(window.gain), window.CENTRE);

    strip.march(0, strip.top(0), strip.bottom(0), [&](int row) INLINED {
        const u32 target = out.row(row) + Rows::offset(lane_index() / 4 * 2);
        Tile<2> samples[S::TILES / 2][S::FIRST_TILES];

        UNROLLED
        for (int n = 0; n < S::TILES / 2 * S::FIRST_TILES; n++) {
            const int chunk = n / S::FIRST_TILES, i = n % S::FIRST_TILES;
            Tile<2> &tile = samples[chunk][i];

            tile = i < S::PLANES ? load_chunk(window, S::GUIDES + i, row, chunk)
                                 : load_guide_chunk(window, row - 1 + i - S::PLANES, chunk);
            if (lane_index() % 4 == 3 && (!S::GUIDES || i == 0))
                tile.words[0] = tile.words[1] = constants;
        }
        filler.advance(row);

        KEEP_ROLLED
        for (int first = 0; first < S::OCTETS; first += HELD) {
            if (HELD < S::OCTETS)
                WeightReader(p.first_weights, first * 8 * S::PLANES).read(weights);
            UNROLLED
            for (int t = 0; t < S::TILES; t++)
                first_tile<SATURATES, S>(target + first * Rows::OCTET_BYTES, t, samples[t / 2], weights,
                                         gain);
        }
    });
}

/*
 * Scales chroma's residual as CUNNY_GATE_GAIN describes. Two products give a lane the differences of its
 * source pixel from the four neighbours.
 */
DEVICE void gate(Half2 (&residual)[2], const Tile<2> &samples, const u32 (&weights)[2][2])
{
    constexpr Half2 MAGNITUDES = 0x7fff7fff;
    Half2 differences[2][2] = {};

    UNROLLED
    for (int axis = 0; axis < 2; axis++)
        multiply_add(differences[axis], samples, weights[axis], differences[axis]);
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const Half2 sums = half2_add(differences[0][half] & MAGNITUDES, differences[1][half] & MAGNITUDES);
        const Half2 factor = half2_fma_saturate(sums, PLUS_ONE, permute_bytes(sums, sums, 0x1032));
        residual[half] = half2_mul(residual[half], factor);
    }
}

/*
 * One plane of the last layer, for a warp's chunks. A product's eight columns are the 4x2 output pixels of a
 * pair of source pixels. The interpolation that they are added to is one more product, with the window's
 * samples.
 */
template <typename S, int CHUNKS> struct LastConvolution {
    u32 weights[3][4][S::OCTETS], interpolation[2], bias[2], neighbours[2][2];
    Half2 pending[CHUNKS][2][2] = {}, done[CHUNKS][2];

    METHOD void read_weights(const CunnyParams &p, int plane, float gain)
    {
        WeightReader reader(p.last_weights, plane * S::LAST_WORDS);

        reader.read(weights);
        reader.read(interpolation);
        reader.read(bias);
        UNROLLED
        for (int i = 0; i < 4 && S::GUIDES; i++) {
            u32 &word = neighbours[i / 2][i % 2];

            reader.read(word);
            word = half2_mul(word, half2_pack(gain, gain));
        }
    }

    /* Column x of the taps, for chunk s. */
    METHOD void add_tile(const Tile<S::OCTETS> &tile, int s, int x)
    {
        multiply_add(done[s], tile, weights[2][x], x ? done[s] : pending[s][1]);
        multiply_add(pending[s][1], tile, weights[1][x], pending[s][x ? 1 : 0]);
        multiply_add(pending[s][0], tile, weights[0][x], x ? pending[s][0] : bias);
    }

    METHOD void finish(float *values, const CunnyParams &p, const Window<S> &window, int plane, int row,
                       int first_chunk)
    {
        float base[4 * CHUNKS];

        UNROLLED
        for (int s = 0; s < CHUNKS; s++) {
            const float centre[4] = { window.CENTRE, window.CENTRE, window.CENTRE, window.CENTRE };
            const Tile<2> samples = load_chunk(window, S::GUIDES + plane, row, first_chunk + s);

            multiply_add(base + 4 * s, samples, interpolation, centre);
            if (S::GUIDES)
                gate(done[s], samples, neighbours);
        }
        UNROLLED
        for (int i = 0; i < 4 * CHUNKS; i++)
            values[i] = i % 2 ? half2_high(done[i / 4][i / 2 % 2]) : half2_low(done[i / 4][i / 2 % 2]);
        add_residuals<S, 4 * CHUNKS>(values, p, base, window.gain);
    }
};

/* A warp makes part of one plane, or of both U and V, which it can then store together. */
template <typename S> DEVICE void last_stage(const CunnyParams &p, const Strip<S> &strip, int warp)
{
    constexpr int PLANES = S::GUIDES ? 2 : 1, PARTS = PLANES * S::LAST_WARPS, CHUNKS = S::TILES / 2 / PARTS;
    const int stage = p.hidden_layers + 1, first_plane = S::PLANES > PLANES ? warp / PARTS : 0;
    const int first_chunk = warp % PARTS * CHUNKS, lane = lane_index();
    const Window<S> window(p);
    OutputRows<2 * CHUNKS, 16, PLANES, (S::GUIDES > 0)> output(
        p.destination, first_plane, strip.out, strip.origin + 32 * first_chunk + lane / 4 * 2 + lane % 2,
        lane % 4 / 2);
    LastConvolution<S, CHUNKS> planes[PLANES];
    RingReader<S, 4 * CHUNKS> in(strip, stage, [&](int m, int i) INLINED {
        return 32 * (first_chunk + i % CHUNKS) + 2 * m + i / CHUNKS - 1;
    });

    UNROLLED
    for (int plane = 0; plane < PLANES; plane++)
        planes[plane].read_weights(p, first_plane + plane, window.gain);
    strip.march(stage, strip.out.top - 1, strip.out.bottom + 1, [&](int row) INLINED {
        float values[PLANES][4 * CHUNKS];

        UNROLLED
        for (int i = 0; i < 4 * CHUNKS; i++) {
            const Tile<S::OCTETS> tile = in.load(i);

            UNROLLED
            for (int plane = 0; plane < PLANES; plane++)
                planes[plane].add_tile(tile, i % CHUNKS, i / CHUNKS);
        }
        in.leave(row);
        UNROLLED
        for (int plane = 0; plane < PLANES; plane++)
            planes[plane].finish(values[plane], p, window, first_plane + plane, max(row - 1, strip.out.top),
                                 first_chunk);
        if (row > strip.out.top)
            output.store(values);
    });
}

#endif /* AVFILTER_CUDA_NETWORK_ENDS_CUH */
