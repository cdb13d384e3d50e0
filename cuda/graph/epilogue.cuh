/*
 * The elementwise operations that end each layer kernel, in FP32.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_GRAPH_EPILOGUE_CUH
#define AVFILTER_CUDA_GRAPH_EPILOGUE_CUH

#include "libavfilter/cuda/graph/tensor.cuh"

DEVICE float compute_sigmoid(float x)
{
    return fast_reciprocal(1.0f + fast_exp2(-1.44269504f /* 1 / ln 2 */ * x));
}

/* Four adjacent channels of COUNT pixels of a row, which are STEP apart. Every function propagates NaN. */
template <int COUNT, int STEP> struct Epilogue {
    const CunnyEpilogue &args;
    const u32 quad; ///< first channel / 4
    const int x, y;
    u32 addends[COUNT][2], factors[2][COUNT][2];

    /* Starts the loads, so construct it before the work that hides their latency. */
    METHOD Epilogue(const CunnyEpilogue &args, u32 quad, int x, int y) : args(args), quad(quad), x(x), y(y)
    {
        load_operand(addends, args.addend);
        load_operand(factors[0], args.factors[0]);
        load_operand(factors[1], args.factors[1]);
    }

    METHOD u64 get_address(const CunnyTensor &tensor) const
    {
        return get_pixel_address(tensor, quad / 4, x, y) + quad % 4 * 8;
    }

    METHOD void load_operand(u32 (&words)[COUNT][2], const CunnyTensor &tensor) const
    {
        const u64 address = get_address(tensor);

        UNROLLED
        for (int i = 0; i < 2 * COUNT; i++)
            words[i / 2][i % 2] = 0;
        if (tensor.data[0]) {
            UNROLLED
            for (int i = 0; i < COUNT; i++)
                load_global_if<2>(x + i * STEP < args.rect.right, words[i],
                                  address + i * STEP * CUNNY_PIXEL_BYTES);
        }
    }

    DEVICE float unpack(const u32 (&words)[COUNT][2], int i)
    {
        return i % 2 ? half2_high(words[i / 4][i / 2 % 2]) : half2_low(words[i / 4][i / 2 % 2]);
    }

    template <typename Function> DEVICE void transform(float (&values)[4 * COUNT], Function function)
    {
        UNROLLED
        for (int i = 0; i < 4 * COUNT; i++)
            values[i] = function(values[i], i);
    }

    /* values is [pixel][channel]. */
    METHOD void store(float (&values)[4 * COUNT]) const
    {
        float constants[CUNNY_CONSTANT_COUNT][4];
        const float *first = constants[CUNNY_CONSTANT_FIRST], *second = constants[CUNNY_CONSTANT_SECOND];

        UNROLLED
        for (int i = 0; i < CUNNY_CONSTANT_COUNT; i++)
            load_global_floats(constants[i], args.constants + 16 * CUNNY_CONSTANT_COUNT * quad + 16 * i);
        transform(values, [&](float v, int i) INLINED { return v + constants[CUNNY_CONSTANT_BIAS][i % 4]; });

        if (args.combiner != CUNNY_COMBINER_ADD)
            transform(values, [&](float v, int i) INLINED {
                const float other = unpack(addends, i);
                return v != v || (args.combiner == CUNNY_COMBINER_MIN ? v < other : v > other) ? v : other;
            });
        else if (args.addend.data[0])
            transform(values, [&](float v, int i) INLINED { return v + unpack(addends, i); });

        if (args.function == CUNNY_FUNCTION_PRELU)
            transform(values, [&](float v, int i) INLINED { return v < 0 ? v * first[i % 4] : v; });
        else if (args.function == CUNNY_FUNCTION_SILU)
            transform(values, [&](float v, int) INLINED { return v * compute_sigmoid(v); });
        else if (args.function == CUNNY_FUNCTION_SIGMOID)
            transform(values, [&](float v, int) INLINED { return compute_sigmoid(v); });
        else if (args.function == CUNNY_FUNCTION_TANH)
            transform(values, [&](float v, int) INLINED { return 2 * compute_sigmoid(2 * v) - 1; });
        else
            transform(values, [&](float v, int i) INLINED {
                return v < first[i % 4] ? first[i % 4] : v > second[i % 4] ? second[i % 4] : v;
            });

        transform(values, [&](float v, int i) INLINED {
            return v * constants[CUNNY_CONSTANT_SCALE][i % 4] + constants[CUNNY_CONSTANT_OFFSET][i % 4];
        });
        if (args.factors[0].data[0])
            transform(values, [&](float v, int i)
                                  INLINED { return v * (unpack(factors[0], i) + unpack(factors[1], i)); });

        const u64 address = get_address(args.destination);
        UNROLLED
        for (int i = 0; i < COUNT; i++) {
            const u32 words[2] = { half2_pack(values[4 * i], values[4 * i + 1]),
                                   half2_pack(values[4 * i + 2], values[4 * i + 3]) };

            store_global_if<2>(x + i * STEP < args.rect.right, address + i * STEP * CUNNY_PIXEL_BYTES, words);
        }
    }
};

#endif /* AVFILTER_CUDA_GRAPH_EPILOGUE_CUH */
