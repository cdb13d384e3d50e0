/*
 * The picture that is timed, and how far two results are apart.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include "libavutil/frame.h"

/** Fills an allocated software frame with waves and noise. */
int scene_draw(AVFrame *frame);

/** PSNR of the worst component in dB, at most 99; 0 for software frames of unlike size or format. */
int scene_psnr(const AVFrame *a, const AVFrame *b, double *psnr);

#endif /* BENCH_SCENE_H */
