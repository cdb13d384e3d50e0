#!/usr/bin/env bash
# Puts the folder CLIPS, or else the sample clip, through both filters and the README's commands.
# SPDX-License-Identifier: LGPL-2.1-or-later
exec "$PYTHON" "${srcdir:?}/tests/clips.py" "${CLIPS:-$SAMPLE_CLIP}" ${PICTURES:+--pictures "$PICTURES"} \
    ${CLIP_CHECKS:+--only "$CLIP_CHECKS"}
