/*
 * Turns, crops, the output's size and shape, and where the picture lies in it.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>

#include "libavutil/eval.h"

#include "libavfilter/scale_eval.h"
#include "libavfilter/sharpfin/filter/geometry.h"
#include "libavfilter/sharpfin/filter/side_data.h"

/* preset=web takes a sample aspect ratio past this, or its inverse, for an error. */
#define MAX_WEB_SAR 8

/** Whether a display matrix is a quarter turn or a mirror, to within the degree that the ffmpeg command
 * allows. */
static int read_display_matrix(SharpfinTurn *turn, const AVFrameSideData *side_data)
{
    const double tolerance = tan(M_PI / 180);
    int32_t m[9];

    if (side_data->size < sizeof(m))
        return 0;
    memcpy(m, side_data->data, sizeof(m));

    /* (x, y) goes to (a x + c y, b x + d y). */
    const double a = m[0], b = m[1], c = m[3], d = m[4];
    if (fabs(b) < tolerance * fabs(d) && fabs(c) < tolerance * fabs(a))
        *turn = (SharpfinTurn){ 0, a < 0, d < 0 };
    else if (fabs(d) < tolerance * fabs(b) && fabs(a) < tolerance * fabs(c))
        *turn = (SharpfinTurn){ 1, c < 0, b < 0 };
    else
        return 0;
    return 1;
}

/** Returns whether the display matrix, which may be NULL, is part of the turn. */
static int choose_turn(AVFilterContext *ctx, SharpfinTurn *turn, const AVFrameSideData *matrix)
{
    SharpfinContext *s = ctx->priv;
    const int degrees = s->options.rotate;
    int applied = 0;

    *turn =
        (SharpfinTurn){ degrees == 90 || degrees == 270, degrees == 90 || degrees == 180, degrees >= 180 };
    if (degrees == SHARPFIN_AUTO && matrix && !(applied = read_display_matrix(turn, matrix)))
        av_log_once(
            ctx, AV_LOG_WARNING, AV_LOG_DEBUG, &s->logged_matrix,
            "The display matrix is not a flip or a multiple of 90 degrees, so it stays on the frames.\n");
    turn->hflip ^= s->options.hflip;
    turn->vflip ^= s->options.vflip;
    return applied;
}

static double pixel_aspect(AVRational sar)
{
    return sar.num > 0 && sar.den > 0 ? av_q2d(sar) : 1;
}

static SharpfinShape upright(AVFilterContext *ctx, SharpfinShape shape, SharpfinTurn turn)
{
    SharpfinContext *s = ctx->priv;
    const double sar = pixel_aspect(shape.sar);

    if (s->options.preset == SHARPFIN_PRESET_WEB && fmax(sar, 1 / sar) > MAX_WEB_SAR) {
        av_log_once(ctx, AV_LOG_WARNING, AV_LOG_DEBUG, &s->logged_sar,
                    "The sample aspect ratio %d:%d is implausible, and is treated as 1:1.\n", shape.sar.num,
                    shape.sar.den);
        shape.sar = (AVRational){ 1, 1 };
    }
    if (shape.sar.num <= 0 || shape.sar.den <= 0)
        shape.sar = (AVRational){ 0, 1 };
    return turn.transpose
               ? (SharpfinShape){ shape.h, shape.w, shape.sar.num ? av_inv_q(shape.sar) : shape.sar }
               : shape;
}

static double display_aspect(SharpfinShape shape)
{
    return shape.w * pixel_aspect(shape.sar) / shape.h;
}

