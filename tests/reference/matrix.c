/*
 * The linear maps of colour in float64: codes, YUV matrices and primaries.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/matrix.h"

#include "libavutil/csp.h"
#include "libavutil/pixdesc.h"

#include "tests/harness/description.h"

Coding coding_of(const Picture *picture, int component)
{
    double unit = 1 << (picture->depth - 8);
    int is_chroma = !picture->is_rgb && (component == 1 || component == 2);

    if (picture->full_range || component == ALPHA)
        return (Coding){ is_chroma ? 128 * unit : 0, 256 * unit - 1 };
    return is_chroma ? (Coding){ 128 * unit, 224 * unit } : (Coding){ 16 * unit, 219 * unit };
}

static const AVLumaCoefficients *luma_weights(enum AVColorSpace matrix)
{
    const AVLumaCoefficients *weights = av_csp_luma_coeffs_from_avcsp(matrix);

    if (!weights || matrix == AVCOL_SPC_YCGCO || matrix == AVCOL_SPC_BT2020_CL)
        description_reject("matrix to convert", av_color_space_name(matrix));
    return weights;
}

void convert_matrix(double value[3], enum AVColorSpace from, enum AVColorSpace to)
{
    if (from == to)
        return;
    if (from != AVCOL_SPC_RGB) {
        const AVLumaCoefficients *k = luma_weights(from);
        double red = value[0] + 2 * (1 - av_q2d(k->cr)) * value[2];
        double blue = value[0] + 2 * (1 - av_q2d(k->cb)) * value[1];

        value[1] = (value[0] - av_q2d(k->cr) * red - av_q2d(k->cb) * blue) / av_q2d(k->cg);
        value[0] = red;
        value[2] = blue;
    }
    if (to != AVCOL_SPC_RGB) {
        const AVLumaCoefficients *k = luma_weights(to);
        double red = value[0], blue = value[2];

        value[0] = av_q2d(k->cr) * red + av_q2d(k->cg) * value[1] + av_q2d(k->cb) * blue;
        value[1] = (blue - value[0]) / (2 * (1 - av_q2d(k->cb)));
        value[2] = (red - value[0]) / (2 * (1 - av_q2d(k->cr)));
    }
}

void matrix_apply(const Matrix *matrix, double value[3])
{
    const double x = value[0], y = value[1], z = value[2];

    for (int i = 0; i < 3; i++)
        value[i] = matrix->m[i][0] * x + matrix->m[i][1] * y + matrix->m[i][2] * z;
}

static Matrix product(const Matrix *a, const Matrix *b)
{
    Matrix result = { 0 };

    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++)
                result.m[i][j] += a->m[i][k] * b->m[k][j];
    return result;
}

static double cofactor(const Matrix *a, int i, int j)
{
    return a->m[(i + 1) % 3][(j + 1) % 3] * a->m[(i + 2) % 3][(j + 2) % 3] -
           a->m[(i + 1) % 3][(j + 2) % 3] * a->m[(i + 2) % 3][(j + 1) % 3];
}

Matrix matrix_inverse(const Matrix *matrix)
{
    double determinant = 0;
    Matrix result;

    for (int j = 0; j < 3; j++)
        determinant += matrix->m[0][j] * cofactor(matrix, 0, j);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result.m[j][i] = cofactor(matrix, i, j) / determinant;
    return result;
}

static Matrix matrix_to_xyz(enum AVColorPrimaries primaries)
{
    const AVColorPrimariesDesc *desc = av_csp_primaries_desc_from_id(primaries);
    const AVCIExy corners[3] = { desc->prim.r, desc->prim.g, desc->prim.b };
    const double x = av_q2d(desc->wp.x), y = av_q2d(desc->wp.y);
    double amounts[3] = { x / y, 1, (1 - x - y) / y }; // white, in XYZ and then as a mix of the corners
    Matrix result, inverse;

    for (int j = 0; j < 3; j++) {
        result.m[0][j] = av_q2d(corners[j].x);
        result.m[1][j] = av_q2d(corners[j].y);
        result.m[2][j] = 1 - result.m[0][j] - result.m[1][j];
    }
    inverse = matrix_inverse(&result);
    matrix_apply(&inverse, amounts);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result.m[i][j] *= amounts[j];
    return result;
}

Matrix matrix_to_cones(enum AVColorPrimaries primaries)
{
    static const Matrix cones = {
        { { 0.40024, 0.70760, -0.08081 }, { -0.22630, 1.16532, 0.04570 }, { 0, 0, 0.91822 } }
    };
    static const Matrix crosstalk = { { { 0.92, 0.04, 0.04 }, { 0.04, 0.92, 0.04 }, { 0.04, 0.04, 0.92 } } };
    const Matrix xyz = matrix_to_xyz(primaries), mixed = product(&crosstalk, &cones);
    Matrix result = product(&mixed, &xyz);

    for (int i = 0; i < 3; i++) {
        double sum = result.m[i][0] + result.m[i][1] + result.m[i][2];

        for (int j = 0; j < 3; j++)
            result.m[i][j] /= sum;
    }
    return result;
}

Matrix matrix_between_primaries(enum AVColorPrimaries from, enum AVColorPrimaries to)
{
    const Matrix in = matrix_to_cones(from), out = matrix_to_cones(to), inverse = matrix_inverse(&out);

    return product(&inverse, &in);
}
