/*
 * One filter under test, with frames rotating through more memory than the L2 holds.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include <string.h>

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavutil/avstring.h"
#include "libavutil/hwcontext.h"
#include "libavutil/imgutils.h"
#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"

#include "bench/trial.h"
#include "tests/harness/picture.h"

/* The L2 does not evict strictly the oldest line, so a little more than its size is not enough. */
#define ROTATION_IN_L2S 4
#define MIN_FRAMES      2
#define MAX_FRAMES      4096

static int picture_bytes(const AVFrame *host)
{
    return av_image_get_buffer_size(host->format, host->width, host->height, 1);
}

static int add_frame(Trial *trial, const AVFrame *host)
{
    const int i = trial->nb_frames++;
    const AVFrame *first = trial->inputs[0];
    int ret;

    for (int n = 0; n < TRIAL_MAX_OUTPUTS; n++)
        if (!(trial->outputs[i][n] = av_frame_alloc()))
            return AVERROR(ENOMEM);
    if (!first)
        return frame_upload(&trial->inputs[0], host, trial->graph.pool, LAYOUT_POOL);

    if (!(trial->inputs[i] = av_frame_alloc()))
        return AVERROR(ENOMEM);
    if ((ret = av_hwframe_get_buffer(trial->graph.pool, trial->inputs[i], 0)) < 0 ||
        (ret = av_frame_copy_props(trial->inputs[i], first)) < 0)
        return ret;
    trial->inputs[i]->width = first->width;
    trial->inputs[i]->height = first->height;
    return stopwatch_copy(trial->watch, trial->inputs[i]->buf[0]->data, first->buf[0]->data,
                          first->buf[0]->size);
}

static int run_graph(Trial *trial, AVFrame *input, AVFrame **outputs)
{
    int ret = graph_filter_on_device(&trial->graph, input, outputs[0]);

    for (int n = 1; ret >= 0 && n < trial->outputs_per_input; n++) {
        av_frame_unref(outputs[n]);
        ret = av_buffersink_get_frame(trial->graph.sinks[0], outputs[n]);
    }
    return ret;
}

/* The graph gets the only reference, so that the frame is writable. Its output is a later input. */
static int run_graph_in_place(Trial *trial, AVFrame *frame)
{
    frame->pts = trial->next_pts++;
    const int ret = av_buffersrc_add_frame(trial->graph.source, frame);

    return ret < 0 ? ret : av_buffersink_get_frame(trial->graph.sinks[0], frame);
}

/* Drains the sink after the first input, so that no timed frame pays for a request that fails. */
static int count_outputs(Trial *trial)
{
    AVFrame *frame = av_frame_alloc();
    int ret;

    if (!frame)
        return AVERROR(ENOMEM);
    trial->outputs_per_input = 1;
    while ((ret = av_buffersink_get_frame(trial->graph.sinks[0], frame)) >= 0 &&
           ++trial->outputs_per_input <= TRIAL_MAX_OUTPUTS)
        av_frame_unref(frame);
    av_frame_free(&frame);
    if (ret < 0)
        return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
    fprintf(stderr, "The filter returns more than %d frames for one input frame\n", TRIAL_MAX_OUTPUTS);
    return AVERROR(EINVAL);
}

/* Each output is held for a whole turn: the pool would otherwise hand out the same one every time. */
static int filter_next(void *opaque)
{
    Trial *trial = opaque;
    const int i = trial->next % trial->nb_frames;
    AVFrame *input = trial->inputs[i], *output = trial->outputs[i][0];
    int ret;

    trial->next = i + 1;
    if (trial->logo_bytes)
        return run_graph_in_place(trial, input);
    av_frame_unref(output);
    if (trial->npp_pool) {
        ret = av_hwframe_get_buffer(trial->npp_pool, output, 0);
        return ret < 0 ? ret : npp_resize(&trial->npp, output, input);
    }
    if (!trial->copies)
        return run_graph(trial, input, trial->outputs[i]);
    if ((ret = av_hwframe_get_buffer(trial->graph.pool, output, 0)) < 0)
        return ret;
    return stopwatch_copy(trial->watch, output->buf[0]->data, input->buf[0]->data, trial->input_bytes);
}

