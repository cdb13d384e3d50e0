/*
 * The parts of ONNX operators that only concern shapes, for constants and feature maps alike.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <math.h>

#include "libavutil/common.h"

#include "libavfilter/cunny/onnx/importer.h"

int ff_onnx_import_identity(OnnxImporter *importer)
{
    *importer->result = *importer->inputs[0];
    importer->result->allocation = NULL;
    return 0;
}

int ff_onnx_import_cast(OnnxImporter *importer)
{
    const int64_t type = ff_onnx_get_int_attribute(importer, "to", 0);
    const OnnxValue *input = importer->inputs[0];
    const bool is_float = type == ONNX_FLOAT || type == ONNX_FLOAT16 || type == ONNX_DOUBLE;
    int count = 0;

    if (!is_float && (input->is_feature || (type != ONNX_INT32 && type != ONNX_INT64)))
        return ff_onnx_reject(importer, "to=%" PRId64 " is unsupported; use FP16 or FP32", type);
    ff_onnx_import_identity(importer);
    importer->result->is_integer = !is_float;
    if (!is_float && !input->is_integer)
        count = ff_onnx_allocate_result(importer);
    for (int i = 0; i < count; i++)
        importer->result->allocation[i] = trunc(ff_onnx_get_element(input, i));
    return count;
}

static int64_t clip_index(int64_t index, int64_t size, int64_t minimum, int64_t maximum)
{
    index = index < 0 ? index + size : index;
    return FFMIN(FFMAX(index, minimum), maximum);
}

int ff_onnx_import_shape(OnnxImporter *importer)
{
    const OnnxValue *input = importer->inputs[0];
    const int rank = input->rank;
    const int64_t start = clip_index(ff_onnx_get_int_attribute(importer, "start", 0), rank, 0, rank);
    const int64_t end = clip_index(ff_onnx_get_int_attribute(importer, "end", rank), rank, start, rank);

    *importer->result = (OnnxValue){ .rank = 1, .dims = { end - start }, .is_integer = true };

    const int count = ff_onnx_allocate_result(importer);
    for (int i = 0; i < count; i++)
        importer->result->allocation[i] = (double)input->dims[start + i];
    return count;
}

int ff_onnx_import_reshape(OnnxImporter *importer)
{
    const OnnxValue *input = importer->inputs[0];
    const int64_t element_count = ff_onnx_count_elements(input);
    OnnxValue *result = importer->result;
    int64_t shape[2 * ONNX_MAX_RANK];
    const int rank = ff_onnx_get_list(importer, shape, 1, "shape");
    int inferred_axis = -1;

    if (rank < 0)
        return rank;
    if (rank > ONNX_MAX_RANK)
        return ff_onnx_reject(importer, "shape has rank %d; the limit is %d", rank, ONNX_MAX_RANK);
    ff_onnx_import_identity(importer);
    result->rank = rank;
    for (int i = 0; i < rank; i++) {
        result->dims[i] = shape[i] < 0 ? 1 : !shape[i] && i < input->rank ? input->dims[i] : shape[i];
        if (shape[i] < 0)
            inferred_axis = i;
    }

    const int64_t known_count = ff_onnx_count_elements(result);
    if (inferred_axis >= 0 && known_count)
        result->dims[inferred_axis] = FFMIN(element_count / known_count, INT32_MAX);
    if (ff_onnx_count_elements(result) != element_count)
        return ff_onnx_reject(importer, "shape does not match the input's %" PRId64 " elements",
                              element_count);
    return 0;
}

/* The node's axes as a bit mask, or an error. */
static int get_axis_mask(const OnnxImporter *importer, bool are_inserted)
{
    int64_t axes[2 * ONNX_MAX_RANK];
    const int count = ff_onnx_get_list(importer, axes, 1, "axes");
    const int rank = importer->inputs[0]->rank + (are_inserted ? count : 0);
    int mask = 0;

    if (count < 0)
        return count;
    if (rank > ONNX_MAX_RANK)
        return ff_onnx_reject(importer, "axes gives rank %d; the limit is %d", rank, ONNX_MAX_RANK);
    for (int i = 0; i < count; i++) {
        const int axis = ff_onnx_resolve_axis(importer, axes[i], rank);

        if (axis < 0)
            return axis;
        if (mask >> axis & 1)
            return ff_onnx_reject(importer, "axes repeats axis %d", axis);
        mask |= 1 << axis;
    }
    return mask;
}

