/*
 * What the stages of the network kernel share: a block's strip, its rings of activations and its ticks.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_STRIP_CUH
#define AVFILTER_CUDA_NETWORK_STRIP_CUH

#include "libavfilter/cuda/memory.cuh"
#include "libavfilter/cuda/network/args.h"

/* The same as lane_id(), but the compiler knows that this is below 32 and simplifies addresses with it. */
DEVICE int lane_index()
{
    return threadIdx.x % 32;
}

/* A CunnyShape as a type. */
template <int... FIELDS> struct ShapeOf {
    static constexpr CunnyShape SHAPE = { FIELDS... };
    static constexpr int PLANES = SHAPE.planes, OCTETS = SHAPE.octets, SINGLE = SHAPE.single;
    static constexpr int SHARE = SHAPE.share, TILES = SHAPE.tiles, LAST_WARPS = SHAPE.last_warps;
    static constexpr int INPUTS = SHAPE.inputs, GUIDES = INPUTS - PLANES, PARTS = CUNNY_FIRST_PARTS(SHAPE);
    static constexpr int FIRST_TILES = CUNNY_FIRST_TILES(SHAPE), THREADS = 32 * SHAPE.warps;
    static constexpr int HIDDEN_WORDS = CUNNY_HIDDEN_WORDS(SHAPE), LAST_WORDS = CUNNY_LAST_WORDS(SHAPE);
};

/* The part of the picture that a block marches down. */
template <typename S> struct Strip {
    int halo;   /* pixels that the stages after the first consume on each side */
    int origin; /* picture column of the rings' first pixel */
    int last;   /* last ring pixel inside the picture */
    int height; /* of the picture */
    int ticks;  /* of the launch; every warp meets a barrier in each, even with no row to take */
    CunnyRect out;

    METHOD Strip(const CunnyParams &p)
    {
        halo = p.hidden_layers + !p.features_out.data;

        int advance = 16 * S::TILES - 2 * halo;
        origin = max(p.rect.left - halo, 0) + (int)blockIdx.x * advance;
        last = min(16 * S::TILES, p.width - origin) - 1;
        height = p.height;
        out.left = blockIdx.x ? origin + halo : p.rect.left;
        out.right = min(origin + last == p.width - 1 ? p.width : origin + halo + advance, p.rect.right);
        out.top = p.rect.top + (int)blockIdx.y * p.block_rows;
        out.bottom = min(out.top + p.block_rows, p.rect.bottom);
        ticks = out.bottom - out.top + 2 * halo + p.hidden_layers + 2;
    }

    /* The rows that a stage must produce for those after it. */
    METHOD int top(int stage) const
    {
        return max(out.top - max(halo - stage, 0), 0);
    }

    METHOD int bottom(int stage) const
    {
        return min(out.bottom + max(halo - stage, 0), height);
    }

    /* The tick in which a stage takes a row: the one after the stage before it has stored that row. */
    METHOD int tick_of(int stage, int row) const
    {
        return row - (out.top - halo) + max(2 * stage, 1);
    }

    /* Calls take(row) for each row in [first, end), one a tick, and waits through the other ticks. */
    template <typename Take> METHOD void march(int stage, int first, int end, Take take) const
    {
        wait(tick_of(stage, max(first, 0)));
        KEEP_ROLLED
        for (int row = first; row < end; row++) {
            take(row);
            /* Row -1 is a repeat of row 0, which is already there, so it takes no tick of its own. */
            if (row >= 0)
                block_barrier_from_anywhere();
        }
        wait(ticks - tick_of(stage, end));
    }

    DEVICE void wait(int count)
    {
        KEEP_ROLLED
        for (int i = 0; i < count; i++)
            block_barrier_from_anywhere();
    }
};

/* The last two rows that a stage produced, in shared memory as [row & 1][octet][pixel]. */
template <typename S> struct Ring {
    static constexpr int OCTETS = S::OCTETS, OCTET_BYTES = CUNNY_OCTET_ROW_BYTES(S::TILES);
    static constexpr int BYTES = CUNNY_RING_BYTES(OCTETS, S::TILES);
    u32 data;

    METHOD Ring(int stage) : data(shared_base() + stage * BYTES)
    {
    }

    METHOD u32 row(int y) const
    {
        return data + (y & 1) * OCTETS * OCTET_BYTES;
    }

    /* Bytes from row y to row y + 1. */
    DEVICE int stride(int y)
    {
        return y & 1 ? -BYTES / 2 : BYTES / 2;
    }

    /* Bytes from the start of a row to a pixel, with the padding after every eight. */
    DEVICE int offset(u32 pixel)
    {
        return (pixel + pixel / 8) * 16;
    }
};

#endif /* AVFILTER_CUDA_NETWORK_STRIP_CUH */
