/*
 * Arithmetic, comparison, conversion and move instructions, as chains of operations.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "instruction.h"
#include "operations.h"

#define NAME_SIZE 96

typedef struct Sources {
    int row[4];
} Sources;
#define FROM(...) ((Sources){ { __VA_ARGS__ } })

static const Type f32 = { 'f', 32 };

static bool is_half(Type type)
{
    return type.kind == 'h' || (type.kind == 'f' && type.bits == 16);
}

static bool is_float(Type type)
{
    return type.kind == 'h' || type.kind == 'f';
}

static const char *type_name(Type type)
{
    static const char *const names[3][4] = {
        { "u8", "u16", "u32", "u64" },
        { "s8", "s16", "s32", "s64" },
        { "f8", "f16", "f32", "f64" },
    };

    if (type.kind == 'p')
        return "pred";
    return names[is_float(type) ? 2 : type.kind == 's'][__builtin_ctz(type.bits) - 3];
}

static Step *last_step(const Instruction *in)
{
    return &in->kernel->steps[in->kernel->nb_steps - 1];
}

/** Emit the operation with this name, and return the fresh row that it writes. */
__attribute__((format(printf, 3, 4))) static int apply(Instruction *in, Sources sources, const char *format,
                                                       ...)
{
    const Operation *operation;
    char name[NAME_SIZE];
    va_list arguments;
    Step *step;

    va_start(arguments, format);
    vsnprintf(name, sizeof(name), format, arguments);
    va_end(arguments);
    operation = find_operation(name);
    if (!operation)
        unknown_instruction(in);
    step = emit_step(in, STEP_ARITHMETIC);
    step->compute = operation->compute;
    step->wide = operation->wide;
    step->mode = FE_TONEAREST;
    memcpy(step->s, sources.row, sizeof(sources.row));
    return step->d[0] = temporary_row(in->kernel);
}

/** Make a value the instruction's result, by redirecting the step that has just made it if there is one. */
static void deliver(Instruction *in, int value, int destination, bool wide)
{
    if (in->common.counted || last_step(in)->d[0] != value || last_step(in)->wide != wide)
        apply(in, FROM(value), wide ? "mov_u64" : "mov_u32");
    last_step(in)->d[0] = destination;
}

static int constant(const Instruction *in, uint64_t value)
{
    return constant_row(in->kernel, value);
}

static int take_rounding(Instruction *in)
{
    static const int modes[] = { FE_TONEAREST, FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD };

    return modes[1 + TAKE_ONE_OF(in, "rn", "rz", "rm", "rp")];
}

static const char *take_clamp(Instruction *in)
{
    return take_modifier(in, "sat") ? "sat" : take_modifier(in, "relu") ? "relu" : NULL;
}

static int source(Instruction *in, int index)
{
    const Operand *operand = &in->operands[index];

    return operand->negated ? apply(in, FROM(operand->row[0]), "not_pred") : operand->row[0];
}

static void lower_pack(Instruction *in)
{
    Operand parts = in->operands[1];

    for (int bits = in->types[0].bits / parts.count; parts.count > 1; bits *= 2) {
        parts.count /= 2;
        for (int i = 0, j = 0; i < parts.count; i++, j += 2)
            parts.row[i] = apply(in, FROM(parts.row[j], parts.row[j + 1]), "join_%d", bits);
    }
    deliver(in, parts.row[0], in->operands[0].row[0], in->types[0].bits == 64);
}

static void lower_unpack(Instruction *in)
{
    const Operand *parts = &in->operands[0];

    for (int i = 0; i < parts->count; i++) {
        int start = i * in->types[0].bits / parts->count;
        int part = apply(in, FROM(in->operands[1].row[0] + start / 32, constant(in, start % 32)), "shr_u32");

        deliver(in, part, parts->row[i], false);
    }
}

static int half_to_float(Instruction *in, int row, int index)
{
    return apply(in, FROM(index ? apply(in, FROM(row, constant(in, 16)), "shr_u32") : row), "cvt_f32_f16");
}

