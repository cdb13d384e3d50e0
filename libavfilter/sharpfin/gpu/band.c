/*
 * Cuts a banded matrix of weights into the dense half-precision blocks that tensor cores take.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <limits.h>
#include <math.h>
#include <string.h>

#include "libavutil/common.h"
#include "libavutil/error.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/gpu/band.h"
#include "libavfilter/sharpfin/core/rounding.h"

/* A thread reads four adjacent inputs at once. */
#define START_ALIGNMENT 4
#define FRAGMENT_HALVES (SHARPFIN_FRAGMENT_BYTES / 2)
#define ORIGIN_ONE      (1 << SHARPFIN_ORIGIN_BITS)

typedef struct Range {
    int start, end;
} Range;

typedef struct Packer {
    const SharpfinBandSpec *spec;
    const SharpfinBand *band;
    int fragment_bytes;
    uint16_t *halves[2][2]; ///< each field's high and low parts, laid out as in its taps
    uint8_t *record;        ///< the one being made
    int nb_fragments;       ///< in it
} Packer;

void ff_sharpfin_tables_free(SharpfinTables *tables)
{
    av_free(tables->data);
    av_free(tables->layouts);
    *tables = (SharpfinTables){};
}

/** From the largest weight outwards, each takes on the error so far, so flat pictures keep their codes. */
static void round_weights(uint16_t *high, uint16_t *low, const double *weights, int count, int precise)
{
    int left = 0, right;
    double error = 0;

    for (int i = 1; i < count; i++)
        if (weights[i] > weights[left])
            left = i;
    right = left + 1;

    while (left >= 0 || right < count) {
        const int goes_left = right == count || (left >= 0 && fabs(weights[left]) >= fabs(weights[right]));
        const int i = goes_left ? left-- : right++;
        const double exact = weights[i] * SHARPFIN_WEIGHT_SUM + error;
        double rounded = exact;

        high[i] = sharpfin_round_to_half(&rounded);
        error = exact - rounded;
        if (precise) {
            low[i] = sharpfin_round_to_half(&error);
            error = 0;
        }
    }
}

/** The outputs that a span makes, which may go past the picture. */
static Range span_outputs(const SharpfinBandSpec *spec, int span)
{
    return (Range){ span * spec->span, (span + 1) * spec->span };
}

static Range inputs_of(const SharpfinTaps *taps, Range outputs)
{
    const int first = outputs.start, last = FFMIN(outputs.end, taps->nb_outputs) - 1;

    if (first > last)
        return (Range){ 0, 0 };
    return (Range){ FFMIN(taps->first[first], taps->first[last]),
                    FFMAX(taps->first[first] + taps->count[first], taps->first[last] + taps->count[last]) };
}

static int fragments_of(Range inputs)
{
    return sharpfin_div_up(inputs.end - (inputs.start & -START_ALIGNMENT), SHARPFIN_TILE);
}

int ff_sharpfin_band_fragment_bytes(const SharpfinBandSpec *spec)
{
    return (1 + spec->precise) * SHARPFIN_FRAGMENT_BYTES;
}

SharpfinRuns ff_sharpfin_band_runs(const SharpfinBandSpec *spec)
{
    const int middle = spec->taps[0].nb_outputs / 2 & -SHARPFIN_TILE;
    SharpfinRuns runs = { 1, fragments_of(inputs_of(spec->taps, (Range){ middle, middle + SHARPFIN_TILE })),
                          1 };

    for (const SharpfinTaps *taps = spec->taps; taps < spec->taps + spec->nb_fields; taps++) {
        for (int j = 0; j < taps->nb_outputs; j++) {
            const Range inputs = inputs_of(taps, (Range){ j, j + SHARPFIN_TILE });
            const Range worst = { START_ALIGNMENT - 1, START_ALIGNMENT - 1 + inputs.end - inputs.start };
            runs.max_fragments = FFMAX(runs.max_fragments, fragments_of(worst));
        }
    }
    while (runs.period < SHARPFIN_MAX_TILES &&
           fabs(remainder(runs.period * SHARPFIN_TILE * spec->taps[0].step, START_ALIGNMENT)) > 1e-9)
        runs.period++;
    return runs;
}

/** As the kernel's window_of(). */
static int span_origin(const SharpfinBand *band, const SharpfinBandSpec *spec, int field, int span)
{
    const int first = (band->slope * span + band->intercept) >> SHARPFIN_ORIGIN_BITS;

    return FFMAX(first, band->fields[field].low) & -spec->alignment;
}

