/*
 * The driver API: device memory, copies and textures.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>
#include <string.h>

#include "driver.h"

#define PITCH_ALIGNMENT 512
/* CU_TRSF_NORMALIZED_COORDINATES, which older headers lack. */
#define NORMALISED_COORDINATES 2

Allocation allocations[MAX_ALLOCATIONS];

CUdeviceptr memory_allocate(const Context *context, size_t size)
{
    /* Addresses come round again as late as possible, so that a stale one faults. */
    static unsigned index;
    uint8_t *bytes;

    for (int tries = 0; allocations[index = (index + 1) % MAX_ALLOCATIONS].bytes; tries++)
        if (tries == MAX_ALLOCATIONS)
            return 0;
    bytes = size <= UINT32_MAX ? calloc(2, size) : NULL;
    if (!bytes)
        return 0;
    allocations[index] = (Allocation){ memset(bytes, POISON, size), bytes + size, size, context };
    counters.allocations++;
    counters.live_bytes += (int64_t)size;
    return (CUdeviceptr)SPACE_GLOBAL << SPACE_SHIFT | (CUdeviceptr)index << 32;
}

void memory_free(CUdeviceptr address)
{
    Allocation *allocation = find_allocation(address, 0);

    counters.live_bytes -= (int64_t)allocation->size;
    free(allocation->bytes);
    *allocation = (Allocation){ 0 };
}

static size_t extent(size_t pitch, size_t row_bytes, size_t rows)
{
    return rows ? (rows - 1) * pitch + row_bytes : 0;
}

static Allocation *checked_allocation(const Call *call, CUdeviceptr address, size_t size)
{
    Allocation *allocation = size <= UINT32_MAX ? find_allocation(address, size) : NULL;

    if (!allocation)
        fault("out of bounds: %s of %zu bytes at %#llx", call->name, size, address);
    if (size && call->context && allocation->context != call->context)
        fault("%s on the memory of another context", call->name);
    return allocation;
}

static uint8_t *device_bytes(const Call *call, CUdeviceptr address, size_t size)
{
    return checked_allocation(call, address, size)->bytes + (uint32_t)address;
}

static CUresult allocate(const Call *call, CUdeviceptr *address, size_t size)
{
    if (!size)
        return ERROR_INVALID_VALUE;
    *address = memory_allocate(call->context, size);
    if (!*address)
        return ERROR_OUT_OF_MEMORY;
    object_add(call, OBJECT_MEMORY, *address);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    return allocate(&call, address, size);
}

EXPORT CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t row_bytes, size_t rows,
                                   unsigned element)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    *pitch = ALIGN(row_bytes, PITCH_ALIGNMENT);
    return allocate(&call, address, *pitch * rows);
}

EXPORT CUresult cuMemFree_v2(CUdeviceptr address)
{
    DRIVER_CALL(CALL_RELEASE);
    if (address) {
        object_remove(&call, OBJECT_MEMORY, address);
        memory_free(address);
    }
    return call.result;
}

EXPORT CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    if (!(*pointer = malloc(size)))
        return ERROR_OUT_OF_MEMORY;
    object_add(&call, OBJECT_HOST_MEMORY, (uintptr_t)*pointer);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemFreeHost(void *pointer)
{
    DRIVER_CALL(CALL_RELEASE);
    object_remove(&call, OBJECT_HOST_MEMORY, (uintptr_t)pointer);
    free(pointer);
    return call.result;
}

EXPORT CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    *total = (size_t)16 << 30;
    *available = *total - counters.live_bytes;
    return CUDA_SUCCESS;
}

/** @param stream NULL for a call that waits */
static void count_copy(const Call *call, const CUstream *stream)
{
    counters.copies++;
    if (stream)
        use_stream(call, *stream);
    else
        counters.synchronisations++;
}

static CUresult copy(const Call *call, void *to, const void *from, size_t size, const CUstream *stream)
{
    count_copy(call, stream);
    memmove(to, from, size);
    return CUDA_SUCCESS;
}

/* Each call that waits has a twin that takes a stream. */
#define WAITING_AND_ASYNC(waiting, async, work, ...)   \
    EXPORT CUresult waiting(__VA_ARGS__)               \
    {                                                  \
        DRIVER_CALL(CALL_IN_CONTEXT);                  \
        const CUstream *stream = NULL;                 \
        return work;                                   \
    }                                                  \
    EXPORT CUresult async(__VA_ARGS__, CUstream given) \
    {                                                  \
        DRIVER_CALL(CALL_IN_CONTEXT);                  \
        const CUstream *stream = &given;               \
        return work;                                   \
    }

static uint8_t *unified_bytes(const Call *call, CUdeviceptr address, size_t size)
{
    return address >> SPACE_SHIFT == SPACE_GLOBAL ? device_bytes(call, address, size)
                                                  : (uint8_t *)(uintptr_t)address;
}

static CUresult fill(const Call *call, CUdeviceptr to, unsigned char value, size_t size,
                     const CUstream *stream)
{
    count_copy(call, stream);
    memset(device_bytes(call, to, size), value, size);
    return CUDA_SUCCESS;
}

