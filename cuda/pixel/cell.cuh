/*
 * Reads, mixes and stores cells, and shares them out among a block's threads.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_PIXEL_CELL_CUH
#define AVFILTER_CUDA_PIXEL_CELL_CUH

#include "libavfilter/cuda/output.cuh"
#include "libavfilter/cuda/padding.cuh"
#include "libavfilter/cuda/pixel/args.h"

constexpr int CELL = SHARPFIN_CELL;
typedef float Cell[CELL];

DEVICE int sample_index(const SharpfinPixelWalk &walk, int n)
{
    return clamp(walk.first + n * walk.stride, walk.low, walk.high);
}

/* What a reader loaded, which the next channel of the same plane can use again. */
template <int COUNT> struct Words {
    u32 of[2 * COUNT];

    template <int WORDS> METHOD void load(u64 address)
    {
        constexpr int AT_ONCE = WORDS < 4 ? WORDS : 4;

        FOR_EACH (i, WORDS / AT_ONCE)
            load_global<AT_ONCE>(of + i * AT_ONCE, address + 16 * i);
    }
};

/* Reads COUNT adjacent samples of an input, at one x and any y. */
template <int COUNT> struct Reader {
    const SharpfinPixelInput &input;
    const int x;
    const SharpfinPixelWalk rows;
    const u32 y_bytes, base, mask;
    const float zero;
    int pixel_bytes; ///< negative in a flip, and 0 if the samples must be gathered one by one
    u64 data;

    METHOD Reader(const SharpfinPixelInput &input, int x, int field)
        : input(input), x(x), rows(input.y[field]), y_bytes(input.y_bytes), base(input.base),
          mask(input.mask), zero(input.zero)
    {
        const u32 from_first = x - input.words_first;
        const int step = input.words_step;

        pixel_bytes = ((from_first < input.words_count) & (from_first % COUNT == 0)) ? step : 0;
        data = input.data + (pixel_bytes ? input.words_offset + x * step : 0);
    }

    METHOD void unpack(float *samples, Words<COUNT> &words, u64 address, bool loaded) const
    {
        if (pixel_bytes == 1 || pixel_bytes == -1) {
            words.template load<COUNT / 4>(address);
            FOR_EACH (i, COUNT)
                samples[i] = permute_to_float(words.of[i / 4], base, 0x7440 + i % 4);
        } else if (pixel_bytes == 2 || pixel_bytes == -2) {
            if (!loaded)
                words.template load<COUNT / 2>(address);
            FOR_EACH (i, COUNT)
                samples[i] = permute_to_float(words.of[i / 2] & mask, base, input.selectors[i % 2]);
        } else if (pixel_bytes == 4 || pixel_bytes == -4) {
            if (!loaded)
                words.template load<COUNT>(address);
            FOR_EACH (i, COUNT)
                samples[i] = permute_to_float(words.of[i] & mask, base, input.selectors[0]);
        } else {
            if (!loaded)
                words.template load<2 * COUNT>(address);
            /* Only scratch has such pixels, and it has no stray bits to mask. */
            FOR_EACH (i, COUNT) {
                const u32 even = words.of[2 * i], odd = words.of[2 * i + 1];
                samples[i] = permute_to_float(input.second_word ? odd : even, base, input.selectors[0]);
            }
        }
        if (RARELY(pixel_bytes < 0))
            FOR_EACH (i, COUNT / 2)
                swap_in_branch(samples[i], samples[COUNT - 1 - i]);
    }

    METHOD void gather(float *samples, u64 row) const
    {
        u32 offsets[COUNT], words[COUNT];

        FOR_EACH (i, COUNT)
            offsets[i] = sample_index(input.x, x + i) * (u32)input.x_bytes;
        if (input.bytes == 1) {
            FOR_EACH (i, COUNT)
                words[i] = load_sample(row + offsets[i], 1);
        } else if (input.bytes == 2) {
            FOR_EACH (i, COUNT)
                words[i] = load_sample(row + offsets[i], 2) & mask;
        } else {
            FOR_EACH (i, COUNT)
                load_global<1>(&words[i], row + offsets[i]);
        }
        FOR_EACH (i, COUNT)
            samples[i] = permute_to_float(words[i], base, base ? 0x7410 : 0x3210);
    }

    METHOD u64 row_address(int y) const
    {
        return data + (u64)(u32)sample_index(rows, y) * y_bytes;
    }

    METHOD void prefetch_row(int y) const
    {
        if (pixel_bytes)
            prefetch(row_address(y));
    }

    /* loaded says that words are this input's too. */
    METHOD void read(float *samples, int y, Words<COUNT> &words, bool loaded = false) const
    {
        const u64 address = row_address(y);

        if (RARELY(!pixel_bytes))
            gather(samples, address);
        else
            unpack(samples, words, address, loaded);
        FOR_EACH (i, COUNT)
            samples[i] -= zero;
    }

    /* The input, and the channels that follow it in pixels of two or four. None is a float, nor flipped. */
    template <int CHANNELS> METHOD void read_channels(float (*samples)[COUNT], int y) const
    {
        constexpr int PIXEL_SAMPLES = CHANNELS == 2 ? 2 : 4;
        const u64 address = row_address(y);
        Words<COUNT> words;

        if constexpr (CHANNELS == 1) {
            return read(samples[0], y, words);
        } else if (pixel_bytes == PIXEL_SAMPLES) {
            words.template load<COUNT * PIXEL_SAMPLES / 4>(address);
            FOR_EACH (i, COUNT * CHANNELS) {
                const int n = i / CHANNELS * PIXEL_SAMPLES + i % CHANNELS;
                samples[i % CHANNELS][i / CHANNELS] = permute_to_float(words.of[n / 4], base, 0x7440 + n % 4);
            }
        } else if (pixel_bytes == 2 * PIXEL_SAMPLES) {
            words.template load<COUNT * PIXEL_SAMPLES / 2>(address);
            FOR_EACH (i, COUNT * CHANNELS) {
                const int n = i / CHANNELS * PIXEL_SAMPLES + i % CHANNELS;
                samples[i % CHANNELS][i / CHANNELS] =
                    permute_to_float(words.of[n / 2] & mask, base, 0x7410 + n % 2 * 0x22);
            }
        } else {
            FOR_EACH (channel, CHANNELS)
                gather(samples[channel], address + channel * input.bytes);
        }
        FOR_EACH (channel, CHANNELS)
            FOR_EACH (i, COUNT)
                samples[channel][i] -= zero;
    }
};

