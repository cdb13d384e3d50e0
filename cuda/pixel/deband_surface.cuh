/*
 * Moves the debander's nodes to a quadratic surface that is fitted over 240x240 pixels, where that fits.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * An encoder's error in a gradient extends beyond the halo. The plane is sampled once in each 16x16 block,
 * and the fit is separable. Each channel's SCRATCH grid holds, one after the other:
 *
 *     samples        20 x 24 floats
 *     column fits     6 x 24 Fit
 *     points          6 x 10 of { value, weight }, at the centers of the tile's blocks and those around it
 */

#ifndef AVFILTER_CUDA_PIXEL_DEBAND_SURFACE_CUH
#define AVFILTER_CUDA_PIXEL_DEBAND_SURFACE_CUH

#include "libavfilter/cuda/pixel/deband_nodes.cuh"

constexpr int BLOCK_SIZE = 2 * CELL, BLOCK_NODES = BLOCK_SIZE / NODE_SIZE;
constexpr int FIT_RADIUS = 7, FIT_SIZE = 2 * FIT_RADIUS + 1; // in blocks
constexpr int POINT_COLUMNS = SHARPFIN_DEBAND_TILE_WIDTH / BLOCK_SIZE + 2,
              POINT_ROWS = SHARPFIN_DEBAND_TILE_HEIGHT / BLOCK_SIZE + 2;
constexpr int SAMPLE_COLUMNS = POINT_COLUMNS + 2 * FIT_RADIUS, SAMPLE_ROWS = POINT_ROWS + 2 * FIT_RADIUS;
constexpr int COLUMN_FITS_OFFSET = 4 * SAMPLE_ROWS * SAMPLE_COLUMNS,
              POINTS_OFFSET = COLUMN_FITS_OFFSET + 16 * POINT_ROWS * SAMPLE_COLUMNS;
static_assert(POINTS_OFFSET + 8 * POINT_ROWS * POINT_COLUMNS <= GRID_BYTES);

/* The rows of a block that its left and right halves are read from. They are symmetric about its center. */
constexpr int LEFT_HALF_ROW = 4, RIGHT_HALF_ROW = BLOCK_SIZE - 1 - LEFT_HALF_ROW;
/* A step between flat areas has a residual of over half of its spread, and so gets a weight under 0.1. */
constexpr float RESIDUAL_GAIN = 2.25f;
constexpr float MAX_FAINT_DETAIL = 0.95f; // of the threshold

DEVICE u32 get_sample_address(int channel, int row, int column)
{
    return get_node_address(channel, SCRATCH, 0, 0) + 4 * (row * SAMPLE_COLUMNS + column);
}

DEVICE u32 get_column_fit_address(int channel, int row, int column)
{
    return get_node_address(channel, SCRATCH, 0, 0) + COLUMN_FITS_OFFSET +
           16 * (row * SAMPLE_COLUMNS + column);
}

DEVICE u32 get_point_address(int channel, int row, int column)
{
    return get_node_address(channel, SCRATCH, 0, 0) + POINTS_OFFSET + 8 * (row * POINT_COLUMNS + column);
}

/* Along one axis, in blocks of the plane. At its edges a window is shifted inwards. */
struct FitWindows {
    int first_point, last_start;

    METHOD int get_start(int point) const
    {
        return clamp(first_point + point - FIT_RADIUS, 0, last_start);
    }

    /* The index of the window's first sample among the tile's. */
    METHOD int get_sample_index(int point) const
    {
        return get_start(point) - get_start(0);
    }

    /* The point's distance from the center of its window. */
    METHOD float get_position(int point) const
    {
        return first_point + point - FIT_RADIUS - get_start(point);
    }
};

struct Fit {
    float value;
    float residual, spread; ///< the variances of the samples about the quadratic, and of the quadratic
};

