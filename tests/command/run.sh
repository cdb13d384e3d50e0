# shellcheck shell=bash
# Arguments go to unittest: "-k NAME" picks tests.
# SPDX-License-Identifier: LGPL-2.1-or-later
exec "${PYTHON:-python3}" -B -m unittest discover -v -s "$(dirname "$0")" "$@"
