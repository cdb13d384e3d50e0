/*
 * The picture that is resampled: cropped, deinterlaced and turned.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_SOURCE_H
#define TESTS_REFERENCE_SOURCE_H

#include "tests/reference/job.h"

Picture *reference_source(const AVFrame *frame, const Job *job);

/** The same in two parts. */
Picture *reference_unturned_source(const AVFrame *frame, const Job *job);
void reference_turn(Picture *picture, const Job *job);

#endif /* TESTS_REFERENCE_SOURCE_H */
