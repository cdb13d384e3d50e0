## Builds FFmpeg with our filters under build/, and the tests against its static libraries.
## SPDX-License-Identifier: LGPL-2.1-or-later

AM_CPPFLAGS = -D_GNU_SOURCE -I$(FFMPEG_DIR) -I$(srcdir) -Ibuild/nv-codec-headers/include \
              -idirafter $(FFMPEG_DIR)/compat/stdbit
AM_CFLAGS = -std=gnu23 -pthread -Wall -Wno-parentheses -Wno-pointer-sign $(WERROR_FLAGS) $(SANITIZE_FLAGS) \
            $(CHECK_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
if WINDOWS
AM_LDFLAGS += -static
endif
ARFLAGS = cr

FFMPEG_ARCHIVES = $(FFMPEG_DIR)/test_filters.o \
                  $(FFMPEG_DIR)/libavfilter/libavfilter.a \
                  $(FFMPEG_DIR)/libavformat/libavformat.a \
                  $(FFMPEG_DIR)/libavcodec/libavcodec.a \
                  $(FFMPEG_DIR)/libswresample/libswresample.a \
                  $(FFMPEG_DIR)/libswscale/libswscale.a \
                  $(FFMPEG_DIR)/libavutil/libavutil.a
FFMPEG_LIBS = $(FFMPEG_ARCHIVES) $(FFMPEG_SYSTEM_LIBS)

## The folders' Makefile.inc files add to these.
CLEANFILES = $(bin_SCRIPTS) $(noinst_SCRIPTS)
EXTRA_DIST = bootstrap cuda libavfilter patches scripts docs CHANGELOG.md Dockerfile .dockerignore \
             $(notdir $(wildcard $(srcdir)/README.md))
EXTRA_PROGRAMS =
PHONY = check-memory check-quick check-threads deb demo ffmpeg-libs ffmpeg-programs ffmpeg-tree gpu-bundle lint
TESTS =
check_LIBRARIES =
check_PROGRAMS =
noinst_LIBRARIES =
noinst_PROGRAMS =
## What a test needs on a GPU host besides the programs and the distributed files.
BUNDLE_FILES =
## The tests of check-quick and of check-threads.
QUICK_TESTS =
THREAD_TESTS =

bin_SCRIPTS = bin/ffmpeg$(EXEEXT) bin/ffprobe$(EXEEXT)
noinst_SCRIPTS = bin/ffmpeg-emu bin/with-cuda
man1_MANS = $(FFMPEG_DIR)/doc/ffmpeg.1 $(FFMPEG_DIR)/doc/ffmpeg-filters.1 $(FFMPEG_DIR)/doc/ffprobe.1

TEST_EXTENSIONS = .sh
LOG_COMPILER = bin/with-cuda
SH_LOG_COMPILER = bin/with-cuda bash
AM_TESTS_ENVIRONMENT = export FFMPEG_DIR=$(FFMPEG_DIR) \
                       HEADERS_VERSION=$(HEADERS_VERSION) PYTHON='$(PYTHON)' SAMPLE_CLIP='$(SAMPLE_CLIP)';

## From Debian's forensics-samples-files: 1080p H.264 from a phone.
SAMPLES_DIR = /usr/share/forensics-samples/original-files
SAMPLE_CLIP = $(SAMPLES_DIR)/movie1/VID_20191220_170832.mp4
## That clip is too soft to tell scalers apart. These show a city and a circuit board.
DEMO_PICTURES = $(SAMPLES_DIR)/pic1/IMG_1054.JPG $(SAMPLES_DIR)/pic1/IMG_20200827_231612.jpg

## FFmpeg's make knows what is out of date, so it is always asked. It shares our jobs, or takes every
## core, and must not inherit variables such as CFLAGS from our command line.
FFMPEG_JOBS = MAKEFLAGS='$(or $(filter -j% --jobserver%,$(MAKEFLAGS)),-j$(shell nproc))'
FFMPEG_MAKE = $(MAKE) -r --no-print-directory -C $(FFMPEG_DIR) -f Makefile -f ../ffmpeg.mak

## FFmpeg's configure must look for libraries where ours did.
ffmpeg-tree: build/ffmpeg.mak
	@PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)' $(if $(PKG_CONFIG_LIBDIR),PKG_CONFIG_LIBDIR='$(PKG_CONFIG_LIBDIR)') \
	    $(srcdir)/scripts/prepare-ffmpeg $(FFMPEG_DIR) '$(FFMPEG_SOURCE)' '$(HEADERS_SOURCE)' \
	    $(FFMPEG_CONFIGURE_FLAGS) $(FFMPEG_FLAGS)

## Everything includes FFmpeg's headers. BUILT_SOURCES would make "all" recurse, and race with other goals.
$(foreach list,$(filter %_OBJECTS,$(.VARIABLES)),$($(list))): | ffmpeg-tree

ffmpeg-libs: ffmpeg-tree $(PROTOBUF_C_ARCHIVE)
	+@$(FFMPEG_JOBS) $(srcdir)/scripts/show-progress build/libraries.log $(FFMPEG_MAKE) test-libs

ffmpeg-programs: ffmpeg-libs
	+@$(FFMPEG_JOBS) $(srcdir)/scripts/show-progress build/programs.log $(FFMPEG_MAKE) \
	    $(notdir $(bin_SCRIPTS)) $(man1_MANS:$(FFMPEG_DIR)/%=%)

