# shellcheck shell=bash
# NVENC must read from both filters' frames the picture that a download gives.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
# shellcheck source=tests/gpu/psnr.sh
. "${srcdir:?}/tests/gpu/psnr.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
ffmpeg=("$FFMPEG" -v error -nostdin -y)

# More frames than NVENC can register, so that a pool that keeps growing fails.
input=(-f lavfi -i testsrc2=640x360:rate=50:duration=2) encode=(-c:v h264_nvenc -rc constqp -qp 1) download=null
if [ "$SHARPFIN_DEVICE" = emulator ] || ! "${ffmpeg[@]}" "${input[@]}" "${encode[@]}" -frames:v 1 -f null -; then
    input=(-f lavfi -i testsrc2=64x36:rate=1:duration=1) encode=(-c:v ffv1) download=hwdownload,format=nv12
fi

for filter in sharpfin_cuda=426:238 cunny_cuda; do
    graph=format=nv12,hwupload,$filter
    "${ffmpeg[@]}" -init_hw_device cuda "${input[@]}" -vf "$graph,$download" "${encode[@]}" "$work/out.mkv"
    expect_psnr 45 "[0:v]format=nv12[a];[1:v]$graph,hwdownload,format=nv12[b]" -i "$work/out.mkv" "${input[@]}"
done

if [ $download != null ]; then
    echo "in software: this device has no NVENC"
    exit 77
fi
echo "through NVENC"
