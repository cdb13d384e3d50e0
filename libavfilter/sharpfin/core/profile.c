/*
 * Reads the primaries and transfer curve of an ICC profile.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "config.h"

#include <string.h>

#include "libavutil/log.h"

#include "libavfilter/sharpfin/core/profile.h"

#if CONFIG_LCMS2
#include "libavcodec/fflcms2.h"

/** Each column is what lcms2 makes of one primary, adapted to the white of BT.2020. */
static bool read_matrix(SharpfinMatrix *matrix, FFIccContext *icc, cmsHPROFILE source)
{
    static const SharpfinMatrix primaries = { { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
    SharpfinMatrix columns;
    cmsHPROFILE linear;

    if (ff_icc_profile_generate(icc, AVCOL_PRI_BT2020, AVCOL_TRC_LINEAR, &linear) < 0)
        return false;

    cmsHTRANSFORM transform = cmsCreateTransformTHR(icc->ctx, source, TYPE_RGB_DBL, linear, TYPE_RGB_DBL,
                                                    INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    cmsCloseProfile(linear);
    if (!transform)
        return false;
    cmsDoTransform(transform, primaries.m, columns.m, 3);
    cmsDeleteTransform(transform);
    for (int i = 0; i < 9; i++)
        matrix->m[i / 3][i % 3] = columns.m[i % 3][i / 3];
    return true;
}

static bool parse_profile(SharpfinProfile *profile, const AVFrameSideData *side_data, void *log_ctx)
{
    AVColorPrimariesDesc primaries;
    FFIccContext icc;

    if (ff_icc_context_init(&icc, log_ctx) < 0)
        return false;
    cmsSetLogErrorHandlerTHR(icc.ctx, nullptr); // the caller warns

    cmsHPROFILE handle = cmsOpenProfileFromMemTHR(icc.ctx, side_data->data, side_data->size);
    const bool is_supported = handle && cmsGetColorSpace(handle) == cmsSigRgbData &&
                              cmsIsMatrixShaper(handle) && ff_icc_profile_sanitize(&icc, handle) >= 0 &&
                              ff_icc_profile_read_primaries(&icc, handle, &primaries) >= 0 &&
                              ff_icc_profile_detect_transfer(&icc, handle, &profile->transfer) >= 0 &&
                              profile->transfer != AVCOL_TRC_UNSPECIFIED &&
                              read_matrix(&profile->to_bt2020, &icc, handle);

    if (handle)
        cmsCloseProfile(handle);
    ff_icc_context_uninit(&icc);
    if (is_supported)
        profile->primaries = av_csp_primaries_id_from_desc(&primaries);
    return is_supported;
}
#else
static bool parse_profile(SharpfinProfile *profile, const AVFrameSideData *side_data, void *log_ctx)
{
    return false;
}
#endif

bool ff_sharpfin_read_profile(SharpfinProfile *profile, const AVFrameSideData *side_data, void *log_ctx)
{
    if (!side_data)
        return false;
    if (!profile->data || profile->data->size != side_data->size ||
        memcmp(profile->data->data, side_data->data, side_data->size) != 0) {
        av_buffer_unref(&profile->data);
        profile->data = av_buffer_ref(side_data->buf);
        profile->is_supported = parse_profile(profile, side_data, log_ctx);
    }
    if (!profile->is_supported)
        av_log_once(log_ctx, AV_LOG_WARNING, AV_LOG_DEBUG, &profile->logged,
                    "The ICC profile is not applied: %s.\n",
                    CONFIG_LCMS2 ? "it is not an RGB matrix profile with a standard transfer curve"
                                 : "this FFmpeg was built without lcms2");
    return profile->is_supported;
}
