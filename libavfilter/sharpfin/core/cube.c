/*
 * Reads 3D lookup tables in the .cube format.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The parser of lut3d is private to that filter, reports no line numbers, and ignores DOMAIN_MIN.
 */

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/error.h"
#include "libavutil/file_open.h"
#include "libavutil/log.h"
#include "libavutil/macros.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/cube.h"
#include "libavfilter/sharpfin/core/rounding.h"

#define MAX_SIZE        256
#define MAX_LINE_LENGTH 4095
#define MAX_HALF        65504
#define WHITESPACE      " \t"

typedef struct Parser {
    SharpfinLut *lut;
    size_t nb_entries;
    int line_number;
    bool is_out_of_memory;
} Parser;

/** Whether text has exactly count numbers of FP16's range before its end or a comment. */
static bool parse_numbers(float *values, int count, const char *text)
{
    for (int i = 0; i < count; i++) {
        int length = 0;

        /* Unlike strtof(), this does not depend on the locale. */
        if (av_sscanf(text, "%f%n", &values[i], &length) != 1 || !(fabsf(values[i]) <= MAX_HALF))
            return false;
        text += length;
        if (!strchr(WHITESPACE "#", *text))
            return false;
    }
    return strchr("#", text[strspn(text, WHITESPACE)]);
}

static bool is_ascii_up_to_comment(const char *line)
{
    for (; *line && *line != '#'; line++)
        if (*line != ' ' && *line != '\t' && !av_isgraph(*line))
            return false;
    return true;
}

/* Each of the following functions returns NULL, or the error message. */

/** Reads up to LF, CRLF, CR or the end of the file. */
static const char *read_line(char line[static MAX_LINE_LENGTH + 1], FILE *file)
{
    int length = 0, byte;

    while ((byte = getc(file)) != EOF && byte != '\n' && byte != '\r') {
        if (!byte)
            return "the line has a NUL byte; save the file as UTF-8 text";
        if (length == MAX_LINE_LENGTH)
            return "the line is longer than " AV_STRINGIFY(MAX_LINE_LENGTH) " bytes";
        line[length++] = (char)byte;
        if (length == 2 && (!memcmp(line, "\xff\xfe", 2) || !memcmp(line, "\xfe\xff", 2)))
            return "the text is UTF-16; save it as UTF-8";
    }
    line[length] = 0;
    if (byte == '\r' && (byte = getc(file)) != '\n')
        ungetc(byte, file);
    return nullptr;
}

static const char *parse_size(Parser *parser, const char *text)
{
    SharpfinLut *lut = parser->lut;
    float size;

    if (lut->size)
        return "LUT_3D_SIZE is repeated";
    if (!parse_numbers(&size, 1, text) || size < 2 || size > MAX_SIZE || size != floorf(size))
        return "LUT_3D_SIZE must be an integer from 2 to 256";
    lut->size = (int)size;
    lut->entries = av_malloc_array(sharpfin_count_lut_entries(lut), sizeof(*lut->entries));
    parser->is_out_of_memory = !lut->entries;
    return lut->entries ? nullptr : "the table cannot be allocated";
}

static const char *parse_entry(Parser *parser, const char *text)
{
    float rgb[4] = {};

    if (!parse_numbers(rgb, 3, text))
        return "expected a keyword, or three numbers with decimal points that are separated by spaces";
    if (parser->nb_entries == sharpfin_count_lut_entries(parser->lut))
        return parser->lut->size ? "there are more entries than LUT_3D_SIZE cubed"
                                 : "an entry precedes LUT_3D_SIZE";
    for (int i = 0; i < 4; i++)
        parser->lut->entries[parser->nb_entries][i] = sharpfin_round_to_half(&(double){ rgb[i] });
    parser->nb_entries++;
    return nullptr;
}

static const char *parse_line(Parser *parser, const char *line)
{
    float (*domain)[3] = parser->lut->domain;
    const char *rest;

    av_strstart(line, "\xef\xbb\xbf", &line);
    line += strspn(line, WHITESPACE);
    if (!*line || *line == '#' || av_stristart(line, "TITLE", nullptr))
        return nullptr;
    if (!is_ascii_up_to_comment(line))
        return "the line has a control or non-ASCII character, such as a no-break space";
    if (av_stristart(line, "LUT_1D_", nullptr))
        return "1D tables and shapers are not supported; export a 3D table";
    if (av_stristart(line, "LUT_3D_SIZE", &rest))
        return parse_size(parser, rest);
    if (av_stristart(line, "DOMAIN_MIN", &rest))
        return parse_numbers(domain[0], 3, rest) ? nullptr : "DOMAIN_MIN needs three numbers";
    if (av_stristart(line, "DOMAIN_MAX", &rest))
        return parse_numbers(domain[1], 3, rest) ? nullptr : "DOMAIN_MAX needs three numbers";
    if (av_stristart(line, "LUT_3D_INPUT_RANGE", &rest)) {
        float range[2];

        if (!parse_numbers(range, 2, rest))
            return "LUT_3D_INPUT_RANGE needs two numbers";
        for (int i = 0; i < 6; i++)
            domain[i / 3][i % 3] = range[i / 3];
        return nullptr;
    }
    /* DaVinci Resolve's flags would change what the entries mean. */
    if (av_stristart(line, "LUT_IN_VIDEO_RANGE", nullptr) ||
        av_stristart(line, "LUT_OUT_VIDEO_RANGE", nullptr))
        return "video-range tables are not supported; export a full-range table";
    return parse_entry(parser, line);
}

static const char *parse_file(Parser *parser, FILE *file)
{
    const SharpfinLut *lut = parser->lut;
    char line[MAX_LINE_LENGTH + 1];

    while (ungetc(getc(file), file) != EOF) {
        const char *error = read_line(line, file);

        parser->line_number++;
        if (error || (error = parse_line(parser, line)))
            return error;
    }
    if (ferror(file))
        return "the file cannot be read; it may be a directory";
    if (!parser->line_number)
        return "the file is empty";
    if (!lut->size || parser->nb_entries < sharpfin_count_lut_entries(lut))
        return lut->size ? "the file ends before LUT_3D_SIZE cubed entries"
                         : "the file ends with no LUT_3D_SIZE";
    for (int i = 0; i < 3; i++)
        if (!(lut->domain[1][i] - lut->domain[0][i] > 1e-6f))
            return "the domain's maximum must be above its minimum";
    return nullptr;
}

int ff_sharpfin_load_cube(SharpfinLut *lut, const char *path, void *log_ctx)
{
    FILE *file = avpriv_fopen_utf8(path, "rb");
    Parser parser = { lut };

    if (!file) {
        const int ret = AVERROR(errno);

        av_log(log_ctx, AV_LOG_ERROR, "lut='%s' cannot be opened: %s.\n", path, av_err2str(ret));
        return ret;
    }
    for (int i = 0; i < 3; i++)
        lut->domain[1][i] = 1;

    const char *error = parse_file(&parser, file);
    fclose(file);
    if (!error)
        return 0;
    av_log(log_ctx, AV_LOG_ERROR, "lut='%s', line %d: %s.\n", path, FFMAX(parser.line_number, 1), error);
    return parser.is_out_of_memory ? AVERROR(ENOMEM) : AVERROR_INVALIDDATA;
}
