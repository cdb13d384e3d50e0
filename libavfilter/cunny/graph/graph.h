/*
 * A convolutional network as plain data, independent of its file format and of the frame's size.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GRAPH_GRAPH_H
#define AVFILTER_CUNNY_GRAPH_GRAPH_H

#include <stddef.h>

#include "libavutil/bprint.h"

#include "libavfilter/cuda/graph/constants.h"

enum CunnyOperator : int {
    CUNNY_OP_INPUT,
    CUNNY_OP_CONVOLUTION,
    /* Functions of one value, with per-channel parameters. */
    CUNNY_OP_PRELU, ///< parameters[0] is the slope
    CUNNY_OP_SILU,
    CUNNY_OP_SIGMOID,
    CUNNY_OP_TANH,
    CUNNY_OP_CLIP,   ///< from parameters[0] to parameters[1]
    CUNNY_OP_AFFINE, ///< x * parameters[0] + parameters[1]
    /* Two inputs. */
    CUNNY_OP_ADD,
    CUNNY_OP_MIN,
    CUNNY_OP_MAX,
    CUNNY_OP_MUL,
    CUNNY_OP_CONCAT,
    /* These change the size. */
    CUNNY_OP_DEPTH_TO_SPACE,
    CUNNY_OP_SPACE_TO_DEPTH,
    CUNNY_OP_NEAREST,
    CUNNY_OP_LINEAR, ///< with half-pixel centers and replicated edges
    CUNNY_OP_PAD,
    CUNNY_OP_CROP,
    /** The end of a shader for chroma: the quadratic 2x interpolation of the second input's last two
     * channels, plus the depth-to-space of the first input, gated as CUNNY_GATE_GAIN describes. */
    CUNNY_OP_GATED_CHROMA,
};

/** An operation and the tensor that it produces. Arrays of two are x and y. */
typedef struct CunnyNode {
    enum CunnyOperator op;
    int inputs[2]; ///< indices of earlier nodes; -1 for none
    int channel_count;

    int size;                ///< of a convolution's kernel or a shuffle's block, or the factor of a resize
    bool is_channel_major;   ///< a shuffle's deep tensor is ordered [channel][dy][dx], not [dy][dx][channel]
    enum CunnyBorder border; ///< of a convolution or a padding
    int before[2];           ///< pixels that a padding adds, or a crop removes, at the left and top
    int after[2];            ///< pixels that a padding adds at the right and bottom, besides alignment
    int alignment[2];        ///< a padding also extends its input's size to a multiple of this
    int crop_scale[2];       ///< a crop keeps this multiple of the frame's size; 0 keeps the whole axis
    bool is_cosited[2];      ///< gated chroma lies on the first luma sample that it covers

    float *weights;       ///< of a convolution: [output][input][y][x]
    float *parameters[2]; ///< [channel]; parameters[0] is a convolution's bias
} CunnyNode;

/** The first node is the input, and the last is the output, which is clipped to 0..1. All zeros is an empty
 * graph. */
typedef struct CunnyGraph {
    CunnyNode *nodes;
    int node_count;
    int scale; ///< output size / input size
} CunnyGraph;

/** Append a node with zeroed weights and parameters. @return its index, or AVERROR(ENOMEM) */
int ff_cunny_graph_add_node(CunnyGraph *graph, CunnyNode node);

void ff_cunny_graph_free(CunnyGraph *graph);

/** The number of weights of a node, which need not be in the graph yet. */
size_t ff_cunny_graph_count_weights(const CunnyGraph *graph, const CunnyNode *node);

/** Set counts[i] to the number of references to node i. The output counts as one. */
void ff_cunny_graph_count_uses(const CunnyGraph *graph, int *counts);

/** Set sizes[index] from those of the earlier nodes. @return whether the node's inputs fit it */
bool ff_cunny_graph_infer_size(const CunnyGraph *graph, int index, const int frame_size[2], int (*sizes)[2]);

/** Remove unused nodes and all after output, and fold affine maps into convolutions and each other. */
int ff_cunny_graph_simplify(CunnyGraph *graph, int output);

/** One line for each node. */
void ff_cunny_graph_describe(const CunnyGraph *graph, AVBPrint *text);

#endif /* AVFILTER_CUNNY_GRAPH_GRAPH_H */
