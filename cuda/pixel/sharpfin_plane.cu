/*
 * The pixel kernel for planes of one channel that are only copied, turned or sharpened. Most filters load
 * this module, in case a command turns sharpening on, so it is kept small.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/pixel/stages.cuh"

extern "C" __global__ void __launch_bounds__(SHARPFIN_THREADS, SHARPFIN_PIXEL_BLOCKS)
    sharpfin_plane(const SharpfinPixelArgs args)
{
    for_job_of_block(args, [&](const SharpfinPixelJob &job, int block_row) INLINED {
        const Column column(job, args.launch.nb_fields, block_row);

        if (job.form == SHARPFIN_FORM_SHARPEN_STRIP)
            sharpen_strip(args, job, column);
        else
            run_channels<1>(args, job, column);
    });
}
