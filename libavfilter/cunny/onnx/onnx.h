/*
 * The reader of ONNX files.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_ONNX_ONNX_H
#define AVFILTER_CUNNY_ONNX_ONNX_H

#include <stdint.h>

#include "libavfilter/cunny/graph/graph.h"

/** Whether the data starts as an ONNX file does. */
bool ff_cunny_onnx_probe(const uint8_t *data, size_t size);

/** On failure one line with the name and the cause is logged, and the graph is left empty. */
int ff_cunny_onnx_read(CunnyGraph *graph, const uint8_t *data, size_t size, const char *name, void *log_ctx);

#endif /* AVFILTER_CUNNY_ONNX_ONNX_H */
