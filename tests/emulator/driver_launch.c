/*
 * The driver API: modules, functions and launches.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "syntax.h"

#define MAX_PARAMETER_BYTES                4096
#define ATTRIBUTE_MAX_DYNAMIC_SHARED_BYTES 8

/* Tests rebuild graphs by the thousand, so unloaded modules are kept with their translations. */
static Module *retired[32];

static Module *revive_or_read(const char *ptx)
{
    for (int i = 0; i < COUNT(retired); i++) {
        Module *module = retired[i];

        if (module && !strcmp(module->text, ptx)) {
            retired[i] = NULL;
            for (int j = 0; j < module->nb_kernels; j++)
                module->kernels[j].dynamic_shared_limit =
                    DEFAULT_SHARED_LIMIT - module->kernels[j].shared_bytes;
            return module;
        }
    }
    return module_read(ptx);
}

/** A module with global variables is not kept, since its steps hold their addresses. */
static void retire(Module *module)
{
    bool keep = true;

    for (int i = 0; i < module->nb_variables; i++) {
        if (module->variables[i].space == SPACE_GLOBAL) {
            memory_free(module->variables[i].address);
            keep = false;
        }
    }
    for (int i = 0; keep && i < COUNT(retired); i++) {
        if (!retired[i]) {
            retired[i] = module;
            return;
        }
    }
    module_free(module);
}

EXPORT CUresult cuModuleLoadData(CUmodule *handle, const void *ptx)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    Module *module = revive_or_read(ptx);

    if (!module->target || module->target > call.context->capability) {
        module_free(module);
        return ERROR_INVALID_PTX;
    }
    for (int i = 0; i < module->nb_variables; i++) {
        Variable *variable = &module->variables[i];
        uint8_t *bytes;

        if (variable->space != SPACE_GLOBAL)
            continue;
        variable->address = memory_allocate(call.context, variable->size);
        if (!variable->address)
            fault("out of host memory");
        bytes = memset(find_allocation(variable->address, 0)->bytes, 0, variable->size);
        if (variable->initial)
            memcpy(bytes, variable->initial, variable->size);
    }
    counters.module_loads++;
    object_add(&call, OBJECT_MODULE, (uintptr_t)module);
    *handle = (CUmodule)module;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuModuleUnload(CUmodule handle)
{
    DRIVER_CALL(CALL_RELEASE);
    object_remove(&call, OBJECT_MODULE, (uintptr_t)handle);
    retire((Module *)handle);
    return call.result;
}

EXPORT CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    Kernel *kernel;

    object_check(&call, OBJECT_MODULE, (uintptr_t)module);
    kernel = module_find((Module *)module, (Token){ name, (int)strlen(name) });
    if (!kernel)
        return ERROR_NOT_FOUND;
    if (!kernel->steps) {
        kernel_translate(kernel);
        if (kernel->shared_bytes > DEFAULT_SHARED_LIMIT || kernel->parameter_bytes > MAX_PARAMETER_BYTES)
            fault("%s has too much static shared memory or too many bytes of parameters", name);
        kernel->dynamic_shared_limit = DEFAULT_SHARED_LIMIT - kernel->shared_bytes;
    }
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    const Module *module = (Module *)handle;

    object_check(&call, OBJECT_MODULE, (uintptr_t)module);
    for (int i = 0; i < module->nb_variables; i++) {
        if (token_is(module->variables[i].name, name)) {
            *address = module->variables[i].address;
            if (size)
                *size = module->variables[i].size;
            return CUDA_SUCCESS;
        }
    }
    return ERROR_NOT_FOUND;
}

static Kernel *checked_kernel(const Call *call, CUfunction function)
{
    Kernel *kernel = (Kernel *)function;

    if (!kernel)
        fault("%s without a function", call->name);
    object_check(call, OBJECT_MODULE, (uintptr_t)kernel->module);
    return kernel;
}

