/*
 * The network as the filter uses it: how often it doubles a frame, and on which samples.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/imgutils.h"
#include "libavutil/log.h"

#include "libavfilter/cunny/upscaler.h"

enum Skip {
    SKIP_OPTION,
    SKIP_RATIO,
    SKIP_FIELDS,
    SKIP_SIZE,
};

static int load_chroma_file(CunnyUpscaler *u, void *log_ctx)
{
    CunnyModel model;
    const int ret = ff_cunny_model_load(&model, u->chroma_model_name, log_ctx);

    if (ret < 0)
        return ret;
    u->chromas[model.cosited[0] + model.cosited[1]].model = model;
    if (model.planes == CUNNY_CHROMA_PLANES)
        return 0;
    av_log(log_ctx, AV_LOG_ERROR, "Model '%s' does not double chroma. Give it as model, not chroma_model.\n",
           u->chroma_model_name);
    return AVERROR(EINVAL);
}

static void log_graph(const CunnyGraph *graph, void *log_ctx)
{
    AVBPrint text;

    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    ff_cunny_graph_describe(graph, &text);
    av_log(log_ctx, AV_LOG_VERBOSE, "Graph:\n%s", text.str);
    av_bprint_finalize(&text, NULL);
}

int ff_cunny_upscaler_init(CunnyUpscaler *u, void *log_ctx)
{
    /* A default that could not be allocated is left NULL. */
    const int ret =
        u->model_name ? ff_cunny_model_load(&u->main.model, u->model_name, log_ctx) : AVERROR(ENOMEM);

    if (ret < 0)
        return ret;
    if (u->main.model.planes == CUNNY_CHROMA_PLANES) {
        av_log(log_ctx, AV_LOG_ERROR, "Model '%s' doubles only chroma. Give it as chroma_model, not model.\n",
               u->model_name);
        return AVERROR(EINVAL);
    }
    if (u->model_space == CUNNY_SPACE_YUV && !(u->main.model.is_onnx && u->main.model.planes == 3)) {
        av_log(log_ctx, AV_LOG_ERROR,
               "Invalid model_space=yuv: model '%s' is not an ONNX model of 3 channels.\n", u->model_name);
        return AVERROR(EINVAL);
    }
    av_log(log_ctx, AV_LOG_VERBOSE, "Loaded a model of %d nodes, with scale %d.\n",
           u->main.model.graph.node_count, u->main.model.graph.scale);
    return u->chroma_model_name ? load_chroma_file(u, log_ctx) : 0;
}

void ff_cunny_upscaler_release(CunnyUpscaler *u, const SharpfinDevice *device)
{
    ff_cunny_doubler_free(&u->main.doubler, device);
    ff_cunny_executor_free(&u->executor, device);
    for (int i = 0; i < CUNNY_SITINGS; i++)
        ff_cunny_doubler_free(&u->chromas[i].doubler, device);
}

void ff_cunny_upscaler_free(CunnyUpscaler *u)
{
    ff_cunny_model_free(&u->main.model);
    for (int i = 0; i < CUNNY_SITINGS; i++)
        ff_cunny_model_free(&u->chromas[i].model);
}

static void log_skip(CunnyUpscaler *u, enum Skip skip, void *log_ctx)
{
    static const char *const reasons[] = {
        [SKIP_OPTION] = "passes is 0",
        [SKIP_RATIO] = "the picture grows less than 1.2 times; passes=1 forces it",
        [SKIP_FIELDS] = "interl=1 keeps the fields apart; leave it at auto to deinterlace",
        [SKIP_SIZE] = "the upscaled picture would be too large",
    };

    if (!(u->logged_skips & 1 << skip))
        av_log(log_ctx, skip == SKIP_OPTION ? AV_LOG_INFO : AV_LOG_WARNING,
               "Resizing without the network, as %s.\n", reasons[skip]);
    u->logged_skips |= 1 << skip;
}

static int doublings_for_ratio(int w, int h, const SharpfinRect *out)
{
    static const int least_tenths[SHARPFIN_MAX_DOUBLINGS] = { 12, 28 };
    int count = 0;

    while (count < SHARPFIN_MAX_DOUBLINGS &&
           (10 * out->w >= least_tenths[count] * w || 10 * out->h >= least_tenths[count] * h))
        count++;
    return count;
}

