/*
 * Plants one fault at a time and expects the emulator to stop, beside a twin that it must accept.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <check.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libavutil/macros.h"

#include "emulator.h"
#include "test_driver.h"

#define THREADS 64
#define BYTES   ((size_t)THREADS * 4)

/* Each thread's own word of %out and of the tile, then a word of the next lane and of the other warp. */
static const char prologue[] = "mad.wide.u32 %w0, %t, 4, %out; mad.lo.u32 %x0, %t, 4, %s;"
                               "xor.b32 %x1, %x0, 4; xor.b32 %x2, %x0, 128; setp.lt.u32 %p0, %t, 32;"
                               "setp.eq.u32 %p1, %t, 5; mad.lo.u32 %x4, %t, 16, %s;";

#define WRITE      "st.shared.u32 [%x0], %t;"
#define READ(word) "ld.shared.u32 %x3, [" word "];"
#define WARP_SYNC  "bar.warp.sync -1;"
#define COPY       "cp.async.ca.shared.global [%x0], [%w0], 4; cp.async.commit_group;"
#define MATRIX     "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%x3}, [%x4];"
#define MMA        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%x3, %x5}, {%t, %t}, {%t}, {%t, %t};"

static const struct {
    const char *complaint, *faulty, *sound;
} kernels[] = {
    { "out of bounds", "st.global.u8 [%w0+4], %t;", "st.global.u8 [%w0+3], %t;" },
    { "out of bounds", "ld.global.u8 %x3, [%w0+-1];", "ld.global.u8 %x3, [%w0];" },
    { "out of bounds", READ("%x0+3844"), READ("%x0+3840") },
    { "out of bounds", READ("%x0+-4"), READ("%x0") },
    { "out of bounds", "ld.param.u32 %x3, [pointers+16];", "ld.param.u32 %x3, [pointers+12];" },
    { "out of bounds", ".local .u32 a[2]; st.local.u32 [a+8], 0;",
      ".local .u32 a[2]; st.local.u32 [a+4], 0;" },
    { "out of bounds", "cp.async.ca.shared.global [%x0], [%w0+4], 4;",
      "cp.async.ca.shared.global [%x0], [%w0+4], 4, 0;" },
    { "misaligned", "ld.global.v2.u32 {%x3, %x5}, [%in+4];", "ld.global.v2.u32 {%x3, %x5}, [%in+8];" },
    { "misaligned", "add.u32 %x4, %x4, 8;" MATRIX, "add.u32 %x4, %x4, 16;" MATRIX },
    { "missing barrier", WRITE WARP_SYNC READ("%x2"), WRITE "bar.sync 0;" READ("%x2") },
    { "missing barrier", READ("%x2") WRITE, READ("%x2") "bar.sync 0;" WRITE },
    { "missing barrier", "st.shared.u32 [%x0], 1; st.shared.u32 [%x2], 2;",
      "st.shared.u32 [%x0], 1; st.shared.u32 [%x2], 1;" },
    { "missing barrier", READ("%s") WARP_SYNC "setp.eq.u32 %p1, %t, 63; @%p1 st.shared.u32 [%s], 0;",
      READ("%s") "bar.sync 0; setp.eq.u32 %p1, %t, 63; @%p1 st.shared.u32 [%s], 0;" },
    { "missing barrier", "@%p0 bar.arrive 1, 64; @%p0 " WRITE "@!%p0 bar.sync 1, 64; @!%p0 " READ("%x2"),
      "@%p0 " WRITE "@%p0 bar.arrive 1, 64; @!%p0 bar.sync 1, 64; @!%p0 " READ("%x2") },
    { "missing barrier", WRITE "red.shared.add.u32 [%x2], 1;",
      WRITE "bar.sync 0; red.shared.add.u32 [%x2], 1; red.shared.add.u32 [%x0], 1;" },
    { "missing warp barrier", WRITE READ("%x1"), WRITE WARP_SYNC READ("%x1") },
    { "missing warp barrier", READ("%x1") READ("%x0") WRITE, READ("%x1") WARP_SYNC READ("%x0") WRITE },
    { "missing warp barrier", "st.shared.u32 [%x4], 0;" MATRIX, "st.shared.u32 [%x4], 0;" WARP_SYNC MATRIX },
    { "missing wait", COPY "bar.sync 0;" READ("%x0"), COPY "cp.async.wait_all;" READ("%x0") },
    { "missing wait", COPY "cp.async.wait_group 1;" READ("%x0"), COPY "cp.async.wait_group 0;" READ("%x0") },
    { "missing warp barrier", COPY WARP_SYNC "cp.async.wait_all;" READ("%x1"),
      COPY "cp.async.wait_all;" WARP_SYNC READ("%x1") },
    { "deadlock", "@%p0 bar.sync 0; @!%p0 bar.sync 1;", "@%p0 bar.sync 0; @!%p0 bar.sync 0;" },
    { "deadlock", "@%p1 bra aside; bar.sync 0; ret; aside: " WARP_SYNC,
      "@%p1 bra aside; bar.sync 0; aside:" },
    { "lane missing", "@%p1 ret;" MMA, "@%p0 ret;" MMA },
    { "lane missing", "shfl.sync.idx.b32 %x3, %t, 0, 31, 0xffff;", "shfl.sync.idx.b32 %x3, %t, 0, 31, -1;" },
    { "trap", READ("%x0") "setp.nan.f32 %p2, %x3, %x3; @%p2 trap;",
      WRITE READ("%x0") "setp.nan.f32 %p2, %x3, %x3; @%p2 trap;" },
    { "unknown instruction", "frob.u32 %x3, %t, %t;", "add.u32 %x3, %t, %t;" },
    { "unknown instruction", "add.cc.u32 %x3, %t, %t;", "add.u32 %x3, %t, %t;" },
    { "unknown instruction", "ld.global.frob.u32 %x3, [%in];", "ld.global.nc.u32 %x3, [%in];" },
};

