/*
 * Gets from the draft to a wanted picture: a resample step brings samples onto its grids, and a pixel step
 * does the rest.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/common.h"
#include "libavutil/intmath.h"

#include "libavfilter/sharpfin/core/light.h"
#include "libavfilter/sharpfin/core/planner.h"

/* A picture in scratch has the same place within so many luma samples as in its frame, so both are aligned
 * alike. */
#define SCRATCH_PHASE 32
#define FLOAT_DEPTH   32

#define NEEDS_ALPHA \
    (SHARPFIN_STAGE_WEIGH | SHARPFIN_STAGE_FLATTEN | SHARPFIN_STAGE_FILL | SHARPFIN_STAGE_BLEED)

typedef struct Conversion {
    SharpfinPlanner *p;
    const SharpfinDraft *target;
    SharpfinMatrix matrix; ///< from the draft's signals to the target's
    SharpfinStep resample, pixel;
} Conversion;

static const SharpfinPlane *plane_of(const Conversion *c, const SharpfinView *view)
{
    return &c->p->steps->planes[view->plane];
}

static int components_in_plane(const SharpfinDraft *draft, int plane)
{
    int mask = 0;

    for (int i = 0; i < FF_ARRAY_ELEMS(draft->views); i++)
        mask |= (draft->views[i].plane == plane) << i;
    return mask;
}

static double weight_of(const Conversion *c, int to, int from)
{
    return to < 3 && from < 3 ? c->matrix.m[to][from] : to == from;
}

/** How the plane of a component would be resampled for the target's component to. */
static int resampling_stages(const Conversion *c, int from, int to)
{
    const SharpfinPlanner *p = c->p;
    const int neighbours = components_in_plane(&p->now, p->now.views[from].plane);
    const int makes_light = !to || to == SHARPFIN_ALPHA || c->target->signals.rgb;

    if (!ff_sharpfin_blends(p, &p->now.views[from], &c->target->views[to]))
        return 0;
    return (p->linear && neighbours & (p->now.signals.rgb ? SHARPFIN_COLOR_MASK : 1) && makes_light
                ? SHARPFIN_STAGE_LINEAR
                : 0) |
           (neighbours & p->weighed && neighbours > SHARPFIN_COLOR_MASK ? SHARPFIN_STAGE_WEIGH : 0);
}

/** Where a view's samples go when its plane is resampled to scratch. Whole codes leave room for overshoot. */
static SharpfinView resampled(const Conversion *c, SharpfinView view, const SharpfinView *to)
{
    const double gain = ldexp(1, 14 - plane_of(c, &view)->depth);

    if (!c->resample.precise)
        view.levels = (SharpfinLevels){ view.levels.zero * gain + (3 << 13), view.levels.span * gain };
    for (int axis = 0; axis < 2; axis++) {
        view.grids[axis] = to->grids[axis];
        view.grids[axis].offset %= SCRATCH_PHASE;
    }
    return view;
}

/** Adds the job that resamples a component to scratch, with all the others that share its plane. */
static const SharpfinJob *resample_to_scratch(Conversion *c, int from, const SharpfinView *to, int stages)
{
    const SharpfinDraft *now = &c->p->now;
    const int neighbours = components_in_plane(now, now->views[from].plane);
    const int channels = neighbours & SHARPFIN_COLOR_MASK ? plane_of(c, &now->views[from])->channels : 1;
    SharpfinJob *job = ff_sharpfin_add_job(&c->resample);
    SharpfinView first = resampled(c, now->views[from], to);

    job->stages = stages;
    ff_sharpfin_place_in_scratch(c->p, &first, 1, channels, c->resample.precise ? FLOAT_DEPTH : 16);
    for (int i = 0; i < FF_ARRAY_ELEMS(now->views); i++) {
        SharpfinView output = first;
        double weights[4] = {};

        output.channel = channels > 1 ? now->views[i].channel : 0;
        if (!(neighbours >> i & 1) || job->outputs[output.channel].plane >= 0)
            continue;
        output.name = now->views[i].name;
        output.levels = resampled(c, now->views[i], to).levels;
        weights[output.channel] = 1;
        ff_sharpfin_set_output(job, output.channel, &output);
        ff_sharpfin_add_input(job, &now->views[i], weights);
    }
    return job;
}

