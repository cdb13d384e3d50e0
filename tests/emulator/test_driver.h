/*
 * The bare driver API, for the tests of the emulator itself.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_EMULATOR_TEST_DRIVER_H
#define TESTS_EMULATOR_TEST_DRIVER_H

#include <stdio.h>
#include <stdlib.h>

#include <ffnvcodec/dynlink_loader.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#define SKIPPED 77

#define MUST(call)                                                            \
    do {                                                                      \
        if (call) {                                                           \
            fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #call); \
            exit(EXIT_FAILURE);                                               \
        }                                                                     \
    } while (0)

static CudaFunctions *cu;
static CUcontext context;

static inline void open_driver(void)
{
    MUST(cuda_load_functions(&cu, NULL));
    MUST(cu->cuInit(0));
    MUST(cu->cuCtxCreate(&context, 0, 0));
}

/** Load a kernel whose body finds the thread's index in %t and its two pointers in %in and %out. */
static inline CUfunction load_kernel(CUmodule *module, int target, const char *prologue, const char *body,
                                     const char *epilogue)
{
    char *ptx =
        av_asprintf(".version 7.0\n.target sm_%d\n.address_size 64\n"
                    ".const .align 4 .u32 table[4] = { 11, 22, 33, 44 };\n"
                    ".extern .shared .align 16 .b8 dynamic[];\n"
                    ".func (.param .b32 y) odd_or_double(.param .b32 x) {\n"
                    ".reg .b32 v, bit; .reg .pred p; ld.param.b32 v, [x]; st.param.b32 [y], v;\n"
                    "and.b32 bit, v, 1; setp.ne.u32 p, bit, 0; @p ret;\n"
                    "add.u32 v, v, v; st.param.b32 [y], v; ret; }\n"
                    ".visible .entry test(.param .align 8 .b8 pointers[16]) {\n"
                    ".reg .b32 %%t, %%s, %%x<6>; .reg .b64 %%in, %%out, %%w<3>; .reg .b16 %%k<4>;\n"
                    ".reg .pred %%p<3>; .shared .align 16 .b8 tile[4096];\n"
                    "mov.u32 %%t, %%tid.x; mov.u32 %%s, tile; ld.param.v2.u64 {%%in, %%out}, [pointers];\n"
                    "%s\n%s\n%s\nret; }\n",
                    target, prologue, body, epilogue);
    CUfunction function;

    MUST(!ptx);
    MUST(cu->cuModuleLoadData(module, ptx));
    MUST(cu->cuModuleGetFunction(&function, *module, "test"));
    av_free(ptx);
    return function;
}

static inline void launch(CUfunction function, unsigned threads, unsigned shared_bytes, CUdeviceptr in,
                          CUdeviceptr out)
{
    CUdeviceptr pointers[] = { in, out };

    MUST(cu->cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, shared_bytes, NULL, (void *[]){ pointers },
                            NULL));
}

#endif /* TESTS_EMULATOR_TEST_DRIVER_H */
