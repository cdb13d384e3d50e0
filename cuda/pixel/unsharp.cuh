/*
 * The unsharp mask. Its subject is luma, or the grey of RGB.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_UNSHARP_CUH
#define AVFILTER_CUDA_PIXEL_UNSHARP_CUH

#include "libavfilter/cuda/pixel/cell.cuh"

/*
 * A block first leaves the subject of its rows, and of those that the blur reaches, in shared memory. With
 * alpha, that is the subject times alpha, and a second sheet holds alpha. The blur goes down those and then
 * across lanes.
 */
struct UnsharpMask {
    static constexpr int ROW_BYTES = SHARPFIN_BLUR_ROW_BYTES;
    const SharpfinSharpenArgs &args;
    const int radius, nb_rows;
    const bool weighs;
    const u32 first_address;

    METHOD UnsharpMask(const SharpfinSharpenArgs &args, bool weighs, const Column &column)
        : args(args), radius(args.radius), nb_rows(column.height + 2 * radius), weighs(weighs),
          first_address(shared_base() + lane_id() * 16)
    {
    }

    /* The halves of a cell lie half a row apart, so that a warp's accesses are in different banks. */
    DEVICE void store_cell(u32 address, const Cell cell)
    {
        FOR_EACH (half, 2)
            store_shared_floats(address + half * ROW_BYTES / 2, cell + 4 * half);
    }

    DEVICE void load_cell(Cell cell, u32 address)
    {
        FOR_EACH (half, 2)
            load_shared_floats(cell + 4 * half, address + half * ROW_BYTES / 2);
    }

    /* mix(slots, y) makes the thread's cell of a row. */
    template <int SLOTS, typename Mixer>
    METHOD void stage(const Mixer &mix, const SharpfinPixelJob &job, const SharpfinPixelInput *inputs,
                      const Column &column) const
    {
        const bool is_used = column.x < job.width + CELL;

        column.visit(nb_rows, [&](int row) INLINED {
            const int y = column.top + row - radius;
            Cell slots[SLOTS], subject, alpha;

            if (!is_used)
                return;
            mix(slots, y);
            FOR_EACH (i, CELL) {
                subject[i] = SLOTS == 1 ? slots[0][i] : saturate(slots[0][i]) * args.grey[0];
                FOR_EACH (slot, SLOTS - 2)
                    subject[i] += saturate(slots[slot + 1][i]) * args.grey[slot + 1];
            }
            if (RARELY(weighs)) {
                read_alpha(alpha, job, inputs, column.x, y);
                FOR_EACH (i, CELL) {
                    alpha[i] = float_max(alpha[i], job.least_alpha);
                    subject[i] *= alpha[i];
                }
                store_cell(first_address + (nb_rows + row) * ROW_BYTES, alpha);
            }
            store_cell(first_address + row * ROW_BYTES, subject);
        });
        block_barrier();
    }

    template <int RADIUS> METHOD void blur_across(Cell &cell) const
    {
        float wide[CELL + 2 * RADIUS];

        widen<RADIUS>(wide, cell);
        FOR_EACH (i, CELL) {
            cell[i] *= args.weights[0];
            FOR_EACH (tap, RADIUS)
                cell[i] += args.weights[tap + 1] * (wide[RADIUS + i - tap - 1] + wide[RADIUS + i + tap + 1]);
        }
    }

    METHOD void add_rows(Cell blur, u32 address, int tap) const
    {
        Cell above, below;

        load_cell(above, address - tap * ROW_BYTES);
        load_cell(below, address + tap * ROW_BYTES);
        FOR_EACH (i, CELL)
            blur[i] += args.weights[tap] * (above[i] + below[i]);
    }

    /* For a whole warp. middle is the cell at the address. */
    METHOD void blur_cell(Cell &blur, Cell middle, u32 address) const
    {
        constexpr int LEAST_RADIUS = SHARPFIN_LEAST_BLUR_RADIUS;

        load_cell(middle, address);
        FOR_EACH (i, CELL)
            blur[i] = middle[i] * args.weights[0];
        FOR_EACH (tap, LEAST_RADIUS)
            add_rows(blur, address, tap + 1);
        if (radius == LEAST_RADIUS)
            return blur_across<LEAST_RADIUS>(blur);
        KEEP_ROLLED
        for (int tap = LEAST_RADIUS + 1; tap <= radius; tap++)
            add_rows(blur, address, tap);
        blur_across<SHARPFIN_BLUR_TAPS - 1>(blur);
    }

    /* For a whole warp: the subject of a row of the block, and what the blur takes from it. */
    METHOD void find_detail(Cell subject, Cell detail, int row) const
    {
        const u32 address = first_address + (row + radius) * ROW_BYTES;
        Cell blur;

        blur_cell(blur, subject, address);
        if (RARELY(weighs)) {
            Cell alpha, blurred_alpha;

            blur_cell(blurred_alpha, alpha, address + nb_rows * ROW_BYTES);
            FOR_EACH (i, CELL) {
                subject[i] *= fast_reciprocal(alpha[i]);
                blur[i] *= fast_reciprocal(blurred_alpha[i]);
            }
        }
        FOR_EACH (i, CELL)
            detail[i] = subject[i] - blur[i];
        if (RARELY(args.threshold))
            FOR_EACH (i, CELL)
                detail[i] -= float_clamp(detail[i], -args.threshold, args.threshold);
    }

    /* Scales R, G and B alike, so that hue stays. A pixel whose grey is below one code is left alone. */
    METHOD void sharpen_rgb(Cell *slots, const Cell grey, const Cell detail) const
    {
        FOR_EACH (i, CELL) {
            const float gain =
                grey[i] < 1 / 255.f ? 1 : 1 + args.amount * detail[i] * fast_reciprocal(grey[i]);

            FOR_EACH (slot, 3)
                slots[slot][i] = saturate(slots[slot][i]) * gain;
        }
    }
};

#endif /* AVFILTER_CUDA_PIXEL_UNSHARP_CUH */
