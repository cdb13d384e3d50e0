/*
 * What cunny_cuda should make of a whole frame, in float64.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_UPSCALE_H
#define TESTS_REFERENCE_UPSCALE_H

#include "libavfilter/cunny/model.h"

#include "tests/harness/picture.h"

/**
 * Options are named, with numbers in place of expressions. An ONNX model needs w, h and passes to be given.
 * Aborts if the model cannot be loaded.
 */
Picture *reference_upscale(const AVFrame *in, const char *options);

/** The same with a model that has not been through the shader reader. */
Picture *reference_upscale_with(const CunnyModel *model, const AVFrame *in, const char *options);

#endif /* TESTS_REFERENCE_UPSCALE_H */
