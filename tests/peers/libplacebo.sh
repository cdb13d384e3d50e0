#!/usr/bin/env bash
# Holds tone mapping to libplacebo's, in the ffmpeg that PLACEBO_FFMPEG names or else the one on the PATH.
# SPDX-License-Identifier: LGPL-2.1-or-later
export PLACEBO_FFMPEG=${PLACEBO_FFMPEG:-ffmpeg}
if ! "$PLACEBO_FFMPEG" -nostdin -v error -init_hw_device vulkan -f lavfi -i color=s=16x16:d=0.04 -vf libplacebo \
    -f null -; then
    echo "Set PLACEBO_FFMPEG to an ffmpeg that has libplacebo and a Vulkan device to run this test."
    exit 77
fi
PYTHONPATH=${srcdir:?}/tests exec "$PYTHON" "$srcdir/tests/peers/libplacebo.py"
