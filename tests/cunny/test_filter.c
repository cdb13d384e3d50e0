/*
 * Holds cunny_cuda to the float64 reference, over networks, sizes, formats and options.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include <string.h>

#include "libavutil/lfg.h"

#include "tests/cunny/fixture.h"
#include "tests/harness/accuracy.h"
#include "tests/harness/graph.h"
#include "tests/harness/suite.h"
#include "tests/reference/upscale.h"

#define TEXT_SIZE 256

static void assert_accurate(const AVFrame *out, const CunnyModel *model, const AVFrame *in,
                            const char *options)
{
    Picture *expected = reference_upscale_with(model, in, options);
    const char *fault = accuracy_check(
        out, expected, accuracy_bound(PATH_NETWORK, expected->depth, strstr(options, "sharpen=1") != 0));

    ck_assert_msg(!fault, "%dx%d, %d layers, %s: %s", in->width, in->height, model->nb_layers, options,
                  fault);
    picture_free(&expected);
}

/* Frees the fixture. */
static void check_fixture(Fixture *fixture, unsigned seed, const char *frame, const char *options)
{
    AVFrame *in = frame_generate("pattern=scene:seed=%u:%s", seed, frame), *out = NULL;
    char filter[TEXT_SIZE];

    snprintf(filter, sizeof(filter), "cunny_cuda=model=%s:dither=none:%s", fixture->path, options);
    assert_ok(filter_once(filter, in, seed % LAYOUT_COUNT, &out));
    assert_accurate(out, &fixture->model, in, options);
    fixture_free(fixture);
    av_frame_free(&in);
    av_frame_free(&out);
}

static void check_network(const char *widths, unsigned seed, const char *frame, const char *options)
{
    Fixture fixture;

    test_describe("widths %s, seed %u, %s, %s", widths, seed, frame, options);
    fixture_create(&fixture, widths, seed % DIALECT_COUNT, seed);
    check_fixture(&fixture, seed, frame, options);
}

/* Every kernel, in one launch and in several, across a strip's border. */
static const char *const networks[] = {
    "1,4",
    "1,8,8,4",
    "1,12,12,8",
    "1,16,16,16,16,16",
    "3,12,12,12,12",
    "3,12,12,12,12,12,12,12,12",
    "1,24,24,24,24,24",
    "3,20,24",
    "1,32,32,32,32,32",
    "3,32,32,32,32,32,32,32,32,32",
    "1,40,48,36",
    "3,64,64,64,64,64,64",
    "1,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8",
};

START_TEST(every_width_and_depth)
{
    check_network(networks[_i], _i, networks[_i][0] == '1' ? "size=135x9" : "size=135x9:format=bgr0",
                  "passes=1");
}
END_TEST

/* Trained first layers have steep steps like these, which magnify rounding of samples, weights or biases. */
START_TEST(steep_first_layer)
{
    static const char *const frames[] = { "format=nv12", "format=p010", "format=bgr0" };
    char frame[TEXT_SIZE];
    Fixture fixture;

    fixture_create(&fixture, _i < 2 ? "1,16" : "3,16", DIALECT_GLSL, 1);
    for (int o = 0; o < 16; o++) {
        CunnyLayer *layer = fixture.model.layers;
        layer->weights[o][0][1][1] = 400.1f;
        layer->bias[o] = -25.01f * (float)o - 0.6f;
    }
    fixture_rewrite(&fixture);
    snprintf(frame, sizeof(frame), "pattern=noise:size=64x32:%s", frames[_i]);
    check_fixture(&fixture, 1, frame, "strength=2");
}
END_TEST

/* Large weights that cancel: two channels are nearly the same, and the next layer wants their difference. */
START_TEST(cancelling_hidden_layer)
{
    Fixture fixture;
    CunnyLayer *layers = fixture.model.layers;

    fixture_create(&fixture, _i ? "1,32,32" : "1,16,16", DIALECT_GLSL, 1);
    memcpy(layers[0].weights[1], layers[0].weights[0], sizeof(*layers->weights));
    layers[0].bias[1] = layers[0].bias[0];
    for (int o = 0; o < layers[1].outputs; o++) {
        layers[1].weights[o][0][1][1] += 0.25f;
        layers[1].weights[o][0][0][1] = 200;
        layers[1].weights[o][1][2][1] = -200;
    }
    fixture_rewrite(&fixture);
    check_fixture(&fixture, 1, "pattern=bars:size=64x16", "strength=2");
}
END_TEST

