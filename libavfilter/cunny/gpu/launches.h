/*
 * The kernel arguments and grids of a program's operations.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_LAUNCHES_H
#define AVFILTER_CUNNY_GPU_LAUNCHES_H

#include "libavfilter/cunny/gpu/regions.h"
#include "libavfilter/sharpfin/core/weights.h"

/** One pass of a graph over a picture. */
typedef struct CunnyPass {
    int index; ///< passes before it in the same frame
    CunnyPicture input, output;
    float strength;
    const SharpfinResampling *resampling; ///< of the plain resize that strength blends with
    size_t max_scratch;                   ///< the same in every call
} CunnyPass;

typedef struct CunnyBinding {
    const CunnyProgram *program;
    const CunnyRegions *regions;
    const CunnyPass *pass;
    const SharpfinCard *card;
    uint64_t weights, scratch; ///< device addresses
} CunnyBinding;

typedef union CunnyGraphArgs {
    CunnyInputArgs input;
    CunnyOutputArgs output;
    CunnyLayerArgs layer;
    CunnyChainArgs chain;
} CunnyGraphArgs;

/** The launch that an operation starts, in the selected region. */
SharpfinLaunch ff_cunny_lower_launch(CunnyGraphArgs *args, const CunnyBinding *binding,
                                     const CunnyOperation *operation);

#endif /* AVFILTER_CUNNY_GPU_LAUNCHES_H */
