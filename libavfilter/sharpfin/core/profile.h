/*
 * Reads the primaries and transfer curve of an ICC profile.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_CORE_PROFILE_H
#define AVFILTER_SHARPFIN_CORE_PROFILE_H

#include "libavutil/frame.h"

#include "libavfilter/sharpfin/core/color.h"

/** All zeros is the initial state. */
typedef struct SharpfinProfile {
    AVBufferRef *data; ///< that the other fields describe
    bool is_supported;
    enum AVColorTransferCharacteristic transfer;
    enum AVColorPrimaries primaries; ///< unspecified if no tag names them
    SharpfinMatrix to_bt2020;        ///< in linear light
    int logged;
} SharpfinProfile;

/**
 * Describes side_data, which is quick if it equals that of the previous call. Warns once if it is not an RGB
 * matrix profile with a standard transfer curve.
 *
 * @return profile->is_supported, or false if side_data is NULL
 */
bool ff_sharpfin_read_profile(SharpfinProfile *profile, const AVFrameSideData *side_data, void *log_ctx);

#endif /* AVFILTER_SHARPFIN_CORE_PROFILE_H */
