/*
 * Runs a launch: block after block, warp after warp between barriers, 32 lanes at a time.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "half.h"
#include "races.h"

/** Lanes of a warp that are at the same step. */
typedef struct Group {
    uint32_t lanes;
    int step;
    int join; ///< the next step at which other lanes wait
} Group;

void fault_in_thread(const Warp *warp, const Step *step, unsigned lane, const char *format, ...)
{
    const Block *block = warp->block;
    const Kernel *kernel = block->launch->kernel;
    char problem[256];
    va_list arguments;
    int line = 1;

    va_start(arguments, format);
    vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);
    for (const char *at = kernel->module->text; at < step->text; at++)
        line += *at == '\n';
    fault("%s, in %.*s, block (%u,%u,%u), warp %u, lane %u, PTX line %d: %.*s", problem, kernel->name.length,
          kernel->name.text, block->index[0], block->index[1], block->index[2], warp->index, lane, line,
          (int)strcspn(step->text, ";\n"), step->text);
}

static void compute_halves(const Warp *warp, const Step *step, uint32_t *result)
{
    _Alignas(64) Row sources[3][2], wide[2];

    for (int i = 0; i < step->count; i++)
        widen_halves(sources[i], warp->rows[step->s[i]], 64);
    for (int i = 0; i < 2; i++) {
        step->compute(wide[i], sources[0][i], sources[1][i], sources[2][i], wide[i]);
        if (step->clamp)
            step->clamp(wide[i], wide[i], wide[i], wide[i], wide[i]);
    }
    narrow_floats(result, wide, 64);
}

