/*
 * Holds the resizer to the float64 reference in chosen cases.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/pixdesc.h"

#include "tests/filters/filters.h"
#include "tests/reference/expected.h"

/* A case for each way through the kernels, small enough for a sanitizer or a slow target. */
static const char *const quick_cases[][2] = {
    { SHARPFIN "w=70:h=38", "format=nv12:size=141x77" },
    { SHARPFIN "w=64:h=36:kernel=lanczos:light=gamma", "format=nv12:size=128x72:layout=pool" },
    { SHARPFIN "w=93:h=70", "format=yuv420p:size=37x29:layout=misaligned" },
    { SHARPFIN "w=5:h=3", "format=nv12:size=301x130:layout=foreign" },
    { SHARPFIN "w=50:h=21", "format=p010:size=75x40:hdr=pq" },
    { SHARPFIN "w=33:h=21:light=linear", "format=p010:size=75x40:hdr=pq:pattern=scene" },
    { SHARPFIN "w=33:h=21:light=linear", "format=p010:size=75x40:hdr=hlg:pattern=scene" },
    { SHARPFIN "w=41:h=40:format=nv12", "format=p016:size=60x33:layout=misaligned" },
    { SHARPFIN "w=41:h=23", "format=yuv444p16:size=60x33" },
    { SHARPFIN "w=40:h=30", "format=rgb0:size=67x45:layout=misaligned" },
    { SHARPFIN "w=40:h=30:format=bgra", "format=yuva420p:size=67x45" },
    { SHARPFIN "w=40:h=30:format=yuva420p", "format=rgba:size=67x45" },
    { SHARPFIN "w=40:h=30:out_color_matrix=bt709:out_range=pc", "format=nv12:size=31x45:matrix=bt470bg" },
    { SHARPFIN "w=40:h=26:interl=1", "format=nv12:size=66x48:fields=tff:crop=3,1,2,0" },
    { SHARPFIN "sharpen=1", "format=nv12:size=141x70" },
    { SHARPFIN "w=70:h=38:sharpen=0.5:sigma=4:threshold=2", "format=p010:size=100x50" },
    { SHARPFIN "w=45:h=38:sharpen=1", "format=bgr0:size=30x50" },
    { SHARPFIN "w=70:h=38:light=linear", "format=nv12:size=141x77" },
    { SHARPFIN "w=41:h=23:light=linear", "format=yuv444p16:size=60x33" },
    { SHARPFIN "w=40:h=30:sharpen=1", "format=rgba:size=80x60" },
    { SHARPFIN "w=40:h=30:sharpen=1", "format=yuva420p:size=67x45:alpha=holes" },
    { SHARPFIN "w=40:h=30:format=nv12:background=teal", "format=yuva420p:size=67x45:alpha=holes" },
    { SHARPFIN "format=rgb0:background=white", "format=bgra:size=37x21:layout=misaligned" },
    { SHARPFIN "format=nv12", "format=bgr0:size=67x45" },
    { SHARPFIN "rotate=90", "format=nv12:size=70x38" },
    { SHARPFIN "w=21:h=40:rotate=270", "format=p010:size=75x41:layout=misaligned" },
    { SHARPFIN "w=50:h=60:rotate=180", "format=bgra:size=37x29" },
    { SHARPFIN "w=64:h=64:fit=pad:background=orange", "format=nv12:size=96x54" },
    { SHARPFIN "w=70:h=31:fit=pad:sharpen=1:rotate=90", "format=yuv420p:size=66x48:layout=foreign" },
    { SHARPFIN "w=40:h=40:fit=crop", "format=nv12:size=96x54" },
    { SHARPFIN "w=40:h=26:interl=auto", "format=nv12:size=66x48:pattern=scene:fields=bff:crop=3,1,2,0" },
    { SHARPFIN "w=64:h=36:format=nv12", "format=p010:size=96x54:pattern=photo:hdr=pq:max_cll=600" },
    { SHARPFIN "format=rgb0:tonemap=bt2390", "format=p010:size=67x45:pattern=photo:hdr=hlg" },
    { SHARPFIN "w=64:h=36:format=nv12:sharpen=1",
      "format=p010:size=96x54:pattern=photo:hdr=hlg:dolby=mmr:scene_max=2900" },
    { SHARPFIN "w=64:h=36:format=nv12", "format=p010:size=96x54:pattern=photo:dolby=ipt:range=pc" },
    { SHARPFIN "w=64:h=36", "format=p010:size=96x54:pattern=photo:dolby=ipt:range=pc" },
    { SHARPFIN "out_transfer=smpte2084", "format=p010:size=67x45:pattern=photo:hdr=hlg" },
    { SHARPFIN "w=64:h=36:out_primaries=bt709", "format=nv12:size=96x54:pattern=photo:primaries=smpte432" },
    { SHARPFIN "w=1:h=1", "format=yuv420p:size=3x3:layout=misaligned" },
};

START_TEST(each_path)
{
    assert_accurate(quick_cases[_i][0], quick_cases[_i][1]);
}
END_TEST

