/*
 * The shader reader gives the very network that was written, or one line that says why not.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"
#include "libavutil/file.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/scanner.h"

#include "tests/cunny/fixture.h"
#include "tests/harness/suite.h"

static void assert_reads_as(const CunnyModel *expected, const char *text, size_t size)
{
    CunnyModel model;

    assert_ok(ff_cunny_model_read(&model, text, size, "test", NULL));
    ck_assert_int_eq(model.planes, expected->planes);
    ck_assert_int_eq(model.tanh_output, expected->tanh_output);
    ck_assert_int_eq(model.nb_layers, expected->nb_layers);
    for (int i = 0; i < model.nb_layers; i++) {
        const CunnyLayer *a = &model.layers[i], *b = &expected->layers[i];
        int differences = 0;

        ck_assert(a->inputs == b->inputs && a->outputs == b->outputs);
        ck_assert_int_eq(a->saturates, b->saturates);
        for (int o = 0; o < CUNNY_MAX_CHANNELS; o++) {
            differences += a->bias[o] != b->bias[o];
            for (int k = 0; k < 9 * CUNNY_MAX_CHANNELS; k++)
                differences +=
                    a->weights[o][k / 9][k % 9 / 3][k % 3] != b->weights[o][k / 9][k % 9 / 3][k % 3];
        }
        ck_assert_int_eq(differences, 0);
    }
    ff_cunny_model_free(&model);
}

static void assert_refused(const char *text, size_t size, const char *cause)
{
    /* An exact copy, so that a sanitizer sees any read past the end. */
    uint8_t *copy = av_memdup(text, size);
    CunnyModel model;

    log_capture();
    ck_assert_msg(ff_cunny_model_read(&model, copy, size, "my %s.glsl", NULL) == AVERROR_INVALIDDATA,
                  "accepted %zu bytes in spite of '%s'", size, cause);
    ck_assert_int_eq(model.nb_layers, 0);
    ck_assert_int_eq(log_count(AV_LOG_INFO, ""), 1);
    ck_assert_int_eq(log_count(AV_LOG_ERROR, "'my %s.glsl', line "), 1);
    ck_assert_msg(log_count(AV_LOG_ERROR, cause) == 1, "'%s' is not in: %s", cause, log_text(AV_LOG_ERROR));
    av_free(copy);
}

START_TEST(every_dialect)
{
    static const char *const widths[] = { "1,4", "1,12,12,8", "3,16,8", "1,36,64", "3,64,40" };
    Fixture fixture;

    fixture_create(&fixture, widths[_i / DIALECT_COUNT % FF_ARRAY_ELEMS(widths)], _i % DIALECT_COUNT,
                   _i + _i / 20);
    assert_reads_as(&fixture.model, fixture.text, strlen(fixture.text));
    fixture_free(&fixture);
}
END_TEST

static const char *const numbers[] = {
    "0",
    "-0.0",
    "+7",
    "1.",
    ".5",
    "-.25e1",
    "1E3",
    "6.2000124e-05",
    "1.0000e+02",
    "000012.50",
    "4294967295",
    "0xFF01807f",
    "-0X10",
    "1e-300",
    "1e-999",
    "0e999",
    "1e999",
    "1e-99999999999999999999",
    "-inf",
    "123456789012345678901234567890e-28",
    "0.00000000000000000000000000000314159265358979323846e30",
};

START_TEST(numbers_read_as_the_c_library_reads_them)
{
    const double expected = strtod(numbers[_i], NULL);
    CunnyMatch match;

    ck_assert(ff_cunny_match(&match, numbers[_i], "%"));
    ck_assert_msg(match.values[0] == expected || fabs(match.values[0] / expected - 1) < 4 * DBL_EPSILON,
                  "%s was read as %.17g", numbers[_i], match.values[0]);
}
END_TEST

static const char *const non_numbers[] = { "", "-", ".", "e5", "1e", "1e+", "1.2.3", "--1", "1,", "1,,2" };

START_TEST(malformed_numbers_match_nothing)
{
    CunnyMatch match;

    ck_assert_msg(!ff_cunny_match(&match, non_numbers[_i], "%"), "'%s' was read", non_numbers[_i]);
}
END_TEST

