/*
 * Checks the code around a shader's arithmetic: directives, macros, fetches and stores.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Our kernel takes the place of that code, which is right only if the code does what CuNNy's does. So every
 * item must have a form that CuNNy's generators or models/export.py write, and each group is followed from
 * where one pass stores it to where the next fetches it.
 */

#include <stdio.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/macros.h"

#include "libavfilter/cunny/reader.h"

#define MAX_BLOCK   CUNNY_MAX_GROUPS
#define TEXEL(x, y) (1 + (x) + (MAX_BLOCK + 1) * (y))

static const char unknown[] = "code that no CuNNy shader has";
static const char misplaced[] = "a fetch or store at the wrong position";

static const char *require(int condition)
{
    return condition ? NULL : misplaced;
}

static const char *put(int *places, int index, int place)
{
    if (index >= CUNNY_MAX_GROUPS || !place)
        return misplaced;
    places[index] = place;
    return NULL;
}

static int get(const int *places, int index)
{
    return index < CUNNY_MAX_GROUPS ? places[index] : 0;
}

static int is_block(const CunnyPlaces *places, int columns, int rows)
{
    return places->block[0] == columns && places->block[1] == rows;
}

/* Declarations and sizes */

static const char *set_width(CunnyReader *r, const CunnyMatch *m)
{
    r->pass.places.block[0] = m->nb_indices ? m->indices[0] : 1;
    return r->pass.places.block[0] <= MAX_BLOCK ? NULL : unknown;
}

static const char *set_height(CunnyReader *r, const CunnyMatch *m)
{
    r->pass.places.block[1] = m->nb_indices ? m->indices[0] : 1;
    return r->pass.places.block[1] <= MAX_BLOCK ? NULL : unknown;
}

static const char *set_workgroup(CunnyReader *r, const CunnyMatch *m)
{
    r->pass.places.workgroup = m->indices[0];
    return NULL;
}

static const char *check_block(CunnyReader *r, const CunnyMatch *m)
{
    const CunnyPlaces *places = &r->pass.places;
    const int *size = m->indices;
    char expected[32], actual[32];

    snprintf(expected, sizeof(expected), "%d%d88", 8 * size[0], 8 * size[1]);
    snprintf(actual, sizeof(actual), "%d", places->workgroup);
    return is_block(places, size[0], size[1]) && !strcmp(expected, actual) &&
                   (!r->pass.is_last || is_block(places, 2, 2))
               ? NULL
               : "a size that //!WIDTH, //!HEIGHT or //!COMPUTE does not have";
}

static const char *check_last(CunnyReader *r, const CunnyMatch *m)
{
    return r->pass.is_last ? NULL : unknown;
}

static const char *check_output_texture(CunnyReader *r, const CunnyMatch *m)
{
    return is_block(&r->pass.places, 2, 2) ? NULL : "an output that is not twice the input's size";
}

static const char *check_layer_texture(CunnyReader *r, const CunnyMatch *m)
{
    return is_block(&r->pass.places, 1, 1) ? NULL : "a texture that is not the input's size";
}

static const char *set_filter(CunnyReader *r, const CunnyMatch *m)
{
    r->is_linear_sampler = !!strstr(r->scanner.text, "LINEAR");
    return NULL;
}

static const char *check_sampler(CunnyReader *r, const CunnyMatch *m)
{
    return r->is_linear_sampler == !!strstr(r->scanner.text, "SL") ? NULL : "a sampler with the wrong filter";
}

static const char *toggle_conditional(CunnyReader *r, const CunnyMatch *m)
{
    r->in_conditional = !r->in_conditional;
    return r->in_conditional == !!strstr(r->scanner.text, "ifdef") ? NULL : unknown;
}

static const char *check_conditional(CunnyReader *r, const CunnyMatch *m)
{
    return r->in_conditional ? NULL : unknown;
}

/* Fetches. The first index of a match is the number of what is assigned. */

