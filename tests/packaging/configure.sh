# shellcheck shell=bash
# configure must reject old compilers and releases, and fall back from a default series only when it says so.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
[ -f "${srcdir:?}/configure" ] || { echo "this is not a source tree" && exit 77; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{scripts,sources}
cp -R "$srcdir"/{configure,build-aux,Makefile.in} "$work/"
cp "$srcdir"/scripts/{ffmpeg.mak.in,patch-ffmpeg} "$work/scripts/"
cd "$work"

# The mock has the archives in sources/, and exits with FETCH_STATUS for any other.
cat >scripts/fetch-source <<'END'
#!/bin/sh
[ -f "sources/$1-$2" ] || exit "${FETCH_STATUS-2}"
echo "$PWD/sources/$1-$2"
END
chmod +x scripts/fetch-source

# add_source NAME FILE TEXT
add_source() {
    mkdir "$1"
    echo "$3" >"$1/$2"
    tar -cf "sources/$1" "$1"
}

# expect_configure STATUS REGEX OPTION...
expect_configure() {
    local output status=0
    output=$(./configure --quiet --enable-minimal --disable-dependency-tracking "${@:3}" 2>&1) || status=$?
    output=$(tr -s ' \n' ' ' <<<"$output")
    if [[ $status != "$1" || ! $output =~ $2 ]]; then
        printf '%s\nexpected status %s and "%s" from: configure %s\n' "$output" "$1" "$2" "${*:3}"
        exit 1
    fi
}

add_source ffmpeg-8.1 RELEASE 8.1.4
add_source ffmpeg-9.0 RELEASE 9.0.2
add_source nv-codec-headers-12.1 ffnvcodec.pc.in "Version: 12.1.14.0"
expect_configure 0 "FFmpeg 9.0.2 .* no HDR10 .* ffmpeg 9.0 because 9.1 .* 12.1 because 13.0"
expect_configure 1 "no source for --with-ffmpeg=9.1" --with-ffmpeg=9.1
expect_configure 1 "FFmpeg 8.1 is not supported" --with-ffmpeg=ffmpeg-8.1
expect_configure 1 "not a source tree" --with-ffmpeg=sources
FETCH_STATUS=1 expect_configure 1 "no source for --with-ffmpeg=9.1"

add_source ffmpeg-9.1 RELEASE 9.1
add_source nv-codec-headers-13.0 ffnvcodec.pc.in "Version: 13.0.19.1.2"
expect_configure 0 "FFmpeg 9.1 .* headers 13.0.19.1, for driver 570 or later (With|Not found|Left out)"

clang=$(sed -n 's/^CLANG = //p' Makefile)
expect_configure 1 "need clang 22" CLANG="$clang -U__clang_major__ -D__clang_major__=21"
expect_configure 1 "need GCC 16 or clang 22" CC="$clang -U__clang_major__ -fgnuc-version=15"
