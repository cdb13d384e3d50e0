/*
 * Faults that users of other scalers have met, each tested as a kind, mostly without the reference.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "tests/filters/filters.h"
#include "tests/reference/options.h"

START_TEST(one_axis_alone_changes)
{
    static const char *const sizes[] = { "w=144:h=108", "w=192:h=81", "w=256:h=108", "w=192:h=144",
                                         "w=96:h=150" };

    for (int i = 0; i < FF_ARRAY_ELEMS(sizes); i++)
        assert_accurate(text("%s%s", both_resizers[_i], sizes[i]), "size=192x108:pattern=scene");
}
END_TEST

START_TEST(flat_grey_survives_uneven_ratios)
{
    AVLFG random;

    av_lfg_init(&random, _i);
    for (int i = 0; i < 3 * test_effort(); i++) {
        int width = random_between(&random, 1, 130), height = random_between(&random, 1, 70);
        AVFrame *input = frame_generate("size=131x71:pattern=flat:level=200");
        Picture *output = picture_from_run(text(SHARPFIN "w=%d:h=%d:kernel=%s:light=%s", width, height,
                                                reference_kernel_names[_i], i & 1 ? "gamma" : "linear"),
                                           input);

        for (int c = 0; c < 3; c++)
            assert_plane_between(&output->planes[c], 200, 200);
        picture_free(&output);
        av_frame_free(&input);
    }
}
END_TEST

START_TEST(overshoot_clamps_and_never_wraps)
{
    static const char *const options[] = { "w=101:h=67", "w=45:h=30:light=gamma",
                                           "w=45:h=30:light=linear:halo_guard=0", "w=101:h=67:sharpen=5" };
    const char *source = text("format=%s:size=60x40:pattern=bars:range=pc", format_name(_i));

    for (int i = 0; i < FF_ARRAY_ELEMS(options); i++)
        assert_accurate(text(SHARPFIN "kernel=lanczos:%s", options[i]), source);
}
END_TEST

/* A deep format's last code lies above a shallow one's, so rounding it can carry out of the sample. */
START_TEST(extreme_codes_never_wrap)
{
    static const char *const formats[] = { "nv12", "p010", "yuv444p16", "rgb0", "yuva420p" };
    static const char *const options[] = { "dither=none", "dither=ordered", "sharpen=1", "rotate=90",
                                           "out_range=pc" };

    for (int i = 0; i < 2 * FF_ARRAY_ELEMS(options); i++)
        assert_accurate(
            text("%sw=16:h=16:format=%s:%s", both_filters[_i % 2], formats[_i / 2 % 5], options[i / 2]),
            text("format=%s:size=8x8:pattern=flat:level=%d:range=%s", formats[_i / 10 % 5], i % 2 * 65535,
                 _i / 50 ? "pc" : "tv"));
}
END_TEST

