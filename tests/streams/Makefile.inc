## The filters in streams that change, run long, meet failures and feed encoders.
## SPDX-License-Identifier: LGPL-2.1-or-later

check_PROGRAMS += tests/streams/test_streams tests/streams/test_devices
TESTS += tests/streams/test_streams tests/streams/test_devices
QUICK_TESTS += tests/streams/test_devices
THREAD_TESTS += tests/streams/test_devices

tests_streams_test_streams_SOURCES = \
    tests/streams/changes.c tests/streams/encoder.c tests/streams/failures.c tests/streams/hdr.c \
    tests/streams/heap.c tests/streams/host.c \
    tests/streams/soak.c tests/streams/streams.c tests/streams/streams.h tests/streams/test_streams.c
tests_streams_test_streams_LDFLAGS = $(AM_LDFLAGS) \
    -Wl,--wrap=realloc,--wrap=posix_memalign,--wrap=free -Wl,--wrap=ff_filter_opt_parse,--wrap=ff_filter_alloc
tests_streams_test_streams_LDADD = $(SUITE_LIBS)

tests_streams_test_devices_SOURCES = tests/streams/streams.c tests/streams/test_devices.c
tests_streams_test_devices_LDADD = $(SUITE_LIBS)

EXTRA_DIST += tests/streams/changes.sh tests/streams/limits.sh tests/streams/live.py
if FULL_FFMPEG
TESTS += tests/streams/changes.sh tests/streams/limits.sh tests/streams/live.py
endif
