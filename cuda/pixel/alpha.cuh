/*
 * The stages that hide the colour under transparent pixels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_ALPHA_CUH
#define AVFILTER_CUDA_PIXEL_ALPHA_CUH

#include "libavfilter/cuda/pixel/cell.cuh"

template <int SLOTS> DEVICE void flatten(Cell *slots, const SharpfinPixelJob &job, const Cell alpha)
{
    FOR_EACH (slot, SLOTS)
        FOR_EACH (i, CELL)
            slots[slot][i] =
                slots[slot][i] * (job.premultiplied ? 1 : alpha[i]) + (1 - alpha[i]) * job.background[slot];
}

/*
 * Gives nearly transparent pixels the colour of their more opaque neighbours, so that neither a network nor a
 * later interpolation of chroma brings hidden colour into view. It looks in eight directions, nearest first.
 */
DEVICE void spread_colour(Cell &colour, const Cell own_alpha, const SharpfinPixelJob &job,
                          const SharpfinPixelInput *inputs, int nb_fields, int x, int y)
{
    Cell totals, changes = {};

    FOR_EACH (i, CELL)
        totals[i] = float_max(own_alpha[i], job.least_alpha);
    KEEP_ROLLED
    for (int distance = 1; distance <= job.spread_distance; distance++) {
        Cell thresholds; // a neighbour counts by as much as its alpha is above this
        bool open = false;

        FOR_EACH (i, CELL) {
            thresholds[i] = job.spread_ratio * totals[i];
            open |= thresholds[i] < 1;
        }
        if (!open)
            break;
        KEEP_ROLLED
        for (int direction = 0; direction < 9; direction++) {
            const int near_x = x + (direction % 3 - 1) * distance,
                      near_y = y + (direction / 3 - 1) * distance;
            Cell weights, near;
            float sum = 0;

            if (direction == 4 || (u32)near_y >= (u32)field_height(job.height, nb_fields))
                continue;
            read_alpha(weights, job, inputs, near_x, near_y);
            FOR_EACH (i, CELL) {
                weights[i] = (u32)(near_x + i) < (u32)job.width ? saturate(weights[i] - thresholds[i]) : 0;
                sum += weights[i];
            }
            if (!sum)
                continue;
            mix_inputs<1>(&near, job, inputs, near_x, near_y);
            FOR_EACH (i, CELL) {
                changes[i] += weights[i] * (near[i] - colour[i]);
                totals[i] += weights[i];
            }
        }
    }
    FOR_EACH (i, CELL)
        colour[i] += changes[i] * fast_reciprocal(totals[i]);
}

#endif /* AVFILTER_CUDA_PIXEL_ALPHA_CUH */
