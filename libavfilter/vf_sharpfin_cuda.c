/*
 * sharpfin_cuda: resize, sharpen and convert video on tensor cores.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/internal.h"

#include "libavfilter/sharpfin/filter/compat.h"
#include "libavfilter/sharpfin/filter/context.h"

static av_cold int init(AVFilterContext *ctx)
{
    SharpfinContext *s = ctx->priv;

    s->default_scale = 1;
    return ff_sharpfin_init(ctx);
}

// clang-format off
static const AVOption sharpfin_cuda_options[] = {
    SHARPFIN_COMMON_OPTIONS("iw", "ih"),
    SHARPFIN_CHOICE("light", "resample in gamma or linear light", settings.light, SHARPFIN_LIGHT_AUTO, SHARPFIN_LIGHT_AUTO, "light"),
        SHARPFIN_CONST("auto",   "linear when downscaling SDR RGB to RGB", SHARPFIN_LIGHT_AUTO,   "light"),
        SHARPFIN_CONST("gamma",  "as coded",                              SHARPFIN_LIGHT_GAMMA,  "light"),
        SHARPFIN_CONST("linear", "decoded with the transfer curve",       SHARPFIN_LIGHT_LINEAR, "light"),
    SHARPFIN_BOOL("halo_guard", "keep linear light from drawing dark rings", settings.halo_guard, 1),
    SHARPFIN_BOOL("antialias", "stretch the kernel when downscaling", settings.resampling.antialias, 1),
    SHARPFIN_CHOICE("align", "alignment of the input and output grids", settings.resampling.align, SHARPFIN_ALIGN_CENTER, SHARPFIN_ALIGN_TOPLEFT, "align"),
        SHARPFIN_CONST("center",  "the outer edges",                   SHARPFIN_ALIGN_CENTER,  "align"),
        SHARPFIN_CONST("corners", "the centers of the corner samples", SHARPFIN_ALIGN_CORNERS, "align"),
        SHARPFIN_CONST("topleft", "the center of the first sample",    SHARPFIN_ALIGN_TOPLEFT, "align"),
    SHARPFIN_CHOICE("edge", "how to handle taps outside the picture", settings.resampling.edge, SHARPFIN_EDGE_REPLICATE, SHARPFIN_EDGE_RENORMALIZE, "edge"),
        SHARPFIN_CONST("replicate",   "they read the edge sample", SHARPFIN_EDGE_REPLICATE,   "edge"),
        SHARPFIN_CONST("renormalize", "they are dropped",          SHARPFIN_EDGE_RENORMALIZE, "edge"),
    { NULL },
};
// clang-format on

AVFILTER_DEFINE_CLASS(sharpfin_cuda);

const FFFilter ff_vf_sharpfin_cuda = {
    .p.name = "sharpfin_cuda",
    .p.description = NULL_IF_CONFIG_SMALL("Resize, sharpen, rotate and tone map video with CUDA."),
    .p.priv_class = &sharpfin_cuda_class,
    .p.flags = AVFILTER_FLAG_HWDEVICE,
    .priv_size = sizeof(SharpfinContext),
    .init = init,
    .uninit = ff_sharpfin_uninit,
    .process_command = ff_filter_process_command,
    FILTER_INPUTS(ff_sharpfin_inputs),
    FILTER_OUTPUTS(ff_sharpfin_outputs),
    FILTER_QUERY_FUNC2(ff_sharpfin_query_formats),
    .get_sw_format = ff_sharpfin_get_sw_format,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE | FF_FILTER_FLAG_DYNAMIC_FRAME_PARAMS,
};
