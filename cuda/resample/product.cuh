/*
 * The block-sparse product that filters lines in shared memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A warp takes 16 outputs of a group: 32 lines of one channel, 16 of two or 8 of four. Each thread ends with
 * two outputs of adjacent lines, so the result is written transposed, and the same product run again filters
 * the other axis.
 */

#ifndef AVFILTER_CUDA_RESAMPLE_PRODUCT_CUH
#define AVFILTER_CUDA_RESAMPLE_PRODUCT_CUH

#include "libavfilter/cuda/resample/run.cuh"

constexpr int MAX_WARP_BITS = SHARPFIN_MAX_WARP_BITS(TARGET, SHARPFIN_PRECISE);

DEVICE u32 warp_bits(const SharpfinResampleArgs &args)
{
    return MAX_WARP_BITS == 2 ? 2 : args.warp_bits;
}

DEVICE u32 line_offset(const SharpfinLines &lines, u32 line)
{
    return line * lines.pitch + line / 2 * lines.pair_skew + line / 8 * SHARPFIN_SKEW_BYTES;
}

DEVICE u32 line_address(const SharpfinLines &lines, u32 line)
{
    return shared_base() + lines.offset + line_offset(lines, line);
}

/* A thread's sums between segments. Only ratios in the tens need them, so they can be in local memory. */
typedef __align__(16) float Partials[SHARPFIN_MAX_PARTIALS][32];

struct Segment {
    bool first, last;
    Partials &partials;
};

/* Makes an operand of each of its channels from the four pixels at an address in shared memory. */
template <typename T>
concept LineReader = requires(const T read, Operand<T::LIGHTS> operands[T::CHANNELS], u32 address) {
    read(operands, address);
    T::PIXEL_BYTES + T::LIGHTWEIGHT + T::MIXES + T::PADDED;
};

/* Takes the sums of an output, for a thread's adjacent lines of one channel. */
template <typename T, typename Reader>
concept SumWriter = requires(const T write, float sums[Reader::LIGHTS][8 / Reader::CHANNELS], Segment segment,
                             u32 output, int channel, u32 line) {
    write.start(segment);
    write.takes(channel);
    write(sums, write.get_target(output), channel, line);
};

/* A warp's sums for one tile of one group: four products of 16x8, each of a channel of eight lines. */
template <typename Reader> struct Sums {
    static constexpr int LIGHTS = Reader::LIGHTS, CHANNELS = Reader::CHANNELS;
    static constexpr int THREAD_LINES = 8 / CHANNELS;
    float of[LIGHTS][4][4];

    /* The last of several channels is alpha or padding, which has no linear light. */
    DEVICE constexpr bool exists(int light, int channel)
    {
        return (!light && !Reader::PADDED) || CHANNELS == 1 || channel < CHANNELS - 1;
    }

    METHOD Sums(float start)
    {
#pragma unroll
        for (int i = 0; i < LIGHTS * 16; i++)
            of[i / 16][i / 4 % 4][i % 4] = i < 16 ? start : 0;
    }

    template <bool SAVE> METHOD void carry(float *partials)
    {
#pragma unroll
        for (int i = 0; i < LIGHTS * 16; i++) {
            float &sum = of[i / 16][i / 4 % 4][i % 4];
            if (exists(i / 16, i / 4 % CHANNELS) && SAVE)
                partials[i] = sum;
            else if (exists(i / 16, i / 4 % CHANNELS))
                sum += partials[i];
        }
    }

    /* Gives write() the sums of each of the thread's two outputs, channel by channel. */
    template <typename Writer>
    METHOD void hand_to(const Writer &write, const typename Writer::Target *targets, u32 line) const
    {
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++) {
            if (!exists(0, channel) || !write.takes(channel))
                continue;
#pragma unroll
            for (int half = 0; half < 2; half++) {
                float results[LIGHTS][THREAD_LINES];
#pragma unroll
                for (int j = 0; j < LIGHTS * THREAD_LINES; j++) {
                    const int light = j / THREAD_LINES, k = j % THREAD_LINES, i = 2 * half + k % 2;

                    if constexpr (Reader::MIXES)
                        results[0][k] = write.mix(channel, of[0] + k / 2 * CHANNELS, i);
                    else
                        results[light][k] =
                            exists(light, channel) ? of[light][k / 2 * CHANNELS + channel][i] : 0;
                }
                write(results, targets[half], channel, line);
            }
        }
    }
};

/* Filters lines by the segment of a band whose record is in shared memory, and writes after the last one. */
template <LineReader Reader, SumWriter<Reader> Writer>
DEVICE void filter_lines(const SharpfinBand &band, const Segment &segment, const SharpfinLines &lines,
                         const Reader &read, const Writer &write)
{
    constexpr int THREAD_LINES = Sums<Reader>::THREAD_LINES, GROUP_LINES = 4 * THREAD_LINES;
    typedef Run<Reader, Sums<Reader>, Reader::LIGHTWEIGHT && Writer::LIGHTWEIGHT> Weights;
    const u32 warp = warp_id();
    const u32 tile_warps = 1 << band.tile_warp_bits, first_line = (warp >> band.tile_warp_bits) * GROUP_LINES;
    const u32 line_stride = band.group_warps * GROUP_LINES, end_line = band.nb_groups * GROUP_LINES;
    const u32 record = shared_base() + band.record, nb_tiles = first_line < end_line ? band.nb_tiles : 0;
    const Pitches pitches = { (u32)lines.pitch, line_offset(lines, 2) };
    const u32 first_address = line_address(lines, first_line + Weights::first_line()) +
                              Weights::first_input() * Reader::PIXEL_BYTES;
    const u32 address_stride = band.group_bytes, own_line = lane_id() % 4 * THREAD_LINES;
    int nb_carried = 0;

    KEEP_ROLLED
    for (u32 tile = warp & (tile_warps - 1); tile < nb_tiles; tile += tile_warps) {
        u32 run;
        load_shared<1>(&run, record + tile * sizeof(SharpfinTile));
        Weights weights(record + SHARPFIN_RECORD_HEADER_BYTES + (run >> 24) * PARTS * SHARPFIN_FRAGMENT_BYTES,
                        run >> 16 & 0xff);
        const u32 output = tile * SHARPFIN_TILE + Weights::first_output();
        const typename Writer::Target targets[2] = { write.get_target(output),
                                                     write.get_target(output + Weights::OUTPUT_STEP) };
        u32 address = first_address + (run & 0xffff) * Reader::PIXEL_BYTES;

        KEEP_ROLLED
        for (u32 line = first_line; line < end_line; line += line_stride, address += address_stride) {
            Sums<Reader> sums(write.start(segment));

            /* A warp has few groups, so an address of its own for each load would never pay for itself. */
            weights.add_to(sums, read, opaque(address), pitches);
            if (RARELY(!(segment.first && segment.last))) {
                float *partials = segment.partials[nb_carried++];
                if (!segment.first)
                    sums.template carry<false>(partials);
                if (!segment.last) {
                    sums.template carry<true>(partials);
                    continue;
                }
            }
            sums.hand_to(write, targets, line + own_line);
        }
    }
}

#endif /* AVFILTER_CUDA_RESAMPLE_PRODUCT_CUH */
