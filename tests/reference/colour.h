/*
 * Converts primaries and transfer, and maps tones, over a whole picture in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_COLOUR_H
#define TESTS_REFERENCE_COLOUR_H

#include "tests/reference/job.h"

/**
 * Replace the samples of a resized picture with values in its own matrix, primaries and transfer.
 *
 * @param matrix of the values that it holds, which are in the source's primaries and transfer
 */
void reference_convert_colour(Picture *picture, enum AVColorSpace matrix, const Picture *source,
                              const Job *job);

#endif /* TESTS_REFERENCE_COLOUR_H */
