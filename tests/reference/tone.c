/*
 * Tone mapping in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/tone.h"

#include <math.h>

#include "libavutil/common.h"

#include "tests/reference/transfer.h"

static double smoothstep(double from, double to, double x)
{
    double t = av_clipd((x - from) / (to - from), 0, 1);

    return t * t * (3 - 2 * t);
}

/* Both curves take PQ signals from s0..s1 to d0..d1. This one is two polynomials that meet at a knee. */
static double spline(const ToneMap *map, double x)
{
    const double s0 = map->black > 0 ? pq_from_nits(map->black) : 0, s1 = pq_from_nits(map->peak);
    const double d0 = pq_from_nits(SDR_BLACK), d1 = pq_from_nits(SDR_WHITE);
    const double t = map->average < 0 ? 0.4 : av_clipd((map->average - s0) / (s1 - s0), 0.1, 0.8);
    const double knee_x = s0 + t * (s1 - s0);
    const double adaptation = 1 - 0.6 * smoothstep(0.8, 0.4, t) * smoothstep(0.1, 0.4, t);
    const double knee_y = av_clipd(knee_x + adaptation * (d0 + t * (d1 - d0) - knee_x), d0 + 0.1 * (d1 - d0),
                                   d0 + 0.8 * (d1 - d0));
    const double slope = pow((knee_y - d0) / (knee_x - s0), 0.5 * av_clipd(1.5 * (s1 / d1 - 1), 0.2, 1.2));
    const double u = av_clipd(x, s0, s1) - knee_x, reach = (u < 0 ? s0 : s1) - knee_x, v = u / reach;
    const double shortfall = (u < 0 ? d0 : d1) - knee_y - slope * reach;

    return av_clipd(knee_y + slope * u + shortfall * v * v * (u < 0 ? 1 : (3 - v) / 2), d0, d1);
}

static double bt2390(const ToneMap *map, double x)
{
    const double s1 = pq_from_nits(map->peak);
    const double white = pq_from_nits(SDR_WHITE) / s1, black = pq_from_nits(SDR_BLACK) / s1;
    const double knee = 2 * white - 1;
    double y = av_clipd(x / s1, 0, 1);

    if (y > knee) {
        double t = (y - knee) / (1 - knee);

        y = (1 + 2 * t) * (1 - t) * (1 - t) * knee + t * (1 - t) * (1 - t) * (1 - knee) +
            t * t * (3 - 2 * t) * white;
    }
    return s1 * ((y + black * pow(1 - y, 4) - black) / (1 + black / white * pow(1 - white, 4)) + black);
}

/* Proportional to the largest chroma that an intensity can have. */
static double hull(double intensity)
{
    return intensity * (3 - intensity) * (3 - intensity);
}

/* A Moebius curve with slope 1 at its start, which takes the measured peak to the assumed one. */
static double compress_highlights(const ToneMap *map, double x)
{
    const double start = pq_from_nits(fmin(SDR_WHITE, map->peak / 2));
    const double assumed = pq_from_nits(map->peak) - start, measured = map->measured_peak - start,
                 u = x - start;

    if (u <= 0 || measured <= assumed)
        return x;
    return start + u * assumed * measured / (assumed * measured + u * (measured - assumed));
}

static void map_intensity(const ToneMap *map, double cones[3])
{
    const double from = fmax(0.4 * cones[0] + 0.4 * cones[1] + 0.2 * cones[2], 1e-6);
    const double to = (map->curve == REF_BT2390 ? bt2390 : spline)(map, compress_highlights(map, from));

    for (int c = 0; c < 3; c++)
        cones[c] = to + (cones[c] - from) * fmin(from / to, hull(to) / hull(from));
}

/* The stronger a colour, the more it keeps its own RGB values in the output's primaries. */
static void map_gamut(const ToneMap *map, const double cones[3], double rgb[3])
{
    const double chroma = hypot(4.455 * cones[0] - 4.851 * cones[1] + 0.396 * cones[2],
                                0.8056 * cones[0] + 0.3572 * cones[1] - 1.1628 * cones[2]);
    const double share = 0.8 * smoothstep(0.1, 0.4, chroma);
    double unconverted[3];

    for (int c = 0; c < 3; c++)
        rgb[c] = unconverted[c] = pq_to_nits(cones[c]) / SDR_WHITE;
    matrix_apply(&map->to_output, rgb);
    matrix_apply(&map->to_source, unconverted);
    for (int c = 0; c < 3; c++)
        rgb[c] += share * (unconverted[c] - rgb[c]);
}

static void encode_with_shoulder(double rgb[3])
{
    const double brightest = fmax(fmax(rgb[0], rgb[1]), fmax(rgb[2], 1)), black = pow(0.001, 1 / 2.4);

    for (int c = 0; c < 3; c++) {
        double excess = rgb[c] - 0.7;

        if (excess > 0)
            rgb[c] = 0.7 + excess / (1 + excess * (brightest - 1) / (0.3 * (brightest - 0.7)));
        rgb[c] = (pow(av_clipd(rgb[c], 0.001, 1), 1 / 2.4) - black) / (1 - black);
    }
}

ToneMap tone_map_init(enum ReferenceTonemap curve, double peak, enum AVColorPrimaries from,
                      enum AVColorPrimaries to)
{
    const Matrix source = matrix_to_cones(from), output = matrix_to_cones(to);

    return (ToneMap){ .curve = curve,
                      .peak = fmax(peak, SDR_WHITE),
                      .average = -1,
                      .to_cones = source,
                      .to_source = matrix_inverse(&source),
                      .to_output = matrix_inverse(&output) };
}

void tone_map_apply(const ToneMap *map, double rgb[3])
{
    double cones[3] = { rgb[0], rgb[1], rgb[2] };

    matrix_apply(&map->to_cones, cones);
    for (int c = 0; c < 3; c++)
        cones[c] = pq_from_nits(cones[c]);
    map_intensity(map, cones);
    map_gamut(map, cones, rgb);
    encode_with_shoulder(rgb);
}