/* Indices 1 to 4 are the block's size and the texel. */
static int fetched_place(const CunnyReader *r, const CunnyMatch *m)
{
    const int *at = m->indices + 1;

    if (r->model->nb_layers == 1)
        return at[0] == 1 && at[1] == 1 && !at[2] && !at[3] ? -m->channels : 0;
    return is_block(&r->previous.places, at[0], at[1]) && at[2] < at[0] && m->channels == 4
               ? TEXEL(at[2], at[3])
               : 0;
}

static const char *define_fetch(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.macros, m->indices[0], fetched_place(r, m));
}

static const char *fill_by_fetch(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, m->indices[0], fetched_place(r, m));
}

static const char *fill_by_macro(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, m->indices[0], get(r->pass.places.macros, m->indices[1]));
}

static const char *value_by_macro(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.values, m->indices[0], get(r->pass.places.macros, m->indices[1]));
}

static const char *fill_by_value(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, m->indices[0], get(r->pass.places.values, m->indices[1]));
}

/* The indices are the block's size, and the corner between the four texels. */
static const char *aim_gather(CunnyReader *r, const CunnyMatch *m)
{
    const int *at = m->indices;

    r->pass.places.gathered = TEXEL(at[2] - 1, at[3] - 1);
    return require(is_block(&r->previous.places, at[0], at[1]) && at[2] && at[2] < at[0] && at[3]);
}

/* A gather's x, y, z and w are its bottom left, bottom right, top right and top left texels. */
static int gathered_place(const CunnyReader *r, const CunnyMatch *m)
{
    const int first = r->pass.places.gathered, right = m->component == 1 || m->component == 2;

    return first ? first + TEXEL(right, m->component < 2) - TEXEL(0, 0) : 0;
}

static const char *fill_by_gather(CunnyReader *r, const CunnyMatch *m)
{
    for (int i = 1; i < m->nb_indices; i++)
        if (m->indices[i] != m->indices[0] / 4)
            return misplaced;
    return put(r->pass.places.inputs, m->indices[0], gathered_place(r, m));
}

static const char *value_by_gather(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.values, m->indices[0], gathered_place(r, m));
}

static const char *define_texture_fetch(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, m->indices[0], 1 + m->indices[1]);
}

static const char *define_picture_fetch(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, 0, strstr(r->scanner.text, "dot(") ? -1 : -3);
}

/* Stores */

/* A dp4a pass has integer sums in its r registers, and results in its f registers. */
static int holds_result(const CunnyReader *r, const CunnyMatch *m)
{
    return r->scanner.depth == 1 &&
           (m->reg < 0 ? !!strstr(r->scanner.text, "(f0.") : m->is_f_register) == r->pass.is_dp4a;
}

static const char *store_group(CunnyReader *r, const CunnyMatch *m, int place)
{
    int *outputs = r->pass.places.outputs;

    for (int i = 0; i < CUNNY_MAX_GROUPS; i++)
        if (outputs[i] == place)
            return misplaced;
    return put(outputs, r->pass.first_group + m->reg, holds_result(r, m) && !r->pass.is_last ? place : 0);
}

static const char *store_texel(CunnyReader *r, const CunnyMatch *m)
{
    const int *at = m->indices, *block = r->pass.places.block;

    return store_group(r, m, at[0] < block[0] && at[1] < block[1] ? TEXEL(at[0], at[1]) : 0);
}

static const char *store_texture(CunnyReader *r, const CunnyMatch *m)
{
    return store_group(r, m, 1 + m->indices[0]);
}

/* One of the four output pixels. Its base is the pixel for which the picture was sampled. */
static const char *store_pixel(CunnyReader *r, const CunnyMatch *m, double base_x, double base_y)
{
    const int x = m->indices[0], y = m->indices[1],
              planes = m->reg >= 0          ? 1
                       : m->nb_indices == 4 ? CUNNY_CHROMA_PLANES
                                            : 3;

    if (!r->pass.is_last || !holds_result(r, m) || m->reg > 0 || planes != r->model->planes || x > 1 ||
        y > 1 || m->component != 2 * y + x || base_x != x || base_y != y)
        return misplaced;
    r->pass.places.pixels |= 1 << m->component;
    for (int i = 0; i < planes; i++)
        r->pass.places.outputs[i] = -planes;
    return NULL;
}

