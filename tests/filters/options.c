/*
 * Sizing, option names, dithering, commands and passthrough.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/buffersink.h"
#include "libavutil/hwcontext.h"
#include "libavutil/opt.h"

#include "tests/filters/filters.h"

typedef struct Shape {
    int width, height;
    AVRational sar;
} Shape;

static Shape shape_of_link(const char *filters, const char *source)
{
    AVFrame *input = frame_generate("%s:pattern=flat", source);
    Graph graph = { 0 };
    Shape shape;

    test_describe("%s on %s", filters, source);
    assert_ok(graph_open(&graph, filters, input));
    shape = (Shape){ av_buffersink_get_w(graph.sinks[0]), av_buffersink_get_h(graph.sinks[0]),
                     av_buffersink_get_sample_aspect_ratio(graph.sinks[0]) };
    graph_close(&graph);
    av_frame_free(&input);
    return shape;
}

static void assert_shape(Shape actual, Shape expected)
{
    ck_assert_msg(actual.width == expected.width && actual.height == expected.height &&
                      !av_cmp_q(actual.sar, expected.sar),
                  "%s # %dx%d at %d:%d should be %dx%d at %d:%d", test_description(), actual.width,
                  actual.height, actual.sar.num, actual.sar.den, expected.width, expected.height,
                  expected.sar.num, expected.sar.den);
}

static const struct {
    const char *options, *source;
    Shape shape;
} size_cases[] = {
    { "w=iw/2:h=ih/3", "size=96x54", { 48, 18, { 2, 3 } } },
    { "w=oh*a:h=27", "size=96x54", { 48, 27, { 1, 1 } } },
    { "w=-1:h=20", "size=96x54", { 36, 20, { 80, 81 } } },
    { "w=50:h=-8", "size=96x54", { 50, 32, { 256, 225 } } },
    { "w=0:h=0", "size=96x54", { 96, 54, { 1, 1 } } },
    { "w=48:h=18", "size=96x54:sar=0/1", { 48, 18, { 0, 1 } } },
    { "w=40:h=40:force_original_aspect_ratio=decrease", "size=96x48", { 40, 20, { 1, 1 } } },
    { "w=40:h=40:force_original_aspect_ratio=increase", "size=96x48", { 80, 40, { 1, 1 } } },
    { "w=50:h=50:force_original_aspect_ratio=decrease:force_divisible_by=8",
      "size=96x48",
      { 48, 24, { 1, 1 } } },
    { "w=-1:h=-1:reset_sar=1", "size=108x72:sar=32/27", { 128, 72, { 1, 1 } } },
    { "w=64:h=-2:reset_sar=1", "size=108x72:sar=32/27", { 64, 36, { 1, 1 } } },
    { "w=50:h=50:reset_sar=1", "size=108x72:sar=32/27", { 50, 50, { 1, 1 } } },
    { "w=0:h=0:rotate=90", "size=108x72:sar=32/27", { 72, 108, { 27, 32 } } },
    { "w=-1:h=54:rotate=270:crop_h=ih/2", "size=108x72", { 72, 54, { 1, 1 } } },
    { "size=sqcif", "size=96x54", { 128, 96, { 4, 3 } } },
    { "s=50x50:fit=pad", "size=108x72:sar=32/27", { 50, 50, { 1, 1 } } },
    { "s=51x51:fit=crop:preset=web", "size=108x72:sar=32/27", { 50, 50, { 1, 1 } } },
    { "s=50x50:preset=web:force_original_aspect_ratio=disable:reset_sar=0",
      "size=96x48",
      { 50, 50, { 2, 1 } } },
    { "w=iw:h=ih:crop_w=iw/2:crop_h=ih/3", "size=96x54", { 48, 18, { 1, 1 } } },
    { "w=-1:h=20:crop_x=iw/4:crop_w=54", "size=96x54", { 20, 20, { 1, 1 } } },
    { "w=iw:h=ih:crop_x=16:crop_y=4", "size=96x54", { 80, 50, { 1, 1 } } },
    { "w=30:h=30:crop_w=60:crop_h=30", "size=96x54", { 30, 30, { 2, 1 } } },
};

START_TEST(sizes_follow_their_expressions)
{
    assert_shape(shape_of_link(text("%s%s", both_resizers[_i & 1], size_cases[_i / 2].options),
                               size_cases[_i / 2].source),
                 size_cases[_i / 2].shape);
}
END_TEST

START_TEST(default_sizes)
{
    assert_shape(shape_of_link("sharpfin_cuda", "size=37x21"), (Shape){ 37, 21, { 1, 1 } });
    assert_shape(shape_of_link("cunny_cuda", "size=37x21"), (Shape){ 74, 42, { 1, 1 } });
    assert_shape(shape_of_link("cunny_cuda=crop_w=10:crop_h=7", "size=37x21"), (Shape){ 20, 14, { 1, 1 } });
}
END_TEST

START_TEST(sizes_equal_those_of_scale)
{
    static const char *const sides[] = { "-1", "-2", "-6", "iw/3", "ih*2", "100", "77", "iw*sar" };
    static const char *const aspects[] = { "disable", "decrease", "increase" };
    static const char *const sars[] = { "1/1", "4/3", "10/11" };
    int scale_has_reset_sar = !!av_opt_find((void *)&avfilter_get_by_name("scale")->priv_class, "reset_sar",
                                            NULL, 0, AV_OPT_SEARCH_FAKE_OBJ);
    const char *options, *source;
    Shape expected;
    AVLFG random;

    av_lfg_init(&random, _i);
    source = text("size=%dx", random_between(&random, 60, 200));
    source = text("%s%d", source, random_between(&random, 60, 200));
    source = text("%s:sar=%s", source, random_choice(&random, sars));
    options = text("w=%s:h=%s:force_original_aspect_ratio=%s", sides[_i % 8], sides[_i / 8],
                   random_choice(&random, aspects));
    options = text("%s:force_divisible_by=%d", options, random_between(&random, 1, 8));
    if (scale_has_reset_sar)
        options = text("%s:reset_sar=%d", options, random_between(&random, 0, 1));

    expected = shape_of_link(text("hwdownload,format=nv12,scale=%s", options), source);
    assert_shape(shape_of_link(text(SHARPFIN "%s", options), source), expected);
}
END_TEST

static const char *const synonyms[][3] = {
    { "sharpfin_cuda=40:30:lanczos:yuv444p", SHARPFIN "w=40:h=30:kernel=lanczos:format=yuv444p" },
    { SHARPFIN "w=40:h=30:interp_algo=bicubic:use_filters=1", SHARPFIN "w=40:h=30:kernel=bicubic:param=0.5" },
    { SHARPFIN "w=40:h=30:use_filters=auto",
      SHARPFIN "w=40:h=30:kernel=mks2021:light=gamma:halo_guard=1:antialias=1:align=center:edge=replicate" },
    { SHARPFIN "w=128:h=24", SHARPFIN "w=128:h=24:light=gamma", "format=rgb0" },
    { SHARPFIN "w=128:h=23", SHARPFIN "w=128:h=23:light=linear", "format=rgb0" },
    { SHARPFIN "w=40:h=30:format=nv12", SHARPFIN "w=40:h=30:format=nv12:light=gamma", "format=rgb0" },
    { SHARPFIN "w=40:h=30:format=rgb0", SHARPFIN "w=40:h=30:format=rgb0:light=gamma" },
    { SHARPFIN "w=40:h=30:tonemap=off", SHARPFIN "w=40:h=30:tonemap=off:light=gamma",
      "format=rgb0:transfer=smpte2084" },
    { SHARPFIN "format=nv12", SHARPFIN "format=nv12:tonemap=spline", "format=p010:transfer=smpte2084" },
    { SHARPFIN "w=40:h=30", SHARPFIN "w=40:h=30:tonemap=off",
      "format=p010:matrix=bt2020nc:transfer=arib-std-b67" },
    { SHARPFIN "w=40:h=30:preset=web",
      SHARPFIN
      "w=40:h=30:format=nv12:out_range=tv:out_color_matrix=bt709:out_chroma_loc=left:interl=deinterlace",
      "format=yuv444p:range=pc:matrix=bt470bg:siting=center:fields=tff" },
    { SHARPFIN "preset=web:interl=auto", SHARPFIN "passthrough=1", "matrix=bt709:fields=tff" },
    { SHARPFIN "sharpen=1", SHARPFIN "sharpen=1:sigma=1.5:threshold=0" },
    { SHARPFIN "w=40:h=48", SHARPFIN "w=40:h=48:interl=1", "fields=bff" },
    { SHARPFIN "w=40:h=30", SHARPFIN "w=40:h=30:interl=deinterlace", "fields=bff" },
    { SHARPFIN "format=rgb0", SHARPFIN "format=rgb0:interl=deinterlace", "fields=tff" },
    { SHARPFIN "w=40:h=30:interl=0", "setparams=field_mode=prog," SHARPFIN "w=40:h=30", "fields=tff" },
    { SHARPFIN "w=40:h=30:out_range=limited", SHARPFIN "w=40:h=30:out_range=mpeg", "range=pc" },
    { SHARPFIN "w=40:h=30:out_range=full", SHARPFIN "w=40:h=30:out_range=jpeg", "range=tv" },
    { SHARPFIN "w=40:h=30:out_color_matrix=bt601", SHARPFIN "w=40:h=30:out_color_matrix=smpte170m",
      "matrix=bt709" },
    { SHARPFIN "w=40:h=30", SHARPFIN "w=40:h=30:dither=none", "format=p010" },
    { SHARPFIN "w=40:h=30:format=p010", SHARPFIN "w=40:h=30:format=p010:dither=none" },
    { SHARPFIN "w=40:h=30:format=nv12", SHARPFIN "w=40:h=30:format=nv12:dither=ordered", "format=p010" },
    { CUNNY_NETWORK "format=nv12", CUNNY_NETWORK "format=nv12:dither=ordered", "format=p010" },
    { CUNNY_NETWORK "w=100:h=70", CUNNY_NETWORK "w=100:h=70:dither=none" },
    { "cunny_cuda=40:30:bicubic:param=0:passes=0", SHARPFIN "w=40:h=30:kernel=bicubic:param=0" },
    { CUNNY_RESIZER "w=40:h=30:interp_algo=lanczos", SHARPFIN "w=40:h=30:kernel=lanczos:light=gamma" },
};

START_TEST(defaults_and_aliases_mean_what_they_say)
{
    const char *source = synonyms[_i][2] ? synonyms[_i][2] : "size=64x48";

    assert_same_and_free(run(synonyms[_i][0], source), run(synonyms[_i][1], source));
}
END_TEST

START_TEST(ordered_dither_moves_samples_by_less_than_a_code)
{
    const char *filter = text("%sw=40:h=30", both_resizers[_i]);
    AVFrame *input = frame_generate("pattern=scene");
    Picture *plain = picture_from_run(text("%s:dither=none", filter), input);
    Picture *dithered = picture_from_run(text("%s:dither=ordered", filter), input);

    for (int c = 0; c < 3; c++)
        ck_assert_double_eq(plane_deviation(&dithered->planes[c], &plain->planes[c]).worst, 1);
    picture_free(&plain);
    picture_free(&dithered);
    av_frame_free(&input);
}
END_TEST

START_TEST(dither_leaves_whole_codes_alone)
{
    const char *source = text("format=%s:size=24x24:pattern=flat:level=77", format_name(_i));

    assert_same_and_free(run(SHARPFIN "w=17:h=33:dither=ordered", source),
                         run(SHARPFIN "w=17:h=33:dither=none", source));
}
END_TEST

static int send_command(Graph *graph, const char *name, const char *value)
{
    return avfilter_process_command(graph->source->outputs[0]->dst, name, value, NULL, 0, 0);
}

static void assert_graph_gives(Graph *graph, const AVFrame *input, const char *filter)
{
    AVFrame *output;

    assert_ok(graph_filter(graph, input, &output));
    assert_same_and_free(output, run_on_frame(filter, input));
}

static const char *const commanded_filters[] = { SHARPFIN "w=iw:h=ih", SHARPFIN "w=30:h=20",
                                                 CUNNY_NETWORK "w=60:h=44" };

START_TEST(commands_take_effect_on_the_next_frame)
{
    static const char *const steps[][3] = {
        { "sharpen", "1.5", "sharpen=1.5" },
        { "sigma", "3.2", "sharpen=1.5:sigma=3.2" },
        { "threshold", "9", "sharpen=1.5:sigma=3.2:threshold=9" },
        { "sharpen", "0", "sharpen=0" },
    };
    AVFrame *input = frame_generate("size=40x28:pattern=scene");
    Graph graph = { .layout = LAYOUT_CODED };

    assert_ok(graph_open(&graph, commanded_filters[_i], input));
    assert_graph_gives(&graph, input, commanded_filters[_i]);
    for (int i = 0; i < FF_ARRAY_ELEMS(steps); i++) {
        assert_ok(send_command(&graph, steps[i][0], steps[i][1]));
        assert_graph_gives(&graph, input, text("%s:%s", commanded_filters[_i], steps[i][2]));
    }
    graph_close(&graph);
    av_frame_free(&input);
}
END_TEST

START_TEST(a_refused_command_changes_nothing)
{
    static const char *const commands[][2] = { { "sharpen", "6" },    { "sharpen", "nan" },
                                               { "sharpen", "much" }, { "sigma", "0" },
                                               { "threshold", "-1" }, { "w", "8" },
                                               { "kernel", "box" } };
    const char *filter = text("%s:sharpen=1", commanded_filters[_i]);
    AVFrame *input = frame_generate("size=40x28:pattern=scene");
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, filter, input));
    for (int i = 0; i < FF_ARRAY_ELEMS(commands); i++)
        ck_assert_msg(send_command(&graph, commands[i][0], commands[i][1]) < 0, "%s took %s %s", filter,
                      commands[i][0], commands[i][1]);
    assert_graph_gives(&graph, input, filter);
    graph_close(&graph);
    av_frame_free(&input);
}
END_TEST

/* Frames of other tags, sizes and formats in between must leave no trace. */
START_TEST(output_depends_on_the_frame_alone)
{
    static const char *const sources[] = {
        "size=40x28",
        "size=40x28:siting=center",
        "size=40x28:fields=tff",
        "size=40x28:crop=1,2,3,4",
        "size=40x28:transfer=linear",
        "size=22x50",
        "size=40x28:format=yuv444p",
        "size=40x28",
    };
    const char *filter = text("%sw=30:h=34:format=nv12:dither=ordered", both_filters[_i]);
    AVFrame *first = frame_generate("%s", sources[0]);
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, filter, first));
    for (int i = 0; i < FF_ARRAY_ELEMS(sources); i++) {
        AVFrame *input = frame_generate("%s:seed=%d", sources[i], i);

        input->pts = i;
        assert_graph_gives(&graph, input, filter);
        av_frame_free(&input);
    }
    graph_close(&graph);
    av_frame_free(&first);
}
END_TEST

