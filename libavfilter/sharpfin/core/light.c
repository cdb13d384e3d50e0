/*
 * The light that a request is resampled in, and the precision that this takes.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/core/light.h"

bool ff_sharpfin_is_linear(const SharpfinRequest *request)
{
    const SharpfinPicture *src = &request->src, *dst = &request->dst;

    if (src->transfer == AVCOL_TRC_LINEAR)
        return 0;
    if (request->settings.light == SHARPFIN_LIGHT_AUTO)
        return !ff_sharpfin_is_hdr(src->transfer) && ff_sharpfin_is_rgb(src->format) &&
               ff_sharpfin_is_rgb(dst->format) && dst->rect.w * dst->rect.h < src->rect.w * src->rect.h;
    return request->settings.light == SHARPFIN_LIGHT_LINEAR;
}

/** Where bright samples cancel to black, the curve magnifies rounding. Averaging and the guard hide it. */
static bool linear_light_needs_precision(const SharpfinRequest *request, int depth)
{
    const SharpfinResampling *resampling = &request->settings.resampling;
    const int in_w = ff_sharpfin_turned_side(request, 0), in_h = ff_sharpfin_turned_side(request, 1);
    const SharpfinRect *out = &request->dst.rect;
    const int sharpens = resampling->kernel == SHARPFIN_KERNEL_MKS2013;
    const int least_shrink = sharpens || (depth > 8 && (out->w > in_w || out->h > in_h)) ? 2 : 1;
    const int averages = resampling->antialias && out->w * out->h * least_shrink <= in_w * in_h;
    const int rings_hard = resampling->kernel == SHARPFIN_KERNEL_BICUBIC && resampling->param > 0.5;
    const int deepens = depth > ff_sharpfin_depth(request->src.format);

    return ff_sharpfin_is_hdr(request->src.transfer) || !request->settings.halo_guard || !averages ||
           rings_hard || deepens;
}

/** Colour times alpha is rounded to halves, which a dither, more bits or the matrix to RGB would show. */
static bool shows_rounding_of_alpha(const SharpfinRequest *request, int depth)
{
    const enum AVPixelFormat src = request->src.format, dst = request->dst.format;

    if (!ff_sharpfin_has_alpha(dst))
        return ff_sharpfin_has_alpha(src) && request->flattens && depth > 8;
    return request->settings.dither == SHARPFIN_DITHER_ORDERED ||
           (ff_sharpfin_has_alpha(src) && !ff_sharpfin_is_rgb(src) && ff_sharpfin_is_rgb(dst));
}

bool ff_sharpfin_needs_precision(const SharpfinRequest *request, int depth, int linear)
{
    if (depth > SHARPFIN_HALF_DEPTH || shows_rounding_of_alpha(request, depth))
        return 1;
    return linear && linear_light_needs_precision(request, depth);
}
