/*
 * Translates the ONNX operators that change the size of a feature map.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/macros.h"

#include "libavfilter/cunny/onnx/importer.h"

constexpr int MAX_BLOCK_SIZE = 8;
constexpr int MAX_PADDING = 256;

static int emit_shuffle(OnnxImporter *importer, enum CunnyOperator op, int input, int64_t size,
                        bool is_channel_major)
{
    const int channel_count = importer->graph.nodes[input].channel_count;
    const bool is_upscale = op == CUNNY_OP_DEPTH_TO_SPACE;

    if (size < 1 || size > MAX_BLOCK_SIZE || (is_upscale && channel_count % (size * size)))
        return ff_onnx_reject(importer, "blocksize=%" PRId64 " is unsupported for %d channels", size,
                              channel_count);

    const int area = (int)(size * size);
    return ff_onnx_emit_node(importer, (CunnyNode){ op,
                                                    { input, -1 },
                                                    is_upscale ? channel_count / area : channel_count * area,
                                                    (int)size,
                                                    is_channel_major });
}

int ff_onnx_import_shuffle(OnnxImporter *importer)
{
    const char *mode = ff_onnx_get_string_attribute(importer, "mode", "DCR");
    const int input = ff_onnx_get_feature(importer, importer->inputs[0]);

    if (input < 0)
        return input;
    if (strcmp(mode, "DCR") && strcmp(mode, "CRD"))
        return ff_onnx_reject(importer, "mode=%.40s is unsupported; it must be DCR or CRD", mode);
    return emit_shuffle(importer,
                        strcmp(importer->node->op_type, "DepthToSpace") ? CUNNY_OP_SPACE_TO_DEPTH
                                                                        : CUNNY_OP_DEPTH_TO_SPACE,
                        input, ff_onnx_get_int_attribute(importer, "blocksize", 0), !strcmp(mode, "CRD"));
}

/* Exporters also write a shuffle as a Transpose of rank 6 between two Reshape nodes. */
int ff_onnx_import_transposed_shuffle(OnnxImporter *importer)
{
    static const struct {
        int64_t permutation[6];
        enum CunnyOperator op;
        bool is_channel_major;
        int block_axes[2], pixel_axes[2]; ///< of the input: dy and dx; y and x
    } patterns[] = {
        { { 0, 1, 3, 5, 2, 4 }, CUNNY_OP_SPACE_TO_DEPTH, true, { 3, 5 }, { 2, 4 } },
        { { 0, 3, 5, 1, 2, 4 }, CUNNY_OP_SPACE_TO_DEPTH, false, { 3, 5 }, { 2, 4 } },
        { { 0, 1, 4, 2, 5, 3 }, CUNNY_OP_DEPTH_TO_SPACE, true, { 2, 3 }, { 4, 5 } },
        { { 0, 3, 4, 1, 5, 2 }, CUNNY_OP_DEPTH_TO_SPACE, false, { 1, 2 }, { 4, 5 } },
    };
    const OnnxValue *input = importer->inputs[0];
    const int *size = importer->sizes[input->node];
    int64_t permutation[2 * ONNX_MAX_RANK];
    int ret = ff_onnx_resolve_transpose(importer, permutation);
    OnnxValue transposed = *importer->result;

    if (ret < 0)
        return ret;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(patterns) && input->is_feature && input->rank == 6; i++) {
        const int64_t block_size = input->dims[patterns[i].block_axes[0]];
        const int64_t factor = patterns[i].op == CUNNY_OP_SPACE_TO_DEPTH ? block_size : 1;

        if (memcmp(permutation, patterns[i].permutation, sizeof(patterns[i].permutation)) ||
            input->dims[0] != 1 || input->dims[patterns[i].block_axes[1]] != block_size ||
            input->dims[patterns[i].pixel_axes[0]] * factor != size[1] ||
            input->dims[patterns[i].pixel_axes[1]] * factor != size[0])
            continue;
        transposed.node =
            emit_shuffle(importer, patterns[i].op, input->node, block_size, patterns[i].is_channel_major);
        transposed.is_feature = true;
        *importer->result = transposed;
        return transposed.node;
    }
    return ff_onnx_reject(
        importer,
        "perm is unsupported; only a pixel shuffle or unshuffle of an NCHW tensor can be transposed");
}

/* The integer factor of both spatial axes, or an error. */
static int get_resize_factor(const OnnxImporter *importer)
{
    const OnnxValue *input = importer->inputs[0], *sizes = importer->inputs[3];
    const OnnxValue *targets = sizes ? sizes : importer->inputs[2];
    int64_t axes[2 * ONNX_MAX_RANK] = { 0, 1, 2, 3 };
    const int axis_count = ff_onnx_get_list(importer, axes, 0, "axes");
    double factors[4] = { 1, 1, 1, 1 };

    if (axis_count < 0)
        return axis_count;
    if (!targets || targets->is_feature || ff_onnx_count_elements(targets) != (axis_count ? axis_count : 4))
        return ff_onnx_reject(importer, "scales or sizes must be a constant with an element for each axis");
    for (int i = 0; i < (axis_count ? axis_count : 4); i++) {
        const int axis = ff_onnx_resolve_axis(importer, axes[i], 4);

        if (axis < 0)
            return axis;
        factors[axis] = ff_onnx_get_element(targets, i) / (sizes ? (double)input->dims[axis] : 1);
    }
    for (int factor = 1; factor <= CUNNY_MAX_SCALE; factor++)
        if (factors[0] == 1 && factors[1] == 1 && factors[2] == factor && factors[3] == factor)
            return factor;
    return ff_onnx_reject(importer,
                          "scales=%g,%g,%g,%g is unsupported; height and width need one integer from 1 to %d",
                          factors[0], factors[1], factors[2], factors[3], CUNNY_MAX_SCALE);
}