static inline void compute(Warp *warp, const Step *step, uint32_t lanes)
{
    Row *rows = warp->rows;
    uint32_t *result = rows[lanes == ALL_LANES ? step->d[0] : ROW_SINK];

    if (step->mode != FE_TONEAREST)
        fesetround(step->mode);
    if (step->kind == STEP_HALF)
        compute_halves(warp, step, result);
    else
        step->compute(result, rows[step->s[0]], rows[step->s[1]], rows[step->s[2]], rows[step->s[3]]);
    if (step->mode != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    if (lanes != ALL_LANES)
        for (int i = 0; i <= step->wide; i++)
            merge_lanes(rows[step->d[0] + i], rows[ROW_SINK + i], lanes);
}

static void park(Warp *warp, uint32_t lanes, int step)
{
    for (unsigned i = 0; i < WARP_SIZE; i++)
        warp->next_step[i] = lanes >> i & 1 ? step : warp->next_step[i];
}

/** The lanes furthest behind go first, so that diverged lanes meet again. */
static Group next_group(Warp *warp)
{
    uint32_t ready = warp->alive & ~warp->stalled;
    Group group = { .step = INT_MAX, .join = INT_MAX };

    if (!ready) {
        unsigned lane = __builtin_ctz(warp->alive);

        fault_in_thread(warp, &warp->block->launch->kernel->steps[warp->next_step[lane]], lane,
                        "deadlock: lanes of one warp wait for each other at different instructions");
    }
    for (unsigned i = 0; i < WARP_SIZE; i++)
        group.step = MIN(group.step, ready >> i & 1 ? warp->next_step[i] : INT_MAX);
    for (unsigned i = 0; i < WARP_SIZE; i++) {
        int step = warp->alive >> i & 1 ? warp->next_step[i] : -1;

        group.lanes |= (uint32_t)(step == group.step) << i;
        group.join = MIN(group.join, step > group.step ? step : INT_MAX);
    }
    warp->stalled &= ~group.lanes;
    return group;
}

/** Whether all the lanes that a collective step needs are here. */
static bool has_gathered(const Warp *warp, const Step *step, uint32_t present, uint32_t lanes)
{
    uint32_t needed = step->members ? 0 : ALL_LANES, members = 0;

    if (step->members) {
        const uint32_t *masks = warp->rows[step->members];

        for (unsigned i = 0; i < WARP_SIZE; i++) {
            needed |= lanes >> i & 1 ? masks[i] : 0;
            members |= masks[i] & 1u << i;
        }
        if (lanes & ~members)
            fault_in_thread(warp, step, __builtin_ctz(lanes & ~members),
                            "lane missing from its own member mask");
    }
    if (needed & warp->alive & ~present)
        return false;
    if (step->kind == STEP_COLLECTIVE && !step->members && lanes != ALL_LANES)
        fault_in_thread(warp, step, __builtin_ctz(~lanes),
                        "lane missing from an instruction for the whole warp");
    return true;
}

static void release_barriers(Block *block)
{
    for (Barrier *barrier = block->barriers; barrier < block->barriers + MAX_BARRIERS; barrier++) {
        if (barrier->arrived &&
            (barrier->expected ? (unsigned)__builtin_popcount(barrier->arrived) == barrier->expected
                               : !(block->running & ~barrier->arrived))) {
            races_release(block, barrier);
            memset(barrier, 0, sizeof(*barrier));
        }
    }
}

static void arrive(Warp *warp, const Step *step, unsigned lane)
{
    uint32_t index = warp->rows[step->s[0]][lane], threads = step->s[1] ? warp->rows[step->s[1]][lane] : 0;
    Barrier *barrier = &warp->block->barriers[index % MAX_BARRIERS];

    if (index >= MAX_BARRIERS || threads % WARP_SIZE || barrier->arrived >> warp->index & 1 ||
        (barrier->arrived && barrier->expected != threads / WARP_SIZE))
        fault_in_thread(warp, step, lane, "barrier %u misused, with a count of %u threads", index, threads);
    barrier->expected = threads / WARP_SIZE;
    barrier->arrived |= 1u << warp->index;
    if (step->mode == BARRIER_SYNC)
        barrier->waiting |= 1u << warp->index;
    races_arrive(warp, barrier);
}

/** Run lanes until they part, meet others or wait, and park them. True if they have arrived at a barrier. */
static bool run_group(Warp *warp, Group group)
{
    Launch *launch = warp->block->launch;
    const Step *steps = launch->kernel->steps;
    uint64_t instructions = 0;
    bool at_barrier = false;

    while (group.step < group.join) {
        const Step *step = &steps[group.step++];
        uint32_t lanes = group.lanes;

        instructions += step->counted;
        if (step->guard) {
            lanes &= true_lanes(warp->rows[step->guard]) ^ (step->guard_negated ? ALL_LANES : 0);
            if (!lanes)
                continue;
        }
        if (step->kind <= STEP_HALF) {
            compute(warp, step, lanes);
        } else if (step->kind == STEP_RUN) {
            step->run(warp, step, lanes);
        } else if (step->kind == STEP_BRANCH && lanes == warp->alive) {
            group.step = (int)step->offset;
        } else if (step->kind == STEP_BRANCH) {
            park(warp, lanes, (int)step->offset);
            group.lanes &= ~lanes;
            break;
        } else if (step->kind == STEP_EXIT) {
            warp->alive &= ~lanes;
            warp->stalled = 0;
            break;
        } else if (!has_gathered(warp, step, group.lanes, lanes)) {
            warp->stalled |= group.lanes;
            instructions -= step->counted;
            group.step--;
            break;
        } else if (step->kind == STEP_COLLECTIVE) {
            step->run(warp, step, lanes);
        } else {
            arrive(warp, step, __builtin_ctz(lanes));
            at_barrier = true;
            break;
        }
    }
    park(warp, group.lanes, group.step);
    launch->cost.warp_instructions += instructions;
    return at_barrier;
}

static void fill_row(uint32_t *row, uint32_t value)
{
    for (int i = 0; i < WARP_SIZE; i++)
        row[i] = value;
}

static unsigned block_threads(const Launch *launch)
{
    return launch->block[0] * launch->block[1] * launch->block[2];
}

static size_t warp_rows(const Kernel *kernel)
{
    return kernel->nb_rows + ALIGN(kernel->local_bytes * WARP_SIZE, sizeof(Row)) / sizeof(Row);
}

static void create_warp(Warp *warp, Block *block, unsigned index, Row *rows)
{
    const Launch *launch = block->launch;
    const Kernel *kernel = launch->kernel;

    memset(rows, POISON, kernel->nb_rows * sizeof(Row));
    *warp = (Warp){ .block = block, .index = index, .rows = rows };
    warp->local = (uint8_t *)(rows + kernel->nb_rows);
    for (int i = 0; i < kernel->nb_constants; i++) {
        fill_row(rows[kernel->constants[i].row], kernel->constants[i].value);
        fill_row(rows[kernel->constants[i].row + 1], kernel->constants[i].value >> 32);
    }
    for (int axis = 0; axis < 3; axis++) {
        fill_row(rows[ROW_NTID + axis], launch->block[axis]);
        fill_row(rows[ROW_NCTAID + axis], launch->grid[axis]);
    }
    fill_row(rows[ROW_WARPID], index);
    fill_row(rows[ROW_DYNAMIC_SMEM_SIZE], launch->dynamic_shared_bytes);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        unsigned thread = index * WARP_SIZE + lane;

        rows[ROW_LANEID][lane] = lane;
        for (int axis = 0; axis < 3; axis++) {
            rows[ROW_TID + axis][lane] = thread % launch->block[axis];
            thread /= launch->block[axis];
        }
    }
}