static int get_total_scale(const CunnyModel *model, int pass_count)
{
    int scale = 1;

    for (int i = 0; i < pass_count; i++)
        scale *= model->graph.scale;
    return scale;
}

static int is_within_limits(int w, int h)
{
    /* The offset keeps its complaint out of the log. */
    return FFMAX(w, h) <= SHARPFIN_MAX_SIDE && av_image_check_size(w, h, AV_LOG_TRACE, NULL) >= 0;
}

/** Which of the CUNNY_SITINGS a picture's chroma has, or -1. */
static int siting_of(const SharpfinPicture *picture)
{
    int x = 0, y = 0;

    av_chroma_location_enum_to_pos(&x, &y, picture->siting);
    if (ff_sharpfin_subsampling(picture->format, 1, 0) == 1)
        return -1;
    if (ff_sharpfin_subsampling(picture->format, 1, 1) == 1 || y == 128)
        return !x;
    return x || y ? -1 : 2;
}

static int choose_chroma(CunnyUpscaler *u, SharpfinRequest *request, void *log_ctx)
{
    const int siting = siting_of(&request->src);
    const CunnyModel *model = &u->main.model;
    const bool upscales_luma = model->is_onnx && model->planes == 1 && model->graph.scale > 1;
    /* 4:2:2 costs twice as much, and has less to gain. */
    const int by_default = (model->is_built_in || upscales_luma || u->chroma_model_name) &&
                           ff_sharpfin_subsampling(request->src.format, 1, 1) > 1;

    request->network_chroma =
        request->doublings && siting >= 0 &&
        (u->chroma == CUNNY_CHROMA_AUTO ? by_default : u->chroma == CUNNY_CHROMA_NETWORK);
    if (!request->network_chroma || u->chromas[siting].model.nb_layers)
        return 0;
    return ff_cunny_chroma_model_load(&u->chromas[siting].model, siting, log_ctx);
}

int ff_cunny_choose_doublings(CunnyUpscaler *u, SharpfinRequest *request, void *log_ctx)
{
    const int w = ff_sharpfin_turned_side(request, 0), h = ff_sharpfin_turned_side(request, 1);
    const CunnyModel *model = &u->main.model;
    const int requested = u->passes != CUNNY_PASSES_AUTO ? u->passes
                          : model->is_onnx               ? 1
                                                         : doublings_for_ratio(w, h, &request->dst.rect);
    const int apart = request->fields == SHARPFIN_FIELDS_APART;
    int count = apart ? 0 : requested;

    while (count && !is_within_limits(w * get_total_scale(model, count), h * get_total_scale(model, count)))
        count--;
    if (count < u->passes && !apart) {
        av_log(
            log_ctx, AV_LOG_ERROR,
            "passes=%d would make a %dx%d picture, which is too large. Lower passes, or leave it at auto.\n",
            u->passes, w * get_total_scale(model, u->passes), h * get_total_scale(model, u->passes));
        return AVERROR(EINVAL);
    }
    if (!count)
        log_skip(u,
                 !requested ? (u->passes ? SKIP_RATIO : SKIP_OPTION)
                 : apart    ? SKIP_FIELDS
                            : SKIP_SIZE,
                 log_ctx);
    if (!u->has_logged_graph)
        log_graph(&model->graph, log_ctx);
    u->has_logged_graph = true;
    request->doublings = count;
    request->network_planes = model->planes;
    request->network_scale = model->is_onnx ? model->graph.scale : 0;
    request->network_yuv = u->model_space == CUNNY_SPACE_YUV;
    return choose_chroma(u, request, log_ctx);
}

static uint64_t get_first_sample_address(const SharpfinBinding *binding, const SharpfinView *view)
{
    const SharpfinPlane *plane = &binding->steps->planes[view->plane];
    const SharpfinBuffer *buffer = &binding->buffers[view->plane];

    return buffer->data + (int64_t)ff_sharpfin_view_first(view, 1) * buffer->pitch +
           (ff_sharpfin_view_first(view, 0) * plane->channels + view->channel) * plane->bytes;
}

