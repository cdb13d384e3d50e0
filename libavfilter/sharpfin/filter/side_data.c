/*
 * Removes the side data that a change of geometry makes false.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/spherical.h"
#include "libavutil/stereo3d.h"

#include "libavfilter/sharpfin/filter/side_data.h"

static bool is_within_one_half(int offset, int size, int total_size)
{
    return 2 * (offset + size) <= total_size + 1 || 2 * offset >= total_size - 1;
}

static bool keeps_one_view(const AVStereo3D *stereo, SharpfinRect rect, int in_w, int in_h)
{
    if (stereo->type == AV_STEREO3D_TOPBOTTOM)
        return is_within_one_half(rect.y, rect.h, in_h);
    return (stereo->type == AV_STEREO3D_SIDEBYSIDE || stereo->type == AV_STEREO3D_SIDEBYSIDE_QUINCUNX) &&
           is_within_one_half(rect.x, rect.w, in_w);
}

static bool is_stale(const AVFrameSideData *side_data, const SharpfinRequest *request, int in_w, int in_h)
{
    const AVSideDataDescriptor *desc = av_frame_side_data_desc(side_data->type);
    const bool only_resizes = request->src.rect.w == in_w && request->src.rect.h == in_h &&
                              !ff_sharpfin_request_has_bars(request) && !ff_sharpfin_request_turns(request);

    if (only_resizes && request->width == in_w && request->height == in_h)
        return false;
    if (side_data->type == AV_FRAME_DATA_STEREO3D && side_data->size >= sizeof(AVStereo3D))
        return keeps_one_view((const AVStereo3D *)side_data->data, request->src.rect, in_w, in_h);
    /* A cubemap's padding is in pixels. All other fields are fractions of the picture. */
    if (side_data->type == AV_FRAME_DATA_SPHERICAL && side_data->size >= sizeof(AVSphericalMapping))
        return !only_resizes || ((const AVSphericalMapping *)side_data->data)->padding;
    return desc && desc->props & AV_SIDE_DATA_PROP_SIZE_DEPENDENT;
}

void ff_sharpfin_remove_stale_side_data(AVFrameSideData ***side_data, int *nb_side_data,
                                        const SharpfinRequest *request, int in_w, int in_h)
{
    for (int i = *nb_side_data - 1; i >= 0; i = FFMIN(i, *nb_side_data) - 1)
        if (is_stale((*side_data)[i], request, in_w, in_h))
            av_frame_side_data_remove(side_data, nb_side_data, (*side_data)[i]->type);
}
