# shellcheck shell=bash
# Runs the manual's ffmpeg commands as they are written, and checks what each recipe makes.
# RECIPES=REGEX runs only the recipes with those headings.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
srcdir=$(realpath "${srcdir:?}")

if [[ $("$FFMPEG" -v error -encoders) != *libx264*libvpx-vp9* ]]; then
    echo "this FFmpeg lacks libx264 or libvpx"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir shim
ln -s "$srcdir/tests/packaging/ffmpeg-shim.sh" shim/ffmpeg
quiet=("$FFMPEG" -v error -nostdin)

# clip NAME FRAMES OUTPUT_OPTION...
clip() {
    "${quiet[@]}" -f lavfi -i testsrc2=256x144:rate=25 -f lavfi -i sine -frames:v "$2" -t 1 "${@:3}" "$1"
}
clip input.mp4 3 -g 2
clip interlaced.ts 2 -vf setfield=tff -c:v libx264 -flags +ildct
"${quiet[@]}" -f lavfi -i testsrc2=256x144:rate=24000/1001 -vf telecine,setfield=tff -frames:v 10 -c:v libx264 -flags +ildct telecined.ts
{ echo LUT_3D_SIZE 2 && printf '0.8 0.2 0.2\n%.0s' {1..8}; } >log-to-709.cube
hdr=(-vf "format=yuv420p10le,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc" -c:v libvpx-vp9)
"${quiet[@]}" -f lavfi -i testsrc2=256x144:rate=1:d=3 -f lavfi -i sine=d=3 "${hdr[@]}" -c:a flac hdr.mkv
clip upright.mp4 1 "${hdr[@]}"
"${quiet[@]}" -display_rotation -90 -i upright.mp4 -c copy phone.mp4
clip live.ts 1 -vf scale=192:144,setsar=1 -c:v libx264

# write_flat_clip NAME RRGGBB SIZE FRAME_COUNT OUTPUT_OPTION...
# It has no B-frames, or a subtitle would be stored after frames that come later.
write_flat_clip() {
    "${quiet[@]}" -f lavfi -i "color=0x$2:$3,format=rgb24,scale=out_color_matrix=bt709,format=yuv420p" \
        -frames:v "$4" -c:v libx264 -bf 0 "${@:5}" "$1"
}
gray=282828
write_flat_clip film.mkv $gray 192x144 3
write_flat_clip hdr-film.mkv $gray 192x144 2 "${hdr[@]}"
write_flat_clip camera0.mkv C03030 256x144 2
write_flat_clip camera1.mkv 30C030 192x144 2
write_flat_clip camera2.mkv 3030C0 128x72 1
write_flat_clip camera3.mkv C0C030 256x144 2 -pix_fmt yuv444p
write_flat_clip vertical.mp4 $gray 144x256 1 -vf drawbox=h=ih/2:color=0xC8C8C8:t=fill

# The logo and both kinds of subtitle are rectangles of one color.
color=C83C28
"${quiet[@]}" -f lavfi -i color=0x$color:32x16,format=rgba -frames:v 1 -update 1 logo.png
cat >text.ass <<END
[Script Info]
ScriptType: v4.00+
YCbCr Matrix: TV.709
PlayResX: 480
PlayResY: 360
[Events]
Format: Start, End, Text
Dialogue: 0:00:00.00,0:00:09.00,{\an7\pos(200,300)\bord0\shad0\c&H283CC8&\p1}m 0 0 l 80 0 80 40 0 40
Dialogue: 0:00:00.00,0:00:09.00,{\an7\pos(200,100)\bord0\shad0\c&HFFFFFF&\alpha&H80&\p1}m 0 0 l 80 0 80 40 0 40
END
# segment TYPE HEX...: a piece of a PGS stream, at time 0.
segment() {
    local body
    body=$(printf %s "${@:2}")
    printf '%b' "$(printf '50470000000000000000%s%04x%s' "$1" $((${#body} / 2)) "$body" | sed 's/../\\x&/g')"
}
{
    segment 16 00c0 0090 10 0000 80 00 00 01 0000 00 00 0070 0078 # on 192x144, one object at 112,120
    segment 17 01 00 0070 0078 0020 0010
    segment 14 0000 01 66bf62ff # the color in BT.601
    segment 15 0000 00 c0 000054 0020 0010 "$(printf '00a0010000%.0s' {1..16})" # 16 rows of 32 pixels
    segment 80
} >bitmap.sup
for prefix in '' hdr-; do
    "${quiet[@]}" -i "${prefix}film.mkv" -i bitmap.sup -map 0 -map 1 -c copy "${prefix}subtitled.mkv"
