/*
 * Writes small shaders of each dialect to the current folder, as seeds for the fuzzer.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <stdio.h>

#include "tests/cunny/fixture.h"

int main(void)
{
    static const char *const widths[] = { "1,4", "1,8,4", "3,4" };

    for (int i = 0; i < 3 * DIALECT_COUNT; i++) {
        Fixture fixture;
        char name[32];
        FILE *file;

        snprintf(name, sizeof(name), "seed-%d", i);
        fixture_create(&fixture, widths[i / DIALECT_COUNT], i % DIALECT_COUNT, i);
        file = fopen(name, "w");
        if (!file || fputs(fixture.text, file) < 0 || fclose(file)) {
            perror(name);
            return 1;
        }
        fixture_free(&fixture);
    }
    return 0;
}
