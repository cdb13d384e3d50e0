/*
 * Device primitives for threads and numbers, for sm_52, sm_75 and sm_80. Only the last two compute in halves.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * No CUDA header is needed, so clang builds this without a toolkit. Half-precision
 * values travel in pairs, the first in the low half of a word.
 */

#ifndef AVFILTER_CUDA_PTX_CUH
#define AVFILTER_CUDA_PTX_CUH

#define __shared__             __attribute__((shared))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

/* Before a loop, keeps ptxas too from unrolling it. */
#define KEEP_ROLLED _Pragma("nounroll")
#define UNROLLED    _Pragma("unroll")

#define FOR_EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)

/* Moves code out of the way of the instruction cache. */
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#define INLINED __attribute__((always_inline))
#define METHOD  __device__ inline INLINED
#define DEVICE  static METHOD

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef u32 Half2;

constexpr int TARGET = __CUDA_ARCH__ / 10;
constexpr bool HAS_TENSOR_CORES = TARGET >= 75;

/* ---- Threads ---- */

/* FFmpeg reads these with inline assembly, which clang neither merges nor hoists out of loops. */
#define SPECIAL_REGISTER(name)                                                              \
    (uint3{ (u32)__nvvm_read_ptx_sreg_##name##_x(), (u32)__nvvm_read_ptx_sreg_##name##_y(), \
            (u32)__nvvm_read_ptx_sreg_##name##_z() })
#undef threadIdx
#undef blockIdx
#define threadIdx SPECIAL_REGISTER(tid)
#define blockIdx  SPECIAL_REGISTER(ctaid)

DEVICE void block_barrier()
{
    asm volatile("bar.sync 0;" ::: "memory");
}

/* For warps that meet from different places in the code, which bar.sync does not allow. */
DEVICE void block_barrier_from_anywhere()
{
    asm volatile("barrier.sync 0;" ::: "memory");
}

DEVICE u32 lane_id()
{
    return __nvvm_read_ptx_sreg_laneid();
}

DEVICE u32 shuffle(u32 value, u32 source_lane)
{
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;"
                 : "=r"(value)
                 : "r"(value), "r"(source_lane));
    return value;
}

DEVICE float shuffle(float value, u32 source_lane)
{
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;"
                 : "=f"(value)
                 : "f"(value), "r"(source_lane));
    return value;
}

/* Taken through a shuffle, so that ptxas knows it to be the same for the whole warp. */
DEVICE u32 warp_id()
{
    return shuffle(threadIdx.x / 32, 0);
}

/* ---- Integers and floats ---- */

/* x, but the compiler cannot know that, nor that it is the same each time. */
DEVICE u32 opaque(u32 x)
{
    asm volatile("" : "+r"(x));
    return x;
}

DEVICE u64 opaque(u64 x)
{
    asm volatile("" : "+l"(x));
    return x;
}

DEVICE float opaque(float x)
{
    asm volatile("" : "+f"(x));
    return x;
}

/* Unlike ?: on two array elements, this cannot become a choice of address, which puts the array in memory. */
DEVICE float select(bool condition, float if_true, float if_false)
{
    return condition ? if_true : if_false;
}

/* If the bounds cross, high wins. */
DEVICE int clamp(int x, int low, int high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

DEVICE u32 float_bits(float value)
{
    return __builtin_bit_cast(u32, value);
}

DEVICE float bits_float(u32 bits)
{
    return __builtin_bit_cast(float, bits);
}

/* Byte i of the result is byte (selector >> 4 * i & 7) of high:low. "rn" makes a constant an immediate. */
DEVICE u32 permute_bytes(u32 low, u32 high, u32 selector)
{
    u32 result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "rn"(high), "rn"(selector));
    return result;
}

/* The same from the bits of floats, and to them. */
DEVICE u32 permute_bytes(float low, float high, u32 selector)
{
    return permute_bytes(float_bits(low), float_bits(high), selector);
}

DEVICE float permute_to_float(u32 low, u32 high, u32 selector)
{
    return bits_float(permute_bytes(low, high, selector));
}

#define FLOAT_UNARY(name, instruction)                  \
    DEVICE float name(float x)                          \
    {                                                   \
        asm(instruction " %0, %1;" : "=f"(x) : "f"(x)); \
        return x;                                       \
    }

