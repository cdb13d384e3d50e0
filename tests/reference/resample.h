/*
 * Resamples one plane in float64: kernels, geometry, edges and fields.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_RESAMPLE_H
#define TESTS_REFERENCE_RESAMPLE_H

#include "tests/harness/picture.h"
#include "tests/reference/options.h"

typedef struct Resize {
    const Picture *source;
    Picture *output;
    const ResizeOptions *options;
} Resize;

/** Resample a plane of the source, or one computed from it, to the grids of an output plane. */
Plane reference_resample(const Resize *resize, const Plane *plane, const Plane *target);

/** Whether that mixes samples, rather than copies them. */
int reference_blends(const Resize *resize, const Plane *plane, const Plane *target);

#endif /* TESTS_REFERENCE_RESAMPLE_H */