static void begin_block(Block *block)
{
    for (Warp *warp = block->warps; warp < block->warps + block->nb_warps; warp++) {
        unsigned threads = MIN(block_threads(block->launch) - warp->index * WARP_SIZE, WARP_SIZE);

        warp->alive = ALL_LANES >> (WARP_SIZE - threads);
        warp->nb_copies = 0;
        park(warp, ALL_LANES, 0);
        memset(warp->local, POISON, block->launch->kernel->local_bytes * WARP_SIZE);
        for (int axis = 0; axis < 3; axis++)
            fill_row(warp->rows[ROW_CTAID + axis], block->index[axis]);
    }
    block->running = UINT32_MAX >> (MAX_WARPS - block->nb_warps);
    memset(block->barriers, 0, sizeof(block->barriers));
    memset(block->shared, POISON, block->shared_bytes);
    races_begin_block(block);
}

static void run_block(Block *block)
{
    begin_block(block);
    while (block->running) {
        uint32_t ready = block->running;
        Warp *warp;

        for (int i = 0; i < MAX_BARRIERS; i++)
            ready &= ~block->barriers[i].waiting;
        warp = &block->warps[__builtin_ctz(ready ? ready : block->running)];
        if (!ready) {
            unsigned lane = __builtin_ctz(warp->alive);

            fault_in_thread(warp, &block->launch->kernel->steps[warp->next_step[lane] - 1], lane,
                            "deadlock: every warp waits at a barrier that cannot fill");
        }
        while (warp->alive && !run_group(warp, next_group(warp)))
            ;
        if (!warp->alive)
            block->running &= ~(1u << warp->index);
        release_barriers(block);
    }
}

/** A block's registers and memory. The last one is kept, since fresh pages cost more than a small launch. */
typedef struct Arena {
    size_t size;
    Row *rows; ///< aligned, in the same allocation
} Arena;

/* Under a mutex, which ThreadSanitizer sees even in code built without it. */
static Arena *swap_spare_arena(Arena *arena)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena *spare;
    Arena *previous;

    pthread_mutex_lock(&lock);
    previous = spare;
    spare = arena;
    pthread_mutex_unlock(&lock);
    return previous;
}

static Arena *take_arena(size_t size)
{
    Arena *arena = swap_spare_arena(NULL);

    if (arena && arena->size >= size)
        return arena;
    free(arena);
    arena = malloc(sizeof(*arena) + sizeof(Row) + size);
    if (!arena)
        fault("out of host memory");
    arena->size = size;
    arena->rows = (Row *)((char *)(arena + 1) + -(uintptr_t)(arena + 1) % sizeof(Row));
    return arena;
}

void launch_run(Launch *launch)
{
    Warp warps[MAX_WARPS];
    Block block = {
        .launch = launch,
        .warps = warps,
        .nb_warps = (int)(block_threads(launch) + WARP_SIZE - 1) / WARP_SIZE,
        .shared_bytes = launch->kernel->shared_bytes + launch->dynamic_shared_bytes,
    };
    size_t nb_rows = block.nb_warps * warp_rows(launch->kernel);
    Arena *arena = take_arena(nb_rows * sizeof(Row) + block.shared_bytes * (3 * sizeof(Stamp) + 1));

    block.last_write = (Stamp *)(arena->rows + nb_rows);
    block.last_read = block.last_write + block.shared_bytes;
    block.other_warps_read = block.last_read + block.shared_bytes;
    block.shared = (uint8_t *)(block.other_warps_read + block.shared_bytes);
    for (int i = 0; i < block.nb_warps; i++)
        create_warp(&warps[i], &block, i, arena->rows + i * warp_rows(launch->kernel));

    /* Backwards, so that a block which spills into its successor's output is not covered up by it. */
    for (block.index[2] = launch->grid[2]; block.index[2]--;)
        for (block.index[1] = launch->grid[1]; block.index[1]--;)
            for (block.index[0] = launch->grid[0]; block.index[0]--;)
                run_block(&block);

    for (int i = 0; i < block.nb_warps; i++)
        free(warps[i].copies);
    free(swap_spare_arena(arena));
}
