/*
 * Divides a frame into regions whose tensors fit in the scratch memory, and lays out each region's tensors.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Regions are independent: each recomputes the halo that its later layers read.
 */

#include <string.h>

#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/plan.h"
#include "libavfilter/cunny/gpu/regions.h"
#include "libavfilter/sharpfin/core/rounding.h"

/* Below this the halo would dominate the work. */
constexpr int MIN_REGION_SIZE = 64;
constexpr int PITCH_ALIGNMENT = 128;

/* Maps a half-open range of an axis of the operation's result to the range of its source that it reads. */
static void map_range(const CunnyNode *head, int axis, int source_size, int *first, int *end)
{
    const int margin = head->op == CUNNY_OP_CONVOLUTION ? head->size / 2 : head->op == CUNNY_OP_LINEAR;

    switch (head->op) {
    case CUNNY_OP_DEPTH_TO_SPACE:
    case CUNNY_OP_NEAREST:
    case CUNNY_OP_LINEAR:
        *first /= head->size;
        *end = sharpfin_div_up(*end, head->size);
        break;
    case CUNNY_OP_SPACE_TO_DEPTH:
        *first *= head->size;
        *end *= head->size;
        break;
    case CUNNY_OP_PAD: {
        const int low = *first - head->before[axis], high = *end - head->before[axis];

        /* Includes the pixels that are reflected into the range. */
        *first = FFMIN(low, 2 * source_size - 1 - high);
        *end = FFMAX(high, 1 - low);
        break;
    }
    case CUNNY_OP_CROP:
        *first += head->before[axis];
        *end += head->before[axis];
        break;
    default:
        break;
    }
    *first = FFMAX(*first - margin, 0);
    *end = FFMIN(*end + margin, source_size);
}

static CunnyRect get_result_rect(const CunnyRegions *regions, const CunnyOperation *op)
{
    const CunnyRect *out = &regions->output_rect;
    const int x = op->crop_offset[0], y = op->crop_offset[1];

    return op->result < 0 ? (CunnyRect){ out->left + x, out->top + y, out->right + x, out->bottom + y }
                          : regions->rects[op->result];
}

CunnyRect ff_cunny_get_source_rect(const CunnyRegions *regions, const CunnyOperation *op)
{
    CunnyRect rect = get_result_rect(regions, op);

    if (op->head) {
        map_range(op->head, 0, regions->sizes[op->source][0], &rect.left, &rect.right);
        map_range(op->head, 1, regions->sizes[op->source][1], &rect.top, &rect.bottom);
    }
    return rect;
}

static void require_pixels(CunnyRegions *regions, const CunnyGraph *graph, int node, CunnyRect rect)
{
    for (int group = 0; node >= 0 && group < ff_cunny_count_groups(&graph->nodes[node]); group++) {
        CunnyRect *all = &regions->rects[ff_cunny_find_group_owner(graph, node, &(int){ group })];

        *all = !all->right ? rect
                           : (CunnyRect){ FFMIN(all->left, rect.left), FFMIN(all->top, rect.top),
                                          FFMAX(all->right, rect.right), FFMAX(all->bottom, rect.bottom) };
    }
}

static int get_pitch(const CunnyRect *rect)
{
    return FFALIGN((rect->right - rect->left) * CUNNY_PIXEL_BYTES, PITCH_ALIGNMENT);
}

static size_t get_plane_size(const CunnyRect *rect)
{
    return (size_t)get_pitch(rect) * (rect->bottom - rect->top);
}

/* The start of a region along an axis, in output pixels. It is even, as the output kernel stores pairs. */
static int get_boundary(const CunnyRegions *regions, const CunnyGraph *graph, int axis, int index)
{
    const int size = regions->frame_size[axis];

    return graph->scale * FFMIN(FFALIGN(size * index / regions->counts[axis], 2), size);
}

void ff_cunny_regions_select(CunnyRegions *regions, const CunnyProgram *program, int index)
{
    const CunnyGraph *graph = program->graph;
    const int x = index % regions->counts[0], y = index / regions->counts[0];
    size_t *offsets = regions->buffer_offsets;

    regions->output_rect =
        (CunnyRect){ get_boundary(regions, graph, 0, x), get_boundary(regions, graph, 1, y),
                     get_boundary(regions, graph, 0, x + 1), get_boundary(regions, graph, 1, y + 1) };
    memset(regions->rects, 0, graph->node_count * sizeof(*regions->rects));
    for (int i = program->operation_count - 1; i >= 0; i--) {
        const CunnyOperation *op = &program->operations[i];

        if (op->kernel == CUNNY_KERNEL_INPUT)
            continue;
        require_pixels(regions, graph, op->source, ff_cunny_get_source_rect(regions, op));
        for (int k = 0; k < 4; k++)
            require_pixels(regions, graph,
                           (int[]){ op->second_source, op->addend, op->factors[0], op->factors[1] }[k],
                           get_result_rect(regions, op));
    }

    memset(offsets, 0, (program->buffer_count + 1) * sizeof(*offsets));
    for (int i = 0; i < graph->node_count; i++) {
        size_t *size = &offsets[program->buffers[i] + 1];

        if (program->buffers[i] >= 0)
            *size =
                FFMAX(*size, ff_cunny_count_groups(&graph->nodes[i]) * get_plane_size(&regions->rects[i]));
    }
    for (int i = 0; i < program->buffer_count; i++)
        offsets[i + 1] += offsets[i];
}

