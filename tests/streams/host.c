/*
 * Software frames in and out: each crosses between host and device no more often than it must.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"

#include "tests/streams/streams.h"

/** graph_open() for a source of software frames, in a graph that is given no device. */
static void open_for_software(Graph *graph, const char *filter, const AVFrame *host)
{
    char *text = av_asprintf("buffer@in=video_size=%dx%d:pix_fmt=%s:time_base=1/25:sar=1,%s,buffersink@out",
                             host->width, host->height, av_get_pix_fmt_name(host->format), filter);

    *graph = (Graph){ .graph = avfilter_graph_alloc(), .nb_sinks = 1 };
    assert_ok(avfilter_graph_parse_ptr(graph->graph, text, NULL, NULL, NULL));
    assert_ok(avfilter_graph_config(graph->graph, NULL));
    graph->source = avfilter_graph_get_filter(graph->graph, "buffer@in");
    graph->sinks[0] = avfilter_graph_get_filter(graph->graph, "buffersink@out");
    av_free(text);
}

static const struct {
    int input_is_cuda;
    const char *sink;
    int output_is_cuda, crossings;
} chains[] = {
    { 1, LIKE_NVENC, 1, 0 },    { 0, LIKE_NVENC, 1, 1 },
    { 0, "format=cuda", 1, 1 }, { 0, "sharpfin_cuda," LIKE_NVENC, 1, 1 },
    { 1, "null", 1, 0 },        { 1, "format=nv12|yuv444p", 0, 1 },
    { 0, "null", 0, 2 },        { 0, "format=nv12|yuv444p", 0, 2 },
};

/* The last changes nothing. */
static const char *const scalers[] = { "sharpfin_cuda=w=17:h=11", "cunny_cuda=w=42:h=26:model=fast",
                                       "sharpfin_cuda=w=iw" };

START_TEST(frames_cross_only_when_they_must)
{
    const int chain = _i / FF_ARRAY_ELEMS(scalers), scaler = _i % FF_ARRAY_ELEMS(scalers), nb_planes = 2;
    const int crossings = scaler == 2 && chains[chain].crossings == 2 ? 0 : chains[chain].crossings;
    const EmulatorControl *emulator = emulator_or_skip("counts of copies and synchronisations");
    AVFrame *host = frame_generate("size=21x13"), *expected = filter_alone(scalers[scaler], host);
    AVFrame *output = av_frame_alloc();
    AVFrame *input =
        chains[chain].input_is_cuda ? upload(shared_device(), host, LAYOUT_CODED) : av_frame_clone(host);
    char *filter = av_asprintf("%s,%s", scalers[scaler], chains[chain].sink);
    EmulatorCounters before = { 0 };
    Graph graph = { .layout = LAYOUT_CODED };

    test_describe("%s", filter);
    if (chains[chain].input_is_cuda)
        assert_ok(graph_open(&graph, filter, host));
    else
        open_for_software(&graph, filter, host);
    for (int i = 0; i < 2; i++) {
        av_frame_unref(output);
        if (emulator)
            before = emulator->counters();
        assert_ok(graph_filter_on_device(&graph, input, output));
    }
    if (emulator) {
        ck_assert_int_eq(emulator->counters().copies - before.copies, crossings * nb_planes);
        ck_assert_int_eq(emulator->counters().synchronisations - before.synchronisations, crossings > 0);
        ck_assert_int_eq(emulator->counters().allocations, before.allocations);
    }
    ck_assert_int_eq(log_count(AV_LOG_INFO, "software frames"), crossings);
    ck_assert_int_eq(output->format == AV_PIX_FMT_CUDA, chains[chain].output_is_cuda);
    assert_holds(output, expected);
    graph_close(&graph);
    av_frame_free(&host);
    av_frame_free(&input);
    av_frame_free(&output);
    av_frame_free(&expected);
    av_free(filter);
}
END_TEST

/*
 * Queued inputs let each download overlap the next frame. The outputs are more than get page-locked memory,
 * and outlive their graph. Every third input is of the output's size, and passes through the first filter.
 */
START_TEST(queued_software_frames_come_out_whole_and_in_order)
{
    constexpr int FRAME_COUNT = 40;
    AVFrame *inputs[FRAME_COUNT], *outputs[FRAME_COUNT];
    Graph graph;

    for (int i = 0; i < FRAME_COUNT; i++) {
        inputs[i] = frame_generate("size=%s:seed=%d:sar=1", i % 3 == 2 ? "16x8" : "32x16", i);
        inputs[i]->pts = i;
    }
    const char *filter = _i ? "cunny_cuda=w=64:h=32:model=fast" : "sharpfin_cuda=w=16:h=8";
    open_for_software(&graph, filter, inputs[0]);
    for (int i = 0; i < FRAME_COUNT; i++)
        assert_ok(av_buffersrc_write_frame(graph.source, inputs[i]));
    assert_ok(av_buffersrc_write_frame(graph.source, nullptr));
    for (int i = 0; i < FRAME_COUNT; i++)
        assert_ok(av_buffersink_get_frame(graph.sinks[0], outputs[i] = av_frame_alloc()));
    graph_close(&graph);

    for (int i = 0; i < FRAME_COUNT; i++) {
        AVFrame *expected = filter_alone(filter, inputs[i]);

        ck_assert_int_eq(outputs[i]->pts, i);
        assert_holds(outputs[i], expected);
        av_frame_free(&expected);
        av_frame_free(&inputs[i]);
        av_frame_free(&outputs[i]);
    }
}
END_TEST

