/*
 * Calls that FFmpeg looks up when it loads the driver, and that nothing here should make.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "driver.h"

#define UNSUPPORTED(name)             \
    EXPORT CUresult name(void)        \
    {                                 \
        fault("unknown call " #name); \
    }

UNSUPPORTED(cuCtxSetLimit)
UNSUPPORTED(cuMemAllocManaged)
UNSUPPORTED(cuDevicePrimaryCtxReset)
UNSUPPORTED(cuStreamAddCallback)
UNSUPPORTED(cuLinkCreate)
UNSUPPORTED(cuLinkAddData)
UNSUPPORTED(cuLinkComplete)
UNSUPPORTED(cuLinkDestroy)
UNSUPPORTED(cuGLGetDevices_v2)
UNSUPPORTED(cuGraphicsGLRegisterImage)
UNSUPPORTED(cuGraphicsUnregisterResource)
UNSUPPORTED(cuGraphicsMapResources)
UNSUPPORTED(cuGraphicsUnmapResources)
UNSUPPORTED(cuGraphicsSubResourceGetMappedArray)
UNSUPPORTED(cuGraphicsResourceGetMappedPointer_v2)
UNSUPPORTED(cuArrayCreate_v2)
UNSUPPORTED(cuArray3DCreate_v2)
UNSUPPORTED(cuArrayDestroy)
UNSUPPORTED(cuArray3DGetDescriptor_v2)
UNSUPPORTED(cuCtxSynchronize)
UNSUPPORTED(cuCtxGetStreamPriorityRange)
UNSUPPORTED(cuMemsetD16Async)
UNSUPPORTED(cuMemsetD32Async)
UNSUPPORTED(cuMemsetD2D8Async)
UNSUPPORTED(cuMemsetD2D16Async)
UNSUPPORTED(cuMemsetD2D32Async)
UNSUPPORTED(cuMemAllocAsync)
UNSUPPORTED(cuMemFreeAsync)
UNSUPPORTED(cuStreamCreateWithPriority)
UNSUPPORTED(cuLaunchHostFunc)

#ifdef _WIN32
UNSUPPORTED(cuD3D11GetDevice)
UNSUPPORTED(cuD3D11GetDevices)
UNSUPPORTED(cuGraphicsD3D11RegisterResource)
#endif
