/*
 * The unsharp mask in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_SHARPEN_H
#define TESTS_REFERENCE_SHARPEN_H

#include "tests/harness/picture.h"
#include "tests/reference/options.h"

/** @param alpha from 0 to 1, to weigh the blur by; or NULL */
void reference_sharpen(Picture *picture, const Plane *alpha, const ResizeOptions *options);

#endif /* TESTS_REFERENCE_SHARPEN_H */
