/*
 * Where the sums of each product go. Linear light and weighing by alpha end here.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_RESAMPLE_WRITERS_CUH
#define AVFILTER_CUDA_RESAMPLE_WRITERS_CUH

#include "libavfilter/cuda/output.cuh"
#include "libavfilter/cuda/resample/reader.cuh"

/* Writes the sums along x as the lines that the product along y reads, one for each sample of a row. */
template <typename Reader> struct BetweenWriter {
    static constexpr int LIGHTS = Reader::LIGHTS, CHANNELS = Reader::CHANNELS, ROWS = 8 / CHANNELS;
    static constexpr bool LIGHTWEIGHT = true;
    const SharpfinLines lines;
    const int channels;
    const float centre;
    int channel_offsets[CHANNELS];
    float matrix[2][3];

    METHOD BetweenWriter(const SharpfinResampleJob &job)
        : lines(job.between), channels(CHANNELS == 1 ? 1 : job.channels),
          centre(SHARPFIN_PRECISE || Reader::PREMULTIPLY ? 0 : job.centre)
    {
#pragma unroll
        for (int i = 0; i < CHANNELS; i++)
            channel_offsets[i] = CHANNELS == 1 ? 0 : job.channel_offsets[i];
#pragma unroll
        for (int i = 0; i < 6; i++)
            matrix[i / 3][i % 3] = job.mix[i / 3][i % 3];
    }

    METHOD float start(const Segment &segment) const
    {
        return segment.first && !(Reader::MIXES && CHANNELS == 4) ? -centre : 0;
    }

    /* A weighed pixel has a line for every channel, so it needs no test. */
    METHOD bool takes(int channel) const
    {
        if (Reader::MIXES)
            return !channel || (channel == 1 && channels == 2);
        return Reader::PREMULTIPLY || channel_offsets[channel] >= 0;
    }

    /* From sums[staged channel][index]. U and V are centered before they are mixed, and R, G and B after. */
    METHOD float mix(int channel, const float (*sums)[4], int index) const
    {
        const float *row = matrix[channel];

        if constexpr (CHANNELS == 2)
            return row[0] * sums[0][index] + row[1] * sums[1][index];
        else
            return row[0] * sums[0][index] - centre + row[1] * sums[1][index] + row[2] * sums[2][index];
    }

    /* The address of a pixel's first line. */
    typedef u32 Target;

    METHOD Target get_target(u32 pixel) const
    {
        return opaque(line_address(lines, pixel * channels));
    }

    METHOD void operator()(float (*sums)[ROWS], Target target, int channel, u32 row) const
    {
        const u32 address = target + row * 2 * LIGHTS + channel_offsets[channel];

#pragma unroll
        for (int i = 0; SHARPFIN_PRECISE && i < LIGHTS * ROWS; i++)
            sums[i / ROWS][i % ROWS] *= (i < ROWS ? SHARPFIN_PRECISE_BETWEEN : 1.f) / SHARPFIN_WEIGHT_SUM;
        store_halves<LIGHTS>(address, lines.sheet_bytes, sums);
    }
};

