/*
 * Decodes an ONNX file and walks its nodes.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <string.h>

#include "libavutil/common.h"
#include "libavutil/error.h"
#include "libavutil/mathematics.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/onnx/importer.h"
#include "libavfilter/cunny/onnx/onnx.h"

constexpr int MIN_OPSET = 11;
constexpr int MAX_OPSET = 23;
constexpr int MAX_FIXED_SIZE = 16384;
constexpr int MAX_ATTRIBUTES = 32;

/* Stands in for a dynamic size. It is a multiple of every alignment that a model is likely to pad to. */
constexpr int PROBE_WIDTH = 3840;
constexpr int PROBE_HEIGHT = 1920;

typedef struct Decoder {
    size_t budget; ///< bytes that may still be allocated
    bool is_out_of_memory;
} Decoder;

/* Two bytes of a file can ask for a hundred of memory, so decoding has a budget. */
static void *allocate_within_budget(void *opaque, size_t size)
{
    constexpr size_t ALLOCATION_OVERHEAD = 64;
    Decoder *decoder = opaque;
    void *memory;

    if (size >= decoder->budget || decoder->budget - size < ALLOCATION_OVERHEAD)
        return NULL;
    decoder->budget -= size + ALLOCATION_OVERHEAD;
    memory = av_malloc(size);
    decoder->is_out_of_memory |= !memory;
    return memory;
}

static void free_allocation(void *opaque, void *memory)
{
    av_free(memory);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const OnnxValue *)a)->name, ((const OnnxValue *)b)->name);
}

static const OnnxValue *find_value(const OnnxImporter *importer, const char *name)
{
    return av_tree_find(importer->values_by_name, &(OnnxValue){ name }, compare_names, NULL);
}

static void begin_value(OnnxImporter *importer)
{
    importer->result = &importer->values[importer->value_count++];
}

static int name_value(OnnxImporter *importer, const char *name)
{
    struct AVTreeNode *tree_node;

    if (find_value(importer, name))
        return ff_onnx_reject(importer, "tensor '%.80s' is defined twice", name);
    if (!(tree_node = av_tree_node_alloc()))
        return AVERROR(ENOMEM);
    importer->result->name = name;
    av_tree_insert(&importer->values_by_name, importer->result, compare_names, &tree_node);
    return 0;
}

static void reset_importer(OnnxImporter *importer)
{
    for (int i = 0; i < importer->value_count; i++)
        av_free(importer->values[i].allocation);
    av_freep(&importer->values);
    av_tree_destroy(importer->values_by_name);
    ff_cunny_graph_free(&importer->graph);
    importer->values_by_name = NULL;
    importer->weight_count = importer->value_count = importer->pad_node = 0;
}

static bool is_default_domain(const char *domain)
{
    return !*domain || !strcmp(domain, "ai.onnx");
}

static int import_node(OnnxImporter *importer)
{
    const FfOnnx__Node *node = importer->node;
    const OnnxOperator *op = ff_onnx_constant_operators;
    int ret;

    if (!is_default_domain(node->domain))
        return ff_onnx_reject(importer, "domain=%.40s is unsupported", node->domain);
    memset(importer->inputs, 0, sizeof(importer->inputs));
    if (node->n_input > ONNX_MAX_NODE_INPUTS || node->n_attribute > MAX_ATTRIBUTES)
        return ff_onnx_reject(importer, "the limit is %d inputs and %d attributes", ONNX_MAX_NODE_INPUTS,
                              MAX_ATTRIBUTES);
    for (size_t i = 0; i < node->n_input; i++) {
        if (!*node->input[i])
            continue;
        if (!(importer->inputs[i] = find_value(importer, node->input[i])))
            return ff_onnx_reject(
                importer, "input '%.80s' is not defined earlier; the graph has a cycle or a missing tensor",
                node->input[i]);
        if (importer->inputs[i]->is_feature)
            op = ff_onnx_feature_operators;
    }
    while (op->name && strcmp(op->name, node->op_type))
        op++;
    if (!op->name)
        return ff_onnx_reject(importer, "the operator is unsupported");
    for (int i = 0; i < op->required_input_count; i++)
        if (!importer->inputs[i])
            return ff_onnx_reject(importer, "input %d is missing", i);
    if (node->n_output != 1)
        return ff_onnx_reject(importer, "it has %zu outputs; it must have 1", node->n_output);
    begin_value(importer);
    return (ret = op->import(importer)) < 0 ? ret : name_value(importer, node->output[0]);
}

