/*
 * Decides which steps a request takes, and in what order.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/light.h"
#include "libavfilter/sharpfin/core/planner.h"
#include "libavfilter/sharpfin/core/rounding.h"

#define ALL_COMPONENTS 15

/** Describes a frame's planes from first_plane on, and returns its components. size may be 0 if unknown. */
static SharpfinDraft frame_draft(SharpfinPlanner *p, const SharpfinPicture *picture, int first_plane,
                                 const int size[2])
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(picture->format);
    const int rgb = ff_sharpfin_is_rgb(picture->format);
    SharpfinDraft draft = { .signals = { rgb, picture->matrix, picture->primaries },
                            .views[SHARPFIN_ALPHA].plane = -1 };
    int siting[2] = { 0, 0 };

    av_assert0(desc->nb_components >= 3);
    /* In 256ths of the distance between two luma samples. */
    av_chroma_location_enum_to_pos(&siting[0], &siting[1], picture->siting);
    for (int i = 0; i < desc->nb_components; i++) {
        const AVComponentDescriptor *component = &desc->comp[i];
        const int bytes = component->depth > 8 ? 2 : 1;
        SharpfinPlane *plane = &p->steps->planes[first_plane + component->plane];
        SharpfinView *view = &draft.views[i];

        *plane = (SharpfinPlane){ {}, component->step / bytes, bytes, component->depth, component->shift };
        *view = (SharpfinView){
            ff_sharpfin_get_component_levels(picture, i),
            first_plane + component->plane,
            component->offset / bytes,
            (rgb ? "RGBA" : "YUVA")[i],
        };
        for (int axis = 0; axis < 2; axis++) {
            const int subsampling = ff_sharpfin_subsampling(picture->format, i, axis);

            view->grids[axis] = (SharpfinGrid){ axis ? picture->rect.y : picture->rect.x,
                                                axis ? picture->rect.h : picture->rect.w, subsampling,
                                                subsampling > 1 ? siting[axis] / 128 : 0 };
            plane->size[axis] = sharpfin_div_up(size[axis], subsampling);
        }
    }
    draft.views[SHARPFIN_CHROMA_ALPHA] = draft.views[SHARPFIN_ALPHA];
    return draft;
}

/** Only the description changes. Whichever step next reads the view writes it upright. */
static void turn_view(SharpfinView *view, const SharpfinTurn *turn)
{
    view->transposed = turn->transpose;
    if (turn->transpose)
        FFSWAP(SharpfinGrid, view->grids[0], view->grids[1]);
    for (int axis = 0; axis < 2; axis++) {
        SharpfinGrid *grid = &view->grids[axis];
        /* Mirrored within whole chroma samples of both fields. */
        const int end = FFALIGN(grid->offset + grid->size, 4);

        if (!(axis ? turn->vflip : turn->hflip))
            continue;
        view->mirrors[axis] = end / grid->subsampling;
        grid->offset = end - grid->offset - grid->size;
        grid->siting = 2 * (grid->subsampling - 1) - grid->siting;
    }
}

/** Adds an input that goes to one slot. */
static void add_channel(const SharpfinPlanner *p, const SharpfinStep *step, SharpfinJob *job, int slot,
                        const SharpfinView *from, double weight, int tap)
{
    double weights[4] = {};

    weights[slot] = weight;
    ff_sharpfin_set_walks(p, ff_sharpfin_add_input(job, from, weights), &job->outputs[slot], step->nb_fields,
                          tap);
}

/** Takes each plane through a step that keeps its samples' places, to the frame if given or else to upright
 * scratch. */
static void move_planes(SharpfinPlanner *p, enum SharpfinStepKind kind, const SharpfinDraft *frame)
{
    SharpfinStep step = { kind, .nb_fields = kind == SHARPFIN_STEP_DEINTERLACE ? 2 : 1 };
    SharpfinDraft moved = p->now;

    for (int i = 0; i < 4 && p->now.views[i].plane >= 0; i++) {
        const SharpfinView *from = &p->now.views[i];
        const SharpfinPlane *plane = &p->steps->planes[from->plane];
        const int shares_plane = i && from->plane == from[-1].plane;
        SharpfinView *to = &moved.views[i];

        *to = frame ? frame->views[i] : *from;
        if (!frame && shares_plane)
            ff_sharpfin_move_view(to, to[-1].plane);
        else if (!frame)
            ff_sharpfin_place_in_scratch(p, to, 1, plane->channels, plane->depth);
        to->channel = from->channel;

        SharpfinJob *job = shares_plane ? &step.jobs[step.nb_jobs - 1] : ff_sharpfin_add_job(&step);
        ff_sharpfin_set_output(job, to->channel, to);
        add_channel(p, &step, job, to->channel, from, 1, 0);
    }
    ff_sharpfin_add_step(p, &step);
    p->now = moved;
    p->now.views[SHARPFIN_CHROMA_ALPHA] = moved.views[SHARPFIN_ALPHA];
}

