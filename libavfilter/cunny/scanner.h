/*
 * Cuts shader text into statements, and matches them against patterns.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_SCANNER_H
#define AVFILTER_CUNNY_SCANNER_H

#include <stddef.h>
#include <stdint.h>

typedef struct CunnyScanner {
    const uint8_t *next;
    size_t left;  ///< characters
    int stride;   ///< bytes in a character: 2 for UTF-16
    int low_byte; ///< which of them holds ASCII
    int next_line;

    int line;        ///< where the item starts
    int depth;       ///< of braces, after the item
    char text[1024]; ///< the item with no spaces or comments, printable, and cut short if need be
} CunnyScanner;

#define CUNNY_MATCH_VALUES 16

typedef struct CunnyMatch {
    const char *picture, *texture; ///< set by the caller, if the pattern needs them

    int reg, is_f_register;
    int component;
    int channels;
    int nb_indices;
    int indices[6];
    int nb_values;
    double values[CUNNY_MATCH_VALUES];
} CunnyMatch;

void ff_cunny_scanner_init(CunnyScanner *scanner, const uint8_t *text, size_t size);

/**
 * Move to the next item: a "//!" or "#" line, or code up to and including a semicolon or a brace.
 * @return 0 at the end of the text
 */
int ff_cunny_scanner_next(CunnyScanner *scanner);

/**
 * Tell whether the whole text fits a pattern, in which these are special:
 *   @    a register, r or f and a number; the number is the same throughout
 *   ?    a component, x, y, z or w; the same throughout
 *   :    nothing, .r or .rgb, which leave 4, 1 or 3 channels
 *   #    a whole number, added to indices
 *   %    numbers with commas between, added to values
 *   $    the name of a type of weights or sums
 *   ~    the name of any floating-point type
 *   ^ &  the picture's name, and the texture's
 *   ...  the rest of the text
 *   \    makes the next character an ordinary one
 */
int ff_cunny_match(CunnyMatch *match, const char *text, const char *pattern);

/** The same for the start of the text. @return what follows it, or NULL */
const char *ff_cunny_match_start(CunnyMatch *match, const char *text, const char *pattern);

#endif /* AVFILTER_CUNNY_SCANNER_H */
