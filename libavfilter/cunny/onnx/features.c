/*
 * Translates the ONNX operators that compute on feature maps.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/macros.h"

#include "libavfilter/cunny/onnx/importer.h"

constexpr int MAX_CONVOLUTION_CHANNELS = 128;

static bool is_operator(const OnnxImporter *importer, const char *name)
{
    return !strcmp(importer->node->op_type, name);
}

static OnnxValue describe_feature(const OnnxImporter *importer, int node)
{
    const int *size = importer->sizes[node];

    return (OnnxValue){
        .rank = 4,
        .dims = { 1, importer->graph.nodes[node].channel_count, size[1], size[0] },
        .node = node,
        .is_feature = true,
    };
}

int ff_onnx_emit_node(OnnxImporter *importer, CunnyNode node)
{
    CunnyGraph *graph = &importer->graph;
    int index;

    if (!node.channel_count)
        node.channel_count = graph->nodes[node.inputs[0]].channel_count;
    if (node.channel_count > CUNNY_MAX_TENSOR_CHANNELS)
        return ff_onnx_reject(importer, "the result has %d channels; the limit is %d", node.channel_count,
                              CUNNY_MAX_TENSOR_CHANNELS);
    importer->weight_count += ff_cunny_graph_count_weights(graph, &node);
    if (importer->weight_count > ONNX_MAX_WEIGHTS || graph->node_count == ONNX_MAX_GRAPH_NODES)
        return ff_onnx_reject(importer, "the graph exceeds the limit of %d weights or %d operations",
                              ONNX_MAX_WEIGHTS, ONNX_MAX_GRAPH_NODES);
    if ((index = ff_cunny_graph_add_node(graph, node)) < 0)
        return index;
    if (!ff_cunny_graph_infer_size(graph, index, importer->frame_size, importer->sizes))
        return ff_onnx_reject(importer, "the sizes of its inputs differ, or do not fit the operator");
    *importer->result = describe_feature(importer, index);
    return index;
}

int ff_onnx_get_feature(const OnnxImporter *importer, const OnnxValue *value)
{
    if (!value || !value->is_feature)
        return ff_onnx_reject(importer, "a constant is unsupported where a feature map is expected");

    const OnnxValue expected = describe_feature(importer, value->node);
    if (value->rank != 4 || memcmp(value->dims, expected.dims, 4 * sizeof(*value->dims)))
        return ff_onnx_reject(
            importer, "the input was reshaped; only NCHW feature maps and pixel shuffles are supported");
    return value->node;
}

/* Copies count floats. Only the bounds of a clip may be infinite. */
static int copy_floats(const OnnxImporter *importer, float *to, size_t count, const OnnxValue *constant,
                       const char *name, double limit)
{
    const bool is_scalar = ff_onnx_count_elements(constant) == 1;

    for (size_t i = 0; i < count; i++) {
        const double value = ff_onnx_get_element(constant, is_scalar ? 0 : (int64_t)i);

        if (!(fabs(value) <= limit))
            return ff_onnx_reject(importer, "%s[%zu] is %g, which is outside the supported range of +-%g",
                                  name, i, value, limit);
        to[i] = (float)value;
    }
    return 0;
}

/* Sets a parameter of a node from a constant that broadcasts over pixels, or to default_value without one. */
static int set_parameter(OnnxImporter *importer, int index, int parameter, const OnnxValue *constant,
                         double default_value)
{
    const CunnyNode *node = &importer->graph.nodes[index];
    const OnnxValue scalar = { .elements = &default_value }, *value = constant ? constant : &scalar;
    const int64_t count = ff_onnx_count_elements(value);
    const bool is_per_channel =
        value->rank >= 3 && value->dims[value->rank - 3] == count && count == node->channel_count;

    if (value->is_feature || value->rank > 4 || (count != 1 && !is_per_channel))
        return ff_onnx_reject(importer, "an operand must be a scalar or per-channel constant");
    return copy_floats(importer, node->parameters[parameter], node->channel_count, value, "operand",
                       node->op == CUNNY_OP_CLIP ? INFINITY : CUNNY_HALF_MAX);
}

/* A function of one feature map. Each parameter is a constant, or else its default. */
static int emit_function(OnnxImporter *importer, enum CunnyOperator op, const OnnxValue *input,
                         const OnnxValue *first, double first_default, const OnnxValue *second,
                         double second_default)
{
    int ret, index = ff_onnx_get_feature(importer, input);

    if (index >= 0)
        index = ff_onnx_emit_node(importer, (CunnyNode){ op, { index, -1 } });
    if (index < 0)
        return index;
    if ((ret = set_parameter(importer, index, 0, first, first_default)) < 0)
        return ret;
    return (ret = set_parameter(importer, index, 1, second, second_default)) < 0 ? ret : index;
}

