#!/usr/bin/env bash
# Holds sharpfin_cuda to PyTorch, Pillow and zscale.
# SPDX-License-Identifier: LGPL-2.1-or-later
PYTHONPATH=${srcdir:?}/tests exec "$PYTHON" "$srcdir/tests/peers/resizers.py"
