/*
 * All that differs between the supported FFmpeg releases.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_COMPAT_H
#define AVFILTER_SHARPFIN_FILTER_COMPAT_H

#include "libavfilter/filters.h"
#include "libavfilter/version.h"

/** Links negotiate a chroma location, CUDA pools take any format, and AV_PIX_FMT_CUARRAY exists. */
#define SHARPFIN_HAVE_FFMPEG_9_1 (LIBAVFILTER_VERSION_INT >= AV_VERSION_INT(12, 8, 100))

/* Before 9.0.3, every filter is sent frames whose size or format differs from its link's. */
#ifndef FF_FILTER_FLAG_DYNAMIC_FRAME_PARAMS
#define FF_FILTER_FLAG_DYNAMIC_FRAME_PARAMS 0
#endif

#endif /* AVFILTER_SHARPFIN_FILTER_COMPAT_H */
