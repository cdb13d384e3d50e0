dnl Chooses the FFmpeg release to build and how to configure it.
dnl SPDX-License-Identifier: LGPL-2.1-or-later
AC_INIT([sharpfin], [0.2.0])
AC_CONFIG_SRCDIR([scripts/patch-ffmpeg])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar dist-xz no-dist-gzip -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST

dnl check_compiler COMMAND CONDITION: succeeds if the preprocessor condition is true for that compiler.
check_compiler() {
    printf '@%:@if !(%s)\n@%:@error\n@%:@endif\n' "$[2]" | $[1] -E - >&AS_MESSAGE_LOG_FD 2>&1
}

AC_ARG_VAR([CLANG], [clang 22 or later, which compiles the kernels])
AC_CHECK_PROGS([CLANG], [clang-22 clang], [clang])
check_compiler "$CLANG" "__clang_major__ >= 22" ||
    AC_MSG_ERROR([the kernels are C++23 and need clang 22 or later, which CLANG=$CLANG is not])

dnl Where the host has no GCC 16, clang compiles the C too.
c23_condition="__GNUC__ >= 16 || __clang_major__ >= 22"
clang_for_host="$CLANG${host_alias:+ --target=$host_alias}"
dnl clang would look for MinGW beside the first such gcc on PATH, which may be ccache's.
AS_CASE([$host_os], [mingw32], [clang_for_host="$clang_for_host --sysroot=/usr"])
AS_IF([test -z "$CC"],
    [for CC in ${ac_tool_prefix}gcc ${ac_tool_prefix}gcc-16 "$clang_for_host"; do
         check_compiler "$CC" "$c23_condition" && break
     done])
check_compiler "$CC" "$c23_condition" ||
    AC_MSG_ERROR([the filters are C23 and need GCC 16 or clang 22 or later, which CC=$CC is not])
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
dnl A pkg-config without the host's prefix will do, so that draws no warning.
ac_tool_warned=yes
PKG_PROG_PKG_CONFIG

AM_CONDITIONAL([CROSS], [test "$host" != "$build"])
AM_CONDITIONAL([WINDOWS], [test "$host_os" = mingw32])
AM_COND_IF([CROSS],
    [dnl Only a pkg-config that is named for the host may search its default folders.
     AS_CASE([$PKG_CONFIG], [*$host_alias-*], [], [export PKG_CONFIG_LIBDIR="${PKG_CONFIG_LIBDIR-/nonexistent}"])],
    [PKG_CHECK_MODULES([CHECK], [check >= 0.15])])

dnl The emulator's speed comes from the vector units of the machine that builds it.
AS_IF([test "$host_cpu" = "$build_cpu"], [EMULATOR_ARCH_FLAGS=-march=native])
dnl GCC does not align the stack for wide vectors on Windows.
AM_COND_IF([WINDOWS],
    [check_compiler "$CC" __clang__ || EMULATOR_ARCH_FLAGS="$EMULATOR_ARCH_FLAGS -Wa,-muse-unaligned-vector-move"])

