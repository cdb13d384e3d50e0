/*
 * Colour that cannot be seen changes nothing that can.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>

#include "tests/filters/filters.h"
#include "tests/reference/expected.h"

static const char *const formats[] = { "yuva420p", "rgba" };
static const char *const shapes[] = { "disc", "holes", "noise" };

/* For a source of 48x40. */
static const char *const filters[] = {
    SHARPFIN "w=24:h=20",
    SHARPFIN "w=24:h=20:sharpen=1",
    SHARPFIN "w=31:h=27:light=linear:kernel=lanczos4",
    SHARPFIN "w=31:h=27:light=gamma:sharpen=1:sigma=3",
    SHARPFIN "w=101:h=77",
    SHARPFIN "w=101:h=77:kernel=lanczos:sharpen=1",
    SHARPFIN "passthrough=0",
    SHARPFIN "sharpen=1",
    SHARPFIN "w=30:h=36:rotate=90",
    CUNNY_RESIZER "w=70:h=30:sharpen=1",
    CUNNY_NETWORK "w=96:h=80",
    CUNNY_NETWORK "w=70:h=60:sharpen=1",
};

#define NB_FILTERS FF_ARRAY_ELEMS(filters)

static int has_network(const char *filter)
{
    return strstr(filter, CUNNY_NETWORK) != NULL;
}

/* The largest difference in colour, as it shows through this alpha, which may be NULL. */
static double worst_difference(const Picture *a, const Picture *b, const Plane *alpha)
{
    double worst = 0;

    for (int c = 0; c < 3; c++)
        for (size_t i = 0; i < plane_size(&a->planes[c]); i++)
            worst = fmax(worst, fabs(a->planes[c].samples[i] - b->planes[c].samples[i]) *
                                    (alpha ? alpha->samples[i] / 255 : 1));
    return worst;
}

static Picture *picture_from_source(const char *filter, const char *source)
{
    AVFrame *output = run(filter, source);
    Picture *picture = picture_from_frame(output);

    av_frame_free(&output);
    return picture;
}

START_TEST(one_colour_stays_whatever_its_alpha)
{
    static const int colours[][3] = { { 128, 128, 128 }, { 201, 97, 150 }, { 0, 255, 3 } };
    const int from = _i % 2, to = _i / 2 % 2;
    const char *filter = filters[_i / 4];

    for (int i = 0; i < FF_ARRAY_ELEMS(shapes); i++) {
        const int *colour = colours[(i + _i / 4) % 3];
        const char *job = text("%s:format=%s", filter, formats[to]);
        const char *source = text("format=%s:size=48x40:pattern=flat:level=%d,%d,%d", formats[from],
                                  colour[0], colour[1], colour[2]);
        Picture *opaque = picture_from_source(job, text("%s,255", source));
        Picture *shaped = picture_from_source(job, text("%s:alpha=%s", source, shapes[i]));
        // A network leaves a faint pattern on a flat picture, which a mask that is weighed by alpha can round
        // apart.
        const int allowed = has_network(filter) && strstr(filter, "sharpen");
        const double worst = worst_difference(opaque, shaped, NULL);

        ck_assert_msg(worst <= allowed, "%s # alpha moves the colour by %g", test_description(), worst);
        for (int c = 0; c < 3 && from == to && !has_network(filter); c++)
            assert_plane_between(&shaped->planes[c], colour[c], colour[c]);
        picture_free(&opaque);
        picture_free(&shaped);
    }
}
END_TEST

static int is_hidden(const Picture *picture, const Plane *plane, int x, int y)
{
    int columns[2], rows[2];

    grid_covered(plane->x, picture->planes[ALPHA].x, x, 0, columns);
    grid_covered(plane->y, picture->planes[ALPHA].y, y, 0, rows);
    for (int k = 0; k < 4; k++)
        if (SAMPLE(&picture->planes[ALPHA], columns[k % 2], rows[k / 2]) > 0)
            return 0;
    return 1;
}

static void paint_hidden(AVFrame *frame, int code)
{
    Picture *picture = picture_from_frame(frame);
    int count = 0;

    for (int c = 0; c < 3; c++) {
        for (int y = 0; y < picture->planes[c].y.count; y++) {
            for (int x = 0; x < picture->planes[c].x.count; x++) {
                if (is_hidden(picture, &picture->planes[c], x, y)) {
                    SAMPLE(&picture->planes[c], x, y) = code;
                    count++;
                }
            }
        }
    }
    ck_assert_int_gt(count, 100);
    picture_to_frame(picture, frame);
    picture_free(&picture);
}

/* An output as a player shows it: chroma is brought to every pixel with no regard for alpha. */
static Picture *as_shown(const AVFrame *output, const char *kernel)
{
    Deviation unused;

    return expected_output(
        text(SHARPFIN "format=%s:kernel=%s", output->format == AV_PIX_FMT_RGBA ? "rgb0" : "yuv444p", kernel),
        output, &unused);
}

START_TEST(hidden_colour_changes_nothing_visible)
{
    const int from = _i % 2, to = _i / 2 % 2, shape = _i / 4 % 2;
    const char *filter = text("%s:format=%s", filters[_i / 8], formats[to]);
    // Chroma that is only copied stays as the source had it.
    const char *kernel = from == 0 && !strstr(filter, "w=") ? "nearest" : "bilinear";
    const char *source =
        text("format=%s:size=48x40:pattern=photo:siting=center:alpha=%s", formats[from], shapes[shape]);
    AVFrame *input = frame_generate("%s", source);
    Picture *shown[2], *whole = NULL;
    double worst;

    for (int i = 0; i < 2; i++) {
        AVFrame *output;

        paint_hidden(input, 255 * i);
        output = run_on_frame(filter, input);
        shown[i] = as_shown(output, kernel);
        if (!whole)
            whole = picture_from_frame(output);
        av_frame_free(&output);
    }
    // Hidden samples keep a weight of 1/4096, which can tip a rounding.
    worst = worst_difference(shown[0], shown[1], &whole->planes[ALPHA]);
    ck_assert_msg(worst <= 1 + !!strstr(filter, "sharpen") + 1e-6,
                  "%s on %s: hidden colour shows by %.2f codes", filter, source, worst);
    picture_free(&shown[0]);
    picture_free(&shown[1]);
    picture_free(&whole);
    av_frame_free(&input);
}
END_TEST

