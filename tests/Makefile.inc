## The harness, the float64 reference and the suites that hold the filters to it.
## SPDX-License-Identifier: LGPL-2.1-or-later

noinst_LIBRARIES += tests/libharness.a
tests_libharness_a_SOURCES = \
    tests/harness/accuracy.c tests/harness/accuracy.h tests/harness/cards.h \
    tests/harness/description.c tests/harness/description.h \
    tests/harness/device.c tests/harness/device.h \
    tests/harness/generate.c \
    tests/harness/graph.c tests/harness/graph.h \
    tests/harness/log.c tests/harness/log.h \
    tests/harness/metadata.c tests/harness/metadata.h \
    tests/harness/picture.c tests/harness/picture.h tests/harness/random.h \
    tests/reference/alpha.c tests/reference/alpha.h \
    tests/reference/background.c tests/reference/background.h \
    tests/reference/colour.c tests/reference/colour.h \
    tests/reference/deinterlace.c tests/reference/deinterlace.h \
    tests/reference/dolby.c tests/reference/dolby.h \
    tests/reference/expected.c tests/reference/expected.h \
    tests/reference/job.c tests/reference/job.h \
    tests/reference/matrix.c tests/reference/matrix.h \
    tests/reference/network.c tests/reference/network.h \
    tests/reference/options.c tests/reference/options.h \
    tests/reference/resample.c tests/reference/resample.h \
    tests/reference/resize.c tests/reference/resize.h \
    tests/reference/sharpen.c tests/reference/sharpen.h \
    tests/reference/source.c tests/reference/source.h \
    tests/reference/tone.c tests/reference/tone.h \
    tests/reference/transfer.c tests/reference/transfer.h \
    tests/reference/upscale.c tests/reference/upscale.h
SUITE_LIBS = tests/libharness.a $(FFMPEG_LIBS) $(CHECK_LIBS)

check_PROGRAMS += tests/compare
tests_compare_LDADD = tests/libharness.a $(FFMPEG_LIBS)
tests_test_filters_SOURCES = \
    tests/filters/fields.c \
    tests/filters/alpha.c tests/filters/colour.c tests/filters/geometry.c tests/filters/random.c \
    tests/filters/accuracy.c tests/filters/faults.c tests/filters/filters.h tests/filters/harness.c \
    tests/filters/limits.c tests/filters/main.c tests/filters/metadata.c tests/filters/options.c
tests_test_filters_LDADD = $(SUITE_LIBS)
tests_unit_test_plan_LDADD = $(SUITE_LIBS)
tests_unit_test_resolve_LDADD = $(SUITE_LIBS)
tests_unit_test_weights_LDADD = $(SUITE_LIBS)

if !CROSS
tests_libharness_a_SOURCES += tests/harness/suite.c tests/harness/suite.h
check_PROGRAMS += tests/test_filters tests/unit/test_plan tests/unit/test_resolve tests/unit/test_weights
TESTS += tests/test_filters tests/unit/test_plan tests/unit/test_resolve tests/unit/test_weights tests/targets.sh
QUICK_TESTS += tests/test_filters
if FULL_FFMPEG
TESTS += tests/peers/resizers.sh tests/peers/libplacebo.sh tests/clips.sh
endif
endif
EXTRA_DIST += tests/clips.py tests/clips_web.py tests/clips.sh tests/comparison.py tests/peers \
              tests/rawvideo.py tests/targets.sh

comparison: all
	bin/with-cuda $(PYTHON) $(srcdir)/tests/comparison.py $(srcdir)/docs/comparison.png

PHONY += comparison
