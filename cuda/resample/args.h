/*
 * What the host hands to the resample kernel.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A job resamples one plane, and each of its blocks makes one rectangle. The block stages the source samples
 * in shared memory, filters them along x and then along y, and stores the results.
 */

#ifndef AVFILTER_CUDA_RESAMPLE_ARGS_H
#define AVFILTER_CUDA_RESAMPLE_ARGS_H

#include "libavfilter/cuda/args.h"

/** The warps that a multiprocessor has registers for. Before sm_80, shared memory allows only eight. */
#define SHARPFIN_RESIDENT_WARPS(target, precise) ((target) < 80 ? 8 : 16 - 4 * (precise))
/** Log2 of the most warps in a block, which leaves room for a second block. The least is 2. */
#define SHARPFIN_MAX_WARP_BITS(target, precise) (SHARPFIN_RESIDENT_WARPS(target, precise) < 16 ? 2 : 3)

enum {
    SHARPFIN_TILE = 16,  ///< outputs of one product, and the inputs that each of its fragments takes
    SHARPFIN_GROUP = 32, ///< lines times channels that a warp filters at once
    SHARPFIN_FRAGMENT_BYTES = 512, ///< 16x16 weights
    SHARPFIN_MAX_TILES = 16,       ///< along one axis of a block
    SHARPFIN_MAX_PARTIALS = 2,     ///< groups whose sums a warp can keep from one segment to the next
    SHARPFIN_SKEW_BYTES = 32,      ///< added to every eighth line, to spread a warp's accesses over the banks
    SHARPFIN_ORIGIN_BITS = 14,     ///< after the point, in a band's slope and intercept

    /** Weights sum to this, which keeps the smallest of them, and sums of raw codes, out of the denormals. */
    SHARPFIN_WEIGHT_SUM = 1 << 14,
    /** White in the precise kernel's linear light: PQ needs all the range there is below it. */
    SHARPFIN_PRECISE_WHITE = 1 << 13,
    /** The precise kernel scales its sums along x to this: unguarded linear light rings far below black. */
    SHARPFIN_PRECISE_BETWEEN = 1 << 10,

    SHARPFIN_RESAMPLE_JOBS = 9,
};

/** The dense run of weights that 16 outputs have within a window. */
typedef struct SharpfinTile {
    unsigned short start;
    unsigned char nb_fragments;
    unsigned char first_fragment; ///< among its record's; equal runs are there once
} SharpfinTile;

#define SHARPFIN_RECORD_HEADER_BYTES ((int)(SHARPFIN_MAX_TILES * sizeof(SharpfinTile)))

/** The inputs that exist in a field: input n, from low to below high, is sample parity + n * nb_fields. */
typedef struct SharpfinField {
    short low, high, parity;
} SharpfinField;

/**
 * The block-sparse matrix of one axis. A block's outputs are a span. It takes their inputs a window at a
 * time, in one segment unless they do not fit in shared memory. The tables have a record for each segment:
 * SHARPFIN_MAX_TILES SharpfinTiles, then their weights.
 *
 * A load that depends on another costs a block a microsecond, so windows and records are found by formula.
 */
typedef struct SharpfinBand {
    unsigned int records; ///< offset into the tables
    int record_bytes;
    int inner_bytes; ///< the most that a record uses, but for those of the first and the last span
    int record;      ///< offset of its copy in shared memory
    int nb_segments, last_span;
    int slope, intercept; ///< of the first input of a span, which is at least the field's low
    float nearest[2];     ///< slope and intercept of an input that is near each output
    int alignment;        ///< of that input, in inputs
    int extent, window;   ///< inputs of a span and of a segment
    int nb_tiles, nb_groups;
    int tile_warp_bits; ///< log2 of the warps that share out the tiles
    int group_warps;    ///< and for each of those, how many share out the groups
    int group_bytes;    ///< in shared memory, from one of a warp's groups to its next
    SharpfinField fields[2];
} SharpfinBand;

/** Lines in shared memory. Between the products there is a sheet of them for each precise part. */
typedef struct SharpfinLines {
    int offset, pitch;
    int pair_skew; ///< bytes added to every second line
    int sheet_bytes;
} SharpfinLines;

/** Bits that choose the code for the product along x. */
enum {
    SHARPFIN_READ_WIDE = 1, ///< samples have 16 bits
    SHARPFIN_READ_LINEAR = 2,
    SHARPFIN_READ_PREMULTIPLY = 4, ///< by the last channel
    SHARPFIN_READ_2_CHANNELS = 8,
    SHARPFIN_READ_4_CHANNELS = 16,
    SHARPFIN_READ_MIX = 32, ///< the staged channels are mixed between the products
};

