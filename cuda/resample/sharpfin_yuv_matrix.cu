/*
 * The resample kernel for YUV in gamma light and FP16, with a change of matrix.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#define SHARPFIN_READERS SHARPFIN_MATRIX_READERS
#define SHARPFIN_PRECISE 0

#include "libavfilter/cuda/resample/kernel.cuh"
