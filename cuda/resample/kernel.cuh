/*
 * The resample kernel: both axes of all planes in one launch. args.h describes its work.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_RESAMPLE_KERNEL_CUH
#define AVFILTER_CUDA_RESAMPLE_KERNEL_CUH

#include "libavfilter/cuda/padding.cuh"
#include "libavfilter/cuda/resample/stage.cuh"
#include "libavfilter/cuda/resample/writers.cuh"

/* The host refuses a job whose reader the module lacks. */
template <int READER, int... OTHERS>
DEVICE void filter_x(const SharpfinLightArgs &light, const SharpfinResampleJob &job, const Segment &segment)
{
    typedef SampleReader<READER> Reader;

    if (!sizeof...(OTHERS) || job.reader == READER)
        filter_lines(job.x, segment, job.staged, Reader(light, job), BetweenWriter<Reader>(job));
    else if constexpr (sizeof...(OTHERS) > 0)
        filter_x<OTHERS...>(light, job, segment);
}

template <int STORE>
DEVICE void filter_y_to(const SharpfinResampleArgs &args, const SharpfinResampleJob &job,
                        const Segment &segment, int block_row)
{
    if (HAS_LINEAR && STORE != STORE_DITHERED_BYTES && job.reader & SHARPFIN_READ_LINEAR)
        filter_lines(job.y, segment, job.between, HalfReader<2>{ job.between.sheet_bytes },
                     OutputWriter<2, STORE>(args, job, block_row));
    else
        filter_lines(job.y, segment, job.between, HalfReader<1>{ job.between.sheet_bytes },
                     OutputWriter<1, STORE>(args, job, block_row));
}

DEVICE void filter_y(const SharpfinResampleArgs &args, const SharpfinResampleJob &job, const Segment &segment,
                     int block_row)
{
    const SharpfinOutput &output = job.output;
    const int left = blockIdx.x * job.span_w;
    const bool ragged = (left < job.lead) | (output.width % 8 && left + job.span_w > output.width);
    const bool quick = !SHARPFIN_PRECISE && HAS_TENSOR_CORES && output.buffer.aligned && !ragged;
    const bool dithers = output.dither_shift >= 0;

    if (quick && !dithers && output.bytes == 1)
        filter_y_to<STORE_BYTES>(args, job, segment, block_row);
    else if (quick && !dithers)
        filter_y_to<STORE_WORDS>(args, job, segment, block_row);
    else if (quick && !HAS_RGB && output.bytes == 1 && !(HAS_LINEAR && job.reader & SHARPFIN_READ_LINEAR))
        filter_y_to<STORE_DITHERED_BYTES>(args, job, segment, block_row);
    else
        filter_y_to<SHARPFIN_PRECISE ? STORE_ANY_OR_FLOATS : STORE_ANY>(args, job, segment, block_row);
}

/* The grid is columns of blocks, by the rows of blocks of each job in turn and of the padding, by fields. */
extern "C" __global__ void
    __launch_bounds__(32 << MAX_WARP_BITS, SHARPFIN_RESIDENT_WARPS(TARGET, SHARPFIN_PRECISE) >> MAX_WARP_BITS)
        sharpfin_resample(const SharpfinResampleArgs args)
{
    const int row = args.first_row + blockIdx.y,
              padding_row = row - args.job_end_rows[SHARPFIN_RESAMPLE_JOBS - 1];

    if (RARELY(padding_row >= 0)) {
        if (!blockIdx.z)
            fill_padding(args.padding, padding_row * args.nb_columns + blockIdx.x,
                         args.nb_padding_rows * args.nb_columns, 1 << warp_bits(args));
        return;
    }

    int index = job_of_row(row, args.job_end_rows, SHARPFIN_RESAMPLE_JOBS);
    const int block_row = row - args.job_end_rows[index] + args.jobs[index].nb_rows;
    Partials x_partials, y_partials;

    if (blockIdx.x >= args.jobs[index].nb_columns)
        return;
    if (HAS_SUCCESSORS && args.jobs[index].has_successor && warp_id() < SAMPLE_WARPS)
        prefetch_samples(SourceRectangle(args, args.jobs[index + 1], block_row, 0, 0));

    /*
     * Each segment goes through both products. If the loops were nested, or the job plainly the same in every
     * round, the compiler would hoist the set-up of every variant out of them, and spill registers.
     */
    KEEP_ROLLED
    for (int x = 0, y = 0;;) {
        const SharpfinResampleJob &job = args.jobs[opaque((u32)index)];
        const bool last_x = x == job.x.nb_segments - 1, last_y = y == job.y.nb_segments - 1;
        const bool has_successor = HAS_SUCCESSORS && job.has_successor;

        stage_records(args, job, block_row, x, y);
        if (warp_id() < SAMPLE_WARPS)
            stage_samples(job, SourceRectangle(args, job, block_row, x, y));
        wait_for_copies();
        block_barrier();
        filter_x<SHARPFIN_READERS>(args.light, job, { !x, last_x, x_partials });
        block_barrier();
        if (!last_x) {
            x++;
            continue;
        }

        const bool first_y = !y && !(HAS_SUCCESSORS && job.has_predecessor);
        filter_y(args, job, { first_y, last_y && !has_successor, y_partials }, block_row);
        if (last_y && !has_successor)
            return;
        x = 0;
        y = last_y ? 0 : y + 1;
        index += HAS_SUCCESSORS && last_y;
        block_barrier();
    }
}

#endif /* AVFILTER_CUDA_RESAMPLE_KERNEL_CUH */
