/*
 * Cuts a network and a picture into launches.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <limits.h>

#include "libavutil/common.h"
#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/plan.h"
#include "libavfilter/sharpfin/core/rounding.h"

/* Past either of these, a network can amplify the rounding of half-precision sums beyond its bound. */
#define MAX_HALF_SUM_LAYERS 8
#define MAX_HALF_SUM_WEIGHT 8

#define SHAPES(module, ...) { { CUNNY_LUMA_FIELDS(__VA_ARGS__) }, { CUNNY_RGB_FIELDS(__VA_ARGS__) } },
static const CunnyShape shapes[][2] = { CUNNY_MODULES(SHAPES) };

typedef struct Planner {
    const CunnyModel *model;
    const CunnyShape *shape;
    const SharpfinCard *card;
    int width, height;
    int hidden_layers;
    int segments; /* runs of layers that fit in a block; each is a launch for each region of the picture */
} Planner;

int ff_cunny_module_index(const CunnyModel *model)
{
    int row = 0;

    for (int i = 1; i < model->nb_layers; i++)
        while (8 * shapes[row]->octets < model->layers[i].inputs)
            row++;
    if (!shapes[row]->single && shapes[row + 1]->octets == shapes[row]->octets &&
        (model->nb_layers > MAX_HALF_SUM_LAYERS || model->largest_weight > MAX_HALF_SUM_WEIGHT))
        row++;
    return row;
}

const CunnyShape *ff_cunny_shape(const CunnyModel *model)
{
    static const CunnyShape chroma = { CUNNY_CHROMA_FIELDS };

    return model->planes == CUNNY_CHROMA_PLANES ? &chroma
                                                : &shapes[ff_cunny_module_index(model)][model->planes > 1];
}

static int block_warps(const Planner *p, int hidden_layers, int writes_picture)
{
    const CunnyShape *shape = p->shape;

    return hidden_layers * shape->octets / shape->share + 1 +
           (writes_picture ? shape->planes * shape->last_warps : 1);
}

/* The last stage also reads the window, and each stage runs two rows behind the one before it. */
static int window_rows(int hidden_layers)
{
    return 1 << av_ceil_log2(2 * hidden_layers + 6);
}

static int block_shared(const Planner *p, int hidden_layers)
{
    return (hidden_layers + 1) * CUNNY_RING_BYTES(p->shape->octets, p->shape->tiles) +
           CUNNY_WINDOW_LINES(*p->shape, window_rows(hidden_layers)) * CUNNY_LINE_BYTES(p->shape->tiles);
}

static int count_segments(const Planner *p)
{
    int fused = 1;

    while (block_warps(p, fused + 1, 1) <= p->shape->warps &&
           block_shared(p, fused + 1) <= p->card->max_shared_bytes)
        fused++;
    return FFMAX(sharpfin_div_up(p->hidden_layers, fused), 1);
}

static int hidden_before(const Planner *p, int segment)
{
    return p->hidden_layers * segment / p->segments;
}

/* The pixels that the segments from this one on read to produce a region. */
static CunnyRect segment_input(const Planner *p, CunnyRect region, int segment)
{
    int halo = segment == p->segments ? 0 : p->hidden_layers - hidden_before(p, segment) + 1;

    return (CunnyRect){ FFMAX(region.left - halo, 0), FFMAX(region.top - halo, 0),
                        FFMIN(region.right + halo, p->width), FFMIN(region.bottom + halo, p->height) };
}

/* Shorter blocks keep more multiprocessors busy, but each spends extra ticks on its halo and pipeline. */
static int choose_block_rows(const Planner *p, const CunnyLaunch *launch, int rows)
{
    const int max_blocks = p->shape->warps * 32 / launch->size.threads;
    const int resident =
        p->card->multiprocessors * sharpfin_resident_blocks(p->card, launch->size.shared_bytes, max_blocks);
    const int overhead = 2 * launch->params.hidden_layers + 4;
    int best = rows, best_cost = INT_MAX;

    for (int blocks = 1; blocks <= FFMIN(rows, resident); blocks++) {
        int block_rows = sharpfin_div_up(rows, blocks);
        int cost = sharpfin_div_up(blocks * launch->size.grid[0], resident) * (block_rows + overhead);
        if (cost < best_cost) {
            best = block_rows;
            best_cost = cost;
        }
    }
    return best;
}

