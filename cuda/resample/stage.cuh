/*
 * Brings a segment's weights, and its window of a source plane as raw samples, into shared memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * What lies beside the window there is never cleared: any bits read as a finite number, with zero weight.
 */

#ifndef AVFILTER_CUDA_RESAMPLE_STAGE_CUH
#define AVFILTER_CUDA_RESAMPLE_STAGE_CUH

#include "libavfilter/cuda/resample/product.cuh"

/* Four bytes of a row that is not aligned, from offset byte on. Only those from 0 to before end exist. */
DEVICE u32 gather_word(u64 row, int byte, int end)
{
    const u32 misalignment = (row + byte) % 4;
    u32 words[2] = {};

    if (byte >= 4 && byte + 8 <= end) {
        load_global<1>(&words[0], row + byte - misalignment);
        load_global<1>(&words[1], row + byte - misalignment + 4);
        return permute_bytes(words[0], words[1], 0x3210 + misalignment * 0x1111);
    }
    KEEP_ROLLED
    for (int i = min(byte + 4, end) - 1; i >= byte; i--)
        words[0] = words[0] << 8 | load_sample(row + i, 1);
    return words[0];
}

template <int COUNT>
DEVICE void copy_batch(u32 &destination, u32 destination_stride, u64 &source, u32 source_stride,
                       int count = COUNT)
{
    Copy copies[COUNT];

#pragma unroll
    for (int i = 0; i < COUNT; i++, source += source_stride)
        if (!i || i < count)
            copies[i].begin(destination + i * destination_stride, source);
#pragma unroll
    for (int i = 0; i < COUNT; i++, destination += destination_stride)
        if (!i || i < count)
            copies[i].end(destination);
}

/* Copies count words of 16 bytes, a stride apart. */
DEVICE void copy_words(u32 destination, u32 destination_stride, u64 source, u32 source_stride, int count)
{
    KEEP_ROLLED
    for (; count >= Copy::BATCH; count -= Copy::BATCH) {
        copy_batch<Copy::BATCH>(destination, destination_stride, source, source_stride);
        /* Or the compiler would keep an address for each copy of a batch. */
        destination = opaque(destination);
        source = opaque(source);
    }
    if (count > 0)
        copy_batch<Copy::BATCH - 1>(destination, destination_stride, source, source_stride, count);
}

/* A block's first warps stage its samples, and its last warps its records. In a small block they are the
 * same. */
constexpr int SAMPLE_WARPS = 4;

/* For two warps. Each field has its own spans. */
DEVICE void stage_record(const SharpfinResampleArgs &args, const SharpfinBand &band, int field, int span,
                         int segment)
{
    constexpr u32 STRIDE = 2 * 32 * 16;
    const u32 byte = threadIdx.x * 16 % STRIDE;
    const u32 index = (field * (band.last_span + 1) + span) * band.nb_segments + segment;
    /* A select between two addresses in the arguments would make clang copy all of them to local memory. */
    const u32 inner_bytes = band.inner_bytes, record_bytes = band.record_bytes;
    const u32 size = span && span < band.last_span ? inner_bytes : record_bytes;

    copy_words(shared_base() + band.record + byte, STRIDE,
               args.tables + (band.records + index * band.record_bytes + byte), STRIDE,
               (size + STRIDE - 1 - byte) / STRIDE);
}

/* Finding what to copy costs more than copying it, so few warps take part. */
DEVICE void stage_records(const SharpfinResampleArgs &args, const SharpfinResampleJob &job, int y_span,
                          int x_segment, int y_segment)
{
    const u32 warps_left = (1 << warp_bits(args)) - warp_id();

    if (warps_left <= 2)
        stage_record(args, job.x, 0, blockIdx.x, x_segment);
    else if (warps_left <= 4 && !x_segment)
        stage_record(args, job.y, blockIdx.z, y_span, y_segment);
}

struct Window {
    int origin, size; ///< which is not above 0 past the end of the picture
};

DEVICE Window window_of(const SharpfinBand &band, int field, int span, int segment)
{
    const int first = (band.slope * span + band.intercept) >> SHARPFIN_ORIGIN_BITS;
    const int done = segment * band.window;
    const int origin = (max(first, band.fields[field].low) & -band.alignment) + done;

    return { origin, min(min(band.extent - done, band.window), band.fields[field].high - origin) };
}

/* A segment's samples as they lie in the source's plane. */
struct SourceRectangle {
    u64 top_row; ///< its address
    u32 stride;  ///< from one row to the next
    int left, row_bytes, nb_rows;

    METHOD SourceRectangle(const SharpfinResampleArgs &args, const SharpfinResampleJob &job, int y_span,
                           int x_segment, int y_segment)
    {
        const Window x = window_of(job.x, 0, blockIdx.x, x_segment);
        const Window y = window_of(job.y, blockIdx.z, y_span, y_segment);
        const Window across = job.transposed ? y : x, down = job.transposed ? x : y;
        const u32 top = job.y.fields[blockIdx.z].parity + down.origin * args.nb_fields;

        top_row = job.source.data + (u64)top * (u32)job.source.pitch;
        stride = args.nb_fields * job.source.pitch;
        left = across.origin << job.pixel_shift;
        row_bytes = across.size * (1 << job.pixel_shift);
        nb_rows = down.size;
    }

