/*
 * Holds both filters to the float64 reference over seeded random sizes, options and formats.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/pixdesc.h"

#include "tests/filters/filters.h"
#include "tests/reference/expected.h"
#include "tests/reference/options.h"

static const char *const sitings[] = { "left", "center", "topleft", "top", "bottomleft", "bottom" };
static const char *const matrices[] = { "bt709", "bt470bg", "smpte170m", "bt2020nc" };
static const char *const ranges[] = { "tv", "pc" };

/* A case under construction. Its seed alone decides it, given the effort. */
typedef struct Case {
    AVLFG random;
    int width, height; ///< of the source, then of the cropped source
    int has_alpha;
    const char *pattern; ///< or NULL for noise or a scene
    char source[384], filter[512];
    char geometry[128]; ///< options that wait for choose_output()
} Case;

#define add_tag(c, ...)      av_strlcatf((c)->source, sizeof((c)->source), __VA_ARGS__)
#define add_geometry(c, ...) av_strlcatf((c)->geometry, sizeof((c)->geometry), __VA_ARGS__)
#define add_option(c, ...)   av_strlcatf((c)->filter, sizeof((c)->filter), __VA_ARGS__)

static int one_in(Case *c, int n)
{
    return !random_between(&c->random, 0, n - 1);
}

static int is_rgb(const char *format)
{
    return av_pix_fmt_desc_get(av_get_pix_fmt(format))->flags & AV_PIX_FMT_FLAG_RGB;
}

/* Mostly of about this size, and now and then tiny. */
static int random_side(Case *c, int typical)
{
    return one_in(c, 8) ? random_between(&c->random, 1, 9) : random_between(&c->random, typical / 4, typical);
}

static void choose_source(Case *c, unsigned seed, const char *format, int typical)
{
    av_lfg_init(&c->random, seed);
    c->width = random_side(c, typical);
    c->height = random_side(c, typical);
    if (one_in(c, 6)) { // long and thin, to cross many tiles
        c->width = typical * 6 + random_side(c, typical);
        c->height = random_side(c, typical / 4);
        if (one_in(c, 2))
            FFSWAP(int, c->width, c->height);
    }
    add_tag(c, "format=%s:size=%dx%d:seed=%u", format, c->width, c->height, seed);
    add_tag(c, ":layout=%s", random_choice(&c->random, layout_names));
    add_tag(c, ":pattern=%s", c->pattern ? c->pattern : one_in(c, 2) ? "noise" : "scene");
    c->has_alpha = av_pix_fmt_desc_get(av_get_pix_fmt(format))->flags & AV_PIX_FMT_FLAG_ALPHA;
    if (c->has_alpha && one_in(c, 2))
        add_tag(c, ":alpha=%s", one_in(c, 2) ? "disc" : "holes");
}

static int choose_output_side(Case *c, int side)
{
    static const double even_ratios[] = { 1, 1, 0.5, 0.5, 0.25, 2, 1.5, 2 / 3.0, 1 / 3.0 };
    double ratio = one_in(c, 3) ? random_choice(&c->random, even_ratios)
                                : exp2(random_between(&c->random, one_in(c, 5) ? -600 : -200, 140) / 100.0);

    return FFMAX((int)lrint(side * ratio), 1);
}

static void choose_output(Case *c, const char *filter)
{
    add_option(c, "%sw=%d", filter, choose_output_side(c, c->width));
    add_option(c, ":h=%d%s", choose_output_side(c, c->height), c->geometry);
}

static void choose_output_tags(Case *c, const char *to)
{
    if (!is_rgb(to) && one_in(c, 4))
        add_option(c, ":out_range=%s", random_choice(&c->random, ranges));
    if (!is_rgb(to) && one_in(c, 4))
        add_option(c, ":out_color_matrix=%s", random_choice(&c->random, matrices));
    if (!is_rgb(to) && one_in(c, 4))
        add_option(c, ":out_chroma_loc=%s", random_choice(&c->random, sitings));
}

