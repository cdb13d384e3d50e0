/*
 * What the planner decides, without a device: the steps as text, and that every launch fits every card.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/gpu/lower.h"
#include "tests/harness/cards.h"
#include "tests/harness/description.h"
#include "tests/harness/random.h"
#include "tests/harness/suite.h"

static const SharpfinCard cards[] = { CARD_GTX_1060, CARD_T4, CARD_H100 };

static SharpfinPicture picture(enum AVPixelFormat format, int w, int h)
{
    const int rgb = ff_sharpfin_is_rgb(format);

    return (SharpfinPicture){ .format = format,
                              .rect = { 0, 0, w, h },
                              .range = rgb ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG,
                              .matrix = rgb ? AVCOL_SPC_RGB : AVCOL_SPC_BT709,
                              .primaries = AVCOL_PRI_BT709,
                              .transfer = AVCOL_TRC_BT709,
                              .siting = AVCHROMA_LOC_LEFT };
}

static SharpfinRequest with_defaults(SharpfinPicture src, SharpfinPicture dst)
{
    return (SharpfinRequest){ src, dst, dst.rect.w, dst.rect.h,
                              .settings = { .resampling = { .antialias = 1, .param = 0.5f },
                                            .light = SHARPFIN_LIGHT_AUTO,
                                            .halo_guard = 1,
                                            .dither = SHARPFIN_DITHER_AUTO } };
}

/* From 640x360 to w by h. The other keys set the request's fields of about the same name. */
static SharpfinRequest described(const AVDictionary *keys)
{
    const char *in = description_text(keys, "in", "nv12");
    const int w = (int)description_number(keys, "w", 640);
    SharpfinRequest request = with_defaults(picture(av_get_pix_fmt(in), 640, 360),
                                            picture(av_get_pix_fmt(description_text(keys, "out", in)), w,
                                                    (int)description_number(keys, "h", w * 9 / 16.0)));

    request.turn.transpose = request.turn.hflip = (int)description_number(keys, "turn", 0);
    request.fields = (int)description_number(keys, "fields", SHARPFIN_FIELDS_NONE);
    request.settings.light = (int)description_number(keys, "light", SHARPFIN_LIGHT_AUTO);
    request.flattens = (int)description_number(keys, "flattens", 0);
    request.doublings = (int)description_number(keys, "doublings", 0);
    request.network_planes = (int)description_number(keys, "network_planes", 1);
    request.dst.rect.y = (int)description_number(keys, "bars", 0);
    request.height += 2 * request.dst.rect.y;
    request.src.matrix = description_tag(keys, "matrix", av_color_space_from_name, request.src.matrix);
    request.tone_curve = (int)description_number(keys, "tone_curve", SHARPFIN_TONE_NONE);
    if (request.tone_curve)
        request.src.transfer = AVCOL_TRC_SMPTE2084;
    return request;
}

