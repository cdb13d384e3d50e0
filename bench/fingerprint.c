/*
 * Sums up which code a frame runs, by listening to FFmpeg's calls to the driver.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avassert.h"
#include "libavutil/crc.h"
#include "libavutil/dict.h"
#include "libavutil/hwcontext.h"
#include "libavutil/hwcontext_cuda_internal.h"

#include "bench/fingerprint.h"

#define KEY_SIZE 32

/* The driver's calls carry no pointer of ours, so this is global. */
static struct {
    CudaFunctions *table; ///< the device's, which the filters call through
    CudaFunctions driver; ///< what it held before
    AVDictionary *crcs;   ///< by the handle of a module or function
    int skip_launches;
    Fingerprint sum;
} listener;

static uint32_t add_to_crc(uint32_t crc, const void *bytes, size_t size)
{
    return av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), crc, bytes, size);
}

static const char *format_handle(char *key, const void *handle)
{
    snprintf(key, KEY_SIZE, "%p", handle);
    return key;
}

static void remember(const void *handle, uint32_t crc)
{
    char key[KEY_SIZE];
    const int ret = av_dict_set_int(&listener.crcs, format_handle(key, handle), crc, 0);

    av_assert0(ret >= 0);
}

static uint32_t recall(const void *handle)
{
    char key[KEY_SIZE];
    const AVDictionaryEntry *entry = av_dict_get(listener.crcs, format_handle(key, handle), NULL, 0);

    av_assert0(entry); // or the code was loaded by a call that is not listened to
    return strtoul(entry->value, NULL, 10);
}

static CUresult CUDAAPI load_module(CUmodule *module, const void *ptx)
{
    const CUresult result = listener.driver.cuModuleLoadData(module, ptx);
    const size_t size = strlen(ptx);

    if (result == CUDA_SUCCESS)
        remember(*module, add_to_crc(UINT32_MAX, ptx, size));
    listener.sum.loaded_bytes += size;
    return result;
}

static CUresult CUDAAPI get_function(CUfunction *function, CUmodule module, const char *entry)
{
    const CUresult result = listener.driver.cuModuleGetFunction(function, module, entry);

    if (result == CUDA_SUCCESS)
        remember(*function, add_to_crc(recall(module), entry, strlen(entry)));
    return result;
}

static CUresult CUDAAPI launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                               CUstream stream, void **arguments, void **extra)
{
    const uint32_t words[] = {
        recall(function), grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
    };

    listener.sum.launch_count++;
    listener.sum.launches = add_to_crc(listener.sum.launches, words, sizeof(words));
    if (listener.skip_launches)
        return CUDA_SUCCESS;
    return listener.driver.cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                          shared_bytes, stream, arguments, extra);
}

void fingerprint_attach(AVBufferRef *device, int skip_launches)
{
    const AVCUDADeviceContext *hwctx = ((AVHWDeviceContext *)device->data)->hwctx;

    listener.table = hwctx->internal->cuda_dl;
    listener.driver = *listener.table;
    listener.skip_launches = skip_launches;
    listener.table->cuModuleLoadData = load_module;
    listener.table->cuModuleGetFunction = get_function;
}

void fingerprint_detach(void)
{
    *listener.table = listener.driver;
    av_dict_free(&listener.crcs);
}

void fingerprint_begin(void)
{
    listener.sum = (Fingerprint){ 0 };
    listener.table->cuLaunchKernel = launch;
}

Fingerprint fingerprint_end(void)
{
    listener.table->cuLaunchKernel = listener.driver.cuLaunchKernel;
    return listener.sum;
}
