/*
 * A float64 evaluation of a network graph, which shares no code with the kernels or their planner.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdlib.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"

#include "tests/reference/network.h"

typedef struct Tensor {
    double *values; ///< [row][column][channel]
    int size[2], channel_count;
} Tensor;

static double *get_pixel(const Tensor *tensor, int x, int y)
{
    const size_t index =
        (size_t)av_clip(y, 0, tensor->size[1] - 1) * tensor->size[0] + av_clip(x, 0, tensor->size[0] - 1);

    return tensor->values + index * tensor->channel_count;
}

static int reflect(int position, int size)
{
    return position < 0 ? -position : position >= size ? 2 * size - 2 - position : position;
}

/* NULL where the border is zero. */
static const double *get_padded_pixel(const Tensor *tensor, enum CunnyBorder border, int x, int y)
{
    if (border == CUNNY_BORDER_REFLECT)
        return get_pixel(tensor, reflect(x, tensor->size[0]), reflect(y, tensor->size[1]));
    if (border == CUNNY_BORDER_ZERO && (x < 0 || y < 0 || x >= tensor->size[0] || y >= tensor->size[1]))
        return NULL;
    return get_pixel(tensor, x, y);
}

static double convolve(const CunnyNode *node, const Tensor *in, int x, int y, int output)
{
    const int tap_count = node->size * node->size, radius = node->size / 2;
    const float *weights = node->weights + output * in->channel_count * tap_count;
    double sum = node->parameters[0][output];

    for (int tap = 0; tap < tap_count; tap++) {
        const double *inputs = get_padded_pixel(in, node->border, x + tap % 3 - radius, y + tap / 3 - radius);

        for (int i = 0; inputs && i < in->channel_count; i++)
            sum += inputs[i] * weights[i * tap_count + tap];
    }
    return sum;
}

static double interpolate_linearly(const Tensor *in, int scale, int x, int y, int channel)
{
    const double across = (x + 0.5) / scale - 0.5, down = (y + 0.5) / scale - 0.5;
    double sum = 0;

    for (int i = 0; i < 4; i++) {
        const int column = (int)floor(across) + i % 2, row = (int)floor(down) + i / 2;

        sum += (1 - fabs(across - column)) * (1 - fabs(down - row)) * get_pixel(in, column, row)[channel];
    }
    return sum;
}

/* The weight of a sample in Lagrange's polynomial through samples -1, 0 and 1. */
static double get_lagrange_weight(int sample, double position)
{
    double weight = 1;

    for (int other = -1; other <= 1; other++)
        if (other != sample)
            weight *= (position - other) / (sample - other);
    return weight;
}

static double interpolate_quadratically(const Tensor *in, const bool is_cosited[2], int x, int y, int channel)
{
    const double across = (x % 2 - (is_cosited[0] ? 0 : 0.5)) / 2,
                 down = (y % 2 - (is_cosited[1] ? 0 : 0.5)) / 2;
    double sum = 0;

    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += get_lagrange_weight(dx, across) * get_lagrange_weight(dy, down) *
                   get_pixel(in, x / 2 + dx, y / 2 + dy)[channel];
    return sum;
}

static double compute_gate(const Tensor *in, int x, int y, int channel)
{
    const double center = get_pixel(in, x, y)[channel];
    double sum = 0;

    for (int side = -1; side <= 1; side += 2)
        sum += fabs(get_pixel(in, x + side, y)[channel] - center) +
               fabs(get_pixel(in, x, y + side)[channel] - center);
    return fmin(64 * sum, 1);
}

static double evaluate_elementwise(const CunnyNode *node, double a, double b, int channel)
{
    const double first = node->parameters[0][channel], second = node->parameters[1][channel];

    switch (node->op) {
    case CUNNY_OP_PRELU:
        return a < 0 ? a * first : a;
    case CUNNY_OP_SILU:
        return a / (1 + exp(-a));
    case CUNNY_OP_SIGMOID:
        return 1 / (1 + exp(-a));
    case CUNNY_OP_TANH:
        return tanh(a);
    case CUNNY_OP_CLIP:
        return fmin(fmax(a, first), second);
    case CUNNY_OP_AFFINE:
        return a * first + second;
    case CUNNY_OP_MIN:
        return fmin(a, b);
    case CUNNY_OP_MAX:
        return fmax(a, b);
    case CUNNY_OP_MUL:
        return a * b;
    default:
        av_assert0(node->op == CUNNY_OP_ADD);
        return a + b;
    }
}

