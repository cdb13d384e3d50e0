/*
 * The background in float64: under alpha, and as bars.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/background.h"

#include <math.h>

#include "libavutil/common.h"

#include "tests/reference/transfer.h"

/* One component of the background colour, as a value in the output's matrix, primaries and transfer. */
static double background_value(const Job *job, int component)
{
    const Picture *output = &job->output;
    const uint8_t *rgba = job->options.background;
    const int is_wide = output->primaries == AVCOL_PRI_BT2020 || output->primaries == AVCOL_PRI_SMPTE431 ||
                        output->primaries == AVCOL_PRI_SMPTE432;
    const int changes_curve = transfer_is_hdr(output->transfer) || output->transfer == AVCOL_TRC_LINEAR;
    const Matrix primaries =
        matrix_between_primaries(AVCOL_PRI_BT709, is_wide ? output->primaries : AVCOL_PRI_BT709);
    double value[4] = { rgba[0] / 255.0, rgba[1] / 255.0, rgba[2] / 255.0, rgba[3] / 255.0 };

    transfer_to_nits(AVCOL_TRC_BT709, value);
    matrix_apply(&primaries, value);
    transfer_from_nits(changes_curve ? output->transfer : AVCOL_TRC_BT709, value);
    convert_matrix(value, AVCOL_SPC_RGB, output->matrix);
    return value[component];
}

void reference_flatten(Picture *picture, int component, const Plane *alpha, const Job *job)
{
    const Coding coding = coding_of(picture, component);
    const double background = coding.span * background_value(job, component);
    Plane *plane = &picture->planes[component];

    for (int y = 0; y < plane->y.count; y++) {
        for (int x = 0; x < plane->x.count; x++) {
            const double a = SAMPLE(alpha, x, y), colour = SAMPLE(plane, x, y) - coding.zero;
            const double premultiplied = picture->premultiplied ? colour : a * colour;

            SAMPLE(plane, x, y) = coding.zero + premultiplied + (1 - a) * background;
            plane_set_visibility(plane, x, y, a > VISIBILITY(plane, x, y) ? VISIBILITY(plane, x, y) / a : 1);
        }
    }
}

void reference_add_bars(Picture **picture, const Job *job)
{
    Picture *whole = job_alloc_output(job, job->output.width, job->output.height);

    for (int c = 0; c < whole->nb_planes; c++) {
        const Plane *inside = &(*picture)->planes[c];
        const Coding coding = coding_of(whole, c);
        const int left = job->inside.x / (int)inside->x.step, top = job->inside.y / (int)inside->y.step;
        const int multiplies = whole->premultiplied && whole->nb_planes > ALPHA && c != ALPHA;
        const double value = background_value(job, c) * (multiplies ? background_value(job, ALPHA) : 1);
        Plane *plane = &whole->planes[c];

        for (size_t i = 0; i < plane_size(plane); i++)
            plane->samples[i] = round(coding.zero + coding.span * value);
        for (int y = 0; y < inside->y.count; y++) {
            for (int x = 0; x < inside->x.count; x++) {
                SAMPLE(plane, left + x, top + y) = SAMPLE(inside, x, y);
                plane_set_visibility(plane, left + x, top + y, VISIBILITY(inside, x, y));
            }
        }
    }
    picture_free(picture);
    *picture = whole;
}
