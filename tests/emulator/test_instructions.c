/*
 * Runs each line of instructions.txt and compares its results with those that a real GPU gave.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "libavutil/crc.h"
#include "libavutil/intfloat.h"
#include "libavutil/lfg.h"
#include "libavutil/macros.h"

#include "emulator.h"
#include "test_driver.h"

#define THREADS 256

/** What each thread starts with. The header of instructions.txt describes the registers. */
typedef struct Inputs {
    uint32_t r[4], n[4], f[4], h[4], m[8];
} Inputs;

static const char prologue[] =
    ".reg .b32 %r<4>, %n<4>, %f<4>, %h<4>, %m<8>, %d<4>; .reg .b64 %q<2>, %own;"
    "mad.wide.u32 %own, %t, 96, %in; ld.global.v2.b64 {%q0, %q1}, [%own];"
    "ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%own]; ld.global.v4.b32 {%n0, %n1, %n2, %n3}, [%own+16];"
    "ld.global.v4.b32 {%f0, %f1, %f2, %f3}, [%own+32]; ld.global.v4.b32 {%h0, %h1, %h2, %h3}, [%own+48];"
    "ld.global.v4.b32 {%m0, %m1, %m2, %m3}, [%own+64]; ld.global.v4.b32 {%m4, %m5, %m6, %m7}, [%own+80];"
    "mov.b32 %d0, 0; mov.b32 %d1, 0; mov.b32 %d2, 0; mov.b32 %d3, 0;";
static const char epilogue[] =
    "mad.wide.u32 %out, %t, 16, %out; st.global.v4.b32 [%out], {%d0, %d1, %d2, %d3};";

static void generate(Inputs *in, AVLFG *random)
{
    static const uint32_t integers[] = {
        0, 1, 0xff, 0x7fff, 0x8000, 0xffff, INT32_MAX, 0x80000000, UINT32_MAX
    };
    static const float floats[] = { 0, -0.0f, 0.5f, 1, 1.5f, 2.5f, -0.5f, 255.5f, 65520, 3e9f, -3e9f, 1e-6f };
    static const uint16_t whole_halves[] = { 0, 0x3c00, 0x4000, 0x4200, 0x4400, 0xbc00, 0xc000, 0xc200 };

    for (int i = 0; i < 4; i++) {
        uint32_t bits = av_lfg_get(random), choice = av_lfg_get(random) >> 8;

        in->r[i] = choice % 24 < FF_ARRAY_ELEMS(integers) ? integers[choice % 24] : bits;
        in->n[i] = av_lfg_get(random) % 40;
        in->f[i] = av_float2int(choice % 37 < FF_ARRAY_ELEMS(floats)
                                    ? floats[choice % 37]
                                    : ldexpf((float)(int32_t)bits, (int)(choice % 13) - 34));
        in->h[i] = av_lfg_get(random) & (choice % 5 ? 0xbfffbfff : 0xcfffcfff);
    }
    for (int i = 0; i < 8; i++) {
        uint32_t bits = av_lfg_get(random);

        in->m[i] = whole_halves[bits >> 8 & 7] | (uint32_t)whole_halves[bits >> 16 & 7] << 16;
    }
}

static uint32_t run(const char *body, CUdeviceptr in, CUdeviceptr out)
{
    uint8_t results[THREADS * 16];
    CUmodule module;

    launch(load_kernel(&module, 80, prologue, body, epilogue), THREADS, 4096, in, out);
    MUST(cu->cuMemcpyDtoH(results, out, sizeof(results)));
    MUST(cu->cuModuleUnload(module));
    return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 0, results, sizeof(results));
}

/* With --record, prints the file with this GPU's checksums instead. */
int main(int argc, char **argv)
{
    bool record = argc > 1 && !strcmp(argv[1], "--record");
    char *path = av_asprintf("%s/tests/emulator/instructions.txt", getenv("srcdir") ? getenv("srcdir") : ".");
    FILE *file = fopen(path, "r");
    int major, minor, lines = 0, failures = 0;
    Inputs inputs[THREADS];
    CUdeviceptr in, out;
    char line[2048];
    AVLFG random;

    MUST(!file);
    MUST(record && emulator_control());
    av_free(path);
    open_driver();
    MUST(cu->cuDeviceComputeCapability(&major, &minor, 0));
    if (major < 8) {
        puts("These instructions need compute capability 8.0.");
        fclose(file);
        return SKIPPED;
    }
    av_lfg_init(&random, 1);
    for (int i = 0; i < THREADS; i++)
        generate(&inputs[i], &random);
    MUST(cu->cuMemAlloc(&in, sizeof(inputs)));
    MUST(cu->cuMemAlloc(&out, (size_t)THREADS * 16));
    MUST(cu->cuMemcpyHtoD(in, inputs, sizeof(inputs)));

    while (fgets(line, sizeof(line), file)) {
        char *body;
        uint32_t expected, checksum;

        if (line[0] == '#' || line[0] == '\n') {
            fputs(record ? line : "", stdout);
            continue;
        }
        expected = strtoul(line, &body, 16);
        checksum = run(body, in, out);
        lines++;
        if (record || checksum != expected)
            printf("%s%08x%s", record ? "" : "differs: ", checksum, body);
        failures += !record && checksum != expected;
    }
    fclose(file);
    fprintf(stderr, "%d lines, %d differ\n", lines, failures);
    return failures || !lines;
}
