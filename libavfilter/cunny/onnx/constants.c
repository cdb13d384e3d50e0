/*
 * Folds the ONNX operators whose inputs are all constants: the shape arithmetic that exporters write.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/common.h"

#include "libavfilter/cunny/onnx/importer.h"

/* The distance in elements between neighbors along an axis. */
static int64_t get_stride(const OnnxValue *value, int axis)
{
    int64_t stride = 1;

    for (int i = axis + 1; i < value->rank; i++)
        stride *= value->dims[i];
    return stride;
}

static int64_t get_coordinate(const OnnxValue *value, int64_t index, int axis)
{
    return index / get_stride(value, axis) % value->dims[axis];
}

static int fold_constant(OnnxImporter *importer)
{
    const FfOnnx__Attribute *attribute =
        importer->node->n_attribute == 1 ? importer->node->attribute[0] : NULL;

    if (attribute && attribute->t)
        return ff_onnx_wrap_tensor(importer, importer->result, attribute->t);
    if (!attribute || (!av_strstart(attribute->name, "value_int", NULL) &&
                       !av_strstart(attribute->name, "value_float", NULL)))
        return ff_onnx_reject(importer, "the attribute must be a dense numeric value");

    const bool is_integer = av_strstart(attribute->name, "value_int", NULL);
    const bool is_list = attribute->name[strlen(attribute->name) - 1] == 's';
    *importer->result = (OnnxValue){
        .rank = is_list,
        .dims = { (int64_t)(is_integer ? attribute->n_ints : attribute->n_floats) },
        .is_integer = is_integer,
    };

    const int count = ff_onnx_allocate_result(importer);
    for (int i = 0; i < count; i++)
        importer->result->allocation[i] = is_integer ? (double)(is_list ? attribute->ints[i] : attribute->i)
                                          : is_list  ? attribute->floats[i]
                                                     : attribute->f;
    return count;
}

static int fold_constant_of_shape(OnnxImporter *importer)
{
    const FfOnnx__Attribute *attribute = ff_onnx_find_attribute(importer, "value");
    const OnnxValue *shape = importer->inputs[0];
    const int64_t rank = ff_onnx_count_elements(shape);
    OnnxValue fill = { .elements = &(const double){ 0 } }, *result = importer->result;
    int ret = attribute && attribute->t ? ff_onnx_wrap_tensor(importer, &fill, attribute->t) : 0;

    if (ret < 0)
        return ret;
    if (rank > ONNX_MAX_RANK || ff_onnx_count_elements(&fill) != 1)
        return ff_onnx_reject(importer, "value must be a scalar, and the rank at most %d", ONNX_MAX_RANK);
    result->is_integer = fill.is_integer;
    for (; result->rank < rank; result->rank++)
        result->dims[result->rank] = av_clip64(ff_onnx_get_integer(shape, result->rank), 0, INT32_MAX);
    ret = ff_onnx_allocate_result(importer);
    for (int i = 0; i < ret; i++)
        result->allocation[i] = ff_onnx_get_element(&fill, 0);
    return ret;
}

static double apply_arithmetic(const OnnxImporter *importer, double a, double b)
{
    const char *name = importer->node->op_type;

    if (!strcmp(name, "Add"))
        return a + b;
    if (!strcmp(name, "Sub"))
        return a - b;
    if (!strcmp(name, "Mul"))
        return a * b;
    if (!strcmp(name, "Div"))
        return importer->result->is_integer ? trunc(a / b) : a / b;
    if (!strcmp(name, "Mod"))
        return ff_onnx_get_int_attribute(importer, "fmod", 0) ? fmod(a, b) : a - b * floor(a / b);
    if (!strcmp(name, "Neg"))
        return -a;
    return !strcmp(name, "Floor") ? floor(a) : ceil(a);
}

/* The operands have the same number of elements, or one has a single element. */
static int fold_arithmetic(OnnxImporter *importer)
{
    const OnnxValue *a = importer->inputs[0], *b = importer->inputs[1] ? importer->inputs[1] : a;
    const int64_t a_count = ff_onnx_count_elements(a), b_count = ff_onnx_count_elements(b);

    if (a_count != 1 && b_count != 1 &&
        (a->rank != b->rank || memcmp(a->dims, b->dims, a->rank * sizeof(*a->dims))))
        return ff_onnx_reject(importer, "broadcasting between constants of these shapes is unsupported");
    *importer->result = a_count == 1 && (b_count != 1 || b->rank > a->rank) ? *b : *a;
    importer->result->allocation = NULL;

    const int count = ff_onnx_allocate_result(importer);
    for (int i = 0; i < count; i++)
        importer->result->allocation[i] =
            apply_arithmetic(importer, ff_onnx_get_element(a, a_count > 1 ? i : 0),
                             ff_onnx_get_element(b, b_count > 1 ? i : 0));
    return count;
}

