/*
 * Turns a resample step into the arguments and tables of one launch.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/error.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/light.h"
#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/gpu/layout.h"
#include "libavfilter/sharpfin/gpu/lower.h"

/* Above this gain from dividing by alpha, the rounding of colour times alpha can change a byte. */
#define SAFE_ALPHA_GAIN 4

/* In a multiprocessor that is given large blocks, such as an A100's or an H100's. */
#define LARGE_BLOCKS_SHARED_BYTES (160 << 10)

/* Rows of outputs start on a multiple of this many pixels, which aligns them in any format. */
#define OUTPUT_ALIGNMENT 16

/* Rows of the frame for each warp that fills padding. */
#define PADDING_ROWS_PER_WARP 4

static_assert(sizeof(SharpfinResampleArgs) <= SHARPFIN_MAX_ARGS_BYTES, "the arguments must fit in a launch");
static_assert(SHARPFIN_MAX_JOBS <= SHARPFIN_RESAMPLE_JOBS, "a step must fit in a launch");

/* The halves that best fit 8-bit codes, good to 0.14 of a code: see SharpfinLightArgs. */
static const struct {
    float knee, polynomial[3];
} srgb_fits[2] = {
    { 25.25f, { 3.50390625f, 5.99609375f, -2.75390625f } }, // limited range
    { 10.75f, { 2.560546875f, 3.9375f, -1.6962890625f } },  // full range
};

/** The job's units are set. */
static void set_light(SharpfinLightArgs *light, const SharpfinRequest *request,
                      const SharpfinResampleJob *job, SharpfinLevels levels, int precise)
{
    const enum AVColorTransferCharacteristic transfer = request->src.transfer;
    const int full_range = !levels.zero;
    const double scale = levels.span * job->code_gain, bias = levels.zero * job->code_gain + job->code_bias;

    light->curve = transfer == AVCOL_TRC_SMPTE2084 ? SHARPFIN_CURVE_PQ
                   : ff_sharpfin_is_hdr(transfer)  ? SHARPFIN_CURVE_HLG
                                                   : SHARPFIN_CURVE_SRGB;
    light->halo_guard = request->settings.halo_guard;
    light->signal_scale = (float)(1 / levels.span);
    light->signal_bias = (float)(-levels.zero / levels.span);
    light->output_scale = (float)scale;
    light->output_bias = (float)bias;
    if (!precise && !(job->reader & SHARPFIN_READ_WIDE)) {
        light->toe_gain = (float)(job->gain / scale / SHARPFIN_SRGB_TOE_SLOPE);
        light->toe_bias = (float)((job->bias - bias) / scale / SHARPFIN_SRGB_TOE_SLOPE);
    }
    /* A round trip through PQ in floats would move flat areas, and so would one in halves under a dither. */
    if (light->curve == SHARPFIN_CURVE_PQ || (ff_sharpfin_request_dithers(request) && !precise))
        light->noise = job->code_gain * (precise ? 0x1p-13f / job->code_scale : 0.25f);
    light->knee = srgb_fits[full_range].knee;
    memcpy(light->polynomial, srgb_fits[full_range].polynomial, sizeof(light->polynomial));
}

/** Follows a code through the kernel's sums to a fraction of the largest output code. */
static void set_units(SharpfinResampleJob *to, const SharpfinJob *job, const SharpfinPlane *in,
                      const SharpfinPlane *out, int precise)
{
    /* The half-precision kernel reads codes as denormals, unless it premultiplies. */
    const int denormal = !precise && !(to->reader & SHARPFIN_READ_PREMULTIPLY);
    const double code_sum = precise ? ldexp(SHARPFIN_PRECISE_BETWEEN, -in->depth)
                                    : ldexp(SHARPFIN_WEIGHT_SUM, denormal ? -24 : -10);
    const SharpfinView *from = &job->inputs->view, *made = job->outputs;
    /* Chroma that is mixed from RGB lies around zero already. */
    const int centred = denormal && (in->depth > 8 || out->bytes > 1) &&
                        !(job->stages & SHARPFIN_STAGE_MIX && made->name != 'Y');
    const bool mixes_chroma = job->stages & SHARPFIN_STAGE_MIX && in->channels == 2;
    const double max_code = ff_sharpfin_max_code(out),
                 gain = made->levels.span / from->levels.span / max_code;
    const double bias = made->levels.zero / max_code - gain * from->levels.zero,
                 centre = mixes_chroma ? from->levels.zero : centred << (in->depth - 1);

    to->code_scale = ldexpf(1, -in->depth);
    to->code_gain = (float)gain;
    to->code_bias = (float)bias;
    to->centre = (float)(centre * code_sum);
    to->gain = (float)(gain / (code_sum * SHARPFIN_WEIGHT_SUM));
    to->bias = (float)(bias + gain * centre);
}

