/*
 * What the files of the planner share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_PLANNER_H
#define AVFILTER_SHARPFIN_CORE_PLANNER_H

#include "libavfilter/sharpfin/core/steps.h"

/** A view of alpha for chroma's use. Once chroma has been weighed, it is the alpha that weighed it. */
#define SHARPFIN_CHROMA_ALPHA 4
#define SHARPFIN_COLOR_MASK   7

/** A picture on its way, whose components may lie anywhere and differ in size. */
typedef struct SharpfinDraft {
    SharpfinView views[5];
    SharpfinSignals signals;
    int stages[4]; ///< in a picture that is yet to be made, those that each component is to go through
} SharpfinDraft;

typedef struct SharpfinPlanner {
    const SharpfinRequest *request;
    SharpfinSteps *steps;
    void *log_ctx;
    int error; ///< the first; planning goes on to no effect

    SharpfinDraft now;
    int nb_fields;
    int linear;  ///< whether luma, or R, G and B, are still to be resampled in linear light
    int weighed; ///< mask of the components that straight alpha is still to weigh
} SharpfinPlanner;

/* jobs.c */

/** Makes a view a channel of another plane, which is upright, as every step writes it. */
void ff_sharpfin_move_view(SharpfinView *view, int plane);

/** Puts count views upright in a new plane of scratch, as its first channels. They keep all else. */
void ff_sharpfin_place_in_scratch(SharpfinPlanner *p, SharpfinView *views, int count, int channels,
                                  int depth);

/** The depth for scratch that is to be resampled. Half precision is much quicker, and enough for 8 bits. */
int ff_sharpfin_resampled_depth(const SharpfinPlanner *p);

/** Full-range scratch on the grid of the draft's luma. Chroma is interleaved if chroma_channels is 2. */
SharpfinDraft ff_sharpfin_full_grid_scratch(SharpfinPlanner *p, SharpfinSignals signals, int luma_depth,
                                            int chroma_channels);

/** Whether the samples of to can be read from from, with no resampling. */
bool ff_sharpfin_is_on_grid(const SharpfinPlanner *p, const SharpfinView *from, const SharpfinView *to);

/** Whether samples of to would be blends of several. If not, light and alpha make no difference. */
bool ff_sharpfin_blends(const SharpfinPlanner *p, const SharpfinView *from, const SharpfinView *to);

/** Adds a job with no inputs or outputs. */
SharpfinJob *ff_sharpfin_add_job(SharpfinStep *step);

/** Makes a view the output of a slot, whose signal starts at 0. */
void ff_sharpfin_set_output(SharpfinJob *job, int slot, const SharpfinView *view);

/** Adds an input whose signal, times each weight, is added to each slot's. */
SharpfinInput *ff_sharpfin_add_input(SharpfinJob *job, const SharpfinView *view, const double weights[4]);

/**
 * Sets where an input is read for the samples of to, whose grid it is on. If it is alpha and to is
 * subsampled, tap chooses among the samples that each covers, along x with bit 0 and y with bit 1.
 */
void ff_sharpfin_set_walks(const SharpfinPlanner *p, SharpfinInput *input, const SharpfinView *to,
                           int nb_fields, int tap);

/** Appends a step, unless it has nothing to do. */
void ff_sharpfin_add_step(SharpfinPlanner *p, const SharpfinStep *step);

/* convert.c */

/** Adds the steps that make some components of a picture from the draft, which then has them. */
void ff_sharpfin_make(SharpfinPlanner *p, const SharpfinDraft *target, int mask);

/** Gives the wholly transparent samples of some components the colour of the nearest visible ones. */
void ff_sharpfin_bleed(SharpfinPlanner *p, int mask);

/** ff_sharpfin_make() for the three colours, converting them through light. depth is that of the output
 * frame. */
void ff_sharpfin_make_color(SharpfinPlanner *p, const SharpfinDraft *target, int depth);

/* network.c */

/** Doubles U and V by a network that also reads luma. The draft is not yet turned. */
void ff_sharpfin_add_chroma_network(SharpfinPlanner *p);

/** Adds the request's doublings. The last writes into the frame if nothing else is to be done to luma. */
void ff_sharpfin_add_network(SharpfinPlanner *p, const SharpfinDraft *frame);

#endif /* AVFILTER_SHARPFIN_CORE_PLANNER_H */
