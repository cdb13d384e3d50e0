/*
 * Declares the lists of the filter's own links. resolve.c chooses the values.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/internal.h"

#include "libavfilter/sharpfin/filter/compat.h"
#include "libavfilter/sharpfin/filter/hdr.h"

#define LIST_OFFSET(name) offsetof(AVFilterFormatsConfig, name)

int ff_sharpfin_declare_input(AVFilterLink *inlink)
{
    AVFilterFormatsConfig *config = &inlink->outcfg;
    SharpfinSet accepted = ff_sharpfin_get_software_formats(false);
    AVFilterFormats *formats = nullptr;
    int ret = 0;

    ff_filter_link(inlink)->applies_cropping = 1;
    accepted.has[AV_PIX_FMT_CUDA] = true;
#if SHARPFIN_HAVE_FFMPEG_9_1
    accepted.has[AV_PIX_FMT_CUARRAY] = true; // so that settle_input() can give the reason
    if ((ret = ff_formats_ref(ff_all_chroma_locations(), &config->chroma_locations)) < 0)
        return ret;
#endif
    for (int format = 0; format < AV_PIX_FMT_NB && ret >= 0; format++)
        if (accepted.has[format])
            ret = ff_add_format(&formats, format);
    if (ret < 0 || (ret = ff_formats_ref(formats, &config->formats)) < 0 ||
        (ret = ff_formats_ref(ff_all_color_spaces(), &config->color_spaces)) < 0 ||
        (ret = ff_formats_ref(ff_all_alpha_modes(), &config->alpha_modes)) < 0)
        return ret;
    return ff_formats_ref(ff_all_color_ranges(), &config->color_ranges);
}

/** Moves value to the front of a list, if the list has it. With is_final, removes the other values. */
static bool prefer_value(AVFilterFormats *list, int value, bool is_final)
{
    for (unsigned i = 0; list && i < list->nb_formats; i++) {
        if (list->formats[i] == value) {
            FFSWAP(int, list->formats[0], list->formats[i]);
            list->nb_formats = is_final ? 1 : list->nb_formats;
            return true;
        }
    }
    return false;
}

/** Chooses among the formats that the input link still has, and describes its frames as far as it can. */
static int settle_input(AVFilterContext *ctx, SharpfinSource *source)
{
    SharpfinContext *s = ctx->priv;
    const AVFilterFormatsConfig *config = &ctx->inputs[0]->outcfg;
    const AVFilterFormats *ranges = config->color_ranges, *matrices = config->color_spaces;
    const enum AVPixelFormat expected = ff_link_get_sw_format(ctx->inputs[0]);
    const enum AVPixelFormat format = expected == AV_PIX_FMT_NONE ? AV_PIX_FMT_NV12 : expected;
    const bool is_software = prefer_value(config->formats, format, true);

    if (!is_software && !prefer_value(config->formats, AV_PIX_FMT_CUDA, true)) {
        av_log(ctx, AV_LOG_ERROR, "Input format %s is not supported. Use -hwaccel_output_format cuda.\n",
               av_get_pix_fmt_name(config->formats->formats[0]));
        return AVERROR(ENOSYS);
    }
    /* An untagged source offers no matrix, and then the one that its size implies. */
    s->implied_matrix = matrices->nb_formats == 2 && matrices->formats[0] == AVCOL_SPC_UNSPECIFIED
                            ? matrices->formats[1]
                            : AVCOL_SPC_UNSPECIFIED;
    *source = ff_sharpfin_guess_source(s, format, (SharpfinTags){ ranges->formats[0], matrices->formats[0] });
    source->is_cuda = !is_software;

    const enum AVPixelFormat uploaded = ff_link_get_uploaded_format(ctx->inputs[0]);
    source->is_uploaded = !is_software && uploaded != AV_PIX_FMT_NONE;
    source->uploaded_format = uploaded;
    return 0;
}

/**
 * Returns the values that suit all branches downstream. If there are none, or with any_branch, returns those
 * that suit at least one; libavfilter then converts for the others.
 */
static SharpfinSet get_accepted_values(const FFLinkDemand *demand, bool any_branch)
{
    SharpfinSet some, every;

    memcpy(some.has, demand->some, sizeof(some.has));
    memcpy(every.has, demand->every, sizeof(every.has));
    if (!any_branch)
        ff_sharpfin_narrow(&some, every);
    return some;
}