/* The output link is negotiated once, so later frames are converted to its range and matrix. */
START_TEST(a_change_of_tags_is_converted_to_the_first_ones)
{
    const char *filter = text("%sw=40:h=28", both_resizers[_i]);
    AVFrame *first = frame_generate("size=40x28:range=tv:matrix=bt709");
    AVFrame *later = frame_generate("size=40x28:range=pc:matrix=bt470bg"), *output;
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, filter, first));
    assert_graph_gives(&graph, first, filter);
    assert_ok(graph_filter(&graph, later, &output));
    assert_matches_reference(text("%s:out_range=tv:out_color_matrix=bt709", filter), later, output);
    graph_close(&graph);
    av_frame_free(&first);
    av_frame_free(&later);
    av_frame_free(&output);
}
END_TEST

START_TEST(range_and_matrix_follow_what_the_next_filter_asks)
{
    const char *filter = text("%sw=30:h=20", both_resizers[_i]);
    AVFrame *input = frame_generate("size=40x28:range=pc:matrix=bt470bg");
    AVFrame *output =
        run_on_frame(text("%s,format=pix_fmts=cuda:color_ranges=tv:color_spaces=bt709", filter), input);

    assert_matches_reference(text("%s:out_range=tv:out_color_matrix=bt709", filter), input, output);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

static const struct {
    const char *options, *tags;
    int hands_on, shares_pool;
} passthrough_cases[] = {
    { "passthrough=1", "seed=1", 1, 1 },
    { "w=40:h=28:format=nv12:kernel=bspline:light=linear", "fields=tff", 1, 1 },
    { "out_range=tv:out_color_matrix=bt709:out_chroma_loc=left", "range=tv:matrix=bt709:siting=left", 1, 1 },
    { "passthrough=0", "seed=1", 0, 0 },
    { "sharpen=1", "seed=1", 0, 1 },
    { "w=40:h=28", "crop=2,2,2,2", 0, 1 },
    { "out_range=pc", "range=tv", 0, 1 },
    { "out_chroma_loc=center", "siting=left", 0, 1 },
    { "format=yuv420p", "seed=1", 0, 0 },
    { "w=38:h=28", "seed=1", 0, 0 },
};

START_TEST(passthrough_hands_on_only_what_needs_no_work)
{
    const char *filter = text(SHARPFIN "%s", passthrough_cases[_i].options);
    AVFrame *host = frame_generate("size=40x28:%s", passthrough_cases[_i].tags);
    AVFrame *input, *output = av_frame_alloc(), *result;
    Graph graph = { .layout = LAYOUT_CODED };

    test_describe("%s", filter);
    assert_ok(graph_open(&graph, filter, host));
    assert_ok(frame_upload(&input, host, graph.pool, graph.layout));
    assert_ok(graph_filter_on_device(&graph, input, output));
    ck_assert_int_eq(output->data[0] == input->data[0], passthrough_cases[_i].hands_on);
    ck_assert_int_eq(output->hw_frames_ctx->data == graph.pool->data, passthrough_cases[_i].shares_pool);
    ck_assert_ptr_eq(output->hw_frames_ctx->data, av_buffersink_get_hw_frames_ctx(graph.sinks[0])->data);
    assert_ok(frame_download(&result, output));
    assert_matches_reference(filter, host, result);
    av_frame_free(&result);
    av_frame_free(&output);
    av_frame_free(&input);
    av_frame_free(&host);
    graph_close(&graph);
}
END_TEST

START_TEST(a_frame_of_another_pool_is_not_handed_on)
{
    const char *filter = text("%sw=32:h=18", both_resizers[_i]);
    AVFrame *first = frame_generate("size=64x36"), *later = frame_generate("size=32x18"), *output;
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, text("%s,hwdownload,format=nv12", filter), first));
    assert_ok(graph_filter(&graph, later, &output));
    graph_close(&graph);
    av_frame_free(&first);
    assert_same_and_free(output, later);
}
END_TEST