START_TEST(random_networks_and_sizes)
{
    char widths[TEXT_SIZE] = "1", frame[TEXT_SIZE];
    unsigned widest, depth, width;
    AVLFG random;

    av_lfg_init(&random, _i);
    widest = 1 + av_lfg_get(&random) % (_i % 4 ? 4 : 10);
    depth = 1 + av_lfg_get(&random) % 7;
    for (unsigned i = 0; i < depth; i++)
        sprintf(widths + strlen(widths), ",%u", 4 + 4 * (av_lfg_get(&random) % widest));
    width = 1 + av_lfg_get(&random) % 260;
    snprintf(frame, sizeof(frame), "pattern=noise:format=%s:size=%ux%u", _i % 3 ? "nv12" : "p010", width,
             1 + av_lfg_get(&random) % (1 + 1500 * test_effort() / (width + 30)));
    check_network(widths, _i, frame, "passes=1");
}
END_TEST

/* The picture's edge falls on every pixel of a tile, on each side of a strip's end. */
START_TEST(every_width_of_picture)
{
    const int width = _i < 8 ? _i + 1 : _i < 20 ? 50 + _i : 102 + _i;
    char frame[TEXT_SIZE];

    snprintf(frame, sizeof(frame), "pattern=noise:size=%dx%d", width, 1 + _i % 3);
    check_network("1,8,8,8", 1, frame, "passes=1");
    check_network("1,16,16,16", 1, frame, "passes=1");
}
END_TEST

static const struct {
    const char *widths, *frame, *options;
} whole_frames[] = {
    { "1,8,8", "format=yuv420p:size=33x21", "w=50:h=31" },
    { "1,8,8", "size=32x20", "w=96:h=60" },
    { "1,8,8", "size=17x11", "w=68:h=44" },
    { "1,8,8", "size=32x20", "w=32:h=40:kernel=bicubic" },
    { "1,8,8", "size=32x20", "w=24:h=16:passes=1:kernel=lanczos" },
    { "1,8,8", "size=32x20", "w=24:h=16" },
    { "1,8,8", "size=32x20", "passes=2" },
    { "1,8,8", "size=32x20", "passes=0" },
    { "1,8,8", "size=32x20", "strength=0" },
    { "1,8,8", "size=32x20", "strength=2" },
    { "1,8,8", "size=32x20", "sharpen=1" },
    { "1,8,8", "size=32x20:fields=tff", "passes=1" },
    { "1,8,8", "size=32x20:fields=tff", "interl=0" },
    { "1,8,8", "size=41x27", "crop_x=3:crop_y=5:crop_w=31:crop_h=17" },
    { "1,8,8", "size=41x27:crop=3,1,2,4", "w=72:h=44" },
    { "1,8,8", "size=32x20:siting=topleft", "out_chroma_loc=center" },
    { "1,8,8", "size=32x20", "format=p010le" },
    { "1,8,8", "size=32x20:range=pc", "format=p010le" },
    { "1,8,8", "size=32x20:range=pc", "out_range=tv" },
    { "1,8,8", "size=32x20:matrix=bt470bg", "out_color_matrix=bt709" },
    { "1,8,8", "size=32x20", "format=bgr0" },
    { "1,8,8", "format=p010:size=32x20", "format=nv12" },
    { "1,8,8", "format=p010:size=32x20", "w=48:h=30" },
    { "1,8,8", "format=p016:size=32x20", "passes=1" },
    { "1,8,8", "format=yuv444p:size=33x21", "format=nv12" },
    { "1,8,8", "format=yuva420p:size=32x20", "passes=1" },
    { "1,8,8", "format=bgr0:size=33x21", "passes=1" },
    { "1,8,8", "format=rgba:size=33x21", "w=50:h=31" },
    { "1,8,8", "format=bgr0:size=32x20", "format=nv12" },
    { "3,8,8", "size=33x21", "passes=1" },
    { "3,8,8", "format=p010:size=32x20", "w=96:h=60" },
    { "3,8,8", "format=bgra:size=41x27", "crop_x=3:crop_y=5:crop_w=31:crop_h=17:w=50:h=30" },
    { "3,8,8", "format=rgb0:size=32x20", "format=yuv420p" },
    { "1,8,8", "format=yuva420p:size=41x27:pattern=bars:range=pc", "crop_x=2:crop_y=4" },
    { "1,8,8", "format=rgba:size=70x33:pattern=noise", "passes=1" },
    { "3,8,8", "format=bgra:size=70x33:pattern=noise", "crop_x=3:crop_y=5" },
    { "3,8,8", "format=rgb0:size=1x1", "passes=2" },
};

