/*
 * What the tests of long-running streams share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_STREAMS_STREAMS_H
#define TESTS_STREAMS_STREAMS_H

#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"

#include "tests/emulator/emulator.h"
#include "tests/harness/graph.h"
#include "tests/harness/picture.h"
#include "tests/harness/suite.h"

/** Both filters, from their fewest resources to their most, for frames of about 24x16. */
#define NB_FILTERS 5
extern const char *const filters[NB_FILTERS];

/** What the ffmpeg command ends a graph with, for an encoder that takes both kinds of frame. */
#define LIKE_NVENC "format=yuv420p|nv12|p010le|yuv444p|p016le|yuv444p16le|bgr0|bgra|rgb0|rgba|cuda"

AVCUDADeviceContext *cuda_of(const AVBufferRef *device);

/** The emulator's controls; on a GPU NULL, after printing what goes unchecked. */
const EmulatorControl *emulator_or_skip(const char *unchecked);

/** Upload to a pool of the frame's own. */
AVFrame *upload(AVBufferRef *device, const AVFrame *host, Layout layout);

/** What a new graph makes of this frame alone. */
AVFrame *filter_alone(const char *filter, const AVFrame *host);

/** Assert that a frame of either kind holds the pixels of a host frame. */
void assert_holds(const AVFrame *frame, const AVFrame *expected);

/** The blocks and bytes that FFmpeg and the filters hold on the heap. Not thread safe. */
typedef struct HeapUse {
    int64_t blocks, bytes;
} HeapUse;
HeapUse heap_use(void);

/** Make the n-th allocation from now through av_malloc() or av_realloc() fail, once. 0 disarms. */
void heap_fail_allocation(int64_t n);

/** The name of the call that was made to fail since heap_fail_allocation(), or NULL. */
const char *heap_failed_allocation(void);

void add_change_tests(Suite *suite);
void add_encoder_tests(Suite *suite);
void add_failure_tests(Suite *suite);
void add_hdr_tests(Suite *suite);
void add_host_tests(Suite *suite);
void add_soak_tests(Suite *suite);

#endif /* TESTS_STREAMS_STREAMS_H */
