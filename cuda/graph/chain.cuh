/*
 * Consecutive 3x3 convolutions on tensor cores, by Winograd's F(2, 3) along x with FP16 sums.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * A block streams down a strip. Each warp keeps the weights of 16 output channels of one stage in registers,
 * as the A operand, and adds every input row to three output rows. The B operand is a tile of eight pixel
 * pairs. A tick is the time between two barriers; a stage reads what the previous one wrote a tick earlier.
 *
 * A row in shared memory has four lines for each channel group. An entry is 8 channels of one pixel:
 *
 *     channels 0-7,  even pixels   | 0 | 2 | 4 | ... | 16 * tiles     | unused |
 *     channels 0-7,  odd pixels    | 1 | 3 | 5 | ... | 16 * tiles + 1 | unused |
 *     channels 8-15, even pixels   ...
 *     channels 8-15, odd pixels    ...
 *
 * Lines start 2 entries apart modulo 8, and columns 2q and 2q + 1 of a tile are pairs q and q + 4. Copies of
 * 16 pixels, ldmatrix and result stores are then free of bank conflicts.
 */

#ifndef AVFILTER_CUDA_GRAPH_CHAIN_CUH
#define AVFILTER_CUDA_GRAPH_CHAIN_CUH

#include "libavfilter/cuda/graph/tensor.cuh"
#include "libavfilter/cuda/mma.cuh"

#if __CUDA_ARCH__ >= 750
template <CunnyChainShape SHAPE> struct ChainLayout {
    static constexpr int GROUPS = SHAPE.group_count, TILES = SHAPE.tile_count, ROWS = SHAPE.tick_rows;
    static constexpr int PIXELS = CUNNY_TILE_PIXELS * TILES;
    static constexpr int LINE_BYTES = CUNNY_CHAIN_LINE_BYTES(SHAPE), GROUP_BYTES = 4 * LINE_BYTES;
    static constexpr int ROW_BYTES = GROUPS * GROUP_BYTES, TICK_BYTES = CUNNY_CHAIN_TICK_BYTES(SHAPE);
    static constexpr int INPUT_TICKS = SHAPE.input_ticks, WARP_BYTES = CUNNY_CHAIN_WARP_BYTES(SHAPE);
    static constexpr bool IS_SINGLE_STAGE = SHAPE.max_stages == 1;

    /* The rows that a stage reads in its own tick number tick. */
    DEVICE u32 get_rows_address(int stage, u32 tick)
    {
        return shared_base() +
               TICK_BYTES * (stage ? INPUT_TICKS + 2 * (stage - 1) + tick % 2 : tick % INPUT_TICKS);
    }
};

/* A block's part of the last stage's rectangle. */
template <typename L> struct ChainStrip {
    int stage_count;
    CunnyRect rect;
    int row_count; ///< of the input

    METHOD ChainStrip(const CunnyChainArgs &args) : stage_count(L::IS_SINGLE_STAGE ? 1 : args.stage_count)
    {
        const CunnyRect &whole = args.stages[stage_count - 1].rect;
        const int width = L::PIXELS - 2 * (stage_count - 1);

        rect.left = whole.left + (int)blockIdx.x * width;
        rect.top = whole.top + (int)blockIdx.y * args.block_rows;
        rect.right = min(rect.left + width, whole.right);
        rect.bottom = min(rect.top + args.block_rows, whole.bottom);
        row_count = rect.bottom - rect.top + 2 * stage_count;
    }
};

/* Returns value, as tick is not negative. ptxas then cannot hoist what derives from it into scarce registers.
 */
DEVICE u32 recompute_each_tick(u32 value, u32 tick)
{
    return value + opaque(tick) / (1u << 31);
}

/* Copies a tick's rows of one channel group, whose first pixel is (left, top). Outside pixels become zeros.
 */
