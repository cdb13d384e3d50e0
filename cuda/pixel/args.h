/*
 * What the host hands to the pixel kernel.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A thread makes a cell: eight adjacent pixels of a row. It reads each input of its job, mixes them into a
 * slot for each channel that it writes, takes the slots through the job's stages, and stores them. x and y
 * count from the picture's corner, y within the block's field, and slots hold fractions of the largest output
 * code.
 */

#ifndef AVFILTER_CUDA_PIXEL_ARGS_H
#define AVFILTER_CUDA_PIXEL_ARGS_H

#include "libavfilter/cuda/args.h"

enum {
    SHARPFIN_CELL = 8,
    SHARPFIN_PIXEL_BLOCKS = 4, ///< that a multiprocessor has registers for
    SHARPFIN_COLOR_BLOCKS = 3, ///< the same, in the color module
    SHARPFIN_PIXEL_JOBS = 4,
    SHARPFIN_PIXEL_INPUTS = 16,
    SHARPFIN_BLUR_TAPS = SHARPFIN_CELL + 1, ///< from the centre; a blur reaches into the next cell only
    SHARPFIN_BLUR_ROW_BYTES = 32 * SHARPFIN_CELL * 4,         ///< in shared memory
    SHARPFIN_LEAST_BLUR_RADIUS = 3,                           ///< a narrower blur has weights of zero
    SHARPFIN_STRIP_TAPS = 2 * SHARPFIN_LEAST_BLUR_RADIUS + 1, ///< of SHARPFIN_FORM_SHARPEN_STRIP
    SHARPFIN_DOLBY_PIECES = 8,
    SHARPFIN_HISTOGRAM_BINS = 512,
    SHARPFIN_HISTOGRAM_BLOCK_ROWS = 8,
    SHARPFIN_TABLE_ENTRY_BYTES = 8, ///< three halves of tone-mapped light or of a LUT, and padding
};

/** The debander's tile in pixels, and its grid of nodes, each of 4x4 pixels, with a halo on every side. */
enum {
    SHARPFIN_DEBAND_TILE_WIDTH = 128,
    SHARPFIN_DEBAND_TILE_HEIGHT = 64,
    SHARPFIN_DEBAND_HALO = 8,
    SHARPFIN_DEBAND_COLUMNS = SHARPFIN_DEBAND_TILE_WIDTH / 4 + 2 * SHARPFIN_DEBAND_HALO,
    SHARPFIN_DEBAND_ROWS = SHARPFIN_DEBAND_TILE_HEIGHT / 4 + 2 * SHARPFIN_DEBAND_HALO,
    SHARPFIN_DEBAND_SHARED_BYTES =
        4 * 4 * SHARPFIN_DEBAND_COLUMNS * SHARPFIN_DEBAND_ROWS, ///< for each channel
};

/** Output n reads sample first + n * stride, clamped from low to high. */
typedef struct SharpfinPixelWalk {
    int first, stride, low, high;
} SharpfinPixelWalk;

/** One channel of a plane. Turns, flips and crops are all in how x and y lead to an address. */
typedef struct SharpfinPixelInput {
    unsigned long long data;
    SharpfinPixelWalk x, y[2]; ///< y for each field
    int x_bytes, y_bytes;
    int bytes;         ///< of a sample
    unsigned int mask; ///< of a word of samples
    unsigned int base; ///< the bits of 2^23, in whose low bits codes are put; or 0 for floats
    float zero;        ///< what a signal of 0 then reads as. Taking it away first keeps grey exactly grey.
    float code_unit;   ///< the samples in one 8-bit code
    float gains[4];    ///< from a sample to each slot

    /* Cells whose samples are adjacent and aligned in memory are loaded as whole words. */
    int words_first, words_count; ///< the range of x
    int words_offset,
        words_step;  ///< they start at offset + x * step bytes from data; step is negative in a flip
    int second_word; ///< holds the sample, in pixels of eight bytes
    unsigned int selectors[2]; ///< pick the sample of an even and an odd pixel from its word
    int same_words;            ///< as the input before
} SharpfinPixelInput;

/** What a job's inputs are to its slots. All but the first have quicker code of their own. */
enum SharpfinPixelForm : int {
    SHARPFIN_FORM_ANY,
    SHARPFIN_FORM_CHANNELS, ///< one input, and the channels after it in its pixels, go to the slots in order
    SHARPFIN_FORM_MATRIX,   ///< three inputs, through no stage, make whole aligned pairs of RGB pixels
    SHARPFIN_FORM_PAIRS,    ///< bytes: luma and alpha, or U, V and the four samples of alpha that they cover
    SHARPFIN_FORM_SHARPEN_STRIP, ///< one aligned channel, sharpened at the minimum radius with no threshold
};

typedef struct SharpfinPixelJob {
    SharpfinOutput outputs[3];
    int nb_outputs; ///< 1 takes all slots, interleaved; with 2, the second takes two
    int nb_slots;
    int width, height; ///< in pixels
    int lead;          ///< pixels of the first cell that are left of the picture
    int nb_columns, nb_rows, block_cells, block_height;
    int margin, transposed; ///< see Column

    enum SharpfinPixelForm form;
    int first_input, end_input;
    float bias[4];
    int alpha; ///< the input that stages take it from, or -1

    int sharpens;
    int weighs; ///< the blur by alpha
    int flattens, premultiplied;
    float background[4];
    /* A pixel takes on the colour of neighbours whose alpha is over spread_ratio times its own. */
    int spread_distance;
    float spread_ratio, least_alpha;
    int kept_field;     ///< by the deinterlacer
    float deband_slope; ///< -2 over the threshold, in input samples
} SharpfinPixelJob;