static CunnyFeatures features_of(CunnyRect rect)
{
    return (CunnyFeatures){ .left = rect.left, .top = rect.top, .columns = rect.right - rect.left };
}

static void plan_launch(const Planner *p, CunnyLaunch *launch, CunnyRect region, int segment)
{
    const CunnyRect in = segment_input(p, region, segment), out = segment_input(p, region, segment + 1);
    const int is_last = segment == p->segments - 1;
    const int hidden_layers = hidden_before(p, segment + 1) - hidden_before(p, segment);
    const int halo = hidden_layers + is_last;
    const int nb_strips = sharpfin_div_up(in.right - in.left - 2 * halo, 16 * p->shape->tiles - 2 * halo);

    *launch = (CunnyLaunch){
        .params = { .features_in = features_of(in),
                    .features_out = features_of(out),
                    .rect = out,
                    .width = p->width,
                    .height = p->height,
                    .window_rows = window_rows(hidden_layers),
                    .hidden_layers = hidden_layers,
                    .tanh_output = p->model->tanh_output },
        .first_hidden = hidden_before(p, segment),
        .reads = segment ? (segment - 1) % 2 : -1,
        .writes = is_last ? -1 : segment % 2,
        .size = { .grid = { FFMAX(nb_strips, 1), 1, 1 },
                  .threads = 32 * block_warps(p, hidden_layers, is_last),
                  .shared_bytes = block_shared(p, hidden_layers) },
    };
    for (int stage = 0; stage <= hidden_layers; stage++)
        launch->params.saturating |= p->model->layers[launch->first_hidden + stage].saturates << stage;
    launch->params.block_rows = choose_block_rows(p, launch, out.bottom - out.top);
    launch->size.grid[1] = sharpfin_div_up(out.bottom - out.top, launch->params.block_rows);
}

/* The most bytes of activations that a region of this size passes from one launch to the next. */
static size_t feature_bytes(const Planner *p, int width, int height)
{
    const int margin = 2 * (p->hidden_layers - hidden_before(p, 1) + 1);
    const size_t pixel_bytes = p->shape->octets * 16;

    return pixel_bytes * FFMIN(width + margin, p->width) * FFMIN(height + margin, p->height);
}

int ff_cunny_plan(CunnyPlan *plan, const CunnyModel *model, int width, int height, const SharpfinCard *card,
                  size_t max_scratch)
{
    Planner p = { model, ff_cunny_shape(model), card, width, height, .hidden_layers = model->nb_layers - 2 };
    const int64_t channels = 8 * p.shape->octets;
    int across = 1, down = 1;

    p.segments = count_segments(&p);
    *plan = (CunnyPlan){ .nb_buffers = FFMIN(p.segments - 1, 2) };

    const int64_t pixel_products =
        9 * channels *
        (channels * sharpfin_div_up(p.hidden_layers, p.segments) + p.shape->inputs + 4 * p.shape->planes);
    const int64_t max_pixels = CUNNY_MAX_MULTIPROCESSOR_PRODUCTS * card->multiprocessors / pixel_products;

    /* Cut the longer side first: square regions recompute the fewest pixels at their borders. */
    for (;;) {
        int region_width = sharpfin_div_up(width, across), region_height = sharpfin_div_up(height, down);
        plan->buffer_size = plan->nb_buffers ? feature_bytes(&p, region_width, region_height) : 0;
        if (plan->buffer_size * plan->nb_buffers <= max_scratch &&
            (int64_t)region_width * region_height <= max_pixels)
            break;
        if (region_width == 1 && region_height == 1)
            return AVERROR(ENOMEM);
        if (region_width > region_height)
            across++;
        else
            down++;
    }

    plan->launches = av_calloc((size_t)across * down * p.segments, sizeof(*plan->launches));
    if (!plan->launches)
        return AVERROR(ENOMEM);
    for (int y = 0; y < down; y++)
        for (int x = 0; x < across; x++) {
            CunnyRect region = { width * x / across, height * y / down, width * (x + 1) / across,
                                 height * (y + 1) / down };
            for (int segment = 0; segment < p.segments; segment++)
                plan_launch(&p, &plan->launches[plan->nb_launches++], region, segment);
        }
    return 0;
}

void ff_cunny_plan_free(CunnyPlan *plan)
{
    av_freep(&plan->launches);
    *plan = (CunnyPlan){ 0 };
}
