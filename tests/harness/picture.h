/*
 * Pictures as float64 planes, and seeded test frames.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_PICTURE_H
#define TESTS_HARNESS_PICTURE_H

#include "libavutil/frame.h"

/** Where a plane's samples lie on one axis: sample i is at luma position origin + i * step. */
typedef struct Grid {
    int count;
    double origin, step;
    int parity; ///< whether a crop removed an odd number of samples before sample 0
} Grid;

typedef struct Plane {
    Grid x, y;
    double *samples;    ///< unrounded codes, row after row; NAN marks a sample not to compare
    double *visibility; ///< the share of each sample's error that counts, or NULL for all of it
} Plane;

/** One plane per component: Y, U, V or R, G, B, then alpha. No tag is left unspecified. */
typedef struct Picture {
    enum AVPixelFormat format;
    int width, height;
    int depth, is_rgb, nb_planes;
    int full_range, interlaced, premultiplied;
    int is_bled; ///< transparent pixels have their neighbours' colour, so alpha need not weigh them
    enum AVColorSpace matrix;
    enum AVColorPrimaries primaries;
    int tags_primaries; ///< rather than leaves them implied
    enum AVColorTransferCharacteristic transfer;
    enum AVChromaLocation siting;
    Plane planes[4];
} Picture;

#define ALPHA 3

#define SAMPLE(plane, column, row) ((plane)->samples[(size_t)(row) * (plane)->x.count + (column)])
#define VISIBILITY(plane, column, row) \
    ((plane)->visibility ? (plane)->visibility[(size_t)(row) * (plane)->x.count + (column)] : 1)

/* Everything here ends the process when memory runs out or a description is malformed. */

Plane plane_alloc(Grid x, Grid y);
void plane_free(Plane *plane);
size_t plane_size(const Plane *plane);
void plane_set_visibility(Plane *plane, int column, int row, double visibility);

/** The two luma samples that sample i of a grid covers, or its one twice. */
void grid_covered(Grid grid, Grid luma, int i, int interlaced, int pair[2]);

/** The format, size and tags that picture_alloc() and picture_from_frame() give, with no planes. */
Picture picture_describe(enum AVPixelFormat format, int width, int height, enum AVChromaLocation siting);
Picture picture_describe_frame(const AVFrame *frame);
Picture *picture_alloc_like(const Picture *description);

/** Zeroed planes, limited range if YUV, with the matrix that players assume at this size. */
Picture *picture_alloc(enum AVPixelFormat format, int width, int height, enum AVChromaLocation siting);
void picture_free(Picture **picture);

/** Read a whole host frame, crop fields ignored, settling missing tags as players do. */
Picture *picture_from_frame(const AVFrame *frame);

/** Clamp the samples to the range of codes. */
void picture_clamp(Picture *picture);

/** Round and clamp the samples into a host frame of the same format and size. */
void picture_to_frame(const Picture *picture, AVFrame *frame);

/**
 * Make a host frame from a description such as "format=p010:size=65x33:pattern=scene:seed=7".
 *
 *   format, size   nv12 and 64x48 by default
 *   pattern        noise (every code; the default), scene (shading, edges and grain within the
 *                  nominal range), photo (the same with the mild colours of real pictures),
 *                  bars (black and white), ramp, zoneplate, flat
 *   seed, level    level is a flat frame's codes, such as 81,90,240; the last serves for the rest
 *   alpha          in place of the pattern's: noise, disc (hard-edged), or holes (soft-edged)
 *   least_alpha    squeezes alpha into the codes from this one up
 *   range, matrix, primaries, transfer, siting   FFmpeg's names; untagged by default
 *   hdr            pq or hlg: the default transfer, with BT.2020's matrix and primaries
 *   fields         tff or bff
 *   sar            such as 32/27; 1/1 by default
 *   crop           the frame's crop fields: left,top,right,bottom
 *   premultiplied  1 tags the alpha, where FFmpeg has that tag
 *   layout         see layout_from_description()
 *
 * metadata_generate() has the keys for side data.
 */
av_printf_format(1, 2) AVFrame *frame_generate(const char *description, ...);

/** Whether two host frames have the same format, size and samples. */
int frames_equal(const AVFrame *a, const AVFrame *b);

#endif /* TESTS_HARNESS_PICTURE_H */
