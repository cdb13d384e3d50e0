/*
 * Memory, warp-wide and barrier instructions, as steps.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "instruction.h"
#include "machine.h"

static Step *emit_run(Instruction *in, StepFunction *run)
{
    Step *step = emit_step(in, STEP_RUN);

    step->run = run;
    return step;
}

/** @param members the row of the lanes that take part; ROW_NONE if the whole warp must */
static Step *emit_collective(Instruction *in, StepFunction *run, int members)
{
    Step *step = emit_run(in, run);

    if (!take_modifier(in, "sync"))
        unknown_instruction(in);
    take_modifier(in, "aligned");
    step->kind = STEP_COLLECTIVE;
    step->members = members;
    return step;
}

static void copy_rows(const Instruction *in, int *rows, const Operand *operand, int count)
{
    if (operand->count != count)
        unknown_instruction(in);
    memcpy(rows, operand->row, count * sizeof(*rows));
}

static void drop_cache_hints(Instruction *in)
{
    while (TAKE_ONE_OF(in, "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "volatile", "weak", "L1", "L2",
                       "L1::no_allocate", "L1::evict_first", "L1::evict_last", "L1::evict_normal",
                       "L2::evict_last", "L2::evict_normal", "L2::64B", "L2::128B", "L2::256B") >= 0)
        ;
}

static void set_address(Instruction *in, Step *step, const Operand *address)
{
    static const Space spaces[] = {
        SPACE_GENERIC, SPACE_SHARED, SPACE_SHARED, SPACE_GLOBAL, SPACE_GLOBAL, SPACE_LOCAL, SPACE_PARAM,
    };
    Space written = spaces[1 + TAKE_ONE_OF(in, "shared", "shared::cta", "global", "const", "local", "param")];

    step->space = address->space ? address->space : written;
    step->s[0] = address->row[0];
    step->wide_address = address->wide;
    step->offset = address->offset;
    drop_cache_hints(in);
}

static void lower_access(Instruction *in)
{
    bool is_store = token_is(in->name, "st");
    const Operand *data = &in->operands[is_store];
    Step *step = emit_run(in, is_store ? run_store : run_load);

    set_address(in, step, &in->operands[!is_store]);
    step->count = 1 << (1 + TAKE_ONE_OF(in, "v2", "v4"));
    step->size = in->types[0].bits / 8;
    step->is_signed = in->types[0].kind == 's';
    step->wide = data->wide;
    if (!step->size || step->size * step->count > 16)
        unknown_instruction(in);
    copy_rows(in, is_store ? step->s + 1 : step->d, data, step->count);
}

/** atom gives the old value, and red does not. */
static void lower_atomic(Instruction *in)
{
    const bool has_result = token_is(in->name, "atom");
    Step *step = emit_run(in, run_atomic_add);

    set_address(in, step, &in->operands[has_result]);
    while (TAKE_ONE_OF(in, "relaxed", "gpu", "sys") >= 0)
        ;
    if (!take_modifier(in, "add") || in->types[0].bits != 32 || in->types[0].kind == 'f')
        unknown_instruction(in);
    step->d[0] = has_result ? in->operands[0].row[0] : ROW_SINK;
    step->s[1] = in->operands[1 + has_result].row[0];
}

static void lower_load_matrix(Instruction *in)
{
    Step *step = emit_collective(in, run_load_matrix, ROW_NONE);
    int log2_count = TAKE_ONE_OF(in, "x1", "x2", "x4");

    if (log2_count < 0 || !take_modifier(in, "m8n8"))
        unknown_instruction(in);
    set_address(in, step, &in->operands[1]);
    step->count = 1 << log2_count;
    step->mode = take_modifier(in, "trans");
    copy_rows(in, step->d, &in->operands[0], step->count);
}

static uint64_t constant_value(const Instruction *in, const Operand *operand)
{
    for (int i = 0; i < in->kernel->nb_constants; i++)
        if (in->kernel->constants[i].row == operand->row[0])
            return in->kernel->constants[i].value;
    unknown_instruction(in);
}

