/*
 * One filter under test, with frames rotating through more memory than the L2 holds.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "bench/npp.h"
#include "bench/stopwatch.h"
#include "tests/harness/graph.h"

/** In place of a filter: a device copy of as many bytes as the picture has. */
#define TRIAL_COPY "copy"
/** In place of a filter, and followed by W:H: NPP's resize. */
#define TRIAL_NPP "npp="
/** Followed by FORMAT,FILTER: gives FILTER a logo of that pixel format as its second input. */
#define TRIAL_LOGO      "logo="
#define TRIAL_LOGO_SIZE "200x100"

/** For one input frame: interl=field returns two. */
#define TRIAL_MAX_OUTPUTS 2

typedef struct Trial {
    Stopwatch *watch;
    Graph graph;
    int input_bytes, output_bytes; ///< of one input and all of its outputs, without padding
    size_t device_memory;          ///< taken from the driver up to the first output, input included

    int logo_bytes; ///< of the logo and the video under it, read and written; 0 without a logo
    int64_t next_pts;
    int copies;
    Npp npp;
    AVBufferRef *npp_pool; ///< of the outputs, if NPP makes them
    AVFrame **inputs, *(*outputs)[TRIAL_MAX_OUTPUTS];
    int nb_frames, next;
    int outputs_per_input; ///< 0 until the first frame has been filtered
} Trial;

/** Filters the host frame once and downloads its first output. Call trial_close() whatever happens. */
int trial_open(Trial *trial, Stopwatch *watch, const Card *card, const char *filter, const AVFrame *host,
               AVFrame **result);
void trial_close(Trial *trial);

/** Filters the next frame, without waiting for the device. */
int trial_filter_frame(Trial *trial);

int trial_time(Trial *trial, const Card *card, int batches, Timing *timing);

#endif /* BENCH_TRIAL_H */