static AVBufferRef *allocate_nothing(size_t size)
{
    return av_buffer_create(NULL, 0, NULL, NULL, 0);
}

/* NVDEC's AVCodecContext.hw_frames_ctx is such a pool, and applications give that to the buffer source. */
START_TEST(a_pool_without_memory_is_not_drawn_from)
{
    static const char *const filters[] = { SHARPFIN "sharpen=1", SHARPFIN "passthrough=1" };
    AVFrame *input = frame_generate("size=40x28");
    Graph graph = { .link_pool = av_hwframe_ctx_alloc(shared_device()) };
    AVHWFramesContext *frames = (AVHWFramesContext *)graph.link_pool->data;
    AVBufferPool *empty = frames->pool = av_buffer_pool_init(0, allocate_nothing);

    frames->format = AV_PIX_FMT_CUDA;
    frames->sw_format = input->format;
    frames->width = input->width;
    frames->height = input->height;
    assert_ok(av_hwframe_ctx_init(graph.link_pool));
    assert_ok(graph_open(&graph, filters[_i], input));
    assert_graph_gives(&graph, input, filters[_i]);
    graph_close(&graph);

    /* With no border to add, pad_cuda shares the link's pool, and must pass the frame on. */
    AVFrame *uploaded, *output = av_frame_alloc();
    assert_ok(graph_open(&graph, "pad_cuda=40:28", input));
    assert_ok(frame_upload(&uploaded, input, graph.pool, graph.layout));
    assert_ok(graph_filter_on_device(&graph, uploaded, output));
    ck_assert_ptr_eq(output->data[0], uploaded->data[0]);
    av_frame_free(&uploaded);
    av_frame_free(&output);
    graph_close(&graph);
    av_buffer_unref(&graph.link_pool);
    av_buffer_pool_uninit(&empty);
    av_frame_free(&input);
}
END_TEST

