/*
 * The pixel kernel with its stage for debanding. docs/algorithms.md has the formula.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A block reduces its tile and a halo to one node for each 4x4 pixels, smooths the nodes in shared memory,
 * and moves each pixel towards their bilinear interpolation, except near lines and edges. In a wide gradient
 * the nodes first move to a fitted surface.
 */

#include "libavfilter/cuda/pixel/deband_surface.cuh"

/* Distances in nodes. Each chain of passes, with the interpolation, must stay inside the halo. */
constexpr int RIDGE_DISTANCE = 3, RANGE_RADIUS = 1, DETAIL_RADIUS = 4, LAST_DISTANCE = 3;
constexpr int get_smoothed_border(int distance)
{
    return RANGE_RADIUS + distance * (distance + 1) / 2;
}
static_assert(RIDGE_DISTANCE + DETAIL_RADIUS < HALO && get_smoothed_border(LAST_DISTANCE) < HALO);

constexpr float RIDGE_GAIN = 1.75f, RANGE_GAIN = 0.75f;
/* Of the threshold. Pixels near detail keep a weight of 0.2, so that their contours are still dithered. */
constexpr float MAX_DILATED_DETAIL = 0.9f;

/* left and top are the pixel at the corner of node (0, 0). A thread reduces a cell to two nodes. */
template <int CHANNELS> DEVICE void reduce_to_nodes(const SharpfinPixelInput &input, int left, int top)
{
    KEEP_ROLLED
    for (u32 index = threadIdx.x; index < ROWS * COLUMNS / 2; index += SHARPFIN_THREADS) {
        const int row = index / (COLUMNS / 2), column = index % (COLUMNS / 2) * 2;
        const Reader<CELL> reader(input, left + NODE_SIZE * column, blockIdx.z);
        float sums[CHANNELS][2] = {}, lows[CHANNELS][2], highs[CHANNELS][2];

        FOR_EACH (i, 2 * CHANNELS) {
            lows[i / 2][i % 2] = 0x1p20f;
            highs[i / 2][i % 2] = -0x1p20f;
        }
        KEEP_ROLLED
        for (int y = 0; y < NODE_SIZE; y++) {
            Cell samples[CHANNELS];

            reader.template read_channels<CHANNELS>(samples, top + NODE_SIZE * row + y);
            FOR_EACH (c, CHANNELS) {
                FOR_EACH (i, CELL) {
                    sums[c][i / NODE_SIZE] += samples[c][i];
                    lows[c][i / NODE_SIZE] = float_min(lows[c][i / NODE_SIZE], samples[c][i]);
                    highs[c][i / NODE_SIZE] = float_max(highs[c][i / NODE_SIZE], samples[c][i]);
                }
            }
        }
        FOR_EACH (c, CHANNELS) {
            u32 means[2], ranges[2], minima[2];

            FOR_EACH (i, 2) {
                means[i] = float_bits(sums[c][i] * (1.f / (NODE_SIZE * NODE_SIZE)));
                ranges[i] = float_bits(highs[c][i] - lows[c][i]);
                minima[i] = float_bits(lows[c][i]);
            }
            store_shared<2>(get_node_address(c, MEANS, row, column), means);
            store_shared<2>(get_node_address(c, RANGES, row, column), ranges);
            store_shared<2>(get_node_address(c, DETAILS, row, column), minima);
        }
    }
}

/* A quad and the nodes at DISTANCE on both sides. At the end of a row it wraps, for nodes that are invalid.
 */
template <int DISTANCE, bool IS_VERTICAL> struct Window {
    static constexpr int REACH = IS_VERTICAL ? 4 : DISTANCE;
    float nodes[12];

    METHOD Window(Quad quad, Grid grid)
    {
        FOR_EACH (i, 3)
            quad.load(nodes + 4 * i, grid, (i - 1) * (IS_VERTICAL ? DISTANCE * ROW_BYTES : QUAD_BYTES));
    }

    /* direction is in multiples of DISTANCE, and must stay inside the window. */
    METHOD float get_node(int index, int direction) const
    {
        return nodes[4 + index + direction * REACH];
    }
};

/*
 * A ridge is a sample beyond the means on both sides along one axis. Its height excludes the slope along both
 * axes, so it is positive for a line, and not for the contour of a gradient.
 */
