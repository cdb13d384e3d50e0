/*
 * Moves software frames to and from the device, through page-locked memory.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_GPU_TRANSFERS_H
#define AVFILTER_SHARPFIN_GPU_TRANSFERS_H

#include "libavutil/frame.h"

#include "libavfilter/sharpfin/core/picture.h"
#include "libavfilter/sharpfin/gpu/device.h"

/** All zeros is the initial state. */
typedef struct SharpfinTransfers {
    SharpfinScratch uploaded, to_download;

    AVBufferRef *staging; ///< the host's copy of the frame that is being uploaded
    CUevent upload_done;
    bool is_uploading; ///< the device may still be reading staging

    AVBufferPool *pool; ///< of the output frames
    size_t pool_buffer_size;
    int nb_pool_buffers;
    const SharpfinDevice *pool_device;
    CUevent download_done;
    bool is_downloading; ///< download_done marks a download that no call has waited for

    int logged_upload, logged_download;
} SharpfinTransfers;

SharpfinAddresses ff_sharpfin_get_addresses(const AVFrame *frame);

/* The device must be entered for all of these. */

/** Make room on the device for a picture, and say where its planes are. */
int ff_sharpfin_reserve_picture(const SharpfinDevice *device, SharpfinScratch *scratch,
                                SharpfinAddresses *planes, enum AVPixelFormat format, int w, int h);

/** Queue the upload of a frame, which may be freed on return. */
int ff_sharpfin_upload(SharpfinTransfers *transfers, const SharpfinDevice *device,
                       const SharpfinAddresses *to, const AVFrame *from);

/** Sets *data to size bytes of host memory, for ff_sharpfin_upload_staging_buffer() to upload. */
int ff_sharpfin_get_staging_buffer(SharpfinTransfers *transfers, const SharpfinDevice *device, size_t size,
                                   uint8_t **data);

/** Queues the copy of the staging buffer's first size bytes to transfers->uploaded. */
int ff_sharpfin_upload_staging_buffer(SharpfinTransfers *transfers, const SharpfinDevice *device,
                                      size_t size);

/** Give a frame that has a format and a size the buffer to download into. */
int ff_sharpfin_get_host_buffer(SharpfinTransfers *transfers, const SharpfinDevice *device, AVFrame *frame);

/** Queue a download, which ff_sharpfin_finish_downloads() must follow. */
int ff_sharpfin_download(SharpfinTransfers *transfers, const SharpfinDevice *device, AVFrame *to,
                         const SharpfinAddresses *from);

/** Wait for the queued downloads. With defers_last, the last one is left for the next call to wait for. */
int ff_sharpfin_finish_downloads(SharpfinTransfers *transfers, const SharpfinDevice *device,
                                 bool defers_last);

void ff_sharpfin_transfers_free(SharpfinTransfers *transfers, const SharpfinDevice *device);

#endif /* AVFILTER_SHARPFIN_GPU_TRANSFERS_H */
