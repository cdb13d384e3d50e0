/*
 * Counts the blocks of av_malloc() and av_realloc() and makes them fail, through the linker's --wrap.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "libavutil/avassert.h"

#include "tests/streams/streams.h"

typedef struct Block {
    void *address;
    size_t size;
} Block;

static void *blocks; ///< a tree of search.h
static HeapUse use;
static int64_t allocations_until_failure;
static const char *failed_allocation;

void *__real_realloc(void *address, size_t size);
int __real_posix_memalign(void **address, size_t alignment, size_t size);
void __real_free(void *address);
AVFilterContext *__real_ff_filter_alloc(const AVFilter *filter, const char *name);
int __real_ff_filter_opt_parse(void *log, const AVClass *class, AVDictionary **options, const char *text);

HeapUse heap_use(void)
{
    return use;
}

void heap_fail_allocation(int64_t n)
{
    allocations_until_failure = n;
    failed_allocation = NULL;
}

const char *heap_failed_allocation(void)
{
    return failed_allocation;
}

static int must_fail(const char *name)
{
    if (!allocations_until_failure || --allocations_until_failure)
        return 0;
    failed_allocation = name;
    return 1;
}

static int compare_addresses(const void *a, const void *b)
{
    return FFDIFFSIGN((uintptr_t)((const Block *)a)->address, (uintptr_t)((const Block *)b)->address);
}

static void *remember(void *address, size_t size)
{
    Block *block = malloc(sizeof(*block));

    av_assert0(address && block);
    *block = (Block){ address, size };
    av_assert0(tsearch(block, &blocks, compare_addresses));
    use.blocks++;
    use.bytes += (int64_t)size;
    return address;
}

static void *forget(void *address)
{
    Block **found = tfind(&(Block){ address }, &blocks, compare_addresses), *block = found ? *found : NULL;

    if (block) {
        use.blocks--;
        use.bytes -= (int64_t)block->size;
        tdelete(block, &blocks, compare_addresses);
        __real_free(block);
    }
    return address;
}

void *__wrap_realloc(void *address, size_t size)
{
    return must_fail("realloc") ? NULL : remember(__real_realloc(forget(address), size), size);
}

int __wrap_posix_memalign(void **address, size_t alignment, size_t size)
{
    int error = must_fail("posix_memalign") ? ENOMEM : __real_posix_memalign(address, alignment, size);

    if (!error)
        remember(*address, size);
    return error;
}

void __wrap_free(void *address)
{
    __real_free(forget(address));
}

/* FFmpeg's parser drops an option and reports success when av_dict_set() fails, so nothing fails in it. */
int __wrap_ff_filter_opt_parse(void *log, const AVClass *class, AVDictionary **options, const char *text)
{
    int64_t remaining = allocations_until_failure;
    int ret;

    allocations_until_failure = 0;
    ret = __real_ff_filter_opt_parse(log, class, options, text);
    allocations_until_failure = remaining;
    return ret;
}

/* When FFmpeg cannot allocate a filter's pads it leaks the string options, which is not ours to count. */
AVFilterContext *__wrap_ff_filter_alloc(const AVFilter *filter, const char *name)
{
    HeapUse before = use;
    AVFilterContext *context = __real_ff_filter_alloc(filter, name);

    if (!context)
        use = before;
    return context;
}
