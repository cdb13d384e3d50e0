/*
 * Runs an ONNX model with so little scratch memory that the frame is divided along both axes, and compares
 * the result with the float64 reference. The filter's own limit only divides frames too large to emulate.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "libavutil/avassert.h"
#include "libavutil/lfg.h"

#include "libavfilter/cunny/gpu/executor.h"
#include "tests/harness/accuracy.h"
#include "tests/harness/device.h"
#include "tests/reference/network.h"

constexpr int WIDTH = 135;
constexpr int HEIGHT = 131;

/* 8-bit planes, one after another. Their pitch is even, as the output kernel requires. */
static CunnyPicture describe_picture(uint64_t data, int component_count, int scale)
{
    const int pitch = FFALIGN(scale * WIDTH, 2);
    CunnyPicture picture = { .component_count = component_count,
                             .bytes = 1,
                             .size = { scale * WIDTH, scale * HEIGHT } };

    for (int i = 0; i < component_count; i++)
        picture.components[i] =
            (CunnyComponent){ data + i * pitch * scale * HEIGHT, pitch, 1, 255, .gain = 1 / 255.0f };
    return picture;
}

/* The byte of a picture at address 0 that holds an element of the reference's [row][column][channel]. */
static size_t locate_element(const CunnyPicture *picture, int index)
{
    const CunnyComponent *component = &picture->components[index % picture->component_count];
    const int pixel = index / picture->component_count;

    return component->data + pixel / picture->size[0] * component->pitch + pixel % picture->size[0];
}

static void run_in_regions(const CunnyModel *model, const uint8_t *input, uint8_t *output, size_t size)
{
    SharpfinDevice device = {};
    SharpfinScratch source = {}, destination = {};
    CunnyExecutor executor = {};
    CunnyProgram program;
    CunnyRegions whole = {};

    av_assert0(ff_sharpfin_device_init(&device, NULL, shared_device()) >= 0);
    av_assert0(ff_sharpfin_device_enter(&device) >= 0);
    av_assert0(ff_sharpfin_scratch_upload(&device, &source, input, size) >= 0);
    av_assert0(ff_sharpfin_scratch_reserve(&device, &destination, size) >= 0);
    av_assert0(ff_cunny_program_build(&program, &model->graph, sharpfin_has_tensor_cores(&device.card)) >= 0);
    av_assert0(ff_cunny_regions_plan(&whole, &program, (int[]){ WIDTH, HEIGHT }, &device.card, SIZE_MAX) >=
               0);

    const CunnyPass pass = {
        .input = describe_picture(source.data, model->planes, 1),
        .output = describe_picture(destination.data, model->planes, model->graph.scale),
        .strength = 1,
        .resampling = &(SharpfinResampling){},
        .max_scratch = whole.scratch_size * 2 / 5,
    };
    av_assert0(ff_cunny_executor_run(&executor, &device, &model->graph, &pass) >= 0);
    av_assert0(executor.regions->counts[0] > 1 && executor.regions->counts[1] > 1);
    av_assert0(executor.scratch.size <= pass.max_scratch);
    av_assert0(ff_sharpfin_scratch_download(&device, &destination, output, size) >= 0);

    ff_cunny_regions_free(&whole);
    ff_cunny_program_free(&program);
    ff_cunny_executor_free(&executor, &device);
    ff_sharpfin_scratch_free(&device, &source);
    ff_sharpfin_scratch_free(&device, &destination);
    av_assert0(ff_sharpfin_device_leave(&device, 0) >= 0);
    ff_sharpfin_device_uninit(&device);
    shared_device_close();
}

int main(int argc, char **argv)
{
    constexpr int MAX_SAMPLES = CUNNY_MAX_PLANES * CUNNY_MAX_SCALE * CUNNY_MAX_SCALE * (WIDTH + 1) * HEIGHT;
    static uint8_t input[MAX_SAMPLES], output[MAX_SAMPLES];
    static double values[CUNNY_MAX_PLANES * WIDTH * HEIGHT];
    static CunnyModel model;
    double worst = 0;
    AVLFG random;

    if (argc != 2 || ff_cunny_model_load(&model, argv[1], NULL) < 0) {
        fputs("usage: compare_regions ONNX_FILE\n", stderr);
        return 2;
    }

    const int scale = model.graph.scale, count = model.planes * WIDTH * HEIGHT;
    const CunnyPicture input_layout = describe_picture(0, model.planes, 1),
                       output_layout = describe_picture(0, model.planes, scale);
    av_lfg_init(&random, 1);
    for (int i = 0; i < count; i++)
        values[i] = (input[locate_element(&input_layout, i)] = (uint8_t)av_lfg_get(&random)) / 255.0;
    run_in_regions(&model, input, output, MAX_SAMPLES);

    double *expected = reference_run_model(&model, values, WIDTH, HEIGHT, 1);
    for (int i = 0; i < scale * scale * count; i++)
        worst = fmax(worst, fabs(output[locate_element(&output_layout, i)] - 255 * expected[i]));
    printf("worst error %.2f\n", worst);
    free(expected);
    ff_cunny_model_free(&model);
    return worst > accuracy_bound(PATH_NETWORK, 8, 0).worst;
}
