/*
 * Chooses the rectangle that each block of the resample kernel makes, and lays out its shared memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_LAYOUT_H
#define AVFILTER_SHARPFIN_GPU_LAYOUT_H

#include "libavfilter/sharpfin/gpu/band.h"
#include "libavfilter/sharpfin/gpu/card.h"

/** A job and its successor, which share their blocks. */
#define SHARPFIN_MAX_CHAIN_LENGTH 2

/**
 * Choose the spans of a chain of jobs, whose bands are along x and y, append their records to the tables, and
 * set each job's sizes and offsets in shared memory. The launch has its threads, and the shared memory that
 * its earlier jobs need, which is raised to what these do.
 */
int ff_sharpfin_lay_out(SharpfinResampleJob *jobs, SharpfinBandSpec (*bands)[2], int nb_jobs,
                        const SharpfinCard *card, SharpfinTables *tables, SharpfinLaunch *launch);

#endif /* AVFILTER_SHARPFIN_GPU_LAYOUT_H */
