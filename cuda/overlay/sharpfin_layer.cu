/*
 * The kernels that write a 16-bit layer: from the bitmaps of libass, and from premultiplied to straight.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/cuda/overlay/surface.cuh"

DEVICE u64 get_layer_address(const SharpfinLayerArgs &args, int c, int x, int y)
{
    return get_address(args.layer.components[c], x, y);
}

extern "C" __global__ void __launch_bounds__(SHARPFIN_OVERLAY_THREADS)
    sharpfin_draw_masks(const SharpfinLayerArgs args)
{
    const Position quad = get_quad_position(args.width);
    const int x = quad.x, y = quad.y;
    float pixels[4][4] = {};

    KEEP_ROLLED
    for (int index = 0; index < args.nb_masks; index++) {
        const u64 mask = get_element<sizeof(SharpfinMask)>(args.masks, index);
        u32 bounds[4], offset[2];
        float color[4];

        load_global<4>(bounds, mask);
        const SharpfinArea area = { (int)bounds[0], (int)bounds[1], (int)bounds[2], (int)bounds[3] };
        if ((x + 1 < area.left) | (x >= area.right) | (y + 1 < area.top) | (y >= area.bottom))
            continue;
        load_global_floats(color, mask + __builtin_offsetof(SharpfinMask, color));
        load_global<2>(offset, mask + __builtin_offsetof(SharpfinMask, offset));

        const u64 bitmap = args.masks + ((u64)offset[1] << 32 | offset[0]);
        FOR_EACH (i, 4) {
            const int column = x + i % 2, row = y + i / 2;

            if (!contains(area, column, row))
                continue;

            const u32 position = (row - area.top) * (area.right - area.left) + column - area.left;
            const float alpha = (float)load_sample(bitmap + position, 1) * (color[ALPHA] * (1.f / 255));
            FOR_EACH (c, 4)
                pixels[i][c] += alpha * ((c == ALPHA ? 1 : color[c]) - pixels[i][c]);
        }
    }
    FOR_EACH (i, 4)
        if (x + i % 2 < args.width && y + i / 2 < args.height)
            FOR_EACH (c, 4)
                store_value<2>(args.layer, c, get_layer_address(args, c, x + i % 2, y + i / 2),
                               pixels[i][c] * args.layer.components[c].span);
}

extern "C" __global__ void __launch_bounds__(SHARPFIN_OVERLAY_THREADS)
    sharpfin_unpremultiply(const SharpfinLayerArgs args)
{
    const Position quad = get_quad_position(args.width);

    KEEP_ROLLED
    for (int i = 0; i < 4; i++) {
        const int x = quad.x + i % 2, y = quad.y + i / 2;

        if (x >= args.width || y >= args.height)
            continue;

        const float alpha = load_value<2>(args.layer, ALPHA, get_layer_address(args, ALPHA, x, y));
        const float gain = SHARPFIN_LAYER_MAX_VALUE * fast_reciprocal(float_max(alpha, 1));
        FOR_EACH (c, 3) {
            const u64 address = get_layer_address(args, c, x, y);

            store_value<2>(args.layer, c, address, gain * load_value<2>(args.layer, c, address));
        }
    }
}
