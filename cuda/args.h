/*
 * What the arguments of the resample and pixel kernels have in common.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_ARGS_H
#define AVFILTER_CUDA_ARGS_H

enum {
    SHARPFIN_THREADS = 128,
    SHARPFIN_WARPS = SHARPFIN_THREADS / 32,
    SHARPFIN_MAX_ARGS_BYTES = 4096,
    /** Alpha counts as at least its reciprocal, so that transparent areas keep their colour. */
    SHARPFIN_ALPHA_LEVELS = 1 << 12,
};

/** Where a plane lies in device memory. */
typedef struct SharpfinBuffer {
    unsigned long long data;
    int pitch;
    int aligned; ///< both of those, to 16 bytes
} SharpfinBuffer;

/** The part of a plane that a job writes. It starts left of the picture if that aligns it. */
typedef struct SharpfinOutput {
    SharpfinBuffer buffer;
    int width, height; ///< in samples
    int bytes, shift;  ///< samples of four bytes are floats, which are neither rounded nor clamped
    float max_code;
    unsigned int opaque;         ///< bits set in each stored word
    int dither_shift;            ///< log2 of the samples in a pixel, or -1 for no dither
    unsigned int dither_columns; ///< for each of eight samples, a nibble with its column of the pattern
} SharpfinOutput;

/** What is around the picture in one plane. Columns are in bytes. */
typedef struct SharpfinPaddedPlane {
    SharpfinBuffer buffer;
    int width, height;
    int left, right, top, bottom; ///< of the picture
    unsigned int pattern;         ///< four bytes of the color
} SharpfinPaddedPlane;

typedef struct SharpfinPadding {
    int nb_planes; ///< 0 if the launch fills no padding
    SharpfinPaddedPlane planes[4];
} SharpfinPadding;

#define SHARPFIN_SRGB_TOE_SLOPE 12.92f

enum SharpfinCurve : int {
    SHARPFIN_CURVE_SRGB,
    SHARPFIN_CURVE_PQ,
    SHARPFIN_CURVE_HLG,
    SHARPFIN_CURVE_POWER,
    SHARPFIN_CURVE_LOG,
};

#endif /* AVFILTER_CUDA_ARGS_H */