/** A download shows where a picture's rows end, give or take the host's own padding. */
static void check_padding(const Call *call, const CUDA_MEMCPY2D *c)
{
    const Allocation *allocation = checked_allocation(call, c->srcDevice, 0);

    for (size_t y = 0; y < c->Height; y++) {
        size_t row = (uint32_t)c->srcDevice + (c->srcY + y) * c->srcPitch;
        size_t start = row + c->srcXInBytes + c->WidthInBytes, end = MIN(row + c->srcPitch, allocation->size);

        if (start < end && memchr(allocation->written + start, 1, end - start))
            fault("a kernel wrote into the padding after the %zu bytes of row %zu", c->WidthInBytes, y);
    }
}

static uint8_t *rectangle(const Call *call, const CUDA_MEMCPY2D *c, CUmemorytype type, const void *host,
                          CUdeviceptr device, size_t start, size_t pitch)
{
    if (pitch < c->WidthInBytes && c->Height > 1)
        fault("%s with rows longer than their pitch", call->name);
    if (type == CU_MEMORYTYPE_HOST)
        return (uint8_t *)host + start;
    if (type != CU_MEMORYTYPE_DEVICE)
        fault("%s with unknown memory type %d", call->name, type);
    return device_bytes(call, device + start, extent(pitch, c->WidthInBytes, c->Height));
}

static CUresult copy_2d(const Call *call, const CUDA_MEMCPY2D *c, const CUstream *stream)
{
    const uint8_t *from = rectangle(call, c, c->srcMemoryType, c->srcHost, c->srcDevice,
                                    c->srcY * c->srcPitch + c->srcXInBytes, c->srcPitch);
    uint8_t *to = rectangle(call, c, c->dstMemoryType, c->dstHost, c->dstDevice,
                            c->dstY * c->dstPitch + c->dstXInBytes, c->dstPitch);

    count_copy(call, stream);
    if (c->srcMemoryType == CU_MEMORYTYPE_DEVICE && c->dstMemoryType == CU_MEMORYTYPE_HOST)
        check_padding(call, c);
    for (size_t y = 0; y < c->Height; y++)
        memmove(to + y * c->dstPitch, from + y * c->srcPitch, c->WidthInBytes);
    return CUDA_SUCCESS;
}

WAITING_AND_ASYNC(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2,
                  copy(&call, device_bytes(&call, to, size), from, size, stream), CUdeviceptr to,
                  const void *from, size_t size)
WAITING_AND_ASYNC(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2,
                  copy(&call, to, device_bytes(&call, from, size), size, stream), void *to, CUdeviceptr from,
                  size_t size)
WAITING_AND_ASYNC(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2,
                  copy(&call, device_bytes(&call, to, size), device_bytes(&call, from, size), size, stream),
                  CUdeviceptr to, CUdeviceptr from, size_t size)
WAITING_AND_ASYNC(cuMemcpy, cuMemcpyAsync,
                  copy(&call, unified_bytes(&call, to, size), unified_bytes(&call, from, size), size, stream),
                  CUdeviceptr to, CUdeviceptr from, size_t size)
WAITING_AND_ASYNC(cuMemsetD8_v2, cuMemsetD8Async, fill(&call, to, value, size, stream), CUdeviceptr to,
                  unsigned char value, size_t size)
WAITING_AND_ASYNC(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy_2d(&call, description, stream),
                  const CUDA_MEMCPY2D *description)

EXPORT CUresult cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                                  const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    const CUarray_format format = resource->res.pitch2D.format;
    Texture texture = {
        .address = resource->res.pitch2D.devPtr,
        .pitch = resource->res.pitch2D.pitchInBytes,
        .width = (int)resource->res.pitch2D.width,
        .height = (int)resource->res.pitch2D.height,
        .channels = (int)resource->res.pitch2D.numChannels,
        .channel_bytes = format == CU_AD_FORMAT_FLOAT ? 4 : (int)format,
        .is_float = format == CU_AD_FORMAT_FLOAT,
        .normalised = !(sampling->flags & CU_TRSF_READ_AS_INTEGER),
        .normalised_coordinates = sampling->flags & NORMALISED_COORDINATES,
        .interpolated = sampling->filterMode == CU_TR_FILTER_MODE_LINEAR,
    };
    size_t row_bytes = (size_t)texture.width * texture.channels * texture.channel_bytes;

    if (resource->resType != CU_RESOURCE_TYPE_PITCH2D ||
        (!texture.is_float && format > CU_AD_FORMAT_UNSIGNED_INT16) ||
        sampling->flags & ~(CU_TRSF_READ_AS_INTEGER | NORMALISED_COORDINATES) ||
        sampling->addressMode[0] > CU_TR_ADDRESS_MODE_CLAMP ||
        (texture.normalised_coordinates && sampling->addressMode[0] != CU_TR_ADDRESS_MODE_CLAMP) || view)
        fault("unknown kind of texture");
    if (texture.address % PITCH_ALIGNMENT || texture.pitch % 32 || !row_bytes || !texture.height)
        return ERROR_INVALID_VALUE;
    checked_allocation(&call, texture.address, extent(texture.pitch, row_bytes, texture.height));
    *handle = (uintptr_t)memcpy(allocate_zeroed(sizeof(texture)), &texture, sizeof(texture));
    object_add(&call, OBJECT_TEXTURE, *handle);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuTexObjectDestroy(CUtexObject handle)
{
    DRIVER_CALL(CALL_RELEASE);
    object_remove(&call, OBJECT_TEXTURE, handle);
    free((void *)(uintptr_t)handle);
    return call.result;
}