static const char *store_by_offset(CunnyReader *r, const CunnyMatch *m)
{
    return m->nb_values == 2 ? store_pixel(r, m, m->values[0], m->values[1]) : unknown;
}

static const char *store_by_centre(CunnyReader *r, const CunnyMatch *m)
{
    return m->nb_values == 2 ? store_pixel(r, m, m->values[0] - 0.5, m->values[1] - 0.5) : unknown;
}

static const char *store_by_source_offset(CunnyReader *r, const CunnyMatch *m)
{
    return m->nb_values == 2 ? store_pixel(r, m, 2 * m->values[0] + 0.5, 2 * m->values[1] + 0.5) : unknown;
}

static const char *sample_yuv(CunnyReader *r, const CunnyMatch *m)
{
    memcpy(r->pass.places.base, m->values, sizeof(r->pass.places.base));
    return m->nb_values == 2 ? NULL : unknown;
}

static const char *store_yuv(CunnyReader *r, const CunnyMatch *m)
{
    return store_pixel(r, m, r->pass.places.base[0], r->pass.places.base[1]);
}

/* Chroma, which only models/export.py writes */

static const char *fill_by_phases(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, 0, r->model->nb_layers == 1 ? -4 : 0);
}

static const char *fill_by_chroma(CunnyReader *r, const CunnyMatch *m)
{
    return put(r->pass.places.inputs, 1, r->model->nb_layers == 1 ? -CUNNY_CHROMA_PLANES : 0);
}

static const char *set_siting(CunnyReader *r, const CunnyMatch *m)
{
    memcpy(r->model->cosited, m->indices, sizeof(r->model->cosited));
    return m->indices[1] <= m->indices[0] && m->indices[0] <= 1
               ? NULL
               : "a siting other than left, center or topleft";
}

static const char *store_chroma(CunnyReader *r, const CunnyMatch *m)
{
    return store_pixel(r, m, m->indices[2], m->indices[3]);
}

typedef struct Form {
    const char *pattern; /* see ff_cunny_match() */
    const char *(*read)(CunnyReader *r, const CunnyMatch *m);
} Form;

#define CLAMPED(x, y) "clamp(pos+ivec2(" x "," y "),ivec2(0),sz)*ivec2(#,#)+ivec2(#,#)"
#define BY_FETCH      "(&_mul*texelFetch(&_raw," CLAMPED("x", "y") ",0))"
#define BY_SAMPLER    "&_tex((vec2(" CLAMPED("x", "y") ")+vec2(0.5))*&_pt)"
#define STORE         "imageStore(out_image,opos+ivec2(#,#),"
#define BILINEAR      "INPUT.SampleLevel(SL,fpos+float2(%)*opt,0).rgb"
#define DOT_LUMA      "dot(~(0.299,0.587,0.114),O(INPUT,x,y).rgb)"

