/*
 * Cuts a banded matrix of weights into the dense half-precision blocks that tensor cores take.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_BAND_H
#define AVFILTER_SHARPFIN_GPU_BAND_H

#include <stdint.h>

#include "libavfilter/cuda/resample/args.h"
#include "libavfilter/sharpfin/core/weights.h"

/** All of a plan's bands, as the device holds them. */
typedef struct SharpfinTables {
    uint8_t *data;
    unsigned size;
    struct SharpfinCachedLayout *layouts; ///< of the jobs that the bands were packed for
    int nb_layouts;
} SharpfinTables;

void ff_sharpfin_tables_free(SharpfinTables *tables);

typedef struct SharpfinBandSpec {
    SharpfinTaps taps[2]; ///< of each field
    int nb_fields;
    int alignment; ///< of a window's origin
    int precise;

    int span; ///< from one block's outputs to the next one's
    int nb_spans;
} SharpfinBandSpec;

/** What the runs of weights of a band are like, whatever its spans. */
typedef struct SharpfinRuns {
    int max_fragments, usual_fragments;
    int period; ///< in tiles, after which the runs repeat, or SHARPFIN_MAX_TILES
} SharpfinRuns;

/** The weights of one fragment: low parts follow high ones. */
int ff_sharpfin_band_fragment_bytes(const SharpfinBandSpec *spec);

SharpfinRuns ff_sharpfin_band_runs(const SharpfinBandSpec *spec);

/** Set all that follows from the spans: a band's tiles, fields, slope, intercept and extent. */
void ff_sharpfin_band_measure(SharpfinBand *band, const SharpfinBandSpec *spec);

/** Append the records of a measured band to the tables. Its window is a multiple of SHARPFIN_TILE. */
int ff_sharpfin_band_pack(SharpfinBand *band, SharpfinTables *tables, const SharpfinBandSpec *spec);

#endif /* AVFILTER_SHARPFIN_GPU_BAND_H */
