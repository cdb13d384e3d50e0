/*
 * Limits and modes that a network graph and its kernels share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_GRAPH_CONSTANTS_H
#define AVFILTER_CUDA_GRAPH_CONSTANTS_H

#include "libavfilter/cuda/network/constants.h"

enum {
    CUNNY_MAX_SCALE = 4,
    CUNNY_MAX_TENSOR_CHANNELS = 256,
    CUNNY_MAX_WEIGHT = 1 << 15, ///< in magnitude; 1.5 times this still fits in FP16
};

enum CunnyBorder : int {
    CUNNY_BORDER_ZERO,
    CUNNY_BORDER_EDGE,
    CUNNY_BORDER_REFLECT,
};

#endif /* AVFILTER_CUDA_GRAPH_CONSTANTS_H */
