/*
 * Loads, stores, atomics, asynchronous copies and textures, each checked for bounds, alignment and races.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "races.h"

#define INLINE static inline __attribute__((always_inline))

/** Work out every lane's address, and return the space they are in. */
static Space find_addresses(const Warp *warp, const Step *step, uint32_t lanes, uint64_t *restrict addresses)
{
    const uint32_t *low = warp->rows[step->s[0]], *high = low + WARP_SIZE;
    Space space = step->space;

    if (step->wide_address)
        for (int i = 0; i < WARP_SIZE; i++)
            addresses[i] = (low[i] | (uint64_t)high[i] << 32) + step->offset;
    else
        for (int i = 0; i < WARP_SIZE; i++)
            addresses[i] = (uint32_t)(low[i] + step->offset);
    /* The hardware keeps only 32 bits of a shared address, and compilers count on that. */
    if (space == SPACE_SHARED)
        for (int i = 0; i < WARP_SIZE; i++)
            addresses[i] = (uint32_t)addresses[i];
    if (space != SPACE_GENERIC)
        return space;
    space = addresses[__builtin_ctz(lanes)] >> SPACE_SHIFT;
    if (space <= SPACE_GLOBAL || space > SPACE_PARAM)
        return SPACE_GLOBAL;
    for (int i = 0; i < WARP_SIZE; i++)
        addresses[i] -= (uint64_t)space << SPACE_SHIFT;
    return space;
}

static _Noreturn void fault_outside(const Warp *warp, const Step *step, unsigned lane, const char *space,
                                    int64_t offset, size_t size, size_t limit)
{
    fault_in_thread(warp, step, lane, "out of bounds: %zu bytes at offset %" PRId64 " of %zu in %s memory",
                    size, offset, limit, space);
}

INLINE void check_alignment(const Warp *warp, const Step *step, unsigned lane, uint64_t address, size_t size)
{
    if (address & (size - 1))
        fault_in_thread(warp, step, lane, "misaligned: %zu bytes at address %#" PRIx64, size, address);
}

INLINE Allocation *reach_global(const Warp *warp, const Step *step, unsigned lane, uint64_t address,
                                size_t size)
{
    Allocation *allocation = find_allocation(address, size);

    if (!allocation) {
        /* The nearest start, so that a step back from an allocation shows as a negative offset. */
        const Allocation *near = find_allocation((address + INT32_MAX) >> 32 << 32, 0);

        fault_outside(warp, step, lane, "global", (int32_t)address, size, near ? near->size : 0);
    }
    if (allocation->context != warp->block->launch->context)
        fault_in_thread(warp, step, lane, "memory of another context");
    return allocation;
}

INLINE size_t shared_offset(const Warp *warp, const Step *step, unsigned lane, uint64_t address, size_t size)
{
    uint64_t offset = address - SHARED_BASE;

    if (address < SHARED_BASE || offset + size > warp->block->shared_bytes)
        fault_outside(warp, step, lane, "shared", (int64_t)offset, size, warp->block->shared_bytes);
    return offset;
}

/** Check one lane's access and return its bytes. @param stored NULL for a load */
INLINE uint8_t *reach(Warp *warp, const Step *step, unsigned lane, Space space, uint64_t address, size_t size,
                      const uint8_t *stored)
{
    const Launch *launch = warp->block->launch;
    size_t limit;

    check_alignment(warp, step, lane, address, size);
    if (space == SPACE_GLOBAL) {
        Allocation *allocation = reach_global(warp, step, lane, address, size);

        if (stored)
            memset(allocation->written + (uint32_t)address, 1, size);
        return allocation->bytes + (uint32_t)address;
    }
    if (space == SPACE_SHARED) {
        size_t offset = shared_offset(warp, step, lane, address, size);

        if (stored)
            note_shared_write(warp, step, lane, stored, offset, size);
        else
            note_shared_read(warp, step, lane, lane, offset, size);
        return warp->block->shared + offset;
    }
    limit = space == SPACE_LOCAL ? launch->kernel->local_bytes : stored ? 0 : launch->kernel->parameter_bytes;
    if (address > limit || address + size > limit)
        fault_outside(warp, step, lane, space == SPACE_LOCAL ? "local" : "parameter", (int64_t)address, size,
                      limit);
    return (space == SPACE_LOCAL ? warp->local + lane * limit : launch->parameters) + address;
}

static void count(const Warp *warp, Space space, const uint64_t *addresses, uint32_t lanes, unsigned size,
                  bool is_store)
{
    if (warp->block->launch->count_memory)
        count_access(&warp->block->launch->cost, space, addresses, lanes, size, is_store);
}

static bool is_uniform(const uint64_t *addresses)
{
    uint64_t difference = 0;

    for (int i = 0; i < WARP_SIZE; i++)
        difference |= addresses[i] ^ addresses[0];
    return !difference;
}

