/*
 * Tone mapping and conversion of colour against known values, and on ramps.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "tests/filters/filters.h"
#include "tests/reference/expected.h"
#include "tests/reference/matrix.h"
#include "tests/reference/transfer.h"

/* A flat 16-bit frame of these BT.2020 R'G'B' values. */
static AVFrame *flat_frame(const char *tags, double red, double green, double blue)
{
    double yuv[3] = { red, green, blue };

    convert_matrix(yuv, AVCOL_SPC_RGB, AVCOL_SPC_BT2020_NCL);
    return frame_generate("format=yuv444p16:size=2x2:pattern=flat:%s:level=%f,%f,%f", tags,
                          256 * (16 + 219 * yuv[0]), 256 * (128 + 224 * yuv[1]), 256 * (128 + 224 * yuv[2]));
}

/* The values are given to a tenth of a code, and the filter also rounds. Frees the frame. */
static void assert_known_codes(const char *filter, AVFrame *input, const double *codes)
{
    Deviation bound;
    Picture *expected = expected_output(filter, input, &bound), *actual = picture_from_run(filter, input);

    for (int c = 0; c < 3; c++) {
        ck_assert_double_eq_tol(expected->planes[c].samples[0], codes[c], 0.06);
        assert_plane_between(&actual->planes[c], codes[c] - bound.worst, codes[c] + bound.worst);
    }
    picture_free(&expected);
    picture_free(&actual);
    av_frame_free(&input);
}

#define TO_YUV SHARPFIN "format=yuv444p:dither=none"

static const double nits[] = { 0, 0.1, 1, 5, 26, 100, 203, 400, 1000, 4000 };
static const double luma_at_400[] = { 16, 21.6, 33.5, 55.2, 99.7, 154.3, 191.7, 235, 235, 235 };
static const double luma_at_1000[] = { 16, 21.6, 32.9, 52.2, 93.0, 138.1, 165.0, 192.8, 235, 235 };
static const double luma_at_4000[] = { 16, 21.9, 32.7, 50.0, 86.4, 128.7, 151.3, 172.1, 198.2, 235 };
static const double luma_by_bt2390[] = { 16, 22.7, 35.8, 57.6, 103.8, 166.5, 198.6, 222.1, 235, 235 };

static const struct {
    const char *options, *tags;
    const double *luma;
} grey_cases[] = {
    { "", "hdr=pq", luma_at_1000 },
    { ":peak=400", "hdr=pq:max_cll=4000", luma_at_400 },
    { "", "hdr=pq:max_cll=400:mastering=4000", luma_at_400 },
    { "", "hdr=pq:max_cll=0:mastering=4000", luma_at_4000 },
    { "", "hdr=pq:max_cll=20000:mastering=0.1", luma_at_1000 },
    { ":tonemap=bt2390", "hdr=pq", luma_by_bt2390 },
};

START_TEST(pq_greys_have_their_known_values)
{
    for (int i = 0; i < FF_ARRAY_ELEMS(nits); i++) {
        const double signal = pq_from_nits(nits[i]);

        assert_known_codes(text(TO_YUV "%s", grey_cases[_i].options),
                           flat_frame(grey_cases[_i].tags, signal, signal, signal),
                           (double[]){ grey_cases[_i].luma[i], 128, 128 });
    }
}
END_TEST

START_TEST(hlg_greys_have_their_known_values)
{
    static const double signals[] = { 0, 0.1, 0.25, 0.38, 0.5, 0.75, 0.9, 1 };
    static const double luma[] = { 16, 36.4, 68.2, 95.5, 116.8, 169.2, 206.9, 235 };

    assert_known_codes(TO_YUV, flat_frame("hdr=hlg:max_cll=400", signals[_i], signals[_i], signals[_i]),
                       (double[]){ luma[_i], 128, 128 });
}
END_TEST

START_TEST(colours_have_their_known_values)
{
    static const double light[][3] = { { 40, 28, 20 }, { 800, 400, 50 } };
    static const double shown[][3] = { { 0.4681, 0.3523, 0.2979 }, { 1, 0.7965, 0.1716 } };

    assert_known_codes(SHARPFIN "format=rgb0:dither=none",
                       flat_frame("hdr=pq", pq_from_nits(light[_i][0]), pq_from_nits(light[_i][1]),
                                  pq_from_nits(light[_i][2])),
                       (double[]){ 255 * shown[_i][0], 255 * shown[_i][1], 255 * shown[_i][2] });
}
END_TEST

