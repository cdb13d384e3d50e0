/*
 * Prints the device time and host time per frame of CUDA filters, through the libavfilter API.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/parseutils.h"
#include "libavutil/pixdesc.h"

#include "bench/fingerprint.h"
#include "bench/scene.h"
#include "bench/trial.h"
#include "tests/harness/picture.h"

#define MAX_WORDS 64
#define BLANKS    " \t\r\n"

static const char usage[] =
    "usage: frame_time [-jnv] [-b BATCHES] [SIZE FORMAT FILTER...]\n"
    "Times each FILTER on frames of that size and pixel format, and compares its output with the first\n"
    "one's. With no job, reads one a line from standard input.\n"
    "FILTER may also be " TRIAL_COPY ", a device copy, or " TRIAL_NPP "W:H, NPP's Lanczos.\n"
    "With the prefix '" TRIAL_LOGO "FORMAT,' an overlay filter gets writable frames and a logo of\n"
    "that format and " TRIAL_LOGO_SIZE " pixels, which it converts in one extra frame at the start.\n"
    "FORMAT may go on with the tags of tests/harness/picture.h, as in p010le:hdr=pq.\n"
    "  -b  batches to take the median of (9); 0 filters one frame and times nothing, for a profiler\n"
    "  -j  print a JSON object a line\n"
    "  -n  run no kernel: only the fingerprints that -j prints mean anything\n"
    "  -v  show the filters' verbose log\n"
    "example: frame_time 3840x2160 nv12 sharpfin_cuda=1920:1080 scale_cuda=1920:1080:lanczos\n";

typedef struct Bench {
    int batches, json, skip_launches;
    Stopwatch *watch;
    Card card;
    AVFrame *scene; ///< kept from job to job, as a large one is slow to draw
    int failures;
} Bench;

static void print_card(const Bench *bench)
{
    const Card *card = &bench->card;

    if (bench->json) {
        printf("{\"name\": \"%s\", \"cuda\": %d, \"capability\": %d, \"multiprocessors\": %d, "
               "\"shared_bytes\": %d, \"l2_bytes\": %d, \"copy_bytes_per_us\": %.1f, \"npp\": %s}\n",
               card->name, card->driver_version, 10 * card->major + card->minor, card->multiprocessors,
               card->multiprocessor_shared_bytes, card->l2_bytes, card->copy_bytes_per_us,
               npp_is_installed() ? "true" : "false");
        return;
    }
    printf("%s, copies %.0f GB/s; times in us, * = includes waits for the host\n", card->name,
           card->copy_bytes_per_us / 1000);
    printf("%10s  %6s %8s %8s %6s  %s\n", "device", "spread", "host", "floor", "PSNR", "job");
}

static void print_result(const Bench *bench, char **job, const char *filter, const Trial *trial,
                         const Timing *timing, double psnr, Fingerprint fingerprint)
{
    const double bytes =
        trial->logo_bytes ? trial->logo_bytes : (double)trial->input_bytes + trial->output_bytes;

    if (bench->json)
        printf("{\"device_us\": %.3f, \"host_us\": %.3f, \"spread\": %.4f, \"gapless\": %s, "
               "\"bytes\": %.0f, \"memory\": %zu, \"psnr\": %.1f, "
               "\"fingerprint\": \"%08" PRIx32 "\", \"loaded_bytes\": %" PRId64 ", \"launch_count\": %d}\n",
               timing->device_us, timing->host_us, timing->spread, timing->gapless ? "true" : "false", bytes,
               trial->device_memory, psnr, fingerprint.launches, fingerprint.loaded_bytes,
               fingerprint.launch_count);
    else
        printf("%10.2f%c %5.1f%% %8.2f %8.2f %6.1f  %s %s %s\n", timing->device_us,
               timing->gapless ? ' ' : '*', 100 * timing->spread, timing->host_us,
               bytes / bench->card.copy_bytes_per_us, psnr, job[0], job[1], filter);
}

static void print_failure(Bench *bench, const char *subject, int error)
{
    bench->failures++;
    fprintf(stderr, "%s failed: %s\n", subject, av_err2str(error));
    if (bench->json)
        puts("null");
}

static int set_tags(AVFrame *scene, const char *keys)
{
    AVFrame *model = frame_generate("size=2x2:format=%s%s", av_get_pix_fmt_name(scene->format), keys);
    int ret;

    av_frame_side_data_free(&scene->side_data, &scene->nb_side_data);
    ret = av_frame_copy_props(scene, model);
    av_frame_free(&model);
    return ret;
}

static int draw_scene(Bench *bench, const char *size, const char *description)
{
    const char *keys = description + strcspn(description, ":");
    AVFrame *scene = bench->scene;
    char format_name[32];
    int width, height, ret;

    av_strlcpy(format_name, description, FFMIN(keys - description + 1, sizeof(format_name)));
    const enum AVPixelFormat format = av_get_pix_fmt(format_name);

    if (av_parse_video_size(&width, &height, size) < 0 || format == AV_PIX_FMT_NONE) {
        fprintf(stderr, "'%s %s' is not a size and a pixel format, such as 1920x1080 nv12\n", size,
                format_name);
        return AVERROR(EINVAL);
    }
    if (scene->width == width && scene->height == height && scene->format == format)
        return set_tags(scene, keys);

    av_frame_unref(scene);
    scene->width = width;
    scene->height = height;
    scene->format = format;
    if ((ret = av_frame_get_buffer(scene, 0)) < 0 || (ret = scene_draw(scene)) < 0)
        av_frame_unref(scene);
    return ret < 0 ? ret : set_tags(scene, keys);
}

static int run_filter(Bench *bench, char **job, const char *filter, AVFrame **first_result)
{
    Timing timing = { .gapless = 1 };
    AVFrame *result = NULL;
    double psnr;
    Trial trial;
    int ret = draw_scene(bench, job[0], job[1]);

    if (ret < 0)
        return ret;
    fingerprint_begin();
    ret = trial_open(&trial, bench->watch, &bench->card, filter, bench->scene, &result);
    Fingerprint fingerprint = fingerprint_end();

    /* Only the first frame converts the logo, so the second has the launches that are timed. */
    if (ret >= 0 && trial.logo_bytes) {
        const int64_t loaded_bytes = fingerprint.loaded_bytes;

        fingerprint_begin();
        ret = trial_filter_frame(&trial);
        fingerprint = fingerprint_end();
        fingerprint.loaded_bytes += loaded_bytes;
    }
    if (ret >= 0)
        ret = scene_psnr(*first_result ? *first_result : result, result, &psnr);
    if (ret >= 0 && bench->batches && !bench->skip_launches)
        ret = trial_time(&trial, &bench->card, bench->batches, &timing);
    if (ret >= 0)
        print_result(bench, job, filter, &trial, &timing, psnr, fingerprint);

    if (!*first_result)
        FFSWAP(AVFrame *, *first_result, result);
    av_frame_free(&result);
    trial_close(&trial);
    return ret;
}

