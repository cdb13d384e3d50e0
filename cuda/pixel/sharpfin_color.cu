/*
 * The pixel kernel with its stages for Dolby Vision, tone mapping, primaries and transfer.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/pixel/tone.cuh"

/* All threads evaluate every piece, since a coefficient that differed between lanes would serialize them. */
DEVICE void reshape_component(Cell reshaped, const SharpfinDolbyCurve &curve, const Cell *yuv, int component)
{
    KEEP_ROLLED
    for (int piece = 0; piece < curve.nb_pieces; piece++) {
        const float *k = curve.coefficients[piece], start = curve.pivots[piece];
        const float *x = yuv[component];

        if (!curve.orders[piece]) {
            FOR_EACH (i, CELL)
                reshaped[i] = x[i] >= start ? (k[2] * x[i] + k[1]) * x[i] + k[0] : reshaped[i];
            continue;
        }
        FOR_EACH (i, CELL) {
            const float y = yuv[0][i], u = yuv[1][i], v = yuv[2][i];
            const float terms[7] = { y, u, v, y * u, y * v, u * v, y * u * v };
            float sum = k[0];

            FOR_EACH (n, 7)
                sum += ((k[15 + n] * terms[n] + k[8 + n]) * terms[n] + k[1 + n]) * terms[n];
            reshaped[i] = x[i] >= start ? sum : reshaped[i];
        }
    }
    FOR_EACH (i, CELL)
        reshaped[i] = saturate(reshaped[i]);
}

DEVICE void reshape(Cell *slots, const SharpfinColorArgs &args)
{
    Cell reshaped[3] = {};

    FOR_EACH (c, 3)
        FOR_EACH (i, CELL)
            slots[c][i] = float_clamp(slots[c][i], args.dolby[c].pivots[0],
                                      args.dolby[c].pivots[args.dolby[c].nb_pieces]);
    FOR_EACH (c, 3)
        reshape_component(reshaped[c], args.dolby[c], slots, c);
    FOR_EACH (c, 3)
        FOR_EACH (i, CELL)
            slots[c][i] = dot_saturate(args.dolby_to_rgb[c], reshaped[0][i], reshaped[1][i], reshaped[2][i]);
}

DEVICE void decode_constant_luminance(Cell *slots, const SharpfinColorArgs &args)
{
    const bool is_pq = args.signals == SHARPFIN_SIGNALS_CONSTANT_LUMINANCE_PQ;

    update_pixels(slots, [&](float *rgb) INLINED {
        float green = 0;

        FOR_EACH (c, 3) {
            const float difference = rgb[c] - 0.5f, *gains = args.difference_gains[c / 2];

            if (c != 1)
                rgb[c] = fma_saturate(difference, select(difference < 0, gains[0], gains[1]), rgb[1]);
            green += args.green_gains[c] * (is_pq ? pq_to_linear<false>(rgb[c]) : bt2020_to_linear(rgb[c]));
        }
        rgb[1] = is_pq ? pq_from_linear<false>(saturate(green)) : bt2020_from_linear(saturate(green));
    });
}

/* The signals must be within 0..1. */
DEVICE void convert(Cell *slots, const SharpfinColorArgs &args)
{
    if (args.signals != SHARPFIN_SIGNALS_RGB) {
        if (args.signals == SHARPFIN_SIGNALS_DOLBY)
            reshape(slots, args);
        else
            decode_constant_luminance(slots, args);
    }
    if (args.table) {
        update_pixels(slots, [&](float *rgb) INLINED {
            look_up(rgb, args.table, args.side);
            encode_for_display(rgb);
        });
    }
    if (args.recodes) {
        decode(slots, args.decode);
        update_pixels(slots, [&](float *rgb) INLINED { transform_keeping_grey(rgb, args.primaries); });
        map_components(slots, [&](float x) INLINED { return fma_saturate(x, args.light_scale, 0); });
        encode(slots, args.encode);
    }
    if (RARELY(args.lut)) {
        update_pixels(slots, [&](float *rgb) INLINED {
            FOR_EACH (c, 3)
                rgb[c] = fma_saturate(rgb[c], args.lut_domain[c][0], args.lut_domain[c][1]);
            look_up(rgb, args.lut, args.lut_size);
            FOR_EACH (c, 3)
                rgb[c] = saturate(rgb[c]);
        });
    }
}

/* A thread's cells. Pixels that share a chroma sample take it as it is, and give it their mean. */
struct CellConverter {
    const SharpfinColorArgs &args;
    const int x;
    const bool subsampled;
    const Reader<CELL> first_reader;
    const Reader<CELL / 2> u_reader;
    const Writer<1> luma_writer;
    const Writer<2, CELL / 2> pair_writer; ///< for semi-planar chroma

