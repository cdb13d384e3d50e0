## The bits that a ladder needs, against one made with Lanczos.
## SPDX-License-Identifier: LGPL-2.1-or-later

EXTRA_DIST += quality/__init__.py quality/__main__.py quality/banding.py quality/bdrate.py quality/fields.py \
              quality/ladder.py quality/report.py quality/requirements.txt \
              quality/tests/run.sh quality/tests/test_quality.py
if FULL_FFMPEG
TESTS += quality/tests/run.sh
endif

## Debian has no libvmaf for our ffmpeg. The one in this wheel has it.
QUALITY_SCORER = build/quality-tools/ffmpeg
$(QUALITY_SCORER): $(srcdir)/quality/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet -r $(srcdir)/quality/requirements.txt
	cp "$$($(@D)/bin/python -c 'import imageio_ffmpeg; print(imageio_ffmpeg.get_ffmpeg_exe())')" $@

## The user's path reaches the program through the environment, so no character in it is special.
quality: export QUALITY_CLIPS = $(or $(value CLIPS),$(SAMPLE_CLIP))
quality: export PYTHONPATH = $(abs_srcdir)
quality: all $(QUALITY_SCORER)
	@bin/with-cuda $(PYTHON) -m quality --scorer $(QUALITY_SCORER) $(QUALITY_FLAGS) -- "$$QUALITY_CLIPS"

PHONY += quality