// clang-format off
static const Form mpv_forms[] = {
    { "//!DESC..." }, { "//!WHEN..." }, { "//!COMPONENTS4" },
    { "//!COMPONENTS1", check_last },
    { "//!COMPUTE#", set_workgroup },
    { "//!WIDTH^.w", set_width },   { "//!WIDTH^.w#*", set_width },
    { "//!HEIGHT^.h", set_height }, { "//!HEIGHT^.h#*", set_height },
    { "\\#extension..." },
    { "\\#ifdefGL_EXT_shader_explicit_arithmetic_types_float16", toggle_conditional },
    { "\\#else", check_conditional },
    { "\\#endif", toggle_conditional },
    { "voidhook(){" }, { "shared~G[#][10][10];" }, { "sharedintG[#][10][10];" }, { "barrier();" },
    { "ivec2xy=ivec2(gl_LocalInvocationID.xy);" },
    { "ivec2opos=pos*ivec2(#,#);", check_block },

    /* As CuNNy writes them */
    { "ivec2pos=ivec2(gl_WorkGroupID.xy)*ivec2(8,8)+xy;" }, { "ivec2sz=ivec2(^_size)-ivec2(1);" },
    { "for(inty=0;" }, { "y<10;" }, { "y+=8){" }, { "intay=xy.y+y;" }, { "if(ay>=10)break;" },
    { "for(intx=0;" }, { "x<10;" }, { "x+=8){" }, { "intax=xy.x+x;" }, { "if(ax>=10)break;" },
    { "\\#definel#(x,y)~(" BY_FETCH ":)", define_fetch },
    { "\\#definel#(x,y)~(" BY_SAMPLER ":)", define_fetch },
    { "G[#][ay][ax]=l#(x-1,y-1);", fill_by_macro },
    { "vec2p;" },
    { "p=vec2(" CLAMPED("x-1", "y-1") ")*&_pt;", aim_gather },
    { "V4sr#=V4(&_gather(p,0));" }, { "V4sg#=V4(&_gather(p,1));" },
    { "V4sb#=V4(&_gather(p,2));" }, { "V4sa#=V4(&_gather(p,3));" },
    { "G[#][ay][ax]=V4(sr#.?,sg#.?,sb#.?,sa#.?);", fill_by_gather },
    { STORE "vec4(@));", store_texel },
    { "vec2opt=0.5*^_pt;" }, { "vec2fpos=(vec2(opos)+vec2(0.5))*opt;" },
    { STORE "vec4(@.?+^_tex(fpos+vec2(%)*opt).r,0.0,0.0,1.0));", store_by_offset },
    { STORE "vec4(vec3(r0.?,r1.?,r2.?)+^_tex(fpos+vec2(%)*opt).rgb,1.0));", store_by_offset },

    /* Its dp4a passes */
    { "spirv_instruction(extensions=[\"SPV_KHR_integer_dot_product\"],capabilities=[6019,6018],id=4450)"
      "intdp4(inta,intb,spirv_literalintfmt);" },
    { "\\#defineD(r,s,a,b,c,d)r+ivec4(dp4(s,a,0),dp4(s,b,0),dp4(s,c,0),dp4(s,d,0))" },
    { "\\#definel#(x,y)" BY_FETCH, define_fetch },
    { "\\#definel#(x,y)" BY_SAMPLER, define_fetch },
    { "vec4v#=l#(x-1,y-1);", value_by_macro },
    { "vec4v#=l#(x-1,y-1)*1.0000000e+00;", value_by_macro },
    { "vec4r,g,b,a;" }, { "r=&_gather(p,0);" }, { "g=&_gather(p,1);" }, { "b=&_gather(p,2);" }, { "a=&_gather(p,3);" },
    { "vec4v#=vec4(r.?,g.?,b.?,a.?);", value_by_gather },
    { "vec4v#=vec4(r.?,g.?,b.?,a.?)*1.0000000e+00;", value_by_gather },
    { "G[#][ay][ax]=int(packSnorm4x8(v#));", fill_by_value },
    { STORE "@);", store_texel },
    { STORE "vec4(vec3(f0.?,f1.?,f2.?)+^_tex(fpos+vec2(%)*opt).rgb,1.0));", store_by_offset },

    /* As models/export.py writes them */
    { "ivec2pos=ivec2(gl_GlobalInvocationID.xy);" },
    { "for(inti=int(gl_LocalInvocationIndex);" }, { "i<100;" }, { "i+=64){" },
    { "ivec2cell=ivec2(i\\%10,i/10);" }, { "ivec2at=clamp(pos-xy+cell-1,ivec2(0),ivec2(^_size)-1);" },
    { "G[#][cell.y][cell.x]=&_mul*texelFetch(&_raw,at*ivec2(#,#)+ivec2(#,#),0):;", fill_by_fetch },
    { STORE "vec4(@.?+^_tex((vec2(opos)+vec2(%))*0.5*^_pt).r,0.0,0.0,1.0));", store_by_centre },
    { NULL },
};

