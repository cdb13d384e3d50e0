/*
 * Carries out requests on the device, and keeps their plans, modules and scratch.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/gpu/engine.h"

/* Enough for a crop that moves, in a stream that alternates between fields and frames. */
#define NB_PLANS 12

#define SCRATCH_PITCH_ALIGNMENT 128

/* In one launch. At 50 warp instructions a pixel, that is a tenth of a second on the slowest card. */
#define MAX_MULTIPROCESSOR_PIXELS (1 << 22)

/*
 * A crop's corner goes into the source's addresses, but for a remainder that the plan takes. Addresses stay
 * aligned if the remainder is up to 32 columns. For a crop that moves, that would be too many plans.
 */
#define STILL_CROP_COLUMNS  32
#define MOVING_CROP_COLUMNS 2

SHARPFIN_DEFINE_PTX(sharpfin_yuv);
SHARPFIN_DEFINE_PTX(sharpfin_yuv_matrix);
SHARPFIN_DEFINE_PTX(sharpfin_yuv_linear);
SHARPFIN_DEFINE_PTX(sharpfin_rgb);
SHARPFIN_DEFINE_PTX(sharpfin_rgba);
SHARPFIN_DEFINE_PTX(sharpfin_yuv_precise);
SHARPFIN_DEFINE_PTX(sharpfin_rgba_precise);
SHARPFIN_DEFINE_PTX(sharpfin_plane);
SHARPFIN_DEFINE_PTX(sharpfin_pixel);
SHARPFIN_DEFINE_PTX(sharpfin_deinterlace);
SHARPFIN_DEFINE_PTX(sharpfin_deband);
SHARPFIN_DEFINE_PTX(sharpfin_color);
SHARPFIN_DEFINE_PTX(sharpfin_tone_table);
SHARPFIN_DEFINE_PTX(sharpfin_histogram);

static const struct {
    const SharpfinPtx *ptx;
    const char *entry;
} modules[SHARPFIN_MODULE_NB] = {
    [SHARPFIN_MODULE_YUV] = { &sharpfin_yuv_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_YUV_MATRIX] = { &sharpfin_yuv_matrix_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_YUV_LINEAR] = { &sharpfin_yuv_linear_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_RGB] = { &sharpfin_rgb_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_RGBA] = { &sharpfin_rgba_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_YUV_PRECISE] = { &sharpfin_yuv_precise_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_RGBA_PRECISE] = { &sharpfin_rgba_precise_ptx, "sharpfin_resample" },
    [SHARPFIN_MODULE_PLANE] = { &sharpfin_plane_ptx, "sharpfin_plane" },
    [SHARPFIN_MODULE_PIXEL] = { &sharpfin_pixel_ptx, "sharpfin_pixel" },
    [SHARPFIN_MODULE_DEINTERLACE] = { &sharpfin_deinterlace_ptx, "sharpfin_deinterlace" },
    [SHARPFIN_MODULE_DEBAND] = { &sharpfin_deband_ptx, "sharpfin_deband" },
    [SHARPFIN_MODULE_COLOR] = { &sharpfin_color_ptx, "sharpfin_color" },
    [SHARPFIN_MODULE_TONE_TABLE] = { &sharpfin_tone_table_ptx, "sharpfin_tone_table" },
    [SHARPFIN_MODULE_HISTOGRAM] = { &sharpfin_histogram_ptx, "sharpfin_histogram" },
};

typedef struct Plan {
    int ready;
    SharpfinSteps steps[2];               ///< without and with sharpening
    SharpfinResampleLaunch *resamples[2]; ///< for each step, used if it resamples
    SharpfinScratch tables;
    int logged[2];
} Plan;

struct SharpfinEngine {
    Plan plans[NB_PLANS];
    Plan *current;
    int next_replaced;
    SharpfinRect last_crop;
    int crop_moves;

    SharpfinProgram programs[SHARPFIN_MODULE_NB];
    SharpfinScratch scratch, tone_table, lut;
    SharpfinToneArgs tones;     ///< that the table was last filled by
    SharpfinScratch histograms; ///< two, which frames use in turn
    int next_histogram;
    bool is_histogram_clear; ///< the next one
};

static enum SharpfinModule module_of(const SharpfinSteps *steps, const SharpfinStep *step,
                                     const SharpfinResampleLaunch *resample)
{
    return step->kind == SHARPFIN_STEP_RESAMPLE ? resample->module : ff_sharpfin_pixel_module(step, steps);
}

static int load_module(SharpfinEngine *engine, const SharpfinDevice *device, enum SharpfinModule module)
{
    if (engine->programs[module].module)
        return 0;
    return ff_sharpfin_program_load(device, &engine->programs[module], modules[module].ptx,
                                    modules[module].entry,
                                    module < SHARPFIN_MODULE_PLANE ? device->card.max_shared_bytes : 0);
}

