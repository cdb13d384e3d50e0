/*
 * Shows that the harness and the comparison notice what they are there to notice.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "tests/filters/filters.h"
#include "tests/reference/expected.h"

START_TEST(transfers_keep_every_sample_at_odd_sizes)
{
    for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
        const char *source = text("format=%s:size=13x7", format_name(_i));

        assert_same_and_free(run("null", text("%s:layout=%s", source, layout_names[layout])),
                             frame_generate("%s", source));
    }
}
END_TEST

START_TEST(a_write_beside_the_picture_is_found)
{
    AVFrame *host = frame_generate("size=14x8"), *frame;
    AVBufferRef *pool;

    assert_ok(pool_create(&pool, shared_device(), host, _i));
    assert_ok(frame_upload(&frame, host, pool, _i));
    assert_ok(frame_check_padding(frame));
    frame->width--; // the last column is now padding that was written
    ck_assert_int_eq(frame_check_padding(frame), AVERROR_BUG);
    frame->width++;
    frame->height--;
    ck_assert_int_eq(frame_check_padding(frame), AVERROR_BUG);
    av_frame_free(&frame);
    av_frame_free(&host);
    av_buffer_unref(&pool);
}
END_TEST

static const char *check_offset_output(double everywhere, double once, enum AVColorRange range)
{
    AVFrame *input = frame_generate("size=96x64:pattern=scene"), *output = frame_generate("size=48x32");
    Deviation bound;
    Picture *expected = expected_output(SHARPFIN "w=48:h=32:light=gamma", input, &bound);
    Plane *luma = &expected->planes[0];
    const char *fault;

    picture_to_frame(expected, output);
    output->color_range = range;
    for (int i = 0; i < luma->x.count * luma->y.count; i++)
        luma->samples[i] += everywhere;
    SAMPLE(luma, 47, 31) += once;
    fault = accuracy_check(output, expected, bound);
    picture_free(&expected);
    av_frame_free(&input);
    av_frame_free(&output);
    return fault;
}

START_TEST(a_bias_an_outlier_and_a_wrong_tag_are_found)
{
    ck_assert_pstr_eq(check_offset_output(0, 0, AVCOL_RANGE_MPEG), NULL);
    ck_assert_ptr_nonnull(check_offset_output(0.25, 0, AVCOL_RANGE_MPEG));
    ck_assert_ptr_nonnull(check_offset_output(0, 1.6, AVCOL_RANGE_MPEG));
    ck_assert_pstr_eq(check_offset_output(0, 0, AVCOL_RANGE_JPEG), "wrong range tag");
}
END_TEST

/* The verdict on a perfect RGBA output, once its reds are raised where alpha is in this range. */
static const char *check_tinted_output(double least, double most, double tint)
{
    AVFrame *input = frame_generate("format=rgba:size=80x60"),
            *output = frame_generate("format=rgba:size=40x30");
    Deviation bound;
    Picture *expected = expected_output(SHARPFIN "w=40:h=30:sharpen=1", input, &bound);
    const char *fault;

    picture_to_frame(expected, output);
    for (size_t i = 0; i < plane_size(expected->planes); i++)
        if (expected->planes[ALPHA].samples[i] >= least && expected->planes[ALPHA].samples[i] <= most)
            expected->planes[0].samples[i] += tint;
    fault = accuracy_check(output, expected, bound);
    picture_free(&expected);
    av_frame_free(&input);
    av_frame_free(&output);
    return fault;
}

START_TEST(colour_under_low_alpha_and_too_few_samples_are_found)
{
    ck_assert_pstr_eq(check_tinted_output(0, 255, 0), NULL);
    ck_assert_ptr_nonnull(check_tinted_output(0, 64, 24));
    ck_assert_pstr_eq(check_tinted_output(0, 64, NAN), NULL);
    ck_assert_pstr_eq(check_tinted_output(0, 100, NAN), "under 90% of the samples were compared");
}
END_TEST

START_TEST(a_deep_result_that_went_through_8_bits_is_found)
{
    static const char *const filters[] = { SHARPFIN "w=48:h=32", SHARPFIN "w=48:h=32:light=linear",
                                           CUNNY_NETWORK "w=48:h=32" };
    const char *format = _i % 2 ? "p010" : "p016";
    AVFrame *input = frame_generate("format=%s:size=24x16:pattern=photo", format),
            *output = frame_generate("format=%s:size=48x32", format);
    Deviation bound;
    Picture *expected = expected_output(filters[_i / 2], input, &bound), *rounded;

    picture_to_frame(expected, output);
    ck_assert_pstr_eq(accuracy_check(output, expected, bound), NULL);
    rounded = picture_from_frame(output);
    for (size_t i = 0; i < plane_size(rounded->planes); i++)
        rounded->planes[0].samples[i] =
            ldexp(round(ldexp(expected->planes[0].samples[i], 8 - expected->depth)), expected->depth - 8);
    picture_to_frame(rounded, output);
    ck_assert_ptr_nonnull(accuracy_check(output, expected, bound));
    picture_free(&expected);
    picture_free(&rounded);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

void add_harness_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "harness");

    tcase_add_loop_test(tcase, transfers_keep_every_sample_at_odd_sizes, 0, format_count());
    tcase_add_loop_test(tcase, a_write_beside_the_picture_is_found, 0, LAYOUT_COUNT);
    tcase_add_test(tcase, a_bias_an_outlier_and_a_wrong_tag_are_found);
    tcase_add_test(tcase, colour_under_low_alpha_and_too_few_samples_are_found);
    tcase_add_loop_test(tcase, a_deep_result_that_went_through_8_bits_is_found, 0, 6);
}
