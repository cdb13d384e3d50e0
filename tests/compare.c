/*
 * Holds one filtered frame to the float64 reference, from the command line.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavcodec/avcodec.h"
#include "libavformat/avformat.h"
#include "libavutil/avstring.h"
#include "libavutil/file.h"
#include "libavutil/imgutils.h"
#include "libavutil/mem.h"

#include "tests/harness/graph.h"
#include "tests/reference/expected.h"

static const char usage[] =
    "tests/compare FILTER SOURCE          filter a generated frame and compare it with the reference\n"
    "tests/compare FILTER SOURCE IN OUT   compare the raw frames that went into and came out of ffmpeg\n"
    "tests/compare FILTER --file FILE N   compare the first N frames of a video, with their side data\n"
    "tests/compare --write SOURCE FILE    write a generated frame as raw video\n"
    "FILTER is like sharpfin_cuda=w=32:h=24, and SOURCE like format=nv12:size=64x48:pattern=scene.\n";

static void require(int result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "%s: %s\n", what, av_err2str(result));
        exit(2);
    }
}

static void read_raw(AVFrame *frame, const char *path)
{
    uint8_t *bytes, *planes[4];
    int pitches[4], frame_size;
    size_t size;

    require(av_file_map(path, &bytes, &size, 0, NULL), path);
    frame_size = av_image_fill_arrays(planes, pitches, bytes, frame->format, frame->width, frame->height, 1);
    require(size == frame_size ? 0 : AVERROR_INVALIDDATA, path);
    av_image_copy2(frame->data, frame->linesize, planes, pitches, frame->format, frame->width, frame->height);
    av_file_unmap(bytes, size);
}

static void write_raw(const AVFrame *frame, const char *path)
{
    int size = av_image_get_buffer_size(frame->format, frame->width, frame->height, 1);
    uint8_t *bytes = malloc(size);
    FILE *file = fopen(path, "wb");

    if (!bytes || !file) {
        perror(path);
        exit(2);
    }
    av_image_copy_to_buffer(bytes, size, (const uint8_t *const *)frame->data, frame->linesize, frame->format,
                            frame->width, frame->height, 1);
    require(fwrite(bytes, size, 1, file) && !fclose(file) ? 0 : AVERROR(errno), path);
    free(bytes);
}

/* A raw frame has no tags of its own, so it is given the expected ones. */
static AVFrame *read_output(const Picture *expected, const char *path)
{
    AVFrame *frame = av_frame_alloc();

    require(frame ? 0 : AVERROR(ENOMEM), path);
    frame->format = expected->format;
    frame->width = expected->width;
    frame->height = expected->height;
    frame->color_range = expected->full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    frame->colorspace = expected->matrix;
    frame->color_primaries = expected->primaries;
    frame->color_trc = expected->transfer;
    frame->chroma_location = expected->siting;
    require(av_frame_get_buffer(frame, 0), path);
    read_raw(frame, path);
    return frame;
}

/* In the manner of FFmpeg's tiny_psnr, in codes of at most 12 bits. */
static void print_deviations(const AVFrame *output, const Picture *expected, double outliers)
{
    Picture *actual = picture_from_frame(output);
    double unit = 1 << FFMAX(expected->depth - 12, 0), peak = ((1 << expected->depth) - 1);

    for (int i = 0; i < expected->nb_planes; i++) {
        Deviation deviation = plane_deviation(&actual->planes[i], &expected->planes[i]);

        printf("%c stddev: %5.2f PSNR: %6.2f MAXDIFF: %5.2f", (expected->is_rgb ? "RGBA" : "YUVA")[i],
               deviation.rms / unit, fmin(20 * log10(peak / deviation.rms), 999.99), deviation.worst / unit);
        if (outliers)
            printf(" %g%%: %5.2f", 100 - 100 * outliers,
                   plane_worst_without(&actual->planes[i], &expected->planes[i], outliers) / unit);
        putchar('\n');
    }
    picture_free(&actual);
}

