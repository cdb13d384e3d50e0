/*
 * What the network kernel and the host agree on: memory layout and launch parameters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_ARGS_H
#define AVFILTER_CUDA_NETWORK_ARGS_H

#include "libavfilter/cuda/network/constants.h"
#include "libavfilter/cuda/network/shapes.h"

#define CUNNY_MAX_PLANES 3

/* Sizes in shared memory. Padding after every eight pixels and after each row avoids bank conflicts. */
#define CUNNY_OCTET_ROW_BYTES(tiles)    (16 * (18 * (tiles) + (tiles) / 2))
#define CUNNY_RING_BYTES(octets, tiles) (2 * (octets) * CUNNY_OCTET_ROW_BYTES(tiles))
#define CUNNY_LINE_BYTES(tiles)         (32 * (tiles) + 32)

/* Only the first stage reads the luma that guides chroma, so the window keeps few rows of it. */
#define CUNNY_GUIDE_ROWS 4
/* The window's lines before a row of the planes. An odd number a row keeps rows in different banks. */
#define CUNNY_WINDOW_LINES(shape, row) \
    (CUNNY_GUIDE_ROWS * ((shape).inputs - (shape).planes) + (row) * ((shape).planes | 1))

/* Whether luma guides the doubling of chroma, and how many halves make up a weight of the first layer. */
#define CUNNY_IS_GUIDED(shape)   ((shape).inputs > (shape).planes)
#define CUNNY_FIRST_PARTS(shape) (CUNNY_IS_GUIDED(shape) ? 1 : 2)
/* The first layer's operands: one for each plane, and one for each of the three rows of a guide. */
#define CUNNY_FIRST_TILES(shape) ((shape).planes + (CUNNY_IS_GUIDED(shape) ? 3 : 0))

/* Words of weights that each lane of a warp holds. libavfilter/cunny/gpu/pack.c gives their order. */
#define CUNNY_FIRST_WORDS(shape)  (4 * CUNNY_FIRST_PARTS(shape) * CUNNY_FIRST_TILES(shape) * (shape).octets)
#define CUNNY_HIDDEN_WORDS(shape) ((((shape).single ? 9 : 12) * (shape).octets + 2) * (shape).share)
#define CUNNY_LAST_WORDS(shape)   (12 * (shape).octets + (CUNNY_IS_GUIDED(shape) ? 8 : 4))

/*
 * Without tensor cores, weights are floats in groups of four outputs: their biases, then
 * [input][y][x][output]. After the last layer's comes the interpolation, as the taps of one more input.
 */
#define CUNNY_TAPS_BYTES          (9 * 16)
#define CUNNY_GROUP_BYTES(inputs) (16 + (inputs) * CUNNY_TAPS_BYTES)

typedef struct CunnyRect {
    int left, top, right, bottom; ///< right and bottom are exclusive
} CunnyRect;

/** A sample's value is (stored >> shift) / peak. */
typedef struct CunnySamples {
    unsigned long long data[CUNNY_MAX_PLANES];
    int pitch[CUNNY_MAX_PLANES];
    int step; ///< bytes from pixel to pixel; in a destination other than chroma, equal to bytes
    int bytes;
    int shift;
    float peak;
} CunnySamples;

/** The luma of a source that is chroma. Its samples have the source's bytes, shift and peak. */
typedef struct CunnyGuide {
    unsigned long long data;
    int pitch, step;
    int width, height;
    int left, top; ///< 1 where a crop took the first of the luma that chroma's first sample covers
    int row_shift; ///< 1 for 4:2:2, where each row of luma is read twice
} CunnyGuide;

/** Activations that one launch leaves for the next, as [row][octet][column]. */
typedef struct CunnyFeatures {
    unsigned long long data; ///< 0 where the launch reads or writes the picture instead
    int left, top, columns;
} CunnyFeatures;

typedef struct CunnyParams {
    CunnySamples source, destination;
    CunnyGuide guide;
    CunnyFeatures features_in, features_out;
    unsigned long long first_weights, hidden_weights, last_weights;
    CunnyRect rect; ///< what this launch produces, in source pixels
    int width, height;
    int block_rows;
    int window_rows; ///< a power of two
    int hidden_layers;
    unsigned saturating; ///< a bit for each stage that clamps to 0..1; the others only cut off at 0
    int tanh_output;
    float strength;
} CunnyParams;

#endif /* AVFILTER_CUDA_NETWORK_ARGS_H */
