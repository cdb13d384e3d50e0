/*
 * Decides on tone mapping and on the output's primaries and transfer, and finds the source's peak.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_HDR_H
#define AVFILTER_SHARPFIN_FILTER_HDR_H

#include "libavfilter/sharpfin/filter/context.h"

int ff_sharpfin_knows_primaries(enum AVColorPrimaries primaries);

/** Makes tags that a format cannot have unspecified, and gives it the range that it implies. */
SharpfinTags ff_sharpfin_get_valid_tags(enum AVPixelFormat format, SharpfinTags tags);

/** What a link's frames probably are; only they have a transfer. The size is left at zero. */
SharpfinSource ff_sharpfin_guess_source(const SharpfinContext *s, enum AVPixelFormat format,
                                        SharpfinTags tags);
SharpfinSource ff_sharpfin_frame_source(SharpfinContext *s, const AVFilterLink *inlink, const AVFrame *in);

/** Read the input link's HDR metadata, and take off the output link what will not describe its frames. */
void ff_sharpfin_hdr_link(AVFilterLink *outlink, const SharpfinSource *guess);

/**
 * Fill in the primaries, transfer, tone curve and HDR values of work, whose matrices are set. out has the
 * input's tags and side data, and gets the output's.
 */
void ff_sharpfin_hdr_frame(SharpfinContext *s, SharpfinWork *work, AVFrame *out,
                           const SharpfinSource *source);

#endif /* AVFILTER_SHARPFIN_FILTER_HDR_H */
