/*
 * Ranges, matrices, primaries and transfer curves, as numbers.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/common.h"
#include "libavutil/csp.h"
#include "libavutil/error.h"
#include "libavutil/log.h"

#include "libavfilter/sharpfin/core/color.h"

SharpfinLevels ff_sharpfin_levels(int depth, int full_range, int is_chroma)
{
    const int unit = 1 << (depth - 8);

    if (full_range)
        return (SharpfinLevels){ is_chroma ? 128 * unit : 0, (1 << depth) - 1 };
    return (SharpfinLevels){ (is_chroma ? 128 : 16) * unit, (is_chroma ? 224 : 219) * unit };
}

SharpfinLevels ff_sharpfin_get_component_levels(const SharpfinPicture *picture, int component)
{
    return ff_sharpfin_levels(ff_sharpfin_depth(picture->format),
                              component == SHARPFIN_ALPHA || picture->range == AVCOL_RANGE_JPEG,
                              !ff_sharpfin_is_rgb(picture->format) && (component == 1 || component == 2));
}

SharpfinMatrix ff_sharpfin_matrix_product(SharpfinMatrix second, SharpfinMatrix first)
{
    SharpfinMatrix product;

    for (int i = 0; i < 9; i++) {
        double sum = 0;

        for (int k = 0; k < 3; k++)
            sum += second.m[i / 3][k] * first.m[k][i % 3];
        /* The planner reads only the components whose gain is not exactly zero. */
        product.m[i / 3][i % 3] = fabs(sum - round(sum)) < 1e-9 ? round(sum) : sum;
    }
    return product;
}

static double cofactor(const SharpfinMatrix *a, int row, int column)
{
    return a->m[(row + 1) % 3][(column + 1) % 3] * a->m[(row + 2) % 3][(column + 2) % 3] -
           a->m[(row + 1) % 3][(column + 2) % 3] * a->m[(row + 2) % 3][(column + 1) % 3];
}

SharpfinMatrix ff_sharpfin_matrix_inverse(SharpfinMatrix matrix)
{
    SharpfinMatrix inverse;
    double determinant = 0;

    for (int i = 0; i < 3; i++)
        determinant += matrix.m[0][i] * cofactor(&matrix, 0, i);
    for (int i = 0; i < 9; i++)
        inverse.m[i / 3][i % 3] = cofactor(&matrix, i % 3, i / 3) / determinant;
    return inverse;
}

bool ff_sharpfin_same_matrix(enum AVColorSpace a, enum AVColorSpace b)
{
    return (a == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M : a) ==
           (b == AVCOL_SPC_BT470BG ? AVCOL_SPC_SMPTE170M : b);
}

static const AVColorPrimariesDesc *chromaticities(enum AVColorPrimaries primaries)
{
    const AVColorPrimariesDesc *desc = av_csp_primaries_desc_from_id(primaries);

    return desc ? desc : av_csp_primaries_desc_from_id(AVCOL_PRI_BT709);
}

SharpfinMatrix ff_sharpfin_get_xyz_matrix(enum AVColorPrimaries primaries)
{
    const AVColorPrimariesDesc *desc = chromaticities(primaries);
    const AVCIExy *points[4] = { &desc->prim.r, &desc->prim.g, &desc->prim.b, &desc->wp };
    SharpfinMatrix xyz, white = {};

    for (int i = 0; i < 4; i++) {
        const double x = av_q2d(points[i]->x), y = av_q2d(points[i]->y), column[3] = { x, y, 1 - x - y };

        for (int row = 0; row < 3; row++)
            (i < 3 ? &xyz : &white)->m[row][i % 3] = column[row];
    }
    /* Its first column becomes the amount of each primary in white. */
    white = ff_sharpfin_matrix_product(ff_sharpfin_matrix_inverse(xyz), white);
    for (int i = 0; i < 9; i++)
        xyz.m[i / 3][i % 3] *= white.m[i % 3][0] / av_q2d(desc->wp.y);
    return xyz;
}

