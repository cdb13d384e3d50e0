# shellcheck shell=bash
# What the scripts beside this file share.
# SPDX-License-Identifier: LGPL-2.1-or-later

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { printf '%s\n' "$output" >&2 && return 1; }
}

# The one in this machine's apt settings, if any.
debian_mirror() {
    # shellcheck disable=SC2016 # apt expands these.
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}
