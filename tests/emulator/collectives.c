/*
 * Instructions in which the lanes of a warp exchange values.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "half.h"
#include "machine.h"

typedef float Floats8 __attribute__((vector_size(32)));

void run_nothing(Warp *warp, const Step *step, uint32_t lanes)
{
}

void run_trap(Warp *warp, const Step *step, uint32_t lanes)
{
    fault_in_thread(warp, step, __builtin_ctz(lanes), "trap");
}

static inline void choose_lanes(int mode, const uint32_t *distances, const uint32_t *bounds,
                                uint32_t *restrict chosen, uint32_t *restrict in_range)
{
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        int distance = (int)distances[lane] & 31, segment = (int)(bounds[lane] >> 8) & 31;
        int limit = (lane & segment) | ((int)bounds[lane] & 31 & ~segment);
        int from = mode == SHUFFLE_UP          ? lane - distance
                   : mode == SHUFFLE_DOWN      ? lane + distance
                   : mode == SHUFFLE_BUTTERFLY ? lane ^ distance
                                               : (lane & segment) | (distance & ~segment);

        in_range[lane] = mode == SHUFFLE_UP ? from >= limit : from <= limit;
        chosen[lane] = in_range[lane] ? from : lane;
    }
}

/* What comes from a lane that takes no part is undefined, so it is poison. */
void run_shuffle(Warp *warp, const Step *step, uint32_t lanes)
{
    const uint32_t *values = warp->rows[step->s[0]], *distances = warp->rows[step->s[1]];
    Row chosen, in_range, result;

    if (step->mode == SHUFFLE_INDEX) /* the common case, as a constant that lets the loop vectorise */
        choose_lanes(SHUFFLE_INDEX, distances, warp->rows[step->s[2]], chosen, in_range);
    else
        choose_lanes(step->mode, distances, warp->rows[step->s[2]], chosen, in_range);
    for (int lane = 0; lane < WARP_SIZE; lane++)
        result[lane] = values[chosen[lane]] | ((lanes >> chosen[lane] & 1) - 1);
    merge_lanes(warp->rows[step->d[0]], result, lanes);
    if (step->d[1])
        merge_lanes(warp->rows[step->d[1]], in_range, lanes);
}

/*
 * Read as halves, a row of registers is an 8x8 matrix: [m][k] of A, [n][k] of B, [m][n] of a half
 * accumulator. A float accumulator has the even columns in one row and the odd ones in the next. Sums are
 * rounded to nearest at each step in single precision; tensor cores round a little differently.
 */
void run_mma(Warp *warp, const Step *step, uint32_t lanes)
{
    Floats8 sums[2][8];

    for (size_t half = 0; half < 2; half++) {
        float *sum = (float *)sums[half];

        if (step->size == 2) {
            widen_halves(sum, warp->rows[step->s[6 + half]], 64);
            continue;
        }
        for (size_t lane = 0; lane < WARP_SIZE; lane++) {
            sum[2 * lane] = ((float *)warp->rows[step->s[6 + 2 * half]])[lane];
            sum[2 * lane + 1] = ((float *)warp->rows[step->s[7 + 2 * half]])[lane];
        }
    }
    for (size_t part = 0; part < step->count; part++) {
        const uint16_t *b_by_column = (const uint16_t *)warp->rows[step->s[4 + part]];
        uint16_t b_by_row[64];
        float a[2][8][8];
        Floats8 b[8];

        for (int n = 0; n < 8; n++)
            for (int k = 0; k < 8; k++)
                b_by_row[8 * k + n] = b_by_column[8 * n + k];
        widen_halves(b, b_by_row, 64);
        for (size_t half = 0; half < 2; half++) {
            widen_halves(a[half], warp->rows[step->s[2 * part + half]], 64);
            for (int k = 0; k < 8; k++)
                for (int m = 0; m < 8; m++)
                    sums[half][m] += a[half][m][k] * b[k];
        }
    }
    for (size_t half = 0; half < 2; half++) {
        const float *sum = (const float *)sums[half];

        if (step->size == 2) {
            narrow_floats(warp->rows[step->d[half]], sum, 64);
            continue;
        }
        for (size_t column = 0; column < 2; column++) {
            float *result = (float *)warp->rows[step->d[2 * half + column]];

            for (size_t lane = 0; lane < WARP_SIZE; lane++)
                result[lane] = sum[2 * lane + column];
        }
    }
    warp->block->launch->cost.mma++;
    warp->block->launch->cost.mma_macs += 16 * 8 * 8 * step->count;
}
