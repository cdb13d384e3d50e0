/*
 * Straight alpha in float64: resampling weighed by it, and keeping hidden chroma hidden.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/alpha.h"

#include <math.h>

#include "libavutil/common.h"

#include "tests/reference/matrix.h"

/* The alpha of each sample of a plane, and no less than `least`. */
static Plane coverage(const Picture *source, const Plane *plane, double least)
{
    const Plane *alpha = &source->planes[ALPHA];
    Plane result = plane_alloc(plane->x, plane->y);
    double opaque = coding_of(source, ALPHA).span;

    for (int y = 0; y < plane->y.count; y++) {
        for (int x = 0; x < plane->x.count; x++) {
            int columns[2], rows[2];
            double sum = 0;

            grid_covered(plane->x, alpha->x, x, 0, columns);
            grid_covered(plane->y, alpha->y, y, source->interlaced, rows);
            for (int k = 0; k < 4; k++)
                sum += SAMPLE(alpha, columns[k & 1], rows[k >> 1]);
            SAMPLE(&result, x, y) = fmax(round(sum / 4) / opaque, least);
        }
    }
    return result;
}

Plane reference_resample_weighed(const Resize *resize, const Plane *values, const Plane *target)
{
    Plane weighed = coverage(resize->source, values, ALPHA_FLOOR);
    Plane total = reference_resample(resize, &weighed, target), result;

    for (size_t i = 0; i < plane_size(values); i++)
        weighed.samples[i] *= values->samples[i];
    result = reference_resample(resize, &weighed, target);
    for (int y = 0; y < result.y.count; y++) {
        for (int x = 0; x < result.x.count; x++) {
            double alpha = SAMPLE(&total, x, y);

            SAMPLE(&result, x, y) /= alpha ? alpha : ALPHA_FLOOR;
            // Dividing by a small alpha magnifies errors that the same alpha then hides.
            plane_set_visibility(&result, x, y, fmin(fabs(alpha), 1));
        }
    }
    plane_free(&weighed);
    plane_free(&total);
    return result;
}

Plane reference_alpha_on(const Resize *resize, const Plane *target)
{
    const Picture *source = resize->source;
    const int is_chroma = target->x.step > 1 && source->planes[1].x.step > 1 && !source->premultiplied;
    Plane alpha = coverage(source, &source->planes[is_chroma ? 1 : ALPHA], 0);
    Plane result = reference_resample(resize, &alpha, target);

    for (size_t i = 0; i < plane_size(&result); i++)
        result.samples[i] = av_clipd(result.samples[i], 0, 1);
    plane_free(&alpha);
    return result;
}

void reference_bleed(Picture *picture, int component)
{
    Plane *plane = &picture->planes[component], alpha = coverage(picture, plane, 0);

    for (int i = 0; i < alpha.x.count * alpha.y.count; i++) {
        double sum = 0, total = 0;

        for (int step = 1; step <= 8 && alpha.samples[i] == 0 && total == 0; step++) {
            for (int k = 0; k < 9; k++) {
                const int x = i % alpha.x.count + (k % 3 - 1) * step;
                const int y = i / alpha.x.count + (k / 3 - 1) * step * (1 + picture->interlaced);

                if (x >= 0 && x < alpha.x.count && y >= 0 && y < alpha.y.count) {
                    sum += SAMPLE(&alpha, x, y) * SAMPLE(plane, x, y);
                    total += SAMPLE(&alpha, x, y);
                }
            }
        }
        if (total > 0)
            plane->samples[i] = floor(sum / total + 0.5 + 1e-9);
    }
    plane_free(&alpha);
}

void reference_spread_chroma(Plane *chroma, const Plane *alpha, int interlaced)
{
    Plane result = plane_alloc(chroma->x, chroma->y);

    for (int y = 0; y < chroma->y.count; y++) {
        for (int x = 0; x < chroma->x.count; x++) {
            const double own = fmax(SAMPLE(alpha, x, y), ALPHA_FLOOR);
            double sum = own * SAMPLE(chroma, x, y), borrowed = 0;

            for (int k = 0; k < 9; k++) {
                const int column = x + k % 3 - 1, row = y + (k / 3 - 1) * (1 + interlaced);
                double weight;

                if (column < 0 || column >= chroma->x.count || row < 0 || row >= chroma->y.count)
                    continue;
                weight = fmax(SAMPLE(alpha, column, row) - 8 * own, 0);
                sum += weight * SAMPLE(chroma, column, row);
                borrowed += weight;
            }
            SAMPLE(&result, x, y) = sum / (own + borrowed);
            // An interpolation shows a faint sample beside opaque ones, so its error counts for more.
            plane_set_visibility(&result, x, y, fmax(fmin(VISIBILITY(chroma, x, y), own), borrowed / 16));
        }
    }
    plane_free(chroma);
    *chroma = result;
}