START_TEST(the_reference_has_the_published_constants)
{
    const Matrix cones = matrix_to_cones(AVCOL_PRI_BT2020);
    const Matrix widen = matrix_between_primaries(AVCOL_PRI_BT709, AVCOL_PRI_BT2020);
    static const double first_cone[] = { 0.412035, 0.523910, 0.064055 };
    static const double bt2087[3][3] = { { 0.6274, 0.3293, 0.0433 },
                                         { 0.0691, 0.9195, 0.0114 },
                                         { 0.0164, 0.0880, 0.8956 } };

    for (int i = 0; i < 9; i++) {
        ck_assert_double_eq_tol(cones.m[0][i % 3], first_cone[i % 3], 1e-6);
        ck_assert_double_eq_tol(widen.m[i / 3][i % 3], bt2087[i / 3][i % 3], 1e-4);
    }
    ck_assert_double_eq_tol(pq_from_nits(100), 0.50808, 1e-5);
    ck_assert_double_eq_tol(pq_from_nits(1000), 0.75183, 1e-5);
    for (int transfer = AVCOL_TRC_BT709; transfer <= AVCOL_TRC_ARIB_STD_B67; transfer++) {
        double rgb[3] = { 0.7, 0.4, 0.02 };

        transfer_to_nits(transfer, rgb);
        transfer_from_nits(transfer, rgb);
        ck_assert_double_lt(fabs(rgb[0] - 0.7) + fabs(rgb[1] - 0.4) + fabs(rgb[2] - 0.02), 1e-9);
    }
}
END_TEST

static void assert_close(const Picture *a, const Picture *b, double least, double most)
{
    double worst = 0;

    for (int c = 0; c < 3; c++)
        worst = fmax(worst, plane_deviation(&a->planes[c], &b->planes[c]).worst);
    ck_assert_msg(worst >= least && worst <= most, "%s # differs by %g", test_description(), worst);
}

/* Only its curves set profile 8.1 apart from HDR10, and profile 7 is taken by its base layer. */
START_TEST(dolby_vision_agrees_with_its_base_layer)
{
    static const struct {
        const char *kind;
        double least, most;
    } cases[] = { { "identity", 0, 2 }, { "residual", 0, 0 }, { "polynomial", 4, 255 } };
    AVFrame *base = frame_generate("format=p010:pattern=photo:hdr=pq");
    AVFrame *dolby = frame_generate("format=p010:pattern=photo:hdr=pq:dolby=%s", cases[_i].kind);
    Picture *a = picture_from_run(TO_YUV ":peak=1000", base),
            *b = picture_from_run(TO_YUV ":peak=1000", dolby);

    assert_close(a, b, cases[_i].least, cases[_i].most);
    picture_free(&a);
    picture_free(&b);
    av_frame_free(&base);
    av_frame_free(&dolby);
}
END_TEST

START_TEST(each_frame_is_mapped_by_its_own_metadata)
{
    const char *filter = text("%sw=48:h=32:format=nv12:dither=none", both_filters[_i]);
    Graph graph = { 0 };

    for (int i = 0; i < 6; i++) {
        const char *source =
            text("format=p010:size=32x24:pattern=photo:hdr=pq:dolby=%s:seed=%d:scene_max=%d:scene_average=%d",
                 i % 2 ? "mmr" : "polynomial", i, 2300 + i / 2 * 500, 600 + (i + 1) / 2 * 400);
        AVFrame *input = frame_generate("%s", source), *output;

        test_describe("%s on frame %d, %s", filter, i, source);
        if (i == 0)
            assert_ok(graph_open(&graph, filter, input));
        assert_ok(graph_filter(&graph, input, &output));
        assert_matches_reference(filter, input, output);
        av_frame_free(&input);
        av_frame_free(&output);
    }
    graph_close(&graph);
}
END_TEST

