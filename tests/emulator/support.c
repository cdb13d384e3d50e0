/*
 * Stopping the run, and allocation that stops it when it fails.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"

void fault(const char *format, ...)
{
    va_list arguments;

    fputs("CUDA emulator: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

void fault_at(const char *ptx, const char *problem)
{
    ptx += strspn(ptx, " \t\n");
    fault("%s: %.*s", problem, (int)strcspn(ptx, ";\n"), ptx);
}

void *allocate_zeroed(size_t size)
{
    void *memory = calloc(1, MAX(size, 1));

    if (!memory)
        fault("out of host memory");
    return memory;
}

void *grow_array(void *array, int count, size_t element_size)
{
    if (!(count & (count - 1))) {
        void *grown = realloc(array, MAX(2 * (size_t)count, 1) * element_size);

        if (!grown)
            fault("out of host memory");
        array = grown;
    }
    memset((char *)array + count * element_size, 0, element_size);
    return array;
}
