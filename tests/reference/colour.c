/*
 * Converts primaries and transfer, and maps tones, over a whole picture in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/colour.h"

#include <math.h>
#include <stdlib.h>

#include "libavutil/common.h"
#include "libavutil/mem.h"

#include "tests/reference/transfer.h"

typedef struct Conversion {
    const Job *job;
    const Picture *source;
    enum AVColorSpace matrix;
    Matrix primaries;
    ToneMap tone_map;
} Conversion;

static void convert_pixel(const Conversion *conversion, double pixel[3])
{
    const Job *job = conversion->job;
    const Picture *source = conversion->source;

    if (job->dolby) {
        for (int c = 0; c < 3; c++)
            pixel[c] = coding_of(source, c).zero + coding_of(source, c).span * pixel[c];
        dolby_to_nits(job->dolby, source->depth, pixel);
    } else {
        convert_matrix(pixel, conversion->matrix, AVCOL_SPC_RGB);
        transfer_to_nits(source->transfer, pixel);
    }
    if (job->maps_tones) {
        tone_map_apply(&conversion->tone_map, pixel);
        transfer_to_nits(AVCOL_TRC_BT709, pixel);
    } else {
        matrix_apply(&conversion->primaries, pixel);
    }
    transfer_from_nits(job->output.transfer, pixel);
    convert_matrix(pixel, AVCOL_SPC_RGB, job->output.matrix);
}

/* Convert a luma sample with a chroma sample, and keep the luma. Returns the pixel's visibility. */
static double convert_at(const Conversion *conversion, Plane *luma, const Plane *planes, int column, int row,
                         int x, int y, double pixel[3])
{
    const double visibility = fmin(VISIBILITY(&planes[0], column, row), VISIBILITY(&planes[1], x, y));

    pixel[0] = SAMPLE(&planes[0], column, row);
    pixel[1] = SAMPLE(&planes[1], x, y);
    pixel[2] = SAMPLE(&planes[2], x, y);
    convert_pixel(conversion, pixel);
    SAMPLE(luma, column, row) = pixel[0];
    plane_set_visibility(luma, column, row, visibility);
    return visibility;
}

/* Each luma sample of a block is converted with the block's chroma, which becomes the mean of the results. */
static void convert_block(const Conversion *conversion, Plane converted[3], const Picture *picture, int x,
                          int y)
{
    const Plane *planes = picture->planes;
    const int nb_columns = (int)planes[1].x.step, nb_rows = (int)planes[1].y.step,
              last_row = picture->height - 1;
    // With fields, a height of 2, 6, 10... leaves the last row without a chroma row. It takes its field's
    // last.
    const int serves_last_row =
        picture->interlaced && nb_rows == 2 && last_row % 4 == 1 && y == FFMAX(planes[1].y.count - 2, 0);
    double visibility = 1, pixel[3];
    int columns[2], rows[2];

    grid_covered(planes[1].x, planes[0].x, x, 0, columns);
    grid_covered(planes[1].y, planes[0].y, y, picture->interlaced, rows);
    for (int k = 0; k < nb_columns * nb_rows; k++) {
        visibility = fmin(visibility, convert_at(conversion, converted, planes, columns[k % nb_columns],
                                                 rows[k / nb_columns], x, y, pixel));
        for (int c = 1; c < 3; c++)
            SAMPLE(&converted[c], x, y) += pixel[c] / (nb_columns * nb_rows);
    }
    for (int c = 1; c < 3; c++)
        plane_set_visibility(&converted[c], x, y, visibility);
    for (int k = 0; k < nb_columns && serves_last_row; k++)
        convert_at(conversion, converted, planes, columns[k], last_row, x, y, pixel);
}

static int compare_descending(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const double *)b, *(const double *)a);
}

/* The 99.9th percentile of max(R', G', B'), on the finest square grid that has at most 2^17 pixels. */
static double measure_peak(const Picture *picture, enum AVColorSpace matrix)
{
    constexpr int MAX_PIXELS = 1 << 17;
    const Plane *planes = picture->planes;
    const int nb_fields = 1 + picture->interlaced;
    double *values = av_malloc_array(MAX_PIXELS, sizeof(*values));
    int spacing = 1, count = 0;

    while (ceil((double)picture->width / spacing) * ceil((double)picture->height / spacing) > MAX_PIXELS)
        spacing++;
    for (int y = 0; y < picture->height; y += spacing) {
        int chroma_y = y / nb_fields / (int)planes[1].y.step * nb_fields + y % nb_fields;

        if (chroma_y >= planes[1].y.count)
            chroma_y = FFMAX(chroma_y - nb_fields, 0);
        for (int x = 0; x < picture->width; x += spacing) {
            const int chroma_x = x / (int)planes[1].x.step;
            double pixel[3] = { SAMPLE(&planes[0], x, y), SAMPLE(&planes[1], chroma_x, chroma_y),
                                SAMPLE(&planes[2], chroma_x, chroma_y) };

            convert_matrix(pixel, matrix, AVCOL_SPC_RGB);
            values[count++] = fmin(FFMAX3(pixel[0], pixel[1], pixel[2]), 1);
        }
    }
    qsort(values, count, sizeof(*values), compare_descending);

    const double peak = values[count / 1000];
    av_free(values);
    return peak;
}

void reference_convert_colour(Picture *picture, enum AVColorSpace matrix, const Picture *source,
                              const Job *job)
{
    const enum AVColorPrimaries primaries = job->dolby ? AVCOL_PRI_BT2020 : source->primaries;
    Conversion conversion = { job, source, matrix, matrix_between_primaries(primaries, picture->primaries),
                              job->tone_map };
    Plane converted[3];

    if (job->maps_tones && job->tone_map.measures_peak)
        conversion.tone_map.measured_peak = measure_peak(picture, matrix);
    for (int c = 0; c < 3; c++)
        converted[c] = plane_alloc(picture->planes[c].x, picture->planes[c].y);
    for (int y = 0; y < converted[1].y.count; y++)
        for (int x = 0; x < converted[1].x.count; x++)
            convert_block(&conversion, converted, picture, x, y);
    for (int c = 0; c < 3; c++) {
        plane_free(&picture->planes[c]);
        picture->planes[c] = converted[c];
    }
}