/** Whether each result of a step ends as the nearest 8-bit code of the source's range, or a mean of such. */
static bool is_only_rounded(const SharpfinSteps *steps, const SharpfinStep *step)
{
    const SharpfinRequest *request = &steps->request;

    for (; step < steps->steps + steps->nb_steps; step++)
        for (const SharpfinJob *job = step->jobs; job < step->jobs + step->nb_jobs; job++)
            if (step->kind == SHARPFIN_STEP_COLOR ||
                job->stages & ~(SHARPFIN_STAGE_LINEAR | SHARPFIN_STAGE_WEIGH | SHARPFIN_STAGE_FILL))
                return 0;
    return ff_sharpfin_depth(request->dst.format) == 8 && request->src.range == request->dst.range;
}

static int lead_of(const SharpfinJob *job)
{
    return ff_sharpfin_view_first(job->outputs, 0) % OUTPUT_ALIGNMENT;
}

/** The job's sums are to be in the codes of an input with the levels unit. */
static void set_reader(SharpfinResampleJob *to, const SharpfinJob *job, const SharpfinPlane *in,
                       const SharpfinPlane *out, SharpfinLevels unit)
{
    to->transposed = job->inputs->view.transposed;
    to->reader = (in->bytes > 1 ? SHARPFIN_READ_WIDE : 0) | in->channels / 2 * SHARPFIN_READ_2_CHANNELS |
                 (job->stages & SHARPFIN_STAGE_LINEAR ? SHARPFIN_READ_LINEAR : 0) |
                 (job->stages & SHARPFIN_STAGE_MIX ? SHARPFIN_READ_MIX : 0) |
                 (job->stages & SHARPFIN_STAGE_WEIGH ? SHARPFIN_READ_PREMULTIPLY : 0);
    to->pixel_shift = av_log2(in->channels * in->bytes);
    to->shift = in->shift;
    to->mask = ((1U << in->depth) - 1) * 0x10001;
    to->low_bits = FFMAX(in->depth - SHARPFIN_HALF_DEPTH, 0);
    to->channels = out->channels;
    memset(to->channel_map, -1, sizeof(to->channel_map));
    for (const SharpfinInput *input = job->inputs; input < job->inputs + job->nb_inputs; input++) {
        for (int slot = 0; slot < out->channels; slot++) {
            if (job->stages & SHARPFIN_STAGE_MIX) {
                to->mix[slot][input->view.channel] =
                    (float)(input->gains[slot] * unit.span / job->outputs->levels.span);
                to->channel_map[slot] = (signed char)slot;
            } else if (input->gains[slot]) {
                to->channel_map[input->view.channel] = (signed char)slot;
            }
        }
    }
}

/** All that the layout and the tables of a chain of jobs depend on. It has no padding. */
typedef struct LayoutKey {
    SharpfinAxis axes[SHARPFIN_MAX_CHAIN_LENGTH][2];
    int readers[SHARPFIN_MAX_CHAIN_LENGTH], channels, transposed, precise;
    int threads, earlier_shared_bytes;
} LayoutKey;

/** The steps with and without sharpening have mostly equal jobs, and so have planar U and V. */
typedef struct SharpfinCachedLayout {
    LayoutKey key;
    SharpfinResampleJob jobs[SHARPFIN_MAX_CHAIN_LENGTH];
    int shared_bytes;
} SharpfinCachedLayout;

