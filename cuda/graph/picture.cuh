/*
 * Reads a picture's samples as signals.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_GRAPH_PICTURE_CUH
#define AVFILTER_CUDA_GRAPH_PICTURE_CUH

#include "libavfilter/cuda/graph/tensor.cuh"

DEVICE u64 get_sample_address(const CunnyComponent &component, int x, int y)
{
    return component.data + (long long)y * component.pitch + x * component.step;
}

/* Models are trained on 0..1, so a signal outside the nominal range is clamped. */
DEVICE float load_signal(const CunnyPicture &picture, int index, int x, int y)
{
    const CunnyComponent &component = picture.components[index];
    const u32 sample = load_sample(get_sample_address(component, x, y), picture.bytes) & component.mask;

    return fma_saturate((float)sample, component.gain, component.offset);
}

#endif /* AVFILTER_CUDA_GRAPH_PICTURE_CUH */
