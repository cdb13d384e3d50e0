/*
 * Memory stays flat over many frames and rebuilds, and a steady frame costs nothing but launches.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include <string.h>

#include "tests/streams/streams.h"

#define REBUILDS 1000
#define FRAMES   10000
#define WARM_UP  10

typedef struct Usage {
    HeapUse heap;
    int64_t device_objects, device_objects_created;
    EmulatorCounters counters;
} Usage;

/* A GPU's free memory moves with every other process on it, so the driver's calls are counted instead. */
static CudaFunctions driver;
static int64_t created, destroyed;

static CUresult CUDAAPI counted_allocate(CUdeviceptr *address, size_t size)
{
    created++;
    return driver.cuMemAlloc(address, size);
}

static CUresult CUDAAPI counted_free(CUdeviceptr address)
{
    destroyed++;
    return driver.cuMemFree(address);
}

static CUresult CUDAAPI counted_load(CUmodule *module, const void *image)
{
    created++;
    return driver.cuModuleLoadData(module, image);
}

static CUresult CUDAAPI counted_unload(CUmodule module)
{
    destroyed++;
    return driver.cuModuleUnload(module);
}

static void tap_driver(void)
{
    CudaFunctions *cu = cuda_of(shared_device())->internal->cuda_dl;

    if (cu->cuMemAlloc == counted_allocate)
        return;
    driver = *cu;
    cu->cuMemAlloc = counted_allocate;
    cu->cuMemFree = counted_free;
    cu->cuModuleLoadData = counted_load;
    cu->cuModuleUnload = counted_unload;
}

static Usage measure(void)
{
    const EmulatorControl *emulator = emulator_control();

    return (Usage){ heap_use(), created - destroyed, created,
                    emulator ? emulator->counters() : (EmulatorCounters){ 0 } };
}

static void assert_flat(Usage before, Usage after)
{
    ck_assert_int_le(after.heap.blocks, before.heap.blocks);
    ck_assert_int_le(after.heap.bytes, before.heap.bytes);
    ck_assert_int_gt(before.device_objects, 0);
    ck_assert_int_eq(after.device_objects, before.device_objects);
    ck_assert_int_eq(after.counters.live_bytes, before.counters.live_bytes);
    ck_assert_int_eq(after.counters.live_objects, before.counters.live_objects);
}

static void assert_only_launches(Usage before, Usage after)
{
    ck_assert_int_eq(after.device_objects_created, before.device_objects_created);
    ck_assert_int_eq(after.counters.allocations, before.counters.allocations);
    ck_assert_int_eq(after.counters.copies, before.counters.copies);
    ck_assert_int_eq(after.counters.synchronisations, before.counters.synchronisations);
    ck_assert_int_eq(after.counters.module_loads, before.counters.module_loads);
}

/* No frame of delay: each output is there at once, with its input's timestamp. */
static void filter_next(Graph *graph, AVFrame *input, AVFrame *output, int64_t pts)
{
    av_frame_unref(output);
    input->pts = pts;
    assert_ok(graph_filter_on_device(graph, input, output));
    ck_assert_int_eq(output->pts, pts);
}

/** One input frame, and room for its output. */
typedef struct Feed {
    AVFrame *host, *input, *output;
} Feed;

static Feed feed_open(const char *description)
{
    AVFrame *host = frame_generate("%s", description);

    return (Feed){ host, upload(shared_device(), host, LAYOUT_CODED), av_frame_alloc() };
}

static void feed_close(Feed *feed, const char *filter)
{
    AVFrame *expected = filter_alone(filter, feed->host);

    assert_holds(feed->output, expected);
    av_frame_free(&expected);
    av_frame_free(&feed->host);
    av_frame_free(&feed->input);
    av_frame_free(&feed->output);
}

/* Each filter's plainest use gets the full count, and the others a tenth. */
static int rounds_for(int filter, int rounds)
{
    return WARM_UP + (filter < 2 ? rounds : rounds / 10);
}

