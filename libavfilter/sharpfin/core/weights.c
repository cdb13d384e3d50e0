/*
 * Resampling kernels, and the banded matrix of weights that each axis of a plane gets.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdint.h>

#include "libavutil/common.h"
#include "libavutil/mathematics.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/core/weights.h"

/* Past this gain, weights cut short by an edge would amplify noise and overflow half precision. */
#define MAX_RENORMALIZED_GAIN 4

typedef struct Kernel {
    double (*value)(const struct Kernel *kernel, double x);
    int reach; ///< in halves
    double parameters[4];
} Kernel;

static double box(const Kernel *kernel, double x)
{
    return x > -0.5 && x <= 0.5;
}

static double triangle(const Kernel *kernel, double x)
{
    return FFMAX(1 - fabs(x), 0);
}

/* Mitchell and Netravali's family. The parameters are B and C. */
static double cubic(const Kernel *kernel, double x)
{
    const double b = kernel->parameters[0], c = kernel->parameters[1];

    x = fabs(x);
    if (x < 1)
        return (((12 - 9 * b - 6 * c) * x - 18 + 12 * b + 6 * c) * x * x + 6 - 2 * b) / 6;
    if (x < 2)
        return ((((-b - 6 * c) * x + 6 * b + 30 * c) * x - 12 * b - 48 * c) * x + 8 * b + 24 * c) / 6;
    return 0;
}

static double sinc(double x)
{
    return x ? sin(M_PI * x) / (M_PI * x) : 1;
}

static double lanczos(const Kernel *kernel, double x)
{
    const double lobes = kernel->reach / 2.0;

    return fabs(x) < lobes ? sinc(x) * sinc(x / lobes) : 0;
}

/* Costella's Magic Kernel, convolved with a symmetric filter. The parameters are its taps from the centre. */
static double magic(const Kernel *kernel, double x)
{
    const int nearest = lrint(x);
    const double t = x - nearest;
    const double spline[3] = { (0.5 - t) * (0.5 - t) / 2, 0.75 - t * t, (0.5 + t) * (0.5 + t) / 2 };
    double sum = 0;

    for (int i = 0; i < 3; i++) {
        const int tap = abs(nearest + i - 1);
        if (tap < FF_ARRAY_ELEMS(kernel->parameters))
            sum += kernel->parameters[tap] * spline[i];
    }
    return sum;
}

// clang-format off
static const Kernel kernels[SHARPFIN_KERNEL_NB] = {
    [SHARPFIN_KERNEL_NEAREST]  = { box,      1 },
    [SHARPFIN_KERNEL_BOX]      = { box,      1 },
    [SHARPFIN_KERNEL_BILINEAR] = { triangle, 2 },
    [SHARPFIN_KERNEL_BICUBIC]  = { cubic,    4 },
    [SHARPFIN_KERNEL_MITCHELL] = { cubic,    4, { 1 / 3.0, 1 / 3.0 } },
    [SHARPFIN_KERNEL_BSPLINE]  = { cubic,    4, { 1, 0 } },
    [SHARPFIN_KERNEL_LANCZOS2] = { lanczos,  4 },
    [SHARPFIN_KERNEL_LANCZOS]  = { lanczos,  6 },
    [SHARPFIN_KERNEL_LANCZOS4] = { lanczos,  8 },
    [SHARPFIN_KERNEL_MAGIC]    = { magic,    3, { 1 } },
    [SHARPFIN_KERNEL_MKS2013]  = { magic,    5, { 6 / 4.0, -1 / 4.0 } },
    [SHARPFIN_KERNEL_MKS2021]  = { magic,    9, { 204 / 144.0, -35 / 144.0, 6 / 144.0, -1 / 144.0 } },
    [SHARPFIN_KERNEL_STREAM]   = { magic,    9, { 218 / 128.0, -61 / 128.0, 24 / 128.0, -8 / 128.0 } },
};
// clang-format on

double ff_sharpfin_kernel_value(const SharpfinResampling *resampling, double x)
{
    Kernel kernel = kernels[resampling->kernel];

    if (resampling->kernel == SHARPFIN_KERNEL_BICUBIC)
        kernel.parameters[1] = resampling->param;
    return kernel.value(&kernel, x);
}

