/*
 * Chooses the output's format and color from the input's, the options and what the output link accepts.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_RESOLVE_H
#define AVFILTER_SHARPFIN_FILTER_RESOLVE_H

#include "libavutil/dovi_meta.h"

#include "libavfilter/sharpfin/filter/formats.h"
#include "libavfilter/sharpfin/filter/options.h"

typedef struct SharpfinTags {
    enum AVColorRange range;
    enum AVColorSpace matrix;
} SharpfinTags;

/** The input's properties that the output depends on. */
typedef struct SharpfinSource {
    enum AVPixelFormat format; ///< of the samples, before any repacking
    bool is_cuda;
    bool is_uploaded;                   ///< the CUDA frames were software frames until one of these filters
    enum AVPixelFormat uploaded_format; ///< of those software frames
    int w, h;                           ///< 0 during negotiation
    SharpfinTags tags;
    enum AVColorSpace implied_matrix; ///< the input link's alternative to no matrix, or unspecified
    bool is_hdr;                      ///< and tonemap is not off
    bool needs_reshaping;             ///< Dolby Vision whose base layer is not viewable, as in profile 5
    const AVDOVIMetadata *dolby;      ///< NULL unless it is valid and applies
} SharpfinSource;

/** What is downstream of the output link. */
typedef struct SharpfinDemand {
    SharpfinSet link_formats;                                ///< that the link itself can carry
    SharpfinSet formats, ranges, matrices, chroma_locations; ///< that no later filter has to convert
    bool is_joined;    ///< the frames are combined with others, so they must have the link's tags
    bool is_processed; ///< a later filter may resize or convert them
    bool is_filtered;  ///< such a filter is not a plain converter, and so may use its link's tags
    bool reaches_sink; ///< they leave the graph in the link's format
    int w, h;          ///< of the output; 0 during negotiation
} SharpfinDemand;

typedef struct SharpfinOutputSpec {
    bool is_cuda;
    enum AVPixelFormat format; ///< of the samples, after any repacking
    SharpfinTags link_tags;    ///< the matrix is unspecified if nothing determines it yet
    SharpfinTags coding;       ///< of the samples; never unspecified once the sizes are known
    SharpfinTags frame_tags;   ///< unspecified where the input's are and players assume the coding
    enum AVChromaLocation chroma_location; ///< unspecified to keep the input's
    bool is_jpeg;
} SharpfinOutputSpec;

SharpfinOutputSpec ff_sharpfin_resolve_output(const SharpfinOptions *options, const SharpfinSource *source,
                                              const SharpfinDemand *demand);

enum SharpfinToneCurve ff_sharpfin_choose_curve(const SharpfinOptions *options, const SharpfinSource *source,
                                                enum AVPixelFormat out_format, enum AVColorSpace out_matrix);

/** The matrix of the source's samples: its tag, or else the one that players assume. */
enum AVColorSpace ff_sharpfin_get_source_matrix(const SharpfinSource *source);

#endif /* AVFILTER_SHARPFIN_FILTER_RESOLVE_H */