/** A view of the draft's component from on the grid of the target's component to, resampled if need be. */
static SharpfinView on_grid(Conversion *c, int from, int to)
{
    const SharpfinView *view = &c->p->now.views[from], *grid = &c->target->views[to];
    const int stages = resampling_stages(c, from, to);
    const SharpfinJob *job = NULL;

    if (ff_sharpfin_is_on_grid(c->p, view, grid))
        return *view;
    for (const SharpfinJob *made = c->resample.jobs; made < c->resample.jobs + c->resample.nb_jobs; made++)
        if (made->inputs->view.plane == view->plane && made->stages == stages &&
            made->outputs->plane >= SHARPFIN_FIRST_SCRATCH_PLANE &&
            ff_sharpfin_is_on_grid(c->p, made->outputs, grid))
            job = made;
    if (!job)
        job = resample_to_scratch(c, from, grid, stages);
    return job->outputs[plane_of(c, job->outputs)->channels > 1 ? view->channel : 0];
}

/** Packed RGB to subsampled YUV. Through scratch it would take nearly twice the instructions. */
static bool mixes_rgb_while_resampling(const Conversion *c, int component)
{
    const SharpfinView *from = c->p->now.views, *to = c->target->views;

    return c->p->now.signals.rgb && plane_of(c, from)->channels == 4 && to[1].grids[0].subsampling > 1 &&
           !ff_sharpfin_is_on_grid(c->p, from, &to[component]);
}

/** A change of matrix from semi-planar YUV, in FP16. Luma is then the sum of two resampled planes. */
static bool mixes_yuv_while_resampling(const Conversion *c)
{
    const SharpfinView *from = c->p->now.views;

    return !c->p->now.signals.rgb && !c->target->signals.rgb && weight_of(c, 0, 1) && !c->resample.precise &&
           from[1].plane == from[2].plane && plane_of(c, &from[1])->channels == 2 &&
           plane_of(c, &from[1])->bytes <= 2 && plane_of(c, from)->channels == 1 && !c->p->linear &&
           !ff_sharpfin_is_on_grid(c->p, &from[1], c->target->views);
}

/** Whether the resample kernel itself mixes a component from others. It does so for the common cases. */
static bool mixes_while_resampling(const Conversion *c, int component)
{
    return component < SHARPFIN_ALPHA && !resampling_stages(c, 0, component) &&
           (mixes_rgb_while_resampling(c, component) || mixes_yuv_while_resampling(c));
}

/** Whether a resample job alone can make a plane of the target, which holds the components in mask. */
static bool is_plain(const Conversion *c, int mask)
{
    const SharpfinDraft *now = &c->p->now, *target = c->target;
    const int first = ff_ctz(mask), channels = plane_of(c, &target->views[first])->channels;
    const SharpfinView *from = &now->views[first];

    if (from->plane < 0 || plane_of(c, from)->bytes > 2)
        return 0;
    if (mixes_while_resampling(c, first))
        return !(target->stages[first] & ~SHARPFIN_STAGE_DITHER);
    if ((channels > 1 && channels != plane_of(c, from)->channels) ||
        (resampling_stages(c, first, first) & SHARPFIN_STAGE_WEIGH && av_popcount(mask) < 4))
        return 0;
    for (int i = first; i < 4; i++) {
        if (!(mask >> i & 1))
            continue;
        if (now->views[i].plane != from->plane || target->stages[i] & ~SHARPFIN_STAGE_DITHER)
            return 0;
        for (int other = 0; other < 3; other++)
            if (weight_of(c, i, other) != (i == other))
                return 0;
    }
    return 1;
}

static void set_alpha(Conversion *c, SharpfinJob *job, int to)
{
    const int is_chroma = c->target->views[to].grids[0].subsampling > 1;

    job->alpha.view = on_grid(c, is_chroma ? SHARPFIN_CHROMA_ALPHA : SHARPFIN_ALPHA, to);
    ff_sharpfin_set_walks(c->p, &job->alpha, &c->target->views[to], c->p->nb_fields, 0);
}

/** The channels of one plane are in its order, and separate planes in that of their components. */
static int slot_of(const SharpfinDraft *target, int mask, int component)
{
    const int one_plane = target->views[ff_ctz(mask)].plane == target->views[av_log2(mask)].plane;

    return one_plane ? target->views[component].channel : component;
}

/** Adds the job that makes the components in mask, to the resample step if it is plain and else to the pixel
 * step. */
