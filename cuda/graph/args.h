/*
 * Arguments of the kernels that run a network graph, shared with the host.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A tensor is stored as one FP16 plane for each group of 16 channels, as [y][x][channel]. Concatenation is
 * then a longer list of planes. Coordinates are always those of the whole tensor, although a plane holds only
 * the rectangle that the current region of the frame needs.
 */

#ifndef AVFILTER_CUDA_GRAPH_ARGS_H
#define AVFILTER_CUDA_GRAPH_ARGS_H

#include "libavfilter/cuda/graph/constants.h"
#include "libavfilter/cuda/network/args.h"

enum {
    CUNNY_GROUP_CHANNELS = 16,
    CUNNY_PIXEL_BYTES = 2 * CUNNY_GROUP_CHANNELS,
    CUNNY_MAX_TENSOR_GROUPS = CUNNY_MAX_TENSOR_CHANNELS / CUNNY_GROUP_CHANNELS,
    CUNNY_GRAPH_THREADS = 128,
};

typedef struct CunnyTensor {
    unsigned long long data[CUNNY_MAX_TENSOR_GROUPS]; ///< address of pixel (0, 0); 0 if there is no tensor
    int pitch[CUNNY_MAX_TENSOR_GROUPS];
} CunnyTensor;

enum CunnyFunction : int {
    CUNNY_FUNCTION_PRELU, ///< with a slope of 1, the identity
    CUNNY_FUNCTION_SILU,
    CUNNY_FUNCTION_SIGMOID,
    CUNNY_FUNCTION_TANH,
    CUNNY_FUNCTION_CLIP,
};

enum CunnyCombiner : int {
    CUNNY_COMBINER_ADD,
    CUNNY_COMBINER_MIN,
    CUNNY_COMBINER_MAX,
};

/* ---- The chain kernel: consecutive 3x3 convolutions on tensor cores ---- */

enum {
    CUNNY_MAX_CHAIN_GROUPS = 4, ///< of a stage's input; the weights of more do not fit in registers
    CUNNY_MAX_CHAIN_STAGES = 6,
    CUNNY_TILE_PIXELS = 16,
};

typedef struct CunnyChainShape {
    int group_count; ///< of each stage's input
    int tile_count;  ///< across a block's strip
    int tick_rows;   ///< rows processed between two barriers
    int input_ticks; ///< capacity of the input ring
    int max_stages;
    int max_warps; ///< per block and per multiprocessor; this limits the registers
} CunnyChainShape;

// clang-format off
#define CUNNY_CHAIN_SHAPE_1 { 1, 3, 1, 4, 6, 12 }
#define CUNNY_CHAIN_SHAPE_2 { 2, 4, 1, 4, 4, 8 }
#define CUNNY_CHAIN_SHAPE_3 { 3, 2, 1, 4, 2, 8 }
#define CUNNY_CHAIN_SHAPE_4 { 4, 1, 3, 3, 1, 8 }
// clang-format on

/* Sizes in shared memory; chain.cuh draws the layout. */
#define CUNNY_CHAIN_LINE_BYTES(shape) (16 * (8 * (shape).tile_count + 2))
#define CUNNY_CHAIN_TICK_BYTES(shape) \
    (4 * (shape).group_count * (shape).tick_rows * CUNNY_CHAIN_LINE_BYTES(shape))
/* One warp's weights: a 16x16 matrix for each of 3 rows, 4 terms and input group, then biases and slopes. */
#define CUNNY_CHAIN_WARP_BYTES(shape) (512 * (12 * (shape).group_count + 1))

/** result = function(convolution + bias + addend), where function is PReLU or SiLU. */
typedef struct CunnyChainStage {
    unsigned long long weights;
    CunnyTensor addend;
    CunnyRect rect; ///< the pixels to compute; the next stage reads zeros elsewhere
    enum CunnyFunction function;
} CunnyChainStage;

typedef struct CunnyChainArgs {
    CunnyTensor source, destination;
    CunnyRect source_rect; ///< pixels outside it are read as zeros
    int stage_count, block_rows;
    CunnyChainStage stages[CUNNY_MAX_CHAIN_STAGES];
} CunnyChainArgs;

/* ---- The layer kernels: one convolution or rearrangement in FP32, and an epilogue ---- */

enum {
    CUNNY_POINTWISE_PIXELS = 64, ///< per warp of the 1x1 kernel
    CUNNY_FMA_PIXELS = 128,      ///< per warp of the FMA kernel
    CUNNY_MAP_PIXELS = 32,       ///< per block of the map kernel
};

