/*
 * Seeded random networks, and their text in each dialect of shader, less some lines that never vary.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libavutil/avassert.h"
#include "libavutil/bprint.h"
#include "libavutil/common.h"
#include "libavutil/mem.h"

#include "tests/cunny/fixture.h"
#include "tests/harness/random.h"

/* GLSL has this many registers, and both languages have this many slots for taps. */
#define REGISTERS 8
#define SLOTS     2

typedef struct Writer {
    AVBPrint text;
    const CunnyModel *model;
    const CunnyLayer *layer;
    Dialect dialect;
    int index, is_last, is_hlsl, is_dp4a;
    int has_bias, has_ceiling;
} Writer;

static double uniform(AVLFG *random, double reach)
{
    return reach * (2 * random_fraction(random) - 1);
}

/* Half of each layer is a copy of its input, so the picture neither fades nor explodes with depth. */
static void fill_layer(CunnyLayer *layer, AVLFG *random, const Writer *w)
{
    const double reach = (w->is_last ? 0.3 : 0.9) / sqrt(9 * layer->inputs);

    layer->weights = av_calloc(CUNNY_MAX_CHANNELS, sizeof(*layer->weights));
    av_assert0(layer->weights);
    for (int o = 0; o < layer->outputs; o++) {
        for (int i = 0; i < 9 * layer->inputs; i++) {
            double weight =
                uniform(random, reach) + (!w->is_last && i == o % layer->inputs * 9 + 4 ? 0.7 : 0);
            layer->weights[o][i / 9][i % 9 / 3][i % 3] =
                (float)(w->is_dp4a ? round(weight * 127) / 127 : weight);
        }
        layer->bias[o] = w->has_bias ? (float)(uniform(random, 0.1) + (w->is_last ? 0 : 0.1)) : 0;
    }
    layer->saturates = !w->is_last && (w->has_ceiling || w->dialect == DIALECT_DP4A);
}

static const char *picture_name(const Writer *w)
{
    return w->model->planes == 1 ? "LUMA" : "MAIN";
}

static int groups_of(int channels)
{
    return (channels + 3) / 4;
}

/* In an mpv texture, a pixel's groups lie in a row, or in squares of four that can be gathered. */
static int block_rows(int groups)
{
    return groups % 4 ? 1 : 2;
}

static int texel_x(int groups, int group)
{
    return block_rows(groups) == 1 ? group : group / 4 * 2 + group % 2;
}

static int texel_y(int groups, int group)
{
    return block_rows(groups) == 1 ? 0 : group / 2 % 2;
}

static void write_magpie_header(Writer *w)
{
    /* Passes write to two banks of 16 textures in turn. */
    av_bprintf(&w->text, "\n//!PASS %d\n//!IN T%d\n", w->index + 1, w->index);
    av_bprintf(&w->text, w->is_last ? "//!OUT OUTPUT\n" : "//!OUT T%d\n", w->index + 1);
    for (int i = 0; w->index && i < groups_of(w->layer->inputs); i++)
        av_bprintf(&w->text, "#define L%d(x, y) V4(O(T%d, x, y))\n", i, (w->index - 1) % 2 * 16 + i);
    if (!w->index)
        av_bprintf(&w->text, "#define L0(x, y) %s\n",
                   w->model->planes == 1 ? "dot(float3(0.299, 0.587, 0.114), O(INPUT, x, y).rgb)"
                                         : "V3(O(INPUT, x, y).rgb)");
    av_bprintf(&w->text, "void Pass%d(uint2 blockStart, uint3 tid) {\n", w->index + 1);
    av_bprintf(&w->text, "\tfloat2 pos = (gxy + 0.5) * pt;\n\tV4 r0 = 0.0, r1 = 0.0;\n");
}

static void write_gather(Writer *w, const char *texture, int groups, int square)
{
    av_bprintf(&w->text,
               "\t\tp = vec2(clamp(pos + ivec2(x - 1, y - 1), ivec2(0), sz) * ivec2(%d, 2) + ivec2(%d, 1)) * "
               "%s_pt;\n",
               groups / 2, 2 * square + 1, texture);
    for (int i = 0; i < 4; i++)
        av_bprintf(&w->text, "\t\t%c = %s_gather(p, %d);\n", "rgba"[i], texture, i);
    for (int i = 0; i < 4; i++) {
        const char c = "wzxy"[i];
        av_bprintf(&w->text, "\t\tvec4 v%d = vec4(r.%c, g.%c, b.%c, a.%c);\n", 4 * square + i, c, c, c, c);
        av_bprintf(&w->text, "\t\tG[%d][ay][ax] = int(packSnorm4x8(v%d));\n", 4 * square + i, 4 * square + i);
    }
}

