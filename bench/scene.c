/*
 * The picture that is timed, and how far two results are apart.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>

#include "libavutil/common.h"
#include "libavutil/lfg.h"
#include "libavutil/mem.h"
#include "libavutil/pixdesc.h"

#include "bench/scene.h"

/* In 16-bit codes. The noise keeps the card drawing real power, yet is faint enough that two sound
 * scalers with unlike kernels agree, while a misplaced or unwritten part of the waves stands out. */
#define NOISE_RANGE 4096
#define WAVE_HEIGHT 20000
#define DARKEST     8192
#define MAX_PSNR    99.0
/* Prime, so that every row of every tile shape is compared somewhere. */
#define COMPARED_ROW_STEP 7

static int component_size(int size, int log2_chroma, int component)
{
    return component == 1 || component == 2 ? AV_CEIL_RSHIFT(size, log2_chroma) : size;
}

static int wave(int position, int wavelength)
{
    return (int)(WAVE_HEIGHT * (0.5 + 0.5 * sin(2 * M_PI * position / wavelength)));
}

int scene_draw(AVFrame *frame)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(frame->format);
    uint16_t *row = av_malloc_array(frame->width, 2 * sizeof(*row));
    uint16_t *across;
    AVLFG noise;

    if (!row)
        return AVERROR(ENOMEM);
    across = row + frame->width;
    av_lfg_init(&noise, 1);
    /* av_write_image_line() only sets bits. */
    memset(frame->buf[0]->data, 0, frame->buf[0]->size);

    for (int c = 0; c < desc->nb_components; c++) {
        const int w = component_size(frame->width, desc->log2_chroma_w, c);
        const int h = component_size(frame->height, desc->log2_chroma_h, c);
        const int shift = 16 - desc->comp[c].depth;

        for (int x = 0; x < w; x++)
            across[x] = wave(x, 500 + 100 * c);
        for (int y = 0; y < h; y++) {
            const int base = DARKEST + wave(y, 700 - 100 * c);

            for (int x = 0; x < w; x++)
                row[x] = (base + across[x] + av_lfg_get(&noise) % NOISE_RANGE) >> shift;
            av_write_image_line(row, frame->data, frame->linesize, desc, 0, y, c, w);
        }
    }
    av_free(row);
    return 0;
}

int scene_psnr(const AVFrame *a, const AVFrame *b, double *psnr)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(a->format);
    uint16_t *row_a, *row_b;

    *psnr = 0;
    if (a->width != b->width || a->height != b->height || a->format != b->format)
        return 0;
    row_a = av_malloc_array(a->width, 2 * sizeof(*row_a));
    if (!row_a)
        return AVERROR(ENOMEM);
    row_b = row_a + a->width;

    *psnr = MAX_PSNR;
    for (int c = 0; c < desc->nb_components; c++) {
        const int w = component_size(a->width, desc->log2_chroma_w, c);
        const int h = component_size(a->height, desc->log2_chroma_h, c);
        const double peak = (1 << desc->comp[c].depth) - 1;
        int64_t squares = 0, samples = 0;

        for (int y = 0; y < h; y += COMPARED_ROW_STEP) {
            av_read_image_line(row_a, (const uint8_t **)a->data, a->linesize, desc, 0, y, c, w, 0);
            av_read_image_line(row_b, (const uint8_t **)b->data, b->linesize, desc, 0, y, c, w, 0);
            for (int x = 0; x < w; x++)
                squares += (int64_t)(row_a[x] - row_b[x]) * (row_a[x] - row_b[x]);
            samples += w;
        }
        if (squares)
            *psnr = fmin(*psnr, 10 * log10(peak * peak * (double)samples / (double)squares));
    }
    av_free(row_a);
    return 0;
}
