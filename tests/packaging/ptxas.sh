# shellcheck shell=bash
# ptxas must assemble every PTX target; the build itself never runs it. With REJECT_SPILLS=1, as in CI, none may
# spill either. That depends on the versions of clang and ptxas, so make check does not ask it of a user's.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

if ! command -v ptxas >/dev/null; then
    echo "ptxas is not installed"
    exit 77
fi
oldest=$(ptxas --help | grep -o "'sm_[0-9]*'" | tr -dc '0-9\n' | sort -n | sed -n 1p)

faults=()
for kernel in "${srcdir:?}"/cuda/*/*.cu; do
    module=${kernel#"$srcdir"/}
    # Each PTX target, with the cards that take it. An A10 or L4 (86) allocates registers unlike an A100.
    for pair in 52:52 75:75 80:80 80:86; do
        target=${pair%:*} card=${pair#*:}
        ptx=${FFMPEG_DIR:?}/libavfilter/${module%.cu}_sm$target.ptx
        report=$(ptxas --verbose --gpu-name "sm_$((card > oldest ? card : oldest))" -o /dev/null "$ptx" 2>&1) &&
            grep -q 'bytes spill' <<<"$report" || faults+=("$ptx does not assemble to a kernel for sm_$card")
        printf '== %s\n%s\n' "$ptx" "$report"
        # The largest array in local memory, the partial sums, has 512 bytes.
        awk -F '[][]' '/^\t.local .*__local_depot/ && $2 > 512 { exit 1 }' "$ptx" ||
            faults+=("$ptx copies its arguments to local memory; look for a ?: between two of their fields")
        if [ "${REJECT_SPILLS-}" = 1 ] && grep -Eq '[1-9][0-9]* bytes spill' <<<"$report"; then
            faults+=("$ptx spills on sm_$card")
        fi
        if ! grep -qx '.version 7.0' "$ptx" || ! grep -qx ".target sm_$target" "$ptx"; then
            faults+=("$ptx is not PTX 7.0 for sm_$target, so CUDA 11 drivers would refuse it")
        fi
    done
done
# A CUDA toolkit on the build machine must not raise the driver that FFmpeg's own kernels need either.
grep -Eqx '\.version ([3-6]\.[0-9]|7\.0)' "$FFMPEG_DIR/libavfilter/vf_scale_cuda.ptx" ||
    faults+=("vf_scale_cuda.ptx is newer than PTX 7.0")
printf '%s\n' "${faults[@]}" "${#faults[@]} faults"
[ ${#faults[@]} -eq 0 ]