static int64_t floor_div(int64_t a, int64_t b)
{
    return av_rescale_rnd(a, 1, b, AV_ROUND_DOWN);
}

/** Output j lies at input (start + j * step) / unit. Integers, so that ties fall the same way everywhere. */
typedef struct Positions {
    int64_t start, step, unit;
} Positions;

static Positions plane_positions(const SharpfinAxis *axis, int align)
{
    const SharpfinGrid *in = &axis->in, *out = &axis->out;
    /* Output luma position l is source luma position (l * rise + intercept / 2) / run. */
    int64_t rise = in->size, run = out->size, intercept = 0;

    if (align == SHARPFIN_ALIGN_CENTER) {
        intercept = rise - run;
    } else if (align == SHARPFIN_ALIGN_CORNERS && in->size != out->size) {
        rise = out->size > 1 ? in->size - 1 : 0;
        run = FFMAX(out->size - 1, 1);
    }
    return (Positions){
        .start = out->siting * rise + intercept + (2 * in->offset - in->siting) * run,
        .step = 2 * rise * out->subsampling,
        .unit = 2 * run * in->subsampling,
    };
}

bool ff_sharpfin_axis_is_copy(const SharpfinAxis *axis, const SharpfinResampling *resampling)
{
    const Positions p = plane_positions(axis, resampling->align);

    if (axis->in.size * axis->out.subsampling != axis->out.size * axis->in.subsampling || p.step != p.unit)
        return 0;
    /* Each field must also land on rows of the field that it comes from. */
    const int64_t shift = p.start - axis->in.offset * p.unit, period = p.unit * axis->nb_fields;
    return floor_div(shift, period) * period == shift;
}

int ff_sharpfin_axis_first(const SharpfinAxis *axis, const SharpfinResampling *resampling)
{
    const Positions p = plane_positions(axis, resampling->align);

    return (int)(p.start / p.unit);
}

static int alloc_taps(SharpfinTaps *taps, int nb_outputs, int stride)
{
    *taps = (SharpfinTaps){ .nb_outputs = nb_outputs, .step = 1, .stride = stride };
    taps->first = av_calloc(nb_outputs, sizeof(*taps->first));
    taps->count = av_calloc(nb_outputs, sizeof(*taps->count));
    taps->weights = av_calloc(nb_outputs, stride * sizeof(*taps->weights));
    return taps->first && taps->count && taps->weights ? 0 : AVERROR(ENOMEM);
}

void ff_sharpfin_taps_free(SharpfinTaps *taps)
{
    av_freep(&taps->first);
    av_freep(&taps->count);
    av_freep(&taps->weights);
}

/** Gives an output the weights of inputs first to last, of which only low to high exist. */
static void set_output(SharpfinTaps *taps, int output, const double *weights, int first, int last, int low,
                       int high, int edge)
{
    double *kept = taps->weights + (size_t)output * taps->stride;
    double sum = 0, inside = 0, inside_magnitude = 0;

    for (int n = first; n <= last; n++) {
        sum += weights[n - first];
        if (n >= low && n <= high) {
            inside += weights[n - first];
            inside_magnitude += fabs(weights[n - first]);
        }
    }
    const int drops = edge == SHARPFIN_EDGE_RENORMALIZE && inside > 1e-9 &&
                      inside_magnitude <= MAX_RENORMALIZED_GAIN * inside;

    taps->first[output] = av_clip(first, low, high);
    taps->count[output] = av_clip(last, low, high) - taps->first[output] + 1;
    for (int n = first; n <= last; n++)
        if (!drops || (n >= low && n <= high))
            kept[av_clip(n, low, high) - taps->first[output]] += weights[n - first] / (drops ? inside : sum);
}