START_TEST(sdr_is_untouched_by_tonemap_and_peak)
{
    const char *filter = text("%sw=48:h=32:format=nv12", both_filters[_i]),
               *source = "format=p010:size=32x24:max_cll=4000";

    assert_same_and_free(run(filter, source), run(text("%s:tonemap=bt2390:peak=4000", filter), source));
}
END_TEST

/* Grey that rises by `step` codes a column. */
static AVFrame *grey_ramp(const char *tags, int width, int height, double first, double step)
{
    AVFrame *frame = frame_generate("format=p010:size=%dx%d:pattern=flat:level=512:%s", width, height, tags);
    Picture *ramp = picture_from_frame(frame);

    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            SAMPLE(&ramp->planes[0], x, y) = first + step * x;
    picture_to_frame(ramp, frame);
    picture_free(&ramp);
    return frame;
}

/* Limited-range 10-bit PQ gray. */
static double get_pq_code(double light)
{
    return 64 + 876 * pq_from_nits(light);
}

/* Options, the frame's tags, and the peak in nits that they give. */
static const struct {
    const char *options, *tags;
    double peak;
} highlight_cases[] = {
    { "", "hdr=pq", 1000 },
    { ":tonemap=bt2390", "hdr=pq", 1000 },
    { "", "hdr=pq:max_cll=400", 400 },
    { "", "hdr=pq:max_cll=250", 250 },
};

/* The ramp rises by one code a column, to 4000 nits. */
START_TEST(highlights_above_an_assumed_peak_keep_their_detail)
{
    const double peak = highlight_cases[_i].peak;
    const int width = (int)get_pq_code(4000) + 1, bright_column = (int)get_pq_code(1.5 * peak);
    const char *filter = text(TO_YUV "%s", highlight_cases[_i].options);
    AVFrame *input = grey_ramp(highlight_cases[_i].tags, width, 2, 0, 1);
    Picture *measured = picture_from_run(filter, input);
    Picture *clipped = picture_from_run(text("%s:peak=%g", filter, peak), input);
    const double *luma = measured->planes[0].samples, *clipped_luma = clipped->planes[0].samples;

    ck_assert_double_eq(clipped_luma[bright_column], 235);
    ck_assert_double_lt(luma[bright_column], luma[width - 1]);
    ck_assert_double_ge(luma[width - 1], 234);
    for (int x = 0; x <= get_pq_code(fmin(203, peak / 2)); x++)
        ck_assert_double_le(fabs(luma[x] - clipped_luma[x]), 1);
    picture_free(&measured);
    picture_free(&clipped);
    av_frame_free(&input);
}
END_TEST

/* The table is refilled only when the measured peak changes, and two histograms take turns. */
START_TEST(a_measured_peak_affects_only_its_own_frame)
{
    static const double peaks[] = { 4000, 900, 900, 2000, 2000, 4000, 900 };
    const char *filter = text("%sw=64:h=4:format=nv12", both_filters[_i]);
    Graph graph = {};

    for (int i = 0; i < FF_ARRAY_ELEMS(peaks); i++) {
        AVFrame *input = grey_ramp("hdr=pq", 32, 2, get_pq_code(peaks[i]) - 31 * 8, 8), *output;

        if (i == 0)
            assert_ok(graph_open(&graph, filter, input));
        assert_ok(graph_filter(&graph, input, &output));
        assert_same_and_free(output,
                             run_on_frame(peaks[i] < 1000 ? text("%s:peak=1000", filter) : filter, input));
        av_frame_free(&input);
    }
    graph_close(&graph);
}
END_TEST

static const char *const ramp_cases[][2] = {
    { "tonemap=spline", "hdr=pq" },
    { "tonemap=spline:peak=100", "hdr=pq" },
    { "tonemap=spline:peak=10000", "hdr=pq:range=pc" },
    { "tonemap=spline", "hdr=hlg" },
    { "tonemap=bt2390", "hdr=pq:max_cll=4000" },
    { "tonemap=bt2390:peak=203", "hdr=pq" },
    { "tonemap=bt2390:out_transfer=iec61966-2-1:out_primaries=smpte432", "hdr=hlg" },
    { "out_transfer=smpte2084", "hdr=hlg" },
    { "out_transfer=arib-std-b67", "hdr=pq" },
    { "out_transfer=smpte2084:out_primaries=bt2020", "matrix=bt709" },
    { "out_transfer=arib-std-b67:out_primaries=bt2020", "matrix=bt709" },
    { "out_primaries=bt709", "primaries=smpte432:transfer=iec61966-2-1" },
    { "out_primaries=bt709", "primaries=smpte431" },
    { "out_primaries=bt709:out_transfer=linear", "primaries=bt2020:matrix=bt2020nc" },
};