static CUmodule module;
static CUdeviceptr memory;

static CUfunction load(const char *body)
{
    return load_kernel(&module, 52, prologue, body, "");
}

static void run(const char *body)
{
    launch(load(body), THREADS, 0, memory, memory);
}

static void plant_in_kernel(int index, int faulty)
{
    run(faulty ? kernels[index].faulty : kernels[index].sound);
}

static void write_padding(int faulty)
{
    uint8_t host[BYTES];
    const CUDA_MEMCPY2D download = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = memory,
        .srcPitch = 64,
        .dstMemoryType = CU_MEMORYTYPE_HOST,
        .dstHost = host,
        .dstPitch = 32,
        .WidthInBytes = 32,
        .Height = 4,
    };

    run(faulty ? "st.global.u8 [%out+96], 0;" : "st.global.u8 [%out+95], 0;");
    MUST(cu->cuMemcpy2D(&download));
}

static void copy_past_end(int faulty)
{
    MUST(cu->cuMemsetD8Async(memory + faulty, 0, BYTES, NULL));
}

static void use_freed_memory(int faulty)
{
    CUdeviceptr fresh;

    MUST(cu->cuMemFree(memory));
    MUST(cu->cuMemAlloc(&fresh, BYTES));
    launch(load("st.global.u32 [%w0], 0;"), THREADS, 0, 0, faulty ? memory : fresh);
}

static void free_twice(int faulty)
{
    for (int i = 0; i <= faulty; i++)
        MUST(cu->cuMemFree(memory));
}

static void leave_context(int faulty)
{
    if (faulty)
        MUST(cu->cuCtxPopCurrent(&context));
    run("");
}

static void use_other_context(int faulty)
{
    if (faulty)
        MUST(cu->cuCtxCreate(&context, 0, 0));
    run("st.global.u32 [%w0], 0;");
}

static void leak_memory(int faulty)
{
    if (!faulty)
        MUST(cu->cuMemFree(memory));
    MUST(cu->cuCtxDestroy(context));
}

static void exceed_default_shared(int faulty)
{
    launch(load(""), THREADS, 44 * 1024 + faulty, 0, 0);
}

static void call_unknown(int faulty)
{
    if (faulty)
        MUST(cu->cuLinkDestroy(NULL));
}

static const struct {
    const char *complaint;
    void (*plant)(int faulty);
} hosts[] = {
    { "into the padding", write_padding },
    { "out of bounds", copy_past_end },
    { "out of bounds", use_freed_memory },
    { "unknown or freed allocation", free_twice },
    { "without a current context", leave_context },
    { "another context", use_other_context },
    { "leak", leak_memory },
    { "above its limit", exceed_default_shared },
    { "unknown call", call_unknown },
};

static void plant_in_host(int index, int faulty)
{
    hosts[index].plant(faulty);
}

static void set_up(void)
{
    open_driver();
    MUST(cu->cuMemAlloc(&memory, BYTES));
}

static void expect_complaint(void (*plant)(int index, int faulty), int index, const char *complaint)
{
    for (int faulty = 0; faulty < 2; faulty++) {
        char message[1024] = "";
        FILE *errors = tmpfile();
        int status;

        ck_assert_ptr_nonnull(errors);
        if (!fork()) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
            dup2(fileno(errors), STDERR_FILENO);
            set_up();
            plant(index, faulty);
            _exit(0);
        }
        ck_assert_int_gt(wait(&status), 0);
        ck_assert_int_ge(pread(fileno(errors), message, sizeof(message) - 1, 0), 0);
        fclose(errors);
        if (faulty)
            ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(message, complaint),
                          "expected '%s', got '%s'", complaint, message);
        else
            ck_assert_msg(!status, "the sound twin was stopped: %s", message);
    }
}

START_TEST(faults_in_kernels_stop_the_run)
{
    expect_complaint(plant_in_kernel, _i, kernels[_i].complaint);
}
END_TEST

START_TEST(faults_in_host_code_stop_the_run)
{
    expect_complaint(plant_in_host, _i, hosts[_i].complaint);
}
END_TEST

