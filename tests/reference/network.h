/*
 * A float64 evaluation of a network graph, which shares no code with the kernels or their planner.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_NETWORK_H
#define TESTS_REFERENCE_NETWORK_H

#include "libavfilter/cunny/model.h"

/**
 * Run a model on a picture of values in 0..1, stored as [row][column][channel]. Free the result with free().
 * @param strength scales a shader's residual; must be 1 for an ONNX model
 */
double *reference_run_model(const CunnyModel *model, const double *picture, int width, int height,
                            double strength);

#endif /* TESTS_REFERENCE_NETWORK_H */
