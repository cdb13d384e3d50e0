/*
 * Turns, crops, the output's size and shape, and where the picture lies in it.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_GEOMETRY_H
#define AVFILTER_SHARPFIN_FILTER_GEOMETRY_H

#include "libavfilter/sharpfin/filter/context.h"

/** Set the output link's size and sample aspect ratio, and remove the side data that they outdate. */
int ff_sharpfin_size_link(AVFilterLink *outlink, enum AVPixelFormat in_format);

/** Fill in a request's turn, rectangles and size. out has the input's properties, and gets the output's. */
int ff_sharpfin_place_frame(AVFilterContext *ctx, SharpfinRequest *request, AVFrame *out, const AVFrame *in);

/** The rectangle that a frame's crop fields keep. Fails with a message if it is empty. */
int ff_sharpfin_get_cropped_rect(AVFilterContext *ctx, const AVFrame *in, SharpfinRect *rect);

/** The largest rectangle of whole chroma samples, centered in outer, with the picture's display aspect ratio.
 */
SharpfinRect ff_sharpfin_fit_rect(SharpfinRect outer, AVRational outer_sar, SharpfinShape picture);

#endif /* AVFILTER_SHARPFIN_FILTER_GEOMETRY_H */