START_TEST(each_capability_has_its_shared_memory_limit)
{
    static const struct {
        const char *capability;
        int kibibytes;
    } cards[] = { { "52", 48 }, { "75", 64 }, { "86", 99 } };
    const int dynamic_bytes = cards[_i].kibibytes * 1024 - 4096, maximum_dynamic_bytes = 8;
    CUresult (*set_attribute)(CUfunction, int, int);
    CUfunction function;

    setenv("CUDA_EMULATOR_SM", cards[_i].capability, 1);
    set_up();
    function = load("");
    set_attribute = dlsym(cu->lib, "cuFuncSetAttribute");
    ck_assert_int_ne(set_attribute(function, maximum_dynamic_bytes, dynamic_bytes + 1), CUDA_SUCCESS);
    ck_assert_int_eq(set_attribute(function, maximum_dynamic_bytes, dynamic_bytes), CUDA_SUCCESS);
    launch(function, THREADS, dynamic_bytes, 0, 0);
}
END_TEST

START_TEST(an_older_card_refuses_newer_ptx)
{
    setenv("CUDA_EMULATOR_SM", "75", 1);
    set_up();
    ck_assert_int_ne(cu->cuModuleLoadData(&module, ".version 7.0\n.target sm_80\n"), CUDA_SUCCESS);
    ck_assert_int_eq(cu->cuModuleLoadData(&module, ".version 7.0\n.target sm_75\n"), CUDA_SUCCESS);
}
END_TEST

START_TEST(calls_are_counted_and_can_be_made_to_fail)
{
    const EmulatorControl *emulator = emulator_control();
    EmulatorCounters counters;
    uint8_t host[BYTES];

    set_up();
    run("");
    emulator->fail_call(2);
    for (int i = 1; i <= 3; i++)
        ck_assert_int_eq(cu->cuMemcpyDtoH(host, memory, BYTES) != CUDA_SUCCESS, i == 2);
    ck_assert_str_eq(emulator->failed_call(), "cuMemcpyDtoH_v2");
    counters = emulator->counters();
    ck_assert_int_eq(counters.allocations, 2); /* one is the module's table */
    ck_assert_int_eq(counters.copies, 2);
    ck_assert_int_eq(counters.synchronisations, 2);
    ck_assert_int_eq(counters.launches, 1);
    ck_assert_int_eq(counters.default_stream_work, 1);
    ck_assert_int_eq(counters.live_bytes, BYTES + 16);
    ck_assert_int_eq(counters.live_objects, 3);
}
END_TEST

/* Two warps, which each run 11 instructions besides these. */
static const struct {
    const char *body, *count;
} costs[] = {
    { "", "\"warp_instructions\": 22," },
    { "@%p1 bra aside; neg.s32 %t, %t; bra done; aside: not.b32 %t, %t; done:",
      "\"warp_instructions\": 29," },
    { MMA, "\"mma\": 2, \"mma_macs\": 2048," },
    { "ld.global.u32 %x3, [%w0]; ld.global.u32 %x3, [%in];", "\"load_sectors\": 10," },
    { "st.global.u8 [%w0], 0;", "\"store_sectors\": 8," },
    { READ("%x0") READ("%s"), "\"shared_wavefronts\": 4, \"bank_conflicts\": 0}" },
    { READ("%x4"), "\"shared_wavefronts\": 8, \"bank_conflicts\": 6}" },
    { "ld.shared.v4.u32 {%x0, %x1, %x2, %x3}, [%x4];", "\"shared_wavefronts\": 8, \"bank_conflicts\": 0}" },
    { "mad.lo.u32 %x4, %t, 64, %s;" MATRIX, "\"shared_wavefronts\": 8, \"bank_conflicts\": 6}" },
};

START_TEST(costs_are_counted)
{
    FILE *report = tmpfile();
    char text[512];

    ck_assert_ptr_nonnull(report);
    snprintf(text, sizeof(text), "/dev/fd/%d", fileno(report));
    setenv("CUDA_EMULATOR_COST", text, 1);
    set_up();
    run(costs[_i].body);
    ck_assert_ptr_nonnull(fgets(text, sizeof(text), report));
    ck_assert_msg(strstr(text, costs[_i].count), "expected %s in %s", costs[_i].count, text);
    fclose(report);
}
END_TEST

int main(void)
{
    Suite *suite;
    TCase *tests;
    SRunner *runner;
    int failures;

    if (!emulator_control()) {
        puts("These are tests of the emulator, and this is a real driver.");
        return SKIPPED;
    }
    suite = suite_create("emulator");
    tests = tcase_create("checks");
    tcase_set_timeout(tests, 0);
    tcase_add_loop_test(tests, faults_in_kernels_stop_the_run, 0, FF_ARRAY_ELEMS(kernels));
    tcase_add_loop_test(tests, faults_in_host_code_stop_the_run, 0, FF_ARRAY_ELEMS(hosts));
    tcase_add_loop_test(tests, each_capability_has_its_shared_memory_limit, 0, 3);
    tcase_add_test(tests, an_older_card_refuses_newer_ptx);
    tcase_add_test(tests, calls_are_counted_and_can_be_made_to_fail);
    tcase_add_loop_test(tests, costs_are_counted, 0, FF_ARRAY_ELEMS(costs));
    suite_add_tcase(suite, tests);
    runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