/** The highest line of the band's slope that lies under every span's first input. */
static int find_intercept(const SharpfinBand *band, const SharpfinBandSpec *spec)
{
    int intercept = INT_MAX;

    for (int field = 0; field < spec->nb_fields; field++) {
        for (int span = 0; span < spec->nb_spans; span++) {
            const Range inputs = inputs_of(&spec->taps[field], span_outputs(spec, span));

            if (inputs.end)
                intercept = FFMIN(intercept, (inputs.start + 1) * ORIGIN_ONE - 1 - band->slope * span);
        }
    }
    return intercept;
}

/** The most inputs that a span has from its origin on. */
static int find_extent(const SharpfinBand *band, const SharpfinBandSpec *spec)
{
    int extent = 1;

    for (int field = 0; field < spec->nb_fields; field++) {
        for (int span = 0; span < spec->nb_spans; span++) {
            const Range inputs = inputs_of(&spec->taps[field], span_outputs(spec, span));

            if (inputs.end)
                extent = FFMAX(extent, inputs.end - span_origin(band, spec, field, span));
        }
    }
    return extent;
}

void ff_sharpfin_band_measure(SharpfinBand *band, const SharpfinBandSpec *spec)
{
    for (int field = 0; field < spec->nb_fields; field++) {
        const SharpfinTaps *taps = &spec->taps[field];
        const Range all = inputs_of(taps, (Range){ 0, taps->nb_outputs });

        band->fields[field] = (SharpfinField){ (short)all.start, (short)all.end, (short)taps->input_parity };
    }
    band->alignment = spec->alignment;
    band->last_span = spec->nb_spans - 1;
    band->nb_tiles = sharpfin_div_up(spec->span, SHARPFIN_TILE);
    band->slope = spec->nb_spans > 1 ? (int)lrint(spec->taps[0].step * spec->span * ORIGIN_ONE) : 0;
    band->intercept = find_intercept(band, spec);
    band->extent = find_extent(band, spec);

    const int middle = spec->taps[0].nb_outputs / 2;
    band->nearest[0] = (float)spec->taps[0].step;
    band->nearest[1] = (float)(spec->taps[0].first[middle] + spec->taps[0].count[middle] / 2.0 -
                               middle * spec->taps[0].step);
}

/** Where mma.sync wants the weight of an output and an input, if a thread holds four adjacent inputs. */
static int fragment_index(int output, int input)
{
    const int lane = output % 8 * 4 + input / 4, word = output / 8 + input % 4 / 2 * 2;

    return lane * 8 + word * 2 + input % 2;
}

static void fill_run(const Packer *packer, uint16_t *run, int field, Range outputs, Range inputs,
                     int run_start)
{
    const SharpfinTaps *taps = &packer->spec->taps[field];
    const int parts = packer->fragment_bytes / SHARPFIN_FRAGMENT_BYTES;

    for (int j = outputs.start; j < FFMIN(outputs.end, taps->nb_outputs); j++) {
        const int first = taps->first[j], end = FFMIN(first + taps->count[j], inputs.end);

        for (int n = FFMAX(first, inputs.start); n < end; n++) {
            const int fragment = (n - run_start) / SHARPFIN_TILE;
            const int index = fragment_index(j - outputs.start, (n - run_start) % SHARPFIN_TILE);

            for (int part = 0; part < parts; part++)
                run[(fragment * parts + part) * FRAGMENT_HALVES + index] =
                    packer->halves[field][part][(size_t)j * taps->stride + n - first];
        }
    }
}

/** Every tile gets a run, of zeros if need be. At a simple ratio most are equal, and share one. */
static void pack_tile(Packer *packer, int index, int field, Range outputs, int origin)
{
    const int window = packer->band->window;
    const Range needed = inputs_of(&packer->spec->taps[field], outputs);
    const Range inputs = { FFMAX(needed.start, origin), FFMIN(needed.end, origin + window) };
    const Range within =
        inputs.start < inputs.end ? (Range){ inputs.start - origin, inputs.end - origin } : (Range){ 0, 1 };
    SharpfinTile *tiles = (SharpfinTile *)packer->record, *tile = &tiles[index];
    uint8_t *fragments = packer->record + SHARPFIN_RECORD_HEADER_BYTES;
    uint8_t *run = fragments + (size_t)packer->nb_fragments * packer->fragment_bytes;

    tile->nb_fragments = fragments_of(within);
    tile->first_fragment = packer->nb_fragments;
    /* Past the window, shared memory may hold NaNs, which a zero weight does not cancel. */
    tile->start = FFMIN(within.start & -START_ALIGNMENT, window - tile->nb_fragments * SHARPFIN_TILE);

    const size_t size = (size_t)tile->nb_fragments * packer->fragment_bytes;
    memset(run, 0, size);
    fill_run(packer, (uint16_t *)run, field, outputs, inputs, origin + tile->start);
    for (const SharpfinTile *other = tiles; other < tile; other++) {
        if (other->nb_fragments == tile->nb_fragments &&
            !memcmp(fragments + (size_t)other->first_fragment * packer->fragment_bytes, run, size)) {
            tile->first_fragment = other->first_fragment;
            return;
        }
    }
    packer->nb_fragments += tile->nb_fragments;
}