INLINE void load(Warp *warp, const Step *step, uint32_t lanes, size_t size, size_t nb_elements)
{
    uint64_t addresses[WARP_SIZE];
    Space space = find_addresses(warp, step, lanes, addresses);
    bool broadcast = (space == SPACE_PARAM || space == SPACE_GLOBAL) && is_uniform(addresses);
    unsigned extension = step->is_signed ? 64 - 8 * size : 0;

    count(warp, space, addresses, lanes, size * nb_elements, false);
    FOR_EACH_LANE (lane, broadcast ? lanes & -lanes : lanes) {
        const uint8_t *bytes = reach(warp, step, lane, space, addresses[lane], size * nb_elements, NULL);

        for (size_t i = 0; i < nb_elements; i++) {
            uint64_t value = 0;

            memcpy(&value, bytes + i * size, size);
            value = (int64_t)(value << extension) >> extension;
            warp->rows[step->d[i]][lane] = value;
            if (step->wide)
                warp->rows[step->d[i] + 1][lane] = value >> 32;
        }
    }
    for (size_t i = 0; broadcast && i < nb_elements; i++) {
        for (int half = 0; half <= step->wide; half++) {
            uint32_t *row = warp->rows[step->d[i] + half], value = row[__builtin_ctz(lanes)];

            for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                row[lane] = lanes >> lane & 1 ? value : row[lane];
        }
    }
}

INLINE void store(Warp *warp, const Step *step, uint32_t lanes, size_t size, size_t nb_elements)
{
    uint64_t addresses[WARP_SIZE];
    Space space = find_addresses(warp, step, lanes, addresses);

    count(warp, space, addresses, lanes, size * nb_elements, true);
    FOR_EACH_LANE (lane, lanes) {
        uint8_t bytes[16];

        for (size_t i = 0; i < nb_elements; i++) {
            memcpy(bytes + i * size, &warp->rows[step->s[i + 1]][lane], MIN(size, 4));
            if (size == 8)
                memcpy(bytes + i * size + 4, &warp->rows[step->s[i + 1] + 1][lane], 4);
        }
        memcpy(reach(warp, step, lane, space, addresses[lane], size * nb_elements, bytes), bytes,
               size * nb_elements);
    }
}

/* A copy of the loop for each shape, so that its sizes are constants. */
// clang-format off
#define SHAPE(access, size, count) case (size) * 8 + (count): access(warp, step, lanes, size, count); break;
#define EACH_SHAPE(access)                                          \
    switch (step->size * 8 + step->count) {                         \
        SHAPE(access, 1, 1) SHAPE(access, 1, 2) SHAPE(access, 1, 4) \
        SHAPE(access, 2, 1) SHAPE(access, 2, 2) SHAPE(access, 2, 4) \
        SHAPE(access, 4, 1) SHAPE(access, 4, 2) SHAPE(access, 4, 4) \
        SHAPE(access, 8, 1) SHAPE(access, 8, 2)                     \
    }
// clang-format on

void run_load(Warp *warp, const Step *step, uint32_t lanes)
{
    EACH_SHAPE(load)
}

void run_store(Warp *warp, const Step *step, uint32_t lanes)
{
    EACH_SHAPE(store)
}

/* Warps and lanes take turns, so a plain addition is atomic. */
void run_atomic_add(Warp *warp, const Step *step, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    const Space space = find_addresses(warp, step, lanes, addresses);

    if (space != SPACE_GLOBAL && space != SPACE_SHARED)
        fault_in_thread(warp, step, 0, "an atomic outside global and shared memory");
    count(warp, space, addresses, lanes, 4, true);
    FOR_EACH_LANE (lane, lanes) {
        const uint32_t *term = &warp->rows[step->s[1]][lane];
        /* In shared memory it races as a load does: with stores, and not with other atomics. */
        uint8_t *bytes = reach(warp, step, lane, space, addresses[lane], 4,
                               space == SPACE_GLOBAL ? (const uint8_t *)term : nullptr);
        const uint32_t old = *(uint32_t *)bytes;

        *(uint32_t *)bytes = old + *term;
        warp->rows[step->d[0]][lane] = old;
    }
}

/* Read as halves, a row of registers is an 8x8 matrix in row-major order. */
void run_load_matrix(Warp *warp, const Step *step, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];

    if (find_addresses(warp, step, lanes, addresses) != SPACE_SHARED)
        fault_in_thread(warp, step, 0, "not a shared address");
    count(warp, SPACE_SHARED, addresses, ALL_LANES >> (WARP_SIZE - 8 * step->count), 16, false);
    for (unsigned i = 0; i < step->count; i++) {
        uint16_t matrix[8][8], *result = (uint16_t *)warp->rows[step->d[i]];

        for (unsigned y = 0; y < 8; y++) {
            unsigned lane = 8 * i + y;
            size_t offset = shared_offset(warp, step, lane, addresses[lane], 16);

            check_alignment(warp, step, lane, addresses[lane], 16);
            note_shared_read(warp, step, lane, STAMP_LANE, offset, 16);
            memcpy(step->mode ? matrix[y] : result + 8 * y, warp->block->shared + offset, 16);
        }
        if (step->mode)
            for (int j = 0; j < 64; j++)
                result[j] = matrix[j % 8][j / 8];
    }
}

