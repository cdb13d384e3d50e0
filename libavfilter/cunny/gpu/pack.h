/*
 * Lays a model's weights out as the kernel's lanes hold them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_CUNNY_GPU_PACK_H
#define AVFILTER_CUNNY_GPU_PACK_H

#include "libavfilter/cunny/gpu/plan.h"

/** For each term of Winograd's F(2, 3), the factors of a row's three weights. */
extern const double ff_cunny_winograd_factors[4][3];

/** Two FP16 values in a word, rounded to nearest and saturated. */
uint32_t ff_cunny_pack_halves(double low, double high);

/** Where a layer's weights start, in bytes. For layer nb_layers, the size of them all. */
size_t ff_cunny_packed_offset(const CunnyModel *model, const SharpfinCard *card, int layer);

void ff_cunny_pack(uint32_t *words, const CunnyModel *model, const SharpfinCard *card);

#endif /* AVFILTER_CUNNY_GPU_PACK_H */
