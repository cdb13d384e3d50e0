/*
 * The chain kernel for inputs of 48 channels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/graph/chain.cuh"

CUNNY_CHAIN_KERNEL(3)