static int fold_gather(OnnxImporter *importer)
{
    const OnnxValue *data = importer->inputs[0], *indices = importer->inputs[1];
    OnnxValue *result = importer->result;

    if (data->rank != 1)
        return ff_onnx_reject(importer, "data has rank %d; only 1 is supported", data->rank);
    *result = *indices;
    result->allocation = NULL;
    result->is_integer = data->is_integer;

    const int count = ff_onnx_allocate_result(importer);
    for (int i = 0; i < count; i++) {
        const int64_t index = ff_onnx_get_integer(indices, i);

        if (index < -data->dims[0] || index >= data->dims[0])
            return ff_onnx_reject(importer, "index %" PRId64 " is out of range", index);
        importer->result->allocation[i] =
            ff_onnx_get_element(data, index < 0 ? index + data->dims[0] : index);
    }
    return count;
}

static int fold_concat(OnnxImporter *importer)
{
    OnnxValue *result = importer->result;
    int count;

    *result = (OnnxValue){ .rank = 1, .is_integer = importer->inputs[0]->is_integer };
    for (size_t i = 0; i < importer->node->n_input; i++) {
        if (!importer->inputs[i] || importer->inputs[i]->rank != 1)
            return ff_onnx_reject(importer, "input %zu must be a constant of rank 1", i);
        result->dims[0] += importer->inputs[i]->dims[0];
    }
    count = ff_onnx_allocate_result(importer);
    for (int i = 0, next = 0; next < count; i++)
        for (int k = 0; k < importer->inputs[i]->dims[0]; k++)
            importer->result->allocation[next++] = ff_onnx_get_element(importer->inputs[i], k);
    return count;
}

/* Axis i of the result walks axis permutation[i] of the input as slices[i] says. */
static int copy_elements(OnnxImporter *importer, const int64_t *permutation, const OnnxSlice *slices)
{
    const OnnxValue *input = importer->inputs[0];
    OnnxValue *result = importer->result;
    const int count = ff_onnx_allocate_result(importer);

    result->is_integer = input->is_integer;
    for (int i = 0; i < count; i++) {
        int64_t index = 0;

        for (int axis = 0; axis < result->rank; axis++)
            index += (slices[axis].first + slices[axis].step * get_coordinate(result, i, axis)) *
                     get_stride(input, (int)permutation[axis]);
        result->allocation[i] = ff_onnx_get_element(input, index);
    }
    return count;
}

static int fold_slice(OnnxImporter *importer)
{
    OnnxSlice slices[ONNX_MAX_RANK];
    int64_t permutation[ONNX_MAX_RANK];
    const int ret = ff_onnx_resolve_slice(importer, slices);

    if (ret < 0)
        return ret;
    importer->result->rank = importer->inputs[0]->rank;
    for (int axis = 0; axis < importer->result->rank; axis++) {
        importer->result->dims[axis] = slices[axis].count;
        permutation[axis] = axis;
    }
    return copy_elements(importer, permutation, slices);
}

static int fold_transpose(OnnxImporter *importer)
{
    OnnxSlice slices[ONNX_MAX_RANK];
    int64_t permutation[2 * ONNX_MAX_RANK];
    const int ret = ff_onnx_resolve_transpose(importer, permutation);

    for (int axis = 0; axis < ONNX_MAX_RANK; axis++)
        slices[axis] = (OnnxSlice){ .step = 1 };
    return ret < 0 ? ret : copy_elements(importer, permutation, slices);
}

const OnnxOperator ff_onnx_constant_operators[] = {
    { "Add", 2, fold_arithmetic },
    { "Cast", 1, ff_onnx_import_cast },
    { "Ceil", 1, fold_arithmetic },
    { "Concat", 1, fold_concat },
    { "Constant", 0, fold_constant },
    { "ConstantOfShape", 1, fold_constant_of_shape },
    { "Div", 2, fold_arithmetic },
    { "Floor", 1, fold_arithmetic },
    { "Gather", 2, fold_gather },
    { "Identity", 1, ff_onnx_import_identity },
    { "Mod", 2, fold_arithmetic },
    { "Mul", 2, fold_arithmetic },
    { "Neg", 1, fold_arithmetic },
    { "Reshape", 2, ff_onnx_import_reshape },
    { "Shape", 1, ff_onnx_import_shape },
    { "Slice", 3, fold_slice },
    { "Squeeze", 1, ff_onnx_import_squeeze },
    { "Sub", 2, fold_arithmetic },
    { "Transpose", 1, fold_transpose },
    { "Unsqueeze", 1, ff_onnx_import_unsqueeze },
    {},
};
