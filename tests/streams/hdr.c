/*
 * HDR metadata that is missing, absurd or malformed gives a sensible, steady picture.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <string.h>

#include "libavfilter/buffersrc.h"
#include "libavutil/avstring.h"
#include "libavutil/dovi_meta.h"
#include "libavutil/mem.h"

#include "libavfilter/sharpfin/core/dolby.h"
#include "tests/harness/random.h"
#include "tests/streams/streams.h"

#define PQ     "format=p010:size=8x4:pattern=ramp:range=tv:matrix=bt2020nc:transfer=smpte2084"
#define FILTER "sharpfin_cuda=format=nv12"

static void assert_gives(Graph *graph, const AVFrame *input, const AVFrame *expected)
{
    AVFrame *output;

    assert_ok(graph_filter(graph, input, &output));
    assert_ok(frames_equal(output, expected) ? 0 : AVERROR_INVALIDDATA);
    av_frame_free(&output);
}

static AVFrame *mapped_from(int peak)
{
    AVFrame *tagged = frame_generate(PQ ":max_cll=%d", peak), *output = filter_alone(FILTER, tagged);

    av_frame_free(&tagged);
    return output;
}

/* One stream, and the peak that each frame is mapped from. */
static const struct {
    const char *metadata;
    int peak;
} frames[] = {
    { "seed=1", 1000 },
    { "max_cll=600:mastering=4000", 600 },
    { "seed=1", 600 },
    { "max_cll=0", 4000 },
    { "seed=1", 4000 },
    { "max_cll=65535:mastering=0.1", 1000 },
    { "max_cll=120", 203 },
    { "max_cll=2000:mastering=10000000", 2000 },
    { "dolby=residual:scene_max=2100", 2000 },
    { "transfer=bt709", 0 },
    { "seed=1", 1000 },
};

START_TEST(static_metadata_holds_until_it_comes_again)
{
    AVFrame *first = frame_generate(PQ);
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, FILTER, first));
    for (int i = 0; i < FF_ARRAY_ELEMS(frames); i++) {
        AVFrame *input = frame_generate(PQ ":%s", frames[i].metadata);
        AVFrame *expected = frames[i].peak ? mapped_from(frames[i].peak)
                                           : filter_alone(FILTER ":out_color_matrix=bt709", input);

        test_describe("frame %d, %s", i, frames[i].metadata);
        assert_gives(&graph, input, expected);
        av_frame_free(&input);
        av_frame_free(&expected);
    }
    graph_close(&graph);
    av_frame_free(&first);
}
END_TEST

START_TEST(metadata_on_the_link_is_used_and_removed)
{
    AVFrame *tagged = frame_generate(PQ ":max_cll=600"), *plain = frame_generate(PQ),
            *expected = mapped_from(600);
    AVBufferSrcParameters *parameters = av_buffersrc_parameters_alloc();
    AVFrame *output = av_frame_alloc();
    Graph graph = { .graph = avfilter_graph_alloc() };

    assert_ok(avfilter_graph_parse_ptr(
        graph.graph,
        "buffer=video_size=8x4:pix_fmt=p010le:time_base=1/25:colorspace=bt2020nc:range=tv," FILTER
        ",buffersink",
        NULL, NULL, NULL));
    graph.source = graph.graph->filters[0];
    graph.sinks[0] = graph.graph->filters[2];
    parameters->side_data = tagged->side_data;
    parameters->nb_side_data = tagged->nb_side_data;
    assert_ok(av_buffersrc_parameters_set(graph.source, parameters));
    assert_ok(avfilter_graph_config(graph.graph, NULL));
    ck_assert_int_eq(graph.source->outputs[0]->nb_side_data, 1);
    ck_assert_int_eq(graph.sinks[0]->inputs[0]->nb_side_data, 0);
    assert_ok(graph_filter_on_device(&graph, plain, output));
    ck_assert(frames_equal(output, expected));
    graph_close(&graph);
    av_free(parameters);
    av_frame_free(&tagged);
    av_frame_free(&plain);
    av_frame_free(&output);
    av_frame_free(&expected);
}
END_TEST

#define NB_FAULTS 20