static const Form chroma_forms[] = {
    { "//!COMPONENTS2", check_last }, { "//!OFFSETALIGN", check_last },
    { "\\#defineY(x,y)(LUMA_mul*texelFetch(LUMA_raw,min(2*at+ivec2(x,y),ivec2(LUMA_size)-1),0).r)" },
    { "G[0][cell.y][cell.x]=V4(Y(0,0),Y(1,0),Y(0,1),Y(1,1));", fill_by_phases },
    { "G[1][cell.y][cell.x]=V4(^_mul*texelFetch(^_raw,at,0).rg,0.0,0.0);", fill_by_chroma },
    { "\\#defineC(x,y)(^_mul*texelFetch(^_raw,clamp(pos+ivec2(x,y),ivec2(0),ivec2(^_size)-1),0).rg)" },
    { "\\#defineD(x,y)abs(C(x,y)-C(0,0))" },
    { "\\#defineQ(a,b,c,t)(b+t*0.5*(c-a+t*(a+c-2.0*b)))" },
    { "\\#defineROW(y,u)Q(C(-1,y),C(0,y),C(1,y),u)" },
    { "\\#defineBASE(i,j)Q(ROW(-1,phase[i].x),ROW(0,phase[i].x),ROW(1,phase[i].x),phase[j].y)" },
    { "vec2cosited=vec2(#,#);", set_siting },
    { "mat2phase=0.25*mat2(cosited-1.0,cosited+1.0);" },
    { "vec2gate=min(" AV_STRINGIFY(CUNNY_GATE_GAIN) ".0*(D(-1,0)+D(1,0)+D(0,-1)+D(0,1)),1.0);" },
    { STORE "vec4(gate*vec2(r0.?,r1.?)+BASE(#,#),0.0,1.0));", store_chroma },
    { NULL },
};

static const Form magpie_forms[] = {
    { "//!VERSION#" }, { "//!SORT_NAME..." }, { "//!USE..." }, { "//!CAPABILITY..." }, { "//!DESC..." },
    { "//!COMMON" }, { "//!IN..." }, { "//!OUT..." }, { "//!NUM_THREADS64" }, { "//!BLOCK_SIZE8" },
    { "//!BLOCK_SIZE16" }, { "//!TEXTURE" }, { "Texture2DINPUT;" }, { "//!SAMPLER" },
    { "//!FORMATR8G8B8A8_UNORM" }, { "//!FORMATR16G16B16A16_..." }, { "//!FORMATR32G32B32A32_FLOAT" },
    { "//!WIDTHINPUT_WIDTH", set_width },    { "//!WIDTHINPUT_WIDTH*#", set_width },
    { "//!HEIGHTINPUT_HEIGHT", set_height }, { "//!HEIGHTINPUT_HEIGHT*#", set_height },
    { "Texture2DOUTPUT;", check_output_texture },
    { "Texture2DT#;", check_layer_texture },
    { "//!FILTERPOINT", set_filter },     { "//!FILTERLINEAR", set_filter },
    { "SamplerStateSP;", check_sampler }, { "SamplerStateSL;", check_sampler },
    { "\\#defineO(t,x,y)t.SampleLevel(SP,pos+float2(x,y)*pt,0)" },
    { "\\#defineL#(x,y)V4(O(T#,x,y))", define_texture_fetch },
    { "voidPass#(uint2blockStart,uint3tid){" }, { "uint2gxy=Rmp8x8(tid.x)+blockStart;" },
    { "float2pos=(gxy+0.5)*pt;" },
    { "T#[gxy]=@;", store_texture },

    /* As CuNNy writes them */
    { "\\#include\"../StubDefs.hlsli\"" },
    { "\\#defineL0(x,y)~(" DOT_LUMA ")", define_picture_fetch },
    { "\\#defineL0(x,y)V3(O(INPUT,x,y).rgb)", define_picture_fetch },
    { "float2pt=float2(GetInputPt());" }, { "uint2sz=GetInputSize();" }, { "if(gxy.x>=sz.x||gxy.y>=sz.y)return;" },
    { "uint2gxy=(Rmp8x8(tid.x)<<1)+blockStart;", check_last },
    { "uint2sz=GetOutputSize();", check_last },
    { "float2pos=((gxy>>1)+0.5)*pt;", check_last },
    { "float2opt=float2(GetOutputPt());" }, { "float2fpos=(float2(gxy)+0.5)*opt;" },
    { "float2opt=float2(GetOutputPt()),fpos=(float2(gxy)+0.5)*opt;" },
    { "OUTPUT[gxy+int2(#,#)]=~(saturate(" BILINEAR "+~(r0.?,r1.?,r2.?)),1.0);", store_by_offset },
    { "staticconst~RY={" }, { "0.299,0.587,0.114,-0.169,-0.331,0.5,0.5,-0.419,-0.081}" },
    { ",YR={" }, { "1,-0.00093,1.401687,1,-0.3437,-0.71417,1,1.77216,0.00099}" }, { "~yuv;" },
    { "yuv=mul(RY," BILINEAR ");", sample_yuv },
    { "OUTPUT[gxy+int2(#,#)]=~(mul(YR,~(saturate(yuv.r+@.?),yuv.yz)),1.0);", store_yuv },

    /* As models/export.py writes them */
    { "\\#defineL0(x,y)" DOT_LUMA, define_picture_fetch },
    { "float2pt=GetInputPt();" }, { "if(any(gxy>=GetInputSize()))return;" },
    { "uint2gxy=Rmp8x8(tid.x)+blockStart/2;", check_last },
    { "OUTPUT[gxy*2+uint2(#,#)]=~(saturate(INPUT.SampleLevel(SL,pos+float2(%)*pt,0).rgb+@.?),1.0);",
      store_by_source_offset },
    { NULL },
};
// clang-format on

