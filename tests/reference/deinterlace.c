/*
 * The deinterlacer in plain float64, sharing no code with the filters.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/deinterlace.h"

#include <math.h>

#include "libavutil/common.h"

#define REACH 3
#define TAPS  (2 * REACH + 1)

/* Vertical filters, centred on a row of the second field. */
static const double cubic[TAPS] = { -1 / 16.0, 0, 9 / 16.0, 0, 9 / 16.0, 0, -1 / 16.0 };
static const double combs[2][TAPS] = { { 1, -3.5, 5, -5, 5, -3.5, 1 }, { -1, 4, -4, 0, 4, -4, 1 } };
static const double details[2][TAPS] = { { 0, 1, 0, -2, 0, 1, 0 }, { 1, 1, -3, 0, 3, -1, -1 } };

static double filtered(const Plane *plane, const double taps[TAPS], int x, int y)
{
    double sum = 0;

    for (int i = 0; i < TAPS; i++) {
        int row = y + i - REACH;

        while (row < 0)
            row += 2;
        while (row >= plane->y.count)
            row -= 2;
        sum += taps[i] * SAMPLE(plane, av_clip(x, 0, plane->x.count - 1), row);
    }
    return sum;
}

/* The mean over nearby columns of the squared response of a pair of filters. */
static double energy(const Plane *plane, const double pair[2][TAPS], int x, int y)
{
    double sum = 0;

    for (int column = x - REACH; column <= x + REACH; column++)
        sum += pow(filtered(plane, pair[0], column, y), 2) + pow(filtered(plane, pair[1], column, y), 2);
    return sum / TAPS;
}

static double second_field_sample(const Plane *plane, int depth, int x, int y)
{
    double code = 1 << (depth - 8), guess = filtered(plane, cubic, x, y);
    double detail = 24 * code * code + 2.5 * energy(plane, details, x, y);
    double keep = av_clipd(1.5 * detail / (detail + energy(plane, combs, x, y)) - 0.4, 0, 1);

    return av_clipd(guess + keep * (SAMPLE(plane, x, y) - guess), 0, (1 << depth) - 1);
}

void reference_deinterlace_unrounded(Picture *picture, int keeps_odd_rows)
{
    for (int i = 0; i < picture->nb_planes; i++) {
        Plane woven = picture->planes[i], *plane = &picture->planes[i];

        *plane = plane_alloc(woven.x, woven.y);
        for (int y = 0; y < woven.y.count; y++) {
            int is_kept = woven.y.count == 1 || (y + woven.y.parity) % 2 == !!keeps_odd_rows;

            for (int x = 0; x < woven.x.count; x++)
                SAMPLE(plane, x, y) =
                    is_kept ? SAMPLE(&woven, x, y) : second_field_sample(&woven, picture->depth, x, y);
        }
        plane_free(&woven);
    }
    picture->interlaced = 0;
}

void reference_deinterlace(Picture *picture, int keeps_odd_rows)
{
    reference_deinterlace_unrounded(picture, keeps_odd_rows);
    for (Plane *plane = picture->planes; plane < picture->planes + picture->nb_planes; plane++)
        for (int y = 0; y < plane->y.count; y++)
            for (int x = 0; x < plane->x.count; x++)
                SAMPLE(plane, x, y) = rint(SAMPLE(plane, x, y));
}
