/*
 * Seeded test frames.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"
#include "libavutil/mathematics.h"
#include "libavutil/parseutils.h"
#include "libavutil/pixdesc.h"

#include "tests/harness/description.h"
#include "tests/harness/metadata.h"
#include "tests/harness/picture.h"
#include "tests/harness/random.h"

enum Pattern {
    NOISE,
    FLAT,
    SCENE,
    PHOTO,
    BARS,
    RAMP,
    ZONEPLATE
};
static const char *const pattern_names[] = { "noise", "flat", "scene", "photo", "bars", "ramp", "zoneplate" };

#define SCENE_DISCS 6

/* Shading, hard-edged discs and grain, from 0 to 1. */
static void draw_scene(Plane *plane, AVLFG *random)
{
    double slope_x = random_fraction(random) * 0.3, slope_y = random_fraction(random) * 0.3;

    for (int y = 0; y < plane->y.count; y++)
        for (int x = 0; x < plane->x.count; x++)
            SAMPLE(plane, x, y) = 0.5 + 0.4 * sin(x * slope_x + 1) * cos(y * slope_y);

    for (int i = 0; i < SCENE_DISCS; i++) {
        double centre_x = random_fraction(random), centre_y = random_fraction(random);
        double radius = random_fraction(random) * 0.25, level = random_fraction(random);

        for (int y = 0; y < plane->y.count; y++)
            for (int x = 0; x < plane->x.count; x++)
                if (hypot((x + 0.5) / plane->x.count - centre_x, (y + 0.5) / plane->y.count - centre_y) <
                    radius)
                    SAMPLE(plane, x, y) = level;
    }

    for (int y = 0; y < plane->y.count; y++)
        for (int x = 0; x < plane->x.count; x++)
            SAMPLE(plane, x, y) = SAMPLE(plane, x, y) * 0.96 + random_fraction(random) * 0.04;
}

/* Turn a plane of a scene into one whose colours stay close to its greys. */
static void mute_colour(Picture *picture, int index)
{
    Plane *plane = &picture->planes[index];

    for (size_t i = 0; i < plane_size(plane); i++) {
        double *sample = &plane->samples[i];

        if (index == 0)
            *sample = 0.12 + 0.73 * *sample;
        else if (picture->is_rgb)
            *sample = picture->planes[0].samples[i] / 255 + 0.12 * (*sample - 0.5);
        else
            *sample = 0.5 + 0.08 * (*sample - 0.5);
    }
}

/* The brightness of a grey pattern, from 0 to 1. */
static double grey_pattern(enum Pattern pattern, const Plane *plane, int x, int y)
{
    double dx = x - (plane->x.count - 1) / 2.0, dy = y - (plane->y.count - 1) / 2.0;

    if (pattern == BARS)
        return (y < plane->y.count / 2 ? x : y) / 7 & 1;
    if (pattern == RAMP)
        return (x + 0.5) / plane->x.count;
    /* The zone plate reaches half a cycle a sample at the ends of the longer side. */
    return 0.5 + 0.5 * cos(M_PI * (dx * dx + dy * dy) / FFMAX(plane->x.count, plane->y.count));
}

static void draw_plane(Picture *picture, int index, enum Pattern pattern, double level, AVLFG *random)
{
    Plane *plane = &picture->planes[index];
    int is_chroma = !picture->is_rgb && (index == 1 || index == 2);
    int codes = 1 << picture->depth, limited = !picture->full_range && index < 3;
    double black = limited ? 16 * codes / 256.0 : 0;
    double span = limited ? (is_chroma ? 224 : 219) * codes / 256.0 : codes - 1;

    if (pattern == SCENE || pattern == PHOTO)
        draw_scene(plane, random);
    if (pattern == PHOTO && index != ALPHA)
        mute_colour(picture, index);
    for (int y = 0; y < plane->y.count; y++) {
        for (int x = 0; x < plane->x.count; x++) {
            double *sample = &SAMPLE(plane, x, y);

            if (pattern == NOISE)
                *sample = floor(random_fraction(random) * codes);
            else if (pattern == FLAT)
                *sample = level;
            else if (pattern == SCENE || pattern == PHOTO)
                *sample = black + span * *sample;
            else if (is_chroma)
                *sample = codes / 2.0;
            else
                *sample = black + span * (index == 3 ? 1 : grey_pattern(pattern, plane, x, y));
        }
    }
}

static double flat_level(const AVDictionary *keys, int component)
{
    char *text = (char *)description_text(keys, "level", "0");
    double level = strtod(text, &text);

    for (int i = 0; i < component && *text == ','; i++)
        level = strtod(text + 1, &text);
    return level;
}

