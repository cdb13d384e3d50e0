/*
 * Sums up which code a frame runs, by listening to FFmpeg's calls to the driver.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef BENCH_FINGERPRINT_H
#define BENCH_FINGERPRINT_H

#include <stdint.h>

#include "libavutil/buffer.h"

typedef struct Fingerprint {
    /** A CRC of each launch's PTX, entry, grid, block and shared memory. Arguments hold addresses, so not
     * them. */
    uint32_t launches;
    int64_t loaded_bytes; ///< of PTX, launched or not, which a cold driver has to compile
    int launch_count;
} Fingerprint;

/** For one device, before any filter uses it. With skip_launches, taking a fingerprint runs no kernel. */
void fingerprint_attach(AVBufferRef *device, int skip_launches);
void fingerprint_detach(void);

/** Only launches between these two go through the listener, so timed ones cost nothing more. */
void fingerprint_begin(void);
Fingerprint fingerprint_end(void);

#endif /* BENCH_FINGERPRINT_H */
