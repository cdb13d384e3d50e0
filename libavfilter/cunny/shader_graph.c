/*
 * Expresses the layers of a CuNNy shader as a network graph.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavfilter/cunny/model.h"

/* Each of these returns the new node, or the error that input already is. */

static int add_node(CunnyGraph *graph, int input, CunnyNode node)
{
    return input < 0 ? input : ff_cunny_graph_add_node(graph, node);
}

static int add_convolution(CunnyGraph *graph, int input, const CunnyLayer *layer)
{
    const int index = add_node(
        graph, input,
        (CunnyNode){ CUNNY_OP_CONVOLUTION, { input, -1 }, layer->outputs, 3, .border = CUNNY_BORDER_EDGE });

    for (int output = 0; index >= 0 && output < layer->outputs; output++) {
        memcpy(graph->nodes[index].weights + 9 * layer->inputs * output, layer->weights[output],
               layer->inputs * sizeof(**layer->weights));
        graph->nodes[index].parameters[0][output] = layer->bias[output];
    }
    return index;
}

static int add_activation(CunnyGraph *graph, int input, const CunnyLayer *layer)
{
    const int index = add_node(
        graph, input,
        (CunnyNode){ layer->saturates ? CUNNY_OP_CLIP : CUNNY_OP_PRELU, { input, -1 }, layer->outputs });

    for (int i = 0; index >= 0 && i < layer->outputs; i++)
        graph->nodes[index].parameters[1][i] = (float)layer->saturates;
    return index;
}

static int add_base(CunnyGraph *graph, int input, const CunnyModel *model)
{
    if (model->planes == CUNNY_CHROMA_PLANES)
        return add_node(graph, input,
                        (CunnyNode){ CUNNY_OP_GATED_CHROMA,
                                     { input, 0 },
                                     model->planes,
                                     2,
                                     .is_cosited = { model->cosited[0], model->cosited[1] } });

    const int residual =
        add_node(graph, input, (CunnyNode){ CUNNY_OP_DEPTH_TO_SPACE, { input, -1 }, model->planes, 2, true });
    const int base = add_node(graph, residual, (CunnyNode){ CUNNY_OP_LINEAR, { 0, -1 }, model->planes, 2 });
    return add_node(graph, base, (CunnyNode){ CUNNY_OP_ADD, { residual, base }, model->planes });
}

int ff_cunny_build_shader_graph(CunnyGraph *graph, const CunnyModel *model)
{
    int last;

    *graph = (CunnyGraph){ .scale = 2 };
    last = ff_cunny_graph_add_node(graph, (CunnyNode){ CUNNY_OP_INPUT, { -1, -1 }, model->layers->inputs });
    for (int i = 0; i < model->nb_layers; i++) {
        last = add_convolution(graph, last, &model->layers[i]);
        if (i < model->nb_layers - 1)
            last = add_activation(graph, last, &model->layers[i]);
    }
    if (model->tanh_output)
        last = add_node(graph, last, (CunnyNode){ CUNNY_OP_TANH, { last, -1 }, 4 * model->planes });
    return (last = add_base(graph, last, model)) < 0 ? last : 0;
}
