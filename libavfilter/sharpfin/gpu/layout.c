/*
 * Chooses the rectangle that each block of the resample kernel makes, and lays out its shared memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <float.h>

#include "libavutil/avassert.h"
#include "libavutil/common.h"

#include "libavfilter/sharpfin/core/rounding.h"
#include "libavfilter/sharpfin/gpu/layout.h"

/* Sizes to try. */
static const int span_widths[] = { 8, 16, 32, 48, 64, 96, 128, 160, 192, 224, 256 };
static const int span_heights[] = { 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 96, 112, 128 };
static const int window_limits[] = { 16, 32, 64, 96, 128, 192, 256, 384, 512 };

#define MAX_LINES      256
#define MAX_SPARE_RUNS 3

/* Rough counts of warp instructions, which need only rank the layouts. */
enum {
    COST_SEGMENT = 400,      ///< for each warp
    COST_TRANSPOSING = 1000, ///< likewise, with the wait for loads that go through registers
    COST_STAGING_512_BYTES = 40,
    COST_TILE = 40,
    COST_GROUP = 40,
    COST_FRAGMENT = 18,
    COST_STORING_256_SAMPLES = 40,
    /* With this many warps, a multiprocessor spends as long waiting as working. */
    HALF_SPEED_WARPS = 24,
};

typedef struct Choice {
    int spans[2]; ///< in pixels
    int window_limits[2];
} Choice;

typedef struct Layout {
    SharpfinResampleJob *job;
    SharpfinBand *bands[2];
    SharpfinBandSpec *specs;
    const SharpfinCard *card;
    int earlier_bytes; ///< of shared memory, for the launch's earlier jobs
    int warps, lights, parts, staged_channels;
    int spare_runs; ///< guessed for a record, beyond one period of them
    SharpfinRuns runs[2];
} Layout;

/** As the kernel's line_offset(). */
static int get_line_offset(const SharpfinLines *lines, int line)
{
    return line * lines->pitch + line / 2 * lines->pair_skew + line / 8 * SHARPFIN_SKEW_BYTES;
}

/** Pitches are odd multiples of unit, which with the skews keeps a warp's accesses in different banks. */
static SharpfinLines make_lines(int offset, int nb_lines, int line_bytes, int unit, int pair_skew)
{
    /* The shortest lines are the last resort of jobs that barely fit. */
    const int pitch =
        line_bytes <= unit ? FFALIGN(line_bytes, 16) : (sharpfin_div_up(line_bytes, unit) | 1) * unit;

    SharpfinLines lines = { offset, pitch, pair_skew };

    lines.sheet_bytes = get_line_offset(&lines, nb_lines);
    return lines;
}

static void set_spans(Layout *l, const Choice *choice)
{
    SharpfinResampleJob *job = l->job;

    for (int axis = 0; axis < 2; axis++) {
        SharpfinBandSpec *spec = &l->specs[axis];

        spec->span = choice->spans[axis];
        spec->nb_spans = sharpfin_div_up(spec->taps[0].nb_outputs, spec->span);
        ff_sharpfin_band_measure(l->bands[axis], spec);
    }
    job->span_w = choice->spans[0] * job->channels;
    job->span_h = choice->spans[1];
    job->nb_columns = l->specs[0].nb_spans;
    job->nb_rows = l->specs[1].nb_spans;
}

static int groups_per_warp(const Layout *l, const SharpfinBand *band, int tile_warp_bits)
{
    return sharpfin_div_up(band->nb_tiles, 1 << tile_warp_bits) *
           sharpfin_div_up(band->nb_groups, l->warps >> tile_warp_bits);
}

/** Returns whether a warp can keep all the sums that it has to. */
static int set_windows(Layout *l, const Choice *choice)
{
    SharpfinResampleJob *job = l->job;
    int possible = 1;

    for (int axis = 0; axis < 2; axis++) {
        SharpfinBand *band = l->bands[axis];
        const int wanted = sharpfin_div_up(band->extent, choice->window_limits[axis]);

        band->window = FFALIGN(sharpfin_div_up(band->extent, wanted), SHARPFIN_TILE);
        band->nb_segments = sharpfin_div_up(band->extent, band->window);
    }
    job->x.nb_groups = sharpfin_div_up(job->y.window, SHARPFIN_GROUP / l->staged_channels);
    job->y.nb_groups = sharpfin_div_up(job->x.nb_tiles * SHARPFIN_TILE * job->channels, SHARPFIN_GROUP);

    for (int axis = 0; axis < 2; axis++) {
        SharpfinBand *band = l->bands[axis];

        band->tile_warp_bits = 0;
        for (int bits = 1; 1 << bits <= l->warps; bits++)
            if (groups_per_warp(l, band, bits) <= groups_per_warp(l, band, band->tile_warp_bits))
                band->tile_warp_bits = bits;
        band->group_warps = l->warps >> band->tile_warp_bits;
        const bool carries_sums =
            band->nb_segments > 1 || (axis && (job->has_successor || job->has_predecessor));
        possible &= !carries_sums || groups_per_warp(l, band, band->tile_warp_bits) <= SHARPFIN_MAX_PARTIALS;
    }
    return possible;
}

