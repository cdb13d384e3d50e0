/*
 * The curves that map HDR intensity to SDR.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/common.h"

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/core/tone.h"

static double smooth_step(double from, double to, double x)
{
    const double t = av_clipd((x - from) / (to - from), 0, 1);

    return t * t * (3 - 2 * t);
}

/** The mathematics of libplacebo's spline: a knee near the scene's average, with a parabola below and a cubic
 * above. */
static SharpfinToneShape spline(double low, double high, double black, double white, double average)
{
    const double t = average < 0 ? 0.4 : av_clipd((average - low) / (high - low), 0.1, 0.8);
    const double knee = low + t * (high - low), range = white - black;
    const double adaptation = 1 - 0.6 * smooth_step(0.8, 0.4, t) * smooth_step(0.1, 0.4, t);
    const double y =
        av_clipd(knee + adaptation * (black + t * range - knee), black + 0.1 * range, black + 0.8 * range);
    const double slope = pow((y - black) / (knee - low), 0.5 * av_clipd(1.5 * (high / white - 1), 0.2, 1.2));
    const double below = low - knee, above = high - knee,
                 excess = (white - y - slope * above) / (2 * above * above);

    return (SharpfinToneShape){
        low,
        knee,
        high,
        { { y, slope, (black - y - slope * below) / (below * below) },
          { y, slope, 3 * excess, -excess / above } },
        { 1 },
        black,
        white,
    };
}

/** ITU-R BT.2390, with the knee where its Hermite curve is a parabola. */
static SharpfinToneShape bt2390(double high, double black, double white)
{
    const double knee = 2 * white - high, gain = 1 / (1 + black / white * pow(1 - white / high, 4));

    return (SharpfinToneShape){
        0,
        knee,
        high,
        { { knee, 1 }, { knee, 1, high > knee ? -0.5 / (high - knee) : 0 } },
        { gain, gain * black, black - gain * black },
        0,
        1,
    };
}

SharpfinToneShape ff_sharpfin_tone_shape(const SharpfinRequest *request, const SharpfinValues *values)
{
    const double black = ff_sharpfin_pq(SHARPFIN_SDR_WHITE_NITS / 1000.0),
                 white = ff_sharpfin_pq(SHARPFIN_SDR_WHITE_NITS);
    const double high = ff_sharpfin_pq(values->peak);

    if (request->tone_curve == SHARPFIN_TONE_BT2390)
        return bt2390(high, black, white);
    return spline(request->src.transfer == AVCOL_TRC_ARIB_STD_B67 ? black : 0, high, black, white,
                  values->average);
}