void add_option_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "options");

    tcase_add_loop_test(tcase, sizes_follow_their_expressions, 0, 2 * FF_ARRAY_ELEMS(size_cases));
    tcase_add_test(tcase, default_sizes);
    tcase_add_loop_test(tcase, sizes_equal_those_of_scale, 0, 64);
    add_loop_over(tcase, defaults_and_aliases_mean_what_they_say, synonyms);
    add_loop_over(tcase, ordered_dither_moves_samples_by_less_than_a_code, both_resizers);
    tcase_add_loop_test(tcase, dither_leaves_whole_codes_alone, 0, format_count());
    add_loop_over(tcase, commands_take_effect_on_the_next_frame, commanded_filters);
    add_loop_over(tcase, a_refused_command_changes_nothing, commanded_filters);
    add_loop_over(tcase, output_depends_on_the_frame_alone, both_filters);
    add_loop_over(tcase, a_change_of_tags_is_converted_to_the_first_ones, both_resizers);
    add_loop_over(tcase, range_and_matrix_follow_what_the_next_filter_asks, both_resizers);
    add_loop_over(tcase, passthrough_hands_on_only_what_needs_no_work, passthrough_cases);
    add_loop_over(tcase, a_frame_of_another_pool_is_not_handed_on, both_resizers);
    tcase_add_loop_test(tcase, a_pool_without_memory_is_not_drawn_from, 0, 2);
}