/** Debands the colors into the frame if it is given, or else into scratch that keeps fractions of a code. */
static void add_deband(SharpfinPlanner *p, const SharpfinDraft *frame)
{
    SharpfinStep step = { SHARPFIN_STEP_DEBAND, .nb_fields = p->nb_fields };
    const int depth = ff_sharpfin_resampled_depth(p);

    for (int first = 0, count; first < 3; first += count) {
        SharpfinView *from = &p->now.views[first], to[2];
        const SharpfinPlane *plane = &p->steps->planes[from->plane];
        const double gain = ldexp(1, depth - plane->depth);
        SharpfinJob *job = ff_sharpfin_add_job(&step);

        count = plane->channels == 2 ? 2 : 1;
        memcpy(to, frame ? &frame->views[first] : from, count * sizeof(*to));
        if (!frame) {
            for (int i = 0; i < count; i++)
                to[i].levels = (SharpfinLevels){ to[i].levels.zero * gain, to[i].levels.span * gain };
            ff_sharpfin_place_in_scratch(p, to, count, count, depth);
        }
        for (int i = 0; i < count; i++) {
            ff_sharpfin_set_output(job, i, &to[i]);
            add_channel(p, &step, job, i, &from[i], 1, 0);
            from[i] = to[i];
        }
        job->stages = frame && ff_sharpfin_request_dithers(p->request) ? SHARPFIN_STAGE_DITHER : 0;
    }
    ff_sharpfin_add_step(p, &step);
}

/** Interleaves count colours with the mean of the alpha that each sample covers, for the resample kernel to
 * weigh them. */
static void pair_with_alpha(SharpfinPlanner *p, SharpfinStep *step, int first, int count,
                            const SharpfinView *alpha)
{
    SharpfinView *colors = &p->now.views[first], paired[4];
    const int channels = 2 * count, last = channels - 1, depth = p->steps->planes[colors->plane].depth;
    const int across = colors->grids[0].subsampling / alpha->grids[0].subsampling;
    const int down = colors->grids[1].subsampling / alpha->grids[1].subsampling;
    SharpfinJob *job = ff_sharpfin_add_job(step);

    for (int i = 0; i < channels; i++)
        paired[i] = colors[FFMIN(i, count - 1)];
    paired[last].name = alpha->name;
    paired[last].levels = ff_sharpfin_levels(depth, 1, 0);
    ff_sharpfin_place_in_scratch(p, paired, channels, channels, depth);

    for (int i = 0; i < count; i++) {
        ff_sharpfin_set_output(job, i, &paired[i]);
        add_channel(p, step, job, i, &colors[i], 1, 0);
        colors[i] = paired[i];
    }
    ff_sharpfin_set_output(job, last, &paired[last]);
    for (int tap = 0; tap < across * down; tap++)
        add_channel(p, step, job, last, alpha, 1.0 / (across * down), across > 1 ? tap : 2 * tap);
    job->stages = SHARPFIN_STAGE_PAIR;
    job->bias[last] += 1 / 8.0; // so that a mean rounds half up
    p->now.views[first ? SHARPFIN_CHROMA_ALPHA : SHARPFIN_ALPHA] = paired[last];
}

/** Alpha in a plane of its own cannot weigh anything as it is. */
static void pair_colors(SharpfinPlanner *p, const SharpfinDraft *frame)
{
    const SharpfinView *views = p->now.views, alpha = views[SHARPFIN_ALPHA];
    const int chroma_meets_luma = (frame->views[1].grids[0].subsampling == 1 &&
                                   !ff_sharpfin_is_on_grid(p, &views[1], &frame->views[1])) ||
                                  !ff_sharpfin_same_matrix(frame->signals.matrix, p->now.signals.matrix);
    const int weighed = p->weighed;
    SharpfinStep step = { SHARPFIN_STEP_PIXEL, .nb_fields = p->nb_fields };

    if (!weighed || alpha.plane == views[0].plane)
        return;
    if (weighed & 1 && ff_sharpfin_blends(p, &views[0], &frame->views[0]))
        pair_with_alpha(p, &step, 0, 1, &alpha);
    if (chroma_meets_luma || ff_sharpfin_blends(p, &views[1], &frame->views[1]) ||
        frame->stages[1] & SHARPFIN_STAGE_FLATTEN)
        pair_with_alpha(p, &step, 1, 2, &alpha);
    ff_sharpfin_add_step(p, &step);
    if (!chroma_meets_luma)
        return;

    /* Luma's alpha reaches further than chroma's once both are resampled, and would show hidden chroma. */
    step = (SharpfinStep){ SHARPFIN_STEP_PIXEL, .nb_fields = p->nb_fields };
    ff_sharpfin_bleed(p, 1 << 1 | 1 << 2);
    pair_with_alpha(p, &step, 1, 2, &views[SHARPFIN_CHROMA_ALPHA]);
    ff_sharpfin_add_step(p, &step);
    p->weighed = weighed;
}

