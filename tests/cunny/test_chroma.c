/*
 * The network that doubles chroma: its accuracy, when it runs, and what it must leave alone.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include <stdlib.h>

#include "libavutil/avstring.h"
#include "libavutil/imgutils.h"

#include "tests/harness/graph.h"
#include "tests/harness/suite.h"
#include "tests/reference/expected.h"

#define TEXT_SIZE 512

/* Frees the frame, and returns what the filter made of it. */
static AVFrame *run(AVFrame *in, const char *filter, Layout layout)
{
    AVFrame *out = NULL;

    assert_ok(filter_once(filter, in, layout, &out));
    av_frame_free(&in);
    return out;
}

static void check(const char *frame, const char *options, int seed)
{
    AVFrame *in = frame_generate("pattern=scene:seed=%d:%s", seed, frame), *out;
    char filter[TEXT_SIZE];
    Picture *expected;
    const char *fault;
    Deviation bound;

    snprintf(filter, sizeof(filter), "cunny_cuda=model=fast:dither=none:%s", options);
    test_describe("%s, %s", frame, filter);
    expected = expected_output(filter, in, &bound);
    out = run(in, filter, seed % LAYOUT_COUNT);
    fault = accuracy_check(out, expected, bound);
    ck_assert_msg(!fault, "%s: %s", test_description(), fault);
    picture_free(&expected);
    av_frame_free(&out);
}

static const struct {
    const char *frame, *options;
} jobs[] = {
    { "size=40x24:siting=left", "passes=1" },
    { "size=40x24:siting=center", "passes=1" },
    { "size=40x24:siting=topleft", "passes=1" },
    { "size=40x24:siting=bottom", "passes=1" },
    { "size=33x21:format=yuv420p", "w=50:h=31" },
    { "size=1x1", "passes=1" },
    { "size=3x90", "passes=1" },
    { "size=17x11", "passes=2" },
    { "size=40x24:format=p010", "passes=1" },
    { "size=40x24:format=p016:siting=topleft", "format=nv12" },
    { "size=40x24:range=pc", "format=p010le" },
    { "size=40x24", "format=yuv444p" },
    { "size=40x24:format=yuv420p", "format=nv12" },
    { "size=40x24", "format=bgr0" },
    { "size=40x24", "strength=0" },
    { "size=40x24", "strength=0.5:sharpen=1" },
    { "size=41x27", "crop_x=3:crop_y=5:crop_w=31:crop_h=17" },
    { "size=41x27:format=yuv420p", "crop_x=3:crop_y=4:crop_w=30:crop_h=17" },
    { "size=41x27:crop=2,1,2,4", "w=72:h=44" },
    { "size=41x27", "rotate=90:crop_x=1" },
    { "size=41x27:siting=topleft", "rotate=180:crop_y=1" },
    { "size=40x24", "w=80:h=80:fit=pad" },
    { "size=40x24:fields=tff", "passes=1" },
    { "size=40x24:format=p010:pattern=photo:hdr=pq:siting=topleft", "format=nv12" },
    { "size=40x24:format=yuva420p:alpha=holes", "chroma=network" },
    { "size=40x24", "chroma=kernel" },
    { "size=33x21:format=nv16", "chroma=network" },
    { "size=33x21:format=yuv422p10:siting=center", "chroma=network:crop_x=1:crop_y=3" },
    { "size=33x21:format=p210", "chroma=network:rotate=270:format=p010le" },
    { "size=33x21:format=nv16", "passes=1" },
};

START_TEST(matches_the_reference)
{
    check(jobs[_i].frame, jobs[_i].options, _i);
}
END_TEST

/* A strip is 128 samples of chroma, of which 120 to 124 are new. */
START_TEST(the_edge_may_fall_anywhere_around_the_end_of_a_strip)
{
    char frame[TEXT_SIZE];

    snprintf(frame, sizeof(frame), "size=%dx%d:format=%s", 245 + _i, 1 + _i % 5, _i % 3 ? "nv12" : "yuv420p");
    check(frame, _i % 4 ? "passes=1" : "crop_x=1", _i);
}
END_TEST

static const char *const flat_frames[] = {
    "level=128",
    "level=128:siting=center:format=yuv420p",
    "level=512:siting=topleft:format=p010",
    "level=0,90,240",
};

