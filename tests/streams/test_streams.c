/*
 * The filters in a stream that runs for a long time. CK_RUN_CASE picks one part.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdlib.h>

#include "tests/streams/streams.h"

int main(void)
{
    Suite *suite = suite_create("streams");

    /* Fewer multiprocessors mean fewer blocks, each of which costs the emulator a margin of rows. */
    setenv("CUDA_EMULATOR_MULTIPROCESSORS", "1", 0);
    add_change_tests(suite);
    add_encoder_tests(suite);
    add_host_tests(suite);
    add_hdr_tests(suite);
    add_soak_tests(suite);
    add_failure_tests(suite);
    return suite_run(suite);
}
