/*
 * Logs what was decided for a frame, and why.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#ifndef AVFILTER_SHARPFIN_FILTER_DECISIONS_H
#define AVFILTER_SHARPFIN_FILTER_DECISIONS_H

#include "libavfilter/sharpfin/filter/context.h"

/** One line at info level. */
void ff_sharpfin_log_decisions(AVFilterContext *ctx, const SharpfinWork *work);

#endif /* AVFILTER_SHARPFIN_FILTER_DECISIONS_H */