/** Completes a layout that has its key and its jobs' readers, and appends it to the tables. */
static int add_layout(SharpfinTables *tables, SharpfinCachedLayout *layout, int nb_jobs,
                      const SharpfinResampling *resampling, const SharpfinCard *card)
{
    const LayoutKey *key = &layout->key;
    SharpfinLaunch size = { .threads = key->threads, .shared_bytes = key->earlier_shared_bytes };
    SharpfinBandSpec bands[SHARPFIN_MAX_CHAIN_LENGTH][2] = {};
    int ret = 0;

    for (int i = 0; i < 2 * nb_jobs; i++) {
        SharpfinBandSpec *band = &bands[i / 2][i % 2];
        SharpfinAxis axis = key->axes[i / 2][i % 2];
        /* The axis that runs along the source's rows is loaded in words. */
        const int word_bytes = i % 2 ? 8 * key->transposed : 16;

        band->alignment = FFMAX(word_bytes >> layout->jobs[i / 2].pixel_shift, 1);
        band->nb_fields = axis.nb_fields;
        band->precise = key->precise;
        for (; axis.field < axis.nb_fields && ret >= 0; axis.field++)
            ret = ff_sharpfin_resize_taps(&band->taps[axis.field], &axis, resampling);
    }
    if (ret >= 0)
        ret = ff_sharpfin_lay_out(layout->jobs, bands, nb_jobs, card, tables, &size);
    for (int i = 0; i < 4 * nb_jobs; i++)
        ff_sharpfin_taps_free(&bands[i / 4][i / 2 % 2].taps[i % 2]);
    layout->shared_bytes = size.shared_bytes;
    if (ret >= 0 && !av_dynarray2_add((void **)&tables->layouts, &tables->nb_layouts, sizeof(*layout),
                                      (const uint8_t *)layout))
        ret = AVERROR(ENOMEM);
    return ret;
}

static void apply_layout(SharpfinResampleJob *to, const SharpfinResampleJob *from)
{
    to->span_w = from->span_w;
    to->span_h = from->span_h;
    to->nb_columns = from->nb_columns;
    to->nb_rows = from->nb_rows;
    to->x = from->x;
    to->y = from->y;
    to->staged = from->staged;
    to->between = from->between;
    for (int i = 0; i < 4; i++) {
        const int line =
            to->channel_map[i] < 0 && to->reader & SHARPFIN_READ_PREMULTIPLY ? i : to->channel_map[i];

        to->channel_offsets[i] = line < 0 ? -1 : line * to->between.pitch + line / 2 * to->between.pair_skew;
    }
}

/** Lays out the job with index first, and its successor if it has one, and gives them rows of the grid. */
static int lower_chain(SharpfinResampleLaunch *launch, SharpfinTables *tables, const SharpfinSteps *steps,
                       const SharpfinStep *step, int first, const SharpfinCard *card)
{
    SharpfinResampleJob *chain = &launch->args.jobs[first];
    const int nb_jobs = 1 + chain->has_successor;
    SharpfinCachedLayout layout = { .key = { .channels = chain->channels,
                                             .transposed = chain->transposed,
                                             .precise = step->precise,
                                             .threads = launch->size.threads,
                                             .earlier_shared_bytes = launch->size.shared_bytes } };
    int index = 0;

    for (int i = 0; i < nb_jobs; i++) {
        const SharpfinJob *job = &step->jobs[first + i];

        layout.jobs[i] = chain[i];
        layout.key.readers[i] = chain[i].reader;
        for (int axis = 0; axis < 2; axis++) {
            layout.key.axes[i][axis] =
                ff_sharpfin_view_axis(&job->inputs->view, job->outputs, axis, step->nb_fields);
            layout.key.axes[i][axis].lead = axis ? 0 : lead_of(job);
            layout.key.axes[i][axis].out.offset = 0; // the weights depend on it only through the lead
        }
    }
    while (index < tables->nb_layouts &&
           memcmp(&tables->layouts[index].key, &layout.key, sizeof(layout.key)) != 0)
        index++;
    if (index == tables->nb_layouts) {
        const int ret = add_layout(tables, &layout, nb_jobs, &steps->request.settings.resampling, card);
        if (ret < 0)
            return ret;
    }
    for (int i = 0; i < nb_jobs; i++)
        apply_layout(&chain[i], &tables->layouts[index].jobs[i]);

    launch->size.shared_bytes = tables->layouts[index].shared_bytes;
    launch->size.grid[0] = FFMAX(launch->size.grid[0], chain->nb_columns);
    launch->size.grid[1] += chain->nb_rows;
    for (int i = first; i < SHARPFIN_RESAMPLE_JOBS; i++)
        launch->args.job_end_rows[i] = launch->size.grid[1];
    return 0;
}