static void choose_colour(Case *c, const char *from, const char *to)
{
    add_option(c, ":format=%s", to);
    if (!is_rgb(from) && one_in(c, 2)) {
        add_tag(c, ":range=%s", random_choice(&c->random, ranges));
        add_tag(c, ":matrix=%s", random_choice(&c->random, matrices));
        add_tag(c, ":siting=%s", random_choice(&c->random, sitings));
    }
    choose_output_tags(c, to);
}

static void choose_geometry(Case *c)
{
    static const char *const aligns[] = { "center", "corners", "topleft" };

    add_option(c, ":align=%s", random_choice(&c->random, aligns));
    if (one_in(c, 3))
        add_option(c, ":edge=renormalize");
    if (one_in(c, 4))
        add_option(c, ":antialias=0");
    if (one_in(c, 2))
        add_option(c, ":param=%g", random_between(&c->random, 0, 8) / 8.0);
}

static void choose_light(Case *c)
{
    static const char *const lights[] = { "auto", "gamma", "linear" };

    add_option(c, ":light=%s", random_choice(&c->random, lights));
    if (one_in(c, 4))
        add_option(c, ":halo_guard=0");
}

static void choose_sharpening(Case *c)
{
    add_option(c, ":sharpen=%g", random_between(&c->random, 1, one_in(c, 3) ? 20 : 6) / 4.0);
    if (one_in(c, 2))
        add_option(c, ":sigma=%g", random_between(&c->random, 3, 40) / 10.0);
    if (one_in(c, 3))
        add_option(c, ":threshold=%d", random_between(&c->random, 1, 12));
}

static void choose_dither(Case *c)
{
    if (one_in(c, 4))
        add_option(c, ":dither=%s", one_in(c, 2) ? "ordered" : "auto");
}

/* Margins of up to a quarter of each side, as crop fields or as options. */
static void choose_crop(Case *c, int as_options)
{
    int margins[4];

    for (int i = 0; i < 4; i++)
        margins[i] = random_between(&c->random, 0, (i & 1 ? c->height : c->width) / 4);
    c->width -= margins[0] + margins[2];
    c->height -= margins[1] + margins[3];
    if (as_options)
        add_geometry(c, ":crop_x=%d:crop_y=%d:crop_w=%d:crop_h=%d", margins[0], margins[1], c->width,
                     c->height);
    else
        add_tag(c, ":crop=%d,%d,%d,%d", margins[0], margins[1], margins[2], margins[3]);
}

static void choose_rectangle(Case *c)
{
    if (one_in(c, 7))
        choose_crop(c, 0);
    if (one_in(c, 4)) {
        const int turn = random_between(&c->random, 1, 15);

        add_geometry(c, ":rotate=%d:hflip=%d:vflip=%d", turn % 4 * 90, turn / 4 % 2, turn / 8);
        if (turn % 2)
            FFSWAP(int, c->width, c->height);
    }
    if (one_in(c, 7))
        choose_crop(c, 1);
}

static void choose_fields(Case *c)
{
    static const char *const interls[] = { "1", "1", "1", "auto", "auto", "deinterlace", "0" };

    if (one_in(c, 4)) {
        add_tag(c, ":fields=%s", one_in(c, 2) ? "tff" : "bff");
        add_option(c, ":interl=%s", random_choice(&c->random, interls));
    }
}

static void choose_fit(Case *c)
{
    const int fits = one_in(c, 5);

    if (fits)
        add_option(c, ":fit=%s", one_in(c, 3) ? "crop" : "pad");
    if (fits && one_in(c, 3))
        add_tag(c, ":sar=%s", one_in(c, 2) ? "32/27" : "10/11");
    if ((fits || c->has_alpha) && !one_in(c, 3)) {
        add_option(c, ":background=0x%06x", random_between(&c->random, 0, 0xffffff));
        if (one_in(c, 4))
            add_option(c, "80");
    }
}

