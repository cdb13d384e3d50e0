#!/usr/bin/env bash
# Runs the tests of the built-in models, the exporters and the trainer; arguments go to unittest.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
cd "$(dirname "$0")/../.."
# The networks are too small to gain from more threads.
OMP_NUM_THREADS=1 exec "${PYTHON:-python3}" -B -m unittest discover -v -s models/tests -t . "$@"
