/*
 * Converts a picture to a tensor, through a padding and a space-to-depth.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread computes one pixel of the tensor, which has at most 16 channels.
 */

#include "libavfilter/cuda/graph/picture.cuh"

/* SIZE is that of the space-to-depth, whose channels are in the order [component][dy][dx]. */
template <int SIZE> DEVICE void convert_pixel(const CunnyInputArgs &args, int x, int y)
{

    float values[CUNNY_GROUP_CHANNELS] = {};
    u32 words[CUNNY_GROUP_CHANNELS / 2];

    UNROLLED
    for (int i = 0; i < SIZE * SIZE; i++) {
        const int column = shift_coordinate(args.shift, 0, x * SIZE + i % SIZE);
        const int row = shift_coordinate(args.shift, 1, y * SIZE + i / SIZE);

        UNROLLED
        for (int component = 0; component < CUNNY_MAX_PLANES; component++)
            if (component < args.picture.component_count && (column | row) >= 0)
                values[component * SIZE * SIZE + i] = load_signal(args.picture, component, column, row);
    }
    UNROLLED
    for (int i = 0; i < CUNNY_GROUP_CHANNELS / 2; i++)
        words[i] = 2 * i < CUNNY_MAX_PLANES * SIZE * SIZE ? half2_pack(values[2 * i], values[2 * i + 1]) : 0;

    const u64 address = get_pixel_address(args.destination, 0, x, y);
    store_global<4>(address, words);
    store_global<4>(address + 16, words + 4);
}

extern "C" __global__ void __launch_bounds__(CUNNY_GRAPH_THREADS) cunny_input(CunnyInputArgs args)
{
    const int x = args.rect.left + blockIdx.x * CUNNY_GRAPH_THREADS + threadIdx.x;
    const int top = args.rect.top + blockIdx.y * CUNNY_PICTURE_BLOCK_ROWS;

    if (x >= args.rect.right)
        return;
    KEEP_ROLLED
    for (int y = top; y < min(top + CUNNY_PICTURE_BLOCK_ROWS, args.rect.bottom); y++) {
        if (args.shuffle_size == 1)
            convert_pixel<1>(args, x, y);
        else
            convert_pixel<2>(args, x, y);
    }
}
