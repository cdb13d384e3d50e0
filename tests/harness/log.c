/*
 * Captures FFmpeg's log, so that tests can check what users are told.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/harness/log.h"

#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/log.h"

/* A buffer for each level, filled without allocating, since some tests make allocations fail. */
#define LEVEL_STEP 8
static char captured[AV_LOG_VERBOSE / LEVEL_STEP + 1][16384];

static void capture_line(void *context, int level, const char *format, va_list arguments)
{
    static int print_prefix = 1;
    char line[2048];

    if (level > AV_LOG_VERBOSE)
        return;
    av_log_format_line2(context, level, format, arguments, line, sizeof(line), &print_prefix);
    for (int i = level / LEVEL_STEP; i <= AV_LOG_VERBOSE / LEVEL_STEP; i++)
        av_strlcat(captured[i], line, sizeof(captured[i]));
}

void log_capture(void)
{
    for (int i = 0; i <= AV_LOG_VERBOSE / LEVEL_STEP; i++)
        captured[i][0] = 0;
    av_log_set_callback(capture_line);
}

const char *log_text(int level)
{
    return captured[level / LEVEL_STEP];
}

int log_count(int level, const char *text)
{
    const char *line = log_text(level);
    int count = 0;

    while (line && *line && (line = strstr(line, text))) {
        count++;
        if ((line = strchr(line, '\n')))
            line++;
    }
    return count;
}
