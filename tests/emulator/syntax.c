/*
 * Tokens, types, literals and declarations of PTX, and the index of a module.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "syntax.h"

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

void skip_line(const char **cursor)
{
    *cursor += strcspn(*cursor, "\n");
}

Token next_token(const char **cursor)
{
    const char *start = *cursor, *end;

    for (;;) {
        start += strspn(start, " \t\r\n");
        if (start[0] == '/' && start[1] == '/')
            skip_line(&start);
        else if (start[0] == '/' && start[1] == '*' && (end = strstr(start, "*/")))
            start = end + 2;
        else
            break;
    }
    for (end = start; in_word(*end) || (end > start && end[0] == ':' && end[1] == ':');)
        end += *end == ':' ? 2 : 1;
    if (end == start && *end)
        end++;
    *cursor = end;
    return (Token){ start, (int)(end - start) };
}

Token peek_token(const char *cursor)
{
    return next_token(&cursor);
}

bool tokens_equal(Token a, Token b)
{
    return a.length == b.length && !memcmp(a.text, b.text, a.length);
}

bool token_is(Token token, const char *text)
{
    return tokens_equal(token, (Token){ text, (int)strlen(text) });
}

bool accept_token(const char **cursor, const char *text)
{
    const char *after = *cursor;

    if (!token_is(next_token(&after), text))
        return false;
    *cursor = after;
    return true;
}

void expect_token(const char **cursor, const char *text)
{
    if (!accept_token(cursor, text))
        fault_at(*cursor, "unknown syntax");
}

Type type_named(Token name)
{
    char *end;
    int bits;

    if (token_is(name, "pred"))
        return (Type){ 'p', 32 };
    if (token_is(name, "f16x2"))
        return (Type){ 'h', 32 };
    if (name.length < 2 || !strchr("busf", name.text[0]))
        return (Type){ 0 };
    bits = (int)strtol(name.text + 1, &end, 10);
    if (end != name.text + name.length || (bits != 8 && bits != 16 && bits != 32 && bits != 64))
        return (Type){ 0 };
    return (Type){ name.text[0], bits };
}

bool at_literal(const char *cursor)
{
    char first = *peek_token(cursor).text;

    return first == '-' || isdigit((unsigned char)first);
}

uint64_t read_literal(const char **cursor, bool as_double)
{
    bool negative = accept_token(cursor, "-");
    Token token = next_token(cursor);
    union {
        uint64_t bits;
        double f64;
        float f32;
    } value = { 0 };
    char *end;

    if (!isdigit((unsigned char)token.text[0]))
        fault_at(token.text, "expected a number");
    if (token.text[0] == '0' && tolower(token.text[1]) == 'f')
        return strtoull(token.text + 2, NULL, 16) ^ (uint64_t)negative << 31;
    if (token.text[0] == '0' && tolower(token.text[1]) == 'd') {
        value.bits = strtoull(token.text + 2, NULL, 16);
    } else if (memchr(token.text, '.', token.length)) {
        value.f64 = strtod(token.text, &end);
        *cursor = end;
    } else {
        value.bits = strtoull(token.text, NULL, 0);
        return negative ? -value.bits : value.bits;
    }
    if (negative)
        value.f64 = -value.f64;
    if (as_double)
        return value.bits;
    value.f32 = (float)value.f64;
    return (uint32_t)value.bits;
}

static void read_initialiser(const char **cursor, Variable *variable, Type type)
{
    size_t size = type.bits / 8, at = 0;
    bool is_list = accept_token(cursor, "{");

    variable->initial = allocate_zeroed(variable->size);
    do {
        uint64_t value = read_literal(cursor, type.bits == 64);

        if (at + size > variable->size)
            fault_at(variable->name.text, "too many initial values");
        memcpy(variable->initial + at, &value, size);
        at += size;
    } while (is_list && accept_token(cursor, ","));
    if (is_list)
        expect_token(cursor, "}");
}