static int typical_side(void)
{
    return (int)(72 * sqrt(test_effort()));
}

static void check_anything(unsigned seed, const char *from, const char *to, int typical)
{
    int is_cunny;
    Case c = { 0 };

    choose_source(&c, seed, from, typical);
    choose_rectangle(&c);
    if (c.has_alpha && one_in(&c, 4))
        add_tag(&c, ":premultiplied=1");
    is_cunny = one_in(&c, 8);
    choose_output(&c, both_resizers[is_cunny]);
    add_option(&c, ":kernel=%s", random_choice(&c.random, reference_kernel_names));
    choose_fields(&c);
    choose_fit(&c);
    choose_colour(&c, from, to);
    if (!is_cunny && one_in(&c, 2))
        choose_geometry(&c);
    if (!is_cunny)
        choose_light(&c);
    if (one_in(&c, 4))
        choose_sharpening(&c);
    choose_dither(&c);
    assert_accurate(c.filter, c.source);
}

START_TEST(every_kernel_in_every_geometry)
{
    static const char *const formats[] = { "nv12", "yuv420p", "p010", "yuv444p16" };
    Case c = { 0 };

    choose_source(&c, 100000 + _i, formats[_i / REF_KERNEL_COUNT % 4], typical_side());
    add_tag(&c, ":siting=%s", random_choice(&c.random, sitings));
    choose_output(&c, SHARPFIN);
    add_option(&c, ":kernel=%s", reference_kernel_names[_i % REF_KERNEL_COUNT]);
    choose_geometry(&c);
    choose_light(&c);
    assert_accurate(c.filter, c.source);
}
END_TEST

START_TEST(every_pair_of_formats)
{
    check_anything(200000 + _i, format_name(_i / format_count() % format_count()),
                   format_name(_i % format_count()), typical_side() / 2);
}
END_TEST

START_TEST(anything_in_common_formats)
{
    static const char *const formats[] = { "nv12", "p010", "yuv420p", "nv12", "bgr0", "rgba", "yuva420p" };
    const char *format = formats[_i % FF_ARRAY_ELEMS(formats)];

    check_anything(300000 + _i, format, format, typical_side());
}
END_TEST

START_TEST(anything_through_a_network)
{
    const char *from = format_name(_i % format_count()), *to;
    Case c = { .pattern = "scene" }; // a network's tight bound is for pictures

    choose_source(&c, 600000 + _i, from, typical_side() / 2);
    choose_rectangle(&c);
    add_option(&c, "cunny_cuda=model=%s%s", one_in(&c, 4) ? "balanced" : "fast", c.geometry);
    add_option(&c, ":w=%d",
               one_in(&c, 2) ? 2 * c.width : random_between(&c.random, c.width * 5 / 4 + 1, c.width * 4));
    add_option(&c, ":h=%d", one_in(&c, 2) ? 2 * c.height : random_between(&c.random, c.height, c.height * 3));
    if (one_in(&c, 4))
        add_option(&c, ":strength=%g", random_between(&c.random, 0, 8) / 4.0);
    choose_fields(&c);
    choose_fit(&c);
    to = one_in(&c, 2) ? from : format_name(random_between(&c.random, 0, format_count() - 1));
    choose_colour(&c, from, to);
    if (one_in(&c, 4))
        add_option(&c, ":kernel=%s", random_choice(&c.random, reference_kernel_names));
    if (one_in(&c, 4))
        choose_sharpening(&c);
    choose_dither(&c);
    assert_accurate(c.filter, c.source);
}
END_TEST

START_TEST(sharpening_alone)
{
    Case c = { 0 };

    choose_source(&c, 400000 + _i, format_name(_i % format_count()), typical_side());
    add_option(&c, SHARPFIN "interl=%d", one_in(&c, 4));
    choose_sharpening(&c);
    assert_accurate(c.filter, c.source);
}
END_TEST