/** Puts the components in mask, which are whole planes, in scratch with room for overshoot, and without their
 * stages. */
static SharpfinDraft diverted(SharpfinPlanner *p, const SharpfinDraft *frame, int mask)
{
    SharpfinDraft draft = *frame;

    for (int i = 0; i < 4; i++) {
        const SharpfinView *real = &frame->views[i];
        SharpfinView *view = &draft.views[i];

        if (!(mask >> i & 1) || real->plane < 0)
            continue;
        if (i && real->plane == real[-1].plane)
            view->plane = view[-1].plane;
        else
            ff_sharpfin_place_in_scratch(p, view, 1, p->steps->planes[real->plane].channels, 16);
        view->channel = real->channel;
        view->levels =
            (SharpfinLevels){ view->name == 'U' || view->name == 'V' ? 1 << 15 : 3 << 13, 1 << 14 };
        draft.stages[i] = 0;
    }
    return draft;
}

static void convert_color(SharpfinPlanner *p, const SharpfinDraft *frame)
{
    int unfinished = 0;

    /* The colour step wants chroma on its own grid, and so as YUV. */
    if (p->now.signals.rgb && frame->views[1].grids[0].subsampling > 1) {
        const SharpfinDraft yuv = diverted(p, frame, SHARPFIN_COLOR_MASK);

        ff_sharpfin_make(p, &yuv, SHARPFIN_COLOR_MASK);
    }
    for (int i = 0; i < 3; i++)
        if (frame->stages[i] & ~SHARPFIN_STAGE_DITHER)
            unfinished |= frame->signals.rgb ? ALL_COMPONENTS : 1 << i;

    const SharpfinDraft target = diverted(p, frame, unfinished);
    ff_sharpfin_make_color(p, &target, ff_sharpfin_depth(p->request->dst.format));
}

/** The resample kernel premultiplies only bytes. In deeper planes, the color under zero alpha is replaced.
 */
static void replace_weighing(SharpfinPlanner *p, const SharpfinDraft *frame, bool sharpens)
{
    if (sharpens || p->request->doublings || ff_sharpfin_blends(p, &p->now.views[1], &frame->views[1]))
        ff_sharpfin_bleed(p, SHARPFIN_COLOR_MASK);
    p->weighed = 0;
}

static void set_stages(const SharpfinPlanner *p, SharpfinDraft *frame, int sharpens)
{
    const int keeps_alpha = frame->views[SHARPFIN_ALPHA].plane >= 0,
              has_alpha = p->now.views[SHARPFIN_ALPHA].plane >= 0;
    const int fills = p->weighed && keeps_alpha && frame->views[1].grids[0].subsampling > 1 &&
                      ff_sharpfin_blends(p, &p->now.views[1], &frame->views[1]);

    for (int i = 0; i < 4; i++) {
        const int has_light = !i || frame->signals.rgb;

        frame->stages[i] =
            (ff_sharpfin_request_dithers(p->request) ? SHARPFIN_STAGE_DITHER : 0) |
            (has_light && sharpens ? SHARPFIN_STAGE_SHARPEN | (p->weighed ? SHARPFIN_STAGE_WEIGH : 0) : 0) |
            (has_alpha && !keeps_alpha ? SHARPFIN_STAGE_FLATTEN : 0) |
            (fills && (i == 1 || i == 2) ? SHARPFIN_STAGE_FILL : 0);
    }
}

static void set_background(SharpfinPlanner *p, const SharpfinDraft *frame)
{
    const SharpfinRequest *request = p->request;
    const double alpha = request->background[3] / 255.0;
    const int is_grey =
        request->background[0] == request->background[1] && request->background[0] == request->background[2];
    SharpfinSignals signals = frame->signals;
    SharpfinMatrix matrix;
    double rgb[3];

    /* Grey is the same in every YUV matrix, even one that cannot be converted. */
    if (is_grey && signals.matrix != AVCOL_SPC_RGB)
        signals.matrix = AVCOL_SPC_BT709;
    if (p->error ||
        (p->error = ff_sharpfin_signal_matrix(&matrix, SHARPFIN_RGB_SIGNALS, signals, p->log_ctx)))
        return;
    ff_sharpfin_color_in(rgb, request->background, &request->dst);
    for (int i = 0; i < 9; i++)
        p->steps->background[i / 3] +=
            matrix.m[i / 3][i % 3] * rgb[i % 3] *
            (request->dst.premultiplied && frame->views[SHARPFIN_ALPHA].plane >= 0 ? alpha : 1);
    p->steps->background[SHARPFIN_ALPHA] = alpha;
}

