/*
 * The resizer in plain float64: the order of its work, and light.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/resize.h"

#include <math.h>

#include "libavutil/common.h"

#include "tests/reference/alpha.h"
#include "tests/reference/background.h"
#include "tests/reference/colour.h"
#include "tests/reference/sharpen.h"
#include "tests/reference/transfer.h"

static Plane normalised(const Picture *picture, int component)
{
    const Plane *codes = &picture->planes[component];
    Plane values = plane_alloc(codes->x, codes->y);
    Coding coding = coding_of(picture, component);

    for (size_t i = 0; i < plane_size(codes); i++)
        values.samples[i] = (codes->samples[i] - coding.zero) / coding.span;
    return values;
}

static int is_weighed(const Job *job, const Picture *source, const Plane *plane)
{
    return job->weighs && plane->x.step >= 1 && !source->is_bled;
}

/* Frees the values. */
static Plane resample_colour(const Resize *resize, const Job *job, Plane values, const Plane *target)
{
    const int weighs = is_weighed(job, resize->source, &values);
    Plane result = (weighs ? reference_resample_weighed : reference_resample)(resize, &values, target);

    plane_free(&values);
    return result;
}

static Plane resample_component(const Resize *resize, const Job *job, int component, const Plane *target,
                                int in_linear_light)
{
    const Picture *source = resize->source;
    Plane result = resample_colour(resize, job, normalised(source, component), target), light;

    if (!in_linear_light || (!source->is_rgb && component > 0))
        return result;

    light = normalised(source, component);
    for (size_t i = 0; i < plane_size(&light); i++)
        light.samples[i] = transfer_to_light(source->transfer, light.samples[i]);
    light = resample_colour(resize, job, light, target);
    for (size_t i = 0; i < plane_size(&light); i++) {
        double value = transfer_from_light(source->transfer, light.samples[i]);

        if (!resize->options->halo_guard || value > result.samples[i])
            result.samples[i] = value;
    }
    plane_free(&light);
    return result;
}

/* Where alpha nearly cancels, the quotient of weighing by it can be anything. */
static void clamp_to_codes(Plane *values, const Picture *source, int component)
{
    const Coding coding = coding_of(source, component);

    for (size_t i = 0; i < plane_size(values); i++)
        values->samples[i] = av_clipd(values->samples[i], -coding.zero / coding.span,
                                      ((1 << source->depth) - 1 - coding.zero) / coding.span);
}

/* Fill one plane of the output with values in this matrix. */
static void make_colour_plane(const Resize *resize, const Job *job, int component, enum AVColorSpace matrix)
{
    const Picture *source = resize->source;
    Plane *target = &resize->output->planes[component], parts[3] = { 0 };
    const int in_linear_light = job->is_linear && (matrix == AVCOL_SPC_RGB || component == 0);

    for (int c = 0; c < 3; c++) {
        if (source->matrix != matrix || c == component)
            parts[c] = resample_component(resize, job, c, target, in_linear_light);
        if (is_weighed(job, source, &source->planes[c]))
            clamp_to_codes(&parts[c], source, c);
    }
    for (int y = 0; y < target->y.count; y++) {
        for (int x = 0; x < target->x.count; x++) {
            double value[3], visibility = 1;

            for (int c = 0; c < 3; c++) {
                value[c] = parts[c].samples ? SAMPLE(&parts[c], x, y) : 0;
                visibility = fmin(visibility, VISIBILITY(&parts[c], x, y));
            }
            convert_matrix(value, source->matrix, matrix);
            SAMPLE(target, x, y) = value[component];
            plane_set_visibility(target, x, y, visibility);
        }
    }
    for (int c = 0; c < 3; c++)
        plane_free(&parts[c]);
}

static void make_colour(const Resize *resize, const Job *job)
{
    Picture *output = resize->output;
    const int is_subsampled = output->planes[1].x.step > 1;
    const int keeps_matrix = job->converts && !(resize->source->is_rgb && is_subsampled);
    const enum AVColorSpace matrix = keeps_matrix ? resize->source->matrix : output->matrix;

    for (int c = 0; c < 3; c++)
        make_colour_plane(resize, job, c, matrix);
    if (job->converts)
        reference_convert_colour(output, matrix, resize->source, job);
    for (int c = 0; c < 3; c++) {
        const Coding coding = coding_of(output, c);

        for (size_t i = 0; i < plane_size(&output->planes[c]); i++)
            output->planes[c].samples[i] = coding.zero + coding.span * output->planes[c].samples[i];
    }
}

Picture *reference_resize(Picture *source, const Job *job)
{
    Picture *output = job_alloc_output(job, job->inside.w, job->inside.h);
    const Resize resize = { source, output, &job->options };
    Plane *planes = output->planes, alpha[2] = { 0 }; // on the grids of luma and of chroma

    // On luma's grid, a visible pixel can lie between chroma samples that have no weight.
    if (!source->is_rgb && is_weighed(job, source, &source->planes[1]) &&
        (planes[1].x.step == 1 || (source->matrix != output->matrix && !job->converts)))
        for (int c = 1; c < 3; c++)
            reference_bleed(source, c);
    make_colour(&resize, job);
    for (int c = 0; c < 2 && source->nb_planes > ALPHA; c++)
        alpha[c] = reference_alpha_on(&resize, &planes[c]);
    if (job->weighs && !job->flattens && planes[1].x.step > 1 &&
        reference_blends(&resize, &source->planes[1], &planes[1]))
        for (int c = 1; c < 3; c++)
            reference_spread_chroma(&planes[c], &alpha[1], output->interlaced);
    if (job->options.sharpen > 0)
        reference_sharpen(output, job->weighs ? &alpha[0] : NULL, &job->options);
    for (int c = 0; c < 3 && job->flattens; c++)
        reference_flatten(output, c, &alpha[c > 0], job);
    for (size_t i = 0; i < plane_size(&planes[ALPHA]); i++)
        planes[ALPHA].samples[i] =
            coding_of(output, ALPHA).span * (alpha[0].samples ? alpha[0].samples[i] : 1);
    if (job->options.fit == REF_PAD)
        reference_add_bars(&output, job);
    picture_clamp(output);
    plane_free(&alpha[0]);
    plane_free(&alpha[1]);
    return output;
}
