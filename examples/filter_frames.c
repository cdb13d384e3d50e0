/*
 * Decodes a video, on NVDEC where it can, takes each frame through a filter, and writes raw yuv420p.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 *     cc filter_frames.c $(pkg-config --cflags --libs libavfilter libavformat libavcodec libavutil)
 *     ./a.out in.mp4 sharpfin_cuda=1280:720 >out.yuv
 */

#include <stdio.h>
#include <stdlib.h>

#include <libavcodec/avcodec.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>

typedef struct Chain {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
} Chain;

static int check(int result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "%s: %s\n", what, av_err2str(result));
        exit(EXIT_FAILURE);
    }
    return result;
}

static void *allocated(void *pointer)
{
    check(pointer ? 0 : AVERROR(ENOMEM), "allocation");
    return pointer;
}

/* Only a decoded frame shows whether the decoder gives CUDA frames or software ones. */
static void open_chain(Chain *chain, const char *filters, const AVFrame *first, AVRational time_base)
{
    AVBufferSrcParameters *input = allocated(av_buffersrc_parameters_alloc());
    /* A software format after the filter makes it download. For NVENC, leave that out. */
    char *text = allocated(av_asprintf("%s,format=yuv420p", filters));
    AVFilterInOut *head, *tail;

    input->format = first->format;
    input->width = first->width;
    input->height = first->height;
    input->sample_aspect_ratio = first->sample_aspect_ratio;
    input->color_space = first->colorspace;
    input->color_range = first->color_range;
    input->hw_frames_ctx = first->hw_frames_ctx;
    input->time_base = time_base;

    chain->graph = allocated(avfilter_graph_alloc());
    chain->source =
        allocated(avfilter_graph_alloc_filter(chain->graph, avfilter_get_by_name("buffer"), "in"));
    check(av_buffersrc_parameters_set(chain->source, input), "source");
    check(avfilter_init_str(chain->source, NULL), "source");
    check(avfilter_graph_create_filter(&chain->sink, avfilter_get_by_name("buffersink"), "out", NULL, NULL,
                                       chain->graph),
          "sink");

    check(avfilter_graph_parse2(chain->graph, text, &head, &tail), filters);
    check(head && tail ? avfilter_link(chain->source, 0, head->filter_ctx, 0) : AVERROR(EINVAL), filters);
    check(avfilter_link(tail->filter_ctx, 0, chain->sink, 0), filters);
    check(avfilter_graph_config(chain->graph, NULL), filters);

    avfilter_inout_free(&head);
    avfilter_inout_free(&tail);
    av_free(text);
    av_free(input);
}

static void write_frame(const AVFrame *frame)
{
    for (int plane = 0; plane < 3; plane++) {
        const int shift = plane > 0;
        const int width = (frame->width + shift) >> shift, height = (frame->height + shift) >> shift;

        for (ptrdiff_t y = 0; y < height; y++)
            if (!fwrite(frame->data[plane] + y * frame->linesize[plane], width, 1, stdout))
                check(AVERROR(EIO), "output");
    }
}

/* A NULL frame ends the stream. */
static void filter_frame(const Chain *chain, AVFrame *frame)
{
    AVFrame *filtered = allocated(av_frame_alloc());
    int ret;

    check(av_buffersrc_add_frame(chain->source, frame), "filter");
    while ((ret = av_buffersink_get_frame(chain->sink, filtered)) != AVERROR(EAGAIN) && ret != AVERROR_EOF) {
        check(ret, "filter");
        write_frame(filtered);
        av_frame_unref(filtered);
    }
    av_frame_free(&filtered);
}

/* Returns 0 at the end of the file. */
static int decode_frame(AVFormatContext *file, int stream, AVCodecContext *decoder, AVFrame *frame)
{
    AVPacket *packet = allocated(av_packet_alloc());
    int ret;

    while ((ret = avcodec_receive_frame(decoder, frame)) == AVERROR(EAGAIN)) {
        if ((ret = av_read_frame(file, packet)) == AVERROR_EOF)
            check(avcodec_send_packet(decoder, NULL), "decoder");
        else if (check(ret, file->url) >= 0 && packet->stream_index == stream)
            check(avcodec_send_packet(decoder, packet), "decoder");
        av_packet_unref(packet);
    }
    av_packet_free(&packet);
    return ret != AVERROR_EOF && check(ret, "decoder") >= 0;
}

int main(int argc, char **argv)
{
    AVFormatContext *file = NULL;
    AVCodecContext *decoder;
    const AVCodec *codec;
    Chain chain = { 0 };
    AVFrame *frame;
    int stream;

    if (argc != 3) {
        fputs("usage: filter_frames VIDEO FILTERS >OUT.yuv\n", stderr);
        return EXIT_FAILURE;
    }
    check(avformat_open_input(&file, argv[1], NULL, NULL), argv[1]);
    check(avformat_find_stream_info(file, NULL), argv[1]);
    stream = check(av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0), argv[1]);

    decoder = allocated(avcodec_alloc_context3(codec));
    check(avcodec_parameters_to_context(decoder, file->streams[stream]->codecpar), "decoder");
    check(av_hwdevice_ctx_create(&decoder->hw_device_ctx, AV_HWDEVICE_TYPE_CUDA, NULL, NULL, 0), "CUDA");
    check(avcodec_open2(decoder, codec, NULL), "decoder");

    frame = allocated(av_frame_alloc());
    while (decode_frame(file, stream, decoder, frame)) {
        if (!chain.graph)
            open_chain(&chain, argv[2], frame, file->streams[stream]->time_base);
        filter_frame(&chain, frame);
    }
    if (chain.graph)
        filter_frame(&chain, NULL);

    av_frame_free(&frame);
    avfilter_graph_free(&chain.graph);
    avcodec_free_context(&decoder);
    avformat_close_input(&file);
    return check(fflush(stdout) ? AVERROR(EIO) : 0, "output");
}