static SharpfinBuffer buffer_at(uint64_t data, int pitch)
{
    return (SharpfinBuffer){ data, pitch, .aligned = !((data | pitch) % 16) };
}

/** Puts the planes of scratch one after another from an address on, and returns their bytes. */
static size_t place_scratch(SharpfinBuffer *buffers, const SharpfinSteps *steps, uint64_t data)
{
    size_t size = 0;

    for (int i = SHARPFIN_FIRST_SCRATCH_PLANE; i < steps->nb_planes; i++) {
        const SharpfinPlane *plane = &steps->planes[i];

        buffers[i] = buffer_at(
            data + size, FFALIGN(plane->size[0] * plane->channels * plane->bytes, SCRATCH_PITCH_ALIGNMENT));
        size += (size_t)buffers[i].pitch * plane->size[1];
    }
    return size;
}

static void forget(Plan *plan)
{
    for (int sharpens = 0; sharpens < 2; sharpens++) {
        ff_sharpfin_steps_free(&plan->steps[sharpens]);
        av_freep(&plan->resamples[sharpens]);
    }
    *plan = (Plan){ .tables = plan->tables };
}

static int plan_steps(SharpfinEngine *engine, const SharpfinDevice *device, Plan *plan,
                      SharpfinTables *tables, const SharpfinRequest *request, int sharpens)
{
    SharpfinSteps *steps = &plan->steps[sharpens];
    SharpfinBuffer buffers[SHARPFIN_MAX_PLANES];
    int ret = ff_sharpfin_steps_plan(steps, request, sharpens, device->log_ctx);

    if (ret >= 0 && !(plan->resamples[sharpens] = av_calloc(steps->nb_steps, sizeof(**plan->resamples))))
        ret = AVERROR(ENOMEM);
    for (int i = 0; i < steps->nb_steps && ret >= 0; i++) {
        const SharpfinStep *step = &steps->steps[i];
        SharpfinResampleLaunch *resample = &plan->resamples[sharpens][i];

        if (step->kind == SHARPFIN_STEP_RESAMPLE)
            ret = ff_sharpfin_lower_resample(resample, tables, steps, step, &device->card, device->log_ctx);
        if (ret >= 0 && step->kind != SHARPFIN_STEP_NETWORK)
            ret = load_module(engine, device, module_of(steps, step, resample));
    }
    return ret < 0 ? ret
                   : ff_sharpfin_scratch_reserve(device, &engine->scratch, place_scratch(buffers, steps, 0));
}

static int clear_histograms(SharpfinEngine *engine, const SharpfinDevice *device)
{
    static const SharpfinHistogram empty[2];
    const int ret = ff_sharpfin_scratch_upload(device, &engine->histograms, empty, sizeof(empty));

    engine->is_histogram_clear = ret >= 0;
    engine->tones = (SharpfinToneArgs){};
    return ret;
}

static int prepare_tone_mapping(SharpfinEngine *engine, const SharpfinDevice *device,
                                const SharpfinRequest *request)
{
    int ret = load_module(engine, device, SHARPFIN_MODULE_TONE_TABLE);

    engine->tones = (SharpfinToneArgs){}; // the table may move
    if (ret >= 0)
        ret = ff_sharpfin_scratch_reserve(device, &engine->tone_table, ff_sharpfin_tone_table_bytes(request));
    if (ret < 0 || !ff_sharpfin_request_measures_peak(request))
        return ret;
    ret = load_module(engine, device, SHARPFIN_MODULE_HISTOGRAM);
    return ret < 0 ? ret : clear_histograms(engine, device);
}

static int make_plan(SharpfinEngine *engine, const SharpfinDevice *device, Plan *plan,
                     const SharpfinRequest *request)
{
    SharpfinTables tables = {};
    int ret = 0;

    forget(plan);
    for (int sharpens = 0; sharpens < 2 && ret >= 0; sharpens++)
        ret = plan_steps(engine, device, plan, &tables, request, sharpens);
    if (ret >= 0)
        ret = ff_sharpfin_scratch_upload(device, &plan->tables, tables.data, tables.size);
    ff_sharpfin_tables_free(&tables);
    if (ret >= 0 && request->tone_curve)
        ret = prepare_tone_mapping(engine, device, request);
    plan->ready = ret >= 0;
    return ret;
}

static SharpfinRequest without_corner(SharpfinEngine *engine, SharpfinRequest request)
{
    SharpfinRect *crop = &request.src.rect, *last = &engine->last_crop;

    engine->crop_moves |= crop->w == last->w && crop->h == last->h && crop->x != last->x;
    *last = *crop;
    crop->x %= engine->crop_moves ? MOVING_CROP_COLUMNS : STILL_CROP_COLUMNS;
    crop->y %= request.fields ? 4 : 2;
    return request;
}