/* gain scales the first input of an addition. */
static double evaluate_element(const CunnyNode *node, const Tensor *a, const Tensor *b, double gain, int x,
                               int y, int c)
{
    const int size = FFMAX(node->size, 1), area = size * size, position = y % size * size + x % size;

    switch (node->op) {
    case CUNNY_OP_CONVOLUTION:
        return convolve(node, a, x, y, c);
    case CUNNY_OP_CONCAT:
        return c < a->channel_count ? get_pixel(a, x, y)[c] : get_pixel(b, x, y)[c - a->channel_count];
    case CUNNY_OP_DEPTH_TO_SPACE:
        return get_pixel(
            a, x / size,
            y / size)[node->is_channel_major ? c * area + position : position * node->channel_count + c];
    case CUNNY_OP_SPACE_TO_DEPTH: {
        const int tap = node->is_channel_major ? c % area : c / a->channel_count;

        return get_pixel(a, x * size + tap % size,
                         y * size + tap / size)[node->is_channel_major ? c / area : c % a->channel_count];
    }
    case CUNNY_OP_NEAREST:
        return get_pixel(a, x / size, y / size)[c];
    case CUNNY_OP_LINEAR:
        return interpolate_linearly(a, size, x, y, c);
    case CUNNY_OP_PAD: {
        const double *pixel = get_padded_pixel(a, node->border, x - node->before[0], y - node->before[1]);

        return pixel ? pixel[c] : 0;
    }
    case CUNNY_OP_CROP:
        return get_pixel(a, x + node->before[0], y + node->before[1])[c];
    case CUNNY_OP_GATED_CHROMA: {
        const int plane = b->channel_count - node->channel_count + c;

        return interpolate_quadratically(b, node->is_cosited, x, y, plane) +
               gain * compute_gate(b, x / 2, y / 2, plane) * get_pixel(a, x / 2, y / 2)[c * area + position];
    }
    default:
        return evaluate_elementwise(node, gain * get_pixel(a, x, y)[c], get_pixel(b, x, y)[c], c);
    }
}

static double *evaluate_graph(const CunnyGraph *graph, const double *picture, const int frame_size[2],
                              double strength)
{
    Tensor *tensors = calloc(graph->node_count, sizeof(*tensors));
    int (*sizes)[2] = calloc(graph->node_count, sizeof(*sizes));
    double *result = NULL;

    av_assert0(tensors && sizes);
    for (int i = 0; i < graph->node_count; i++) {
        const CunnyNode *node = &graph->nodes[i];
        const bool is_output = i == graph->node_count - 1;

        av_assert0(ff_cunny_graph_infer_size(graph, i, frame_size, sizes));

        const int count = sizes[i][0] * sizes[i][1] * node->channel_count;
        av_assert0((result = calloc(count, sizeof(*result))));
        tensors[i] = (Tensor){ result, { sizes[i][0], sizes[i][1] }, node->channel_count };
        for (int k = 0; k < count; k++) {
            const int pixel = k / node->channel_count;
            const double value =
                !i ? picture[k]
                   : evaluate_element(node, &tensors[node->inputs[0]],
                                      &tensors[node->inputs[node->inputs[1] >= 0]], is_output ? strength : 1,
                                      pixel % sizes[i][0], pixel / sizes[i][0], k % node->channel_count);

            result[k] = is_output ? av_clipd(value, 0, 1) : value;
        }
    }
    for (int i = 0; i < graph->node_count - 1; i++)
        free(tensors[i].values);
    free(tensors);
    free(sizes);
    return result;
}

double *reference_run_model(const CunnyModel *model, const double *picture, int width, int height,
                            double strength)
{
    CunnyGraph shader_graph = {};
    double *result;

    /* Tests also generate and edit a shader's layers, so its graph is built again. */
    av_assert0(model->is_onnx ? strength == 1 : ff_cunny_build_shader_graph(&shader_graph, model) >= 0);
    result = evaluate_graph(model->is_onnx ? &model->graph : &shader_graph, picture, (int[]){ width, height },
                            strength);
    ff_cunny_graph_free(&shader_graph);
    return result;
}
