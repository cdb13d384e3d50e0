/*
 * A request as a short list of steps, each of which reads some planes and writes others.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_STEPS_H
#define AVFILTER_SHARPFIN_CORE_STEPS_H

#include "libavutil/bprint.h"

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/core/request.h"

#define SHARPFIN_MAX_PLANES 64
#define SHARPFIN_MAX_JOBS \
    9 ///< R, G, B and alpha, each to the grids of luma and chroma, and alpha to the frame
#define SHARPFIN_MAX_INPUTS 6 ///< U, V and the four samples of alpha that they cover

/** A list's planes are four of the input frame, four of the output frame, and then scratch. */
enum {
    SHARPFIN_FIRST_OUTPUT_PLANE = 4,
    SHARPFIN_FIRST_SCRATCH_PLANE = 8,
};

typedef struct SharpfinPlane {
    int size[2]; ///< in pixels; known only for scratch and the output
    int channels;
    int bytes;        ///< of a sample; with four it is a float
    int depth, shift; ///< of a code in its sample
} SharpfinPlane;

/** One component of a picture, as a channel of a plane. It is described upright, however it is stored. */
typedef struct SharpfinView {
    SharpfinLevels levels;
    int plane; ///< or -1 for none
    int channel;
    char name; ///< one of YUV, RGB and A
    SharpfinGrid grids[2];
    int transposed; ///< x goes down the plane
    int mirrors[2]; ///< if not 0, sample n of an axis is stored at this less 1 + n
} SharpfinView;

/** Output n reads sample first + n * stride, clamped from low to high. */
typedef struct SharpfinWalk {
    int first, stride, low, high;
} SharpfinWalk;

typedef struct SharpfinInput {
    SharpfinView view;
    double gains[4]; ///< from its code to each slot's
    SharpfinWalk x,
        y[2]; ///< where it is not resampled: the stored samples that each output reads, y for each field
} SharpfinInput;

enum SharpfinStage {
    SHARPFIN_STAGE_LINEAR = 1 << 0, ///< resample in linear light
    SHARPFIN_STAGE_WEIGH = 1 << 1,  ///< resample or blur with alpha as a weight
    SHARPFIN_STAGE_MIX = 1 << 2,    ///< outputs are made from several components
    SHARPFIN_STAGE_SHARPEN = 1 << 3,
    SHARPFIN_STAGE_FLATTEN = 1 << 4, ///< lay over the background
    SHARPFIN_STAGE_FILL = 1 << 5,    ///< give nearly transparent chroma its neighbours' colour
    SHARPFIN_STAGE_BLEED = 1 << 6,   ///< the same for wholly transparent samples, from further away
    SHARPFIN_STAGE_DITHER = 1 << 7,
    SHARPFIN_STAGE_PAIR = 1 << 8, ///< only interleave colour with the mean of its alpha
};

/**
 * Makes one plane, or a few that share their inputs. Each output is a slot, and a plane's slots are in the
 * order of its channels. Before the stages, a slot's code is its bias plus the sum of each input's gain times
 * its code less its zero.
 */
typedef struct SharpfinJob {
    SharpfinInput inputs[SHARPFIN_MAX_INPUTS];
    int nb_inputs;
    SharpfinInput alpha; ///< for the stages that need it
    SharpfinView outputs[4];
    double bias[4];
    int stages; ///< SHARPFIN_STAGE_*
} SharpfinJob;

enum SharpfinStepKind {
    SHARPFIN_STEP_RESAMPLE, ///< each job's inputs are channels of one plane, or luma and a plane of U and V.
                            ///< Its outputs have the same levels
    SHARPFIN_STEP_PIXEL,
    SHARPFIN_STEP_DEINTERLACE,
    SHARPFIN_STEP_DEBAND,
    SHARPFIN_STEP_COLOR,   ///< one job, whose gains and bias make R'G'B', or for Dolby Vision codes / 2^depth
    SHARPFIN_STEP_NETWORK, ///< one job, a doubling, in which a signal of 1 is the peak code of each side.
                           ///< A doubling of U and V has luma as its third input
};

typedef struct SharpfinStep {
    enum SharpfinStepKind kind;
    SharpfinJob jobs[SHARPFIN_MAX_JOBS];
    int nb_jobs;
    int nb_fields;
    int precise; ///< resamples with operands split in two halves
    int paints_bars;
    int doubling;    ///< how many came before this one
    double peaks[2]; ///< of its input and output
} SharpfinStep;

typedef struct SharpfinSteps {
    SharpfinRequest request;
    SharpfinPlane planes[SHARPFIN_MAX_PLANES];
    int nb_planes;
    SharpfinStep *steps;
    int nb_steps;
    SharpfinView outputs[4]; ///< the output frame's components
    SharpfinMatrix from_rgb; ///< to their signals, where colour is converted
    double background[4];    ///< as their signals
} SharpfinSteps;

/** The list is to be freed whether or not this succeeds. Failures other than of memory are logged. */
int ff_sharpfin_steps_plan(SharpfinSteps *steps, const SharpfinRequest *request, int sharpens, void *log_ctx);
void ff_sharpfin_steps_free(SharpfinSteps *steps);

/** One line for each step. */
void ff_sharpfin_steps_describe(const SharpfinSteps *steps, AVBPrint *text);

/** The first of a view's samples along an upright axis, and how many it has. */
int ff_sharpfin_view_first(const SharpfinView *view, int axis);
int ff_sharpfin_view_count(const SharpfinView *view, int axis);

/** From one view to another along an upright axis. */
SharpfinAxis ff_sharpfin_view_axis(const SharpfinView *from, const SharpfinView *to, int axis, int nb_fields);

#endif /* AVFILTER_SHARPFIN_CORE_STEPS_H */
