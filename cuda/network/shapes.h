/*
 * The widths of network that kernels are built for, and how each is divided among a block's warps.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_NETWORK_SHAPES_H
#define AVFILTER_CUDA_NETWORK_SHAPES_H

/** An octet is eight channels in half precision. A tile is 16 pixels, the rows of one mma operand. */
typedef struct CunnyShape {
    int inputs;     ///< planes that the first layer reads
    int planes;     ///< that are doubled: the last of the inputs
    int octets;     ///< in a layer
    int single;     ///< hidden layers sum in single precision, not in half precision by Winograd's method
    int share;      ///< octets of a layer that one warp computes
    int tiles;      ///< across a strip: 4 or 8
    int last_warps; ///< that share a plane of the last layer
    int warps;      ///< at most, in a block
} CunnyShape;

/*
 * Each row is a module for luma and one for RGB, so that the driver compiles only the shape in use.
 * Rows go from narrow to wide, half precision first. libavfilter/cunny/Makefile reads the names from here.
 */
// clang-format off
#define CUNNY_MODULES(ROW)                                                       \
    /*                                         luma             RGB           */ \
    /*  name             octets single share   tiles last warps tiles last warps */ \
    ROW(cunny_8,         1,     0,     1,      8,    1,   12,   8,    1,   12)   \
    ROW(cunny_16,        2,     0,     2,      4,    1,   12,   8,    1,    8)   \
    ROW(cunny_16_single, 2,     1,     2,      4,    1,   12,   8,    1,    8)   \
    ROW(cunny_24,        3,     0,     1,      4,    2,   16,   4,    1,   12)   \
    ROW(cunny_32,        4,     0,     2,      4,    2,    8,   4,    1,    8)   \
    ROW(cunny_32_single, 4,     1,     2,      4,    2,    8,   4,    1,    8)   \
    ROW(cunny_64,        8,     1,     1,      4,    2,   12,   4,    1,   12)
// clang-format on

/* The fields of each CunnyShape in a row, given all that follows its name. */
#define CUNNY_LUMA_FIELDS(octets, single, share, tiles, last_warps, warps, ...) \
    1, 1, octets, single, share, tiles, last_warps, warps
#define CUNNY_RGB_FIELDS(octets, single, share, luma_tiles, luma_last_warps, luma_warps, ...) \
    3, 3, octets, single, share, __VA_ARGS__

/* The one shape for chroma, whose inputs are the four luma samples that a chroma sample covers, U and V. */
#define CUNNY_CHROMA_FIELDS 6, 2, 2, 0, 2, 8, 1, 8

#endif /* AVFILTER_CUDA_NETWORK_SHAPES_H */
