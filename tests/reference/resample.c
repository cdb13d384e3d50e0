/*
 * Resamples one plane in float64: kernels, geometry, edges and fields.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/resample.h"

#include <math.h>
#include <stdlib.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/mathematics.h"

#define LONGEST_REACH 4.5

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double lanczos(double x, int lobes)
{
    return fabs(x) < lobes ? sinc(x) * sinc(x / lobes) : 0;
}

static double mitchell_netravali(double x, double b, double c)
{
    x = fabs(x);
    if (x < 1)
        return ((12 - 9 * b - 6 * c) * x * x * x + (-18 + 12 * b + 6 * c) * x * x + 6 - 2 * b) / 6;
    if (x < 2)
        return ((-b - 6 * c) * x * x * x + (6 * b + 30 * c) * x * x + (-12 * b - 48 * c) * x + 8 * b +
                24 * c) /
               6;
    return 0;
}

static double magic(double x)
{
    x = fabs(x);
    return x < 0.5 ? 0.75 - x * x : x < 1.5 ? (1.5 - x) * (1.5 - x) / 2 : 0;
}

static double magic_pair(double x, int distance)
{
    return magic(x - distance) + magic(x + distance);
}

static double kernel_at(const ResizeOptions *options, int shrinks, double x)
{
    switch (options->kernel == REF_STREAM && !shrinks ? REF_MKS2021 : options->kernel) {
    case REF_BOX:
        return x > -0.5 && x <= 0.5;
    case REF_BILINEAR:
        return fmax(1 - fabs(x), 0);
    case REF_BICUBIC:
        return mitchell_netravali(x, 0, options->param);
    case REF_MITCHELL:
        return mitchell_netravali(x, 1.0 / 3, 1.0 / 3);
    case REF_BSPLINE:
        return mitchell_netravali(x, 1, 0);
    case REF_LANCZOS2:
        return lanczos(x, 2);
    case REF_LANCZOS:
        return lanczos(x, 3);
    case REF_LANCZOS4:
        return lanczos(x, 4);
    case REF_MAGIC:
        return magic(x);
    case REF_MKS2013:
        return (6 * magic(x) - magic_pair(x, 1)) / 4;
    case REF_STREAM:
        return (218 * magic(x) - 61 * magic_pair(x, 1) + 24 * magic_pair(x, 2) - 8 * magic_pair(x, 3)) / 128;
    default:
        return (204 * magic(x) - 35 * magic_pair(x, 1) + 6 * magic_pair(x, 2) - magic_pair(x, 3)) / 144;
    }
}

/* Both parts are small multiples of 1/4, so sums and products are exact and ties stay ties. */
typedef struct Fraction {
    double num, den;
} Fraction;

/* One axis of one field, or of a progressive plane. */
typedef struct Axis {
    const ResizeOptions *options;
    int in, out; ///< the pictures' sizes
    Grid from, to;
    int is_luma; ///< neither side is subsampled
} Axis;

/* Where output sample j lies, counted in source samples. */
static Fraction source_position(const Axis *axis, int j)
{
    double luma = axis->to.origin + j * axis->to.step;
    Fraction at = { (2 * luma + 1) * axis->in - axis->out, 2.0 * axis->out };

    if (axis->options->align == REF_TOPLEFT)
        at = (Fraction){ luma * axis->in, axis->out };
    else if (axis->options->align == REF_CORNERS && axis->out > 1)
        at = (Fraction){ luma * (axis->in - 1), axis->out - 1 };
    else if (axis->options->align == REF_CORNERS)
        at = (Fraction){ axis->in == 1 ? luma : 0, 1 };
    return (Fraction){ at.num - axis->from.origin * at.den, at.den * axis->from.step };
}

static int is_copy(const Axis *axis)
{
    Fraction first = source_position(axis, 0), second = source_position(axis, 1);

    return axis->in * axis->to.step == axis->out * axis->from.step && fmod(first.num, first.den) == 0 &&
           second.num - first.num == first.den;
}

/* The weights of source samples first to last in one output sample. */
typedef struct Taps {
    double *weights; ///< one for each source sample
    int first, last;
} Taps;

static void take_nearest(const Axis *axis, Fraction at, Taps *taps)
{
    int floors = axis->options->align == REF_TOPLEFT && axis->is_luma;
    int nearest = (int)floor((at.num + (floors ? 0 : at.den / 2)) / at.den);

    taps->first = taps->last = av_clip(nearest, 0, axis->from.count - 1);
    taps->weights[taps->first] = 1;
}

