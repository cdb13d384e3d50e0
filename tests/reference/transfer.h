/*
 * Transfer curves in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_TRANSFER_H
#define TESTS_REFERENCE_TRANSFER_H

#include "libavutil/pixfmt.h"

/* SDR's white and black, in nits. */
#define SDR_WHITE 203.0
#define SDR_BLACK 0.203

int transfer_is_hdr(enum AVColorTransferCharacteristic transfer);

/** The curves of resampling in linear light: PQ, HLG, or else sRGB. They go on outside 0 to 1. */
double transfer_to_light(enum AVColorTransferCharacteristic transfer, double value);
double transfer_from_light(enum AVColorTransferCharacteristic transfer, double light);

double pq_to_nits(double value);
double pq_from_nits(double nits);

/** What a display makes of R'G'B', and the inverse. Each first clips to what the transfer holds. */
void transfer_to_nits(enum AVColorTransferCharacteristic transfer, double rgb[3]);
void transfer_from_nits(enum AVColorTransferCharacteristic transfer, double rgb[3]);

#endif /* TESTS_REFERENCE_TRANSFER_H */
