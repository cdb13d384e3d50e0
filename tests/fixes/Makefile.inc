## Tests of patches/fixes, which hold CUDA frames to what FFmpeg does with software frames.
## SPDX-License-Identifier: LGPL-2.1-or-later

FIXES_TESTS = tests/fixes/command.sh tests/fixes/stock.sh tests/fixes/transfers.sh
EXTRA_DIST += $(FIXES_TESTS) tests/fixes/common.sh

TESTS += $(FIXES_TESTS)
if FULL_FFMPEG
check_PROGRAMS += tests/fixes/test_nvenc
TESTS += tests/fixes/test_nvenc
endif
tests_fixes_test_nvenc_CPPFLAGS = $(AM_CPPFLAGS) -DHAVE_AV_CONFIG_H
## FFmpeg is not written for our warnings.
tests_fixes_test_nvenc_CFLAGS = $(AM_CFLAGS) -w
tests_fixes_test_nvenc_LDADD = $(SUITE_LIBS)
