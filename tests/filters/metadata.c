/*
 * What a frame carries besides its pixels.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavfilter/version.h"
#include "libavutil/pixdesc.h"

#include "tests/filters/filters.h"

static const enum AVFrameSideDataType lasting[] = {
    AV_FRAME_DATA_DISPLAYMATRIX,
    AV_FRAME_DATA_A53_CC,
    AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
    AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
    AV_FRAME_DATA_DYNAMIC_HDR_PLUS,
    AV_FRAME_DATA_DOVI_RPU_BUFFER,
    AV_FRAME_DATA_S12M_TIMECODE,
    AV_FRAME_DATA_SEI_UNREGISTERED,
};
static const enum AVFrameSideDataType tied_to_size[] = {
    AV_FRAME_DATA_PANSCAN,          AV_FRAME_DATA_MOTION_VECTORS, AV_FRAME_DATA_REGIONS_OF_INTEREST,
    AV_FRAME_DATA_DETECTION_BBOXES, AV_FRAME_DATA_VIDEO_HINT,
};

#define SIDE_DATA_SIZE 36

static void add_side_data(AVFrame *frame, const enum AVFrameSideDataType *types, int count)
{
    for (int i = 0; i < count; i++)
        memset(av_frame_new_side_data(frame, types[i], SIDE_DATA_SIZE)->data, types[i], SIDE_DATA_SIZE);
}

static const struct {
    const char *filter;
    int keeps_geometry;
} side_data_cases[] = {
    { SHARPFIN "w=20:h=14" },    { CUNNY_NETWORK "w=80:h=56" },   { SHARPFIN "w=40:h=28:crop_x=4" },
    { SHARPFIN "sharpen=1", 1 }, { SHARPFIN "passthrough=1", 1 },
};

START_TEST(side_data_survives_unless_tied_to_the_old_size)
{
    AVFrame *input = frame_generate("size=40x28"), *output;

    add_side_data(input, lasting, FF_ARRAY_ELEMS(lasting));
    add_side_data(input, tied_to_size, FF_ARRAY_ELEMS(tied_to_size));
    output = run_on_frame(side_data_cases[_i].filter, input);
    for (int i = 0; i < FF_ARRAY_ELEMS(lasting); i++) {
        const AVFrameSideData *kept = av_frame_get_side_data(output, lasting[i]);

        ck_assert_msg(kept, "%s was lost", av_frame_side_data_name(lasting[i]));
        ck_assert_mem_eq(kept->data, av_frame_get_side_data(input, lasting[i])->data, SIDE_DATA_SIZE);
    }
    for (int i = 0; i < FF_ARRAY_ELEMS(tied_to_size); i++)
        ck_assert_msg(!!av_frame_get_side_data(output, tied_to_size[i]) == side_data_cases[_i].keeps_geometry,
                      "%s # wrong for %s", test_description(), av_frame_side_data_name(tied_to_size[i]));
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

START_TEST(timestamps_and_tags_survive)
{
    AVFrame *input = frame_generate(
        "format=p010:size=40x28:sar=4/3:range=tv:matrix=bt2020nc:transfer=smpte2084:siting=topleft");
    AVFrame *output;

    input->pts = 90001;
    input->duration = 3;
    input->color_primaries = AVCOL_PRI_BT2020;
    av_dict_set(&input->metadata, "lavfi.note", "kept", 0);
    output = run_on_frame(text("%sw=80:h=56", both_filters[_i]), input);
    ck_assert_int_eq(output->pts, 90001);
    ck_assert_int_eq(output->duration, 3);
    ck_assert_int_eq(av_cmp_q(output->sample_aspect_ratio, (AVRational){ 4, 3 }), 0);
    ck_assert_int_eq(output->color_range, AVCOL_RANGE_MPEG);
    ck_assert_int_eq(output->colorspace, AVCOL_SPC_BT2020_NCL);
    ck_assert_int_eq(output->color_primaries, AVCOL_PRI_BT2020);
    ck_assert_int_eq(output->color_trc, AVCOL_TRC_SMPTE2084);
    ck_assert_int_eq(output->chroma_location, AVCHROMA_LOC_TOPLEFT);
    ck_assert_ptr_nonnull(av_dict_get(output->metadata, "lavfi.note", NULL, 0));
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

START_TEST(rgb_and_yuv_are_tagged_as_such)
{
    AVFrame *rgb = run(text("%sw=20:h=14:format=bgr0", both_filters[_i]), "size=16x12:range=tv:matrix=bt709");
    AVFrame *yuv = run_on_frame(text("%sw=20:h=14:format=nv12", both_filters[_i]), rgb);

    ck_assert_int_eq(rgb->colorspace, AVCOL_SPC_RGB);
    ck_assert_int_eq(rgb->color_range, AVCOL_RANGE_JPEG);
    ck_assert(yuv->colorspace == AVCOL_SPC_BT470BG || yuv->colorspace == AVCOL_SPC_SMPTE170M);
    ck_assert_int_eq(yuv->color_range, AVCOL_RANGE_MPEG);
    ck_assert_int_eq(yuv->chroma_location, AVCHROMA_LOC_LEFT);
    av_frame_free(&rgb);
    av_frame_free(&yuv);
}
END_TEST

/* As from a PNG or a screen grab: the link too has the tags of RGB, and negotiation hands them on. */
START_TEST(yuv_does_not_inherit_the_tags_of_an_rgb_link)
{
    AVFrame *yuv = run(text("setparams=colorspace=gbr:range=pc,%sw=20:h=14:format=nv12", both_filters[_i]),
                       "format=bgr0:size=16x12");

    ck_assert_int_eq(yuv->colorspace, AVCOL_SPC_SMPTE170M);
    ck_assert_int_eq(yuv->color_range, AVCOL_RANGE_MPEG);
    av_frame_free(&yuv);
}
END_TEST

