# shellcheck shell=bash
# examples/filter_frames.c must give the frames that the ffmpeg command gives.
# With a LIBDIR as the argument, it is first compiled against the libraries installed there.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

example=examples/filter_frames
if [ $# -gt 0 ]; then
    example=$work/example
    flags=$(PKG_CONFIG_LIBDIR=$1/pkgconfig pkg-config --cflags --libs libavfilter libavformat libavcodec libavutil)
    # xargs undoes pkg-config's escapes. CC may be several words.
    # shellcheck disable=SC2086
    xargs ${CC:-cc} -Wall -Werror -o "$example" "${srcdir:?}/examples/filter_frames.c" -Wl,-rpath,"$1" <<<"$flags"
    libraries=$(ldd "$example" | grep -E 'lib(av|sw)')
    echo "$libraries"
    grep -q libavfilter <<<"$libraries"
    if grep -vF "=> $1/" <<<"$libraries"; then exit 1; fi
fi

"$FFMPEG" -v error -nostdin -f lavfi -i testsrc2=64x36 -frames:v 3 -c:v rawvideo "$work/clip.nut"

# agrees FILTER WIDTH HEIGHT
agrees() {
    "$example" "$work/clip.nut" "$1" >"$work/example.yuv"
    "$FFMPEG" -v error -nostdin -y -i "$work/clip.nut" -vf "$1,format=yuv420p" -f rawvideo "$work/command.yuv"
    [ "$(stat -c %s "$work/example.yuv")" -eq $((3 * $2 * $3 * 3 / 2)) ]
    cmp "$work"/{example,command}.yuv
}
agrees sharpfin_cuda=48:28 48 28
agrees cunny_cuda 128 72

if ASAN_OPTIONS=detect_leaks=0 "$example" "$work/clip.nut" sharpfin_cuda=kernel=absent &>"$work/errors"; then exit 1; fi
grep -F 'sharpfin_cuda=kernel=absent: ' "$work/errors"
