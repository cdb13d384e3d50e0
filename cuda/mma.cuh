/*
 * Products on tensor cores, d = a * b + c, in the fragment layouts of mma.sync. d may be c.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUDA_MMA_CUH
#define AVFILTER_CUDA_MMA_CUH

#include "libavfilter/cuda/ptx.cuh"

#if __CUDA_ARCH__ >= 750
/* ldmatrix of 2 or 4 matrices: lane 8 * m + r passes the address of row r of matrix m. */
template <int MATRICES> DEVICE void load_matrices(Half2 *m, u32 row_address)
{
    if (MATRICES == 2)
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                     : "=r"(m[0]), "=r"(m[1])
                     : "r"(row_address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])
                     : "r"(row_address)
                     : "memory");
}

DEVICE void mma_16x8x8(float *d, const Half2 *a, Half2 b, const float *c)
{
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
                 "{%7, %8, %9, %10};"
                 : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(b), "f"(c[0]), "f"(c[1]), "f"(c[2]), "f"(c[3]));
}

DEVICE void mma_16x8x8(Half2 *d, const Half2 *a, Half2 b, const Half2 *c)
{
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%5, %6};"
                 : "=r"(d[0]), "=r"(d[1])
                 : "r"(a[0]), "r"(a[1]), "r"(b), "r"(c[0]), "r"(c[1]));
}

#if __CUDA_ARCH__ >= 800
DEVICE void mma_16x8x16(float *d, const Half2 *a, const Half2 *b, const float *c)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
                 "{%8, %9}, {%10, %11, %12, %13};"
                 : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "f"(c[0]), "f"(c[1]),
                   "f"(c[2]), "f"(c[3]));
}

DEVICE void mma_16x8x16(Half2 *d, const Half2 *a, const Half2 *b, const Half2 *c)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, "
                 "{%8, %9};"
                 : "=r"(d[0]), "=r"(d[1])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(c[0]), "r"(c[1]));
}
#else
template <typename Sum> DEVICE void mma_16x8x16(Sum *d, const Half2 *a, const Half2 *b, const Sum *c)
{
    mma_16x8x8(d, a, b[0], c);
    mma_16x8x8(d, a + 2, b[1], d);
}
#endif
#endif

#endif /* AVFILTER_CUDA_MMA_CUH */
