/*
 * Carries out requests on the device, and keeps their plans, modules and scratch.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_ENGINE_H
#define AVFILTER_SHARPFIN_GPU_ENGINE_H

#include "libavfilter/sharpfin/gpu/device.h"
#include "libavfilter/sharpfin/gpu/lower.h"

typedef struct SharpfinEngine SharpfinEngine;

/** What runs the network steps of a request that has doublings. */
typedef struct SharpfinNetwork {
    int (*run)(void *opaque, const SharpfinDevice *device, const SharpfinBinding *binding,
               const SharpfinStep *step);
    void *opaque;
} SharpfinNetwork;

/*
 * For all of these the device must be entered.
 */

/**
 * Get ready for a request, with and without sharpening, so that a change of value costs nothing. This is
 * quick if it was done before. *engine may be NULL, and is then allocated.
 *
 * @return 1 if it made a new plan, 0 if it had one, or an error
 */
int ff_sharpfin_engine_prepare(SharpfinEngine **engine, const SharpfinDevice *device,
                               const SharpfinRequest *request);

/** Queue a frame whose request was the last to be prepared. Planes aligned to 16 bytes are fastest. */
int ff_sharpfin_engine_run(SharpfinEngine *engine, const SharpfinDevice *device, const SharpfinWork *work,
                           const SharpfinNetwork *network);

void ff_sharpfin_engine_free(SharpfinEngine **engine, const SharpfinDevice *device);

#endif /* AVFILTER_SHARPFIN_GPU_ENGINE_H */