START_TEST(whole_frame)
{
    check_network(whole_frames[_i].widths, _i, whole_frames[_i].frame, whole_frames[_i].options);
}
END_TEST

static const struct {
    const char *format, *widths;
    unsigned unused_bits;
} padded_samples[] = {
    { "p010", "1,8", 0x003f },
    { "p010", "3,8", 0x003f },
    { "yuv420p10", "1,8", 0xfc00 },
    { "yuv444p10", "3,8", 0xfc00 },
};

START_TEST(unused_bits_are_ignored)
{
    AVFrame *in = frame_generate("pattern=scene:size=34x10:format=%s", padded_samples[_i].format);
    AVFrame *clean = NULL, *dirty = NULL;
    char filter[TEXT_SIZE];
    Fixture fixture;
    AVLFG random;

    fixture_create(&fixture, padded_samples[_i].widths, DIALECT_GLSL, 1);
    snprintf(filter, sizeof(filter), "cunny_cuda=model=%s", fixture.path);
    assert_ok(filter_once(filter, in, LAYOUT_POOL, &clean));
    av_lfg_init(&random, _i);
    for (int y = 0; y < in->height; y++)
        for (int x = 0; x < in->width; x++)
            ((uint16_t *)(in->data[0] + (ptrdiff_t)y * in->linesize[0]))[x] |=
                av_lfg_get(&random) & padded_samples[_i].unused_bits;
    assert_ok(filter_once(filter, in, LAYOUT_POOL, &dirty));
    ck_assert(frames_equal(clean, dirty));
    fixture_free(&fixture);
    av_frame_free(&in);
    av_frame_free(&clean);
    av_frame_free(&dirty);
}
END_TEST

static const char *const built_in[] = { "fast", "balanced", "best" };

START_TEST(built_in_model)
{
    AVFrame *in = frame_generate("pattern=scene:size=70x20"), *out = NULL;
    char filter[TEXT_SIZE], path[TEXT_SIZE];
    CunnyModel model;

    snprintf(filter, sizeof(filter), _i == 1 ? "cunny_cuda" : "cunny_cuda=model=%s", built_in[_i]);
    snprintf(path, sizeof(path), "%s/models/%s.glsl", getenv("srcdir") ? getenv("srcdir") : ".",
             built_in[_i]);
    assert_ok(ff_cunny_model_load(&model, path, NULL));
    assert_ok(filter_once(filter, in, LAYOUT_CODED, &out));
    assert_accurate(out, &model, in, "chroma=network");
    ff_cunny_model_free(&model);
    av_frame_free(&in);
    av_frame_free(&out);
}
END_TEST

