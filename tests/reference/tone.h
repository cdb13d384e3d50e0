/*
 * Tone mapping in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_TONE_H
#define TESTS_REFERENCE_TONE_H

#include "tests/reference/matrix.h"
#include "tests/reference/options.h"

typedef struct ToneMap {
    enum ReferenceTonemap curve; ///< REF_SPLINE or REF_BT2390
    double black, peak;          ///< of the source, in nits
    double average;              ///< of the scene, as a PQ signal, or negative
    bool measures_peak;
    double measured_peak; ///< of the frame, as a PQ signal, or 0
    Matrix to_cones, to_source, to_output;
} ToneMap;

/** For a source and an output with these primaries, with the black and the average of plain PQ. */
ToneMap tone_map_init(enum ReferenceTonemap curve, double peak, enum AVColorPrimaries from,
                      enum AVColorPrimaries to);

/** From the source's RGB in nits to the output's R'G'B' for a BT.1886 display. */
void tone_map_apply(const ToneMap *map, double rgb[3]);

#endif /* TESTS_REFERENCE_TONE_H */
