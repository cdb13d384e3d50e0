/*
 * The background in float64: under alpha, and as bars.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_BACKGROUND_H
#define TESTS_REFERENCE_BACKGROUND_H

#include "tests/reference/job.h"

/** Lay one component of a picture over the background, given alpha from 0 to 1 on its grids. */
void reference_flatten(Picture *picture, int component, const Plane *alpha, const Job *job);

/** Replace a picture with the job's whole output frame, which has it between bars. */
void reference_add_bars(Picture **picture, const Job *job);

#endif /* TESTS_REFERENCE_BACKGROUND_H */
