/*
 * Dithers, rounds and stores a rectangle of a plane, up to eight adjacent samples at a time.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_OUTPUT_CUH
#define AVFILTER_CUDA_OUTPUT_CUH

#include "libavfilter/cuda/args.h"
#include "libavfilter/cuda/memory.cuh"

/* The common ways to store have code of their own, with no branch to upset the instruction cache. */
enum {
    STORE_ANY, ///< of codes
    STORE_ANY_OR_FLOATS,
    STORE_BYTES,
    STORE_DITHERED_BYTES,
    STORE_WORDS,
};

/* The rows that the block's field has, of a plane with height rows. */
DEVICE int field_height(int height, int nb_fields)
{
    return ((height - 1 - (int)blockIdx.z) >> (nb_fields - 1)) + 1;
}

/* The jobs of a launch take the rows of its grid in turn. */
DEVICE int job_of_row(int row, const int *end_rows, int nb_jobs)
{
    int index = 0;

    KEEP_ROLLED
    while (index < nb_jobs - 1 && row >= end_rows[index])
        index++;
    return index;
}

/* Without MAY_BE_PADDED, the plane has no byte that must be opaque. */
template <int STORE, bool MAY_BE_PADDED = true> struct Output {
    static constexpr bool ANY = STORE <= STORE_ANY_OR_FLOATS;
    static constexpr int BYTES = STORE == STORE_WORDS ? 2 : 1;
    const int left, top, width, height; ///< of the rectangle, in its field
    const u32 lead;                     ///< samples at the start of each row that are not to be written
    const int bytes, shift, dither_shift;
    const float max_code;
    const u32 stride, opaque_bits, dither_columns;
    const int aligned_width; ///< up to here, adjacent samples go in one store
    const u64 data;

    METHOD Output(const SharpfinOutput &o, int nb_fields, int left, int top, int max_width, int max_height,
                  u32 lead)
        : left(left), top(top), width(clamp(o.width - left, 0, max_width)),
          height(clamp(field_height(o.height, nb_fields) - top, 0, max_height)), lead(lead),
          bytes(ANY ? o.bytes : BYTES), shift(o.shift), dither_shift(o.dither_shift),
          max_code(ANY || BYTES == 2 ? o.max_code : 255), stride(nb_fields * o.buffer.pitch),
          opaque_bits(MAY_BE_PADDED ? o.opaque : 0), dither_columns(o.dither_columns),
          aligned_width(o.buffer.aligned ? width : 0),
          data(o.buffer.data + (u64)(u32)top * stride + (blockIdx.z * o.buffer.pitch + left * bytes))
    {
    }

    /* A row of the rectangle, for callers that store many times in one. */
    struct Row {
        u64 address;
        int y;
    };

    METHOD Row get_row(int y) const
    {
        return { data + (u64)(u32)y * stride, y };
    }

    /* Makes a word of each two codes. */
    template <int COUNT> METHOD void round(u32 *pairs, const float *samples, u32 x, u32 y) const
    {
        /* A float this large has no room for a fraction. */
        constexpr float INTEGERS = 3 << 22;
        /* Byte n is n with its three bits reversed and spread over bits 7, 5 and 3. */
        constexpr u32 SPREAD[2] = { 0xa0208000, 0xa8288808 };
        float codes[COUNT];

        if (ANY ? dither_shift < 0 : STORE != STORE_DITHERED_BYTES) {
#pragma unroll
            for (int i = 0; i < COUNT / 2; i++)
                pairs[i] = permute_bytes(samples[2 * i] * max_code + INTEGERS,
                                         samples[2 * i + 1] * max_code + INTEGERS, 0x5410);
            return;
        }

        /*
         * The bits of a subnormal float are a fixed-point number. Here its low byte is a fraction, which
         * starts as a threshold of the 8x8 Bayer matrix, and the next two bytes are the code.
         */
        const float gain = max_code * 0x1p-141f;
        const u32 row = (permute_bytes(SPREAD[0], SPREAD[1], ((top + y) & 7) * 0x1111) / 2 * 3) | 0x02020202;
        const u32 columns = (dither_columns + ((left + x) >> dither_shift & 7) * 0x11111111) & 0x77777777;
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const u32 thresholds = permute_bytes(SPREAD[0], SPREAD[1], columns >> i / 4 * 16) ^ row;

            codes[i] = fma_rounding_down(samples[i], gain, permute_to_float(thresholds, 0, 0x4440 + i % 4));
            if (i % 2)
                pairs[i / 2] = permute_bytes(codes[i - 1], codes[i], 0x6521);
        }
    }

    /* For the ends of rows and for planes that are not aligned. */
    template <int WORDS> METHOD void store_singly(u64 address, u32 *words, int x, int count) const
    {
        KEEP_ROLLED
        for (const int end = min(x + count, width); x < end; x++, address += bytes) {
            if ((u32)x >= lead)
                store_sample(address, words[0], bytes);
#pragma unroll
            for (int i = 0; i < WORDS; i++)
                words[i] = permute_bytes(words[i], words[min(i + 1, WORDS - 1)], 0x3210 + bytes * 0x1111);
        }
    }

    /* Samples are fractions of the largest code. x is a multiple of COUNT, and counts from the corner. */
    template <int COUNT = 8> METHOD void store(const float *samples, int x, const Row &row) const
    {
        float saturated[COUNT];

        if (STORE == STORE_ANY_OR_FLOATS && bytes == 4) {
            u32 words[4];

            /* Floats only go to scratch, whose rows have room for whole stores. */
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                words[i % 4] = float_bits(samples[i]);
                if (i % 4 == 3 && x < width && row.y < height)
                    store_global<4>(row.address + (u32)(4 * (x + i - 3)), words);
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            saturated[i] = saturate(samples[i]);
        store_saturated<COUNT>(saturated, x, row);
    }

    /* store() for samples within 0..1, to a plane of integers. */
    template <int COUNT = 8> METHOD void store_saturated(const float *samples, int x, const Row &row) const
    {
        const u64 address = row.address + (u32)(x * bytes);
        const bool is_whole = ANY ? ((u32)x >= lead) & (x + COUNT <= aligned_width) : x < width;
        /* The rows in which these samples go in one store, and those in which they go singly. */
        const u32 whole_rows = is_whole ? height : 0, ragged_rows = (!is_whole & (x < width)) ? height : 0;
        u32 words[4];

        round<COUNT>(words, samples, x, row.y);
        if (bytes == 1) {
#pragma unroll
            for (int i = 0; i < COUNT / 4; i++)
                words[i] = permute_bytes(words[2 * i], words[2 * i + 1], 0x6420) | opaque_bits;
            store_global_below<COUNT / 4>(row.y, whole_rows, address, words);
        } else {
            if (shift) {
#pragma unroll
                for (int i = 0; i < COUNT / 2; i++)
                    words[i] = opaque(words[i] << shift);
            }
            store_global_below<COUNT / 2>(row.y, whole_rows, address, words);
        }
        if (ANY && RARELY((u32)row.y < ragged_rows))
            store_singly<COUNT / 2>(address, words, x, COUNT);
    }
};

#endif /* AVFILTER_CUDA_OUTPUT_CUH */
