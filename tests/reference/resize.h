/*
 * The resizer in plain float64, sharing no code with the filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_RESIZE_H
#define TESTS_REFERENCE_RESIZE_H

#include "tests/reference/job.h"

/**
 * Everything after reference_source(). The result is clamped to the range of codes and not rounded.
 * The source's hidden chroma may be changed.
 *
 * A source plane may be swapped for one on any other grid: a doubled one has step 0.5 and
 * origin -0.25. A plane finer than the alpha is not weighed by it.
 */
Picture *reference_resize(Picture *source, const Job *job);

#endif /* TESTS_REFERENCE_RESIZE_H */