/** setp and set. A second predicate takes the upper halves' result, or else the complement. */
static void lower_comparison(Instruction *in)
{
    static const char *const logic[] = { "and", "or", "xor", NULL };
    static const char *const unsigned_tests[] = { "lt", "le", "gt", "ge" };
    const Operand *destination = &in->operands[0];
    Type to = in->types[0], from = in->types[in->nb_types - 1];
    int combine = take_one_of(in, logic), alias = TAKE_ONE_OF(in, "lo", "ls", "hi", "hs");
    int nb_results = from.kind == 'h' ? 2 : destination->count, results[2] = { 0 };
    Token test;

    if (nb_results > 2 || (alias < 0 && !in->nb_modifiers))
        unknown_instruction(in);
    test = alias < 0 ? in->modifiers[--in->nb_modifiers] : (Token){ unsigned_tests[alias], 2 };
    for (int i = 0; i < nb_results; i++) {
        Sources pair = FROM(source(in, 1), source(in, 2));

        for (int j = 0; j < 2 && is_half(from); j++)
            pair.row[j] = half_to_float(in, pair.row[j], i && from.kind == 'h');
        results[i] =
            apply(in, pair, "setp_%.*s_%s", test.length, test.text, type_name(is_half(from) ? f32 : from));
        if (i && from.kind != 'h')
            results[i] = apply(in, FROM(results[i]), "not_pred");
        if (combine >= 0)
            results[i] = apply(in, FROM(results[i], source(in, 3)), "%s_pred", logic[combine]);
    }
    if (token_is(in->name, "set")) {
        int truth = constant(in, is_half(to) ? 0x3c00 : is_float(to) ? 0x3f800000 : UINT32_MAX);

        for (int i = 0; i < nb_results; i++)
            results[i] = apply(in, FROM(truth, constant(in, 0), results[i]), "selp_u32");
        if (nb_results == 2)
            results[0] = apply(in, FROM(results[0], results[1]), "join_16");
    }
    for (int i = destination->count - 1; i >= 0; i--)
        deliver(in, results[i], destination->row[i], false);
}

static int saturate_integer(Instruction *in, int value, Type from, Type to)
{
    uint64_t from_max = UINT64_MAX >> (64 - from.bits + (from.kind == 's'));
    uint64_t to_max = UINT64_MAX >> (64 - to.bits + (to.kind == 's'));
    uint64_t high = MIN(from_max, to_max), low = from.kind == 's' && to.kind == 's' ? ~high : 0;

    return apply(in, FROM(value, constant(in, low), constant(in, high)), "clamp_%s", type_name(from));
}

/** @param from a type of at least 32 bits */
static int convert_to_integer(Instruction *in, int value, Type from, Type to, bool saturate)
{
    if (is_float(from)) {
        Type whole = { to.kind, MAX(to.bits, 32) };

        value = apply(in, FROM(value), "cvt_%s_%s", type_name(whole), type_name(from));
        return to.bits < 32 ? saturate_integer(in, value, whole, to) : value;
    }
    if (saturate)
        value = saturate_integer(in, value, from, to);
    if (to.bits > from.bits)
        return apply(in, FROM(value), "cvt_u64_%s", type_name(from));
    return to.bits < 32 ? apply(in, FROM(value), "extend_%s", type_name(to)) : value;
}

static int convert_to_float(Instruction *in, int value, Type from, Type to, const char *clamp, int rounding)
{
    Type whole = is_half(to) ? f32 : to;

    if (from.kind != 'f' || from.bits != whole.bits) {
        value = apply(in, FROM(value), "cvt_%s_%s", type_name(whole), type_name(from));
        last_step(in)->mode = rounding;
    }
    if (clamp)
        value = apply(in, FROM(value), "%s_%s", clamp, type_name(whole));
    if (is_half(to)) {
        value = apply(in, FROM(value), "cvt_f16_f32");
        last_step(in)->mode = rounding;
    }
    return value;
}