static int import_activation(OnnxImporter *importer)
{
    const FfOnnx__Attribute *alpha = ff_onnx_find_attribute(importer, "alpha");
    const enum CunnyOperator op = is_operator(importer, "Sigmoid") ? CUNNY_OP_SIGMOID
                                  : is_operator(importer, "Tanh")  ? CUNNY_OP_TANH
                                                                   : CUNNY_OP_PRELU;
    const double slope = !is_operator(importer, "LeakyRelu") ? 0 : alpha ? alpha->f : 0.01;

    return emit_function(importer, op, importer->inputs[0], importer->inputs[1], slope, NULL, 0);
}

static int import_clip(OnnxImporter *importer)
{
    return emit_function(importer, CUNNY_OP_CLIP, importer->inputs[0], importer->inputs[1], -INFINITY,
                         importer->inputs[2], INFINITY);
}

/* Add, Sub, Mul, Div, Min or Max of a feature map and a constant, in either order. */
static int emit_with_constant(OnnxImporter *importer, const OnnxValue *a, const OnnxValue *b)
{
    const OnnxValue *feature = a->is_feature ? a : b, *constant = a->is_feature ? b : a;
    const bool subtracts = is_operator(importer, "Sub"), divides = is_operator(importer, "Div");
    int index;

    if (is_operator(importer, "Max"))
        return emit_function(importer, CUNNY_OP_CLIP, feature, constant, 0, NULL, INFINITY);
    if (is_operator(importer, "Min"))
        return emit_function(importer, CUNNY_OP_CLIP, feature, NULL, -INFINITY, constant, 0);
    if (divides || is_operator(importer, "Mul"))
        index = emit_function(importer, CUNNY_OP_AFFINE, feature, constant, 0, NULL, 0);
    else
        index = emit_function(importer, CUNNY_OP_AFFINE, feature, NULL, subtracts && feature == b ? -1 : 1,
                              constant, 0);

    for (int i = 0; index >= 0 && i < importer->graph.nodes[index].channel_count; i++) {
        float *const *parameters = importer->graph.nodes[index].parameters;

        if (subtracts && feature == a)
            parameters[1][i] = -parameters[1][i];
        if (divides && !(fabsf(parameters[0][i] = 1 / parameters[0][i]) <= CUNNY_HALF_MAX))
            return ff_onnx_reject(importer, "the divisor of channel %d is too near zero", i);
    }
    return index;
}

static bool is_sigmoid_of(const CunnyGraph *graph, int node, int input)
{
    return graph->nodes[node].op == CUNNY_OP_SIGMOID && graph->nodes[node].inputs[0] == input;
}

static int emit_binary(OnnxImporter *importer, const OnnxValue *a, const OnnxValue *b)
{
    const CunnyGraph *graph = &importer->graph;
    CunnyNode node = {
        .op = is_operator(importer, "Concat") ? CUNNY_OP_CONCAT
              : is_operator(importer, "Mul")  ? CUNNY_OP_MUL
              : is_operator(importer, "Min")  ? CUNNY_OP_MIN
              : is_operator(importer, "Max")  ? CUNNY_OP_MAX
                                              : CUNNY_OP_ADD,
    };
    int *inputs = node.inputs;

    if (is_operator(importer, "Div") && b && b->is_feature)
        return ff_onnx_reject(importer, "the divisor must be a constant");
    if (node.op != CUNNY_OP_CONCAT && b && a->is_feature != b->is_feature)
        return emit_with_constant(importer, a, b);
    for (int i = 0; i < 2; i++)
        if ((inputs[i] = ff_onnx_get_feature(importer, i ? b : a)) < 0)
            return inputs[i];

    const int a_count = graph->nodes[inputs[0]].channel_count,
              b_count = graph->nodes[inputs[1]].channel_count;
    if (node.op == CUNNY_OP_CONCAT)
        node.channel_count = a_count + b_count;
    else if (a_count != b_count)
        return ff_onnx_reject(importer, "broadcasting between %d and %d channels is unsupported", a_count,
                              b_count);
    if (is_operator(importer, "Sub") &&
        (inputs[1] = emit_function(importer, CUNNY_OP_AFFINE, b, NULL, -1, NULL, 0)) < 0)
        return inputs[1];
    for (int i = 0; i < 2 && node.op == CUNNY_OP_MUL; i++)
        if (is_sigmoid_of(graph, inputs[!i], inputs[i]))
            return ff_onnx_emit_node(importer, (CunnyNode){ CUNNY_OP_SILU, { inputs[i], -1 } });
    return ff_onnx_emit_node(importer, node);
}

/* Also for the variadic operators, which are reduced from the left. */
static int import_binary(OnnxImporter *importer)
{
    const int64_t axis = ff_onnx_get_int_attribute(importer, "axis", 1);
    int ret = ff_onnx_import_identity(importer);

    if (axis != 1 && axis != -3)
        return ff_onnx_reject(importer, "axis=%" PRId64 " is unsupported; it must be 1", axis);
    for (size_t i = 1; i < importer->node->n_input && ret >= 0; i++) {
        const OnnxValue left = *importer->result;

        ret = emit_binary(importer, &left, importer->inputs[i]);
    }
    return ret;
}

