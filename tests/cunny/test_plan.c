/*
 * Launch plans: their limits at full size, and the pixels of a picture cut into regions.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdlib.h>

#include "libavutil/lfg.h"

#include "libavfilter/cunny/upscaler.h"

#include "tests/cunny/fixture.h"
#include "tests/harness/accuracy.h"
#include "tests/harness/cards.h"
#include "tests/harness/device.h"
#include "tests/harness/suite.h"
#include "tests/reference/network.h"

static const SharpfinCard cards[] = { CARD_H100, CARD_L4, CARD_T4, CARD_GTX_1060 };

/* Planning needs no weights. */
static void plan_uniform(CunnyPlan *plan, int planes, int channels, int nb_layers, int width, int height,
                         const SharpfinCard *card)
{
    CunnyModel model = { .planes = planes, .nb_layers = nb_layers };

    for (int i = 0; i < nb_layers; i++)
        model.layers[i].inputs = i ? channels : planes;
    assert_ok(ff_cunny_plan(plan, &model, width, height, card, CUNNY_MAX_SCRATCH));
}

START_TEST(up_to_4x16_is_one_launch_that_fills_the_card)
{
    for (int channels = 4; channels <= 16; channels += 4)
        for (int nb_layers = 2; nb_layers <= 6; nb_layers++)
            for (int planes = 1; planes <= 3; planes += 2) {
                CunnyPlan plan;

                plan_uniform(&plan, planes, channels, nb_layers, 1920, 1080, &cards[_i]);
                ck_assert_int_eq(plan.nb_launches, 1);
                ck_assert_int_eq(plan.nb_buffers, 0);
                ck_assert_int_ge(plan.launches->size.grid[0] * plan.launches->size.grid[1],
                                 cards[_i].multiprocessors * 3 / 4);
                ff_cunny_plan_free(&plan);
            }
}
END_TEST

START_TEST(largest_pictures_stay_within_limits)
{
    const SharpfinCard *card = &cards[_i % FF_ARRAY_ELEMS(cards)];
    const int width = _i % 3 ? 8192 : 1, height = _i % 5 ? 8000 : 1;
    int64_t pixels = 0;
    CunnyPlan plan;

    plan_uniform(&plan, _i % 7 < 4 ? 1 : 3, 4 + _i / 4 * 4, _i % 11 ? CUNNY_MAX_LAYERS : 3, width, height,
                 card);
    ck_assert_uint_le(plan.nb_buffers * plan.buffer_size, 256 << 20);
    for (int i = 0; i < plan.nb_launches; i++) {
        const CunnyLaunch *launch = &plan.launches[i];
        const CunnyRect *rect = &launch->params.rect;

        ck_assert(launch->size.shared_bytes <= card->max_shared_bytes && launch->size.threads <= 1024);
        ck_assert(launch->writes < 0 || launch->writes != launch->reads);
        if (launch->writes < 0)
            pixels += (int64_t)(rect->right - rect->left) * (rect->bottom - rect->top);
    }
    ck_assert_int_eq(pixels, (int64_t)width * height);
    ff_cunny_plan_free(&plan);
}
END_TEST

/* Two multiprocessors at 1 GHz do 256 G multiply-adds a second, and the kernel reaches over a quarter of
 * that. */
START_TEST(no_launch_comes_near_the_watchdog_of_a_display)
{
    static const SharpfinCard smallest = { 2, 64 << 10, 48 << 10, 52 };
    const int channels = 8 << _i % 4, nb_layers = _i < 4 ? 6 : CUNNY_MAX_LAYERS;
    CunnyPlan plan;

    plan_uniform(&plan, 1, channels, nb_layers, 8192, 4320, &smallest);
    for (int i = 0; i < plan.nb_launches; i++) {
        const CunnyParams *p = &plan.launches[i].params;
        const double pixels = (double)(p->rect.right - p->rect.left) * (p->rect.bottom - p->rect.top);

        ck_assert_double_lt(pixels * p->hidden_layers * 9 * channels * channels / 64e9, 0.2);
    }
    ff_cunny_plan_free(&plan);
}
END_TEST

