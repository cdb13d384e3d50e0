/*
 * What a picture is, apart from where its samples lie.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_PICTURE_H
#define AVFILTER_SHARPFIN_CORE_PICTURE_H

#include <stdint.h>

#include "libavutil/pixdesc.h"

#define SHARPFIN_MAX_SIDE 16384

/** Components are Y, U, V or R, G, B, and then this one. */
#define SHARPFIN_ALPHA 3

typedef struct SharpfinRect {
    int x, y, w, h;
} SharpfinRect;

/** No tag is unspecified, and there is no padding, so memcmp() tells whether two are the same. */
typedef struct SharpfinPicture {
    enum AVPixelFormat format;
    SharpfinRect rect; ///< the luma samples that are picture
    enum AVColorRange range;
    enum AVColorSpace matrix;
    enum AVColorPrimaries primaries;
    enum AVColorTransferCharacteristic transfer;
    enum AVChromaLocation siting;
    int premultiplied;
} SharpfinPicture;

/** Device addresses of sample (0, 0) of each plane, before any crop, and the bytes from row to row. */
typedef struct SharpfinAddresses {
    uint64_t data[4];
    int pitch[4];
} SharpfinAddresses;

bool ff_sharpfin_is_rgb(enum AVPixelFormat format);
bool ff_sharpfin_has_alpha(enum AVPixelFormat format);
int ff_sharpfin_depth(enum AVPixelFormat format);
bool ff_sharpfin_is_hdr(enum AVColorTransferCharacteristic transfer);
bool ff_sharpfin_is_log(enum AVColorTransferCharacteristic transfer);

/** Those that BT.2100 allows. */
bool ff_sharpfin_is_hdr_matrix(enum AVColorSpace matrix);

/** ICtCp and the constant-luminance matrices, whose signals are not weighted sums of R', G' and B'. */
bool ff_sharpfin_is_nonlinear_matrix(enum AVColorSpace matrix);

/** BT.2020 and P3. The others are near enough to BT.709 that players do not convert them. */
bool ff_sharpfin_is_wide(enum AVColorPrimaries primaries);

/** Luma samples per sample of a component, along x (axis 0) or y (axis 1). */
int ff_sharpfin_subsampling(enum AVPixelFormat format, int component, int axis);

/** The matrix that players assume for an untagged frame of this size, or unspecified if width is 0. */
enum AVColorSpace ff_sharpfin_assumed_matrix(int width, int height);

#endif /* AVFILTER_SHARPFIN_CORE_PICTURE_H */