/** Places the staged samples, the lines between the products and both records, and returns where they end. */
static int place(Layout *l)
{
    SharpfinResampleJob *job = l->job;
    const int nb_rows = job->x.nb_groups * SHARPFIN_GROUP / l->staged_channels;

    job->staged = make_lines(0, nb_rows, job->x.window << job->pixel_shift, job->pixel_shift ? 64 : 16,
                             l->staged_channels == 2 ? 16 : 0);
    /* Four channels in one light are stored a word at a time, and bear the finer pitch. */
    const int narrow = job->channels == 4 && l->lights == 1;
    job->between = make_lines(job->staged.sheet_bytes, job->y.nb_groups * SHARPFIN_GROUP,
                              2 * l->lights * nb_rows, narrow ? 32 : 64,
                              narrow               ? 8
                              : job->channels == 4 ? 32
                              : job->channels == 2 ? 32 * l->lights
                                                   : 0);
    job->x.group_bytes =
        get_line_offset(&job->staged, job->x.group_warps * SHARPFIN_GROUP / l->staged_channels);
    job->y.group_bytes = get_line_offset(&job->between, job->y.group_warps * SHARPFIN_GROUP);
    job->x.record = job->between.offset + l->parts * job->between.sheet_bytes;
    job->y.record = job->x.record + job->x.record_bytes;
    return job->y.record + job->y.record_bytes;
}

/** place(), before the records are made: with the most bytes that they can have, or the likeliest. */
static int place_by_guess(Layout *l, int most)
{
    for (int axis = 0; axis < 2; axis++) {
        const SharpfinRuns *runs = &l->runs[axis];
        SharpfinBand *band = l->bands[axis];
        const int nb_runs = most ? band->nb_tiles : FFMIN(band->nb_tiles, runs->period + l->spare_runs);
        const int nb_fragments =
            FFMIN(most ? runs->max_fragments : runs->usual_fragments, band->window / SHARPFIN_TILE);

        band->record_bytes = SHARPFIN_RECORD_HEADER_BYTES +
                             nb_runs * nb_fragments * ff_sharpfin_band_fragment_bytes(&l->specs[axis]);
    }
    return place(l);
}

/** Of all segments of an axis, for a block whose warps wait for the busiest. */
static double product_cost(const Layout *l, int axis)
{
    const SharpfinBand *band = l->bands[axis];
    const int fragment_cost = COST_FRAGMENT * (axis || l->lights == 1 ? l->lights : 3) * l->parts * l->parts;
    const int group_cost = band->nb_segments * COST_GROUP * l->lights +
                           (l->runs[axis].usual_fragments + band->nb_segments - 1) * fragment_cost;
    const int with_waits = l->warps * groups_per_warp(l, band, band->tile_warp_bits);
    const double nb_groups = (band->nb_tiles * band->nb_groups + with_waits) / 2.0;

    return nb_groups * group_cost + band->nb_segments * band->nb_tiles * COST_TILE * band->group_warps;
}

static double block_cost(const Layout *l)
{
    const SharpfinResampleJob *job = l->job;
    const int nb_segments = job->x.nb_segments * job->y.nb_segments;
    /* Memory comes in sectors of 32 bytes, and rows start anywhere in one. */
    const double samples = ((job->x.extent << job->pixel_shift) + 32.0) * job->y.extent;
    const double records =
        (double)nb_segments * job->x.record_bytes + job->y.nb_segments * job->y.record_bytes;

    return job->span_w * job->span_h / 256.0 * COST_STORING_256_SAMPLES +
           nb_segments * (COST_SEGMENT + job->transposed * COST_TRANSPOSING) * l->warps +
           (samples + records) / 512 * COST_STAGING_512_BYTES + job->y.nb_segments * product_cost(l, 0) +
           product_cost(l, 1);
}

static int resident_blocks(const Layout *l, int shared_bytes)
{
    return sharpfin_resident_blocks(l->card, shared_bytes,
                                    SHARPFIN_RESIDENT_WARPS(l->card->target, l->parts - 1) / l->warps);
}

/** In proportion to the time that the job would take, or DBL_MAX if it cannot be run this way. */
static double try_windows(Layout *l, const Choice *choice)
{
    if (!set_windows(l, choice) || place_by_guess(l, 1) > l->card->max_shared_bytes)
        return DBL_MAX;

    const int bytes = place_by_guess(l, 0), resident = resident_blocks(l, FFMAX(bytes, l->earlier_bytes));
    const double nb_blocks =
        (double)l->job->nb_columns * l->job->nb_rows * l->specs[1].nb_fields / l->card->multiprocessors;
    /* All blocks of a launch take the same shared memory, so one job can crowd out the ones before it. */
    const double crowding = l->earlier_bytes ? (double)resident_blocks(l, l->earlier_bytes) / resident : 1;
    /* A lone block's loads overlap with nothing. */
    const int alone = resident == 1 ? 2 : 1;
    /* Each wave of blocks also waits for memory, and the last is on average half empty. */
    const double waiting = (nb_blocks / resident + 0.5) * HALF_SPEED_WARPS / l->warps;

    return block_cost(l) * alone * (nb_blocks + waiting) * crowding;
}

