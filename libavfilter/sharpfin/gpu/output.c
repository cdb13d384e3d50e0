/*
 * How planes are described to the kernels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/common.h"

#include "libavfilter/sharpfin/gpu/lower.h"

double ff_sharpfin_max_code(const SharpfinPlane *plane)
{
    return plane->bytes == 4 ? 1 : (1 << plane->depth) - 1;
}

unsigned ff_sharpfin_word_mask(const SharpfinPlane *plane)
{
    return plane->bytes == 2 ? (((1U << plane->depth) - 1) << plane->shift) * 0x10001 : ~0U;
}

SharpfinOutput ff_sharpfin_output(const SharpfinBinding *binding, const SharpfinJob *job, int slot, int lead)
{
    static const unsigned pixels_of_samples[] = { 0x76543210, 0x33221100, 0x11110000 };
    const SharpfinView *view = &job->outputs[slot];
    const SharpfinPlane *plane = &binding->steps->planes[view->plane];
    const int dithers = job->stages & SHARPFIN_STAGE_DITHER && view->plane < SHARPFIN_FIRST_SCRATCH_PLANE;
    SharpfinBuffer buffer = binding->buffers[view->plane];

    buffer.data += (int64_t)ff_sharpfin_view_first(view, 1) * buffer.pitch +
                   (ff_sharpfin_view_first(view, 0) - lead) * plane->channels * plane->bytes;
    return (SharpfinOutput){
        .buffer = buffer,
        .width = (lead + ff_sharpfin_view_count(view, 0)) * plane->channels,
        .height = ff_sharpfin_view_count(view, 1),
        .bytes = plane->bytes,
        .shift = plane->shift,
        .max_code = (float)ff_sharpfin_max_code(plane),
        .opaque = plane->channels == 4 && job->outputs[3].plane < 0 ? 0xff000000 : 0,
        .dither_shift = dithers ? av_log2(plane->channels) : -1,
        .dither_columns =
            (pixels_of_samples[av_log2(plane->channels)] + (-lead & 7) * 0x11111111U) & 0x77777777,
    };
}

double ff_sharpfin_get_background(const SharpfinSteps *steps, const SharpfinView *view)
{
    int component = 0;

    while (steps->outputs[component].name != view->name)
        component++;
    return (view->levels.zero + view->levels.span * steps->background[component]) /
           ff_sharpfin_max_code(&steps->planes[view->plane]);
}

SharpfinPadding ff_sharpfin_get_padding(const SharpfinBinding *binding)
{
    const SharpfinSteps *steps = binding->steps;
    SharpfinPadding padding = {};

    for (const SharpfinView *view = steps->outputs; view < steps->outputs + 4 && view->plane >= 0; view++) {
        const SharpfinPlane *plane = &steps->planes[view->plane];
        const int index = view->plane - SHARPFIN_FIRST_OUTPUT_PLANE,
                  pixel_bytes = plane->channels * plane->bytes;
        const int left = ff_sharpfin_view_first(view, 0), top = ff_sharpfin_view_first(view, 1),
                  bits = 8 * plane->bytes;
        const unsigned sample =
            lrint(av_clipd(ff_sharpfin_get_background(steps, view), 0, 1) * ff_sharpfin_max_code(plane))
            << plane->shift;
        /* A channel that no component has is padding, and opaque. */
        unsigned pattern = padding.planes[index].width ? padding.planes[index].pattern : ~0U;

        for (int bit = view->channel * bits; bit < 32; bit += 8 * pixel_bytes)
            pattern = (pattern & ~(((1ULL << bits) - 1) << bit)) | sample << bit;
        padding.planes[index] = (SharpfinPaddedPlane){
            binding->buffers[view->plane],
            plane->size[0] * pixel_bytes,
            plane->size[1],
            left * pixel_bytes,
            (left + ff_sharpfin_view_count(view, 0)) * pixel_bytes,
            top,
            top + ff_sharpfin_view_count(view, 1),
            pattern,
        };
        padding.nb_planes = FFMAX(padding.nb_planes, index + 1);
    }
    return padding;
}
