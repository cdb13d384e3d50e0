/*
 * The filters in many threads, on a second device and on a stream of the application's own.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <pthread.h>
#include <stdlib.h>

#include "tests/streams/streams.h"

#define THREADS 8

typedef struct Worker {
    pthread_t thread;
    pthread_barrier_t *start;
    AVBufferRef *device;
    const char *filter;
    AVFrame *input, *output;
    int result;
} Worker;

static void *work(void *argument)
{
    Worker *worker = argument;

    pthread_barrier_wait(worker->start);
    for (int build = 0; build < 3 && worker->result >= 0; build++) {
        Graph graph = { .device = worker->device };

        worker->result = graph_open(&graph, worker->filter, worker->input);
        for (int i = 0; i < 3 && worker->result >= 0; i++) {
            av_frame_free(&worker->output);
            worker->result = graph_filter(&graph, worker->input, &worker->output);
        }
        graph_close(&graph);
    }
    return NULL;
}

static AVBufferRef *open_device(const char *index)
{
    AVBufferRef *device;

    assert_ok(av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_CUDA, index, NULL, 0));
    return device;
}

/* This runs first, so that the threads also meet in whatever is set up once for the process. */
START_TEST(eight_graphs_run_at_once)
{
    AVBufferRef *devices[] = { open_device("0"), open_device("0") };
    Worker workers[THREADS];
    pthread_barrier_t start;

    av_log_set_callback(av_log_default_callback);
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (Worker){ .start = &start,
                               .device = devices[i % 4 == 3],
                               .filter = filters[i % NB_FILTERS],
                               .input = frame_generate("size=%dx16:seed=%d", 24 + 2 * i, i) };
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (Worker *worker = workers; worker < workers + THREADS; worker++) {
        AVFrame *expected = filter_alone(worker->filter, worker->input);

        assert_ok(worker->result);
        ck_assert(frames_equal(worker->output, expected));
        av_frame_free(&expected);
        av_frame_free(&worker->input);
        av_frame_free(&worker->output);
    }
    pthread_barrier_destroy(&start);
    av_buffer_unref(&devices[0]);
    av_buffer_unref(&devices[1]);
}
END_TEST

static int64_t default_stream_work(void)
{
    return emulator_control() ? emulator_control()->counters().default_stream_work : 0;
}

/** Check each filter on this device against the shared one; return how much it put on the default stream. */
static int64_t check_filters_on(AVBufferRef *device)
{
    AVFrame *input = frame_generate("size=24x16");
    int64_t work_done = 0;

    for (int i = 0; i < NB_FILTERS; i++) {
        AVFrame *expected = filter_alone(filters[i], input), *actual;
        Graph graph = { .device = device };

        test_describe("%s", filters[i]);
        work_done -= default_stream_work();
        assert_ok(graph_open(&graph, filters[i], input));
        assert_ok(graph_filter(&graph, input, &actual));
        graph_close(&graph);
        work_done += default_stream_work();
        ck_assert(frames_equal(actual, expected));
        av_frame_free(&actual);
        av_frame_free(&expected);
    }
    av_frame_free(&input);
    return work_done;
}

START_TEST(a_second_device_works)
{
    AVBufferRef *device;
    int count;

    ck_assert_int_eq(cuda_of(shared_device())->internal->cuda_dl->cuDeviceGetCount(&count), CUDA_SUCCESS);
    if (count < 2) {
        ck_assert_ptr_null(emulator_or_skip("a second device, on a machine with one GPU"));
        return;
    }
    device = open_device("1");
    check_filters_on(device);
    av_buffer_unref(&device);
}
END_TEST

/* A non-blocking stream does not wait for the default one, so all work must go to it. */
START_TEST(all_work_goes_to_the_applications_stream)
{
    AVBufferRef *device = open_device("0");
    AVCUDADeviceContext *cuda = cuda_of(device);
    CudaFunctions *cu = cuda->internal->cuda_dl;
    CUcontext popped;

    ck_assert(!cu->cuCtxPushCurrent(cuda->cuda_ctx) &&
              !cu->cuStreamCreate(&cuda->stream, CU_STREAM_NON_BLOCKING) && !cu->cuCtxPopCurrent(&popped));
    ck_assert_int_eq(check_filters_on(device), 0);
    ck_assert(!cu->cuCtxPushCurrent(cuda->cuda_ctx) && !cu->cuStreamDestroy(cuda->stream) &&
              !cu->cuCtxPopCurrent(&popped));
    av_buffer_unref(&device);
}
END_TEST

START_TEST(a_frame_from_another_context_is_refused)
{
    AVBufferRef *other = open_device("0");
    AVFrame *host = frame_generate("size=24x16"), *output = av_frame_alloc();
    AVFrame *stray = upload(other, host, LAYOUT_POOL);
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, filters[_i], host));
    ck_assert_int_lt(graph_filter_on_device(&graph, stray, output), 0);
    ck_assert_int_eq(log_count(AV_LOG_ERROR, "device"), 1);
    graph_close(&graph);
    av_frame_free(&host);
    av_frame_free(&output);
    av_frame_free(&stray);
    av_buffer_unref(&other);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("devices");
    TCase *tests = suite_add_case(suite, "devices");

    setenv("CUDA_EMULATOR_DEVICES", "2", 1);
    tcase_add_test(tests, eight_graphs_run_at_once);
    tcase_add_test(tests, a_second_device_works);
    tcase_add_test(tests, all_work_goes_to_the_applications_stream);
    tcase_add_loop_test(tests, a_frame_from_another_context_is_refused, 0, 2);
    return suite_run(suite);
}
