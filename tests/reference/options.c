/*
 * The filters' options, as the reference reads them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/options.h"

#include "libavutil/parseutils.h"
#include "libavutil/pixdesc.h"

#include "tests/harness/description.h"

const char *const reference_kernel_names[REF_KERNEL_COUNT] = {
    "nearest", "box",      "bilinear", "bicubic", "mitchell", "bspline", "lanczos2",
    "lanczos", "lanczos4", "magic",    "mks2013", "mks2021",  "stream",
};

ResizeOptions reference_options(const char *text)
{
    static const char *const lights[] = { "auto", "gamma", "linear" };
    static const char *const aligns[] = { "center", "corners", "topleft" };
    static const char *const edges[] = { "replicate", "renormalize" };
    static const char *const interls[] = { "auto", "0", "1", "deinterlace" };
    static const char *const fits[] = { "stretch", "pad", "crop" };
    static const char *const tonemaps[] = { "auto", "off", "spline", "bt2390" };
    static const char *const passes[] = { "auto", "0", "1", "2" };
    static const char *const dithers[] = { "auto", "none", "ordered" };
    AVDictionary *keys = description_parse(text);
    ResizeOptions options = {
        .w = (int)description_number(keys, "w", 0),
        .h = (int)description_number(keys, "h", 0),
        .crop_x = (int)description_number(keys, "crop_x", 0),
        .crop_y = (int)description_number(keys, "crop_y", 0),
        .crop_w = (int)description_number(keys, "crop_w", 0),
        .crop_h = (int)description_number(keys, "crop_h", 0),
        .format = av_get_pix_fmt(description_text(keys, "format", "none")),
        .kernel = description_choice(keys, "kernel", reference_kernel_names, REF_KERNEL_COUNT, REF_MKS2021),
        .light = description_choice(keys, "light", lights, 3, REF_LIGHT_AUTO),
        .align = description_choice(keys, "align", aligns, 3, REF_CENTER),
        .halo_guard = (int)description_number(keys, "halo_guard", 1),
        .antialias = (int)description_number(keys, "antialias", 1),
        .renormalize = description_choice(keys, "edge", edges, 2, 0),
        .interl = description_choice(keys, "interl", interls, 4, REF_INTERL_AUTO),
        .fit = description_choice(keys, "fit", fits, 3, REF_STRETCH),
        .tonemap = description_choice(keys, "tonemap", tonemaps, 4, REF_TONEMAP_AUTO),
        .rotate = (int)description_number(keys, "rotate", 0),
        .hflip = (int)description_number(keys, "hflip", 0),
        .vflip = (int)description_number(keys, "vflip", 0),
        .passes = description_choice(keys, "passes", passes, 4, 0) - 1,
        .has_background = !!description_text(keys, "background", NULL),
        .strength = description_number(keys, "strength", 1),
        .peak = description_number(keys, "peak", 0),
        .dither = description_choice(keys, "dither", dithers, 3, 0) - 1,
        .param = description_number(keys, "param", 0.5),
        .sharpen = description_number(keys, "sharpen", 0),
        .sigma = description_number(keys, "sigma", 1.5),
        .threshold = description_number(keys, "threshold", 0),
        .out_range = description_tag(keys, "out_range", av_color_range_from_name, AVCOL_RANGE_UNSPECIFIED),
        .out_color_matrix =
            description_tag(keys, "out_color_matrix", av_color_space_from_name, AVCOL_SPC_UNSPECIFIED),
        .out_chroma_loc =
            description_tag(keys, "out_chroma_loc", av_chroma_location_from_name, AVCHROMA_LOC_UNSPECIFIED),
        .out_primaries =
            description_tag(keys, "out_primaries", av_color_primaries_from_name, AVCOL_PRI_UNSPECIFIED),
        .out_transfer =
            description_tag(keys, "out_transfer", av_color_transfer_from_name, AVCOL_TRC_UNSPECIFIED),
    };
    const char *background = description_text(keys, "background", "black");

    if (av_parse_color(options.background, background, -1, NULL) < 0)
        description_reject("background", background);
    av_dict_free(&keys);
    return options;
}
