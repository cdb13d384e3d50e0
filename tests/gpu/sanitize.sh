# shellcheck shell=bash
# Runs one group of filter graphs under a tool of compute-sanitizer. Usage: sanitize.sh TOOL GROUP
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

# Input format, then the filter. The sizes end inside a tile.
case $2 in
resize)
    jobs=(nv12 sharpfin_cuda=100:58 yuv420p sharpfin_cuda=333:201:lanczos p010le sharpfin_cuda=66:190
        nv12 sharpfin_cuda=1:1 nv12 sharpfin_cuda=90:50:interl=1
        yuv420p sharpfin_cuda=77:41:crop_x=3:crop_y=5:crop_w=151:crop_h=83)
    ;;
convert)
    jobs=(nv12 sharpfin_cuda=121:71:format=bgr0 rgba sharpfin_cuda=122:70:format=nv12
        p010le sharpfin_cuda=format=nv12 yuva420p sharpfin_cuda=98:62 yuv444p16le sharpfin_cuda=75:45)
    ;;
sharpen)
    jobs=(nv12 sharpfin_cuda=sharpen=1 p010le sharpfin_cuda=130:74:sharpen=2:sigma=4
        nv12 sharpfin_cuda=134:78:sharpen=1 nv12 sharpfin_cuda=302:178:sharpen=1
        bgr0 sharpfin_cuda=sharpen=1 bgr0 sharpfin_cuda=251:139:sharpen=1)
    ;;
network)
    jobs=(nv12 cunny_cuda p010le cunny_cuda=300:170:model=fast bgr0 cunny_cuda=model=best
        yuv420p cunny_cuda=crop_w=37:crop_h=21:w=148:h=84:model=fast)
    ;;
esac

command=("$FFMPEG" -v error -nostdin -init_hw_device cuda -f lavfi -i testsrc2=202x118:rate=1:duration=1)
for ((i = 0; i < ${#jobs[@]}; i += 2)); do
    command+=(-vf "format=${jobs[i]},hwupload,${jobs[i + 1]}" -f null -)
done

if [ "$SHARPFIN_DEVICE" = gpu ] && command -v compute-sanitizer >/dev/null; then
    exec compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 10 "${command[@]}"
fi
"${command[@]}"
echo "ran without compute-sanitizer"
exit 77
