/*
 * Kernels against their published values, and what must hold of every matrix of weights.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/core/weights.h"
#include "tests/harness/random.h"
#include "tests/harness/suite.h"

static const struct {
    enum SharpfinKernel kernel;
    double x, value;
} known_values[] = {
    { SHARPFIN_KERNEL_BOX, 0.5, 1 },
    { SHARPFIN_KERNEL_BOX, -0.5, 0 },
    { SHARPFIN_KERNEL_BILINEAR, -0.25, 0.75 },
    { SHARPFIN_KERNEL_BICUBIC, 0.5, 9 / 16.0 },
    { SHARPFIN_KERNEL_BICUBIC, 1.5, -1 / 16.0 },
    { SHARPFIN_KERNEL_MITCHELL, 0, 8 / 9.0 },
    { SHARPFIN_KERNEL_MITCHELL, 1, 1 / 18.0 },
    { SHARPFIN_KERNEL_BSPLINE, 0, 2 / 3.0 },
    { SHARPFIN_KERNEL_BSPLINE, 1.5, 1 / 48.0 },
    { SHARPFIN_KERNEL_LANCZOS2, 0.5, 4 * M_SQRT2 / (M_PI * M_PI) },
    { SHARPFIN_KERNEL_LANCZOS, 0.5, 6 / (M_PI * M_PI) },
    { SHARPFIN_KERNEL_LANCZOS, 3.5, 0 },
    { SHARPFIN_KERNEL_LANCZOS4, 2, 0 },
    { SHARPFIN_KERNEL_MAGIC, 0, 3 / 4.0 },
    { SHARPFIN_KERNEL_MAGIC, 1, 1 / 8.0 },
    { SHARPFIN_KERNEL_MKS2013, 0, 17 / 16.0 },
    { SHARPFIN_KERNEL_MKS2013, 2, -1 / 32.0 },
    { SHARPFIN_KERNEL_MKS2021, 0, 577 / 576.0 },
    { SHARPFIN_KERNEL_MKS2021, -4, -1 / 1152.0 },
    { SHARPFIN_KERNEL_MKS2021, 4.5, 0 },
    { SHARPFIN_KERNEL_STREAM, 0, 593 / 512.0 },
    { SHARPFIN_KERNEL_STREAM, 4, -1 / 128.0 },
};

START_TEST(kernels_have_their_published_values)
{
    const SharpfinResampling resampling = { .kernel = known_values[_i].kernel, .param = 0.5f };

    ck_assert_double_eq_tol(ff_sharpfin_kernel_value(&resampling, known_values[_i].x), known_values[_i].value,
                            1e-12);
}
END_TEST

#define STEPS_PER_SAMPLE 256
#define FAR              (8 * STEPS_PER_SAMPLE)

static double value_at(enum SharpfinKernel kernel, double x)
{
    return ff_sharpfin_kernel_value(&(SharpfinResampling){ .kernel = kernel }, x);
}

/* The most by which the kernel's response to a unit step passes 1. */
static double overshoot(enum SharpfinKernel kernel)
{
    double level = 0, peak = 0;

    for (int i = -FAR; i < FAR; i++)
        peak = fmax(peak, level += value_at(kernel, (i + 0.5) / STEPS_PER_SAMPLE) / STEPS_PER_SAMPLE);
    return peak - 1;
}

static double response(enum SharpfinKernel kernel, double cycles_per_sample)
{
    double sum = 0;

    for (int i = -FAR; i < FAR; i++) {
        const double x = (i + 0.5) / STEPS_PER_SAMPLE;
        sum += value_at(kernel, x) * cos(2 * M_PI * cycles_per_sample * x) / STEPS_PER_SAMPLE;
    }
    return sum;
}

START_TEST(stream_is_symmetric_short_and_flat_at_every_phase)
{
    for (int phase = 0; phase < STEPS_PER_SAMPLE; phase++) {
        double sum = 0;

        for (int i = phase - FAR; i < FAR; i += STEPS_PER_SAMPLE) {
            const double x = (double)i / STEPS_PER_SAMPLE, value = value_at(SHARPFIN_KERNEL_STREAM, x);

            ck_assert_double_eq_tol(value, value_at(SHARPFIN_KERNEL_STREAM, -x), 1e-12);
            ck_assert(fabs(x) < 4.5 || value == 0);
            sum += value;
        }
        ck_assert_double_eq_tol(sum, 1, 1e-12);
    }
}
END_TEST

