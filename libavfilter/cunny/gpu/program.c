/*
 * Fuses a graph's nodes into operations, groups those into launches, and assigns buffers to tensors.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>
#include <string.h>

#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/program.h"
#include "libavfilter/sharpfin/core/rounding.h"

typedef struct NodeState {
    bool is_stored; ///< an operation reads its tensor from memory
    int last_reader;
} NodeState;

typedef struct Builder {
    CunnyProgram *program;
    const CunnyNode *nodes;
    int *use_counts;
    NodeState *states;
} Builder;

static const CunnyOperation empty_operation = {
    .result = -1,
    .source = -1,
    .second_source = -1,
    .addend = -1,
    .factors = { -1, -1 },
    .stage_count = 1,
};

int ff_cunny_count_groups(const CunnyNode *node)
{
    return sharpfin_div_up(node->channel_count, CUNNY_GROUP_CHANNELS);
}

int ff_cunny_find_group_owner(const CunnyGraph *graph, int index, int *group)
{
    for (const CunnyNode *node = &graph->nodes[index]; node->op == CUNNY_OP_CONCAT;
         node = &graph->nodes[index]) {
        const CunnyNode *first = &graph->nodes[node->inputs[0]];
        const bool is_in_second = *group >= ff_cunny_count_groups(first);

        if (first->channel_count % CUNNY_GROUP_CHANNELS)
            break;
        *group -= is_in_second * ff_cunny_count_groups(first);
        index = node->inputs[is_in_second];
    }
    return index;
}

const CunnyChainShape *ff_cunny_get_chain_shape(const CunnyOperation *operation)
{
    static const CunnyChainShape shapes[] = { CUNNY_CHAIN_SHAPE_1, CUNNY_CHAIN_SHAPE_2, CUNNY_CHAIN_SHAPE_3,
                                              CUNNY_CHAIN_SHAPE_4 };

    return &shapes[operation->group_count - 1];
}

/* Marks every stored tensor that an operation reads. */
static void mark_reads(Builder *b, const CunnyOperation *op, int reader)
{
    const int tensors[] = { op->source, op->second_source, op->addend, op->factors[0], op->factors[1] };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(tensors); i++)
        for (int group = 0; tensors[i] >= 0 && group < ff_cunny_count_groups(&b->nodes[tensors[i]]); group++)
            b->states[ff_cunny_find_group_owner(b->program->graph, tensors[i], &(int){ group })] =
                (NodeState){ true, reader };
}

static bool is_uniform(const CunnyNode *clip)
{
    for (int i = 1; i < clip->channel_count; i++)
        if (clip->parameters[0][i] != clip->parameters[0][0] ||
            clip->parameters[1][i] != clip->parameters[1][0])
            return false;
    return true;
}

/* Whether a node is the input or its resize. Padding at the right and bottom does not affect replication. */
static bool is_base(const Builder *b, const CunnyNode *node)
{
    const CunnyNode *input =
        node->op == CUNNY_OP_NEAREST || node->op == CUNNY_OP_LINEAR ? &b->nodes[node->inputs[0]] : node;

    if (FFMAX(node->size, 1) != b->program->graph->scale)
        return false;
    return input == b->nodes || (node->op != CUNNY_OP_LINEAR && input->op == CUNNY_OP_PAD &&
                                 !input->inputs[0] && !input->before[0] && !input->before[1]);
}

static CunnyOperation fuse_output(const Builder *b)
{
    const CunnyNode *node = &b->nodes[b->program->graph->node_count - 1];
    CunnyOperation op = empty_operation;

    op.kernel = CUNNY_KERNEL_OUTPUT;
    for (;;) {
        const bool can_add = node->op == CUNNY_OP_ADD && !op.base && !op.crop_offset[0] && !op.crop_offset[1];
        const int side = can_add && is_base(b, &b->nodes[node->inputs[0]]);

        if (node->op == CUNNY_OP_CROP) {
            op.crop_offset[0] += node->before[0];
            op.crop_offset[1] += node->before[1];
        } else if (node->op == CUNNY_OP_CLIP && !op.function && !op.base && is_uniform(node)) {
            op.function = node;
        } else if (can_add && is_base(b, &b->nodes[node->inputs[!side]])) {
            op.base = &b->nodes[node->inputs[!side]];
        } else {
            break;
        }
        node = &b->nodes[node->inputs[side]];
    }
    op.head = node->op == CUNNY_OP_DEPTH_TO_SPACE ? node : NULL;
    op.source = op.head ? node->inputs[0] : (int)(node - b->nodes);
    return op;
}

