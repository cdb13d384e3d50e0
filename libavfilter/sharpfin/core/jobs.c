/*
 * The pieces that steps are built from: planes of scratch, jobs and their inputs.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/light.h"
#include "libavfilter/sharpfin/core/planner.h"

/* Scratch has room for whole tiles of the kernels. */
#define SCRATCH_ALIGNMENT 16

int ff_sharpfin_view_first(const SharpfinView *view, int axis)
{
    return view->grids[axis].offset / view->grids[axis].subsampling;
}

int ff_sharpfin_view_count(const SharpfinView *view, int axis)
{
    const SharpfinGrid *grid = &view->grids[axis];

    return (grid->offset + grid->size - 1) / grid->subsampling + 1 - ff_sharpfin_view_first(view, axis);
}

SharpfinAxis ff_sharpfin_view_axis(const SharpfinView *from, const SharpfinView *to, int axis, int nb_fields)
{
    return (SharpfinAxis){ from->grids[axis], to->grids[axis], axis ? nb_fields : 1,
                           .mirror = from->mirrors[axis] };
}

void ff_sharpfin_move_view(SharpfinView *view, int plane)
{
    view->plane = plane;
    view->transposed = view->mirrors[0] = view->mirrors[1] = 0;
}

void ff_sharpfin_place_in_scratch(SharpfinPlanner *p, SharpfinView *views, int count, int channels, int depth)
{
    SharpfinSteps *steps = p->steps;
    SharpfinPlane *plane = &steps->planes[steps->nb_planes];

    av_assert0(steps->nb_planes < SHARPFIN_MAX_PLANES);
    *plane = (SharpfinPlane){ .channels = channels,
                              .bytes = depth > 16  ? 4
                                       : depth > 8 ? 2
                                                   : 1,
                              .depth = depth };
    for (int i = 0; i < count; i++) {
        ff_sharpfin_move_view(&views[i], steps->nb_planes);
        views[i].channel = i;
    }
    for (int axis = 0; axis < 2; axis++)
        plane->size[axis] = FFALIGN(ff_sharpfin_view_first(views, axis) + ff_sharpfin_view_count(views, axis),
                                    SCRATCH_ALIGNMENT);
    steps->nb_planes++;
}

int ff_sharpfin_resampled_depth(const SharpfinPlanner *p)
{
    const int shallow =
        ff_sharpfin_depth(p->request->dst.format) == 8 && ff_sharpfin_depth(p->request->src.format) <= 10;

    return shallow ? SHARPFIN_HALF_DEPTH : 16;
}

SharpfinDraft ff_sharpfin_full_grid_scratch(SharpfinPlanner *p, SharpfinSignals signals, int luma_depth,
                                            int chroma_channels)
{
    SharpfinDraft draft = { .signals = signals, .views[SHARPFIN_ALPHA].plane = -1 };
    const int depths[3] = { luma_depth, signals.rgb ? luma_depth : ff_sharpfin_resampled_depth(p),
                            signals.rgb ? luma_depth : ff_sharpfin_resampled_depth(p) };

    for (int i = 0; i < 3; i++) {
        draft.views[i] = p->now.views[0];
        draft.views[i].name = (signals.rgb ? "RGB" : "YUV")[i];
        draft.views[i].levels = ff_sharpfin_levels(depths[i], 1, i && !signals.rgb);
        draft.views[i].grids[0].offset = draft.views[i].grids[1].offset = 0;
    }
    for (int i = 0; i < 3; i += i ? chroma_channels : 1)
        ff_sharpfin_place_in_scratch(p, &draft.views[i], i ? chroma_channels : 1, i ? chroma_channels : 1,
                                     depths[i]);
    return draft;
}