    METHOD CellConverter(const SharpfinColorArgs &args, int x)
        : args(args), x(x), subsampled(args.subsampling[0] > 1), first_reader(args.inputs[0], x, blockIdx.z),
          u_reader(args.inputs[1], x >> 1, blockIdx.z),
          luma_writer(args.job.outputs[0], args.launch.nb_fields, args.job.lead, x),
          pair_writer(args.job.outputs[1], args.launch.nb_fields, args.job.lead / 2, x >> 1)
    {
    }

    /* The bias, plus the share of subsampled chroma. */
    METHOD void read_chroma(float (*shares)[CELL / 2], int chroma_y) const
    {
        float chroma[2][CELL / 2];
        Words<CELL / 2> words;

        if (!subsampled) {
            FOR_EACH (i, 3 * CELL / 2)
                shares[i % 3][i / 3] = args.job.bias[i % 3];
            return;
        }
        if (args.reads_chroma_pairs)
            u_reader.read_channels<2>(chroma, chroma_y);
        else
            FOR_EACH (n, 2)
                Reader<CELL / 2>(args.inputs[1 + n], x >> 1, blockIdx.z).read(chroma[n], chroma_y, words);
        FOR_EACH (c, 3)
            FOR_EACH (i, CELL / 2)
                shares[c][i] = args.job.bias[c] + args.inputs[1].gains[c] * chroma[0][i] +
                               args.inputs[2].gains[c] * chroma[1][i];
    }

    METHOD void read_signals(Cell *slots, const float (*shares)[CELL / 2], int y) const
    {
        const float *gains = args.inputs[0].gains;
        Words<CELL> words;
        Cell first;

        first_reader.read(first, y, words);
        if (subsampled) {
            FOR_EACH (i, 3 * CELL)
                slots[i % 3][i / 3] = fma_saturate(first[i / 3], gains[i % 3], shares[i % 3][i / 6]);
            return;
        }
        FOR_EACH (i, 3 * CELL)
            slots[i % 3][i / 3] = first[i / 3] * gains[i % 3] + shares[i % 3][i / 6];
        add_inputs<3>(slots, args.inputs, 1, 3, x, y);
        map_components(slots, [](float x) INLINED { return saturate(x); });
    }

    METHOD void store_full_resolution(Cell *slots, int y) const
    {
        update_pixels(slots, [&](float *rgb) INLINED { transform(rgb, args.to_slots); });
        FOR_EACH (i, CELL)
            slots[3][i] = 1;
        if (args.job.alpha >= 0)
            read_alpha(slots[3], args.job, args.inputs, x, y);
        store_slots<4>(args.job, args.launch.nb_fields, slots, x, y);
    }

    /* The rows that share a row of chroma. */
    METHOD void convert_rows(int chroma_y) const
    {
        const int nb_rows = args.subsampling[1];
        float shares[3][CELL / 2], sums[3][CELL / 2] = {};

        read_chroma(shares, chroma_y);
        KEEP_ROLLED
        for (int y = chroma_y * nb_rows; y < (chroma_y + 1) * nb_rows; y++) {
            Cell slots[4], luma;

            read_signals(slots, shares, y);
            convert(slots, args);
            if (!subsampled) {
                store_full_resolution(slots, y);
                continue;
            }
            FOR_EACH (i, CELL) {
                luma[i] = dot_saturate(args.to_slots[0], slots[0][i], slots[1][i], slots[2][i]);
                FOR_EACH (c, 3)
                    sums[c][i / 2] += slots[c][i];
            }
            luma_writer.store<true>(&luma, y);
        }
        if (!subsampled)
            return;
        FOR_EACH (c, 2)
            FOR_EACH (i, CELL / 2)
                shares[c][i] = dot_saturate(args.to_slots[1 + c], sums[0][i], sums[1][i], sums[2][i]);
        if (args.job.nb_outputs == 2)
            return pair_writer.store<true>(shares, chroma_y);
        FOR_EACH (i, 2)
            Writer<1, CELL / 2>(args.job.outputs[1 + i], args.launch.nb_fields, args.job.lead / 2, x >> 1)
                .store<true>(shares + i, chroma_y);
    }
};

extern "C" __global__ void __launch_bounds__(SHARPFIN_THREADS, SHARPFIN_COLOR_BLOCKS)
    sharpfin_color(const SharpfinColorArgs args)
{
    const Column column(args.job, args.launch.nb_fields, args.launch.first_row + blockIdx.y);
    const int shift = args.subsampling[1] - 1;

    fill_block_padding(args.launch);
    if (column.x >= args.job.width)
        return;

    const CellConverter converter(args, column.x);
    column.visit((column.height + shift) >> shift,
                 [&](int row) INLINED { converter.convert_rows((column.top >> shift) + row); });
}
