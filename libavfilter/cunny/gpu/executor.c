/*
 * Runs a network graph on the device.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavutil/error.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/executor.h"

SHARPFIN_DEFINE_PTX(cunny_input);
SHARPFIN_DEFINE_PTX(cunny_output);
SHARPFIN_DEFINE_PTX(cunny_map);
SHARPFIN_DEFINE_PTX(cunny_layer);
SHARPFIN_DEFINE_PTX(cunny_chain_1);
SHARPFIN_DEFINE_PTX(cunny_chain_2);
SHARPFIN_DEFINE_PTX(cunny_chain_3);
SHARPFIN_DEFINE_PTX(cunny_chain_4);

static int get_module_index(const CunnyOperation *op)
{
    return op->kernel + (op->kernel == CUNNY_KERNEL_CHAIN ? op->group_count - 1 : 0);
}

static int load_kernel(CunnyExecutor *e, const SharpfinDevice *device, const CunnyOperation *op)
{
    static const char *const entries[] = { "cunny_input", "cunny_output", "cunny_map", "cunny_layer",
                                           "cunny_chain" };
    static const SharpfinPtx *const modules[] = { &cunny_input_ptx,   &cunny_output_ptx,  &cunny_map_ptx,
                                                  &cunny_layer_ptx,   &cunny_chain_1_ptx, &cunny_chain_2_ptx,
                                                  &cunny_chain_3_ptx, &cunny_chain_4_ptx };
    const int index = get_module_index(op);

    if (e->kernels[index].module)
        return 0;
    return ff_sharpfin_program_load(device, &e->kernels[index], modules[index], entries[op->kernel],
                                    op->kernel == CUNNY_KERNEL_CHAIN ? device->card.max_shared_bytes : 0);
}

static int load_program(CunnyExecutor *e, const SharpfinDevice *device, const CunnyGraph *graph)
{
    uint8_t *packed;
    int ret;

    ff_cunny_program_free(&e->program);
    ret = ff_cunny_program_build(&e->program, graph, sharpfin_has_tensor_cores(&device->card));
    for (int i = 0; i < e->program.operation_count && ret >= 0; i++)
        ret = load_kernel(e, device, &e->program.operations[i]);
    if (ret < 0)
        return ret;
    if (!(packed = ff_cunny_program_pack(&e->program)))
        return AVERROR(ENOMEM);
    if ((ret = ff_sharpfin_scratch_upload(device, &e->weights, packed, e->program.packed_size)) < 0)
        ff_sharpfin_scratch_free(device, &e->weights);
    av_free(packed);
    return ret;
}

static int plan_regions(CunnyRegions *regions, const CunnyProgram *program, const SharpfinDevice *device,
                        const CunnyPass *pass)
{
    const int *size = pass->input.size;
    const int ret = ff_cunny_regions_plan(regions, program, size, &device->card, pass->max_scratch);
    int launch_count = 0;

    if (ret == AVERROR(EINVAL))
        av_log(device->log_ctx, AV_LOG_ERROR, "The model's tensor sizes do not match for a %dx%d input.\n",
               size[0], size[1]);
    if (ret == AVERROR(ERANGE))
        av_log(device->log_ctx, AV_LOG_ERROR,
               "The model's tensors exceed %zu MiB of scratch memory for a %dx%d input.\n",
               pass->max_scratch >> 20, size[0], size[1]);
    if (ret < 0) {
        ff_cunny_regions_free(regions);
        return ret;
    }
    for (int i = 0; i < program->operation_count; i++)
        launch_count += !!program->operations[i].stage_count;
    av_log(device->log_ctx, AV_LOG_VERBOSE,
           "Network on %dx%d pixels: regions %dx%d, launches per region %d, scratch %zu KiB.\n", size[0],
           size[1], regions->counts[0], regions->counts[1], launch_count, regions->scratch_size >> 10);
    return 0;
}

/* Waits for the stream, so it is not for steady state. */
static int check_overflow(CunnyExecutor *e, const SharpfinDevice *device)
{
    uint32_t flag = 0;
    const int ret = ff_sharpfin_scratch_download(device, &e->weights, &flag, sizeof(flag));

    if (flag && !e->has_logged_overflow)
        av_log(device->log_ctx, AV_LOG_WARNING,
               "The model's activations overflowed FP16. The affected pixels were resized without the "
               "network.\n");
    e->has_logged_overflow |= !!flag;
    e->has_checked_overflow = true;
    return ret;
}

int ff_cunny_executor_run(CunnyExecutor *e, const SharpfinDevice *device, const CunnyGraph *graph,
                          const CunnyPass *pass)
{
    const CunnyProgram *program = &e->program;
    CunnyRegions *regions = &e->regions[pass->index];
    int ret = e->weights.data ? 0 : load_program(e, device, graph);

    if (ret >= 0 && memcmp(regions->frame_size, pass->input.size, sizeof(regions->frame_size)))
        ret = plan_regions(regions, program, device, pass);
    if (ret >= 0)
        ret = ff_sharpfin_scratch_reserve(device, &e->scratch, regions->scratch_size);

    const CunnyBinding binding = { program, regions, pass, &device->card, e->weights.data, e->scratch.data };
    for (int region = 0; region < regions->counts[0] * regions->counts[1] && ret >= 0; region++) {
        ff_cunny_regions_select(regions, program, region);
        for (int i = 0; i < program->operation_count && ret >= 0; i += program->operations[i].stage_count) {
            const CunnyOperation *op = &program->operations[i];
            CunnyGraphArgs args;
            const SharpfinLaunch launch = ff_cunny_lower_launch(&args, &binding, op);

            ret = ff_sharpfin_launch(device, &e->kernels[get_module_index(op)], &launch, &args);
        }
    }
    return ret < 0 || e->has_checked_overflow ? ret : check_overflow(e, device);
}

void ff_cunny_executor_free(CunnyExecutor *e, const SharpfinDevice *device)
{
    if (e->weights.data)
        check_overflow(e, device);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(e->regions); i++)
        ff_cunny_regions_free(&e->regions[i]);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(e->kernels); i++)
        ff_sharpfin_program_free(device, &e->kernels[i]);
    ff_sharpfin_scratch_free(device, &e->weights);
    ff_sharpfin_scratch_free(device, &e->scratch);
    ff_cunny_program_free(&e->program);
    *e = (CunnyExecutor){};
}
