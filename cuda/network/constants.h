/*
 * The numbers in a model's definition, which its reader and the kernel both need.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_CONSTANTS_H
#define AVFILTER_CUDA_NETWORK_CONSTANTS_H

/**
 * Chroma's residual is scaled by this times the sum of a sample's distances from its four neighbours, up
 * to 1. So flat chroma stays flat, whatever luma does.
 */
#define CUNNY_GATE_GAIN 64

#define CUNNY_HALF_MAX 65504.0f

#endif /* AVFILTER_CUDA_NETWORK_CONSTANTS_H */
