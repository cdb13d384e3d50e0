# shellcheck shell=bash
# Compares the two streams that a filter graph ends in.
# SPDX-License-Identifier: LGPL-2.1-or-later

# expect_psnr LEAST_DB GRAPH INPUT_OPTION...: GRAPH leaves [a] and [b]; no frame may score below LEAST_DB.
expect_psnr() {
    local log worst
    log=$("$FFMPEG" -hide_banner -nostdin -nostats -init_hw_device cuda=gpu -filter_hw_device gpu "${@:3}" \
        -filter_complex "$2;[a]settb=1,setpts=N[x];[b]settb=1,setpts=N[y];[x][y]psnr" -an -f null - 2>&1) &&
        worst=$(sed -n 's/.* PSNR .* min:\([^ ]*\) .*/\1/p' <<<"$log" | tail -n 1) &&
        { [ "$worst" = inf ] || [ "${worst%.*}" -ge "$1" ]; } && printf '%s dB ' "$worst" && return
    printf '%s\nno PSNR of %s dB or more from: %s\n' "$log" "$1" "$2"
    return 1
}
