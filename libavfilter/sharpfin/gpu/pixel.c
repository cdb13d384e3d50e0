/*
 * Turns a pixel step into the arguments of one launch.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <float.h>
#include <math.h>
#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/intfloat.h"

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/gpu/lower.h"

#define BLOCK_CELLS 32
/* Blocks are as tall as fills each multiprocessor once, in steps of the rows that a transposing warp takes.
 */
#define BLOCK_HEIGHT_STEP 8
#define MAX_BLOCK_HEIGHT  32
/* A strip starts with rows that it only reads, so strips are taller, and a multiprocessor gets fewer blocks.
 */
#define STRIP_BLOCKS           3
#define MAX_STRIP_HEIGHT       35
#define MIN_DEINTERLACED_PAIRS 6
/* What every card gives a block without being asked. */
#define MAX_SHARED_BYTES (48 << 10)

#define BLEED_DISTANCE 8

static_assert(sizeof(SharpfinPixelArgs) <= SHARPFIN_MAX_ARGS_BYTES, "the arguments must fit in a launch");
static_assert(SHARPFIN_MAX_BLUR_RADIUS < SHARPFIN_BLUR_TAPS, "the kernel must have the widest blur");

static SharpfinPixelWalk walk_of(SharpfinWalk walk)
{
    return (SharpfinPixelWalk){ walk.first, walk.stride, walk.low, walk.high };
}

/** Finds the cells, of count samples and from x = -lead on, that lie in the picture as aligned words. */
static void find_words(SharpfinPixelInput *input, int channel_offset, int count, int lead)
{
    const int step = input->x.stride * input->x_bytes, pixel_bytes = FFABS(step),
              cell_bytes = count * pixel_bytes;
    /* The byte of the sample that comes first in memory, in the cell at x = 0. */
    const int sample = input->x.first * input->x_bytes + channel_offset + (step < 0 ? (count - 1) * step : 0);
    const int within = sample & (pixel_bytes - 1), start = sample - within;
    const int room_below = start - input->x.low * input->x_bytes;
    const int room_above = (input->x.high + 1) * input->x_bytes - cell_bytes - start;
    const int shift = av_log2(pixel_bytes), first = -((step < 0 ? room_above : room_below) >> shift);
    const int last = (step < 0 ? room_below : room_above) >> shift;

    if (pixel_bytes > 8 || (start - lead * step) & (FFMIN(cell_bytes, 16) - 1))
        return;
    input->words_first = FFALIGN(first + lead, count) - lead;
    input->words_count = FFMAX(last + 1 - input->words_first, 0);
    input->words_offset = start - channel_offset;
    input->words_step = step;
    input->second_word = within / 4;
    for (int i = 0; i < 2; i++) {
        const unsigned byte = (within + 2 * i) % 4;

        input->selectors[i] = input->bytes == 4   ? 0x3210
                              : input->bytes == 2 ? 0x7410 + byte * 0x11
                                                  : 0x7440 + byte;
    }
}

/** gains go from the input's codes to the slots. */
static void lower_input(SharpfinPixelInput *to, const SharpfinBinding *binding, const SharpfinInput *input,
                        const double gains[4], int count, int lead)
{
    const SharpfinView *view = &input->view;
    const SharpfinPlane *plane = &binding->steps->planes[view->plane];
    const SharpfinBuffer *buffer = &binding->buffers[view->plane];
    const int pixel_bytes = plane->channels * plane->bytes, channel_offset = view->channel * plane->bytes;

    *to = (SharpfinPixelInput){
        .data = buffer->data + channel_offset,
        .x = walk_of(input->x),
        .y = { walk_of(input->y[0]), walk_of(input->y[1]) },
        .x_bytes = view->transposed ? buffer->pitch : pixel_bytes,
        .y_bytes = view->transposed ? pixel_bytes : buffer->pitch,
        .bytes = plane->bytes,
        .code_unit = ldexpf(1, plane->depth + plane->shift - 8),
        .mask = ff_sharpfin_word_mask(plane),
        .base = plane->bytes == 4 ? 0 : av_float2int(1 << 23),
    };
    to->zero = av_int2float(to->base) + (float)ldexp(view->levels.zero, plane->shift);
    for (int slot = 0; slot < 4; slot++)
        to->gains[slot] = (float)(gains[slot] / (1 << plane->shift));
    if (buffer->aligned && !view->transposed)
        find_words(to, channel_offset, count, lead);
}

