/*
 * How the stages of the network kernel feed tensor cores, and take their results.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_TILE_CUH
#define AVFILTER_CUDA_NETWORK_TILE_CUH

#include "libavfilter/cuda/mma.cuh"
#include "libavfilter/cuda/network/strip.cuh"

/* Sixteen pixels of a layer's channels, as the left operands of its products. */
template <int OCTETS> struct Tile {
    Half2 words[2 * OCTETS];
};

/*
 * Stores one pixel's results, which an mma leaves in a quad of four lanes. pack.c orders the channels so
 * that a lane's results of two products are adjacent, and go out in one store.
 */
template <typename S, int COUNT> DEVICE void store_results(u32 address, const Half2 (&results)[COUNT])
{
    constexpr int OCTET_BYTES = Ring<S>::OCTET_BYTES;
    const int quad = lane_index() % 4;

    UNROLLED
    for (int i = 0; i + 1 < COUNT; i += 2)
        store_shared<2>(address + (quad / 2 * OCTET_BYTES + quad % 2 * 8) + i * OCTET_BYTES, results + i);
    if (COUNT % 2)
        store_shared<1>(address + 4 * quad + (COUNT - 1) * OCTET_BYTES, results + COUNT - 1);
}

/*
 * Reads the same COUNT tiles from each row of a ring in turn. Rows and pixels are clamped to the picture, as
 * the shaders do in every layer. leave() updates the addresses before the barrier, so loads can start right
 * after it.
 */
template <typename S, int COUNT> struct RingReader {
    u32 addresses[COUNT];
    const u32 last_row;

    /* pixel(m, i) is the pixel in row m of tile i. */
    template <typename Pixel>
    METHOD RingReader(const Strip<S> &strip, int stage, Pixel pixel) : last_row(strip.height - 1)
    {
        const u32 row = Ring<S>(stage - 1).row(max(strip.top(stage) - 1, 0));
        const int octet = S::OCTETS > 1 ? lane_index() / 16 : 0;

        UNROLLED
        for (int i = 0; i < COUNT; i++)
            addresses[i] = row + octet * Ring<S>::OCTET_BYTES +
                           Ring<S>::offset(clamp(pixel(lane_index() % 16, i), 0, strip.last));
    }

    METHOD Tile<S::OCTETS> load(int index) const
    {
        Tile<S::OCTETS> tile;

        UNROLLED
        for (int i = 0; i + 1 < S::OCTETS; i += 2)
            load_matrices<4>(tile.words + 2 * i, addresses[index] + i * Ring<S>::OCTET_BYTES);
        if (S::OCTETS % 2)
            load_matrices<2>(tile.words + 2 * (S::OCTETS - 1),
                             addresses[index] + (S::OCTETS - 1) * Ring<S>::OCTET_BYTES);
        return tile;
    }

    METHOD void leave(int row)
    {
        const int stride = (u32)row < last_row ? Ring<S>::stride(row) : 0;

        UNROLLED
        for (int i = 0; i < COUNT; i++)
            addresses[i] += stride;
    }
};

/* sum = tile * weights + start, for eight output channels. Sum is Half2 or float. */
template <typename Sum, int OCTETS>
DEVICE void multiply_add(Sum *sum, const Tile<OCTETS> &tile, const u32 (&weights)[OCTETS], const Sum *start)
{
    UNROLLED
    for (int i = 0; i + 1 < OCTETS; i += 2)
        mma_16x8x16(sum, tile.words + 2 * i, weights + i, i ? sum : start);
    if (OCTETS % 2)
        mma_16x8x8(sum, tile.words + 2 * (OCTETS - 1), weights[OCTETS - 1], OCTETS > 1 ? sum : start);
}

/* Reads a warp's weights in the order they were packed. */
struct WeightReader {
    u64 next;

    METHOD WeightReader(u64 base, int words_before) : next(base + 4 * (words_before * 32 + lane_index()))
    {
    }

    METHOD void read(u32 &word)
    {
        load_global<1>(&word, next);
        next += 4 * 32;
    }

    template <typename T, int COUNT> METHOD void read(T (&words)[COUNT])
    {
        UNROLLED
        for (int i = 0; i < COUNT; i++)
            read(words[i]);
    }
};

constexpr Half2 PLUS_ONE = 0x3c003c00, MINUS_ONE = 0xbc00bc00;

/* The activation of sum + factor * term, in one instruction. */
template <bool SATURATES> DEVICE Half2 activate(Half2 term, Half2 factor = PLUS_ONE, Half2 sum = 0)
{
    return SATURATES ? half2_fma_saturate(term, factor, sum) : half2_fma_relu(term, factor, sum);
}

#endif /* AVFILTER_CUDA_NETWORK_TILE_CUH */
