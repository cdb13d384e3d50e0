/*
 * Reads a frame's Dolby Vision metadata, which comes from a file and cannot be trusted.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_DOLBY_H
#define AVFILTER_SHARPFIN_CORE_DOLBY_H

#include "libavutil/dovi_meta.h"
#include "libavutil/frame.h"

/** NULL if every offset, count, order, depth and denominator is in bounds; else the name of what is not. */
const char *ff_sharpfin_dolby_fault(const AVFrameSideData *side_data);

#endif /* AVFILTER_SHARPFIN_CORE_DOLBY_H */
