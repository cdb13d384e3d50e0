/*
 * Validated access to ONNX tensors and attributes.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libavutil/common.h"
#include "libavutil/error.h"
#include "libavutil/intfloat.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/onnx/importer.h"

constexpr int64_t MAX_INTEGER = INT32_MAX;

int ff_onnx_reject(const OnnxImporter *importer, const char *format, ...)
{
    const FfOnnx__Node *node = importer->node;
    AVBPrint text;
    va_list arguments;

    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    if (node)
        av_bprintf(&text, ", node %d '%.80s' (%.40s)", importer->node_index, node->name, node->op_type);
    av_bprintf(&text, ": ");
    va_start(arguments, format);
    av_vbprintf(&text, format, arguments);
    va_end(arguments);
    /* Names come from the file, and must not break the line or reach the terminal as escape sequences. */
    for (char *c = text.str; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    av_log(importer->log_ctx, AV_LOG_ERROR, "Model '%s'%s.\n", importer->name, text.str);
    return AVERROR_INVALIDDATA;
}

int64_t ff_onnx_count_elements(const OnnxValue *value)
{
    constexpr double SATURATED_COUNT = 0x1p52;
    double count = 1;

    for (int i = 0; i < value->rank; i++)
        count = fmin(count * (double)value->dims[i], SATURATED_COUNT);
    return (int64_t)count;
}

int ff_onnx_wrap_tensor(const OnnxImporter *importer, OnnxValue *value, const FfOnnx__Tensor *tensor)
{
    const size_t element_sizes[] = {
        [ONNX_FLOAT] = 4, [ONNX_INT32] = 4, [ONNX_INT64] = 8, [ONNX_FLOAT16] = 2, [ONNX_DOUBLE] = 8,
    };
    const size_t listed_counts[] = {
        [ONNX_FLOAT] = tensor->n_float_data,   [ONNX_INT32] = tensor->n_int32_data,
        [ONNX_INT64] = tensor->n_int64_data,   [ONNX_FLOAT16] = tensor->n_int32_data,
        [ONNX_DOUBLE] = tensor->n_double_data,
    };
    const unsigned type = tensor->data_type;

    if (tensor->data_location)
        return ff_onnx_reject(
            importer, "tensor '%.80s' has external data, which is unsupported; save the model as one file",
            tensor->name);
    if (type >= FF_ARRAY_ELEMS(element_sizes) || !element_sizes[type])
        return ff_onnx_reject(importer, "tensor '%.80s' has the unsupported data_type=%d; use FP16 or FP32",
                              tensor->name, tensor->data_type);
    if (tensor->n_dims > ONNX_MAX_RANK)
        return ff_onnx_reject(importer, "tensor '%.80s' has rank %zu; the limit is %d", tensor->name,
                              tensor->n_dims, ONNX_MAX_RANK);

    value->tensor = tensor;
    value->is_integer = type == ONNX_INT32 || type == ONNX_INT64;
    for (value->rank = 0; value->rank < tensor->n_dims; value->rank++)
        if ((value->dims[value->rank] = tensor->dims[value->rank]) < 0 ||
            tensor->dims[value->rank] > MAX_INTEGER)
            return ff_onnx_reject(importer, "tensor '%.80s' has the invalid dimension %" PRId64, tensor->name,
                                  tensor->dims[value->rank]);

    const int64_t stored_count =
        tensor->has_raw_data ? tensor->raw_data.len / element_sizes[type] : listed_counts[type];
    if (stored_count != ff_onnx_count_elements(value))
        return ff_onnx_reject(importer,
                              "tensor '%.80s' holds %" PRId64 " elements, which does not match its dims",
                              tensor->name, stored_count);
    return 0;
}

/* libavutil's converter is private, and is only built for some codecs. */
static double convert_half(unsigned bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                             : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                            : ldexp(fraction, -24);

    return bits & 0x8000 ? -magnitude : magnitude;
}

double ff_onnx_get_element(const OnnxValue *constant, int64_t index)
{
    const FfOnnx__Tensor *tensor = constant->tensor;

    if (!tensor)
        return constant->elements[index];

    const uint8_t *raw = tensor->has_raw_data ? tensor->raw_data.data : NULL;
    switch (tensor->data_type) {
    case ONNX_FLOAT:
        return raw ? av_int2float(AV_RL32(raw + 4 * index)) : tensor->float_data[index];
    case ONNX_INT32:
        return raw ? (int32_t)AV_RL32(raw + 4 * index) : tensor->int32_data[index];
    case ONNX_INT64:
        return (double)(raw ? (int64_t)AV_RL64(raw + 8 * index) : tensor->int64_data[index]);
    case ONNX_FLOAT16:
        return convert_half(raw ? AV_RL16(raw + 2 * index) : tensor->int32_data[index]);
    default:
        return raw ? av_int2double(AV_RL64(raw + 8 * index)) : tensor->double_data[index];
    }
}

int64_t ff_onnx_get_integer(const OnnxValue *constant, int64_t index)
{
    return (int64_t)fmin(fmax(ff_onnx_get_element(constant, index), -MAX_INTEGER), MAX_INTEGER);
}

int ff_onnx_allocate_result(OnnxImporter *importer)
{
    OnnxValue *result = importer->result;
    const int64_t count = ff_onnx_count_elements(result);

    if (count > ONNX_MAX_FOLDED_ELEMENTS)
        return ff_onnx_reject(importer, "the computed constant has %" PRId64 " elements; the limit is %d",
                              count, ONNX_MAX_FOLDED_ELEMENTS);
    result->tensor = NULL;
    result->elements = result->allocation = av_calloc(count + 1, sizeof(*result->allocation));
    return result->allocation ? (int)count : AVERROR(ENOMEM);
}

const FfOnnx__Attribute *ff_onnx_find_attribute(const OnnxImporter *importer, const char *name)
{
    for (size_t i = 0; i < importer->node->n_attribute; i++)
        if (!strcmp(importer->node->attribute[i]->name, name))
            return importer->node->attribute[i];
    return NULL;
}

int64_t ff_onnx_get_int_attribute(const OnnxImporter *importer, const char *name, int64_t default_value)
{
    const FfOnnx__Attribute *attribute = ff_onnx_find_attribute(importer, name);

    return attribute ? attribute->i : default_value;
}

const char *ff_onnx_get_string_attribute(const OnnxImporter *importer, const char *name,
                                         const char *default_value)
{
    const FfOnnx__Attribute *attribute = ff_onnx_find_attribute(importer, name);

    return attribute ? attribute->s : default_value;
}

int ff_onnx_get_list(const OnnxImporter *importer, int64_t *list, int input, const char *attribute)
{
    const OnnxValue *value = input > 0 ? importer->inputs[input] : NULL;
    const FfOnnx__Attribute *found = ff_onnx_find_attribute(importer, attribute);
    const int64_t count = value ? ff_onnx_count_elements(value) : found ? (int64_t)found->n_ints : 0;

    if (count > 2 * ONNX_MAX_RANK || (value && value->is_feature))
        return ff_onnx_reject(importer, "%s must be a constant of at most %d elements", attribute,
                              2 * ONNX_MAX_RANK);
    for (int i = 0; i < count; i++)
        list[i] =
            value ? ff_onnx_get_integer(value, i) : av_clip64(found->ints[i], -MAX_INTEGER, MAX_INTEGER);
    return (int)count;
}

int ff_onnx_resolve_axis(const OnnxImporter *importer, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        return ff_onnx_reject(importer, "axis=%" PRId64 " is invalid for rank %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}
