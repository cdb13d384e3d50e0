/*
 * The light that a request is resampled in, and the precision that this takes.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_LIGHT_H
#define AVFILTER_SHARPFIN_CORE_LIGHT_H

#include "libavfilter/sharpfin/core/request.h"

/** Half precision holds codes of this many bits exactly. Frames have at most ten, or at least twelve. */
#define SHARPFIN_HALF_DEPTH 11

/** Whether luma, or R, G and B, go through a transfer curve when they are blended. */
bool ff_sharpfin_is_linear(const SharpfinRequest *request);

/** Whether the documented accuracy takes operands split in two halves. depth is the most of any plane
 * involved. */
bool ff_sharpfin_needs_precision(const SharpfinRequest *request, int depth, int linear);

#endif /* AVFILTER_SHARPFIN_CORE_LIGHT_H */
