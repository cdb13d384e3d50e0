/*
 * The kernel arguments and grids of a program's operations.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <limits.h>
#include <math.h>

#include "libavfilter/cunny/gpu/launches.h"
#include "libavfilter/sharpfin/core/rounding.h"

static CunnyTensor locate_tensor(const CunnyBinding *b, int node, int first_group)
{
    return ff_cunny_locate_tensor(b->regions, b->program, b->scratch, node, first_group);
}

static SharpfinLaunch cover_rect(CunnyRect rect, int block_width, int block_height, int depth)
{
    return (SharpfinLaunch){
        .grid = { sharpfin_div_up(rect.right - rect.left, block_width),
                  sharpfin_div_up(rect.bottom - rect.top, block_height), depth },
        .threads = CUNNY_GRAPH_THREADS,
    };
}

/* node is a padding, a crop, or any other node or NULL for no shift. */
static CunnyShift get_shift(const CunnyNode *node, const int source_size[2])
{
    CunnyShift shift = { .size = { source_size[0], source_size[1] }, .border = CUNNY_BORDER_EDGE };

    for (int axis = 0; node && axis < 2; axis++)
        shift.offset[axis] = node->op == CUNNY_OP_PAD ? -node->before[axis] : node->before[axis];
    if (node && node->op == CUNNY_OP_PAD)
        shift.border = node->border;
    return shift;
}

static CunnyShuffle get_shuffle(const CunnyGraph *graph, const CunnyNode *node)
{
    if (!node || !node->size)
        return (CunnyShuffle){ 1, 1, 1 };
    if (node->is_channel_major)
        return (CunnyShuffle){ node->size, node->size * node->size, 1 };
    return (CunnyShuffle){ node->size, 1,
                           FFMIN(node->channel_count, graph->nodes[node->inputs[0]].channel_count) };
}

static enum CunnyFunction get_function(const CunnyNode *node)
{
    static const enum CunnyFunction functions[] = {
        [CUNNY_OP_PRELU] = CUNNY_FUNCTION_PRELU,     [CUNNY_OP_SILU] = CUNNY_FUNCTION_SILU,
        [CUNNY_OP_SIGMOID] = CUNNY_FUNCTION_SIGMOID, [CUNNY_OP_TANH] = CUNNY_FUNCTION_TANH,
        [CUNNY_OP_CLIP] = CUNNY_FUNCTION_CLIP,
    };

    return node ? functions[node->op] : CUNNY_FUNCTION_PRELU;
}

static SharpfinLaunch lower_input(CunnyInputArgs *args, const CunnyBinding *b, const CunnyOperation *op)
{
    *args = (CunnyInputArgs){
        .picture = b->pass->input,
        .destination = locate_tensor(b, op->result, 0),
        .rect = b->regions->rects[op->result],
        .shift = get_shift(op->shift, b->regions->frame_size),
        .shuffle_size = op->head ? op->head->size : 1,
    };
    return cover_rect(args->rect, CUNNY_GRAPH_THREADS, CUNNY_PICTURE_BLOCK_ROWS, 1);
}

static CunnyFilter make_filter(const SharpfinResampling *resampling, int scale)
{
    CunnyFilter filter = {};

    for (int phase = 0; phase < scale; phase++) {
        double weights[CUNNY_FILTER_TAPS], sum = 0;

        for (int i = 0; i < CUNNY_FILTER_TAPS; i++) {
            const double distance = i - CUNNY_FILTER_RADIUS + 0.5 - (phase + 0.5) / scale;

            sum += weights[i] = scale > 1 ? ff_sharpfin_kernel_value(resampling, distance) : !distance;
        }
        for (int i = 0; i < CUNNY_FILTER_TAPS; i++)
            if ((filter.weights[phase][i] = (float)(weights[i] / sum)))
                filter.radius = FFMAX(filter.radius, abs(i - CUNNY_FILTER_RADIUS));
    }
    return filter;
}

