/*
 * What the subtitles and ass filters need for CUDA frames and for HDR. It is included from FFmpeg's C17.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_OVERLAY_SUBTITLES_H
#define AVFILTER_SHARPFIN_OVERLAY_SUBTITLES_H

#include "libavfilter/avfilter.h"
#include "libavfilter/drawutils.h"

struct ass_image;

typedef struct SharpfinSubtitles SharpfinSubtitles;

/** As ff_draw_color(), but on an HDR frame white is 203 nits. */
void ff_sharpfin_get_subtitle_color(FFDrawContext *draw, FFDrawColor *color, const uint8_t rgba[4],
                                    const AVFrame *frame);

/**
 * Draws images on a writable CUDA frame. *subtitles may be NULL, and is then allocated.
 *
 * @param has_changed whether images differs from that of the previous call
 */
int ff_sharpfin_draw_subtitles(SharpfinSubtitles **subtitles, AVFilterContext *ctx, const FFDrawContext *draw,
                               AVFrame *frame, const struct ass_image *images, int has_changed);

void ff_sharpfin_subtitles_free(SharpfinSubtitles **subtitles);

#endif /* AVFILTER_SHARPFIN_OVERLAY_SUBTITLES_H */
