# Writes a network as an mpv shader or a Magpie effect, in the dialects cunny_cuda reads.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A network is a list of layers, with a ReLU after each but the last. Only numpy is needed."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Layer = tuple[Array, Array]  # weight [out, in, 3, 3] and bias [out]

GROUP = 4  # channels in a texel
MAX_WIDTH = 32  # a Direct3D 11 pass writes at most eight textures
MAX_CHROMA_WIDTH = 16
MAX_CHROMA_DEPTH = 7
LICENCE = "// SPDX-License-Identifier: LGPL-2.1-or-later"
TAPS = list(product(range(3), repeat=2))
# Whether chroma lies on the first of its two luma samples, and not between them, along x and y.
SITINGS = {"left": (True, False), "center": (False, False), "topleft": (True, True)}
CHROMA_INPUTS = 6  # the four luma samples that a chroma sample covers, then U and V
GATE_GAIN = 64.0  # see chroma_base()
PHASES = list(zip("xyzw", (0, 1, 0, 1), (0, 0, 1, 1), strict=True))


class _Dialect(NamedTuple):
    load: Callable[[int, int, int], str]  # from the input group and the tap's row and column
    matrix_product: str
    zero: str


_GLSL = _Dialect("G[{}][xy.y+{}][xy.x+{}]".format, "{w} * {s}", "V4(0.0)")
_HLSL = _Dialect(lambda g, y, x: f"L{g}({x - 1}.0, {y - 1}.0)", "mul({s}, {w})", "0.0")


def check_widths(widths: Sequence[int], chroma: bool = False) -> None:
    """Refuse hidden widths that the shader formats, or the filter's kernel for chroma, cannot hold."""
    if chroma and (len(widths) > MAX_CHROMA_DEPTH or max(widths, default=0) > MAX_CHROMA_WIDTH):
        raise ValueError(f"chroma takes at most {MAX_CHROMA_DEPTH} hidden layers of {MAX_CHROMA_WIDTH}")
    if not widths or any(w % GROUP or not 0 < w <= MAX_WIDTH for w in widths):
        raise ValueError(f"hidden widths must be multiples of {GROUP}, up to {MAX_WIDTH}")


def chroma_base(siting: str) -> Array:
    """[phase, 3, 3]: the quadratic interpolation that a chroma network's residual is added to.

    The residual is first scaled by GATE_GAIN times the sum of the sample's distances from its four
    neighbours, up to 1. So flat chroma stays flat, whatever luma does.
    """
    x, y = (
        [(t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2) for t in ((0, 0.5) if cosited else (-0.25, 0.25))]
        for cosited in SITINGS[siting]
    )
    return np.array([np.outer(y[dy], x[dx]) for _, dx, dy in PHASES])


def macs_per_pixel(layers: Sequence[Layer]) -> int:
    return sum(weight.size for weight, _ in layers)


def _header(name: str, layers: Sequence[Layer], siting: str | None = None) -> list[str]:
    widths = [len(bias) for _, bias in layers[:-1]]
    check_widths(widths, bool(siting))
    inputs, outputs = (CHROMA_INPUTS, 2 * GROUP) if siting else (1, GROUP)
    shapes = [(o, i, 3, 3) for i, o in zip([inputs, *widths], [*widths, outputs], strict=True)]
    if [weight.shape for weight, _ in layers] != shapes:
        raise ValueError(f"layers must chain from {inputs} channels to {outputs}")
    if not all(np.all(np.abs(a) <= np.finfo(np.float16).max) for pair in layers for a in pair):
        raise ValueError("a weight is not finite in half precision")
    if not name.isprintable():
        raise ValueError("the name must be one printable line")
    kind = f"doubler of chroma sited {siting}" if siting else "2x luma upscaler"
    return [
        f"// {name}: a {kind} written by models/export.py. Hidden widths {widths},",
        f"// {macs_per_pixel(layers)} multiply-adds per input pixel.",
        LICENCE,
    ]


