/*
 * The steps that take a picture into a network's kind of colour, and through the network.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavfilter/sharpfin/core/planner.h"

/** Whether the network's luma is already what the frame is to hold, but for its levels. */
static bool can_write_frame(const SharpfinPlanner *p, const SharpfinView *result, double peak,
                            const SharpfinDraft *frame)
{
    const SharpfinView *luma = &frame->views[0];

    if (p->request->network_planes > 1 || frame->signals.rgb || frame->stages[0] ||
        !ff_sharpfin_same_matrix(p->now.signals.matrix, frame->signals.matrix) ||
        ff_sharpfin_request_converts_color(p->request) || !ff_sharpfin_is_on_grid(p, result, luma))
        return false;
    /* A shader's kernel can only apply a gain, which must keep the peak a valid code. */
    return p->request->network_scale ||
           (result->levels.zero * luma->levels.span == luma->levels.zero * result->levels.span &&
            peak * luma->levels.span / result->levels.span <
                (1 << p->steps->planes[luma->plane].depth) - 0.5);
}

/** Returns the code of the result that the network takes as 1. */
static double add_pass(SharpfinPlanner *p, const SharpfinDraft *frame, int doubling, double peak)
{
    const int is_last = doubling == p->request->doublings - 1,
              depth = is_last ? ff_sharpfin_resampled_depth(p) : 16;
    const int scale = p->request->network_scale;
    SharpfinStep step = { SHARPFIN_STEP_NETWORK, .nb_fields = 1, .doubling = doubling };
    SharpfinJob *job = ff_sharpfin_add_job(&step);

    for (int i = 0; i < p->request->network_planes; i++) {
        SharpfinView *view = &p->now.views[i];
        const double gain =
            fmin(ldexp(1, depth - p->steps->planes[view->plane].depth), ((1 << depth) - 1) / peak);

        job->inputs[job->nb_inputs++].view = *view;
        view->levels = scale ? ff_sharpfin_levels(depth, 1, i && !p->now.signals.rgb)
                             : (SharpfinLevels){ view->levels.zero * gain, view->levels.span * gain };
        for (int axis = 0; axis < 2; axis++)
            view->grids[axis] = (SharpfinGrid){ 0, (scale ? scale : 2) * view->grids[axis].size, 1 };
        if (is_last && can_write_frame(p, view, peak * gain, frame))
            *view = frame->views[0];
        else
            ff_sharpfin_place_in_scratch(p, view, 1, 1, depth);
        job->outputs[i] = *view;
    }
    step.peaks[0] = peak;
    step.peaks[1] = peak * job->outputs->levels.span / job->inputs->view.levels.span;
    ff_sharpfin_add_step(p, &step);
    return step.peaks[1];
}

void ff_sharpfin_add_chroma_network(SharpfinPlanner *p)
{
    SharpfinView *chroma = &p->now.views[1];
    const SharpfinPlane *plane = &p->steps->planes[chroma->plane];
    const int depth = ff_sharpfin_resampled_depth(p), channels = plane->channels;
    const double peak = (1 << plane->depth) - 1, gain = ldexp(1, depth - plane->depth);
    SharpfinStep step = { SHARPFIN_STEP_NETWORK, .nb_fields = 1, .peaks = { peak, peak * gain } };
    SharpfinJob *job = ff_sharpfin_add_job(&step);

    for (int i = 0; i < 2; i++) {
        SharpfinView *view = &chroma[i];

        job->inputs[job->nb_inputs++].view = *view;
        view->levels = (SharpfinLevels){ view->levels.zero * gain, view->levels.span * gain };
        /* Whole samples are doubled, even one that a crop cuts in two. 4:2:2 gets twice luma's rows. */
        for (SharpfinGrid *grid = view->grids; grid < view->grids + 2; grid++)
            *grid = (SharpfinGrid){ grid->offset % grid->subsampling, 2 * grid->size / grid->subsampling, 1 };
    }
    for (int i = 0; i < 2; i += channels)
        ff_sharpfin_place_in_scratch(p, chroma + i, channels, channels, depth);
    job->inputs[job->nb_inputs++].view = p->now.views[0];
    job->outputs[0] = chroma[0];
    job->outputs[1] = chroma[1];
    ff_sharpfin_add_step(p, &step);
}

void ff_sharpfin_add_network(SharpfinPlanner *p, const SharpfinDraft *frame)
{
    const bool yuv = p->request->network_yuv, rgb = p->request->network_planes == 3 && !yuv;
    const bool converts = yuv || rgb != p->now.signals.rgb, bleeds = p->weighed;

    if (converts) {
        const SharpfinSignals signals = { rgb,
                                          yuv && !p->now.signals.rgb ? p->now.signals.matrix
                                                                     : AVCOL_SPC_BT470BG,
                                          p->now.signals.primaries };
        const int interleaves = !rgb && !bleeds && p->steps->planes[frame->views[1].plane].channels > 1;
        /* Sixteen bits, because the network amplifies the rounding of its input. */
        const SharpfinDraft model = ff_sharpfin_full_grid_scratch(p, signals, 16, 1 + interleaves);

        p->weighed = 0;
        ff_sharpfin_make(p, &model, SHARPFIN_COLOR_MASK);
    }
    /* The network sees no alpha, so it must not see the colour under it either. */
    if (bleeds)
        ff_sharpfin_bleed(p, converts || rgb ? SHARPFIN_COLOR_MASK : 1);

    double peak = (1 << p->steps->planes[p->now.views[0].plane].depth) - 1;
    for (int i = 0; i < p->request->doublings; i++)
        peak = add_pass(p, frame, i, peak);
}