START_TEST(flat_chroma_stays_flat_under_any_luma)
{
    AVFrame *in = frame_generate("pattern=flat:size=40x24:%s", flat_frames[_i]);
    AVFrame *noise = frame_generate("pattern=noise:size=40x24:%s", flat_frames[_i]), *out;
    Picture *before = picture_from_frame(in), *after;

    av_image_copy_plane(in->data[0], in->linesize[0], noise->data[0], noise->linesize[0],
                        av_image_get_linesize(in->format, in->width, 0), in->height);
    out = run(in, "cunny_cuda=model=fast:strength=2", LAYOUT_POOL);
    after = picture_from_frame(out);
    for (int plane = 1; plane < 3; plane++)
        for (size_t i = 0; i < plane_size(&after->planes[plane]); i++)
            ck_assert_double_eq(after->planes[plane].samples[i], before->planes[plane].samples[0]);
    picture_free(&before);
    picture_free(&after);
    av_frame_free(&noise);
    av_frame_free(&out);
}
END_TEST

static char *shader_path(const char *name)
{
    return av_asprintf("%s/models/%s.glsl", getenv("srcdir") ? getenv("srcdir") : ".", name);
}

/* The model is fast.glsl as a file, which is not built in, unless the options name another. */
static const struct {
    const char *frame, *options;
    int runs;
} choices[] = {
    { "format=nv12", "model=fast", 1 },
    { "format=nv12", "passes=1", 0 },
    { "format=nv12", "chroma=network", 1 },
    { "format=nv12", "chroma=network:passes=0", 0 },
    { "format=nv12:siting=top", "chroma=network", 0 },
    { "format=yuv444p", "chroma=network", 0 },
    { "format=yuva420p", "chroma=network", 0 },
    { "format=nv16", "model=fast", 0 },
    { "format=nv16", "chroma=network", 1 },
};

START_TEST(runs_where_the_manual_says)
{
    char *path = shader_path("fast"), filter[TEXT_SIZE];
    AVFrame *outputs[2];

    for (int i = 0; i < 2; i++) {
        snprintf(filter, sizeof(filter), "cunny_cuda=model=%s:%s%s", path, choices[_i].options,
                 i ? ":chroma=kernel" : "");
        outputs[i] =
            run(frame_generate("pattern=scene:size=16x8:%s", choices[_i].frame), filter, LAYOUT_POOL);
    }
    ck_assert_int_eq(!frames_equal(outputs[0], outputs[1]), choices[_i].runs);
    av_frame_free(&outputs[0]);
    av_frame_free(&outputs[1]);
    av_free(path);
}
END_TEST

START_TEST(each_frame_gets_the_model_of_its_siting)
{
    static const char *const sitings[] = { "left", "center", "topleft", "bottom", "left" };
    const char *filter = "cunny_cuda=model=fast:out_chroma_loc=left";
    Graph graph = { 0 };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(sitings); i++) {
        AVFrame *in = frame_generate("pattern=scene:size=16x8:siting=%s", sitings[i]), *out = NULL, *alone;

        if (!i)
            assert_ok(graph_open(&graph, filter, in));
        assert_ok(graph_filter(&graph, in, &out));
        alone = run(in, filter, LAYOUT_POOL);
        ck_assert(frames_equal(out, alone));
        av_frame_free(&out);
        av_frame_free(&alone);
    }
    graph_close(&graph);
}
END_TEST

START_TEST(a_model_in_the_wrong_option_is_refused)
{
    AVFrame *in = frame_generate("size=16x8"), *out = NULL;
    char *path = shader_path(_i ? "fast" : "chroma_left"), filter[TEXT_SIZE];

    snprintf(filter, sizeof(filter), "cunny_cuda=%s=%s", _i ? "chroma_model" : "model", path);
    ck_assert_int_lt(filter_once(filter, in, LAYOUT_POOL, &out), 0);
    ck_assert_int_eq(log_count(AV_LOG_ERROR, _i ? "Give it as model" : "Give it as chroma_model"), 1);
    av_frame_free(&in);
    av_free(path);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("chroma network");
    TCase *accuracy = suite_add_case(suite, "accuracy"), *choosing = suite_add_case(suite, "choosing");

    add_loop_over(accuracy, matches_the_reference, jobs);
    tcase_add_loop_test(accuracy, the_edge_may_fall_anywhere_around_the_end_of_a_strip, 0, 16);
    add_loop_over(accuracy, flat_chroma_stays_flat_under_any_luma, flat_frames);
    add_loop_over(choosing, runs_where_the_manual_says, choices);
    tcase_add_test(choosing, each_frame_gets_the_model_of_its_siting);
    tcase_add_loop_test(choosing, a_model_in_the_wrong_option_is_refused, 0, 2);
    return suite_run(suite);
}