START_TEST(rebuilds_leak_nothing)
{
    Feed feed = feed_open("size=8x2");
    Usage before = { 0 };

    for (int i = 0; i < rounds_for(_i, REBUILDS); i++) {
        Graph graph = { .layout = LAYOUT_CODED };

        if (i == WARM_UP)
            before = measure();
        assert_ok(graph_open(&graph, filters[_i], feed.host));
        filter_next(&graph, feed.input, feed.output, i);
        graph_close(&graph);
    }
    assert_flat(before, measure());
    feed_close(&feed, filters[_i]);
}
END_TEST

START_TEST(steady_frames_cost_only_launches)
{
    Feed feed = feed_open("size=8x2");
    Graph graph = { .layout = LAYOUT_CODED };
    int frames = rounds_for(_i, FRAMES);
    Usage before = { 0 }, after;

    assert_ok(graph_open(&graph, filters[_i], feed.host));
    for (int i = 0; i < frames; i++) {
        if (i == WARM_UP)
            before = measure();
        filter_next(&graph, feed.input, feed.output, i);
    }
    after = measure();
    assert_flat(before, after);
    assert_only_launches(before, after);
    if (emulator_or_skip("counts of copies and synchronisations"))
        ck_assert_int_ge(after.counters.launches, before.counters.launches + frames - WARM_UP);
    graph_close(&graph);
    feed_close(&feed, filters[_i]);
}
END_TEST

/* Broadcasts switch between progressive and interlaced frames all day, and operators turn knobs. */
START_TEST(endless_changes_leak_nothing)
{
    Feed feeds[] = { feed_open("size=24x16"), feed_open("size=12x20:fields=tff") };
    Graph graph = { .layout = LAYOUT_CODED };
    Usage before = { 0 };
    char text[128];

    assert_ok(graph_open(&graph, filters[_i], feeds[0].host));
    for (int i = 0; i < WARM_UP + 100; i++) {
        if (i == WARM_UP)
            before = measure();
        snprintf(text, sizeof(text), "%g", (i + 1) / 64.0);
        assert_ok(
            avfilter_graph_send_command(graph.graph, "all", "sharpen", text, NULL, 0, AVFILTER_CMD_FLAG_ONE));
        filter_next(&graph, feeds[i % 2].input, feeds[i % 2].output, i);
    }
    assert_flat(before, measure());
    graph_close(&graph);
    for (int i = 0; i < 2; i++) {
        snprintf(text, sizeof(text), "%s:sharpen=%g", filters[_i], (WARM_UP + 99 + i) / 64.0);
        feed_close(&feeds[i], text);
    }
}
END_TEST

/* Each starts with no sharpening. The first passes its frames through until then. */
static const char *const commanded[] = {
    "sharpfin_cuda=w=24:h=16",
    "sharpfin_cuda=w=16:h=10",
    "sharpfin_cuda=w=34:h=20:format=bgra",
    "sharpfin_cuda=w=20:h=20:fit=pad:rotate=90",
    "cunny_cuda=w=48:h=32:model=fast",
    "cunny_cuda=w=40:h=30:model=fast",
};

START_TEST(commands_cost_only_launches)
{
    static const char *const commands[][2] = { { "sharpen", "1" },
                                               { "threshold", "4" },
                                               { "strength", "0.5" },
                                               { "sharpen", "0" },
                                               { "sharpen", "2" } };
    const int has_strength = !!strstr(commanded[_i], "cunny");
    Feed feed = feed_open("size=24x16");
    Graph graph = { .layout = LAYOUT_CODED };
    Usage before;
    char filter[128];

    assert_ok(graph_open(&graph, commanded[_i], feed.host));
    filter_next(&graph, feed.input, feed.output, 0);
    before = measure();
    for (int i = 0; i < FF_ARRAY_ELEMS(commands); i++) {
        if (has_strength || strcmp(commands[i][0], "strength") != 0)
            assert_ok(avfilter_process_command(graph.source->outputs[0]->dst, commands[i][0], commands[i][1],
                                               NULL, 0, 0));
        filter_next(&graph, feed.input, feed.output, i + 1);
    }
    assert_only_launches(before, measure());
    graph_close(&graph);
    snprintf(filter, sizeof(filter), "%s:sharpen=2:threshold=4%s", commanded[_i],
             has_strength ? ":strength=0.5" : "");
    feed_close(&feed, filter);
}
END_TEST

