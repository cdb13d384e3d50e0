/*
 * Decides how a frame's fields are treated, and times the frames of interl=field.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_FIELDS_H
#define AVFILTER_SHARPFIN_FILTER_FIELDS_H

#include "libavfilter/sharpfin/filter/hdr.h"

/** 2 if interl=field deinterlaces the frame, and otherwise 1. */
int ff_sharpfin_count_output_frames(const SharpfinContext *s, const AVFrame *in);

/** For interl=field: gives the output with this index its part of the input frame's interval. */
void ff_sharpfin_set_field_timing(AVFilterContext *ctx, AVFrame *out, int index, int count);

/** Decides on the fields and the network, which depend on each other, and sets out's field flags. */
int ff_sharpfin_add_fields_and_network(AVFilterContext *ctx, SharpfinRequest *request,
                                       SharpfinNetwork *network, AVFrame *out, const SharpfinSource *source);

#endif /* AVFILTER_SHARPFIN_FILTER_FIELDS_H */
