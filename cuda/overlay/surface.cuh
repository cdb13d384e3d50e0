/*
 * Sample access and thread positions for the overlay kernels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_OVERLAY_SURFACE_CUH
#define AVFILTER_CUDA_OVERLAY_SURFACE_CUH

#include "libavfilter/cuda/memory.cuh"
#include "libavfilter/cuda/overlay/args.h"

constexpr int ALPHA = 3;

struct Position {
    int x, y;
};

/* The first of the thread's 2x2 pixels, in an area of this width. Threads are numbered row by row. */
DEVICE Position get_quad_position(u32 width)
{
    const u32 index = blockIdx.x * SHARPFIN_OVERLAY_THREADS + threadIdx.x, nb_columns = (width + 1) / 2;

    return { (int)(index % nb_columns * 2), (int)(index / nb_columns * 2) };
}

DEVICE bool contains(const SharpfinArea &area, int x, int y)
{
    return (x >= area.left) & (x < area.right) & (y >= area.top) & (y < area.bottom);
}

/* No plane has 4 GiB. */
DEVICE u64 get_address(const SharpfinComponent &component, u32 x, u32 y)
{
    return component.data + (y * component.pitch + x * component.step);
}

/* These two take a sample value less the component's zero. */
template <int BYTES> DEVICE float load_value(const SharpfinSurface &surface, int c, u64 address)
{
    return (float)(load_mutable_sample(address, BYTES) >> (BYTES == 2 ? surface.shift : 0)) -
           surface.components[c].zero;
}

template <int BYTES> DEVICE void store_value(const SharpfinSurface &surface, int c, u64 address, float value)
{
    const u32 rounded = (u32)float_clamp(value + (surface.components[c].zero + 0.5f), 0, surface.max_value);

    store_sample(address, rounded << (BYTES == 2 ? surface.shift : 0), BYTES);
}

#endif /* AVFILTER_CUDA_OVERLAY_SURFACE_CUH */
