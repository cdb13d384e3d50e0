/*
 * What the tests of long-running streams share.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "tests/streams/streams.h"

#include <stdio.h>

const char *const filters[NB_FILTERS] = {
    "sharpfin_cuda=w=16:h=10",
    "cunny_cuda=w=48:h=32:model=fast:passes=1",
    "sharpfin_cuda=w=24:h=16",
    "sharpfin_cuda=w=34:h=12:format=bgra:sharpen=1:crop_w=iw/sar",
    "cunny_cuda=w=68:h=40:model=fast:sharpen=0.5",
};

AVCUDADeviceContext *cuda_of(const AVBufferRef *device)
{
    return ((AVHWDeviceContext *)device->data)->hwctx;
}

const EmulatorControl *emulator_or_skip(const char *unchecked)
{
    const EmulatorControl *emulator = emulator_control();

    if (!emulator)
        printf("Skipped, since it needs the emulator: %s\n", unchecked);
    return emulator;
}

AVFrame *upload(AVBufferRef *device, const AVFrame *host, Layout layout)
{
    AVBufferRef *pool;
    AVFrame *frame;

    assert_ok(pool_create(&pool, device, host, layout));
    assert_ok(frame_upload(&frame, host, pool, layout));
    av_buffer_unref(&pool);
    return frame;
}

AVFrame *filter_alone(const char *filter, const AVFrame *host)
{
    AVFrame *output;

    assert_ok(filter_once(filter, host, LAYOUT_POOL, &output));
    return output;
}

void assert_holds(const AVFrame *frame, const AVFrame *expected)
{
    AVFrame *downloaded = NULL;

    if (frame->hw_frames_ctx)
        assert_ok(frame_download(&downloaded, frame));
    assert_ok(frames_equal(downloaded ? downloaded : frame, expected) ? 0 : AVERROR_INVALIDDATA);
    av_frame_free(&downloaded);
}