/** The step with one source plane for each job: luma that has a share of U and V becomes a chain of two. */
static SharpfinStep split_jobs(SharpfinResampleLaunch *launch, const SharpfinStep *step)
{
    SharpfinStep split = *step;

    split.nb_jobs = 0;
    for (int i = 0; i < step->nb_jobs; i++) {
        const SharpfinJob *job = &step->jobs[i];
        const bool is_chain = job->inputs[job->nb_inputs - 1].view.plane != job->inputs->view.plane;

        av_assert0(split.nb_jobs + is_chain < SHARPFIN_MAX_JOBS);
        if (is_chain) {
            SharpfinJob *chroma = &split.jobs[split.nb_jobs];

            *chroma = *job;
            memcpy(chroma->inputs, job->inputs + 1, --chroma->nb_inputs * sizeof(*job->inputs));
            launch->origins[split.nb_jobs].step_job = i;
            launch->args.jobs[split.nb_jobs++].has_successor = 1;
            launch->args.jobs[split.nb_jobs].has_predecessor = 1;
        }
        launch->origins[split.nb_jobs].step_job = i;
        SharpfinJob *last = &split.jobs[split.nb_jobs++];

        *last = *job;
        if (is_chain) {
            last->nb_inputs = 1;
            last->stages &= ~SHARPFIN_STAGE_MIX;
        }
    }
    launch->nb_jobs = split.nb_jobs;
    return split;
}

static bool has_readers(const SharpfinResampleArgs *args, int nb_jobs, const int *readers)
{
    int found = 0, bits = 0, keeps_fourth = 0;

    for (; *readers >= 0; readers++) {
        bits |= *readers;
        for (const SharpfinResampleJob *job = args->jobs; job < args->jobs + nb_jobs; job++) {
            found += job->reader == *readers;
            keeps_fourth |= job->channel_map[3] >= 0;
        }
    }
    return found == nb_jobs && (!keeps_fourth || bits & SHARPFIN_READ_PREMULTIPLY);
}

/** Returns the smallest module that can run the jobs, or -1. */
static int choose_module(const SharpfinResampleArgs *args, const SharpfinStep *step)
{
    static const int yuv[] = { SHARPFIN_YUV_READERS, -1 }, matrix[] = { SHARPFIN_MATRIX_READERS, -1 },
                     linear[] = { SHARPFIN_LINEAR_READERS, -1 }, rgb[] = { SHARPFIN_RGB_READERS, -1 },
                     rgba[] = { SHARPFIN_RGBA_READERS, -1 };
    static const int *const readers[] = {
        [SHARPFIN_MODULE_YUV] = yuv,           [SHARPFIN_MODULE_YUV_MATRIX] = matrix,
        [SHARPFIN_MODULE_YUV_LINEAR] = linear, [SHARPFIN_MODULE_RGB] = rgb,
        [SHARPFIN_MODULE_RGBA] = rgba,         [SHARPFIN_MODULE_YUV_PRECISE] = linear,
        [SHARPFIN_MODULE_RGBA_PRECISE] = rgba,
    };

    for (int module = 0; module < FF_ARRAY_ELEMS(readers); module++)
        if ((module >= SHARPFIN_MODULE_YUV_PRECISE) == step->precise &&
            has_readers(args, step->nb_jobs, readers[module]))
            return module;
    return -1;
}

