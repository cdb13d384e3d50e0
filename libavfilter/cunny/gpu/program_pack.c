/*
 * Packs a program's weights and constants in the order in which the kernels of cuda/graph/ load them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/macros.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/pack.h"
#include "libavfilter/cunny/gpu/program.h"

constexpr int GROUP = CUNNY_GROUP_CHANNELS;

/* Channels beyond a tensor's count have zero weights, and so stay finite. */
static double get_weight(const CunnyGraph *graph, const CunnyNode *node, int output, int input, int tap)
{
    const int input_count = graph->nodes[node->inputs[0]].channel_count;

    if (output >= node->channel_count || input >= input_count)
        return 0;
    return node->weights[(output * input_count + input) * node->size * node->size + tap];
}

static float get_parameter(const CunnyNode *node, int index, int channel, float default_value)
{
    return node && channel < node->channel_count ? node->parameters[index][channel] : default_value;
}

static float get_bias(const CunnyOperation *op, int channel)
{
    return get_parameter(op->kernel == CUNNY_KERNEL_MAP || op->first_group ? NULL : op->head, 0, channel, 0);
}

/* One warp's A operands. Lane 4g + q holds outputs 2g and 2g + 1 of inputs 2q, 2q + 1, 2q + 8 and 2q + 9. */
static void pack_chain_warp(uint32_t *words, const CunnyGraph *graph, const CunnyOperation *op, int group)
{
    constexpr int MATRIX_WORDS = 4 * 32;
    const int term_words = op->group_count * MATRIX_WORDS;

    for (int y = 0; y < 3; y++, words += 4 * term_words) {
        for (int i = 0; i < term_words; i++) {
            const int lane = i / 4 % 32, output = GROUP * group + lane / 4 * 2 + i % 2;
            const int input = GROUP * (op->first_group + i / MATRIX_WORDS) + i / 2 % 2 * 8 + lane % 4 * 2;
            double terms[4][2] = {};

            for (int k = 0; k < 6; k++) {
                const double weight = get_weight(graph, op->head, output, input + k / 3, 3 * y + k % 3);

                for (int term = 0; term < 4; term++)
                    terms[term][k / 3] += ff_cunny_winograd_factors[term][k % 3] * weight;
            }
            for (int term = 0; term < 4; term++)
                words[term * term_words + i] = ff_cunny_pack_halves(terms[term][0], terms[term][1]);
        }
    }
    for (int lane = 0; lane < 32; lane++, words += 4) {
        const int output = GROUP * group + lane / 4 * 2;

        for (int i = 0; i < 2; i++)
            words[i] = ff_cunny_pack_halves(get_bias(op, output + i), get_bias(op, output + i));
        words[2] = ff_cunny_pack_halves(get_parameter(op->function, 0, output, 1),
                                        get_parameter(op->function, 0, output + 1, 1));
    }
}

/* One warp's B operands: two products for each input group, whose columns 2q and 2q + 1 go to lane q of a
 * quad. */
static void pack_pointwise_warp(uint32_t *words, const CunnyGraph *graph, const CunnyOperation *op, int group)
{
    for (int i = 0; i < 4 * 32 * op->group_count; i++) {
        const int lane = i / 4 % 32, column = lane / 4;
        const int output = GROUP * group + column / 2 * 4 + i / 2 % 2 * 2 + column % 2;
        const int input = i / 128 * GROUP + lane % 4 * 4 + i % 2 * 2;

        words[i] = ff_cunny_pack_halves(get_weight(graph, op->head, output, input, 0),
                                        get_weight(graph, op->head, output, input + 1, 0));
    }
}

static void pack_fma_warp(float *values, const CunnyGraph *graph, const CunnyOperation *op, int group)
{
    for (int tap = 0; tap < op->head->size * op->head->size; tap++)
        for (int i = 0; i < GROUP * GROUP * op->group_count; i++)
            *values++ = (float)get_weight(graph, op->head, GROUP * group + i % GROUP, i / GROUP, tap);
}

static size_t get_warp_size(const CunnyProgram *program, const CunnyOperation *op)
{
    if (op->kernel == CUNNY_KERNEL_CHAIN)
        return CUNNY_CHAIN_WARP_BYTES(*ff_cunny_get_chain_shape(op));
    if (op->kernel != CUNNY_KERNEL_LAYER)
        return 0;
    return GROUP * GROUP * op->group_count * op->head->size * op->head->size *
           (program->has_tensor_cores ? sizeof(uint16_t) : sizeof(float));
}

static void pack_constants(float *values, const CunnyOperation *op, int group)
{
    for (int i = 0; i < GROUP; i++) {
        const int channel = GROUP * group + i;
        const float constants[CUNNY_CONSTANT_COUNT] = {
            [CUNNY_CONSTANT_BIAS] = get_bias(op, channel),
            [CUNNY_CONSTANT_FIRST] = get_parameter(op->function, 0, channel, 1),
            [CUNNY_CONSTANT_SECOND] = get_parameter(op->function, 1, channel, 1),
            [CUNNY_CONSTANT_SCALE] = get_parameter(op->affine, 0, channel, 1),
            [CUNNY_CONSTANT_OFFSET] = get_parameter(op->affine, 1, channel, 0),
        };

        for (int k = 0; k < CUNNY_CONSTANT_COUNT; k++)
            values[(channel / 4 * CUNNY_CONSTANT_COUNT + k) * 4 + channel % 4] = constants[k];
    }
}

static int count_result_groups(const CunnyProgram *program, const CunnyOperation *op)
{
    return op->kernel <= CUNNY_KERNEL_OUTPUT ? 0 : ff_cunny_count_groups(&program->graph->nodes[op->result]);
}

uint8_t *ff_cunny_program_pack(CunnyProgram *program)
{
    constexpr size_t ALIGNMENT = 128;
    CunnyOperation *const end = program->operations + program->operation_count;
    size_t size = ALIGNMENT; // for the overflow flag
    uint8_t *packed;

    for (CunnyOperation *op = program->operations; op < end; op++) {
        op->weights_offset = size;
        op->constants_offset = size += count_result_groups(program, op) * get_warp_size(program, op);
        size += FFALIGN(count_result_groups(program, op) * GROUP * CUNNY_CONSTANT_COUNT * sizeof(float),
                        ALIGNMENT);
    }
    packed = av_mallocz(program->packed_size = size);

    for (const CunnyOperation *op = program->operations; packed && op < end; op++) {
        for (int group = 0; group < count_result_groups(program, op); group++) {
            void *weights = packed + op->weights_offset + group * get_warp_size(program, op);

            if (op->kernel == CUNNY_KERNEL_CHAIN)
                pack_chain_warp(weights, program->graph, op, group);
            else if (op->kernel == CUNNY_KERNEL_LAYER && program->has_tensor_cores)
                pack_pointwise_warp(weights, program->graph, op, group);
            else if (op->kernel == CUNNY_KERNEL_LAYER)
                pack_fma_warp(weights, program->graph, op, group);
            pack_constants((float *)(packed + op->constants_offset), op, group);
        }
    }
    return packed;
}
