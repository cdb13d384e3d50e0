# shellcheck shell=bash
# Runs the tests of ONNX models. Arguments go to unittest: "-k NAME" picks tests.
# SPDX-License-Identifier: LGPL-2.1-or-later
directory=$(dirname "$0")
OMP_NUM_THREADS=1 PYTHONPATH=$directory/../../.. exec "${PYTHON:-python3}" -B -m unittest discover -v -s "$directory" "$@"
