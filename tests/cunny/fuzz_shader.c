/*
 * A libFuzzer target: any shader or ONNX file gives a network that can be packed and planned, or one error
 * line. SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>

#include "libavutil/avassert.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/launches.h"
#include "libavfilter/cunny/gpu/pack.h"
#include "libavfilter/cunny/onnx/onnx.h"

static int lines_logged;

static void count_line(void *context, int level, const char *format, va_list arguments)
{
    char line[1024];

    vsnprintf(line, sizeof(line), format, arguments);
    for (const char *c = line; *c; c++)
        lines_logged += *c == '\n';
}

static void use_model(const CunnyModel *model, int target)
{
    const SharpfinCard card = { 4, 96 << 10, 48 << 10, target };
    uint32_t *words = malloc(ff_cunny_packed_offset(model, &card, model->nb_layers));
    CunnyPlan plan;

    av_assert0(words && model->nb_layers >= 2 && model->planes >= 1 && model->planes <= 3);
    for (int i = 1; i < model->nb_layers; i++)
        av_assert0(model->layers[i].inputs == model->layers[i - 1].outputs);
    ff_cunny_pack(words, model, &card);
    av_assert0(ff_cunny_plan(&plan, model, 640, 360, &card, CUNNY_MAX_SCRATCH) == 0);
    ff_cunny_plan_free(&plan);
    free(words);
}

static void use_graph(const CunnyGraph *graph, int target)
{
    const SharpfinCard card = { 4, 96 << 10, 64 << 10, target };
    const CunnyPass pass = { .output.component_count = 1, .resampling = &(SharpfinResampling){} };
    CunnyRegions regions = {};
    CunnyProgram program;

    av_assert0(ff_cunny_program_build(&program, graph, target > 52) == 0);
    av_free(ff_cunny_program_pack(&program));
    if (ff_cunny_regions_plan(&regions, &program, (int[]){ 641, 361 }, &card, CUNNY_MAX_SCRATCH) == 0) {
        const CunnyBinding binding = { &program, &regions, &pass, &card };

        av_assert0(regions.scratch_size <= CUNNY_MAX_SCRATCH);
        for (int i = 0; i < program.operation_count; i += program.operations[i].stage_count) {
            CunnyGraphArgs args;
            const SharpfinLaunch launch = ff_cunny_lower_launch(&args, &binding, &program.operations[i]);

            av_assert0(launch.grid[0] > 0 && launch.grid[1] > 0 &&
                       launch.shared_bytes <= card.max_shared_bytes);
        }
    }
    ff_cunny_regions_free(&regions);
    ff_cunny_program_free(&program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const bool is_onnx = ff_cunny_onnx_probe(data, size);
    CunnyModel model = {};
    bool is_rejected;

    lines_logged = 0;
    av_log_set_callback(count_line);
    is_rejected = (is_onnx ? ff_cunny_onnx_read(&model.graph, data, size, "input", NULL)
                           : ff_cunny_model_read(&model, data, size, "input", NULL)) < 0;
    av_assert0(lines_logged == is_rejected && !model.graph.node_count == is_rejected);
    if (!is_rejected && is_onnx)
        use_graph(&model.graph, size % 2 ? 52 : 80);
    else if (!is_rejected)
        use_model(&model, size % 2 ? 52 : 80);
    ff_cunny_model_free(&model);
    return 0;
}