    METHOD u64 get_row(u32 row) const
    {
        return top_row + (u64)row * stride;
    }
};

/* Starts to bring the samples into the L2 cache, which is safe while an earlier launch still writes them. */
DEVICE void prefetch_samples(const SourceRectangle &source)
{
    constexpr int UNIT = 64;

    KEEP_ROLLED
    for (int row = threadIdx.x / 2; row < source.nb_rows; row += 16 * SAMPLE_WARPS) {
        const u64 address = source.get_row(row);

        KEEP_ROLLED
        for (int byte = (source.left & -UNIT) + threadIdx.x % 2 * UNIT; byte < source.left + source.row_bytes;
             byte += 2 * UNIT)
            prefetch(address + (u32)byte);
    }
}

/* Transposes eight bytes of four rows into the lines of their pixels, from first_line on. */
template <int PIXEL_BYTES>
DEVICE void store_transposed(const SharpfinLines &lines, u32 first_line, u32 first_input,
                             const u32 (*rows)[2])
{
    const u32 address = line_address(lines, first_line) + first_input * PIXEL_BYTES;

#pragma unroll
    for (int line = 0; line < 8 / PIXEL_BYTES; line++) {
        const int word = line * PIXEL_BYTES / 4, byte = line * PIXEL_BYTES % 4;
        u32 pairs[2], words[4] = { rows[0][word], rows[1][word], rows[2][word], rows[3][word] };

        if (PIXEL_BYTES < 4) {
            const u32 selector = (PIXEL_BYTES == 1 ? 0x5140 : 0x5410) + byte / 2 * 0x2222;

            pairs[0] = permute_bytes(words[0], words[1], selector);
            pairs[1] = words[1] = permute_bytes(words[2], words[3], selector);
            words[0] =
                PIXEL_BYTES == 2 ? pairs[0] : permute_bytes(pairs[0], pairs[1], byte % 2 ? 0x7632 : 0x5410);
        }
        store_shared<PIXEL_BYTES>(address + line_offset(lines, line), words);
    }
}

/* Eight bytes of each of four rows, from offset byte of the rectangle on. */
DEVICE void load_for_transposing(u32 (*words)[2], const SourceRectangle &source, bool aligned, int first_row,
                                 int byte)
{
    if (RARELY(!aligned)) {
        /* Registers have no index, so the words rotate. */
        KEEP_ROLLED
        for (int i = 0; i < 8; i++) {
#pragma unroll
            for (int n = 0; n < 7; n++)
                words[n / 2][n % 2] = words[(n + 1) / 2][(n + 1) % 2];
            words[3][1] = gather_word(source.get_row(min(first_row + i / 2, source.nb_rows - 1)),
                                      source.left + byte + i % 2 * 4, source.left + source.row_bytes);
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        load_global<2>(words[i],
                       source.get_row(min(first_row + i, source.nb_rows - 1)) + (u32)(source.left + byte));
}

/* The warps take 32 bytes each of 32 rows at a time. */
DEVICE void stage_transposed(const SharpfinResampleJob &job, const SourceRectangle &source)
{
    u32 words[4][2] = {};

    prefetch_samples(source);
    KEEP_ROLLED
    for (int byte = threadIdx.x / 32 * 32 + threadIdx.x % 4 * 8; byte < source.row_bytes;
         byte += 32 * SAMPLE_WARPS) {
        KEEP_ROLLED
        for (int row = lane_id() / 4 * 4; row < source.nb_rows; row += 32) {
            load_for_transposing(words, source, job.source.aligned, row, byte);
            if (job.pixel_shift == 0)
                store_transposed<1>(job.staged, byte, row, words);
            else if (job.pixel_shift == 1)
                store_transposed<2>(job.staged, byte / 2, row, words);
            else
                store_transposed<4>(job.staged, byte / 4, row, words);
        }
    }
}

/* For the first SAMPLE_WARPS warps. */
DEVICE void stage_samples(const SharpfinResampleJob &job, const SourceRectangle &source)
{
    if (job.transposed)
        return stage_transposed(job, source);
    if (!RARELY(!job.source.aligned)) {
        /* Rows eight apart are a fixed distance apart in shared memory. */
        constexpr int ROW_THREADS = 32 * SAMPLE_WARPS / 8;
        const u32 row = threadIdx.x / ROW_THREADS, destination = line_address(job.staged, row);
        const u32 destination_stride = line_offset(job.staged, 8);
        const u64 first = source.get_row(row) + (u32)source.left;

        KEEP_ROLLED
        for (int byte = threadIdx.x % ROW_THREADS * 16; byte < source.row_bytes; byte += ROW_THREADS * 16)
            copy_words(destination + byte, destination_stride, first + (u32)byte, 8 * source.stride,
                       (source.nb_rows - (int)row + 7) >> 3);
        return;
    }

    KEEP_ROLLED
    for (int row = threadIdx.x / 32; row < source.nb_rows; row += SAMPLE_WARPS) {
        KEEP_ROLLED
        for (int byte = lane_id() * 4; byte < source.row_bytes; byte += 32 * 4) {
            const u32 word =
                gather_word(source.get_row(row), source.left + byte, source.left + source.row_bytes);
            store_shared<1>(line_address(job.staged, row) + byte, &word);
        }
    }
}

#endif /* AVFILTER_CUDA_RESAMPLE_STAGE_CUH */