$(FFMPEG_ARCHIVES): ffmpeg-libs
	@:

$(man1_MANS): ffmpeg-programs
	@:

$(bin_SCRIPTS): ffmpeg-programs
	@$(MKDIR_P) bin && ln -sf ../$(FFMPEG_DIR)/$(@F) $@

$(noinst_SCRIPTS): bin/%: scripts/%
	$(AM_V_GEN)$(MKDIR_P) bin && $(INSTALL_SCRIPT) $< $@

if CROSS
## Debian has no libprotobuf-c for MinGW, so every cross build compiles the library's one source file.
AM_LDFLAGS += -Lbuild/protobuf-c
PROTOBUF_C_ARCHIVE = build/protobuf-c/libprotobuf-c.a
$(PROTOBUF_C_ARCHIVE):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && tar -xf '$(PROTOBUF_C_SOURCE)' -C $(@D) --strip-components=1
	$(AM_V_at)$(CC) -O2 -fPIC -c -o $(@D)/protobuf-c.o $(@D)/protobuf-c/protobuf-c.c
	$(AM_V_at)$(AR) crs $@ $(@D)/protobuf-c.o

## The tests reach each program for the host through a script of the same name.
CROSS_RUNNERS = bin/cross/compare bin/cross/ffmpeg bin/cross/ffprobe
CLEANFILES += $(CROSS_RUNNERS)
all-local: $(CROSS_RUNNERS)
$(CROSS_RUNNERS): scripts/run-cross
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's/^host=.*/host=$(host_alias)/' $< >$@ && chmod +x $@

deb:
	$(error a cross build cannot be packaged; run make deb on a machine of that kind)
else
deb: $(bin_SCRIPTS) $(man1_MANS)
	@$(srcdir)/scripts/make-deb $(VERSION) $(FFMPEG_DIR)
endif

if SHARED
RUN_LIBRARY_INSTALLER = $(srcdir)/scripts/install-libraries $(FFMPEG_DIR) '$(DESTDIR)' '$(libdir)' '$(includedir)'
install-exec-local: ffmpeg-programs
	$(RUN_LIBRARY_INSTALLER) install

uninstall-local:
	$(RUN_LIBRARY_INSTALLER) uninstall
endif

check-quick:
	$(MAKE) check TESTS='$(QUICK_TESTS)'

## For the sanitizers: without the tests of packaging, tools and picture quality, and the older targets.
## The soak tests are left out too, as they count their allocations themselves.
check-memory:
	CK_EXCLUDE_TAGS=soak $(MAKE) check TESTS='$(filter-out tests/packaging/% tests/peers/% tests/targets.sh bench/% models/% quality/%,$(TESTS))'

check-threads:
	$(MAKE) check TESTS='$(THREAD_TESTS)'

lint: all
	@FFMPEG_DIR=$(FFMPEG_DIR) scripts/lint $(AM_CPPFLAGS) --embed-dir=$(srcdir) $(CHECK_CFLAGS) -std=gnu23 -w

## The user's paths reach the script through the environment, so no character in them is special.
unexport INPUT MODEL
demo: export DEMO_MODEL = $(value MODEL)
demo: export DEMO_INPUT = $(or $(value INPUT),$(SAMPLE_CLIP))
demo: all
	@bin/with-cuda $(srcdir)/scripts/demo "$$DEMO_INPUT" demo $(if $(value INPUT),,$(wildcard $(DEMO_PICTURES)))

## The C example and the test of NVENC's mock are left out, as each is another copy of FFmpeg.
gpu-bundle: all $(check_PROGRAMS) $(BUNDLE_FILES)
	@$(AM_TESTS_ENVIRONMENT) srcdir=$(srcdir) TESTS='$(filter-out %/example.sh %/test_nvenc,$(TESTS))' \
	    $(srcdir)/scripts/make-gpu-bundle $(filter-out examples/% %/test_nvenc,$(check_PROGRAMS)) \
	    $(bin_SCRIPTS) $(noinst_SCRIPTS) $(noinst_PROGRAMS) $(BUNDLE_FILES) $(EXTRA_DIST) \
	    $(FFMPEG_DIR)/libavfilter/cuda/*/*.ptx $(FFMPEG_DIR)/libavfilter/vf_scale_cuda.ptx

## Whole folders are distributed, and a test run leaves its logs in them.
dist-hook:
	find $(distdir) \( -name '*.log' -o -name '*.trs' -o -name __pycache__ \) -prune -exec rm -rf {} +

clean-local:
	rm -rf demo gpu-bundle gpu-bundle.tar.xz sharpfin-ffmpeg_*.deb

distclean-local:
	rm -rf build

.PHONY: $(PHONY)

include tests/emulator/Makefile.inc
include tests/Makefile.inc
include tests/packaging/Makefile.inc
include fate/Makefile.inc
## These need Check or Python on the host.
if !CROSS
include tests/streams/Makefile.inc
include tests/command/Makefile.inc
include tests/cunny/Makefile.inc
include tests/fixes/Makefile.inc
include bench/Makefile.inc
include models/Makefile.inc
include quality/Makefile.inc
endif
