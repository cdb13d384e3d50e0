/*
 * Frames change under a graph that is not rebuilt. Each must come out as it would alone.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "tests/harness/random.h"
#include "tests/streams/streams.h"

#define USUAL "format=nv12:size=24x16:range=tv:matrix=bt709:siting=left:transfer=bt709"

/* Each differs from the usual frame in one way, so a plan that overlooks that way is reused wrongly. */
static const char *const changes[] = {
    "size=40x16",    "size=60x36",      "size=23x15",
    "size=8x6",      "size=1x1",        "format=yuv420p",
    "format=p010le", "format=yuv444p",  "format=yuva420p",
    "range=pc",      "matrix=bt470bg",  "siting=topleft",
    "siting=center", "transfer=linear", "transfer=smpte2084",
    "fields=tff",    "fields=bff",      "crop=3,1,0,0",
    "crop=0,0,3,1",  "sar=4/3",         "format=bgra:range=pc:matrix=gbr",
};

static void assert_same_tags(const AVFrame *actual, const AVFrame *expected)
{
    const int field_flags = AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST;

    ck_assert_int_eq(actual->color_range, expected->color_range);
    ck_assert_int_eq(actual->colorspace, expected->colorspace);
    ck_assert_int_eq(actual->color_trc, expected->color_trc);
    ck_assert_int_eq(actual->chroma_location, expected->chroma_location);
    ck_assert_int_eq(actual->flags & field_flags, expected->flags & field_flags);
    ck_assert_int_eq(av_cmp_q(actual->sample_aspect_ratio, expected->sample_aspect_ratio), 0);
}

/* The output keeps the format, range and matrix of the first frame, so the lone run is told those. */
static void check_frame(Graph *graph, const char *filter, const char *change, int index)
{
    AVFrame *input = frame_generate(USUAL ":seed=%d:%s", index, change), *actual, *expected;
    char *pinned = av_asprintf(
        "%s%s", filter, strstr(filter, "format=") ? "" : ":format=nv12:out_range=tv:out_color_matrix=bt709");

    test_describe("%s, frame %d, %s", filter, index, change);
    input->pts = index;
    assert_ok(graph_filter(graph, input, &actual));
    expected = filter_alone(pinned, input);
    assert_ok(frames_equal(actual, expected) ? 0 : AVERROR_INVALIDDATA);
    assert_same_tags(actual, expected);
    ck_assert_int_eq(actual->pts, index);
    av_frame_free(&input);
    av_frame_free(&actual);
    av_frame_free(&expected);
    av_free(pinned);
}

static void open_for_usual_frames(Graph *graph, const char *filter)
{
    AVFrame *usual = frame_generate(USUAL);

    assert_ok(graph_open(graph, filter, usual));
    av_frame_free(&usual);
}

START_TEST(each_change_and_its_undoing)
{
    Graph graph = { .layout = LAYOUT_CODED };

    open_for_usual_frames(&graph, filters[_i]);
    for (int i = 0; i < 2 * (int)FF_ARRAY_ELEMS(changes) + 1; i++)
        check_frame(&graph, filters[_i], i % 2 ? changes[i / 2] : "pattern=noise", i);
    graph_close(&graph);
}
END_TEST

START_TEST(changes_in_random_order_and_layout)
{
    Graph graph = { 0 };
    AVLFG random;

    av_lfg_init(&random, _i);
    open_for_usual_frames(&graph, filters[_i]);
    for (int i = 0; i < 20 * test_effort(); i++) {
        graph.layout = random_between(&random, 0, LAYOUT_COUNT - 1);
        check_frame(&graph, filters[_i], random_choice(&random, changes), i);
    }
    graph_close(&graph);
}
END_TEST

void add_change_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "changes");

    tcase_add_loop_test(tests, each_change_and_its_undoing, 0, NB_FILTERS);
    tcase_add_loop_test(tests, changes_in_random_order_and_layout, 0, NB_FILTERS);
}