template <int CHANNELS> DEVICE void compute_details()
{
    for_each_quad<CHANNELS, RIDGE_DISTANCE>([&](Quad quad) INLINED {
        const Window<RIDGE_DISTANCE, true> column(quad, MEANS);
        const Window<RIDGE_DISTANCE, false> row(quad, MEANS);
        float ranges[4], minima[4], details[4];

        quad.load(ranges, RANGES);
        quad.load(minima, DETAILS);
        FOR_EACH (i, 4) {
            const float mean = row.get_node(i, 0), maximum = minima[i] + ranges[i];
            const float before[2] = { column.get_node(i, -1), row.get_node(i, -1) },
                        after[2] = { column.get_node(i, 1), row.get_node(i, 1) };
            float ridges[2];

            FOR_EACH (axis, 2) {
                const float low = float_min(before[axis], after[axis]),
                            high = float_max(before[axis], after[axis]);

                ridges[axis] =
                    float_max(low - minima[i], maximum - high) - (high - low) -
                    float_max(float_abs(before[1 - axis] - mean), float_abs(after[1 - axis] - mean));
            }
            details[i] = float_max(0.5f * ranges[i], RIDGE_GAIN * float_max(ridges[0], ridges[1]));
        }
        quad.store(DETAILS, details);
    });
}

/* Raises each node of a grid to the maximum within RADIUS, but not above limit. */
template <int CHANNELS, int RADIUS, int BORDER> DEVICE void dilate_grid(Grid grid, float limit)
{
    for_each_quad<CHANNELS, BORDER>([&](Quad quad) INLINED {
        float maxima[4], nodes[4];

        quad.load(maxima, grid, -RADIUS * ROW_BYTES);
        FOR_EACH (y, 2 * RADIUS) {
            quad.load(nodes, grid, (y + 1 - RADIUS) * ROW_BYTES);
            FOR_EACH (i, 4)
                maxima[i] = float_max(maxima[i], nodes[i]);
        }
        quad.store(SCRATCH, maxima);
    });
    for_each_quad<CHANNELS, BORDER>([&](Quad quad) INLINED {
        const Window<1, false> row(quad, SCRATCH);
        float nodes[4];

        quad.load(nodes, grid);
        FOR_EACH (i, 4) {
            float maximum = row.get_node(i, -RADIUS);

            FOR_EACH (x, 2 * RADIUS)
                maximum = float_max(maximum, row.get_node(i, x + 1 - RADIUS));
            nodes[i] = float_max(nodes[i], float_min(maximum, limit));
        }
        quad.store(grid, nodes);
    });
}

/* One pass along y into SCRATCH, or along x back into MEANS. */
template <int CHANNELS, int DISTANCE, bool IS_VERTICAL> DEVICE void smooth_along_axis(float slope)
{
    for_each_quad<CHANNELS, get_smoothed_border(DISTANCE)>([&](Quad quad) INLINED {
        const Window<DISTANCE, IS_VERTICAL> means(quad, IS_VERTICAL ? MEANS : SCRATCH), ranges(quad, RANGES);
        float smoothed[4];

        FOR_EACH (i, 4) {
            const float mean = means.get_node(i, 0), before = means.get_node(i, -1) - mean,
                        after = means.get_node(i, 1) - mean;
            const float difference = float_max(float_abs(before), float_abs(after));
            const float change = get_weight(RANGE_GAIN * ranges.get_node(i, -1), difference, slope) * before +
                                 get_weight(RANGE_GAIN * ranges.get_node(i, 1), difference, slope) * after;

            smoothed[i] = mean + 0.25f * change;
        }
        quad.store(IS_VERTICAL ? SCRATCH : MEANS, smoothed);
    });
}

/* At each distance from 1 to DISTANCE. */
template <int CHANNELS, int DISTANCE> DEVICE void smooth_nodes(float slope)
{
    if constexpr (DISTANCE > 1)
        smooth_nodes<CHANNELS, DISTANCE - 1>(slope);
    smooth_along_axis<CHANNELS, DISTANCE, true>(slope);
    smooth_along_axis<CHANNELS, DISTANCE, false>(slope);
}

/* The two rows of four nodes around four rows of a cell. Adjacent columns of them bound three squares. */
struct Neighborhood {
    float upper[4], rise[4];
    float activity[3]; ///< the largest detail in a square, or half of the spread of its means

