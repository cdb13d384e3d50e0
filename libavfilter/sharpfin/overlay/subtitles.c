/*
 * Draws the bitmaps of libass on CUDA frames, and gives their colors on HDR frames.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config.h"

#include "libavfilter/sharpfin/overlay/subtitles.h"

#if CONFIG_LIBASS

#include <string.h>

#include <ass/ass.h>

#include "libavutil/csp.h"
#include "libavutil/imgutils.h"
#include "libavutil/mem.h"

#include "libavfilter/colorspace.h"
#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/filter/tags.h"
#include "libavfilter/sharpfin/overlay/blend.h"

struct SharpfinSubtitles {
    SharpfinDevice device;
    SharpfinTransfers transfers; ///< uploaded holds the masks, and after them their bitmaps
    SharpfinLayer layer;
    SharpfinPicture video; ///< that layer was drawn for; all zeros if it is not valid
    int x, y;              ///< of layer
};

/** On SDR frames the matrix and range are the script's, as in draw. HDR has no such convention. */
static SharpfinPicture describe_frame(const FFDrawContext *draw, const AVFrame *frame)
{
    const bool is_hdr = ff_sharpfin_is_hdr(frame->color_trc);
    const SharpfinSource source = {
        .tags = is_hdr ? (SharpfinTags){ frame->color_range, frame->colorspace }
                       : (SharpfinTags){ draw->range, draw->csp },
        .is_hdr = is_hdr,
    };
    SharpfinPicture picture = {
        .format = draw->format,
        .rect = { 0, 0, frame->width, frame->height },
        .primaries = !is_hdr                                           ? AVCOL_PRI_BT709
                     : frame->color_primaries == AVCOL_PRI_UNSPECIFIED ? AVCOL_PRI_BT2020
                                                                       : frame->color_primaries,
        .transfer = is_hdr ? frame->color_trc : AVCOL_TRC_BT709,
        .premultiplied = true, // ff_blend_mask() does not weight by the frame's alpha
    };

    ff_sharpfin_describe_source(&picture, &source, frame->chroma_location);
    if (!is_hdr)
        picture.range = draw->range;
    return picture;
}

static void get_signals(double signals[3], const uint8_t rgb[3], const SharpfinPicture *picture,
                        const FFDrawContext *draw)
{
    const AVLumaCoefficients *luma = av_csp_luma_coeffs_from_avcsp(picture->matrix);
    double encoded[3], matrix[3][3];

    ff_sharpfin_color_in(encoded, rgb, picture);
    if (luma)
        ff_fill_rgb2yuv_table(luma, matrix);
    if (ff_sharpfin_is_rgb(picture->format))
        memcpy(signals, encoded, sizeof(encoded));
    else
        ff_matrix_mul_3x3_vec(signals, encoded, luma ? matrix : draw->rgb2yuv);
}

void ff_sharpfin_get_subtitle_color(FFDrawContext *draw, FFDrawColor *color, const uint8_t rgba[4],
                                    const AVFrame *frame)
{
    double signals[3];

    ff_draw_color(draw, color, rgba);
    if (!ff_sharpfin_is_hdr(frame->color_trc))
        return;

    const SharpfinPicture picture = describe_frame(draw, frame);
    get_signals(signals, rgba, &picture, draw);
    for (int i = 0; i < (draw->desc->nb_components > 2 ? 3 : 1); i++) {
        const AVComponentDescriptor *component = &draw->desc->comp[i];
        const SharpfinLevels levels = ff_sharpfin_get_component_levels(&picture, i);
        const int value =
            av_clip_uintp2((int)lrint(levels.zero + levels.span * signals[i]), component->depth);

        if (component->depth > 8)
            color->comp[component->plane].u16[component->offset / 2] = value << component->shift;
        else
            color->comp[component->plane].u8[component->offset] = value;
    }
}

static SharpfinArea get_image_area(const ASS_Image *image, int origin_x, int origin_y)
{
    return (SharpfinArea){ image->dst_x - origin_x, image->dst_y - origin_y,
                           image->dst_x - origin_x + image->w, image->dst_y - origin_y + image->h };
}

static void write_masks(uint8_t *buffer, int nb_masks, const SharpfinSubtitles *s, const FFDrawContext *draw,
                        const ASS_Image *image)
{
    size_t offset = nb_masks * sizeof(SharpfinMask);

    for (uint8_t *next = buffer; image; image = image->next, next += sizeof(SharpfinMask)) {
        const uint8_t rgb[3] = { image->color >> 24, image->color >> 16, image->color >> 8 };
        SharpfinMask mask = { get_image_area(image, s->x, s->y), .offset = offset };
        double signals[3];

        get_signals(signals, rgb, &s->video, draw);
        for (int i = 0; i < 3; i++)
            mask.color[i] = (float)signals[i];
        mask.color[SHARPFIN_ALPHA] = (float)(~image->color & 0xff) / 255; // libass stores transparency
        memcpy(next, &mask, sizeof(mask));
        if (image->w > 0 && image->h > 0)
            av_image_copy_plane(buffer + offset, image->w, image->bitmap, image->stride, image->w, image->h);
        offset += (size_t)image->w * image->h;
    }
}