EXPORT CUresult cuFuncSetAttribute(CUfunction function, int attribute, int value)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    Kernel *kernel = checked_kernel(&call, function);

    if (attribute != ATTRIBUTE_MAX_DYNAMIC_SHARED_BYTES)
        fault("unknown function attribute %d", attribute);
    if (value < 0 || kernel->shared_bytes + value > shared_limit(call.context->capability))
        return ERROR_INVALID_VALUE;
    kernel->dynamic_shared_limit = value;
    return CUDA_SUCCESS;
}

static void check_launch(const Launch *launch)
{
    const Kernel *kernel = launch->kernel;
    const unsigned *grid = launch->grid, *block = launch->block;
    uint64_t threads = (uint64_t)block[0] * block[1] * block[2];

    if (!threads || threads > kernel->max_threads || block[2] > 64 || !grid[0] || !grid[1] || !grid[2] ||
        grid[0] > INT32_MAX || grid[1] > UINT16_MAX || grid[2] > UINT16_MAX)
        fault("%.*s cannot run as %ux%ux%u blocks of %ux%ux%u threads", kernel->name.length,
              kernel->name.text, grid[0], grid[1], grid[2], block[0], block[1], block[2]);
    if (launch->dynamic_shared_bytes > kernel->dynamic_shared_limit)
        fault("%.*s asks for %zu bytes of dynamic shared memory, above its limit of %zu", kernel->name.length,
              kernel->name.text, launch->dynamic_shared_bytes, kernel->dynamic_shared_limit);
}

static void report_cost(const Launch *launch, const char *path)
{
    const Kernel *kernel = launch->kernel;
    const Cost *cost = &launch->cost;
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        { "module_bytes", strlen(kernel->module->text) },
        { "target", kernel->module->target },
        { "blocks", (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2] },
        { "threads", (uint64_t)launch->block[0] * launch->block[1] * launch->block[2] },
        { "shared_bytes", kernel->shared_bytes + launch->dynamic_shared_bytes },
        { "warp_instructions", cost->warp_instructions },
        { "mma", cost->mma },
        { "mma_macs", cost->mma_macs },
        { "load_sectors", cost->load_sectors },
        { "store_sectors", cost->store_sectors },
        { "texture_fetches", cost->texture_fetches },
        { "shared_wavefronts", cost->shared_wavefronts },
        { "bank_conflicts", cost->bank_conflicts },
    };
    FILE *file = fopen(path, "a");

    if (!file)
        fault("cannot append to %s", path);
    fprintf(file, "{\"kernel\": \"%.*s\"", kernel->name.length, kernel->name.text);
    for (int i = 0; i < COUNT(counts); i++)
        fprintf(file, ", \"%s\": %" PRIu64, counts[i].key, counts[i].value);
    fputs("}\n", file);
    fclose(file);
}

EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y, unsigned block_z,
                               unsigned dynamic_shared_bytes, CUstream stream, void **arguments, void **extra)
{
    DRIVER_CALL(CALL_IN_CONTEXT);
    const Kernel *kernel = checked_kernel(&call, function);
    const char *cost_path = getenv("CUDA_EMULATOR_COST");
    uint8_t parameters[MAX_PARAMETER_BYTES];
    Launch launch = {
        .kernel = kernel,
        .context = call.context,
        .grid = { grid_x, grid_y, grid_z },
        .block = { block_x, block_y, block_z },
        .dynamic_shared_bytes = dynamic_shared_bytes,
        .parameters = memset(parameters, POISON, sizeof(parameters)),
        .count_memory = cost_path != NULL,
    };

    if (extra)
        fault("%s with unknown extra options", call.name);
    check_launch(&launch);
    use_stream(&call, stream);
    counters.launches++;
    for (int i = 0; i < kernel->nb_parameters; i++)
        memcpy(parameters + kernel->parameters[i].address, arguments[i], kernel->parameters[i].size);
    driver_unlock();
    launch_run(&launch);
    driver_lock();
    if (cost_path)
        report_cost(&launch, cost_path);
    return CUDA_SUCCESS;
}
