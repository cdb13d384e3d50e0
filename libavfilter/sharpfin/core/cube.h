/*
 * Reads 3D lookup tables in the .cube format.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_CUBE_H
#define AVFILTER_SHARPFIN_CORE_CUBE_H

#include <stddef.h>
#include <stdint.h>

typedef struct SharpfinLut {
    int size;           ///< entries on each axis, or 0 if there is no table
    float domain[2][3]; ///< the R, G and B of the first entry and of the last
    uint16_t (
        *entries)[4]; ///< R, G, B and padding in FP16, with red changing fastest; to be freed with av_free()
} SharpfinLut;

/** lut must be zeroed, and its entries are to be freed even on failure, which is logged. */
int ff_sharpfin_load_cube(SharpfinLut *lut, const char *path, void *log_ctx);

static inline size_t sharpfin_count_lut_entries(const SharpfinLut *lut)
{
    return (size_t)lut->size * lut->size * lut->size;
}

#endif /* AVFILTER_SHARPFIN_CORE_CUBE_H */
