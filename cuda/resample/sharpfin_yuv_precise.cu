/*
 * The resample kernel for YUV without alpha, with each operand split in two halves.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#define SHARPFIN_READERS SHARPFIN_LINEAR_READERS
#define SHARPFIN_PRECISE 1

#include "libavfilter/cuda/resample/kernel.cuh"
