/*
 * Reads a network out of an mpv shader or a Magpie effect.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each pass of a shader is a layer. Its arithmetic is in statements that assign to registers (r0, f0) and
 * taps (s0_1_2), which are read here. All other code goes to scaffold.c.
 */

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libavutil/attributes.h"
#include "libavutil/avstring.h"
#include "libavutil/common.h"
#include "libavutil/error.h"
#include "libavutil/log.h"
#include "libavutil/mem.h"

#include "libavfilter/cunny/reader.h"

#define DP4A_ONE 127.0

static av_printf_format(3, 4) int refuse_at(const CunnyReader *r, int line, const char *format, ...)
{
    char cause[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    av_log(
        r->log_ctx, AV_LOG_ERROR,
        "Model '%s', line %d: %s. Use a whole, unedited CuNNy shader, or the ONNX file of another family.\n",
        r->name, line, cause);
    return AVERROR_INVALIDDATA;
}

static int refuse_statement(const CunnyReader *r, const char *cause)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it infers a null r from a null &r->member
    return refuse_at(r, r->scanner.line, "%s in '%.48s'", cause, r->scanner.text);
}

static int refuse_width(const CunnyReader *r)
{
    return refuse_statement(r, "more than the limit of " AV_STRINGIFY(CUNNY_MAX_CHANNELS) " channels");
}

static int check_half_range(const CunnyReader *r, const CunnyMatch *m)
{
    for (int i = 0; i < m->nb_values; i++)
        if (!(fabs(m->values[i]) <= CUNNY_HALF_MAX))
            return refuse_statement(r, "a number that is not finite in half precision");
    return 0;
}

static int group_index(const CunnyReader *r, const CunnyMatch *m)
{
    return r->pass.first_group + m->reg;
}

static CunnyGroup *group_of(CunnyReader *r, const CunnyMatch *m)
{
    return &r->pass.groups[group_index(r, m)];
}

/* The first three indices of a match name a tap: slot, y, x. */
static int *tap_source(CunnyReader *r, const CunnyMatch *m)
{
    const int *tap = m->indices;

    return tap[0] < CUNNY_MAX_GROUPS && tap[1] < 3 && tap[2] < 3
               ? &r->pass.sources[tap[0]][3 * tap[1] + tap[2]]
               : NULL;
}

static int load_tap(CunnyReader *r, const CunnyMatch *m, double y, double x)
{
    int *source = tap_source(r, m);

    if (!source || y != m->indices[1] || x != m->indices[2])
        return refuse_statement(r, "a tap at the wrong index of the 3x3 window");
    if (m->indices[3] >= CUNNY_MAX_GROUPS)
        return refuse_width(r);
    *source = 1 + m->indices[3];
    return 0;
}

static int read_glsl_load(CunnyReader *r, const CunnyMatch *m)
{
    return load_tap(r, m, m->indices[4], m->indices[5]);
}

static int read_hlsl_load(CunnyReader *r, const CunnyMatch *m)
{
    if (m->nb_values != 2)
        return refuse_statement(r, "a wrong count of numbers");
    return load_tap(r, m, m->values[1] + 1, m->values[0] + 1);
}

