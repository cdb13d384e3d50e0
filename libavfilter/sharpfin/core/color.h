/*
 * Ranges, matrices, primaries and transfer curves, as numbers.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_COLOR_H
#define AVFILTER_SHARPFIN_CORE_COLOR_H

#include "libavfilter/sharpfin/core/picture.h"

#define SHARPFIN_SDR_WHITE_NITS 203

/** A component's signal, 0 to 1 or for chroma -0.5 to 0.5, is (code - zero) / span. */
typedef struct SharpfinLevels {
    double zero, span;
} SharpfinLevels;

typedef struct SharpfinMatrix {
    double m[3][3]; ///< [to][from]
} SharpfinMatrix;

/** What three signals are. */
typedef struct SharpfinSignals {
    int rgb;
    enum AVColorSpace matrix;        ///< if not
    enum AVColorPrimaries primaries; ///< from which AVCOL_SPC_CHROMA_DERIVED_NCL takes its weights
} SharpfinSignals;

#define SHARPFIN_RGB_SIGNALS ((SharpfinSignals){ 1, AVCOL_SPC_RGB })
#define SHARPFIN_IDENTITY    ((SharpfinMatrix){ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } })

SharpfinLevels ff_sharpfin_levels(int depth, int full_range, int is_chroma);
SharpfinLevels ff_sharpfin_get_component_levels(const SharpfinPicture *picture, int component);

SharpfinMatrix ff_sharpfin_matrix_product(SharpfinMatrix second, SharpfinMatrix first);
SharpfinMatrix ff_sharpfin_matrix_inverse(SharpfinMatrix matrix);

bool ff_sharpfin_same_matrix(enum AVColorSpace a, enum AVColorSpace b);

/** Fails with a message for a matrix that is not a weighted sum of R, G and B. */
int ff_sharpfin_signal_matrix(SharpfinMatrix *matrix, SharpfinSignals from, SharpfinSignals to,
                              void *log_ctx);

/** From linear RGB to the cone responses in which tones are mapped. White gives 1 in each. */
SharpfinMatrix ff_sharpfin_cone_matrix(enum AVColorPrimaries primaries);

/** Between two kinds of linear RGB. White stays white. */
SharpfinMatrix ff_sharpfin_primaries_matrix(enum AVColorPrimaries from, enum AVColorPrimaries to);

/** From linear RGB to CIE XYZ, with a luminance of 1 for white. */
SharpfinMatrix ff_sharpfin_get_xyz_matrix(enum AVColorPrimaries primaries);

/** From ICtCp to L'M'S', and from LMS to linear RGB, as in ITU-R BT.2100. */
SharpfinMatrix ff_sharpfin_get_ictcp_matrix(enum AVColorTransferCharacteristic transfer);
SharpfinMatrix ff_sharpfin_get_lms_matrix(void);

/** The power that decodes an SDR curve, or 0 for sRGB, log, PQ and HLG. */
double ff_sharpfin_transfer_power(enum AVColorTransferCharacteristic transfer);

/** Whether the same R'G'B' is the same light in both. */
bool ff_sharpfin_same_light(const SharpfinPicture *a, const SharpfinPicture *b);

/** The PQ signal of so many nits. */
double ff_sharpfin_pq(double nits);

/** The R'G'B' that an sRGB colour has in a picture. */
void ff_sharpfin_color_in(double rgb[3], const uint8_t color[3], const SharpfinPicture *picture);

#endif /* AVFILTER_SHARPFIN_CORE_COLOR_H */