dnl The first python3 on PATH may be one that does not see the packages that bootstrap installs.
AC_ARG_VAR([PYTHON], [Python 3 with NumPy, for the tests and the benchmark])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_ARG_VAR([FFMPEG_FLAGS], [more options for FFmpeg's configure])
AC_ARG_WITH([ffmpeg],
    [AS_HELP_STRING([--with-ffmpeg=SERIES|DIR], [9.1 (the default), 9.0, or a source tree to copy])])
AC_ARG_WITH([nv-codec-headers],
    [AS_HELP_STRING([--with-nv-codec-headers=SERIES|DIR],
        [13.0 (the default; driver 570), 13.1 (driver 610), 12.1 (driver 530), or a source tree to copy])])
AC_ARG_ENABLE([minimal],
    [AS_HELP_STRING([--enable-minimal], [build only the parts of FFmpeg that the tests use])])
AC_ARG_ENABLE([shared],
    [AS_HELP_STRING([--enable-shared], [also install FFmpeg's shared libraries, headers and pkg-config files])])
AC_ARG_ENABLE([gpl],
    [AS_HELP_STRING([--disable-gpl], [leave out x264, x265 and FFmpeg's GPL parts, for an LGPL binary])])
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [make warnings in our C errors])])
AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers=LIST], [instrument our C and the tests, as in -fsanitize=LIST])])

dnl find_source PACKAGE REQUEST FILE DEFAULT_SERIES FALLBACK_SERIES
dnl Sets source_path to a directory or an archive, and source_text to the content of FILE in it.
find_source() {
    AS_IF([test -d "$[2]"],
        [source_path=`cd "$[2]" && pwd`
         source_text=`cat "$source_path/$[3]"` || AC_MSG_ERROR([--with-$[1]=$[2] is not a source tree of $[1]])
         return])
    source_path=`"$srcdir/scripts/fetch-source" "$[1]" "${2:-$[4]}"`
    AS_IF([test $? = 2 && test -z "$[2]"],
        [fallbacks="$fallbacks, $[1] $[5] because $[4] cannot be downloaded"
         source_path=`"$srcdir/scripts/fetch-source" "$[1]" "$[5]"`])
    test -n "$source_path" || AC_MSG_ERROR([no source for --with-$[1]=${2:-$[4]}])
    source_text=`tar -xOf "$source_path" --wildcards --no-wildcards-match-slash "*/$[3]"`
}

fallbacks=
find_source ffmpeg "$with_ffmpeg" RELEASE 9.1 9.0
FFMPEG_SOURCE=$source_path ffmpeg_version=$source_text
FFMPEG_SERIES=`echo "$ffmpeg_version" | cut -d. -f1,2`
AS_CASE([$FFMPEG_SERIES], [9.0|9.1], [], [AC_MSG_ERROR([FFmpeg $FFMPEG_SERIES is not supported; use 9.1 or 9.0])])

find_source nv-codec-headers "$with_nv_codec_headers" ffnvcodec.pc.in 13.0 12.1
HEADERS_SOURCE=$source_path
HEADERS_VERSION=`echo "$source_text" | sed -n 's/^Version: //p' | cut -d. -f1-4`
AS_CASE([$HEADERS_VERSION],
    [12.1.*], [driver=", for driver 530 or later; NVENC writes no HDR10 metadata"],
    [13.0.*], [driver=", for driver 570 or later"],
    [13.1.*], [driver=", for driver 610 or later"],
    [driver=])

dnl These paths go into make recipes inside single quotes.
AS_CASE([$FFMPEG_SOURCE$HEADERS_SOURCE], [*[[\'\$\#]]*],
    [AC_MSG_ERROR([the path of a source tree may not hold a single quote, a dollar or a hash sign])])

dnl Nothing is autodetected, so the binary's dependencies and licence follow from these options alone.
flags="--disable-autodetect --disable-debug --enable-pic --optflags=-O2 --disable-htmlpages --disable-txtpages"
flags="$flags --enable-ffnvcodec --enable-cuda --enable-nvdec --enable-nvenc --enable-cuvid"

dnl A CUDA toolkit that clang found would raise the PTX version of FFmpeg's kernels, and so the minimum driver.
flags="$flags --cc='$CC' --enable-cuda-llvm --nvcc='$CLANG'"
flags="$flags --nvccflags='--cuda-gpu-arch=sm_30 -O2 --cuda-path=/nonexistent'"

AM_COND_IF([CROSS],
    [AS_CASE([$host],
         [x86_64-*-mingw32], [flags="$flags --target-os=mingw32 --extra-ldflags=-static"],
         [x86_64-*linux*|aarch64-*linux*], [flags="$flags --target-os=linux"],
         [AC_MSG_ERROR([--host takes x86_64-w64-mingw32, or Linux on aarch64 or x86_64, not $host_alias])])
     flags="$flags --arch=$host_cpu --cross-prefix=$host_alias- --pkg-config='$PKG_CONFIG'"])

dnl The ONNX reader needs protoc-c on this machine, and libprotobuf-c for the host.
AC_CHECK_PROG([have_protoc_c], [protoc-c], [yes])
test "$have_protoc_c" = yes || AC_MSG_ERROR([protoc-c is missing; install protobuf-c-compiler])
AC_ARG_VAR([PROTOBUF_C_SOURCE], [for a cross build, a source archive of protobuf-c; by default it is downloaded])
AM_COND_IF([CROSS],
    [test -n "$PROTOBUF_C_SOURCE" || PROTOBUF_C_SOURCE=`"$srcdir/scripts/fetch-source" protobuf-c 1.5` ||
         AC_MSG_ERROR([no source for protobuf-c; set PROTOBUF_C_SOURCE to an archive])
     flags="$flags --extra-cflags=-I../protobuf-c --extra-ldflags=-L../protobuf-c"],
    [PKG_CHECK_EXISTS([libprotobuf-c], [], [AC_MSG_ERROR([libprotobuf-c is missing; install libprotobuf-c-dev])])])

dnl The static libraries stay, for the programs and the tests.
AS_IF([test "$enable_shared" = yes],
    [AM_COND_IF([WINDOWS],
         [AC_MSG_ERROR([--enable-shared is for Linux; for DLLs, use scripts/patch-ffmpeg and FFmpeg's own build])])
     flags="$flags --enable-shared"])
AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])

dnl FFMPEG_LIBRARY(name, pkg-config modules, FFmpeg's names for them, options that leave it out)
included= missing= excluded=
AC_DEFUN([FFMPEG_LIBRARY],
    [AC_MSG_CHECKING([for $1])
     AS_IF([m4_foreach_w([option], [$4], [test "$[]option" = yes || ])false],
         [excluded="$excluded, $1"; AC_MSG_RESULT([disabled])],
         [PKG_CHECK_EXISTS([$2],
              [flags="$flags[]m4_foreach_w([name], [$3], [ --enable-name])" included="$included, $1"
               AC_MSG_RESULT([yes])],
              [missing="$missing, $1"; AC_MSG_RESULT([no])])])])

AS_IF([test "$enable_gpl" = no],
    [lgpl=yes licence="LGPL 2.1 or later"],
    [lgpl=no licence="GPL 2 or later" flags="$flags --enable-gpl"])

FFMPEG_LIBRARY([x264], [x264], [libx264], [lgpl])
FFMPEG_LIBRARY([zimg], [zimg], [libzimg])
FFMPEG_LIBRARY([zlib], [zlib], [zlib])
FFMPEG_LIBRARY([x265], [x265], [libx265], [enable_minimal lgpl])
FFMPEG_LIBRARY([SVT-AV1], [SvtAv1Enc >= 0.9.0], [libsvtav1], [enable_minimal])
FFMPEG_LIBRARY([dav1d], [dav1d], [libdav1d], [enable_minimal])
FFMPEG_LIBRARY([libvpx], [vpx], [libvpx], [enable_minimal])
FFMPEG_LIBRARY([WebP], [libwebp], [libwebp], [enable_minimal])
FFMPEG_LIBRARY([Opus], [opus], [libopus], [enable_minimal])
FFMPEG_LIBRARY([LAME], [lame], [libmp3lame], [enable_minimal])
FFMPEG_LIBRARY([Little CMS], [lcms2 >= 2.13], [lcms2], [enable_minimal])
FFMPEG_LIBRARY([libass], [libass], [libass], [enable_minimal])
FFMPEG_LIBRARY([FreeType], [freetype2], [libfreetype], [enable_minimal])
FFMPEG_LIBRARY([HarfBuzz], [harfbuzz], [libharfbuzz], [enable_minimal])
FFMPEG_LIBRARY([FriBidi], [fribidi], [libfribidi], [enable_minimal])
FFMPEG_LIBRARY([fontconfig], [fontconfig], [libfontconfig], [enable_minimal])
AM_COND_IF([WINDOWS],
    [test "$enable_minimal" = yes || flags="$flags --enable-schannel" included="$included, Schannel"],
    [FFMPEG_LIBRARY([GnuTLS], [gnutls], [gnutls], [enable_minimal])])
FFMPEG_LIBRARY([SRT], [srt >= 1.3.0], [libsrt], [enable_minimal])
FFMPEG_LIBRARY([libxml2], [libxml-2.0], [libxml2], [enable_minimal])
FFMPEG_LIBRARY([libvmaf], [libvmaf >= 2.0.0], [libvmaf], [enable_minimal])

dnl The filters that test programs can name.
TEST_FILTERS=sharpfin_cuda,sharpfin_overlay_cuda,cunny_cuda,scale_cuda,overlay_cuda,hwupload,hwupload_cuda,hwdownload
TEST_FILTERS=$TEST_FILTERS,color,crop,format,null,scale,setparams,setsar,split,testsrc2,vflip,zscale
TEST_FILTERS=$TEST_FILTERS,hflip,pad,transpose,colorspace_cuda,pad_cuda,transpose_cuda
dnl What a minimal build has besides, for the tests that run the ffmpeg command.
command_filters=concat,extractplanes,fps,geq,hstack,movie,nullsink,overlay,psnr,select,setfield,setpts,showinfo
command_filters=$command_filters,sidedata,thumbnail,thumbnail_cuda,yadif_cuda

AS_IF([test "$enable_minimal" = yes],
    [flags="$flags --disable-everything --disable-network --disable-asm"
     flags="$flags --enable-filter=$TEST_FILTERS,$command_filters --enable-indev=lavfi --enable-protocol=file,pipe"
     flags="$flags --enable-decoder=mjpeg,rawvideo,wrapped_avframe --enable-encoder=mjpeg,rawvideo,wrapped_avframe"
     flags="$flags --enable-parser=mjpeg --enable-demuxer=concat,mjpeg,mov,nut,rawvideo"
     flags="$flags --enable-muxer=framecrc,mov,null,nut,rawvideo"])
AM_CONDITIONAL([FULL_FFMPEG], [test "$enable_minimal" != yes])

AS_IF([test "$enable_werror" = yes], [WERROR_FLAGS=-Werror])
AS_CASE([$enable_sanitizers], [''|no], [],
    [test "$enable_sanitizers" != yes || enable_sanitizers=address,undefined
     SANITIZE_FLAGS="-g -fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])

AC_SUBST([EMULATOR_ARCH_FLAGS])
AC_SUBST([FFMPEG_CONFIGURE_FLAGS], ["$flags"])
AC_SUBST([FFMPEG_DIR], [build/ffmpeg-$FFMPEG_SERIES])
AC_SUBST([FFMPEG_SYSTEM_LIBS], ["@$FFMPEG_DIR/system-libs"])
AC_SUBST([FFMPEG_SERIES])
AC_SUBST([FFMPEG_SOURCE])
AC_SUBST([HEADERS_SOURCE])
AC_SUBST([HEADERS_VERSION])
AC_SUBST([SANITIZE_FLAGS])
AC_SUBST([TEST_FILTERS])
AC_SUBST([WERROR_FLAGS])
AC_CONFIG_FILES([Makefile build/ffmpeg.mak:scripts/ffmpeg.mak.in])
AC_OUTPUT

dnl print_summary_row HEADING TEXT. It prints under --quiet too, and drops the comma that starts a list.
print_summary_row() {
    test -z "$[2]" || printf '%s\n' "${2#, }" | fold -s -w 64 | while read -r line; do
        printf '  %-14s%s\n' "$[1]" "$line"
        set -- ""
    done
}
AM_COND_IF([FULL_FFMPEG], [extent="all native codecs and filters"], [extent="only what the tests use"])
AM_COND_IF([SHARED], [products="ffmpeg, ffprobe and the shared libraries"], [products="ffmpeg and ffprobe"])
echo
print_summary_row "FFmpeg" "$ffmpeg_version for $host, $extent"
print_summary_row "NVDEC, NVENC" "headers $HEADERS_VERSION$driver"
print_summary_row "Fallback" "$fallbacks"
print_summary_row "With" "$included"
print_summary_row "Not found" "$missing"
print_summary_row "Left out" "$excluded"
print_summary_row "Licence" "$licence"
print_summary_row "Installs" "$products, in $prefix"
echo
