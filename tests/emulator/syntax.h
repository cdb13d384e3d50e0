/*
 * Tokens, types, literals and declarations of PTX.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_SYNTAX_H
#define TESTS_EMULATOR_SYNTAX_H

#include "program.h"

typedef struct Type {
    char kind; ///< b, u, s, f, p for a predicate, h for a pair of halves; 0 if the word is no type
    int bits;
} Type;

/** A word, with any dots in it, or one other character. Empty at the end of the text. */
Token next_token(const char **cursor);
Token peek_token(const char *cursor);
bool token_is(Token token, const char *text);
bool tokens_equal(Token a, Token b);
bool accept_token(const char **cursor, const char *text);
void expect_token(const char **cursor, const char *text);
void skip_line(const char **cursor);

/** @param name without its dot */
Type type_named(Token name);

bool at_literal(const char *cursor);

/** The bits of an integer or float. A decimal fraction becomes a double or a float, as asked. */
uint64_t read_literal(const char **cursor, bool as_double);

/** Read from the state space to the end of any initialiser. */
Variable read_variable(const char **cursor);

#endif /* TESTS_EMULATOR_SYNTAX_H */