/** Bring SharpfinContext.crop up to date for an upright picture. */
static int update_crop(AVFilterContext *ctx, SharpfinShape shape)
{
    enum {
        X,
        Y,
        W,
        H,
        NB_EDGES
    };
    /* As in the crop filter, most have two names. */
    static const char *const names[] = { "x",  "y",  "ow",   "oh",   "crop_x", "crop_y", "out_w", "out_h",
                                         "iw", "ih", "in_w", "in_h", "a",      "sar",    "dar",   NULL };
    static const char *const defaults[NB_EDGES] = { "0", "0", "iw-x", "ih-y" };
    SharpfinContext *s = ctx->priv;
    const int w = shape.w, h = shape.h;
    double v[] = { NAN,
                   NAN,
                   NAN,
                   NAN,
                   NAN,
                   NAN,
                   NAN,
                   NAN,
                   w,
                   h,
                   w,
                   h,
                   (double)w / h,
                   pixel_aspect(shape.sar),
                   display_aspect(shape) };

    if (!memcmp(&shape, &s->cropped_from, sizeof(shape)))
        return 0;

    /* Each may use the others, and is NaN until they are known, so a chain takes up to four rounds. */
    for (int i = 0; i < NB_EDGES * NB_EDGES; i++) {
        const int edge = i % NB_EDGES;
        const char *text = s->options.crop[edge] ? s->options.crop[edge] : defaults[edge];
        AVExpr *expression;
        const int ret = av_expr_parse(&expression, text, names, NULL, NULL, NULL, NULL, 0, ctx);

        if (ret < 0) {
            av_log(ctx, AV_LOG_ERROR,
                   "Cannot evaluate crop_%c='%s'. It may use iw, ih, x, y, ow, oh, a, sar and dar.\n",
                   "xywh"[edge], text);
            return ret;
        }
        v[edge] = v[edge + NB_EDGES] = trunc(av_expr_eval(expression, v, NULL));
        av_expr_free(expression);
    }
    if (!(v[X] >= 0 && v[W] >= 1 && v[X] + v[W] <= w) || !(v[Y] >= 0 && v[H] >= 1 && v[Y] + v[H] <= h)) {
        av_log(ctx, AV_LOG_ERROR,
               "The crop, %gx%g at %g,%g, is not inside the %dx%d input. "
               "Correct crop_x, crop_y, crop_w or crop_h.\n",
               v[W], v[H], v[X], v[Y], w, h);
        return AVERROR(EINVAL);
    }
    s->crop = (SharpfinRect){ (int)v[X], (int)v[Y], (int)v[W], (int)v[H] };
    s->cropped_from = shape;
    return 0;
}

/** The nearest multiple of step, from step up to limit. A tie goes up, whatever the rounding of length. */
static int rounded(double length, int step, int limit)
{
    return (int)fmin(fmax(round(length / step + 1e-9), 1) * step, limit);
}

/** w and h as the options give them, with defaults filled in. Either may be negative. */
static int evaluate_size(AVFilterLink *outlink, AVFilterLink *picture, int *w, int *h)
{
    const SharpfinContext *s = outlink->src->priv;
    const SharpfinOptions *o = &s->options;
    const double sar = pixel_aspect(picture->sample_aspect_ratio);
    const int widens = o->reset_sar && sar != 1 && (!o->h || o->preset == SHARPFIN_PRESET_WEB);
    AVFilterLink output = { .format = s->out_format };
    char default_w[16], default_h[16];

    snprintf(default_w, sizeof(default_w), "%d",
             o->size[0] ? o->size[0]
                        : rounded(s->default_scale * picture->w * (widens ? sar : 1), 1 + widens, INT_MAX));
    snprintf(default_h, sizeof(default_h), "%d", o->size[0] ? o->size[1] : s->default_scale * picture->h);
    return ff_scale_eval_dimensions(outlink->src, o->w ? o->w : default_w, o->h ? o->h : default_h, picture,
                                    &output, w, h);
}

