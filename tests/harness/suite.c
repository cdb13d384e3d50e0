/*
 * What the Check suites that run filters share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/suite.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libavutil/common.h"
#include "libavutil/log.h"

#include "tests/harness/device.h"

static char running_case[1024];

void assert_ok_at(int result, const char *call, const char *file, int line)
{
    ck_assert_msg(result >= 0, "%s:%d: %s: %s\n%s\n%.2000s", file, line, call, av_err2str(result),
                  running_case, log_text(AV_LOG_WARNING));
}

int test_effort(void)
{
    const char *text = getenv("TEST_EFFORT");

    return text ? av_clip((int)strtol(text, NULL, 10), 1, 10000) : 1;
}

void test_describe(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(running_case, sizeof(running_case), format, arguments);
    va_end(arguments);
}

const char *test_description(void)
{
    return running_case;
}

/* The emulator aborts on a kernel's fault, which ends the run before Check can report. */
static void report_abort(int number)
{
    size_t length = strlen(running_case);

    running_case[length] = '\n';
    if (write(STDERR_FILENO, running_case, length + 1) < 0)
        _exit(128 + number);
}

static void start_test(void)
{
    running_case[0] = 0;
    log_capture();
}

TCase *suite_add_case(Suite *suite, const char *name)
{
    TCase *tcase = tcase_create(name);

    tcase_add_checked_fixture(tcase, start_test, NULL);
    tcase_set_timeout(tcase, 0);
    suite_add_tcase(suite, tcase);
    return tcase;
}

int suite_run(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    int passed;

    setenv("CK_FORK", "no", 0);
    signal(SIGABRT, report_abort);
    srunner_run_all(runner, CK_ENV);
    if (!srunner_ntests_run(runner))
        fputs("No test ran. Check CK_RUN_CASE and CK_RUN_SUITE.\n", stderr);
    passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    shared_device_close();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
