/*
 * Stands in for libnppig on the emulator: takes the nearest sample, by one device copy for each.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <dlfcn.h>
#include <stdint.h>

#include "bench/npp.h"

static int resize(int bytes, const uint8_t *src, int src_pitch, NppRect from, uint8_t *dst, int dst_pitch,
                  NppRect to, NppContext context)
{
    int (*copy)(void *dst, const void *src, size_t size, void *stream) =
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemcpyDtoDAsync_v2");
    int failed = !context.multiprocessors || !context.multiprocessor_threads || !context.major;

    for (int y = 0; y < to.height; y++) {
        const uint8_t *row = src + (2 * y + 1) * from.height / (2 * to.height) * src_pitch;

        for (int x = 0; x < to.width; x++)
            failed |= copy(dst + y * dst_pitch + x * bytes,
                           row + (2 * x + 1) * from.width / (2 * to.width) * bytes, bytes, context.stream);
    }
    return failed ? -1 : 0;
}

#define DEFINE_RESIZE(name, bytes)                                                                         \
    NppResize name;                                                                                        \
    int name(const void *src, int src_pitch, NppSize src_size, NppRect src_rect, void *dst, int dst_pitch, \
             NppSize dst_size, NppRect dst_rect, int interpolation, NppContext context)                    \
    {                                                                                                      \
        return resize(bytes, src, src_pitch, src_rect, dst, dst_pitch, dst_rect, context);                 \
    }

DEFINE_RESIZE(nppiResize_8u_C1R_Ctx, 1)
DEFINE_RESIZE(nppiResize_16u_C1R_Ctx, 2)
DEFINE_RESIZE(nppiResize_8u_C4R_Ctx, 4)
