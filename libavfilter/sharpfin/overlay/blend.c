/*
 * Layers in device memory, and the launches that fill them and blend them into a video frame.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/overlay/blend.h"

SHARPFIN_DEFINE_PTX(sharpfin_blend);
SHARPFIN_DEFINE_PTX(sharpfin_layer);

enum AVPixelFormat ff_sharpfin_get_layer_format(enum AVPixelFormat video_format)
{
    return ff_sharpfin_is_rgb(video_format) ? AV_PIX_FMT_GBRAP16 : AV_PIX_FMT_YUVA444P16;
}

static SharpfinSurface get_surface(const SharpfinPicture *picture, const SharpfinAddresses *planes)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(picture->format);
    const int depth = desc->comp[0].depth;
    SharpfinSurface surface = { .bytes = depth > 8 ? 2 : 1,
                                .shift = desc->comp[0].shift,
                                .max_value = (float)((1 << depth) - 1) };

    for (int i = 0; i < desc->nb_components; i++) {
        const AVComponentDescriptor *component = &desc->comp[i];
        const SharpfinLevels levels = ff_sharpfin_get_component_levels(picture, i);

        surface.components[i] = (SharpfinComponent){ planes->data[component->plane] + component->offset,
                                                     planes->pitch[component->plane], component->step,
                                                     (float)levels.zero, (float)levels.span };
    }
    return surface;
}

static int launch_on_area(const SharpfinDevice *device, SharpfinProgram *program, const SharpfinPtx *ptx,
                          const char *entry, SharpfinArea area, void *args)
{
    const int nb_quads =
        sharpfin_div_up(area.right - area.left, 2) * sharpfin_div_up(area.bottom - area.top, 2);
    const SharpfinLaunch launch = { { sharpfin_div_up(nb_quads, SHARPFIN_OVERLAY_THREADS), 1, 1 },
                                    SHARPFIN_OVERLAY_THREADS };
    const int ret = ff_sharpfin_program_load(device, program, ptx, entry, 0);

    return ret < 0 ? ret : ff_sharpfin_launch(device, program, &launch, args);
}

int ff_sharpfin_allocate_layer(SharpfinLayer *layer, const SharpfinDevice *device,
                               const SharpfinPicture *picture)
{
    layer->picture = *picture;
    layer->visible = picture->rect;
    return ff_sharpfin_reserve_picture(device, &layer->memory, &layer->planes, picture->format,
                                       picture->rect.w, picture->rect.h);
}

static int launch_on_layer(const SharpfinLayer *layer, const SharpfinDevice *device, SharpfinProgram *program,
                           const char *entry, uint64_t masks, int nb_masks)
{
    SharpfinLayerArgs args = { get_surface(&layer->picture, &layer->planes), layer->picture.rect.w,
                               layer->picture.rect.h, masks, nb_masks };

    return launch_on_area(device, program, &sharpfin_layer_ptx, entry,
                          (SharpfinArea){ 0, 0, args.width, args.height }, &args);
}

int ff_sharpfin_draw_masks(SharpfinLayer *layer, const SharpfinDevice *device, uint64_t masks, int nb_masks)
{
    return launch_on_layer(layer, device, &layer->draw_masks, "sharpfin_draw_masks", masks, nb_masks);
}

int ff_sharpfin_unpremultiply_layer(SharpfinLayer *layer, const SharpfinDevice *device)
{
    layer->picture.premultiplied = false;
    return launch_on_layer(layer, device, &layer->unpremultiply, "sharpfin_unpremultiply", 0, 0);
}

/** The whole 2x2 blocks of the video that the layer's visible pixels reach, with their chroma taps. */
static SharpfinArea get_blend_area(const SharpfinLayer *layer, const SharpfinBlend *blend)
{
    const SharpfinRect visible = layer->visible, whole = layer->picture.rect;

    return (SharpfinArea){
        FFMAX(blend->x + FFMAX(visible.x - 1, 0), 0) & ~1,
        FFMAX(blend->y + FFMAX(visible.y - 1, 0), 0) & ~1,
        FFMIN(FFALIGN(blend->x + FFMIN(visible.x + visible.w + 1, whole.w), 2), blend->video.rect.w),
        FFMIN(FFALIGN(blend->y + FFMIN(visible.y + visible.h + 1, whole.h), 2), blend->video.rect.h),
    };
}

bool ff_sharpfin_layer_is_visible(const SharpfinLayer *layer, const SharpfinBlend *blend)
{
    const SharpfinArea area = get_blend_area(layer, blend);

    return layer->visible.w > 0 && blend->opacity > 0 && area.left < area.right && area.top < area.bottom &&
           blend->x < blend->video.rect.w && blend->y < blend->video.rect.h;
}

/** Each pixel's weight is its overlap with a box of two pixels, centered on the chroma sample. */
static SharpfinChromaTaps get_chroma_taps(const SharpfinPicture *video, int axis)
{
    int position[2] = {}; // in 256ths of a pixel

    av_chroma_location_enum_to_pos(&position[0], &position[1], video->siting);
    if (ff_sharpfin_subsampling(video->format, 1, axis) == 1)
        return (SharpfinChromaTaps){ 0, 0, 0, { 1 } };
    if (position[axis] != 128)
        return (SharpfinChromaTaps){
            1, position[axis] / 256 - 1, position[axis] / 256 + 1, { 0.25f, 0.5f, 0.25f }
        };
    return axis ? (SharpfinChromaTaps){ 1, 0, 1, { 0.5f, 0.5f } }
                : (SharpfinChromaTaps){ 1, -1, 1, { 0, 0.5f, 0.5f } };
}

int ff_sharpfin_blend_layer(SharpfinLayer *layer, const SharpfinDevice *device, const SharpfinBlend *blend)
{
    const SharpfinPicture *picture = &layer->picture, *video = &blend->video;
    SharpfinBlendArgs args = {
        .video = get_surface(video, &blend->planes),
        .layer = get_surface(picture, &layer->planes),
        .layer_area = { blend->x, blend->y, blend->x + picture->rect.w, blend->y + picture->rect.h },
        .area = get_blend_area(layer, blend),
        .taps = { get_chroma_taps(video, 0), get_chroma_taps(video, 1) },
        .opacity = blend->opacity,
        .is_layer_subsampled = ff_sharpfin_subsampling(picture->format, 1, 0) > 1,
        .is_layer_premultiplied = picture->premultiplied,
        .is_video_straight =
            ff_sharpfin_has_alpha(video->format) && !video->premultiplied && !blend->keeps_alpha,
    };

    if (blend->keeps_alpha)
        args.video.components[SHARPFIN_ALPHA].data = 0;
    for (int i = 0; i < 3; i++)
        args.gains[i] = args.video.components[i].span / args.layer.components[i].span;
    return launch_on_area(device, &layer->blend, &sharpfin_blend_ptx, "sharpfin_blend", args.area, &args);
}

void ff_sharpfin_layer_free(SharpfinLayer *layer, const SharpfinDevice *device)
{
    ff_sharpfin_scratch_free(device, &layer->memory);
    ff_sharpfin_program_free(device, &layer->blend);
    ff_sharpfin_program_free(device, &layer->draw_masks);
    ff_sharpfin_program_free(device, &layer->unpremultiply);
}
