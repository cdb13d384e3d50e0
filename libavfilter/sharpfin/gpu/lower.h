/*
 * From steps to the arguments of launches. None of this needs a device.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_LOWER_H
#define AVFILTER_SHARPFIN_GPU_LOWER_H

#include "libavfilter/cuda/pixel/args.h"
#include "libavfilter/sharpfin/core/steps.h"
#include "libavfilter/sharpfin/gpu/band.h"
#include "libavfilter/sharpfin/gpu/card.h"

enum SharpfinModule {
    SHARPFIN_MODULE_YUV,
    SHARPFIN_MODULE_YUV_MATRIX,
    SHARPFIN_MODULE_YUV_LINEAR,
    SHARPFIN_MODULE_RGB,
    SHARPFIN_MODULE_RGBA,
    SHARPFIN_MODULE_YUV_PRECISE,
    SHARPFIN_MODULE_RGBA_PRECISE,
    SHARPFIN_MODULE_PLANE,
    SHARPFIN_MODULE_PIXEL,
    SHARPFIN_MODULE_DEINTERLACE,
    SHARPFIN_MODULE_DEBAND,
    SHARPFIN_MODULE_COLOR,
    SHARPFIN_MODULE_TONE_TABLE,
    SHARPFIN_MODULE_HISTOGRAM,
    SHARPFIN_MODULE_NB
};

/** A list of steps, with where its planes lie for one frame. */
typedef struct SharpfinBinding {
    const SharpfinSteps *steps;
    const SharpfinValues *values;
    const SharpfinCard *card;
    SharpfinBuffer buffers[SHARPFIN_MAX_PLANES];
} SharpfinBinding;

/* output.c */

/** The largest code of a plane, or 1 if it has floats. */
double ff_sharpfin_max_code(const SharpfinPlane *plane);

/** The bits of a word that are codes, or with floats all. */
unsigned ff_sharpfin_word_mask(const SharpfinPlane *plane);

/** What a job writes of the plane of one of its slots, from lead pixels before the picture on. */
SharpfinOutput ff_sharpfin_output(const SharpfinBinding *binding, const SharpfinJob *job, int slot, int lead);

/** The background color in a view of the output, as a fraction of its largest code. */
double ff_sharpfin_get_background(const SharpfinSteps *steps, const SharpfinView *view);

SharpfinPadding ff_sharpfin_get_padding(const SharpfinBinding *binding);

/* resample.c. Its launch takes long to plan, and so is kept. */

typedef struct SharpfinResampleLaunch {
    SharpfinResampleArgs args;
    SharpfinLaunch size;
    enum SharpfinModule module;
    int nb_jobs;
    struct {
        int step_job, source_plane;
    } origins[SHARPFIN_RESAMPLE_JOBS]; ///< of each job of args
} SharpfinResampleLaunch;

/** Appends to the tables, and fills in all but addresses. */
int ff_sharpfin_lower_resample(SharpfinResampleLaunch *launch, SharpfinTables *tables,
                               const SharpfinSteps *steps, const SharpfinStep *step, const SharpfinCard *card,
                               void *log_ctx);
void ff_sharpfin_bind_resample(SharpfinResampleLaunch *launch, const SharpfinBinding *binding,
                               const SharpfinStep *step);

/* pixel.c and color_step.c. Their launches are made anew for each frame. */

/** Fills in one job, and appends its inputs at *nb_inputs. Returns its bytes of shared memory. */
int ff_sharpfin_lower_pixel_job(SharpfinPixelJob *to, SharpfinPixelInput *inputs, int *nb_inputs,
                                const SharpfinBinding *binding, const SharpfinStep *step,
                                const SharpfinJob *job);

/** Adds the step's bars, if it has any, and returns the size of a launch whose jobs' blocks are counted. */
SharpfinLaunch ff_sharpfin_finish_pixel_launch(SharpfinPixelLaunch *launch, const SharpfinBinding *binding,
                                               const SharpfinStep *step);

/** Of any step but resampling and networks. */
enum SharpfinModule ff_sharpfin_pixel_module(const SharpfinStep *step, const SharpfinSteps *steps);

/** For a pixel, deinterlacing or debanding step. */
SharpfinLaunch ff_sharpfin_lower_pixel(SharpfinPixelArgs *args, const SharpfinBinding *binding,
                                       const SharpfinStep *step);

/** These three leave the addresses of the table and the histograms to the caller. */
SharpfinLaunch ff_sharpfin_lower_color(SharpfinColorArgs *args, const SharpfinBinding *binding,
                                       const SharpfinStep *step);
SharpfinLaunch ff_sharpfin_lower_tone_table(SharpfinToneArgs *args, const SharpfinRequest *request,
                                            const SharpfinValues *values);
SharpfinLaunch ff_sharpfin_lower_histogram(SharpfinHistogramArgs *args, const SharpfinColorArgs *color,
                                           const SharpfinToneArgs *tones);

/** Of the table of tone-mapped light, or 0 if the request needs none. */
size_t ff_sharpfin_tone_table_bytes(const SharpfinRequest *request);

#endif /* AVFILTER_SHARPFIN_GPU_LOWER_H */
