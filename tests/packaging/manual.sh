# shellcheck shell=bash
# Every option that "ffmpeg -h filter=" shows must have help text and a table row in that filter's
# sections of docs/options.md, and every example in docs/sharpfin.texi must run.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail
texi=${srcdir:?}/docs/sharpfin.texi

status=0
fail() {
    echo "$*"
    status=1
}

# list_documented_options HEADING_REGEX: prints the first column of the tables under those headings.
list_documented_options() {
    awk -F '|' -v heading="^## ($1)\$" '/^## / { is_selected = $0 ~ heading } /^\| Option / { in_table = 1 }
        /^$/ { in_table = 0 } is_selected && in_table { print $2 }' "$srcdir/docs/options.md"
}

for filter in sharpfin_cuda cunny_cuda sharpfin_overlay_cuda; do
    headings=$filter
    [ $filter = sharpfin_overlay_cuda ] || headings+='|Both scalers'
    documented=$(list_documented_options "$headings")
    grep -qx "@section $filter" "$texi" || fail "$filter has no section in $texi"
    options=$("$FFMPEG" -v error -h filter=$filter | grep -E '^ +[a-z_0-9]+ +<') || fail "$filter has no options"
    while read -r name _ _ help; do
        [[ $help = [^\(]* ]] || fail "$filter: $name has no help text"
        [[ $documented = *"\`$name\`"* ]] || fail "$filter: $name is missing from docs/options.md"
    done <<<"$options"
done

examples=$(sed -n '/^@example/{n;p}' "$texi")
while read -r example; do
    graph="format=nv12,hwupload,$example"
    # An example with two inputs starts with their link labels.
    if [[ $example =~ ^(\[[a-z]+\])(\[[a-z]+\]) ]]; then
        graph="format=nv12,hwupload${BASH_REMATCH[1]};color=s=8x8:d=1,format=rgba${BASH_REMATCH[2]};$example"
    fi
    "$FFMPEG" -v error -nostdin -init_hw_device cuda -f lavfi -i testsrc2=16x96:rate=1:duration=1 \
        -filter_complex "[0]$graph" -frames:v 1 -f null - || fail "the example $example does not run"
done <<<"$examples"
exit $status
