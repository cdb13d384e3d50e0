/*
 * FFmpeg's NVENC wrapper registers an address again when its layout changes. A mock stands in for the
 * encoder.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include "libavcodec/nvenc.c" // NOLINT(bugprone-suspicious-include): the function under test is static

#include "tests/harness/suite.h"

static NV_ENC_REGISTER_RESOURCE registered[8];
static int nb_registered, nb_live;

static NVENCSTATUS NVENCAPI register_resource(void *encoder, NV_ENC_REGISTER_RESOURCE *resource)
{
    ck_assert_int_lt(nb_registered, FF_ARRAY_ELEMS(registered));
    registered[nb_registered] = *resource;
    resource->registeredResource = &registered[nb_registered++];
    nb_live++;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS NVENCAPI unregister_resource(void *encoder, NV_ENC_REGISTERED_PTR resource)
{
    nb_live--;
    return NV_ENC_SUCCESS;
}

START_TEST(an_address_is_encoded_with_its_present_layout)
{
    static const struct {
        int height, pitch;
        enum AVPixelFormat format;
        int registrations;
    } frames[] = {
        { 1088, 2048, AV_PIX_FMT_NV12, 1 },    { 1088, 2048, AV_PIX_FMT_NV12, 1 },
        { 1080, 2048, AV_PIX_FMT_NV12, 2 },    { 1080, 2560, AV_PIX_FMT_NV12, 3 },
        { 1080, 2560, AV_PIX_FMT_YUV420P, 4 }, { 1080, 2560, AV_PIX_FMT_YUV420P, 4 },
    };
    static NvencContext nvenc;
    AVCodecContext codec = { .priv_data = &nvenc, .pix_fmt = AV_PIX_FMT_CUDA };
    uint8_t memory;

    nvenc.nvenc_dload_funcs.nvenc_funcs.nvEncRegisterResource = register_resource;
    nvenc.nvenc_dload_funcs.nvenc_funcs.nvEncUnregisterResource = unregister_resource;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(frames); i++) {
        AVHWFramesContext pool = { .width = 1920, .height = frames[i].height, .sw_format = frames[i].format };
        AVBufferRef pool_ref = { .data = (uint8_t *)&pool };
        const AVFrame frame = { .data = { &memory },
                                .linesize = { frames[i].pitch },
                                .hw_frames_ctx = &pool_ref };
        const int index = nvenc_register_frame(&codec, &frame);
        const NV_ENC_REGISTER_RESOURCE *resource;

        assert_ok(index);
        resource = nvenc.registered_frames[index].regptr;
        ck_assert_int_eq(resource->height, frames[i].height);
        ck_assert_int_eq(resource->pitch, frames[i].pitch);
        ck_assert_int_eq(nb_registered, frames[i].registrations);
        ck_assert_int_eq(nb_live, 1);
    }
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("NVENC registration");

    tcase_add_test(suite_add_case(suite, "pools"), an_address_is_encoded_with_its_present_layout);
    return suite_run(suite);
}
