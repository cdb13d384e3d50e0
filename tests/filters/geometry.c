/*
 * Turns and bars against known answers, without the reference.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "tests/filters/filters.h"

/* The sample of the source that these turns bring to x, y. */
static double turned_sample(const Plane *source, int quarters, int hflip, int vflip, int x, int y)
{
    int width = quarters % 2 ? source->y.count : source->x.count,
        height = quarters % 2 ? source->x.count : source->y.count;

    x = hflip ? width - 1 - x : x;
    y = vflip ? height - 1 - y : y;
    for (int i = 0; i < quarters; i++) { // a clockwise quarter turn made the bottom row the left column
        const int row = width - 1 - x;

        x = y;
        y = row;
        FFSWAP(int, width, height);
    }
    return SAMPLE(source, x, y);
}

static const struct {
    const char *source;
    int nb_exact; ///< components: chroma that is off centre has to be resampled
} exact_sources[] = {
    { "format=nv12:size=70x38:siting=center", 3 },
    { "format=p010:size=38x134:siting=center:layout=foreign", 3 },
    { "format=yuva420p:size=34x18:siting=center", 4 },
    { "format=yuv444p16:size=67x35:layout=misaligned", 3 },
    { "format=rgba:size=37x67", 4 },
    { "format=bgr0:size=1x5", 3 },
    { "format=yuv420p:size=133x35:layout=misaligned", 1 },
};

START_TEST(a_turn_alone_is_exact)
{
    const int quarters = _i % 4, hflip = _i / 4 % 2, vflip = _i / 8 % 2;
    const char *source = exact_sources[_i / 16].source;
    AVFrame *input = frame_generate("%s", source);
    AVFrame *output = run(text("%sw=iw:h=ih:rotate=%d:hflip=%d:vflip=%d", both_resizers[_i % 3 == 0],
                               90 * quarters, hflip, vflip),
                          source);
    Picture *before = picture_from_frame(input), *after = picture_from_frame(output);

    ck_assert_int_eq(after->width, quarters % 2 ? before->height : before->width);
    ck_assert_int_eq(after->height, quarters % 2 ? before->width : before->height);
    for (int c = 0; c < exact_sources[_i / 16].nb_exact; c++)
        for (int y = 0; y < after->planes[c].y.count; y++)
            for (int x = 0; x < after->planes[c].x.count; x++)
                if (SAMPLE(&after->planes[c], x, y) !=
                    turned_sample(&before->planes[c], quarters, hflip, vflip, x, y))
                    ck_abort_msg("%s # component %d differs at %d,%d", test_description(), c, x, y);
    picture_free(&before);
    picture_free(&after);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

/* Sources of 4:3, and the codes of their bars. The colours' are those of BT.601, BT.709 and BT.2408. */
static const struct {
    const char *options, *source;
    double codes[4];
} bar_cases[] = {
    { "", "format=nv12", { 16, 128, 128 } },
    { ":sharpen=2:kernel=lanczos", "format=yuv420p:range=pc", { 0, 128, 128 } },
    { ":background=red", "format=nv12:matrix=bt709", { 63, 102, 240 } },
    { ":background=red:sharpen=1", "format=yuv444p:matrix=bt470bg", { 81, 90, 240 } },
    { ":background=blue:format=nv12:dither=ordered", "format=p010:matrix=bt709", { 32, 240, 118 } },
    { ":background=white", "format=p016", { 60160, 32768, 32768 } },
    { ":background=white", "format=p010:hdr=pq", { 573, 512, 512 } },
    { "", "format=p010:hdr=hlg", { 64, 512, 512 } },
    { ":background=white:format=nv12", "format=p010:hdr=pq", { 235, 128, 128 } },
    { ":background=0x102030:format=bgr0", "format=nv12", { 16, 32, 48 } },
    { ":background=0x102030@0x40", "format=rgba", { 16, 32, 48, 64 } },
    { "", "format=yuva420p", { 16, 128, 128, 255 } },
    { ":interl=1", "format=nv12:fields=tff", { 16, 128, 128 } },
};

START_TEST(bars_are_flat_around_the_same_picture)
{
    const int is_pillarbox = _i % 2, left = is_pillarbox ? 14 : 0, top = is_pillarbox ? 0 : 12;
    const char *filter = both_filters[_i / 2 % 2], *options = bar_cases[_i / 4].options;
    AVFrame *input = frame_generate("size=40x30:pattern=scene:%s", bar_cases[_i / 4].source);
    Picture *plain = picture_from_run(text("%sw=64:h=48%s", filter, options), input);
    Picture *padded = picture_from_run(
        text("%sw=%d:h=%d:fit=pad%s", filter, 65 + 2 * left - !left, 48 + 2 * top, options), input);

    for (int c = 0; c < padded->nb_planes; c++) {
        const Plane *inside = &plain->planes[c], *whole = &padded->planes[c];

        for (int y = 0; y < whole->y.count; y++) {
            for (int x = 0; x < whole->x.count; x++) {
                const int column = x - left / (int)whole->x.step, row = y - top / (int)whole->y.step;
                const int is_bar =
                    column < 0 || column >= inside->x.count || row < 0 || row >= inside->y.count;
                const double wanted = is_bar ? bar_cases[_i / 4].codes[c] : SAMPLE(inside, column, row);

                // Sums are cut into tiles by the frame, so a sample inside may round the other way.
                if (fabs(SAMPLE(whole, x, y) - wanted) > !is_bar)
                    ck_abort_msg("%s # %g at %d,%d of component %d should be %g", test_description(),
                                 SAMPLE(whole, x, y), x, y, c, wanted);
            }
        }
    }
    picture_free(&plain);
    picture_free(&padded);
    av_frame_free(&input);
}
END_TEST

START_TEST(fit_crop_cuts_the_excess_evenly)
{
    static const char *const cases[][3] = {
        { "size=64x36", "w=48:h=48", "crop_x=14:crop_w=36" },
        { "size=40x60", "w=60:h=30", "crop_y=20:crop_h=20" },
        { "size=40x36:sar=2/1", "w=48:h=48", "crop_x=11:crop_w=18" },
        { "size=64x36", "w=48:h=48:rotate=90", "crop_y=14:crop_h=36" },
    };
    const char *const *c = cases[_i / 2], *filter = both_filters[_i % 2];

    assert_same_and_free(run(text("%s%s:fit=crop", filter, c[1]), c[0]),
                         run(text("%s%s:%s", filter, c[1], c[2]), c[0]));
}
END_TEST

void add_geometry_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "geometry");

    tcase_add_loop_test(tcase, a_turn_alone_is_exact, 0, 16 * FF_ARRAY_ELEMS(exact_sources));
    tcase_add_loop_test(tcase, bars_are_flat_around_the_same_picture, 0, 4 * FF_ARRAY_ELEMS(bar_cases));
    tcase_add_loop_test(tcase, fit_crop_cuts_the_excess_evenly, 0, 8);
}
