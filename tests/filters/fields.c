/*
 * Deinterlacing. quality/tests/ holds it to its figures on real clips.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/pixdesc.h"

#include "tests/filters/filters.h"
#include "tests/reference/deinterlace.h"

#define DEINTERLACE SHARPFIN "interl=deinterlace"

static const char *const field_orders[] = { "tff", "bff" };

static const char *random_yuv_format(AVLFG *random)
{
    for (;;) {
        const char *name = format_name(random_between(random, 0, format_count() - 1));

        if (!(av_pix_fmt_desc_get(av_get_pix_fmt(name))->flags & AV_PIX_FMT_FLAG_RGB))
            return name;
    }
}

/* Noise is all comb. A scene has every mixture of the second field and its interpolation. */
static const char *random_source(AVLFG *random, int width, int height)
{
    const char *format = random_yuv_format(random), *layout = random_choice(random, layout_names);
    const char *pattern = random_between(random, 0, 3) ? "scene" : "noise";
    const char *fields = random_choice(random, field_orders);

    return text("format=%s:size=%dx%d:layout=%s:pattern=%s:fields=%s:seed=%d", format, width, height, layout,
                pattern, fields, random_between(random, 0, 9999));
}

/* Every height at which a row's reach passes both edges, then any; and widths past a warp's 256 samples. */
static void random_size(AVLFG *random, int index, int *width, int *height)
{
    *width = random_between(random, 1, index % 3 ? 40 : 600);
    *height = index < 28 ? index / 2 + 1 : random_between(random, 15, 70);
}

START_TEST(each_sample_is_the_formula_rounded_once)
{
    AVLFG random;
    int width, height;

    av_lfg_init(&random, _i);
    random_size(&random, _i, &width, &height);
    const char *source = random_source(&random, width, height);
    AVFrame *input = frame_generate("%s", source), *output = run(DEINTERLACE, source);
    Picture *expected = picture_from_frame(input), *actual = picture_from_frame(output);
    /* Float32 may tip a result that is this close to a half code. */
    const double slack = ldexp(1, expected->depth - 18);

    reference_deinterlace_unrounded(expected, !(input->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST));
    for (int i = 0; i < expected->nb_planes; i++) {
        const double worst = plane_deviation(&actual->planes[i], &expected->planes[i]).worst;

        ck_assert_msg(worst <= 0.5 + slack, "%s # plane %d is off by %g", test_description(), i, worst);
    }
    ck_assert(!(output->flags & AV_FRAME_FLAG_INTERLACED));
    picture_free(&expected);
    picture_free(&actual);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

START_TEST(a_crop_is_the_edge_and_keeps_the_first_field)
{
    AVLFG random;
    int width, height, margins[4];

    av_lfg_init(&random, 1000 + _i);
    random_size(&random, _i, &width, &height);
    for (int i = 0; i < 4; i++)
        margins[i] = random_between(&random, 0, 9);
    const char *source =
        random_source(&random, width + margins[0] + margins[2], height + margins[1] + margins[3]);

    if (_i & 1)
        assert_accurate(text(DEINTERLACE ":crop_x=%d:crop_y=%d:crop_w=%d:crop_h=%d", margins[0], margins[1],
                             width, height),
                        source);
    else
        assert_accurate(text(DEINTERLACE ":w=%d:h=%d", width, height),
                        text("%s:crop=%d,%d,%d,%d", source, margins[0], margins[1], margins[2], margins[3]));
}
END_TEST

START_TEST(one_filter_gives_what_two_in_a_row_do)
{
    AVLFG random;

    av_lfg_init(&random, 2000 + _i);
    const int width = random_between(&random, 8, 48), height = random_between(&random, 8, 32);
    const int new_width = random_between(&random, 4, 90), new_height = random_between(&random, 4, 60);
    const char *source = random_source(&random, width, height);
    const char *resize = text("%sw=%d:h=%d", both_filters[_i & 1], new_width, new_height);

    assert_same_and_free(run(text(DEINTERLACE ",%s", resize), source),
                         run(text("%s:interl=deinterlace", resize), source));
}
END_TEST

/* Upright stripes, five samples wide, moved this far to the right. */
static double stripes(int x, int shift)
{
    return (x + 20 - shift) / 5 & 1 ? 235 : 16;
}

START_TEST(a_moving_edge_leaves_no_comb_or_ghost)
{
    const int keeps_odd_rows = _i & 1, shift = 1 + _i / 2;
    AVFrame *input = frame_generate("size=64x24:fields=%s", field_orders[keeps_odd_rows]);
    Picture *woven = picture_from_frame(input), *output;

    for (Plane *plane = woven->planes; plane < woven->planes + woven->nb_planes; plane++)
        for (int y = 0; y < plane->y.count; y++)
            for (int x = 0; x < plane->x.count; x++)
                SAMPLE(plane, x, y) = stripes(x, y % 2 == keeps_odd_rows ? 0 : shift);
    picture_to_frame(woven, input);
    output = picture_from_run(DEINTERLACE, input);

    for (const Plane *plane = output->planes; plane < output->planes + output->nb_planes; plane++)
        for (int y = 0; y < plane->y.count; y++)
            for (int x = 0; x < plane->x.count; x++)
                ck_assert_double_eq(SAMPLE(plane, x, y), stripes(x, 0));
    picture_free(&woven);
    picture_free(&output);
    av_frame_free(&input);
}
END_TEST

void add_field_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "fields");

    tcase_add_loop_test(tests, each_sample_is_the_formula_rounded_once, 0, 48 * test_effort());
    tcase_add_loop_test(tests, a_crop_is_the_edge_and_keeps_the_first_field, 0, 48 * test_effort());
    tcase_add_loop_test(tests, one_filter_gives_what_two_in_a_row_do, 0, 16 * test_effort());
    tcase_add_loop_test(tests, a_moving_edge_leaves_no_comb_or_ghost, 0, 10);
}
