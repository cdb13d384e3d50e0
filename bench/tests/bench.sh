#!/usr/bin/env bash
# Rehearses the benchmark and the counting on the emulator, at tiny sizes.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
: "${srcdir:?} ${PYTHON:?} ${FFMPEG_DIR:?}"
[ "$SHARPFIN_DEVICE" = emulator ] || exit 77
export PYTHONPATH=$srcdir PYTHONDONTWRITEBYTECODE=1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

"$PYTHON" "$srcdir/bench/tests/test_report.py"
"$PYTHON" "$srcdir/bench/tests/test_emulated.py"

# Every job runs, and agrees with its peers. NPP is a stand-in.
"$PYTHON" -m bench --parts device transfers start --json "$scratch/device.json" >"$scratch/table"
grep -q '| *NPP |' "$scratch/table"
"$PYTHON" -m bench --parts command streams --only '^(hlg|field-rate|p010-to-nv12|net-8-8-4|resize-x8|network-x1)$' \
    --clip "${SAMPLE_CLIP:?}" --json "$scratch/others.json"
"$PYTHON" -m bench.report "$scratch"/{device,others}.json | grep -c '^| Job' | grep -x 5

# The check of agreement notices the wrong part of the picture, and a failure spares the next filter.
if bench/frame_time -b 0 256x64 nv12 sharpfin_cuda=64:32 no_such_filter sharpfin_cuda=64:32:crop_w=128 \
    >"$scratch/table"; then
    echo "a filter that failed went unreported"
    exit 1
fi
awk '/crop_w/ && $5 < 35 { found = 1 } END { exit !found }' "$scratch/table"

# scale_cuda downscales luma and chroma in two passes each.
"$PYTHON" -m bench.cost --ptx "$FFMPEG_DIR/libavfilter" --times "$scratch/device.json" --shrink 20 \
    --only '^(lanczos|scale_cuda|yuv444p16|net-4x16-rgb|sm52-model)$' | tee "$scratch/counts"
grep -Eq "^[|] scale_cuda +[|] +4 [|]" "$scratch/counts"
grep -q "Instructions over net-4x16's" "$scratch/counts"
# The build that was just timed has not changed.
grep -qx '  none' "$scratch/counts"

# Registers are those of the module that ran, though all four of the resize kernel have the same entry.
command -v ptxas >/dev/null || exit 0
for job in lanczos:yuv yuv444p16:yuv_precise; do
    report=$(ptxas -v -arch sm_90 -o /dev/null "$FFMPEG_DIR/libavfilter/cuda/resample/sharpfin_${job#*:}_sm80.ptx" 2>&1)
    registers=$(awk -F ' *[|] *' -v job="${job%:*}" '$2 == job && NF > 12 { print $12 }' "$scratch/counts")
    grep "Used $registers registers" <<<"$report"
done