static bool reads_same_words(const SharpfinPixelInput *a, const SharpfinPixelInput *b)
{
    return a->data + a->words_offset == b->data + b->words_offset && a->words_step == b->words_step &&
           a->words_first == b->words_first && a->words_count == b->words_count &&
           !memcmp(a->y, b->y, sizeof(a->y));
}

static void set_stages(SharpfinPixelJob *to, const SharpfinBinding *binding, const SharpfinJob *job)
{
    const SharpfinRequest *request = &binding->steps->request;

    to->sharpens = !!(job->stages & SHARPFIN_STAGE_SHARPEN);
    to->weighs = job->stages & SHARPFIN_STAGE_WEIGH;
    to->flattens = job->stages & SHARPFIN_STAGE_FLATTEN;
    to->premultiplied = request->src.premultiplied;
    to->least_alpha = 1.f / SHARPFIN_ALPHA_LEVELS;
    for (int slot = 0; slot < 4 && to->flattens; slot++) {
        const SharpfinView *view = &job->outputs[slot];

        if (view->plane >= 0)
            to->background[slot] = (float)(ff_sharpfin_get_background(binding->steps, view) -
                                           to->premultiplied * view->levels.zero / to->outputs->max_code);
    }
    if (job->stages & SHARPFIN_STAGE_FILL) {
        to->spread_distance = 1;
        to->spread_ratio = 8;
    } else if (job->stages & SHARPFIN_STAGE_BLEED) {
        /* Any alpha but zero is too much to be bled into, and a pixel's own counts for nothing. */
        to->spread_distance = BLEED_DISTANCE;
        to->spread_ratio = 256;
        to->least_alpha = 0x1p-40f;
    }
}

/** The deinterlacer makes both fields in one block. */
static int count_grid_fields(const SharpfinStep *step)
{
    return step->kind == SHARPFIN_STEP_DEINTERLACE ? 1 : step->nb_fields;
}

static int blur_radius(const SharpfinBinding *binding)
{
    return FFMAX(ff_sharpfin_blur_radius(binding->values->sigma), SHARPFIN_LEAST_BLUR_RADIUS);
}

/** The pixels of a cell. The deinterlacer's have eight samples, so that its window fits in registers. */
static int get_cell_pixels(const SharpfinBinding *binding, const SharpfinStep *step, const SharpfinJob *job)
{
    const int channels = binding->steps->planes[job->outputs->plane].channels;

    return step->kind == SHARPFIN_STEP_DEINTERLACE ? SHARPFIN_CELL / channels : SHARPFIN_CELL;
}

/** The rows of a block whose warps each take a strip, of a multiple of unit rows. */
static int get_strip_block_height(const SharpfinPixelJob *to, const SharpfinBinding *binding, int unit)
{
    const int nb_warps = binding->card->multiprocessors * STRIP_BLOCKS * SHARPFIN_WARPS;
    const int nb_units = sharpfin_div_up(to->height * to->nb_columns, nb_warps * unit);

    return SHARPFIN_WARPS * unit * FFMIN(nb_units, MAX_STRIP_HEIGHT / unit);
}

