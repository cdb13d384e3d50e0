/*
 * A sink that takes frames as NVENC does: by data[0] and one pitch, late, from at most 64 buffers.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>

#include "libavfilter/buffersink.h"
#include "libavutil/pixdesc.h"

#include "tests/streams/streams.h"

#define MAX_REGISTERED 64
#define LOOKAHEAD      8
#define FRAMES         (MAX_REGISTERED + 2 * LOOKAHEAD)
#define NB_INPUTS      3

static const char *const formats[] = { "nv12", "p010le", "yuv420p", "yuv444p", "yuv444p16le", "bgr0" };

/* The second passes some frames through. Sizes of 4n+2 give chroma planes an odd height. */
static const char *const scalers[] = {
    "sharpfin_cuda=w=18:h=14",
    "sharpfin_cuda=w=12:h=10",
    "sharpfin_cuda=w=17:h=13",
    "cunny_cuda=w=24:h=20:model=fast",
};

typedef struct Encoder {
    const AVHWFramesContext *pool;
    struct {
        const uint8_t *address;
        int pitch;
    } registered[MAX_REGISTERED];
    int nb_registered;
} Encoder;

/* A buffer's pitch is read once, when it is first seen. */
static int register_frame(Encoder *encoder, const AVFrame *frame)
{
    for (int i = 0; i < encoder->nb_registered; i++)
        if (encoder->registered[i].address == frame->data[0])
            return encoder->registered[i].pitch;
    ck_assert_int_lt(encoder->nb_registered, MAX_REGISTERED);
    encoder->registered[encoder->nb_registered].address = frame->data[0];
    return encoder->registered[encoder->nb_registered++].pitch = frame->linesize[0];
}

/* Planes follow each other at the pool's height; yuv420p is YV12, with V first and half the pitch. */
static void encode(Encoder *encoder, AVFrame *frame, const AVFrame *expected)
{
    const AVHWFramesContext *pool = (const AVHWFramesContext *)frame->hw_frames_ctx->data;
    int pitch = register_frame(encoder, frame), is_yv12 = pool->sw_format == AV_PIX_FMT_YUV420P;

    ck_assert_int_eq(pool->sw_format, encoder->pool->sw_format);
    ck_assert_int_eq(pitch % 4, 0);
    for (int i = 0; i < av_pix_fmt_count_planes(pool->sw_format); i++) {
        frame->data[i] = frame->data[0] + i * pitch * pool->height;
        frame->linesize[i] = is_yv12 && i ? pitch / 2 : pitch;
    }
    if (is_yv12) {
        frame->data[2] = frame->data[1];
        frame->data[1] = frame->data[2] + pitch / 2 * (pool->height / 2);
    }
    assert_holds(frame, expected);
}

START_TEST(frames_read_right_from_one_stable_pool)
{
    const char *format = formats[_i % FF_ARRAY_ELEMS(formats)];
    AVFrame *hosts[NB_INPUTS], *expected[NB_INPUTS], *queue[LOOKAHEAD] = { 0 };
    Graph graph = { .layout = LAYOUT_CODED };
    Encoder encoder = { 0 };
    char filter[128];

    snprintf(filter, sizeof(filter), "%s:format=%s", scalers[_i / FF_ARRAY_ELEMS(formats)], format);
    test_describe("%s", filter);
    for (int i = 0; i < NB_INPUTS; i++) {
        hosts[i] = frame_generate("format=%s:size=%s:seed=%d", format, i < 2 ? "12x10" : "8x6", i);
        expected[i] = filter_alone(filter, hosts[i]);
    }
    assert_ok(graph_open(&graph, filter, hosts[0]));
    encoder.pool = (const AVHWFramesContext *)av_buffersink_get_hw_frames_ctx(graph.sinks[0])->data;

    for (int i = 0; i < FRAMES + LOOKAHEAD; i++) {
        AVFrame **slot = &queue[i % LOOKAHEAD], *input;

        if (i >= LOOKAHEAD)
            encode(&encoder, *slot, expected[(i - LOOKAHEAD) % NB_INPUTS]);
        av_frame_free(slot);
        if (i >= FRAMES)
            continue;
        *slot = av_frame_alloc();
        assert_ok(frame_upload(&input, hosts[i % NB_INPUTS], graph.pool, graph.layout));
        assert_ok(graph_filter_on_device(&graph, input, *slot));
        av_frame_free(&input);
    }
    graph_close(&graph);
    for (int i = 0; i < NB_INPUTS; i++) {
        av_frame_free(&hosts[i]);
        av_frame_free(&expected[i]);
    }
}
END_TEST

void add_encoder_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "encoder");

    tcase_add_loop_test(tests, frames_read_right_from_one_stable_pool, 0,
                        FF_ARRAY_ELEMS(formats) * FF_ARRAY_ELEMS(scalers));
}
