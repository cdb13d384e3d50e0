/*
 * sharpfin_overlay_cuda: draw a logo, subtitles or a second video on a video.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The video takes the path of sharpfin_cuda with default options, and the layer is blended into the result.
 */

#include <math.h>
#include <string.h>

#include "libavutil/eval.h"
#include "libavutil/internal.h"

#include "libavfilter/framesync.h"
#include "libavfilter/sharpfin/filter/compat.h"
#include "libavfilter/sharpfin/filter/geometry.h"
#include "libavfilter/sharpfin/overlay/converter.h"

/* Any position past this is outside every frame, and sums of it do not overflow. */
#define MAX_POSITION (1 << 20)

enum Variable {
    VAR_X,
    VAR_Y,
    VAR_W,
    VAR_H,
    NB_EXPRESSIONS,
    VAR_OVERLAY_W = NB_EXPRESSIONS,
    VAR_OVERLAY_H,
    VAR_IW,
    VAR_IH,
    VAR_MW,
    VAR_MH,
    VAR_MAIN_W,
    VAR_MAIN_H,
    VAR_HSUB,
    VAR_VSUB,
    VAR_N,
    VAR_T,
    NB_VARIABLES
};

static const char *const variable_names[NB_VARIABLES + 1] = {
    "x", "y", "w",      "h",      "overlay_w", "overlay_h", "iw", "ih",
    "W", "H", "main_w", "main_h", "hsub",      "vsub",      "n",  "t",
};

enum OverlayFit {
    FIT_NONE,
    FIT_PAD,
    FIT_STRETCH,
};

typedef struct OverlayContext {
    SharpfinContext common;
    FFFrameSync fs;

    char *texts[NB_EXPRESSIONS];
    int fit; ///< enum OverlayFit
    float opacity;

    AVExpr *expressions[NB_EXPRESSIONS];
    SharpfinConverter converter;
    AVFrame *overlay; ///< for the current video frame, or NULL; fs owns it
    SharpfinBlend blend;
} OverlayContext;

static int parse_expression(AVFilterContext *ctx, enum Variable index, const char *text)
{
    OverlayContext *s = ctx->priv;
    AVExpr *expression;
    const int ret = av_expr_parse(&expression, text, variable_names, NULL, NULL, NULL, NULL, 0, ctx);

    if (ret < 0) {
        av_log(ctx, AV_LOG_ERROR,
               "Invalid expression %s='%s'. It may use W, H, w, h, iw, ih, x, y, n and t.\n",
               variable_names[index], text);
        return ret;
    }
    av_expr_free(s->expressions[index]);
    s->expressions[index] = expression;
    return 0;
}

/** Evaluates two expressions that may refer to each other, and gives w and h their second names. */
static void evaluate_pair(const OverlayContext *s, double *values, enum Variable first)
{
    for (int i = 0; i < 3; i++) {
        values[first + i % 2] = av_expr_eval(s->expressions[first + i % 2], values, nullptr);
        values[VAR_OVERLAY_W] = values[VAR_W];
        values[VAR_OVERLAY_H] = values[VAR_H];
    }
}

/** As in scale: 0 is the overlay's own dimension, and -n keeps its aspect ratio with a multiple of n. */
static int evaluate_size(AVFilterContext *ctx, double *values, SharpfinRect *rect)
{
    double size[2];

    evaluate_pair(ctx->priv, values, VAR_W);
    for (int axis = 0; axis < 2; axis++) {
        const double given = trunc(values[VAR_W + axis]), other = trunc(values[VAR_H - axis]);
        const double ratio = other > 0 ? other / values[VAR_IH - axis] : 1;

        size[axis] = given < 0    ? -given * fmax(round(values[VAR_IW + axis] * ratio / -given), 1)
                     : given == 0 ? values[VAR_IW + axis]
                                  : given;
    }
    rect->w = isnan(size[0]) ? 0 : (int)fmin(size[0], MAX_POSITION);
    rect->h = isnan(size[1]) ? 0 : (int)fmin(size[1], MAX_POSITION);
    return ff_sharpfin_check_size(ctx, "Overlay", rect->w, rect->h);
}