bool ff_sharpfin_is_on_grid(const SharpfinPlanner *p, const SharpfinView *from, const SharpfinView *to)
{
    const SharpfinAxis x = ff_sharpfin_view_axis(from, to, 0, 1),
                       y = ff_sharpfin_view_axis(from, to, 1, p->nb_fields);
    const SharpfinResampling *resampling = &p->request->settings.resampling;

    return !memcmp(from->grids, to->grids, sizeof(from->grids)) ||
           (ff_sharpfin_axis_is_copy(&x, resampling) && ff_sharpfin_axis_is_copy(&y, resampling));
}

bool ff_sharpfin_blends(const SharpfinPlanner *p, const SharpfinView *from, const SharpfinView *to)
{
    return p->request->settings.resampling.kernel != SHARPFIN_KERNEL_NEAREST &&
           !ff_sharpfin_is_on_grid(p, from, to);
}

SharpfinJob *ff_sharpfin_add_job(SharpfinStep *step)
{
    SharpfinJob *job = &step->jobs[step->nb_jobs++];

    av_assert0(step->nb_jobs <= SHARPFIN_MAX_JOBS);
    job->alpha.view.plane = -1;
    for (int slot = 0; slot < 4; slot++)
        job->outputs[slot].plane = -1;
    return job;
}

void ff_sharpfin_set_output(SharpfinJob *job, int slot, const SharpfinView *view)
{
    job->outputs[slot] = *view;
    job->bias[slot] = view->levels.zero;
}

SharpfinInput *ff_sharpfin_add_input(SharpfinJob *job, const SharpfinView *view, const double weights[4])
{
    SharpfinInput *input = &job->inputs[job->nb_inputs++];

    av_assert0(job->nb_inputs <= SHARPFIN_MAX_INPUTS);
    input->view = *view;
    for (int slot = 0; slot < 4; slot++)
        input->gains[slot] = weights[slot] * job->outputs[slot].levels.span / view->levels.span;
    return input;
}

static SharpfinWalk walk_along(const SharpfinPlanner *p, const SharpfinView *from, const SharpfinView *to,
                               int axis, int nb_fields, int field, int tap)
{
    const SharpfinAxis geometry = ff_sharpfin_view_axis(from, to, axis, 1);
    const int low = ff_sharpfin_view_first(from, axis), high = low + ff_sharpfin_view_count(from, axis) - 1;
    const int output = ff_sharpfin_view_first(to, axis) + field, last = from->mirrors[axis] - 1;
    SharpfinWalk walk = { output, nb_fields, low, high };

    if (geometry.in.size == geometry.out.size && geometry.in.subsampling < geometry.out.subsampling) {
        walk.first = 2 * output - output % nb_fields + tap * nb_fields;
        walk.stride *= 2;
    } else if (memcmp(&geometry.in, &geometry.out, sizeof(geometry.in)) != 0) {
        walk.first = ff_sharpfin_axis_first(&geometry, &p->request->settings.resampling) + field;
    }
    /* Each field has its own edge, unless it has no rows. */
    if (nb_fields > 1) {
        walk.low = FFMIN(low + ((low ^ walk.first) & 1), high);
        walk.high = FFMAX(high - ((high ^ walk.first) & 1), low);
    }
    return last < 0 ? walk
                    : (SharpfinWalk){ last - walk.first, -walk.stride, last - walk.high, last - walk.low };
}

void ff_sharpfin_set_walks(const SharpfinPlanner *p, SharpfinInput *input, const SharpfinView *to,
                           int nb_fields, int tap)
{
    input->x = walk_along(p, &input->view, to, 0, 1, 0, tap & 1);
    for (int field = 0; field < nb_fields; field++)
        input->y[field] = walk_along(p, &input->view, to, 1, nb_fields, field, tap >> 1);
}

void ff_sharpfin_add_step(SharpfinPlanner *p, const SharpfinStep *step)
{
    SharpfinSteps *steps = p->steps;

    if ((step->nb_jobs || step->paints_bars) && !p->error &&
        !av_dynarray2_add((void **)&steps->steps, &steps->nb_steps, sizeof(*step), (const uint8_t *)step))
        p->error = AVERROR(ENOMEM);
}