static SharpfinLaunch lower_output(CunnyOutputArgs *args, const CunnyBinding *b, const CunnyOperation *op)
{
    const CunnyGraph *graph = b->program->graph;
    const bool is_linear = op->base && op->base->op == CUNNY_OP_LINEAR;
    SharpfinLaunch launch =
        cover_rect(b->regions->output_rect, 2 * CUNNY_GRAPH_THREADS, CUNNY_PICTURE_BLOCK_ROWS, 1);

    *args = (CunnyOutputArgs){
        .source = locate_tensor(b, op->source, 0),
        .input = b->pass->input,
        .output = b->pass->output,
        .rect = b->regions->output_rect,
        .crop_offset = { op->crop_offset[0], op->crop_offset[1] },
        .shuffle = get_shuffle(graph, op->head),
        .scale = graph->scale,
        .has_base = !!op->base,
        .base = make_filter(
            &(SharpfinResampling){ is_linear ? SHARPFIN_KERNEL_BILINEAR : SHARPFIN_KERNEL_NEAREST },
            graph->scale),
        .plain = make_filter(b->pass->resampling, graph->scale),
        .minimum = op->function ? av_clipf(op->function->parameters[0][0], 0, 1) : 0,
        .maximum = op->function ? av_clipf(op->function->parameters[1][0], 0, 1) : 1,
        .strength = b->pass->strength,
        .overflow_flag = b->weights,
    };
    launch.grid[0] *= args->output.component_count;
    return launch;
}

static CunnyEpilogue get_epilogue(const CunnyBinding *b, const CunnyOperation *op)
{
    const enum CunnyOperator combiner = op->combiner ? op->combiner->op : CUNNY_OP_ADD;

    return (CunnyEpilogue){
        .constants = b->weights + op->constants_offset,
        .addend = locate_tensor(b, op->addend, 0),
        .factors = { locate_tensor(b, op->factors[0], 0), locate_tensor(b, op->factors[1], 0) },
        .destination = locate_tensor(b, op->result, 0),
        .rect = b->regions->rects[op->result],
        .combiner = combiner == CUNNY_OP_MIN   ? CUNNY_COMBINER_MIN
                    : combiner == CUNNY_OP_MAX ? CUNNY_COMBINER_MAX
                                               : CUNNY_COMBINER_ADD,
        .function = get_function(op->function),
    };
}

static SharpfinLaunch lower_layer(CunnyLayerArgs *args, const CunnyBinding *b, const CunnyOperation *op)
{
    const int group_count = ff_cunny_count_groups(op->head);
    const int block_count = sharpfin_div_up(group_count, CUNNY_GRAPH_THREADS / 32);

    *args = (CunnyLayerArgs){
        .source = locate_tensor(b, op->source, 0),
        .epilogue = get_epilogue(b, op),
        .group_count = group_count,
        .weights = b->weights + op->weights_offset,
        .source_rect = ff_cunny_get_source_rect(b->regions, op),
        .source_group_count = op->group_count,
        .kernel_size = op->head->size,
    };

    SharpfinLaunch launch =
        cover_rect(args->epilogue.rect,
                   b->program->has_tensor_cores ? CUNNY_POINTWISE_PIXELS : CUNNY_FMA_PIXELS, 1, block_count);
    launch.threads = 32 * sharpfin_div_up(group_count, block_count);
    return launch;
}

static SharpfinLaunch lower_map(CunnyLayerArgs *args, const CunnyBinding *b, const CunnyOperation *op)
{
    static const enum CunnyMapping mappings[] = {
        [CUNNY_OP_CONCAT] = CUNNY_MAPPING_CONCAT,
        [CUNNY_OP_DEPTH_TO_SPACE] = CUNNY_MAPPING_DEPTH_TO_SPACE,
        [CUNNY_OP_SPACE_TO_DEPTH] = CUNNY_MAPPING_SPACE_TO_DEPTH,
        [CUNNY_OP_NEAREST] = CUNNY_MAPPING_NEAREST,
        [CUNNY_OP_LINEAR] = CUNNY_MAPPING_LINEAR,
        [CUNNY_OP_PAD] = CUNNY_MAPPING_SHIFT,
        [CUNNY_OP_CROP] = CUNNY_MAPPING_SHIFT,
    };
    const CunnyGraph *graph = b->program->graph;

    *args = (CunnyLayerArgs){
        .source = locate_tensor(b, op->source, 0),
        .epilogue = get_epilogue(b, op),
        .mapping = op->head ? mappings[op->head->op] : CUNNY_MAPPING_COPY,
        .second_source = locate_tensor(b, op->second_source, 0),
        .channel_count = graph->nodes[op->result].channel_count,
        .source_channel_count = graph->nodes[op->source].channel_count,
        .shift = get_shift(op->head, b->regions->sizes[op->source]),
        .shuffle = get_shuffle(graph, op->head),
    };
    return cover_rect(args->epilogue.rect, CUNNY_MAP_PIXELS, 1,
                      ff_cunny_count_groups(&graph->nodes[op->result]));
}

