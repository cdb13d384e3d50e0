/*
 * Rewrites a network graph into an equivalent one with fewer nodes.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/graph/graph.h"

/* Whether the scaled weights stay within FP16's range, with Winograd's sums of up to 1.5 weights. */
static bool can_scale_weights(const CunnyNode *convolution, size_t weight_count, const CunnyNode *affine)
{
    for (size_t i = 0; i < weight_count; i++)
        if (fabsf(convolution->weights[i] * affine->parameters[0][i * affine->channel_count / weight_count]) >
            CUNNY_MAX_WEIGHT)
            return false;
    return true;
}

static bool fold_affine(const CunnyGraph *graph, CunnyNode *input, const CunnyNode *affine)
{
    const size_t weight_count = ff_cunny_graph_count_weights(graph, input);
    const bool is_affine = input->op == CUNNY_OP_AFFINE;

    if (!is_affine && !(weight_count && can_scale_weights(input, weight_count, affine)))
        return false;
    for (size_t i = 0; i < weight_count; i++)
        input->weights[i] *= affine->parameters[0][i * affine->channel_count / weight_count];
    for (int i = 0; i < affine->channel_count; i++) {
        float *offset = &input->parameters[is_affine][i];

        *offset = *offset * affine->parameters[0][i] + affine->parameters[1][i];
        if (is_affine)
            input->parameters[0][i] *= affine->parameters[0][i];
    }
    return true;
}

/* Makes input, which only node uses, produce node's result, if the two can be one node. */
static bool fold_node(const CunnyGraph *graph, CunnyNode *input, const CunnyNode *node)
{
    if (node->op == CUNNY_OP_AFFINE)
        return fold_affine(graph, input, node);
    if (node->op != input->op)
        return false;
    for (int i = 0; i < node->channel_count && node->op == CUNNY_OP_CLIP; i++)
        for (int k = 0; k < 2; k++)
            input->parameters[k][i] =
                fminf(fmaxf(input->parameters[k][i], node->parameters[0][i]), node->parameters[1][i]);
    for (int axis = 0; axis < 2 && node->op == CUNNY_OP_CROP; axis++) {
        input->before[axis] += node->before[axis];
        if (node->crop_scale[axis])
            input->crop_scale[axis] = node->crop_scale[axis];
    }
    return node->op == CUNNY_OP_CLIP || node->op == CUNNY_OP_CROP;
}

int ff_cunny_graph_simplify(CunnyGraph *graph, int output)
{
    int *use_counts = av_malloc_array(graph->node_count, 2 * sizeof(*use_counts));
    int *new_indices, kept_count = 0;

    if (!use_counts)
        return AVERROR(ENOMEM);
    new_indices = use_counts + graph->node_count;
    while (graph->node_count > output + 1)
        av_free(graph->nodes[--graph->node_count].weights);
    ff_cunny_graph_count_uses(graph, use_counts);

    for (int i = 0; i < graph->node_count; i++) {
        CunnyNode node = graph->nodes[i];
        const bool is_only_user = use_counts[i] && node.inputs[0] > 0 && use_counts[node.inputs[0]] == 1;

        for (int k = 0; k < 2 && node.inputs[k] >= 0; k++)
            node.inputs[k] = new_indices[node.inputs[k]];
        if (!use_counts[i] || (is_only_user && fold_node(graph, &graph->nodes[node.inputs[0]], &node))) {
            new_indices[i] = node.inputs[0];
            av_free(node.weights);
        } else {
            new_indices[i] = kept_count;
            graph->nodes[kept_count++] = node;
        }
    }
    graph->node_count = kept_count;
    av_free(use_counts);
    return 0;
}