static const struct {
    const char *crop;
    AVRational sar;
    int hints;
} crop_field_cases[] = {
    { "0,0,0,0", { 1, 1 }, 0 },
    { "4,2,4,2", { 1, 1 }, 0 },
    { "10,0,10,0", { 1, 2 }, 1 },
    { "0,5,0,0", { 4, 3 }, 1 },
};

START_TEST(crop_fields_set_the_sar_and_a_new_shape_is_pointed_out_once)
{
    AVFrame *input = frame_generate("size=40x20:crop=%s", crop_field_cases[_i / 2].crop), *output;
    AVRational sar = crop_field_cases[_i / 2].sar;
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, text("%sw=60:h=30", both_resizers[_i & 1]), input));
    for (int i = 0; i < 3; i++) {
        assert_ok(graph_filter(&graph, input, &output));
        ck_assert_int_eq(av_cmp_q(output->sample_aspect_ratio, sar), 0);
        av_frame_free(&output);
    }
    ck_assert_int_eq(log_count(AV_LOG_INFO, "crop_w"), crop_field_cases[_i / 2].hints);
    graph_close(&graph);
    av_frame_free(&input);
}
END_TEST

START_TEST(crop_options_apply_to_what_crop_fields_leave)
{
    assert_same_and_free(
        run(text("%sw=30:h=22:crop_x=3:crop_y=8:crop_w=iw-16", both_resizers[_i]), "crop=7,2,1,5"),
        run(text("%sw=30:h=22:crop_x=10:crop_y=10:crop_w=40:crop_h=33", both_resizers[_i]), "seed=1"));
}
END_TEST

static const struct {
    const char *options, *source;
    enum AVChromaLocation siting;
} siting_cases[] = {
    { "format=nv12", "format=yuv444p:siting=topleft", AVCHROMA_LOC_LEFT },
    { "format=nv12:out_chroma_loc=topleft", "format=yuv444p:siting=center", AVCHROMA_LOC_TOPLEFT },
    { "format=p010", "siting=topleft", AVCHROMA_LOC_TOPLEFT },
    { "rotate=90", "siting=topleft", AVCHROMA_LOC_TOPLEFT },
    { "preset=web", "siting=topleft", AVCHROMA_LOC_LEFT },
    { "format=nv12", "format=nv16:siting=topleft", AVCHROMA_LOC_LEFT },
};

START_TEST(new_chroma_rows_are_sited_left)
{
    AVFrame *output = run(text("%s%s", both_resizers[_i & 1], siting_cases[_i / 2].options),
                          text("size=8x8:%s", siting_cases[_i / 2].source));

    ck_assert_int_eq(output->chroma_location, siting_cases[_i / 2].siting);
    av_frame_free(&output);
}
END_TEST

static const enum AVFrameSideDataType tied_to_colour[] = {
    AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
    AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
    AV_FRAME_DATA_DYNAMIC_HDR_PLUS,
    AV_FRAME_DATA_DYNAMIC_HDR_VIVID,
    AV_FRAME_DATA_DOVI_RPU_BUFFER,
    AV_FRAME_DATA_DOVI_METADATA,
    AV_FRAME_DATA_ICC_PROFILE,
    AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT,
};

#define PQ  "format=p010:matrix=bt2020nc:primaries=bt2020:transfer=smpte2084"
#define HLG "format=p010:matrix=bt2020nc:primaries=bt2020:transfer=arib-std-b67"
#define P3  "matrix=bt709:primaries=smpte432:transfer=iec61966-2-1"