template <bool IS_INTERIOR, typename L>
DEVICE void copy_group(const CunnyChainArgs &args, int group, int left, int top, u32 rows_address, u32 lane)
{
    constexpr int COUNT = L::ROWS * L::TILES;
    const CunnyRect &bounds = args.source_rect;
    const u32 line = rows_address + group * L::GROUP_BYTES + (lane % 2 * 2 + lane / 2 % 2) * L::LINE_BYTES;
    const u32 pitch = args.source.pitch[group];
    const u64 corner = get_pixel_address(args.source, group, left, top);
    const auto is_inside = [&](u32 x, u32 row) INLINED {
        return is_between(left + x, bounds.left, bounds.right) &
               is_between(top + row, bounds.top, bounds.bottom);
    };
    /* Copy i moves 16 pixels of a row. In the last, four lanes move the remaining pair of each row. */
    const auto for_each_copy = [&](auto function) INLINED {
        UNROLLED
        for (int i = 0; i <= COUNT; i++) {
            const u32 row = i < COUNT ? i / L::TILES : L::ROWS > 1 ? lane / 4 : 0;
            const u32 x = i < COUNT ? i % L::TILES * CUNNY_TILE_PIXELS : L::PIXELS,
                      part = i < COUNT ? lane : lane % 4;

            if (i < COUNT || lane < 4 * L::ROWS)
                function(i, line + part / 4 * 16 + row * L::ROW_BYTES + x * 8,
                         corner + (row * pitch + 16 * part) + x * CUNNY_PIXEL_BYTES,
                         IS_INTERIOR || is_inside(x + part / 2, row));
        }
    };
    constexpr u32 ZEROS[4] = {};
    Copy copies[COUNT + 1] = {};

    for_each_copy([&](int i, u32 destination, u64 source, bool has_source) INLINED {
        if (has_source)
            copies[i].begin(destination, source);
    });
    for_each_copy([&](int i, u32 destination, u64, bool has_source) INLINED {
        if (has_source || TARGET < 80)
            copies[i].end(destination);
        else
            store_shared<4>(destination, ZEROS);
    });
    /* Without cp.async those loads block, so later rows are brought into the cache now. */
    if (const u32 row = 2 * L::ROWS + lane % L::ROWS, x = lane / L::ROWS * 4;
        TARGET < 80 && x <= L::PIXELS && is_inside(x, row))
        prefetch(corner + (row * pitch + x * CUNNY_PIXEL_BYTES));
}

/* Fills a tick of the input ring. The block's warps share the channel groups. */
template <typename L>
DEVICE void load_input_rows(const CunnyChainArgs &args, const ChainStrip<L> &strip, int warp, int tick)
{
    const CunnyRect &bounds = args.source_rect;
    const u32 lane = recompute_each_tick(threadIdx.x, tick) % 32;
    const int left = strip.rect.left - strip.stage_count,
              top = strip.rect.top - strip.stage_count + tick * L::ROWS;
    const bool is_interior = (left >= bounds.left) & (left + L::PIXELS + 2 <= bounds.right) &
                             (top >= bounds.top) & (top + L::ROWS <= bounds.bottom);
    const auto copy_groups = [&]<bool IS_INTERIOR>() INLINED {
        KEEP_ROLLED
        for (int group = warp; group < L::GROUPS; group += blockDim.x / 32)
            copy_group<IS_INTERIOR, L>(args, group, left, top, L::get_rows_address(0, tick), lane);
    };

    if (tick * L::ROWS < strip.row_count && is_interior)
        copy_groups.template operator()<true>();
    else if (tick * L::ROWS < strip.row_count)
        copy_groups.template operator()<false>();
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/* load_matrices<4>() with an offset that must fold to a constant. */
DEVICE void load_matrices_at(Half2 *m, u32 row_address, int offset)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4+%5];"
                 : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])
                 : "r"(row_address), "n"(offset)
                 : "memory");
}

