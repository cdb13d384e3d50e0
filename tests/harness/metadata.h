/*
 * Seeded HDR side data for test frames.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_HARNESS_METADATA_H
#define TESTS_HARNESS_METADATA_H

#include "libavutil/dict.h"
#include "libavutil/frame.h"

/**
 * Add the side data that these keys of a frame's description ask for.
 *
 *   max_cll, mastering   the content's and the mastering display's peaks, in nits
 *   dolby                Dolby Vision for a 10-bit base layer: identity (profile 8 that changes nothing),
 *                        polynomial or mmr (profile 8 with seeded curves), ipt (profile 5, with both
 *                        kinds of curve), or residual (profile 7)
 *   scene_max, scene_average   its level 1, as 12-bit PQ codes; none by default
 *   source_max           its source's peak, likewise; 3079, or 1000 nits, by default
 */
void metadata_generate(AVFrame *frame, const AVDictionary *keys);

#endif /* TESTS_HARNESS_METADATA_H */