START_TEST(the_crop_filter_selects_its_rectangle)
{
    static const char *const formats[] = { "nv12", "yuv420p", "p010", "rgb0" };
    int x = 4 + (_i & 1), y = 6 + (_i >> 1 & 1);
    const char *filter = text("%sw=45:h=20", both_resizers[_i >> 2 & 1]);
    AVFrame *input = frame_generate("format=%s:size=64x48", formats[(_i + _i / 4) % 4]);
    AVFrame *output = run_on_frame(text("crop=31:27:%d:%d:exact=1,%s", x, y, filter), input);

    assert_matches_reference(text("%s:crop_x=%d:crop_y=%d:crop_w=31:crop_h=27", filter, x, y), input, output);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

/* The border of the rectangle is the picture's edge, for the network too. */
START_TEST(a_crop_equals_the_picture_cut_out_beforehand)
{
    const char *filter = text("%sw=50:h=44", both_filters[_i]);
    AVFrame *input = frame_generate("size=64x48:crop=6,10,28,14"), *cropped = run_on_frame(filter, input);

    assert_ok(av_frame_apply_cropping(input, AV_FRAME_CROP_UNALIGNED));
    assert_same_and_free(cropped, run_on_frame(filter, input));
    av_frame_free(&input);
}
END_TEST

static const char *const deep_ramps[][2] = {
    { "p010", SHARPFIN "w=512:h=32" },
    { "p010", SHARPFIN "w=256:h=16" },
    { "p016", SHARPFIN "w=256:h=16:sharpen=1" },
    { "p010", CUNNY_RESIZER "w=512:h=32" },
};

/* Four 8-bit codes over the whole width, in every plane. Undithered, the means are half a code out. */
START_TEST(a_slow_deep_ramp_has_no_bands_in_8_bits)
{
    AVFrame *input = frame_generate("format=%s:size=512x32", deep_ramps[_i][0]);
    Picture *ramp = picture_from_frame(input), *output;
    double unit = 1 << (ramp->depth - 8);

    for (int c = 0; c < 3; c++)
        for (int y = 0; y < ramp->planes[c].y.count; y++)
            for (int x = 0; x < ramp->planes[c].x.count; x++)
                SAMPLE(&ramp->planes[c], x, y) = round((100 + 4.0 * x / ramp->planes[c].x.count) * unit);
    picture_to_frame(ramp, input);
    output = picture_from_run(text("%s:format=nv12", deep_ramps[_i][1]), input);

    for (int c = 0; c < 3; c++) {
        int ratio = 512 / output->width;

        for (int x = 0; x < output->planes[c].x.count; x += 8)
            ck_assert_double_eq_tol(strip_mean(&output->planes[c], x, x + 8),
                                    strip_mean(&ramp->planes[c], x * ratio, (x + 8) * ratio) / unit, 0.1);
    }
    picture_free(&ramp);
    picture_free(&output);
    av_frame_free(&input);
}
END_TEST

/* A round spot in luma and chroma alike, drawn where each sample is sited. */
static void draw_spot(Picture *picture, double centre_x, double centre_y, double radius)
{
    for (int c = 0; c < 3; c++) {
        Plane *plane = &picture->planes[c];

        for (int y = 0; y < plane->y.count; y++) {
            for (int x = 0; x < plane->x.count; x++) {
                double distance = hypot(plane->x.origin + x * plane->x.step - centre_x,
                                        plane->y.origin + y * plane->y.step - centre_y) /
                                  radius;

                SAMPLE(plane, x, y) = 200 + 600 * exp(-distance * distance);
            }
        }
    }
}

static void assert_spot_at(const Plane *plane, double centre_x, double centre_y)
{
    double mass = 0, moment_x = 0, moment_y = 0;

    for (int y = 0; y < plane->y.count; y++) {
        for (int x = 0; x < plane->x.count; x++) {
            double height = SAMPLE(plane, x, y) - 200;

            mass += height;
            moment_x += height * (plane->x.origin + x * plane->x.step);
            moment_y += height * (plane->y.origin + y * plane->y.step);
        }
    }
    ck_assert_msg(hypot(moment_x / mass - centre_x, moment_y / mass - centre_y) < 0.05,
                  "%s # chroma moved by %.3f, %.3f", test_description(), moment_x / mass - centre_x,
                  moment_y / mass - centre_y);
}

START_TEST(chroma_keeps_its_place)
{
    static const char *const sitings[] = { "unspecified", "left", "topleft", "center" };
    static const struct {
        const char *filter;
        int from, to;
    } resizes[] = {
        { SHARPFIN, 128, 32 },
        { SHARPFIN, 32, 64 },
        { SHARPFIN "out_chroma_loc=bottom:", 64, 48 },
        { SHARPFIN "format=yuv444p16:", 64, 48 },
        { CUNNY_NETWORK, 32, 64 },
    };
    int from = resizes[_i / 4].from, to = resizes[_i / 4].to;
    double ratio = (double)to / from, centre_x = from * 0.47, centre_y = from * 0.52;
    AVFrame *input = frame_generate("format=p010:size=%dx%d:siting=%s", from, from, sitings[_i % 4]);
    Picture *spot = picture_from_frame(input), *output;

    draw_spot(spot, centre_x, centre_y, from / 8.0);
    picture_to_frame(spot, input);
    output = picture_from_run(text("%sw=%d:h=%d", resizes[_i / 4].filter, to, to), input);
    for (int c = 1; c < 3; c++) {
        Plane *plane = &output->planes[c];

        for (int i = 0; i < plane->x.count * plane->y.count; i++)
            plane->samples[i] = ldexp(plane->samples[i], 10 - output->depth);
        assert_spot_at(plane, (centre_x + 0.5) * ratio - 0.5, (centre_y + 0.5) * ratio - 0.5);
    }
    picture_free(&spot);
    picture_free(&output);
    av_frame_free(&input);
}
END_TEST

static const struct {
    const char *filter, *tags;
    int swaps;
} field_cases[] = {
    { SHARPFIN "w=30:h=48", "fields=tff" },
    { SHARPFIN "w=50:h=74:sharpen=2:interl=1", "fields=bff" },
    { SHARPFIN "w=30:h=23:interl=1", "fields=progressive" },
    { SHARPFIN "w=30:h=20:format=yuv444p:interl=1", "fields=tff" },
    { SHARPFIN "w=30:h=20:crop_y=3:interl=1", "fields=tff", 1 },
    { SHARPFIN "w=30:h=20:interl=1", "fields=bff:crop=0,1,0,0", 1 },
    { SHARPFIN "w=30:h=46:crop_y=2", "fields=bff" },
    { CUNNY_NETWORK "w=80:h=96:interl=1", "fields=tff" },
};

START_TEST(unlike_fields_stay_unmixed)
{
    static const int levels[] = { 50, 190 };
    AVFrame *input = frame_generate("size=40x48:%s", field_cases[_i].tags), *output;
    Picture *picture = picture_from_frame(input);
    int swaps = field_cases[_i].swaps;

    for (int c = 0; c < 3; c++)
        for (int y = 0; y < picture->planes[c].y.count; y++)
            for (int x = 0; x < picture->planes[c].x.count; x++)
                SAMPLE(&picture->planes[c], x, y) = levels[y & 1];
    picture_to_frame(picture, input);
    picture_free(&picture);

    output = run_on_frame(field_cases[_i].filter, input);
    ck_assert_int_eq(output->flags, input->flags ^ (swaps ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0));
    picture = picture_from_frame(output);
    for (int c = 0; c < 3; c++) {
        for (int y = 0; y < picture->planes[c].y.count; y++) {
            Plane row = { picture->planes[c].x, { .count = 1 }, &SAMPLE(&picture->planes[c], 0, y) };

            assert_plane_between(&row, levels[(y + swaps) & 1], levels[(y + swaps) & 1]);
        }
    }
    picture_free(&picture);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

/* The share of its ink that a page of thin black strokes keeps when it is shrunk. */
static double ink_kept(const char *filter)
{
    AVFrame *input = frame_generate("size=144x72:pattern=flat:level=235,128");
    Picture *page = picture_from_frame(input), *output;
    double kept;

    for (int y = 8; y < 64; y++)
        for (int x = 8; x < 136; x++)
            if (y % 14 < 9 && (x % 7 < 2 || (y % 14 == 4 && x % 21 < 14)))
                SAMPLE(&page->planes[0], x, y) = 16;
    picture_to_frame(page, input);
    output = picture_from_run(filter, input);
    kept = (235 - strip_mean(&output->planes[0], 0, output->width)) /
           (235 - strip_mean(&page->planes[0], 0, page->width));
    picture_free(&page);
    picture_free(&output);
    av_frame_free(&input);
    return kept;
}

START_TEST(shrunk_text_keeps_its_ink)
{
    static const char *const sizes[] = { "w=96:h=48", "w=72:h=36", "w=48:h=24", "w=36:h=18" };

    ck_assert_double_eq_tol(ink_kept(text(SHARPFIN "%s", sizes[_i])), 1, 0.02);
    ck_assert_double_eq_tol(ink_kept(text("cunny_cuda=%s", sizes[_i])), 1, 0.02);
    ck_assert_double_lt(ink_kept(text(SHARPFIN "%s:light=linear", sizes[_i])), 0.9);
}
END_TEST

static const int awkward_sizes[][2] = { { 270, 48 }, { 853, 31 }, { 72, 404 }, { 17, 479 },
                                        { 1, 1 },    { 2, 1 },    { 1, 3 } };

/* Uploads surround the picture with noise, so any of it read as picture breaks the match. */
START_TEST(awkward_sizes_go_in_and_come_out)
{
    static const char *const formats[] = { "nv12", "yuv420p" };
    int width = awkward_sizes[_i][0], height = awkward_sizes[_i][1];

    for (int i = 0; i < 2; i++) {
        assert_accurate(text(SHARPFIN "w=%d:h=%d", width, height),
                        text("format=%s:size=48x54:pattern=scene", formats[i]));
        assert_accurate(SHARPFIN "w=48:h=54",
                        text("format=%s:size=%dx%d:pattern=scene", formats[i], width, height));
    }
}
END_TEST

START_TEST(the_layout_in_memory_changes_nothing)
{
    const char *filter = text("%sw=75:h=41", both_filters[_i & 1]);
    const char *source = text("format=%s:size=37x27", _i & 2 ? "yuv420p" : "p010");

    for (int layout = 1; layout < LAYOUT_COUNT; layout++)
        assert_same_and_free(run(filter, text("%s:layout=pool", source)),
                             run(filter, text("%s:layout=%s", source, layout_names[layout])));
}
END_TEST

/* overlay_cuda copies a shared frame to one of the pool's size, which shows any padding as picture. */
START_TEST(overlay_cuda_gets_no_green_edge)
{
    const char *filter = text("%sw=90:h=54", both_filters[_i & 1]);
    AVFrame *input = frame_generate("format=%s:size=48x38", _i & 2 ? "yuv420p" : "nv12"), *output;
    Graph graph = { .layout = LAYOUT_CODED };
    AVFrame *alone = run_on_frame(filter, input);

    assert_ok(graph_open(&graph, text("%s,split[main][top];[main][top]overlay_cuda", filter), input));
    assert_ok(graph_filter(&graph, input, &output));
    assert_same_and_free(output, alone);
    graph_close(&graph);
    av_frame_free(&input);
}
END_TEST

/* Beyond twice the output's highest frequency, the rings must have faded to an even grey. */
START_TEST(a_zone_plate_shrunk_twelve_times_does_not_alias)
{
    static const char *const options[] = { "light=gamma", "light=gamma:kernel=lanczos", "light=linear" };
    AVFrame *input = frame_generate("size=540x540:pattern=zoneplate");
    Picture *output = picture_from_run(text(SHARPFIN "w=45:h=45:%s", options[_i]), input);
    Plane *luma = &output->planes[0];

    for (int y = 4; y < 41; y++)
        for (int x = 4; x < 41; x++)
            if (hypot(x - 22, y - 22) > 7 && hypot(x - 22, y - 22) < 11)
                ck_assert_double_eq_tol(SAMPLE(luma, x, y), SAMPLE(luma, 30, 22), 2.5);
    for (int y = 4; y < 41 && _i < 2; y++) // in linear light, the plate's own harmonics fold
        for (int x = 4; x < 41; x++)
            if (hypot(x - 22, y - 22) > 7)
                ck_assert_double_eq_tol(SAMPLE(luma, x, y), 125.5, 2);
    picture_free(&output);
    av_frame_free(&input);
}
END_TEST

static const struct {
    const char *options, *source;
    int luma, chroma;
    enum AVColorRange range;
} range_cases[] = {
    { "out_range=tv", "range=pc:level=255", 235, 240, AVCOL_RANGE_MPEG },
    { "out_range=tv", "range=pc:level=0", 16, 16, AVCOL_RANGE_MPEG },
    { "out_range=pc", "range=tv:level=235", 255, 250, AVCOL_RANGE_JPEG },
    { "out_range=pc", "level=16", 0, 1, AVCOL_RANGE_JPEG },
    { "format=p010", "range=tv:level=235", 940, 940, AVCOL_RANGE_MPEG },
    { "format=p010", "range=pc:level=128", 514, 512, AVCOL_RANGE_JPEG },
    { "format=nv12", "format=rgb0:level=255", 235, 128, AVCOL_RANGE_MPEG },
};

START_TEST(range_is_converted_and_tagged)
{
    AVFrame *output = run(text("%sw=20:h=12:%s", both_resizers[_i & 1], range_cases[_i / 2].options),
                          text("size=16x16:pattern=flat:%s", range_cases[_i / 2].source));
    Picture *picture = picture_from_frame(output);
    int luma = range_cases[_i / 2].luma, chroma = range_cases[_i / 2].chroma;

    ck_assert_int_eq(output->color_range, range_cases[_i / 2].range);
    assert_plane_between(&picture->planes[0], luma, luma);
    assert_plane_between(&picture->planes[1], chroma - (chroma == 1), chroma); // 0.5 rounds either way
    picture_free(&picture);
    av_frame_free(&output);
}
END_TEST

static const struct {
    const char *options, *size;
    enum AVColorSpace matrix;
} untagged_cases[] = {
    { "w=8:h=960", "8x480", AVCOL_SPC_BT470BG },       { "w=1280:h=4", "640x4", AVCOL_SPC_BT470BG },
    { "w=8:h=576", "8x578", AVCOL_SPC_BT709 },         { "w=1278:h=4", "1280x4", AVCOL_SPC_BT709 },
    { "w=8:h=8:crop_w=8", "1280x4", AVCOL_SPC_BT709 }, { "w=8:h=576", "8x480", AVCOL_SPC_UNSPECIFIED },
};

START_TEST(an_untagged_matrix_is_tagged_when_players_would_guess_another)
{
    AVFrame *output = run(text("%s%s", both_resizers[_i & 1], untagged_cases[_i / 2].options),
                          text("size=%s:pattern=flat:level=90", untagged_cases[_i / 2].size));
    Picture *picture = picture_from_frame(output);

    ck_assert_int_eq(output->colorspace == AVCOL_SPC_SMPTE170M ? AVCOL_SPC_BT470BG : output->colorspace,
                     untagged_cases[_i / 2].matrix);
    for (int c = 0; c < 3; c++)
        assert_plane_between(&picture->planes[c], 90, 90);
    picture_free(&picture);
    av_frame_free(&output);
}
END_TEST

START_TEST(anamorphic_pictures_keep_their_display_shape)
{
    static const char *const options[] = { "w=-1:h=54:reset_sar=1", "w=iw*sar:h=ih", "w=50:h=30", "w=36:h=-2",
                                           "w=64:h=64:force_original_aspect_ratio=decrease:reset_sar=1" };

    for (int i = 0; i < FF_ARRAY_ELEMS(options); i++) {
        AVFrame *output = run(text("%s%s", both_resizers[_i], options[i]), "size=108x72:sar=32/27");
        double shape = av_q2d(output->sample_aspect_ratio) * output->width / output->height;

        ck_assert_msg(fabs(shape - 16.0 / 9) < 1e-9, "%s # shape is %g", test_description(), shape);
        av_frame_free(&output);
    }
}
END_TEST

START_TEST(each_branch_of_a_split_equals_its_own_run)
{
    const char *const branches[] = { SHARPFIN "w=32:h=18:sharpen=1", text("%sw=70:h=44", both_filters[_i]),
                                     SHARPFIN "w=21:h=13:format=p010" };
    AVFrame *input = frame_generate("size=48x28"), *outputs[3];
    Graph graph = { 0 };

    assert_ok(graph_open(
        &graph, text("split=3[a][b][c];[a]%s;[b]%s;[c]%s", branches[0], branches[1], branches[2]), input));
    assert_ok(graph_filter(&graph, input, outputs));
    for (int i = 0; i < 3; i++)
        assert_same_and_free(outputs[i], run_on_frame(branches[i], input));
    graph_close(&graph);
    av_frame_free(&input);
}
END_TEST

void add_fault_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "faults");

    add_loop_over(tcase, one_axis_alone_changes, both_resizers);
    add_loop_over(tcase, flat_grey_survives_uneven_ratios, reference_kernel_names);
    tcase_add_loop_test(tcase, overshoot_clamps_and_never_wraps, 0, format_count());
    tcase_add_loop_test(tcase, extreme_codes_never_wrap, 0, 100);
    tcase_add_loop_test(tcase, the_crop_filter_selects_its_rectangle, 0, 16);
    add_loop_over(tcase, a_crop_equals_the_picture_cut_out_beforehand, both_filters);
    add_loop_over(tcase, a_slow_deep_ramp_has_no_bands_in_8_bits, deep_ramps);
    tcase_add_loop_test(tcase, chroma_keeps_its_place, 0, 20);
    add_loop_over(tcase, unlike_fields_stay_unmixed, field_cases);
    tcase_add_loop_test(tcase, shrunk_text_keeps_its_ink, 0, 4);
    add_loop_over(tcase, awkward_sizes_go_in_and_come_out, awkward_sizes);
    tcase_add_loop_test(tcase, the_layout_in_memory_changes_nothing, 0, 4);
    tcase_add_loop_test(tcase, overlay_cuda_gets_no_green_edge, 0, 4);
    tcase_add_loop_test(tcase, a_zone_plate_shrunk_twelve_times_does_not_alias, 0, 3);
    tcase_add_loop_test(tcase, range_is_converted_and_tagged, 0, 2 * FF_ARRAY_ELEMS(range_cases));
    tcase_add_loop_test(tcase, an_untagged_matrix_is_tagged_when_players_would_guess_another, 0,
                        2 * FF_ARRAY_ELEMS(untagged_cases));
    add_loop_over(tcase, anamorphic_pictures_keep_their_display_shape, both_resizers);
    add_loop_over(tcase, each_branch_of_a_split_equals_its_own_run, both_filters);
}
