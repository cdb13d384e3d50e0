/*
 * Runs a network graph on the device.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_EXECUTOR_H
#define AVFILTER_CUNNY_GPU_EXECUTOR_H

#include "libavfilter/cunny/gpu/launches.h"
#include "libavfilter/sharpfin/core/request.h"
#include "libavfilter/sharpfin/gpu/device.h"

/** Serves one graph. All zeros is a new one, which fills as it is used. */
typedef struct CunnyExecutor {
    CunnyProgram program;
    SharpfinProgram kernels[CUNNY_KERNEL_CHAIN + CUNNY_MAX_CHAIN_GROUPS];
    SharpfinScratch weights, scratch;
    CunnyRegions regions[SHARPFIN_MAX_DOUBLINGS]; ///< for each pass
    bool has_checked_overflow, has_logged_overflow;
} CunnyExecutor;

/** Queue one pass. The first also waits, to check for overflow. For both functions the device must be
 * entered. */
int ff_cunny_executor_run(CunnyExecutor *executor, const SharpfinDevice *device, const CunnyGraph *graph,
                          const CunnyPass *pass);

/** Also warns if any pass overflowed. */
void ff_cunny_executor_free(CunnyExecutor *executor, const SharpfinDevice *device);

#endif /* AVFILTER_CUNNY_GPU_EXECUTOR_H */