/** The overlay's rectangle in the frame video. */
static int get_overlay_rect(AVFilterContext *ctx, const AVFrame *video, SharpfinRect *rect)
{
    const OverlayContext *s = ctx->priv;
    SharpfinRect source;
    int ret = ff_sharpfin_get_cropped_rect(ctx, s->overlay, &source);
    double values[NB_VARIABLES] = {
        [VAR_X] = NAN,
        [VAR_Y] = NAN,
        [VAR_HSUB] = ff_sharpfin_subsampling(s->common.out_format, 1, 0),
        [VAR_VSUB] = ff_sharpfin_subsampling(s->common.out_format, 1, 1),
        [VAR_N] = (double)ff_filter_link(ctx->inputs[0])->frame_count_out,
        [VAR_T] =
            video->pts == AV_NOPTS_VALUE ? NAN : (double)video->pts * av_q2d(ctx->outputs[0]->time_base),
    };

    values[VAR_MW] = values[VAR_MAIN_W] = video->width;
    values[VAR_MH] = values[VAR_MAIN_H] = video->height;
    values[VAR_W] = values[VAR_OVERLAY_W] = values[VAR_IW] = source.w;
    values[VAR_H] = values[VAR_OVERLAY_H] = values[VAR_IH] = source.h;
    *rect = (SharpfinRect){ 0, 0, video->width, video->height };
    if (ret >= 0 && s->fit == FIT_NONE)
        ret = evaluate_size(ctx, values, rect);
    if (ret < 0)
        return ret;
    if (s->fit == FIT_PAD && (source.w != rect->w || source.h != rect->h))
        *rect = ff_sharpfin_fit_rect(*rect, video->sample_aspect_ratio,
                                     (SharpfinShape){ source.w, source.h, s->overlay->sample_aspect_ratio });

    values[VAR_W] = values[VAR_OVERLAY_W] = rect->w;
    values[VAR_H] = values[VAR_OVERLAY_H] = rect->h;
    evaluate_pair(s, values, VAR_X);
    /* As in overlay, NaN hides the overlay. */
    rect->x += (int)fmax(fmin(values[VAR_X], MAX_POSITION), -MAX_POSITION);
    rect->y += (int)fmax(fmin(values[VAR_Y], MAX_POSITION), -MAX_POSITION);
    return 0;
}

static int prepare_overlay(AVFilterContext *ctx, const SharpfinRequest *request, const AVFrame *video)
{
    OverlayContext *s = ctx->priv;
    SharpfinPicture target = request->dst;
    SharpfinRect rect;
    int ret;

    if (!s->overlay || !s->opacity)
        return 0;
    if ((ret = get_overlay_rect(ctx, video, &rect)) < 0)
        return ret;
    if (rect.x >= video->width || rect.y >= video->height || rect.x <= -rect.w || rect.y <= -rect.h)
        return 0;

    const int x_mask = ff_sharpfin_subsampling(target.format, 1, 0) - 1;
    target.rect = (SharpfinRect){ 0, 0, rect.w, rect.h };
    s->blend = (SharpfinBlend){ request->dst, .x = rect.x, .y = rect.y, .opacity = s->opacity };
    ret = ff_sharpfin_update_layer(&s->converter, ctx->inputs[1], s->overlay, target,
                                   !((rect.x | rect.y | rect.w | rect.h) & x_mask));
    return ret < 0 ? ret : ff_sharpfin_layer_is_visible(&s->converter.layer, &s->blend);
}

static int draw_overlay(AVFilterContext *ctx, const SharpfinAddresses *planes)
{
    OverlayContext *s = ctx->priv;

    s->blend.planes = *planes;
    return ff_sharpfin_blend_layer(&s->converter.layer, &s->common.device, &s->blend);
}

static void release_overlay(AVFilterContext *ctx)
{
    OverlayContext *s = ctx->priv;

    if (s->converter.context.device.ref)
        ff_sharpfin_converter_free(&s->converter);
}

static int filter_frames(FFFrameSync *fs)
{
    AVFilterContext *ctx = fs->parent;
    OverlayContext *s = ctx->priv;
    AVFrame *video;
    const int ret = ff_framesync_dualinput_get(fs, &video, &s->overlay);

    return ret < 0 ? ret : ff_sharpfin_filter_frame(ctx->inputs[0], video);
}

static int activate(AVFilterContext *ctx)
{
    OverlayContext *s = ctx->priv;

    return ff_framesync_activate(&s->fs);
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    OverlayContext *s = ctx->priv;
    const enum AVPixelFormat format = ff_link_get_sw_format(ctx->inputs[0]);
    const int ret = cfg_in[1]->formats ? 0 : ff_sharpfin_declare_input(ctx->inputs[1]);

    /* The video is tone mapped only if the output's format requires a loss of depth. */
    s->common.options.tonemap =
        format != AV_PIX_FMT_NONE && ff_sharpfin_depth(format) <= 8 ? SHARPFIN_TONE_NONE : SHARPFIN_AUTO;
    return ret < 0 ? ret : ff_sharpfin_query_formats(ctx, cfg_in, cfg_out);
}

static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    OverlayContext *s = ctx->priv;
    int ret;

    if ((ret = ff_sharpfin_outputs->config_props(outlink)) < 0 ||
        (ret = ff_sharpfin_device_init(&s->converter.context.device, ctx, s->common.device.ref)) < 0 ||
        (ret = ff_framesync_init_dualinput(&s->fs, ctx)) < 0)
        return ret;
    outlink->time_base = ctx->inputs[0]->time_base;
    return ff_framesync_configure(&s->fs);
}

