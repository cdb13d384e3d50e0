/*
 * What the Check suites that run filters share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_SUITE_H
#define TESTS_HARNESS_SUITE_H

#include <check.h>

#include "libavutil/attributes.h"
#include "libavutil/error.h"
#include "libavutil/macros.h"

#include "tests/harness/log.h"

/** Assert that a call returns no AVERROR; if it does, show the captured log. */
#define assert_ok(call) assert_ok_at(call, #call, __FILE__, __LINE__)
void assert_ok_at(int result, const char *call, const char *file, int line);

/** TEST_EFFORT, 1 by default: multiplies the number of random cases and their area. */
int test_effort(void);

/** Name the running case. The line is printed if assert_ok() fails or the process aborts. */
av_printf_format(1, 2) void test_describe(const char *format, ...);
const char *test_description(void);

/** Add a test case whose tests each start with an empty captured log. */
TCase *suite_add_case(Suite *suite, const char *name);

#define add_loop_over(tcase, test, array) tcase_add_loop_test(tcase, test, 0, FF_ARRAY_ELEMS(array))

/**
 * Run and free a suite, and return main()'s status: a failure if no test ran. All tests share one process,
 * because a CUDA context is slow to create and does not survive a fork; CK_FORK=yes gives each its own.
 */
int suite_run(Suite *suite);

#endif /* TESTS_HARNESS_SUITE_H */
