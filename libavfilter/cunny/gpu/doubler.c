/*
 * Runs a network on the device.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavutil/error.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/gpu/doubler.h"
#include "libavfilter/cunny/gpu/pack.h"

#define DEFINE_PTX(module, ...)         \
    SHARPFIN_DEFINE_PTX(module##_luma); \
    SHARPFIN_DEFINE_PTX(module##_rgb);
#define PTX_ADDRESS(module, ...) { &module##_luma_ptx, &module##_rgb_ptx },
CUNNY_MODULES(DEFINE_PTX)
SHARPFIN_DEFINE_PTX(cunny_chroma);

static int load_kernel(CunnyDoubler *d, const SharpfinDevice *device, const CunnyModel *model)
{
    static const SharpfinPtx *const modules[][2] = { CUNNY_MODULES(PTX_ADDRESS) };
    const SharpfinPtx *ptx = model->planes == CUNNY_CHROMA_PLANES
                                 ? &cunny_chroma_ptx
                                 : modules[ff_cunny_module_index(model)][model->planes > 1];

    return ff_sharpfin_program_load(device, &d->program, ptx, "cunny_network", device->card.max_shared_bytes);
}

static int upload_weights(CunnyDoubler *d, const SharpfinDevice *device, const CunnyModel *model)
{
    const size_t size = ff_cunny_packed_offset(model, &device->card, model->nb_layers);
    uint32_t *words = av_malloc(size);
    int ret;

    if (!words)
        return AVERROR(ENOMEM);
    ff_cunny_pack(words, model, &device->card);
    ret = ff_sharpfin_scratch_upload(device, &d->weights, words, size);
    av_free(words);
    if (ret < 0)
        ff_sharpfin_scratch_free(device, &d->weights);
    return ret;
}

static int make_plan(CunnyPlan *plan, const SharpfinDevice *device, const CunnyModel *model,
                     const CunnyDoubling *doubling)
{
    int ret;

    ff_cunny_plan_free(plan);
    if ((ret = ff_cunny_plan(plan, model, doubling->width, doubling->height, &device->card,
                             doubling->max_scratch)) < 0)
        return ret;
    av_log(device->log_ctx, AV_LOG_VERBOSE,
           "Network run as %dx%d, on %dx%d samples: launches %d, blocks %dx%d, warps %d, scratch %zu KiB.\n",
           model->nb_layers - 2, 8 * ff_cunny_shape(model)->octets, doubling->width, doubling->height,
           plan->nb_launches, plan->launches->size.grid[0], plan->launches->size.grid[1],
           plan->launches->size.threads / 32, plan->nb_buffers * plan->buffer_size >> 10);
    return 0;
}

/* Does nothing in steady state. */
static int prepare(CunnyDoubler *d, const SharpfinDevice *device, const CunnyModel *model,
                   const CunnyDoubling *doubling)
{
    CunnyPlan *plan = &d->plans[doubling->index];
    int ret = 0;

    if (!d->program.module)
        ret = load_kernel(d, device, model);
    if (ret >= 0 && !d->weights.data)
        ret = upload_weights(d, device, model);
    if (ret >= 0 && (!plan->launches || plan->launches->params.width != doubling->width ||
                     plan->launches->params.height != doubling->height))
        ret = make_plan(plan, device, model, doubling);
    if (ret >= 0)
        ret = ff_sharpfin_scratch_reserve(device, &d->features, plan->nb_buffers * plan->buffer_size);
    return ret;
}

int ff_cunny_double(CunnyDoubler *d, const SharpfinDevice *device, const CunnyModel *model,
                    const CunnyDoubling *doubling)
{
    const CunnyPlan *plan = &d->plans[doubling->index];
    int ret = prepare(d, device, model, doubling);

    for (int i = 0; i < plan->nb_launches && ret >= 0; i++) {
        const CunnyLaunch *launch = &plan->launches[i];
        CunnyParams params = launch->params;

        params.source = doubling->source;
        params.destination = doubling->destination;
        params.guide = doubling->guide;
        params.strength = doubling->strength;
        params.features_in.data =
            launch->reads < 0 ? 0 : d->features.data + launch->reads * plan->buffer_size;
        params.features_out.data =
            launch->writes < 0 ? 0 : d->features.data + launch->writes * plan->buffer_size;
        params.first_weights = d->weights.data;
        params.hidden_weights =
            d->weights.data + ff_cunny_packed_offset(model, &device->card, 1 + launch->first_hidden);
        params.last_weights =
            d->weights.data + ff_cunny_packed_offset(model, &device->card, model->nb_layers - 1);
        ret = ff_sharpfin_launch(device, &d->program, &launch->size, &params);
    }
    return ret;
}

void ff_cunny_doubler_free(CunnyDoubler *d, const SharpfinDevice *device)
{
    for (int i = 0; i < SHARPFIN_MAX_DOUBLINGS; i++)
        ff_cunny_plan_free(&d->plans[i]);
    ff_sharpfin_scratch_free(device, &d->features);
    ff_sharpfin_scratch_free(device, &d->weights);
    ff_sharpfin_program_free(device, &d->program);
}
