/*
 * The body of a kernel: scopes, names, operands, labels and calls, which are inlined.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>
#include <string.h>

#include "instruction.h"

#define MAX_CALL_DEPTH 16

typedef struct Symbol {
    Token name;
    int range; ///< N of %r<N>
    int row;   ///< ROW_NONE for a variable
    bool wide;
    Variable variable;
} Symbol;

/** A label, or a branch that waits for one. */
typedef struct Label {
    Token name;
    int step;
} Label;

typedef struct Translator {
    Kernel *kernel;
    const char *cursor;
    Symbol *symbols;
    int nb_symbols;
    Label *labels, *branches;
    int nb_labels, nb_branches;
    int dynamic_shared_row;
    int call_depth;
} Translator;

static const Token return_label = { "return", 6 };

static void translate_block(Translator *t, bool is_function);

int temporary_row(Kernel *kernel)
{
    kernel->nb_rows += 2;
    return kernel->nb_rows - 2;
}

static int new_constant(Kernel *kernel, uint64_t value)
{
    Constant *constant = APPEND(kernel->constants, kernel->nb_constants);

    *constant = (Constant){ temporary_row(kernel), value };
    return constant->row;
}

int constant_row(Kernel *kernel, uint64_t value)
{
    /* The first is the address of dynamic shared memory, which is not known yet. */
    for (int i = 1; i < kernel->nb_constants; i++)
        if (kernel->constants[i].value == value)
            return kernel->constants[i].row;
    return new_constant(kernel, value);
}

Step *emit_step(Instruction *in, StepKind kind)
{
    Step *step = APPEND(in->kernel->steps, in->kernel->nb_steps);

    *step = in->common;
    step->kind = kind;
    in->common.counted = false;
    return step;
}

bool take_modifier(Instruction *in, const char *name)
{
    for (int i = 0; i < in->nb_modifiers; i++) {
        if (token_is(in->modifiers[i], name)) {
            memmove(&in->modifiers[i], &in->modifiers[i + 1], (--in->nb_modifiers - i) * sizeof(Token));
            return true;
        }
    }
    return false;
}

int take_one_of(Instruction *in, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (take_modifier(in, names[i]))
            return i;
    return -1;
}

void unknown_instruction(const Instruction *in)
{
    fault_at(in->common.text, "unknown instruction");
}

static uint64_t reserve(size_t *used, const Variable *variable)
{
    size_t start = ALIGN(*used, variable->alignment);

    *used = start + variable->size;
    return start;
}

/** The arguments of a call live in local memory. */
static Symbol *declare_variable(Translator *t, Variable variable)
{
    Symbol *symbol = APPEND(t->symbols, t->nb_symbols);

    if (variable.space == SPACE_SHARED) {
        variable.address = SHARED_BASE + reserve(&t->kernel->shared_bytes, &variable);
    } else if (variable.space != SPACE_GLOBAL) {
        variable.space = SPACE_LOCAL;
        variable.address = reserve(&t->kernel->local_bytes, &variable);
    }
    symbol->name = variable.name;
    symbol->variable = variable;
    return symbol;
}

/** @param directive ".reg", perhaps with the type joined to it */
static void declare_registers(Translator *t, Token directive)
{
    Token word =
        directive.length > 4 ? (Token){ directive.text + 4, directive.length - 4 } : next_token(&t->cursor);
    Type type = type_named((Token){ word.text + 1, word.length - 1 });

    if (!type.kind)
        fault_at(directive.text, "unknown register type");
    do {
        Symbol *symbol = APPEND(t->symbols, t->nb_symbols);

        symbol->name = next_token(&t->cursor);
        symbol->wide = type.bits == 64;
        symbol->row = t->kernel->nb_rows;
        if (accept_token(&t->cursor, "<")) {
            symbol->range = (int)read_literal(&t->cursor, false);
            expect_token(&t->cursor, ">");
        }
        t->kernel->nb_rows += 2 * MAX(symbol->range, 1);
    } while (accept_token(&t->cursor, ","));
    expect_token(&t->cursor, ";");
}

