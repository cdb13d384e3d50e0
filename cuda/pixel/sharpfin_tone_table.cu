/*
 * Fills the table of tone-mapped light that tone.cuh reads. The rule for chroma is the mathematics of
 * libplacebo's.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/pixel/light.cuh"

constexpr int BINS = SHARPFIN_HISTOGRAM_BINS;

/* For a whole warp: the highest bin that has more than peak_rank pixels in and above it, or -1. */
DEVICE int find_peak_bin(const SharpfinToneArgs &args)
{
    constexpr int LANE_BINS = BINS / 32;
    const u32 lane = lane_id();
    u32 counts[LANE_BINS], own_total = 0;

    FOR_EACH (i, LANE_BINS / 4)
        load_global<4>(counts + 4 * i, args.histogram + 4 * (lane * LANE_BINS + 4 * i));
    FOR_EACH (i, LANE_BINS)
        own_total += counts[i];

    u32 total = own_total; // of this lane's bins and all higher ones
    FOR_EACH (i, 5) {
        const u32 higher = shuffle(total, lane + (1 << i));
        total += lane + (1 << i) < 32 ? higher : 0;
    }
    if (shuffle(total, 0) <= (u32)args.peak_rank)
        return -1;

    u32 nb_bins = 0; // up to the peak's
    FOR_EACH (i, LANE_BINS) {
        nb_bins += total > (u32)args.peak_rank;
        total -= counts[i];
    }
    FOR_EACH (i, 5)
        nb_bins += shuffle(nb_bins, lane ^ 1 << i);
    return nb_bins - 1;
}

/* find_peak_bin(), for a whole block. */
DEVICE int share_peak_bin(const SharpfinToneArgs &args)
{
    u32 peak_bin;

    if (!warp_id()) {
        peak_bin = find_peak_bin(args);
        store_shared<1>(shared_base(), &peak_bin);
    }
    block_barrier();
    load_shared<1>(&peak_bin, shared_base());
    return peak_bin;
}

/* The first block clears the previous frame's histogram for the next. Returns that frame's peak_bin. */
DEVICE int exchange_histograms(const SharpfinToneArgs &args, u32 peak_bin)
{
    constexpr int PEAK_BIN_OFFSET = __builtin_offsetof(SharpfinHistogram, peak_bin);
    constexpr u32 ZEROS[4] = {};
    u32 previous_bin;

    load_global<1>(&previous_bin, args.previous_histogram + PEAK_BIN_OFFSET);
    if (!blockIdx.x) {
        store_global<4>(args.previous_histogram + 16 * threadIdx.x, ZEROS);
        store_global_if<1>(!threadIdx.x, args.histogram + PEAK_BIN_OFFSET, &peak_bin);
    }
    return previous_bin;
}

/* The c for which start + u / (1 + c u) takes the measured peak to the assumed one, with u from the start. */
DEVICE float get_compression(const SharpfinToneArgs &args, int peak_bin)
{
    const float peak = args.high + (peak_bin + 0.5f) * (1 - args.high) * (1.f / BINS);

    return peak_bin < 0 ? 0
                        : fast_reciprocal(args.high - args.highlight_start) -
                              fast_reciprocal(peak - args.highlight_start);
}

DEVICE float map_intensity(float x, const SharpfinToneArgs &args, float compression)
{
    const float excess = float_max(x - args.highlight_start, 0), bend = compression * excess;
    const float u =
        float_clamp(x - excess * bend * fast_reciprocal(1 + bend), args.low, args.high) - args.knee;
    const float *cubic = args.cubics[u >= 0];
    const float y = ((cubic[3] * u + cubic[2]) * u + cubic[1]) * u + cubic[0];
    const float rest = 1 - y * fast_reciprocal(args.high);

    return float_clamp(args.lift[0] * y + args.lift[1] * (rest * rest) * (rest * rest) + args.lift[2],
                       args.black, args.white);
}

/* From light in the source's primaries to light in the output's, which may be out of range. */
DEVICE void map_tones(float *rgb, const SharpfinToneArgs &args, float compression)
{
    float kept[3];

    transform_keeping_grey(rgb, args.to_cones);
    FOR_EACH (i, 3)
        rgb[i] = pq_from_linear(float_max(rgb[i], 0) * (1 / PQ_PEAK));

    const float before = float_max(0.4f * rgb[0] + 0.4f * rgb[1] + 0.2f * rgb[2], 1e-6f),
                after = map_intensity(before, args, compression);
    const float hull_before = before * (3 - before) * (3 - before),
                hull_after = after * (3 - after) * (3 - after);
    const float saturation =
        float_min(before * fast_reciprocal(after), hull_after * fast_reciprocal(hull_before));
    FOR_EACH (i, 3)
        rgb[i] = after + (rgb[i] - before) * saturation;

    /* Strong colours mostly keep their place in the gamut rather than their chromaticity, so they keep
     * detail. */
    const float p = 4.455f * rgb[0] - 4.851f * rgb[1] + 0.396f * rgb[2];
    const float t = 0.8056f * rgb[0] + 0.3572f * rgb[1] - 1.1628f * rgb[2];
    const float strength = saturate((fast_sqrt(p * p + t * t) - 0.1f) * (1 / 0.3f));
    FOR_EACH (i, 3)
        kept[i] = rgb[i] = pq_to_linear(saturate(rgb[i])) * PQ_PEAK;
    transform_keeping_grey(rgb, args.to_output);
    transform_keeping_grey(kept, args.to_source);
    FOR_EACH (i, 3)
        rgb[i] += 0.8f * strength * strength * (3 - 2 * strength) * (kept[i] - rgb[i]);
}

/* A thread makes an entry. Red changes fastest. */
extern "C" __global__ void sharpfin_tone_table(const SharpfinToneArgs args)
{
    const u32 index = blockIdx.x * SHARPFIN_THREADS + threadIdx.x, side = args.side;
    const float step = fast_reciprocal(side - 1);
    float rgb[3][1] = { { index % side * step },
                        { index / side % side * step },
                        { index / side / side * step } };

    const int peak_bin = args.peak_rank < 0 ? -1 : share_peak_bin(args);
    if (args.peak_rank >= 0 && exchange_histograms(args, peak_bin) == peak_bin && !args.is_stale)
        return;
    if (index >= side * side * side)
        return;

    const float compression = get_compression(args, peak_bin);
    map_components(rgb, [](float x) INLINED { return saturate(x); });
    decode(rgb, args.decode);
    update_pixels(rgb, [&](float *pixel) INLINED { map_tones(pixel, args, compression); });
    const Half2 entry[2] = { half2_pack(*rgb[0], *rgb[1]), half2_pack(*rgb[2], 0) };
    store_global<2>(args.table + index * SHARPFIN_TABLE_ENTRY_BYTES, entry);
}
