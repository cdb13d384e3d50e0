#!/usr/bin/env bash
# Runs both filters on the two older PTX targets, each under its own shared-memory limit, and on no target.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -eu
[ "$SHARPFIN_DEVICE" = emulator ] || exit 77

# The planners also look at the size of the card: these are a GTX 980 and a T4.
for card in 52:16 75:40; do
    export CUDA_EMULATOR_SM=${card%:*}
    CUDA_EMULATOR_MULTIPROCESSORS=${card#*:} tests/test_filters
    CK_RUN_CASE=kernels tests/cunny/test_filter
    CK_RUN_CASE=accuracy tests/cunny/test_chroma
done
# An H100 resamples in larger blocks.
CUDA_EMULATOR_SM=90 tests/test_filters

# A card with one multiprocessor takes a picture of over four million pixels in two slices for each step.
launches=$(mktemp)
trap 'rm "$launches"' EXIT
for source in pattern=scene pattern=photo:format=p010:hdr=pq; do
    CUDA_EMULATOR_MULTIPROCESSORS=1 CUDA_EMULATOR_COST=$launches \
        tests/compare sharpfin_cuda=w=200:h=200:fit=pad:sharpen=1:format=nv12:dither=none "size=2400x1800:$source"
done
for kernel in resample:4 plane:4 color:2; do
    [ "$(grep -c "sharpfin_${kernel%:*}" "$launches")" = "${kernel#*:}" ]
done

for filter in sharpfin_cuda cunny_cuda; do
    if log=$(CUDA_EMULATOR_SM=50 tests/compare $filter=w=8:h=8 size=4x4 2>&1); then
        echo "$filter ran on a card that is too old"
        exit 1
    fi
    grep "compute capability 5.0, and 5.2 or later is needed" <<<"$log"
done
