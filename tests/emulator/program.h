/*
 * A PTX module, and a kernel of it lowered to steps that each work on a whole warp.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_PROGRAM_H
#define TESTS_EMULATOR_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WARP_SIZE      32
#define ALL_LANES      0xffffffffu
#define MAX_PARAMETERS 64
#define COUNT(array)   ((int)(sizeof(array) / sizeof(*(array))))
#define MIN(a, b)      ((a) < (b) ? (a) : (b))
#define MAX(a, b)      ((a) > (b) ? (a) : (b))
#define ALIGN(x, to)   (((x) + (to) - 1) / (to) * (to))

/** Before a loop whose rows may be the same row, but never overlap in part. */
#ifdef __clang__
#define INDEPENDENT_LANES
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

/** Shared addresses start here, as they do on recent cards, so that code cannot count on 0. */
#define SHARED_BASE 1024

/**
 * One register in every lane. A 64-bit register is two rows, low half first. A predicate is 0 or 1.
 * Bits above a narrower value are arbitrary.
 */
typedef uint32_t Row[WARP_SIZE];

/** Also the top byte of a generic address, which the host therefore cannot dereference. */
typedef enum Space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAM,
} Space;
#define SPACE_SHIFT 56

/** The rows that every kernel starts with. */
enum {
    ROW_NONE,
    ROW_TID,
    ROW_NTID = ROW_TID + 3,
    ROW_CTAID = ROW_NTID + 3,
    ROW_NCTAID = ROW_CTAID + 3,
    ROW_LANEID = ROW_NCTAID + 3,
    ROW_WARPID,
    ROW_DYNAMIC_SMEM_SIZE,
    ROW_SINK,
    ROW_FIRST_FREE = ROW_SINK + 2,
};

typedef struct Warp Warp;
typedef struct Step Step;
typedef void LaneFunction(uint32_t *d, const uint32_t *a, const uint32_t *b, const uint32_t *c,
                          const uint32_t *e);
typedef void StepFunction(Warp *warp, const Step *step, uint32_t lanes);

typedef enum StepKind {
    STEP_ARITHMETIC, ///< compute() on all lanes, kept in the active ones
    STEP_HALF,       ///< the same on both halves of each lane, widened to float
    STEP_RUN,        ///< run()
    STEP_COLLECTIVE, ///< run(), once the lanes named in members have arrived
    STEP_BARRIER,
    STEP_BRANCH,
    STEP_EXIT,
} StepKind;

struct Step {
    uint8_t kind;
    bool counted; ///< the first step of its instruction
    bool guard_negated;
    bool wide; ///< the destinations have 64 bits
    bool wide_address;
    bool is_signed;
    uint8_t space;
    uint8_t size;  ///< bytes of an element
    uint8_t count; ///< elements, matrices or operands
    int mode;      ///< a variant that the step's function defines; for arithmetic, a rounding mode of fenv.h
    int guard;
    int members;
    int d[4];
    int s[10];
    int64_t offset; ///< added to an address; the target of a branch
    LaneFunction *compute;
    LaneFunction *clamp; ///< applied to the result of STEP_HALF
    StepFunction *run;
    const char *text;
};

typedef struct Token {
    const char *text;
    int length;
} Token;

typedef struct Variable {
    Token name;
    Space space;
    bool is_dynamic; ///< an extern array in shared memory
    size_t size, alignment;
    uint64_t address;
    uint8_t *initial;
} Variable;

typedef struct Constant {
    int row;
    uint64_t value;
} Constant;

typedef struct Kernel {
    Token name;
    struct Module *module;
    const char *source; ///< just after .entry or .func
    Step *steps;        ///< NULL until it is asked for
    int nb_steps;
    Constant *constants;
    int nb_constants;
    int nb_rows;
    Variable parameters[MAX_PARAMETERS];
    int nb_parameters;
    size_t parameter_bytes, local_bytes, shared_bytes;
    size_t dynamic_shared_limit;
    unsigned max_threads;
} Kernel;

typedef struct Module {
    char *text;
    int target; ///< 75 for sm_75
    Kernel *kernels;
    int nb_kernels;
    Variable *variables;
    int nb_variables;
} Module;

#ifdef __MINGW32__
#define PRINTF_FORMAT(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_FORMAT(text, first) __attribute__((format(printf, text, first)))
#endif

/** Print one line and abort: FFmpeg ignores some of the driver's errors. */
_Noreturn void fault(const char *format, ...) PRINTF_FORMAT(1, 2);
_Noreturn void fault_at(const char *ptx, const char *problem);

void *allocate_zeroed(size_t size);
void *grow_array(void *array, int count, size_t element_size);

/** Add a zeroed element to an array and point to it. */
#define APPEND(array, count) ((array) = grow_array(array, count, sizeof(*(array))), &(array)[(count)++])

/** Index a module's functions and variables. The caller gives global variables their addresses. */
Module *module_read(const char *ptx);
void module_free(Module *module);
Kernel *module_find(const Module *module, Token name);

void kernel_translate(Kernel *kernel);

#endif /* TESTS_EMULATOR_PROGRAM_H */