def _groups(channels: int) -> int:
    return -(-channels // GROUP)


def _literal(values: Array) -> str:
    """Five digits identify any half-precision number."""
    kind = "V4" if values.size == GROUP else "M4"
    return f"{kind}({', '.join(f'{v:.4e}' for v in values.flat)})"


def _convolution(layer: Layer, relu: bool, dialect: _Dialect) -> Iterator[str]:
    """Statements that leave the layer's output groups in r0, r1 and so on."""
    weight, bias = layer
    outputs = range(_groups(len(bias)))
    scalar = weight.shape[1] == 1
    if not scalar:
        weight = np.pad(weight, ((0, 0), (0, -weight.shape[1] % GROUP), (0, 0), (0, 0)))
    yield f"{'F' if scalar else 'V4'} {', '.join(f's0_{y}_{x}' for y, x in TAPS)};"
    yield from (f"V4 r{o} = {dialect.zero};" for o in outputs)
    for i in range(_groups(weight.shape[1])):
        yield from (f"s0_{y}_{x} = {dialect.load(i, y, x)};" for y, x in TAPS)
        for (y, x), o in product(TAPS, outputs):
            block = weight[GROUP * o : GROUP * (o + 1), GROUP * i : GROUP * (i + 1), y, x]
            form = "{w} * {s}" if scalar else dialect.matrix_product
            yield f"r{o} += {form.format(w=_literal(block.T), s=f's0_{y}_{x}')};"
    for o in outputs:
        yield f"r{o} += {_literal(bias[GROUP * o : GROUP * (o + 1)])};"
        if relu:
            yield f"r{o} = max(r{o}, {dialect.zero});"


def _texel_block(channels: int) -> tuple[int, int]:
    """Columns and rows of the texels that hold one pixel; two rows keep wide textures legal."""
    groups = _groups(channels)
    return (groups, 1) if groups <= 4 else (-(-groups // 2), 2)


CHROMA_FETCH = """\
#define Y(x, y) (LUMA_mul * texelFetch(LUMA_raw, min(2 * at + ivec2(x, y), ivec2(LUMA_size) - 1), 0).r)
\tG[0][cell.y][cell.x] = V4(Y(0, 0), Y(1, 0), Y(0, 1), Y(1, 1));
\tG[1][cell.y][cell.x] = V4(CHROMA_mul * texelFetch(CHROMA_raw, at, 0).rg, 0.0, 0.0);"""

# The same as chroma_base() describes.
CHROMA_BASE = """\
#define C(x, y) (CHROMA_mul * texelFetch(CHROMA_raw, \
clamp(pos + ivec2(x, y), ivec2(0), ivec2(CHROMA_size) - 1), 0).rg)
#define D(x, y) abs(C(x, y) - C(0, 0))
#define Q(a, b, c, t) (b + t * 0.5 * (c - a + t * (a + c - 2.0 * b)))
#define ROW(y, u) Q(C(-1, y), C(0, y), C(1, y), u)
#define BASE(i, j) Q(ROW(-1, phase[i].x), ROW(0, phase[i].x), ROW(1, phase[i].x), phase[j].y)
vec2 cosited = vec2({:d}, {:d});
mat2 phase = 0.25 * mat2(cosited - 1.0, cosited + 1.0);
vec2 gate = min({} * (D(-1, 0) + D(1, 0) + D(0, -1) + D(0, 1)), 1.0);"""

# When mpv runs a pass: the window is 1.2 times the picture, or chroma is 4:2:0 and luma not yet doubled.
WHEN = {
    "LUMA": "OUTPUT.w LUMA.w / 1.2 > OUTPUT.h LUMA.h / 1.2 > *",
    "CHROMA": "LUMA.h CHROMA.h / 1.5 > LUMA.w CHROMA.w / 1.5 > * LUMA.w CHROMA.w / 2.1 < *",
}


def _mpv_fetch(picture: str, source: str, channels: int) -> Iterator[str]:
    """Statements that fill the shared tile, clamped to the picture's edge."""
    columns, rows = _texel_block(channels)
    yield "for (int i = int(gl_LocalInvocationIndex); i < 100; i += 64) {"
    yield "\tivec2 cell = ivec2(i % 10, i / 10);"
    yield f"\tivec2 at = clamp(pos - xy + cell - 1, ivec2(0), ivec2({picture}_size) - 1);"
    if source == "CHROMA":
        yield from CHROMA_FETCH.splitlines()
    for g in range(0 if source == "CHROMA" else _groups(channels)):
        texel = f"at * ivec2({columns}, {rows}) + ivec2({g % columns}, {g // columns})"
        value = f"{source}_mul * texelFetch({source}_raw, {texel}, 0)"
        yield f"\tG[{g}][cell.y][cell.x] = {value}{'.r' if channels == 1 else ''};"
    yield "}"
    yield "barrier();"


def _mpv_pass(name: str, index: int, layer: Layer, last: bool, siting: str | None) -> Iterator[str]:
    outputs, inputs = layer[0].shape[:2]
    picture = "CHROMA" if siting else "LUMA"
    saved = "chroma_conv" if siting else "conv"
    source = f"{saved}{index - 1}" if index else picture
    columns, rows = (2, 2) if last else _texel_block(outputs)
    yield f"\n//!DESC {name} layer {index + 1}"
    yield f"//!HOOK {picture}"
    yield f"//!COMPUTE {8 * columns} {8 * rows} 8 8"
    yield from (f"//!BIND {texture}" for texture in dict.fromkeys([source, picture, "LUMA"]))
    if not last:
        yield f"//!SAVE {saved}{index}"
    elif siting:
        yield "//!OFFSET ALIGN"
    yield f"//!WIDTH {picture}.w {columns} *"
    yield f"//!HEIGHT {picture}.h {rows} *"
    yield f"//!COMPONENTS {outputs // GROUP if last else GROUP}"
    yield f"//!WHEN {WHEN[picture]}"
    yield "#define F float\n#define V4 vec4\n#define M4 mat4"
    yield f"shared {'V4' if inputs > 1 else 'F'} G[{_groups(inputs)}][10][10];"
    body = [
        "ivec2 xy = ivec2(gl_LocalInvocationID.xy);",
        "ivec2 pos = ivec2(gl_GlobalInvocationID.xy);",
        f"ivec2 opos = pos * ivec2({columns}, {rows});",
        *_mpv_fetch(picture, source, inputs),
        *_convolution(layer, not last, _GLSL),
    ]
    if last and siting:
        body += CHROMA_BASE.format(*SITINGS[siting], GATE_GAIN).splitlines()
        for part, x, y in PHASES:
            value = f"vec4(gate * vec2(r0.{part}, r1.{part}) + BASE({x}, {y}), 0.0, 1.0)"
            body.append(f"imageStore(out_image, opos + ivec2({x}, {y}), {value});")
    elif last:
        for part, x, y in PHASES:
            base = f"LUMA_tex((vec2(opos) + vec2({x}.5, {y}.5)) * 0.5 * LUMA_pt).r"
            value = f"vec4(r0.{part} + {base}, 0.0, 0.0, 1.0)"
            body.append(f"imageStore(out_image, opos + ivec2({x}, {y}), {value});")
    else:
        for g in range(_groups(outputs)):
            texel = f"opos + ivec2({g % columns}, {g // columns})"
            body.append(f"imageStore(out_image, {texel}, vec4(r{g}));")
    yield "\n\t".join(["void hook() {", *body]) + "\n}"


def mpv_shader(name: str, layers: Sequence[Layer], siting: str | None = None) -> str:
    """With a siting, the network is one of chroma."""
    lines = _header(name, layers, siting)
    for index, layer in enumerate(layers):
        lines += _mpv_pass(name, index, layer, index == len(layers) - 1, siting)
    return "\n".join(lines) + "\n"


def _read_pass(text: str, inputs: int) -> Layer:
    def numbers(literal: str) -> Array:
        return np.array(literal.split(","), float).astype(np.float16).astype(float)

    bias = numbers(",".join(re.findall(r"r\d+ \+= V4\(([^()]*)\);", text)))
    products = numbers(",".join(re.findall(r"r\d+ \+= [VM]4\(([^()]*)\) \* s0_", text)))
    # In the order of _convolution(): input group, tap, output group, input, output.
    weight = products.reshape(_groups(inputs), 3, 3, -1, min(inputs, GROUP), GROUP).transpose(
        3, 5, 0, 4, 1, 2
    )
    return weight.reshape(len(bias), -1, 3, 3)[:, :inputs], bias


def read_mpv_shader(text: str) -> list[Layer]:
    """The layers of a shader that mpv_shader() wrote."""
    if "written by models/export.py" not in text.partition("\n")[0]:
        raise ValueError("not a shader of this trainer")
    layers: list[Layer] = []
    inputs = CHROMA_INPUTS if "//!HOOK CHROMA" in text else 1
    for source in text.split("//!HOOK ")[1:]:
        layers.append(_read_pass(source, len(layers[-1][1]) if layers else inputs))
    _header("", layers, "left" if inputs > 1 else None)
    return layers


MAGPIE_PROLOGUE = """
//!MAGPIE EFFECT
//!VERSION 4

//!TEXTURE
Texture2D INPUT;

//!TEXTURE
//!WIDTH INPUT_WIDTH * 2
//!HEIGHT INPUT_HEIGHT * 2
Texture2D OUTPUT;

//!SAMPLER
//!FILTER POINT
SamplerState SP;

//!SAMPLER
//!FILTER LINEAR
SamplerState SL;

//!COMMON
#define O(t, x, y) t.SampleLevel(SP, pos + float2(x, y) * pt, 0)
#define F float
#define V4 float4
#define M4 float4x4"""

# A float format, because a UNORM one would cut activations off at 1.
MAGPIE_TEXTURE = """
//!TEXTURE
//!WIDTH INPUT_WIDTH
//!HEIGHT INPUT_HEIGHT
//!FORMAT R16G16B16A16_FLOAT
Texture2D T{};"""


def _magpie_pass(index: int, layer: Layer, reads: list[str], writes: list[str]) -> Iterator[str]:
    last = not writes
    yield f"\n//!PASS {index + 1}"
    yield f"//!DESC layer {index + 1}"
    yield f"//!BLOCK_SIZE {16 if last else 8}"
    yield "//!NUM_THREADS 64"
    yield f"//!IN {', '.join(['INPUT'] * (last or not reads) + reads)}"
    yield f"//!OUT {', '.join(writes or ['OUTPUT'])}"
    if not reads:
        yield "#define L0(x, y) dot(float3(0.299, 0.587, 0.114), O(INPUT, x, y).rgb)"
    yield from (f"#define L{g}(x, y) V4(O({texture}, x, y))" for g, texture in enumerate(reads))
    body = [
        f"uint2 gxy = Rmp8x8(tid.x) + blockStart{' / 2' if last else ''};",
        "if (any(gxy >= GetInputSize()))",
        "\treturn;",
        "float2 pt = GetInputPt();",
        "float2 pos = (gxy + 0.5) * pt;",
        *_convolution(layer, not last, _HLSL),
        *(f"{texture}[gxy] = r{g};" for g, texture in enumerate(writes)),
    ]
    if last:
        # The same step in R, G and B moves luma and leaves chroma alone.
        for part, x, y in PHASES:
            base = f"INPUT.SampleLevel(SL, pos + float2({x / 2 - 0.25}, {y / 2 - 0.25}) * pt, 0)"
            value = f"float4(saturate({base}.rgb + r0.{part}), 1.0)"
            body.append(f"OUTPUT[gxy * 2 + uint2({x}, {y})] = {value};")
    yield "\n\t".join([f"void Pass{index + 1}(uint2 blockStart, uint3 tid) {{", *body]) + "\n}"


def magpie_effect(name: str, layers: Sequence[Layer]) -> str:
    lines = [*_header(name, layers), MAGPIE_PROLOGUE]
    bank = max(_groups(len(bias)) for _, bias in layers)
    # Passes write to two banks of textures in turn.
    written = [
        [bank * (index % 2) + g for g in range(_groups(len(bias)))]
        for index, (_, bias) in enumerate(layers[:-1])
    ]
    lines += map(MAGPIE_TEXTURE.format, sorted({t for textures in written for t in textures}))
    names = [[], *([f"T{t}" for t in textures] for textures in written), []]
    for index, layer in enumerate(layers):
        lines += _magpie_pass(index, layer, names[index], names[index + 1])
    return "\n".join(lines) + "\n"
