/*
 * Converts a frame of the overlay input to a layer.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_OVERLAY_CONVERTER_H
#define AVFILTER_SHARPFIN_OVERLAY_CONVERTER_H

#include "libavfilter/sharpfin/filter/context.h"
#include "libavfilter/sharpfin/overlay/blend.h"

typedef struct SharpfinConverter {
    SharpfinContext context; ///< the overlay stream's own engine, transfers and HDR state
    SharpfinLayer layer;
    SharpfinLayer straight; ///< a premultiplied overlay, before its transfer or primaries are converted

    AVFrame *frame;         ///< that layer was made from; the reference keeps its buffer from being reused
    SharpfinPicture target; ///< that layer was made for
} SharpfinConverter;

/* The device must be entered for both. */

/**
 * Brings converter->layer up to date, which costs nothing if frame and target are as in the previous call.
 *
 * @param target the video's format and color, with the layer's size
 * @param is_aligned the layer will start and end on whole chroma samples of the video
 */
int ff_sharpfin_update_layer(SharpfinConverter *converter, AVFilterLink *inlink, const AVFrame *frame,
                             SharpfinPicture target, bool is_aligned);

void ff_sharpfin_converter_free(SharpfinConverter *converter);

#endif /* AVFILTER_SHARPFIN_OVERLAY_CONVERTER_H */