/* Returns 0 if the weights are missing, or cancel so far that normalising would magnify them. */
static int take_kernel(const Axis *axis, Fraction at, int drop_outside, Taps *taps)
{
    Fraction stretch = { axis->in * axis->to.step, axis->out * axis->from.step };
    int shrinks = stretch.num > stretch.den, end = axis->from.count - 1, low, high;
    double sum = 0, magnitude = 0;

    if (!axis->options->antialias || stretch.num < stretch.den)
        stretch = (Fraction){ 1, 1 };
    low = (int)floor(at.num / at.den - LONGEST_REACH * stretch.num / stretch.den);
    high = (int)ceil(at.num / at.den + LONGEST_REACH * stretch.num / stretch.den);
    taps->first = av_clip(low, 0, end);
    taps->last = av_clip(high, 0, end);
    for (int i = taps->first; i <= taps->last; i++)
        taps->weights[i] = 0;

    for (int i = low; i <= high; i++) {
        double x = (i * at.den - at.num) * stretch.den / (at.den * stretch.num);
        double weight = drop_outside && (i < 0 || i > end) ? 0 : kernel_at(axis->options, shrinks, x);

        taps->weights[av_clip(i, 0, end)] += weight;
        sum += weight;
        magnitude += fabs(weight);
    }
    for (int i = taps->first; i <= taps->last; i++)
        taps->weights[i] /= sum;
    return sum > 1e-9 && magnitude <= 4 * sum;
}

static void weigh(const Axis *axis, int j, Taps *taps)
{
    Fraction at = source_position(axis, j);

    if (axis->options->kernel == REF_NEAREST || is_copy(axis))
        take_nearest(axis, at, taps);
    else if (!axis->options->renormalize || !take_kernel(axis, at, 1, taps))
        take_kernel(axis, at, 0, taps);
}

/* Lines are `along` apart on the axis, and their samples `across` apart. */
typedef struct Lines {
    double *samples;
    size_t along, across;
} Lines;

static void resample_axis(const Axis *axis, Lines from, Lines to, int length)
{
    Taps taps = { calloc(axis->from.count, sizeof(double)) };

    av_assert0(taps.weights);
    for (int j = 0; j < axis->to.count; j++) {
        weigh(axis, j, &taps);
        for (int k = 0; k < length; k++) {
            double sum = 0;

            for (int i = taps.first; i <= taps.last; i++)
                sum += taps.weights[i] * from.samples[i * from.along + k * from.across];
            to.samples[j * to.along + k * to.across] = sum;
        }
    }
    free(taps.weights);
}

static Grid field_grid(Grid grid, int first_row, int nb_fields)
{
    return (Grid){ .count = (grid.count - first_row + nb_fields - 1) / nb_fields,
                   .origin = grid.origin + first_row * grid.step,
                   .step = grid.step * nb_fields };
}

Plane reference_resample(const Resize *resize, const Plane *plane, const Plane *target)
{
    const Picture *source = resize->source, *output = resize->output;
    Plane narrowed = plane_alloc(target->x, plane->y), result = plane_alloc(target->x, target->y);
    int is_luma = plane->x.step <= 1 && target->x.step == 1;
    int nb_fields = source->interlaced ? 2 : 1;
    size_t width = target->x.count;
    Axis axis = { resize->options, source->width, output->width, plane->x, target->x, is_luma };

    resample_axis(&axis, (Lines){ plane->samples, 1, plane->x.count }, (Lines){ narrowed.samples, 1, width },
                  plane->y.count);

    axis.in = source->height;
    axis.out = output->height;
    axis.is_luma = plane->y.step <= 1 && target->y.step == 1;
    for (int field = 0; field < nb_fields && field < target->y.count; field++) {
        // The output's top field is the one that the rectangle's first luma row belongs to.
        int row = (field + source->planes[0].y.parity + plane->y.parity) % nb_fields;

        row = FFMIN(row, plane->y.count - 1);
        axis.from = field_grid(plane->y, row, nb_fields);
        axis.to = field_grid(target->y, field, nb_fields);
        resample_axis(&axis, (Lines){ narrowed.samples + row * width, nb_fields * width, 1 },
                      (Lines){ result.samples + field * width, nb_fields * width, 1 }, target->x.count);
    }
    plane_free(&narrowed);
    return result;
}

int reference_blends(const Resize *resize, const Plane *plane, const Plane *target)
{
    const Axis across = { resize->options, resize->source->width, resize->output->width, plane->x,
                          target->x };
    const Axis down = { resize->options, resize->source->height, resize->output->height, plane->y,
                        target->y };

    return resize->options->kernel != REF_NEAREST && !(is_copy(&across) && is_copy(&down));
}
