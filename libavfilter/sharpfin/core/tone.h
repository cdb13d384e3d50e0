/*
 * The curves that map HDR intensity to SDR.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_TONE_H
#define AVFILTER_SHARPFIN_CORE_TONE_H

#include "libavfilter/sharpfin/core/request.h"

/**
 * A function of PQ signals. With u = clamp(x, low, high) - knee, y is the polynomial cubics[u >= 0] of u. The
 * result is lift[0] y + lift[1] (1 - y / high)^4 + lift[2], clamped from black to white.
 */
typedef struct SharpfinToneShape {
    double low, knee, high;
    double cubics[2][4];
    double lift[3];
    double black, white;
} SharpfinToneShape;

SharpfinToneShape ff_sharpfin_tone_shape(const SharpfinRequest *request, const SharpfinValues *values);

#endif /* AVFILTER_SHARPFIN_CORE_TONE_H */