static const char *const lists[][2] = {
    { "w=320", "resample: Y 320x180 from in0 to out0; UV 160x90 from in1 to out1\n" },
    { "w=320:light=1:out=yuv420p", "resample: Y 320x180 from in0 to out0, linear; U 160x90 from in1 to out1; "
                                   "V 160x90 from in1 to out2\n" },
    { "w=320:fields=1", "resample in fields: Y 320x180 from in0 to out0; UV 160x90 from in1 to out1\n" },
    { "w=320:in=rgba", "resample: RGBA 320x180 from in0 to out0, linear, premultiplied\n" },
    { "w=1280:in=yuv420p:out=p016", "resample precisely: Y 1280x720 from in0 to out0; U 640x360 from in1 to "
                                    "tmp0; V 640x360 from in2 to tmp1\n"
                                    "pixel: UV 640x360 from tmp0 tmp1 to out1\n" },
    { "in=p010:out=nv12",
      "pixel: Y 640x360 from in0 to out0, dithered; UV 320x180 from in1 to out1, dithered\n" },
    { "sharpens=1", "pixel: Y 640x360 from in0 to out0, sharpened; UV 320x180 from in1 to out1\n" },
    { "w=320:sharpens=1", "resample: Y 320x180 from in0 to tmp0; UV 160x90 from in1 to out1\n"
                          "pixel: Y 320x180 from tmp0 to out0, sharpened\n" },
    { "w=320:out=bgr0:sharpens=1", "resample: Y 320x180 from in0 to tmp0; UV 320x180 from in1 to tmp1\n"
                                   "pixel: BGR 320x180 from tmp0 tmp1 to out0, mixed, sharpened\n" },
    { "w=320:matrix=bt470bg",
      "resample: Y 320x180 from in0 in1 to out0, mixed; UV 160x90 from in1 to out1, mixed\n" },
    { "matrix=bt470bg:in=yuv420p",
      "resample: U 640x360 from in1 to tmp0; V 640x360 from in2 to tmp1\n"
      "pixel: Y 640x360 from in0 tmp0 tmp1 to out0, mixed; U 320x180 from in1 in2 to out1, mixed; "
      "V 320x180 from in1 in2 to out2, mixed\n" },
    /* Mixing goes on the side with fewer pixels. */
    { "w=320:in=rgb0:out=yuv444p", "resample: RGB 320x180 from in0 to tmp0\n"
                                   "pixel: YUV 320x180 from tmp0 to out0 out1 out2, mixed\n" },
    { "w=320:in=rgb0:out=nv12",
      "resample: Y 320x180 from in0 to out0, mixed; UV 160x90 from in0 to out1, mixed\n" },
    { "w=1280:in=rgb0:out=nv12", "pixel: YUV 640x360 from in0 to tmp0 tmp1, mixed\n"
                                 "resample: Y 1280x720 from tmp0 to out0; UV 640x360 from tmp1 to out1\n" },
    { "w=180:h=320:turn=1",
      "resample: Y 180x320 from in0 to out0, rotated; UV 90x160 from in1 to out1, rotated\n" },
    /* A rotation moves the chroma siting, so chroma is resampled even at the same size. */
    { "w=360:h=640:turn=1",
      "resample: Y 360x640 from in0 to out0, rotated; UV 180x320 from in1 to out1, rotated\n" },
    { "w=360:h=640:turn=1:in=rgba", "pixel: RGBA 360x640 from in0 to out0, rotated\n" },
    { "w=320:bars=30", "resample: Y 320x180 from in0 to out0; UV 160x90 from in1 to out1; padding\n" },
    { "w=320:in=yuva420p",
      "pixel: YA 640x360 from in0 in3 to tmp0, paired; UVA 320x180 from in1 in2 in3 to tmp1, paired\n"
      "resample: YA 320x180 from tmp0 to tmp2, premultiplied; UVA 160x90 from tmp1 to tmp3, premultiplied\n"
      "pixel: Y 320x180 from tmp2 to out0; U 160x90 from tmp3 to out1, filled; V 160x90 from tmp3 to out2, "
      "filled; "
      "A 320x180 from tmp2 to out3\n" },
    { "in=rgba:out=rgb0:flattens=1", "pixel: RGB 640x360 from in0 to out0, flattened\n" },
    { "fields=2", "deinterlace: Y 640x360 from in0 to out0; UV 320x180 from in1 to out1\n" },
    { "w=320:in=p010:out=nv12:tone_curve=1:bars=30",
      "resample: Y 320x180 from in0 to tmp0; UV 160x90 from in1 to tmp1\n"
      "color by spline: YUV 320x180 from tmp0 tmp1 to out0 out1, dithered; padding\n" },
    { "in=p010:tone_curve=2:sharpens=1", "color by bt2390: YUV 640x360 from in0 in1 to tmp0 out1\n"
                                         "pixel: Y 640x360 from tmp0 to out0, sharpened\n" },
    { "w=2560:in=p010:doublings=2", "network: Y 1280x720 from in0 to tmp0\n"
                                    "network: Y 2560x1440 from tmp0 to out0\n"
                                    "resample: UV 1280x720 from in1 to out1\n" },
    { "w=960:doublings=1:fields=3", "deinterlace: Y 640x360 from in0 to tmp0; UV 320x180 from in1 to tmp1\n"
                                    "network: Y 1280x720 from tmp0 to tmp2\n"
                                    "resample: Y 960x540 from tmp2 to out0; UV 480x270 from tmp1 to out1\n" },
    { "w=1280:in=rgba:doublings=1:network_planes=3",
      "pixel: R 640x360 from in0 to tmp0, bled; G 640x360 from in0 to tmp1, bled; B 640x360 from in0 to "
      "tmp2, bled\n"
      "network: RGB 1280x720 from tmp0 tmp1 tmp2 to tmp3 tmp4 tmp5\n"
      "resample: A 1280x720 from in0 to tmp6\n"
      "pixel: RGBA 1280x720 from tmp3 tmp4 tmp5 tmp6 to out0\n" },
};

START_TEST(steps_read_as_expected)
{
    AVDictionary *keys = description_parse(lists[_i][0]);
    const SharpfinRequest request = described(keys);
    SharpfinSteps steps;
    AVBPrint text;

    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    assert_ok(ff_sharpfin_steps_plan(&steps, &request, (int)description_number(keys, "sharpens", 0), NULL));
    ff_sharpfin_steps_describe(&steps, &text);
    ff_sharpfin_steps_free(&steps);
    av_dict_free(&keys);
    ck_assert_str_eq(text.str, lists[_i][1]);
}
END_TEST