static void write_mpv_header(Writer *w)
{
    const int inputs = groups_of(w->layer->inputs), outputs = w->layer->outputs / 4;
    const int rows = w->is_last ? 2 : block_rows(outputs), columns = w->is_last ? 2 : outputs / rows;
    const int in_rows = block_rows(inputs), gathers = w->is_dp4a && in_rows == 2;
    const char *picture = picture_name(w);
    char texture[16];

    if (w->index)
        snprintf(texture, sizeof(texture), "map%d", w->index - 1);
    else
        snprintf(texture, sizeof(texture), "%s", picture);
    av_bprintf(&w->text, "\n//!DESC layer\n//!HOOK %s\n//!BIND %s\n", picture, picture);
    if (w->index)
        av_bprintf(&w->text, "//!BIND %s\n", texture);
    if (!w->is_last)
        av_bprintf(&w->text, "//!SAVE map%d\n", w->index);
    av_bprintf(&w->text, "//!COMPUTE %d %d 8 8\n//!WIDTH %s.w %d *\n//!HEIGHT %s.h %d *\n#\tdefine V4 vec4\n",
               8 * columns, 8 * rows, picture, columns, picture, rows);
    for (int i = 0; i < inputs && !gathers; i++)
        av_bprintf(&w->text,
                   "#define l%d(x, y) V4((%s_mul * texelFetch(%s_raw, clamp(pos + ivec2(x, y), ivec2(0), sz)"
                   " * ivec2(%d, %d) + ivec2(%d, %d), 0))%s)\n",
                   i, texture, texture, inputs / in_rows, in_rows, texel_x(inputs, i), texel_y(inputs, i),
                   w->index                ? ""
                   : w->model->planes == 1 ? ".r"
                                           : ".rgb");
    av_bprintf(&w->text, "void hook() {\n\tivec2 opos = pos * ivec2(%d, %d);\n", columns, rows);
    av_bprintf(&w->text, "\tfor (int y = 0; y < 10; y += 8) {\n");
    for (int i = 0; i < inputs; i += gathers ? 4 : 1) {
        if (gathers)
            write_gather(w, texture, inputs, i / 4);
        else
            av_bprintf(&w->text, "\t\tG[%d][ay][ax] = l%d(x - 1, y - 1);\n", i, i);
    }
    av_bprintf(&w->text, "\t}\n");
}

static void write_group_store(Writer *w, const char *name, int group)
{
    const int groups = w->layer->outputs / 4;

    if (w->is_hlsl)
        av_bprintf(&w->text, "\tT%d[gxy] = %s;\n", w->index % 2 * 16 + group, name);
    else
        av_bprintf(&w->text, "\timageStore(out_image, opos + ivec2(%d, %d), vec4(%s));\n",
                   texel_x(groups, group), texel_y(groups, group), name);
}

static void write_pixel_store(Writer *w, int x, int y)
{
    const char c = "xyzw"[2 * y + x], r = w->is_dp4a ? 'f' : 'r';
    const int is_luma = w->model->planes == 1;
    char sum[32];

    if (is_luma)
        snprintf(sum, sizeof(sum), "%c0.%c", r, c);
    else
        snprintf(sum, sizeof(sum), "%s(%c0.%c, %c1.%c, %c2.%c)", w->is_hlsl ? "float3" : "vec3", r, c, r, c,
                 r, c);

    if (!w->is_hlsl)
        av_bprintf(&w->text,
                   "\timageStore(out_image, opos + ivec2(%d, %d), vec4(%s + %s_tex(fpos + vec2(%d.0, %d.0) * "
                   "opt)%s, 1.0));\n",
                   x, y, sum, picture_name(w), x, y, is_luma ? ".r, 0.0, 0.0" : ".rgb");
    else if (is_luma)
        av_bprintf(
            &w->text,
            "\tyuv = mul(RY, INPUT.SampleLevel(SL, fpos + float2(%d.0, %d.0) * opt, 0).rgb);\n"
            "\tOUTPUT[gxy + int2(%d, %d)] = float4(mul(YR, float3(saturate(yuv.r + %s), yuv.yz)), 1.0);\n",
            x, y, x, y, sum);
    else
        av_bprintf(&w->text,
                   "\tOUTPUT[gxy + int2(%d, %d)] = float4(saturate("
                   "INPUT.SampleLevel(SL, fpos + float2(%d.0, %d.0) * opt, 0).rgb + %s), 1.0);\n",
                   x, y, x, y, sum);
}

