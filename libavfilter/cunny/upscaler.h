/*
 * The network as the filter uses it: how often it doubles a frame, and on which samples.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_UPSCALER_H
#define AVFILTER_CUNNY_UPSCALER_H

#include "libavfilter/cunny/gpu/doubler.h"
#include "libavfilter/cunny/gpu/executor.h"
#include "libavfilter/sharpfin/gpu/engine.h"

#define CUNNY_PASSES_AUTO (-1)

/** Center, left and topleft, numbered by the axes along which chroma lies on a luma sample. */
#define CUNNY_SITINGS 3

enum CunnyChroma : int {
    CUNNY_CHROMA_AUTO,
    CUNNY_CHROMA_NETWORK,
    CUNNY_CHROMA_KERNEL,
};

enum CunnySpace : int {
    CUNNY_SPACE_RGB,
    CUNNY_SPACE_YUV,
};

typedef struct CunnyRunner {
    CunnyModel model;
    CunnyDoubler doubler;
} CunnyRunner;

typedef struct CunnyUpscaler {
    /* The options; the rest starts as zeros. */
    char *model_name, *chroma_model_name;
    int passes; ///< of the network, or CUNNY_PASSES_AUTO
    enum CunnyChroma chroma;
    enum CunnySpace model_space;
    float strength;

    CunnyRunner main;
    CunnyExecutor executor;             ///< runs the main model if it is ONNX
    CunnyRunner chromas[CUNNY_SITINGS]; ///< a built-in model is loaded when a frame first needs it
    int logged_skips;                   ///< a bit for each reason
    bool has_logged_graph;
} CunnyUpscaler;

/** Load the models that the options name. Call ff_cunny_upscaler_free() even if this fails. */
int ff_cunny_upscaler_init(CunnyUpscaler *upscaler, void *log_ctx);
void ff_cunny_upscaler_free(CunnyUpscaler *upscaler);

/** Free what is on the device, which must be entered. */
void ff_cunny_upscaler_release(CunnyUpscaler *upscaler, const SharpfinDevice *device);

/** Fill in a request's network, and say once why if it is not to run. Fails if passes is too many for the
 * picture. */
int ff_cunny_choose_doublings(CunnyUpscaler *upscaler, SharpfinRequest *request, void *log_ctx);

SharpfinNetwork ff_cunny_network(CunnyUpscaler *upscaler);

#endif /* AVFILTER_CUNNY_UPSCALER_H */
