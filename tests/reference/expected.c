/*
 * What a filter should make of a frame, and how closely.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/expected.h"

#include <math.h>

#include "libavutil/avassert.h"
#include "libavutil/avstring.h"
#include "libavutil/pixdesc.h"

#include "tests/reference/resize.h"
#include "tests/reference/source.h"
#include "tests/reference/upscale.h"

static Deviation network_bound(const Job *job, int is_noise)
{
    // A second pass magnifies the errors of the first, and so does a greater strength.
    static const double factors[2][3] = { { 1, 1, 3 }, { 1, 2, 6 } };
    const Deviation bound = accuracy_bound(is_noise ? PATH_NETWORK_ON_NOISE : PATH_NETWORK, job->output.depth,
                                           job->options.sharpen);

    return accuracy_scaled(bound, factors[is_noise][(job->passes > 1) + (job->options.strength > 1)]);
}

static Deviation resizer_bound(const Job *job, const AVFrame *input)
{
    const Path path = !job->is_linear                           ? PATH_GAMMA
                      : input->color_trc == AVCOL_TRC_SMPTE2084 ? PATH_LINEAR_PQ
                                                                : PATH_LINEAR;
    Deviation bound = accuracy_bound(path, job->output.depth, job->options.sharpen);

    // Where bright taps cancel to black, PQ magnifies float's rounding without limit.
    if (path == PATH_LINEAR_PQ && !job->options.halo_guard)
        bound.outliers = 0.001;
    return bound;
}

static Deviation bound_of(const Job *job, const AVFrame *input, int is_noise)
{
    const ResizeOptions *options = &job->options;
    const int depth = job->output.depth, input_depth = av_pix_fmt_desc_get(input->format)->comp[0].depth;
    Deviation bound = job->passes ? network_bound(job, is_noise) : resizer_bound(job, input);

    if (job->flattens)
        bound = accuracy_either(bound, accuracy_bound(PATH_BACKGROUND, depth, options->sharpen));
    if (job->converts)
        bound = accuracy_either(
            bound, accuracy_bound(job->maps_tones ? PATH_TONE : PATH_COLOUR, depth, options->sharpen));
    if (job->deinterlaces)
        bound = accuracy_deinterlaced(bound, ldexp(1 + options->sharpen, depth - input_depth));
    if (options->dither < 0 ? depth < input_depth : options->dither)
        bound = accuracy_dithered(bound);
    return bound;
}

/* The options of a filter, and whether it is cunny_cuda. */
static const char *options_of(const char *filter, int *is_cunny)
{
    const char *text;

    *is_cunny = av_strstart(filter, "cunny_cuda=", &text);
    av_assert0(*is_cunny || av_strstart(filter, "sharpfin_cuda=", &text));
    return text;
}

Deviation expected_bound_on_noise(const char *filter, const AVFrame *input)
{
    int is_cunny;
    const char *text = options_of(filter, &is_cunny);
    const Job job = reference_job(input, text, is_cunny);

    return bound_of(&job, input, 1);
}

Picture *expected_output(const char *filter, const AVFrame *input, Deviation *bound)
{
    int is_cunny;
    const char *text = options_of(filter, &is_cunny);
    const Job job = reference_job(input, text, is_cunny);
    Picture *source, *expected;

    *bound = bound_of(&job, input, 0);
    if (is_cunny)
        return reference_upscale(input, text);
    source = reference_source(input, &job);
    expected = reference_resize(source, &job);
    picture_free(&source);
    return expected;
}