#define FLOAT_BINARY(name, instruction)                             \
    DEVICE float name(float x, float y)                             \
    {                                                               \
        asm(instruction " %0, %1, %2;" : "=f"(x) : "f"(x), "f"(y)); \
        return x;                                                   \
    }

FLOAT_UNARY(fast_exp2, "ex2.approx.ftz.f32")
FLOAT_UNARY(fast_log2, "lg2.approx.ftz.f32")
FLOAT_UNARY(fast_reciprocal, "rcp.approx.ftz.f32")
FLOAT_UNARY(fast_sqrt, "sqrt.approx.ftz.f32")
FLOAT_UNARY(float_abs, "abs.f32")
FLOAT_UNARY(saturate, "cvt.sat.f32.f32")
FLOAT_BINARY(float_min, "min.f32")
FLOAT_BINARY(float_max, "max.f32")

DEVICE float float_clamp(float x, float low, float high)
{
    return float_min(float_max(x, low), high);
}

/* x * y + z, clamped to 0..1. */
DEVICE float fma_saturate(float x, float y, float z)
{
    asm("fma.rn.sat.f32 %0, %1, %2, %3;" : "=f"(x) : "f"(x), "f"(y), "f"(z));
    return x;
}

/* For a sum that must be rounded only once, whatever the compiler would contract. */
DEVICE float fma_nearest(float x, float y, float z)
{
    asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(x) : "f"(x), "f"(y), "f"(z));
    return x;
}

DEVICE float fma_rounding_down(float x, float y, float z)
{
    asm("fma.rm.f32 %0, %1, %2, %3;" : "=f"(x) : "f"(x), "f"(y), "f"(z));
    return x;
}

/* Unlike a plain swap, this is not turned into selects that every thread would pay for. */
DEVICE void swap_in_branch(float &a, float &b)
{
    asm volatile("{ .reg .f32 t; mov.f32 t, %0; mov.f32 %0, %1; mov.f32 %1, t; }" : "+f"(a), "+f"(b));
}

/* ---- Pairs of halves ---- */

DEVICE Half2 half2_pack(float low, float high)
{
    Half2 pair;
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
#else
    asm("{ .reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
        : "=r"(pair)
        : "f"(low), "f"(high));
#endif
    return pair;
}

DEVICE float half2_low(Half2 pair)
{
    float value;
    asm("{ .reg .b16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, l; }" : "=f"(value) : "r"(pair));
    return value;
}

DEVICE float half2_high(Half2 pair)
{
    float value;
    asm("{ .reg .b16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, h; }" : "=f"(value) : "r"(pair));
    return value;
}

#define HALF2_NATIVE(name, instruction)                             \
    DEVICE Half2 name(Half2 x, Half2 y)                             \
    {                                                               \
        asm(instruction " %0, %1, %2;" : "=r"(x) : "r"(x), "r"(y)); \
        return x;                                                   \
    }

#if __CUDA_ARCH__ >= 750
HALF2_NATIVE(half2_add, "add.rn.f16x2")
HALF2_NATIVE(half2_sub, "sub.rn.f16x2")
HALF2_NATIVE(half2_mul, "mul.rn.f16x2")

DEVICE Half2 half2_fma(Half2 x, Half2 y, Half2 z)
{
    asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(x) : "r"(x), "r"(y), "r"(z));
    return x;
}

DEVICE Half2 half2_fma_saturate(Half2 x, Half2 y, Half2 z)
{
    asm("fma.rn.sat.f16x2 %0, %1, %2, %3;" : "=r"(x) : "r"(x), "r"(y), "r"(z));
    return x;
}

/* x * y + z, or 0 where that is negative. */
DEVICE Half2 half2_fma_relu(Half2 x, Half2 y, Half2 z)
{
#if __CUDA_ARCH__ >= 800
    asm("fma.rn.relu.f16x2 %0, %1, %2, %3;" : "=r"(x) : "r"(x), "r"(y), "r"(z));
    return x;
#else
    const Half2 sum = half2_fma(x, y, z);
    Half2 negative;
    /* A selector's top bit spreads the byte's sign. */
    asm("prmt.b32 %0, %1, 0, 0xbb99;" : "=r"(negative) : "r"(sum));
    return sum & ~negative;
#endif
}
#endif

#endif /* AVFILTER_CUDA_PTX_CUH */