static void lower_conversion(Instruction *in)
{
    static const char *const to_whole[] = { "rni", "rzi", "rmi", "rpi", NULL };
    Type to = in->types[0], from = in->types[1];
    int whole = take_one_of(in, to_whole), rounding = take_rounding(in), value = source(in, 1);
    const char *clamp = take_clamp(in);

    if (in->nb_types < 2)
        unknown_instruction(in);
    if (is_half(from))
        value = half_to_float(in, value, 0);
    else if (from.bits < 32)
        value = apply(in, FROM(value), "extend_%s", type_name(from));
    from.bits = MAX(from.bits, 32);
    if (whole >= 0)
        value = apply(in, FROM(value), "%s_%s", to_whole[whole], type_name(from));

    if (to.kind == 'h') {
        int high = convert_to_float(in, value, from, to, clamp, rounding);

        value =
            apply(in, FROM(convert_to_float(in, source(in, 2), from, to, clamp, rounding), high), "join_16");
    } else if (is_float(to)) {
        value = convert_to_float(in, value, from, to, clamp, rounding);
    } else {
        value = convert_to_integer(in, value, from, to, clamp);
    }
    if (in->operands[0].wide && to.bits < 64)
        value = apply(in, FROM(value), to.kind == 's' ? "cvt_u64_s32" : "cvt_u64_u32");
    deliver(in, value, in->operands[0].row[0], in->operands[0].wide);
}

/** Global addresses are generic ones already. */
static void lower_address_conversion(Instruction *in)
{
    static const Space spaces[] = { SPACE_SHARED, SPACE_LOCAL, SPACE_PARAM, SPACE_GENERIC, SPACE_GENERIC };
    int space = TAKE_ONE_OF(in, "shared", "local", "param", "global", "const"), window;

    if (space < 0 || in->types[0].bits != 64)
        unknown_instruction(in);
    window = constant(in, (uint64_t)spaces[space] << SPACE_SHIFT);
    deliver(in, apply(in, FROM(source(in, 1), window), take_modifier(in, "to") ? "sub_u64" : "add_u64"),
            in->operands[0].row[0], true);
}

/** An instruction whose name, other modifiers and type spell an operation. */
static void lower_plain(Instruction *in)
{
    Type type = in->types[in->nb_types - 1];
    bool moves = token_is(in->name, "mov") || token_is(in->name, "selp");
    const char *clamp = is_float(type) ? take_clamp(in) : NULL;
    int rounding = take_rounding(in), value;
    char name[NAME_SIZE];
    Sources sources = { 0 };

    if (in->nb_types > 1)
        unknown_instruction(in);
    TAKE_ONE_OF(in, "approx", "full");
    snprintf(name, sizeof(name), "%.*s", in->name.length, in->name.text);
    for (int i = 0; i < in->nb_modifiers; i++)
        snprintf(strchr(name, 0), sizeof(name) - strlen(name), "_%.*s", in->modifiers[i].length,
                 in->modifiers[i].text);
    in->nb_modifiers = 0;
    for (int i = 1; i < in->nb_operands && i <= COUNT(sources.row); i++)
        sources.row[i - 1] = source(in, i);

    if (is_half(type) && !moves) {
        value = apply(in, sources, "%s_f32", strcmp(name, "fma") ? name : "fma_of_halves");
        last_step(in)->kind = STEP_HALF;
        last_step(in)->count = in->nb_operands - 1;
        if (clamp)
            last_step(in)->clamp = find_operation(strcmp(clamp, "sat") ? "relu_f32" : "sat_f32")->compute;
    } else {
        value = apply(in, sources, "%s_%s", name, is_half(type) ? "u32" : type_name(type));
        last_step(in)->mode = rounding;
        if (clamp)
            value = apply(in, FROM(value), "%s_%s", clamp, type_name(type));
    }
    if (last_step(in)->wide != in->operands[0].wide)
        fault_at(in->common.text, "destination of the wrong width");
    deliver(in, value, in->operands[0].row[0], in->operands[0].wide);
}

void lower_arithmetic(Instruction *in)
{
    if (!in->nb_types || in->nb_operands < 2)
        unknown_instruction(in);
    /* Subnormal floats are too small to show in a picture. Halves are not, so there .ftz stays unknown. */
    if (!is_half(in->types[in->nb_types - 1]))
        take_modifier(in, "ftz");

    if (token_is(in->name, "mov") && in->operands[1].count > 1)
        lower_pack(in);
    else if (token_is(in->name, "mov") && in->operands[0].count > 1)
        lower_unpack(in);
    else if (token_is(in->name, "setp") || token_is(in->name, "set"))
        lower_comparison(in);
    else if (token_is(in->name, "cvt"))
        lower_conversion(in);
    else if (token_is(in->name, "cvta"))
        lower_address_conversion(in);
    else
        lower_plain(in);
}
