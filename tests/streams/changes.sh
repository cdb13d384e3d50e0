# shellcheck shell=bash
# A stream that changes size, format, range, siting and field order goes through the ffmpeg command, which
# rebuilds its graph each time. Every frame must be the one that its part of the stream gives alone.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

ffmpeg=("$FFMPEG" -v error -nostdin)
if [[ $("${ffmpeg[@]}" -encoders) != *libx264* ]]; then
    echo "this FFmpeg lacks libx264"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
frames_per_part=3 parts=()

# part SIZE FORMAT RANGE SITING [X264_OPTION...]
part() {
    parts+=("$work/${#parts[@]}.h264")
    "${ffmpeg[@]}" -f lavfi -i "testsrc2=$1,noise=alls=40:allf=t:all_seed=${#parts[@]}" -frames:v $frames_per_part \
        -vf "scale=out_range=$3:out_color_matrix=bt709,format=$2,setparams=chroma_location=$4" \
        -c:v libx264 -bf 0 "${@:5}" "${parts[-1]}"
}

checksums() {
    "${ffmpeg[@]}" -init_hw_device cuda -i "$1" -noautoscale -fps_mode passthrough \
        -vf "hwupload,$2,hwdownload,format=nv12" -f framecrc - |
        awk -F', *' '!/^#/ { print $5, $6 }'
}

part 48x32 yuv420p tv left
part 64x48 yuv420p tv left
part 64x48 yuv420p10 tv left
part 32x32 yuv444p tv left
part 32x32 yuv420p tv topleft
part 32x32 yuv420p tv left -x264-params tff=1
part 32x32 yuv420p tv left -x264-params bff=1
part 48x32 yuv420p10 pc left
cat "${parts[@]}" >"$work/stream.h264"

# The output keeps the first part's range and, where links negotiate it, its chroma location.
kept=out_range=tv
[[ ${FFMPEG_DIR:?} = *9.0 ]] || kept+=:out_chroma_loc=left

for filter in sharpfin_cuda=40:24 cunny_cuda=96:64:model=fast; do
    filter+=:format=nv12
    checksums "$work/stream.h264" "$filter" >"$work/together"
    for file in "${parts[@]}"; do
        checksums "$file" "$filter:$kept"
    done >"$work/apart"
    diff "$work/apart" "$work/together"
    [ "$(sort -u "$work/together" | wc -l)" -eq $((frames_per_part * ${#parts[@]})) ]
done