/** Puts one field of valid metadata out of its bounds. */
static void plant_fault(AVFrameSideData *side_data, int fault, AVLFG *random)
{
    AVDOVIMetadata *m = (AVDOVIMetadata *)side_data->data;
    AVDOVIRpuDataHeader *header = av_dovi_get_header(m);
    AVDOVIColorMetadata *color = av_dovi_get_color(m);
    AVDOVIReshapingCurve *luma = av_dovi_get_mapping(m)->curves,
                         *chroma = luma + random_between(random, 1, 2);
    size_t *offsets[] = { &m->header_offset, &m->mapping_offset, &m->color_offset, &m->ext_block_offset };
    const int piece = random_between(random, 0, luma->num_pivots - 2), low = random_between(random, 0, 1);

    // clang-format off
    switch (fault) {
    case 0:  side_data->size = random_between(random, 0, (int)m->ext_block_offset); break;
    case 1:  *random_choice(random, offsets) = low ? side_data->size - 8 : SIZE_MAX - 7; break;
    case 2:  *random_choice(random, offsets) += 1; break;
    case 3:  m->num_ext_blocks = low ? -1 : random_between(random, 33, 1 << 30); break;
    case 4:  m->ext_block_size = low ? 0 : SIZE_MAX / 2 + 1; break;
    case 5:  header->bl_bit_depth = low ? random_between(random, 0, 7) : random_between(random, 17, 255); break;
    case 6:  header->coef_log2_denom = random_between(random, 33, 255); break;
    case 7:  chroma->num_pivots = low ? random_between(random, 0, 1) : random_between(random, 10, 255); break;
    case 8:  luma->pivots[piece] = luma->pivots[piece + 1] + 1; break;
    case 9:  chroma->pivots[1] = low ? 0 : random_between(random, 1024, 65535); break;
    case 10: luma->mapping_idc[piece] = low ? -1 : 2; break;
    case 11: luma->poly_order[piece] = low ? 0 : random_between(random, 3, 255); break;
    case 12: chroma->mmr_order[0] = low ? 0 : random_between(random, 4, 255); break;
    case 13: luma->poly_coef[piece][1] = low ? INT64_MIN : INT64_MAX; break;
    case 14: chroma->mmr_coef[0][0][random_between(random, 0, 6)] = INT64_MAX; break;
    case 15: chroma->mmr_constant[0] = INT64_MIN; break;
    case 16: color->ycc_to_rgb_matrix[random_between(random, 0, 8)].den = -low; break;
    case 17: color->rgb_to_lms_matrix[random_between(random, 0, 8)].num = INT_MAX; break;
    case 18: color->ycc_to_rgb_offset[random_between(random, 0, 2)].den = 0; break;
    default: memcpy(color->ycc_to_rgb_matrix, color->ycc_to_rgb_matrix + 3, 3 * sizeof(AVRational));
    }
    // clang-format on
}

START_TEST(a_malformed_rpu_gives_the_base_layer_and_one_line)
{
    AVFrame *plain = frame_generate(PQ), *expected = filter_alone(FILTER, plain);
    Graph graph = { 0 };
    AVLFG random;

    assert_ok(graph_open(&graph, FILTER, plain));
    for (int seed = 0; seed < 4 * NB_FAULTS * test_effort(); seed++) {
        AVFrame *input = frame_generate(PQ ":dolby=mmr:scene_max=2500:seed=%d", seed);
        AVFrameSideData *side_data = av_frame_get_side_data(input, AV_FRAME_DATA_DOVI_METADATA);

        test_describe("seed %d, fault %d", seed, seed % NB_FAULTS);
        av_lfg_init(&random, seed);
        ck_assert_ptr_null(ff_sharpfin_dolby_fault(side_data));
        plant_fault(side_data, seed % NB_FAULTS, &random);
        side_data->buf->size = side_data->size;
        assert_gives(&graph, input, expected);
        av_frame_free(&input);
    }
    ck_assert_int_eq(log_count(AV_LOG_WARNING, "malformed"), 1);
    graph_close(&graph);
    av_frame_free(&plain);
    av_frame_free(&expected);
}
END_TEST

/* Much of this passes the checks. The emulator, or a sanitizer, stops at any access out of bounds. */
START_TEST(an_rpu_with_random_bytes_gives_a_frame)
{
    AVFrame *plain = frame_generate(PQ), *output;
    Graph graph = { 0 };
    int nb_valid = 0, nb_seeds = 12 * test_effort();
    AVLFG random;

    assert_ok(graph_open(&graph, FILTER, plain));
    for (int seed = 0; seed < nb_seeds; seed++) {
        AVFrame *input =
            frame_generate(PQ ":dolby=%s:scene_max=2500:seed=%d", seed % 2 ? "mmr" : "ipt", seed);
        AVFrameSideData *side_data = av_frame_get_side_data(input, AV_FRAME_DATA_DOVI_METADATA);
        const int used = (int)(((AVDOVIMetadata *)side_data->data)->ext_block_offset + sizeof(AVDOVIDmData));

        test_describe("seed %d", seed);
        av_lfg_init(&random, seed);
        for (int i = 0; i < 4 << seed % 6; i++)
            side_data->data[random_between(&random, 0, used - 1)] = av_lfg_get(&random);
        nb_valid += !ff_sharpfin_dolby_fault(side_data);
        assert_ok(graph_filter(&graph, input, &output));
        av_frame_free(&input);
        av_frame_free(&output);
    }
    ck_assert(nb_valid > 0 && nb_valid < nb_seeds);
    graph_close(&graph);
    av_frame_free(&plain);
}
END_TEST

START_TEST(absurd_scene_metadata_is_ignored)
{
    AVFrame *input = frame_generate(PQ ":dolby=identity:scene_max=%d", _i ? 65535 : 0);
    AVFrame *without = frame_generate(PQ ":dolby=identity"), *expected = filter_alone(FILTER, without);
    Graph graph = { 0 };

    assert_ok(graph_open(&graph, FILTER, input));
    assert_gives(&graph, input, expected);
    graph_close(&graph);
    av_frame_free(&input);
    av_frame_free(&without);
    av_frame_free(&expected);
}
END_TEST

void add_hdr_tests(Suite *suite)
{
    TCase *tests = suite_add_case(suite, "hdr");

    tcase_add_test(tests, static_metadata_holds_until_it_comes_again);
    tcase_add_test(tests, metadata_on_the_link_is_used_and_removed);
    tcase_add_test(tests, a_malformed_rpu_gives_the_base_layer_and_one_line);
    tcase_add_test(tests, an_rpu_with_random_bytes_gives_a_frame);
    tcase_add_loop_test(tests, absurd_scene_metadata_is_ignored, 0, 2);
}