/* The planner shapes its tiles by the size of the job, so small frames do not reach every shape. */
static const char *const broadcast_cases[][2] = {
    { SHARPFIN "w=1280:h=720:light=linear", "format=nv12:size=1920x1080" },
    { SHARPFIN "w=1440:h=1080:kernel=lanczos:light=gamma", "format=yuv420p:size=1920x1080:pattern=scene" },
    { SHARPFIN "w=1920:h=1080:sharpen=0.5", "format=nv12:size=853x479:pattern=scene:layout=foreign" },
    { SHARPFIN "w=720:h=404", "format=p010:size=1920x1080:hdr=pq:siting=topleft" },
    { SHARPFIN "w=270:h=480:format=bgr0", "format=nv12:size=1080x1920:pattern=scene:layout=pool" },
    { SHARPFIN "w=640:h=640:format=nv12:rotate=90:fit=pad",
      "format=p010:size=1280x720:pattern=photo:hdr=pq" },
    // The rest only with more effort.
    { SHARPFIN "w=1920:h=1080", "format=nv12:size=3840x2160" },
    { SHARPFIN "w=1920:h=1080:kernel=lanczos:light=gamma", "format=nv12:size=3840x2160:layout=pool" },
    { SHARPFIN "w=320:h=180", "format=nv12:size=3840x2160:pattern=zoneplate" },
    { SHARPFIN "w=1920:h=1080:kernel=bicubic", "format=rgb0:size=3840x2160" },
    { SHARPFIN "w=3840:h=2160", "format=p010:size=1920x1080" },
    { SHARPFIN "sharpen=1", "format=nv12:size=3840x2160" },
    { SHARPFIN "w=1280:h=720:sharpen=1:interl=1", "format=nv12:size=1920x1080:fields=tff" },
    { SHARPFIN "w=1280:h=720", "format=nv12:size=1920x1080:pattern=scene:fields=tff" },
    { SHARPFIN "w=1920:h=1080:format=nv12", "format=p010:size=3840x2160:pattern=photo:hdr=pq:dolby=mmr" },
    { SHARPFIN "w=1920:h=1080:format=nv12", "format=bgra:size=2560x1440" },
};

START_TEST(broadcast_sizes)
{
    assert_accurate(broadcast_cases[_i][0], broadcast_cases[_i][1]);
}
END_TEST

/*
 * In linear light, sharp kernels cancel near black, where the curve magnifies errors and undershoot. That is
 * worst where few samples are averaged, and rare enough to need many.
 */
static const char *const ringing_cases[][2] = {
    { SHARPFIN "w=630:h=630:kernel=mks2013", "format=p010:size=640x640:range=pc" },
    { SHARPFIN "w=147:h=69:kernel=mks2013:halo_guard=0:sharpen=0.75",
      "format=yuva420p:size=147x86:seed=300041:pattern=scene" },
    { SHARPFIN "w=630:h=630", "format=p010:size=640x640:range=pc" },
    { SHARPFIN "w=200:h=200:kernel=mks2013", "format=p016:size=208x208:range=pc" },
    { SHARPFIN "w=990:h=990", "size=1000x1000" },
    { SHARPFIN "w=1000:h=400:kernel=lanczos4", "size=640x640:range=pc" },
    { SHARPFIN "w=1000:h=1000", "size=640x640" },
    { SHARPFIN "w=600:h=600:antialias=0:kernel=bicubic:param=2", "size=640x640:range=pc" },
    { SHARPFIN "w=54:h=109:align=topleft", "format=p010:size=47x51:seed=100514" },
    { SHARPFIN "w=139:h=60:kernel=lanczos:halo_guard=0:sharpen=1", "size=154x66:pattern=bars:range=pc" },
    { SHARPFIN "w=139:h=109:kernel=mks2013:halo_guard=0:sharpen=1", "format=p010:size=154x66" },
};

START_TEST(strong_ringing_in_linear_light)
{
    assert_accurate(text("%s:light=linear", ringing_cases[_i][0]), ringing_cases[_i][1]);
}
END_TEST

/* The unsharp kernel works in strips 240 pixels wide, or 120 of RGB, and has other code for ragged ones. */
START_TEST(sharpening_has_no_seams)
{
    static const int widths[] = { 8, 240, 243, 248, 479, 488, 733 };
    static const char *const formats[] = { "nv12", "p010", "yuva420p", "yuv444p16", "rgb0", "bgra" };
    const int width = widths[_i % 7], height = 2 + _i * 5 % 83, shrunk = _i % 5 == 1;

    assert_accurate(text(SHARPFIN "w=%d:h=%d:sharpen=1:interl=%d", width, height, _i % 11 < 3),
                    text("format=%s:size=%dx%d:crop=%d,%d,0,0:layout=pool", formats[_i % 6],
                         width + 32 * (_i / 42), height + 4 * (_i / 42) + 9 * shrunk, 32 * (_i / 42),
                         4 * (_i / 42)));
}
END_TEST

