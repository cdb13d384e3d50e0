/*
 * Reads the "key=value:key=value" strings that describe test cases.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A malformed description is a fault in a test, and ends the process with status 2.
 */

#ifndef TESTS_HARNESS_DESCRIPTION_H
#define TESTS_HARNESS_DESCRIPTION_H

#include "libavutil/dict.h"

_Noreturn void description_reject(const char *what, const char *value);

AVDictionary *description_parse(const char *text);

const char *description_text(const AVDictionary *description, const char *key, const char *fallback);
double description_number(const AVDictionary *description, const char *key, double fallback);

/** The index of the key's value among these names. */
int description_choice(const AVDictionary *description, const char *key, const char *const *names, int count,
                       int fallback);

/** The key's value through a function such as av_color_range_from_name(). */
int description_tag(const AVDictionary *description, const char *key, int (*from_name)(const char *),
                    int fallback);

#endif /* TESTS_HARNESS_DESCRIPTION_H */