/* NVDEC gives nv12, and the software decoder that takes over gives yuv420p. */
START_TEST(a_stream_may_change_between_cuda_and_software_frames)
{
    AVFrame *hosts[] = { frame_generate("size=21x13"), frame_generate("size=21x13:format=yuv420p:seed=2") };
    AVFrame *inputs[] = { upload(shared_device(), hosts[0], LAYOUT_CODED), av_frame_clone(hosts[1]) };
    char *filter = av_asprintf("%s," LIKE_NVENC, scalers[_i]),
         *to_nv12 = av_asprintf("%s:format=nv12", scalers[_i]);
    AVFrame *expected[] = { filter_alone(to_nv12, hosts[0]), filter_alone(to_nv12, hosts[1]) };
    AVFrame *output = av_frame_alloc();
    Graph graph = { .layout = LAYOUT_CODED };

    assert_ok(graph_open(&graph, filter, hosts[0]));
    for (int i = 0; i < 6; i++) {
        if (i == 3) {
            graph_close(&graph);
            open_for_software(&graph, filter, hosts[1]);
        }
        assert_ok(graph_filter_on_device(&graph, inputs[i > 3 || i % 2], output));
        assert_holds(output, expected[i > 3 || i % 2]);
        av_frame_unref(output);
    }
    graph_close(&graph);
    for (int i = 0; i < 2; i++) {
        av_frame_free(&hosts[i]);
        av_frame_free(&inputs[i]);
        av_frame_free(&expected[i]);
    }
    av_frame_free(&output);
    av_free(filter);
    av_free(to_nv12);
}
END_TEST

/* A software frame's format, and that of the CUDA frames that NVENC is sent. */
static const char *const encoder_formats[][2] = {
    { "yuv420p", "nv12" },       { "yuva420p", "nv12" },
    { "yuv420p10le", "p010le" }, { "yuv422p10le", "yuv444p16le" },
    { "yuv444p", "yuv444p" },    { "bgra", "bgra" },
};

START_TEST(an_encoder_gets_a_format_that_it_takes_on_one_device)
{
    AVFrame *host = frame_generate("size=8x8:format=%s", encoder_formats[_i][0]);
    AVBufferRef *pools[2];

    for (int i = 0; i < 2; i++) {
        Graph graph;

        /* A rebuilt graph is held to the first one's kind of frame. */
        open_for_software(&graph, i ? "sharpfin_cuda,format=cuda" : "sharpfin_cuda," LIKE_NVENC, host);
        pools[i] = av_buffer_ref(av_buffersink_get_hw_frames_ctx(graph.sinks[0]));
        ck_assert_str_eq(av_get_pix_fmt_name(((AVHWFramesContext *)pools[i]->data)->sw_format),
                         encoder_formats[_i][1]);
        graph_close(&graph);
    }
    ck_assert_ptr_eq(((AVHWFramesContext *)pools[0]->data)->device_ctx,
                     ((AVHWFramesContext *)pools[1]->data)->device_ctx);
    av_buffer_unref(&pools[0]);
    av_buffer_unref(&pools[1]);
    av_frame_free(&host);
}
END_TEST

/* The input is shared, so a launch copies it before the blend. */
START_TEST(an_overlay_keeps_the_video_on_the_device)
{
    const EmulatorControl *emulator = emulator_or_skip("counts of copies and launches");
    AVFrame *host = frame_generate("size=40x28"), *output = av_frame_alloc();
    AVFrame *input = upload(shared_device(), host, LAYOUT_POOL);
    EmulatorCounters before = {};
    Graph graph = {};

    assert_ok(graph_open(
        &graph, "null[video];color=red@0.5:s=8x8:d=0.04,format=rgba[logo];[video][logo]sharpfin_overlay_cuda",
        host));
    for (input->pts = 0; input->pts < 3; input->pts++) {
        av_frame_unref(output);
        if (emulator)
            before = emulator->counters();
        assert_ok(graph_filter_on_device(&graph, input, output));
    }
    if (emulator) {
        ck_assert_int_eq(emulator->counters().copies, before.copies);
        ck_assert_int_eq(emulator->counters().synchronisations, before.synchronisations);
        ck_assert_int_eq(emulator->counters().allocations, before.allocations);
        ck_assert_int_eq(emulator->counters().launches - before.launches, 2);
    }
    ck_assert_int_eq(output->format, AV_PIX_FMT_CUDA);
    assert_holds(input, host);
    graph_close(&graph);
    av_frame_free(&output);
    av_frame_free(&input);
    av_frame_free(&host);
}
END_TEST

void add_host_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "host");

    tcase_add_loop_test(tests, frames_cross_only_when_they_must, 0,
                        FF_ARRAY_ELEMS(chains) * FF_ARRAY_ELEMS(scalers));
    tcase_add_loop_test(tests, queued_software_frames_come_out_whole_and_in_order, 0, 2);
    tcase_add_test(tests, an_overlay_keeps_the_video_on_the_device);
    add_loop_over(tests, a_stream_may_change_between_cuda_and_software_frames, scalers);
    add_loop_over(tests, an_encoder_gets_a_format_that_it_takes_on_one_device, encoder_formats);
}