START_TEST(every_transfer_curve)
{
    static const char *const curves[] = { "smpte2084", "arib-std-b67", "linear", "iec61966-2-1" };
    static const char *const formats[] = { "p010", "p016", "nv12", "rgb0", "p010" };
    Case c = { 0 };

    choose_source(&c, 500000 + _i, formats[_i % 5], typical_side());
    add_tag(&c, ":transfer=%s", curves[_i % 4]);
    choose_output(&c, SHARPFIN);
    add_option(&c, ":tonemap=off:light=%s", one_in(&c, 4) ? "auto" : "linear");
    assert_accurate(c.filter, c.source);
}
END_TEST

START_TEST(anything_with_alpha)
{
    static const char *const from[] = { "yuva420p", "rgba", "yuva420p", "bgra" };
    static const char *const to[] = { "yuva420p", "rgba", "yuva420p", "nv12", "rgb0", "yuv444p", "p010" };

    check_anything(700000 + _i, from[_i % 4], to[_i % 7], typical_side());
}
END_TEST

static void choose_dolby(Case *c)
{
    static const char *const kinds[] = { "polynomial:hdr=pq", "mmr:hdr=pq", "mmr:hdr=hlg", "residual:hdr=pq",
                                         "ipt:range=pc" };

    add_tag(c, ":dolby=%s", random_choice(&c->random, kinds));
    if (strstr(c->source, "hlg") || one_in(c, 2)) {
        add_tag(c, ":scene_max=%d", random_between(&c->random, 2081, 3700));
        add_tag(c, ":scene_average=%d", random_between(&c->random, 300, 2000));
    }
    if (one_in(c, 2))
        add_tag(c, ":source_max=%d", random_between(&c->random, 2400, 4095));
}

static void choose_hdr(Case *c, const char *from)
{
    if (av_pix_fmt_desc_get(av_get_pix_fmt(from))->comp[0].depth > 8 && one_in(c, 2))
        choose_dolby(c);
    else
        add_tag(c, ":hdr=%s:range=%s", one_in(c, 2) ? "pq" : "hlg",
                is_rgb(from) || one_in(c, 4) ? "pc" : "tv");
    if (one_in(c, 3))
        add_tag(c, ":max_cll=%d", one_in(c, 4) ? 0 : random_between(&c->random, 50, 4000));
    if (one_in(c, 3))
        add_tag(c, ":mastering=%d", random_between(&c->random, 50, 12000));
    if (one_in(c, 4))
        add_option(c, ":peak=%d", random_between(&c->random, 100, 10000));
}

/* The last two are HDR. */
static const char *const transfers[] = { "bt709",  "iec61966-2-1", "bt470m",      "bt470bg",
                                         "linear", "smpte2084",    "arib-std-b67" };
static const char *const primaries[] = { "bt709", "bt2020", "smpte432", "bt470bg", "smpte170m" };

static void choose_conversion(Case *c, const char *from)
{
    const int maps_tones = one_in(c, 2);

    if (maps_tones || one_in(c, 3)) {
        choose_hdr(c, from);
        if (maps_tones)
            add_option(c, ":tonemap=%s", one_in(c, 3) ? "bt2390" : "spline");
    } else {
        add_tag(c, ":primaries=%s", random_choice(&c->random, primaries));
        add_tag(c, ":transfer=%s", transfers[random_between(&c->random, 0, 4)]);
    }
    if (one_in(c, maps_tones ? 4 : 2))
        add_option(c, ":out_primaries=%s", random_choice(&c->random, primaries));
    if (one_in(c, maps_tones ? 4 : 2))
        add_option(c, ":out_transfer=%s", transfers[random_between(&c->random, 0, maps_tones ? 4 : 6)]);
}

