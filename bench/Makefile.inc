## The benchmark, and the costs that can be counted without a GPU.
## SPDX-License-Identifier: LGPL-2.1-or-later

check_PROGRAMS += bench/frame_time
bench_frame_time_SOURCES = bench/fingerprint.c bench/fingerprint.h bench/frame_time.c bench/npp.c bench/npp.h \
                           bench/scene.c bench/scene.h bench/stopwatch.c bench/stopwatch.h bench/trial.c \
                           bench/trial.h
bench_frame_time_LDADD = tests/libharness.a $(FFMPEG_LIBS)

check_PROGRAMS += bench/tests/libnppig.so
bench_tests_libnppig_so_SOURCES = bench/tests/npp_stand_in.c
bench_tests_libnppig_so_CFLAGS = -std=gnu23 -Wall $(WERROR_FLAGS) -fPIC
bench_tests_libnppig_so_LDFLAGS = -shared

EXTRA_DIST += bench/__init__.py bench/__main__.py bench/command.py bench/cost.py bench/device.py \
              bench/goals.py bench/jobs.py bench/networks.py bench/onnx_peer.py bench/page.py bench/peers.py bench/report.py \
              bench/results.py bench/streams.py bench/table.py bench/tests/bench.sh \
              bench/tests/test_report.py bench/tests/test_emulated.py
CLEANFILES += bench/results.json
if FULL_FFMPEG
TESTS += bench/tests/bench.sh
endif

## ONLY, a regular expression, chooses jobs. It travels in the environment, so the shell leaves it alone.
bench cost: export BENCH_ONLY = $(value ONLY)
bench cost performance-page: export PYTHONPATH = $(abs_srcdir)
BENCH_ON_EMULATOR = SHARPFIN_DEVICE=emulator bin/with-cuda $(PYTHON)

bench: all bench/frame_time bench/tests/libnppig.so
	@bin/with-cuda $(PYTHON) -m bench --only="$$BENCH_ONLY" --clip '$(SAMPLE_CLIP)' --json bench/results.json

cost: all bench/frame_time
	@$(BENCH_ON_EMULATOR) -m bench.cost --only="$$BENCH_ONLY" --ptx $(FFMPEG_DIR)/libavfilter \
	    --times $(srcdir)/docs/performance.json

performance-page: all bench/frame_time
	@$(BENCH_ON_EMULATOR) -m bench.page --page $(srcdir)/docs/performance.md $(RESULTS)

PHONY += bench cost performance-page
