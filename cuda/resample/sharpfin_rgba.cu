/*
 * The resample kernel for alpha, in half precision.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#define SHARPFIN_READERS SHARPFIN_RGBA_READERS
#define SHARPFIN_PRECISE 0

#include "libavfilter/cuda/resample/kernel.cuh"