/* One graph, whose scratch and plans must follow its frames and its commands. */
START_TEST(running_graph_follows_changes)
{
    static const char *const frames[] = {
        "size=40x24", "size=20x12", "size=50x30", "size=40x24:fields=tff", "size=20x12:format=p010",
        "size=40x24"
    };
    AVFrame *in = frame_generate("%s", frames[0]), *out = NULL;
    char filter[TEXT_SIZE], options[TEXT_SIZE], strength[16];
    Graph graph = { 0 };
    Fixture fixture;

    fixture_create(&fixture, "1,40,40,40,40,40", DIALECT_GLSL, 1);
    snprintf(filter, sizeof(filter), "cunny_cuda=w=80:h=48:dither=none:model=%s", fixture.path);
    assert_ok(graph_open(&graph, filter, in));
    for (size_t i = 0; i < FF_ARRAY_ELEMS(frames); i++) {
        av_frame_free(&in);
        in = frame_generate("pattern=scene:%s", frames[i]);
        snprintf(strength, sizeof(strength), "%g", 1.5 - 0.25 * (double)i);
        snprintf(options, sizeof(options), "w=80:h=48:format=nv12:strength=%s", strength);
        assert_ok(avfilter_graph_send_command(graph.graph, "cunny_cuda", "strength", strength, NULL, 0, 0));
        assert_ok(graph_filter(&graph, in, &out));
        assert_accurate(out, &fixture.model, in, options);
        av_frame_free(&out);
    }
    graph_close(&graph);
    fixture_free(&fixture);
    av_frame_free(&in);
}
END_TEST

static const struct {
    const char *filter, *frame, *reason;
} skips[] = {
    { "cunny_cuda=passes=0", "size=16x8", "passes is 0" },
    { "cunny_cuda=19:9", "size=16x8", "less than 1.2 times" },
    { "cunny_cuda=interl=1", "size=16x8:fields=bff", "keeps the fields apart" },
    { "cunny_cuda=64:4", "size=8200x2", "too large" },
};

START_TEST(skipping_is_logged_once)
{
    AVFrame *in = frame_generate("%s", skips[_i].frame), *out = NULL;
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, skips[_i].filter, in));
    for (int i = 0; i < 2; i++) {
        assert_ok(graph_filter(&graph, in, &out));
        av_frame_free(&out);
    }
    ck_assert_int_eq(log_count(AV_LOG_INFO, "without the network"), 1);
    ck_assert_int_eq(log_count(AV_LOG_INFO, skips[_i].reason), 1);
    graph_close(&graph);
    av_frame_free(&in);
}
END_TEST

static const struct {
    const char *filter, *cause;
} refusals[] = {
    { "cunny_cuda=model=bets", "'bets' cannot be read: No such file" },
    { "cunny_cuda=model=/", "'/' is a folder" },
    { "cunny_cuda=model=/dev/zero", "not a regular file" },
    { "cunny_cuda=passes=2", "16800x8 picture, which is too large" },
};

START_TEST(refusal_names_its_cause)
{
    AVFrame *in = frame_generate("size=4200x2"), *out = NULL;

    ck_assert_int_lt(filter_once(refusals[_i].filter, in, LAYOUT_POOL, &out), 0);
    ck_assert_msg(log_count(AV_LOG_ERROR, refusals[_i].cause) == 1, "%s", log_text(AV_LOG_ERROR));
    av_frame_free(&in);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("cunny_cuda");
    TCase *kernels = suite_add_case(suite, "kernels"), *sizes = suite_add_case(suite, "sizes");
    TCase *frames = suite_add_case(suite, "frames");

    add_loop_over(kernels, every_width_and_depth, networks);
    tcase_add_loop_test(kernels, steep_first_layer, 0, 3);
    tcase_add_loop_test(kernels, cancelling_hidden_layer, 0, 2);
    tcase_add_loop_test(sizes, random_networks_and_sizes, 0, 24 * test_effort());
    tcase_add_loop_test(sizes, every_width_of_picture, 0, 32);
    add_loop_over(frames, whole_frame, whole_frames);
    add_loop_over(frames, unused_bits_are_ignored, padded_samples);
    add_loop_over(frames, built_in_model, built_in);
    tcase_add_test(frames, running_graph_follows_changes);
    add_loop_over(frames, skipping_is_logged_once, skips);
    add_loop_over(frames, refusal_names_its_cause, refusals);
    return suite_run(suite);
}
