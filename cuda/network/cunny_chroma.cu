/*
 * The network kernel in the shape that doubles U and V, guided by luma.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/network/kernel.cuh"

typedef ShapeOf<CUNNY_CHROMA_FIELDS> ChromaShape;
CUNNY_KERNEL(ChromaShape)
