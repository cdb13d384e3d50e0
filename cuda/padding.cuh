/*
 * Fills the padding around a picture.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PADDING_CUH
#define AVFILTER_CUDA_PADDING_CUH

#include "libavfilter/cuda/args.h"
#include "libavfilter/cuda/memory.cuh"

/* A warp fills the bytes from first to before end: whole aligned words, then the bytes on each side. */
DEVICE void fill_run(const SharpfinPaddedPlane &plane, u64 row, int first, int end)
{
    const u32 words[4] = { plane.pattern, plane.pattern, plane.pattern, plane.pattern };
    const int first_word = plane.buffer.aligned ? min((first + 15) & -16, end) : end;
    const int word_bytes = (end - first_word) & -16;

    KEEP_ROLLED
    for (int byte = lane_id() * 16; byte < word_bytes; byte += 32 * 16)
        store_global<4>(row + (first_word + byte), words);
    KEEP_ROLLED
    for (int i = first + lane_id(); i < end - word_bytes; i += 32) {
        const int byte = i < first_word ? i : i + word_bytes;
        store_sample(row + byte, plane.pattern >> (byte & 3) * 8, 1);
    }
}

/* nb_blocks blocks of nb_warps warps share the rows, and this is the one with index block. */
DEVICE void fill_padding(const SharpfinPadding &padding, int block, int nb_blocks, int nb_warps)
{
    KEEP_ROLLED
    for (int index = 0; index < padding.nb_planes; index++) {
        /* A copy, as a choice between two references would make clang copy all the arguments to the stack. */
        const SharpfinPaddedPlane plane = padding.planes[index];

        KEEP_ROLLED
        for (int y = warp_id() * nb_blocks + block; y < plane.height; y += nb_warps * nb_blocks) {
            const u64 row = plane.buffer.data + (u64)y * plane.buffer.pitch;
            const int left = y < plane.top || y >= plane.bottom ? plane.width : plane.left;

            if (left)
                fill_run(plane, row, 0, left);
            if (left < plane.width && plane.right < plane.width)
                fill_run(plane, row, plane.right, plane.width);
        }
    }
}

#endif /* AVFILTER_CUDA_PADDING_CUH */