typedef struct Needs {
    int shared_bytes, grid_rows;
    unsigned table_bytes;
} Needs;

/* The most that any launch needs. The pixel kernel's lowering asserts that its own counts fit. */
static int lower(Needs *needs, const SharpfinRequest *request, int sharpens, const SharpfinCard *card)
{
    const SharpfinValues values = { .sharpen = 1, .sigma = 4 };
    SharpfinTables tables = { 0 };
    SharpfinSteps steps;
    int ret = ff_sharpfin_steps_plan(&steps, request, sharpens, NULL);
    const SharpfinBinding binding = { &steps, &values, card };

    *needs = (Needs){ 0 };
    for (int i = 0; i < steps.nb_steps && ret >= 0; i++) {
        SharpfinResampleLaunch launch = { 0 };

        if (steps.steps[i].kind == SHARPFIN_STEP_RESAMPLE)
            ret = ff_sharpfin_lower_resample(&launch, &tables, &steps, &steps.steps[i], card, NULL);
        else if (steps.steps[i].kind == SHARPFIN_STEP_PIXEL)
            launch.size = ff_sharpfin_lower_pixel(&(SharpfinPixelArgs){ 0 }, &binding, &steps.steps[i]);
        *needs = (Needs){ FFMAX(needs->shared_bytes, launch.size.shared_bytes),
                          FFMAX(needs->grid_rows, launch.size.grid[1]), tables.size };
    }
    ff_sharpfin_steps_free(&steps);
    ff_sharpfin_tables_free(&tables);
    return ret;
}

static const enum AVPixelFormat formats[] = { AV_PIX_FMT_NV12, AV_PIX_FMT_YUVA420P, AV_PIX_FMT_P016,
                                              AV_PIX_FMT_YUV444P16, AV_PIX_FMT_RGBA };
#define NB_FORMATS ((int)FF_ARRAY_ELEMS(formats))

/* Split operands, two lights, alpha, a change of matrix and the widest blur all take shared memory. */
START_TEST(the_greediest_jobs_fit_every_card)
{
    static const int sides[][2] = { { 3, 700 }, { 300, 300 }, { 700, 690 }, { 1500, 200 }, { 2000, 3 } };
    const enum AVPixelFormat in = formats[_i % NB_FORMATS], out = formats[_i / NB_FORMATS];
    AVLFG random;
    Needs needs;

    av_lfg_init(&random, _i);
    for (int i = 0; i < 2 * FF_ARRAY_ELEMS(sides); i++) {
        const int *x = sides[i / 2], *y = i % 2 ? x : random_choice(&random, sides);
        const SharpfinCard *card = i % 2 ? &cards[0] : &random_choice(&random, cards);
        SharpfinRequest request = with_defaults(picture(in, x[0], y[0]), picture(out, x[1], y[1]));

        request.dst.matrix = ff_sharpfin_is_rgb(out) ? AVCOL_SPC_RGB : AVCOL_SPC_SMPTE170M;
        request.settings.light = SHARPFIN_LIGHT_LINEAR;
        request.settings.halo_guard = 0;
        assert_ok(lower(&needs, &request, 1, card));
        ck_assert_int_le(needs.shared_bytes, card->max_shared_bytes);
        ck_assert_int_le(needs.grid_rows, 65535);
    }
}
END_TEST

/* Whatever is combined, the planner's counts fit and some module has the readers. */
START_TEST(every_mixture_of_features_has_launches)
{
    static const char *const names[] = { "nv12",      "yuv420p",   "yuva420p", "p010",
                                         "yuv444p16", "yuv422p10", "rgb0",     "bgra" };
    static const int widths[] = { 160, 640, 1280 };
    char text[256];
    AVLFG random;
    Needs needs;

    av_lfg_init(&random, _i);
    snprintf(text, sizeof(text), "in=%s:out=%s:w=%d", names[_i % 8], names[_i / 8 % 8],
             random_choice(&random, widths));
    AVDictionary *keys = description_parse(text);
    for (const char *const *key =
             (const char *const[]){ "turn", "fields", "light", "flattens", "doublings", "tone_curve", NULL };
         *key; key++)
        av_dict_set_int(&keys, *key, random_between(&random, 0, 1), 0);

    SharpfinRequest request = described(keys);
    request.network_planes = 1 + 2 * random_between(&random, 0, 1);
    if (request.doublings)
        request.fields = request.settings.light = 0;
    if (!ff_sharpfin_is_rgb(request.src.format) && random_between(&random, 0, 1))
        request.src.matrix = AVCOL_SPC_BT2020_NCL;
    test_describe("case %d: %s", _i, text);
    assert_ok(lower(&needs, &request, random_between(&random, 0, 1), &cards[2]));
    av_dict_free(&keys);
}
END_TEST

