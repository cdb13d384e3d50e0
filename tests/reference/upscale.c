/*
 * What cunny_cuda should make of a whole frame, in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"

#include "tests/harness/description.h"
#include "tests/reference/alpha.h"
#include "tests/reference/network.h"
#include "tests/reference/resize.h"
#include "tests/reference/source.h"
#include "tests/reference/upscale.h"

/* Replaces the source with full-range RGB or YUV 4:4:4 at its own size, which keeps its alpha. */
static void convert(Picture **source, const ResizeOptions *options, int to_rgb)
{
    const int width = (*source)->width, height = (*source)->height;
    Job job = {
        .options = reference_options(""),
        .inside = { 0, 0, width, height },
        .output = picture_describe(to_rgb ? AV_PIX_FMT_GBRP16 : AV_PIX_FMT_YUV444P16, width, height,
                                   AVCHROMA_LOC_LEFT),
    };
    Picture *converted;

    job.options.kernel = options->kernel;
    job.output.full_range = 1;
    job.output.matrix = to_rgb ? AVCOL_SPC_RGB : (*source)->is_rgb ? AVCOL_SPC_BT470BG : (*source)->matrix;
    job.output.primaries = (*source)->primaries;
    job.output.transfer = (*source)->transfer;
    converted = reference_resize(*source, &job);
    if ((*source)->nb_planes > ALPHA) {
        Plane *alpha = &(*source)->planes[ALPHA];
        for (size_t i = 0; i < plane_size(alpha); i++)
            alpha->samples[i] *= 65535.0 / ((1 << (*source)->depth) - 1);
        FFSWAP(Plane, converted->planes[ALPHA], *alpha);
        converted->nb_planes = 4;
    }
    picture_free(source);
    *source = converted;
}

static Grid subdivide_grid(Grid grid, int scale)
{
    return (Grid){ scale * grid.count, grid.origin - grid.step * (scale - 1) / (2 * scale), grid.step / scale,
                   0 };
}

static void upscale_planes(Picture *picture, const CunnyModel *model, double strength)
{
    const Grid x = picture->planes[0].x, y = picture->planes[0].y;
    const int planes = model->planes, count = x.count * y.count * planes;
    const int scale = model->is_onnx ? model->graph.scale : 2, unit = 1 << (picture->depth - 8);
    /* A shader takes codes as they are, and an ONNX model the nominal range, with neutral chroma at 0.5. */
    const bool expands = model->is_onnx && !picture->is_rgb && !picture->full_range;
    const double span = expands ? 219 * unit : (1 << picture->depth) - 1;
    const double chroma_zero = picture->is_rgb ? 0 : 128 * unit - span / 2;
    const double zeros[3] = { expands ? 16 * unit : 0, chroma_zero, chroma_zero };
    double *in = calloc(count, sizeof(*in)), *out;

    av_assert0(in);
    for (int i = 0; i < count; i++)
        in[i] = av_clipd((picture->planes[i % planes].samples[i / planes] - zeros[i % planes]) / span, 0, 1);
    out = reference_run_model(model, in, x.count, y.count, strength);
    for (int i = 0; i < planes; i++) {
        plane_free(&picture->planes[i]);
        picture->planes[i] = plane_alloc(subdivide_grid(x, scale), subdivide_grid(y, scale));
    }
    for (int i = 0; i < scale * scale * count; i++)
        picture->planes[i % planes].samples[i / planes] = out[i] * span + zeros[i % planes];
    free(in);
    free(out);
}

/* The row or column of luma under half of a chroma sample, where the picture was cropped at an offset. */
static int luma_under(int half_sample, Grid chroma, int offset, int count)
{
    return av_clip(chroma.step == 1 ? half_sample / 2 : half_sample - offset % 2, 0, count - 1);
}

