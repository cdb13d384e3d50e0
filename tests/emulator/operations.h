/*
 * The arithmetic of PTX, by name.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_OPERATIONS_H
#define TESTS_EMULATOR_OPERATIONS_H

#include "program.h"

typedef struct Operation {
    const char *name; ///< such as mul_wide_s16
    LaneFunction *compute;
    bool wide; ///< the result has 64 bits
} Operation;

/** NULL if there is none. */
const Operation *find_operation(const char *name);

#endif /* TESTS_EMULATOR_OPERATIONS_H */
