/*
 * Removes the side data that a change of geometry makes false.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_SIDE_DATA_H
#define AVFILTER_SHARPFIN_FILTER_SIDE_DATA_H

#include "libavutil/frame.h"

#include "libavfilter/sharpfin/core/request.h"

/** side_data is that of a frame or link of in_w x in_h pixels. Only the request's geometry is read. */
void ff_sharpfin_remove_stale_side_data(AVFrameSideData ***side_data, int *nb_side_data,
                                        const SharpfinRequest *request, int in_w, int in_h);

#endif /* AVFILTER_SHARPFIN_FILTER_SIDE_DATA_H */