int ff_onnx_import_squeeze(OnnxImporter *importer)
{
    const OnnxValue *input = importer->inputs[0];
    const int mask = get_axis_mask(importer, false);
    OnnxValue *result = importer->result;

    if (mask < 0)
        return mask;
    ff_onnx_import_identity(importer);
    result->rank = 0;
    for (int i = 0; i < input->rank; i++)
        if (input->dims[i] != 1 || (mask && !(mask >> i & 1)))
            result->dims[result->rank++] = input->dims[i];
    return 0;
}

int ff_onnx_import_unsqueeze(OnnxImporter *importer)
{
    const OnnxValue *input = importer->inputs[0];
    const int mask = get_axis_mask(importer, true);
    OnnxValue *result = importer->result;

    if (mask < 0)
        return mask;
    ff_onnx_import_identity(importer);
    result->rank += av_popcount(mask);
    for (int i = 0, next = 0; i < result->rank; i++)
        result->dims[i] = mask >> i & 1 ? 1 : input->dims[next++];
    return 0;
}

int ff_onnx_resolve_slice(const OnnxImporter *importer, OnnxSlice *slices)
{
    static const char *const names[] = { "starts", "ends", "axes", "steps" };
    const OnnxValue *input = importer->inputs[0];
    int64_t lists[4][2 * ONNX_MAX_RANK];
    int counts[4];

    for (int i = 0; i < 4; i++) {
        if ((counts[i] = ff_onnx_get_list(importer, lists[i], 1 + i, names[i])) < 0)
            return counts[i];
        if (counts[i] != counts[0] && (counts[i] || i < 2))
            return ff_onnx_reject(importer, "%s and starts differ in length", names[i]);
    }
    for (int axis = 0; axis < input->rank; axis++)
        slices[axis] = (OnnxSlice){ 0, 1, input->dims[axis] };
    for (int i = 0; i < counts[0]; i++) {
        const int axis = ff_onnx_resolve_axis(importer, counts[2] ? lists[2][i] : i, input->rank);
        const int64_t step = counts[3] ? lists[3][i] : 1;

        if (axis < 0)
            return axis;
        if (!step)
            return ff_onnx_reject(importer, "steps holds 0");

        const int64_t size = input->dims[axis], maximum = size - (step < 0);
        const int64_t first = clip_index(lists[0][i], size, 0, maximum);
        const int64_t end = clip_index(lists[1][i], size, -(step < 0), maximum);
        slices[axis] = (OnnxSlice){ first, step, FFMAX((end - first + step - FFSIGN(step)) / step, 0) };
    }
    return 0;
}

int ff_onnx_resolve_transpose(OnnxImporter *importer, int64_t *permutation)
{
    const OnnxValue *input = importer->inputs[0];
    const int count = ff_onnx_get_list(importer, permutation, 0, "perm");
    int mask = 0;

    if (count < 0)
        return count;
    importer->result->rank = input->rank;
    for (int i = 0; i < input->rank; i++) {
        if (!count)
            permutation[i] = input->rank - 1 - i;
        if ((count && count != input->rank) || (uint64_t)permutation[i] >= input->rank ||
            mask >> permutation[i] & 1)
            return ff_onnx_reject(importer, "perm is not a permutation of %d axes", input->rank);
        mask |= 1 << permutation[i];
        importer->result->dims[i] = input->dims[permutation[i]];
    }
    return 0;
}
