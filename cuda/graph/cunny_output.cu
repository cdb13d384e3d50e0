/*
 * Converts a network's last tensor to a picture.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread computes two adjacent samples of one component, in each of a few rows.
 */

#include "libavfilter/cuda/graph/picture.cuh"

constexpr int ROWS = CUNNY_PICTURE_BLOCK_ROWS;

DEVICE float upscale_input(const CunnyOutputArgs &args, const CunnyFilter &filter, int component, int x,
                           int y)
{
    const int column = divide_small(x, args.scale), row = divide_small(y, args.scale);
    const int x_phase = x - column * args.scale, y_phase = y - row * args.scale;
    float sum = 0;

    KEEP_ROLLED
    for (int dy = -filter.radius; dy <= filter.radius; dy++) {
        const int source_row = clamp(row + dy, 0, args.input.size[1] - 1);
        float row_sum = 0;

        KEEP_ROLLED
        for (int dx = -filter.radius; dx <= filter.radius; dx++)
            row_sum +=
                filter.weights[x_phase][CUNNY_FILTER_RADIUS + dx] *
                load_signal(args.input, component, clamp(column + dx, 0, args.input.size[0] - 1), source_row);
        sum += filter.weights[y_phase][CUNNY_FILTER_RADIUS + dy] * row_sum;
    }
    return sum;
}

DEVICE float load_result(const CunnyOutputArgs &args, int component, int x, int y)
{
    const CunnyShuffle &shuffle = args.shuffle;

    x += args.crop_offset[0];
    y += args.crop_offset[1];

    const int column = divide_small(x, shuffle.size), row = divide_small(y, shuffle.size);
    const int position = (y - row * shuffle.size) * shuffle.size + x - column * shuffle.size;
    return load_channel(args.source, component * shuffle.channel_stride + position * shuffle.position_stride,
                        column, row);
}

/* The result of the graph, unless strength or an overflow brings in the plain resize. */
DEVICE float blend_result(const CunnyOutputArgs &args, float value, int component, int x, int y)
{
    const bool is_finite = value - value == 0;

    if (args.has_base && args.base.radius)
        value += upscale_input(args, args.base, component, x, y);
    value = float_clamp(value, args.minimum, args.maximum);
    if (is_finite && args.strength == 1)
        return value;

    const float plain = upscale_input(args, args.plain, component, x, y);
    if (is_finite)
        return plain + args.strength * (value - plain);
    store_sample(args.overflow_flag, 1, 1);
    return plain;
}

DEVICE void store_pair(const CunnyOutputArgs &args, const float (&values)[2], int component, int x, int y)
{
    const CunnyComponent &output = args.output.components[component];
    const u64 address = get_sample_address(output, x, y);
    const float scale = fast_reciprocal(output.gain * (float)(1 << output.shift));
    u32 codes[2];

    /* Adding 2^23 rounds to an integer, which is then the low bits of the float. */
    UNROLLED
    for (int i = 0; i < 2; i++)
        codes[i] = float_bits(
            float_min((saturate(values[i]) - output.offset) * scale, (float)(output.mask >> output.shift)) +
            0x1p23f);

    const u32 pair = args.output.bytes == 1 ? permute_bytes(codes[0], codes[1], 0x40)
                                            : permute_bytes(codes[0], codes[1], 0x5410) << output.shift;
    if (x + 1 == args.rect.right)
        store_sample(address, pair, args.output.bytes);
    else if (args.output.bytes == 1)
        store_sample(address, pair, 2);
    else
        store_global<1>(address, &pair);
}

extern "C" __global__ void __launch_bounds__(CUNNY_GRAPH_THREADS) cunny_output(CunnyOutputArgs args)
{
    /* The components of a pixel share sectors of the tensor, so their blocks are adjacent. */
    const int block = divide_small(blockIdx.x, args.output.component_count);
    const int component = blockIdx.x - block * args.output.component_count;
    const int left = args.rect.left + 2 * (block * CUNNY_GRAPH_THREADS + threadIdx.x);
    const int top = args.rect.top + blockIdx.y * ROWS;
    const int columns[2] = { left, min(left + 1, args.rect.right - 1) };
    const auto get_row = [&](int i) INLINED { return min(top + i, args.rect.bottom - 1); };
    float values[ROWS][2], sum = 0;

    if (left >= args.rect.right)
        return;
    UNROLLED
    for (int i = 0; i < 2 * ROWS; i++)
        values[i / 2][i % 2] = load_result(args, component, columns[i % 2], get_row(i / 2));
    if (args.has_base && !args.base.radius) {
        UNROLLED
        for (int i = 0; i < 2 * ROWS; i++)
            values[i / 2][i % 2] +=
                load_signal(args.input, component, divide_small(columns[i % 2], args.scale),
                            divide_small(get_row(i / 2), args.scale));
    }
    UNROLLED
    for (int i = 0; i < 2 * ROWS; i++)
        sum += values[i / 2][i % 2];

    const bool needs_input = sum - sum != 0 || args.strength != 1 || (args.has_base && args.base.radius);
    UNROLLED
    for (int i = 0; i < 2 * ROWS; i++) {
        float &value = values[i / 2][i % 2];

        if (RARELY(needs_input))
            value = blend_result(args, value, component, columns[i % 2], get_row(i / 2));
        else
            value = float_clamp(value, args.minimum, args.maximum);
    }
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (top + i < args.rect.bottom)
            store_pair(args, values[i], component, left, top + i);
}
