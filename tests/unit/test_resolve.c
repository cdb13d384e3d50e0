/*
 * The output's format and color, as a table of inputs and of what the output link accepts.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/avstring.h"

#include "libavfilter/sharpfin/filter/context.h"
#include "tests/harness/suite.h"

enum Flag {
    CUDA_INPUT = 1,
    HDR = 2,
    WEB = 4,
    PROCESSED = 8,
    SD_OUTPUT = 16,
};

#define NVENC "cuda,nv12,yuv420p,p010le"

/* The input and output are 1280x720 unless SD_OUTPUT is set. A NULL list accepts everything. */
static const struct {
    const char *format, *matrix;
    int flags;
    const char *formats, *matrices, *ranges;
    const char *expected; ///< the format, the coding's matrix and range, and the frames' matrix
} cases[] = {
    { "yuv420p", "bt709", 0, .expected = "yuv420p bt709 tv bt709" },
    { "nv12", "bt709", CUDA_INPUT, .expected = "cuda:nv12 bt709 tv bt709" },
    { "yuv420p", "bt709", 0, NVENC, .expected = "cuda:nv12 bt709 tv bt709" },
    { "yuva420p", "bt709", 0, NVENC, .expected = "cuda:nv12 bt709 tv bt709" },
    { "rgba", "gbr", 0, "yuv420p,yuva444p10le", .expected = "yuva444p10le bt709 tv bt709" },
    { "rgb24", "gbr", SD_OUTPUT, "yuv420p", .expected = "yuv420p smpte170m tv smpte170m" },
    { "rgb24", "gbr", SD_OUTPUT | PROCESSED, "yuv420p", .expected = "yuv420p bt709 tv bt709" },
    { "yuv420p", "unknown", 0, .expected = "yuv420p bt709 tv unknown" },
    { "yuv420p", "unknown", SD_OUTPUT, .expected = "yuv420p bt709 tv bt709" },
    { "yuv420p", "unknown", PROCESSED, .expected = "yuv420p bt709 tv bt709" },
    { "yuv420p", "unknown", PROCESSED, NULL, "unknown,smpte170m", .expected = "yuv420p bt709 tv unknown" },
    { "p010le", "bt2020nc", HDR, "yuv420p10le", .expected = "yuv420p10le bt2020nc tv bt2020nc" },
    { "p010le", "bt2020nc", HDR, "yuv420p", .expected = "yuv420p bt709 tv bt709" },
    { "p010le", "bt2020nc", 0, "yuv420p", .expected = "yuv420p bt2020nc tv bt2020nc" },
    { "p010le", "bt2020nc", HDR, "gbrp10le", .expected = "gbrp10le gbr pc gbr" },
    { "yuv444p", "bt470bg", WEB, .expected = "yuv420p bt709 tv bt709" },
    { "yuv420p", "bt709", WEB, "yuv420p", "bt470bg", .expected = "yuv420p bt470bg tv bt470bg" },
    { "yuv420p", "bt709", WEB, "yuvj420p", "bt470bg", "pc", "yuvj420p bt470bg pc bt470bg" },
};

static const char *get_format_name(int value)
{
    return av_get_pix_fmt_name(value);
}

static const char *get_matrix_name(int value)
{
    return av_color_space_name(value);
}

static const char *get_range_name(int value)
{
    return av_color_range_name(value);
}

static SharpfinSet parse_set(const char *names, const char *(*get_name)(int value))
{
    SharpfinSet set = ff_sharpfin_set_of(nullptr);

    for (int value = 0; names && value < AV_PIX_FMT_NB; value++)
        set.has[value] = get_name(value) && av_match_name(get_name(value), names);
    return set;
}

START_TEST(the_output_follows_the_table)
{
    const int flags = cases[_i].flags;
    const SharpfinSource source = {
        .format = av_get_pix_fmt(cases[_i].format),
        .is_cuda = flags & CUDA_INPUT,
        .w = 1280,
        .h = 720,
        .tags = { AVCOL_RANGE_MPEG, av_color_space_from_name(cases[_i].matrix) },
        .implied_matrix = AVCOL_SPC_BT709,
        .is_hdr = flags & HDR,
    };
    const SharpfinDemand demand = {
        .link_formats = parse_set(cases[_i].formats, get_format_name),
        .formats = parse_set(cases[_i].formats, get_format_name),
        .ranges = parse_set(cases[_i].ranges, get_range_name),
        .matrices = parse_set(cases[_i].matrices, get_matrix_name),
        .chroma_locations = ff_sharpfin_set_of(nullptr),
        .is_processed = flags & PROCESSED,
        .is_filtered = flags & PROCESSED,
        .reaches_sink = true,
        .w = flags & SD_OUTPUT ? 640 : 1280,
        .h = flags & SD_OUTPUT ? 360 : 720,
    };
    SharpfinContext context = {};
    char text[80];

    ff_sharpfin_set_default_options(&context);
    context.options.preset = flags & WEB ? SHARPFIN_PRESET_WEB : SHARPFIN_PRESET_NONE;

    const SharpfinOutputSpec spec = ff_sharpfin_resolve_output(&context.options, &source, &demand);
    snprintf(text, sizeof(text), "%s%s %s %s %s", spec.is_cuda ? "cuda:" : "", get_format_name(spec.format),
             get_matrix_name(spec.coding.matrix), get_range_name(spec.coding.range),
             get_matrix_name(spec.frame_tags.matrix));
    ck_assert_str_eq(text, cases[_i].expected);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("resolve");
    TCase *tests = suite_add_case(suite, "resolve");

    add_loop_over(tests, the_output_follows_the_table, cases);
    return suite_run(suite);
}