/* A type, then taps or registers, which may be set to zero. */
static int is_declaration(const char *text)
{
    static const char *const items[] = { "s#_#_#", "@=0.0", "@=V4(0.0)", "@" };
    CunnyMatch m = { 0 };
    const char *next;

    if (!av_strstart(text, "int", &next) && !av_strstart(text, "ivec4", &next))
        next = ff_cunny_match_start(&m, text, "~");
    while (next) {
        text = next;
        next = NULL;
        for (size_t i = 0; i < FF_ARRAY_ELEMS(items) && !next; i++)
            next = ff_cunny_match_start(&m, text, items[i]);
        if (!next || *next != ',')
            return next && *next == ';';
        next++;
    }
    return 0;
}

static const Form *find_form(CunnyMatch *m, const char *text, const Form *forms)
{
    while (forms->pattern && !ff_cunny_match(m, text, forms->pattern))
        forms++;
    return forms->pattern ? forms : NULL;
}

const char *ff_cunny_scaffold_read(CunnyReader *r)
{
    const char *text = r->scanner.text, *hooked = r->hooked ? r->hooked : "LUMA";
    CunnyMatch m = { .picture = hooked, .texture = r->model->nb_layers > 1 ? r->previous.saves : hooked };
    const Form *form;

    if (ff_cunny_match(&m, text, "\\#define~~") || !strcmp(text, ";") || !strcmp(text, "}") ||
        is_declaration(text))
        return NULL;
    form = find_form(&m, text, r->is_magpie ? magpie_forms : mpv_forms);
    if (!form && r->is_chroma)
        form = find_form(&m, text, chroma_forms);
    /* The only conditional that CuNNy writes chooses between types. */
    if (form && (!r->in_conditional || form->read == toggle_conditional || form->read == check_conditional))
        return form->read ? form->read(r, &m) : NULL;
    return strchr(text, '?') ? "a character that CuNNy does not use, shown as ?," : unknown;
}

const char *ff_cunny_scaffold_finish(const CunnyReader *r)
{
    const CunnyPlaces *places = &r->pass.places;
    const int planes = r->model->planes;

    if (r->model->nb_layers == 1) {
        if (places->inputs[r->is_chroma] != -planes || (r->is_chroma && places->inputs[0] != -4) ||
            (r->hooked && (planes == 1) != !strcmp(r->hooked, "LUMA")))
            return "does not read the picture that its weights are for";
    } else if (memcmp(places->inputs, r->previous.places.outputs, sizeof(places->inputs)) != 0) {
        return "does not read what the pass before it stores";
    }
    for (int i = 0; i < r->layer->outputs / 4; i++)
        if (!places->outputs[i] || (r->pass.is_last && places->pixels != 15))
            return "does not store all of its results";
    return NULL;
}