/**
 * The readers of each module, as one for all would load slowly. A module without alpha skips the fourth
 * channel of a pixel.
 */
#define SHARPFIN_ALSO_WITH(bit, reader) (reader), (reader) | SHARPFIN_READ_##bit
#define SHARPFIN_YUV_READERS SHARPFIN_ALSO_WITH(WIDE, 0), SHARPFIN_ALSO_WITH(WIDE, SHARPFIN_READ_2_CHANNELS)
#define SHARPFIN_MATRIX_READERS \
    SHARPFIN_YUV_READERS, SHARPFIN_ALSO_WITH(WIDE, SHARPFIN_READ_2_CHANNELS | SHARPFIN_READ_MIX)
#define SHARPFIN_LINEAR_READERS SHARPFIN_YUV_READERS, SHARPFIN_ALSO_WITH(WIDE, SHARPFIN_READ_LINEAR)
#define SHARPFIN_RGB_READERS \
    SHARPFIN_ALSO_WITH(LINEAR, SHARPFIN_READ_4_CHANNELS), SHARPFIN_READ_4_CHANNELS | SHARPFIN_READ_MIX
#define SHARPFIN_RGBA_READERS                                                             \
    SHARPFIN_ALSO_WITH(LINEAR, SHARPFIN_READ_4_CHANNELS | SHARPFIN_READ_PREMULTIPLY),     \
        SHARPFIN_ALSO_WITH(LINEAR, SHARPFIN_READ_2_CHANNELS | SHARPFIN_READ_PREMULTIPLY), \
        SHARPFIN_RGB_READERS, SHARPFIN_YUV_READERS

typedef struct SharpfinResampleJob {
    SharpfinBuffer source;
    int transposed; ///< x goes down the source's plane
    SharpfinOutput output;
    int lead; ///< samples at the start of each output row that are not to be written
    /* A block that ends a job with a successor starts the next job from its sums, and stores nothing. */
    int has_successor, has_predecessor;
    int span_w, span_h;      ///< of a block's rectangle, in samples
    int nb_columns, nb_rows; ///< of blocks

    int reader;      ///< SHARPFIN_READ_*
    int pixel_shift; ///< log2 of the bytes in a staged pixel
    int shift;
    unsigned int mask;          ///< of a pair of codes, once shifted
    int low_bits;               ///< of a code, beyond the 11 that a half holds
    int channels;               ///< of the output, interleaved after the product along x
    signed char channel_map[4]; ///< which of them each staged channel becomes, or -1
    int channel_offsets[4];     ///< and the bytes from a pixel's first line between the products to that one
    float mix[2][3];            ///< with SHARPFIN_READ_MIX, what is made of the staged channels first

    SharpfinBand x, y;
    SharpfinLines staged, between;

    float code_scale; ///< 2^-depth
    float centre;     ///< taken from the sums along x before they are rounded, which gains a bit of precision
    float gain, bias; ///< from the sums along y to fractions of the largest output code
    float code_gain;  ///< what one code of the source is in those, where its 0 is at code_bias
    float code_bias;
    float safe_gain; ///< a quotient that alpha has not magnified by more than this needs no steadying
} SharpfinResampleJob;

typedef struct SharpfinLightArgs {
    enum SharpfinCurve curve;
    int halo_guard;
    float signal_scale, signal_bias; ///< from a code to 0 at black and 1 at white
    float output_scale, output_bias; ///< from that to a fraction of the largest output code
    float toe_gain, toe_bias;        ///< from gamma light's sums to their share of linear light
    float noise; ///< a result this near the one from gamma light differs from it only by rounding
    /** For 8 bits, sRGB less its toe is r^2 (c0 + c1 r + c2 r^2), with r = max(code - knee, 0) / 512. */
    float knee, polynomial[3];
} SharpfinLightArgs;

typedef struct SharpfinResampleArgs {
    unsigned long long tables;
    int first_row; ///< of the grid, in this launch
    int warp_bits; ///< log2 of the warps in a block
    int nb_fields;
    int job_end_rows[SHARPFIN_RESAMPLE_JOBS]; ///< of the grid
    int nb_columns, nb_padding_rows;          ///< of the grid; those rows follow the jobs
    SharpfinPadding padding;
    SharpfinLightArgs light;
    SharpfinResampleJob jobs[SHARPFIN_RESAMPLE_JOBS];
} SharpfinResampleArgs;

#endif /* AVFILTER_CUDA_RESAMPLE_ARGS_H */
