/*
 * The limits: what lies within them works, and what lies past them is refused by name.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/opt.h"

#include "tests/filters/filters.h"

static const char *const extremes[][2] = {
    { "w=16384:h=1", "size=1x1" },
    { "w=1:h=16384", "size=3x2" },
    { "w=1:h=1", "size=16384x2" },
    { "w=2:h=3", "size=1x16384" },
    { "w=16383:h=2", "size=16384x1" },
    { "w=1:h=16384", "size=2x16383" },
    { "w=300:h=1", "size=1x300:format=p016" },
    { "w=3:h=1", "size=16384x1:format=rgba:pattern=bars" },
    { "w=5:h=7:interl=1", "size=4x1:fields=tff" },
    { "w=5:h=7", "size=4x1:fields=tff" },
    { "w=5:h=1:interl=1", "size=4x2:fields=bff" },
    { "w=5:h=8:interl=1", "size=4x3:fields=tff" },
    { "w=5:h=1", "size=4x2:fields=bff" },
    { "w=5:h=8", "size=4x3:fields=tff" },
    { "w=9:h=9:crop_x=63:crop_y=47", "size=64x48" },
};

START_TEST(the_largest_sides_and_ratios_work)
{
    assert_accurate(text(SHARPFIN "%s", extremes[_i][0]), extremes[_i][1]);
}
END_TEST

static const struct {
    const char *options, *source, *cause;
} refusals[] = {
    { "w=16385:h=2", NULL, "16384" },
    { "w=2:h=16385", NULL, "16384" },
    { "w=16384:h=16384", NULL, "16384" },
    { "w=2000000000:h=2000000000", NULL, "16384" },
    { "w=1e12:h=8", NULL, "1e12" },
    { "w=8:h=8", "size=16385x2", "16384" },
    { "w=8:h=8", "size=2x16386", "16384" },
    { "w=1:h=-1", "size=64x2", "16384" },
    { "w=wide:h=8", NULL, "wide" },
    { "w=oh:h=ow", NULL, "oh" },
    { "w=0/0:h=8", NULL, "0/0" },
    { "crop_x=64", NULL, "crop" },
    { "crop_x=-1", NULL, "crop" },
    { "crop_y=40:crop_h=9", NULL, "crop" },
    { "crop_w=65", NULL, "crop" },
    { "crop_w=-4", NULL, "crop" },
    { "crop_w=1e12", NULL, "crop" },
    { "crop_x=2147483647:crop_w=2", NULL, "crop" },
    { "crop_h=tall", NULL, "tall" },
    { "crop_h=0/0", NULL, "crop" },
    { "crop_w=60", "crop=8,0,0,0", "crop" },
    { "crop_w=60:rotate=90", NULL, "48x64" },
    { "w=8:h=8", "crop=32,0,32,0", "crop" },
    { "w=8:h=8", "crop=0,18446744073709551615,0,2", "crop" },
    { "format=rgb24", NULL, "rgb24" },
    { "format=cuda", NULL, "cuda" },
    { "format=rgb0", "matrix=ycgco-re", "ycgco-re" },
    { "kernel=sinc", NULL, "sinc" },
    { "sharpen=5.1", NULL, "sharpen" },
    { "sharpen=-1", NULL, "sharpen" },
    { "sharpen=nan", NULL, "sharpen" },
    { "sigma=0.2", NULL, "sigma" },
    { "sigma=4.1", NULL, "sigma" },
    { "threshold=-1", NULL, "threshold" },
    { "dither=random", NULL, "random" },
    { "out_range=wide", NULL, "wide" },
    { "out_color_matrix=3:format=nv12", "format=rgb0", "color" },
    { "out_color_matrix=0", NULL, "matrix" },
    { "out_chroma_loc=9", NULL, "out_chroma_loc" },
    { "force_divisible_by=0", NULL, "force_divisible_by" },
    { "force_original_aspect_ratio=-1", NULL, "decrease" },
    { "size=20000x8", NULL, "16384" },
    { "size=huge", NULL, "huge" },
    { "rotate=360", NULL, "rotate" },
    { "peak=20000", NULL, "peak" },
    { "out_primaries=3", NULL, "out_primaries" },
    { "out_transfer=0", NULL, "out_transfer" },
};

static void assert_refused(int result, const char *cause)
{
    ck_assert_msg(result < 0 && result != AVERROR_BUG && result != AVERROR(EAGAIN), "%s # was not refused",
                  test_description());
    ck_assert_msg(log_count(AV_LOG_ERROR, cause), "%s # the log does not name '%s':\n%s", test_description(),
                  cause, log_text(AV_LOG_ERROR));
}

START_TEST(bad_input_is_refused_by_name)
{
    const char *filter = text("%s%s", both_resizers[_i & 1], refusals[_i / 2].options);
    const char *source = refusals[_i / 2].source ? refusals[_i / 2].source : "size=64x48";
    AVFrame *input = frame_generate("%s", source), *output;

    test_describe("tests/compare '%s' '%s'", filter, source);
    assert_refused(filter_once(filter, input, LAYOUT_POOL, &output), refusals[_i / 2].cause);
    av_frame_free(&input);
}
END_TEST

/* Only the API can set one: libavutil refuses it in text, but its range check lets it through. */
START_TEST(an_option_that_is_not_a_number_is_refused)
{
    static const char *const names[] = { "sharpen", "sigma", "threshold", "strength", "peak" };
    const char *filter = text("%sw=32:h=32:sharpen=1", both_filters[_i >= 2]);
    AVFrame *input = frame_generate("size=16x16"), *output;
    Graph graph = { 0 };

    test_describe("%s with a NaN for %s", filter, names[_i]);
    assert_ok(graph_open(&graph, filter, input));
    assert_ok(av_opt_set_double(graph.source->outputs[0]->dst, names[_i], NAN, AV_OPT_SEARCH_CHILDREN));
    assert_refused(graph_filter(&graph, input, &output), names[_i]);
    graph_close(&graph);
    av_frame_free(&input);
}
END_TEST

static const char *const cuda_input_graphs[] = {
    "sharpfin_cuda=40:30",
    "cunny_cuda=40:30",
    "color=s=32x32[video];[video]sharpfin_overlay_cuda",
};

/* As FFmpeg's own vflip leaves CUDA frames, with their chroma pointing outside the frame. */
START_TEST(a_negative_cuda_linesize_is_rejected)
{
    AVFrame *host = frame_generate("size=16x16"), *input, *output = av_frame_alloc();
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, cuda_input_graphs[_i], host));
    assert_ok(frame_upload(&input, host, graph.pool, graph.layout));
    input->data[0] += 15 * input->linesize[0];
    input->linesize[0] *= -1;
    assert_refused(graph_filter_on_device(&graph, input, output), "vflip=1");
    graph_close(&graph);
    av_frame_free(&host);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

void add_limit_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "limits");

    add_loop_over(tcase, the_largest_sides_and_ratios_work, extremes);
    tcase_add_loop_test(tcase, bad_input_is_refused_by_name, 0, 2 * FF_ARRAY_ELEMS(refusals));
    tcase_add_loop_test(tcase, an_option_that_is_not_a_number_is_refused, 0, 5);
    add_loop_over(tcase, a_negative_cuda_linesize_is_rejected, cuda_input_graphs);
}