/** Two large blocks load fewer samples twice than four small ones. Linear light would not fit in them. */
static int choose_warp_bits(const SharpfinStep *step, const SharpfinCard *card)
{
    int is_large = card->multiprocessor_shared_bytes >= LARGE_BLOCKS_SHARED_BYTES;

    for (int i = 0; i < step->nb_jobs; i++)
        is_large &= !(step->jobs[i].stages & SHARPFIN_STAGE_LINEAR) && !step->jobs[i].inputs->view.transposed;
    return is_large ? SHARPFIN_MAX_WARP_BITS(card->target, step->precise) : 2;
}

int ff_sharpfin_lower_resample(SharpfinResampleLaunch *launch, SharpfinTables *tables,
                               const SharpfinSteps *steps, const SharpfinStep *step, const SharpfinCard *card,
                               void *log_ctx)
{
    const int warp_bits = choose_warp_bits(step, card);
    SharpfinResampleArgs *args = &launch->args;
    int ret = 0;

    *launch = (SharpfinResampleLaunch){ .args = { .warp_bits = warp_bits, .nb_fields = step->nb_fields },
                                        .size = { { 0, 0, step->nb_fields }, 32 << warp_bits } };
    const SharpfinStep split = split_jobs(launch, step);

    for (int i = 0; i < split.nb_jobs; i++) {
        const SharpfinJob *job = &split.jobs[i];
        const SharpfinPlane *in = &steps->planes[job->inputs->view.plane],
                            *out = &steps->planes[job->outputs->plane];
        SharpfinResampleJob *to = &args->jobs[i];

        launch->origins[i].source_plane = job->inputs->view.plane;
        set_reader(to, job, in, out, job[to->has_successor].inputs->view.levels);
        set_units(to, job, in, out, step->precise);
        if (job->stages & SHARPFIN_STAGE_LINEAR)
            set_light(&args->light, &steps->request, to, job->inputs->view.levels, step->precise);
        to->safe_gain = is_only_rounded(steps, step) ? SAFE_ALPHA_GAIN : 0;
        /* Scratch has nothing to the left of the picture to keep. */
        to->lead = job->outputs->plane < SHARPFIN_FIRST_SCRATCH_PLANE ? lead_of(job) * out->channels : 0;
    }
    const int module = choose_module(args, &split);
    if (module < 0) {
        av_log(log_ctx, AV_LOG_ERROR,
               "No module has the readers to resample %s to %s. Convert it to another format first.\n",
               av_get_pix_fmt_name(steps->request.src.format),
               av_get_pix_fmt_name(steps->request.dst.format));
        return AVERROR_PATCHWELCOME;
    }
    launch->module = module;
    for (int i = 0; i < split.nb_jobs && ret >= 0; i += 1 + args->jobs[i].has_successor)
        ret = lower_chain(launch, tables, steps, &split, i, card);
    args->nb_columns = launch->size.grid[0];
    if (step->paints_bars && ret >= 0) {
        av_assert0(args->nb_columns > 0);
        args->nb_padding_rows =
            sharpfin_div_up(steps->request.height, (args->nb_columns * PADDING_ROWS_PER_WARP) << warp_bits);
        launch->size.grid[1] += args->nb_padding_rows;
    }
    return ret;
}

void ff_sharpfin_bind_resample(SharpfinResampleLaunch *launch, const SharpfinBinding *binding,
                               const SharpfinStep *step)
{
    for (int i = 0; i < launch->nb_jobs; i++) {
        const SharpfinJob *job = &step->jobs[launch->origins[i].step_job];

        launch->args.jobs[i].source = binding->buffers[launch->origins[i].source_plane];
        launch->args.jobs[i].output = ff_sharpfin_output(binding, job, 0, lead_of(job));
    }
    if (step->paints_bars)
        launch->args.padding = ff_sharpfin_get_padding(binding);
}
