/*
 * The range, matrix and chroma siting of the output link and of each frame.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_TAGS_H
#define AVFILTER_SHARPFIN_FILTER_TAGS_H

#include "libavfilter/sharpfin/filter/hdr.h"

/** Resolves the tags again for a link whose size is set, with what is now known of the input. */
void ff_sharpfin_tag_link(AVFilterLink *outlink, const SharpfinSource *source);

/** Fills in the range, matrix and siting of a picture, whose format is set, for a frame that is read. */
void ff_sharpfin_describe_source(SharpfinPicture *picture, const SharpfinSource *source,
                                 enum AVChromaLocation siting);

/**
 * Fills in the range, matrix and siting of both of a request's pictures, whose formats are set, and tags out.
 * The first frame corrects the link's guess, unless the output is joined; later ones are converted to match.
 */
void ff_sharpfin_tag_frame(AVFilterContext *ctx, SharpfinRequest *request, AVFrame *out,
                           const SharpfinSource *source);

#endif /* AVFILTER_SHARPFIN_FILTER_TAGS_H */
