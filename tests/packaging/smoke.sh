# shellcheck shell=bash
# The quick test of a build or an installed copy: each filter in $FILTERS (both by default) must
# give nearly the picture of FFmpeg's own scale, which is the same on every release.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A soft picture, on which good scalers agree.
render() {
    "$FFMPEG" -v error -nostdin -y -init_hw_device cuda -f lavfi -i testsrc2=32x24:rate=2:duration=1 \
        -vf "scale=96:72:flags=gauss,format=nv12,$1" -f rawvideo "$work/$2"
}

# rms_below CODES
rms_below() {
    paste <(od -An -v -tu1 -w1 "$work/ours") <(od -An -v -tu1 -w1 "$work/stock") |
        awk -v limit="$1" 'NF != 2 { sizes_differ = 1 } { sum += ($1 - $2) ^ 2 }
            END { rms = sqrt(sum / NR); print "RMS difference " rms; exit sizes_differ || rms >= limit }'
}

for filter in ${FILTERS:-sharpfin_cuda cunny_cuda}; do
    case $filter in
    sharpfin_cuda) size=64:48 options=kernel=lanczos:light=gamma ;;
    cunny_cuda) size=192:144 options=kernel=lanczos ;;
    esac
    render "hwupload,$filter=$size:$options,hwdownload,format=nv12" ours
    render "scale=$size:flags=lanczos+accurate_rnd" stock
    printf '%s: ' "$filter"
    rms_below 2
done
