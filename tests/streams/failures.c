/*
 * Fails each driver call and each host allocation in turn: an error or the right frame, and no leak.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/streams/streams.h"

#define NB_INPUTS 2
#define NB_FRAMES 5

/* A first plan, its reuse, a new plan, its reuse, and the first again. */
static const int order[NB_FRAMES] = { 0, 0, 1, 1, 0 };

/* With the shared filters, these reach every allocation, module and launch. */
static const char *const more_filters[] = {
    "sharpfin_cuda=w=24:h=16:sharpen=1",
    "sharpfin_cuda=w=24:h=16:format=rgba,cunny_cuda=w=48:h=32:model=fast:passes=1",
    /* By way of software frames. */
    "sharpfin_cuda=w=12:h=8:fit=crop,hflip,sharpfin_cuda=w=8:h=8:fit=pad:rotate=90",
};
#define NB_SCENARIOS (NB_FILTERS + FF_ARRAY_ELEMS(more_filters))

typedef struct Saboteur {
    void (*arm)(int64_t n);
    const char *(*fired)(void);
} Saboteur;

typedef struct Scenario {
    const char *filter;
    AVFrame *hosts[NB_INPUTS], *inputs[NB_INPUTS], *expected[NB_INPUTS];
} Scenario;

static int64_t live_device_objects(void)
{
    return emulator_control() ? emulator_control()->counters().live_objects : 0;
}

static void assert_no_context_left_current(void)
{
    CUcontext context;

    ck_assert_int_eq(cuda_of(shared_device())->internal->cuda_dl->cuCtxGetCurrent(&context), CUDA_SUCCESS);
    assert_ok(context ? AVERROR_BUG : 0);
}

/**
 * Open a graph, feed it even after an error, and close it, with the n-th call failing.
 *
 * @return the number of errors, or -1 if there were fewer than n calls
 */
static int run_with_failure(const Scenario *scenario, Saboteur saboteur, int n)
{
    int64_t blocks = heap_use().blocks, objects = live_device_objects();
    Graph graph = { .layout = LAYOUT_CODED };
    AVFrame *outputs[NB_FRAMES];
    int opened, errors;
    const char *failed;

    for (int i = 0; i < NB_FRAMES; i++)
        outputs[i] = av_frame_alloc();
    log_capture();
    test_describe("%s, failing call %d", scenario->filter, n);
    saboteur.arm(n);
    opened = graph_open(&graph, scenario->filter, scenario->hosts[0]) >= 0;
    errors = !opened;
    for (int i = 0; opened && i < NB_FRAMES; i++)
        errors += graph_filter_on_device(&graph, scenario->inputs[order[i]], outputs[i]) < 0;
    graph_close(&graph);
    failed = saboteur.fired();
    saboteur.arm(0);

    test_describe("%s, failing call %d, %s", scenario->filter, n, failed ? failed : "which never came");
    assert_ok(errors <= !!failed ? 0 : AVERROR_BUG);
    if (errors && !strncmp(failed, "cu", 2))
        assert_ok(*log_text(AV_LOG_ERROR) ? 0 : AVERROR_BUG);
    for (int i = 0; i < NB_FRAMES; i++) {
        if (outputs[i]->buf[0])
            assert_holds(outputs[i], scenario->expected[order[i]]);
        av_frame_free(&outputs[i]);
    }
    assert_no_context_left_current();
    assert_ok(heap_use().blocks == blocks ? 0 : AVERROR(ENOMEM));
    assert_ok(live_device_objects() == objects ? 0 : AVERROR(ENOMEM));
    return failed ? errors : -1;
}

static void fail_in_turn(int index, Saboteur saboteur)
{
    const char *filter = index < NB_FILTERS ? filters[index] : more_filters[index - NB_FILTERS];
    Scenario scenario = { filter, { frame_generate("size=24x16"), frame_generate("size=14x18") } };
    int total = 0, errors;

    for (int i = 0; i < NB_INPUTS; i++) {
        scenario.inputs[i] = upload(shared_device(), scenario.hosts[i], LAYOUT_CODED);
        scenario.expected[i] = filter_alone(filter, scenario.hosts[i]);
    }
    for (int n = 1; (errors = run_with_failure(&scenario, saboteur, n)) >= 0; n++)
        total += errors;
    ck_assert_int_gt(total, NB_FRAMES);
    for (int i = 0; i < NB_INPUTS; i++) {
        av_frame_free(&scenario.hosts[i]);
        av_frame_free(&scenario.inputs[i]);
        av_frame_free(&scenario.expected[i]);
    }
}

START_TEST(each_driver_call_fails_cleanly)
{
    const EmulatorControl *emulator = emulator_or_skip("failing driver calls");

    if (emulator)
        fail_in_turn(_i, (Saboteur){ emulator->fail_call, emulator->failed_call });
}
END_TEST

START_TEST(each_host_allocation_fails_cleanly)
{
    fail_in_turn(_i, (Saboteur){ heap_fail_allocation, heap_failed_allocation });
}
END_TEST

void add_failure_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "failures");

    tcase_add_loop_test(tests, each_driver_call_fails_cleanly, 0, NB_SCENARIOS);
    tcase_add_loop_test(tests, each_host_allocation_fails_cleanly, 0, NB_SCENARIOS);
}
