/*
 * One convolution with FP32 sums: 1x1 on tensor cores, and 1x1 or 3x3 on the FMA path.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each warp computes one group of output channels for part of a row.
 */

#include "libavfilter/cuda/graph/epilogue.cuh"
#include "libavfilter/cuda/mma.cuh"

#if __CUDA_ARCH__ >= 750
/*
 * Pixels are the A operand, loaded straight from global memory. The packed weights permute both sets of
 * channels so that lane q of a quad loads and computes channels 4q to 4q + 3.
 */
DEVICE void convolve(const CunnyLayerArgs &args, int group, int y)
{
    constexpr int COUNT = CUNNY_POINTWISE_PIXELS / 8;
    const u32 lane = threadIdx.x % 32;
    const int x = args.epilogue.rect.left + blockIdx.x * CUNNY_POINTWISE_PIXELS + lane / 4;
    const Epilogue<COUNT, 8> epilogue(args.epilogue, 4 * group + lane % 4, x, y);
    float sums[COUNT / 2][2][4] = {}, values[4 * COUNT];

    KEEP_ROLLED
    for (int input = 0; input < args.source_group_count; input++) {
        const u64 address = get_pixel_address(args.source, input, x, y) + lane % 4 * 8;
        u32 pixels[COUNT][2], weights[4];

        load_global<4>(weights, args.weights + 512 * (group * args.source_group_count + input) + 16 * lane);
        UNROLLED
        for (int i = 0; i < COUNT; i++)
            load_global_if<2>(x + 8 * i < args.epilogue.rect.right, pixels[i],
                              address + 8 * i * CUNNY_PIXEL_BYTES);
        UNROLLED
        for (int i = 0; i < COUNT; i++) {
            const auto &low = pixels[i & ~1], &high = pixels[i | 1];
            const Half2 operand[4] = { low[0], high[0], low[1], high[1] };

            mma_16x8x16(sums[i / 2][i % 2], operand, weights + i % 2 * 2, sums[i / 2][i % 2]);
        }
    }
    UNROLLED
    for (int i = 0; i < 4 * COUNT; i++)
        values[i] = sums[i / 8][i / 2 % 2][i / 4 % 2 * 2 + i % 2];
    epilogue.store(values);
}
#else
/* Weights are FP32 [output group][y][x][input channel][output channel]. */
DEVICE void convolve(const CunnyLayerArgs &args, int group, int y)
{
    constexpr int COUNT = CUNNY_FMA_PIXELS / 32;
    const CunnyRect &bounds = args.source_rect;
    const int x = args.epilogue.rect.left + blockIdx.x * CUNNY_FMA_PIXELS + threadIdx.x % 32;
    const int radius = args.kernel_size / 2, tap_count = args.kernel_size * args.kernel_size;
    u64 weights = args.weights + 1024 * group * tap_count * args.source_group_count;
    float sums[4][4 * COUNT] = {};

    KEEP_ROLLED
    for (int tap = 0; tap < tap_count; tap++) {
        const int left = x + tap % 3 - radius, row = y + tap / 3 - radius;

        KEEP_ROLLED
        for (int quad = 0; quad < 4 * args.source_group_count; quad++, weights += 256) {
            const u64 address = get_pixel_address(args.source, quad / 4, left, row) + quad % 4 * 8;
            u32 pixels[COUNT][2];

            UNROLLED
            for (int i = 0; i < COUNT; i++)
                load_global_if<2>(is_between(left + 32 * i, bounds.left, bounds.right) &
                                      is_between(row, bounds.top, bounds.bottom),
                                  pixels[i], address + 32 * i * CUNNY_PIXEL_BYTES);
            UNROLLED
            for (int k = 0; k < 16; k++) {
                float factors[4];

                load_global_floats(factors, weights + 16 * k);
                UNROLLED
                for (int i = 0; i < 4 * COUNT; i++)
                    sums[k % 4][i] += factors[i % 4] * Epilogue<COUNT, 32>::unpack(pixels, i / 4 * 4 + k / 4);
            }
        }
    }
    UNROLLED
    for (int quad = 0; quad < 4; quad++)
        Epilogue<COUNT, 32>(args.epilogue, 4 * group + quad, x, y).store(sums[quad]);
}
#endif

extern "C" __global__ void __launch_bounds__(CUNNY_GRAPH_THREADS, 3) cunny_layer(CunnyLayerArgs args)
{
    const int group = blockIdx.z * (blockDim.x / 32) + warp_id();

    if (group < args.group_count)
        convolve(args, group, args.epilogue.rect.top + blockIdx.y);
}