static void write_loads(Writer *w, int group)
{
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++) {
            av_bprintf(&w->text, "%ss%d_%d_%d = ", x ? " " : "\t", group % SLOTS, y, x);
            if (w->is_hlsl)
                av_bprintf(&w->text, "L%d(%d.0, %d.0);", group, x - 1, y - 1);
            else
                av_bprintf(&w->text, "G[%d][xy.y+%d][xy.x+%d];", group, y, x);
            av_bprintf(&w->text, x == 2 ? "\n" : "");
        }
}

static void write_product(Writer *w, int reg, int output, int group, int y, int x)
{
    const int size = FFMIN(w->layer->inputs, 4);
    char tap[16], numbers[400], *end = numbers;

    snprintf(tap, sizeof(tap), "s%d_%d_%d", group % SLOTS, y, x);
    if (w->is_dp4a) {
        for (int o = 0; o < 4; o++) {
            end += sprintf(end, ", 0x");
            for (int i = 3; i >= 0; i--)
                end += sprintf(end, "%02X",
                               (uint8_t)lrintf(127 * w->layer->weights[output + o][4 * group + i][y][x]));
        }
        av_bprintf(&w->text, "\tr%d = D(r%d, %s%s);\n", reg, reg, tap, numbers);
        return;
    }
    end += sprintf(end, "%s(", size == 1 ? "V4" : size == 3 ? "M3x4" : "M4");
    for (int i = 0; i < size; i++)
        for (int o = 0; o < 4; o++)
            end += sprintf(end, "%s%.8e", i || o ? ", " : "",
                           w->layer->weights[output + o][4 * group + i][y][x]);
    if (w->dialect == DIALECT_HLSL_MULADD)
        av_bprintf(&w->text, "\tr%d = %s(%s, %s), r%d);\n", reg, size == 1 ? "mad" : "MulAdd", tap, numbers,
                   reg);
    else if (w->is_hlsl && size > 1)
        av_bprintf(&w->text, "\tr%d += mul(%s, %s));\n", reg, tap, numbers);
    else
        av_bprintf(&w->text, "\tr%d += %s) * %s;\n", reg, numbers, tap);
}

static void write_bias(Writer *w, const char *target, const char *assignment, int output)
{
    const float *bias = w->layer->bias + output;

    if (w->has_bias)
        av_bprintf(&w->text, "\t%s %s(%.8e, %.8e, %.8e, %.8e);\n", target, assignment, bias[0], bias[1],
                   bias[2], bias[3]);
}

static void write_ending(Writer *w, int reg, int output)
{
    const char *type = w->is_dp4a ? "vec4" : "V4";
    char name[16];

    snprintf(name, sizeof(name), "%c%d", w->is_dp4a ? 'f' : 'r', reg);
    if (w->is_dp4a)
        av_bprintf(&w->text, "\tf%d = vec4(r%d) * 6.2000124e-05;\n", reg, reg);
    if (!w->is_hlsl)
        write_bias(w, name, w->is_dp4a ? "+= vec4" : "+= V4", output);
    if (w->is_last)
        av_bprintf(&w->text, w->model->tanh_output ? "\t%s = tanh(%s);\n" : "\t%s = %s;\n", name, name);
    else if (w->has_ceiling && w->dialect != DIALECT_HLSL_MULADD)
        av_bprintf(&w->text, "\t%s = clamp(%s, %s(0.0), %s(1.0));\n", name, name, type, type);
    else
        av_bprintf(&w->text, w->is_hlsl ? "\t%s = max(%s, 0.0);\n" : "\t%s = max(%s, %s(0.0));\n", name, name,
                   type);
    if (!w->is_last)
        write_group_store(w, name, output / 4);
}

