/*
 * The chain kernel for inputs of 64 channels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/graph/chain.cuh"

CUNNY_CHAIN_KERNEL(4)
