# shellcheck shell=bash
# Input past a limit is refused, with its cause, within a second of processor time and 1 GiB of address space.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

if [ "$SHARPFIN_DEVICE" = gpu ] || grep -Eq 'lib[at]san\.so' "$FFMPEG"; then
    echo "A real driver and the sanitizers each reserve more address space than the cap."
    exit 77
fi

srcdir=$(realpath "${srcdir:?}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# capped INPUT_SIZE FILTER
capped() (
    ulimit -v $((1024 * 1024)) -t 1
    "$FFMPEG" -v error -nostdin -filter_threads 1 -init_hw_device cuda -f rawvideo -pix_fmt nv12 -s "$1" -i /dev/zero \
        -frames:v 1 -vf "hwupload,$2,hwdownload,format=nv12" -f null -
)

# refused INPUT_SIZE FILTER CAUSE
refused() {
    echo "$*"
    if capped "$1" "$2" 2>log || ! grep -E "_cuda.*$3" log; then
        cat log
        exit 1
    fi
}

for filter in sharpfin_cuda cunny_cuda; do
    capped 16x16 $filter=16384:2
    refused 16x16 $filter=16385:2 16384
    refused 16x16 $filter=2:16385 16384
    refused 16x16 $filter=16384:16384 16384
    refused 16x16 $filter=2000000000:2000000000 16384
    refused 16386x2 $filter=16:16 16384
    refused 2x16386 $filter=16:16 16384
done

truncate -s $((16 * 1024 * 1024 + 1)) large.glsl
truncate -s 8G huge.glsl
for model in large.glsl huge.glsl; do
    refused 16x16 cunny_cuda=model=$model '16 MiB'
done
refused 16x16 cunny_cuda=model=/dev/zero /dev/zero

# Files of nearly the largest size, whose fault shows only after all their numbers have been read.
for number in -1.2345e-02 1e-999; do
    awk -v bias="r0 += V4($number, $number, $number, $number);" 'BEGIN {
        print "//!HOOK LUMA\nvoid hook() {"
        for (size = 0; size < 16000000; size += length(bias) + 1)
            print bias
        print "r16 = V4(0.0);"
    }' >wide.glsl
    refused 16x16 cunny_cuda=model=wide.glsl '64 channels'
done

PYTHONPATH=$srcdir "$PYTHON" -B - >deep.glsl <<END
import numpy as np
from models.export import mpv_shader
widths = [1, *[32] * 32, 4]
print(mpv_shader("deep", [(np.full((o, i, 3, 3), 0.1), np.zeros(o)) for i, o in zip(widths, widths[1:])]))
END
refused 16x16 cunny_cuda=model=deep.glsl '32 layers'