    METHOD void load(int channel, int row, int column)
    {
        float lows[4], highs[4], details[4];

        FOR_EACH (i, 4) {
            u32 words[4];

            FOR_EACH (n, 4)
                load_shared<1>(words + n,
                               get_node_address(channel, n / 2 ? DETAILS : MEANS, row + n % 2, column + i));
            upper[i] = bits_float(words[0]);
            rise[i] = bits_float(words[1]) - upper[i];
            lows[i] = float_min(upper[i], bits_float(words[1]));
            highs[i] = float_max(upper[i], bits_float(words[1]));
            details[i] = float_max(bits_float(words[2]), bits_float(words[3]));
        }
        FOR_EACH (i, 3) {
            const float spread = float_max(highs[i], highs[i + 1]) - float_min(lows[i], lows[i + 1]);

            activity[i] = float_max(float_max(details[i], details[i + 1]), 0.5f * spread);
        }
    }

    /* fraction is the row's position from the upper nodes to the lower. */
    METHOD void smooth_row(Cell samples, float fraction, float slope) const
    {
        float means[4];

        FOR_EACH (i, 4)
            means[i] = upper[i] + fraction * rise[i];
        FOR_EACH (i, CELL) {
            const int square = (i + NODE_SIZE / 2) / NODE_SIZE;
            const float x = ((i + NODE_SIZE / 2) % NODE_SIZE + 0.5f) / NODE_SIZE;
            const float change = means[square] + x * (means[square + 1] - means[square]) - samples[i];

            samples[i] += get_weight(activity[square], change, slope) * change;
        }
    }
};

/* The tile starts half a node above its nodes, so that each band of four rows lies between two rows of nodes.
 */
template <int CHANNELS>
DEVICE void deband_tile(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, int block_row)
{
    constexpr int CELLS = SHARPFIN_DEBAND_TILE_WIDTH / CELL, BANDS = SHARPFIN_DEBAND_TILE_HEIGHT / NODE_SIZE;
    const SharpfinPixelInput &input = args.inputs[job.first_input];
    const int left = blockIdx.x * SHARPFIN_DEBAND_TILE_WIDTH - job.lead,
              top = block_row * SHARPFIN_DEBAND_TILE_HEIGHT;
    const float slope = job.deband_slope, threshold = -2 / slope, gain = input.gains[0], bias = job.bias[0];

    reduce_to_nodes<CHANNELS>(input, left - HALO * NODE_SIZE, top - HALO * NODE_SIZE);
    block_barrier();
    compute_details<CHANNELS>();
    dilate_grid<CHANNELS, DETAIL_RADIUS, RIDGE_DISTANCE + DETAIL_RADIUS>(DETAILS,
                                                                         MAX_DILATED_DETAIL * threshold);
    dilate_grid<CHANNELS, RANGE_RADIUS, RANGE_RADIUS>(RANGES, threshold / RANGE_GAIN);
    smooth_nodes<CHANNELS, LAST_DISTANCE>(slope);
    apply_surface<CHANNELS>(input, job, field_height(job.height, args.launch.nb_fields), block_row);

    KEEP_ROLLED
    for (u32 index = threadIdx.x; index < CELLS * BANDS; index += SHARPFIN_THREADS) {
        const int band = index / CELLS, cell = index % CELLS, x = left + CELL * cell;
        const Reader<CELL> reader(input, x, blockIdx.z);
        const Writer<CHANNELS> writer(job.outputs[0], args.launch.nb_fields, job.lead, x);
        Neighborhood nodes[CHANNELS];

        FOR_EACH (c, CHANNELS)
            nodes[c].load(c, HALO - 1 + band, HALO - 1 + 2 * cell);
        KEEP_ROLLED
        for (int row = 0; row < NODE_SIZE; row++) {
            const int y = top - NODE_SIZE / 2 + NODE_SIZE * band + row;
            Cell samples[CHANNELS];

            reader.template read_channels<CHANNELS>(samples, y);
            FOR_EACH (c, CHANNELS) {
                nodes[c].smooth_row(samples[c], (row + 0.5f) * (1.f / NODE_SIZE), slope);
                FOR_EACH (i, CELL)
                    samples[c][i] = fma_saturate(samples[c][i], gain, bias);
            }
            writer.template store<true>(samples, y);
        }
    }
}

extern "C" __global__ void __launch_bounds__(SHARPFIN_THREADS, SHARPFIN_PIXEL_BLOCKS)
    sharpfin_deband(const SharpfinPixelArgs args)
{
    for_job_of_block(args, [&](const SharpfinPixelJob &job, int block_row) INLINED {
        if (job.nb_slots == 1)
            deband_tile<1>(args, job, block_row);
        else
            deband_tile<2>(args, job, block_row);
    });
}