/* Adds inputs first to before end into the slots. */
template <int SLOTS, int COUNT>
DEVICE void add_inputs(float (*slots)[COUNT], const SharpfinPixelInput *inputs, int first, int end, int x,
                       int y)
{
    Words<COUNT> words;

    KEEP_ROLLED
    for (int index = first; index < end; index++) {
        const SharpfinPixelInput &input = inputs[index];
        float samples[COUNT];

        Reader<COUNT>(input, x, blockIdx.z).read(samples, y, words, SLOTS > 1 && input.same_words);
        FOR_EACH (slot, SLOTS)
            FOR_EACH (i, COUNT)
                slots[slot][i] += samples[i] * input.gains[slot];
    }
}

template <int SLOTS>
DEVICE void mix_inputs(Cell *slots, const SharpfinPixelJob &job, const SharpfinPixelInput *inputs, int x,
                       int y)
{
    FOR_EACH (slot, SLOTS)
        FOR_EACH (i, CELL)
            slots[slot][i] = job.bias[slot];
    add_inputs<SLOTS>(slots, inputs, job.first_input, job.end_input, x, y);
}

/* From 0 to 1. */
DEVICE void read_alpha(Cell alpha, const SharpfinPixelJob &job, const SharpfinPixelInput *inputs, int x,
                       int y)
{
    Words<CELL> words;

    Reader<CELL>(inputs[job.alpha], x, blockIdx.z).read(alpha, y, words);
    FOR_EACH (i, CELL)
        alpha[i] = saturate(alpha[i] * inputs[job.alpha].gains[0]);
}

/* Stores cells of COUNT pixels in one plane, at one x and any y. */
template <int CHANNELS, int COUNT = CELL, int STORE = STORE_ANY> struct Writer {
    const Output<STORE, CHANNELS == 4> output;
    const int sample;

    METHOD Writer(const SharpfinOutput &plane, int nb_fields, int lead, int x)
        : output(plane, nb_fields, 0, 0, 1 << 30, 1 << 30, lead * CHANNELS), sample((x + lead) * CHANNELS)
    {
    }

    /* With SATURATED, the slots are already within 0..1. */
    template <bool SATURATED = false> METHOD void store(const float (*slots)[COUNT], int y) const
    {
        constexpr int AT_ONCE = CHANNELS * COUNT < 8 ? CHANNELS * COUNT : 8;
        float samples[CHANNELS * COUNT];

        FOR_EACH (i, CHANNELS * COUNT)
            samples[i] =
                SATURATED ? slots[i % CHANNELS][i / CHANNELS] : saturate(slots[i % CHANNELS][i / CHANNELS]);
        FOR_EACH (i, CHANNELS * COUNT / AT_ONCE)
            output.template store_saturated<AT_ONCE>(samples + i * AT_ONCE, sample + i * AT_ONCE,
                                                     output.get_row(y));
    }
};