/* 16 output channels of one convolution. Rows g and g + 8 of a product are channels 2g and 2g + 1. */
template <typename L> struct WinogradConvolution {
    u32 weights[3][4][L::GROUPS][4];
    static constexpr Half2 ONE = 0x3c003c00, HALF = 0x38003800;
    Half2 bias[2];
    Half2 slopes;                          ///< XOR ONE
    Half2 pending[L::TILES][4][2][2] = {}; ///< [tile][term][rows until complete][register]

    METHOD WinogradConvolution(u64 address)
    {
        u32 constants[4];

        address += threadIdx.x % 32 * 16;
        UNROLLED
        for (int i = 0; i < 12 * L::GROUPS; i++)
            load_global<4>(weights[i / L::GROUPS / 4][i / L::GROUPS % 4][i % L::GROUPS], address + 512 * i);
        load_global<4>(constants, address + 512 * 12 * L::GROUPS);
        bias[0] = constants[0];
        bias[1] = constants[1];
        slopes = constants[2] ^ ONE;
    }

    /* Adds a tile of an input row. Word i of the finished row is two channels of pixel get_column(i). */
    METHOD void add_tile(Half2 (&finished)[4], int tile, u32 address, int offset)
    {
        Half2 done[4][2];

        UNROLLED
        for (int group = 0; group < L::GROUPS; group++) {
            Half2 pixels[4][2];

            load_matrices_at(pixels[0], address, offset + group * L::GROUP_BYTES);
            load_matrices_at(pixels[2], address, offset + group * L::GROUP_BYTES + 16);
            UNROLLED
            for (int term = 0; term < 4; term++) {
                /* Both pixels of a pair add term 1, so it carries the bias. */
                const Half2 start[2] = { term == 1 ? bias[0] : 0, term == 1 ? bias[1] : 0 };
                auto &sums = pending[tile][term];
                Half2 operand[2];

                UNROLLED
                for (int i = 0; i < 2; i++)
                    operand[i] = term == 0   ? half2_sub(pixels[0][i], pixels[2][i])
                                 : term == 1 ? half2_add(pixels[1][i], pixels[2][i])
                                 : term == 2 ? half2_sub(pixels[2][i], pixels[1][i])
                                             : half2_sub(pixels[1][i], pixels[3][i]);
                mma_16x8x16(done[term], weights[2][term][group], operand, group ? done[term] : sums[0]);
                mma_16x8x16(sums[0], weights[1][term][group], operand, sums[!group]);
                mma_16x8x16(sums[1], weights[0][term][group], operand, group ? sums[1] : start);
            }
        }
        UNROLLED
        for (int parity = 0; parity < 2; parity++) {
            Half2 channels[2];

            UNROLLED
            for (int i = 0; i < 2; i++)
                channels[i] = parity ? half2_sub(half2_sub(done[1][i], done[2][i]), done[3][i])
                                     : half2_add(half2_add(done[1][i], done[2][i]), done[0][i]);
            finished[parity] = permute_bytes(channels[0], channels[1], 0x5410);
            finished[2 + parity] = permute_bytes(channels[0], channels[1], 0x7632);
        }
    }

    /* Both functions propagate NaN, so that an overflow is still visible to the output kernel. */
    template <bool IS_SILU> METHOD Half2 activate(Half2 x) const
    {
        if constexpr (IS_SILU) {
            Half2 tangent;

            x = half2_mul(x, HALF);
            asm("tanh.approx.f16x2 %0, %1;" : "=r"(tangent) : "r"(x));
            return half2_fma(x, tangent, x);
        }

        /* A selector's top bit spreads the byte's sign. */
        const u32 negative = permute_bytes(x, x, 0xbb99);
        return half2_mul(x, ONE ^ (negative & slopes));
    }
};

/* The pixel of a lane's word i of a row, relative to that of its word 0. */
DEVICE constexpr int get_column(int i)
{
    return i / 2 * 8 + i % 2;
}

/* Stores a word of the pixel column pixels after address, if column < width. column must fold to a constant.
 */
DEVICE void store_column(u64 address, int column, int width, u32 word)
{
    asm volatile("{ .reg .pred p; setp.gt.s32 p, %0, %1; @p st.global.u32 [%2+%3], %4; }" ::"r"(width),
                 "n"(column), "l"(address), "n"(column * CUNNY_PIXEL_BYTES), "r"(word)
                 : "memory");
}