CunnyTensor ff_cunny_locate_tensor(const CunnyRegions *regions, const CunnyProgram *program, uint64_t scratch,
                                   int node, int first_group)
{
    CunnyTensor tensor = {};

    for (int i = 0; node >= 0 && i < CUNNY_MAX_TENSOR_GROUPS; i++) {
        int group = (first_group + i) % ff_cunny_count_groups(&program->graph->nodes[node]);
        const int owner = ff_cunny_find_group_owner(program->graph, node, &group);
        const CunnyRect *rect = &regions->rects[owner];

        tensor.pitch[i] = get_pitch(rect);
        tensor.data[i] = scratch + regions->buffer_offsets[program->buffers[owner]] +
                         group * get_plane_size(rect) - (int64_t)rect->top * tensor.pitch[i] -
                         rect->left * CUNNY_PIXEL_BYTES;
    }
    return tensor;
}

/* The most multiply-adds of a launch in the selected region. */
static int64_t count_launch_products(const CunnyRegions *regions, const CunnyProgram *program)
{
    int64_t launch_count = 0, maximum = 0;

    for (int i = 0; i < program->operation_count; i++) {
        const CunnyOperation *op = &program->operations[i];
        const CunnyRect rect = get_result_rect(regions, op);

        if (op->stage_count)
            launch_count = 0;
        if (op->group_count)
            launch_count += (int64_t)(rect.right - rect.left) * (rect.bottom - rect.top) * op->head->size *
                            op->head->size * op->group_count * ff_cunny_count_groups(op->head) *
                            CUNNY_GROUP_CHANNELS * CUNNY_GROUP_CHANNELS;
        maximum = FFMAX(maximum, launch_count);
    }
    return maximum;
}

/* Sets the scratch size, unless a region exceeds a limit. The middle one has the whole halo, so it goes
 * first. */
static bool fit_regions(CunnyRegions *regions, const CunnyProgram *program, const SharpfinCard *card,
                        size_t max_scratch)
{
    const int count = regions->counts[0] * regions->counts[1];
    const int middle = regions->counts[1] / 2 * regions->counts[0] + regions->counts[0] / 2;

    regions->scratch_size = 0;
    for (int i = 0; i < count; i++) {
        ff_cunny_regions_select(regions, program, (middle + i) % count);
        regions->scratch_size = FFMAX(regions->scratch_size, regions->buffer_offsets[program->buffer_count]);
        if (regions->scratch_size > max_scratch ||
            count_launch_products(regions, program) >
                CUNNY_MAX_MULTIPROCESSOR_PRODUCTS * card->multiprocessors)
            return false;
    }
    return true;
}

int ff_cunny_regions_plan(CunnyRegions *regions, const CunnyProgram *program, const int frame_size[2],
                          const SharpfinCard *card, size_t max_scratch)
{
    const CunnyGraph *graph = program->graph;

    ff_cunny_regions_free(regions);
    *regions = (CunnyRegions){
        .frame_size = { frame_size[0], frame_size[1] },
        .counts = { 1, 1 },
        .sizes = av_calloc(graph->node_count, sizeof(*regions->sizes)),
        .rects = av_calloc(graph->node_count, sizeof(*regions->rects)),
        .buffer_offsets = av_calloc(program->buffer_count + 1, sizeof(*regions->buffer_offsets)),
    };
    if (!regions->sizes || !regions->rects || !regions->buffer_offsets)
        return AVERROR(ENOMEM);
    for (int i = 0; i < graph->node_count; i++)
        if (!ff_cunny_graph_infer_size(graph, i, frame_size, regions->sizes))
            return AVERROR(EINVAL);
    for (int axis = 0; axis < 2; axis++)
        if (regions->sizes[graph->node_count - 1][axis] != graph->scale * frame_size[axis])
            return AVERROR(EINVAL);

    /* Divide the longer dimension first: square regions recompute the fewest pixels. */
    while (!fit_regions(regions, program, card, max_scratch)) {
        const int axis = frame_size[1] / regions->counts[1] >= frame_size[0] / regions->counts[0];

        if (frame_size[axis] / ++regions->counts[axis] < MIN_REGION_SIZE)
            return AVERROR(ERANGE);
    }
    return 0;
}

void ff_cunny_regions_free(CunnyRegions *regions)
{
    av_free(regions->sizes);
    av_free(regions->rects);
    av_free(regions->buffer_offsets);
    *regions = (CunnyRegions){};
}
