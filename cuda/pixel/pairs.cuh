/*
 * Interleaves planar colour with its alpha for the resample kernel, in whole words and with no floats.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_PAIRS_CUH
#define AVFILTER_CUDA_PIXEL_PAIRS_CUH

#include "libavfilter/cuda/pixel/cell.cuh"

/* Two means of 2x2 bytes, in bytes 0 and 2. They round half up. */
DEVICE u32 means_of_squares(u32 top, u32 bottom)
{
    constexpr u32 EVEN_BYTES = 0x00ff00ff;

    return ((top & EVEN_BYTES) + (top >> 8 & EVEN_BYTES) + (bottom & EVEN_BYTES) +
            (bottom >> 8 & EVEN_BYTES) + 0x00020002) >>
           2;
}

/* For SHARPFIN_FORM_PAIRS. Returns false, with nothing done, if the thread's cells are not whole words. */
template <int COLORS>
DEVICE bool pair_words(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, const Column &column)
{
    const SharpfinPixelInput *inputs = args.inputs + job.first_input;
    const SharpfinBuffer scratch = job.outputs[0].buffer;
    /* Luma's alpha is second. Chroma's is top and bottom, whose words hold the samples on the right too. */
    const Reader<CELL> first(inputs[0], column.x, 0), second(inputs[1], column.x, 0),
        top(inputs[COLORS == 2 ? 2 : 1], column.x, 0), bottom(inputs[COLORS == 2 ? 4 : 1], column.x, 0);

    if (first.pixel_bytes != 1 || second.pixel_bytes != 1 || top.pixel_bytes != COLORS || !scratch.aligned ||
        column.x < 0 || column.x + CELL > job.width)
        return false;
    column.visit(column.height, [&](int row) INLINED {
        const int y = column.top + row;
        const u64 target =
            scratch.data + ((u64)(u32)y * (u32)scratch.pitch + (u32)(column.x + job.lead) * 2 * COLORS);
        u32 planes[2][2], pairs[4], alpha[2][4], pixels[8];

        load_global<2>(planes[0], first.row_address(y));
        load_global<2>(planes[1], second.row_address(y));
        FOR_EACH (i, 4)
            pairs[i] = permute_bytes(planes[0][i / 2], planes[1][i / 2], i % 2 ? 0x7362 : 0x5140);
        if (COLORS == 1)
            return store_global<4>(target, pairs);

        load_global<4>(alpha[0], top.row_address(y));
        load_global<4>(alpha[1], bottom.row_address(y));
        FOR_EACH (i, 8)
            pixels[i] = permute_bytes(pairs[i / 2], means_of_squares(alpha[0][i / 2], alpha[1][i / 2]),
                                      i % 2 ? 0x6632 : 0x4410);
        FOR_EACH (half, 2)
            store_global<4>(target + 16 * half, pixels + 4 * half);
    });
    return true;
}

#endif /* AVFILTER_CUDA_PIXEL_PAIRS_CUH */
