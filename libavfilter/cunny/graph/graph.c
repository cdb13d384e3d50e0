/*
 * Construction, size inference and printing of a network graph.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/graph/graph.h"

size_t ff_cunny_graph_count_weights(const CunnyGraph *graph, const CunnyNode *node)
{
    if (node->op != CUNNY_OP_CONVOLUTION)
        return 0;
    return (size_t)node->channel_count * graph->nodes[node->inputs[0]].channel_count * node->size *
           node->size;
}

int ff_cunny_graph_add_node(CunnyGraph *graph, CunnyNode node)
{
    const size_t weight_count = ff_cunny_graph_count_weights(graph, &node);
    CunnyNode *nodes = av_realloc_array(graph->nodes, graph->node_count + 1, sizeof(*nodes));

    if (!nodes)
        return AVERROR(ENOMEM);
    graph->nodes = nodes;
    /* The parameters share the allocation of the weights. */
    if (!(node.weights = av_calloc(weight_count + 2 * node.channel_count, sizeof(*node.weights))))
        return AVERROR(ENOMEM);
    node.parameters[0] = node.weights + weight_count;
    node.parameters[1] = node.parameters[0] + node.channel_count;
    nodes[graph->node_count] = node;
    return graph->node_count++;
}

void ff_cunny_graph_free(CunnyGraph *graph)
{
    for (int i = 0; i < graph->node_count; i++)
        av_free(graph->nodes[i].weights);
    av_free(graph->nodes);
    *graph = (CunnyGraph){};
}

void ff_cunny_graph_count_uses(const CunnyGraph *graph, int *counts)
{
    memset(counts, 0, graph->node_count * sizeof(*counts));
    counts[graph->node_count - 1] = 1;
    for (int i = graph->node_count - 1; i > 0; i--)
        for (int k = 0; k < 2 && counts[i] && graph->nodes[i].inputs[k] >= 0; k++)
            counts[graph->nodes[i].inputs[k]]++;
}

/* Returns 0 if input_size does not fit the node. */
static int infer_axis_size(const CunnyNode *node, int axis, int input_size, int frame_size)
{
    const int cropped_size = node->crop_scale[axis] * frame_size;

    switch (node->op) {
    case CUNNY_OP_DEPTH_TO_SPACE:
    case CUNNY_OP_NEAREST:
    case CUNNY_OP_LINEAR:
    case CUNNY_OP_GATED_CHROMA:
        return input_size * node->size;
    case CUNNY_OP_SPACE_TO_DEPTH:
        return input_size % node->size ? 0 : input_size / node->size;
    case CUNNY_OP_PAD:
        return (input_size + node->alignment[axis] - 1) / node->alignment[axis] * node->alignment[axis] +
               node->before[axis] + node->after[axis];
    case CUNNY_OP_CROP:
        return !cropped_size                                     ? input_size
               : node->before[axis] + cropped_size <= input_size ? cropped_size
                                                                 : 0;
    default:
        return input_size;
    }
}

bool ff_cunny_graph_infer_size(const CunnyGraph *graph, int index, const int frame_size[2], int (*sizes)[2])
{
    /* Keeps coordinates within what the kernels divide exactly. */
    constexpr int MAX_TENSOR_SIZE = 1 << 17;
    const CunnyNode *node = &graph->nodes[index];

    for (int axis = 0; axis < 2; axis++) {
        const int input_size = index ? sizes[node->inputs[0]][axis] : frame_size[axis];

        sizes[index][axis] = infer_axis_size(node, axis, input_size, frame_size[axis]);
        if (sizes[index][axis] < 1 || sizes[index][axis] > MAX_TENSOR_SIZE ||
            (node->inputs[1] >= 0 && sizes[node->inputs[1]][axis] != input_size))
            return false;
    }
    return true;
}

static void describe_parameter(AVBPrint *text, const char *name, const CunnyNode *node, int index)
{
    const float *values = node->parameters[index];

    if (memcmp(values, values + 1, (node->channel_count - 1) * sizeof(*values)))
        av_bprintf(text, " %s=per-channel", name);
    else
        av_bprintf(text, " %s=%g", name, *values);
}

static void describe_attributes(AVBPrint *text, const CunnyNode *node)
{
    static const char *const borders[] = { "zero", "edge", "reflect" };

    switch (node->op) {
    case CUNNY_OP_CONVOLUTION:
        av_bprintf(text, " %dx%d border=%s", node->size, node->size, borders[node->border]);
        break;
    case CUNNY_OP_PRELU:
        describe_parameter(text, "slope", node, 0);
        break;
    case CUNNY_OP_CLIP:
    case CUNNY_OP_AFFINE:
        describe_parameter(text, node->op == CUNNY_OP_CLIP ? "min" : "scale", node, 0);
        describe_parameter(text, node->op == CUNNY_OP_CLIP ? "max" : "offset", node, 1);
        break;
    case CUNNY_OP_DEPTH_TO_SPACE:
    case CUNNY_OP_SPACE_TO_DEPTH:
        av_bprintf(text, " %dx %s", node->size, node->is_channel_major ? "CRD" : "DCR");
        break;
    case CUNNY_OP_NEAREST:
    case CUNNY_OP_LINEAR:
        av_bprintf(text, " %dx", node->size);
        break;
    case CUNNY_OP_PAD:
        av_bprintf(text, " before=%d,%d after=%d,%d alignment=%d,%d border=%s", node->before[0],
                   node->before[1], node->after[0], node->after[1], node->alignment[0], node->alignment[1],
                   borders[node->border]);
        break;
    case CUNNY_OP_CROP:
        av_bprintf(text, " before=%d,%d scale=%d,%d", node->before[0], node->before[1], node->crop_scale[0],
                   node->crop_scale[1]);
        break;
    default:
        break;
    }
}

void ff_cunny_graph_describe(const CunnyGraph *graph, AVBPrint *text)
{
    static const char *const names[] = {
        [CUNNY_OP_INPUT] = "input",
        [CUNNY_OP_CONVOLUTION] = "convolution",
        [CUNNY_OP_PRELU] = "prelu",
        [CUNNY_OP_SILU] = "silu",
        [CUNNY_OP_SIGMOID] = "sigmoid",
        [CUNNY_OP_TANH] = "tanh",
        [CUNNY_OP_CLIP] = "clip",
        [CUNNY_OP_AFFINE] = "affine",
        [CUNNY_OP_ADD] = "add",
        [CUNNY_OP_MIN] = "min",
        [CUNNY_OP_MAX] = "max",
        [CUNNY_OP_MUL] = "mul",
        [CUNNY_OP_CONCAT] = "concat",
        [CUNNY_OP_DEPTH_TO_SPACE] = "depth_to_space",
        [CUNNY_OP_SPACE_TO_DEPTH] = "space_to_depth",
        [CUNNY_OP_NEAREST] = "nearest",
        [CUNNY_OP_LINEAR] = "linear",
        [CUNNY_OP_PAD] = "pad",
        [CUNNY_OP_CROP] = "crop",
        [CUNNY_OP_GATED_CHROMA] = "gated_chroma",
    };

    for (int i = 0; i < graph->node_count; i++) {
        const CunnyNode *node = &graph->nodes[i];

        av_bprintf(text, "t%d[%d] = %s", i, node->channel_count, names[node->op]);
        for (int k = 0; k < 2 && node->inputs[k] >= 0; k++)
            av_bprintf(text, " t%d", node->inputs[k]);
        describe_attributes(text, node);
        av_bprintf(text, "\n");
    }
}