/* The limit on scratch cuts only huge pictures, so this lowers it and goes to the doubler directly. */
START_TEST(regions_meet_without_a_seam)
{
    enum {
        WIDTH = 90,
        HEIGHT = 50,
        SIZE = WIDTH * HEIGHT
    };
    uint8_t in[SIZE], out[4 * SIZE];
    double picture[SIZE], *expected;
    SharpfinDevice device = { 0 };
    CunnyDoubler doubler = { 0 };
    SharpfinScratch source = { 0 }, destination = { 0 };
    Fixture fixture;
    AVLFG random;

    av_lfg_init(&random, _i);
    for (int i = 0; i < SIZE; i++)
        picture[i] = (in[i] = (uint8_t)av_lfg_get(&random)) / 255.0;
    fixture_create(&fixture, _i ? "1,28,4,4,4,4,4,28" : "1,28,4,4,28", DIALECT_GLSL, 1);
    expected = reference_run_model(&fixture.model, picture, WIDTH, HEIGHT, 1);

    assert_ok(ff_sharpfin_device_init(&device, NULL, shared_device()));
    assert_ok(ff_sharpfin_device_enter(&device));
    assert_ok(ff_sharpfin_scratch_upload(&device, &source, in, sizeof(in)));
    assert_ok(ff_sharpfin_scratch_reserve(&device, &destination, sizeof(out)));
    const CunnyDoubling doubling = {
        .width = WIDTH,
        .height = HEIGHT,
        .source = { { source.data }, { WIDTH }, .step = 1, .bytes = 1, .peak = 255 },
        .destination = { { destination.data }, { 2 * WIDTH }, .step = 1, .bytes = 1, .peak = 255 },
        .strength = 1,
        .max_scratch = (1 + _i) * (size_t)SIZE * 20
    };
    assert_ok(ff_cunny_double(&doubler, &device, &fixture.model, &doubling));
    ck_assert_int_eq(doubler.plans->nb_buffers, 1 + _i);
    ck_assert_uint_le(doubler.features.size, doubling.max_scratch);
    ck_assert_int_gt(doubler.plans->launches[doubler.plans->nb_launches - 1].params.rect.left, 0);
    ck_assert_int_gt(doubler.plans->launches[doubler.plans->nb_launches - 1].params.rect.top, 0);
    ck_assert_int_eq(device.cu->cuStreamSynchronize(device.hwctx->stream), CUDA_SUCCESS);
    ck_assert_int_eq(device.cu->cuMemcpyDtoH(out, destination.data, sizeof(out)), CUDA_SUCCESS);
    for (int i = 0; i < 4 * SIZE; i++)
        ck_assert_double_eq_tol(out[i], 255 * expected[i], accuracy_bound(PATH_NETWORK, 8, 0).worst);

    ff_cunny_doubler_free(&doubler, &device);
    ff_sharpfin_scratch_free(&device, &source);
    ff_sharpfin_scratch_free(&device, &destination);
    assert_ok(ff_sharpfin_device_leave(&device, 0));
    ff_sharpfin_device_uninit(&device);
    fixture_free(&fixture);
    free(expected);
}
END_TEST

static const struct {
    int in_w, in_h, out_w, out_h, doublings;
} ratios[] = {
    { 1920, 1080, 3840, 2160, 1 }, { 960, 540, 3840, 2160, 2 },  { 1280, 720, 1920, 1080, 1 },
    { 100, 100, 119, 119, 0 },     { 100, 100, 50, 120, 1 },     { 100, 100, 279, 279, 1 },
    { 100, 100, 280, 100, 2 },     { 5000, 100, 16000, 320, 1 },
};

START_TEST(doublings_follow_the_ratio_and_a_skip_is_logged)
{
    SharpfinRequest request = { .src.rect = { 0, 0, ratios[_i].in_w, ratios[_i].in_h },
                                .dst.rect = { 0, 0, ratios[_i].out_w, ratios[_i].out_h } };
    CunnyUpscaler upscaler = { .main.model.graph.scale = 2, .passes = CUNNY_PASSES_AUTO };

    assert_ok(ff_cunny_choose_doublings(&upscaler, &request, NULL));
    ck_assert_int_eq(request.doublings, ratios[_i].doublings);
    ck_assert_int_eq(log_count(AV_LOG_INFO, ""), !request.doublings);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("network plans");
    TCase *tests = suite_add_case(suite, "plans");

    tcase_add_loop_test(tests, up_to_4x16_is_one_launch_that_fills_the_card, 0, FF_ARRAY_ELEMS(cards) - 1);
    tcase_add_loop_test(tests, largest_pictures_stay_within_limits, 0, CUNNY_MAX_CHANNELS);
    tcase_add_loop_test(tests, no_launch_comes_near_the_watchdog_of_a_display, 0, 8);
    tcase_add_loop_test(tests, regions_meet_without_a_seam, 0, 2);
    add_loop_over(tests, doublings_follow_the_ratio_and_a_skip_is_logged, ratios);
    return suite_run(suite);
}