/* Whether every output pixel takes the input pixel that covers it. */
static bool is_pixel_replication(const char *rounding, bool is_half_pixel, int factor)
{
    const bool rounds = !strcmp(rounding, "round_prefer_floor") || !strcmp(rounding, "round_prefer_ceil");

    if (is_half_pixel)
        return rounds;
    return !strcmp(rounding, "floor") || (factor == 2 && !strcmp(rounding, "round_prefer_floor"));
}

int ff_onnx_import_resize(OnnxImporter *importer)
{
    const char *mode = ff_onnx_get_string_attribute(importer, "mode", "nearest");
    const char *coordinates =
        ff_onnx_get_string_attribute(importer, "coordinate_transformation_mode", "half_pixel");
    const char *rounding = ff_onnx_get_string_attribute(importer, "nearest_mode", "round_prefer_floor");
    const bool is_linear = !strcmp(mode, "linear");
    const bool is_half_pixel =
        av_match_name(coordinates, "half_pixel,pytorch_half_pixel,half_pixel_symmetric");
    const int input = ff_onnx_get_feature(importer, importer->inputs[0]);
    const int factor = input < 0 ? input : get_resize_factor(importer);

    if (factor <= 1)
        return factor < 0 ? factor : ff_onnx_import_identity(importer);
    if (!is_linear && strcmp(mode, "nearest"))
        return ff_onnx_reject(importer, "mode=%.40s is unsupported; it must be nearest or linear", mode);
    if (!is_half_pixel && (is_linear || strcmp(coordinates, "asymmetric")))
        return ff_onnx_reject(importer, "coordinate_transformation_mode=%.40s is unsupported with mode=%s",
                              coordinates, mode);
    if (!is_linear && !is_pixel_replication(rounding, is_half_pixel, factor))
        return ff_onnx_reject(importer,
                              "nearest_mode=%.40s is unsupported with coordinate_transformation_mode=%s",
                              rounding, coordinates);
    return ff_onnx_emit_node(
        importer,
        (CunnyNode){ is_linear ? CUNNY_OP_LINEAR : CUNNY_OP_NEAREST, { input, -1 }, .size = factor });
}

int ff_onnx_import_pad(OnnxImporter *importer)
{
    const char *mode = ff_onnx_get_string_attribute(importer, "mode", "constant");
    const OnnxValue *fill = importer->inputs[2];
    const int input = ff_onnx_get_feature(importer, importer->inputs[0]);
    int64_t pads[2 * ONNX_MAX_RANK];
    const int count = input < 0 ? input : ff_onnx_get_list(importer, pads, 1, "pads");
    CunnyNode node = { CUNNY_OP_PAD, { input, -1 }, .alignment = { 1, 1 } };

    if (count < 0)
        return count;
    if (importer->pad_node ||
        memcmp(importer->sizes[input], importer->frame_size, sizeof(importer->frame_size)))
        return ff_onnx_reject(importer, "only one Pad is supported, at the size of the input");
    if (!strcmp(mode, "reflect") || !strcmp(mode, "edge"))
        node.border = *mode == 'r' ? CUNNY_BORDER_REFLECT : CUNNY_BORDER_EDGE;
    else if (strcmp(mode, "constant"))
        return ff_onnx_reject(importer, "mode=%.40s is unsupported; it must be constant, edge or reflect",
                              mode);
    else if (fill && (fill->is_feature || (ff_onnx_count_elements(fill) && ff_onnx_get_element(fill, 0))))
        return ff_onnx_reject(importer, "constant_value must be 0");
    if (count != 8 || importer->inputs[3])
        return ff_onnx_reject(importer, "pads must have 8 elements, and axes must be omitted");
    for (int i = 0; i < count; i++) {
        const int limit = i % 4 < 2 ? 0 : MAX_PADDING;

        if (pads[i] < 0 || pads[i] > limit)
            return ff_onnx_reject(importer, "pads[%d]=%" PRId64 " is unsupported; it must be from 0 to %d", i,
                                  pads[i], limit);
    }
    for (int axis = 0; axis < 2; axis++) {
        node.before[axis] = (int)pads[3 - axis];
        node.after[axis] = (int)pads[7 - axis];
    }
    return importer->pad_node = ff_onnx_emit_node(importer, node);
}

int ff_onnx_import_crop(OnnxImporter *importer)
{
    const OnnxValue *value = importer->inputs[0];
    const int input = ff_onnx_get_feature(importer, value);
    CunnyNode node = { CUNNY_OP_CROP, { input, -1 } };
    OnnxSlice slices[ONNX_MAX_RANK];
    const int ret = input < 0 ? input : ff_onnx_resolve_slice(importer, slices);

    if (ret < 0)
        return ret;
    for (int i = 0; i < 4; i++) {
        const int axis = 3 - i, frame_size = i < 2 ? 0 : importer->frame_size[axis];

        if (slices[i].step != 1)
            return ff_onnx_reject(importer, "steps=%" PRId64 " is unsupported; it must be 1", slices[i].step);
        if (frame_size && slices[i].count && slices[i].count % frame_size == 0 &&
            slices[i].count / frame_size <= MAX_BLOCK_SIZE) {
            node.before[axis] = (int)slices[i].first;
            node.crop_scale[axis] = (int)(slices[i].count / frame_size);
        } else if (slices[i].count != value->dims[i]) {
            return ff_onnx_reject(
                importer, "starts and ends of axis %d are unsupported; only padding can be cropped", i);
        }
    }
    return ff_onnx_emit_node(importer, node);
}
