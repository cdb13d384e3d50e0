#!/usr/bin/env bash
# Stands on PATH as "ffmpeg" and runs a documented command on the real one, with stand-ins for NVDEC and
# NVENC unless those variables are "yes". SHIM_FRAMES limits the frames that the stand-in decodes.
# With SOFTWARE_CODECS set, the command instead loses -hwaccel, and has plain libx264 in place of NVENC.
# SPDX-License-Identifier: LGPL-2.1-or-later
set -euo pipefail

# NVDEC's formats, of which FFmpeg picks the nearest to the file's.
decoded="${SHIM_FRAMES:+trim=end_frame=$SHIM_FRAMES,}format=nv12|p010le|yuv444p|yuv444p16le"
# Like NVENC, this asks the filter before it for CUDA frames. It hands them to libx264 unchanged.
download=sharpfin_cuda=tonemap=off:interl=0

decoder=real encoder=real
[[ $NVDEC = yes || $* != *"-hwaccel cuda"* ]] || decoder=input
# An input has a device of its own, and overlay_cuda needs both its pictures on one.
[[ $decoder = real || $* != *overlay_cuda* ]] || decoder=graph
[[ $NVENC = yes || $* != *_nvenc* ]] || encoder=libx264

if [ "${SOFTWARE_CODECS-}" ]; then
    decoder=software encoder=libx264 download=null
fi

command=("$FFMPEG" -v error -nostdin)
[ $decoder != graph ] || command+=(-init_hw_device cuda)
inputs=0 graph_index='' crop=''

fact() {
    sed -n "/^$1=/{s///p;q}" <<<"$facts"
}

while [ $# -gt 0 ]; do
    case $1 in
    -hwaccel | -hwaccel_output_format)
        [ $decoder != real ] || command+=("$1" "$2")
        shift
        ;;
    -i)
        if [[ $decoder = input && $((inputs++)) = 0 ]]; then
            # The command gets CUDA frames from input 0, as from NVDEC, and the file's other streams from input 1.
            # Its name goes through a descriptor, so that it need not be escaped.
            exec 9<"${2#file:}"
            # The movie filter forgets the pixel shape, and the container's cropping, for which the command inserts crop.
            facts=$("$FFPROBE" -v error -select_streams v:0 -show_streams "$2")
            [[ $facts != *crop_left=* ]] || crop="crop=x=$(fact crop_left):y=$(fact crop_top)\
:w=iw-$(fact crop_left)-$(fact crop_right):h=ih-$(fact crop_top)-$(fact crop_bottom),"
            sar=$(fact sample_aspect_ratio | sed 's|N/A|0|; s|:|/|')
            command+=(-f lavfi -i "movie=/dev/fd/9,setsar=$sar:max=65535,$decoded,hwupload_cuda" -vn)
        fi
        command+=("$1" "$2")
        shift
        ;;
    -cq | -tune | -preset | -forced-idr)
        [ $encoder != real ] || command+=("$1" "$2")
        shift
        ;;
    *_nvenc)
        if [ $encoder = real ]; then command+=("$1"); else command+=(libx264 -qp 0 -preset ultrafast); fi
        ;;
    -vf)
        if [ $encoder = real ]; then command+=("$1" "$crop$2"); else command+=("$1" "$crop$2,$download"); fi
        shift
        ;;
    -filter_complex)
        command+=("$1" "$2")
        graph_index=$((${#command[@]} - 1))
        [ $decoder != graph ] || command[graph_index]=${2//'[0:v]'/"[0:v]$decoded,hwupload,"}
        shift
        ;;
    -map)
        stream=$2
        if [[ $stream = \[* && $encoder != real ]]; then
            command[graph_index]+=";$stream$download${stream%]}_downloaded]"
            stream=${stream%]}_downloaded]
        elif [[ $stream = 0:[as]* && $decoder = input ]]; then
            stream=1${stream#0}
        fi
        command+=("$1" "$stream")
        shift
        ;;
    *) command+=("$1") ;;
    esac
    shift
done
exec "${command[@]}"
