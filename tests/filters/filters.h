/*
 * What the tests of the two filters share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_FILTERS_FILTERS_H
#define TESTS_FILTERS_FILTERS_H

#include "tests/harness/accuracy.h"
#include "tests/harness/graph.h"
#include "tests/harness/random.h"
#include "tests/harness/suite.h"

void add_harness_tests(Suite *suite);
void add_accuracy_tests(Suite *suite);
void add_random_tests(Suite *suite);
void add_alpha_tests(Suite *suite);
void add_geometry_tests(Suite *suite);
void add_colour_tests(Suite *suite);
void add_field_tests(Suite *suite);
void add_fault_tests(Suite *suite);
void add_option_tests(Suite *suite);
void add_metadata_tests(Suite *suite);
void add_limit_tests(Suite *suite);

/** Each ends so that options can follow. The second runs no network; the third does. */
#define SHARPFIN      "sharpfin_cuda="
#define CUNNY_RESIZER "cunny_cuda=passes=0:"
#define CUNNY_NETWORK "cunny_cuda=model=fast:passes=1:"

extern const char *const both_resizers[2]; ///< SHARPFIN and CUNNY_RESIZER
extern const char *const both_filters[2];  ///< SHARPFIN and CUNNY_NETWORK

/** printf to a string that lasts for the next 31 calls. */
av_printf_format(1, 2) const char *text(const char *format, ...);

/** The formats that the filters must take in this FFmpeg release. */
int format_count(void);
const char *format_name(int index);

/** Filter a frame, or the one that frame_generate() makes of source, and assert success. */
AVFrame *run_on_frame(const char *filters, const AVFrame *input);
AVFrame *run(const char *filters, const char *source);

/** run_on_frame(), with the result as a picture. */
Picture *picture_from_run(const char *filters, const AVFrame *input);

/** Assert that an output is what the reference makes of this input and filter. */
void assert_matches_reference(const char *filter, const AVFrame *input, const AVFrame *output);

/** Run one filter, with dither=none unless it names a dither, and assert that it matches the reference. */
void assert_accurate(const char *filter, const char *source);

/** Assert that two frames have the same samples, and free them. */
void assert_same_and_free(AVFrame *a, AVFrame *b);

/** Assert that every sample of a plane is from low to high. */
void assert_plane_between(const Plane *plane, double low, double high);

/** The mean of a plane's columns from left to right - 1. */
double strip_mean(const Plane *plane, int left, int right);

#endif /* TESTS_FILTERS_FILTERS_H */
