# shellcheck shell=bash
# The ffmpeg command turns and rescales CUDA frames as it does software frames.
# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck source=tests/fixes/common.sh
. "${srcdir:?}/tests/fixes/common.sh"

# rotation_in_file FFMPEG_OPTION...
rotation_in_file() {
    ff "$@" -vf hwdownload,format=nv12,format=rgb24 -c:v rawvideo out.mov
    "$FFPROBE" -v error -show_entries stream=width,height:stream_side_data=rotation -of csv=p=0 out.mov |
        tr , ' ' | xargs
}

nv12=(-f lavfi -i "$(picture 32x16 nv12),hwupload_cuda")
same "-noautorotate keeps the matrix" "32 16 -90" "$(rotation_in_file -noautorotate -display_rotation -90 "${nv12[@]}")"
same "an odd angle keeps it" "32 16 45" "$(rotation_in_file -display_rotation 45 "${nv12[@]}")"
[ "${SHARPFIN_DEVICE-}" = gpu ] || same "and so does an unsupported GPU" "32 16 -90" \
    "$(CUDA_EMULATOR_SM=50 rotation_in_file -display_rotation -90 "${nv12[@]}")"

# A loopback decoder shows what an encoder of CUDA frames is sent.
for size in 32x16 48x16 32x16; do
    ff -f lavfi -i "$(picture $size yuvj420p)" -c:v mjpeg $size.nut
    echo "file $size.nut" >>sizes.txt
done
# encoded KEY FILTERS OUTPUT_OPTION...
encoded() {
    shown "$1" -init_hw_device cuda -f concat -i sizes.txt -map 0 -vf "format=nv12,$2" -fps_mode passthrough "${@:3}" \
        -c:v wrapped_avframe -f null - \
        -dec 0:0 -filter_complex '[dec:0]showinfo=checksum=0[shown]' -map '[shown]' -noautoscale
}
same "an encoder keeps its size" "32x16 32x16 32x16" "$(encoded s hwupload)"
same "but not with -noautoscale" "32x16 48x16 32x16" "$(encoded s hwupload -noautoscale)"

# Only its frames show that 8-bit video is HDR, and by then the graph has been negotiated.
as_hlg=setparams=color_trc=arib-std-b67:colorspace=bt2020nc:color_primaries=bt2020
same "tone mapping outlasts a rebuild" "bt709 bt709 bt709" \
    "$(encoded color_space "$as_hlg,hwupload,sharpfin_cuda=32:16")"

# MJPEG has the pixel shape in each frame. Here the container has none, unless -aspect gives it one.
for shape in 1 2; do
    ff -f lavfi -i "$(picture 32x16 yuvj420p),setsar=$shape" -c:v mjpeg -f rawvideo - >>shapes.mjpeg
done
same "the shape may change" "1/1 2/1" "$(shown sar -f mjpeg -i shapes.mjpeg -vf showinfo=checksum=0)"
ff -f mjpeg -i shapes.mjpeg -c copy -aspect 6 shapes.mov
same "but a container's holds" "3/1 3/1" "$(shown sar -i shapes.mov -vf showinfo=checksum=0)"

same "a turned file has no matrix" "16 32" "$(rotation_in_file -display_rotation -90 "${nv12[@]}")"
for angle in 0 90 180 -90; do
    for mirror in -nodisplay_hflip -display_hflip -display_vflip; do
        # Software moves subsampled chroma off its siting, so only its luma is compared.
        for format in yuv444p:null yuv420p:extractplanes=y p010le:format=yuv420p10le,extractplanes=y; do
            turned=(-display_rotation "$angle" "$mirror" -f lavfi)
            source=$(picture 30x14 "${format%:*}"),setsar=4/3
            same "$angle $mirror ${format%:*}" "$(frames "${turned[@]}" -i "$source" -vf "${format#*:}")" \
                "$(frames "${turned[@]}" -i "$source,hwupload_cuda" -vf "hwdownload,format=${format%:*},${format#*:}")"
        done
    done
done

# The turn leaves conversions to the user's own filters.
hlg=$(picture 32x16 nv12),$as_hlg,setfield=tff
turned=(-display_rotation 180 -f lavfi)
same "interlaced 8-bit HLG" "$(frames "${turned[@]}" -i "$hlg" -vf extractplanes=y)" \
    "$(frames "${turned[@]}" -i "$hlg,hwupload_cuda" -vf hwdownload,format=nv12,extractplanes=y)"

# The inserted scaler is on the graph's device, and opens no other.
same "one context" 1 "$(ff -v trace -init_hw_device cuda -f lavfi -i "$(picture 32x16 nv12)" -s 16x8 -pix_fmt cuda \
    -c:v wrapped_avframe -f null - 2>&1 | grep -c 'Calling cu->cuCtxCreate')"
