/*
 * The debander's grids in shared memory, which have one node for each 4x4 pixels of a tile and its halo.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_DEBAND_NODES_CUH
#define AVFILTER_CUDA_PIXEL_DEBAND_NODES_CUH

#include "libavfilter/cuda/pixel/cell.cuh"

constexpr int NODE_SIZE = 4, HALO = SHARPFIN_DEBAND_HALO; // in pixels, and in nodes
constexpr int COLUMNS = SHARPFIN_DEBAND_COLUMNS, ROWS = SHARPFIN_DEBAND_ROWS;
constexpr int ROW_BYTES = 4 * COLUMNS, GRID_BYTES = ROWS * ROW_BYTES;
constexpr int QUAD_BYTES = 16; // a quad is four adjacent nodes of a row

/* The grids of each channel in shared memory. */
enum Grid {
    MEANS,
    SCRATCH, ///< the result of a vertical pass
    RANGES,  ///< limit what a node contributes to the smoothing
    DETAILS, ///< limit how far the pixels move; the minimum samples until compute_details()
    GRID_COUNT
};
static_assert(SHARPFIN_DEBAND_SHARED_BYTES == GRID_COUNT * GRID_BYTES);

DEVICE u32 get_node_address(int channel, Grid grid, int row, int column)
{
    return shared_base() + (GRID_COUNT * channel + grid) * GRID_BYTES + row * ROW_BYTES + 4 * column;
}

/* 1 up to half of the threshold, and 0 from the threshold. slope is -2 / threshold. */
DEVICE float get_weight(float magnitude, float slope)
{
    return fma_saturate(magnitude, slope, 2);
}

/* Of the larger of the two. */
DEVICE float get_weight(float detail, float difference, float slope)
{
    return get_weight(float_max(detail, float_abs(difference)), slope);
}

/* Four nodes, at the same position in each grid of a channel. */
struct Quad {
    u32 address; ///< in MEANS

    METHOD void load(float *nodes, Grid grid, int byte_offset = 0) const
    {
        load_shared_floats(nodes, address + grid * GRID_BYTES + byte_offset);
    }

    METHOD void store(Grid grid, const float *nodes) const
    {
        store_shared_floats(address + grid * GRID_BYTES, nodes);
    }
};

/* One pass, over all but BORDER rows at the top and at the bottom. */
template <int CHANNELS, int BORDER, typename Function> DEVICE void for_each_quad(Function function)
{
    constexpr u32 CHANNEL_BYTES = (ROWS - 2 * BORDER) * ROW_BYTES;

    KEEP_ROLLED
    for (u32 offset = QUAD_BYTES * threadIdx.x; offset < CHANNELS * CHANNEL_BYTES;
         offset += QUAD_BYTES * SHARPFIN_THREADS) {
        const bool is_second = CHANNELS > 1 && offset >= CHANNEL_BYTES;

        function(Quad{ get_node_address(0, MEANS, BORDER, 0) + offset +
                       (is_second ? GRID_COUNT * GRID_BYTES - CHANNEL_BYTES : 0) });
    }
    block_barrier();
}

#endif /* AVFILTER_CUDA_PIXEL_DEBAND_NODES_CUH */
