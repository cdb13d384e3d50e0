## FATE, as in FFmpeg: make fate, fate-list, fate-filter-NAME, with GEN=1 and SAMPLES=DIR.
## SPDX-License-Identifier: LGPL-2.1-or-later

TESTS += fate/run.sh
QUICK_TESTS += fate/run.sh
EXTRA_DIST += fate/mutants.sh fate/ref fate/run.sh fate/tests.txt
CLEANFILES += fate/data/*

fate: all tests/compare$(EXEEXT)
	@bin/with-cuda $(srcdir)/fate/run.sh

## A name also stands for the tests that extend it: fate-filter-cunny-cuda runs all of that filter's.
fate-filter-%: all tests/compare$(EXEEXT)
	@bin/with-cuda $(srcdir)/fate/run.sh '$@' '$@-*'

fate-list:
	@$(srcdir)/fate/run.sh --list

fate-mutants: all tests/compare$(EXEEXT)
	+@$(srcdir)/fate/mutants.sh

## bootstrap installs the two Debian packages that hold these clips.
fate-samples:
	$(MKDIR_P) "$${SAMPLES:?name a folder with SAMPLES=DIR}"
	cp $(SAMPLE_CLIP) "$$SAMPLES/phone.mp4"
	cp /usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4 "$$SAMPLES/cockatoo.mp4"

PHONY += fate fate-list fate-mutants fate-samples