typedef struct SharpfinPixelLaunch {
    int nb_fields, nb_columns, nb_rows; ///< of the grid
    int first_row;                      ///< of the part of it that this launch runs
    SharpfinPadding padding;
} SharpfinPixelLaunch;

typedef struct SharpfinSharpenArgs {
    int radius;
    float weights[SHARPFIN_BLUR_TAPS];
    float amount, threshold;
    float grey[3]; ///< the share of each slot of RGB
} SharpfinSharpenArgs;

typedef struct SharpfinPixelArgs {
    SharpfinPixelLaunch launch;
    int job_end_rows[SHARPFIN_PIXEL_JOBS];
    SharpfinSharpenArgs sharpen;
    SharpfinPixelJob jobs[SHARPFIN_PIXEL_JOBS];
    SharpfinPixelInput inputs[SHARPFIN_PIXEL_INPUTS];
} SharpfinPixelArgs;

/* ---- Colour. Light is in units of SDR white, and a matrix is [to][from]. ---- */

#define SHARPFIN_WHITE_NITS 203.f

typedef struct SharpfinTransferArgs {
    enum SharpfinCurve curve;
    float power; ///< for SHARPFIN_CURVE_LOG, log2 of the ratio of white to black
} SharpfinTransferArgs;

/** From R'G'B' to light in the source's primaries. */
typedef struct SharpfinDecodeArgs {
    SharpfinTransferArgs transfer;
    int has_matrix; ///< for Dolby Vision, ICtCp and ICC profiles
    float matrix[3][3];
} SharpfinDecodeArgs;

/** Counts of the pixels whose brightest component is above the assumed peak, in equal PQ steps up to 1. */
typedef struct SharpfinHistogram {
    unsigned int bins[SHARPFIN_HISTOGRAM_BINS];
    alignas(16) int peak_bin; ///< that the table was last filled for, or -1 for the assumed peak
} SharpfinHistogram;

/** For the kernel that adds a grid of pixels to a histogram. It reads the color step's inputs. */
typedef struct SharpfinHistogramArgs {
    unsigned long long histogram;
    SharpfinPixelInput inputs[3];
    float bias[3];
    int nb_columns, nb_rows, spacing;  ///< of the grid; the last is in pixels
    int field_shift, chroma_shifts[2]; ///< log2 of the fields, and of the subsampling along x and y
    float assumed_peak;                ///< as a PQ signal
} SharpfinHistogramArgs;

/** For the kernel that fills the table of tone-mapped light, which is indexed by R'G'B'. */
typedef struct SharpfinToneArgs {
    unsigned long long table;
    int side;
    SharpfinDecodeArgs decode;
    float to_cones[3][3], to_source[3][3], to_output[3][3];
    /* Intensities, as PQ signals. On each side of the knee the curve is a cubic in the distance from it. */
    float low, knee, high;
    float cubics[2][4];
    float lift[3]; ///< then y becomes lift[0] y + lift[1] (1 - y / high)^4 + lift[2]
    float black, white;
    float highlight_start; ///< a measured peak above high is compressed from this intensity up
    int peak_rank;         ///< pixels that may be above the measured peak, or -1 if none is measured

    /* The fields above decide the table's contents, with the measured peak. Frames alternate histograms. */
    unsigned long long histogram, previous_histogram;
    int is_stale; ///< the table was filled from other values of those fields
} SharpfinToneArgs;

/** A Dolby Vision component's pieces: each a constant, then seven terms for each order. */
typedef struct SharpfinDolbyCurve {
    int nb_pieces;
    float pivots[SHARPFIN_DOLBY_PIECES + 1];
    unsigned char orders[SHARPFIN_DOLBY_PIECES]; ///< 0 is a quadratic in the component alone
    float coefficients[SHARPFIN_DOLBY_PIECES][22];
} SharpfinDolbyCurve;

/** What the inputs of the color kernel are mixed to. */
enum SharpfinColorSignals : int {
    SHARPFIN_SIGNALS_RGB,
    SHARPFIN_SIGNALS_DOLBY,
    SHARPFIN_SIGNALS_CONSTANT_LUMINANCE, ///< Cr + 0.5, Y and Cb + 0.5, with the curve of BT.2020
    SHARPFIN_SIGNALS_CONSTANT_LUMINANCE_PQ,
};

/** One job. */
typedef struct SharpfinColorArgs {
    SharpfinPixelLaunch launch;
    SharpfinPixelJob job;
    SharpfinPixelInput inputs[4];
    int subsampling[2]; ///< if the first is 2, inputs 1 and 2 and the outputs after the first are subsampled
    int reads_chroma_pairs; ///< input 2 is the channel after input 1, as Reader::read_channels() requires

    enum SharpfinColorSignals signals;
    float difference_gains[2][2]; ///< from Cr and Cb to R' - Y' and B' - Y', if negative and if positive
    float green_gains[3];         ///< from linear R, Y and B
    SharpfinDolbyCurve dolby[3];
    float dolby_to_rgb[3][4];

    unsigned long long table; ///< or 0, if tones are not mapped
    int side;

    int recodes; ///< through light, to other primaries or another curve
    SharpfinDecodeArgs decode;
    float primaries[3][3];
    float light_scale; ///< 1 over the peak of the output's transfer curve
    SharpfinTransferArgs encode;

    unsigned long long lut; ///< or 0
    int lut_size;
    float lut_domain[3][2]; ///< the gain and bias from each signal to 0..1

    float to_slots[3][4]; ///< from R'G'B' and 1; for subsampled chroma, from their sum over its pixels
} SharpfinColorArgs;

#endif /* AVFILTER_CUDA_PIXEL_ARGS_H */