/* Whether the input kernel can compute a node from the picture. If so, op does that. */
static bool fuse_input(const Builder *b, CunnyOperation *op, const CunnyNode *node)
{
    *op = empty_operation;
    op->result = (int)(node - b->nodes);
    if (node->op == CUNNY_OP_SPACE_TO_DEPTH && node->size == 2 &&
        (node->is_channel_major || node->channel_count == 4)) {
        op->head = node;
        node = &b->nodes[node->inputs[0]];
    }
    if (node->op == CUNNY_OP_PAD) {
        op->shift = node;
        node = &b->nodes[node->inputs[0]];
    }
    return node == b->nodes;
}

/* Whether a node need not be stored for anything but the operation that is being fused. */
static bool can_fuse(const Builder *b, const CunnyOperation *op, int index)
{
    return index == op->result || b->use_counts[index] == 1;
}

static bool is_fusable(const Builder *b, const CunnyOperation *op, int index, enum CunnyOperator first,
                       enum CunnyOperator last)
{
    return b->nodes[index].op >= first && b->nodes[index].op <= last && can_fuse(b, op, index);
}

/* Of a commutative node, the input whose producer is best fused: the later one, so that chains stay whole. */
static int choose_fused_side(const Builder *b, const CunnyOperation *op, const CunnyNode *node)
{
    const int later = node->inputs[1] > node->inputs[0];

    for (int i = 0; i < 2; i++)
        if (is_fusable(b, op, node->inputs[later ^ i], CUNNY_OP_CONVOLUTION, CUNNY_OP_AFFINE))
            return later ^ i;
    return later;
}

/* Fuses nodes backward from op->result in the epilogue's order, and returns the first that is left. */
static int fuse_epilogue(const Builder *b, CunnyOperation *op)
{
    int index = op->result;

    if (b->nodes[index].op == CUNNY_OP_MUL) {
        const int side = choose_fused_side(b, op, &b->nodes[index]);

        op->factors[0] = b->nodes[index].inputs[!side];
        if (is_fusable(b, op, op->factors[0], CUNNY_OP_ADD, CUNNY_OP_ADD))
            memcpy(op->factors, b->nodes[op->factors[0]].inputs, sizeof(op->factors));
        index = b->nodes[index].inputs[side];
    }
    if (is_fusable(b, op, index, CUNNY_OP_AFFINE, CUNNY_OP_AFFINE)) {
        op->affine = &b->nodes[index];
        index = op->affine->inputs[0];
    }
    if (is_fusable(b, op, index, CUNNY_OP_PRELU, CUNNY_OP_CLIP)) {
        op->function = &b->nodes[index];
        index = op->function->inputs[0];
    }
    if (is_fusable(b, op, index, CUNNY_OP_ADD, CUNNY_OP_MAX)) {
        const int side = choose_fused_side(b, op, &b->nodes[index]);

        op->combiner = &b->nodes[index];
        op->addend = op->combiner->inputs[!side];
        index = op->combiner->inputs[side];
    }
    return index;
}

static bool fits_chain_epilogue(const CunnyOperation *op)
{
    return op->factors[0] < 0 && !op->affine && (!op->function || op->function->op <= CUNNY_OP_SILU) &&
           (!op->combiner || op->combiner->op == CUNNY_OP_ADD);
}

static CunnyOperation fuse_operation(const Builder *b, int result)
{
    CunnyOperation op;

    if (fuse_input(b, &op, &b->nodes[result]))
        return op;
    op = empty_operation;
    op.kernel = CUNNY_KERNEL_MAP;
    op.result = result;
    op.source = fuse_epilogue(b, &op);

    const CunnyNode *head = &b->nodes[op.source];
    if (is_fusable(b, &op, op.source, CUNNY_OP_CONVOLUTION, CUNNY_OP_CONVOLUTION)) {
        const bool needs_chain = b->program->has_tensor_cores && head->size == 3;

        if (needs_chain && !fits_chain_epilogue(&op))
            return op;
        op.kernel = needs_chain ? CUNNY_KERNEL_CHAIN : CUNNY_KERNEL_LAYER;
        op.group_count = ff_cunny_count_groups(&b->nodes[head->inputs[0]]);
    } else if (!is_fusable(b, &op, op.source, CUNNY_OP_CONCAT, CUNNY_OP_CROP)) {
        return op;
    }
    op.head = head;
    op.source = head->inputs[0];
    op.second_source = head->inputs[1];
    return op;
}