/** Set the link's size for SharpfinContext.sized_for. */
static int choose_size(AVFilterLink *outlink, enum AVPixelFormat in_format)
{
    AVFilterContext *ctx = outlink->src;
    const SharpfinContext *s = ctx->priv;
    const SharpfinOptions *o = &s->options;
    const int web = o->preset == SHARPFIN_PRESET_WEB;
    /* libavfilter's helpers read the input's size from a link. */
    AVFilterLink picture = { .dst = ctx,
                             .format = in_format,
                             .w = s->sized_for.w,
                             .h = s->sized_for.h,
                             .sample_aspect_ratio = s->sized_for.sar };
    int w, h, aspect = o->force_original_aspect_ratio, divisor = o->force_divisible_by;
    int ret = evaluate_size(outlink, &picture, &w, &h);

    if (ret < 0)
        return ret;
    if (o->fit != SHARPFIN_FIT_STRETCH && (w < 0 || h < 0)) {
        av_log(ctx, AV_LOG_ERROR, "fit needs both dimensions, but %c=%d. Give both, or remove fit.\n",
               w < 0 ? 'w' : 'h', w < 0 ? w : h);
        return AVERROR(EINVAL);
    }
    if (aspect == SHARPFIN_BY_PRESET)
        aspect = o->keeps_shape && w > 0 && h > 0 ? SHARPFIN_ASPECT_DECREASE : SHARPFIN_ASPECT_DISABLE;
    if (web) {
        w = w == -1 ? -2 : w;
        h = h == -1 ? -2 : h;
        divisor *= 1 + divisor % 2;
    }
    const int steps[2] = { aspect ? divisor : FFMAX(-w, 1), aspect ? divisor : FFMAX(-h, 1) };

    if (o->reset_sar)
        picture.w = (int)av_clipd(picture.w * pixel_aspect(picture.sample_aspect_ratio), 1, INT_MAX);
    const int limits[2] = { picture.w, picture.h };
    /* A thin picture is thickened until neither dimension rounds to zero. */
    if (web && aspect != SHARPFIN_ASPECT_INCREASE) {
        if (w > 0) {
            w = FFMAX(w, aspect ? divisor : 1);
            picture.h = (int)FFMAX(picture.h, ((int64_t)divisor * picture.w + w - 1) / w);
        }
        if (h > 0) {
            h = FFMAX(h, aspect ? divisor : 1);
            picture.w = (int)FFMAX(picture.w, ((int64_t)divisor * picture.h + h - 1) / h);
        }
    }
    if ((ret = ff_scale_adjust_dimensions(&picture, &w, &h, aspect, divisor, 1)) < 0) {
        av_log(ctx, AV_LOG_ERROR, "w and h give no usable size. Each dimension must be 1 to %d.\n",
               SHARPFIN_MAX_SIDE);
        return ret;
    }
    if (!o->upscale && o->fit == SHARPFIN_FIT_STRETCH) {
        w = FFMIN(w, FFMAX(limits[0] / steps[0], 1) * steps[0]);
        h = FFMIN(h, FFMAX(limits[1] / steps[1], 1) * steps[1]);
    }
    outlink->w = web && w > 0 ? FFMAX(w & ~1, 2) : w;
    outlink->h = web && h > 0 ? FFMAX(h & ~1, 2) : h;
    return ff_sharpfin_check_size(ctx, "Output", outlink->w, outlink->h);
}

/** The sample aspect ratio that gives the whole output the display shape of a picture. */
static AVRational stretched_sar(const AVFilterLink *outlink, SharpfinShape shape)
{
    const SharpfinContext *s = outlink->src->priv;

    if (s->options.reset_sar)
        return (AVRational){ 1, 1 };
    return shape.sar.num ? av_mul_q(shape.sar, (AVRational){ outlink->h * shape.w, outlink->w * shape.h })
                         : shape.sar;
}

/** The largest rectangle of a display aspect that fits in the middle of another. */
static SharpfinRect centred(SharpfinRect outer, AVRational sar, double aspect, int step)
{
    const int w = rounded(outer.h * aspect / pixel_aspect(sar), step, outer.w);
    const int h = rounded(outer.w * pixel_aspect(sar) / aspect, step, outer.h);
    const int is_narrower = aspect < display_aspect((SharpfinShape){ outer.w, outer.h, sar });

    return is_narrower ? (SharpfinRect){ outer.x + (outer.w - w) / 2 / step * step, outer.y, w, outer.h }
                       : (SharpfinRect){ outer.x, outer.y + (outer.h - h) / 2 / step * step, outer.w, h };
}

