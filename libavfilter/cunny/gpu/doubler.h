/*
 * Runs a network on the device.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_DOUBLER_H
#define AVFILTER_CUNNY_GPU_DOUBLER_H

#include "libavfilter/cunny/gpu/plan.h"
#include "libavfilter/sharpfin/core/request.h"
#include "libavfilter/sharpfin/gpu/device.h"

/** Serves one model. All zeros is a new one, which fills as it is used. */
typedef struct CunnyDoubler {
    SharpfinProgram program;
    SharpfinScratch weights;
    SharpfinScratch features; ///< shared by the doublings
    CunnyPlan plans[SHARPFIN_MAX_DOUBLINGS];
} CunnyDoubler;

typedef struct CunnyDoubling {
    int index;
    int width, height; ///< of the source
    CunnySamples source, destination;
    CunnyGuide guide; ///< for a model of chroma
    float strength;
    size_t max_scratch; ///< the same in every call
} CunnyDoubling;

/** Queue one doubling. For both functions the device must be entered. */
int ff_cunny_double(CunnyDoubler *doubler, const SharpfinDevice *device, const CunnyModel *model,
                    const CunnyDoubling *doubling);

void ff_cunny_doubler_free(CunnyDoubler *doubler, const SharpfinDevice *device);

#endif /* AVFILTER_CUNNY_GPU_DOUBLER_H */
