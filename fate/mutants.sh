#!/usr/bin/env bash
# Shows that FATE bites: plants one fault at a time in a copy of a built checkout, and expects a failure.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -a . "$copy"
cd "$copy"
unset GEN

# fate FILTER: prints the number of tests that fail.
fate() {
    make all tests/compare >make.log 2>&1 || { tail make.log >&2 && return 1; }
    bin/with-cuda fate/run.sh "fate-filter-$1-cuda-*" >fate.log 2>&1 || true
    sed -n 's/^FATE: .* \([0-9]*\) failed.*/\1/p' fate.log | grep .
}

# mutant FILTER NAME FILE RIGHT WRONG
mutant() {
    local source failures
    source=$(<"$3")
    [[ $source = *"$4"* ]] || { echo "$3 no longer holds '$4'; update $0" >&2 && exit 1; }
    printf '%s\n' "${source//"$4"/"$5"}" >"$3"
    failures=$(fate "$1")
    printf '%s\n' "$source" >"$3"
    echo "$1_cuda with $2: $failures tests fail"
    [ "$failures" -gt 0 ]
}

failures=$(fate '*')
[ "$failures" -eq 0 ] || { echo "FATE fails before any fault is planted" >&2 && exit 1; }

mutant sharpfin "its smallest weight flipped" libavfilter/sharpfin/core/weights.c \
    '-1 / 144.0' '1 / 144.0'
mutant sharpfin "a half-pixel shift" libavfilter/sharpfin/core/weights.c \
    'intercept = rise - run' 'intercept = rise'
mutant sharpfin "no clamp on its output" cuda/output.cuh \
    'saturate(samples[i])' 'samples[i]'
mutant cunny "one weight of each hidden layer flipped" libavfilter/cunny/gpu/pack.c \
    '+= mix[i % 3] *' '+= mix[i % 3] * (output + input + y + i ? 1 : -1) *'
mutant cunny "a half-pixel shift" libavfilter/cunny/gpu/pack.c \
    'tap == 1 ? 0.75 : tap == 2 * half ? 0.25 : 0' 'half ? (tap == 1 || tap == 2) / 2.0 : tap == 1'
mutant cunny "no clamp on its output" cuda/network/result.cuh \
    'fma_saturate(values[i], p.strength,' '(values[i] * p.strength +'
