# shellcheck shell=bash
# The recipes also work with a software decoder and encoder.
# SPDX-License-Identifier: LGPL-2.1-or-later
SOFTWARE_CODECS=yes RECIPES=${RECIPES:-.} exec bash "${srcdir:?}/tests/packaging/recipes.sh"