/* Least squares, by projection on the orthogonal polynomials 1, x and x^2 - MEAN_SQUARE. */
DEVICE Fit fit_quadratic(const float (&samples)[FIT_SIZE], float position)
{
    constexpr float N = FIT_SIZE, MEAN_SQUARE = (N * N - 1) / 12;
    constexpr float LINEAR_NORM = N * MEAN_SQUARE, QUADRATIC_NORM = N * (N * N - 1) * (N * N - 4) / 180;
    const float center = samples[FIT_RADIUS];
    float sum = 0, linear = 0, quadratic = 0, squares = 0;

    /* Differences from the center keep the sum of squares accurate in FP32. */
    FOR_EACH (i, FIT_RADIUS) {
        const int x = i + 1;
        const float before = samples[FIT_RADIUS - x] - center, after = samples[FIT_RADIUS + x] - center;

        sum += before + after;
        linear += x * (after - before);
        quadratic += (x * x - MEAN_SQUARE) * (before + after);
        squares += before * before;
        squares += after * after;
    }

    const float mean = sum * (1 / N), gradient = linear * (1 / LINEAR_NORM),
                curvature = quadratic * (1 / QUADRATIC_NORM);
    const float spread = (gradient * linear + curvature * quadratic) * (1 / N);

    return { center + mean + gradient * position + curvature * (position * position - MEAN_SQUARE),
             squares * (1 / N) - mean * mean - spread, spread };
}

/* One pass over a grid of each channel. */
template <int CHANNELS, int ROW_COUNT, int COLUMN_COUNT, typename Function>
DEVICE void for_each_element(Function function)
{
    KEEP_ROLLED
    for (u32 index = threadIdx.x; index < CHANNELS * ROW_COUNT * COLUMN_COUNT; index += SHARPFIN_THREADS) {
        const u32 row = index / COLUMN_COUNT;
        const bool is_second = CHANNELS > 1 && row >= ROW_COUNT;

        function(is_second, is_second ? row - ROW_COUNT : row, index % COLUMN_COUNT);
    }
    block_barrier();
}

/* A thread takes adjacent rows of one column. lead is that of SharpfinPixelJob. */
template <int CHANNELS>
DEVICE void sample_blocks(const SharpfinPixelInput &input, FitWindows x, FitWindows y, int lead)
{
    constexpr int THREAD_ROWS = 4;
    static_assert(SAMPLE_ROWS % THREAD_ROWS == 0);

    for_each_element<1, SAMPLE_ROWS / THREAD_ROWS, SAMPLE_COLUMNS>([&](int, int group, int column) INLINED {
        /* No window has the blocks beyond the plane, which would take the readers' slow path. */
        const int left = BLOCK_SIZE * min(x.get_start(0) + column, x.last_start + FIT_SIZE - 1) - lead;
        const Reader<CELL> readers[2] = { { input, left, (int)blockIdx.z },
                                          { input, left + CELL, (int)blockIdx.z } };

        KEEP_ROLLED
        for (int row = THREAD_ROWS * group; row < THREAD_ROWS * (group + 1); row++) {
            const int top = BLOCK_SIZE * (y.get_start(0) + row);
            Cell vectors[2][CHANNELS];

            readers[0].template read_channels<CHANNELS>(vectors[0], top + LEFT_HALF_ROW);
            readers[1].template read_channels<CHANNELS>(vectors[1], top + RIGHT_HALF_ROW);
            FOR_EACH (c, CHANNELS) {
                float sum = vectors[0][c][0];

                FOR_EACH (i, BLOCK_SIZE - 1)
                    sum += vectors[(i + 1) / CELL][c][(i + 1) % CELL];

                const u32 mean = float_bits(sum * (1.f / BLOCK_SIZE));
                store_shared<1>(get_sample_address(c, row, column), &mean);
            }
        }
    });
}

template <int CHANNELS> DEVICE void fit_columns(FitWindows windows)
{
    for_each_element<CHANNELS, POINT_ROWS, SAMPLE_COLUMNS>([&](int channel, int row, int column) INLINED {
        const u32 address = get_sample_address(channel, windows.get_sample_index(row), column);
        float samples[FIT_SIZE];

        FOR_EACH (i, FIT_SIZE) {
            u32 word;

            load_shared<1>(&word, address + 4 * SAMPLE_COLUMNS * i);
            samples[i] = bits_float(word);
        }

        const Fit fit = fit_quadratic(samples, windows.get_position(row));
        const float fields[4] = { fit.value, fit.residual, fit.spread };

        store_shared_floats(get_column_fit_address(channel, row, column), fields);
    });
}

