/*
 * Seeded random numbers.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_RANDOM_H
#define TESTS_HARNESS_RANDOM_H

#include "libavutil/lfg.h"
#include "libavutil/macros.h"

/** From low to high, both included. */
static inline int random_between(AVLFG *random, int low, int high)
{
    return low + (int)(av_lfg_get(random) % (high - low + 1));
}

/** From 0 to below 1. */
static inline double random_fraction(AVLFG *random)
{
    return av_lfg_get(random) / 4294967296.0;
}

#define random_choice(random, array) ((array)[random_between(random, 0, FF_ARRAY_ELEMS(array) - 1)])

#endif /* TESTS_HARNESS_RANDOM_H */
