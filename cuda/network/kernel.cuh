/*
 * The network kernel: a pipeline of warps, one stage a layer, that marches down a strip of the picture.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each warp keeps its layer's weights in registers for the whole launch. A tick is the time between two of
 * the block's barriers. In each, a stage takes one row from the stage before it and hands one to the stage
 * after it, through shared memory. A deeper network only needs more warps. One that needs more than a block
 * has is cut into several launches, which pass activations through device memory by load_stage() and
 * store_stage().
 */

#ifndef AVFILTER_CUDA_NETWORK_KERNEL_CUH
#define AVFILTER_CUDA_NETWORK_KERNEL_CUH

#if __CUDA_ARCH__ >= 750
#include "libavfilter/cuda/network/ends.cuh"
#include "libavfilter/cuda/network/hidden.cuh"
#else
#include "libavfilter/cuda/network/plain.cuh"
#endif

template <typename S> DEVICE u64 feature_address(const CunnyFeatures &features, int x, int y, int octet)
{
    return features.data +
           16 * (((y - features.top) * S::OCTETS + octet) * features.columns + x - features.left);
}

/* A warp moves a row of a ring in COUNT copies of one octet a lane. This is the place of a lane's i-th. */
template <typename S> struct RowCopy {
    static constexpr int COUNT = S::TILES / 2 * S::OCTETS;
    const int pixel, octet, offset;

    METHOD RowCopy(int i)
        : pixel(i / S::OCTETS * 32 + lane_index()), octet(i % S::OCTETS),
          offset(Ring<S>::offset(lane_index()) + Ring<S>::offset(i / S::OCTETS * 32) +
                 octet * Ring<S>::OCTET_BYTES)
    {
    }
};

template <typename S> DEVICE void load_stage(const CunnyParams &p, const Strip<S> &strip)
{
    constexpr int PREFETCH_ROWS = 3, LINE_PIXELS = 128 / 16;
    const Ring<S> out(0);
    const int last = min(strip.out.right + strip.halo, p.width) - 1;
    WindowFiller<S> filler(p, strip.origin, strip.top(0));

    strip.march(0, strip.top(0), strip.bottom(0), [&](int row) INLINED {
        Copy copies[RowCopy<S>::COUNT];

        UNROLLED
        for (int i = 0; i < RowCopy<S>::COUNT; i++) {
            const RowCopy<S> at(i);
            copies[i].begin(
                out.row(row) + at.offset,
                feature_address<S>(p.features_in, min(strip.origin + at.pixel, last), row, at.octet));
        }
        /* A copy has only one tick to arrive, so later rows are fetched into the cache now. */
        UNROLLED
        for (int i = 0; i < RowCopy<S>::COUNT * 32 / LINE_PIXELS; i += 32) {
            const int line = i + lane_index(), x = strip.origin + line / S::OCTETS * LINE_PIXELS;
            prefetch(feature_address<S>(p.features_in, min(x, last),
                                        min(row + PREFETCH_ROWS, strip.bottom(0) - 1), line % S::OCTETS));
        }
        filler.advance(row);
        UNROLLED
        for (int i = 0; i < RowCopy<S>::COUNT; i++)
            copies[i].end(out.row(row) + RowCopy<S>(i).offset);
        wait_for_copies();
    });
}

template <typename S> DEVICE void store_stage(const CunnyParams &p, const Strip<S> &strip)
{
    const int stage = p.hidden_layers + 1;
    const Ring<S> in(stage - 1);

    strip.march(stage, strip.out.top, strip.out.bottom, [&](int row) INLINED {
        Half2 octets[RowCopy<S>::COUNT][4];

        UNROLLED
        for (int i = 0; i < RowCopy<S>::COUNT; i++)
            load_shared<4>(octets[i], in.row(row) + RowCopy<S>(i).offset);
        UNROLLED
        for (int i = 0; i < RowCopy<S>::COUNT; i++) {
            const RowCopy<S> at(i);
            const int x = strip.origin + at.pixel;
            if (x >= strip.out.left && x < strip.out.right)
                store_global<4>(feature_address<S>(p.features_out, x, row, at.octet), octets[i]);
        }
    });
}

template <bool SATURATES, typename S>
DEVICE void activated_stage(const CunnyParams &p, const Strip<S> &strip, int stage, int warp)
{
    if (stage)
        hidden_stage<SATURATES>(p, strip, stage, warp);
    else
        first_stage<SATURATES>(p, strip);
}

template <typename S> DEVICE void run_network(const CunnyParams &p)
{
    constexpr int LAYER_WARPS = S::OCTETS / S::SHARE;
    const Strip<S> strip(p);

    /*
     * Hidden layers take the first warps, which spreads them evenly over the four tensor cores. Stage 0 is
     * next, and the rest are the last stage.
     */
    const int warp = warp_id(), beyond = warp - p.hidden_layers * LAYER_WARPS;
    const int stage = beyond ? 1 + warp / LAYER_WARPS : 0;

    if (beyond > 0 && p.features_out.data)
        store_stage(p, strip);
    else if (beyond > 0)
        last_stage(p, strip, beyond - 1);
    else if (!stage && p.features_in.data)
        load_stage(p, strip);
    else if (HAS_TENSOR_CORES && p.saturating >> stage & 1)
        activated_stage<true>(p, strip, stage, warp);
    else
        activated_stage<false>(p, strip, stage, warp);
}

#define CUNNY_SHAPE_TYPES(module, ...)                             \
    typedef ShapeOf<CUNNY_LUMA_FIELDS(__VA_ARGS__)> module##_luma; \
    typedef ShapeOf<CUNNY_RGB_FIELDS(__VA_ARGS__)> module##_rgb;
CUNNY_MODULES(CUNNY_SHAPE_TYPES)

/* The whole of a module. libavfilter/cunny/Makefile writes two for each row of CUNNY_MODULES. */
#define CUNNY_KERNEL(Shape)                                                                      \
    extern "C" __global__ void __launch_bounds__(Shape::THREADS, 1) cunny_network(CunnyParams p) \
    {                                                                                            \
        run_network<Shape>(p);                                                                   \
    }

#endif /* AVFILTER_CUDA_NETWORK_KERNEL_CUH */
