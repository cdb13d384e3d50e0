/*
 * The pixel formats and sizes that the filters take, and sets of values to negotiate with.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_FORMATS_H
#define AVFILTER_SHARPFIN_FILTER_FORMATS_H

#include "libavutil/frame.h"

#include "libavfilter/avfilter.h"
#include "libavfilter/formats.h"
#include "libavfilter/video.h"

/** Pixel formats, matrices, ranges or chroma locations. */
typedef struct SharpfinSet {
    uint8_t has[AV_PIX_FMT_NB];
} SharpfinSet;

/** A list that has not been declared yet, and so is NULL, allows everything. */
SharpfinSet ff_sharpfin_set_of(const AVFilterFormats *list);

/** Intersects set with other, unless the intersection is empty. Returns the size of the intersection. */
int ff_sharpfin_narrow(SharpfinSet *set, SharpfinSet other);

/** The native formats: those that the kernels read and write, yuvj included. */
SharpfinSet ff_sharpfin_formats(void);
bool ff_sharpfin_is_native(enum AVPixelFormat format);

/** The native formats, and those that libswscale repacks to them or, with is_output, from them. */
SharpfinSet ff_sharpfin_get_software_formats(bool is_output);

/** The plain native format that holds any software format with no loss, but for float's. */
enum AVPixelFormat ff_sharpfin_get_working_format(enum AVPixelFormat format);

/** The formats that every NVENC takes in CUDA frames. NVDEC gives the YUV ones. */
SharpfinSet ff_sharpfin_codec_formats(void);

/** The software format of a set that loses least of another, or AV_PIX_FMT_NONE if the set has none. */
enum AVPixelFormat ff_sharpfin_nearest_format(SharpfinSet set, enum AVPixelFormat from, int keeps_alpha);

/** A yuvj format's twin, and any other format itself. */
enum AVPixelFormat ff_sharpfin_plain_format(enum AVPixelFormat format);

/** Whether any software format is yuvj, gray or RGB. */
bool ff_sharpfin_forces_full_range(enum AVPixelFormat format);

/** Whether any software format is RGB in some form, and so has no matrix. */
int ff_sharpfin_lacks_matrix(enum AVPixelFormat format);

/** Whether any software format has chroma planes: it is neither RGB nor grey. */
int ff_sharpfin_is_yuv(enum AVPixelFormat format);
bool ff_sharpfin_is_gray(enum AVPixelFormat format);

/** The format of the samples of a link or frame, given its format and its pool, which may be NULL. */
enum AVPixelFormat ff_sharpfin_sample_format(enum AVPixelFormat format, const AVBufferRef *pool);

/* These log the reason for a failure. side is "Input" or "Output". */
int ff_sharpfin_check_format_option(AVFilterContext *ctx, enum AVPixelFormat format);
int ff_sharpfin_check_input(AVFilterContext *ctx, enum AVPixelFormat format, int w, int h);
int ff_sharpfin_check_size(AVFilterContext *ctx, const char *side, int w, int h);

#endif /* AVFILTER_SHARPFIN_FILTER_FORMATS_H */