/* Takes a match whose values are indexed input * 4 + output. */
static int add_weights(CunnyReader *r, const CunnyMatch *m, int is_dp4a)
{
    const int *source = tap_source(r, m);
    const int size = m->nb_values / 4, y = m->indices[1], x = m->indices[2];
    const unsigned state = is_dp4a ? CUNNY_SUMMING_INTEGERS : CUNNY_SUMMING_FLOATS;
    CunnyGroup *group = group_of(r, m);
    int input, output = 4 * group_index(r, m);

    if (!source || !*source)
        return refuse_statement(r, "a tap that was never loaded");
    input = *source - 1;
    if (!size || m->nb_values % 4 || (r->pass.group_size && r->pass.group_size != size))
        return refuse_statement(r, "a wrong count of numbers");
    if ((group->state != CUNNY_EMPTY && group->state != state) ||
        (r->pass.group_size && r->pass.is_dp4a != is_dp4a))
        return refuse_statement(r, "a statement out of order");
    if (group->taps[input] & 1 << (3 * y + x))
        return refuse_statement(r, "a tap given twice");

    group->taps[input] |= 1 << (3 * y + x);
    group->state = state;
    r->pass.group_size = size;
    r->pass.is_dp4a = is_dp4a;
    r->layer->inputs = FFMAX(r->layer->inputs, (input + 1) * size);
    r->layer->outputs = FFMAX(r->layer->outputs, output + 4);
    for (int i = 0; i < m->nb_values; i++)
        r->layer->weights[output + i % 4][input * size + i / 4][y][x] = (float)m->values[i];
    for (int i = 0; i < m->nb_values && r->model->nb_layers > 1; i++)
        r->model->largest_weight = fmaxf(r->model->largest_weight, fabsf((float)m->values[i]));
    return check_half_range(r, m);
}

static int read_product(CunnyReader *r, const CunnyMatch *m)
{
    return add_weights(r, m, 0);
}

/* A word for each output holds a signed byte for each input, low first. */
static int read_dp4a_product(CunnyReader *r, const CunnyMatch *m)
{
    CunnyMatch bytes = *m;

    if (m->nb_values != 4)
        return refuse_statement(r, "a wrong count of numbers");
    bytes.nb_values = 16;
    for (int i = 0; i < 16; i++) {
        double word = m->values[i % 4];
        if (!(word >= 0 && word <= UINT32_MAX) || word != floor(word))
            return refuse_statement(r, "a weight that is not a 32-bit word");
        bytes.values[i] = (int8_t)((uint32_t)word >> i / 4 * 8) / DP4A_ONE;
    }
    return add_weights(r, &bytes, 1);
}

static int read_dp4a_scale(CunnyReader *r, const CunnyMatch *m)
{
    if (group_of(r, m)->state != CUNNY_SUMMING_INTEGERS)
        return refuse_statement(r, "a statement out of order");
    if (m->nb_values != 1 || !(fabs(m->values[0] * DP4A_ONE * DP4A_ONE - 1) < 1e-6))
        return refuse_statement(r, "a dp4a scale other than 1/127^2");
    group_of(r, m)->state = CUNNY_SCALED;
    return 0;
}

static int read_bias(CunnyReader *r, const CunnyMatch *m)
{
    const CunnyGroup *group = group_of(r, m);
    int ret = check_half_range(r, m);

    if (ret < 0)
        return ret;
    if (m->nb_values != 1 && m->nb_values != 4)
        return refuse_statement(r, "a wrong count of numbers");
    if (group->state == CUNNY_SUMMING_INTEGERS || group->state == CUNNY_ACTIVATED)
        return refuse_statement(r, "a statement out of order");
    for (int i = 0; i < 4; i++)
        r->layer->bias[4 * group_index(r, m) + i] += (float)m->values[i % m->nb_values];
    return 0;
}

static int read_initialiser(CunnyReader *r, const CunnyMatch *m)
{
    if (m->reg == 0)
        r->pass.first_group = r->layer->outputs / 4;
    if (group_index(r, m) >= CUNNY_MAX_GROUPS)
        return refuse_width(r);
    if (group_of(r, m)->state != CUNNY_EMPTY)
        return refuse_statement(r, "a statement out of order");
    for (int i = 0; i < 4; i++)
        r->layer->bias[4 * group_index(r, m) + i] = 0;
    return read_bias(r, m);
}

static int activate(CunnyReader *r, const CunnyMatch *m, CunnyActivation activation, int nb_limits)
{
    CunnyGroup *group = group_of(r, m);

    if (m->nb_values != nb_limits || (nb_limits > 0 && m->values[0] != 0) ||
        (nb_limits > 1 && m->values[1] != 1))
        return refuse_statement(r, "limits other than 0 and 1");
    if (group->state != CUNNY_SUMMING_FLOATS && group->state != CUNNY_SCALED)
        return refuse_statement(r, "a statement out of order");
    group->state = CUNNY_ACTIVATED;
    group->activation = activation;
    return 0;
}

