/*
 * Holds every shader in CUNNY_DIR, a checkout of funnyplanter/CuNNy, to the float64 reference.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "tests/harness/accuracy.h"
#include "tests/harness/graph.h"
#include "tests/harness/suite.h"
#include "tests/reference/upscale.h"

#define SKIPPED 77

static glob_t shaders;

static void check_shader(const char *path, const char *pattern, Path bound)
{
    char *options = av_asprintf("model=%s", path), *filter = av_asprintf("cunny_cuda=%s", options);
    AVFrame *in = frame_generate("pattern=%s:size=132x%d", pattern, 16 * test_effort()), *out = NULL;
    Picture *expected = reference_upscale(in, options);
    const char *fault;

    assert_ok(filter_once(filter, in, LAYOUT_CODED, &out));
    fault = accuracy_check(out, expected, accuracy_bound(bound, 8, 0));
    ck_assert_msg(!fault, "%s on %s: %s", path, pattern, fault);
    picture_free(&expected);
    av_frame_free(&in);
    av_frame_free(&out);
    av_free(filter);
    av_free(options);
}

START_TEST(on_a_scene)
{
    check_shader(shaders.gl_pathv[_i], "scene", PATH_NETWORK);
}
END_TEST

START_TEST(on_noise)
{
    check_shader(shaders.gl_pathv[_i], "noise", PATH_NETWORK_ON_NOISE);
}
END_TEST

int main(void)
{
    const char *folder = getenv("CUNNY_DIR");
    Suite *suite;
    TCase *tests;
    int status;

    if (!folder || !*folder) {
        puts("Set CUNNY_DIR to a checkout of funnyplanter/CuNNy to run this test.");
        return SKIPPED;
    }
    if (chdir(folder) || glob("{*,*/*,*/*/*}/CuNNy-*.{glsl,hlsl}", GLOB_BRACE, NULL, &shaders)) {
        fprintf(stderr, "CUNNY_DIR '%s' holds no CuNNy shaders.\n", folder);
        return 1;
    }
    printf("%zu shaders\n", shaders.gl_pathc);
    suite = suite_create("upstream shaders");
    tests = suite_add_case(suite, "accuracy");
    tcase_add_loop_test(tests, on_a_scene, 0, (int)shaders.gl_pathc);
    tcase_add_loop_test(tests, on_noise, 0, (int)shaders.gl_pathc);
    status = suite_run(suite);
    globfree(&shaders);
    return status;
}
