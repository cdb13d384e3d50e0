/*
 * Steps in words, for the verbose log and for tests.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/macros.h"

#include "libavfilter/sharpfin/core/steps.h"

/** Names a view's plane, unless it is the one named last. */
static void describe_plane(AVBPrint *text, const SharpfinView *view, int *last)
{
    const int kind = FFMIN(view->plane / SHARPFIN_FIRST_OUTPUT_PLANE, 2);

    if (view->plane >= 0 && view->plane != *last) {
        av_bprintf(text, " %s%d", (const char *[]){ "in", "out", "tmp" }[kind],
                   view->plane - kind * SHARPFIN_FIRST_OUTPUT_PLANE);
        *last = view->plane;
    }
}

static void describe_job(AVBPrint *text, const SharpfinJob *job)
{
    static const char *const stages[] = { "linear", "premultiplied", "mixed",    "sharpened", "flattened",
                                          "filled", "bled",          "dithered", "paired" };
    const SharpfinView *first = &job->inputs->view;
    int last = -1;

    for (int slot = 0; slot < 4; slot++)
        av_bprint_chars(text, job->outputs[slot].name, job->outputs[slot].plane >= 0);
    av_bprintf(text, " %dx%d%s", ff_sharpfin_view_count(job->outputs, 0),
               ff_sharpfin_view_count(job->outputs, 1), job->nb_inputs ? " from" : "");
    for (int i = 0; i < job->nb_inputs; i++)
        describe_plane(text, &job->inputs[i].view, &last);
    describe_plane(text, &job->alpha.view, &last);
    av_bprintf(text, " to");
    for (int slot = 0; slot < 4; slot++)
        describe_plane(text, &job->outputs[slot], &last);

    if (first->transposed || first->mirrors[0] || first->mirrors[1])
        av_bprintf(text, ", rotated");
    for (int i = 0; i < FF_ARRAY_ELEMS(stages); i++)
        if (job->stages >> i & 1)
            av_bprintf(text, ", %s", stages[i]);
}

void ff_sharpfin_steps_describe(const SharpfinSteps *steps, AVBPrint *text)
{
    static const char *const kinds[] = { "resample", "pixel", "deinterlace", "deband", "color", "network" };
    static const char *const curves[] = { "", " by spline", " by bt2390" };

    for (const SharpfinStep *step = steps->steps; step < steps->steps + steps->nb_steps; step++) {
        const int color = step->kind == SHARPFIN_STEP_COLOR;

        av_bprintf(text, "%s%s%s%s%s:", kinds[step->kind], step->precise ? " precisely" : "",
                   color && steps->request.dolby ? " of Dolby Vision" : "",
                   curves[color ? steps->request.tone_curve : 0],
                   step->nb_fields > 1 && step->kind != SHARPFIN_STEP_DEINTERLACE ? " in fields" : "");
        for (int i = 0; i < step->nb_jobs; i++) {
            av_bprintf(text, i ? "; " : " ");
            describe_job(text, &step->jobs[i]);
        }
        av_bprintf(text, "%s\n", !step->paints_bars ? "" : step->nb_jobs ? "; padding" : " padding");
    }
}