/** Returns the bytes of shared memory that a block needs. */
static int set_blocks(SharpfinPixelJob *to, const SharpfinBinding *binding, const SharpfinStep *step,
                      const SharpfinJob *job)
{
    const bool deinterlaces = step->kind == SHARPFIN_STEP_DEINTERLACE;
    const int halo = 2 * blur_radius(binding);
    int row_bytes = 0;

    to->margin = to->sharpens || deinterlaces;
    to->transposed = job->inputs->view.transposed && !to->margin;
    to->block_cells = to->transposed ? BLOCK_CELLS / 2 : BLOCK_CELLS - 2 * to->margin;
    to->nb_columns =
        sharpfin_div_up(to->lead + to->width, to->block_cells * get_cell_pixels(binding, step, job));

    if (deinterlaces) {
        const int odd_first = binding->steps->request.fields == SHARPFIN_FIELDS_ODD_FIRST;

        to->kept_field = to->height > 1 && (ff_sharpfin_view_first(&job->inputs->view, 1) + odd_first) % 2;
        /* Its rows are pairs of the picture's. */
        to->height = sharpfin_div_up(to->height + to->kept_field, 2);
        to->block_height =
            FFMAX(get_strip_block_height(to, binding, 1), SHARPFIN_WARPS * MIN_DEINTERLACED_PAIRS);
    } else if (to->form == SHARPFIN_FORM_SHARPEN_STRIP) {
        to->block_height = get_strip_block_height(to, binding, SHARPFIN_STRIP_TAPS);
    } else {
        const int resident =
            step->kind == SHARPFIN_STEP_COLOR ? SHARPFIN_COLOR_BLOCKS : SHARPFIN_PIXEL_BLOCKS;
        const int height = to->height * to->nb_columns / (binding->card->multiprocessors * resident);

        row_bytes = to->sharpens ? SHARPFIN_BLUR_ROW_BYTES << !!to->weighs : 0;
        to->block_height = av_clip(FFALIGN(height, BLOCK_HEIGHT_STEP), BLOCK_HEIGHT_STEP, MAX_BLOCK_HEIGHT);
        while ((to->block_height + halo) * row_bytes > MAX_SHARED_BYTES)
            to->block_height -= BLOCK_HEIGHT_STEP;
    }
    av_assert0(to->block_height > 0);
    to->nb_rows = sharpfin_div_up(sharpfin_div_up(to->height, count_grid_fields(step)), to->block_height);
    return (to->block_height + halo) * row_bytes;
}

/** set_blocks() for the debander, whose tiles start two rows above the picture. */
static int set_deband_tiles(SharpfinPixelJob *to, const SharpfinPixelInput *input,
                            const SharpfinBinding *binding, const SharpfinStep *step)
{
    to->deband_slope = -2 / FFMAX(binding->values->deband * input->code_unit, FLT_MIN * 4);
    to->nb_columns = sharpfin_div_up(to->lead + to->width, SHARPFIN_DEBAND_TILE_WIDTH);
    to->nb_rows =
        sharpfin_div_up(sharpfin_div_up(to->height, step->nb_fields) + 2, SHARPFIN_DEBAND_TILE_HEIGHT);
    return to->nb_slots * SHARPFIN_DEBAND_SHARED_BYTES;
}

/** Whether a job of SHARPFIN_FORM_CHANNELS meets the conditions of SHARPFIN_FORM_SHARPEN_STRIP. */
static bool can_sharpen_strips(const SharpfinPixelJob *to, const SharpfinPixelInput *input,
                               const SharpfinBinding *binding)
{
    /* The kernel rounds its offset to a whole input sample, which must then be zero or too small to see. */
    const double sample_codes = (double)input->gains[0] * to->outputs->max_code;
    const double offset_codes =
        to->bias[0] * to->outputs->max_code - (input->zero - av_int2float(input->base)) * sample_codes;

    return to->sharpens && to->nb_slots == 1 && !binding->values->threshold &&
           blur_radius(binding) == SHARPFIN_LEAST_BLUR_RADIUS && input->bytes <= 2 &&
           input->words_step == input->bytes && (fabs(offset_codes) < 0x1p-8 || sample_codes < 0.1);
}

/** The input that makes the first slot, if the job has SHARPFIN_FORM_CHANNELS. */
static const SharpfinInput *first_channel(const SharpfinSteps *steps, const SharpfinJob *job)
{
    const SharpfinPlane *in = &steps->planes[job->inputs->view.plane],
                        *out = &steps->planes[job->outputs->plane];
    const SharpfinInput *first = job->inputs;

    if (job->alpha.view.plane >= 0 || job->nb_inputs != FFMIN(out->channels, 3) ||
        job->outputs[job->nb_inputs].plane >= 0)
        return NULL;
    if (out->channels == 1)
        return job->outputs[1].plane < 0 && job->outputs[2].plane < 0 ? first : NULL;
    if (job->stages & SHARPFIN_STAGE_MIX || in->channels != out->channels || in->bytes > 2 ||
        first->x.stride != 1)
        return NULL;
    for (const SharpfinInput *input = job->inputs; input < job->inputs + job->nb_inputs; input++) {
        if (input->view.plane != first->view.plane || input->view.levels.zero != first->view.levels.zero ||
            input->gains[input->view.channel] != first->gains[first->view.channel] ||
            !first->gains[first->view.channel])
            return NULL;
        first = input->view.channel ? first : input;
    }
    return first;
}

