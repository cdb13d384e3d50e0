/*
 * What a filter should make of a frame, and how closely.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_EXPECTED_H
#define TESTS_REFERENCE_EXPECTED_H

#include "tests/harness/accuracy.h"

/** @param filter sharpfin_cuda or cunny_cuda, then "=" and options that reference_options() reads */
Picture *expected_output(const char *filter, const AVFrame *input, Deviation *bound);

/** The wider bound that a network has on a frame of noise. */
Deviation expected_bound_on_noise(const char *filter, const AVFrame *input);

#endif /* TESTS_REFERENCE_EXPECTED_H */