SharpfinRect ff_sharpfin_fit_rect(SharpfinRect outer, AVRational outer_sar, SharpfinShape picture)
{
    return centred(outer, outer_sar, display_aspect(picture), 2);
}

/** Where a part of an upright picture lies in the frame, given where all of it does. */
static SharpfinRect as_stored(SharpfinRect part, SharpfinShape whole, SharpfinTurn turn, SharpfinRect stored)
{
    const int x = turn.hflip ? whole.w - part.x - part.w : part.x;
    const int y = turn.vflip ? whole.h - part.y - part.h : part.y;

    return turn.transpose ? (SharpfinRect){ stored.x + y, stored.y + x, part.h, part.w }
                          : (SharpfinRect){ stored.x + x, stored.y + y, part.w, part.h };
}

int ff_sharpfin_size_link(AVFilterLink *outlink, enum AVPixelFormat in_format)
{
    AVFilterContext *ctx = outlink->src;
    SharpfinContext *s = ctx->priv;
    AVFilterLink *inlink = ctx->inputs[0];
    const SharpfinShape input = { inlink->w, inlink->h, inlink->sample_aspect_ratio };
    SharpfinTurn turn;
    int ret;

    if (choose_turn(ctx, &turn, sharpfin_get_link_side_data(inlink, AV_FRAME_DATA_DISPLAYMATRIX)))
        sharpfin_remove_link_side_data(outlink, AV_FRAME_DATA_DISPLAYMATRIX);
    if ((ret = update_crop(ctx, upright(ctx, input, turn))) < 0)
        return ret;
    s->sized_for = (SharpfinShape){ s->crop.w, s->crop.h, s->cropped_from.sar };
    s->sized_transposed = turn.transpose;
    if ((ret = choose_size(outlink, in_format)) < 0)
        return ret;

    outlink->sample_aspect_ratio = stretched_sar(outlink, s->sized_for);

    SharpfinRequest request = {
        .src.rect = as_stored(s->crop, s->cropped_from, turn, (SharpfinRect){}),
        .dst.rect = { 0, 0, outlink->w, outlink->h },
        .width = outlink->w,
        .height = outlink->h,
        .turn = turn,
    };
    /* Where fit=pad would pad, fit=crop crops. Either is more than a resize. */
    if (s->options.fit != SHARPFIN_FIT_STRETCH)
        request.dst.rect = ff_sharpfin_fit_rect(request.dst.rect, outlink->sample_aspect_ratio, s->sized_for);
    ff_sharpfin_remove_stale_side_data(&outlink->side_data, &outlink->nb_side_data, &request, inlink->w,
                                       inlink->h);
    return 0;
}

int ff_sharpfin_get_cropped_rect(AVFilterContext *ctx, const AVFrame *in, SharpfinRect *rect)
{
    rect->x = (int)FFMIN(in->crop_left, in->width);
    rect->y = (int)FFMIN(in->crop_top, in->height);
    rect->w = in->width - (int)FFMIN(in->crop_right, in->width) - rect->x;
    rect->h = in->height - (int)FFMIN(in->crop_bottom, in->height) - rect->y;
    if (rect->w >= 1 && rect->h >= 1)
        return 0;
    av_log(ctx, AV_LOG_ERROR,
           "A frame's crop fields leave no picture. Correct the crop before this filter.\n");
    return AVERROR(EINVAL);
}

