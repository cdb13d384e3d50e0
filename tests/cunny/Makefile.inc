## Generated shaders, and the suites of cunny_cuda.
## SPDX-License-Identifier: LGPL-2.1-or-later

noinst_LIBRARIES += tests/cunny/libfixture.a
tests_cunny_libfixture_a_SOURCES = tests/cunny/fixture.c tests/cunny/fixture.h
CUNNY_TEST_LIBS = tests/cunny/libfixture.a $(SUITE_LIBS)

CUNNY_SUITES = tests/cunny/test_shader tests/cunny/test_plan tests/cunny/test_filter tests/cunny/test_chroma \
               tests/cunny/test_upstream
check_PROGRAMS += $(CUNNY_SUITES)
TESTS += $(CUNNY_SUITES)
QUICK_TESTS += tests/cunny/test_shader
EXTRA_DIST += tests/cunny/fuzz_shader.c
tests_cunny_test_shader_LDADD = $(CUNNY_TEST_LIBS)
tests_cunny_test_plan_LDADD = $(CUNNY_TEST_LIBS)
tests_cunny_test_filter_LDADD = $(CUNNY_TEST_LIBS)
tests_cunny_test_chroma_LDADD = $(CUNNY_TEST_LIBS)
tests_cunny_test_upstream_LDADD = $(CUNNY_TEST_LIBS)

check_PROGRAMS += tests/cunny/compare_regions
tests_cunny_compare_regions_LDADD = $(SUITE_LIBS)
TESTS += tests/cunny/onnx/run.sh
EXTRA_DIST += tests/cunny/onnx

EXTRA_PROGRAMS += tests/cunny/write_shaders
tests_cunny_write_shaders_LDADD = $(CUNNY_TEST_LIBS)
CLEANFILES += tests/cunny/write_shaders tests/cunny/fuzz_shader

## libFuzzer needs clang, and the readers compiled with its instrumentation.
FUZZ_SECONDS = 600
FUZZED_FILES = gpu/launches gpu/pack gpu/plan gpu/program gpu/program_pack gpu/regions graph/graph graph/simplify \
                 onnx/constants onnx/features onnx/geometry onnx/read onnx/shapes onnx/value \
                 scaffold scanner shader shader_graph
fuzz: tests/cunny/write_shaders
	$(CLANG) -std=gnu23 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Wno-pointer-sign $(AM_CPPFLAGS) \
	    $(srcdir)/tests/cunny/fuzz_shader.c $(patsubst %,$(srcdir)/libavfilter/cunny/%.c,$(FUZZED_FILES)) \
	    $(FFMPEG_DIR)/libavfilter/cunny/onnx/onnx.pb-c.c $(srcdir)/libavfilter/sharpfin/core/weights.c \
	    $(FFMPEG_DIR)/libavutil/libavutil.a $(FFMPEG_SYSTEM_LIBS) -o tests/cunny/fuzz_shader
	$(MKDIR_P) build/fuzz && cp $(srcdir)/models/chroma_left.glsl build/fuzz && cd build/fuzz && ../../tests/cunny/write_shaders && \
	    PYTHONPATH='$(abs_srcdir)' $(PYTHON) -B '$(abs_srcdir)/tests/cunny/onnx/write_seeds.py' && \
	    ../../tests/cunny/fuzz_shader -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=1024 .

PHONY += fuzz
