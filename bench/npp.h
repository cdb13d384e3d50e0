/*
 * NPP's Lanczos resize as a peer. The library is opened at run time, so no build needs the toolkit.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef BENCH_NPP_H
#define BENCH_NPP_H

#include "libavutil/frame.h"

#include "bench/stopwatch.h"

/* NppiSize, NppiRect, NppStreamContext and nppiResize_*_Ctx(), as they are from NPP 11 to 13. */
typedef struct NppSize {
    int width, height;
} NppSize;

typedef struct NppRect {
    int x, y, width, height;
} NppRect;

typedef struct NppContext {
    void *stream;
    int device, multiprocessors, multiprocessor_threads, block_threads;
    size_t block_shared_bytes;
    int major, minor;
    unsigned stream_flags;
    int reserved;
} NppContext;

typedef int NppResize(const void *src, int src_pitch, NppSize src_size, NppRect src_rect, void *dst,
                      int dst_pitch, NppSize dst_size, NppRect dst_rect, int interpolation,
                      NppContext context);

typedef struct Npp {
    NppResize *resize;
    NppContext context;
    enum AVPixelFormat format;
} Npp;

int npp_is_installed(void);

/** For planar formats and four-byte RGB: NPP cannot resize the interleaved chroma of NV12 or P010. */
int npp_open(Npp *npp, const Card *card, void *stream, enum AVPixelFormat format);

/** Queues the resize of one CUDA frame into another. The device's context must be current. */
int npp_resize(const Npp *npp, AVFrame *dst, const AVFrame *src);

#endif /* BENCH_NPP_H */
