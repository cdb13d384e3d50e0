/*
 * What a warp's access would cost the memory system: sectors and bank conflicts.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "machine.h"

#define SECTOR_BYTES 32
#define BANKS        32

/** Add a value to a small set, and say whether it is new. */
static bool add_to_set(uint64_t *set, unsigned *count, uint64_t value)
{
    for (unsigned i = *count; i--;)
        if (set[i] == value)
            return false;
    set[(*count)++] = value;
    return true;
}

/** Lanes are served in groups of 128 bytes. A group takes a pass for each word in its busiest bank. */
static void count_shared(Cost *cost, const uint64_t *addresses, uint32_t lanes, unsigned size)
{
    unsigned group_size = WARP_SIZE * 4 / MAX(size, 4);

    for (unsigned first = 0; first < WARP_SIZE; first += group_size) {
        unsigned words_in_bank[BANKS] = { 0 }, nb_words = 0, passes = 0;
        uint64_t words[WARP_SIZE];

        /* Aligned accesses of one size meet in all their banks or in none, so one word stands for each. */
        FOR_EACH_LANE (lane, lanes & ALL_LANES >> (WARP_SIZE - group_size) << first) {
            uint64_t word = addresses[lane] / 4;

            words_in_bank[word % BANKS] += add_to_set(words, &nb_words, word);
            passes = MAX(passes, words_in_bank[word % BANKS]);
        }
        cost->shared_wavefronts += passes;
        cost->bank_conflicts += passes ? passes - 1 : 0;
    }
}

void count_access(Cost *cost, Space space, const uint64_t *addresses, uint32_t lanes, unsigned size,
                  bool is_store)
{
    uint64_t sectors[WARP_SIZE];
    unsigned nb_sectors = 0;

    if (space == SPACE_SHARED)
        count_shared(cost, addresses, lanes, size);
    if (space != SPACE_GLOBAL)
        return;
    FOR_EACH_LANE (lane, lanes)
        add_to_set(sectors, &nb_sectors, addresses[lane] / SECTOR_BYTES);
    *(is_store ? &cost->store_sectors : &cost->load_sectors) += nb_sectors;
}
