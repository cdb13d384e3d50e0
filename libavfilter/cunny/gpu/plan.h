/*
 * Cuts a network and a picture into launches.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_PLAN_H
#define AVFILTER_CUNNY_GPU_PLAN_H

#include <stddef.h>

#include "libavfilter/cuda/network/args.h"
#include "libavfilter/cunny/model.h"
#include "libavfilter/sharpfin/gpu/card.h"

#define CUNNY_MAX_SCRATCH (256 << 20)

/* In one launch. The slowest GPU does these in about a tenth of a second, and a display's watchdog allows
 * two. */
constexpr int64_t CUNNY_MAX_MULTIPROCESSOR_PRODUCTS = 4000000000;

typedef struct CunnyLaunch {
    CunnyParams params; ///< all but addresses, samples and strength
    int first_hidden;   ///< hidden layers before this launch
    int reads, writes;  ///< feature buffers; -1 for the picture
    SharpfinLaunch size;
} CunnyLaunch;

typedef struct CunnyPlan {
    CunnyLaunch *launches;
    int nb_launches;
    int nb_buffers;
    size_t buffer_size;
} CunnyPlan;

/** The narrowest row of CUNNY_MODULES that holds every layer, in single precision if the model needs that. */
int ff_cunny_module_index(const CunnyModel *model);

/** That row's shape for luma or for RGB, or else the one for chroma. */
const CunnyShape *ff_cunny_shape(const CunnyModel *model);

/** Plan one doubling of a picture, with at most max_scratch bytes in its buffers. */
int ff_cunny_plan(CunnyPlan *plan, const CunnyModel *model, int width, int height, const SharpfinCard *card,
                  size_t max_scratch);

void ff_cunny_plan_free(CunnyPlan *plan);

#endif /* AVFILTER_CUNNY_GPU_PLAN_H */
