/*
 * Moves frames to and from a CUDA device, real or emulated.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * FFmpeg's own transfers drop the last chroma row at odd heights, leave padding tidy and report
 * success after a failed copy, so the tests have their own.
 */

#ifndef TESTS_HARNESS_DEVICE_H
#define TESTS_HARNESS_DEVICE_H

#include "libavutil/frame.h"

/** How an uploaded frame lies in device memory. Every byte outside the picture is noise. */
typedef enum Layout {
    LAYOUT_POOL,       ///< a pool of the frame's size, as from hwupload
    LAYOUT_CODED,      ///< a larger pool, as from a decoder
    LAYOUT_FOREIGN,    ///< not from the pool: a decoder's own surface, with its own pitch
    LAYOUT_MISALIGNED, ///< aligned to one sample only, and ending with the last sample
    LAYOUT_COUNT
} Layout;

extern const char *const layout_names[LAYOUT_COUNT];

/** The "layout" of a frame_generate() description: pool, coded (default), foreign, misaligned. */
Layout layout_from_description(const char *description);

/** The process's one device, opened on first use. Borrowed. Exits if there is none. */
AVBufferRef *shared_device(void);
void shared_device_close(void);

/** Create a frames context for frames like this host frame. */
int pool_create(AVBufferRef **pool, AVBufferRef *device, const AVFrame *host, Layout layout);

/** Copy a host frame, with its properties, to a new device frame. */
int frame_upload(AVFrame **device_frame, const AVFrame *host, AVBufferRef *pool, Layout layout);

/** Copy a device frame, with its properties, to a new host frame. Waits for the stream. */
int frame_download(AVFrame **host, const AVFrame *device_frame);

/** Fill a device frame's whole allocation with the noise that frame_check_padding() expects. */
int frame_poison(AVFrame *device_frame);

/** AVERROR_BUG, and a log line, if an uploaded or poisoned frame changed outside its picture. */
int frame_check_padding(const AVFrame *device_frame);

#endif /* TESTS_HARNESS_DEVICE_H */