/** Makes a record, counting through fields, spans and segments, and returns its size. */
static int pack_record(Packer *packer, int index)
{
    const SharpfinBandSpec *spec = packer->spec;
    const SharpfinBand *band = packer->band;
    const int span = index / band->nb_segments % spec->nb_spans;
    const int field = index / band->nb_segments / spec->nb_spans;
    const int origin = span_origin(band, spec, field, span) + index % band->nb_segments * band->window;
    const Range outputs = span_outputs(spec, span);

    packer->nb_fragments = 0;
    for (int i = 0; i < band->nb_tiles; i++) {
        const int first = outputs.start + i * SHARPFIN_TILE;
        pack_tile(packer, i, field, (Range){ first, FFMIN(first + SHARPFIN_TILE, outputs.end) }, origin);
    }
    return SHARPFIN_RECORD_HEADER_BYTES + packer->nb_fragments * packer->fragment_bytes;
}

static int round_field(Packer *packer, int field)
{
    const SharpfinTaps *taps = &packer->spec->taps[field];
    const size_t nb_weights = (size_t)taps->nb_outputs * taps->stride;
    uint16_t **halves = packer->halves[field];

    if (!(halves[0] = av_malloc_array(nb_weights, 2 * sizeof(uint16_t))))
        return AVERROR(ENOMEM);
    halves[1] = halves[0] + nb_weights;
    for (size_t j = 0, at = 0; j < taps->nb_outputs; j++, at += taps->stride)
        round_weights(halves[0] + at, halves[1] + at, taps->weights + at, taps->count[j],
                      packer->spec->precise);
    return 0;
}

static int pack_records(Packer *packer, SharpfinBand *band, SharpfinTables *tables)
{
    const int nb_records = packer->spec->nb_fields * packer->spec->nb_spans * band->nb_segments;

    /* All get the room of the largest. Making them twice is quicker than keeping them. */
    band->record_bytes = band->inner_bytes = 0;
    for (int i = 0; i < nb_records; i++) {
        const int size = pack_record(packer, i), span = i / band->nb_segments % packer->spec->nb_spans;

        band->record_bytes = FFMAX(band->record_bytes, size);
        if (span && span < band->last_span)
            band->inner_bytes = FFMAX(band->inner_bytes, size);
    }

    const size_t size = (size_t)nb_records * band->record_bytes;
    uint8_t *data = av_realloc(tables->data, tables->size + size);
    if (!data)
        return AVERROR(ENOMEM);
    tables->data = data;
    band->records = tables->size;
    memset(data + band->records, 0, size);
    for (int i = 0; i < nb_records; i++, tables->size += band->record_bytes)
        memcpy(data + tables->size, packer->record, pack_record(packer, i));
    return 0;
}

int ff_sharpfin_band_pack(SharpfinBand *band, SharpfinTables *tables, const SharpfinBandSpec *spec)
{
    Packer packer = { .spec = spec, .band = band, .fragment_bytes = ff_sharpfin_band_fragment_bytes(spec) };
    int ret;

    packer.record = av_mallocz(SHARPFIN_RECORD_HEADER_BYTES +
                               band->nb_tiles * (band->window / SHARPFIN_TILE) * packer.fragment_bytes);
    if (!packer.record)
        return AVERROR(ENOMEM);
    ret = round_field(&packer, 0);
    if (ret >= 0 && spec->nb_fields == 2)
        ret = round_field(&packer, 1);
    if (ret >= 0)
        ret = pack_records(&packer, band, tables);

    av_free(packer.record);
    av_free(packer.halves[0][0]);
    av_free(packer.halves[1][0]);
    return ret;
}