static int read_tanh(CunnyReader *r, const CunnyMatch *m)
{
    return activate(r, m, CUNNY_TANH, 0);
}

static int read_max(CunnyReader *r, const CunnyMatch *m)
{
    return activate(r, m, CUNNY_RELU, 1);
}

static int read_clamp(CunnyReader *r, const CunnyMatch *m)
{
    return activate(r, m, CUNNY_SATURATE, 2);
}

static const struct {
    const char *pattern; /* see ff_cunny_match() */
    int (*read)(CunnyReader *r, const CunnyMatch *m);
} statements[] = {
    { "@+=$(%)*s#_#_#;", read_product },
    { "@+=mul(s#_#_#,$(%));", read_product },
    { "@=MulAdd(s#_#_#,$(%),@);", read_product },
    { "@=mad(s#_#_#,$(%),@);", read_product },
    { "@=D(@,s#_#_#,%);", read_dp4a_product },
    { "s#_#_#=G[#][xy.y+#][xy.x+#];", read_glsl_load },
    { "s#_#_#=L#(%);", read_hlsl_load },
    { "@=$(%);", read_initialiser },
    { "@+=$(%);", read_bias },
    { "@=$(@)*%;", read_dp4a_scale },
    { "@=max(@,$(%));", read_max },
    { "@=max(@,%);", read_max },
    { "@=clamp(@,$(%),$(%));", read_clamp },
    { "@=clamp(@,%);", read_clamp },
    { "@=tanh(@);", read_tanh },
    { "@=@;", NULL },
};

static int read_scaffold(CunnyReader *r)
{
    const char *cause = ff_cunny_scaffold_read(r);

    return cause ? refuse_statement(r, cause) : 0;
}

static int read_statement(CunnyReader *r)
{
    const char *text = r->scanner.text;
    CunnyMatch m;

    if (!r->scanner.left && !strchr(text, '}') && r->scanner.depth)
        return 0; /* finish_pass() says that the file is truncated */
    if (!r->layer || !strchr("rfs", text[0]) || !av_isdigit(text[1]))
        return read_scaffold(r);
    if (r->scanner.depth != 1 || r->in_conditional)
        return refuse_statement(r, "arithmetic inside a loop or condition, or outside the pass,");
    for (size_t i = 0; i < FF_ARRAY_ELEMS(statements); i++) {
        if (!ff_cunny_match(&m, text, statements[i].pattern))
            continue;
        if (group_index(r, &m) >= CUNNY_MAX_GROUPS)
            return refuse_width(r);
        if (m.reg >= 0 && r->pass.places.outputs[group_index(r, &m)] &&
            statements[i].read != read_initialiser)
            return refuse_statement(r, "a statement out of order");
        return statements[i].read ? statements[i].read(r, &m) : 0;
    }
    return refuse_statement(r, "arithmetic of an unknown form");
}

static int check_group(const CunnyReader *r, int index)
{
    const CunnyShaderPass *pass = &r->pass;
    const CunnyGroup *group = &pass->groups[index];
    const int number = r->model->nb_layers;

    for (int i = 0; i < r->layer->inputs / pass->group_size * 9; i++)
        if (!(group->taps[i / 9] & 1 << i % 9))
            return refuse_at(r, pass->line,
                             "pass %d is missing a tap: row %d, column %d, input group %d, output group %d",
                             number, i % 9 / 3, i % 3, i / 9, index);
    if (group->state == CUNNY_SUMMING_INTEGERS)
        return refuse_at(r, pass->line, "pass %d never scales its dp4a sums", number);
    if (group->activation != pass->groups[0].activation)
        return refuse_at(r, pass->line, "the outputs of pass %d differ in activation", number);
    return 0;
}