static SharpfinDemand get_demand(const AVFilterLink *outlink, bool any_branch)
{
    SharpfinDemand demand = {};
    FFLinkDemand list;

    ff_link_get_demand(outlink, LIST_OFFSET(formats), false, &list);
    demand.link_formats = get_accepted_values(&list, false);
    demand.link_formats.has[AV_PIX_FMT_CUDA] = list.every[AV_PIX_FMT_CUDA];
    for (int format = 0; any_branch && format < AV_PIX_FMT_NB; format++)
        demand.link_formats.has[format] |=
            list.some[format] && ff_sharpfin_is_native(format) && !list.every[AV_PIX_FMT_CUDA];
    demand.reaches_sink = list.reaches_sink;
    ff_link_get_demand(outlink, LIST_OFFSET(formats), true, &list);
    demand.formats = get_accepted_values(&list, any_branch);
    ff_link_get_demand(outlink, LIST_OFFSET(color_ranges), true, &list);
    demand.ranges = get_accepted_values(&list, any_branch);
    ff_link_get_demand(outlink, LIST_OFFSET(color_spaces), true, &list);
    demand.matrices = get_accepted_values(&list, any_branch);
    demand.is_joined = list.is_joined;
    demand.is_processed = list.is_processed;
    demand.is_filtered = list.is_filtered;
    demand.chroma_locations = ff_sharpfin_set_of(nullptr);
#if SHARPFIN_HAVE_FFMPEG_9_1
    ff_link_get_demand(outlink, LIST_OFFSET(chroma_locations), true, &list);
    demand.chroma_locations = get_accepted_values(&list, any_branch);
#endif
    return demand;
}

/**
 * Declares value for the output link: alone if is_final, and otherwise as the first of all. A final value is
 * also settled in the list that it will be merged with, for the other filters that declare in this round.
 */
static int declare_output(AVFilterLink *outlink, size_t list_offset, AVFilterFormats *(*get_all)(void),
                          int value, bool is_final)
{
    AVFilterFormats *list = is_final ? ff_make_formats_list_singleton(value) : get_all();

    prefer_value(list, value, is_final);
    if (is_final)
        prefer_value(FF_FIELD_AT(AVFilterFormats *, list_offset, outlink->outcfg), value, true);
    return ff_formats_ref(list, &FF_FIELD_AT(AVFilterFormats *, list_offset, outlink->incfg));
}

/** Negotiation takes all CUDA frames for YUV, and would pass on the matrix of an RGB input. */
static AVFilterFormats *get_yuv_matrices(void)
{
    AVFilterFormats *list = ff_all_color_spaces();

    if (prefer_value(list, AVCOL_SPC_RGB, false))
        list->formats[0] = list->formats[--list->nb_formats];
    return list;
}

static int declare_tags(AVFilterLink *outlink, const SharpfinSource *source)
{
    const SharpfinContext *s = outlink->src->priv;
    const SharpfinOptions *o = &s->options;
    const SharpfinTags tags = s->spec.link_tags;
    const bool is_yuv = ff_sharpfin_is_yuv(s->spec.format);
    /* Among joined inputs, one that has no reason for its tags leaves the choice to the others. */
    const bool yields = s->demand.is_joined && o->preset != SHARPFIN_PRESET_WEB && !source->is_hdr;
    int ret = 0;

#if SHARPFIN_HAVE_FFMPEG_9_1
    ret = declare_output(outlink, LIST_OFFSET(chroma_locations), ff_all_chroma_locations,
                         s->spec.chroma_location, is_yuv && s->spec.chroma_location);
#endif
    if (ret >= 0)
        ret = declare_output(outlink, LIST_OFFSET(color_ranges), ff_all_color_ranges, tags.range,
                             is_yuv && (!yields || o->out_range));
    if (ret >= 0)
        ret =
            declare_output(outlink, LIST_OFFSET(color_spaces),
                           is_yuv && tags.matrix != AVCOL_SPC_RGB ? get_yuv_matrices : ff_all_color_spaces,
                           tags.matrix, is_yuv && (!yields || o->out_color_matrix != AVCOL_SPC_UNSPECIFIED));
    return ret;
}

int ff_sharpfin_query_formats(const AVFilterContext *filter, AVFilterFormatsConfig **cfg_in,
                              AVFilterFormatsConfig **cfg_out)
{
    SharpfinContext *s = filter->priv;
    AVFilterLink *inlink = filter->inputs[0], *outlink = filter->outputs[0];
    SharpfinSource source;
    int ret = 0;

    if (!cfg_in[0]->formats) {
        if ((ret = ff_sharpfin_declare_input(inlink)) >= 0)
            ret = ff_formats_ref(cfg_in[0]->alpha_modes, &cfg_out[0]->alpha_modes);
        if (ret < 0)
            return ret;
    }
    /* The output is declared in a later round, when the input's lists are merged and decided. */
    if (inlink->incfg.formats != cfg_in[0]->formats || ff_link_is_pending(inlink))
        return AVERROR(EAGAIN);
    if ((ret = settle_input(inlink->dst, &source)) < 0)
        return ret;

    s->demand = get_demand(outlink, s->options.preset == SHARPFIN_PRESET_WEB);
    s->spec = ff_sharpfin_resolve_output(&s->options, &source, &s->demand);
    if ((ret = declare_tags(outlink, &source)) < 0)
        return ret;
    return declare_output(outlink, LIST_OFFSET(formats), nullptr,
                          s->spec.is_cuda ? AV_PIX_FMT_CUDA : s->spec.format, true);
}

enum AVPixelFormat ff_sharpfin_get_sw_format(const AVFilterContext *ctx)
{
    return ((const SharpfinContext *)ctx->priv)->spec.format;
}
