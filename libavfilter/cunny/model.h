/*
 * A network in memory, and the ways to get one.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_MODEL_H
#define AVFILTER_CUNNY_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include "libavfilter/cunny/graph/graph.h"

#define CUNNY_MAX_LAYERS   32
#define CUNNY_MAX_CHANNELS 64

#define CUNNY_CHROMA_INPUTS       6
#define CUNNY_CHROMA_PLANES       2
#define CUNNY_MAX_CHROMA_CHANNELS 16
#define CUNNY_MAX_CHROMA_LAYERS   8

/** A 3x3 cross-correlation of an input that is clamped to the picture's edge. */
typedef struct CunnyLayer {
    int inputs, outputs;
    float (*weights)[CUNNY_MAX_CHANNELS][3][3]; ///< [output][input][y][x], zero beyond the layer's size
    float bias[CUNNY_MAX_CHANNELS];
    int saturates; ///< the result is clamped to 0..1, and not just cut off at 0; the last layer's is neither
} CunnyLayer;

/**
 * Every model has a graph. A shader also keeps its layers, from which the kernel of cuda/network/ is packed.
 *
 * The last layer's channel 4 * plane + 2 * dy + dx is added to the bilinear doubling of the input.
 *
 * A chroma model's inputs are the luma samples that a chroma sample covers, as 2 * dy + dx, and then U and V.
 * Its result lies on luma's grid, and is added to the quadratic interpolation of the nearest 3x3 samples.
 */
typedef struct CunnyModel {
    CunnyGraph graph;
    bool is_onnx;   ///< it takes full-range signals, and has only graph and planes
    int planes;     ///< 1 for luma, CUNNY_CHROMA_PLANES, or 3 for RGB
    int cosited[2]; ///< whether chroma lies on the first luma sample that it covers, along x and y
    int tanh_output;
    int is_built_in;
    float largest_weight; ///< in magnitude, after the first layer
    int nb_layers;        ///< at least 2
    CunnyLayer layers[CUNNY_MAX_LAYERS];
} CunnyModel;

/**
 * Load a built-in model by name, or else an ONNX or shader file by path. A file that was loaded before need
 * not still exist. On failure one line is logged and the model is left empty.
 */
int ff_cunny_model_load(CunnyModel *model, const char *name, void *log_ctx);

/** Load the built-in model of chroma that is cosited along no axis, along x, or along both. */
int ff_cunny_chroma_model_load(CunnyModel *model, int cosited_axes, void *log_ctx);

/**
 * Read a shader's text, which need not be terminated.
 * On failure one line with the name, the place and the cause is logged, and the model is left empty.
 */
int ff_cunny_model_read(CunnyModel *model, const uint8_t *text, size_t size, const char *name, void *log_ctx);

/** Express a shader's layers as a graph, which is to be freed even if this fails. */
int ff_cunny_build_shader_graph(CunnyGraph *graph, const CunnyModel *model);

void ff_cunny_model_free(CunnyModel *model);

#endif /* AVFILTER_CUNNY_MODEL_H */
