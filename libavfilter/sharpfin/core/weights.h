/*
 * Resampling kernels, and the banded matrix of weights that each axis of a plane gets.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_WEIGHTS_H
#define AVFILTER_SHARPFIN_CORE_WEIGHTS_H

#define SHARPFIN_MAX_BLUR_RADIUS 8

/** 1 to 4 are the numbers of scale_cuda's interp_algo. */
enum SharpfinKernel : int {
    SHARPFIN_KERNEL_MKS2021,
    SHARPFIN_KERNEL_NEAREST,
    SHARPFIN_KERNEL_BILINEAR,
    SHARPFIN_KERNEL_BICUBIC,
    SHARPFIN_KERNEL_LANCZOS,
    SHARPFIN_KERNEL_BOX,
    SHARPFIN_KERNEL_MITCHELL,
    SHARPFIN_KERNEL_BSPLINE,
    SHARPFIN_KERNEL_LANCZOS2,
    SHARPFIN_KERNEL_LANCZOS4,
    SHARPFIN_KERNEL_MAGIC,
    SHARPFIN_KERNEL_MKS2013,
    SHARPFIN_KERNEL_STREAM,
    SHARPFIN_KERNEL_NB
};

enum SharpfinAlign : int {
    SHARPFIN_ALIGN_CENTER,
    SHARPFIN_ALIGN_CORNERS,
    SHARPFIN_ALIGN_TOPLEFT,
};

enum SharpfinEdge : int {
    SHARPFIN_EDGE_REPLICATE,
    SHARPFIN_EDGE_RENORMALIZE,
};

typedef struct SharpfinResampling {
    enum SharpfinKernel kernel;
    float param; ///< C of bicubic
    int antialias;
    enum SharpfinAlign align;
    enum SharpfinEdge edge;
} SharpfinResampling;

/** Where a plane's samples lie along one axis, in luma samples. */
typedef struct SharpfinGrid {
    int offset, size; ///< the picture's extent
    int subsampling;
    int siting; ///< position of the plane's first sample, in halves
} SharpfinGrid;

typedef struct SharpfinAxis {
    SharpfinGrid in, out;
    int nb_fields; ///< 2 keeps even and odd rows apart
    int field;     ///< parity of the output rows wanted
    int mirror;    ///< if not 0, input n lies at mirror - 1 - n in memory
    int lead;      ///< outputs to make before the first, from beyond the picture's edge
} SharpfinAxis;

/**
 * Output j is the sum of weights[j * stride + i] times input first[j] + i, for i below count[j]. Input n
 * is sample input_parity + n * nb_fields of the uncropped plane. Each output's weights sum to 1.
 */
typedef struct SharpfinTaps {
    int nb_outputs;
    int input_parity;
    double step; ///< inputs from one output to the next; negative with a mirror
    int stride;
    int *first, *count;
    double *weights;
} SharpfinTaps;

/** The unstretched kernel, x inputs from its centre. */
double ff_sharpfin_kernel_value(const SharpfinResampling *resampling, double x);

/** Whether each output along the axis is one input, in the same place. */
bool ff_sharpfin_axis_is_copy(const SharpfinAxis *axis, const SharpfinResampling *resampling);

/** Of such an axis, the input that the first output is. */
int ff_sharpfin_axis_first(const SharpfinAxis *axis, const SharpfinResampling *resampling);

/** This leaves taps to be freed whether or not it succeeds. */
int ff_sharpfin_resize_taps(SharpfinTaps *taps, const SharpfinAxis *axis,
                            const SharpfinResampling *resampling);

int ff_sharpfin_blur_radius(double sigma);

/** The Gaussian from its centre to its radius. */
void ff_sharpfin_blur_weights(double *weights, double sigma);

void ff_sharpfin_taps_free(SharpfinTaps *taps);

#endif /* AVFILTER_SHARPFIN_CORE_WEIGHTS_H */
