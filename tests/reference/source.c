/*
 * The picture that is resampled: cropped, deinterlaced and turned.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/source.h"

#include <math.h>

#include "libavutil/macros.h"

#include "tests/reference/deinterlace.h"

/* The samples that luma samples start to start + size - 1 touch. */
static Grid crop_grid(Grid grid, int start, int size)
{
    int first = start / (int)grid.step, last = (start + size - 1) / (int)grid.step;

    return (Grid){ last - first + 1, grid.origin + first * grid.step - start, grid.step, first & 1 };
}

static void crop(Plane *plane, Rectangle rectangle)
{
    Plane part = plane_alloc(crop_grid(plane->x, rectangle.x, rectangle.w),
                             crop_grid(plane->y, rectangle.y, rectangle.h));

    for (int y = 0; y < part.y.count; y++)
        for (int x = 0; x < part.x.count; x++)
            SAMPLE(&part, x, y) =
                SAMPLE(plane, x + rectangle.x / (int)plane->x.step, y + rectangle.y / (int)plane->y.step);
    plane_free(plane);
    *plane = part;
}

/* The filters may round a tie either way, so it is left halfway. */
static void deinterlace(Picture *picture, int keeps_odd_rows)
{
    reference_deinterlace_unrounded(picture, keeps_odd_rows);
    for (int c = 0; c < picture->nb_planes; c++) {
        for (size_t i = 0; i < plane_size(&picture->planes[c]); i++) {
            double *sample = &picture->planes[c].samples[i];

            *sample = (floor(*sample + 0.49) + floor(*sample + 0.51)) / 2;
        }
    }
}

/* Samples keep their true positions, so chroma that lay to the left of its pair now lies to the right. */
static Grid flipped_if(int flips, Grid grid, int size)
{
    if (flips) {
        grid.origin = size - 1 - (grid.origin + (grid.count - 1) * grid.step);
        grid.parity = (grid.parity + grid.count) & 1;
    }
    return grid;
}

static void turn(Plane *plane, const Job *job, int width, int height)
{
    Plane turned = plane_alloc(flipped_if(job->hflip, job->transpose ? plane->y : plane->x, width),
                               flipped_if(job->vflip, job->transpose ? plane->x : plane->y, height));

    for (int y = 0; y < turned.y.count; y++) {
        for (int x = 0; x < turned.x.count; x++) {
            int column = job->hflip ? turned.x.count - 1 - x : x,
                row = job->vflip ? turned.y.count - 1 - y : y;

            SAMPLE(&turned, x, y) = job->transpose ? SAMPLE(plane, row, column) : SAMPLE(plane, column, row);
        }
    }
    plane_free(plane);
    *plane = turned;
}

Picture *reference_unturned_source(const AVFrame *frame, const Job *job)
{
    Picture *picture = picture_from_frame(frame);

    picture->matrix = job->input_matrix;
    picture->width = job->crop.w;
    picture->height = job->crop.h;
    for (int i = 0; i < picture->nb_planes; i++)
        crop(&picture->planes[i], job->crop);
    if (job->deinterlaces)
        deinterlace(picture, !(frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST));
    picture->interlaced = job->output.interlaced;
    return picture;
}

void reference_turn(Picture *picture, const Job *job)
{
    if (job->transpose)
        FFSWAP(int, picture->width, picture->height);
    for (int i = 0; i < picture->nb_planes; i++)
        turn(&picture->planes[i], job, picture->width, picture->height);
}

Picture *reference_source(const AVFrame *frame, const Job *job)
{
    Picture *picture = reference_unturned_source(frame, job);

    reference_turn(picture, job);
    return picture;
}