static void add_job(Conversion *c, int mask, int plain)
{
    const SharpfinDraft *target = c->target;
    const int first = ff_ctz(mask);
    SharpfinJob *job = ff_sharpfin_add_job(plain ? &c->resample : &c->pixel);

    job->stages =
        target->stages[first] | (plain && first != SHARPFIN_ALPHA ? resampling_stages(c, first, first) : 0);
    for (int i = first; i < 4; i++)
        if (mask >> i & 1)
            ff_sharpfin_set_output(job, slot_of(target, mask, i), &target->views[i]);
    for (int from = 0; from < 4; from++) {
        double weights[4] = {};
        int used = 0;

        for (int i = first; i < 4; i++)
            if (mask >> i & 1)
                used |= !!(weights[slot_of(target, mask, i)] = weight_of(c, i, from)) << i;
        if (used & ~(1 << from))
            job->stages |= SHARPFIN_STAGE_MIX;
        if (used && c->p->now.views[from].plane < 0) {
            job->bias[0] = job->outputs->levels.span; // a plane of opaque alpha
        } else if (used) {
            const SharpfinView view = plain ? c->p->now.views[from] : on_grid(c, from, first);

            ff_sharpfin_set_walks(c->p, ff_sharpfin_add_input(job, &view, weights), &target->views[first],
                                  c->p->nb_fields, 0);
        }
    }
    if (!plain && job->stages & NEEDS_ALPHA)
        set_alpha(c, job, first);
}

/** depth is the most of the planes to be made. */
static void begin(Conversion *c, SharpfinPlanner *p, const SharpfinDraft *target, int depth)
{
    *c = (Conversion){ p, target, .resample = { SHARPFIN_STEP_RESAMPLE, .nb_fields = p->nb_fields },
                       .pixel = { SHARPFIN_STEP_PIXEL, .nb_fields = p->nb_fields } };
    for (int i = 0; i < 3; i++)
        if (p->now.views[i].plane != target->views[i].plane)
            depth = FFMAX(depth, plane_of(c, &p->now.views[i])->depth);
    c->resample.precise =
        ff_sharpfin_needs_precision(p->request, depth, resampling_stages(c, 0, 0) & SHARPFIN_STAGE_LINEAR);
}

static SharpfinMatrix signal_matrix(SharpfinPlanner *p, SharpfinSignals from, SharpfinSignals to)
{
    SharpfinMatrix matrix = SHARPFIN_IDENTITY;

    if (!p->error)
        p->error = ff_sharpfin_signal_matrix(&matrix, from, to, p->log_ctx);
    return matrix;
}

static void finish(Conversion *c, int mask)
{
    SharpfinPlanner *p = c->p;

    ff_sharpfin_add_step(p, &c->resample);
    ff_sharpfin_add_step(p, &c->pixel);
    p->linear &= ff_sharpfin_is_on_grid(p, &p->now.views[0], &c->target->views[0]);
    p->weighed &= ~mask;
    p->now.signals = c->target->signals;
    for (int i = 0; i < 4; i++)
        if (mask >> i & 1)
            p->now.views[i] = c->target->views[i];
}

/** Separate planes that mix the same inputs are made together, so that those are read once. */
static bool makes_colors_together(const Conversion *c)
{
    const SharpfinDraft *target = c->target;

    if (target->signals.rgb) // the sharpener scales all three channels by one factor
        return target->views[0].plane != target->views[1].plane && target->stages[0] & SHARPFIN_STAGE_SHARPEN;
    return target->views[1].grids[0].subsampling == 1 && weight_of(c, 0, 1) &&
           !mixes_while_resampling(c, 0) && !(resampling_stages(c, 0, 0) & SHARPFIN_STAGE_LINEAR) &&
           target->stages[0] == target->stages[1];
}

void ff_sharpfin_make(SharpfinPlanner *p, const SharpfinDraft *target, int mask)
{
    int groups[4], nb_groups = 0, only_copies = 1, all_plain = 1;
    Conversion c;

    begin(&c, p, target, p->steps->planes[target->views[0].plane].depth);
    c.matrix = signal_matrix(p, p->now.signals, target->signals);
    for (int i = 0, left = mask; i < 4; i++) {
        if (!(left >> i & 1) || p->now.views[i].plane == target->views[i].plane)
            continue;
        const int group = !i && makes_colors_together(&c)
                              ? SHARPFIN_COLOR_MASK
                              : mask & components_in_plane(target, target->views[i].plane);

        /* The kernels make a packed pixel opaque if nothing is written to its alpha. */
        groups[nb_groups++] =
            group & 1 && p->now.views[SHARPFIN_ALPHA].plane < 0 ? group & SHARPFIN_COLOR_MASK : group;
        left &= ~group;
        all_plain &= is_plain(&c, groups[nb_groups - 1]);
        only_copies &= all_plain && !mixes_while_resampling(&c, i) &&
                       ff_sharpfin_is_on_grid(p, &p->now.views[i], &target->views[i]);
    }

    /* The pixel kernel copies faster, but not so much that it is worth a launch of its own. */
    for (int i = 0; i < nb_groups; i++) {
        const int first = ff_ctz(groups[i]);
        const int copies = ff_sharpfin_is_on_grid(p, &p->now.views[first], &target->views[first]);

        add_job(&c, groups[i], is_plain(&c, groups[i]) && (!copies || (all_plain && !only_copies)));
    }
    finish(&c, mask);
}

