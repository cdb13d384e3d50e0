/*
 * The state that all three filters have, and their callbacks.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_CONTEXT_H
#define AVFILTER_SHARPFIN_FILTER_CONTEXT_H

#include "libavfilter/avfilter.h"
#include "libavfilter/filters.h"
#include "libavfilter/sharpfin/core/profile.h"
#include "libavfilter/sharpfin/filter/repack.h"
#include "libavfilter/sharpfin/filter/resolve.h"
#include "libavfilter/sharpfin/gpu/engine.h"
#include "libavfilter/sharpfin/gpu/transfers.h"

/** A picture's size and sample aspect ratio. */
typedef struct SharpfinShape {
    int w, h;
    AVRational sar;
} SharpfinShape;

/** The first member of each filter's private context. */
typedef struct SharpfinContext {
    const AVClass *class;
    SharpfinOptions options;

    /* Set by the filter, before ff_sharpfin_init(). */
    int default_scale; ///< of the output's size, where the options give none
    /** NULL without a network. Fills in the request's doublings, and the network that does them. */
    int (*add_network)(AVFilterContext *ctx, SharpfinRequest *request, SharpfinNetwork *network);
    /** NULL without an overlay. Returns 1 if draw_overlay() has something to draw on the frame out. */
    int (*prepare_overlay)(AVFilterContext *ctx, const SharpfinRequest *request, const AVFrame *out);
    int (*draw_overlay)(AVFilterContext *ctx, const SharpfinAddresses *planes);
    /** May be NULL. Frees the filter's own device memory, with the device entered. */
    void (*release)(AVFilterContext *ctx);

    SharpfinDevice device;
    SharpfinEngine *engine;
    SharpfinTransfers transfers;

    /* negotiate.c; tags.c corrects the tags */
    enum AVColorSpace implied_matrix; ///< see SharpfinSource
    SharpfinDemand demand;
    SharpfinOutputSpec spec;
    bool saw_frame;

    /* link.c */
    enum AVPixelFormat out_format; ///< the working format, which the kernels write

    /* geometry.c */
    SharpfinShape sized_for; ///< the upright, cropped picture that the output's size was worked out for
    int sized_transposed;
    SharpfinShape cropped_from; ///< the upright picture that crop was worked out for
    SharpfinRect crop;          ///< what the crop options keep of it

    /* hdr.c: the last static HDR metadata, in nits, or 0 */
    double content_peak, mastering_peak;
    SharpfinProfile profile;

    /* repack.c */
    SharpfinRepacker repacker;

    /* frame.c */
    AVFrame *deferred; ///< an output whose download overlaps the work for the next input

    /* For av_log_once(). */
    int logged_matrix, logged_crop_fields, logged_dolby, logged_invalid_matrix, logged_sar;
} SharpfinContext;

static inline const AVFrameSideData *sharpfin_get_link_side_data(const AVFilterLink *link,
                                                                 enum AVFrameSideDataType type)
{
    return av_frame_side_data_get(link->side_data, link->nb_side_data, type);
}

static inline void sharpfin_remove_link_side_data(AVFilterLink *link, enum AVFrameSideDataType type)
{
    av_frame_side_data_remove(&link->side_data, &link->nb_side_data, type);
}

int ff_sharpfin_init(AVFilterContext *ctx);
void ff_sharpfin_uninit(AVFilterContext *ctx);

/** For a context whose filter lacks the common options: gives them their defaults. */
void ff_sharpfin_set_default_options(SharpfinContext *s);

/** Frees all that s holds. Its device must be entered, if it has one. */
void ff_sharpfin_free_context(SharpfinContext *s);

/** Fails with a message if the format, size or linesizes of an input frame are unsupported. */
int ff_sharpfin_check_frame(AVFilterContext *ctx, const AVFrame *frame);

/** Whether frame is a CUDA frame of a native format on the device of s. */
bool ff_sharpfin_is_readable_on_device(const SharpfinContext *s, const AVFrame *frame);

int ff_sharpfin_query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                              AVFilterFormatsConfig **cfg_out);
int ff_sharpfin_declare_input(AVFilterLink *inlink);
enum AVPixelFormat ff_sharpfin_get_sw_format(const AVFilterContext *ctx);
int ff_sharpfin_filter_frame(AVFilterLink *inlink, AVFrame *in);

extern const AVFilterPad ff_sharpfin_inputs[1], ff_sharpfin_outputs[1];

#endif /* AVFILTER_SHARPFIN_FILTER_CONTEXT_H */
