/*
 * What follows from a request as a whole.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/core/request.h"

int ff_sharpfin_turned_side(const SharpfinRequest *request, int axis)
{
    return axis != request->turn.transpose ? request->src.rect.h : request->src.rect.w;
}

bool ff_sharpfin_request_turns(const SharpfinRequest *request)
{
    return request->turn.transpose || request->turn.hflip || request->turn.vflip;
}

bool ff_sharpfin_request_has_bars(const SharpfinRequest *request)
{
    return request->dst.rect.w != request->width || request->dst.rect.h != request->height;
}

bool ff_sharpfin_request_decodes_matrix(const SharpfinRequest *request)
{
    return ff_sharpfin_is_nonlinear_matrix(request->src.matrix) && request->src.matrix != request->dst.matrix;
}

bool ff_sharpfin_request_converts_color(const SharpfinRequest *request)
{
    return request->tone_curve || request->dolby || request->has_lut || request->has_profile ||
           ff_sharpfin_request_decodes_matrix(request) ||
           !ff_sharpfin_same_light(&request->src, &request->dst);
}

bool ff_sharpfin_request_measures_peak(const SharpfinRequest *request)
{
    /* The color of transparent pixels must not affect the output. */
    return request->tone_curve && request->src.transfer == AVCOL_TRC_SMPTE2084 && !request->dolby &&
           (!ff_sharpfin_is_nonlinear_matrix(request->src.matrix) ||
            request->src.matrix == AVCOL_SPC_ICTCP) &&
           !ff_sharpfin_has_alpha(request->src.format);
}

bool ff_sharpfin_request_dithers(const SharpfinRequest *request)
{
    if (request->settings.dither == SHARPFIN_DITHER_AUTO)
        return request->debands ||
               ff_sharpfin_depth(request->dst.format) < ff_sharpfin_depth(request->src.format);
    return request->settings.dither == SHARPFIN_DITHER_ORDERED;
}

bool ff_sharpfin_request_keeps_samples(const SharpfinRequest *request)
{
    const SharpfinPicture *src = &request->src, *dst = &request->dst;
    const int subsampled = ff_sharpfin_subsampling(src->format, 1, 0) > 1;

    return src->format == dst->format && src->range == dst->range &&
           ff_sharpfin_same_matrix(src->matrix, dst->matrix) && src->rect.w == dst->rect.w &&
           src->rect.h == dst->rect.h &&
           (!subsampled || (src->siting == dst->siting && !(src->rect.x % 2) &&
                            !(src->rect.y % (request->fields == SHARPFIN_FIELDS_APART ? 4 : 2)))) &&
           !ff_sharpfin_request_turns(request) && !ff_sharpfin_request_converts_color(request) &&
           !request->doublings;
}

bool ff_sharpfin_request_is_copy(const SharpfinRequest *request)
{
    return ff_sharpfin_request_keeps_samples(request) && !request->src.rect.x && !request->src.rect.y &&
           request->fields <= SHARPFIN_FIELDS_APART && !request->debands &&
           !ff_sharpfin_request_has_bars(request);
}
