/*
 * Takes cells through the stages for sharpening and alpha.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_STAGES_CUH
#define AVFILTER_CUDA_PIXEL_STAGES_CUH

#include "libavfilter/cuda/pixel/alpha.cuh"
#include "libavfilter/cuda/pixel/unsharp.cuh"
#include "libavfilter/cuda/pixel/unsharp_strip.cuh"

/* mix(slots, y) makes a cell, and store(slots, y) writes it. */
template <int SLOTS, bool HAS_ALPHA_STAGES, typename Mixer, typename Storer>
DEVICE void run_stages(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, const Column &column,
                       const Mixer &mix, const Storer &store)
{
    const bool sharpens = SLOTS != 2 && job.sharpens;
    const UnsharpMask mask(args.sharpen, HAS_ALPHA_STAGES && job.weighs, column);

    if (!sharpens && column.x >= job.width)
        return;
    if (sharpens)
        mask.stage<SLOTS>(mix, job, args.inputs, column);
    column.visit(column.height, [&](int row) INLINED {
        const int y = column.top + row;
        Cell slots[SLOTS], subject, detail, alpha;

        if (sharpens)
            mask.find_detail(subject, detail, row);
        if (SLOTS == 1 && sharpens) {
            FOR_EACH (i, CELL)
                slots[0][i] = subject[i] + args.sharpen.amount * detail[i];
        } else {
            mix(slots, y);
        }
        if (SLOTS == 4 && sharpens)
            mask.sharpen_rgb(slots, subject, detail);
        if (HAS_ALPHA_STAGES && job.flattens | job.spread_distance) {
            read_alpha(alpha, job, args.inputs, column.x, y);
            if (job.flattens)
                flatten<SLOTS>(slots, job, alpha);
            else if constexpr (SLOTS == 1)
                spread_colour(slots[0], alpha, job, args.inputs, args.launch.nb_fields, column.x, y);
        }
        store(slots, y);
    });
}

/*
 * For SHARPFIN_FORM_CHANNELS, the commonest. It has so little to do for each cell that it keeps its reader
 * and writer from one to the next. The fourth of four slots is padding.
 */
template <int SLOTS>
DEVICE void run_channels(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, const Column &column)
{
    constexpr int INPUTS = SLOTS == 4 ? 3 : SLOTS;
    const Reader<CELL> reader(args.inputs[job.first_input], column.x, blockIdx.z);
    const Writer<SLOTS> writer(job.outputs[0], args.launch.nb_fields, job.lead, column.stored_x);
    const float gain = reader.input.gains[0], bias = job.bias[0];

    run_stages<SLOTS, false>(
        args, job, column,
        [&](Cell *slots, int y) INLINED {
            reader.template read_channels<INPUTS>(slots, y);
            FOR_EACH (slot, SLOTS)
                FOR_EACH (i, CELL)
                    slots[slot][i] = slot < INPUTS ? slots[slot][i] * gain + bias : 0;
        },
        [&](const Cell *slots, int y) INLINED { writer.store(slots, y); });
}

#endif /* AVFILTER_CUDA_PIXEL_STAGES_CUH */