static void add_component(CunnyPicture *picture, const SharpfinBinding *binding, const SharpfinView *view)
{
    const SharpfinPlane *plane = &binding->steps->planes[view->plane];
    const double center = view->name == 'U' || view->name == 'V' ? 0.5 : 0;

    picture->bytes = plane->bytes;
    for (int axis = 0; axis < 2; axis++)
        picture->size[axis] = ff_sharpfin_view_count(view, axis);
    picture->components[picture->component_count++] = (CunnyComponent){
        .data = get_first_sample_address(binding, view),
        .pitch = binding->buffers[view->plane].pitch,
        .step = plane->channels * plane->bytes,
        .mask = ((1U << plane->depth) - 1) << plane->shift,
        .shift = plane->shift,
        .gain = (float)(1 / view->levels.span / (1 << plane->shift)),
        .offset = (float)(center - view->levels.zero / view->levels.span),
    };
}

static int run_graph(CunnyUpscaler *u, const SharpfinDevice *device, const SharpfinBinding *binding,
                     const SharpfinStep *step)
{
    CunnyPass pass = {
        .index = step->doubling,
        .strength = u->strength,
        .resampling = &binding->steps->request.settings.resampling,
        .max_scratch = CUNNY_MAX_SCRATCH,
    };

    for (int i = 0; i < u->main.model.planes; i++) {
        add_component(&pass.input, binding, &step->jobs->inputs[i].view);
        add_component(&pass.output, binding, &step->jobs->outputs[i]);
    }
    return ff_cunny_executor_run(&u->executor, device, &u->main.model.graph, &pass);
}

static void set_samples(CunnySamples *samples, int index, const SharpfinBinding *binding,
                        const SharpfinView *view, double peak)
{
    const SharpfinPlane *plane = &binding->steps->planes[view->plane];
    const SharpfinBuffer *buffer = &binding->buffers[view->plane];

    samples->step = plane->channels * plane->bytes;
    samples->bytes = plane->bytes;
    samples->shift = plane->shift;
    samples->peak = (float)peak;
    samples->pitch[index] = buffer->pitch;
    samples->data[index] = get_first_sample_address(binding, view);
}

/** The kernel writes whole chroma samples from the start of their scratch, whatever a crop left of them. */
static void set_guide(CunnyDoubling *doubling, const SharpfinBinding *binding, const SharpfinJob *job)
{
    const SharpfinView *luma = &job->inputs[CUNNY_CHROMA_PLANES].view;
    const int left = job->outputs->grids[0].offset, top = job->outputs->grids[1].offset;
    CunnySamples samples, *out = &doubling->destination;

    set_samples(&samples, 0, binding, luma, 0);
    doubling->guide = (CunnyGuide){ samples.data[0],
                                    samples.pitch[0],
                                    samples.step,
                                    luma->grids[0].size,
                                    luma->grids[1].size,
                                    left,
                                    top,
                                    .row_shift = job->inputs->view.grids[1].subsampling == 1 };
    for (int i = 0; i < CUNNY_CHROMA_PLANES; i++)
        out->data[i] -= top * out->pitch[i] + left * out->step;
}

static int run_step(void *opaque, const SharpfinDevice *device, const SharpfinBinding *binding,
                    const SharpfinStep *step)
{
    CunnyUpscaler *u = opaque;
    const SharpfinJob *job = step->jobs;
    const int is_chroma = job->outputs->name == 'U';
    CunnyRunner *runner = is_chroma ? &u->chromas[siting_of(&binding->steps->request.src)] : &u->main;
    CunnyDoubling doubling = {
        .index = step->doubling,
        .width = ff_sharpfin_view_count(&job->inputs->view, 0),
        .height = ff_sharpfin_view_count(&job->inputs->view, 1),
        .strength = u->strength,
        .max_scratch = CUNNY_MAX_SCRATCH,
    };

    if (runner->model.is_onnx)
        return run_graph(u, device, binding, step);
    for (int i = 0; i < runner->model.planes; i++) {
        set_samples(&doubling.source, i, binding, &job->inputs[i].view, step->peaks[0]);
        set_samples(&doubling.destination, i, binding, &job->outputs[i], step->peaks[1]);
    }
    if (is_chroma)
        set_guide(&doubling, binding, job);
    return ff_cunny_double(&runner->doubler, device, &runner->model, &doubling);
}

SharpfinNetwork ff_cunny_network(CunnyUpscaler *u)
{
    return (SharpfinNetwork){ run_step, u };
}
