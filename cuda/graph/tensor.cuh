/*
 * Addressing of tensors, and the guarded memory accesses that the graph kernels share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_GRAPH_TENSOR_CUH
#define AVFILTER_CUDA_GRAPH_TENSOR_CUH

#include "libavfilter/cuda/graph/args.h"
#include "libavfilter/cuda/memory.cuh"

DEVICE u64 get_pixel_address(const CunnyTensor &tensor, int group, int x, int y)
{
    return tensor.data[group] + (long long)y * tensor.pitch[group] + x * CUNNY_PIXEL_BYTES;
}

DEVICE float load_channel(const CunnyTensor &tensor, u32 channel, int x, int y)
{
    const u64 pixel = get_pixel_address(tensor, channel / CUNNY_GROUP_CHANNELS, x, y);

    return half2_low(load_sample(pixel + channel % CUNNY_GROUP_CHANNELS * 2, 2));
}

DEVICE bool is_between(int value, int first, int end)
{
    return (u32)(value - first) < (u32)(end - first);
}

/* Reads zeros if condition is false. The launch may overwrite the same words afterward. */
template <int WORDS> DEVICE void load_global_if(bool condition, u32 *words, u64 address)
{
    UNROLLED
    for (int i = 0; i < WORDS; i++)
        words[i] = 0;
    if constexpr (WORDS == 1)
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.global.u32 %0, [%2]; }"
                     : "+r"(words[0])
                     : "r"((u32)condition), "l"(address)
                     : "memory");
    else if (condition)
        load_global<WORDS>(words, address);
}

/* The source coordinate along an axis, or -1 where a zero border is read. */
DEVICE int shift_coordinate(const CunnyShift &shift, int axis, int position)
{
    const int last = shift.size[axis] - 1;

    position += shift.offset[axis];
    if (shift.border == CUNNY_BORDER_ZERO && (u32)position > (u32)last)
        return -1;
    if (shift.border == CUNNY_BORDER_REFLECT)
        position = position < 0 ? -position : min(position, 2 * last - position);
    return clamp(position, 0, last);
}

/* value / divisor for a value under 2^20 and a divisor of at most 256, without an integer division. */
DEVICE int divide_small(int value, int divisor)
{
    return (int)(((float)value + 0.5f) * fast_reciprocal((float)divisor));
}

#endif /* AVFILTER_CUDA_GRAPH_TENSOR_CUH */