static int special_row(Token name)
{
    static const char *const names[] = {
        [ROW_TID] = "%tid.x", "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
        "%ctaid.y",           "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%warpid",
        "%dynamic_smem_size", "_",
    };

    for (int row = ROW_TID; row < COUNT(names); row++)
        if (token_is(name, names[row]))
            return row;
    return ROW_NONE;
}

static Symbol find_symbol(Translator *t, Token name)
{
    const Module *module = t->kernel->module;
    Token stem = name;
    int index;

    while (stem.length && strchr("0123456789", stem.text[stem.length - 1]))
        stem.length--;
    index = stem.length < name.length ? (int)strtol(name.text + stem.length, NULL, 10) : INT32_MAX;
    for (int i = t->nb_symbols - 1; i >= 0; i--) {
        const Symbol *symbol = &t->symbols[i];

        if (!symbol->range && tokens_equal(symbol->name, name))
            return *symbol;
        if (index < symbol->range && tokens_equal(symbol->name, stem))
            return (Symbol){ .row = symbol->row + 2 * index, .wide = symbol->wide };
    }
    for (int i = 0; i < module->nb_variables; i++)
        if (tokens_equal(module->variables[i].name, name))
            return (Symbol){ .variable = module->variables[i] };
    if (token_is(name, "WARP_SZ"))
        return (Symbol){ .row = constant_row(t->kernel, WARP_SIZE) };
    if (!special_row(name))
        fault_at(name.text, "unknown name");
    return (Symbol){ .row = special_row(name) };
}

static void read_value(Translator *t, const Instruction *in, Operand *operand)
{
    int *row = &operand->row[operand->count];
    Symbol symbol;

    if (operand->count++ == COUNT(operand->row))
        unknown_instruction(in);
    if (at_literal(t->cursor)) {
        *row = constant_row(t->kernel,
                            read_literal(&t->cursor, in->nb_types && in->types[in->nb_types - 1].bits == 64));
        return;
    }
    symbol = find_symbol(t, next_token(&t->cursor));
    if (symbol.row)
        *row = symbol.row;
    else if (symbol.variable.is_dynamic)
        *row = t->dynamic_shared_row;
    else
        *row = constant_row(t->kernel, symbol.variable.address);
    operand->space = symbol.variable.space;
    operand->wide |= symbol.wide || symbol.variable.space == SPACE_GLOBAL;
}

static void read_values(Translator *t, const Instruction *in, Operand *operand)
{
    bool is_list = accept_token(&t->cursor, "{");

    do
        read_value(t, in, operand);
    while (accept_token(&t->cursor, is_list ? "," : "|"));
    if (is_list)
        expect_token(&t->cursor, "}");
}

static void read_operand(Translator *t, const Instruction *in, Operand *operand)
{
    bool is_address = accept_token(&t->cursor, "[");

    operand->negated = accept_token(&t->cursor, "!");
    read_values(t, in, operand);
    if (!is_address)
        return;
    while (accept_token(&t->cursor, "+") || at_literal(t->cursor))
        operand->offset += (int64_t)read_literal(&t->cursor, false);
    if (accept_token(&t->cursor, ",")) /* the coordinates in a texture */
        read_values(t, in, operand);
    expect_token(&t->cursor, "]");
}

static void read_opcode(Instruction *in, Token opcode)
{
    const char *end = opcode.text + opcode.length;

    for (const char *at = opcode.text; at < end;) {
        const char *dot = memchr(at, '.', end - at);
        Token part = { at, (int)((dot ? dot : end) - at) };
        Type type = type_named(part);

        if (in->nb_types == COUNT(in->types) && type.kind)
            unknown_instruction(in);
        if (at == opcode.text)
            in->name = part;
        else if (type.kind)
            in->types[in->nb_types++] = type;
        else if (in->nb_modifiers < MAX_MODIFIERS)
            in->modifiers[in->nb_modifiers++] = part;
        at += part.length + 1;
    }
}

