/*
 * Times work on a CUDA stream without the gaps that the host leaves between launches.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef BENCH_STOPWATCH_H
#define BENCH_STOPWATCH_H

#include <stddef.h>

#include "libavutil/buffer.h"

#define STOPWATCH_MAX_BATCHES 101

typedef struct Stopwatch Stopwatch;

typedef struct Card {
    char name[128];
    int driver_version;
    int major, minor; ///< its compute capability
    int multiprocessors, multiprocessor_threads, multiprocessor_shared_bytes;
    int l2_bytes;
    double copy_bytes_per_us; ///< read plus written, in a copy far larger than the L2
} Card;

/** Medians over batches, per step. */
typedef struct Timing {
    double device_us;
    double host_us;
    double spread; ///< interquartile range of device_us over its median
    int gapless;   ///< most batches were queued whole before the device reached them
} Timing;

/** Queues one frame's work on the device's stream. */
typedef int (*StopwatchStep)(void *opaque);

/** The device's context stays current until stopwatch_free(), which a failure needs too. */
int stopwatch_open(Stopwatch **out, AVBufferRef *device, Card *card);
void stopwatch_free(Stopwatch **watch);

int stopwatch_time(Stopwatch *watch, StopwatchStep step, void *opaque, int batches, Timing *timing);

/** Waits for the stream. Fails for good once a kernel has faulted. */
int stopwatch_wait(Stopwatch *watch);
void *stopwatch_stream(const Stopwatch *watch);
int stopwatch_copy(Stopwatch *watch, void *dst, const void *src, size_t size);
int stopwatch_free_memory(Stopwatch *watch, size_t *bytes);

#endif /* BENCH_STOPWATCH_H */
