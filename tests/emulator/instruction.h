/*
 * One parsed PTX instruction on its way to becoming steps.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_INSTRUCTION_H
#define TESTS_EMULATOR_INSTRUCTION_H

#include "syntax.h"

#define MAX_MODIFIERS 12

/** A register or constant, a list of them in braces or around a bar, or an address in brackets. */
typedef struct Operand {
    int row[5];
    int count;
    bool wide;
    bool negated;
    int64_t offset;
    Space space; ///< of the variable named, if one is
} Operand;

typedef struct Instruction {
    Kernel *kernel;
    Step common; ///< guard and text, for each of its steps
    Token name;
    Token modifiers[MAX_MODIFIERS]; ///< those not yet understood
    int nb_modifiers;
    Type types[4];
    int nb_types;
    Operand operands[6];
    int nb_operands;
} Instruction;

/** Two rows that hold a value throughout. */
int constant_row(Kernel *kernel, uint64_t value);

/** Two fresh rows. */
int temporary_row(Kernel *kernel);

/** Add a step. The pointer holds until the next one. */
Step *emit_step(Instruction *in, StepKind kind);

/** Remove a modifier, and say whether it was there. */
bool take_modifier(Instruction *in, const char *name);

/** Remove one of a NULL-terminated list of modifiers; its index, or -1. */
int take_one_of(Instruction *in, const char *const *names);
#define TAKE_ONE_OF(in, ...) take_one_of(in, (const char *const[]){ __VA_ARGS__, NULL })

_Noreturn void unknown_instruction(const Instruction *in);

/** Memory, warp and barrier instructions. False for any other. */
bool lower_effect(Instruction *in);
void lower_arithmetic(Instruction *in);

/** Let values that never leave their basic block share rows, so that a warp fits the host's cache. */
void compact_rows(Kernel *kernel);

#endif /* TESTS_EMULATOR_INSTRUCTION_H */