/* Older files also list their initializers as inputs. Sets the frame size where the file fixes it. */
static int import_input(OnnxImporter *importer, const FfOnnx__Graph *graph)
{
    const FfOnnx__ValueInfo *input = NULL;
    int input_count = 0, ret;

    for (size_t i = 0; i < graph->n_input; i++)
        if (!find_value(importer, graph->input[i]->name) && !input_count++)
            input = graph->input[i];
    if (input_count != 1 || graph->n_output != 1)
        return ff_onnx_reject(importer, "the graph has %d inputs and %zu outputs; it must have one of each",
                              input_count, graph->n_output);

    const FfOnnx__TensorType *type = input->type ? input->type->tensor_type : NULL;
    if (!type || (type->elem_type != ONNX_FLOAT && type->elem_type != ONNX_FLOAT16))
        return ff_onnx_reject(importer, "the input has elem_type=%d; it must be FP16 or FP32",
                              type ? type->elem_type : 0);
    if (!type->shape || type->shape->n_dim != 4)
        return ff_onnx_reject(importer, "the input must be an NCHW tensor of rank 4");

    const int64_t channel_count = type->shape->dim[1]->dim_value;
    if (channel_count != 1 && channel_count != 3)
        return ff_onnx_reject(importer, "the input has %" PRId64 " channels; it must be NCHW with 1 or 3",
                              channel_count);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t size = type->shape->dim[3 - axis]->dim_value;

        if (size > MAX_FIXED_SIZE)
            return ff_onnx_reject(importer, "the input has a dimension of %" PRId64 "; the limit is %d", size,
                                  MAX_FIXED_SIZE);
        if (size > 0)
            importer->frame_size[axis] = (int)size;
    }

    const int alignment = importer->input_alignment;
    begin_value(importer);
    ret = ff_onnx_emit_node(importer, (CunnyNode){ CUNNY_OP_INPUT, { -1, -1 }, (int)channel_count });
    if (ret >= 0 && alignment > 1)
        ret = ff_onnx_emit_node(importer, (CunnyNode){ CUNNY_OP_PAD,
                                                       { 0, -1 },
                                                       .border = CUNNY_BORDER_REFLECT,
                                                       .alignment = { alignment, alignment } });
    return ret < 0 ? ret : name_value(importer, input->name);
}

/* Returns the output's node. */
static int import_output(OnnxImporter *importer, const char *name)
{
    const OnnxValue *output = find_value(importer, name);
    const int *frame_size = importer->frame_size, input_channel_count = importer->graph.nodes->channel_count;

    if (!output)
        return ff_onnx_reject(importer, "the output '%.80s' is not defined", name);

    const int index = ff_onnx_get_feature(importer, output);
    if (index < 0)
        return index;

    const int *size = importer->sizes[index], scale = importer->graph.scale = size[0] / frame_size[0];
    if (output->dims[1] != input_channel_count)
        return ff_onnx_reject(importer, "the output has %" PRId64 " channels; it must have the input's %d",
                              output->dims[1], input_channel_count);
    if (scale > CUNNY_MAX_SCALE || size[0] != scale * frame_size[0] || size[1] != scale * frame_size[1])
        return ff_onnx_reject(importer,
                              "a %dx%d input gives %dx%d; the scale must be an integer from 1 to %d",
                              frame_size[0], frame_size[1], size[0], size[1], CUNNY_MAX_SCALE);
    if (importer->input_alignment <= 1)
        return index;
    begin_value(importer);
    return ff_onnx_emit_node(importer,
                             (CunnyNode){ CUNNY_OP_CROP, { index, -1 }, .crop_scale = { scale, scale } });
}

/* Translates the graph for the probe size plus excess, and returns the output's node. */
static int import_graph(OnnxImporter *importer, const FfOnnx__Graph *graph, int excess)
{
    int ret = 0;

    reset_importer(importer);
    importer->frame_size[0] = PROBE_WIDTH + excess;
    importer->frame_size[1] = PROBE_HEIGHT + excess;
    if (!(importer->values = av_calloc(graph->n_initializer + graph->n_node + 2, sizeof(*importer->values))))
        return AVERROR(ENOMEM);
    for (size_t i = 0; i < graph->n_initializer && ret >= 0; i++) {
        begin_value(importer);
        if ((ret = ff_onnx_wrap_tensor(importer, importer->result, graph->initializer[i])) >= 0)
            ret = name_value(importer, graph->initializer[i]->name);
    }
    if (ret >= 0)
        ret = import_input(importer, graph);
    for (size_t i = 0; i < graph->n_node && ret >= 0; i++) {
        importer->node = graph->node[i];
        importer->node_index = (int)i;
        ret = import_node(importer);
    }
    importer->node = NULL;
    return ret < 0 ? ret : import_output(importer, graph->output[0]->name);
}