static void shape_alpha(Picture *picture, const AVDictionary *keys, AVLFG *random)
{
    static const char *const names[] = { "pattern", "noise", "disc", "holes" };
    const int shape = description_choice(keys, "alpha", names, FF_ARRAY_ELEMS(names), 0);
    const double least = description_number(keys, "least_alpha", 0);
    Plane *alpha = &picture->planes[ALPHA];

    if (shape > 0)
        draw_plane(picture, ALPHA, shape == 1 ? NOISE : SCENE, 0, random);
    for (int y = 0; y < picture->height; y++) {
        for (int x = 0; x < picture->width; x++) {
            double *sample = &SAMPLE(alpha, x, y);

            if (shape == 2)
                *sample =
                    255 * (hypot((double)x / picture->width - 0.5, (double)y / picture->height - 0.5) < 0.31);
            else if (shape == 3)
                *sample = av_clipd(6 * *sample - 640, 0, 255);
            *sample = least + *sample * (255 - least) / 255;
        }
    }
}

static void set_tags(AVFrame *frame, const AVDictionary *keys)
{
    static const char *const field_names[] = { "progressive", "tff", "bff" };
    static const int field_flags[] = { 0, AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST,
                                       AV_FRAME_FLAG_INTERLACED };
    static const char *const hdr_names[] = { "none", "pq", "hlg" };
    static const int hdr_transfers[] = { AVCOL_TRC_UNSPECIFIED, AVCOL_TRC_SMPTE2084, AVCOL_TRC_ARIB_STD_B67 };
    const int hdr = description_choice(keys, "hdr", hdr_names, 3, 0);
    const int is_rgb = av_pix_fmt_desc_get(frame->format)->flags & AV_PIX_FMT_FLAG_RGB;
    size_t *crop[] = { &frame->crop_left, &frame->crop_top, &frame->crop_right, &frame->crop_bottom };
    const char *crop_text = description_text(keys, "crop", "0,0,0,0");

    frame->color_range = description_tag(keys, "range", av_color_range_from_name, AVCOL_RANGE_UNSPECIFIED);
    frame->colorspace = description_tag(keys, "matrix", av_color_space_from_name,
                                        hdr && !is_rgb ? AVCOL_SPC_BT2020_NCL : AVCOL_SPC_UNSPECIFIED);
    frame->color_primaries = description_tag(keys, "primaries", av_color_primaries_from_name,
                                             hdr ? AVCOL_PRI_BT2020 : AVCOL_PRI_UNSPECIFIED);
    frame->color_trc = description_tag(keys, "transfer", av_color_transfer_from_name, hdr_transfers[hdr]);
    frame->chroma_location =
        description_tag(keys, "siting", av_chroma_location_from_name, AVCHROMA_LOC_UNSPECIFIED);
    frame->flags = field_flags[description_choice(keys, "fields", field_names, 3, 0)];
    av_assert0(av_parse_ratio(&frame->sample_aspect_ratio, description_text(keys, "sar", "1/1"), INT_MAX, 0,
                              NULL) >= 0);
    for (int i = 0; i < 4; i++) {
        char *end;

        *crop[i] = strtoul(crop_text, &end, 10);
        av_assert0(*end == (i < 3 ? ',' : 0));
        crop_text = end + 1;
    }
    if (description_number(keys, "premultiplied", 0))
        frame->alpha_mode = AVALPHA_MODE_PREMULTIPLIED;
}

AVFrame *frame_generate(const char *description, ...)
{
    AVFrame *frame = av_frame_alloc();
    AVDictionary *keys;
    Picture *picture;
    enum Pattern pattern;
    AVLFG random;
    char text[512];
    va_list arguments;

    va_start(arguments, description);
    vsnprintf(text, sizeof(text), description, arguments);
    va_end(arguments);
    keys = description_parse(text);

    av_assert0(frame);
    frame->format = av_get_pix_fmt(description_text(keys, "format", "nv12"));
    frame->pts = 0;
    av_assert0(av_parse_video_size(&frame->width, &frame->height, description_text(keys, "size", "64x48")) >=
               0);
    av_assert0(av_frame_get_buffer(frame, 0) >= 0);
    memset(frame->buf[0]->data, 0x55, frame->buf[0]->size); // rgb0's spare byte is not alpha
    set_tags(frame, keys);
    metadata_generate(frame, keys);

    pattern = description_choice(keys, "pattern", pattern_names, FF_ARRAY_ELEMS(pattern_names), 0);
    av_lfg_init(&random, (unsigned)description_number(keys, "seed", 1));
    picture = picture_from_frame(frame);
    for (int i = 0; i < picture->nb_planes; i++)
        draw_plane(picture, i, pattern, flat_level(keys, i), &random);
    if (picture->nb_planes == 4)
        shape_alpha(picture, keys, &random);
    picture_to_frame(picture, frame);

    picture_free(&picture);
    av_dict_free(&keys);
    return frame;
}
