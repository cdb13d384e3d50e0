/*
 * cunny_cuda: enlarge video with a small convolutional network on tensor cores.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/internal.h"

#include "libavfilter/cunny/upscaler.h"
#include "libavfilter/sharpfin/filter/compat.h"
#include "libavfilter/sharpfin/filter/context.h"

typedef struct CunnyContext {
    SharpfinContext common;
    CunnyUpscaler upscaler;
} CunnyContext;

static int add_network(AVFilterContext *ctx, SharpfinRequest *request, SharpfinNetwork *network)
{
    CunnyContext *s = ctx->priv;

    *network = ff_cunny_network(&s->upscaler);
    return ff_cunny_choose_doublings(&s->upscaler, request, ctx);
}

static void release_network(AVFilterContext *ctx)
{
    CunnyContext *s = ctx->priv;

    ff_cunny_upscaler_release(&s->upscaler, &s->common.device);
}

static av_cold int init(AVFilterContext *ctx)
{
    CunnyContext *s = ctx->priv;
    int ret;

    s->common.add_network = add_network;
    s->common.release = release_network;
    s->common.options.settings.light = SHARPFIN_LIGHT_GAMMA;
    s->common.options.settings.resampling.antialias = 1;
    if ((ret = ff_cunny_upscaler_init(&s->upscaler, ctx)) < 0)
        return ret;
    s->common.default_scale = s->upscaler.main.model.graph.scale;
    return ff_sharpfin_init(ctx);
}

static av_cold void uninit(AVFilterContext *ctx)
{
    CunnyContext *s = ctx->priv;

    ff_sharpfin_uninit(ctx);
    ff_cunny_upscaler_free(&s->upscaler);
}

#define OFFSET(field) offsetof(CunnyContext, field)

// clang-format off
static const AVOption cunny_cuda_options[] = {
    SHARPFIN_COMMON_OPTIONS("iw times the model's scale", "ih times the model's scale"),
    { "model", "fast, balanced, best, or the path of an ONNX model or a CuNNy shader", OFFSET(upscaler.model_name), AV_OPT_TYPE_STRING, { .str = "balanced" }, .flags = SHARPFIN_FLAGS },
    { "strength", "scale of what the network adds to a plain resize", OFFSET(upscaler.strength), AV_OPT_TYPE_FLOAT, { .dbl = 1 }, 0, 2, SHARPFIN_RUNTIME_FLAGS },
    { "passes", "number of times that the network runs", OFFSET(upscaler.passes), AV_OPT_TYPE_INT, { .i64 = CUNNY_PASSES_AUTO }, CUNNY_PASSES_AUTO, SHARPFIN_MAX_DOUBLINGS, SHARPFIN_FLAGS, .unit = "passes" },
        SHARPFIN_CONST("auto", "1 for ONNX; otherwise 0 below a ratio of 1.2, 1 below 2.8, else 2", CUNNY_PASSES_AUTO, "passes"),
    { "chroma", "what doubles subsampled chroma", OFFSET(upscaler.chroma), AV_OPT_TYPE_INT, { .i64 = CUNNY_CHROMA_AUTO }, CUNNY_CHROMA_AUTO, CUNNY_CHROMA_KERNEL, SHARPFIN_FLAGS, .unit = "chroma" },
        SHARPFIN_CONST("auto", "the network for 4:2:0, with a built-in model or a chroma_model", CUNNY_CHROMA_AUTO, "chroma"),
        SHARPFIN_CONST("network", "a network that is guided by luma", CUNNY_CHROMA_NETWORK, "chroma"),
        SHARPFIN_CONST("kernel", "the resampling kernel alone", CUNNY_CHROMA_KERNEL, "chroma"),
    { "chroma_model", "path of a shader to use in place of the built-in network of chroma", OFFSET(upscaler.chroma_model_name), AV_OPT_TYPE_STRING, .flags = SHARPFIN_FLAGS },
    { "model_space", "color space of the input and output of a 3-channel ONNX model", OFFSET(upscaler.model_space), AV_OPT_TYPE_INT, { .i64 = CUNNY_SPACE_RGB }, CUNNY_SPACE_RGB, CUNNY_SPACE_YUV, SHARPFIN_FLAGS, .unit = "model_space" },
        SHARPFIN_CONST("rgb", "full-range R, G and B", CUNNY_SPACE_RGB, "model_space"),
        SHARPFIN_CONST("yuv", "full-range Y, Cb and Cr", CUNNY_SPACE_YUV, "model_space"),
    { NULL },
};
// clang-format on

AVFILTER_DEFINE_CLASS(cunny_cuda);

const FFFilter ff_vf_cunny_cuda = {
    .p.name = "cunny_cuda",
    .p.description = NULL_IF_CONFIG_SMALL("Upscale video with a convolutional network and CUDA."),
    .p.priv_class = &cunny_cuda_class,
    .p.flags = AVFILTER_FLAG_HWDEVICE,
    .priv_size = sizeof(CunnyContext),
    .init = init,
    .uninit = uninit,
    .process_command = ff_filter_process_command,
    FILTER_INPUTS(ff_sharpfin_inputs),
    FILTER_OUTPUTS(ff_sharpfin_outputs),
    FILTER_QUERY_FUNC2(ff_sharpfin_query_formats),
    .get_sw_format = ff_sharpfin_get_sw_format,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE | FF_FILTER_FLAG_DYNAMIC_FRAME_PARAMS,
};