START_TEST(stream_rings_no_more_than_mks2013_and_stops_aliases)
{
    ck_assert_double_eq_tol(overshoot(SHARPFIN_KERNEL_MKS2013), 0.094, 0.001);
    ck_assert_double_le(overshoot(SHARPFIN_KERNEL_STREAM), overshoot(SHARPFIN_KERNEL_MKS2013));
    ck_assert_double_ge(response(SHARPFIN_KERNEL_STREAM, 0.4), 1);
    for (int percent = 70; percent <= 400; percent += 5)
        ck_assert_double_le(fabs(response(SHARPFIN_KERNEL_STREAM, percent / 100.0)), 0.12);
}
END_TEST

static const struct {
    SharpfinAxis axis;
    int shrinks;
} directions[] = {
    { { { 0, 41, 1, 0 }, { 0, 40, 1, 0 }, 1, 0 }, 1 },
    { { { 0, 40, 1, 0 }, { 0, 41, 1, 0 }, 1, 0 }, 0 },
    /* Chroma that only moves, that grows while its picture shrinks, and the reverse. */
    { { { 0, 40, 2, 1 }, { 0, 40, 2, 0 }, 1, 0 }, 0 },
    { { { 0, 60, 2, 0 }, { 0, 40, 1, 0 }, 1, 0 }, 0 },
    { { { 0, 40, 1, 0 }, { 0, 60, 2, 0 }, 1, 0 }, 1 },
};

START_TEST(stream_is_mks2021_unless_the_axis_shrinks)
{
    SharpfinResampling resampling = { .kernel = SHARPFIN_KERNEL_STREAM, .antialias = 1 };
    SharpfinTaps stream, mks;
    double difference = 0;

    assert_ok(ff_sharpfin_resize_taps(&stream, &directions[_i].axis, &resampling));
    resampling.kernel = SHARPFIN_KERNEL_MKS2021;
    assert_ok(ff_sharpfin_resize_taps(&mks, &directions[_i].axis, &resampling));
    ck_assert_int_eq(stream.stride, mks.stride);
    for (int i = 0; i < mks.nb_outputs * mks.stride; i++)
        difference += fabs(stream.weights[i] - mks.weights[i]);
    ck_assert_int_eq(difference > 0, directions[_i].shrinks);
    ff_sharpfin_taps_free(&stream);
    ff_sharpfin_taps_free(&mks);
}
END_TEST

static SharpfinGrid random_grid(AVLFG *random, int max_offset)
{
    SharpfinGrid grid;

    grid.offset = random_between(random, 0, max_offset);
    grid.size = random_between(random, 1, 1 << random_between(random, 0, 9));
    grid.subsampling = random_between(random, 1, 2);
    grid.siting = random_between(random, 0, 2) * (grid.subsampling - 1);
    return grid;
}

static double sum_of(const SharpfinTaps *taps, int output)
{
    double sum = 0;

    for (int i = 0; i < taps->count[output]; i++)
        sum += taps->weights[output * taps->stride + i];
    return sum;
}

START_TEST(weights_sum_to_one_and_stay_in_their_field_of_the_picture)
{
    AVLFG random;

    av_lfg_init(&random, _i);
    for (int round = 0; round < 100; round++) {
        SharpfinResampling resampling = { .kernel = _i, .param = 0.75f };
        SharpfinAxis axis = { .in = random_grid(&random, 9) };
        SharpfinTaps taps;

        axis.out = random_grid(&random, 0);
        axis.nb_fields = random_between(&random, 1, 2);
        axis.field = random_between(&random, 0, axis.nb_fields - 1);
        resampling.antialias = random_between(&random, 0, 1);
        resampling.align = random_between(&random, 0, 2);
        resampling.edge = random_between(&random, 0, 1);
        axis.lead = axis.nb_fields > 1 ? 0 : random_between(&random, 0, 15);
        assert_ok(ff_sharpfin_resize_taps(&taps, &axis, &resampling));

        for (int j = 0; j < taps.nb_outputs; j++) {
            const int first = taps.input_parity + taps.first[j] * axis.nb_fields;
            const int last = first + (taps.count[j] - 1) * axis.nb_fields;

            ck_assert(taps.count[j] >= 1 && taps.count[j] <= taps.stride);
            ck_assert(first >= axis.in.offset / axis.in.subsampling);
            ck_assert(last <= (axis.in.offset + axis.in.size - 1) / axis.in.subsampling);
            /* The packer takes a run's extent from its first and last outputs. */
            ck_assert(!j || (taps.first[j] >= taps.first[j - 1] &&
                             taps.first[j] + taps.count[j] >= taps.first[j - 1] + taps.count[j - 1]));
            ck_assert_double_eq_tol(sum_of(&taps, j), 1, 1e-12);
        }
        ff_sharpfin_taps_free(&taps);
    }
}
END_TEST