int ff_sharpfin_engine_prepare(SharpfinEngine **engine, const SharpfinDevice *device,
                               const SharpfinRequest *request)
{
    SharpfinEngine *e = *engine ? *engine : av_mallocz(sizeof(*e));

    if (!(*engine = e))
        return AVERROR(ENOMEM);

    const SharpfinRequest key = without_corner(e, *request);
    for (e->current = e->plans; e->current < e->plans + NB_PLANS; e->current++)
        /* Equal floats with other bits only cost a new plan. */
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
        if (e->current->ready && !memcmp(&e->current->steps->request, &key, sizeof(key)))
            return 0;
    e->current = &e->plans[e->next_replaced];
    e->next_replaced = (e->next_replaced + 1) % NB_PLANS;

    const int ret = make_plan(e, device, e->current, &key);
    return ret < 0 ? ret : 1;
}

static void bind_frames(SharpfinBinding *binding, const SharpfinWork *work)
{
    const SharpfinPicture *src = &work->request.src;
    const SharpfinRect *planned = &binding->steps->request.src.rect;

    for (int i = 0; i < 4; i++) {
        /* In every format, a plane is subsampled as the component with the same number is. */
        const int left = (src->rect.x - planned->x) / ff_sharpfin_subsampling(src->format, i, 0);
        const int64_t top = (src->rect.y - planned->y) / ff_sharpfin_subsampling(src->format, i, 1);
        const SharpfinPlane *plane = &binding->steps->planes[i];

        binding->buffers[i] =
            buffer_at(work->src.data[i] + top * work->src.pitch[i] + left * plane->channels * plane->bytes,
                      work->src.pitch[i]);
        binding->buffers[SHARPFIN_FIRST_OUTPUT_PLANE + i] = buffer_at(work->dst.data[i], work->dst.pitch[i]);
    }
}

/** Queues the count of a frame's highlights, and gives tones the histograms. */
static int measure_peak(SharpfinEngine *engine, const SharpfinDevice *device, const SharpfinColorArgs *color,
                        SharpfinToneArgs *tones)
{
    SharpfinHistogramArgs args;
    const SharpfinLaunch launch = ff_sharpfin_lower_histogram(&args, color, tones);
    const int ret = engine->is_histogram_clear ? 0 : clear_histograms(engine, device);

    if (ret < 0)
        return ret;
    args.histogram = engine->histograms.data + engine->next_histogram * sizeof(SharpfinHistogram);
    engine->next_histogram ^= 1;
    engine->is_histogram_clear = false;
    tones->histogram = args.histogram;
    tones->previous_histogram = engine->histograms.data + engine->next_histogram * sizeof(SharpfinHistogram);
    return ff_sharpfin_launch(device, &engine->programs[SHARPFIN_MODULE_HISTOGRAM], &launch, &args);
}

/** With a measured peak, only the device knows whether the table changes. */
static int update_tone_table(SharpfinEngine *engine, const SharpfinDevice *device,
                             const SharpfinBinding *binding, const SharpfinColorArgs *color)
{
    SharpfinToneArgs args = { engine->tone_table.data };
    const SharpfinLaunch launch =
        ff_sharpfin_lower_tone_table(&args, &binding->steps->request, binding->values);
    const bool measures = args.peak_rank >= 0;
    int ret = measures ? measure_peak(engine, device, color, &args) : 0;

    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    args.is_stale = memcmp(&args, &engine->tones, offsetof(SharpfinToneArgs, peak_rank) + sizeof(int)) != 0;
    if (ret >= 0 && (measures || args.is_stale))
        ret = ff_sharpfin_launch(device, &engine->programs[SHARPFIN_MODULE_TONE_TABLE], &launch, &args);
    engine->is_histogram_clear |= measures && ret >= 0;
    engine->tones = ret < 0 ? (SharpfinToneArgs){} : args;
    return ret;
}

static int upload_lut(SharpfinEngine *engine, const SharpfinDevice *device, const SharpfinLut *lut)
{
    static_assert(sizeof(*lut->entries) == SHARPFIN_TABLE_ENTRY_BYTES);
    const int ret = ff_sharpfin_scratch_upload(device, &engine->lut, lut->entries,
                                               sharpfin_count_lut_entries(lut) * sizeof(*lut->entries));

    if (ret < 0)
        ff_sharpfin_scratch_free(device, &engine->lut);
    return ret;
}

