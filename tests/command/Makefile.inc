## Both filters through the ffmpeg command, with CUDA frames from the input and with software frames.
## SPDX-License-Identifier: LGPL-2.1-or-later

TESTS += tests/command/run.sh
EXTRA_DIST += tests/command/run.sh tests/command/command.py tests/command/test_colour.py \
              tests/command/test_frames.py tests/command/test_geometry.py tests/command/test_parity.py \
              tests/command/test_cleanup.py tests/command/test_pixels.py tests/command/test_overlay.py
