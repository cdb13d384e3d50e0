/*
 * Facts about pixel formats and untagged pictures.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavfilter/sharpfin/core/picture.h"

bool ff_sharpfin_is_rgb(enum AVPixelFormat format)
{
    return !!(av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_RGB);
}

bool ff_sharpfin_has_alpha(enum AVPixelFormat format)
{
    return !!(av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_ALPHA);
}

int ff_sharpfin_depth(enum AVPixelFormat format)
{
    return av_pix_fmt_desc_get(format)->comp[0].depth;
}

bool ff_sharpfin_is_hdr(enum AVColorTransferCharacteristic transfer)
{
    return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

bool ff_sharpfin_is_log(enum AVColorTransferCharacteristic transfer)
{
    return transfer == AVCOL_TRC_LOG || transfer == AVCOL_TRC_LOG_SQRT;
}

bool ff_sharpfin_is_hdr_matrix(enum AVColorSpace matrix)
{
    return matrix == AVCOL_SPC_BT2020_NCL || matrix == AVCOL_SPC_BT2020_CL || matrix == AVCOL_SPC_ICTCP;
}

bool ff_sharpfin_is_nonlinear_matrix(enum AVColorSpace matrix)
{
    return matrix == AVCOL_SPC_ICTCP || matrix == AVCOL_SPC_BT2020_CL ||
           matrix == AVCOL_SPC_CHROMA_DERIVED_CL;
}

bool ff_sharpfin_is_wide(enum AVColorPrimaries primaries)
{
    return primaries == AVCOL_PRI_BT2020 || primaries == AVCOL_PRI_SMPTE431 ||
           primaries == AVCOL_PRI_SMPTE432;
}

int ff_sharpfin_subsampling(enum AVPixelFormat format, int component, int axis)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);

    if (component != 1 && component != 2)
        return 1;
    return 1 << (axis ? desc->log2_chroma_h : desc->log2_chroma_w);
}

enum AVColorSpace ff_sharpfin_assumed_matrix(int width, int height)
{
    if (!width)
        return AVCOL_SPC_UNSPECIFIED;
    return width >= 1280 || height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}
