/*
 * Finds accesses to shared memory by two threads with no barrier between them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_RACES_H
#define TESTS_EMULATOR_RACES_H

#include "machine.h"

/*
 * Each byte remembers its last writer and readers, so a race shows whatever order the warps happen to run in.
 * A stamp is a time, then a warp in 5 bits, then a lane in 6. Time moves on at each barrier.
 */
#define STAMP_LANE      0x03fu ///< all set for several lanes
#define STAMP_WARP      0x7c0u
#define STAMP_TICK      0x800u
#define STAMP_IN_FLIGHT UINT32_MAX ///< the byte awaits an asynchronous copy

static inline Stamp stamp_now(const Warp *warp, unsigned lane)
{
    return warp->block->now | warp->index << 6 | lane;
}

/** The quick test, which does not know about named barriers. */
static inline uint32_t may_race(Stamp earlier, Stamp own, Stamp block_fence, Stamp warp_fence)
{
    Stamp difference = (earlier ^ own) & (STAMP_WARP | STAMP_LANE);

    return (earlier >= (difference & STAMP_WARP ? block_fence : warp_fence)) & (difference != 0);
}

/** Stop the run if the stamps of this range show a race with this thread. */
void check_order(const Warp *warp, const Step *step, unsigned lane, const Stamp *stamps, size_t offset,
                 size_t size);

void races_begin_block(Block *block);
void races_arrive(Warp *warp, Barrier *barrier);
void races_release(Block *block, const Barrier *barrier);

/** @param reader the lane, or STAMP_LANE if the bytes go to other lanes */
static inline __attribute__((always_inline)) void
note_shared_read(Warp *warp, const Step *step, unsigned lane, unsigned reader, size_t offset, size_t size)
{
    const Block *block = warp->block;
    const Stamp *writes = block->last_write + offset;
    Stamp *reads = block->last_read + offset, *others = block->other_warps_read + offset;
    Stamp own = stamp_now(warp, reader), block_fence = block->fence, warp_fence = warp->known[warp->index];
    uint32_t suspect = 0;

    INDEPENDENT_LANES
#pragma GCC unroll 1
    for (size_t i = 0; i < size; i++) {
        Stamp read = reads[i];
        bool other_warp = (read ^ own) & STAMP_WARP;

        suspect |= may_race(writes[i], own, block_fence, warp_fence);
        others[i] = other_warp ? read : others[i];
        reads[i] =
            (!other_warp & (read >= warp_fence) & ((read & STAMP_LANE) != reader)) ? own | STAMP_LANE : own;
    }
    if (suspect)
        check_order(warp, step, reader == STAMP_LANE ? lane | WARP_SIZE : lane, block->last_write, offset,
                    size);
}

/** @param bytes about to be stored, since threads may race to store equal values; NULL to start a copy */
static inline __attribute__((always_inline)) void note_shared_write(Warp *warp, const Step *step,
                                                                    unsigned lane, const uint8_t *bytes,
                                                                    size_t offset, size_t size)
{
    const Block *block = warp->block;
    const Stamp *reads = block->last_read + offset, *others = block->other_warps_read + offset;
    Stamp *writes = block->last_write + offset;
    Stamp own = stamp_now(warp, lane), block_fence = block->fence, warp_fence = warp->known[warp->index];
    uint32_t suspect = 0;

#pragma GCC unroll 1
    for (size_t i = 0; i < size; i++)
        suspect |= may_race(writes[i], own, block_fence, warp_fence) |
                   may_race(reads[i], own, block_fence, warp_fence) |
                   may_race(others[i], own, block_fence, warp_fence);
    for (size_t i = 0; suspect && i < size; i++) {
        if (!bytes || bytes[i] != block->shared[offset + i] || writes[i] == STAMP_IN_FLIGHT)
            check_order(warp, step, lane, block->last_write, offset + i, 1);
        check_order(warp, step, lane, block->last_read, offset + i, 1);
        check_order(warp, step, lane, block->other_warps_read, offset + i, 1);
    }
    for (size_t i = 0; i < size; i++)
        writes[i] = bytes ? own : STAMP_IN_FLIGHT;
}

#endif /* TESTS_EMULATOR_RACES_H */