static const struct {
    const char *options, *source;
    const char *tags; ///< the output's matrix, primaries and transfer
    int keeps_side_data;
} colour_cases[] = {
    { "format=nv12", PQ, "bt709 bt709 bt709" },
    { "format=bgr0", HLG, "gbr bt709 bt709" },
    { "tonemap=bt2390", PQ, "bt709 bt709 bt709" },
    { "out_color_matrix=bt709", PQ, "bt709 bt709 bt709" },
    { "out_transfer=srgb:out_primaries=smpte432", PQ, "bt709 smpte432 iec61966-2-1" },
    { "out_transfer=smpte2084", HLG, "bt2020nc bt2020 smpte2084" },
    { "preset=web", P3, "bt709 bt709 iec61966-2-1" },
    { "out_primaries=bt2020:out_transfer=smpte2084:out_color_matrix=bt2020", P3,
      "bt2020nc bt2020 smpte2084" },
    { "sharpen=1", PQ, "bt2020nc bt2020 smpte2084", 1 },
    { "out_transfer=smpte2084:out_primaries=bt2020", PQ, "bt2020nc bt2020 smpte2084", 1 },
    { "format=nv12:tonemap=off", PQ, "bt2020nc bt2020 smpte2084", 1 },
    { "tonemap=spline:peak=400", P3, "bt709 smpte432 iec61966-2-1", 1 },
    { "out_transfer=smpte170m", "matrix=bt709:primaries=bt709:transfer=bt709", "bt709 bt709 smpte170m", 1 },
};

START_TEST(tags_and_side_data_describe_the_output)
{
    AVFrame *input = frame_generate("size=8x8:%s", colour_cases[_i / 2].source), *output;

    add_side_data(input, tied_to_colour, FF_ARRAY_ELEMS(tied_to_colour));
    add_side_data(input, &(enum AVFrameSideDataType){ AV_FRAME_DATA_A53_CC }, 1);
    output = run_on_frame(text("%sw=16:h=16:%s", both_filters[_i & 1], colour_cases[_i / 2].options), input);
    ck_assert_str_eq(text("%s %s %s", av_color_space_name(output->colorspace),
                          av_color_primaries_name(output->color_primaries),
                          av_color_transfer_name(output->color_trc)),
                     colour_cases[_i / 2].tags);
    ck_assert_int_eq(output->nb_side_data,
                     1 + colour_cases[_i / 2].keeps_side_data * FF_ARRAY_ELEMS(tied_to_colour));
    av_frame_free(&input);
    av_frame_free(&output);
}
END_TEST

START_TEST(profile_5_that_stays_hdr_becomes_hdr10)
{
    AVFrame *output = run(text("%sw=16:h=16", both_filters[_i]), "format=p010:size=8x8:range=pc:dolby=ipt");

    ck_assert_int_eq(output->color_range, AVCOL_RANGE_MPEG);
    ck_assert_int_eq(output->colorspace, AVCOL_SPC_BT2020_NCL);
    ck_assert_int_eq(output->color_primaries, AVCOL_PRI_BT2020);
    ck_assert_int_eq(output->color_trc, AVCOL_TRC_SMPTE2084);
    ck_assert_int_eq(output->nb_side_data, 0);
    av_frame_free(&output);
}
END_TEST

/* Options, and the field order that they leave a top-field-first frame with. */
static const char *const field_cases[][2] = {
    { "w=8", "tff" },
    { "hflip=1", "tff" },
    { "crop_y=1", "bff" },
    { "w=16:h=24:fit=pad", "tff" },
    { "vflip=1:interl=0", "bff" },
    { "h=8:interl=1", "tff" },
    { "h=8", "progressive" },
    { "rotate=180", "progressive" },
    { "rotate=90", "progressive" },
    { "format=bgr0", "progressive" },
    { "interl=deinterlace", "progressive" },
};

START_TEST(field_flags_describe_the_output)
{
    AVFrame *output = run(text(SHARPFIN "%s", field_cases[_i][0]), "size=16x16:fields=tff");

    ck_assert_str_eq(!(output->flags & AV_FRAME_FLAG_INTERLACED)     ? "progressive"
                     : output->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST ? "tff"
                                                                     : "bff",
                     field_cases[_i][1]);
    av_frame_free(&output);
}
END_TEST

void add_metadata_tests(Suite *suite)
{
    TCase *tcase = suite_add_case(suite, "metadata");

    add_loop_over(tcase, side_data_survives_unless_tied_to_the_old_size, side_data_cases);
    add_loop_over(tcase, timestamps_and_tags_survive, both_filters);
    add_loop_over(tcase, rgb_and_yuv_are_tagged_as_such, both_filters);
    add_loop_over(tcase, yuv_does_not_inherit_the_tags_of_an_rgb_link, both_filters);
    tcase_add_loop_test(tcase, crop_fields_set_the_sar_and_a_new_shape_is_pointed_out_once, 0,
                        2 * FF_ARRAY_ELEMS(crop_field_cases));
    add_loop_over(tcase, crop_options_apply_to_what_crop_fields_leave, both_resizers);
    tcase_add_loop_test(tcase, new_chroma_rows_are_sited_left, 0, 2 * FF_ARRAY_ELEMS(siting_cases));
    tcase_add_loop_test(tcase, tags_and_side_data_describe_the_output, 0, 2 * FF_ARRAY_ELEMS(colour_cases));
    add_loop_over(tcase, profile_5_that_stays_hdr_becomes_hdr10, both_filters);
    add_loop_over(tcase, field_flags_describe_the_output, field_cases);
}