START_TEST(a_grey_ramp_never_falls_and_stays_neutral)
{
    static const char *const formats[] = { "nv12", "p010", "rgb0" };
    AVFrame *input = grey_ramp(ramp_cases[_i / 3][1], 1024, 2, 0, 1);
    Picture *output = picture_from_run(
        text(SHARPFIN "%s:format=%s:dither=none", ramp_cases[_i / 3][0], formats[_i % 3]), input);
    const double *grey = output->planes[0].samples, neutral = 1 << (output->depth - 1);

    for (int x = 1; x < 1024; x++)
        if (grey[x] < grey[x - 1])
            ck_abort_msg("%s, %s # falls at code %d", test_description(), ramp_cases[_i / 3][1], x);
    ck_assert_double_gt(grey[1023] - grey[0], 0.9 * neutral);
    for (int c = 1; c < 3; c++) {
        if (output->is_rgb)
            ck_assert_msg(!plane_deviation(&output->planes[c], output->planes).worst, "%s # is tinted",
                          test_description());
        else
            assert_plane_between(&output->planes[c], neutral, neutral);
    }
    picture_free(&output);
    av_frame_free(&input);
}
END_TEST

/* The most that the mean error changes from one strip of 8 columns to the next. */
static double largest_step(const char *filter, const AVFrame *input)
{
    Deviation bound;
    Picture *expected = expected_output(filter, input, &bound), *actual = picture_from_run(filter, input);
    double previous = 0, largest = 0;

    for (int x = 0; x < actual->width; x += 8) {
        const double error = strip_mean(actual->planes, x, x + 8) - strip_mean(expected->planes, x, x + 8);

        largest = x ? fmax(largest, fabs(error - previous)) : 0;
        previous = error;
    }
    picture_free(&expected);
    picture_free(&actual);
    return largest;
}

/* The ramp rises by one 10-bit code a strip. */
START_TEST(a_slow_pq_ramp_has_no_bands)
{
    static const char *const filters[] = { SHARPFIN "format=nv12",
                                           SHARPFIN "w=512:h=8:format=nv12:tonemap=bt2390" };
    AVFrame *input = grey_ramp("hdr=pq", 512, 16, 89.5 + 60 * (_i & ~1) + 1.0 / 16, 1.0 / 8);

    ck_assert_double_lt(largest_step(filters[_i % 2], input), 0.25);
    ck_assert_double_gt(largest_step(text("%s:dither=none", filters[_i % 2]), input), 0.5);
    av_frame_free(&input);
}
END_TEST

void add_colour_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "colour");

    tcase_add_test(tcase, the_reference_has_the_published_constants);
    add_loop_over(tcase, pq_greys_have_their_known_values, grey_cases);
    tcase_add_loop_test(tcase, hlg_greys_have_their_known_values, 0, 8);
    tcase_add_loop_test(tcase, colours_have_their_known_values, 0, 2);
    tcase_add_loop_test(tcase, dolby_vision_agrees_with_its_base_layer, 0, 3);
    add_loop_over(tcase, each_frame_is_mapped_by_its_own_metadata, both_filters);
    add_loop_over(tcase, sdr_is_untouched_by_tonemap_and_peak, both_filters);
    add_loop_over(tcase, highlights_above_an_assumed_peak_keep_their_detail, highlight_cases);
    add_loop_over(tcase, a_measured_peak_affects_only_its_own_frame, both_filters);
    tcase_add_loop_test(tcase, a_grey_ramp_never_falls_and_stays_neutral, 0, 3 * FF_ARRAY_ELEMS(ramp_cases));
    tcase_add_loop_test(tcase, a_slow_pq_ramp_has_no_bands, 0, 10);
}