static SharpfinMatrix invert_fixed_point_matrix(SharpfinMatrix matrix)
{
    for (int i = 0; i < 9; i++)
        matrix.m[i / 3][i % 3] /= 4096;
    return ff_sharpfin_matrix_inverse(matrix);
}

SharpfinMatrix ff_sharpfin_get_ictcp_matrix(enum AVColorTransferCharacteristic transfer)
{
    static const SharpfinMatrix pq = {
        { { 2048, 2048, 0 }, { 6610, -13613, 7003 }, { 17933, -17390, -543 } }
    };
    static const SharpfinMatrix hlg = { { { 2048, 2048, 0 }, { 3625, -7465, 3840 }, { 9500, -9212, -288 } } };

    return invert_fixed_point_matrix(transfer == AVCOL_TRC_ARIB_STD_B67 ? hlg : pq);
}

SharpfinMatrix ff_sharpfin_get_lms_matrix(void)
{
    return invert_fixed_point_matrix(
        (SharpfinMatrix){ { { 1688, 2146, 262 }, { 683, 2951, 462 }, { 99, 309, 3688 } } });
}

static SharpfinMatrix get_ycbcr_matrix(double r, double b)
{
    const double g = 1 - r - b, u = 2 * (1 - b), v = 2 * (1 - r);

    return (SharpfinMatrix){ { { r, g, b }, { -r / u, -g / u, 0.5 }, { 0.5, -g / v, -b / v } } };
}

static int matrix_from_rgb(SharpfinMatrix *matrix, SharpfinSignals to, void *log_ctx)
{
    const AVLumaCoefficients *luma = av_csp_luma_coeffs_from_avcsp(to.matrix);

    if (to.rgb) {
        *matrix = SHARPFIN_IDENTITY;
    } else if (to.matrix == AVCOL_SPC_YCGCO) {
        *matrix = (SharpfinMatrix){ { { 0.25, 0.5, 0.25 }, { -0.25, 0.5, -0.25 }, { 0.5, 0, -0.5 } } };
    } else if (to.matrix == AVCOL_SPC_CHROMA_DERIVED_NCL) {
        const SharpfinMatrix xyz = ff_sharpfin_get_xyz_matrix(to.primaries);

        *matrix = get_ycbcr_matrix(xyz.m[1][0], xyz.m[1][2]);
    } else if (luma && to.matrix != AVCOL_SPC_RGB && to.matrix != AVCOL_SPC_BT2020_CL) {
        *matrix = get_ycbcr_matrix(av_q2d(luma->cr), av_q2d(luma->cb));
    } else {
        av_log(log_ctx, AV_LOG_ERROR,
               "Cannot convert to or from the matrix %s in YUV frames. "
               "Keep that matrix, or if the tag is wrong correct it with setparams.\n",
               av_color_space_name(to.matrix));
        return AVERROR(ENOSYS);
    }
    return 0;
}

int ff_sharpfin_signal_matrix(SharpfinMatrix *matrix, SharpfinSignals from, SharpfinSignals to, void *log_ctx)
{
    SharpfinMatrix a, b;
    int ret;

    *matrix = SHARPFIN_IDENTITY;
    if (from.rgb == to.rgb &&
        (from.rgb || (from.matrix == to.matrix && from.matrix != AVCOL_SPC_CHROMA_DERIVED_NCL)))
        return 0;
    if ((ret = matrix_from_rgb(&a, from, log_ctx)) < 0 || (ret = matrix_from_rgb(&b, to, log_ctx)) < 0)
        return ret;
    *matrix = ff_sharpfin_matrix_product(b, ff_sharpfin_matrix_inverse(a));
    return 0;
}

