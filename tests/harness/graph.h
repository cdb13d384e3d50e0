/*
 * Runs frames through a filter graph with the libavfilter API.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Functions return 0 or an AVERROR code and do not depend on Check.
 */

#ifndef TESTS_HARNESS_GRAPH_H
#define TESTS_HARNESS_GRAPH_H

#include "libavfilter/avfilter.h"

#include "tests/harness/device.h"

#define GRAPH_MAX_OUTPUTS 4

typedef struct Graph {
    AVBufferRef *device;    ///< set before graph_open(), or NULL for shared_device(); borrowed
    Layout layout;          ///< set before graph_open()
    AVBufferRef *link_pool; ///< set before graph_open() to tell the source of another pool; borrowed

    AVFilterGraph *graph; ///< for avfilter_graph_send_command()
    AVFilterContext *source;
    AVFilterContext *sinks[GRAPH_MAX_OUTPUTS]; ///< the open outputs, in the order written
    int nb_sinks;
    AVBufferRef *pool; ///< of the input; replaced when the frames' size or format changes
} Graph;

/**
 * Configure filters, such as "sharpfin_cuda=32:24", for frames like this host frame, at 25 frames
 * a second in a time base of 1/25. Call graph_close() whatever the result.
 */
int graph_open(Graph *graph, const char *filters, const AVFrame *host);
void graph_close(Graph *graph);

/**
 * Upload a host frame, filter it and download one frame from each sink into outputs. Returns
 * AVERROR_BUG if the graph wrote to its input or outside an output's picture, or kept its input.
 */
int graph_filter(Graph *graph, const AVFrame *host, AVFrame **outputs);

/** Filter a device frame to the first sink's device frame, with no copy, check or wait. */
int graph_filter_on_device(Graph *graph, AVFrame *input, AVFrame *output);

/** Open a graph with one output, filter one host frame and close it. */
int filter_once(const char *filters, const AVFrame *host, Layout layout, AVFrame **output);

#endif /* TESTS_HARNESS_GRAPH_H */