static int compare(const char *filter, const char *source, AVFrame *input, const char *output_path)
{
    Deviation bound;
    Picture *expected = expected_output(filter, input, &bound);
    AVFrame *output;
    const char *fault;

    if (strstr(source, "pattern=noise"))
        bound = expected_bound_on_noise(filter, input);
    if (output_path)
        output = read_output(expected, output_path);
    else
        require(filter_once(filter, input, layout_from_description(source), &output), filter);
    if (output->format == expected->format && output->width == expected->width &&
        output->height == expected->height)
        print_deviations(output, expected, bound.outliers);
    if ((fault = accuracy_check(output, expected, bound)))
        fprintf(stderr, "%s\n", fault);
    picture_free(&expected);
    av_frame_free(&output);
    return !!fault;
}

static void decode_next(AVFormatContext *file, int stream, AVCodecContext *decoder, AVFrame *frame)
{
    AVPacket *packet = av_packet_alloc();
    int ret;

    require(packet ? 0 : AVERROR(ENOMEM), file->url);
    while ((ret = avcodec_receive_frame(decoder, frame)) == AVERROR(EAGAIN)) {
        if (av_read_frame(file, packet) < 0 || packet->stream_index == stream) // an empty packet drains
            require(avcodec_send_packet(decoder, packet), file->url);
        av_packet_unref(packet);
    }
    require(ret, file->url);
    av_packet_free(&packet);
}

/* The format in which NVDEC would give the frame, if that differs. */
static enum AVPixelFormat device_format(enum AVPixelFormat format)
{
    return format == AV_PIX_FMT_YUVJ420P    ? AV_PIX_FMT_NV12
           : format == AV_PIX_FMT_YUV420P10 ? AV_PIX_FMT_P010
                                            : format;
}

static AVFrame *repacked(const AVFrame *decoded)
{
    Picture *picture = picture_from_frame(decoded);
    AVFrame *frame = av_frame_alloc();

    require(frame ? av_frame_copy_props(frame, decoded) : AVERROR(ENOMEM), "frame");
    frame->format = picture->format = device_format(decoded->format);
    frame->width = decoded->width;
    frame->height = decoded->height;
    require(av_frame_get_buffer(frame, 0), "frame");
    picture_to_frame(picture, frame);
    picture_free(&picture);
    return frame;
}

static int compare_file(const char *filter, const char *path, long nb_frames)
{
    char *url = av_asprintf("file:%s", path);
    AVFrame *decoded = av_frame_alloc();
    AVFormatContext *file = NULL;
    AVCodecContext *decoder;
    const AVCodec *codec;
    int stream, status = 0;

    require(nb_frames > 0 ? 0 : AVERROR(EINVAL), "the number of frames");
    require(url && decoded ? avformat_open_input(&file, url, NULL, NULL) : AVERROR(ENOMEM), path);
    require(avformat_find_stream_info(file, NULL), path);
    require(stream = av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0), path);
    decoder = avcodec_alloc_context3(codec);
    require(decoder ? avcodec_parameters_to_context(decoder, file->streams[stream]->codecpar)
                    : AVERROR(ENOMEM),
            path);
    require(avcodec_open2(decoder, codec, NULL), path);
    for (long i = 0; i < nb_frames; i++) {
        AVFrame *input;

        decode_next(file, stream, decoder, decoded);
        input = repacked(decoded);
        status |= compare(filter, "", input, NULL);
        av_frame_free(&input);
    }
    avcodec_free_context(&decoder);
    avformat_close_input(&file);
    av_frame_free(&decoded);
    av_free(url);
    return status;
}

int main(int argc, char **argv)
{
    int writes = argc == 4 && !strcmp(argv[1], "--write"), status = 0;
    AVFrame *input;

    if (argc != 3 && argc != 5 && !writes) {
        fputs(usage, stderr);
        return 2;
    }
    if (argc == 5 && !strcmp(argv[2], "--file")) {
        status = compare_file(argv[1], argv[3], strtol(argv[4], NULL, 10));
        shared_device_close();
        return status;
    }
    input = frame_generate("%s", argv[2]);
    if (argc == 5)
        read_raw(input, argv[3]);
    if (writes)
        write_raw(input, argv[3]);
    else
        status = compare(argv[1], argv[2], input, argc == 5 ? argv[4] : NULL);
    av_frame_free(&input);
    shared_device_close();
    return status;
}
