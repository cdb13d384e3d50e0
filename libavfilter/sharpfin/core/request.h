/*
 * What a filter asks to have done to a frame, as plain data.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_REQUEST_H
#define AVFILTER_SHARPFIN_CORE_REQUEST_H

#include "libavutil/dovi_meta.h"

#include "libavfilter/sharpfin/core/color.h"
#include "libavfilter/sharpfin/core/cube.h"
#include "libavfilter/sharpfin/core/weights.h"

#define SHARPFIN_MAX_DOUBLINGS 2

enum SharpfinLight : int {
    SHARPFIN_LIGHT_GAMMA,
    SHARPFIN_LIGHT_LINEAR,
    SHARPFIN_LIGHT_AUTO,
};

enum SharpfinDither : int {
    SHARPFIN_DITHER_NONE,
    SHARPFIN_DITHER_ORDERED,
    SHARPFIN_DITHER_AUTO, ///< when the destination is shallower than the source, or after debanding
};

enum SharpfinFields : int {
    SHARPFIN_FIELDS_NONE,       ///< the frame is taken as progressive
    SHARPFIN_FIELDS_APART,      ///< even and odd rows of the turned picture are never mixed
    SHARPFIN_FIELDS_EVEN_FIRST, ///< deinterlace, keeping the even rows of the frame as stored and uncropped
    SHARPFIN_FIELDS_ODD_FIRST,
};

enum SharpfinToneCurve : int {
    SHARPFIN_TONE_NONE,
    SHARPFIN_TONE_SPLINE,
    SHARPFIN_TONE_BT2390,
};

/** Any quarter turn or mirror: rows and columns swap first, and the result is then flipped. */
typedef struct SharpfinTurn {
    int transpose, hflip, vflip;
} SharpfinTurn;

typedef struct SharpfinSettings {
    SharpfinResampling resampling;
    enum SharpfinLight light;
    int halo_guard;
    enum SharpfinDither dither;
} SharpfinSettings;

/** All that a plan depends on. It has no padding, so memcmp() tells whether a plan still holds. */
typedef struct SharpfinRequest {
    SharpfinPicture src; ///< its rectangle is what every crop leaves, in the frame as stored
    SharpfinPicture
        dst;           ///< its rectangle starts on an even column and row, or with fields on every fourth row
    int width, height; ///< of the output frame; what lies around dst.rect is bars
    enum SharpfinFields fields;
    SharpfinTurn turn;
    SharpfinSettings settings;
    int debands; ///< by SharpfinValues.deband, after deinterlacing

    /* Colour is converted when a tone curve or Dolby Vision is asked for, or primaries or transfer differ. */
    enum SharpfinToneCurve tone_curve;
    int dolby; ///< reshape by SharpfinValues.dolby, which replaces src's range and matrix; src is BT.2020 PQ
    int has_profile; ///< SharpfinValues.profile takes the light of src to its primaries
    int has_lut;     ///< SharpfinValues.lut is applied to the result

    uint8_t background[4]; ///< R, G, B and alpha of the bars, as SDR BT.709
    int flattens;          ///< lay alpha that dst lacks over the background, rather than drop it

    int doublings;      ///< by the network, before the resampling to dst
    int network_planes; ///< 1 for a network of luma, 3 for one of RGB
    int network_scale; ///< of each pass of a model of full-range signals; 0 for a shader, which doubles codes
    int network_yuv;   ///< a network of three planes takes Y, Cb and Cr instead of R, G and B
    int network_chroma; ///< a network first puts subsampled chroma on luma's grid
} SharpfinRequest;

enum SharpfinPeakOrigin : int {
    SHARPFIN_PEAK_OPTION,
    SHARPFIN_PEAK_SCENE,
    SHARPFIN_PEAK_STATIC,
    SHARPFIN_PEAK_DEFAULT,
};

/** What may change with every frame, at no cost. */
typedef struct SharpfinValues {
    float sharpen, sigma, threshold;
    float peak;    ///< of the source, in nits; at least 203
    float average; ///< of the scene, as a PQ signal, or negative if it is not known
    enum SharpfinPeakOrigin peak_origin;
    const AVDOVIMetadata *dolby; ///< its counts, orders and depths are within dovi_meta.h's limits
    float deband;                ///< the threshold, in 8-bit codes
    const SharpfinMatrix *profile;
    const SharpfinLut *lut; ///< the same for all frames of an engine
} SharpfinValues;

static inline bool sharpfin_may_exceed_peak(const SharpfinValues *values)
{
    return values->peak_origin >= SHARPFIN_PEAK_STATIC;
}

/** A frame's request and values, and where its samples lie. */
typedef struct SharpfinWork {
    SharpfinRequest request;
    SharpfinValues values;
    SharpfinAddresses src, dst;
} SharpfinWork;

/** The source rectangle's size along x (axis 0) or y (axis 1), once it is turned. */
int ff_sharpfin_turned_side(const SharpfinRequest *request, int axis);

bool ff_sharpfin_request_turns(const SharpfinRequest *request);
bool ff_sharpfin_request_has_bars(const SharpfinRequest *request);
bool ff_sharpfin_request_converts_color(const SharpfinRequest *request);

/** Whether src has ICtCp or a constant-luminance matrix, which only the color step converts. */
bool ff_sharpfin_request_decodes_matrix(const SharpfinRequest *request);

/** Whether each frame's peak is measured, if sharpfin_may_exceed_peak(). */
bool ff_sharpfin_request_measures_peak(const SharpfinRequest *request);

bool ff_sharpfin_request_dithers(const SharpfinRequest *request);

/** Whether each sample of dst is one of src's rectangle, but for deinterlacing, debanding and sharpening. */
bool ff_sharpfin_request_keeps_samples(const SharpfinRequest *request);

/** Whether the output frame is the source from its first sample on, but for sharpening. */
bool ff_sharpfin_request_is_copy(const SharpfinRequest *request);

#endif /* AVFILTER_SHARPFIN_CORE_REQUEST_H */
