/*
 * The driver API: devices, contexts, counters and calls made to fail.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

#define MAX_DEVICES       8
#define MAX_CONTEXT_DEPTH 16

/* Device attributes that FFmpeg's header leaves out. */
#define ATTRIBUTE_L2_BYTES     38
#define ATTRIBUTE_THREADS      39 // of a multiprocessor
#define ATTRIBUTE_SHARED_BYTES 81 // likewise

typedef struct Object {
    ObjectKind kind;
    uintptr_t handle;
    const Context *context;
} Object;

static const char *const object_names[] = { "context", "allocation", "host allocation", "module", "texture",
                                            "stream",  "event" };

EmulatorCounters counters;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Object *objects;
static int nb_objects;
static Context *primary_contexts[MAX_DEVICES];
static unsigned primary_flags[MAX_DEVICES];
static int64_t failing_call;
static const char *failed_call_name;

static _Thread_local Context *context_stack[MAX_CONTEXT_DEPTH];
static _Thread_local int context_depth;

static int setting(const char *name, int fallback)
{
    const char *text = getenv(name);
    char *end;
    long value;

    if (!text)
        return fallback;
    value = strtol(text, &end, 10);
    if (end == text || *end || value < 0 || value > INT32_MAX)
        fault("%s must be a whole number, not '%s'", name, text);
    return (int)value;
}

static int device_count(void)
{
    return MIN(setting("CUDA_EMULATOR_DEVICES", 1), MAX_DEVICES);
}

static bool is_device(CUdevice device)
{
    return device >= 0 && device < device_count();
}

static int device_capability(void)
{
    return setting("CUDA_EMULATOR_SM", 86);
}

size_t shared_limit(int capability)
{
    return (size_t)1024 * (capability >= 80 ? 99 : capability >= 70 ? 64 : 48);
}

void driver_lock(void)
{
    pthread_mutex_lock(&lock);
}

void driver_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

Call call_begin(const char *name, CallKind kind)
{
    Call call = { name, CUDA_SUCCESS, context_depth ? context_stack[context_depth - 1] : NULL };

    driver_lock();
    if (!counters.calls && !failing_call)
        failing_call = setting("CUDA_EMULATOR_FAIL_CALL", 0);
    if (++counters.calls == failing_call) {
        failed_call_name = name;
        call.result = CUDA_ERROR_UNKNOWN;
    } else if (!call.context && (kind == CALL_IN_CONTEXT || kind == CALL_RELEASE)) {
        /* FFmpeg's own clean-up carries on after a failed push. */
        if (!failed_call_name)
            fault("%s without a current context", name);
        call.result = ERROR_INVALID_CONTEXT;
    }
    return call;
}

void call_end(const Call *call)
{
    driver_unlock();
}

void object_add(const Call *call, ObjectKind kind, uintptr_t handle)
{
    *APPEND(objects, nb_objects) = (Object){ kind, handle, kind == OBJECT_CONTEXT ? NULL : call->context };
    counters.live_objects++;
}

static Object *object_find(const Call *call, ObjectKind kind, uintptr_t handle)
{
    for (int i = 0; i < nb_objects; i++) {
        Object *object = &objects[i];

        if (object->kind != kind || object->handle != handle)
            continue;
        if (object->context && call->context && object->context != call->context)
            fault("%s on the %s of another context", call->name, object_names[kind]);
        return object;
    }
    fault("%s on an unknown or freed %s", call->name, object_names[kind]);
}

void object_check(const Call *call, ObjectKind kind, uintptr_t handle)
{
    object_find(call, kind, handle);
}

void object_remove(const Call *call, ObjectKind kind, uintptr_t handle)
{
    Object *object = object_find(call, kind, handle);

    *object = objects[--nb_objects];
    counters.live_objects--;
}

static EmulatorCounters read_counters(void)
{
    EmulatorCounters copy;

    driver_lock();
    copy = counters;
    driver_unlock();
    return copy;
}

static void fail_call(int64_t n)
{
    driver_lock();
    failing_call = n ? counters.calls + n : -1;
    failed_call_name = NULL;
    driver_unlock();
}

static const char *failed_call(void)
{
    const char *name;

    driver_lock();
    name = failed_call_name;
    driver_unlock();
    return name;
}

EXPORT const EmulatorControl cuEmulatorControl = { read_counters, fail_call, failed_call };

