# shellcheck shell=bash
# The build scripts must reject what is wrong, say why, and leave nothing half done.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
scripts=$(realpath "${srcdir:?}/scripts")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# expect_error MESSAGE COMMAND...
expect_error() {
    local output
    if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
        printf '%s\nexpected an error with "%s" from: %s\n' "$output" "$1" "${*:2}"
        exit 1
    fi
}

# mock NAME SHELL_CODE
mock() {
    mkdir -p mocks
    printf '#!/bin/sh\n%s\n' "$2" >"mocks/$1"
    chmod +x "mocks/$1"
}

# Git is redirected to local repositories, and the other sources have nothing.
offline=(env PATH="$work/mocks:$PATH" SHARPFIN_CACHE="$work/cache" GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
    GIT_CONFIG_KEY_0="url.file://$work/upstream/.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/FFmpeg/)
fetch=("${offline[@]}" "$scripts/fetch-source")
mock apt-get 'exit 0'
mock micromamba 'exit 1'
expect_error usage "${fetch[@]}" ffmpeg 8.1
if command -v git >/dev/null; then
    expect_error "--with-ffmpeg=DIR" "${fetch[@]}" ffmpeg 9.1
    for repository in upstream/{FFmpeg,nv-codec-headers}.git; do
        git init --quiet "$repository"
        git -C "$repository" -c user.name=test -c user.email=test@localhost commit --quiet --allow-empty --message=other
        for tag in n9.1 n9.0.3 n13.1.15.0 n13.0.19.1 n12.1.14.1; do
            git -C "$repository" tag $tag
        done
    done
    for source in ffmpeg:9.{1,0} nv-codec-headers:{13.1,13.0,12.1}; do
        expect_error "is not commit" "${fetch[@]}" "${source%:*}" "${source#*:}"
    done
    [ -z "$(ls -A cache)" ]
fi

tree="my 'FFmpeg' tree"
mkdir -p "$tree"/{doc,libavfilter}
expect_error "not an FFmpeg source tree" "$scripts/patch-ffmpeg" "$tree"
touch "$tree"/{configure,doc/filters.texi,libavfilter/{Makefile,allfilters.c}}
echo 8.1.4 >"$tree/RELEASE"
expect_error "8.1 is not supported" "$scripts/patch-ffmpeg" "$tree"
echo 9.0.2 >"$tree/RELEASE"
cp -a "$tree" before
expect_error "does not apply" "$scripts/patch-ffmpeg" "$tree"
diff -r before "$tree"

# Fixes come and go in a tree that has been built, and touch no file when they have not changed.
mkdir fixed
echo one >fixed/file
# fix NAME FROM TO
fix() {
    printf -- '--- a/file\n+++ b/file\n@@ -1 +1 @@\n-%s\n+%s\n' "$2" "$3" >"$1.patch"
}
# expect_content TEXT PATCH...
expect_content() {
    "$scripts/apply-fixes" fixed "${@:2}"
    diff <(echo "$1") fixed/file
}
fix first one two && fix second two three
expect_content three first.patch second.patch
touch -d 2001-01-01 fixed/file
expect_content three first.patch second.patch
[ fixed/file -ot first.patch ]
fix second two four
expect_content four first.patch second.patch
expect_content one
expect_error "second.patch does not apply" "$scripts/apply-fixes" fixed second.patch
echo two >fixed/file
expect_content two first.patch
expect_content two
expect_content four second.patch
echo edited >fixed/file
expect_error "have been edited" "$scripts/apply-fixes" fixed

mkdir -p libavfilter/sharpfin/core
echo '#include "libavfilter/sharpfin/core/steps.h"' >libavfilter/sharpfin/core/a.c
"$scripts/check-includes" libavfilter/sharpfin/core/a.c
for header in libavfilter/sharpfin/gpu/device.h libavfilter/avfilter.h libavutil/hwcontext_cuda.h; do
    echo "#include \"$header\"" >libavfilter/sharpfin/core/a.c
    expect_error "against the order" "$scripts/check-includes" libavfilter/sharpfin/core/a.c
done

# A build shows progress and our own warnings, and the rest only when it fails.
cat >noisy.mak <<'END'
good: $(shell seq 30)
%:
	@printf "CC\t%s\n" $@.o; echo "libavcodec/$@.c:1: warning: theirs"
1:
	@printf "CC\t%s\n" $@.o; echo "libavfilter/sharpfin/core/a.c:1: warning: ours"
bad:
	@echo "libavcodec/a.c:1: error: the cause"; false
noisy.mak good: ;
END
progress=(env -u V -u MAKEFLAGS "$scripts/show-progress" parts.log make -r -f noisy.mak)
if command -v make >/dev/null; then
    "${progress[@]}" good >shown 2>&1
    grep -q '50% of 30 files' shown
    diff <(grep -o 'warning: .*' shown) - <<<"warning: ours"
    [ "$(grep -c 'warning: theirs' parts.log)" -eq 29 ]
    expect_error "error: the cause" "${progress[@]}" bad
fi

mkdir bin
cp "$scripts/with-cuda" bin/
expect_error "emulator is not built" env SHARPFIN_DEVICE=emulator bin/with-cuda true
expect_error "must be gpu or emulator" env SHARPFIN_DEVICE=cpu bin/with-cuda true
echo "all errors were as expected"
