/*
 * Conversion between half and single precision, eight values at a time.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_HALF_H
#define TESTS_EMULATOR_HALF_H

#include <stddef.h>

#ifdef __F16C__
#include <immintrin.h>
#elif defined(__clang__)
typedef __fp16 Half;
#else
typedef _Float16 Half;
#endif

static inline void widen_halves(void *floats, const void *halves, size_t count)
{
    for (size_t i = 0; i < count; i += 8) {
#ifdef __F16C__
        _mm256_storeu_ps((float *)floats + i,
                         _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)halves + i / 8)));
#else
        for (size_t j = i; j < i + 8; j++)
            ((float *)floats)[j] = ((const Half *)halves)[j];
#endif
    }
}

/** In the current rounding mode. */
static inline void narrow_floats(void *halves, const void *floats, size_t count)
{
    for (size_t i = 0; i < count; i += 8) {
#ifdef __F16C__
        _mm_storeu_si128(
            (__m128i *)halves + i / 8,
            _mm256_cvtps_ph(_mm256_loadu_ps((const float *)floats + i), _MM_FROUND_CUR_DIRECTION));
#else
        for (size_t j = i; j < i + 8; j++)
            ((Half *)halves)[j] = ((const float *)floats)[j];
#endif
    }
}

#endif /* TESTS_EMULATOR_HALF_H */