int trial_filter_frame(Trial *trial)
{
    return filter_next(trial);
}

static int open_npp(Trial *trial, const Card *card, const char *size, const AVFrame *host)
{
    AVFrame shape = { .format = host->format };
    int ret;

    /* A pool's frames have even sides. */
    if (av_sscanf(size, "%d:%d", &shape.width, &shape.height) != 2 || (shape.width | shape.height) & 1) {
        fprintf(stderr, TRIAL_NPP " takes an even width and height, such as 1920:1080\n");
        return AVERROR(EINVAL);
    }
    ret = npp_open(&trial->npp, card, stopwatch_stream(trial->watch), host->format);
    return ret < 0 ? ret : pool_create(&trial->npp_pool, shared_device(), &shape, LAYOUT_POOL);
}

/** Links a new source of frames from pool, with the size and tags of host, to the pad `input`. */
static int add_source(AVFilterContext **source, const AVFilterInOut *input, AVBufferRef *pool,
                      const AVFrame *host)
{
    AVBufferSrcParameters *parameters = av_buffersrc_parameters_alloc();
    int ret = AVERROR(ENOMEM);

    *source = avfilter_graph_alloc_filter(input->filter_ctx->graph, avfilter_get_by_name("buffer"), "in");
    if (parameters && *source) {
        parameters->format = AV_PIX_FMT_CUDA;
        parameters->hw_frames_ctx = pool;
        parameters->width = host->width;
        parameters->height = host->height;
        parameters->color_space = host->colorspace;
        parameters->color_range = host->color_range;
        parameters->time_base = (AVRational){ 1, 25 };
        ret = av_buffersrc_parameters_set(*source, parameters);
    }
    av_free(parameters);
    if (ret < 0 || (ret = avfilter_init_str(*source, NULL)) < 0)
        return ret;
    return avfilter_link(*source, 0, input->filter_ctx, input->pad_idx);
}

/** As graph_open(), for a filter whose second input gets the one frame `logo`. */
static int open_overlay_graph(Graph *graph, const char *filter, const AVFrame *host, const AVFrame *logo)
{
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    AVFilterContext *logo_source;
    AVBufferRef *logo_pool = NULL;
    AVFrame *device_logo = NULL;
    int ret;

    if (!(graph->graph = avfilter_graph_alloc()))
        return AVERROR(ENOMEM);
    graph->graph->nb_threads = 1;
    ret = avfilter_graph_parse2(graph->graph, filter, &inputs, &outputs);
    if (ret >= 0 && !(outputs && inputs && inputs->next)) {
        fprintf(stderr, TRIAL_LOGO " needs a filter with two inputs and an output, not '%s'\n", filter);
        ret = AVERROR(EINVAL);
    }
    if (ret >= 0 && (ret = pool_create(&graph->pool, shared_device(), host, LAYOUT_POOL)) >= 0 &&
        (ret = pool_create(&logo_pool, shared_device(), logo, LAYOUT_POOL)) >= 0 &&
        (ret = add_source(&graph->source, inputs, graph->pool, host)) >= 0 &&
        (ret = add_source(&logo_source, inputs->next, logo_pool, logo)) >= 0 &&
        (ret = avfilter_graph_create_filter(graph->sinks, avfilter_get_by_name("buffersink"), "out", NULL,
                                            NULL, graph->graph)) >= 0 &&
        (ret = avfilter_link(outputs->filter_ctx, outputs->pad_idx, graph->sinks[0], 0)) >= 0 &&
        (ret = avfilter_graph_config(graph->graph, NULL)) >= 0 &&
        (ret = frame_upload(&device_logo, logo, logo_pool, LAYOUT_POOL)) >= 0 &&
        (ret = av_buffersrc_add_frame(logo_source, device_logo)) >= 0)
        ret = av_buffersrc_close(logo_source, 1, 0);
    av_frame_free(&device_logo);
    av_buffer_unref(&logo_pool);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    return ret;
}