static SharpfinResampling resampling_of_axis(const SharpfinAxis *axis, const SharpfinResampling *resampling)
{
    const int shrinks = axis->in.size * axis->out.subsampling > axis->out.size * axis->in.subsampling;
    SharpfinResampling used = *resampling;

    if (used.kernel == SHARPFIN_KERNEL_NEAREST || ff_sharpfin_axis_is_copy(axis, resampling))
        return (SharpfinResampling){ SHARPFIN_KERNEL_NEAREST };
    /* stream allows for a player's enlargement, which follows only a shrink. */
    if (used.kernel == SHARPFIN_KERNEL_STREAM && !shrinks)
        used.kernel = SHARPFIN_KERNEL_MKS2021;
    return used;
}

int ff_sharpfin_resize_taps(SharpfinTaps *taps, const SharpfinAxis *axis,
                            const SharpfinResampling *resampling)
{
    const SharpfinGrid *in = &axis->in, *out = &axis->out;
    const SharpfinResampling used = resampling_of_axis(axis, resampling);
    const Kernel *kernel = &kernels[used.kernel];
    const int nb_fields = axis->nb_fields, plane_size = sharpfin_div_up(out->size, out->subsampling);
    int low = in->offset / in->subsampling, high = (in->offset + in->size - 1) / in->subsampling;
    /* An odd crop swaps the fields. A plane with one row lends it to both. */
    const int parity = (low == high ? low : axis->field + in->offset) % nb_fields;
    Positions p = plane_positions(axis, resampling->align);

    low = sharpfin_div_up(low - parity, nb_fields);
    high = (high - parity) / nb_fields;
    p.start += axis->field * p.step - parity * p.unit;
    p.step *= nb_fields;
    p.unit *= nb_fields;
    /* Here alone the position is rounded down, as PyTorch's "nearest" does. */
    if (resampling->kernel == SHARPFIN_KERNEL_NEAREST && resampling->align == SHARPFIN_ALIGN_TOPLEFT &&
        in->subsampling == 1 && out->subsampling == 1)
        p.start -= p.unit / 2;

    /* The kernel is stretched by stretch.num / stretch.den. */
    AVRational stretch = { in->size * out->subsampling, out->size * in->subsampling };
    if (!used.antialias || stretch.num < stretch.den)
        stretch = (AVRational){ 1, 1 };
    p = (Positions){ p.start * 2 * stretch.den, p.step * 2 * stretch.den, p.unit * 2 * stretch.den };
    const int64_t width = p.unit / stretch.den * stretch.num, reach = width / 2 * kernel->reach;
    const int nb_taps = (int)floor_div(2 * reach, p.unit) + 1, end = axis->mirror - 1;

    int ret = alloc_taps(taps, axis->lead + sharpfin_div_up(plane_size - axis->field, nb_fields), nb_taps);
    double *weights = av_calloc(nb_taps, sizeof(*weights));
    if (ret < 0 || !weights) {
        av_free(weights);
        return AVERROR(ENOMEM);
    }
    taps->input_parity = parity;
    taps->step = (double)(axis->mirror ? -p.step : p.step) / (double)p.unit;

    for (int j = 0; j < taps->nb_outputs; j++) {
        const int64_t centre = p.start + (j - axis->lead) * p.step;
        const int first = (int)floor_div(centre - reach, p.unit) + 1;
        /* Only the box is not zero at its reach. */
        const int last = (int)floor_div(centre + reach - (kernel->value != box), p.unit);

        for (int n = first; n <= last; n++)
            weights[axis->mirror ? last - n : n - first] =
                ff_sharpfin_kernel_value(&used, (double)(n * p.unit - centre) / (double)width);
        if (axis->mirror)
            set_output(taps, j, weights, end - last, end - first, end - high, end - low, resampling->edge);
        else
            set_output(taps, j, weights, first, last, low, high, resampling->edge);
    }
    av_free(weights);
    return 0;
}

int ff_sharpfin_blur_radius(double sigma)
{
    return (int)ceil(2 * sigma);
}

void ff_sharpfin_blur_weights(double *weights, double sigma)
{
    const int radius = ff_sharpfin_blur_radius(sigma);
    double sum = 0;

    for (int n = -radius; n <= radius; n++)
        sum += weights[abs(n)] = exp(-n * n / (2 * sigma * sigma));
    for (int n = 0; n <= radius; n++)
        weights[n] /= sum;
}
