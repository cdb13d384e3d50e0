/*
 * Turns each line of operations.def into a loop over the lanes, for the compiler to vectorise.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>

#include "half.h"
#include "operations.h"

typedef uint16_t u16;
typedef int16_t s16;
typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
typedef float f32;
typedef double f64;

#define BITCAST(to, from, value) \
    ((union {                    \
         from in;                \
         to out;                 \
     }){ .in = (value) }         \
         .out)

#define GET_u16(row) ((u16)(row)[i])
#define GET_s16(row) ((s16)(row)[i])
#define GET_u32(row) ((row)[i])
#define GET_s32(row) ((s32)(row)[i])
#define GET_u64(row) ((row)[i] | (u64)(row)[i + WARP_SIZE] << 32)
#define GET_s64(row) ((s64)GET_u64(row))
#define GET_f32(row) (((const f32 *)(row))[i])
#define GET_f64(row) BITCAST(f64, u64, GET_u64(row))

#define PUT_u16(value) d[i] = (value)
#define PUT_s16        PUT_u16
#define PUT_u32        PUT_u16
#define PUT_s32        PUT_u16
#define PUT_u64(value) d[i] = (u32)(value), d[i + WARP_SIZE] = (u64)(value) >> 32
#define PUT_s64        PUT_u64
#define PUT_f32(value) ((f32 *)d)[i] = (value)
#define PUT_f64(value) PUT_u64(BITCAST(u64, f64, value))

static inline u32 permute_bytes(u32 low, u32 high, u32 selectors)
{
    u32 result = 0;

    for (int i = 0; i < 4; i++) {
        u32 selector = selectors >> 4 * i;
        u32 byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;

        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static inline u64 low_bits(u32 count)
{
    return count < 64 ? ((u64)1 << count) - 1 : ~(u64)0;
}

static inline u64 extract_field(u64 value, u32 start, u32 length, u32 bits, bool is_signed)
{
    u64 kept = start < bits ? low_bits(MIN(length, bits - start)) : 0;
    bool negative = is_signed && length && value >> MIN(start + length - 1, bits - 1) & 1;

    return (value >> (start & 63) & kept) | (negative ? ~kept : 0);
}

static inline u64 insert_field(u64 field, u64 base, u32 start, u32 length)
{
    u64 mask = start < 64 ? low_bits(length) << start : 0;

    return (base & ~mask) | (field << (start & 63) & mask);
}

static inline u32 reverse_bits(u32 value)
{
    u32 result = 0;

    for (int i = 0; i < 32; i++)
        result |= (value >> i & 1) << (31 - i);
    return result;
}

/** a*b + c of three halves, rounded to odd, so that rounding it again to half precision is exact. */
static inline f32 fma_of_halves(f32 a, f32 b, f32 c)
{
    f32 product = a * b, sum = product + c, part = sum - product;
    f32 error = (product - (sum - part)) + (c - part);
    u32 bits = BITCAST(u32, f32, sum), inexact = fabsf(error) > 0;

    return BITCAST(f32, u32, (bits - (inexact & ((error < 0) != (sum < 0)))) | inexact);
}

#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

/* The operands are a, b, c and e. Those an expression does not use are never loaded. */
#define OPERATION(name, D, A, B, C, expression)                                                      \
    static void name(u32 *d, const u32 *row_a, const u32 *row_b, const u32 *row_c, const u32 *row_e) \
    {                                                                                                \
        INDEPENDENT_LANES for (int i = 0; i < WARP_SIZE; i++)                                        \
        {                                                                                            \
            __attribute__((unused)) A a = GET_##A(row_a);                                            \
            __attribute__((unused)) B b = GET_##B(row_b);                                            \
            __attribute__((unused)) C c = GET_##C(row_c);                                            \
            __attribute__((unused)) u32 e = GET_u32(row_e);                                          \
            D result = (D)(expression);                                                              \
            PUT_##D(result);                                                                         \
        }                                                                                            \
    }
#include "operations.def"
#undef OPERATION

static void cvt_f32_f16(u32 *d, const u32 *a, const u32 *b, const u32 *c, const u32 *e)
{
    u16 halves[WARP_SIZE];

    for (int i = 0; i < WARP_SIZE; i++)
        halves[i] = a[i];
    widen_halves(d, halves, WARP_SIZE);
}

static void cvt_f16_f32(u32 *d, const u32 *a, const u32 *b, const u32 *c, const u32 *e)
{
    u16 halves[WARP_SIZE];

    narrow_floats(halves, a, WARP_SIZE);
    for (int i = 0; i < WARP_SIZE; i++)
        d[i] = halves[i];
}

static const Operation operations[] = {
#define OPERATION(name, D, A, B, C, expression) { #name, name, sizeof(D) == 8 },
#include "operations.def"
    { "cvt_f32_f16", cvt_f32_f16 },
    { "cvt_f16_f32", cvt_f16_f32 },
};

const Operation *find_operation(const char *name)
{
    for (int i = 0; i < COUNT(operations); i++)
        if (operations[i].name[0] == name[0] && !strcmp(operations[i].name, name))
            return &operations[i];
    return NULL;
}