/* A point has weight where the residual is small, and the spread is not: flat areas keep faint features. */
template <int CHANNELS> DEVICE void fit_rows(FitWindows windows, float slope)
{
    for_each_element<CHANNELS, POINT_ROWS, POINT_COLUMNS>([&](int channel, int row, int column) INLINED {
        const u32 address = get_column_fit_address(channel, row, windows.get_sample_index(column));
        float values[FIT_SIZE], residuals = 0, spreads = 0;

        FOR_EACH (i, FIT_SIZE) {
            float fields[4];

            load_shared_floats(fields, address + 16 * i);
            values[i] = fields[0];
            residuals += fields[1];
            spreads += fields[2];
        }

        const Fit fit = fit_quadratic(values, windows.get_position(column));
        const float residual = fast_sqrt(float_max(fit.residual + residuals * (1.f / FIT_SIZE), 0)),
                    spread = fast_sqrt(fit.spread + spreads * (1.f / FIT_SIZE));
        const u32 words[2] = { float_bits(fit.value), float_bits(get_weight(RESIDUAL_GAIN * residual, slope) *
                                                                 (1 - get_weight(spread, slope))) };

        store_shared<2>(get_point_address(channel, row, column), words);
    });
}

/*
 * Covers the nodes that the tile's pixels interpolate. A quad has the width of a block. In a gradient, faint
 * detail is an encoder's error, and is halved, which removes its protection.
 */
template <int CHANNELS> DEVICE void move_nodes(float slope)
{
    constexpr int NODE_ROWS = SHARPFIN_DEBAND_TILE_HEIGHT / NODE_SIZE + 1;
    const float faint_detail = MAX_FAINT_DETAIL * -2 / slope;

    for_each_element<CHANNELS, NODE_ROWS, POINT_COLUMNS>([&](int channel, int row, int column) INLINED {
        const Quad quad = { get_node_address(channel, MEANS, HALO - 1 + row,
                                             HALO + BLOCK_NODES * (column - 1)) };
        /* Node row 0 is 1.5 nodes below the first row of points. */
        const int upper_row = (u32)(row + 1) / BLOCK_NODES;
        const float fraction = ((u32)(row + 1) % BLOCK_NODES + 0.5f) * (1.f / BLOCK_NODES);
        float points[3][2], means[4], details[4];

        FOR_EACH (i, 3) {
            const u32 address =
                get_point_address(channel, upper_row, clamp(column + i - 1, 0, POINT_COLUMNS - 1));
            u32 upper[2], lower[2];

            load_shared<2>(upper, address);
            load_shared<2>(lower, address + 8 * POINT_COLUMNS);
            FOR_EACH (n, 2)
                points[i][n] =
                    bits_float(upper[n]) + fraction * (bits_float(lower[n]) - bits_float(upper[n]));
        }
        quad.load(means, MEANS);
        quad.load(details, DETAILS);
        FOR_EACH (i, 4) {
            const float *neighbor = points[i < 2 ? 0 : 2],
                        distance = (i < 2 ? 1.5f - i : i - 1.5f) / BLOCK_NODES;
            const float change = points[1][0] + distance * (neighbor[0] - points[1][0]) - means[i],
                        weight = points[1][1] + distance * (neighbor[1] - points[1][1]);

            means[i] += weight * get_weight(float_abs(change), slope) * change;
            details[i] *= details[i] < faint_detail ? 1 - 0.5f * weight : 1;
        }
        quad.store(MEANS, means);
        quad.store(DETAILS, details);
    });
}

/* height is the field's. A plane that is smaller than a window has no surface. */
template <int CHANNELS>
DEVICE void apply_surface(const SharpfinPixelInput &input, const SharpfinPixelJob &job, int height,
                          int block_row)
{
    const FitWindows x = { (int)blockIdx.x * (POINT_COLUMNS - 2) - 1,
                           (job.lead + job.width) / BLOCK_SIZE - FIT_SIZE },
                     y = { block_row * (POINT_ROWS - 2) - 1, height / BLOCK_SIZE - FIT_SIZE };

    if (x.last_start < 0 || y.last_start < 0)
        return;
    sample_blocks<CHANNELS>(input, x, y, job.lead);
    fit_columns<CHANNELS>(y);
    fit_rows<CHANNELS>(x, job.deband_slope);
    move_nodes<CHANNELS>(job.deband_slope);
}

#endif /* AVFILTER_CUDA_PIXEL_DEBAND_SURFACE_CUH */