/** For upscale=0: shrinks dst until it is no larger than the picture, and shows as much of that as fits. */
static void limit_to_source(SharpfinRect *dst, SharpfinRect *part, SharpfinRect picture, double sar,
                            SharpfinShape frame)
{
    const int w = (int)fmin(fmax(2 * floor(picture.w * sar / 2 + 1e-6), 2), frame.w),
              h = FFMIN(FFMAX(picture.h & ~1, 2), frame.h);

    *dst = (SharpfinRect){ (frame.w - w) / 4 * 2, (frame.h - h) / 4 * 2, w, h };
    part->w = rounded(w / sar, 1, picture.w);
    part->h = FFMIN(h, picture.h);
    part->x = picture.x + (picture.w - part->w) / 2;
    part->y = picture.y + (picture.h - part->h) / 2;
}

int ff_sharpfin_place_frame(AVFilterContext *ctx, SharpfinRequest *request, AVFrame *out, const AVFrame *in)
{
    SharpfinContext *s = ctx->priv;
    const SharpfinOptions *o = &s->options;
    const AVFilterLink *outlink = ctx->outputs[0];
    const AVFrameSideData *matrix = av_frame_get_side_data(in, AV_FRAME_DATA_DISPLAYMATRIX);
    const SharpfinShape frame = { outlink->w, outlink->h, outlink->sample_aspect_ratio };
    SharpfinRect marked;
    int ret;

    if (choose_turn(ctx, &request->turn,
                    matrix ? matrix
                           : sharpfin_get_link_side_data(ctx->inputs[0], AV_FRAME_DATA_DISPLAYMATRIX)))
        av_frame_remove_side_data(out, AV_FRAME_DATA_DISPLAYMATRIX);
    if ((ret = ff_sharpfin_get_cropped_rect(ctx, in, &marked)) < 0 ||
        (ret = update_crop(ctx, upright(ctx, (SharpfinShape){ marked.w, marked.h, in->sample_aspect_ratio },
                                        request->turn))) < 0)
        return ret;

    SharpfinShape picture = { s->crop.w, s->crop.h, s->cropped_from.sar };
    SharpfinRect part = s->crop;
    const int is_reshaped = fabs(display_aspect(picture) / display_aspect(s->sized_for) - 1) > 1e-9;
    /* The output's size is fixed, and these two promise not to stretch. */
    const int needs_bars =
        is_reshaped && (request->turn.transpose != s->sized_transposed || (o->keeps_shape && o->reset_sar));

    request->dst.rect = (SharpfinRect){ 0, 0, frame.w, frame.h };
    out->sample_aspect_ratio = frame.sar;
    if (o->fit == SHARPFIN_FIT_CROP) {
        part = centred(part, picture.sar, display_aspect(frame), 1);
    } else if (o->fit == SHARPFIN_FIT_PAD || needs_bars) {
        request->dst.rect = ff_sharpfin_fit_rect(request->dst.rect, frame.sar, picture);
    } else {
        if (is_reshaped && (marked.w != in->width || marked.h != in->height)) {
            av_log_once(
                ctx, AV_LOG_WARNING, AV_LOG_DEBUG, &s->logged_crop_fields,
                "Frames arrive cropped to %dx%d after the output's size was fixed, so their pixel aspect "
                "changes instead. To size the output by a crop, use crop_w and crop_h.\n",
                marked.w, marked.h);
            /* Players take an unknown aspect as square, which would stretch this picture. */
            if (!picture.sar.num)
                picture.sar = (AVRational){ 1, 1 };
        }
        out->sample_aspect_ratio = stretched_sar(outlink, picture);
    }
    if (!o->upscale && (o->fit != SHARPFIN_FIT_STRETCH || o->keeps_shape) &&
        request->dst.rect.h > FFMAX(part.h, 2))
        limit_to_source(&request->dst.rect, &part, s->crop,
                        pixel_aspect(picture.sar) / pixel_aspect(frame.sar), frame);
    request->src.rect = as_stored(part, s->cropped_from, request->turn, marked);
    request->width = out->width = frame.w;
    request->height = out->height = frame.h;
    out->crop_left = out->crop_top = out->crop_right = out->crop_bottom = 0;
    ff_sharpfin_remove_stale_side_data(&out->side_data, &out->nb_side_data, request, in->width, in->height);
    return 0;
}