Variable read_variable(const char **cursor)
{
    Variable variable = { .space = SPACE_GLOBAL, .size = 1 };
    Type type = { 0 };
    Token token;

    while (*(token = next_token(cursor)).text == '.') {
        Type named = type_named((Token){ token.text + 1, token.length - 1 });

        if (named.kind)
            type = named;
        else if (token_is(token, ".align"))
            variable.alignment = read_literal(cursor, false);
        else if (token_is(token, ".shared"))
            variable.space = SPACE_SHARED;
        else if (token_is(token, ".local"))
            variable.space = SPACE_LOCAL;
        else if (token_is(token, ".param"))
            variable.space = SPACE_PARAM;
        else if (token_is(token, ".ptr")) /* What follows describes the memory pointed to. */
            while (*peek_token(*cursor).text == '.' || at_literal(*cursor))
                next_token(cursor);
        else if (!token_is(token, ".global") && !token_is(token, ".const"))
            fault_at(token.text, "unknown declaration");
    }
    if (!type.kind)
        fault_at(token.text, "declaration without a type");
    variable.name = token;
    variable.size = type.bits / 8;
    variable.alignment = MAX(variable.alignment, variable.size);
    while (accept_token(cursor, "[")) {
        variable.is_dynamic = !at_literal(*cursor);
        variable.size *= variable.is_dynamic ? 0 : read_literal(cursor, false);
        expect_token(cursor, "]");
    }
    if (accept_token(cursor, "="))
        read_initialiser(cursor, &variable, type);
    return variable;
}

/** Note where a function is and step over it. A prototype is dropped. */
static void index_function(Module *module, const char **cursor)
{
    const char *source = *cursor;
    Kernel *kernel;
    Token name;
    int depth = 0;

    if (accept_token(cursor, "("))
        *cursor += strcspn(*cursor, ")") + 1;
    name = next_token(cursor);
    *cursor += strcspn(*cursor, "{;");
    if (accept_token(cursor, ";"))
        return;
    do {
        Token token;

        *cursor += strcspn(*cursor, "{}/");
        token = next_token(cursor);
        if (!token.length)
            fault_at(name.text, "unfinished function");
        depth += token_is(token, "{") - token_is(token, "}");
    } while (depth);
    kernel = APPEND(module->kernels, module->nb_kernels);
    kernel->name = name;
    kernel->source = source;
    kernel->module = module;
}

Module *module_read(const char *ptx)
{
    Module *module = allocate_zeroed(sizeof(*module));
    size_t size = strlen(ptx) + 1;
    const char *cursor = module->text = memcpy(allocate_zeroed(size), ptx, size);

    while (peek_token(cursor).length) {
        if (accept_token(&cursor, ".target")) {
            module->target = (int)strtol(next_token(&cursor).text + strlen("sm_"), NULL, 10);
            skip_line(&cursor);
        } else if (accept_token(&cursor, ".version") || accept_token(&cursor, ".address_size") ||
                   accept_token(&cursor, ".file")) {
            skip_line(&cursor);
        } else if (accept_token(&cursor, ".entry") || accept_token(&cursor, ".func")) {
            index_function(module, &cursor);
        } else if (!accept_token(&cursor, ".visible") && !accept_token(&cursor, ".weak") &&
                   !accept_token(&cursor, ".extern")) {
            Variable variable = read_variable(&cursor);

            *APPEND(module->variables, module->nb_variables) = variable;
            expect_token(&cursor, ";");
        }
    }
    return module;
}

Kernel *module_find(const Module *module, Token name)
{
    for (int i = 0; i < module->nb_kernels; i++)
        if (tokens_equal(module->kernels[i].name, name))
            return &module->kernels[i];
    return NULL;
}

void module_free(Module *module)
{
    for (int i = 0; i < module->nb_kernels; i++) {
        free(module->kernels[i].steps);
        free(module->kernels[i].constants);
    }
    for (int i = 0; i < module->nb_variables; i++)
        free(module->variables[i].initial);
    free(module->kernels);
    free(module->variables);
    free(module->text);
    free(module);
}
