/*
 * The linear maps of colour in float64: codes, YUV matrices and primaries.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_MATRIX_H
#define TESTS_REFERENCE_MATRIX_H

#include "tests/harness/picture.h"

/** code = zero + span * value, where values run from 0 to 1, or from -1/2 to 1/2 for chroma. */
typedef struct Coding {
    double zero, span;
} Coding;

Coding coding_of(const Picture *picture, int component);

/** Between two kinds of YUV values, or RGB. Ends the process on a matrix that the filters refuse. */
void convert_matrix(double value[3], enum AVColorSpace from, enum AVColorSpace to);

typedef struct Matrix {
    double m[3][3];
} Matrix;

void matrix_apply(const Matrix *matrix, double value[3]);
Matrix matrix_inverse(const Matrix *matrix);

/** From linear RGB to the cone responses in which tones are mapped. White has the same value in each. */
Matrix matrix_to_cones(enum AVColorPrimaries primaries);

/** From one linear RGB to another, white to white. */
Matrix matrix_between_primaries(enum AVColorPrimaries from, enum AVColorPrimaries to);

#endif /* TESTS_REFERENCE_MATRIX_H */