static const struct {
    const char *mark, *from, *to;
    int width, low_byte;
} savings[] = {
    { "", "\n", "\r\n", 1 },
    { "", "\n", "\r", 1 },
    { "", "\n", " \t\n\n    ", 1 },
    { "", "\t", "", 1 },
    { "", "e-01, ", "e-01,\n\t\t", 1 },
    { "", " += ", "+=", 1 },
    { "", ";\n", "; // caf\xC3\xA9 { r0 = 1;\n", 1 },
    { "\xEF\xBB\xBF", "\n", "\r\n", 1 },
    { "\xFF\xFE", "\n", "\r\n", 2, 0 },
    { "\xFE\xFF", "\n", "\n", 2, 1 },
};

START_TEST(as_editors_save_it)
{
    const int index = _i / DIALECT_COUNT;
    Fixture fixture;
    AVBPrint saved;
    char *edited;

    fixture_create(&fixture, "1,8,8", _i % DIALECT_COUNT, _i);
    /* From the first directive on, which a byte order mark must not hide. */
    edited = av_strireplace(strstr(fixture.text, "//!"), savings[index].from, savings[index].to);
    av_bprint_init(&saved, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&saved, "%s", savings[index].mark);
    for (const char *c = edited; *c; c++)
        for (int i = 0; i < savings[index].width; i++)
            av_bprint_chars(&saved, (char)(i == savings[index].low_byte ? *c : 0), 1);
    assert_reads_as(&fixture.model, saved.str, saved.len);
    av_bprint_finalize(&saved, NULL);
    av_free(edited);
    fixture_free(&fixture);
}
END_TEST

/* Four channels throughout, so that any pass has the outputs of a last one. */
START_TEST(every_truncation)
{
    Fixture fixture;
    size_t end;

    fixture_create(&fixture, "1,4,4", _i, 1);
    end = strrchr(fixture.text, '}') - fixture.text;
    for (size_t size = 0; size <= end; size += fixture.text[size] == '-' ? 9 : 1)
        assert_refused(fixture.text, size, "");
    fixture_free(&fixture);
}
END_TEST

#define STORE_R0 "imageStore(out_image, opos + ivec2(0, 0), vec4(r0))"

