/*
 * Runs the tests of both filters in one process, and holds what they share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavfilter/sharpfin/filter/compat.h"

#include "tests/filters/filters.h"
#include "tests/reference/expected.h"

const char *const both_resizers[2] = { SHARPFIN, CUNNY_RESIZER };
const char *const both_filters[2] = { SHARPFIN, CUNNY_NETWORK };

// clang-format off
static const char *const format_names[] = {
    "nv12", "yuv420p", "yuva420p", "yuv444p", "p010", "p016", "yuv444p16", "bgr0", "rgb0", "bgra", "rgba",
    "nv16", "yuv422p", "yuv420p10", "yuv422p10", "yuv444p10", "p210", "p216", "p012", "p212",
    "yuv444p10msb", "yuv444p12msb",
#if SHARPFIN_HAVE_FFMPEG_9_1
    /* CUDA frames cannot have these in FFmpeg 9.0. */
    "yuva444p", "gbrp16", "gbrp10", "yuv420p12",
#endif
};
// clang-format on

int format_count(void)
{
    return FF_ARRAY_ELEMS(format_names);
}

const char *format_name(int index)
{
    return format_names[index];
}

const char *text(const char *format, ...)
{
    static char strings[32][512];
    static unsigned next;
    char *string = strings[next++ % FF_ARRAY_ELEMS(strings)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(string, sizeof(strings[0]), format, arguments);
    va_end(arguments);
    return string;
}

AVFrame *run_on_frame(const char *filters, const AVFrame *input)
{
    AVFrame *output;

    test_describe("%s on a %dx%d frame", filters, input->width, input->height);
    assert_ok(filter_once(filters, input, LAYOUT_CODED, &output));
    return output;
}

AVFrame *run(const char *filters, const char *source)
{
    AVFrame *input = frame_generate("%s", source), *output;

    test_describe("tests/compare '%s' '%s'", filters, source);
    assert_ok(filter_once(filters, input, layout_from_description(source), &output));
    av_frame_free(&input);
    return output;
}

Picture *picture_from_run(const char *filters, const AVFrame *input)
{
    AVFrame *output = run_on_frame(filters, input);
    Picture *picture = picture_from_frame(output);

    av_frame_free(&output);
    return picture;
}

static void print_deviation(const AVFrame *output, const Picture *expected, Deviation bound)
{
    Picture *actual = picture_from_frame(output);

    for (int i = 0; i < expected->nb_planes; i++) {
        const Plane *plane = &expected->planes[i];
        Deviation deviation = plane_deviation(&actual->planes[i], plane);

        printf("worst %.3f of %.3f, RMS %.3f of %.3f, %d samples of %d bits: %s\n", deviation.worst,
               bound.worst, deviation.rms, bound.rms, plane->x.count * plane->y.count, expected->depth,
               test_description());
    }
    picture_free(&actual);
}

void assert_matches_reference(const char *filter, const AVFrame *input, const AVFrame *output)
{
    Deviation bound;
    Picture *expected = expected_output(filter, input, &bound);
    const char *fault = accuracy_check(output, expected, bound);

    if (getenv("TEST_VERBOSE") && !fault)
        print_deviation(output, expected, bound);
    picture_free(&expected);
    ck_assert_msg(!fault, "%s # %s", test_description(), fault);
    ck_assert_msg(!(output->crop_left | output->crop_top | output->crop_right | output->crop_bottom),
                  "%s # crop fields are not zero", test_description());
}

void assert_accurate(const char *filter, const char *source)
{
    const char *settled = strstr(filter, "dither=") ? filter : text("%s:dither=none", filter);
    AVFrame *input = frame_generate("%s", source), *output = run(settled, source);

    assert_matches_reference(settled, input, output);
    av_frame_free(&input);
    av_frame_free(&output);
}

void assert_same_and_free(AVFrame *a, AVFrame *b)
{
    ck_assert_msg(frames_equal(a, b), "%s # frames differ", test_description());
    av_frame_free(&a);
    av_frame_free(&b);
}

void assert_plane_between(const Plane *plane, double low, double high)
{
    for (int y = 0; y < plane->y.count; y++)
        for (int x = 0; x < plane->x.count; x++)
            if (SAMPLE(plane, x, y) < low || SAMPLE(plane, x, y) > high)
                ck_abort_msg("%s # %g at %d,%d is outside %g to %g", test_description(), SAMPLE(plane, x, y),
                             x, y, low, high);
}

double strip_mean(const Plane *plane, int left, int right)
{
    double sum = 0;

    for (int y = 0; y < plane->y.count; y++)
        for (int x = left; x < right; x++)
            sum += SAMPLE(plane, x, y);
    return sum / (right - left) / plane->y.count;
}

int main(void)
{
    Suite *suite = suite_create("filters");

    add_harness_tests(suite);
    add_accuracy_tests(suite);
    add_random_tests(suite);
    add_alpha_tests(suite);
    add_geometry_tests(suite);
    add_colour_tests(suite);
    add_field_tests(suite);
    add_fault_tests(suite);
    add_option_tests(suite);
    add_metadata_tests(suite);
    add_limit_tests(suite);
    return suite_run(suite);
}