template <bool IS_LAST, bool IS_SILU, bool HAS_ADDEND, typename L>
DEVICE void run_stage(const CunnyChainArgs &args, const ChainStrip<L> &strip,
                      WinogradConvolution<L> &convolution, int warp, int stage_index)
{
    const CunnyChainStage &stage = args.stages[stage_index];
    const CunnyRect rect = IS_LAST ? strip.rect : stage.rect;
    const u32 lane = threadIdx.x % 32;
    const int group = warp - stage_index * L::GROUPS, halo = strip.stage_count - 1 - stage_index;
    const int x = strip.rect.left - halo + lane % 4 * 2;
    const int first_row = strip.rect.top - strip.stage_count - stage_index - 1;
    const int tick_count = (strip.row_count + L::ROWS - 1) / L::ROWS;
    const u32 load_offset =
        (lane / 8 % 2 * 2 + lane / 16) * L::LINE_BYTES + (lane % 8 / 2 + lane % 2 * 4) * 16;
    const u32 store_offset =
        group * L::GROUP_BYTES + lane / 16 * 2 * L::LINE_BYTES + lane % 4 * 16 + lane / 4 % 4 * 4;
    const int lane_offset = x * CUNNY_PIXEL_BYTES + lane / 4 * 4;
    /* The last stage's strip starts at its rectangle, which saves the lower bound of each comparison. */
    const int first_column = IS_LAST ? 0 : x - rect.left, row_width = rect.right - (IS_LAST ? x : rect.left);

    KEEP_ROLLED
    for (int tick = -stage_index; tick < tick_count + halo; tick++) {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_group %0;" ::"n"(L::INPUT_TICKS - 2) : "memory");
#endif
        block_barrier_from_anywhere();
        if (!stage_index)
            load_input_rows(args, strip, warp, tick + L::INPUT_TICKS - 1);
        if (!L::IS_SINGLE_STAGE && (u32)tick >= (u32)tick_count)
            continue;

        const u32 source = L::get_rows_address(stage_index, tick) + load_offset;
        const u32 ring = L::get_rows_address(stage_index + 1, tick) + store_offset;

        KEEP_ROLLED
        for (int row = 0; row < L::ROWS; row++) {
            const int y = first_row + tick * L::ROWS + row;
            const int width = is_between(y, rect.top, rect.bottom) ? row_width : 0;
            const u32 lane_column = IS_LAST ? 0 : recompute_each_tick(first_column, tick);
            const auto is_inside = [&](int column) INLINED {
                return IS_LAST ? column < width : lane_column + column < (u32)width;
            };
            const auto get_ring_address = [&](int i) INLINED {
                return ring + row * L::ROW_BYTES + i % 2 * L::LINE_BYTES + i / 2 * 64;
            };
            const auto get_address = [&](const CunnyTensor &tensor) INLINED {
                return get_pixel_address(tensor, group, 0, y) + lane_offset;
            };
            const u64 destination = IS_LAST ? get_address(args.destination) : 0;
            Half2 addends[4 * L::TILES];

            if constexpr (HAS_ADDEND) {
                constexpr int ROWS_AHEAD = 3;
                const u64 addend = get_address(stage.addend);

                UNROLLED
                for (int i = 0; i < 4 * L::TILES; i++)
                    load_global_if<1>(is_inside(get_column(i)), addends + i,
                                      addend + get_column(i) * CUNNY_PIXEL_BYTES);
                /* Lanes 4i to 4i + 3 prefetch the pixels of word 2i. */
                if (lane < 8 * L::TILES && is_inside(lane / 4 * 8) && y + ROWS_AHEAD < rect.bottom)
                    prefetch(addend +
                             (ROWS_AHEAD * stage.addend.pitch[group] + lane / 4 * 8 * CUNNY_PIXEL_BYTES));
            }
            UNROLLED
            for (int tile = 0; tile < L::TILES; tile++) {
                Half2 words[4];

                convolution.add_tile(words, tile, source + row * L::ROW_BYTES, tile * 8 * 16);
                UNROLLED
                for (int i = 4 * tile; i < 4 * tile + 4; i++) {
                    const Half2 sum = HAS_ADDEND ? half2_add(words[i % 4], addends[i]) : words[i % 4];
                    const Half2 result = convolution.template activate<IS_SILU>(sum);

                    if constexpr (IS_LAST)
                        store_column(destination, get_column(i), width, result);
                    else
                        store_shared<1>(get_ring_address(i), &result);
                }
            }
            /* The next stage's zero padding: a whole row, or the column on either side of the rectangle. */
            if (constexpr Half2 ZERO = 0; !IS_LAST && RARELY(!width)) {
                UNROLLED
                for (int i = 0; i < 4 * L::TILES; i++)
                    store_shared<1>(get_ring_address(i), &ZERO);
            } else if (!IS_LAST && RARELY(first_column < 0 || first_column + L::PIXELS > row_width)) {
                UNROLLED
                for (int side = 0; side < 2; side++)
                    if (const u32 column = (side ? row_width : -1) - lane_column;
                        column < L::PIXELS && column % 8 < 2)
                        store_shared<1>(get_ring_address(0) + column % 2 * L::LINE_BYTES + column / 8 * 64,
                                        &ZERO);
            }
        }
    }
}

