/*
 * Counts the pixels of a frame that are brighter than its assumed peak.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/pixel/cell.cuh"

constexpr int BINS = SHARPFIN_HISTOGRAM_BINS, ROWS = SHARPFIN_HISTOGRAM_BLOCK_ROWS;
static_assert(BINS == 4 * SHARPFIN_THREADS, "each thread clears and flushes four bins");

DEVICE float read_sample(const SharpfinPixelInput &input, int x, int field, int y)
{
    const u64 column = input.data + (u64)(u32)sample_index(input.x, x) * (u32)input.x_bytes;
    const u32 bits =
        load_any_sample(column + (u64)(u32)sample_index(input.y[field], y) * (u32)input.y_bytes, input.bytes);

    return bits_float((bits & input.mask) | input.base) - input.zero;
}

DEVICE float read_brightest(const SharpfinHistogramArgs &args, int x, int field, int field_y)
{
    float rgb[3] = { args.bias[0], args.bias[1], args.bias[2] };

    FOR_EACH (i, 3) {
        const float sample = read_sample(args.inputs[i], x >> (i ? args.chroma_shifts[0] : 0), field,
                                         field_y >> (i ? args.chroma_shifts[1] : 0));

        FOR_EACH (c, 3)
            rgb[c] += sample * args.inputs[i].gains[c];
    }
    return float_max(float_max(rgb[0], rgb[1]), rgb[2]);
}

/*
 * A thread takes ROWS pixels of one column of the grid, from every second row, so that they are of one field.
 * A block sums its counts in shared memory first.
 */
extern "C" __global__ void __launch_bounds__(SHARPFIN_THREADS)
    sharpfin_histogram(const SharpfinHistogramArgs args)
{
    const int column = blockIdx.x * SHARPFIN_THREADS + threadIdx.x,
              first_row = blockIdx.y / 2 * 2 * ROWS + blockIdx.y % 2;
    const int field = first_row * args.spacing & args.field_shift;
    const u32 own_bins = threadIdx.x * 16;
    const float bins_per_signal = BINS * fast_reciprocal(1 - args.assumed_peak);
    float excess[ROWS];
    u32 counts[4] = {};

    store_shared<4>(shared_base() + own_bins, counts);
    block_barrier();
    FOR_EACH (i, ROWS)
        excess[i] = read_brightest(args, column * args.spacing, field,
                                   (first_row + 2 * i) * args.spacing >> args.field_shift) -
                    args.assumed_peak;
    FOR_EACH (i, ROWS)
        if ((excess[i] > 0) & (column < args.nb_columns) & (first_row + 2 * i < args.nb_rows))
            increment_shared(shared_base() + 4 * min((int)(excess[i] * bins_per_signal), BINS - 1));
    block_barrier();
    load_shared<4>(counts, shared_base() + own_bins);
    FOR_EACH (i, 4)
        if (counts[i])
            add_global(args.histogram + (own_bins + 4 * i), counts[i]);
}