static enum SharpfinPixelForm form_of(const SharpfinBinding *binding, const SharpfinStep *step,
                                      const SharpfinJob *job)
{
    const SharpfinSteps *steps = binding->steps;
    const SharpfinPlane *out = &steps->planes[job->outputs->plane];

    if (step->kind == SHARPFIN_STEP_COLOR)
        return SHARPFIN_FORM_ANY;
    if (first_channel(steps, job))
        return SHARPFIN_FORM_CHANNELS;
    if (job->stages & SHARPFIN_STAGE_PAIR && step->nb_fields == 1 && out->bytes == 1 &&
        (job->nb_inputs == 2 || job->nb_inputs == 6))
        return SHARPFIN_FORM_PAIRS;
    if (job->nb_inputs == 3 && out->channels == 4 && job->outputs[3].plane < 0 && out->bytes == 1 &&
        !(job->stages & ~SHARPFIN_STAGE_MIX) && binding->buffers[job->outputs->plane].aligned &&
        ff_sharpfin_view_first(job->outputs, 0) % SHARPFIN_CELL == 0 &&
        ff_sharpfin_view_count(job->outputs, 0) % 2 == 0)
        return SHARPFIN_FORM_MATRIX;
    return SHARPFIN_FORM_ANY;
}

enum SharpfinModule ff_sharpfin_pixel_module(const SharpfinStep *step, const SharpfinSteps *steps)
{
    if (step->kind == SHARPFIN_STEP_DEBAND)
        return SHARPFIN_MODULE_DEBAND;
    if (step->kind != SHARPFIN_STEP_PIXEL)
        return step->kind == SHARPFIN_STEP_COLOR ? SHARPFIN_MODULE_COLOR : SHARPFIN_MODULE_DEINTERLACE;
    for (const SharpfinJob *job = step->jobs; job < step->jobs + step->nb_jobs; job++)
        if (job->nb_inputs != 1 || !first_channel(steps, job))
            return SHARPFIN_MODULE_PIXEL;
    return SHARPFIN_MODULE_PLANE;
}

int ff_sharpfin_lower_pixel_job(SharpfinPixelJob *to, SharpfinPixelInput *inputs, int *nb_inputs,
                                const SharpfinBinding *binding, const SharpfinStep *step,
                                const SharpfinJob *job)
{
    const SharpfinPlane *planes = binding->steps->planes;
    const int is_color = step->kind == SHARPFIN_STEP_COLOR;
    const double max_code = is_color ? 1 : ff_sharpfin_max_code(&planes[job->outputs->plane]);
    const enum SharpfinPixelForm form = form_of(binding, step, job);
    const SharpfinInput *channel = form == SHARPFIN_FORM_CHANNELS ? first_channel(binding->steps, job) : NULL;
    const int cell_pixels = get_cell_pixels(binding, step, job);
    double scales[4] = { 1 / max_code, 1 / max_code, 1 / max_code, 1 / max_code };

    *to = (SharpfinPixelJob){
        .width = ff_sharpfin_view_count(job->outputs, 0),
        .height = ff_sharpfin_view_count(job->outputs, 1),
        .lead = ff_sharpfin_view_first(job->outputs, 0) % cell_pixels,
        .form = form,
        .first_input = *nb_inputs,
        .alpha = -1,
    };
    /* Of the first output, and of the others: in the colour step those may have half as many samples. */
    const int subsampling = is_color && job->outputs[1].grids[0].subsampling > 1 ? 2 : 1;

    for (int slot = 0, last = -1; slot < 4; slot++) {
        const int plane = job->outputs[slot].plane;

        if (plane >= 0 && plane != last) {
            last = plane;
            to->outputs[to->nb_outputs++] =
                ff_sharpfin_output(binding, job, slot, slot ? to->lead / subsampling : to->lead);
            to->nb_slots = slot ? 4 : planes[plane].channels;
        }
        if (plane >= 0 && !is_color)
            scales[slot] = 1 / ff_sharpfin_max_code(&planes[plane]);
        to->bias[slot] = (float)(job->bias[slot] * scales[slot]);
    }
    for (int i = 0; i < (channel ? 1 : job->nb_inputs); i++) {
        const SharpfinInput *from = channel ? channel : &job->inputs[i];
        SharpfinPixelInput *input = &inputs[(*nb_inputs)++];
        const int divisor = i ? subsampling : 1;
        double gains[4];

        for (int slot = 0; slot < 4; slot++)
            gains[slot] = from->gains[slot] * scales[slot];
        lower_input(input, binding, from, gains, cell_pixels / divisor, to->lead / divisor);
        input->same_words = i && (i > 1 || !is_color) && reads_same_words(input, input - 1);
    }
    to->end_input = *nb_inputs;
    if (job->alpha.view.plane >= 0) {
        const SharpfinLevels *levels = &job->alpha.view.levels;

        to->alpha = (*nb_inputs)++;
        lower_input(&inputs[to->alpha], binding, &job->alpha, (double[4]){ 1 / levels->span }, SHARPFIN_CELL,
                    to->lead);
    }
    set_stages(to, binding, job);
    if (step->kind == SHARPFIN_STEP_DEBAND)
        return set_deband_tiles(to, &inputs[to->first_input], binding, step);
    if (channel && can_sharpen_strips(to, &inputs[to->first_input], binding))
        to->form = SHARPFIN_FORM_SHARPEN_STRIP;
    return set_blocks(to, binding, step, job);
}