/* Checks that a pass fits the ones before it. */
static int check_chain(const CunnyReader *r)
{
    const CunnyShaderPass *pass = &r->pass;
    const CunnyLayer *layer = r->layer;
    const int number = r->model->nb_layers;
    const int reads_picture = r->is_chroma ? layer->inputs == 8 && !pass->is_dp4a
                                           : layer->inputs == pass->group_size && layer->inputs % 2;

    if (number == 1 && (pass->is_last || !reads_picture))
        return refuse_at(r, pass->line, "the first pass does not convert %s to features",
                         r->is_chroma ? "luma and chroma" : "luma or RGB");
    if (r->is_chroma && (layer->outputs > CUNNY_MAX_CHROMA_CHANNELS || number > CUNNY_MAX_CHROMA_LAYERS ||
                         pass->groups[0].activation == CUNNY_TANH))
        return refuse_at(r, pass->line, "a network of chroma may have %d layers of %d channels, and no tanh",
                         CUNNY_MAX_CHROMA_LAYERS, CUNNY_MAX_CHROMA_CHANNELS);
    if (number > 1 && !pass->follows_previous)
        return refuse_at(r, pass->line, "a pass is missing before this one");
    if (number > 1 && (layer->inputs != layer[-1].outputs || pass->group_size != 4))
        return refuse_at(r, pass->line, "pass %d takes %d channels but is given %d", number, layer->inputs,
                         layer[-1].outputs);
    if (pass->is_last && layer->outputs != 4 * r->model->planes)
        return refuse_at(r, pass->line, "the last pass has %d outputs, not %d", layer->outputs,
                         4 * r->model->planes);
    return 0;
}

static int finish_pass(CunnyReader *r)
{
    const CunnyShaderPass *pass = &r->pass;
    const CunnyActivation activation = pass->groups[0].activation;
    CunnyLayer *layer = r->layer;
    const char *cause;
    int ret;

    if (r->scanner.depth)
        return refuse_at(r, r->scanner.line, "pass %d is truncated", r->model->nb_layers);
    if (!layer->outputs)
        return refuse_at(r, pass->line,
                         "pass %d has no CuNNy weights, so is truncated or of another kind of shader",
                         r->model->nb_layers);
    for (int i = 0; i < layer->outputs / 4; i++)
        if ((ret = check_group(r, i)) < 0)
            return ret;
    if ((ret = check_chain(r)) < 0)
        return ret;

    if (pass->is_last == (activation == CUNNY_RELU || activation == CUNNY_SATURATE))
        return refuse_at(r, pass->line,
                         "every pass but the last must end in max or clamp, and the last in neither");
    layer->saturates = !pass->is_last && (activation == CUNNY_SATURATE || r->has_unorm_textures);
    /* A dp4a pass packs its input into bytes, which clamps it to 1. */
    if (pass->is_dp4a)
        layer[-1].saturates = 1;
    /* The two channels that fill out the group of U and V are always zero. */
    if (r->is_chroma)
        r->model->layers[0].inputs = CUNNY_CHROMA_INPUTS;
    r->model->planes = r->is_chroma ? CUNNY_CHROMA_PLANES : r->model->layers[0].inputs;
    if ((cause = ff_cunny_scaffold_finish(r)))
        return refuse_at(r, pass->line, "pass %d %s", r->model->nb_layers, cause);
    r->model->tanh_output = activation == CUNNY_TANH;
    return 0;
}

static int start_pass(CunnyReader *r)
{
    int ret;

    if (r->layer && (ret = finish_pass(r)) < 0)
        return ret;
    if (r->layer && r->pass.is_last)
        return refuse_at(r, r->scanner.line, "another pass follows the one that writes the picture");
    if (r->model->nb_layers == CUNNY_MAX_LAYERS)
        return refuse_at(r, r->scanner.line, "more than the limit of %d layers", CUNNY_MAX_LAYERS);

    r->previous = r->pass;
    r->pass = (CunnyShaderPass){ .line = r->scanner.line, .is_last = !r->is_magpie };
    r->layer = &r->model->layers[r->model->nb_layers++];
    r->layer->weights = av_calloc(CUNNY_MAX_CHANNELS, sizeof(*r->layer->weights));
    return r->layer->weights ? 0 : AVERROR(ENOMEM);
}

