/*
 * Converts software frames between their own format and the one that the kernels read and write.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_REPACK_H
#define AVFILTER_SHARPFIN_FILTER_REPACK_H

#include "libavutil/frame.h"

#include "libswscale/swscale.h"

#include "libavfilter/avfilter.h"

/** All zeros is the initial state. */
typedef struct SharpfinRepacker {
    SwsContext *input_context, *output_context;
    AVFrame *input; ///< reused while the size and format stay the same
} SharpfinRepacker;

/**
 * Unless *in is a software frame of a native format, points it to a software copy in format, which is valid
 * until the next call.
 */
int ff_sharpfin_repack_input(SharpfinRepacker *repacker, AVFilterContext *ctx, const AVFrame **in,
                             enum AVPixelFormat format);

/** Convert *out to the output link's format, if that differs. On failure *out is freed. */
int ff_sharpfin_repack_output(SharpfinRepacker *repacker, AVFilterContext *ctx, AVFrame **out);

void ff_sharpfin_repacker_free(SharpfinRepacker *repacker);

#endif /* AVFILTER_SHARPFIN_FILTER_REPACK_H */
