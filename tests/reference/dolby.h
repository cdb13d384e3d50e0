/*
 * Dolby Vision's reshaping in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_DOLBY_H
#define TESTS_REFERENCE_DOLBY_H

#include "libavutil/dovi_meta.h"
#include "libavutil/frame.h"

/** The frame's metadata, or NULL if it has none or needs an enhancement layer. */
const AVDOVIMetadata *dolby_of(const AVFrame *frame);

/** Whether the picture makes no sense without its metadata. */
int dolby_is_profile_5(const AVDOVIMetadata *dolby);

/** From Y, U and V codes of this depth to BT.2020 RGB in nits. */
void dolby_to_nits(const AVDOVIMetadata *dolby, int depth, double pixel[3]);

#endif /* TESTS_REFERENCE_DOLBY_H */
