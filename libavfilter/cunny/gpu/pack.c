/*
 * Lays a model's weights out as the kernel's lanes hold them.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Words are stored as [warp][word][lane]. In the right operand of a product, lane 4 * column + quad holds
 * rows 2 * quad and the next, of each eight. In the result it holds columns 2 * quad and the next.
 */

#include "libavutil/common.h"
#include "libavutil/intfloat.h"

#include "libavfilter/cunny/gpu/pack.h"
#include "libavfilter/sharpfin/core/rounding.h"

/* Factors for the three taps of a row of weights. one_tap[1 + x] picks tap x, or none if x is -1 or 3. */
static const double one_tap[5][3] = { { 0 }, { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, { 0 } };
const double ff_cunny_winograd_factors[4][3] = {
    { 1, 0, 0 }, { 0.5, 0.5, 0.5 }, { 0.5, -0.5, 0.5 }, { 0, 0, 1 }
};

typedef struct Lane {
    uint32_t *next;
    int column, quad;
} Lane;

static void put_word(Lane *lane, uint32_t word)
{
    *lane->next = word;
    lane->next += 32;
}

/* As sharpfin_round_to_half(), but without its calls to libm, which dominate the loading of a large model. */
static uint32_t to_half(double value)
{
    const double magnitude = FFMIN(fabs(value), CUNNY_HALF_MAX);
    const uint64_t exponent = FFMAX(av_double2int(magnitude) >> 52, 1023 - 14);
    /* Adding this power of two leaves the rounded significand in the low bits. */
    const double rounder = av_int2double((exponent + 42) << 52);
    const uint32_t bits = ((exponent - (1023 - 14)) << 10) + (uint32_t)av_double2int(magnitude + rounder);

    return bits | (value < 0 && bits) << 15;
}

uint32_t ff_cunny_pack_halves(double low, double high)
{
    return to_half(low) | to_half(high) << 16;
}

static void put_halves(Lane *lane, double low, double high)
{
    put_word(lane, ff_cunny_pack_halves(low, high));
}

/* A lane holds two rows of a product's result, and both start from the bias. */
static void put_bias(Lane *lane, double low, double high)
{
    put_halves(lane, low, high);
    put_halves(lane, low, high);
}

/* The channel that a product's column computes. Products pair up to give each lane four adjacent channels. */
static int channel(int product, int nb_products, int column)
{
    if (product == nb_products - 1 && nb_products % 2)
        return 8 * product + column;
    return 16 * (product / 2) + 4 * (column / 2) + 2 * (product % 2) + column % 2;
}

/* For every input, the three weights in row y times the factors in mix, summed. */
static void put_inputs(Lane *lane, const CunnyLayer *layer, int octets, int output, int y,
                       const double mix[3])
{
    for (int input = 2 * lane->quad; input < 8 * octets; input += 8) {
        double pair[2] = { 0 };
        for (int i = 0; i < 6; i++)
            pair[i / 3] += mix[i % 3] * layer->weights[output][input + i / 3][y][i % 3];
        put_halves(lane, pair[0], pair[1]);
    }
}

/* What rounding to half precision loses. */
static double low_part(double value)
{
    double rounded = av_clipd(value, -CUNNY_HALF_MAX, CUNNY_HALF_MAX);

    sharpfin_round_to_half(&rounded);
    return value - rounded;
}

/*
 * In a plane's tile, three lanes of a quad hold a row of taps each, and the fourth has the bias and
 * Window::CENTRE's weight. In a guide's, each holds the same row of another input.
 */
static void put_window(Lane *lane, const CunnyLayer *layer, const CunnyShape *shape, int output, int tile,
                       int pixel, int is_low)
{
    const int guides = shape->inputs - shape->planes, is_guide = tile >= shape->planes;
    const int input = is_guide ? lane->quad : guides + tile, y = is_guide ? tile - shape->planes : lane->quad;
    double values[4] = { 0 };

    if (y < 3) {
        for (int x = 0; x < 3; x++)
            values[pixel + x] = layer->weights[output][input][y][x];
    } else {
        /* A chroma model has the weights of all its centres in its first tile. */
        const int nb_inputs = !guides ? 1 : tile ? 0 : shape->inputs;

        values[0] = tile ? 0 : layer->bias[output];
        for (int i = 0; i < 9 * nb_inputs; i++)
            values[1] += layer->weights[output][tile + i / 9][i / 3 % 3][i % 3];
    }
    for (int i = 0; i < 4 && is_low; i++)
        values[i] = low_part(values[i]);
    put_halves(lane, values[0], values[1]);
    put_halves(lane, values[2], values[3]);
}

/* Low parts are summed first, or rounding the larger sum would lose them. */
static void put_first(Lane *lane, const CunnyLayer *layer, const CunnyShape *shape)
{
    const int octets = shape->octets;

    for (int product = 0; product < octets; product++)
        for (int pixel = 0; pixel < 2; pixel++)
            for (int is_low = CUNNY_FIRST_PARTS(*shape) - 1; is_low >= 0; is_low--)
                for (int tile = 0; tile < CUNNY_FIRST_TILES(*shape); tile++)
                    put_window(lane, layer, shape, channel(product, octets, lane->column), tile, pixel,
                               is_low);
}

static void put_hidden(Lane *lane, const CunnyLayer *layer, const CunnyShape *shape, int first_output)
{
    for (int y = 0; y < 3; y++)
        for (int term = 0; term < (shape->single ? 3 : 4); term++)
            for (int product = 0; product < shape->share; product++)
                put_inputs(lane, layer, shape->octets,
                           first_output + channel(product, shape->share, lane->column), y,
                           shape->single ? one_tap[1 + term] : ff_cunny_winograd_factors[term]);
    for (int product = 0; product < shape->share; product++) {
        const float *bias = layer->bias + first_output + channel(product, shape->share, 2 * lane->quad);
        put_bias(lane, bias[0], bias[1]);
    }
}

/* The weight of source pixel tap (0 to 2) in output pixel half (0 or 1) of the middle one. */
static double interpolation(const CunnyModel *model, int axis, int half, int tap)
{
    const double at = half / 2.0 - (model->cosited[axis] ? 0 : 0.25);

    if (model->planes != CUNNY_CHROMA_PLANES)
        return tap == 1 ? 0.75 : tap == 2 * half ? 0.25 : 0;
    return tap == 1 ? 1 - at * at : tap == 0 || tap == 2 ? at * (at + tap - 1) / 2 : 0;
}

/* The weight of tap (x, y) in the middle pixel's difference from its neighbour on one side along an axis. */
static double difference(int axis, int side, int x, int y)
{
    const int along = axis ? y : x, across = axis ? x : y;

    return across == 1 ? CUNNY_GATE_GAIN * ((along == 2 * side) - (along == 1)) : 0;
}

/* Column 4 * dy + 2 * pixel + dx is output (dx, dy) of the first or second source pixel of a pair. */
static void put_last(Lane *lane, const CunnyModel *model, int octets, int plane)
{
    const CunnyLayer *layer = &model->layers[model->nb_layers - 1];
    const int dy = lane->column / 4, pixel = lane->column / 2 % 2, dx = lane->column % 2;
    const float *bias = &layer->bias[4 * plane + lane->quad / 2 * 2];
    const double vertical = interpolation(model, 1, dy, lane->quad);

    for (int tap = 0; tap < 12; tap++)
        put_inputs(lane, layer, octets, 4 * plane + 2 * dy + dx, tap / 4, one_tap[1 + tap % 4 - pixel]);
    for (int x = -pixel; x < 4 - pixel; x += 2)
        put_halves(lane, vertical * interpolation(model, 0, dx, x),
                   vertical * interpolation(model, 0, dx, x + 1));
    put_bias(lane, bias[0], bias[1]);
    for (int axis = 0; axis < 2 && model->planes == CUNNY_CHROMA_PLANES; axis++)
        for (int x = -pixel; x < 4 - pixel; x += 2)
            put_halves(lane, difference(axis, dx, x, lane->quad), difference(axis, dx, x + 1, lane->quad));
}

/* Without tensor cores weights are floats, in the groups that CUNNY_GROUP_BYTES describes. */
static uint32_t *put_group(uint32_t *words, const CunnyLayer *layer, int first_output, int nb_inputs)
{
    for (int i = 0; i < 4; i++)
        *words++ = av_float2int(layer->bias[first_output + i]);
    for (int i = 0; i < 36 * nb_inputs; i++)
        *words++ = av_float2int(layer->weights[first_output + i % 4][i / 36][i / 12 % 3][i / 4 % 3]);
    return words;
}

static void pack_floats(uint32_t *words, const CunnyModel *model, const CunnyShape *shape)
{
    const CunnyLayer *last = &model->layers[model->nb_layers - 1];
    const int channels = 8 * shape->octets;

    for (const CunnyLayer *layer = model->layers; layer < last; layer++)
        for (int output = 0; output < channels; output += 4)
            words = put_group(words, layer, output, layer == model->layers ? shape->inputs : channels);
    for (int plane = 0; plane < model->planes; plane++)
        words = put_group(words, last, 4 * plane, channels);
    for (int i = 0; i < 36; i++)
        *words++ = av_float2int(
            (float)(interpolation(model, 1, i / 2 % 2, i / 12) * interpolation(model, 0, i % 2, i / 4 % 3)));
}

size_t ff_cunny_packed_offset(const CunnyModel *model, const SharpfinCard *card, int layer)
{
    const CunnyShape *shape = ff_cunny_shape(model);
    const int nb_hidden = av_clip(layer - 1, 0, model->nb_layers - 2);
    const int has_first = layer > 0, has_last = layer == model->nb_layers;

    if (!sharpfin_has_tensor_cores(card))
        return has_first * 2 * shape->octets * CUNNY_GROUP_BYTES(shape->inputs) +
               (nb_hidden * 2 * shape->octets + has_last * shape->planes) *
                   CUNNY_GROUP_BYTES(8 * shape->octets) +
               has_last * CUNNY_TAPS_BYTES;
    return sizeof(uint32_t) * 32 *
           (has_first * CUNNY_FIRST_WORDS(*shape) +
            nb_hidden * shape->octets / shape->share * CUNNY_HIDDEN_WORDS(*shape) +
            has_last * shape->planes * CUNNY_LAST_WORDS(*shape));
}

void ff_cunny_pack(uint32_t *words, const CunnyModel *model, const SharpfinCard *card)
{
    const CunnyShape *shape = ff_cunny_shape(model);
    const CunnyLayer *last = &model->layers[model->nb_layers - 1];

    if (!sharpfin_has_tensor_cores(card)) {
        pack_floats(words, model, shape);
        return;
    }
    for (int i = 0; i < 32; i++) {
        Lane lane = { words + i, i / 4, i % 4 };

        put_first(&lane, model->layers, shape);
        for (const CunnyLayer *layer = model->layers + 1; layer < last; layer++)
            for (int output = 0; output < 8 * shape->octets; output += 8 * shape->share)
                put_hidden(&lane, layer, shape, output);
        for (int plane = 0; plane < model->planes; plane++)
            put_last(&lane, model, shape->octets, plane);
    }
}
