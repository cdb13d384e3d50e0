# shellcheck shell=bash
# What the tests of FFmpeg's fixes share. CUDA frames come from the input, as a decoder's do.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "$*"
    exit 1
}

ff() {
    "$FFMPEG" -v error -nostdin -y "$@"
}

# picture SIZE FORMAT: one frame, with no symmetry and different values in every row of every plane.
picture() {
    echo "color=s=16x16:d=0.04,scale=$1,setsar=1,format=yuv444p,geq=40+3*X+Y:60+X+2*Y:200-2*X-Y,format=$2"
}

# frames FFMPEG_OPTION...: the size, pixel shape and checksums of what a command gives.
frames() {
    ff "$@" -f framecrc - | awk '/^#(dimensions|sar)/ { print } !/^#/ { print $NF; count++ } END { exit !count }'
}

# same WHAT EXPECTED ACTUAL
same() {
    [[ $2 && $2 = "$3" ]] || fail "$1: expected"$'\n'"$2"$'\nbut got\n'"$3"
    echo "ok: $1"
}

# shown KEY FFMPEG_OPTION...: what the showinfo among the options says of KEY in each frame.
shown() {
    ff -v info "${@:2}" -f null - 2>&1 | grep showinfo | grep -o "\b$1:[^ ]*" | cut -d: -f2 | xargs
}