done
"${quiet[@]}" -i film.mkv -i text.ass -c copy text-subtitled.mkv

# The other host is a directory, reached through a mock of ssh.
mkdir far
cat >shim/ssh <<END
#!/bin/sh
while [ "\$1" != far ]; do shift; done
shift
[ "\$1" != -- ] || shift
cd '$work/far' && SHELL=/bin/bash exec bash -c "\$*"
END
chmod +x shim/ssh
echo 2/far >hosts.txt

export NVDEC=no NVENC=no SOURCE=live.ts DESTINATION=upscaled.ts SEGMENT=0.04 PARALLEL_HOME=$work
if [ "$SHARPFIN_DEVICE" = gpu ]; then
    ! "${quiet[@]}" -hwaccel cuda -hwaccel_output_format cuda -i input.mp4 -vf hwdownload,format=nv12 -f null - ||
        NVDEC=yes
    ! "${quiet[@]}" -i input.mp4 -c:v h264_nvenc -f null - || NVENC=yes
else
    export GPUS=2
fi
echo "NVDEC: $NVDEC, NVENC: $NVENC"

# run_section HEADING
run_section() {
    local commands
    commands=$(awk -v heading="## $1" '/^## / { is_selected = $0 == heading } /^```$/ { code = 0 }
        is_selected && code { print } /^```sh$/ { code = 1 }' "$srcdir/docs/recipes.md")
    printf '== %s\n%s\n' "$1" "$commands"
    PATH=$work/shim:$PATH bash -euo pipefail -c "$commands" </dev/null
}

# expect FILE KEY=VALUE...
expect() {
    local facts fact
    facts=$("$FFPROBE" -v error -select_streams v:0 -count_frames -show_streams "$1")
    for fact in "${@:2}"; do
        grep -qx "$fact" <<<"$facts" || { printf '%s\n%s lacks %s\n' "$facts" "$1" "$fact" && exit 1; }
    done
    [[ $facts != *rotation=* || $* = *rotation=* ]] || { echo "$1 has a display matrix" && exit 1; }
}

# expect_color FILE X Y RRGGBB [TOLERANCE]: in the second frame, or the only one. The default allows for lossy coding.
expect_color() {
    local actual i
    read -ra actual < <("${quiet[@]}" -i "$1" -vf "trim=end_frame=2,reverse,format=rgb24,crop=1:1:$2:$3" \
        -frames:v 1 -f rawvideo - | od -An -tu1)
    for i in 0 1 2; do
        (((actual[i] - 16#${4:2*i:2}) ** 2 <= ${5:-6} ** 2)) || { echo "$1 has ${actual[*]} at $2,$3, not $4" && exit 1; }
    done
}

sdr=(pix_fmt=yuv420p color_range=tv color_space=bt709 color_primaries=bt709 color_transfer=bt709)

checksums() {
    "${quiet[@]}" -i "$1" -an -fps_mode passthrough -f framemd5 - | awk '!/^#/ { print $NF }'
}

write_onnx_model() {
    PYTHONPATH=$srcdir "${PYTHON:-python3}" -B -c 'import sys; from models import families, onnx_file
sys.stdout.buffer.write(families.build_compact(onnx_file.Graph(3), 8, 1).encode())'
}

# Succeeds if this FFmpeg has the subtitles filter; otherwise the test ends as skipped.
require_libass() {
    [[ $("$FFMPEG" -v error -filters) != *" subtitles "* ]] || return 0
    skipped="the commands for text subtitles need libass"
    return 1
}
# fontconfig never frees its caches.
libass_asan_options=detect_leaks=0

# The commands of the other pages only have to succeed, on our clip and our model under their names.
while read -r command; do
    echo "== $command"
    input=input.mp4 asan_options=${ASAN_OPTIONS-}
    if [[ $command = *subtitles=* ]]; then
        require_libass || continue
        input=text-subtitled.mkv asan_options=$libass_asan_options
    fi
    mkdir -p page/bin && cd page
    ln -s ../../shim/ffmpeg bin/ffmpeg && ln -s ffmpeg bin/ffmpeg-emu
    [[ ! $command =~ -i\ ([[:alnum:]._-]+) ]] || cp "../$input" "${BASH_REMATCH[1]}"
    [[ ! $command =~ model=([[:alnum:]][[:alnum:]/_-]*\.glsl) ]] ||
        install -D "$srcdir/models/fast.glsl" "${BASH_REMATCH[1]}"
    [[ ! $command =~ model=([[:alnum:]_]+\.onnx) ]] || write_onnx_model >"${BASH_REMATCH[1]}"
    ASAN_OPTIONS=$asan_options PATH=$work/shim:$PATH bash -ec "$command" </dev/null
    cd .. && rm -r page
done < <([ "${RECIPES-}" ] || find "$srcdir"/{.,docs,tests/emulator} -maxdepth 1 -name '*.md' ! -name recipes.md -exec cat {} + |
    sed -e ':join' -e '/\\$/{N;s/\\\n//;b join}' | grep -E '^ *(bin/)?ffmpeg(-emu)? ')

while read -r heading; do
    case $heading in
    "Any file to the web")
        run_section "$heading"
        expect web.mp4 width=406 height=720 sample_aspect_ratio=1:1 "${sdr[@]}"
        ;;
    Transcode)
        run_section "$heading"
        expect 720p.mp4 width=1280 height=720 nb_read_frames=3
        expect sharper.mp4 width=256 height=144 nb_read_frames=3
        ;;
    Thumbnails)
        run_section "$heading"
        expect thumbnail.jpg width=320 height=180 color_range=pc
        expect sheet001.jpg width=800 height=480
        expect_color sheet001.jpg 80 4 000000
        ;;
    Ladder)
        run_section "$heading"
        diff <(grep -o 'RESOLUTION=[0-9x]*' master.m3u8) <(printf 'RESOLUTION=%s\n' 1280x720 854x480 480x270)
        for rendition in 0 1 2; do
            expect rendition${rendition}0.ts nb_read_frames=2 "${sdr[@]}"
            expect rendition${rendition}1.ts nb_read_frames=1 "${sdr[@]}"
            diff <(grep EXTINF rendition0.m3u8) <(grep EXTINF rendition$rendition.m3u8)
        done
        ;;
    "Fixed-size channel")
        run_section "$heading"
        expect upscaled.ts width=1920 height=1080 sample_aspect_ratio=1:1 nb_read_frames=1 color_space=bt709
        expect_color upscaled.ts 230 540 000000
        ;;
    HDR)
        run_section "$heading"
        expect sdr-720p.mkv height=720 "${sdr[@]}"
        expect hdr-720p.mkv height=720 pix_fmt=yuv420p10le color_transfer=smpte2084 color_space=bt2020nc
        ;;
    Interlaced)
        run_section "$heading"
        expect progressive.mp4 width=512 height=288 field_order=progressive nb_read_frames=2
        expect double-rate.mp4 width=640 height=360 field_order=progressive nb_read_frames=4
        expect 24p.mp4 r_frame_rate=24000/1001 field_order=progressive nb_read_frames=8
        expect 576i.ts width=720 height=576 field_order=tt nb_read_frames=2
        ;;
    "Logos and subtitles")
        run_section "$heading"
        expect logo.mp4 width=1280 height=720 nb_read_frames=3 "${sdr[@]}"
        # The logo is 128x64 at 1136,16.
        expect_color logo.mp4 1144 24 $color
        expect_color logo.mp4 1256 72 $color
        # The subtitle covers columns 720 to 879; stretched over the padding it would cover 747 to 959.
        expect bitmap.mp4 width=1280 height=720 nb_read_frames=3 "${sdr[@]}"
        expect_color bitmap.mp4 732 640 $color
        expect_color bitmap.mp4 920 640 $gray
        # $color through BT.1886 with white at 203 nits, to BT.2020 primaries and PQ.
        pq_color=7A533D
        expect hdr-overlays.mkv width=1280 height=720 nb_read_frames=2 pix_fmt=yuv420p10le color_transfer=smpte2084
        expect_color hdr-overlays.mkv 732 640 $pq_color
        expect_color hdr-overlays.mkv 1200 48 $pq_color
        expect_color hdr-overlays.mkv 920 640 $gray
        ;;
    "Text subtitles")
        require_libass || continue
        ASAN_OPTIONS=$libass_asan_options run_section "$heading"
        expect text.mp4 width=960 height=720 nb_read_frames=3 "${sdr[@]}"
        expect_color text.mp4 480 640 $color
        # 50% white over $gray.
        expect_color text.mp4 480 240 939393
        ;;
    Multiview)
        run_section "$heading"
        expect multiview.mp4 width=1280 height=720 nb_read_frames=2 "${sdr[@]}"
        expect_color multiview.mp4 320 180 C03030
        expect_color multiview.mp4 960 180 30C030
        expect_color multiview.mp4 680 180 000000 # the padding of the 4:3 source
        expect_color multiview.mp4 320 540 3030C0 # the source that has ended
        expect_color multiview.mp4 960 540 C0C030
        ;;
    "Blurred fill")
        run_section "$heading"
        expect blurred-fill.mp4 width=1280 height=720 sample_aspect_ratio=1:1 nb_read_frames=1 "${sdr[@]}"
        expect_color blurred-fill.mp4 100 20 C8C8C8
        expect_color blurred-fill.mp4 100 700 $gray
        # The edge at row 360 is sharp in the video, columns 437 to 842, and blurred beside it.
        expect_color blurred-fill.mp4 450 350 C8C8C8
        expect_color blurred-fill.mp4 830 370 $gray
        expect_color blurred-fill.mp4 420 350 989898 24
        expect_color blurred-fill.mp4 860 370 585858 24
        ;;
    "Media servers")
        run_section "$heading"
        expect jellyfin.mp4 width=270 height=480 "${sdr[@]}"
        expect immich.mp4 width=640 height=360 color_range=pc color_transfer=bt709 rotation=-90
        expect ersatztv.ts width=852 height=480 sample_aspect_ratio=1:1 "${sdr[@]}"
        expect_color ersatztv.ts 280 240 000000
        [ "$(stat -c %s frigate.yuv)" -eq $((320 * 180 * 3 / 2)) ]
        ;;
    "LUTs and denoising")
        run_section "$heading"
        expect graded.mp4 width=256 height=144 nb_read_frames=3
        expect_color graded.mp4 128 72 CC3333
        expect denoised.mp4 width=256 height=144 nb_read_frames=3
        ;;
    "Crop and square pixels")
        run_section "$heading"
        expect cropped.mp4 width=640 height=480 sample_aspect_ratio=1:1
        ;;
    "Moving from scale_cuda")
        run_section "$heading"
        expect 360p.mp4 width=640 height=360 nb_read_frames=3
        ;;
    "Several GPUs")
        hash parallel rsync || { echo "the last recipes need GNU parallel and rsync" && exit 77; }
        NVENC=no run_section "$heading"
        NVENC=no shim/ffmpeg -hwaccel cuda -hwaccel_output_format cuda -i input.mp4 \
            -vf sharpfin_cuda=-2:360:sharpen=0.3 -c:v h264_nvenc single.mp4
        expect joined.mp4 height=360 nb_read_frames=3
        diff <(checksums single.mp4) <(checksums joined.mp4)
        ;;
    "Several hosts")
        rm done-part*.mp4
        NVENC=no run_section "$heading"
        diff <(checksums single.mp4) <(checksums done-part00000.mp4 && checksums done-part00001.mp4)
        ;;
    *)
        echo "no check for the recipe \"$heading\""
        exit 1
        ;;
    esac
done < <(sed -n 's/^## //p' "$srcdir/docs/recipes.md" | grep -E "${RECIPES-}")
[ -z "${skipped-}" ] || { echo "$skipped" && exit 77; }
echo "every recipe ran"