/* Turns the sums along y, for eight samples of a row, into fractions of the largest code, and stores them. */
template <int LIGHTS, int STORE> struct OutputWriter {
    static constexpr bool LIGHTWEIGHT = !Output<STORE>::ANY;
    static constexpr float LINEAR_WHITE =
        float(SHARPFIN_PRECISE ? SHARPFIN_PRECISE_WHITE : SHARPFIN_WEIGHT_SUM) * SHARPFIN_WEIGHT_SUM;
    /* The sum along y of alpha that is opaque. */
    static constexpr float OPAQUE =
        255.f * SHARPFIN_WEIGHT_SUM *
        (SHARPFIN_PRECISE ? SHARPFIN_PRECISE_BETWEEN / 256 : SHARPFIN_WEIGHT_SUM >> 10);
    /* The most that the rounding of colour times alpha amounts to, in codes. */
    static constexpr float ROUNDING = SHARPFIN_PRECISE ? 0x1p-10f : 0.2f;

    const SharpfinResampleArgs &args;
    const SharpfinResampleJob &job;
    const SharpfinLightArgs light;
    const Output<STORE, HAS_RGB> output;
    const bool weighed;
    const int channels; ///< matters only with alpha or linear light, whose bytes are always RGB
    const float gain, bias, safe_gain;

    METHOD OutputWriter(const SharpfinResampleArgs &args, const SharpfinResampleJob &job, int block_row)
        : args(args), job(job), light(args.light),
          output(job.output, args.nb_fields, blockIdx.x * job.span_w, block_row * job.span_h, job.span_w,
                 job.span_h, max(job.lead - (int)blockIdx.x * job.span_w, 0)),
          weighed(HAS_ALPHA && job.reader & SHARPFIN_READ_PREMULTIPLY),
          channels(STORE == STORE_BYTES || !HAS_ALPHA ? 4 : job.channels), gain(job.gain), bias(job.bias),
          safe_gain(job.safe_gain)
    {
    }

    METHOD float start(const Segment &) const
    {
        return 0;
    }

    METHOD bool takes(int) const
    {
        return true;
    }

    /* Or padding. */
    METHOD bool is_alpha(int i) const
    {
        return HAS_RGB && i % 2 && (i % 4 == 3 ? channels > 1 : channels == 2);
    }

    /* 1 over the alpha of each pair of samples. A negative lobe sees the same colours, so the sign stays. */
    METHOD void invert_alpha(float *factors, const float *sums) const
    {
#pragma unroll
        for (int pair = 0; pair < 8; pair += 2) {
            const float of_pair = sums[pair + 1], of_four = sums[pair | 3];
            /* The tiny term only keeps the divisor from being zero. */
            factors[pair / 2] =
                fast_reciprocal((channels == 2 ? of_pair : of_four) * (1 / OPAQUE) + 0x1p-60f);
        }
    }

    /*
     * Bytes need steadying only where they are nearly transparent, so 16x16 source pixels share a sample.
     * The squares lie on the source, so that bars around the picture do not change it.
     */
    METHOD int nearby_input(const SharpfinBand &band, int field, int index) const
    {
        const int nearest = index * band.nearest[0] + band.nearest[1];

        return clamp(!SHARPFIN_PRECISE && output.bytes == 1 ? nearest & -16 : nearest, band.fields[field].low,
                     band.fields[field].high - 1);
    }

    METHOD u32 load_pixel(u64 address) const
    {
        u32 word;

        if (RARELY(!job.source.aligned))
            return load_sample(address, 1) | load_sample(address + 1, 1) << 8 |
                   load_sample(address + 2, 1) << 16;
        load_global<1>(&word, address);
        return word;
    }

    /*
     * Dividing by alpha magnifies rounding, without bound where ringing cancels alpha. A colour that differs
     * from a nearby source sample by no more than that becomes the sample. This is too little to see, and
     * keeps flat colour exact.
     */
    METHOD void steady_quotients(float *samples, const float *factors, int sample, int row) const
    {
        const int y = nearby_input(job.y, blockIdx.z, output.top + row);
        const u64 pitch = (u32)job.source.pitch, pixel_bytes = channels;
        const u64 x_bytes = job.transposed ? pitch : pixel_bytes,
                  y_bytes = job.transposed ? pixel_bytes : pitch;
        const u64 source = job.source.data + (job.y.fields[blockIdx.z].parity + y * args.nb_fields) * y_bytes;
        const float code_gain = job.code_gain, code_bias = job.code_bias;

#pragma unroll
        for (int word = 0; word < 2; word++) {
            const int first = output.left + sample + 4 * word;
            /* Four bytes are one pixel or two. RGB's are swapped by the map, which is its own inverse. */
            u32 codes;

            if (channels == 2)
                codes = load_sample(source + x_bytes * nearby_input(job.x, 0, first / 2), 1) |
                        load_sample(source + x_bytes * nearby_input(job.x, 0, first / 2 + 1), 1) << 16;
            else
                codes = permute_bytes(load_pixel(source + x_bytes * nearby_input(job.x, 0, first / 4)), 0,
                                      job.channel_map[0] ? 0x3012 : 0x3210);
#pragma unroll
            for (int i = 4 * word; i < 4 * word + 3; i++) {
                const float near = (codes >> i % 4 * 8 & 0xff) * code_gain + code_bias;

                if (!is_alpha(i) &&
                    float_abs(samples[i] - near) < float_abs(factors[i / 2]) * (ROUNDING * code_gain))
                    samples[i] = near;
            }
        }
    }

    /* Only the precise kernel runs without the guard, and it has no toe. */
    METHOD void encode_linear(float *samples, float (*sums)[8], const float *factors) const
    {
        float x[8];

#pragma unroll
        for (int i = 0; i < 8; i++)
            x[i] = SHARPFIN_PRECISE ? sums[1][i] * (factors[i / 2] / LINEAR_WHITE)
                                    : (sums[0][i] * (light.toe_gain * LINEAR_WHITE) + sums[1][i]) *
                                              (factors[i / 2] / LINEAR_WHITE) +
                                          light.toe_bias;
        from_linear<8>(x, light);
        if (STORE != STORE_BYTES && RARELY(light.noise)) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                x[i] = float_abs(x[i] - samples[i]) < light.noise ? samples[i] : x[i];
        }
#pragma unroll
        for (int i = 0; i < 8; i++)
            if (!is_alpha(i))
                samples[i] = !SHARPFIN_PRECISE || light.halo_guard ? float_max(x[i], samples[i]) : x[i];
    }

    METHOD void settle_quotients(float *samples, const float *factors, int sample, int row) const
    {
        const float largest =
            float_max(float_max(float_abs(factors[0]), float_abs(factors[2])),
                      channels == 2 ? float_max(float_abs(factors[1]), float_abs(factors[3])) : 0);

        if (RARELY(largest > safe_gain) && row < output.height)
            steady_quotients(samples, factors, sample, row);
        /* Scratch would keep a quotient that is far out of range. */
#pragma unroll
        for (int i = 0; STORE != STORE_BYTES && i < 8; i++)
            samples[i] = float_clamp(samples[i], job.code_bias, 255 * job.code_gain + job.code_bias);
    }

    typedef typename Output<STORE, HAS_RGB>::Row Target;

    METHOD Target get_target(u32 y) const
    {
        const Target row = output.get_row(y);

        return { opaque(row.address), row.y };
    }

    METHOD void operator()(float (*sums)[8], const Target &row, int, u32 sample) const
    {
        float samples[8], factors[4] = { 1, 1, 1, 1 };

        if constexpr (LIGHTS == 1 && !HAS_ALPHA && STORE != STORE_ANY_OR_FLOATS) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                samples[i] = fma_saturate(sums[0][i], gain, bias);
            return output.store_saturated(samples, sample, row);
        }
        if (weighed)
            invert_alpha(factors, sums[0]);
#pragma unroll
        for (int i = 0; i < 8; i++)
            samples[i] = sums[0][i] * (is_alpha(i) ? gain : gain * factors[i / 2]) + bias;
        if constexpr (LIGHTS == 2)
            encode_linear(samples, sums, factors);
        if (weighed)
            settle_quotients(samples, factors, sample, row.y);
        output.store(samples, sample, row);
    }
};

#endif /* AVFILTER_CUDA_RESAMPLE_WRITERS_CUH */
