## The stand-in CUDA driver, and its own tests.
## SPDX-License-Identifier: LGPL-2.1-or-later

noinst_PROGRAMS += tests/emulator/libcuda.so.1
tests_emulator_libcuda_so_1_SOURCES = \
    tests/emulator/collectives.c tests/emulator/compact.c tests/emulator/cost.c tests/emulator/driver.c \
    tests/emulator/driver.h tests/emulator/driver_launch.c tests/emulator/driver_memory.c \
    tests/emulator/driver_streams.c tests/emulator/driver_unsupported.c tests/emulator/emulator.h \
    tests/emulator/half.h tests/emulator/instruction.h tests/emulator/lower_arithmetic.c \
    tests/emulator/lower_effects.c tests/emulator/machine.c tests/emulator/machine.h tests/emulator/memory.c \
    tests/emulator/operations.c tests/emulator/operations.def tests/emulator/operations.h \
    tests/emulator/program.h tests/emulator/races.c tests/emulator/races.h tests/emulator/support.c \
    tests/emulator/syntax.c tests/emulator/syntax.h tests/emulator/translate.c
## It takes no sanitizers, so that programs with and without them can load it, and no CFLAGS, which would
## override -O3.
tests_emulator_libcuda_so_1_CFLAGS = -std=gnu23 -pthread -Wall $(WERROR_FLAGS) -fPIC -fvisibility=hidden
tests_emulator_libcuda_so_1_LDADD = -lm
tests/emulator/libcuda_so_1-%.o: private override CFLAGS = -g -O3 $(EMULATOR_ARCH_FLAGS) \
    -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing

if WINDOWS
tests_emulator_libcuda_so_1_LDFLAGS = -shared -static
noinst_DATA = tests/emulator/nvcuda.dll
CLEANFILES += tests/emulator/nvcuda.dll
tests/emulator/nvcuda.dll: tests/emulator/libcuda.so.1$(EXEEXT)
	$(AM_V_GEN)cp $< $@
else
tests_emulator_libcuda_so_1_LDFLAGS = -shared -Wl,-soname,libcuda.so.1,-z,nodelete,-z,defs
endif

if !CROSS
check_PROGRAMS += tests/emulator/test_checks tests/emulator/test_instructions
TESTS += tests/emulator/test_checks tests/emulator/test_instructions
endif
tests_emulator_test_checks_SOURCES = tests/emulator/test_checks.c tests/emulator/test_driver.h
tests_emulator_test_checks_LDADD = $(FFMPEG_LIBS) $(CHECK_LIBS)

EXTRA_DIST += tests/emulator/instructions.txt tests/emulator/README.md
tests_emulator_test_instructions_SOURCES = tests/emulator/test_instructions.c tests/emulator/test_driver.h
tests_emulator_test_instructions_LDADD = $(FFMPEG_LIBS)