static void write_layer(Writer *w)
{
    const int outputs = w->layer->outputs / 4, registers = w->is_hlsl ? outputs : REGISTERS;

    if (w->is_hlsl)
        write_magpie_header(w);
    else
        write_mpv_header(w);
    for (int first = 0; first < outputs; first += registers) {
        const int count = FFMIN(registers, outputs - first);

        for (int reg = 0; reg < count; reg++) {
            char name[16];
            snprintf(name, sizeof(name), "r%d", reg);
            if (w->is_hlsl)
                write_bias(w, name, "= V4", 4 * reg);
            else
                av_bprintf(&w->text, "\t%s = %s;\n", name, w->is_dp4a ? "ivec4(0)" : "V4(0.0)");
        }
        for (int group = 0; 4 * group < w->layer->inputs; group++) {
            write_loads(w, group);
            for (int i = 0; i < 9 * count; i++)
                write_product(w, i % count, 4 * (first + i % count), group, i / count / 3, i / count % 3);
        }
        for (int reg = 0; reg < count; reg++)
            write_ending(w, reg, 4 * (first + reg));
    }
    for (int i = 0; i < 4 && w->is_last; i++)
        write_pixel_store(w, i % 2, i / 2);
    av_bprintf(&w->text, "}\n");
}

static void start_layer(Writer *w, int index)
{
    w->index = index;
    w->layer = &w->model->layers[index];
    w->is_last = index == w->model->nb_layers - 1;
    w->is_dp4a = w->dialect == DIALECT_DP4A && index > 0;
}

static void write_shader(Fixture *fixture, Writer *w)
{
    int file;

    w->is_hlsl = w->dialect >= DIALECT_HLSL_MUL;
    av_bprint_init(&w->text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&w->text, "// A random network {\n/* r0 = nonsense; */\n");
    if (w->is_hlsl)
        av_bprintf(&w->text,
                   "//!MAGPIE EFFECT\n//!TEXTURE\n//!FORMAT %s\n//!WIDTH INPUT_WIDTH\n//!HEIGHT "
                   "INPUT_HEIGHT\nTexture2D T1;\n",
                   w->dialect == DIALECT_HLSL_MUL ? "R16G16B16A16_FLOAT" : "R8G8B8A8_UNORM");
    for (int i = 0; i < w->model->nb_layers; i++) {
        start_layer(w, i);
        write_layer(w);
    }
    av_bprint_finalize(&w->text, &fixture->text);

    snprintf(fixture->path, sizeof(fixture->path), "/tmp/cunny-fixture-XXXXXX");
    file = mkstemp(fixture->path);
    if (!fixture->text || file < 0 || write(file, fixture->text, w->text.len) != w->text.len || close(file))
        abort();
}

static void remove_shader(Fixture *fixture)
{
    unlink(fixture->path);
    av_freep(&fixture->text);
}

void fixture_create(Fixture *fixture, const char *widths, Dialect dialect, unsigned seed)
{
    CunnyModel *model = &fixture->model;
    Writer w = { .model = model, .dialect = dialect };
    AVLFG random;

    av_lfg_init(&random, seed);
    w.has_bias = seed % 5 != 4;
    w.has_ceiling = dialect == DIALECT_HLSL_MULADD || seed % 2;
    *model = (CunnyModel){ .tanh_output = seed % 3 == 2 };
    for (char *end; *widths; widths = end + !!*end)
        model->layers[model->nb_layers++].inputs = (int)strtol(widths, &end, 10);
    model->planes = model->layers[0].inputs;

    for (int i = 0; i < model->nb_layers; i++) {
        start_layer(&w, i);
        model->layers[i].outputs = w.is_last ? 4 * model->planes : model->layers[i + 1].inputs;
        fill_layer(&model->layers[i], &random, &w);
    }
    write_shader(fixture, &w);
}

void fixture_rewrite(Fixture *fixture)
{
    Writer w = { .model = &fixture->model, .has_bias = 1, .has_ceiling = fixture->model.layers[0].saturates };

    remove_shader(fixture);
    write_shader(fixture, &w);
}

void fixture_free(Fixture *fixture)
{
    remove_shader(fixture);
    ff_cunny_model_free(&fixture->model);
}