START_TEST(a_format_that_no_module_reads_is_an_error)
{
    const SharpfinRequest request =
        with_defaults(picture(AV_PIX_FMT_RGBA64, 64, 36), picture(AV_PIX_FMT_RGB0, 32, 18));
    Needs needs;

    ck_assert_int_eq(lower(&needs, &request, 0, &cards[2]), AVERROR_PATCHWELCOME);
    ck_assert_int_eq(log_count(AV_LOG_ERROR, "rgba64"), 1);
}
END_TEST

/* With one block at a time, a multiprocessor idles while that one loads. */
START_TEST(common_jobs_leave_room_for_two_blocks)
{
    static const SharpfinCard l4 = CARD_L4;
    static const int heights[][2] = {
        { 2160, 1080 }, { 1080, 720 }, { 1080, 480 }, { 720, 1080 }, { 1080, 2160 }
    };
    const SharpfinCard *card = _i % 2 ? &l4 : &cards[1];
    const int *h = heights[_i / 4];
    SharpfinRequest request = with_defaults(picture(AV_PIX_FMT_NV12, h[0] * 16 / 9, h[0]),
                                            picture(AV_PIX_FMT_NV12, h[1] * 16 / 9, h[1]));
    Needs needs;

    if (_i % 4 >= 2)
        request.settings.resampling.kernel = SHARPFIN_KERNEL_LANCZOS;
    else if (h[0] > h[1])
        request.settings.light = SHARPFIN_LIGHT_LINEAR;
    assert_ok(lower(&needs, &request, 0, card));
    ck_assert_int_le(2 * (needs.shared_bytes + 1024), card->multiprocessor_shared_bytes);
}
END_TEST

START_TEST(tables_grow_with_the_sides_and_not_the_area)
{
    Needs needs[2];

    for (int i = 0; i < 2; i++) {
        const int side = i ? 10007 : 1009;
        const SharpfinRequest request = with_defaults(picture(AV_PIX_FMT_NV12, side, side),
                                                      picture(AV_PIX_FMT_NV12, side * 5 / 7, side * 5 / 7));

        assert_ok(lower(&needs[i], &request, 0, &cards[_i]));
    }
    ck_assert_uint_le(needs[1].table_bytes, 15 * (uintmax_t)needs[0].table_bytes);
}
END_TEST

START_TEST(sharpening_adds_no_tables)
{
    const SharpfinRequest request =
        with_defaults(picture(formats[_i], 1000, 700), picture(formats[_i], 640, 360));
    SharpfinTables tables = {};
    unsigned sizes[2];

    for (int sharpens = 0; sharpens < 2; sharpens++) {
        SharpfinResampleLaunch launch;
        SharpfinSteps steps;

        assert_ok(ff_sharpfin_steps_plan(&steps, &request, sharpens, nullptr));
        for (const SharpfinStep *step = steps.steps; step < steps.steps + steps.nb_steps; step++)
            if (step->kind == SHARPFIN_STEP_RESAMPLE)
                assert_ok(ff_sharpfin_lower_resample(&launch, &tables, &steps, step, &cards[2], nullptr));
        ff_sharpfin_steps_free(&steps);
        sizes[sharpens] = tables.size;
    }
    ff_sharpfin_tables_free(&tables);
    ck_assert_uint_gt(sizes[0], 0);
    ck_assert_uint_eq(sizes[1], sizes[0]);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("plan");
    TCase *tests = suite_add_case(suite, "plan");

    add_loop_over(tests, steps_read_as_expected, lists);
    tcase_add_loop_test(tests, the_greediest_jobs_fit_every_card, 0, NB_FORMATS * NB_FORMATS);
    tcase_add_loop_test(tests, every_mixture_of_features_has_launches, 0, 8 * 8 * 8);
    tcase_add_test(tests, a_format_that_no_module_reads_is_an_error);
    tcase_add_loop_test(tests, common_jobs_leave_room_for_two_blocks, 0, 5 * 4);
    add_loop_over(tests, tables_grow_with_the_sides_and_not_the_area, cards);
    add_loop_over(tests, sharpening_adds_no_tables, formats);
    return suite_run(suite);
}