static void add_bars(SharpfinPlanner *p)
{
    SharpfinStep *last = p->error ? NULL : &p->steps->steps[p->steps->nb_steps - 1];

    if (last && last->kind != SHARPFIN_STEP_NETWORK)
        last->paints_bars = 1;
    else
        ff_sharpfin_add_step(p, &(SharpfinStep){ SHARPFIN_STEP_PIXEL, .nb_fields = 1, .paints_bars = 1 });
}

int ff_sharpfin_steps_plan(SharpfinSteps *steps, const SharpfinRequest *request, int sharpens, void *log_ctx)
{
    const SharpfinPicture *src = &request->src, *dst = &request->dst;
    const int grows = dst->rect.w * dst->rect.h > src->rect.w * src->rect.h;
    SharpfinPlanner planner = { request, steps, log_ctx,
                                .nb_fields = request->fields == SHARPFIN_FIELDS_APART ? 2 : 1,
                                .linear = ff_sharpfin_is_linear(request) },
                    *p = &planner;

    *steps = (SharpfinSteps){ *request, .nb_planes = SHARPFIN_FIRST_SCRATCH_PLANE };
    p->now = frame_draft(p, src, 0, (int[2]){});
    SharpfinDraft frame =
        frame_draft(p, dst, SHARPFIN_FIRST_OUTPUT_PLANE, (int[2]){ request->width, request->height });
    const int keeps_alpha = ff_sharpfin_has_alpha(dst->format);

    memcpy(steps->outputs, frame.views, sizeof(steps->outputs));
    if (!keeps_alpha && !request->flattens)
        p->now.views[SHARPFIN_ALPHA].plane = p->now.views[SHARPFIN_CHROMA_ALPHA].plane = -1;
    if (p->now.views[SHARPFIN_ALPHA].plane >= 0 && !src->premultiplied)
        p->weighed = SHARPFIN_COLOR_MASK;

    const SharpfinDraft *direct = ff_sharpfin_request_keeps_samples(request) && !sharpens ? &frame : nullptr;
    if (request->fields > SHARPFIN_FIELDS_APART)
        move_planes(p, SHARPFIN_STEP_DEINTERLACE, request->debands ? nullptr : direct);
    if (request->debands)
        add_deband(p, frame.signals.rgb ? nullptr : direct);
    /* The network would spread colour that straight alpha hides. */
    if (request->network_chroma && !p->weighed)
        ff_sharpfin_add_chroma_network(p);
    for (int i = 0; i < FF_ARRAY_ELEMS(p->now.views); i++)
        if (p->now.views[i].plane >= 0)
            turn_view(&p->now.views[i], &request->turn);
    if (p->weighed && steps->planes[p->now.views[0].plane].depth > 8)
        replace_weighing(p, &frame, sharpens);
    set_stages(p, &frame, sharpens);
    /* Networks and the bands of fields need an upright source. */
    if (ff_sharpfin_request_turns(request) && (request->doublings || p->nb_fields > 1))
        move_planes(p, SHARPFIN_STEP_PIXEL, NULL);
    if (request->doublings) {
        ff_sharpfin_add_network(p, &frame);
    } else if (grows && p->now.signals.rgb && !frame.signals.rgb && !p->linear && !p->weighed) {
        /* Mixing commutes with resampling, and so goes on the side with fewer pixels. */
        const SharpfinDraft yuv = ff_sharpfin_full_grid_scratch(
            p, frame.signals, ff_sharpfin_resampled_depth(p), steps->planes[frame.views[1].plane].channels);

        ff_sharpfin_make(p, &yuv, SHARPFIN_COLOR_MASK);
    }
    pair_colors(p, &frame);
    if (ff_sharpfin_request_converts_color(request))
        convert_color(p, &frame);
    ff_sharpfin_make(p, &frame, keeps_alpha ? ALL_COMPONENTS : SHARPFIN_COLOR_MASK);

    if (ff_sharpfin_request_has_bars(request) || frame.stages[0] & SHARPFIN_STAGE_FLATTEN)
        set_background(p, &frame);
    if (ff_sharpfin_request_has_bars(request))
        add_bars(p);
    return p->error;
}

void ff_sharpfin_steps_free(SharpfinSteps *steps)
{
    av_freep(&steps->steps);
    steps->nb_steps = 0;
}