static int read_mpv_directive(CunnyReader *r, const char *text)
{
    if (av_strstart(text, "HOOK", &text)) {
        if (!r->hooked) {
            r->is_chroma = !strcmp(text, "CHROMA");
            r->hooked = r->is_chroma ? "CHROMA" : !strcmp(text, "MAIN") ? "MAIN" : "LUMA";
        }
        if (strcmp(text, r->hooked) != 0)
            return refuse_statement(r, "another kind of shader, which does not hook just LUMA or just MAIN,");
        return start_pass(r);
    }
    if (av_strstart(text, "BIND", &text)) {
        r->pass.follows_previous |= !strcmp(text, r->previous.saves);
    } else if (av_strstart(text, "SAVE", &text)) {
        if (r->hooked && !strcmp(text, r->hooked))
            return refuse_statement(r, "a pass that replaces the picture");
        av_strlcpy(r->pass.saves, text, CUNNY_NAME_SIZE);
        r->pass.is_last = 0;
    } else {
        return read_scaffold(r);
    }
    return 0;
}

static int read_magpie_directive(CunnyReader *r, const char *text)
{
    CunnyMatch m;

    if (ff_cunny_match(&m, text, "PASS#")) {
        int ret = start_pass(r);
        r->pass.follows_previous = m.indices[0] == r->model->nb_layers;
        return ret;
    }
    if (av_strstart(text, "FORMAT", NULL)) {
        int is_unorm = !!strstr(text, "_UNORM"), is_float = !!strstr(text, "_FLOAT");
        r->has_unorm_textures |= is_unorm;
        r->has_float_textures |= is_float;
        if (is_unorm == is_float || r->has_unorm_textures == r->has_float_textures)
            return refuse_statement(r, "textures that are neither all UNORM nor all FLOAT");
    }
    r->pass.is_last |= !strcmp(text, "OUTOUTPUT");
    return read_scaffold(r);
}

static int read_items(CunnyReader *r)
{
    const char *text = r->scanner.text, *directive;
    int ret = 0;

    for (int count = 0; ret >= 0 && ff_cunny_scanner_next(&r->scanner); count++) {
        if (!count && text[0] == '<')
            return refuse_at(r, 1, "this is a web page, so download the raw file instead");
        if (!av_strstart(text, "//!", &directive)) {
            /* Players ignore whatever comes before the first directive. */
            if (r->layer || r->is_magpie)
                ret = read_statement(r);
        } else if ((!r->layer || r->is_magpie) && !strcmp(directive, "MAGPIEEFFECT")) {
            r->is_magpie = 1;
        } else {
            ret = r->is_magpie ? read_magpie_directive(r, directive) : read_mpv_directive(r, directive);
        }
    }
    if (ret < 0)
        return ret;
    if (!r->layer)
        return refuse_at(r, r->scanner.line, "the file ends with no //!HOOK or //!PASS, so is not a shader");
    if ((ret = finish_pass(r)) < 0)
        return ret;
    if (!r->pass.is_last)
        return refuse_at(r, r->scanner.line, "the file is truncated before the pass that writes the picture");
    return 0;
}

int ff_cunny_model_read(CunnyModel *model, const uint8_t *text, size_t size, const char *name, void *log_ctx)
{
    CunnyReader reader = { .model = model, .name = name, .log_ctx = log_ctx };
    int ret;

    *model = (CunnyModel){ 0 };
    ff_cunny_scanner_init(&reader.scanner, text, size);
    if ((ret = read_items(&reader)) >= 0)
        ret = ff_cunny_build_shader_graph(&model->graph, model);
    if (ret < 0)
        ff_cunny_model_free(model);
    return ret;
}

void ff_cunny_model_free(CunnyModel *model)
{
    for (int i = 0; i < model->nb_layers; i++)
        av_free(model->layers[i].weights);
    ff_cunny_graph_free(&model->graph);
    *model = (CunnyModel){ 0 };
}
