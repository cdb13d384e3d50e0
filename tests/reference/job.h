/*
 * Settles what a filter is to do with a frame: rectangles, fields, tags and tones.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef TESTS_REFERENCE_JOB_H
#define TESTS_REFERENCE_JOB_H

#include "tests/reference/dolby.h"
#include "tests/reference/tone.h"

typedef struct Rectangle {
    int x, y, w, h;
} Rectangle;

typedef struct Job {
    ResizeOptions options;
    enum AVColorSpace input_matrix;
    int transpose, hflip, vflip; ///< in this order
    Rectangle crop;              ///< what is read, in the frame as stored
    Rectangle inside;            ///< what is written, within the bars
    int passes;                  ///< through the network
    int deinterlaces;
    Picture output; ///< the whole frame's format, size and tags, with no planes

    int weighs, flattens; ///< colour by alpha; alpha over the background
    int is_linear;        ///< resampling is in linear light
    int converts, maps_tones;
    const AVDOVIMetadata *dolby; ///< borrowed from the frame, if it is to be reshaped
    ToneMap tone_map;
} Job;

/** @param text as for reference_options() */
Job reference_job(const AVFrame *frame, const char *text, int is_cunny);

/** A picture with the job's output format and tags, of any size. */
Picture *job_alloc_output(const Job *job, int width, int height);

#endif /* TESTS_REFERENCE_JOB_H */