static const struct {
    Dialect dialect;
    const char *from, *to, *cause;
} faults[] = {
    { DIALECT_GLSL, "// A random", "<!DOCTYPE html><html>", "line 1: this is a web page" },
    { DIALECT_GLSL, "//!HOOK LUMA", "//!HOOK NATIVE", "line 5: another kind of shader" },
    { DIALECT_GLSL, "//!HOOK LUMA", "//!HOOK LUMA\n//!HOOK LUMA", "pass 1 has no CuNNy weights" },
    { DIALECT_GLSL, "r1 += M4(", "// ",
      "pass 2 is missing a tap: row 0, column 0, input group 0, output group 1" },
    { DIALECT_GLSL, "* s0_2_2", "* s0_2_1", "given twice" },
    { DIALECT_GLSL, "* s0_2_2", "* s1_2_2", "never loaded" },
    { DIALECT_GLSL, "* s0_2_2", "* s0_3_2", "never loaded" },
    { DIALECT_GLSL, "[xy.y+1][xy.x+2]", "[xy.y+2][xy.x+1]", "at the wrong index" },
    { DIALECT_GLSL, "r0 += V4(", "r0 += V4(1, 2, 3, 7e4) * s0_0_0; //",
      "line 23: a number that is not finite" },
    { DIALECT_GLSL, "r0 += V4(", "r0 += V4(1, nan, 3, 4) * s0_0_0; //", "not finite" },
    { DIALECT_GLSL, "r0 = clamp", "r0 += V4(1, -inf, 3, 4); r0 = clamp", "not finite" },
    { DIALECT_GLSL, "r0 += V4(", "r0 += V4(1, ", "wrong count" },
    { DIALECT_GLSL, "r0 += M4(", "r0 += M4(1, ", "unknown form" },
    { DIALECT_GLSL, "r0 = clamp", "r0 += V4(1, 2); r0 = clamp", "wrong count" },
    { DIALECT_GLSL, STORE_R0, "r0 = max(r0, 0.0)", "out of order" },
    { DIALECT_GLSL, STORE_R0, "r0 += V4(1, 2, 3, 4) * s0_0_0", "out of order" },
    { DIALECT_GLSL, "imageStore(out_image, opos + ivec2(1, 0), vec4(r1))", "r1 = V4(0.0)", "out of order" },
    { DIALECT_GLSL, STORE_R0, "r0 = vec4(r0) * 6.2000124e-05", "out of order" },
    { DIALECT_GLSL, STORE_R0, "r0 *= 2.0", "unknown form" },
    { DIALECT_GLSL, STORE_R0, "r0 += V4(1, 2, 3, 4)", "out of order" },
    { DIALECT_GLSL, "clamp(r1", "clamp(r0", "unknown form" },
    { DIALECT_GLSL, "r1 = clamp", "// ", "differ in activation" },
    { DIALECT_GLSL, "r0 = r0", "r0 = max(r0, 0.0)", "and the last in neither" },
    { DIALECT_GLSL, "V4(1.0)", "V4(6.0)", "limits other than 0 and 1" },
    { DIALECT_GLSL, "r1 = V4", "r16 = V4", "limit of 64 channels" },
    { DIALECT_GLSL, "= G[0]", "= G[99999999999999999999]", "limit of 64 channels" },
    { DIALECT_GLSL, "//!BIND map0", "//!BIND map7", "a pass is missing" },
    { DIALECT_GLSL, "//!SAVE map1", "", "a size that" },
    { DIALECT_GLSL, "//!SAVE map0", "//!SAVE LUMA", "replaces the picture" },
    { DIALECT_GLSL, "vec4(r0.x", "vec4(0.5 * r0.x", "code that no CuNNy shader has in 'imageStore" },
    { DIALECT_GLSL, "vec4(r0.x", "vec4(r0.y", "wrong position" },
    { DIALECT_GLSL, ").r)", ").g)", "code that no" },
    { DIALECT_GLSL, ").r)", ").rgb)", "pass 1 does not read the picture" },
    { DIALECT_GLSL, "//!DESC", "//!PARAM gain\n//!TYPE float\n0.5\n//!DESC", "line 4: code that no" },
    { DIALECT_GLSL, "//!SAVE map0", "//!SAVE map0\n//!OFFSET 1 1", "code that no" },
    { DIALECT_GLSL, "V4 vec4", "V4 0.5 * vec4", "code that no" },
    { DIALECT_GLSL, "V4 vec4", "r0 r1", "code that no" },
    { DIALECT_GLSL, "r0 = clamp", "for (int y = 0; y < 10; y += 8) { r0 += V4(1.0); } r0 = clamp",
      "inside a loop" },
    { DIALECT_GLSL, "r0 = clamp", "\n#ifdef GL_EXT_shader_explicit_arithmetic_types_float16\nr0 = clamp",
      "or condition" },
    { DIALECT_GLSL, STORE_R0, "", "pass 1 does not store all" },
    { DIALECT_GLSL, "l1(x - 1", "l0(x - 1", "pass 2 does not read what" },
    { DIALECT_DP4A, "vec4(f0))", "vec4(r0))", "wrong position" },
    { DIALECT_HLSL_MUL, "yuv.r + r0.x", "yuv.r + 0.5 * r0.x", "code that no" },
    { DIALECT_HLSL_MUL, "//!TEXTURE", "//!FILTER POINT\nSamplerState SL;", "wrong filter" },
    { DIALECT_HLSL_MULADD, "R8G8B8A8", "R8", "code that no" },
    { DIALECT_DP4A, "6.2000124e-05", "1.2e-04", "dp4a scale" },
    { DIALECT_DP4A, "f0 = vec4", "// ", "out of order" },
    { DIALECT_DP4A, ", 0x", ", 0x1F", "32-bit word" },
    { DIALECT_DP4A, ", 0x", ", 1, 0x", "wrong count" },
    { DIALECT_HLSL_MUL, "L0(-1.0, 0.0)", "L0(-1.0)", "wrong count" },
    { DIALECT_HLSL_MUL, "//!PASS 2", "//!PASS 3", "a pass is missing" },
    { DIALECT_HLSL_MUL, "L0(-1.0, 0.0)", "L0(0.0, -1.0)", "at the wrong index" },
    { DIALECT_HLSL_MUL, "_FLOAT", "_SNORM", "neither all UNORM nor all FLOAT" },
    { DIALECT_HLSL_MULADD, "//!TEXTURE", "//!FORMAT R16G16B16A16_FLOAT", "neither all UNORM nor all FLOAT" },
};