template <bool IS_LAST, typename L>
DEVICE void dispatch_stage(const CunnyChainArgs &args, const ChainStrip<L> &strip,
                           WinogradConvolution<L> &convolution, int warp, int stage_index)
{
    const CunnyChainStage &stage = args.stages[stage_index];

    if (stage.function == CUNNY_FUNCTION_SILU && stage.addend.data[0])
        run_stage<IS_LAST, true, true>(args, strip, convolution, warp, stage_index);
    else if (stage.function == CUNNY_FUNCTION_SILU)
        run_stage<IS_LAST, true, false>(args, strip, convolution, warp, stage_index);
    else if (stage.addend.data[0])
        run_stage<IS_LAST, false, true>(args, strip, convolution, warp, stage_index);
    else
        run_stage<IS_LAST, false, false>(args, strip, convolution, warp, stage_index);
}

template <CunnyChainShape SHAPE> DEVICE void run_chain(const CunnyChainArgs &args)
{
    using L = ChainLayout<SHAPE>;
    const ChainStrip<L> strip(args);
    const int warp = warp_id(),
              stage_index = L::IS_SINGLE_STAGE ? 0 : min(warp / L::GROUPS, strip.stage_count - 1);

    KEEP_ROLLED
    for (int tick = 0; tick < L::INPUT_TICKS - 1; tick++)
        load_input_rows(args, strip, warp, tick);

    WinogradConvolution<L> convolution(args.stages[stage_index].weights +
                                       (warp - stage_index * L::GROUPS) * L::WARP_BYTES);
    if (L::IS_SINGLE_STAGE || stage_index == strip.stage_count - 1)
        dispatch_stage<true>(args, strip, convolution, warp, stage_index);
    else if constexpr (!L::IS_SINGLE_STAGE)
        dispatch_stage<false>(args, strip, convolution, warp, stage_index);
}
#else
/* Without tensor cores the host launches the FMA kernel instead. */
template <CunnyChainShape SHAPE> DEVICE void run_chain(const CunnyChainArgs &args)
{
}
#endif

/* A module for each count of input groups, so that the driver compiles only those in use. */
#define CUNNY_CHAIN_KERNEL(group_count)                                                                    \
    constexpr CunnyChainShape SHAPE = CUNNY_CHAIN_SHAPE_##group_count;                                     \
    extern "C" __global__ void __launch_bounds__(32 * SHAPE.max_warps, 1) cunny_chain(CunnyChainArgs args) \
    {                                                                                                      \
        run_chain<SHAPE>(args);                                                                            \
    }

#endif /* AVFILTER_CUDA_GRAPH_CHAIN_CUH */
