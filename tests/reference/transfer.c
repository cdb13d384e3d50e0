/*
 * Transfer curves in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/reference/transfer.h"

#include <math.h>

#include "libavutil/common.h"

/* SMPTE ST 2084 and ARIB STD-B67. Both are mirrored below zero. */
#define PQ_M1 (2610.0 / 16384)
#define PQ_M2 (2523.0 / 32)
#define PQ_C1 (3424.0 / 4096)
#define PQ_C2 (2413.0 / 128)
#define PQ_C3 (2392.0 / 128)
#define HLG_A 0.17883277
#define HLG_B 0.28466892
#define HLG_C 0.55991073

#define HLG_PEAK  1000.0
#define HLG_GAMMA 1.2

int transfer_is_hdr(enum AVColorTransferCharacteristic transfer)
{
    return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

double transfer_to_light(enum AVColorTransferCharacteristic transfer, double value)
{
    double v = fabs(value);

    if (transfer == AVCOL_TRC_SMPTE2084) {
        v = pow(v, 1 / PQ_M2);
        return copysign(pow(fmax(v - PQ_C1, 0) / (PQ_C2 - PQ_C3 * v), 1 / PQ_M1), value);
    }
    if (transfer == AVCOL_TRC_ARIB_STD_B67)
        return copysign(v <= 0.5 ? v * v / 3 : (exp((v - HLG_C) / HLG_A) + HLG_B) / 12, value);
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

double transfer_from_light(enum AVColorTransferCharacteristic transfer, double light)
{
    double l = fabs(light);

    if (transfer == AVCOL_TRC_SMPTE2084) {
        l = pow(l, PQ_M1);
        return copysign(pow((PQ_C1 + PQ_C2 * l) / (1 + PQ_C3 * l), PQ_M2), light);
    }
    if (transfer == AVCOL_TRC_ARIB_STD_B67)
        return copysign(l <= 1.0 / 12 ? sqrt(3 * l) : HLG_A * log(12 * l - HLG_B) + HLG_C, light);
    return light <= 0.04045 / 12.92 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

double pq_to_nits(double value)
{
    return 10000 * transfer_to_light(AVCOL_TRC_SMPTE2084, av_clipd(value, 0, 1));
}

double pq_from_nits(double nits)
{
    return transfer_from_light(AVCOL_TRC_SMPTE2084, nits > 0 ? nits / 10000 : 0);
}

/* BT.2100's beta, which lifts HLG's black to the display's. */
static double hlg_lift(void)
{
    return sqrt(3 * pow(SDR_BLACK / HLG_PEAK, 1 / HLG_GAMMA));
}

static double hlg_luminance(const double rgb[3])
{
    return 0.2627 * rgb[0] + 0.6780 * rgb[1] + 0.0593 * rgb[2];
}

static void hlg_to_nits(double rgb[3])
{
    double lift = hlg_lift(), gain;

    for (int c = 0; c < 3; c++)
        rgb[c] = transfer_to_light(AVCOL_TRC_ARIB_STD_B67, lift + (1 - lift) * av_clipd(rgb[c], 0, 1));
    gain = HLG_PEAK * pow(hlg_luminance(rgb), HLG_GAMMA - 1);
    for (int c = 0; c < 3; c++)
        rgb[c] *= gain;
}

static void hlg_from_nits(double rgb[3])
{
    double lift = hlg_lift(), gain;

    for (int c = 0; c < 3; c++)
        rgb[c] = av_clipd(rgb[c] / HLG_PEAK, 0, 1);
    gain = pow(fmax(hlg_luminance(rgb), 1e-30), 1 / HLG_GAMMA - 1);
    for (int c = 0; c < 3; c++)
        rgb[c] =
            av_clipd((transfer_from_light(AVCOL_TRC_ARIB_STD_B67, gain * rgb[c]) - lift) / (1 - lift), 0, 1);
}

static double sdr_power(enum AVColorTransferCharacteristic transfer)
{
    return transfer == AVCOL_TRC_GAMMA22   ? 2.2
           : transfer == AVCOL_TRC_GAMMA28 ? 2.8
           : transfer == AVCOL_TRC_LINEAR  ? 1
                                           : 2.4;
}

void transfer_to_nits(enum AVColorTransferCharacteristic transfer, double rgb[3])
{
    if (transfer == AVCOL_TRC_ARIB_STD_B67) {
        hlg_to_nits(rgb);
        return;
    }
    for (int c = 0; c < 3; c++) {
        double value = av_clipd(rgb[c], 0, 1);

        if (transfer == AVCOL_TRC_SMPTE2084)
            rgb[c] = pq_to_nits(value);
        else if (transfer == AVCOL_TRC_IEC61966_2_1)
            rgb[c] = SDR_WHITE * transfer_to_light(transfer, value);
        else
            rgb[c] = SDR_WHITE * pow(value, sdr_power(transfer));
    }
}

void transfer_from_nits(enum AVColorTransferCharacteristic transfer, double rgb[3])
{
    if (transfer == AVCOL_TRC_ARIB_STD_B67) {
        hlg_from_nits(rgb);
        return;
    }
    for (int c = 0; c < 3; c++) {
        double light = av_clipd(rgb[c] / SDR_WHITE, 0, 1);

        if (transfer == AVCOL_TRC_SMPTE2084)
            rgb[c] = pq_from_nits(fmin(rgb[c], 10000));
        else if (transfer == AVCOL_TRC_IEC61966_2_1)
            rgb[c] = transfer_from_light(transfer, light);
        else
            rgb[c] = pow(light, 1 / sdr_power(transfer));
    }
}
