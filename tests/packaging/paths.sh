# shellcheck shell=bash
# A model must load from a path with a colon, spaces, accents and letters of another script. On Windows the
# colon follows a drive letter, and either slash separates folders.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ -e "$SHARPFIN_EMULATOR_DIR/nvcuda.dll" ]; then
    folder="$work/modèles 模型"
    names=("Z:$folder" "Z:${folder//\//\\}")
else
    folder="$work/C:/modèles 模型"
    names=("$folder")
fi
mkdir -p "$folder"
cp "${srcdir:?}/models/fast.glsl" "$folder/réseau.glsl"
cp "$srcdir/models/fast.glsl" "$work/plain.glsl"

# checksum MODEL. It is escaped once as an option, and quoted for the graph.
checksum() {
    local escaped=${1//\\/\\\\}
    "$FFMPEG" -v error -nostdin -f lavfi -i testsrc2=32x24 -frames:v 1 \
        -vf "cunny_cuda=model='${escaped//:/\\:}'" -f framecrc - | tail -n 1
}

expected=$(checksum "$work/plain.glsl")
default=$(checksum balanced)
[ "$expected" != "$default" ]
for name in "${names[@]}"; do
    diff <(echo "$expected") <(checksum "$name/réseau.glsl")
    if message=$(checksum "$name" 2>&1); then exit 1; fi
    grep -F "is a folder" <<<"$message"
done