static void emit_branch(Translator *t, Instruction *in, Token label)
{
    *APPEND(t->branches, t->nb_branches) = (Label){ label, t->kernel->nb_steps };
    emit_step(in, STEP_BRANCH);
}

/** Give the caller's variables, in parentheses at the cursor, the names that the callee has for them. */
static void bind_arguments(Translator *t, const char **callee)
{
    if (!accept_token(&t->cursor, "("))
        return;
    expect_token(callee, "(");
    while (!accept_token(callee, ")")) {
        Symbol argument = find_symbol(t, next_token(&t->cursor));

        argument.name = read_variable(callee).name;
        *APPEND(t->symbols, t->nb_symbols) = argument;
        accept_token(callee, ",");
        accept_token(&t->cursor, ",");
    }
    expect_token(&t->cursor, ")");
    accept_token(&t->cursor, ",");
}

static void inline_call(Translator *t, const Instruction *in)
{
    const char *at_name = t->cursor, *callee, *resume;
    int nb_symbols = t->nb_symbols;
    const Kernel *function;

    if (accept_token(&at_name, "("))
        at_name += strcspn(at_name, ",") + 1;
    function = module_find(t->kernel->module, peek_token(at_name));
    if (!function || in->common.guard || t->call_depth++ == MAX_CALL_DEPTH)
        fault_at(at_name, "unknown, guarded or recursive call");
    callee = function->source;
    bind_arguments(t, &callee);
    next_token(&callee);
    next_token(&t->cursor);
    accept_token(&t->cursor, ",");
    bind_arguments(t, &callee);

    resume = t->cursor;
    t->cursor = callee + strcspn(callee, "{") + 1;
    translate_block(t, true);
    t->cursor = resume;
    t->nb_symbols = nb_symbols;
    t->call_depth--;
}

static void translate_instruction(Translator *t, Token first)
{
    Instruction in = { .kernel = t->kernel, .common = { .text = first.text, .counted = true } };

    if (token_is(first, "@")) {
        in.common.guard_negated = accept_token(&t->cursor, "!");
        in.common.guard = find_symbol(t, next_token(&t->cursor)).row;
        first = next_token(&t->cursor);
    }
    read_opcode(&in, first);
    if (token_is(in.name, "bra")) {
        emit_branch(t, &in, next_token(&t->cursor));
    } else if (token_is(in.name, "call")) {
        inline_call(t, &in);
    } else if (token_is(in.name, "ret") && t->call_depth) {
        emit_branch(t, &in, return_label);
    } else if (token_is(in.name, "ret") || token_is(in.name, "exit")) {
        emit_step(&in, STEP_EXIT);
    } else {
        while (!token_is(peek_token(t->cursor), ";") && in.nb_operands < COUNT(in.operands)) {
            read_operand(t, &in, &in.operands[in.nb_operands++]);
            if (!accept_token(&t->cursor, ","))
                break;
        }
        if (!lower_effect(&in))
            lower_arithmetic(&in);
        if (in.nb_modifiers)
            unknown_instruction(&in);
    }
    expect_token(&t->cursor, ";");
}

/** Point a block's branches at its labels. Those that find none are left to the enclosing block. */
static void resolve_branches(Translator *t, int first_branch, int first_label)
{
    for (int i = t->nb_branches - 1; i >= first_branch; i--) {
        for (int j = first_label; j < t->nb_labels; j++) {
            if (tokens_equal(t->labels[j].name, t->branches[i].name)) {
                t->kernel->steps[t->branches[i].step].offset = t->labels[j].step;
                t->branches[i] = t->branches[--t->nb_branches];
                break;
            }
        }
    }
    t->nb_labels = first_label;
}

