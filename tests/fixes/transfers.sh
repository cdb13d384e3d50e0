# shellcheck shell=bash
# hwupload and hwdownload carry every row, whichever way the rows run, or fail.
# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck source=tests/fixes/common.sh
. "${srcdir:?}/tests/fixes/common.sh"

for format in nv12 yuv420p yuva420p p010le yuv444p; do
    for size in 18x12 17x11 1x1; do
        input=(-init_hw_device cuda -f lavfi -i "$(picture $size $format)")
        down=hwdownload,format=$format
        same "$format $size" "$(frames "${input[@]}")" "$(frames "${input[@]}" -vf "hwupload,$down")"
        flipped=$(frames "${input[@]}" -vf vflip)
        same "$format $size, flipped before" "$flipped" "$(frames "${input[@]}" -vf "vflip,hwupload,$down")"
        same "$format $size, flipped after" "$flipped" "$(frames "${input[@]}" -vf "hwupload,$down,vflip")"
    done
done

input=(-f lavfi -i "$(picture 18x12 nv12),hwupload_cuda")
! message=$(frames "${input[@]}" -vf vflip,hwdownload,format=nv12 2>&1) || fail "vflip took CUDA frames"
[[ $message = *"Impossible to convert"* ]] || fail "$message"

[ "$SHARPFIN_DEVICE" = emulator ] || exit 0
round_trip=(-init_hw_device cuda -f lavfi -i "$(picture 18x12 nv12)" -vf "hwupload,hwdownload,format=nv12")
right=$(frames "${round_trip[@]}") failed_copies=0
for call in {1..30}; do
    if result=$(CUDA_EMULATOR_FAIL_CALL=$call frames "${round_trip[@]}" 2>log); then
        same "the frame when call $call fails" "$right" "$result"
    elif grep -q cuMemcpy2DAsync log; then
        failed_copies=$((failed_copies + 1))
    fi
done
same "copies that failed, of two planes each way" 4 $failed_copies