/* The multiple of which the input's size must be for every space-to-depth to divide it. */
static int find_required_alignment(const OnnxImporter *importer)
{
    const int width = importer->sizes[importer->pad_node][0];
    int64_t alignment = 1;

    for (int i = 0; i < importer->graph.node_count; i++) {
        const int64_t divisor = width / av_gcd(width, importer->sizes[i][0]);

        if (importer->graph.nodes[i].op == CUNNY_OP_SPACE_TO_DEPTH)
            alignment *= divisor / av_gcd(alignment, divisor);
    }
    return (int)alignment;
}

/*
 * Makes the graph independent of the probe size. A model that pads to a multiple of M adds M - 1 more pixels
 * to a size that is 1 above the probe's. One that needs such a padding and has none is given one.
 */
static int import_for_any_size(OnnxImporter *importer, const FfOnnx__Graph *graph)
{
    int output = import_graph(importer, graph, 0);

    if (output < 0)
        return output;

    const int alignment = find_required_alignment(importer), pad_node = importer->pad_node;
    if (!pad_node) {
        importer->input_alignment = alignment;
        return alignment > 1 ? import_graph(importer, graph, 0) : output;
    }

    const CunnyNode aligned = importer->graph.nodes[pad_node];
    const int aligned_size[2] = { importer->frame_size[0], importer->frame_size[1] };
    if ((output = import_graph(importer, graph, 1)) < 0)
        return output;
    for (int axis = 0; axis < 2; axis++) {
        CunnyNode *pad = &importer->graph.nodes[importer->pad_node];
        const int extra = pad->after[axis] - aligned.after[axis];

        if (importer->frame_size[axis] == aligned_size[axis]) {
            /* At a fixed size the exporter has already folded the alignment into the padding. */
            pad->alignment[axis] = alignment;
            pad->after[axis] -= (alignment - aligned_size[axis] % alignment) % alignment;
        } else {
            pad->alignment[axis] = extra + 1;
            pad->after[axis] = aligned.after[axis];
        }
        if (importer->pad_node != pad_node || extra < 0 || pad->after[axis] < 0 ||
            pad->before[axis] != aligned.before[axis] || (extra && aligned_size[axis] % (extra + 1)))
            return ff_onnx_reject(
                importer, "the pads of its Pad node must be constant, or align the size to a multiple");
    }
    return output;
}

static int import_model(OnnxImporter *importer, const FfOnnx__Model *model)
{
    int64_t opset = 0;

    if (!model || !model->graph || !model->n_opset_import)
        return ff_onnx_reject(importer, "the ONNX file is truncated or corrupt");
    for (size_t i = 0; i < model->n_opset_import; i++)
        if (is_default_domain(model->opset_import[i]->domain))
            opset = model->opset_import[i]->version;
    if (opset < MIN_OPSET || opset > MAX_OPSET)
        return ff_onnx_reject(importer, "opset %" PRId64 " is unsupported; it must be from %d to %d", opset,
                              MIN_OPSET, MAX_OPSET);
    if (model->graph->n_node > ONNX_MAX_NODES || model->graph->n_initializer > ONNX_MAX_INITIALIZERS)
        return ff_onnx_reject(
            importer, "the graph has %zu nodes and %zu initializers; the limits are %d and %d",
            model->graph->n_node, model->graph->n_initializer, ONNX_MAX_NODES, ONNX_MAX_INITIALIZERS);

    const int output = import_for_any_size(importer, model->graph);
    return output < 0 ? output : ff_cunny_graph_simplify(&importer->graph, output);
}

bool ff_cunny_onnx_probe(const uint8_t *data, size_t size)
{
    /* Writers emit fields in order, and the first is ir_version, a small varint. No text starts with this
     * tag. */
    return size >= 2 && data[0] == 0x08 && data[1] < 0x80;
}

int ff_cunny_onnx_read(CunnyGraph *graph, const uint8_t *data, size_t size, const char *name, void *log_ctx)
{
    Decoder decoder = { 2 * size + (16 << 20) };
    ProtobufCAllocator allocator = { allocate_within_budget, free_allocation, &decoder };
    OnnxImporter *importer = av_mallocz(sizeof(*importer));
    FfOnnx__Model *model;
    int ret;

    *graph = (CunnyGraph){};
    if (!importer)
        return AVERROR(ENOMEM);
    importer->name = name;
    importer->log_ctx = log_ctx;
    model = ff_onnx__model__unpack(&allocator, size, data);
    ret = decoder.is_out_of_memory ? AVERROR(ENOMEM) : import_model(importer, model);
    if (ret >= 0)
        FFSWAP(CunnyGraph, *graph, importer->graph);
    reset_importer(importer);
    av_free(importer);
    ff_onnx__model__free_unpacked(model, &allocator);
    return ret;
}