/* Operations are appended last first. The second half of a wide convolution adds to the first half's sums. */
static void append_operation(Builder *b, CunnyOperation op)
{
    CunnyProgram *program = b->program;

    mark_reads(b, &op, 0);
    if (op.kernel == CUNNY_KERNEL_CHAIN && op.group_count > CUNNY_MAX_CHAIN_GROUPS) {
        CunnyOperation *second = &program->operations[program->operation_count++];

        *second = op;
        second->first_group = op.group_count / 2;
        second->group_count -= second->first_group;
        second->addend = op.result;
        op.group_count = second->first_group;
        op.function = NULL;
    }
    program->operations[program->operation_count++] = op;
}

/* Whether op can be the next stage of the launch that first starts. A narrower first stage is zero padded. */
static bool can_extend_chain(const Builder *b, const CunnyOperation *first, const CunnyOperation *op)
{
    const CunnyOperation *previous = op - 1;

    if (op->kernel != CUNNY_KERNEL_CHAIN || first->kernel != CUNNY_KERNEL_CHAIN ||
        op->source != previous->result || b->use_counts[op->source] != 1 ||
        op->group_count != ff_cunny_count_groups(previous->head) || previous->first_group)
        return false;

    const CunnyChainShape *shape = ff_cunny_get_chain_shape(op);
    return (first == previous ? first->group_count <= op->group_count
                              : first->group_count == op->group_count) &&
           first->stage_count < shape->max_stages &&
           first->stage_count * op->group_count + ff_cunny_count_groups(op->head) <= shape->max_warps;
}

static void group_chains(Builder *b)
{
    CunnyOperation *first = b->program->operations, *end = first + b->program->operation_count;

    for (CunnyOperation *op = first + 1; op < end; op++) {
        if (can_extend_chain(b, first, op)) {
            first->group_count = op->group_count;
            first->stage_count++;
            op->stage_count = 0;
        } else {
            first = op;
        }
    }
}

/* Of the buffers whose tensors are dead before a launch, the one whose last tensor had the most similar
 * width. */
static int choose_buffer(const Builder *b, const int *occupants, int node, int launch_start)
{
    int best = b->program->buffer_count, best_distance = INT32_MAX;

    for (int i = 0; i < b->program->buffer_count; i++) {
        const int distance = abs(b->nodes[occupants[i]].channel_count - b->nodes[node].channel_count);

        if (b->states[occupants[i]].last_reader < launch_start && distance < best_distance) {
            best = i;
            best_distance = distance;
        }
    }
    return best;
}

static void assign_buffers(Builder *b, int *occupants)
{
    CunnyProgram *program = b->program;

    for (int i = 0; i < program->operation_count; i++)
        mark_reads(b, &program->operations[i], i);
    for (int i = 0; i < program->graph->node_count; i++)
        program->buffers[i] = -1;
    for (int i = 0; i < program->operation_count; i += program->operations[i].stage_count) {
        const int result = program->operations[i + program->operations[i].stage_count - 1].result;

        if (result < 0 || program->buffers[result] >= 0)
            continue;
        program->buffers[result] = choose_buffer(b, occupants, result, i);
        program->buffer_count = FFMAX(program->buffer_count, program->buffers[result] + 1);
        occupants[program->buffers[result]] = result;
    }
}

int ff_cunny_program_build(CunnyProgram *program, const CunnyGraph *graph, bool has_tensor_cores)
{
    const int node_count = graph->node_count;
    Builder b = { program, graph->nodes, av_calloc(node_count, sizeof(*b.use_counts)),
                  av_calloc(node_count, sizeof(*b.states)) };
    int *occupants = av_calloc(node_count, sizeof(*occupants));
    int ret = AVERROR(ENOMEM);

    *program =
        (CunnyProgram){ graph, has_tensor_cores, av_calloc(2 * node_count + 1, sizeof(*program->operations)),
                        .buffers = av_calloc(node_count, sizeof(*program->buffers)) };
    if (b.use_counts && b.states && occupants && program->operations && program->buffers) {
        ff_cunny_graph_count_uses(graph, b.use_counts);
        append_operation(&b, fuse_output(&b));
        for (int i = node_count - 1; i >= 0; i--)
            if (b.states[i].is_stored)
                append_operation(&b, fuse_operation(&b, i));
        for (int i = 0; i < program->operation_count / 2; i++)
            FFSWAP(CunnyOperation, program->operations[i],
                   program->operations[program->operation_count - 1 - i]);
        group_chains(&b);
        assign_buffers(&b, occupants);
        ret = 0;
    }
    av_free(b.use_counts);
    av_free(b.states);
    av_free(occupants);
    return ret;
}

void ff_cunny_program_free(CunnyProgram *program)
{
    av_free(program->operations);
    av_free(program->buffers);
    *program = (CunnyProgram){};
}
