/*
 * Applies the preset, and refuses options that do not go together.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/parseutils.h"

#include "libavfilter/sharpfin/filter/context.h"
#include "libavfilter/sharpfin/filter/formats.h"
#include "libavfilter/sharpfin/filter/hdr.h"

static int refuse(AVFilterContext *ctx, const char *message)
{
    av_log(ctx, AV_LOG_ERROR, "%s\n", message);
    return AVERROR(EINVAL);
}

/** What the options' ranges let through. */
static int check_combinations(AVFilterContext *ctx, const SharpfinOptions *o)
{
    if (o->size[0] && (o->w || o->h))
        return refuse(ctx, "size cannot be given with w or h. Use one or the other.");
    if (o->fit > SHARPFIN_FIT_STRETCH && o->force_original_aspect_ratio > 0)
        return refuse(ctx, "fit already keeps the aspect ratio. Leave out force_original_aspect_ratio.");
    if (o->force_original_aspect_ratio == SHARPFIN_AUTO)
        return refuse(ctx, "force_original_aspect_ratio cannot be -1. Use disable, decrease or increase.");
    if (o->rotate > 0 && o->rotate % 90)
        return refuse(ctx, "Invalid rotate: must be a multiple of 90. Use 0, 90, 180, 270 or auto.");
    if (o->out_primaries != AVCOL_PRI_UNSPECIFIED && !ff_sharpfin_knows_primaries(o->out_primaries))
        return refuse(ctx, "out_primaries is a reserved number. Use a name such as bt709 or bt2020.");
    if (o->out_transfer == AVCOL_TRC_RESERVED0 || o->out_transfer == AVCOL_TRC_RESERVED)
        return refuse(ctx, "out_transfer is a reserved number. Use a name such as bt709 or smpte2084.");
    if (o->out_color_matrix == AVCOL_SPC_RESERVED)
        return refuse(ctx, "out_color_matrix is a reserved number. Use a name such as bt709 or bt601.");
    if (o->tonemap > 0 && ff_sharpfin_is_hdr(o->out_transfer))
        return refuse(ctx, "tonemap makes SDR, but out_transfer asks for HDR. Leave out one of them.");
    return ff_sharpfin_check_format_option(ctx, o->format);
}

static int parse_background(AVFilterContext *ctx, SharpfinOptions *o)
{
    /* av_parse_color() would log a line of its own, with no remedy. */
    struct Quiet {
        const AVClass *class;
        int log_offset;
    };
    static const AVClass quiet_class = { .class_name = "background",
                                         .item_name = av_default_item_name,
                                         .version = LIBAVUTIL_VERSION_INT,
                                         .log_level_offset_offset = offsetof(struct Quiet, log_offset) };
    struct Quiet quiet = { &quiet_class, AV_LOG_DEBUG - AV_LOG_ERROR };

    if (av_parse_color(o->background_rgba, o->background ? o->background : "black", -1, &quiet) >= 0)
        return 0;
    av_log(ctx, AV_LOG_ERROR,
           "background='%s' is not a color. Use a name from 'ffmpeg -colors', or 0xRRGGBB.\n", o->background);
    return AVERROR(EINVAL);
}

static void set_default(int *option, int value)
{
    if (*option == SHARPFIN_BY_PRESET)
        *option = value;
}

/** The preset's format, tags and even sides depend on the links, and are applied with them. */
static void apply_preset(SharpfinOptions *o)
{
    const int web = o->preset == SHARPFIN_PRESET_WEB, fits = o->fit > SHARPFIN_FIT_STRETCH;

    o->keeps_shape = web && o->fit < 0;
    o->fit = FFMAX(o->fit, SHARPFIN_FIT_STRETCH);
    set_default(&o->rotate, web ? SHARPFIN_AUTO : 0);
    set_default(&o->tonemap, web ? SHARPFIN_TONE_SPLINE : SHARPFIN_AUTO);
    set_default(&o->interl, web ? SHARPFIN_INTERL_DEINTERLACE : SHARPFIN_AUTO);
    o->reset_sar = fits || (o->reset_sar == SHARPFIN_AUTO ? web : o->reset_sar);
    o->flattens = web || o->background;
}

av_cold void ff_sharpfin_set_default_options(SharpfinContext *s)
{
    static const AVOption options[] = { SHARPFIN_COMMON_OPTIONS("iw", "ih"), {} };
    static const AVClass class = { .class_name = "sharpfin", .option = options };
    const AVClass *filter_class = s->class;

    s->class = &class;
    av_opt_set_defaults(s);
    s->class = filter_class;
    apply_preset(&s->options);
}

av_cold int ff_sharpfin_init(AVFilterContext *ctx)
{
    SharpfinContext *s = ctx->priv;
    int ret = check_combinations(ctx, &s->options);

    if (ret >= 0 && s->options.lut_path)
        ret = ff_sharpfin_load_cube(&s->options.lut, s->options.lut_path, ctx);
    if (ret < 0)
        return ret;
    apply_preset(&s->options);
    return parse_background(ctx, &s->options);
}

int ff_sharpfin_check_numbers(AVFilterContext *ctx)
{
    const SharpfinContext *s = ctx->priv;

    for (const AVOption *option = s->class->option; option->name; option++) {
        if (option->type == AV_OPT_TYPE_FLOAT &&
            isnan(*(const float *)((const uint8_t *)s + option->offset))) {
            av_log(ctx, AV_LOG_ERROR, "%s is not a number. Set it from %g to %g.\n", option->name,
                   option->min, option->max);
            return AVERROR(EINVAL);
        }
    }
    return 0;
}
