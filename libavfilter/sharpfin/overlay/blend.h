/*
 * Layers in device memory, and the launches that fill them and blend them into a video frame.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_OVERLAY_BLEND_H
#define AVFILTER_SHARPFIN_OVERLAY_BLEND_H

#include "libavfilter/cuda/overlay/args.h"
#include "libavfilter/sharpfin/gpu/transfers.h"

/** An overlay at its final size, in the color space of the video. All zeros is an empty one. */
typedef struct SharpfinLayer {
    SharpfinPicture picture; ///< its format is ff_sharpfin_get_layer_format() or, if opaque, the video's
    SharpfinAddresses planes;
    SharpfinRect visible; ///< all pixels outside it are transparent
    SharpfinScratch memory;
    SharpfinProgram blend, draw_masks, unpremultiply;
} SharpfinLayer;

typedef struct SharpfinBlend {
    SharpfinPicture video; ///< its rectangle is the whole frame
    SharpfinAddresses planes;
    int x, y; ///< of the layer's corner
    float opacity;
    bool keeps_alpha; ///< the video's alpha is neither read nor written
} SharpfinBlend;

/** 16-bit 4:4:4 with alpha: RGB if video_format is, and otherwise YUV. */
enum AVPixelFormat ff_sharpfin_get_layer_format(enum AVPixelFormat video_format);

/** Whether a blend would write any sample. */
bool ff_sharpfin_layer_is_visible(const SharpfinLayer *layer, const SharpfinBlend *blend);

/* The device must be entered for these. */

/** Gives the layer a picture, whose samples are undefined. */
int ff_sharpfin_allocate_layer(SharpfinLayer *layer, const SharpfinDevice *device,
                               const SharpfinPicture *picture);

/** Fills a premultiplied layer from masks, a device array of SharpfinMask, in order. */
int ff_sharpfin_draw_masks(SharpfinLayer *layer, const SharpfinDevice *device, uint64_t masks, int nb_masks);

int ff_sharpfin_unpremultiply_layer(SharpfinLayer *layer, const SharpfinDevice *device);

/** Queues one launch. The layer must be visible. */
int ff_sharpfin_blend_layer(SharpfinLayer *layer, const SharpfinDevice *device, const SharpfinBlend *blend);

void ff_sharpfin_layer_free(SharpfinLayer *layer, const SharpfinDevice *device);

#endif /* AVFILTER_SHARPFIN_OVERLAY_BLEND_H */
