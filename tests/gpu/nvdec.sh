# shellcheck shell=bash
# Both filters must give the same picture from NVDEC's surfaces as from uploaded frames. Usage: nvdec.sh CLIP
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
# shellcheck source=tests/gpu/psnr.sh
. "${srcdir:?}/tests/gpu/psnr.sh"

clip=$1
hardware=(-hwaccel cuda -hwaccel_device gpu -hwaccel_output_format cuda)
upload='format=nv12|p010le|yuv444p,hwupload'
frames=6 decoded=null
filters=(sharpfin_cuda=1278:718 cunny_cuda=2560:1440:passes=1)

# Without NVDEC, -hwaccel cuda quietly decodes in software; only CUDA frames out of the decoder prove it ran.
probe=$("$FFMPEG" -nostdin -init_hw_device cuda=gpu "${hardware[@]}" -noautorotate -i "file:$clip" -an \
    -vf showinfo=checksum=0 -frames:v 1 -f null - 2>&1) || true

if [ "$SHARPFIN_DEVICE" = emulator ] && [ "$clip" = "$SAMPLE_CLIP" ]; then
    hardware=() decoded=$upload frames=1
    filters=(sharpfin_cuda=32:18:crop_w=64:crop_h=36 cunny_cuda=crop_w=64:crop_h=36)
elif [[ $probe != *fmt:cuda* ]]; then
    printf '%s\n' "$probe" "NVDEC does not decode this file"
    if [ "$clip" = "$SAMPLE_CLIP" ]; then exit 1; else exit 77; fi
fi

# MPEG-2 and JPEG leave the inverse transform to the decoder; the later codecs are exact.
case $("$FFPROBE" -v error -select_streams v:0 -show_entries stream=codec_name -of csv=p=0 "file:$clip") in
h264* | hevc* | vp9* | av1*) least=60 ;;
*) least=35 ;;
esac

for filter in "${filters[@]}"; do
    finish="$filter:format=yuv420p:dither=none,hwdownload,format=yuv420p"
    # unsafe_output hands over the decoder's own surface, with its own pitch.
    for flags in 0 +unsafe_output; do
        expect_psnr $least \
            "[0:v]trim=end_frame=$frames,$decoded,${finish}[a];[1:v]trim=end_frame=$frames,$upload,${finish}[b]" \
            "${hardware[@]}" -hwaccel_flags $flags -noautorotate -i "file:$clip" -noautorotate -i "file:$clip"
    done
done

if [ "$SHARPFIN_DEVICE" = emulator ]; then
    echo "with uploads in place of NVDEC"
    exit 77
fi
echo "from NVDEC"
