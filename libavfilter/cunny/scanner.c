/*
 * Cuts shader text into statements, and matches them against patterns.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/macros.h"

#include "libavfilter/cunny/scanner.h"

#define MAX_INDEX 9999999
/* Digits beyond this change no double. */
#define MAX_MANTISSA 1e18

#define FLOAT_TYPES                                                                                          \
    "F V3 V4 M4 M3x4 float float16_t vec3 vec4 mat4 mat3x4 f16vec3 f16vec4 f16mat4 f16mat3x4 float3 float4 " \
    "float3x3 float4x4 min16float min16float3 min16float4 min16float3x4 min16float4x4 MF MF3 MF4 MF3x3 "     \
    "MF3x4 MF4x4"

void ff_cunny_scanner_init(CunnyScanner *s, const uint8_t *text, size_t size)
{
    static const struct {
        const char *bytes;
        int stride, low_byte;
    } marks[] = { { "\xEF\xBB\xBF", 1, 0 }, { "\xFF\xFE", 2, 0 }, { "\xFE\xFF", 2, 1 } };

    *s = (CunnyScanner){ .next = text, .left = size, .stride = 1, .next_line = 1, .line = 1 };
    for (size_t i = 0; i < FF_ARRAY_ELEMS(marks); i++) {
        size_t length = strlen(marks[i].bytes);
        if (size >= length && !memcmp(text, marks[i].bytes, length)) {
            s->next += length;
            s->stride = marks[i].stride;
            s->low_byte = marks[i].low_byte;
            s->left = (size - length) / s->stride;
        }
    }
}

/* A character to come, or -1 past the end. */
static int peek(const CunnyScanner *s, size_t ahead)
{
    const uint8_t *character;

    if (ahead >= s->left)
        return -1;
    character = s->next + ahead * s->stride;
    return s->stride == 2 && character[!s->low_byte] ? '?' : character[s->low_byte];
}

static void skip(CunnyScanner *s, size_t count)
{
    for (; count && s->left; count--) {
        int c = peek(s, 0);
        s->next_line += c == '\n' || (c == '\r' && peek(s, 1) != '\n');
        s->next += s->stride;
        s->left--;
    }
}

static int looking_at(const CunnyScanner *s, const char *text)
{
    for (size_t i = 0; text[i]; i++)
        if (peek(s, i) != text[i])
            return 0;
    return 1;
}

static int at_line_end(const CunnyScanner *s)
{
    return !s->left || looking_at(s, "\n") || looking_at(s, "\r");
}

/* Moves the next character to the item. */
static void take(CunnyScanner *s, size_t *length)
{
    int c = peek(s, 0);

    if (!av_isspace(c) && *length + 1 < sizeof(s->text)) {
        if (!*length)
            s->line = s->next_line;
        s->text[(*length)++] = (char)(av_isgraph(c) ? c : '?');
        s->text[*length] = 0;
    }
    skip(s, 1);
}

static void skip_line(CunnyScanner *s)
{
    while (!at_line_end(s))
        skip(s, 1);
}

int ff_cunny_scanner_next(CunnyScanner *s)
{
    size_t length = 0;

    s->text[0] = 0;
    while (s->left && !(s->text[0] == '#' && at_line_end(s))) {
        int c = peek(s, 0);

        if ((c == ';' || c == '{' || c == '}') && s->text[0] != '#') {
            s->depth += (c == '{') - (c == '}');
            take(s, &length);
            break;
        } else if (c != '/') {
            take(s, &length);
        } else if (looking_at(s, "//!")) {
            if (!length)
                while (!at_line_end(s))
                    take(s, &length);
            break;
        } else if (looking_at(s, "//")) {
            skip_line(s);
        } else if (looking_at(s, "/*")) {
            for (skip(s, 2); s->left && !looking_at(s, "*/");)
                skip(s, 1);
            skip(s, 2);
        } else {
            take(s, &length);
        }
    }
    if (!length)
        s->line = s->next_line;
    return length > 0;
}

/* Each of these returns the text after what it read, or NULL. */

static const char *read_index(const char *text, int *index)
{
    char *end;
    long value;

    if (!av_isdigit(*text))
        return NULL;
    value = strtol(text, &end, 10);
    *index = (int)FFMIN(value, MAX_INDEX);
    return end;
}

