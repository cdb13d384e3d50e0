## Tests of the build, the demo and the manual, and the scripts that gpu-check runs.
## SPDX-License-Identifier: LGPL-2.1-or-later

EXTRA_DIST += tests/gpu tests/packaging

TESTS += tests/packaging/smoke.sh tests/packaging/paths.sh
QUICK_TESTS += tests/packaging/smoke.sh tests/packaging/paths.sh

if !CROSS
check_PROGRAMS += examples/filter_frames
examples_filter_frames_LDADD = $(FFMPEG_LIBS)

TESTS += tests/packaging/configure.sh tests/packaging/scripts.sh tests/packaging/links.py
TESTS += tests/packaging/manual.sh tests/packaging/ptxas.sh tests/packaging/example.sh
QUICK_TESTS += tests/packaging/manual.sh
if FULL_FFMPEG
TESTS += tests/packaging/demo.sh tests/packaging/recipes.sh tests/packaging/recipes-software.sh
TESTS += tests/packaging/libraries.sh tests/packaging/headers.sh
endif

if SHARED
installcheck-local:
	srcdir=$(srcdir) CC='$(CC)' bin/with-cuda bash $(srcdir)/tests/packaging/example.sh '$(libdir)'
endif
endif