SharpfinMatrix ff_sharpfin_cone_matrix(enum AVColorPrimaries primaries)
{
    /* Hunt, Pointer and Estevez's cones, with some of each leaking into the others, as in ICtCp. */
    static const SharpfinMatrix cones = {
        { { 0.40024, 0.70760, -0.08081 }, { -0.22630, 1.16532, 0.04570 }, { 0, 0, 0.91822 } }
    };
    static const SharpfinMatrix leak = {
        { { 0.92, 0.04, 0.04 }, { 0.04, 0.92, 0.04 }, { 0.04, 0.04, 0.92 } }
    };
    SharpfinMatrix result = ff_sharpfin_matrix_product(ff_sharpfin_matrix_product(leak, cones),
                                                       ff_sharpfin_get_xyz_matrix(primaries));

    for (int row = 0; row < 3; row++) {
        double sum = 0;

        for (int i = 0; i < 3; i++)
            sum += result.m[row][i];
        for (int i = 0; i < 3; i++)
            result.m[row][i] /= sum;
    }
    return result;
}

SharpfinMatrix ff_sharpfin_primaries_matrix(enum AVColorPrimaries from, enum AVColorPrimaries to)
{
    return ff_sharpfin_matrix_product(ff_sharpfin_matrix_inverse(ff_sharpfin_cone_matrix(to)),
                                      ff_sharpfin_cone_matrix(from));
}

double ff_sharpfin_transfer_power(enum AVColorTransferCharacteristic transfer)
{
    if (ff_sharpfin_is_hdr(transfer) || ff_sharpfin_is_log(transfer) || transfer == AVCOL_TRC_IEC61966_2_1)
        return 0;
    return transfer == AVCOL_TRC_LINEAR    ? 1
           : transfer == AVCOL_TRC_GAMMA22 ? 2.2
           : transfer == AVCOL_TRC_GAMMA28 ? 2.8
                                           : 2.4;
}

bool ff_sharpfin_same_light(const SharpfinPicture *a, const SharpfinPicture *b)
{
    const double power = ff_sharpfin_transfer_power(a->transfer);

    return (power ? power == ff_sharpfin_transfer_power(b->transfer) : a->transfer == b->transfer) &&
           av_csp_primaries_id_from_desc(chromaticities(a->primaries)) ==
               av_csp_primaries_id_from_desc(chromaticities(b->primaries));
}

double ff_sharpfin_pq(double nits)
{
    const double p = pow(nits / 10000, 2610 / 16384.0);

    return pow((107 + 2413 * p) / (128 + 2392 * p), 2523 / 32.0);
}

/** For a display of 1000 nits whose black is a thousandth of SDR white. */
static double hlg_signal(double nits, double luminance_nits)
{
    const double lift = sqrt(3 * pow(SHARPFIN_SDR_WHITE_NITS * 1e-6, 1 / 1.2));
    const double scene = nits ? nits / 1000 * pow(luminance_nits / 1000, 1 / 1.2 - 1) : 0;

    return av_clipd((av_csp_trc_func_from_id(AVCOL_TRC_ARIB_STD_B67)(scene) - lift) / (1 - lift), 0, 1);
}

void ff_sharpfin_color_in(double rgb[3], const uint8_t color[3], const SharpfinPicture *picture)
{
    const int wide = ff_sharpfin_is_wide(picture->primaries);
    const SharpfinMatrix matrix =
        ff_sharpfin_primaries_matrix(AVCOL_PRI_BT709, wide ? picture->primaries : AVCOL_PRI_BT709);
    double light[3] = {};

    for (int i = 0; i < 9; i++)
        light[i / 3] += matrix.m[i / 3][i % 3] * pow(color[i % 3] / 255.0, 2.4);
    for (int i = 0; i < 3; i++) {
        const double nits = FFMAX(light[i], 0) * SHARPFIN_SDR_WHITE_NITS;

        if (picture->transfer == AVCOL_TRC_SMPTE2084)
            rgb[i] = ff_sharpfin_pq(nits);
        else if (picture->transfer == AVCOL_TRC_ARIB_STD_B67)
            rgb[i] = hlg_signal(nits, (0.2627 * light[0] + 0.6780 * light[1] + 0.0593 * light[2]) *
                                          SHARPFIN_SDR_WHITE_NITS);
        else
            rgb[i] = pow(av_clipd(light[i], 0, 1), picture->transfer == AVCOL_TRC_LINEAR ? 1 : 1 / 2.4);
    }
}