/** argument is what follows TRIAL_LOGO. */
static int open_overlay(Trial *trial, const char *argument, const AVFrame *host)
{
    const char *comma = strchr(argument, ',');
    char format_name[32] = "";

    if (comma)
        av_strlcpy(format_name, argument, FFMIN(comma - argument + 1, sizeof(format_name)));
    if (!comma || av_get_pix_fmt(format_name) == AV_PIX_FMT_NONE) {
        fprintf(stderr,
                TRIAL_LOGO " takes a pixel format and a filter, such as rgba,sharpfin_overlay_cuda\n");
        return AVERROR(EINVAL);
    }
    AVFrame *logo =
        frame_generate("size=" TRIAL_LOGO_SIZE ":format=%s:pattern=photo:alpha=holes", format_name);

    logo->pts = 0;
    trial->logo_bytes =
        picture_bytes(logo) + 2 * av_image_get_buffer_size(host->format, logo->width, logo->height, 1);
    const int ret = open_overlay_graph(&trial->graph, comma + 1, host, logo);

    av_frame_free(&logo);
    return ret;
}

static int open_graph(Trial *trial, const char *filter, const AVFrame *host)
{
    const char *argument;

    if (av_strstart(filter, TRIAL_LOGO, &argument))
        return open_overlay(trial, argument, host);
    return graph_open(&trial->graph, trial->copies || trial->npp_pool ? "null" : filter, host);
}

int trial_open(Trial *trial, Stopwatch *watch, const Card *card, const char *filter, const AVFrame *host,
               AVFrame **result)
{
    const char *npp_size = NULL;
    size_t free_before, free_after;
    int ret;

    *trial = (Trial){
        .watch = watch,
        .copies = !strcmp(filter, TRIAL_COPY),
        .inputs = av_calloc(MAX_FRAMES, sizeof(AVFrame *)),
        .outputs = av_calloc(MAX_FRAMES, sizeof(*trial->outputs)),
        .input_bytes = picture_bytes(host),
    };
    if (!trial->inputs || !trial->outputs)
        return AVERROR(ENOMEM);

    if ((ret = stopwatch_free_memory(watch, &free_before)) < 0 ||
        (av_strstart(filter, TRIAL_NPP, &npp_size) && (ret = open_npp(trial, card, npp_size, host)) < 0) ||
        (ret = open_graph(trial, filter, host)) < 0 || (ret = add_frame(trial, host)) < 0 ||
        (ret = filter_next(trial)) < 0 || (ret = count_outputs(trial)) < 0 ||
        (ret = stopwatch_free_memory(watch, &free_after)) < 0 ||
        (ret = frame_download(result, trial->logo_bytes ? trial->inputs[0] : trial->outputs[0][0])) < 0)
        return ret;
    trial->device_memory = free_before > free_after ? free_before - free_after : 0;
    trial->output_bytes = trial->outputs_per_input * picture_bytes(*result);
    return 0;
}

int trial_time(Trial *trial, const Card *card, int batches, Timing *timing)
{
    const int64_t frame_bytes = (int64_t)trial->input_bytes + trial->output_bytes;
    const int64_t frames = (int64_t)ROTATION_IN_L2S * card->l2_bytes / frame_bytes + 1;
    int ret = 0;

    while (ret >= 0 && trial->nb_frames < av_clip64(frames, MIN_FRAMES, MAX_FRAMES))
        ret = add_frame(trial, NULL);
    /* One turn makes the output pool allocate all it will need. */
    for (int i = 0; ret >= 0 && i < trial->nb_frames; i++)
        ret = filter_next(trial);
    return ret < 0 ? ret : stopwatch_time(trial->watch, filter_next, trial, batches, timing);
}

void trial_close(Trial *trial)
{
    for (int i = 0; i < trial->nb_frames; i++) {
        av_frame_free(&trial->inputs[i]);
        for (int n = 0; n < TRIAL_MAX_OUTPUTS; n++)
            av_frame_free(&trial->outputs[i][n]);
    }
    av_freep(&trial->inputs);
    av_freep(&trial->outputs);
    av_buffer_unref(&trial->npp_pool);
    graph_close(&trial->graph);
}
