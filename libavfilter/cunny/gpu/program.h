/*
 * A network graph lowered to fused operations. It depends on the GPU's kind, but not on the frame's size.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_PROGRAM_H
#define AVFILTER_CUNNY_GPU_PROGRAM_H

#include <stdint.h>

#include "libavfilter/cuda/graph/args.h"
#include "libavfilter/cunny/graph/graph.h"

enum CunnyKernel : int {
    CUNNY_KERNEL_INPUT,
    CUNNY_KERNEL_OUTPUT,
    CUNNY_KERNEL_MAP,
    CUNNY_KERNEL_LAYER,
    CUNNY_KERNEL_CHAIN,
};

/** Nodes that one kernel computes together. A tensor is named by the index of its node. */
typedef struct CunnyOperation {
    enum CunnyKernel kernel;
    int result;                ///< the tensor that it writes; -1 for the output picture
    int source, second_source; ///< tensors that head reads; -1 for none
    int addend, factors[2];    ///< tensors that the epilogue reads; -1 for none

    /* The fused nodes, or NULL. */
    const CunnyNode *head;  ///< a convolution, or a node that rearranges the source
    const CunnyNode *shift; ///< the input kernel's padding
    const CunnyNode *combiner, *function, *affine;
    const CunnyNode *base; ///< the input or its resize, which the output kernel adds
    int crop_offset[2];    ///< of the output kernel

    /* Convolutions */
    int first_group, group_count; ///< of the source; a wide one takes several operations, which accumulate
    int stage_count;              ///< operations in the launch that this one starts; 0 within a chain

    size_t weights_offset, constants_offset; ///< in the packed weights
} CunnyOperation;

typedef struct CunnyProgram {
    const CunnyGraph *graph;
    bool has_tensor_cores;
    CunnyOperation *operations;
    int operation_count;
    int *buffers; ///< for each node, the buffer that stores its tensor; -1 if none does
    int buffer_count;
    size_t packed_size; ///< bytes; the first word is the overflow flag
} CunnyProgram;

/** The graph must outlive the program, which is to be freed even if this fails. */
int ff_cunny_program_build(CunnyProgram *program, const CunnyGraph *graph, bool has_tensor_cores);
void ff_cunny_program_free(CunnyProgram *program);

/** Set the operations' offsets. @return program->packed_size bytes to av_free(), or NULL without memory */
uint8_t *ff_cunny_program_pack(CunnyProgram *program);

int ff_cunny_count_groups(const CunnyNode *node);

/** The node that stores a channel group of a tensor, which differs for a concatenation. Updates *group. */
int ff_cunny_find_group_owner(const CunnyGraph *graph, int node, int *group);

const CunnyChainShape *ff_cunny_get_chain_shape(const CunnyOperation *operation);

#endif /* AVFILTER_CUNNY_GPU_PROGRAM_H */
