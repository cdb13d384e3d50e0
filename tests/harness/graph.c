/*
 * Runs frames through a filter graph with the libavfilter API.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/graph.h"

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavutil/avassert.h"
#include "libavutil/hwcontext.h"
#include "libavutil/mem.h"

#include "tests/harness/picture.h"

static int create_source(Graph *graph, const AVFrame *host)
{
    AVBufferSrcParameters *parameters = av_buffersrc_parameters_alloc();
    int ret = AVERROR(ENOMEM);

    graph->source = avfilter_graph_alloc_filter(graph->graph, avfilter_get_by_name("buffer"), "in");
    if (parameters && graph->source) {
        parameters->format = AV_PIX_FMT_CUDA;
        parameters->hw_frames_ctx = graph->link_pool ? graph->link_pool : graph->pool;
        parameters->width = host->width;
        parameters->height = host->height;
        parameters->sample_aspect_ratio = host->sample_aspect_ratio;
        // A frame may have the reserved matrix, but a link may not.
        parameters->color_space =
            host->colorspace == AVCOL_SPC_RESERVED ? AVCOL_SPC_UNSPECIFIED : host->colorspace;
        parameters->color_range = host->color_range;
        parameters->time_base = (AVRational){ 1, 25 };
        parameters->frame_rate = (AVRational){ 25, 1 };
        parameters->alpha_mode = host->alpha_mode;
        ret = av_buffersrc_parameters_set(graph->source, parameters);
    }
    av_free(parameters);
    return ret < 0 ? ret : avfilter_init_str(graph->source, NULL);
}

static int add_sink(Graph *graph, const AVFilterInOut *output)
{
    AVFilterContext **sink = &graph->sinks[graph->nb_sinks];
    int ret;

    av_assert0(graph->nb_sinks < GRAPH_MAX_OUTPUTS);
    graph->nb_sinks++;
    ret = avfilter_graph_create_filter(sink, avfilter_get_by_name("buffersink"), "out", NULL, NULL,
                                       graph->graph);
    return ret < 0 ? ret : avfilter_link(output->filter_ctx, output->pad_idx, *sink, 0);
}

int graph_open(Graph *graph, const char *filters, const AVFrame *host)
{
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    int ret;

    *graph = (Graph){ .device = graph->device ? graph->device : shared_device(),
                      .layout = graph->layout,
                      .link_pool = graph->link_pool,
                      .graph = avfilter_graph_alloc() };
    if (!graph->graph)
        return AVERROR(ENOMEM);
    graph->graph->nb_threads = 1;
    if ((ret = pool_create(&graph->pool, graph->device, host, graph->layout)) < 0 ||
        (ret = create_source(graph, host)) < 0 ||
        (ret = avfilter_graph_parse2(graph->graph, filters, &inputs, &outputs)) < 0)
        return ret;

    ret = avfilter_link(graph->source, 0, inputs->filter_ctx, inputs->pad_idx);
    for (const AVFilterInOut *output = outputs; output && ret >= 0; output = output->next)
        ret = add_sink(graph, output);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    return ret < 0 ? ret : avfilter_graph_config(graph->graph, NULL);
}

void graph_close(Graph *graph)
{
    avfilter_graph_free(&graph->graph);
    av_buffer_unref(&graph->pool);
}

int graph_filter_on_device(Graph *graph, AVFrame *input, AVFrame *output)
{
    int ret = av_buffersrc_add_frame_flags(graph->source, input, AV_BUFFERSRC_FLAG_KEEP_REF);

    return ret < 0 ? ret : av_buffersink_get_frame(graph->sinks[0], output);
}

static int upload_input(Graph *graph, const AVFrame *host, AVFrame **input)
{
    const AVHWFramesContext *pool = (const AVHWFramesContext *)graph->pool->data;

    if (pool->sw_format != host->format || pool->width < host->width || pool->height < host->height) {
        AVBufferRef *replacement;
        int ret = pool_create(&replacement, graph->device, host, graph->layout);

        if (ret < 0)
            return ret;
        av_buffer_unref(&graph->pool);
        graph->pool = replacement;
    }
    return frame_upload(input, host, graph->pool, graph->layout);
}

/* A pool hands out the buffer it got back last, so this poisons the sink's next frame. */
static int poison_next_output(AVFilterContext *sink, const uint8_t **poisoned)
{
    AVBufferRef *pool = av_buffersink_get_hw_frames_ctx(sink);
    AVFrame *frame;
    int ret;

    if (!pool)
        return 0;
    if (!(frame = av_frame_alloc()))
        return AVERROR(ENOMEM);
    if ((ret = av_hwframe_get_buffer(pool, frame, 0)) >= 0) {
        *poisoned = frame->buf[0]->data;
        ret = frame_poison(frame);
    }
    av_frame_free(&frame);
    return ret;
}

static int receive_output(AVFilterContext *sink, const uint8_t *poisoned, AVFrame **host)
{
    AVFrame *frame = av_frame_alloc();
    int ret = frame ? av_buffersink_get_frame(sink, frame) : AVERROR(ENOMEM);

    if (ret >= 0 && !frame->hw_frames_ctx) {
        *host = frame;
        return 0;
    }
    if (ret >= 0 && frame->buf[0]->data == poisoned)
        ret = frame_check_padding(frame);
    if (ret >= 0)
        ret = frame_download(host, frame);
    av_frame_free(&frame);
    return ret;
}

static int check_input(const AVFrame *input, const AVFrame *host)
{
    AVFrame *after;
    int ret = frame_download(&after, input);

    if (ret >= 0 && (!frames_equal(after, host) || av_buffer_get_ref_count(input->buf[0]) != 1)) {
        av_log(NULL, AV_LOG_ERROR, "The input frame was written or kept\n");
        ret = AVERROR_BUG;
    }
    av_frame_free(&after);
    return ret < 0 ? ret : frame_check_padding(input);
}

int graph_filter(Graph *graph, const AVFrame *host, AVFrame **outputs)
{
    const uint8_t *poisoned[GRAPH_MAX_OUTPUTS] = { NULL };
    AVFrame *input = NULL;
    int ret = upload_input(graph, host, &input);

    for (int i = 0; i < graph->nb_sinks; i++) {
        outputs[i] = NULL;
        if (ret >= 0)
            ret = poison_next_output(graph->sinks[i], &poisoned[i]);
    }
    if (ret >= 0)
        ret = av_buffersrc_add_frame_flags(graph->source, input, AV_BUFFERSRC_FLAG_KEEP_REF);
    for (int i = 0; i < graph->nb_sinks && ret >= 0; i++)
        ret = receive_output(graph->sinks[i], poisoned[i], &outputs[i]);
    if (ret >= 0)
        ret = check_input(input, host);

    for (int i = 0; i < graph->nb_sinks && ret < 0; i++)
        av_frame_free(&outputs[i]);
    av_frame_free(&input);
    return ret;
}

int filter_once(const char *filters, const AVFrame *host, Layout layout, AVFrame **output)
{
    Graph graph = { .layout = layout };
    int ret = graph_open(&graph, filters, host);

    *output = NULL;
    if (ret >= 0) {
        av_assert0(graph.nb_sinks == 1);
        ret = graph_filter(&graph, host, output);
    }
    graph_close(&graph);
    return ret;
}