/* Shorter blocks fill the last wave better, but each loads its weights and processes a halo. */
static int choose_block_rows(const SharpfinCard *card, const CunnyChainShape *shape,
                             const SharpfinLaunch *launch, int stage_count, int row_count)
{
    constexpr int MAX_WAVES = 6;
    constexpr int WEIGHT_LOAD_ROWS = 4;
    const int max_blocks = shape->max_warps * 32 / launch->threads;
    const int resident =
        card->multiprocessors * sharpfin_resident_blocks(card, launch->shared_bytes, max_blocks);
    int best_rows = row_count, best_cost = INT_MAX;

    for (int waves = 1; waves <= MAX_WAVES; waves++) {
        const int rows = sharpfin_div_up(row_count, FFMAX(waves * resident / launch->grid[0], 1));
        const int cost = sharpfin_div_up(sharpfin_div_up(row_count, rows) * launch->grid[0], resident) *
                         (rows + 3 * stage_count + WEIGHT_LOAD_ROWS);

        if (cost < best_cost) {
            best_rows = rows;
            best_cost = cost;
        }
    }
    return best_rows;
}

static SharpfinLaunch lower_chain(CunnyChainArgs *args, const CunnyBinding *b, const CunnyOperation *first)
{
    const CunnyChainShape *shape = ff_cunny_get_chain_shape(first);
    const int ring_count = first->stage_count - 1;
    const CunnyOperation *last = first + ring_count;
    const CunnyRect rect = b->regions->rects[last->result];
    SharpfinLaunch launch = cover_rect(rect, CUNNY_TILE_PIXELS * shape->tile_count - 2 * ring_count, 1, 1);

    launch.threads = 32 * (ring_count * shape->group_count + ff_cunny_count_groups(last->head));
    launch.shared_bytes = (shape->input_ticks + 2 * ring_count) * CUNNY_CHAIN_TICK_BYTES(*shape);
    *args = (CunnyChainArgs){
        .source = locate_tensor(b, first->source, first->first_group),
        .destination = locate_tensor(b, last->result, 0),
        .source_rect = ff_cunny_get_source_rect(b->regions, first),
        .stage_count = first->stage_count,
        .block_rows = choose_block_rows(b->card, shape, &launch, first->stage_count, rect.bottom - rect.top),
    };
    launch.grid[1] = sharpfin_div_up(rect.bottom - rect.top, args->block_rows);
    for (const CunnyOperation *op = first; op <= last; op++)
        args->stages[op - first] =
            (CunnyChainStage){ b->weights + op->weights_offset, locate_tensor(b, op->addend, 0),
                               b->regions->rects[op->result], get_function(op->function) };
    return launch;
}

SharpfinLaunch ff_cunny_lower_launch(CunnyGraphArgs *args, const CunnyBinding *binding,
                                     const CunnyOperation *op)
{
    switch (op->kernel) {
    case CUNNY_KERNEL_INPUT:
        return lower_input(&args->input, binding, op);
    case CUNNY_KERNEL_OUTPUT:
        return lower_output(&args->output, binding, op);
    case CUNNY_KERNEL_MAP:
        return lower_map(&args->layer, binding, op);
    case CUNNY_KERNEL_LAYER:
        return lower_layer(&args->layer, binding, op);
    default:
        return lower_chain(&args->chain, binding, op);
    }
}