EXPORT CUresult cuGetErrorName(CUresult error, const char **name)
{
    static const struct {
        CUresult error;
        const char *name;
    } names[] = {
        { CUDA_SUCCESS, "CUDA_SUCCESS" },
        { ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE" },
        { ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY" },
        { ERROR_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE" },
        { ERROR_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT" },
        { ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX" },
        { ERROR_NOT_FOUND, "CUDA_ERROR_NOT_FOUND" },
    };

    *name = "CUDA_ERROR_UNKNOWN";
    for (int i = 0; i < COUNT(names); i++)
        if (names[i].error == error)
            *name = names[i].name;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = "reported by the CUDA emulator";
    return CUDA_SUCCESS;
}

EXPORT CUresult cuInit(unsigned flags)
{
    DRIVER_CALL(CALL_ANYWHERE);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDriverGetVersion(int *version)
{
    DRIVER_CALL(CALL_ANYWHERE);
    *version = 13000;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetCount(int *count)
{
    DRIVER_CALL(CALL_ANYWHERE);
    *count = device_count();
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    DRIVER_CALL(CALL_ANYWHERE);
    *device = ordinal;
    return is_device(ordinal) ? CUDA_SUCCESS : ERROR_INVALID_DEVICE;
}

EXPORT CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    DRIVER_CALL(CALL_ANYWHERE);
    snprintf(name, size, "CUDA emulator (sm_%d)", device_capability());
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    DRIVER_CALL(CALL_ANYWHERE);
    *major = device_capability() / 10;
    *minor = device_capability() % 10;
    return is_device(device) ? CUDA_SUCCESS : ERROR_INVALID_DEVICE;
}

EXPORT CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    DRIVER_CALL(CALL_ANYWHERE);
    const int capability = device_capability();
    const int reserved = capability >= 80 ? 1024 : 0;
    const int shared_bytes = capability == 90 ? 228 * 1024 : (int)shared_limit(capability) + reserved;
    const int values[] = {
        [CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT] = 512,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = setting("CUDA_EMULATOR_MULTIPROCESSORS", 4),
        [ATTRIBUTE_L2_BYTES] = 64 << 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = capability / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = capability % 10,
        [ATTRIBUTE_THREADS] = 1024,
        [ATTRIBUTE_SHARED_BYTES] = setting("CUDA_EMULATOR_SHARED_BYTES", shared_bytes),
    };

    if ((unsigned)attribute >= COUNT(values) ||
        (!values[attribute] && attribute != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))
        fault("unknown device attribute %d", attribute);
    *value = values[attribute];
    return is_device(device) ? CUDA_SUCCESS : ERROR_INVALID_DEVICE;
}

static Context *create_context(const Call *call, CUdevice device)
{
    Context *context = allocate_zeroed(sizeof(*context));

    context->device = device;
    context->capability = device_capability();
    object_add(call, OBJECT_CONTEXT, (uintptr_t)context);
    return context;
}

static void destroy_context(const Call *call, Context *context)
{
    object_remove(call, OBJECT_CONTEXT, (uintptr_t)context);
    for (int i = 0; i < nb_objects; i++)
        if (objects[i].context == context)
            fault("leak: %s with a live %s", call->name, object_names[objects[i].kind]);
    if (call->context == context)
        context_depth--;
    free(context);
}

static void push_context(const Call *call, Context *context)
{
    object_check(call, OBJECT_CONTEXT, (uintptr_t)context);
    if (context_depth == MAX_CONTEXT_DEPTH)
        fault("leak: contexts are pushed and never popped");
    context_stack[context_depth++] = context;
}

EXPORT CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    DRIVER_CALL(CALL_ANYWHERE);
    if (!is_device(device))
        return ERROR_INVALID_DEVICE;
    *context = create_context(&call, device);
    push_context(&call, *context);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxDestroy_v2(CUcontext context)
{
    DRIVER_CALL(CALL_RELEASE_ANYWHERE);
    destroy_context(&call, context);
    return call.result;
}

EXPORT CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    DRIVER_CALL(CALL_ANYWHERE);
    push_context(&call, context);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    DRIVER_CALL(CALL_RELEASE);
    if (context)
        *context = call.context;
    context_depth -= context_depth > 0;
    return call.result;
}

EXPORT CUresult cuCtxGetCurrent(CUcontext *context)
{
    DRIVER_CALL(CALL_ANYWHERE);
    *context = call.context;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxGetDevice(CUdevice *device)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    *device = call.context->device;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    DRIVER_CALL(CALL_ANYWHERE);
    if (!is_device(device))
        return ERROR_INVALID_DEVICE;
    if (!primary_contexts[device])
        primary_contexts[device] = create_context(&call, device);
    *context = primary_contexts[device];
    (*context)->references++;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    DRIVER_CALL(CALL_RELEASE_ANYWHERE);
    if (!is_device(device) || !primary_contexts[device])
        fault("%s without a retained context", call.name);
    if (!--primary_contexts[device]->references) {
        destroy_context(&call, primary_contexts[device]);
        primary_contexts[device] = NULL;
    }
    return call.result;
}

EXPORT CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    DRIVER_CALL(CALL_ANYWHERE);
    if (!is_device(device))
        return ERROR_INVALID_DEVICE;
    *flags = primary_flags[device];
    *active = primary_contexts[device] != NULL;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    DRIVER_CALL(CALL_ANYWHERE);
    if (!is_device(device))
        return ERROR_INVALID_DEVICE;
    primary_flags[device] = flags;
    return CUDA_SUCCESS;
}