SharpfinLaunch ff_sharpfin_finish_pixel_launch(SharpfinPixelLaunch *launch, const SharpfinBinding *binding,
                                               const SharpfinStep *step)
{
    launch->nb_fields = count_grid_fields(step);
    if (step->paints_bars) {
        launch->padding = ff_sharpfin_get_padding(binding);
        /* A small picture has few blocks, which would be slow to paint a large frame. */
        launch->nb_columns =
            FFMAX(launch->nb_columns, sharpfin_div_up(launch->padding.planes->height,
                                                      2 * SHARPFIN_WARPS * FFMAX(launch->nb_rows, 1)));
        launch->nb_rows = FFMAX(launch->nb_rows, 1);
    }
    return (SharpfinLaunch){ { launch->nb_columns, launch->nb_rows, launch->nb_fields }, SHARPFIN_THREADS };
}

static void set_sharpening(SharpfinSharpenArgs *sharpen, const SharpfinBinding *binding)
{
    static const float grey[3] = { 0.299f, 0.587f, 0.114f };
    const SharpfinPicture *dst = &binding->steps->request.dst;
    const int rgb = ff_sharpfin_is_rgb(dst->format);
    const double nb_codes = 1 << ff_sharpfin_depth(dst->format);
    double weights[SHARPFIN_MAX_BLUR_RADIUS + 1] = {};

    sharpen->radius = blur_radius(binding);
    ff_sharpfin_blur_weights(weights, binding->values->sigma);
    for (int i = 0; i <= sharpen->radius; i++)
        sharpen->weights[i] = (float)weights[i];
    sharpen->amount = binding->values->sharpen;
    sharpen->threshold =
        (float)(binding->values->threshold *
                (rgb || dst->range == AVCOL_RANGE_JPEG ? 1 / 255.0 : nb_codes / 256 / (nb_codes - 1)));
    for (int i = 0; i < 3 && rgb; i++)
        sharpen->grey[av_pix_fmt_count_planes(dst->format) > 1 ? i : binding->steps->outputs[i].channel] =
            grey[i];
}

SharpfinLaunch ff_sharpfin_lower_pixel(SharpfinPixelArgs *args, const SharpfinBinding *binding,
                                       const SharpfinStep *step)
{
    int nb_inputs = 0, shared_bytes = 0;

    *args = (SharpfinPixelArgs){};
    av_assert0(step->nb_jobs <= SHARPFIN_PIXEL_JOBS);
    for (int i = 0; i < step->nb_jobs; i++) {
        SharpfinPixelJob *to = &args->jobs[i];

        av_assert0(nb_inputs + step->jobs[i].nb_inputs < SHARPFIN_PIXEL_INPUTS);
        const int bytes =
            ff_sharpfin_lower_pixel_job(to, args->inputs, &nb_inputs, binding, step, &step->jobs[i]);

        shared_bytes = FFMAX(shared_bytes, bytes);
        if (to->sharpens)
            set_sharpening(&args->sharpen, binding);
        args->launch.nb_columns = FFMAX(args->launch.nb_columns, to->nb_columns);
        args->launch.nb_rows += to->nb_rows;
        for (int later = i; later < SHARPFIN_PIXEL_JOBS; later++)
            args->job_end_rows[later] = args->launch.nb_rows;
    }

    SharpfinLaunch launch = ff_sharpfin_finish_pixel_launch(&args->launch, binding, step);
    launch.shared_bytes = shared_bytes;
    return launch;
}