/* Where output 10 lies in the source plane, worked out by hand. */
static const struct {
    SharpfinAxis axis;
    enum SharpfinAlign align;
    double position;
} positions[] = {
    { { { 0, 200, 1, 0 }, { 0, 100, 1, 0 }, 1, 0 }, SHARPFIN_ALIGN_CENTER, 20.5 },
    { { { 7, 200, 1, 0 }, { 0, 100, 1, 0 }, 1, 0 }, SHARPFIN_ALIGN_TOPLEFT, 27 },
    { { { 0, 51, 1, 0 }, { 0, 201, 1, 0 }, 1, 0 }, SHARPFIN_ALIGN_CORNERS, 2.5 },
    /* Left-sited chroma at 4:1: luma 20 comes from luma 81.5. */
    { { { 0, 400, 2, 0 }, { 0, 100, 2, 0 }, 1, 0 }, SHARPFIN_ALIGN_CENTER, 40.75 },
    /* From centred to left-sited: luma 20 is a quarter of a sample before the one at 20.5. */
    { { { 0, 100, 2, 1 }, { 0, 100, 2, 0 }, 1, 0 }, SHARPFIN_ALIGN_CENTER, 9.75 },
    /* The bottom field at 2:1: row 21 comes from row 42.5, which is 20.75 rows of that field down. */
    { { { 0, 200, 1, 0 }, { 0, 100, 1, 0 }, 2, 1 }, SHARPFIN_ALIGN_CENTER, 20.75 },
};

START_TEST(weights_are_centred_where_the_geometry_says)
{
    const SharpfinResampling resampling = { .kernel = SHARPFIN_KERNEL_MKS2021,
                                            .antialias = 1,
                                            .align = positions[_i].align };
    SharpfinTaps taps;
    double centre = 0;

    assert_ok(ff_sharpfin_resize_taps(&taps, &positions[_i].axis, &resampling));
    for (int i = 0; i < taps.count[10]; i++)
        centre += (taps.first[10] + i) * taps.weights[10 * taps.stride + i];
    /* Some taps of the upscale are folded in at the edge. */
    ck_assert_double_eq_tol(centre, positions[_i].position, positions[_i].position < 4.5 ? 0.01 : 1e-9);
    ff_sharpfin_taps_free(&taps);
}
END_TEST

static const struct {
    double x, rounded;
    int bits;
} halves[] = {
    { 0, 0, 0 },
    { 1, 1, 0x3c00 },
    { -2, -2, 0xc000 },
    { 65504, 65504, 0x7bff },
    { 2049, 2048, 0x6800 },
    { 2051, 2052, 0x6802 },
    { 2047.75, 2048, 0x6800 },
    { 0x1p-14, 0x1p-14, 0x0400 },
    { 0x1.8p-24, 0x1p-23, 0x0002 },
    { -0x1p-26, 0, 0 },
};

START_TEST(halves_round_to_nearest_even)
{
    double x = halves[_i].x;

    ck_assert_int_eq(sharpfin_round_to_half(&x), halves[_i].bits);
    ck_assert_double_eq(x, halves[_i].rounded);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("weights");
    TCase *tests = suite_add_case(suite, "weights");

    add_loop_over(tests, kernels_have_their_published_values, known_values);
    tcase_add_test(tests, stream_is_symmetric_short_and_flat_at_every_phase);
    tcase_add_test(tests, stream_rings_no_more_than_mks2013_and_stops_aliases);
    add_loop_over(tests, stream_is_mks2021_unless_the_axis_shrinks, directions);
    tcase_add_loop_test(tests, weights_sum_to_one_and_stay_in_their_field_of_the_picture, 0,
                        SHARPFIN_KERNEL_NB);
    add_loop_over(tests, weights_are_centred_where_the_geometry_says, positions);
    add_loop_over(tests, halves_round_to_nearest_even, halves);
    return suite_run(suite);
}