static void double_chroma(Picture *picture, const CunnyModel *model, const Job *job)
{
    const Plane *luma = picture->planes;
    const Grid x = picture->planes[1].x, y = picture->planes[1].y;
    const int left = job->crop.x % 2, top = y.step == 1 ? 0 : job->crop.y % 2;
    const double peak = (1 << picture->depth) - 1;
    double *in = calloc(plane_size(&picture->planes[1]), 6 * sizeof(*in)), *next = in, *out;

    av_assert0(in);
    for (int row = 0; row < y.count; row++)
        for (int column = 0; column < x.count; column++) {
            for (int i = 0; i < 4; i++)
                *next++ = SAMPLE(luma, luma_under(2 * column + i % 2, x, job->crop.x, luma->x.count),
                                 luma_under(2 * row + i / 2, y, job->crop.y, luma->y.count)) /
                          peak;
            for (int i = 1; i < 3; i++)
                *next++ = SAMPLE(&picture->planes[i], column, row) / peak;
        }
    out = reference_run_model(model, in, x.count, y.count, job->options.strength);
    for (int i = 0; i < 2; i++) {
        Plane *plane = &picture->planes[1 + i];

        plane_free(plane);
        *plane = plane_alloc(luma->x, y.step == 1 ? subdivide_grid(luma->y, 2) : luma->y);
        for (int row = 0; row < plane->y.count; row++)
            for (int column = 0; column < plane->x.count; column++)
                SAMPLE(plane, column, row) = out[2 * ((row + top) * 2 * x.count + column + left) + i] * peak;
    }
    free(in);
    free(out);
}

/* Leaves the model empty where chroma is left to the kernel. */
static void load_chroma_model(CunnyModel *model, const Picture *source, bool is_default, const char *text)
{
    static const char *const choices[] = { "auto", "network", "kernel" };
    AVDictionary *keys = description_parse(text);
    const char *path = description_text(keys, "chroma_model", NULL);
    const int choice = description_choice(keys, "chroma", choices, 3, 0),
              is_420 = source->planes[1].y.step == 2;
    const int is_left = source->siting == AVCHROMA_LOC_LEFT || source->siting == AVCHROMA_LOC_TOPLEFT ||
                        source->siting == AVCHROMA_LOC_BOTTOMLEFT;
    const int is_top = is_420 && source->siting == AVCHROMA_LOC_TOPLEFT;
    const int has_model =
        !is_420 || is_top || source->siting == AVCHROMA_LOC_LEFT || source->siting == AVCHROMA_LOC_CENTER;

    if (source->planes[1].x.step == 2 && has_model &&
        (choice ? choice == 1 : is_420 && (is_default || path))) {
        int ret = path ? ff_cunny_model_load(model, path, NULL) : 0;

        if (ret >= 0 && (!path || model->cosited[0] != is_left || model->cosited[1] != is_top)) {
            ff_cunny_model_free(model);
            ret = ff_cunny_chroma_model_load(model, is_left + is_top, NULL);
        }
        av_assert0(ret >= 0 && model->cosited[0] == is_left && model->cosited[1] == is_top);
    }
    av_dict_free(&keys);
}

Picture *reference_upscale_with(const CunnyModel *model, const AVFrame *in, const char *text)
{
    const Job job = reference_job(in, text, 1);
    Picture *source = reference_unturned_source(in, &job), *result;
    const bool is_yuv = strstr(text, "model_space=yuv"), is_rgb = model->planes == 3 && !is_yuv;
    const bool converts = job.passes && (is_yuv || source->is_rgb != is_rgb);
    CunnyModel chroma = { 0 };

    if (job.passes && !job.weighs)
        load_chroma_model(
            &chroma, source,
            model->is_built_in || (model->is_onnx && model->planes == 1 && model->graph.scale > 1), text);
    if (chroma.nb_layers)
        double_chroma(source, &chroma, &job);
    ff_cunny_model_free(&chroma);
    reference_turn(source, &job);
    if (converts)
        convert(&source, &job.options, is_rgb);
    for (int i = 0; i < (converts ? 3 : model->planes) && job.passes && job.weighs; i++)
        reference_bleed(source, i);
    source->is_bled = converts;
    for (int i = 0; i < job.passes; i++)
        upscale_planes(source, model, job.options.strength);
    result = reference_resize(source, &job);
    picture_free(&source);
    return result;
}

Picture *reference_upscale(const AVFrame *in, const char *options)
{
    AVDictionary *keys = description_parse(options);
    CunnyModel model;
    Picture *result;
    int ret = ff_cunny_model_load(&model, description_text(keys, "model", "balanced"), NULL);

    av_assert0(ret >= 0);
    result = reference_upscale_with(&model, in, options);
    ff_cunny_model_free(&model);
    av_dict_free(&keys);
    return result;
}
