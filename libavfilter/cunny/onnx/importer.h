/*
 * The state of a translation from an ONNX graph.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * The nodes are interpreted for one concrete frame size. Shape arithmetic then folds to constants, and each
 * operation on the picture becomes a node of a CunnyGraph.
 */

#ifndef AVFILTER_CUNNY_ONNX_IMPORTER_H
#define AVFILTER_CUNNY_ONNX_IMPORTER_H

#include "libavutil/attributes.h"
#include "libavutil/tree.h"

#include "libavfilter/cunny/graph/graph.h"
#include "libavfilter/cunny/onnx/onnx.pb-c.h"

constexpr int ONNX_MAX_NODES = 1024;
constexpr int ONNX_MAX_INITIALIZERS = 4 * ONNX_MAX_NODES;
constexpr int ONNX_MAX_NODE_INPUTS = 16;
constexpr int ONNX_MAX_GRAPH_NODES = 2 * ONNX_MAX_NODES; ///< Sub and variadic operators become several
constexpr int ONNX_MAX_RANK = 8;
constexpr int ONNX_MAX_FOLDED_ELEMENTS = 1024;
constexpr int ONNX_MAX_WEIGHTS = 32 << 20; ///< what a file of the maximum size holds in FP16

enum OnnxType : int {
    ONNX_FLOAT = 1,
    ONNX_INT32 = 6,
    ONNX_INT64 = 7,
    ONNX_FLOAT16 = 10,
    ONNX_DOUBLE = 11,
};

/** A named tensor: a constant, or a feature map, which depends on the picture. */
typedef struct OnnxValue {
    const char *name;
    int rank;
    int64_t dims[ONNX_MAX_RANK];
    bool is_integer;

    int node; ///< of a feature map; 0 is the input, so test is_feature
    bool is_feature;
    const FfOnnx__Tensor *tensor; ///< of a constant that is stored in the file
    const double *elements;       ///< of a folded constant
    double *allocation;           ///< elements, if this value owns them
} OnnxValue;

typedef struct OnnxImporter {
    const char *name;
    void *log_ctx;
    int frame_size[2];
    int input_alignment; ///< if above 1, the input is padded to a multiple of this, and the output cropped

    CunnyGraph graph;
    int sizes[ONNX_MAX_GRAPH_NODES][2];
    size_t weight_count;
    int pad_node; ///< 0 for none

    OnnxValue *values;
    int value_count;
    struct AVTreeNode *values_by_name;

    /* The node being translated. */
    const FfOnnx__Node *node;
    int node_index;
    const OnnxValue *inputs[ONNX_MAX_NODE_INPUTS]; ///< NULL where omitted
    OnnxValue *result;
} OnnxImporter;

typedef struct OnnxOperator {
    const char *name;
    int required_input_count;
    int (*import)(OnnxImporter *importer);
} OnnxOperator;

/* The operators on feature maps, and those on constants. Each list ends with a NULL name. */
extern const OnnxOperator ff_onnx_feature_operators[], ff_onnx_constant_operators[];

/* value.c */

/** Log one line that names the model, and the current node if there is one. @return AVERROR_INVALIDDATA */
av_printf_format(2, 3) int ff_onnx_reject(const OnnxImporter *importer, const char *format, ...);

/** Validate a tensor of the file and make value refer to it. */
int ff_onnx_wrap_tensor(const OnnxImporter *importer, OnnxValue *value, const FfOnnx__Tensor *tensor);

int64_t ff_onnx_count_elements(const OnnxValue *value);
double ff_onnx_get_element(const OnnxValue *constant, int64_t index);

/** The element, saturated to a range in which products of two cannot overflow. */
int64_t ff_onnx_get_integer(const OnnxValue *constant, int64_t index);

/** Give the result, whose dims are set, zeroed elements. @return their count, or an error */
int ff_onnx_allocate_result(OnnxImporter *importer);

/** An attribute of the current node. Where it is absent, these return NULL or the default. */
const FfOnnx__Attribute *ff_onnx_find_attribute(const OnnxImporter *importer, const char *name);
int64_t ff_onnx_get_int_attribute(const OnnxImporter *importer, const char *name, int64_t default_value);
const char *ff_onnx_get_string_attribute(const OnnxImporter *importer, const char *name,
                                         const char *default_value);

/** Copy a list of at most 2 * ONNX_MAX_RANK integers from an input, or else an attribute. @return its length
 */
int ff_onnx_get_list(const OnnxImporter *importer, int64_t *list, int input, const char *attribute);

/** Turn a possibly negative axis into an index. @return the index, or an error */
int ff_onnx_resolve_axis(const OnnxImporter *importer, int64_t axis, int rank);

/* shapes.c */

/** Per axis: the first index, the step and the count that the current Slice node selects. */
typedef struct OnnxSlice {
    int64_t first, step, count;
} OnnxSlice;

int ff_onnx_resolve_slice(const OnnxImporter *importer, OnnxSlice *slices);

/** Read the current Transpose node's permutation, and set the result's dims. */
int ff_onnx_resolve_transpose(OnnxImporter *importer, int64_t *permutation);

/** These apply to constants and feature maps alike. */
int ff_onnx_import_identity(OnnxImporter *importer);
int ff_onnx_import_cast(OnnxImporter *importer);
int ff_onnx_import_shape(OnnxImporter *importer);
int ff_onnx_import_reshape(OnnxImporter *importer);
int ff_onnx_import_squeeze(OnnxImporter *importer);
int ff_onnx_import_unsqueeze(OnnxImporter *importer);

/* features.c */

/** Append a node to the graph, and make it the result. A channel_count of 0 is the first input's. */
int ff_onnx_emit_node(OnnxImporter *importer, CunnyNode node);

/** @return the graph node of a value that is an NCHW feature map, or an error */
int ff_onnx_get_feature(const OnnxImporter *importer, const OnnxValue *value);

/* geometry.c */

int ff_onnx_import_shuffle(OnnxImporter *importer);
int ff_onnx_import_transposed_shuffle(OnnxImporter *importer);
int ff_onnx_import_resize(OnnxImporter *importer);
int ff_onnx_import_pad(OnnxImporter *importer);
int ff_onnx_import_crop(OnnxImporter *importer);

#endif /* AVFILTER_CUNNY_ONNX_IMPORTER_H */
