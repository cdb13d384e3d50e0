/*
 * The documented accuracy, and comparison of a frame with a float64 picture.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/accuracy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "libavutil/intreadwrite.h"
#include "libavutil/pixdesc.h"

/* Below this many samples, chance decides an RMS. */
#define RMS_MIN_SAMPLES 500
#define LEAST_COMPARED  0.9

Deviation accuracy_bound(Path path, int depth, double sharpen)
{
    // At 8, 10 and 12 bits. At 16 the bound is the last one's, in 12-bit codes.
    static const Deviation bounds[][3] = {
        [PATH_GAMMA] = { { 1, 0.35 }, { 1.5, 0.35 }, { 1, 0.35 } },
        [PATH_LINEAR] = { { 2, 0.35 }, { 8, 0.35 }, { 1, 0.35 } },
        [PATH_LINEAR_PQ] = { { 2, 0.35 }, { 8, 0.35 }, { 8, 0.5 } },
        [PATH_BACKGROUND] = { { 2, 0.35 }, { 2, 0.35 }, { 2, 0.45 } },
        [PATH_COLOUR] = { { 3, 0.45, 0.001 }, { 6, 0.7, 0.001 }, { 24, 2.5, 0.001 } },
        [PATH_TONE] = { { 3, 0.45, 0.001 }, { 12, 1.8, 0.001 }, { 48, 7.2, 0.001 } },
        [PATH_NETWORK] = { { 1.5, 0.35 }, { 4, 0.5 }, { 16, 1.4 } },
        [PATH_NETWORK_ON_NOISE] = { { 5, 0.35 }, { 16, 1 }, { 64, 4 } },
    };
    const int bound_depth = FFMIN(depth, 12);

    return accuracy_scaled(bounds[path][(bound_depth - 8) / 2], ldexp(1 + sharpen, depth - bound_depth));
}

Deviation accuracy_scaled(Deviation bound, double factor)
{
    return (Deviation){ bound.worst * factor, bound.rms * factor, bound.outliers };
}

Deviation accuracy_either(Deviation a, Deviation b)
{
    return (Deviation){ fmax(a.worst, b.worst), fmax(a.rms, b.rms), fmax(a.outliers, b.outliers) };
}

Deviation accuracy_deinterlaced(Deviation bound, double input_code)
{
    // Deinterlacing gives whole codes, and up to one sample in four is a tie, half a code from either.
    bound.worst += input_code;
    bound.rms = hypot(bound.rms, input_code / 4);
    return bound;
}

Deviation accuracy_dithered(Deviation bound)
{
    // A dither adds up to half a code, evenly spread.
    bound.worst += 0.5;
    bound.rms = sqrt(bound.rms * bound.rms + 1.0 / 12);
    return bound;
}

typedef struct Comparison {
    Deviation deviation;
    double rounding_variance; ///< what perfect rounding of the expected samples would cost
    int count, worst_x, worst_y;
} Comparison;

/* NAN for a sample that is not to be compared. */
static double error_at(const Plane *actual, const Plane *expected, int x, int y)
{
    return fabs(SAMPLE(actual, x, y) - SAMPLE(expected, x, y)) * VISIBILITY(expected, x, y);
}

static Comparison compare_planes(const Plane *actual, const Plane *expected)
{
    Comparison result = { 0 };
    double squares = 0, rounding_squares = 0;

    for (int y = 0; y < expected->y.count; y++) {
        for (int x = 0; x < expected->x.count; x++) {
            double wanted = SAMPLE(expected, x, y), error = error_at(actual, expected, x, y);

            if (isnan(error))
                continue;
            result.count++;
            squares += error * error;
            rounding_squares += pow((wanted - round(wanted)) * VISIBILITY(expected, x, y), 2);
            if (error > result.deviation.worst) {
                result.deviation.worst = error;
                result.worst_x = x;
                result.worst_y = y;
            }
        }
    }
    if (result.count) {
        result.deviation.rms = sqrt(squares / result.count);
        result.rounding_variance = rounding_squares / result.count;
    }
    return result;
}

Deviation plane_deviation(const Plane *actual, const Plane *expected)
{
    return compare_planes(actual, expected).deviation;
}

static int descending(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const double *)b, *(const double *)a);
}

