/*
 * NPP's Lanczos resize as a peer.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <dlfcn.h>

#include "libavutil/common.h"
#include "libavutil/log.h"
#include "libavutil/pixdesc.h"

#include "bench/npp.h"

#define INTERPOLATION_LANCZOS 16
/* On every card that the filters support. */
#define BLOCK_THREADS      1024
#define BLOCK_SHARED_BYTES (48 * 1024)

static void *open_library(void)
{
    static const char *const names[] = {
        "libnppig.so",
        "libnppig.so.13",
        "libnppig.so.12",
        "libnppig.so.11",
        "/usr/local/cuda/lib64/libnppig.so",
    };
    static void *library; ///< never closed: its CUDA runtime cleans up when the process ends

    for (int i = 0; i < FF_ARRAY_ELEMS(names) && !library; i++)
        library = dlopen(names[i], RTLD_LAZY);
    return library;
}

int npp_is_installed(void)
{
    return open_library() != NULL;
}

static const char *function_for(enum AVPixelFormat format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);

    if (av_pix_fmt_count_planes(format) == desc->nb_components)
        return desc->comp[0].depth > 8 ? "nppiResize_16u_C1R_Ctx" : "nppiResize_8u_C1R_Ctx";
    if (desc->flags & AV_PIX_FMT_FLAG_RGB && desc->comp[0].step == 4 && desc->comp[0].depth == 8)
        return "nppiResize_8u_C4R_Ctx";
    return NULL;
}

int npp_open(Npp *npp, const Card *card, void *stream, enum AVPixelFormat format)
{
    const char *function = function_for(format);
    void *library = open_library();

    if (!function) {
        av_log(NULL, AV_LOG_ERROR, "NPP cannot resize %s; use a planar format or bgr0\n",
               av_get_pix_fmt_name(format));
        return AVERROR(EINVAL);
    }
    if (!library || !(npp->resize = dlsym(library, function))) {
        av_log(NULL, AV_LOG_ERROR, "NPP is missing; put the folder of libnppig on LD_LIBRARY_PATH\n");
        return AVERROR(ENOSYS);
    }
    npp->format = format;
    npp->context = (NppContext){
        .stream = stream,
        .multiprocessors = card->multiprocessors,
        .multiprocessor_threads = card->multiprocessor_threads,
        .block_threads = BLOCK_THREADS,
        .block_shared_bytes = BLOCK_SHARED_BYTES,
        .major = card->major,
        .minor = card->minor,
    };
    return 0;
}

static NppSize plane_size(const AVPixFmtDescriptor *desc, const AVFrame *frame, int plane)
{
    const int is_chroma = plane == 1 || plane == 2;

    return (NppSize){ AV_CEIL_RSHIFT(frame->width, is_chroma * desc->log2_chroma_w),
                      AV_CEIL_RSHIFT(frame->height, is_chroma * desc->log2_chroma_h) };
}

int npp_resize(const Npp *npp, AVFrame *dst, const AVFrame *src)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(npp->format);

    for (int i = 0; i < av_pix_fmt_count_planes(npp->format); i++) {
        const NppSize from = plane_size(desc, src, i), to = plane_size(desc, dst, i);
        const int status =
            npp->resize(src->data[i], src->linesize[i], from, (NppRect){ 0, 0, from.width, from.height },
                        dst->data[i], dst->linesize[i], to, (NppRect){ 0, 0, to.width, to.height },
                        INTERPOLATION_LANCZOS, npp->context);

        if (status < 0) { // above 0 are warnings
            av_log(NULL, AV_LOG_ERROR, "NPP's resize failed with status %d\n", status);
            return AVERROR_EXTERNAL;
        }
    }
    return 0;
}
