/*
 * Pictures as float64 planes.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/intreadwrite.h"
#include "libavutil/pixdesc.h"

Plane plane_alloc(Grid x, Grid y)
{
    Plane plane = { x, y, calloc((size_t)x.count * y.count, sizeof(double)) };

    av_assert0(plane.samples);
    return plane;
}

void plane_free(Plane *plane)
{
    free(plane->samples);
    free(plane->visibility);
    plane->samples = plane->visibility = NULL;
}

size_t plane_size(const Plane *plane)
{
    return (size_t)plane->x.count * plane->y.count;
}

void plane_set_visibility(Plane *plane, int column, int row, double visibility)
{
    if (!plane->visibility && visibility < 1) {
        plane->visibility = plane_alloc(plane->x, plane->y).samples;
        for (size_t i = 0; i < plane_size(plane); i++)
            plane->visibility[i] = 1;
    }
    if (plane->visibility)
        plane->visibility[(size_t)row * plane->x.count + column] = visibility;
}

void grid_covered(Grid grid, Grid luma, int i, int interlaced, int pair[2])
{
    int first = 2 * i - luma.parity;

    if (grid.step == 1) {
        pair[0] = pair[1] = i;
        return;
    }
    if (interlaced) // rows of its own field
        first -= (i + grid.parity) & 1;
    pair[0] = first;
    pair[1] = first + 1 + interlaced;
    for (int k = 0; k < 2; k++)
        if (pair[k] < 0 || pair[k] >= luma.count)
            pair[k] = pair[!k];
    for (int k = 0; k < 2; k++)
        pair[k] = av_clip(pair[k], 0, luma.count - 1);
}

/* position is in 256ths of a luma sample, for a subsampling of two. */
static Grid subsampled_grid(int size, int log2_step, int position)
{
    return (Grid){ .count = AV_CEIL_RSHIFT(size, log2_step),
                   .origin = log2_step ? position / 256.0 : 0,
                   .step = 1 << log2_step };
}

Picture picture_describe(enum AVPixelFormat format, int width, int height, enum AVChromaLocation siting)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);
    Picture picture = { format, width, height };

    av_assert0(desc);
    picture.depth = desc->comp[0].depth;
    picture.nb_planes = desc->nb_components;
    picture.is_rgb = picture.full_range = !!(desc->flags & AV_PIX_FMT_FLAG_RGB);
    picture.matrix = picture.is_rgb                  ? AVCOL_SPC_RGB
                     : width >= 1280 || height > 576 ? AVCOL_SPC_BT709
                                                     : AVCOL_SPC_BT470BG;
    picture.primaries = AVCOL_PRI_BT709;
    picture.transfer = AVCOL_TRC_BT709;
    picture.siting = siting == AVCHROMA_LOC_UNSPECIFIED ? AVCHROMA_LOC_LEFT : siting;
    return picture;
}

Picture picture_describe_frame(const AVFrame *frame)
{
    Picture picture = picture_describe(frame->format, frame->width, frame->height, frame->chroma_location);
    const int is_hdr = frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67;

    if (!picture.is_rgb) {
        picture.full_range = frame->color_range == AVCOL_RANGE_JPEG;
        if (frame->colorspace != AVCOL_SPC_UNSPECIFIED && frame->colorspace != AVCOL_SPC_RESERVED)
            picture.matrix = frame->colorspace;
    }
    picture.tags_primaries = frame->color_primaries != AVCOL_PRI_UNSPECIFIED;
    if (picture.tags_primaries)
        picture.primaries = frame->color_primaries;
    else if (is_hdr || picture.matrix == AVCOL_SPC_BT2020_NCL)
        picture.primaries = AVCOL_PRI_BT2020;
    if (frame->color_trc != AVCOL_TRC_UNSPECIFIED)
        picture.transfer = frame->color_trc;
    picture.interlaced = !!(frame->flags & AV_FRAME_FLAG_INTERLACED);
    picture.premultiplied = frame->alpha_mode == AVALPHA_MODE_PREMULTIPLIED;
    return picture;
}

