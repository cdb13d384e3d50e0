/*
 * Straight alpha in float64: resampling weighed by it, and keeping hidden chroma hidden.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_ALPHA_H
#define TESTS_REFERENCE_ALPHA_H

#include "tests/reference/resample.h"

/** The least weight of a sample, so that a wholly transparent picture keeps its colour. */
#define ALPHA_FLOOR (1.0 / 4096)

/** reference_resample(), weighed by the source's alpha. The result has its visibility. */
Plane reference_resample_weighed(const Resize *resize, const Plane *values, const Plane *target);

/** The source's alpha on the grids of a plane of the output, from 0 to 1. */
Plane reference_alpha_on(const Resize *resize, const Plane *target);

/** Give each wholly transparent sample the weighted mean of the nearest visible ones in eight directions. */
void reference_bleed(Picture *picture, int component);

/** Give faint chroma samples the colour of their much more opaque neighbours. */
void reference_spread_chroma(Plane *chroma, const Plane *alpha, int interlaced);

#endif /* TESTS_REFERENCE_ALPHA_H */