START_TEST(white_on_transparent_has_no_dark_fringe)
{
    static const char *const formats[] = { "rgba", "bgra", "yuva420p" };
    static const char *const filters[] = { SHARPFIN "w=21:h=17", SHARPFIN "w=101:h=77:kernel=lanczos",
                                           SHARPFIN "w=21:h=17:light=gamma:format=rgba",
                                           CUNNY_RESIZER "w=96:h=80", CUNNY_NETWORK "w=96:h=80" };
    AVFrame *input = frame_generate("format=%s:size=48x40:range=pc:pattern=flat:level=128", formats[_i % 3]);
    Picture *picture = picture_from_frame(input);
    int visible = 0;

    for (int c = 0; c < 4; c++)
        for (int y = 0; y < 40 && picture->planes[c].y.step == 1; y++)
            for (int x = 0; x < 48; x++)
                SAMPLE(&picture->planes[c], x, y) = hypot(x - 23, y - 19) < 13 ? 255 : 0;
    picture_to_frame(picture, input);
    picture_free(&picture);

    picture = picture_from_run(filters[_i / 3], input);
    for (int i = 0; i < picture->width * picture->height; i++) {
        if (picture->planes[3].samples[i] >= 16) {
            ck_assert_double_ge(picture->planes[0].samples[i], 253);
            visible++;
        }
    }
    ck_assert_int_gt(visible, picture->width * picture->height / 4);
    picture_free(&picture);
    av_frame_free(&input);
}
END_TEST

START_TEST(a_wholly_transparent_picture_keeps_its_colour)
{
    static const char *const formats[] = { "rgba", "yuva420p" };
    AVFrame *input = frame_generate("format=%s:size=48x40:pattern=flat:level=90", formats[_i & 1]);
    Picture *picture = picture_from_frame(input);

    memset(picture->planes[3].samples, 0, sizeof(double) * 48 * 40);
    picture_to_frame(picture, input);
    picture_free(&picture);
    picture = picture_from_run(text("%sw=%d:h=30", both_filters[_i >> 1 & 1], _i & 4 ? 96 : 30), input);
    for (int c = 0; c < 3; c++)
        assert_plane_between(&picture->planes[c], 88, 92);
    assert_plane_between(&picture->planes[3], 0, 0);
    picture_free(&picture);
    av_frame_free(&input);
}
END_TEST

START_TEST(each_filter_matches_the_reference)
{
    static const char *const to[] = { "yuva420p", "rgba", "yuva420p:out_color_matrix=bt709", "nv12",
                                      "nv12:background=olive" };

    assert_accurate(text("%s:format=%s", filters[_i / 10], to[_i / 2 % 5]),
                    text("format=%s:size=48x40:pattern=scene:alpha=%s", formats[_i % 2], shapes[_i % 3]));
}
END_TEST

/* Blue is about twice U, and so is its rounding. */
START_TEST(the_matrix_to_rgb_does_not_magnify_rounding)
{
    assert_accurate(SHARPFIN "w=140:h=101:format=rgba",
                    "format=yuva420p:size=48x40:pattern=scene:alpha=disc");
}
END_TEST

START_TEST(a_deeper_output_does_not_show_rounding)
{
    assert_accurate(SHARPFIN "w=8:h=74:kernel=bilinear:background=0xb2bacb:format=p010:out_range=pc",
                    "format=yuva420p:size=20x37:seed=700006:pattern=scene");
}
END_TEST

START_TEST(a_background_shows_through_in_proportion)
{
    static const int alphas[] = { 0, 51, 255 };
    static const double red[] = { 255, 224, 100 }, green[] = { 0, 40, 200 };
    Picture *output =
        picture_from_source(text("%sw=20:h=12:format=rgb0:background=red", both_resizers[_i % 2]),
                            text("format=rgba:size=16x16:pattern=flat:level=100,200,0,%d", alphas[_i / 2]));

    assert_plane_between(&output->planes[0], red[_i / 2], red[_i / 2]);
    assert_plane_between(&output->planes[1], green[_i / 2], green[_i / 2]);
    assert_plane_between(&output->planes[2], 0, 0);
    picture_free(&output);
}
END_TEST

void add_alpha_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "alpha");

    tcase_add_loop_test(tcase, one_colour_stays_whatever_its_alpha, 0, 4 * NB_FILTERS);
    tcase_add_loop_test(tcase, hidden_colour_changes_nothing_visible, 0, 8 * NB_FILTERS);
    tcase_add_loop_test(tcase, white_on_transparent_has_no_dark_fringe, 0, 15);
    tcase_add_loop_test(tcase, a_wholly_transparent_picture_keeps_its_colour, 0, 8);
    tcase_add_loop_test(tcase, each_filter_matches_the_reference, 0, 10 * NB_FILTERS);
    tcase_add_test(tcase, the_matrix_to_rgb_does_not_magnify_rounding);
    tcase_add_test(tcase, a_deeper_output_does_not_show_rounding);
    tcase_add_loop_test(tcase, a_background_shows_through_in_proportion, 0, 6);
}
