/*
 * Rounding that libavutil lacks.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_ROUNDING_H
#define AVFILTER_SHARPFIN_CORE_ROUNDING_H

#include <math.h>
#include <stdint.h>

#include "libavutil/macros.h"

static inline int sharpfin_div_up(int a, int b)
{
    return (a + b - 1) / b;
}

/** Rounds *x, which must be in range, to half precision and returns the bits. libavutil's may truncate. */
static inline uint16_t sharpfin_round_to_half(double *x)
{
    int exponent;

    frexp(*x, &exponent);
    exponent = *x ? FFMAX(exponent, -13) : -13;
    const int mantissa = (int)lrint(ldexp(fabs(*x), 11 - exponent));
    const int sign = *x < 0 && mantissa ? 0x8000 : 0;

    *x = copysign(ldexp(mantissa, exponent - 11), *x);
    return sign | (((exponent + 13) << 10) + mantissa);
}

#endif /* AVFILTER_SHARPFIN_CORE_ROUNDING_H */