static const char *read_register(const char *text, CunnyMatch *match)
{
    int index;

    match->is_f_register = *text == 'f';
    if ((*text != 'r' && *text != 'f') || !(text = read_index(text + 1, &index)))
        return NULL;
    if (match->reg < 0)
        match->reg = index;
    return match->reg == index ? text : NULL;
}

/** strtod() follows the application's locale, and av_sscanf() takes microseconds over a large exponent. */
static const char *read_decimal(const char *text, double *value)
{
    double mantissa = 0, exponent = 0;
    int is_fraction = 0;

    for (; av_isdigit(*text) || (*text == '.' && !is_fraction); text++) {
        if (*text == '.') {
            is_fraction = 1;
        } else if (mantissa < MAX_MANTISSA) {
            mantissa = 10 * mantissa + (*text - '0');
            exponent -= is_fraction;
        } else {
            exponent += !is_fraction;
        }
    }
    if (av_tolower(*text) == 'e') {
        char *end;

        exponent += (double)strtol(text + 1, &end, 10);
        if (end == text + 1)
            return NULL;
        text = end;
    }
    *value = exponent < 0 || !mantissa ? mantissa / pow(10, fabs(exponent)) : mantissa * pow(10, exponent);
    return text;
}

static const char *read_number(const char *text, double *value)
{
    const char *digits = text + (*text == '-' || *text == '+');
    int length = 0;

    /* The words of dp4a weights, and the inf or nan of a broken export. */
    if (!av_isdigit(digits[*digits == '.']) || av_stristart(digits, "0x", NULL))
        return av_sscanf(text, "%lf%n", value, &length) == 1 ? text + length : NULL;

    digits = read_decimal(digits, value);
    if (digits && *text == '-')
        *value = -*value;
    return digits;
}

static const char *read_values(const char *text, CunnyMatch *match)
{
    while (match->nb_values < CUNNY_MATCH_VALUES) {
        text = read_number(text, &match->values[match->nb_values++]);
        if (!text || *text != ',')
            return text;
        text++;
    }
    return NULL;
}

static const char *read_name(const char *text, const char *name)
{
    return av_strstart(text, name, &text) ? text : NULL;
}

/* The longest of some names, which are separated by spaces. */
static const char *read_one_of(const char *text, const char *names)
{
    size_t longest = 0;

    for (size_t length; *names; names += length + !!names[length]) {
        length = strcspn(names, " ");
        if (length > longest && !strncmp(text, names, length))
            longest = length;
    }
    return longest ? text + longest : NULL;
}

static const char *read_component(const char *text, CunnyMatch *match)
{
    static const char letters[] = "xyzw";
    const char *letter = *text ? strchr(letters, *text) : NULL;

    if (letter && match->component < 0)
        match->component = (int)(letter - letters);
    return letter && match->component == letter - letters ? text + 1 : NULL;
}

static const char *read_channels(const char *text, CunnyMatch *match)
{
    match->channels = av_strstart(text, ".rgb", &text) ? 3 : av_strstart(text, ".r", &text) ? 1 : 4;
    return text;
}

const char *ff_cunny_match_start(CunnyMatch *match, const char *text, const char *pattern)
{
    match->reg = match->component = -1;
    match->channels = 4;
    match->is_f_register = match->nb_indices = match->nb_values = 0;
    for (; text && *pattern; pattern++) {
        switch (*pattern) {
        case '@':
            text = read_register(text, match);
            break;
        case '?':
            text = read_component(text, match);
            break;
        case ':':
            text = read_channels(text, match);
            break;
        case '#':
            text = read_index(text, &match->indices[match->nb_indices++]);
            break;
        case '%':
            text = read_values(text, match);
            break;
        case '$':
            text = read_one_of(text, "V4 M4 M3x4 vec4 ivec4");
            break;
        case '~':
            text = read_one_of(text, FLOAT_TYPES);
            break;
        case '^':
        case '&':
            text = read_name(text, *pattern == '^' ? match->picture : match->texture);
            break;
        default:
            if (*pattern == '.' && !strcmp(pattern, "..."))
                return text + strlen(text);
            pattern += *pattern == '\\';
            text = *text == *pattern ? text + 1 : NULL;
        }
    }
    return text;
}

int ff_cunny_match(CunnyMatch *match, const char *text, const char *pattern)
{
    text = ff_cunny_match_start(match, text, pattern);
    return text && !*text;
}