template <int SLOTS>
DEVICE void store_slots(const SharpfinPixelJob &job, int nb_fields, const Cell *slots, int x, int y)
{
    if (SLOTS < 4 || job.nb_outputs == 1)
        return Writer<SLOTS>(job.outputs[0], nb_fields, job.lead, x).store(slots, y);
    Writer<1>(job.outputs[0], nb_fields, job.lead, x).store(slots, y);
    if (job.nb_outputs == 2)
        return Writer<2>(job.outputs[1], nb_fields, job.lead, x).store(slots + 1, y);
    FOR_EACH (i, 2)
        Writer<1>(job.outputs[1 + i], nb_fields, job.lead, x).store(slots + 1 + i, y);
}

/*
 * A thread's cells: some rows at one x. A warp takes a row of 32 cells; with a margin, its first and last
 * only supply their neighbours. From a transposed source it takes eight rows of four, so that its loads too
 * are of adjacent bytes.
 */
struct Column {
    int x, top, height; ///< the last two are the block's
    int first_row, row_stride;
    int stored_x; ///< in a margin, past every picture

    METHOD Column(const SharpfinPixelJob &job, int nb_fields, int block_row, int cell_pixels = CELL)
        : top(block_row * job.block_height),
          height(min(field_height(job.height, nb_fields) - top, job.block_height))
    {
        const int lane = lane_id(), warp = warp_id();
        const int cell = job.transposed ? warp * 4 + lane % 4 : lane - job.margin;

        x = (blockIdx.x * job.block_cells + cell) * cell_pixels - job.lead;
        first_row = job.transposed ? lane / 4 : warp;
        row_stride = job.transposed ? 8 : SHARPFIN_WARPS;
        stored_x = (u32)cell < job.block_cells ? x : 1 << 20;
    }

    struct Strip {
        int top, end;
    };

    /* Instead of visit(), for jobs that give each warp adjacent rows. */
    METHOD Strip get_strip(const SharpfinPixelJob &job) const
    {
        const int nb_rows = (u32)job.block_height / SHARPFIN_WARPS, first = first_row * nb_rows;

        return { top + first, top + min(first + nb_rows, height) };
    }

    template <typename Visitor> METHOD void visit(int nb_rows, const Visitor &visit) const
    {
        KEEP_ROLLED
        for (int row = first_row; row < nb_rows; row += row_stride)
            visit(row);
    }
};

/* Every block of a launch shares in the padding. */
DEVICE void fill_block_padding(const SharpfinPixelLaunch &launch)
{
    if (launch.padding.nb_planes)
        fill_padding(launch.padding,
                     (blockIdx.z * launch.nb_rows + launch.first_row + blockIdx.y) * launch.nb_columns +
                         blockIdx.x,
                     launch.nb_fields * launch.nb_rows * launch.nb_columns, SHARPFIN_WARPS);
}

/* The grid is columns of blocks, by the rows of blocks of each job in turn, by fields. */
template <typename Runner> DEVICE void for_job_of_block(const SharpfinPixelArgs &args, const Runner &run)
{
    const int row = args.launch.first_row + blockIdx.y;
    const int index = job_of_row(row, args.job_end_rows, SHARPFIN_PIXEL_JOBS);
    const SharpfinPixelJob &job = args.jobs[index];

    fill_block_padding(args.launch);
    if (blockIdx.x < job.nb_columns)
        run(job, row - args.job_end_rows[index] + job.nb_rows);
}

/* Extends a cell by RADIUS samples of the lanes on each side. */
template <int RADIUS, int COUNT> DEVICE void widen(float *wide, const float (&own)[COUNT])
{
    FOR_EACH (i, COUNT)
        wide[RADIUS + i] = own[i];
    FOR_EACH (i, RADIUS) {
        wide[i] = shuffle(own[COUNT - RADIUS + i], lane_id() - 1);
        wide[RADIUS + COUNT + i] = shuffle(own[i], lane_id() + 1);
    }
}

/* The x of the nearest cell that has pixels of the picture. */
template <int COUNT> DEVICE int clamp_to_picture(const SharpfinPixelJob &job, int x)
{
    return clamp(x, -job.lead, ((job.lead + job.width - 1) & -COUNT) - job.lead);
}

/* Gives the columns of a widened cell at x that lie outside the picture the value at its edge. */
template <int RADIUS, int COUNT> DEVICE void replicate_edges(float *wide, int x, int width)
{
    if (!RARELY((x < RADIUS) | (x + COUNT + RADIUS > width)))
        return;
    if (x < RADIUS) {
        FOR_EACH (i, COUNT + RADIUS - 1) {
            const int n = COUNT + RADIUS - 2 - i;

            wide[n] = opaque(select(x - RADIUS + n < 0, wide[n + 1], wide[n]));
        }
    }
    if (x + COUNT + RADIUS > width) {
        FOR_EACH (i, COUNT + RADIUS - 1) {
            const int n = RADIUS + 1 + i;

            wide[n] = opaque(select(x - RADIUS + n >= width, wide[n - 1], wide[n]));
        }
    }
}

#endif /* AVFILTER_CUDA_PIXEL_CELL_CUH */
