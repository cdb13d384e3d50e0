/*
 * The deinterlacer in plain float64, sharing no code with the filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_DEINTERLACE_H
#define TESTS_REFERENCE_DEINTERLACE_H

#include "tests/harness/picture.h"

/**
 * Make a cropped picture progressive, in whole codes.
 *
 * @param keeps_odd_rows whether the first field is the odd rows of the uncropped frame
 */
void reference_deinterlace(Picture *picture, int keeps_odd_rows);

/** The same before rounding. */
void reference_deinterlace_unrounded(Picture *picture, int keeps_odd_rows);

#endif /* TESTS_REFERENCE_DEINTERLACE_H */