/** Queues a grid as slices of rows, each far too short for a display's watchdog. *first_row is in args. */
static int launch_in_slices(const SharpfinDevice *device, const SharpfinProgram *program,
                            SharpfinLaunch launch, const SharpfinRequest *request, void *args, int *first_row)
{
    const SharpfinRect *in = &request->src.rect;
    const int scale = request->network_scale ? request->network_scale : 2;
    const int network_pixels = in->w * in->h * (int)pow(scale, 2 * request->doublings);
    const int pixels = FFMAX(network_pixels, request->width * request->height);
    const int nb_rows = launch.grid[1];
    const int nb_slices =
        sharpfin_div_up(pixels / device->card.multiprocessors + 1, MAX_MULTIPROCESSOR_PIXELS);
    int ret = 0;

    for (*first_row = 0; *first_row < nb_rows && ret >= 0; *first_row += launch.grid[1]) {
        launch.grid[1] = FFMIN(sharpfin_div_up(nb_rows, nb_slices), nb_rows - *first_row);
        ret = ff_sharpfin_launch(device, program, &launch, args);
    }
    return ret;
}

static int run_step(SharpfinEngine *engine, const SharpfinDevice *device, const SharpfinBinding *binding,
                    const SharpfinStep *step, SharpfinResampleLaunch *resample)
{
    const SharpfinProgram *program = &engine->programs[module_of(binding->steps, step, resample)];
    const SharpfinRequest *request = &binding->steps->request;

    if (step->kind == SHARPFIN_STEP_RESAMPLE) {
        ff_sharpfin_bind_resample(resample, binding, step);
        resample->args.tables = engine->current->tables.data;
        return launch_in_slices(device, program, resample->size, request, &resample->args,
                                &resample->args.first_row);
    }
    if (step->kind == SHARPFIN_STEP_COLOR) {
        const int maps_tones = request->tone_curve;
        SharpfinColorArgs args;
        const SharpfinLaunch launch = ff_sharpfin_lower_color(&args, binding, step);
        int ret = maps_tones ? update_tone_table(engine, device, binding, &args) : 0;

        if (ret >= 0 && request->has_lut && !engine->lut.data)
            ret = upload_lut(engine, device, binding->values->lut);
        args.lut = request->has_lut ? engine->lut.data : 0;
        args.table = maps_tones ? engine->tone_table.data : 0;
        return ret < 0 ? ret
                       : launch_in_slices(device, program, launch, request, &args, &args.launch.first_row);
    }

    SharpfinPixelArgs args;
    const SharpfinLaunch launch = ff_sharpfin_lower_pixel(&args, binding, step);
    return launch_in_slices(device, program, launch, request, &args, &args.launch.first_row);
}

static void log_steps(const SharpfinDevice *device, const SharpfinSteps *steps)
{
    AVBPrint text;

    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    ff_sharpfin_steps_describe(steps, &text);
    av_log(device->log_ctx, AV_LOG_VERBOSE, "Steps:\n%s", text.str);
    av_bprint_finalize(&text, NULL);
}

int ff_sharpfin_engine_run(SharpfinEngine *engine, const SharpfinDevice *device, const SharpfinWork *work,
                           const SharpfinNetwork *network)
{
    Plan *plan = engine->current;
    const int sharpens = work->values.sharpen > 0;
    const SharpfinSteps *steps = &plan->steps[sharpens];
    SharpfinBinding binding = { steps, &work->values, &device->card };
    int ret = 0;

    if (!plan->logged[sharpens])
        log_steps(device, steps);
    plan->logged[sharpens] = 1;
    bind_frames(&binding, work);
    place_scratch(binding.buffers, steps, engine->scratch.data);
    for (int i = 0; i < steps->nb_steps && ret >= 0; i++) {
        if (steps->steps[i].kind == SHARPFIN_STEP_NETWORK)
            ret = network->run(network->opaque, device, &binding, &steps->steps[i]);
        else
            ret = run_step(engine, device, &binding, &steps->steps[i], &plan->resamples[sharpens][i]);
    }
    return ret;
}

void ff_sharpfin_engine_free(SharpfinEngine **engine, const SharpfinDevice *device)
{
    SharpfinEngine *e = *engine;

    if (!e)
        return;
    for (int i = 0; i < NB_PLANS; i++) {
        forget(&e->plans[i]);
        ff_sharpfin_scratch_free(device, &e->plans[i].tables);
    }
    ff_sharpfin_scratch_free(device, &e->scratch);
    ff_sharpfin_scratch_free(device, &e->tone_table);
    ff_sharpfin_scratch_free(device, &e->lut);
    ff_sharpfin_scratch_free(device, &e->histograms);
    for (int i = 0; i < SHARPFIN_MODULE_NB; i++)
        ff_sharpfin_program_free(device, &e->programs[i]);
    av_freep(engine);
}