/* Every element of an attribute of the convolution must equal expected. */
static int check_list(const OnnxImporter *importer, const char *name, int default_value, int expected)
{
    int64_t list[2 * ONNX_MAX_RANK] = { default_value };
    const int count = ff_onnx_get_list(importer, list, 0, name);

    for (int i = 0; count >= 0 && i < FFMAX(count, 1); i++)
        if (list[i] != expected)
            return ff_onnx_reject(importer, "%s[%d]=%" PRId64 " is unsupported; it must be %d", name, i,
                                  list[i], expected);
    return count;
}

static int check_convolution(const OnnxImporter *importer, int input_count)
{
    const OnnxValue *weights = importer->inputs[1], *bias = importer->inputs[2];
    const int64_t group = ff_onnx_get_int_attribute(importer, "group", 1), *dims = weights->dims;
    const bool pads_to_same_size =
        av_strstart(ff_onnx_get_string_attribute(importer, "auto_pad", ""), "SAME_", NULL);
    int ret;

    if (group != 1)
        return ff_onnx_reject(importer, "group=%" PRId64 " is unsupported; it must be 1", group);
    if (weights->is_feature || weights->rank != 4 || dims[1] != input_count || !dims[0])
        return ff_onnx_reject(importer, "the weights must be a constant of rank 4 with %d input channels",
                              input_count);
    if (dims[2] != dims[3] || (dims[2] != 1 && dims[2] != 3))
        return ff_onnx_reject(importer,
                              "kernel_shape=%" PRId64 "x%" PRId64 " is unsupported; it must be 1x1 or 3x3",
                              dims[2], dims[3]);
    if (dims[0] > MAX_CONVOLUTION_CHANNELS || (dims[2] > 1 && input_count > MAX_CONVOLUTION_CHANNELS))
        return ff_onnx_reject(importer,
                              "%d to %" PRId64 " channels is unsupported; the limit is %d, or %d into a 1x1",
                              input_count, dims[0], MAX_CONVOLUTION_CHANNELS, CUNNY_MAX_TENSOR_CHANNELS);
    if (bias && (bias->is_feature || ff_onnx_count_elements(bias) != dims[0]))
        return ff_onnx_reject(importer, "the bias must be a constant of %" PRId64 " elements", dims[0]);
    if ((ret = check_list(importer, "strides", 1, 1)) < 0)
        return ret;
    if ((ret = check_list(importer, "dilations", 1, 1)) < 0)
        return ret;
    return pads_to_same_size ? 0 : check_list(importer, "pads", 0, (int)dims[2] / 2);
}

static int import_convolution(OnnxImporter *importer)
{
    const OnnxValue *weights = importer->inputs[1], *bias = importer->inputs[2];
    int ret, index = ff_onnx_get_feature(importer, importer->inputs[0]);

    if (index < 0)
        return index;
    if ((ret = check_convolution(importer, importer->graph.nodes[index].channel_count)) < 0)
        return ret;
    index = ff_onnx_emit_node(
        importer,
        (CunnyNode){ CUNNY_OP_CONVOLUTION, { index, -1 }, (int)weights->dims[0], (int)weights->dims[2] });
    if (index < 0)
        return index;

    const CunnyNode *node = &importer->graph.nodes[index];
    ret = copy_floats(importer, node->weights, ff_onnx_count_elements(weights), weights, "weight",
                      CUNNY_MAX_WEIGHT);
    if (ret < 0 || !bias)
        return ret;
    return copy_floats(importer, node->parameters[0], node->channel_count, bias, "bias", CUNNY_HALF_MAX);
}

const OnnxOperator ff_onnx_feature_operators[] = {
    { "Add", 2, import_binary },
    { "Cast", 1, ff_onnx_import_cast },
    { "Clip", 1, import_clip },
    { "Concat", 1, import_binary },
    { "Conv", 2, import_convolution },
    { "DepthToSpace", 1, ff_onnx_import_shuffle },
    { "Div", 2, import_binary },
    { "Identity", 1, ff_onnx_import_identity },
    { "LeakyRelu", 1, import_activation },
    { "Max", 1, import_binary },
    { "Min", 1, import_binary },
    { "Mul", 2, import_binary },
    { "PRelu", 2, import_activation },
    { "Pad", 2, ff_onnx_import_pad },
    { "Relu", 1, import_activation },
    { "Reshape", 2, ff_onnx_import_reshape },
    { "Resize", 1, ff_onnx_import_resize },
    { "Shape", 1, ff_onnx_import_shape },
    { "Sigmoid", 1, import_activation },
    { "Slice", 3, ff_onnx_import_crop },
    { "SpaceToDepth", 1, ff_onnx_import_shuffle },
    { "Squeeze", 1, ff_onnx_import_squeeze },
    { "Sub", 2, import_binary },
    { "Tanh", 1, import_activation },
    { "Transpose", 1, ff_onnx_import_transposed_shuffle },
    { "Unsqueeze", 1, ff_onnx_import_unsqueeze },
    {},
};