double plane_worst_without(const Plane *actual, const Plane *expected, double outliers)
{
    Plane errors = plane_alloc(expected->x, expected->y);
    double worst;

    for (int y = 0; y < errors.y.count; y++)
        for (int x = 0; x < errors.x.count; x++)
            SAMPLE(&errors, x, y) = fmax(error_at(actual, expected, x, y), 0);
    qsort(errors.samples, plane_size(&errors), sizeof(*errors.samples), descending);
    worst = errors.samples[(size_t)(outliers * plane_size(&errors))];
    plane_free(&errors);
    return worst;
}

static int within(const Comparison *comparison, Deviation bound)
{
    // The bounds allow for rounding's usual variance of 1/12. Where results crowd on half codes,
    // as means of two samples do, perfect rounding costs more, and that is not the filter's error.
    double allowed_variance = bound.rms * bound.rms;

    if (bound.rms > 0)
        allowed_variance += fmax(comparison->rounding_variance - 1.0 / 12, 0);
    return comparison->deviation.worst <= bound.worst + 1e-6 &&
           (comparison->count < RMS_MIN_SAMPLES ||
            comparison->deviation.rms <= sqrt(allowed_variance) + 1e-6);
}

static enum AVColorSpace canonical_matrix(enum AVColorSpace matrix)
{
    return matrix == AVCOL_SPC_SMPTE170M ? AVCOL_SPC_BT470BG : matrix;
}

static const char *check_tags(const Picture *actual, const Picture *expected)
{
    if (actual->format != expected->format)
        return "wrong format";
    if (actual->width != expected->width || actual->height != expected->height)
        return "wrong size";
    if (actual->full_range != expected->full_range)
        return "wrong range tag";
    if (canonical_matrix(actual->matrix) != canonical_matrix(expected->matrix))
        return "wrong matrix tag";
    if (actual->planes[1].x.origin != expected->planes[1].x.origin ||
        actual->planes[1].y.origin != expected->planes[1].y.origin)
        return "wrong siting tag";
    if (actual->primaries != expected->primaries && (actual->tags_primaries || expected->tags_primaries))
        return "wrong primaries tag";
    if (actual->transfer != expected->transfer)
        return "wrong transfer tag";
    return NULL;
}

/* Formats such as P010 keep their codes in the high bits and promise zeros in the rest. */
static int has_stray_bits(const AVFrame *frame, const Picture *picture)
{
    for (int i = 0; i < picture->nb_planes && picture->depth > 8; i++) {
        const AVComponentDescriptor *comp = &av_pix_fmt_desc_get(frame->format)->comp[i];
        int used = ((1 << comp->depth) - 1) << comp->shift;

        for (ptrdiff_t y = 0; y < picture->planes[i].y.count; y++)
            for (ptrdiff_t x = 0; x < picture->planes[i].x.count; x++)
                if (AV_RL16(frame->data[comp->plane] + y * frame->linesize[comp->plane] + x * comp->step +
                            comp->offset) &
                    ~used)
                    return 1;
    }
    return 0;
}

const char *accuracy_check(const AVFrame *actual, const Picture *expected, Deviation bound)
{
    static _Thread_local char message[256];
    Picture *picture = picture_from_frame(actual);
    const char *fault = check_tags(picture, expected);

    if (!fault && has_stray_bits(actual, picture))
        fault = "bits set outside the codes";
    for (int i = 0; i < expected->nb_planes && !fault; i++) {
        Comparison result = compare_planes(&picture->planes[i], &expected->planes[i]);

        if (result.count < LEAST_COMPARED * plane_size(&expected->planes[i])) {
            fault = "under 90% of the samples were compared";
            break;
        }
        if (bound.outliers && result.deviation.worst > bound.worst)
            result.deviation.worst =
                plane_worst_without(&picture->planes[i], &expected->planes[i], bound.outliers);
        if (within(&result, bound))
            continue;
        snprintf(message, sizeof(message),
                 "%c: worst %.2f (bound %.2f), RMS %.3f (bound %.3f); %g at %d,%d should be %.2f",
                 (expected->is_rgb ? "RGBA" : "YUVA")[i], result.deviation.worst, bound.worst,
                 result.deviation.rms, bound.rms, SAMPLE(&picture->planes[i], result.worst_x, result.worst_y),
                 result.worst_x, result.worst_y,
                 SAMPLE(&expected->planes[i], result.worst_x, result.worst_y));
        fault = message;
    }
    picture_free(&picture);
    return fault;
}