START_TEST(hdr_metadata_that_always_changes_costs_only_launches)
{
    static const char *const sources[] = {
        "dolby=polynomial:scene_max=2500",
        "dolby=mmr:seed=2:scene_max=3300:scene_average=900",
        "dolby=mmr:seed=3:max_cll=600",
        "dolby=polynomial:seed=4:scene_max=2100",
    };
    const char *filter =
        _i ? "cunny_cuda=w=16:h=8:model=fast:format=nv12" : "sharpfin_cuda=w=6:h=2:format=nv12";
    Feed feeds[FF_ARRAY_ELEMS(sources)];
    Graph graph = { .layout = LAYOUT_CODED };
    AVFrame *output = av_frame_alloc();
    Usage before;

    for (int i = 0; i < FF_ARRAY_ELEMS(sources); i++) {
        char description[160];

        snprintf(description, sizeof(description),
                 "format=p010:size=8x4:matrix=bt2020nc:transfer=smpte2084:%s", sources[i]);
        feeds[i] = feed_open(description);
    }
    assert_ok(graph_open(&graph, filter, feeds[0].host));
    filter_next(&graph, feeds[0].input, output, 0);
    before = measure();
    for (int i = 1; i < FF_ARRAY_ELEMS(sources); i++)
        filter_next(&graph, feeds[i].input, output, i);
    assert_only_launches(before, measure());
    av_frame_free(&output);
    for (int i = 0; i < FF_ARRAY_ELEMS(sources); i++) {
        filter_next(&graph, feeds[i].input, feeds[i].output, i + 9);
        feed_close(&feeds[i], filter);
    }
    graph_close(&graph);
}
END_TEST

START_TEST(a_moving_crop_costs_no_device_allocation)
{
    Feed feed = feed_open("size=64x48");
    Graph graph = { .layout = LAYOUT_CODED };
    Usage before = { 0 };

    assert_ok(graph_open(&graph, filters[_i], feed.host));
    for (int i = 0; i < 40; i++) {
        /* The first four have each parity of the corner. */
        const int x = i < 4 ? i % 2 : i * 7 % 41, y = i < 4 ? i / 2 : i * 5 % 33;

        if (i == 4)
            before = measure();
        feed.input->crop_left = feed.host->crop_left = x;
        feed.input->crop_right = feed.host->crop_right = 40 - x;
        feed.input->crop_top = feed.host->crop_top = y;
        feed.input->crop_bottom = feed.host->crop_bottom = 32 - y;
        filter_next(&graph, feed.input, feed.output, i);
    }
    ck_assert_int_eq(measure().device_objects_created, before.device_objects_created);
    graph_close(&graph);
    feed_close(&feed, filters[_i]);
}
END_TEST

void add_soak_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "soak");

    tcase_set_tags(tests, "soak");
    tcase_add_checked_fixture(tests, tap_driver, NULL);
    tcase_add_loop_test(tests, rebuilds_leak_nothing, 0, NB_FILTERS);
    tcase_add_loop_test(tests, steady_frames_cost_only_launches, 0, NB_FILTERS);
    tcase_add_loop_test(tests, endless_changes_leak_nothing, 0, NB_FILTERS);
    add_loop_over(tests, commands_cost_only_launches, commanded);
    tcase_add_loop_test(tests, hdr_metadata_that_always_changes_costs_only_launches, 0, 2);
    tcase_add_loop_test(tests, a_moving_crop_costs_no_device_allocation, 0, NB_FILTERS);
}