/* s[1] plus mode is the destination, and s[2] the number of bytes to read; the rest are zero. */
void run_async_copy(Warp *warp, const Step *step, uint32_t lanes)
{
    uint64_t sources[WARP_SIZE], destinations[WARP_SIZE];
    uint32_t reading = 0;

    find_addresses(warp, step, lanes, sources);
    FOR_EACH_LANE (lane, lanes) {
        AsyncCopy *copy = APPEND(warp->copies, warp->nb_copies);
        uint32_t available = warp->rows[step->s[2]][lane];

        destinations[lane] = warp->rows[step->s[1]][lane] + step->mode;
        check_alignment(warp, step, lane, destinations[lane], step->size);
        check_alignment(warp, step, lane, sources[lane], step->size);
        if (available > step->size)
            fault_in_thread(warp, step, lane, "source size %u is above the copy size", available);
        copy->lane = lane;
        copy->group = warp->committed_groups[lane];
        copy->size = step->size;
        copy->offset = shared_offset(warp, step, lane, destinations[lane], step->size);
        note_shared_write(warp, step, lane, NULL, copy->offset, copy->size);
        if (available) {
            memcpy(copy->bytes,
                   reach_global(warp, step, lane, sources[lane], available)->bytes + (uint32_t)sources[lane],
                   available);
            reading |= 1u << lane;
        }
    }
    count(warp, SPACE_GLOBAL, sources, reading, step->size, false);
    count(warp, SPACE_SHARED, destinations, lanes, step->size, true);
}

void run_async_commit(Warp *warp, const Step *step, uint32_t lanes)
{
    FOR_EACH_LANE (lane, lanes)
        warp->committed_groups[lane]++;
}

/* The newest `mode` groups stay in flight. */
void run_async_wait(Warp *warp, const Step *step, uint32_t lanes)
{
    int kept = 0;

    for (int i = 0; i < warp->nb_copies; i++) {
        const AsyncCopy *copy = &warp->copies[i];
        Stamp *writes = warp->block->last_write + copy->offset, own = stamp_now(warp, copy->lane);

        if (!(lanes >> copy->lane & 1) || copy->group + step->mode >= warp->committed_groups[copy->lane]) {
            warp->copies[kept++] = *copy;
            continue;
        }
        memcpy(warp->block->shared + copy->offset, copy->bytes, copy->size);
        for (size_t j = 0, size = copy->size; j < size; j++)
            writes[j] = own;
    }
    warp->nb_copies = kept;
}

/** Coordinates clamp to the edge. */
INLINE float texel(const Texture *texture, const uint8_t *bytes, float x, float y, int channel)
{
    size_t column = x > 0 ? (size_t)MIN(x, (float)(texture->width - 1)) : 0;
    size_t row = y > 0 ? (size_t)MIN(y, (float)(texture->height - 1)) : 0;

    bytes += row * texture->pitch + (column * texture->channels + channel) * texture->channel_bytes;
    if (texture->is_float)
        return *(const float *)bytes;
    if (texture->channel_bytes == 1)
        return texture->normalised ? (float)*bytes / UINT8_MAX : (float)*bytes;
    return texture->normalised ? (float)*(const uint16_t *)bytes / UINT16_MAX
                               : (float)*(const uint16_t *)bytes;
}

/** The hardware's weights have 8 fractional bits. */
static float interpolate_texels(const Texture *texture, const uint8_t *bytes, float x, float y, int channel)
{
    float left = floorf(x - 0.5f), top = floorf(y - 0.5f);
    float u = rintf((x - 0.5f - left) * 256) / 256, v = rintf((y - 0.5f - top) * 256) / 256, sum = 0;

    for (int i = 0; i < 4; i++)
        sum += (i & 1 ? u : 1 - u) * (i & 2 ? v : 1 - v) *
               texel(texture, bytes, left + (float)(i & 1), top + (float)(i >> 1), channel);
    return sum;
}

void run_texture(Warp *warp, const Step *step, uint32_t lanes)
{
    warp->block->launch->cost.texture_fetches++;
    FOR_EACH_LANE (lane, lanes) {
        uintptr_t handle = warp->rows[step->s[0]][lane] | (uint64_t)warp->rows[step->s[0] + 1][lane] << 32;
        const Texture *texture = (const Texture *)handle;
        const uint8_t *bytes =
            reach_global(warp, step, lane, texture->address, 1)->bytes + (uint32_t)texture->address;
        float x = ((float *)warp->rows[step->s[1]])[lane], y = ((float *)warp->rows[step->s[2]])[lane];

        if (texture->normalised_coordinates) {
            x *= (float)texture->width;
            y *= (float)texture->height;
        }
        for (int i = 0; i < 4; i++) {
            float value = i >= texture->channels  ? 0
                          : texture->interpolated ? interpolate_texels(texture, bytes, x, y, i)
                                                  : texel(texture, bytes, x, y, i);

            if (texture->is_float || texture->normalised)
                ((float *)warp->rows[step->d[i]])[lane] = value;
            else
                warp->rows[step->d[i]][lane] = (uint32_t)value;
        }
    }
}