START_TEST(any_conversion_of_colour)
{
    static const char *const formats[] = { "p010",      "p010", "p010", "p016",
                                           "yuv444p16", "nv12", "rgb0", "yuva420p" };
    Case c = { .pattern = "photo" };
    const char *from = formats[_i % FF_ARRAY_ELEMS(formats)], *to;
    const int has_network = _i % 7 == 0;

    choose_source(&c, 800000 + _i, from, typical_side() / (1 + has_network));
    choose_rectangle(&c);
    choose_output(&c, has_network ? CUNNY_NETWORK : SHARPFIN);
    to = one_in(&c, 2) ? "nv12" : format_name(random_between(&c.random, 0, format_count() - 1));
    add_option(&c, ":format=%s", to);
    choose_conversion(&c, from);
    choose_output_tags(&c, to);
    choose_fields(&c);
    choose_fit(&c);
    if (one_in(&c, 5))
        choose_sharpening(&c);
    choose_dither(&c);
    assert_accurate(c.filter, c.source);
}
END_TEST

/* Rounding leaves a flat colour up to half a code out, and only a dither brings the mean closer. */
START_TEST(a_dither_keeps_the_mean_on_every_path)
{
    static const char *const filters[] = { SHARPFIN "w=32:h=32",
                                           SHARPFIN "w=16:h=16:light=linear",
                                           SHARPFIN "sharpen=1",
                                           SHARPFIN "w=32:h=32:interl=1",
                                           SHARPFIN "w=32:h=32:rotate=90",
                                           SHARPFIN "out_range=pc",
                                           SHARPFIN "out_primaries=bt2020",
                                           CUNNY_NETWORK "w=96:h=96" };
    static const char *const formats[] = { "nv12", "yuv420p", "yuv444p", "rgb0", "yuva420p" };
    const char *filter = text("%s:format=%s", filters[_i % 8], formats[_i % 5]);
    AVFrame *input;
    Picture *actual, *expected;
    Deviation bound;
    Case c = { 0 };

    av_lfg_init(&c.random, _i);
    add_tag(&c, "format=p010:size=48x48:pattern=flat:level=%d", random_between(&c.random, 250, 750));
    for (int i = 1; i < 3; i++)
        add_tag(&c, ",%d", random_between(&c.random, 480, 540));
    input = frame_generate("%s", c.source);
    actual = picture_from_run(filter, input);
    expected = expected_output(filter, input, &bound);
    for (int i = 0; i < actual->nb_planes; i++) {
        const int width = actual->planes[i].x.count;
        const double error =
            strip_mean(&actual->planes[i], 0, width) - strip_mean(&expected->planes[i], 0, width);

        ck_assert_msg(fabs(error) < 0.125, "%s on %s: the mean of component %d is %.3f out", filter, c.source,
                      i, error);
    }
    picture_free(&actual);
    picture_free(&expected);
    av_frame_free(&input);
}
END_TEST

void add_random_tests(Suite *suite)
{
    TCase *random = suite_add_case(suite, "random"), *formats = suite_add_case(suite, "formats");
    TCase *network = suite_add_case(suite, "network"), *conversions = suite_add_case(suite, "conversions");
    int effort = test_effort();

    tcase_add_loop_test(random, every_kernel_in_every_geometry, 0, REF_KERNEL_COUNT * 12 * effort);
    tcase_add_loop_test(random, anything_in_common_formats, 0, 140 * effort);
    tcase_add_loop_test(random, anything_with_alpha, 0, 112 * effort);
    tcase_add_loop_test(random, sharpening_alone, 0, format_count() * effort);
    tcase_add_loop_test(random, every_transfer_curve, 0, 20 * effort);
    tcase_add_loop_test(random, a_dither_keeps_the_mean_on_every_path, 0, 40 * effort);
    tcase_add_loop_test(formats, every_pair_of_formats, 0, format_count() * format_count() * effort);
    tcase_add_loop_test(network, anything_through_a_network, 0, 3 * format_count() * effort);
    tcase_add_loop_test(conversions, any_conversion_of_colour, 0, 112 * effort);
}
