# shellcheck shell=bash
# Runs libraries.py with the Python that has NumPy.
# SPDX-License-Identifier: LGPL-2.1-or-later
exec "${PYTHON:?}" "${srcdir:?}/tests/packaging/libraries.py"
