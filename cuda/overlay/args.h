/*
 * The arguments of the overlay kernels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A layer is an overlay at its final size, in the color space of the video. It has a sample of each
 * component for every pixel, unless it is opaque and on the video's chroma grid.
 */

#ifndef AVFILTER_CUDA_OVERLAY_ARGS_H
#define AVFILTER_CUDA_OVERLAY_ARGS_H

enum {
    SHARPFIN_OVERLAY_THREADS = 128,   ///< of a block. Each takes 2x2 pixels
    SHARPFIN_LAYER_MAX_VALUE = 65535, ///< of alpha, and of the colors of a layer that has alpha
};

/** Y, U, V or R, G, B, or alpha. */
typedef struct SharpfinComponent {
    unsigned long long data; ///< address of sample (0, 0), or 0 if the picture lacks the component
    int pitch, step;         ///< bytes from row to row, and from sample to sample
    float zero, span;        ///< the signal is (sample value - zero) / span
} SharpfinComponent;

typedef struct SharpfinSurface {
    SharpfinComponent components[4];
    int bytes, shift; ///< of a sample, and of the value in it
    float max_value;
} SharpfinSurface;

/** Pixels from (left, top) up to but not including (right, bottom). */
typedef struct SharpfinArea {
    int left, top, right, bottom;
} SharpfinArea;

/** A chroma sample is the weighted sum of up to three pixels along an axis. */
typedef struct SharpfinChromaTaps {
    int shift;        ///< log2 of the subsampling
    int first, last;  ///< offsets from the first pixel that the sample covers; along x, always -1 and 1
    float weights[3]; ///< along y they are symmetric
} SharpfinChromaTaps;

typedef struct SharpfinBlendArgs {
    SharpfinSurface video, layer;
    SharpfinArea layer_area;    ///< in the video; it may cross any edge
    SharpfinArea area;          ///< to blend; it starts on an even column and row, and is inside the video
    SharpfinChromaTaps taps[2]; ///< along x and y
    float gains[3];             ///< from the layer's sample values to the video's
    float opacity;
    int is_layer_subsampled; ///< like the video
    int is_layer_premultiplied;
    int is_video_straight; ///< it has alpha, and its colors are not premultiplied
} SharpfinBlendArgs;

/** One bitmap of libass: 8-bit coverage of a single color. */
typedef struct SharpfinMask {
    alignas(16) SharpfinArea area; ///< in the layer
    float color[4];                ///< three signals, and alpha
    unsigned long long offset;     ///< of the bitmap, whose rows have no padding, from the first mask
} SharpfinMask;

/** For the kernel that fills a premultiplied layer with masks, and the one that unpremultiplies a layer. */
typedef struct SharpfinLayerArgs {
    SharpfinSurface layer;
    int width, height;
    unsigned long long masks;
    int nb_masks;
} SharpfinLayerArgs;

#endif /* AVFILTER_CUDA_OVERLAY_ARGS_H */
