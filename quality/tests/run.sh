#!/usr/bin/env bash
# Tests the measuring of ladders, and holds kernel=stream and the deinterlacer to their claims.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
: "${srcdir:?} ${PYTHON:?} ${SAMPLE_CLIP:?}"
[ -e "$SAMPLE_CLIP" ] || exit 77
PYTHONPATH=$srcdir exec "$PYTHON" -B "$srcdir/quality/tests/test_quality.py" -v
