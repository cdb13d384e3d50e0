/*
 * A GPU as the planners see it, which is without the driver.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_CARD_H
#define AVFILTER_SHARPFIN_GPU_CARD_H

#include "libavutil/common.h"

typedef struct SharpfinCard {
    int multiprocessors;
    int multiprocessor_shared_bytes;
    int max_shared_bytes; ///< per block, on every card of the same PTX target
    int target;           ///< 52, 75 or 80
} SharpfinCard;

typedef struct SharpfinLaunch {
    int grid[3];
    int threads;
    int shared_bytes;
} SharpfinLaunch;

static inline int sharpfin_has_tensor_cores(const SharpfinCard *card)
{
    return card->target >= 75;
}

/** The blocks that a multiprocessor runs at once, if it has registers for max_blocks. */
static inline int sharpfin_resident_blocks(const SharpfinCard *card, int shared_bytes, int max_blocks)
{
    /* The driver keeps a kilobyte for each. */
    return av_clip(card->multiprocessor_shared_bytes / (shared_bytes + 1024), 1, max_blocks);
}

#endif /* AVFILTER_SHARPFIN_GPU_CARD_H */
