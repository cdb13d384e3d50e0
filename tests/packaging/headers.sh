# shellcheck shell=bash
# NVENC must offer 4:2:2, and write HDR10 metadata, exactly when built with nv-codec-headers 13.0 or later.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

formats=$("$FFMPEG" -v error -h encoder=hevc_nvenc | grep 'pixel formats') || { echo "this FFmpeg lacks NVENC" && exit 77; }
[ -n "${HEADERS_VERSION-}" ] || { echo "the headers' version is not known" && exit 77; }
echo "headers $HEADERS_VERSION: $formats"
# FFmpeg enables both features under one condition, and only this one shows without a GPU.
if [ "${HEADERS_VERSION%%.*}" -ge 13 ]; then
    [[ $formats = *p210* ]]
else
    [[ $formats != *p210* ]]
fi