static int process_command(AVFilterContext *ctx, const char *command, const char *argument, char *response,
                           int response_size, int flags)
{
    for (enum Variable index = VAR_X; index <= VAR_Y; index++)
        if (!strcmp(command, variable_names[index]))
            return parse_expression(ctx, index, argument);
    return ff_filter_process_command(ctx, command, argument, response, response_size, flags);
}

static av_cold int init(AVFilterContext *ctx)
{
    static const char *const defaults[NB_EXPRESSIONS] = { "0", "0", "iw", "ih" };
    OverlayContext *s = ctx->priv;

    if (s->fit != FIT_NONE && (s->texts[VAR_W] || s->texts[VAR_H])) {
        av_log(ctx, AV_LOG_ERROR, "fit cannot be given with w or h. Use one or the other.\n");
        return AVERROR(EINVAL);
    }
    for (enum Variable index = 0; index < NB_EXPRESSIONS; index++) {
        const int ret = parse_expression(ctx, index, s->texts[index] ? s->texts[index] : defaults[index]);

        if (ret < 0)
            return ret;
    }
    ff_sharpfin_set_default_options(&s->common);
    s->common.options.interl = SHARPFIN_INTERL_FRAMES;
    s->common.options.settings.resampling.antialias = 1;
    s->converter.context.options = s->common.options;
    s->converter.context.implied_matrix = AVCOL_SPC_UNSPECIFIED;
    s->common.default_scale = 1;
    s->common.prepare_overlay = prepare_overlay;
    s->common.draw_overlay = draw_overlay;
    s->common.release = release_overlay;
    s->fs.on_event = filter_frames;
    return 0;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    OverlayContext *s = ctx->priv;

    ff_sharpfin_uninit(ctx);
    ff_framesync_uninit(&s->fs);
    for (int i = 0; i < NB_EXPRESSIONS; i++)
        av_expr_free(s->expressions[i]);
}

#define OFFSET(field) offsetof(OverlayContext, field)

// clang-format off
static const AVOption sharpfin_overlay_cuda_options[] = {
    { "x", "left edge of the overlay, by default 0", OFFSET(texts[VAR_X]), AV_OPT_TYPE_STRING, .flags = SHARPFIN_RUNTIME_FLAGS },
    { "y", "top edge of the overlay, by default 0", OFFSET(texts[VAR_Y]), AV_OPT_TYPE_STRING, .flags = SHARPFIN_RUNTIME_FLAGS },
    { "w", "overlay width, by default iw", OFFSET(texts[VAR_W]), AV_OPT_TYPE_STRING, .flags = SHARPFIN_FLAGS },
    { "h", "overlay height, by default ih", OFFSET(texts[VAR_H]), AV_OPT_TYPE_STRING, .flags = SHARPFIN_FLAGS },
    { "fit", "how to size the overlay to the video", OFFSET(fit), AV_OPT_TYPE_INT, { .i64 = FIT_NONE }, FIT_NONE, FIT_STRETCH, SHARPFIN_FLAGS, .unit = "fit" },
        SHARPFIN_CONST("none",    "use w and h",                                FIT_NONE,    "fit"),
        SHARPFIN_CONST("pad",     "center it inside, keeping its aspect ratio", FIT_PAD,     "fit"),
        SHARPFIN_CONST("stretch", "cover the video",                            FIT_STRETCH, "fit"),
    { "opacity", "factor of the overlay's alpha", OFFSET(opacity), AV_OPT_TYPE_FLOAT, { .dbl = 1 }, 0, 1, SHARPFIN_RUNTIME_FLAGS },
    { NULL },
};
// clang-format on

FRAMESYNC_DEFINE_CLASS(sharpfin_overlay_cuda, OverlayContext, fs);

static const AVFilterPad inputs[] = {
    { .name = "main", .type = AVMEDIA_TYPE_VIDEO },
    { .name = "overlay", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

const FFFilter ff_vf_sharpfin_overlay_cuda = {
    .p.name = "sharpfin_overlay_cuda",
    .p.description = NULL_IF_CONFIG_SMALL("Overlay a logo, subtitles or a video with CUDA."),
    .p.priv_class = &sharpfin_overlay_cuda_class,
    .p.flags = AVFILTER_FLAG_HWDEVICE | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL,
    .priv_size = sizeof(OverlayContext),
    .preinit = sharpfin_overlay_cuda_framesync_preinit,
    .init = init,
    .uninit = uninit,
    .activate = activate,
    .process_command = process_command,
    FILTER_INPUTS(inputs),
    FILTER_OUTPUTS(outputs),
    FILTER_QUERY_FUNC2(query_formats),
    .get_sw_format = ff_sharpfin_get_sw_format,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE | FF_FILTER_FLAG_DYNAMIC_FRAME_PARAMS,
};
