/*
 * Captures FFmpeg's log, so that tests can check what users are told.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_LOG_H
#define TESTS_HARNESS_LOG_H

/** Forget what was logged, and capture from now on. Not for use from several threads. */
void log_capture(void);

/** The captured lines at this AV_LOG_ level or a more severe one. Valid until the next call. */
const char *log_text(int level);

/** How many of those lines hold this text. Lines start with the logging filter's name. */
int log_count(int level, const char *text);

#endif /* TESTS_HARNESS_LOG_H */
