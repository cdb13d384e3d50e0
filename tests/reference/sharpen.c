/*
 * The unsharp mask in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/sharpen.h"

#include <math.h>

#include "libavutil/common.h"

#include "tests/reference/alpha.h"

/* The Gaussian mean around a sample, along a line of `count` samples that are `stride` apart. */
static double gaussian_mean(const double *centre, int index, int count, ptrdiff_t stride, double sigma)
{
    int radius = (int)ceil(2 * sigma);
    double sum = 0, total = 0;

    for (int k = -radius; k <= radius; k++) {
        double weight = exp(-k * k / (2 * sigma * sigma));

        sum += weight * centre[(av_clip(index + k, 0, count - 1) - index) * stride];
        total += weight;
    }
    return sum / total;
}

static void blur(Plane *plane, int nb_fields, double sigma)
{
    Plane across = plane_alloc(plane->x, plane->y);
    const int width = plane->x.count;

    for (int y = 0; y < plane->y.count; y++)
        for (int x = 0; x < width; x++)
            SAMPLE(&across, x, y) = gaussian_mean(&SAMPLE(plane, x, y), x, width, 1, sigma);
    for (int y = 0; y < plane->y.count; y++) {
        int field_rows = (plane->y.count - y % nb_fields + nb_fields - 1) / nb_fields;

        for (int x = 0; x < width; x++)
            SAMPLE(plane, x, y) = gaussian_mean(&SAMPLE(&across, x, y), y / nb_fields, field_rows,
                                                (ptrdiff_t)width * nb_fields, sigma);
    }
    plane_free(&across);
}

/* What sharpening adds to each sample of a plane. */
static Plane sharpening_of(const Plane *luma, const Plane *alpha, const Picture *picture,
                           const ResizeOptions *options)
{
    Plane weights = plane_alloc(luma->x, luma->y), result = plane_alloc(luma->x, luma->y);
    const double code = picture->full_range ? ((1 << picture->depth) - 1) / 255.0 : 1 << (picture->depth - 8);
    const double limit = options->threshold * code;

    for (size_t i = 0; i < plane_size(luma); i++) {
        weights.samples[i] = alpha ? fmax(alpha->samples[i], ALPHA_FLOOR) : 1;
        result.samples[i] = weights.samples[i] * luma->samples[i];
    }
    blur(&result, 1 + picture->interlaced, options->sigma);
    if (alpha)
        blur(&weights, 1 + picture->interlaced, options->sigma);
    for (size_t i = 0; i < plane_size(luma); i++) {
        double detail = luma->samples[i] - result.samples[i] / weights.samples[i];

        result.samples[i] = options->sharpen * (detail - av_clipd(detail, -limit, limit));
    }
    plane_free(&weights);
    return result;
}

static void sharpen_luma(Picture *picture, const Plane *alpha, const ResizeOptions *options)
{
    Plane *luma = &picture->planes[0], added = sharpening_of(luma, alpha, picture, options);

    for (size_t i = 0; i < plane_size(luma); i++)
        luma->samples[i] += added.samples[i];
    plane_free(&added);
}

static void sharpen_rgb(Picture *picture, const Plane *alpha, const ResizeOptions *options)
{
    Plane *rgb = picture->planes, grey = plane_alloc(rgb->x, rgb->y), added;
    const double code_unit = ((1 << picture->depth) - 1) / 255.0; // one 8-bit code

    picture_clamp(picture);
    for (size_t i = 0; i < plane_size(&grey); i++)
        grey.samples[i] = 0.299 * rgb[0].samples[i] + 0.587 * rgb[1].samples[i] + 0.114 * rgb[2].samples[i];
    added = sharpening_of(&grey, alpha, picture, options);
    for (size_t i = 0; i < plane_size(&grey); i++) {
        double level = grey.samples[i], gain = level < code_unit ? 1 : 1 + added.samples[i] / level;

        // At the step itself, an error well within the bounds decides which side a pixel is on.
        if (fabs(level / code_unit - 1) < 0.25)
            gain = NAN;
        for (int c = 0; c < 3; c++)
            rgb[c].samples[i] *= gain;
    }
    plane_free(&grey);
    plane_free(&added);
}

void reference_sharpen(Picture *picture, const Plane *alpha, const ResizeOptions *options)
{
    (picture->is_rgb ? sharpen_rgb : sharpen_luma)(picture, alpha, options);
}
