/*
 * What tests may ask of the stand-in libcuda.so.1, beyond the driver API.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_EMULATOR_H
#define TESTS_EMULATOR_EMULATOR_H

#include <stddef.h>
#include <stdint.h>

/** Totals for the process. */
typedef struct EmulatorCounters {
    int64_t calls;            ///< driver calls of any kind
    int64_t allocations;      ///< of device memory
    int64_t copies;           ///< and fills, in any direction
    int64_t synchronisations; ///< calls that wait for the device
    int64_t launches;
    int64_t module_loads;
    int64_t default_stream_work; ///< launches and asynchronous copies on stream 0
    int64_t live_bytes;
    int64_t live_objects; ///< contexts, allocations, modules, textures, streams and events
} EmulatorCounters;

typedef struct EmulatorControl {
    EmulatorCounters (*counters)(void);

    /** Make the n-th driver call from now fail, once. 0 disarms. */
    void (*fail_call)(int64_t n);

    /** The name of the call that was made to fail since fail_call(), or NULL. */
    const char *(*failed_call)(void);
} EmulatorControl;

#ifndef _WIN32
#include <dlfcn.h>

/** NULL on a real driver. */
static inline const EmulatorControl *emulator_control(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);

    return driver ? dlsym(driver, "cuEmulatorControl") : NULL;
}
#endif

#endif /* TESTS_EMULATOR_EMULATOR_H */
