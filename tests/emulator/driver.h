/*
 * What the parts of the driver API share: the lock, contexts and the objects they own.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_DRIVER_H
#define TESTS_EMULATOR_DRIVER_H

#include <ffnvcodec/dynlink_cuda.h>

#include "emulator.h"
#include "machine.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

/* Results that FFmpeg's header leaves out. */
#define ERROR_INVALID_VALUE   ((CUresult)1)
#define ERROR_OUT_OF_MEMORY   ((CUresult)2)
#define ERROR_INVALID_DEVICE  ((CUresult)101)
#define ERROR_INVALID_CONTEXT ((CUresult)201)
#define ERROR_INVALID_PTX     ((CUresult)218)
#define ERROR_NOT_FOUND       ((CUresult)500)

#define DEFAULT_SHARED_LIMIT ((size_t)48 * 1024)

typedef struct CUctx_st {
    CUdevice device;
    int capability; ///< 75 for 7.5
    int references; ///< of a primary context
} Context;

typedef enum ObjectKind {
    OBJECT_CONTEXT,
    OBJECT_MEMORY,
    OBJECT_HOST_MEMORY,
    OBJECT_MODULE,
    OBJECT_TEXTURE,
    OBJECT_STREAM,
    OBJECT_EVENT,
} ObjectKind;

typedef enum CallKind {
    CALL_ANYWHERE,
    CALL_IN_CONTEXT,
    CALL_RELEASE, ///< in a context; takes effect even when made to fail, so any leak is the caller's
    CALL_RELEASE_ANYWHERE,
} CallKind;

typedef struct Call {
    const char *name;
    CUresult result;
    Context *context;
} Call;

extern EmulatorCounters counters;

Call call_begin(const char *name, CallKind kind);
void call_end(const Call *call);
void driver_lock(void);
void driver_unlock(void);

/** Starts each driver function: holds the lock until it returns, and fails if it is this call's turn. */
#define DRIVER_CALL(kind)                                                      \
    __attribute__((cleanup(call_end))) Call call = call_begin(__func__, kind); \
    if (call.result && (kind) < CALL_RELEASE)                                  \
    return call.result

void object_add(const Call *call, ObjectKind kind, uintptr_t handle);

/** Stop the run unless the object is alive and belongs to the current context. */
void object_check(const Call *call, ObjectKind kind, uintptr_t handle);
void object_remove(const Call *call, ObjectKind kind, uintptr_t handle);

/** Check and count the stream of a launch or an asynchronous copy. */
void use_stream(const Call *call, CUstream stream);

/** The most shared memory a block may have, on the smallest cards of a capability. */
size_t shared_limit(int capability);

/** Poisoned device memory; 0 if there is no room. */
CUdeviceptr memory_allocate(const Context *context, size_t size);
void memory_free(CUdeviceptr address);

#endif /* TESTS_EMULATOR_DRIVER_H */
