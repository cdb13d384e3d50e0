/*
 * The state of a running kernel, and the steps that act on it.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_MACHINE_H
#define TESTS_EMULATOR_MACHINE_H

#include "program.h"

#define MAX_WARPS       32
#define MAX_BARRIERS    16
#define MAX_ALLOCATIONS 65536

/** Fresh memory and registers hold this byte: a NaN at every precision. */
#define POISON 0xff

#define FOR_EACH_LANE(lane, lanes) \
    for (uint32_t rest_ = (lanes), lane; rest_ && ((lane) = __builtin_ctz(rest_), 1); rest_ &= rest_ - 1)

/** A global address is SPACE_GLOBAL, then an index into allocations[], then an offset of 32 bits. */
typedef struct Allocation {
    uint8_t *bytes;
    uint8_t *written; ///< 1 for each byte that a kernel has stored
    size_t size;
    const void *context;
} Allocation;

extern Allocation allocations[MAX_ALLOCATIONS];

/** The allocation that holds all of a range, or NULL. */
static inline Allocation *find_allocation(uint64_t address, size_t size)
{
    uint64_t index = (address >> 32) - ((uint64_t)SPACE_GLOBAL << (SPACE_SHIFT - 32));

    return index < MAX_ALLOCATIONS && (uint32_t)address + size <= allocations[index].size
               ? &allocations[index]
               : NULL;
}

/** A texture object is a pointer to this. */
typedef struct Texture {
    uint64_t address;
    size_t pitch;
    int width, height, channels, channel_bytes;
    bool is_float, normalised, interpolated;
    bool normalised_coordinates;
} Texture;

typedef struct Cost {
    uint64_t warp_instructions, mma, mma_macs, load_sectors, store_sectors, shared_wavefronts, bank_conflicts,
        texture_fetches;
} Cost;

typedef struct Launch {
    const Kernel *kernel;
    const void *context;
    unsigned grid[3], block[3];
    size_t dynamic_shared_bytes;
    uint8_t *parameters;
    bool count_memory; ///< fill in the slower parts of cost too
    Cost cost;
} Launch;

/** Who touched a byte of shared memory, and when: see races.h. */
typedef uint32_t Stamp;

typedef struct Barrier {
    uint32_t arrived, waiting; ///< sets of warps
    unsigned expected;         ///< warps; 0 for all that are still running
    Stamp known[MAX_WARPS];
} Barrier;

typedef struct Block {
    Launch *launch;
    unsigned index[3];
    Warp *warps;
    int nb_warps;
    uint32_t running; ///< the warps that have not finished
    Barrier barriers[MAX_BARRIERS];
    uint8_t *shared;
    size_t shared_bytes;
    Stamp *last_write, *last_read, *other_warps_read;
    Stamp now;
    Stamp fence; ///< every thread is ordered after all accesses before this
} Block;

typedef struct AsyncCopy {
    uint32_t lane, group, offset, size;
    uint8_t bytes[16];
} AsyncCopy;

struct Warp {
    Block *block;
    Row *rows;
    uint8_t *local;
    unsigned index;
    uint32_t alive;
    uint32_t stalled; ///< lanes that wait at a collective step for others
    int next_step[WARP_SIZE];
    Stamp known[MAX_WARPS]; ///< this warp is ordered after what each warp did before these times
    int nb_copies;
    AsyncCopy *copies;
    uint32_t committed_groups[WARP_SIZE];
};

void launch_run(Launch *launch);

_Noreturn void fault_in_thread(const Warp *warp, const Step *step, unsigned lane, const char *format, ...)
    PRINTF_FORMAT(4, 5);

/** Copy the given lanes of a row. */
static inline void merge_lanes(uint32_t *to, const uint32_t *from, uint32_t lanes)
{
    INDEPENDENT_LANES
    for (unsigned i = 0; i < WARP_SIZE; i++)
        to[i] = lanes >> i & 1 ? from[i] : to[i];
}

static inline uint32_t true_lanes(const uint32_t *predicate)
{
    uint32_t lanes = 0;

#pragma GCC unroll 1
    for (unsigned i = 0; i < WARP_SIZE; i++)
        lanes |= (predicate[i] & 1) << i;
    return lanes;
}

/** Add a warp's access to the launch's sectors or bank conflicts. */
void count_access(Cost *cost, Space space, const uint64_t *addresses, uint32_t lanes, unsigned size,
                  bool is_store);

enum {
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BUTTERFLY,
    SHUFFLE_INDEX
};
enum {
    BARRIER_SYNC,
    BARRIER_ARRIVE
};

StepFunction run_load, run_store, run_atomic_add, run_load_matrix, run_texture;
StepFunction run_async_copy, run_async_commit, run_async_wait;
StepFunction run_shuffle, run_mma, run_warp_barrier, run_nothing, run_trap;

#endif /* TESTS_EMULATOR_MACHINE_H */