static void lower_async_copy(Instruction *in)
{
    const Operand *operands = in->operands;
    Step *step;

    if (!take_modifier(in, "async"))
        unknown_instruction(in);
    if (take_modifier(in, "commit_group")) {
        emit_run(in, run_async_commit);
    } else if (take_modifier(in, "wait_group")) {
        emit_run(in, run_async_wait)->mode = (int)constant_value(in, &operands[0]);
    } else if (take_modifier(in, "wait_all")) {
        emit_run(in, run_async_commit);
        emit_run(in, run_async_wait);
    } else {
        step = emit_run(in, run_async_copy);
        TAKE_ONE_OF(in, "shared", "shared::cta");
        set_address(in, step, &operands[1]);
        step->s[1] = operands[0].row[0];
        step->mode = (int)operands[0].offset;
        step->size = constant_value(in, &operands[2]);
        step->s[2] = operands[in->nb_operands > 3 ? 3 : 2].row[0];
        if (step->size != 4 && step->size != 8 && step->size != 16)
            unknown_instruction(in);
    }
}

static void lower_texture(Instruction *in)
{
    Step *step = emit_run(in, run_texture);

    if (!take_modifier(in, "2d") || !take_modifier(in, "v4") || in->types[1].kind != 'f')
        unknown_instruction(in);
    copy_rows(in, step->d, &in->operands[0], 4);
    copy_rows(in, step->s, &in->operands[1], 3);
}

/** The sources are A in s[0..3], B in s[4..5] and C in s[6..9]. */
static void lower_mma(Instruction *in)
{
    Step *step = emit_collective(in, run_mma, ROW_NONE);
    const Type *types = in->types;

    step->count = 1 + TAKE_ONE_OF(in, "m16n8k8", "m16n8k16");
    step->size = types[0].bits / 8;
    if (!step->count || !take_modifier(in, "row") || !take_modifier(in, "col") || types[1].kind != 'f' ||
        types[1].bits != 16 || types[2].bits != 16 || types[3].bits != types[0].bits)
        unknown_instruction(in);
    copy_rows(in, step->d, &in->operands[0], step->size);
    copy_rows(in, step->s, &in->operands[1], 2 * step->count);
    copy_rows(in, step->s + 4, &in->operands[2], step->count);
    copy_rows(in, step->s + 6, &in->operands[3], step->size);
}

static void lower_shuffle(Instruction *in)
{
    Step *step = emit_collective(in, run_shuffle, in->operands[4].row[0]);

    step->mode = TAKE_ONE_OF(in, "up", "down", "bfly", "idx");
    step->d[0] = in->operands[0].row[0];
    step->d[1] = in->operands[0].row[1];
    for (int i = 0; i < 3; i++)
        step->s[i] = in->operands[i + 1].row[0];
}

static void lower_barrier(Instruction *in)
{
    Step *step;

    if (take_modifier(in, "warp")) {
        emit_collective(in, run_warp_barrier, in->operands[0].row[0]);
        return;
    }
    take_modifier(in, "cta");
    take_modifier(in, "aligned");
    step = emit_step(in, STEP_BARRIER);
    step->mode = TAKE_ONE_OF(in, "sync", "arrive");
    step->s[0] = in->operands[0].row[0];
    step->s[1] = in->operands[1].row[0];
}

static void lower_trap(Instruction *in)
{
    emit_run(in, run_trap);
}

/** A prefetch cannot fault, and memory needs no fence while warps take turns. */
static void lower_nothing(Instruction *in)
{
    in->nb_modifiers = 0;
    emit_run(in, run_nothing);
}

bool lower_effect(Instruction *in)
{
    static const struct {
        const char *name;
        void (*lower)(Instruction *in);
    } effects[] = {
        { "ld", lower_access },      { "ldu", lower_access },
        { "st", lower_access },      { "ldmatrix", lower_load_matrix },
        { "cp", lower_async_copy },  { "tex", lower_texture },
        { "mma", lower_mma },        { "shfl", lower_shuffle },
        { "bar", lower_barrier },    { "barrier", lower_barrier },
        { "trap", lower_trap },      { "prefetch", lower_nothing },
        { "membar", lower_nothing }, { "fence", lower_nothing },
        { "atom", lower_atomic },    { "red", lower_atomic },
    };

    for (int i = 0; i < COUNT(effects); i++) {
        if (token_is(in->name, effects[i].name)) {
            effects[i].lower(in);
            return true;
        }
    }
    return false;
}
