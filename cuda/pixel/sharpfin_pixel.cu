/*
 * The pixel kernel with its stages for mixing, turning, sharpening and alpha. args.h describes its work.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/pixel/pairs.cuh"
#include "libavfilter/cuda/pixel/stages.cuh"

template <int SLOTS>
DEVICE void run_job(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, const Column &column)
{
    run_stages<SLOTS, true>(
        args, job, column,
        [&](Cell *slots, int y) INLINED { mix_inputs<SLOTS>(slots, job, args.inputs, column.x, y); },
        [&](const Cell *slots, int y)
            INLINED { store_slots<SLOTS>(job, args.launch.nb_fields, slots, column.stored_x, y); });
}

/* For SHARPFIN_FORM_MATRIX. It keeps its readers and its writer from one cell to the next. */
DEVICE void run_matrix(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, const Column &column)
{
    const SharpfinPixelInput *inputs = args.inputs + job.first_input;
    const Reader<CELL> readers[3] = { { inputs[0], column.x, (int)blockIdx.z },
                                      { inputs[1], column.x, (int)blockIdx.z },
                                      { inputs[2], column.x, (int)blockIdx.z } };
    const Writer<4, CELL, STORE_BYTES> writer(job.outputs[0], args.launch.nb_fields, 0, column.stored_x);
    float matrix[3][4];

    if (column.x >= job.width)
        return;
    FOR_EACH (slot, 3)
        FOR_EACH (i, 4)
            matrix[slot][i] = i < 3 ? inputs[i].gains[slot] : job.bias[slot];
    column.visit(column.height, [&](int row) INLINED {
        Cell samples[3], slots[4] = {};
        Words<CELL> words;

        FOR_EACH (i, 3)
            readers[i].read(samples[i], column.top + row, words, i && inputs[i].same_words);
        FOR_EACH (slot, 3)
            FOR_EACH (i, CELL)
                slots[slot][i] = matrix[slot][3] + matrix[slot][0] * samples[0][i] +
                                 matrix[slot][1] * samples[1][i] + matrix[slot][2] * samples[2][i];
        writer.store(slots, column.top + row);
    });
}

extern "C" __global__ void __launch_bounds__(SHARPFIN_THREADS, SHARPFIN_PIXEL_BLOCKS)
    sharpfin_pixel(const SharpfinPixelArgs args)
{
    for_job_of_block(args, [&](const SharpfinPixelJob &job, int block_row) INLINED {
        if (job.form == SHARPFIN_FORM_SHARPEN_STRIP)
            return sharpen_strip(args, job, Column(job, args.launch.nb_fields, block_row));

        /* If the two columns were visibly the same, the strip's registers would spill. */
        const Column column(job, args.launch.nb_fields, opaque((u32)block_row));

        if (job.form == SHARPFIN_FORM_PAIRS &&
            (job.nb_slots == 2 ? pair_words<1>(args, job, column) : pair_words<2>(args, job, column)))
            return;
        if (job.form == SHARPFIN_FORM_CHANNELS && job.nb_slots == 1)
            run_channels<1>(args, job, column);
        else if (job.form == SHARPFIN_FORM_CHANNELS && job.nb_slots == 2)
            run_channels<2>(args, job, column);
        else if (job.form == SHARPFIN_FORM_CHANNELS)
            run_channels<4>(args, job, column);
        else if (job.form == SHARPFIN_FORM_MATRIX)
            run_matrix(args, job, column);
        else if (job.nb_slots == 1)
            run_job<1>(args, job, column);
        else if (job.nb_slots == 2)
            run_job<2>(args, job, column);
        else
            run_job<4>(args, job, column);
    });
}