/** Per-channel constants, stored as FP32 [channel / 4][constant][channel % 4]. */
enum CunnyConstant : int {
    CUNNY_CONSTANT_BIAS,
    CUNNY_CONSTANT_FIRST,  ///< PReLU's slope, or the minimum of a clip
    CUNNY_CONSTANT_SECOND, ///< the maximum of a clip
    CUNNY_CONSTANT_SCALE,
    CUNNY_CONSTANT_OFFSET,
    CUNNY_CONSTANT_COUNT,
};

/** result = (function(combiner(value + bias, addend)) * scale + offset) * (factors[0] + factors[1]) */
typedef struct CunnyEpilogue {
    unsigned long long constants;
    CunnyTensor addend, factors[2], destination;
    CunnyRect rect;
    enum CunnyCombiner combiner;
    enum CunnyFunction function;
} CunnyEpilogue;

enum CunnyMapping : int {
    CUNNY_MAPPING_COPY,
    CUNNY_MAPPING_SHIFT, ///< padding and cropping
    CUNNY_MAPPING_CONCAT,
    CUNNY_MAPPING_DEPTH_TO_SPACE,
    CUNNY_MAPPING_SPACE_TO_DEPTH,
    CUNNY_MAPPING_NEAREST,
    CUNNY_MAPPING_LINEAR,
};

/** Pixel (x, y) is pixel (x + offset[0], y + offset[1]) of a source of size[0] x size[1]. */
typedef struct CunnyShift {
    int offset[2], size[2];
    enum CunnyBorder border;
} CunnyShift;

/**
 * Channel c at position (dx, dy) of a block of size x size pixels is the deep tensor's channel
 * c * channel_stride + (dy * size + dx) * position_stride.
 */
typedef struct CunnyShuffle {
    int size, channel_stride, position_stride;
} CunnyShuffle;

typedef struct CunnyLayerArgs {
    CunnyTensor source;
    CunnyEpilogue epilogue;
    int group_count; ///< of the result

    /* Convolutions */
    unsigned long long weights;
    CunnyRect source_rect; ///< pixels outside it are read as zeros
    int source_group_count, kernel_size;

    /* The map kernel */
    enum CunnyMapping mapping;
    CunnyTensor second_source;
    int channel_count, source_channel_count;
    CunnyShift shift;
    CunnyShuffle shuffle; ///< its size is also the factor of a resize
} CunnyLayerArgs;

/* ---- The input and output kernels ---- */

enum {
    CUNNY_PICTURE_BLOCK_ROWS = 4,
    CUNNY_FILTER_RADIUS = 4,
    CUNNY_FILTER_TAPS = 2 * CUNNY_FILTER_RADIUS + 1,
};

/** One component of a picture. Its signal, nominally 0 to 1, is (sample & mask) * gain + offset. */
typedef struct CunnyComponent {
    unsigned long long data;
    int pitch;
    int step; ///< bytes per pixel
    unsigned mask;
    int shift; ///< of a code in its sample
    float gain, offset;
} CunnyComponent;

typedef struct CunnyPicture {
    CunnyComponent components[CUNNY_MAX_PLANES];
    int component_count;
    int bytes; ///< per sample
    int size[2];
} CunnyPicture;

/** Reads a picture through a padding and a space-to-depth. */
typedef struct CunnyInputArgs {
    CunnyPicture picture;
    CunnyTensor destination;
    CunnyRect rect;
    CunnyShift shift;
    int shuffle_size; ///< 1 or 2
} CunnyInputArgs;

/** A separable upscale by an integer factor, with replicated edges. */
typedef struct CunnyFilter {
    int radius;                                        ///< 0 is nearest neighbor
    float weights[CUNNY_MAX_SCALE][CUNNY_FILTER_TAPS]; ///< [phase][CUNNY_FILTER_RADIUS + distance]
} CunnyFilter;

/** Writes a picture from a depth-to-space, a crop, the sum with the resized input, and a clip. */
typedef struct CunnyOutputArgs {
    CunnyTensor source;
    CunnyPicture input, output;
    CunnyRect rect; ///< in output pixels; left is even
    int crop_offset[2];
    CunnyShuffle shuffle;
    int scale;
    int has_base;
    CunnyFilter base;
    CunnyFilter plain; ///< the resize that strength blends with, and that replaces a non-finite result
    float minimum, maximum, strength;
    unsigned long long overflow_flag; ///< address of a word that is set by a non-finite result
} CunnyOutputArgs;

#endif /* AVFILTER_CUDA_GRAPH_ARGS_H */
