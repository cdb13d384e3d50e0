/*
 * The order that barriers give to the threads of a block.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "races.h"

/* A lane with WARP_SIZE added reads for the whole warp, so even its own earlier store needs a barrier. */
void check_order(const Warp *warp, const Step *step, unsigned lane, const Stamp *stamps, size_t offset,
                 size_t size)
{
    for (size_t at = offset; at < offset + size; at++) {
        unsigned other_warp = (stamps[at] & STAMP_WARP) >> 6, other_lane = stamps[at] & STAMP_LANE;
        bool same_warp = other_warp == warp->index;

        if (stamps[at] == STAMP_IN_FLIGHT)
            fault_in_thread(warp, step, lane % WARP_SIZE, "missing wait: shared byte %zu awaits cp.async",
                            at);
        if (stamps[at] < warp->known[other_warp] || (same_warp && other_lane == lane && lane < WARP_SIZE))
            continue;
        fault_in_thread(warp, step, lane % WARP_SIZE, "missing %s: shared byte %zu was %s by %s %u",
                        same_warp ? "warp barrier" : "barrier", at,
                        stamps == warp->block->last_write ? "written" : "read",
                        same_warp ? "other lanes of warp" : "warp", other_warp);
    }
}

static Stamp tick(Block *block)
{
    if (block->now > UINT32_MAX - 3 * STAMP_TICK)
        fault("a block has passed two million barriers");
    return block->now += STAMP_TICK;
}

static void order_whole_block(Block *block)
{
    block->fence = tick(block);
    for (int i = 0; i < block->nb_warps; i++)
        for (int j = 0; j < MAX_WARPS; j++)
            block->warps[i].known[j] = block->fence;
}

void races_begin_block(Block *block)
{
    memset(block->last_write, 0, block->shared_bytes * sizeof(Stamp));
    memset(block->last_read, 0, block->shared_bytes * sizeof(Stamp));
    memset(block->other_warps_read, 0, block->shared_bytes * sizeof(Stamp));
    block->now = 0;
    order_whole_block(block);
}

/* A barrier of only some lanes is taken to order them all. */
void run_warp_barrier(Warp *warp, const Step *step, uint32_t lanes)
{
    warp->known[warp->index] = tick(warp->block);
}

void races_arrive(Warp *warp, Barrier *barrier)
{
    Stamp now = tick(warp->block);

    for (int i = 0; i < MAX_WARPS; i++)
        barrier->known[i] = MAX(barrier->known[i], warp->known[i]);
    barrier->known[warp->index] = now;
}

void races_release(Block *block, const Barrier *barrier)
{
    /* Only a barrier without a count takes a warp's exit for its arrival. */
    if (barrier->waiting == block->running && !barrier->expected) {
        order_whole_block(block);
        return;
    }
    FOR_EACH_LANE (index, barrier->waiting)
        for (int i = 0; i < MAX_WARPS; i++)
            block->warps[index].known[i] = MAX(block->warps[index].known[i], barrier->known[i]);
}