Picture *picture_alloc_like(const Picture *description)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(description->format);
    Picture *picture = malloc(sizeof(*picture));
    int chroma_x, chroma_y;

    av_assert0(picture);
    *picture = *description;
    av_chroma_location_enum_to_pos(&chroma_x, &chroma_y, picture->siting);
    for (int i = 0; i < picture->nb_planes; i++) {
        int is_chroma = i == 1 || i == 2;

        picture->planes[i] =
            plane_alloc(subsampled_grid(picture->width, is_chroma ? desc->log2_chroma_w : 0, chroma_x),
                        subsampled_grid(picture->height, is_chroma ? desc->log2_chroma_h : 0, chroma_y));
    }
    return picture;
}

Picture *picture_alloc(enum AVPixelFormat format, int width, int height, enum AVChromaLocation siting)
{
    const Picture description = picture_describe(format, width, height, siting);

    return picture_alloc_like(&description);
}

void picture_free(Picture **picture)
{
    for (int i = 0; *picture && i < (*picture)->nb_planes; i++)
        plane_free(&(*picture)->planes[i]);
    free(*picture);
    *picture = NULL;
}

Picture *picture_from_frame(const AVFrame *frame)
{
    const Picture description = picture_describe_frame(frame);
    Picture *picture = picture_alloc_like(&description);
    uint16_t *line = calloc(frame->width, sizeof(*line));

    av_assert0(line);
    for (int i = 0; i < picture->nb_planes; i++) {
        Plane *plane = &picture->planes[i];

        for (int y = 0; y < plane->y.count; y++) {
            av_read_image_line(line, (const uint8_t **)frame->data, frame->linesize,
                               av_pix_fmt_desc_get(frame->format), 0, y, i, plane->x.count, 0);
            for (int x = 0; x < plane->x.count; x++)
                SAMPLE(plane, x, y) = line[x];
        }
    }
    free(line);
    return picture;
}

void picture_clamp(Picture *picture)
{
    double top = (1 << picture->depth) - 1;

    for (int c = 0; c < picture->nb_planes; c++) {
        for (size_t i = 0; i < plane_size(&picture->planes[c]); i++) {
            double *sample = &picture->planes[c].samples[i];

            *sample = *sample < 0 ? 0 : *sample > top ? top : *sample; // keeps NAN
        }
    }
}

void picture_to_frame(const Picture *picture, AVFrame *frame)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(picture->format);

    for (int i = 0; i < picture->nb_planes; i++) {
        const AVComponentDescriptor *comp = &desc->comp[i];
        const Plane *plane = &picture->planes[i];

        for (int y = 0; y < plane->y.count; y++) {
            uint8_t *sample =
                frame->data[comp->plane] + (ptrdiff_t)y * frame->linesize[comp->plane] + comp->offset;

            for (int x = 0; x < plane->x.count; x++, sample += comp->step) {
                double value = isnan(SAMPLE(plane, x, y)) ? 0 : SAMPLE(plane, x, y);
                int code = av_clip_uintp2((int)floor(value + 0.5), comp->depth);

                if (comp->depth > 8)
                    AV_WL16(sample, code << comp->shift);
                else
                    *sample = code;
            }
        }
    }
}

int frames_equal(const AVFrame *a, const AVFrame *b)
{
    Picture *first, *second;
    int equal = 1;

    if (a->format != b->format || a->width != b->width || a->height != b->height)
        return 0;
    first = picture_from_frame(a);
    second = picture_from_frame(b);
    for (int i = 0; i < first->nb_planes; i++) {
        const Plane *plane = &first->planes[i];

        equal &= !memcmp(plane->samples, second->planes[i].samples,
                         sizeof(double) * plane->x.count * plane->y.count);
    }
    picture_free(&first);
    picture_free(&second);
    return equal;
}
