/*
 * The unsharp mask for SHARPFIN_FORM_SHARPEN_STRIP. A warp streams down a strip with the rows that the blur
 * reaches in registers, at half the instructions of unsharp.cuh.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_UNSHARP_STRIP_CUH
#define AVFILTER_CUDA_PIXEL_UNSHARP_STRIP_CUH

#include "libavfilter/cuda/pixel/cell.cuh"

struct StripSharpener {
    static constexpr int RADIUS = SHARPFIN_LEAST_BLUR_RADIUS, TAPS = SHARPFIN_STRIP_TAPS;
    const SharpfinPixelWalk rows;
    const u32 y_bytes, mask, base;
    const bool has_bytes;
    const int x, width;
    u64 data;
    u32 selectors[4];
    float gain, offset;
    float vertical[RADIUS + 1], horizontal[RADIUS + 1];

    /*
     * Samples are scaled by 1 + amount as they are unpacked, and the vertical weights are divided by the
     * center's. The horizontal weights undo both, so the result is one chain of FMAs.
     */
    METHOD StripSharpener(const SharpfinSharpenArgs &args, const SharpfinPixelJob &job,
                          const SharpfinPixelInput &input, int x)
        : rows(input.y[blockIdx.z]), y_bytes(input.y_bytes), mask(input.mask), base(input.base),
          has_bytes(input.bytes == 1), x(x), width(job.width)
    {
        const float scale = 1 + args.amount;

        data = input.data + (input.words_offset + clamp_to_picture<CELL>(job, x) * input.words_step);
        FOR_EACH (i, 4)
            selectors[i] = has_bytes ? 0x7440 + i : 0x7410 + i % 2 * 0x22;
        gain = input.gains[0] * scale;
        offset = fma_nearest(-input.zero, gain, job.bias[0] * scale);
        FOR_EACH (tap, RADIUS + 1) {
            vertical[tap] = args.weights[tap] * fast_reciprocal(args.weights[0]);
            horizontal[tap] = args.weights[tap] * (-args.amount * args.weights[0] * fast_reciprocal(scale));
        }
    }

    template <int ROWS> METHOD void load_rows(u32 (*words)[4], int y) const
    {
        u64 addresses[ROWS];

        FOR_EACH (i, ROWS)
            addresses[i] = data + (u64)(u32)sample_index(rows, y + i) * y_bytes;
        if (has_bytes) {
            FOR_EACH (i, ROWS)
                load_global<2>(words[i], addresses[i]);
            /* Each word then has a pair of samples, as with 16 bits. */
            FOR_EACH (i, 3 * ROWS)
                words[i / 3][3 - i % 3] = words[i / 3][(3 - i % 3) / 2];
            return;
        }
        FOR_EACH (i, ROWS)
            load_global<4>(words[i], addresses[i]);
        if (mask != ~0U)
            FOR_EACH (i, 4 * ROWS)
                words[i / 4][i % 4] = opaque(words[i / 4][i % 4] & mask);
    }

    METHOD void unpack_row(Cell samples, const u32 *words) const
    {
        FOR_EACH (i, CELL)
            samples[i] = fma_nearest(permute_to_float(words[i / 2], base, selectors[i % 4]), gain, offset);
    }

    /* For a whole warp. window is a ring of rows, and center is the index of the one to sharpen. */
    METHOD void sharpen_row(Cell sharpened, const Cell *window, int center) const
    {
        float wide[CELL + 2 * RADIUS];
        Cell blur;

        FOR_EACH (i, CELL) {
            blur[i] = window[center][i];
            FOR_EACH (n, RADIUS)
                blur[i] += vertical[n + 1] *
                           (window[(center + TAPS - n - 1) % TAPS][i] + window[(center + n + 1) % TAPS][i]);
        }
        widen<RADIUS>(wide, blur);
        replicate_edges<RADIUS, CELL>(wide, x, width);
        FOR_EACH (i, CELL) {
            float sum = horizontal[0] * wide[RADIUS + i] + window[center][i];

            FOR_EACH (n, RADIUS - 1)
                sum += horizontal[n + 1] * (wide[RADIUS + i - n - 1] + wide[RADIUS + i + n + 1]);
            sharpened[i] = fma_saturate(horizontal[RADIUS], wide[i] + wide[2 * RADIUS + i], sum);
        }
    }
};

/* The loop is unrolled by the window's height, so the ring needs no moves. */
DEVICE void sharpen_strip(const SharpfinPixelArgs &args, const SharpfinPixelJob &job, const Column &column)
{
    constexpr int RADIUS = StripSharpener::RADIUS, TAPS = StripSharpener::TAPS;
    const auto [top, end] = column.get_strip(job);
    if (top >= end)
        return;

    const StripSharpener sharpener(args.sharpen, job, args.inputs[job.first_input], column.x);
    const Writer<1> writer(job.outputs[0], args.launch.nb_fields, job.lead, column.stored_x);
    u32 first_words[TAPS - 1][4], words[TAPS][4];
    Cell window[TAPS];

    sharpener.load_rows<TAPS - 1>(first_words, top - RADIUS);
    sharpener.load_rows<TAPS>(words, top + RADIUS);
    FOR_EACH (i, TAPS - 1)
        sharpener.unpack_row(window[i], first_words[i]);
    KEEP_ROLLED
    for (int y = top;;) {
        FOR_EACH (i, TAPS) {
            Cell sharpened;

            sharpener.unpack_row(window[(i + TAPS - 1) % TAPS], words[i]);
            sharpener.sharpen_row(sharpened, window, (i + RADIUS) % TAPS);
            writer.store<true>(&sharpened, y + i);
        }
        if ((y += TAPS) >= end)
            return;
        sharpener.load_rows<TAPS>(words, y + RADIUS);
    }
}

#endif /* AVFILTER_CUDA_PIXEL_UNSHARP_STRIP_CUH */
