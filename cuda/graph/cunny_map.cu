/*
 * Rearranges or resizes a tensor and applies the epilogue: all that no other kernel could fuse.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread computes four channels of one pixel.
 */

#include "libavfilter/cuda/graph/epilogue.cuh"

DEVICE float interpolate_linearly(const CunnyLayerArgs &args, int channel, int x, int y)
{
    const int scale = args.shuffle.size, position[2] = { x, y };
    int taps[2][2];
    float fractions[2], rows[2];

    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        /* The source position is numerator / (2 * scale) - 1. */
        const int numerator = 2 * position[axis] + 1 + scale, next = divide_small(numerator, 2 * scale);

        taps[axis][0] = max(next - 1, 0);
        taps[axis][1] = min(next, args.shift.size[axis] - 1);
        fractions[axis] = (float)(numerator - 2 * scale * next) * fast_reciprocal(2.0f * scale);
    }
    UNROLLED
    for (int i = 0; i < 2; i++)
        rows[i] = (1 - fractions[0]) * load_channel(args.source, channel, taps[0][0], taps[1][i]) +
                  fractions[0] * load_channel(args.source, channel, taps[0][1], taps[1][i]);
    return (1 - fractions[1]) * rows[0] + fractions[1] * rows[1];
}

DEVICE float gather_channel(const CunnyLayerArgs &args, int channel, int x, int y)
{
    const CunnyShuffle &shuffle = args.shuffle;
    const int size = shuffle.size;

    if (args.mapping == CUNNY_MAPPING_LINEAR)
        return interpolate_linearly(args, channel, x, y);
    if (args.mapping == CUNNY_MAPPING_CONCAT) {
        if (channel >= args.source_channel_count)
            return load_channel(args.second_source, channel - args.source_channel_count, x, y);
    } else if (args.mapping == CUNNY_MAPPING_SHIFT) {
        x = shift_coordinate(args.shift, 0, x);
        y = shift_coordinate(args.shift, 1, y);
        if (x < 0 || y < 0)
            return 0;
    } else if (args.mapping == CUNNY_MAPPING_SPACE_TO_DEPTH) {
        const int position = channel / shuffle.position_stride % (size * size);

        channel = channel / shuffle.channel_stride % args.source_channel_count;
        x = x * size + position % size;
        y = y * size + position / size;
    } else {
        const int column = divide_small(x, size), row = divide_small(y, size);

        if (args.mapping == CUNNY_MAPPING_DEPTH_TO_SPACE)
            channel = channel * shuffle.channel_stride +
                      ((y - row * size) * size + x - column * size) * shuffle.position_stride;
        x = column;
        y = row;
    }
    return load_channel(args.source, channel, x, y);
}

extern "C" __global__ void __launch_bounds__(CUNNY_GRAPH_THREADS) cunny_map(CunnyLayerArgs args)
{
    const CunnyRect &rect = args.epilogue.rect;
    const int x = rect.left + blockIdx.x * CUNNY_MAP_PIXELS + threadIdx.x / 4, y = rect.top + blockIdx.y;
    const u32 quad = 4 * blockIdx.z + threadIdx.x % 4;
    float values[4] = {};

    if (x >= rect.right)
        return;

    const Epilogue<1, 1> epilogue(args.epilogue, quad, x, y);
    if (args.mapping == CUNNY_MAPPING_COPY) {
        u32 words[1][2];

        load_global<2>(words[0], epilogue.get_address(args.source));
        UNROLLED
        for (int i = 0; i < 4; i++)
            values[i] = epilogue.unpack(words, i);
    } else {
        UNROLLED
        for (int i = 0; i < 4; i++)
            if (4 * quad + i < args.channel_count)
                values[i] = gather_channel(args, 4 * quad + i, x, y);
    }
    epilogue.store(values);
}