void ff_sharpfin_bleed(SharpfinPlanner *p, int mask)
{
    SharpfinDraft bled = p->now;

    for (int i = 0; i < 3; i++) {
        if (mask >> i & 1) {
            bled.stages[i] = SHARPFIN_STAGE_BLEED;
            ff_sharpfin_place_in_scratch(p, &bled.views[i], 1, 1,
                                         p->steps->planes[bled.views[i].plane].depth);
        }
    }
    ff_sharpfin_make(p, &bled, mask);
}

/**
 * What the color step's gains make from the draft's signals: R'G'B', L'M'S' from ICtCp, Cr, Y and Cb of a
 * constant-luminance matrix, or the source's own signals for Dolby Vision.
 */
static SharpfinMatrix get_color_input_matrix(SharpfinPlanner *p)
{
    const SharpfinPicture *src = &p->request->src;

    if (p->request->dolby)
        return signal_matrix(
            p, p->now.signals,
            (SharpfinSignals){ ff_sharpfin_is_rgb(src->format), src->matrix, src->primaries });
    if (!ff_sharpfin_request_decodes_matrix(p->request))
        return signal_matrix(p, p->now.signals, SHARPFIN_RGB_SIGNALS);
    return src->matrix == AVCOL_SPC_ICTCP ? ff_sharpfin_get_ictcp_matrix(src->transfer)
                                          : (SharpfinMatrix){ { { 0, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 } } };
}

static void add_color_inputs(Conversion *c, SharpfinJob *job)
{
    SharpfinPlanner *p = c->p;
    const SharpfinPicture *src = &p->request->src;
    const int dolby = p->request->dolby, depth = ff_sharpfin_depth(src->format);
    const bool has_differences =
        ff_sharpfin_request_decodes_matrix(p->request) && src->matrix != AVCOL_SPC_ICTCP;
    const SharpfinMatrix matrix = get_color_input_matrix(p);

    for (int i = 0; i < 3; i++) {
        const SharpfinLevels codes = ff_sharpfin_get_component_levels(src, i);
        const SharpfinView result = {
            .levels = dolby ? (SharpfinLevels){ codes.zero / (1 << depth), codes.span / (1 << depth) }
                            : (SharpfinLevels){ has_differences && i != 1 ? 0.5 : 0, 1 }
        };

        ff_sharpfin_set_output(job, i, &result);
    }
    for (int i = 0; i < 3; i++) {
        const int to = c->target->signals.rgb ? 0 : i;
        const SharpfinView view = on_grid(c, i, to);
        const double weights[4] = { matrix.m[0][i], matrix.m[1][i], matrix.m[2][i] };

        ff_sharpfin_set_walks(p, ff_sharpfin_add_input(job, &view, weights), &c->target->views[to],
                              p->nb_fields, 0);
    }
}

void ff_sharpfin_make_color(SharpfinPlanner *p, const SharpfinDraft *target, int depth)
{
    const int has_alpha = p->now.views[SHARPFIN_ALPHA].plane >= 0;
    const int mask =
        has_alpha && target->views[SHARPFIN_ALPHA].plane == target->views[0].plane ? 15 : SHARPFIN_COLOR_MASK;
    SharpfinView alphas[2] = { p->now.views[SHARPFIN_ALPHA], p->now.views[SHARPFIN_CHROMA_ALPHA] };
    Conversion c;

    begin(&c, p, target, depth);
    c.pixel.kind = SHARPFIN_STEP_COLOR;
    SharpfinJob *job = ff_sharpfin_add_job(&c.pixel);

    add_color_inputs(&c, job);
    p->steps->from_rgb = signal_matrix(p, SHARPFIN_RGB_SIGNALS, target->signals);
    for (int i = 0; i < 4; i++) {
        if (mask >> i & 1) {
            job->outputs[slot_of(target, mask, i)] = target->views[i];
            job->stages |= target->stages[i];
        }
    }
    if (mask >> SHARPFIN_ALPHA)
        set_alpha(&c, job, 0);
    /* Alpha is resampled now, with the colours that it weighs, for the steps that follow. */
    if (has_alpha) {
        alphas[0] = on_grid(&c, SHARPFIN_ALPHA, 0);
        if (target->views[1].grids[0].subsampling > 1)
            alphas[1] = on_grid(&c, SHARPFIN_CHROMA_ALPHA, 1);
    }
    memcpy(&p->now.views[SHARPFIN_ALPHA], alphas, sizeof(alphas));
    finish(&c, mask);
}
