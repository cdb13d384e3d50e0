#!/usr/bin/env bash
# Runs the FATE tests whose names match the patterns given, or all of them. --list names them.
# GEN=1 rewrites their refs, and SAMPLES names the folder of real clips.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -uo pipefail
fate=$(dirname "$0")
data=fate/data

# How far a stddev may be from its ref, in 8-bit codes: a GPU and the emulator round sums differently.
fuzz=0.04

# tag KEY FALLBACK: a value from the source's description.
tag() {
    if [[ :$source =~ :$1=([^:]*) ]]; then echo "${BASH_REMATCH[1]}"; else echo "$2"; fi
}

write_source() {
    if [ -n "$(tag sample "")" ]; then
        "$FFMPEG" -nostdin -v error -y -i "file:$SAMPLES/$(tag sample "")" -frames:v 1 -pix_fmt "$(tag format "")" \
            -f rawvideo "$data/$name.in"
    else
        "$COMPARE" --write "$source" "$data/$name.in"
    fi
}

# Prints what the ref holds.
run_test() {
    local format tags
    if [ "$comparison" = api ]; then
        "$COMPARE" "$filter" "$source"
        return
    fi
    format=$(tag format "")
    [[ $filter =~ format=([^:]*) ]] && format=${BASH_REMATCH[1]}
    tags=range=$(tag range auto):colorspace=$(tag matrix auto):color_trc=$(tag transfer auto)
    tags+=:color_primaries=$(tag primaries auto):chroma_location=$(tag siting auto):field_mode=$(tag fields prog)

    write_source || return
    "$FFMPEG" -nostdin -v error -y -init_hw_device cuda -f rawvideo -pixel_format "$(tag format "")" \
        -video_size "$(tag size "")" -i "$data/$name.in" \
        -filter_complex "setsar=1,setparams=$tags,hwupload,$filter,hwdownload,format=$format,split[crc][raw]" \
        -map "[crc]" -bitexact -f framecrc "$data/$name.crc" -map "[raw]" -f rawvideo "$data/$name.out" || return
    # The reference vouches for checksums too, so that GEN=1 cannot record a wrong picture.
    "$COMPARE" "$filter" "$source" "$data/$name.in" "$data/$name.out" >"$data/$name.stddev" || return
    if [ "$comparison" = crc ]; then
        cat "$data/$name.crc"
    else
        grep '^#' "$data/$name.crc" && cat "$data/$name.stddev"
    fi
}

# matches REF RESULT: line for line, but of a line of errors only the plane and the stddev count.
matches() {
    local scale=1
    [[ $source$filter = *p010* || $source = *p16* ]] && scale=4
    paste "$1" "$2" | awk -F '\t' -v fuzz="$fuzz" -v scale="$scale" '
        { split($1, ref, " "); split($2, got, " ") }
        ref[2] != "stddev:" { if ($1 != $2) exit 1; next }
        ref[1] != got[1] || (ref[3] - got[3]) ^ 2 > (fuzz * scale) ^ 2 { exit 1 }'
}

# settle REF RESULT
settle() {
    if [ "${GEN-}" = 1 ]; then
        cp "$2" "$1"
    elif ! matches "$1" "$2"; then
        diff -Nu "$1" "$2"
        return 1
    fi
}

selected() {
    local pattern
    for pattern in "${@:-*}"; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ fate-$name = $pattern ]] && return
    done
    return 1
}

passed=0 failed=0 skipped=0
while read -r name _ comparison _ source _ filter; do
    name=filter-$name
    if [ "${1-}" = --list ]; then
        echo "fate-$name"
        continue
    fi
    selected "$@" || continue
    if [[ $source = sample=* && -z ${SAMPLES-} ]]; then
        skipped=$((skipped + 1))
        continue
    fi

    mkdir -p $data
    if [ "${GEN-}" = 1 ]; then echo "GEN     $name"; else echo "TEST    $name"; fi
    if run_test >"$data/$name" && settle "$fate/ref/$name" "$data/$name"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "Test $name failed."
    fi
done < <(grep '^[a-z]' "$fate/tests.txt")

[ "${1-}" != --list ] || exit 0
echo "FATE: $passed passed, $failed failed, $skipped skipped for want of SAMPLES"
[ $failed -eq 0 ] && [ $passed -gt 0 ]
