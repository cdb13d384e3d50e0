# shellcheck shell=bash
# The demo must cope with a user's file: odd sizes, ten bits and a name that is hard to quote.
# Its pictures must be labelled, and must show the part of a frame that has detail.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
clip="$work/it's: \"my\" \$clip,[1].mkv"
"$FFMPEG" -v error -nostdin -i "$SAMPLE_CLIP" -an -frames:v 2 -vf scale=97:61,format=yuv422p10le -c:v ffv1 "file:$clip"

# Flat but for a chequered corner, which is far from the middle.
"$FFMPEG" -v error -nostdin -f lavfi -i color=s=1600x1000 -frames:v 1 -update 1 \
    -vf "format=gray,geq='if(gt(X,1300)*gt(Y,750),255*mod(floor(X/24)+floor(Y/24),2),128)'" "$work/corner.png"

"${srcdir:?}/scripts/demo" "$clip" "$work/demo" "$work/corner.png"

describe() {
    "$FFPROBE" -v error -count_frames -show_entries stream=width,height,nb_read_frames -of csv=p=0 "$work/demo/$1"
}
diff - <(for file in {sharpfin,cunny}_cuda.mp4 scale_cuda-vs-{sharpfin,cunny}_cuda.png {interlaced,coloured-text}.png; do
    describe "$file"
done) <<END
64,40,2
192,120,2
1256,524,1
968,284,1
1256,524,1
1928,332,1
END

# luma_range PICTURE CROP
luma_range() {
    "$FFMPEG" -v error -nostdin -i "$work/demo/$1.png" -vf "crop=$2,format=gray" -f rawvideo - |
        od -An -v -tu1 -w1 | sort -nu | sed -n '1p;$p' | xargs
}
for picture in scale_cuda-vs-{sharpfin,cunny}_cuda interlaced coloured-text banding hdr-to-sdr; do
    for side in 0 iw/2; do
        diff <(echo 0 255) <(luma_range "$picture" "iw/2:44:$side:0")
    done
done
read -r least most <<<"$(luma_range scale_cuda-vs-sharpfin_cuda 624:480:632:44)"
((least < 20 && most > 235))

# Tone mapping leaves the hills near black and takes the sun near white. In 8-bit PQ neither is.
read -r stock_least stock_most <<<"$(luma_range hdr-to-sdr 480:270:0:44)"
read -r least most <<<"$(luma_range hdr-to-sdr 480:270:488:44)"
echo "HDR luma: $stock_least to $stock_most from stock FFmpeg, $least to $most from ours"
((least < stock_least && most >= 250 && stock_most < 200))

echo "not a video" >"$work/notes.txt"
for bad in notes.txt absent.mp4; do
    if message=$("$srcdir/scripts/demo" "$work/$bad" "$work/demo" 2>&1); then exit 1; fi
    grep -F "demo: $work/$bad" <<<"$message"
done
