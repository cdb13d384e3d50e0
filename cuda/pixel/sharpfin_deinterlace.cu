/*
 * The pixel kernel with its stage for deinterlacing.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The first field is kept. A sample of the second is blended with the cubic interpolation of the first, by
 * how the energy near the highest vertical frequency, which is what a comb has, compares with that of
 * ordinary detail.
 */

#include "libavfilter/cuda/pixel/cell.cuh"

constexpr int RADIUS = 3;
/* In squared 8-bit codes: a comb as faint as this is noise. */
constexpr float LEAST_DETAIL = 168;

constexpr int TAPS = 2 * RADIUS + 1;

template <int COUNT> DEVICE void sum_across(float (&cell)[COUNT], int x, int width)
{
    float wide[COUNT + 2 * RADIUS], pairs[COUNT + 2 * RADIUS - 1];

    widen<RADIUS>(wide, cell);
    replicate_edges<RADIUS, COUNT>(wide, x, width);
    FOR_EACH (i, COUNT + 2 * RADIUS - 1)
        pairs[i] = wide[i] + wide[i + 1];
    /* Two adjacent sums share six of their seven terms. */
    FOR_EACH (i, COUNT / 2) {
        const float shared = pairs[2 * i + 1] + pairs[2 * i + 3] + pairs[2 * i + 5];

        cell[2 * i] = shared + wide[2 * i];
        cell[2 * i + 1] = shared + wide[2 * i + 7];
    }
}

/* For a whole warp: one channel of the center row of a window, which is of the second field. */
template <int CHANNELS, int COUNT>
DEVICE void blend_row(float *blended, const float (*window)[CHANNELS][COUNT], int channel, float least_detail,
                      int x, int width)
{
    float comb[COUNT], detail[COUNT], cubic[COUNT];

    FOR_EACH (i, COUNT) {
        const float center = window[RADIUS][channel][i];
        float sums[RADIUS], differences[RADIUS];

        FOR_EACH (n, RADIUS) {
            sums[n] = window[RADIUS + n + 1][channel][i] + window[RADIUS - n - 1][channel][i];
            differences[n] = window[RADIUS + n + 1][channel][i] - window[RADIUS - n - 1][channel][i];
        }
        /* The filters [1, -3.5, 5, -5, ...], [-1, 4, -4, 0, ...], [0, 1, 0, -2, ...] and [1, 1, -3, 0, ...].
         */
        const float even_comb = 5 * (sums[0] - center) + (-3.5f * sums[1] + sums[2]);
        const float odd_comb = 4 * (differences[0] - differences[1]) + differences[2];
        const float even_detail = -2 * center + sums[1];
        const float odd_detail = -3 * differences[0] + (differences[1] + differences[2]);

        comb[i] = even_comb * even_comb + odd_comb * odd_comb;
        detail[i] = even_detail * even_detail + odd_detail * odd_detail;
        cubic[i] = 9 / 16.f * sums[0] + -1 / 16.f * sums[2];
    }
    sum_across(comb, x, width);
    sum_across(detail, x, width);
    FOR_EACH (i, COUNT) {
        /* 1.5 times the detail that a comb is compared with. */
        const float calm = 1.5f * least_detail + 3.75f * detail[i];
        const float kept = fma_saturate(calm, fast_reciprocal(calm * (1 / 1.5f) + comb[i]), -0.4f);

        blended[i] = cubic[i] + kept * (window[RADIUS][channel][i] - cubic[i]);
    }
}

/*
 * A warp streams down a strip of row pairs, each a kept row and the row below it. If odd rows are kept, the
 * first pair starts at row -1. A cell has eight samples, whatever its channels.
 */
template <int CHANNELS>
DEVICE void deinterlace_strip(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, int block_row)
{
    constexpr int COUNT = CELL / CHANNELS;
    const Column column(job, 1, block_row, COUNT);
    const auto [top, end] = column.get_strip(job);
    if (top >= end)
        return;

    const SharpfinPixelInput &input = args.inputs[job.first_input];
    const int x = clamp_to_picture<COUNT>(job, column.x);
    const Reader<COUNT> kept(input, x, job.kept_field), other(input, x, !job.kept_field);
    const Writer<CHANNELS, COUNT> writer(job.outputs[0], 1, job.lead, column.stored_x);
    const float least_detail = LEAST_DETAIL * input.code_unit * input.code_unit;
    const float gain = input.gains[0], bias = job.bias[0];
    const int parity = job.kept_field;
    float window[TAPS][CHANNELS][COUNT] = {};

    KEEP_ROLLED
    for (int pair = top - 1; pair < end + 2; pair++) {
        kept.prefetch_row(pair - parity);
        other.prefetch_row(pair);
    }
    /* The first three rounds only fill the window. */
    KEEP_ROLLED
    for (int pair = top - 3; pair < end; pair++) {
        float rows[2][CHANNELS][COUNT];

        FOR_EACH (row, TAPS - 2)
            FOR_EACH (i, CELL)
                window[row][i % CHANNELS][i / CHANNELS] = window[row + 2][i % CHANNELS][i / CHANNELS];
        other.template read_channels<CHANNELS>(window[TAPS - 2], pair + 1);
        kept.template read_channels<CHANNELS>(window[TAPS - 1], pair + 2 - parity);
        if (pair < top)
            continue;
        FOR_EACH (channel, CHANNELS) {
            float blended[COUNT];

            blend_row(blended, window, channel, least_detail, column.x, job.width);
            FOR_EACH (i, COUNT) {
                rows[0][channel][i] = fma_saturate(window[RADIUS - 1][channel][i], gain, bias);
                rows[1][channel][i] = fma_saturate(blended[i], gain, bias);
            }
        }
        FOR_EACH (row, 2)
            writer.template store<true>(rows[row], 2 * pair + row - parity);
    }
}

extern "C" __global__ void __launch_bounds__(SHARPFIN_THREADS, SHARPFIN_PIXEL_BLOCKS)
    sharpfin_deinterlace(const SharpfinPixelArgs args)
{
    for_job_of_block(args, [&](const SharpfinPixelJob &job, int block_row) INLINED {
        if (job.nb_slots == 1)
            deinterlace_strip<1>(args, job, block_row);
        else
            deinterlace_strip<2>(args, job, block_row);
    });
}