/* A filter that fails is reported and passed over. Only a lost device is an error. */
static int run_job(Bench *bench, char **job, int nb_words)
{
    AVFrame *first_result = NULL;
    int ret = 0;

    if (nb_words < 3)
        print_failure(bench, "A job without a size, a format and a filter", AVERROR(EINVAL));
    for (int i = 2; i < nb_words && ret >= 0; i++) {
        ret = run_filter(bench, job, job[i], &first_result);
        if (ret < 0)
            print_failure(bench, job[i], ret);
        ret = stopwatch_wait(bench->watch);
    }
    av_frame_free(&first_result);
    return ret;
}

/* Words are quoted and escaped as in FFmpeg's options. */
static int run_line(Bench *bench, const char *line)
{
    char *words[MAX_WORDS];
    int nb_words = 0, ret = 0;

    while (ret >= 0 && *(line += strspn(line, BLANKS)) && *line != '#') {
        if (nb_words == MAX_WORDS)
            ret = AVERROR(E2BIG);
        else if (!(words[nb_words++] = av_get_token(&line, BLANKS)))
            ret = AVERROR(ENOMEM);
    }
    if (ret >= 0 && nb_words)
        ret = run_job(bench, words, nb_words);
    while (nb_words)
        av_free(words[--nb_words]);
    return ret;
}

static int run_standard_input(Bench *bench)
{
    char *line = NULL;
    size_t capacity = 0;
    int ret = 0;

    while (ret >= 0 && getline(&line, &capacity, stdin) >= 0)
        ret = run_line(bench, line);
    free(line);
    return ret;
}

static int parse_options(Bench *bench, int argc, char **argv)
{
    char *end;
    long batches;
    int option;

    av_log_set_level(AV_LOG_WARNING);
    while ((option = getopt(argc, argv, "b:jnv")) != -1) {
        switch (option) {
        case 'b':
            batches = strtol(optarg, &end, 10);
            if (end == optarg || *end || batches < 0 || batches > STOPWATCH_MAX_BATCHES) {
                fprintf(stderr, "-b takes 0 to %d\n", STOPWATCH_MAX_BATCHES);
                return AVERROR(EINVAL);
            }
            bench->batches = (int)batches;
            break;
        case 'j':
            bench->json = 1;
            break;
        case 'n':
            bench->skip_launches = 1;
            break;
        case 'v':
            av_log_set_level(AV_LOG_VERBOSE);
            break;
        default:
            return AVERROR(EINVAL);
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    Bench bench = { .batches = 9 };
    int ret;

    if (parse_options(&bench, argc, argv) < 0) {
        fputs(usage, stderr);
        return 2;
    }
    /* So that a crash loses no earlier result. */
    setvbuf(stdout, NULL, _IOLBF, 0);

    fingerprint_attach(shared_device(), bench.skip_launches);
    bench.scene = av_frame_alloc();
    ret = bench.scene ? stopwatch_open(&bench.watch, shared_device(), &bench.card) : AVERROR(ENOMEM);
    if (ret >= 0) {
        print_card(&bench);
        ret = optind < argc ? run_job(&bench, argv + optind, argc - optind) : run_standard_input(&bench);
    }
    if (ret < 0)
        fprintf(stderr, "Stopped: %s\n", av_err2str(ret));

    av_frame_free(&bench.scene);
    stopwatch_free(&bench.watch);
    fingerprint_detach();
    shared_device_close();
    return ret < 0 || bench.failures;
}