/** Uploads the images, and draws them into a layer that covers them and their chroma taps. */
static int draw_layer(SharpfinSubtitles *s, const FFDrawContext *draw, const ASS_Image *images)
{
    SharpfinArea bounds = { INT_MAX, INT_MAX, 0, 0 };
    SharpfinPicture picture = s->video;
    size_t size = 0;
    int nb_masks = 0, ret;
    uint8_t *buffer;

    for (const ASS_Image *image = images; image; image = image->next, nb_masks++) {
        const SharpfinArea area = get_image_area(image, 0, 0);

        size += sizeof(SharpfinMask) + (size_t)image->w * image->h;
        if (image->w > 0 && image->h > 0)
            bounds = (SharpfinArea){ FFMIN(bounds.left, area.left), FFMIN(bounds.top, area.top),
                                     FFMAX(bounds.right, area.right), FFMAX(bounds.bottom, area.bottom) };
    }
    s->x = FFMAX(bounds.left - 2, 0);
    s->y = FFMAX(bounds.top - 2, 0);
    picture.format = ff_sharpfin_get_layer_format(picture.format);
    picture.rect.w = FFMIN(bounds.right + 2, picture.rect.w) - s->x;
    picture.rect.h = FFMIN(bounds.bottom + 2, picture.rect.h) - s->y;
    s->layer.visible.w = 0;
    if (picture.rect.w <= 0 || picture.rect.h <= 0)
        return 0;

    if ((ret = ff_sharpfin_get_staging_buffer(&s->transfers, &s->device, size, &buffer)) < 0)
        return ret;
    write_masks(buffer, nb_masks, s, draw, images);
    if ((ret = ff_sharpfin_upload_staging_buffer(&s->transfers, &s->device, size)) < 0 ||
        (ret = ff_sharpfin_allocate_layer(&s->layer, &s->device, &picture)) < 0)
        return ret;
    return ff_sharpfin_draw_masks(&s->layer, &s->device, s->transfers.uploaded.data, nb_masks);
}

static int draw_on_device(SharpfinSubtitles *s, const FFDrawContext *draw, AVFrame *frame,
                          const ASS_Image *images, bool has_changed)
{
    SharpfinBlend blend = { describe_frame(draw, frame), ff_sharpfin_get_addresses(frame), .opacity = 1,
                            .keeps_alpha = !(draw->flags & FF_DRAW_PROCESS_ALPHA) };

    if (has_changed || memcmp(&s->video, &blend.video, sizeof(s->video))) {
        s->video = blend.video;

        const int ret = draw_layer(s, draw, images);
        if (ret < 0) {
            s->video = (SharpfinPicture){};
            return ret;
        }
    }
    blend.x = s->x;
    blend.y = s->y;
    return ff_sharpfin_layer_is_visible(&s->layer, &blend)
               ? ff_sharpfin_blend_layer(&s->layer, &s->device, &blend)
               : 0;
}

int ff_sharpfin_draw_subtitles(SharpfinSubtitles **subtitles, AVFilterContext *ctx, const FFDrawContext *draw,
                               AVFrame *frame, const ASS_Image *images, int has_changed)
{
    const AVHWFramesContext *frames = (const AVHWFramesContext *)frame->hw_frames_ctx->data;
    SharpfinSubtitles *s = *subtitles ? *subtitles : av_mallocz(sizeof(*s));
    int ret;

    if (!(*subtitles = s))
        return AVERROR(ENOMEM);
    if (!s->device.ref && (ret = ff_sharpfin_device_init(&s->device, ctx, frames->device_ref)) < 0)
        return ret;
    if (frames->sw_format != draw->format || frames->device_ctx->hwctx != s->device.hwctx) {
        av_log(ctx, AV_LOG_ERROR, "The format or device of the CUDA frames changed. Rebuild the graph.\n");
        return AVERROR(EINVAL);
    }
    if (!ff_sharpfin_is_native(draw->format)) {
        av_log(ctx, AV_LOG_ERROR, "CUDA frames of format %s are not supported. Insert sharpfin_cuda.\n",
               av_get_pix_fmt_name(draw->format));
        return AVERROR(ENOSYS);
    }
    if ((ret = ff_sharpfin_device_enter(&s->device)) < 0)
        return ret;
    return ff_sharpfin_device_leave(&s->device, draw_on_device(s, draw, frame, images, has_changed));
}

void ff_sharpfin_subtitles_free(SharpfinSubtitles **subtitles)
{
    SharpfinSubtitles *s = *subtitles;

    if (s && s->device.ref) {
        const bool entered = ff_sharpfin_device_enter(&s->device) >= 0;

        ff_sharpfin_transfers_free(&s->transfers, &s->device);
        ff_sharpfin_layer_free(&s->layer, &s->device);
        if (entered)
            ff_sharpfin_device_leave(&s->device, 0);
        ff_sharpfin_device_uninit(&s->device);
    }
    av_freep(subtitles);
}

#endif /* CONFIG_LIBASS */
