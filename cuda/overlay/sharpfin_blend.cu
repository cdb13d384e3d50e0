/*
 * Blends a layer into a video frame, in place. Samples that the layer does not cover are not written.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/overlay/surface.cuh"

/* The weighted sums that make one chroma sample. */
struct ChromaSums {
    float alpha, gain, colors[2];
    float video_alpha;
};

/* One thread's 2x2 pixels of a video whose samples have BYTES bytes. */
template <int BYTES, bool HAS_ALPHA, bool IS_SUBSAMPLED> struct Quad {
    const SharpfinBlendArgs &args;
    const int x, y;

    METHOD float read_layer(int c, u32 index) const
    {
        return (float)load_sample(get_element<2>(args.layer.components[c].data, index), 2);
    }

    /* source is premultiplied, and in the layer's sample values less their zero. */
    METHOD void blend_sample(int c, u64 address, float source, float alpha, float video_alpha) const
    {
        const bool is_straight = HAS_ALPHA && args.is_video_straight;
        const float kept = is_straight ? (1 - alpha) * video_alpha : 1 - alpha;
        float value = source * args.gains[c] + kept * load_value<BYTES>(args.video, c, address);

        if (is_straight)
            value *= fast_reciprocal(float_max(alpha + kept, 1e-9f));
        store_value<BYTES>(args.video, c, address, value);
    }

    /* Blends all but subsampled chroma, and returns the video's previous alpha. gain premultiplies. */
    METHOD float blend_pixel(int column, int row, u32 index, float alpha, float gain) const
    {
        const SharpfinComponent *video = args.video.components;
        const float video_alpha =
            HAS_ALPHA ? load_value<BYTES>(args.video, ALPHA, get_address(video[ALPHA], column, row)) *
                            fast_reciprocal(video[ALPHA].span)
                      : 1;

        if (gain == 0)
            return video_alpha;
        FOR_EACH (c, 3)
            if (!c || !IS_SUBSAMPLED)
                blend_sample(c, get_address(video[c], column, row),
                             gain * (read_layer(c, index) - args.layer.components[c].zero), alpha,
                             video_alpha);
        if (HAS_ALPHA)
            store_value<BYTES>(args.video, ALPHA, get_address(video[ALPHA], column, row),
                               (alpha + (1 - alpha) * video_alpha) * video[ALPHA].span);
        return video_alpha;
    }

    METHOD void blend_chroma(const ChromaSums &sums, int chroma_row) const
    {
        if (!IS_SUBSAMPLED || sums.gain == 0)
            return;
        FOR_EACH (i, 2)
            blend_sample(1 + i, get_address(args.video.components[1 + i], x >> 1, chroma_row),
                         sums.colors[i] - sums.gain * args.layer.components[1 + i].zero, sums.alpha,
                         sums.video_alpha);
    }

    /*
     * Visits the rows from first to last, and blends those of this thread. All planes of the layer have one
     * pitch. Past the layer's edge, a tap on a neighboring chroma sample's pixel reads this sample's nearest.
     */
    METHOD void blend_rows(int first, int last) const
    {
        const SharpfinArea &bounds = args.layer_area;
        const SharpfinChromaTaps &y_taps = args.taps[1];
        const int last_own = first + y_taps.shift, width = bounds.right - bounds.left;
        const int min_row = min(first, bounds.top), max_row = max(last_own, bounds.bottom - 1);
        const u32 stride = (u32)args.layer.components[ALPHA].pitch / 2;
        ChromaSums sums = {};
        u32 columns[3];
        float column_opacities[3];

        FOR_EACH (i, 3) {
            const int column = (i ? x + i - 1 : max(x - 1, min(x, bounds.left))) - bounds.left;

            columns[i] = clamp(column, 0, width - 1);
            column_opacities[i] = select((u32)column < width, args.opacity, 0);
        }
        KEEP_ROLLED
        for (int row = first + y_taps.first; row <= last; row++) {
            const int layer_row = clamp(row, min_row, max_row) - bounds.top;
            const bool has_row = (u32)layer_row < bounds.bottom - bounds.top;

            /* The video's alpha is read on every row. */
            if (!HAS_ALPHA && !has_row)
                continue;

            const u32 row_index = has_row ? layer_row * stride : 0;
            const float row_weight =
                select(row == first + y_taps.first + 1, y_taps.weights[1], y_taps.weights[0]);
            float alphas[3], gains[3];

            FOR_EACH (i, 3) {
                const float opacity =
                    HAS_ALPHA ? select(has_row, column_opacities[i], 0) : column_opacities[i];

                alphas[i] =
                    read_layer(ALPHA, row_index + columns[i]) * (opacity * (1.f / SHARPFIN_LAYER_MAX_VALUE));
                gains[i] = select(args.is_layer_premultiplied, opacity, alphas[i]);
            }
            if (!HAS_ALPHA && gains[0] + gains[1] + gains[2] == 0)
                continue;
            if (IS_SUBSAMPLED) {
                FOR_EACH (i, 3) {
                    const float weight = row_weight * args.taps[0].weights[i], gain = weight * gains[i];

                    sums.alpha += weight * alphas[i];
                    sums.gain += gain;
                    FOR_EACH (c, 2)
                        sums.colors[c] += gain * read_layer(1 + c, row_index + columns[i]);
                }
            }
            if ((row < first) | (row > last_own) | (row >= args.area.bottom))
                continue;

            const float left = blend_pixel(x, row, row_index + columns[1], alphas[1], gains[1]);
            const float right = x + 1 < args.area.right
                                    ? blend_pixel(x + 1, row, row_index + columns[2], alphas[2], gains[2])
                                    : left;
            sums.video_alpha =
                row == first ? (left + right) / 2 : (sums.video_alpha + (left + right) / 2) / 2;
        }
        blend_chroma(sums, first >> y_taps.shift);
    }

    /* For an opaque layer in the format of a video that has no alpha. */
    METHOD void mix_sample(int c, int column, int row, int x_shift, int y_shift) const
    {
        const u64 source = get_address(args.layer.components[c], (column - args.layer_area.left) >> x_shift,
                                       (row - args.layer_area.top) >> y_shift);
        const u64 address = get_address(args.video.components[c], column >> x_shift, row >> y_shift);

        if (args.opacity == 1)
            return store_sample(address, load_sample(source, BYTES), BYTES);
        store_value<BYTES>(args.video, c, address,
                           args.opacity * load_value<BYTES>(args.layer, c, source) +
                               (1 - args.opacity) * load_value<BYTES>(args.video, c, address));
    }

    METHOD void blend() const
    {
        const int nb_rows = min(2, args.area.bottom - y), nb_columns = min(2, args.area.right - x);

        if (nb_rows <= 0)
            return;
        if (IS_SUBSAMPLED && !HAS_ALPHA && args.is_layer_subsampled) {
            FOR_EACH (i, 4)
                if (i % 2 < nb_columns && i / 2 < nb_rows)
                    mix_sample(0, x + i % 2, y + i / 2, 0, 0);
            for (int j = 0; j < nb_rows; j += 1 + args.taps[1].shift)
                FOR_EACH (i, 2)
                    mix_sample(1 + i, x, y + j, 1, args.taps[1].shift);
            return;
        }
        KEEP_ROLLED
        for (int row = y; row < y + nb_rows; row += 1 + args.taps[1].shift)
            blend_rows(row, row + args.taps[1].last);
    }
};

template <int BYTES> DEVICE void blend_quad(const SharpfinBlendArgs &args, int x, int y)
{
    const bool has_alpha = args.video.components[ALPHA].data;

    if (args.taps[0].shift)
        has_alpha ? Quad<BYTES, true, true>{ args, x, y }.blend()
                  : Quad<BYTES, false, true>{ args, x, y }.blend();
    else
        has_alpha ? Quad<BYTES, true, false>{ args, x, y }.blend()
                  : Quad<BYTES, false, false>{ args, x, y }.blend();
}

extern "C" __global__ void __launch_bounds__(SHARPFIN_OVERLAY_THREADS)
    sharpfin_blend(const SharpfinBlendArgs args)
{
    const Position quad = get_quad_position(args.area.right - args.area.left);
    const int x = args.area.left + quad.x, y = args.area.top + quad.y;

    if (args.video.bytes == 1)
        blend_quad<1>(args, x, y);
    else
        blend_quad<2>(args, x, y);
}