/** From just after an opening brace to just after its partner. */
static void translate_block(Translator *t, bool is_function)
{
    int nb_symbols = t->nb_symbols, nb_labels = t->nb_labels, nb_branches = t->nb_branches;
    Token token;

    while (!token_is(token = next_token(&t->cursor), "}")) {
        if (token_is(token, "{")) {
            translate_block(t, false);
        } else if (!strncmp(token.text, ".reg", 4)) {
            declare_registers(t, token);
        } else if (token_is(token, ".pragma") || token_is(token, ".loc")) {
            skip_line(&t->cursor);
        } else if (*token.text == '.') {
            t->cursor = token.text;
            declare_variable(t, read_variable(&t->cursor));
        } else if (accept_token(&t->cursor, ":")) {
            *APPEND(t->labels, t->nb_labels) = (Label){ token, t->kernel->nb_steps };
        } else if (!token_is(token, ";")) {
            translate_instruction(t, token);
        }
    }
    if (is_function)
        *APPEND(t->labels, t->nb_labels) = (Label){ return_label, t->kernel->nb_steps };
    resolve_branches(t, nb_branches, nb_labels);
    t->nb_symbols = nb_symbols;
}

static void read_signature(Translator *t)
{
    Kernel *kernel = t->kernel;

    next_token(&t->cursor);
    expect_token(&t->cursor, "(");
    while (!accept_token(&t->cursor, ")")) {
        Variable parameter = read_variable(&t->cursor);

        if (kernel->nb_parameters == MAX_PARAMETERS)
            fault_at(parameter.name.text, "too many parameters");
        parameter.address = reserve(&kernel->parameter_bytes, &parameter);
        kernel->parameters[kernel->nb_parameters++] = parameter;
        *APPEND(t->symbols, t->nb_symbols) = (Symbol){ .name = parameter.name, .variable = parameter };
        accept_token(&t->cursor, ",");
    }
    kernel->max_threads = 1024;
    while (!accept_token(&t->cursor, "{")) {
        Token directive = next_token(&t->cursor);
        unsigned product = 1;

        do
            product *= read_literal(&t->cursor, false);
        while (accept_token(&t->cursor, ","));
        if (token_is(directive, ".maxntid") || token_is(directive, ".reqntid"))
            kernel->max_threads = product;
    }
}

static bool contains(const char *text, const char *end, const char *word, int length)
{
    for (; end - text >= length; text++)
        if (*text == *word && !memcmp(text, word, length))
            return true;
    return false;
}

/** A module's shared variables take room only in the kernels that name them, or may through a call. */
static size_t declare_module_shared(Translator *t)
{
    const Module *module = t->kernel->module;
    const char *body = t->kernel->source;
    const char *end =
        t->kernel + 1 < module->kernels + module->nb_kernels ? t->kernel[1].source : strchr(body, 0);
    size_t dynamic_alignment = 1;

    for (int i = 0; i < module->nb_variables; i++) {
        const Variable *variable = &module->variables[i];

        if (variable->is_dynamic)
            dynamic_alignment = MAX(dynamic_alignment, variable->alignment);
        else if (variable->space == SPACE_SHARED &&
                 (contains(body, end, variable->name.text, variable->name.length) ||
                  contains(body, end, "call.uni", 8)))
            declare_variable(t, *variable);
    }
    return dynamic_alignment;
}

void kernel_translate(Kernel *kernel)
{
    Translator t = { .kernel = kernel, .cursor = kernel->source };
    Instruction end = { .kernel = kernel, .common.text = kernel->source };
    size_t dynamic_alignment;

    kernel->nb_rows = ROW_FIRST_FREE;
    t.dynamic_shared_row = new_constant(kernel, 0);
    read_signature(&t);
    dynamic_alignment = declare_module_shared(&t);
    translate_block(&t, true);
    emit_step(&end, STEP_EXIT);
    if (t.nb_branches)
        fault_at(t.branches[0].name.text, "unknown label");
    kernel->shared_bytes = ALIGN(kernel->shared_bytes, dynamic_alignment);
    kernel->constants[0].value = SHARED_BASE + kernel->shared_bytes;
    compact_rows(kernel);
    free(t.symbols);
    free(t.labels);
    free(t.branches);
}