/** Sets the limits of a choice's windows to the best for its spans, and returns their cost. */
static double choose_windows(Layout *l, Choice *best)
{
    double best_cost = DBL_MAX;
    Choice choice = *best;

    set_spans(l, &choice);
    for (int i = 0; i < FF_ARRAY_ELEMS(window_limits) && (!i || window_limits[i - 1] < l->job->x.extent);
         i++) {
        for (int j = 0; j < FF_ARRAY_ELEMS(window_limits) && (!j || window_limits[j - 1] < l->job->y.extent);
             j++) {
            choice.window_limits[0] = window_limits[i];
            choice.window_limits[1] = window_limits[j];
            const double cost = try_windows(l, &choice);
            if (cost < best_cost) {
                best_cost = cost;
                *best = choice;
            }
        }
    }
    return best_cost;
}

/** The spans that are cheapest for a chain of jobs, or zeros if none fit. */
static Choice choose_spans(Layout *layouts, int nb_jobs)
{
    double best_cost = DBL_MAX;
    Choice best = {};

    for (int i = 0; i < FF_ARRAY_ELEMS(span_widths) && span_widths[i] * layouts->job->channels <= MAX_LINES;
         i++) {
        for (int j = 0; j < FF_ARRAY_ELEMS(span_heights); j++) {
            Choice choice = { { span_widths[i], span_heights[j] } };
            double cost = 0;

            for (int n = 0; n < nb_jobs; n++)
                cost += choose_windows(&layouts[n], &choice);
            if (cost < best_cost) {
                best_cost = cost;
                best = choice;
            }
        }
    }
    return best;
}

/** Returns the bytes of shared memory needed, and in *guessed those that the choice was made on. */
static int choose_and_pack(Layout *layouts, int nb_jobs, SharpfinTables *tables, int *guessed)
{
    Choice choice = choose_spans(layouts, nb_jobs);
    int bytes = *guessed = 0;

    /* The smallest rectangle and windows fit in 48 KiB whatever the job, which a test checks. */
    if (!choice.spans[0])
        return AVERROR_BUG;
    for (Layout *l = layouts; l < layouts + nb_jobs; l++) {
        choose_windows(l, &choice);
        set_windows(l, &choice);
        const int guess = place_by_guess(l, 0);

        for (int axis = 0; axis < 2; axis++) {
            const int ret = ff_sharpfin_band_pack(l->bands[axis], tables, &l->specs[axis]);
            if (ret < 0)
                return ret;
        }
        const int actual = place(l);

        *guessed = FFMAX(*guessed, guess);
        bytes = FFMAX(bytes, actual);
    }
    return bytes;
}

int ff_sharpfin_lay_out(SharpfinResampleJob *jobs, SharpfinBandSpec (*bands)[2], int nb_jobs,
                        const SharpfinCard *card, SharpfinTables *tables, SharpfinLaunch *launch)
{
    const unsigned tables_size = tables->size;
    Layout layouts[SHARPFIN_MAX_CHAIN_LENGTH] = {};
    int guessed, bytes;

    av_assert0(nb_jobs > 0);
    for (int i = 0; i < nb_jobs; i++) {
        SharpfinResampleJob *job = &jobs[i];

        layouts[i] = (Layout){
            job,
            { &job->x, &job->y },
            bands[i],
            card,
            launch->shared_bytes,
            .warps = launch->threads / 32,
            .lights = job->reader & SHARPFIN_READ_LINEAR ? 2 : 1,
            .parts = 1 + bands[i]->precise,
            .staged_channels = 1 << job->pixel_shift >> (job->reader & SHARPFIN_READ_WIDE),
            .runs = { ff_sharpfin_band_runs(&bands[i][0]), ff_sharpfin_band_runs(&bands[i][1]) },
        };
    }
    /* The picture's edges add runs. If more than guessed cost a multiprocessor a block, guess higher. */
    do {
        for (int i = 0; i < nb_jobs; i++)
            layouts[i].spare_runs++;
        tables->size = tables_size;
        if ((bytes = choose_and_pack(layouts, nb_jobs, tables, &guessed)) < 0)
            return bytes;
    } while (layouts->spare_runs < MAX_SPARE_RUNS &&
             resident_blocks(layouts, bytes) < resident_blocks(layouts, guessed));
    launch->shared_bytes = FFMAX(launch->shared_bytes, bytes);
    return 0;
}