START_TEST(a_network_on_noise)
{
    static const char *const formats[] = { "nv12", "p010", "p016" };
    const char *filter =
        text("cunny_cuda=w=96:h=64:passes=%d:strength=%d:dither=none", 1 + _i % 2, 1 + _i / 2 % 2);
    const char *source = text("format=%s:size=24x16:pattern=noise", formats[_i / 4]), *fault;
    AVFrame *input = frame_generate("%s", source), *output = run(filter, source);
    Deviation on_pictures;
    Picture *expected = expected_output(filter, input, &on_pictures);

    fault = accuracy_check(output, expected, expected_bound_on_noise(filter, input));
    ck_assert_msg(!fault, "%s # %s", test_description(), fault);
    picture_free(&expected);
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

static const struct {
    const char *filter, *source;
} flat_cases[] = {
    { SHARPFIN "w=7:h=5", "format=nv12" },
    { SHARPFIN "w=19:h=17:kernel=lanczos4:sharpen=5", "format=yuv420p" },
    { SHARPFIN "w=7:h=5:light=linear:halo_guard=0:kernel=lanczos", "format=yuv444p:range=pc" },
    { SHARPFIN "w=7:h=5", "format=rgba" },
    { SHARPFIN "w=7:h=5", "format=p010" },
    { SHARPFIN "w=7:h=17:light=linear", "format=p010:hdr=pq" },
    { SHARPFIN "w=7:h=17:light=linear:halo_guard=0", "format=p010:hdr=hlg" },
    { SHARPFIN "w=7:h=5:light=linear", "format=p016" },
    { SHARPFIN "w=7:h=5:light=linear", "format=nv12" },
    { SHARPFIN "w=7:h=5:light=linear", "format=p010" },
    { SHARPFIN "w=7:h=5:rotate=90:sharpen=1", "format=p010" },
    { SHARPFIN "w=7:h=5", "format=nv12:fields=tff" },
    { SHARPFIN "w=19:h=5:light=gamma:sharpen=1", "format=yuv444p16" },
};

static void assert_flat_stays(Graph *graph, const char *filter, const char *format_and_tags, int code)
{
    const char *source = text("%s:size=13x11:pattern=flat:level=%d", format_and_tags, code);
    AVFrame *input = frame_generate("%s", source), *output;
    Picture *picture;

    test_describe("tests/compare '%s' '%s'", filter, source);
    assert_ok(graph_filter(graph, input, &output));
    picture = picture_from_frame(output);
    for (int i = 0; i < picture->nb_planes; i++)
        assert_plane_between(&picture->planes[i], code, code);
    picture_free(&picture);
    av_frame_free(&input);
    av_frame_free(&output);
}

/* Every code up to 10 bits. Of 16 bits, an odd stride that closes up with the effort. */
START_TEST(flat_frames_come_out_unchanged)
{
    AVFrame *first = frame_generate("%s:size=13x11", flat_cases[_i].source);
    int top = (1 << av_pix_fmt_desc_get(first->format)->comp[0].depth) - 1;
    int stride = top < 1024 ? 1 : 256 / test_effort() | 1;
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, flat_cases[_i].filter, first));
    for (int code = 0; code < top + stride; code += stride)
        assert_flat_stays(&graph, flat_cases[_i].filter, flat_cases[_i].source, FFMIN(code, top));
    graph_close(&graph);
    av_frame_free(&first);
}
END_TEST

START_TEST(a_reserved_matrix_is_taken_as_untagged)
{
    assert_accurate(text("%sw=40:h=30:format=rgb0", both_filters[_i]),
                    "size=30x20:pattern=scene:matrix=reserved");
}
END_TEST

START_TEST(an_unchanged_axis_is_copied_by_a_blurring_kernel)
{
    const char *source = text("format=%s:size=38x22", format_name(_i));

    assert_same_and_free(run(SHARPFIN "kernel=bspline:light=linear:passthrough=0", source),
                         frame_generate("%s", source));
}
END_TEST

void add_accuracy_tests(Suite *suite)
{
    TCase *quick = suite_add_case(suite, "quick"), *flat = suite_add_case(suite, "flat");
    TCase *edges = suite_add_case(suite, "edges"), *large = suite_add_case(suite, "large");

    add_loop_over(quick, each_path, quick_cases);
    tcase_add_loop_test(edges, sharpening_has_no_seams, 0, 2 * 7 * 6);
    tcase_add_loop_test(edges, an_unchanged_axis_is_copied_by_a_blurring_kernel, 0, format_count());
    tcase_add_loop_test(edges, a_network_on_noise, 0, 12);
    add_loop_over(edges, a_reserved_matrix_is_taken_as_untagged, both_filters);
    tcase_add_loop_test(large, broadcast_sizes, 0, test_effort() > 1 ? FF_ARRAY_ELEMS(broadcast_cases) : 6);
    add_loop_over(large, strong_ringing_in_linear_light, ringing_cases);
    add_loop_over(flat, flat_frames_come_out_unchanged, flat_cases);
}
