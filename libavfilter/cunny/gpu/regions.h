/*
 * Divides a frame into regions whose tensors fit in the scratch memory, and lays out each region's tensors.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_REGIONS_H
#define AVFILTER_CUNNY_GPU_REGIONS_H

#include "libavfilter/cunny/gpu/program.h"
#include "libavfilter/sharpfin/gpu/card.h"

typedef struct CunnyRegions {
    int frame_size[2];
    int counts[2]; ///< of regions, along x and y
    size_t scratch_size;
    int (*sizes)[2]; ///< of each node's whole tensor

    /* The selected region. */
    CunnyRect output_rect;
    CunnyRect *rects;       ///< for each stored tensor, the pixels that the region needs
    size_t *buffer_offsets; ///< and the end of the last buffer
} CunnyRegions;

/**
 * regions must be zeroed or planned before, and is to be freed even if this fails.
 * @return AVERROR(EINVAL) if the graph does not fit the size, or AVERROR(ERANGE) if no region fits the limits
 */
int ff_cunny_regions_plan(CunnyRegions *regions, const CunnyProgram *program, const int frame_size[2],
                          const SharpfinCard *card, size_t max_scratch);
void ff_cunny_regions_free(CunnyRegions *regions);

/** index is below the product of the counts. */
void ff_cunny_regions_select(CunnyRegions *regions, const CunnyProgram *program, int index);

/** The pixels of its source that an operation reads in the selected region. */
CunnyRect ff_cunny_get_source_rect(const CunnyRegions *regions, const CunnyOperation *operation);

/** The planes of a tensor in the selected region, from first_group on. They repeat after the last. */
CunnyTensor ff_cunny_locate_tensor(const CunnyRegions *regions, const CunnyProgram *program, uint64_t scratch,
                                   int node, int first_group);

#endif /* AVFILTER_CUNNY_GPU_REGIONS_H */
