# shellcheck shell=bash
# FFmpeg's own CUDA filters give the pictures of its software ones, in pools with no spare rows.
# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck source=tests/fixes/common.sh
. "${srcdir:?}/tests/fixes/common.sh"

# like_software SOURCE FORMAT SOFTWARE_FILTER CUDA_FILTER
like_software() {
    same "$4 on $2" "$(frames -f lavfi -i "$1" -vf "$3,format=$2")" \
        "$(frames -f lavfi -i "$1,hwupload_cuda" -vf "$4,hwdownload,format=$2")"
}

for format in nv12 yuv420p; do
    for size in 40x20 39x19; do
        for place in 4:12 32:2 30:14; do
            main=$(picture $size $format) logo=color=red:16x16:d=0.04,format=$format
            same "overlay_cuda=$place on $format $size" \
                "$(frames -filter_complex "${main}[a];${logo}[b];[a][b]overlay=$place,format=$format")" \
                "$(frames -init_hw_device cuda -filter_complex \
                    "$main,hwupload[a];$logo,hwupload[b];[a][b]overlay_cuda=$place,hwdownload,format=$format")"
        done
    done
done

# Black and white reach the ends of either range, so the right codes are known.
for format in nv12 yuv420p yuv444p; do
    for size in 40x20 39x19; do
        source="color=s=16x16:d=0.04,scale=$size,setsar=1,format=yuv444p,geq=16+219*mod(X+Y\,2):128:128"
        like_software "$source,format=$format,setparams=range=tv" $format \
            "format=yuv444p,geq=255*mod(X+Y\,2):128:128" colorspace_cuda=range=pc
    done
done
same "colorspace_cuda's tag" pc "$(shown color_range -f lavfi \
    -i "$(picture 40x20 nv12),setparams=range=tv,hwupload_cuda" -vf colorspace_cuda=range=pc,showinfo=checksum=0)"

crops=crop=60:30:2:4,crop=30:20:4:2
for format in nv12 yuv420p yuv444p p010le; do
    like_software "$(picture 64x36 $format)" $format $crops $crops
done
like_software "$(picture 64x36 nv12)" nv12 crop=48:32:6:2,transpose crop=48:32:6:2,transpose_cuda
scaled=scale_cuda=72:48,hwdownload,format=nv12
same "crop before scale_cuda" "$(frames -f lavfi -i "$(picture 64x36 nv12),$crops,hwupload_cuda" -vf $scaled)" \
    "$(frames -f lavfi -i "$(picture 64x36 nv12),hwupload_cuda" -vf $crops,$scaled)"

anamorphic=$(picture 40x20 yuv420p),setsar=4/3
like_software "$anamorphic" yuv420p pad=64:24:8:2 pad_cuda=64:24:8:2
like_software "$anamorphic" yuv420p null pad_cuda=40:20
like_software "$anamorphic" yuv420p null pad_cuda=40:20:eval=frame
same "pad_cuda's pixel shape" 4/3 \
    "$(shown sar -f lavfi -i "$anamorphic,hwupload_cuda" -vf pad_cuda=64:24,showinfo=checksum=0)"

for format in nv12 yuv420p p010le; do
    for direction in clock cclock clock_flip cclock_flip; do
        like_software "$(picture 40x20 $format)" $format transpose=$direction transpose_cuda=$direction
    done
done

# The third frame is half of each colour, and so the nearest to the mean.
like_software "color=s=32x16:d=0.2,format=yuv420p,geq='if(lt(N+X/16,3),50,200)':128:128" yuv420p \
    'select=eq(n\,2)' thumbnail_cuda=5

# Filters that work on the host reject CUDA frames, with an error and not a signal.
for filter in field separatefields pixdesctest waveform histogram vectorscope; do
    status=0
    ff -f lavfi -i "$(picture 40x20 nv12),hwupload_cuda" -vf $filter -f null - 2>errors || status=$?
    grep -qE 'Impossible to convert|could not choose their formats' errors || fail "$filter: exit $status: $(<errors)"
done

source=$(picture 40x20 nv12)
same "boxblur on nv12" "$(frames -f lavfi -i "$source" -vf format=yuv420p,boxblur=1)" \
    "$(frames -f lavfi -i "$source" -vf boxblur=1,format=yuv420p)"
