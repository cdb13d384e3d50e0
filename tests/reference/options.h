/*
 * The filters' options, as the reference reads them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_OPTIONS_H
#define TESTS_REFERENCE_OPTIONS_H

#include <stdint.h>

#include "libavutil/pixfmt.h"

enum ReferenceKernel {
    REF_NEAREST,
    REF_BOX,
    REF_BILINEAR,
    REF_BICUBIC,
    REF_MITCHELL,
    REF_BSPLINE,
    REF_LANCZOS2,
    REF_LANCZOS,
    REF_LANCZOS4,
    REF_MAGIC,
    REF_MKS2013,
    REF_MKS2021,
    REF_STREAM,
    REF_KERNEL_COUNT
};
enum ReferenceLight {
    REF_LIGHT_AUTO,
    REF_GAMMA,
    REF_LINEAR
};
enum ReferenceAlign {
    REF_CENTER,
    REF_CORNERS,
    REF_TOPLEFT
};
enum ReferenceInterl {
    REF_INTERL_AUTO,
    REF_FRAMES,
    REF_FIELDS,
    REF_DEINTERLACE
};
enum ReferenceFit {
    REF_STRETCH,
    REF_PAD,
    REF_CROP
};
enum ReferenceTonemap {
    REF_TONEMAP_AUTO,
    REF_TONEMAP_OFF,
    REF_SPLINE,
    REF_BT2390
};

extern const char *const reference_kernel_names[REF_KERNEL_COUNT];

typedef struct ResizeOptions {
    int w, h;                           ///< 0 is the default, and a negative side keeps the shape
    int crop_x, crop_y, crop_w, crop_h; ///< a size of 0 reaches the edge
    enum AVPixelFormat format;
    enum ReferenceKernel kernel;
    enum ReferenceLight light;
    enum ReferenceAlign align;
    int halo_guard, antialias, renormalize;
    enum ReferenceInterl interl;
    enum ReferenceFit fit;
    enum ReferenceTonemap tonemap;
    int rotate, hflip, vflip;
    int dither, passes; ///< -1 is auto
    int has_background;
    uint8_t background[4];
    double param, sharpen, sigma, threshold, strength, peak;
    enum AVColorRange out_range;
    enum AVColorSpace out_color_matrix;
    enum AVChromaLocation out_chroma_loc;
    enum AVColorPrimaries out_primaries;
    enum AVColorTransferCharacteristic out_transfer;
} ResizeOptions;

/**
 * Read a filter's options, such as "w=32:h=24:kernel=lanczos": named, and numbers in place
 * of expressions. Options that the reference has no use for, such as passthrough, are skipped.
 */
ResizeOptions reference_options(const char *text);

#endif /* TESTS_REFERENCE_OPTIONS_H */