START_TEST(every_fault_is_named)
{
    Fixture fixture;
    const char *place;
    char *text;

    fixture_create(&fixture, "1,8,8", faults[_i].dialect, 1);
    place = strstr(fixture.text, faults[_i].from);
    ck_assert_ptr_nonnull(place);
    text = av_asprintf("%.*s%s%s", (int)(place - fixture.text), fixture.text, faults[_i].to,
                       place + strlen(faults[_i].from));
    assert_refused(text, strlen(text), faults[_i].cause);
    av_free(text);
    fixture_free(&fixture);
}
END_TEST

/* Shaders of each dialect and of both planes, and two of models/export.py. The caller frees the text. */
static char *shader_to_edit(int index)
{
    Fixture fixture;
    uint8_t *data;
    size_t size;
    char *copy;

    if (index >= 2 * DIALECT_COUNT) {
        char *path = av_asprintf("%s/models/%s.glsl", getenv("srcdir") ? getenv("srcdir") : ".",
                                 index > 2 * DIALECT_COUNT ? "chroma_left" : "fast");

        assert_ok(av_file_map(path, &data, &size, 0, NULL));
        copy = av_strndup(data, size);
        av_file_unmap(data, size);
        av_free(path);
        return copy;
    }
    fixture_create(&fixture, index < DIALECT_COUNT ? "1,16,4" : "3,8", index % DIALECT_COUNT, 1);
    copy = av_strdup(fixture.text);
    fixture_free(&fixture);
    return copy;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + !!*line;
}

START_TEST(nothing_can_hide_a_statement)
{
    static const char *const covers[] = { "if (false) ", "#if 0\n", "\xC2\xA0", "return; ", "{ " };
    char *shader = shader_to_edit(_i);
    int count = 0;

    for (const char *line = shader; *line; line = next_line(line)) {
        if (*line == '\t') {
            char *edited = av_asprintf("%.*s%s%s", (int)(line - shader), shader,
                                       covers[count++ % FF_ARRAY_ELEMS(covers)], line);
            assert_refused(edited, strlen(edited), "");
            av_free(edited);
        }
    }
    ck_assert_int_gt(count, 50);
    av_free(shader);
}
END_TEST

START_TEST(every_number_in_a_fetch_or_store_matters)
{
    static const char *const marks[] = { "\t\t",        "\tfor",      "\tivec2",   "\timageStore",
                                         "\tT",         "\tOUTPUT",   "\tyuv",     "#define l",
                                         "#define L",   "#define Y",  "\t#define", "\tmat2",
                                         "\tvec2 gate", "//!COMPUTE", "//!WIDTH",  "//!HEIGHT" };
    char *shader = shader_to_edit(_i);
    int count = 0;

    for (const char *line = shader; *line; line = next_line(line)) {
        int is_marked = 0;

        for (size_t i = 0; i < FF_ARRAY_ELEMS(marks); i++)
            is_marked |= av_strstart(line, marks[i], NULL);
        for (char *c = shader + (line - shader); is_marked && *c != '\n'; c++) {
            /* A digit after a small letter is part of a type's name. */
            if (av_isdigit(*c) && !(c[-1] == 't' || c[-1] == 'c' || c[-1] == 'V')) {
                const char digit = *c;
                *c = digit == '9' ? '8' : (char)(digit + 1);
                test_describe("%.*s", (int)strcspn(line, "\n"), line);
                assert_refused(shader, strlen(shader), "");
                *c = digit;
                count++;
            }
        }
    }
    ck_assert_int_gt(count, 20);
    av_free(shader);
}
END_TEST

