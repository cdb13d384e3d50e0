/*
 * Seeded random networks, and their text in each dialect of shader.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_CUNNY_FIXTURE_H
#define TESTS_CUNNY_FIXTURE_H

#include "libavfilter/cunny/model.h"

typedef enum Dialect {
    DIALECT_GLSL,        ///< r += M4() * s, the bias added later
    DIALECT_DP4A,        ///< the same, with every layer after the first quantised
    DIALECT_HLSL_MUL,    ///< r += mul(s, M4()), the bias as an initialiser, float textures
    DIALECT_HLSL_MULADD, ///< MulAdd and mad; only max is written, and UNORM textures do the rest
    DIALECT_COUNT
} Dialect;

typedef struct Fixture {
    CunnyModel model; ///< what the text means
    char *text;
    char path[64]; ///< of a file that holds the text
} Fixture;

/**
 * @param widths  of the input and of each hidden layer, such as "1,12,12,8"
 * @param seed    picks the weights, and whether there are biases, upper clamps and a final tanh
 */
void fixture_create(Fixture *fixture, const char *widths, Dialect dialect, unsigned seed);

/** After a change to the weights, writes the model again, as GLSL with a new path. */
void fixture_rewrite(Fixture *fixture);

/** Also removes the file. */
void fixture_free(Fixture *fixture);

#endif /* TESTS_CUNNY_FIXTURE_H */
