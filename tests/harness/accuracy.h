/*
 * The documented accuracy, and comparison of a frame with a float64 picture.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_ACCURACY_H
#define TESTS_HARNESS_ACCURACY_H

#include "tests/harness/picture.h"

typedef enum Path {
    PATH_GAMMA,
    PATH_LINEAR,
    PATH_LINEAR_PQ,
    PATH_BACKGROUND, ///< alpha is laid over it
    PATH_COLOUR,     ///< primaries or transfer
    PATH_TONE,
    PATH_NETWORK,
    PATH_NETWORK_ON_NOISE
} Path;

/** An error, or a bound on one, in output codes. */
typedef struct Deviation {
    double worst, rms;
    double outliers; ///< in a bound, the share of samples that may be beyond `worst`
} Deviation;

Deviation accuracy_bound(Path path, int depth, double sharpen);
Deviation accuracy_scaled(Deviation bound, double factor);

/** The bound for a job that takes two paths. */
Deviation accuracy_either(Deviation a, Deviation b);

/** The bound for the same job after deinterlacing, where one input code makes this many output codes. */
Deviation accuracy_deinterlaced(Deviation bound, double input_code);

/** The bound for the same job with a dither. */
Deviation accuracy_dithered(Deviation bound);

/** The error of one plane against the expected one, of the same size, times its visibility. */
Deviation plane_deviation(const Plane *actual, const Plane *expected);

/** Its worst error once this share of the samples is left out. */
double plane_worst_without(const Plane *actual, const Plane *expected, double outliers);

/**
 * Compare a host frame's format, size, colour tags and every component with the expected picture.
 * It is a fault if under 90% of a component's samples can be compared.
 *
 * @return NULL if they agree within the bound, else one line, valid until the next call
 */
const char *accuracy_check(const AVFrame *actual, const Picture *expected, Deviation bound);

#endif /* TESTS_HARNESS_ACCURACY_H */