START_TEST(a_pipe_is_refused_unopened)
{
    Fixture fixture;
    CunnyModel model;

    fixture_create(&fixture, "1,4", DIALECT_GLSL, 1);
    ck_assert(!unlink(fixture.path) && !mkfifo(fixture.path, 0600));
    log_capture();
    ck_assert_int_lt(ff_cunny_model_load(&model, fixture.path, NULL), 0);
    ck_assert_int_eq(log_count(AV_LOG_ERROR, fixture.path), 1);
    ck_assert_int_eq(log_count(AV_LOG_ERROR, "is a pipe"), 1);
    fixture_free(&fixture);
}
END_TEST

static int layers_in_file(const char *path)
{
    CunnyModel model;
    int ret = ff_cunny_model_load(&model, path, NULL) < 0 ? -1 : model.nb_layers;

    ff_cunny_model_free(&model);
    return ret;
}

START_TEST(a_deleted_file_loads_as_it_last_was)
{
    Fixture first, second;

    fixture_create(&first, "1,4", DIALECT_GLSL, 1);
    fixture_create(&second, "1,4,4", DIALECT_GLSL, 1);
    log_capture();
    ck_assert_int_eq(layers_in_file(first.path), 2);
    ck_assert(!rename(second.path, first.path));
    ck_assert_int_eq(layers_in_file(first.path), 3);
    ck_assert(!unlink(first.path));
    ck_assert_int_eq(layers_in_file(first.path), 3);
    ck_assert_int_eq(log_count(AV_LOG_WARNING, "can no longer be read"), 1);
    ck_assert_int_eq(layers_in_file(second.path), -1);
    fixture_free(&first);
    fixture_free(&second);
}
END_TEST

/* Refuses one shader up to its last pass, then another from its last pass on, renamed to follow. */
static void assert_splice_refused(const char *start_widths, const char *end_widths, const char *cause)
{
    Fixture start, end;
    char *text;

    fixture_create(&start, start_widths, DIALECT_HLSL_MUL, 1);
    fixture_create(&end, end_widths, DIALECT_HLSL_MUL, 1);
    *strstr(start.text, "//!OUT OUTPUT") = 0;
    text = av_asprintf("%s%s", start.text, strstr(end.text, "//!OUT T2"));
    assert_refused(text, strlen(text), cause);
    av_free(text);
    fixture_free(&start);
    fixture_free(&end);
}

START_TEST(layers_must_chain_and_be_few)
{
    char deepest[128] = "1";

    assert_splice_refused("1,8", "1,12,4", "pass 2 takes 12 channels but is given 8");
    for (int i = 1; i < CUNNY_MAX_LAYERS; i++)
        av_strlcat(deepest, ",4", sizeof(deepest));
    assert_splice_refused(deepest, "1,4,4", "limit of 32 layers");
}
END_TEST

START_TEST(two_shaders_in_one_file)
{
    Fixture fixture;
    char *text;

    fixture_create(&fixture, "1,4", _i, 1);
    text = av_asprintf("%s%s", fixture.text, fixture.text);
    assert_refused(text, strlen(text), "another pass follows");
    av_free(text);
    fixture_free(&fixture);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("shader reader");
    TCase *reading = suite_add_case(suite, "reading"), *refusing = suite_add_case(suite, "refusing");

    tcase_add_loop_test(reading, every_dialect, 0, 10 * DIALECT_COUNT);
    add_loop_over(reading, numbers_read_as_the_c_library_reads_them, numbers);
    add_loop_over(refusing, malformed_numbers_match_nothing, non_numbers);
    tcase_add_loop_test(reading, as_editors_save_it, 0, FF_ARRAY_ELEMS(savings) * DIALECT_COUNT);
    tcase_add_loop_test(refusing, every_truncation, 0, DIALECT_COUNT);
    add_loop_over(refusing, every_fault_is_named, faults);
    tcase_add_loop_test(refusing, nothing_can_hide_a_statement, 0, 2 * DIALECT_COUNT + 1);
    tcase_add_loop_test(refusing, every_number_in_a_fetch_or_store_matters, 0, 2 * DIALECT_COUNT + 2);
    tcase_add_test(refusing, a_pipe_is_refused_unopened);
    tcase_add_test(reading, a_deleted_file_loads_as_it_last_was);
    tcase_add_test(refusing, layers_must_chain_and_be_few);
    tcase_add_loop_test(refusing, two_shaders_in_one_file, 0, DIALECT_COUNT);
    return suite_run(suite);
}
