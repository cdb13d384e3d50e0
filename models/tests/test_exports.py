# Both exports must mean the network they were written from, to our reader and to other programs.
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import re
import shutil
import subprocess
import unittest
from itertools import chain

import numpy as np
from PIL import Image

from models import export, pictures

from .common import FolderTest, double, double_chroma, evaluate, evaluate_chroma

# Between them: every way to pack groups in a texture, and a network with one hidden layer.
SHAPES = [[4], [8, 12, 16], [32, 20, 28, 24]]
LUMA = np.random.default_rng(0).integers(64, 192, (22, 26), np.uint8)
# Faint at the top, where the gate is partly shut.
CHROMA = (128 + np.random.default_rng(1).normal(0, np.geomspace(0.4, 12, 11)[:, None], (2, 11, 13))).astype(
    np.uint8
)

SCREENSHOT = """
mp.register_event("playback-restart", function()
    mp.commandv("screenshot-to-file", "doubled.png", "window")
    mp.command("quit")
end)
"""
MPV = """xvfb-run -a mpv --no-config --vo=gpu --gpu-context=x11egl --gpu-sw --fbo-format=rgba16f
    --dither-depth=no --osc=no --osd-level=0 --pause --screenshot-high-bit-depth=no
    --msg-level=all=error --script=screenshot.lua --glsl-shader=model.glsl"""
# Shows U and V as red and green.
SHOW_CHROMA = """
//!HOOK NATIVE
//!BIND NATIVE
//!SAVE planes
vec4 hook() { return NATIVE_texOff(0); }

//!HOOK OUTPUT
//!BIND planes
vec4 hook() { return vec4(planes_texOff(0).gb, 0.0, 1.0); }
"""

# What Magpie puts around an effect's passes.
MAGPIE_FUNCTIONS = """
uint2 GetInputSize() { return uint2(8, 8); }
float2 GetInputPt() { return 1.0 / GetInputSize(); }
uint2 Rmp8x8(uint i) { return uint2(i % 8, i / 8); }
"""


def random_layers(widths, ends=(1, 4)):
    rng = np.random.default_rng(widths)
    layers = [
        (rng.normal(0, (4.5 * inputs) ** -0.5, (outputs, inputs, 3, 3)), rng.normal(0, 0.1, outputs))
        for inputs, outputs in zip([ends[0], *widths], [*widths, ends[1]], strict=True)
    ]
    # Activations pass 1, where a saturating texture would show, and the output stays in range.
    layers[0] = tuple(4 * array for array in layers[0])
    layers[-1] = tuple(array / 32 for array in layers[-1])
    return layers


needs_mpv = unittest.skipUnless(shutil.which("mpv") and shutil.which("xvfb-run"), "needs mpv and xvfb")


class Exports(FolderTest):
    def run_mpv(self, shader, options):
        """The window's R, G and B."""
        (self.folder / "screenshot.lua").write_text(SCREENSHOT)
        (self.folder / "model.glsl").write_text(shader)
        environment = {**os.environ, "LIBGL_ALWAYS_SOFTWARE": "1"}
        subprocess.run(f"{MPV} {options}".split(), cwd=self.folder, env=environment, check=True)
        with Image.open(self.folder / "doubled.png") as screenshot:
            return np.moveaxis(np.asarray(screenshot.convert("RGB")), 2, 0)

    def test_the_trainer_reads_a_shader_back(self):
        for layers, siting in ((random_layers(SHAPES[2]), None), (random_layers([12, 8], (6, 8)), "left")):
            read = export.read_mpv_shader(export.mpv_shader("random", layers, siting))
            for ours, theirs in zip(chain(*layers), chain(*read), strict=True):
                np.testing.assert_allclose(theirs, ours, rtol=1e-3, atol=1e-7)

    def test_the_filter_reads_chroma_back(self):
        path = self.folder / "chroma.glsl"
        for siting, widths in zip(export.SITINGS, ([4], [16, 12], [8] * 7), strict=True):
            with self.subTest(siting):
                layers = random_layers(widths, (6, 8))
                path.write_text(export.mpv_shader("random", layers, siting))
                doubled = double_chroma(LUMA, CHROMA, siting, f"chroma_model={pictures.escape(str(path))}")
                self.assertLess(np.abs(doubled - evaluate_chroma(layers, LUMA, CHROMA, siting)).max(), 1)

    @needs_mpv
    def test_mpv_runs_the_shader_of_chroma(self):
        header = f"YUV4MPEG2 W{LUMA.shape[1]} H{len(LUMA)} F1:1 C420mpeg2\nFRAME\n"
        (self.folder / "frame.y4m").write_bytes(header.encode() + LUMA.tobytes() + CHROMA.tobytes())
        layers = random_layers([16, 8], (6, 8))
        # mpv merges U and V in a texture of this format, and the gate magnifies what half precision loses.
        options = "--fbo-format=rgba32f frame.y4m"
        shown = self.run_mpv(export.mpv_shader("random", layers, "left") + SHOW_CHROMA, options)
        self.assertLess(np.abs(shown[:2] - evaluate_chroma(layers, LUMA, CHROMA, "left")).max(), 1)

    def test_the_filter_reads_both_back(self):
        for widths in SHAPES:
            layers = random_layers(widths)
            for name, write in (("model.glsl", export.mpv_shader), ("model.hlsl", export.magpie_effect)):
                with self.subTest(widths=widths, file=name):
                    (self.folder / name).write_text(write("random", layers))
                    doubled = double(LUMA[None], str(self.folder / name))[0]
                    self.assertLess(np.abs(doubled - evaluate(layers, LUMA)).max(), 1)

    @needs_mpv
    def test_mpv_runs_the_shader(self):
        Image.fromarray(LUMA).save(self.folder / "luma.png")
        # The input is made float, as mpv 0.35 lifts integer grey by 0.4 of a code even with no shader.
        options = "--window-scale=2 --vf=format=fmt=grayf32 luma.png"
        for widths in SHAPES:
            with self.subTest(widths=widths):
                layers = random_layers(widths)
                doubled = self.run_mpv(export.mpv_shader("random", layers), options)
                self.assertLess(np.abs(doubled - evaluate(layers, LUMA)).max(), 1)

    @unittest.skipUnless(shutil.which("glslangValidator"), "needs glslang")
    def test_each_magpie_pass_compiles(self):
        common, *passes = export.magpie_effect("random", random_layers(SHAPES[1])).split("//!PASS ")
        self.assertEqual(len(passes), len(SHAPES[1]) + 1)
        for number, source in enumerate(passes, 1):
            written = "|".join(re.findall(r"//!OUT (.*)", source)[0].split(", "))
            declarations = re.sub(rf"Texture2D ({written});", r"RWTexture2D<float4> \1;", common)
            entry = f"[numthreads(64, 1, 1)] void main(uint3 t : SV_GroupThreadID) {{ Pass{number}(0, t); }}"
            (self.folder / "pass.comp").write_text(f"{declarations}{MAGPIE_FUNCTIONS}//{source}{entry}\n")
            command = ["glslangValidator", "--quiet", "-D", "-V", "-e", "main", "pass.comp"]
            subprocess.run(command, cwd=self.folder, check=True)

    def test_what_a_shader_cannot_hold_is_refused(self):
        first, last = random_layers([4])
        for message, name, layers in (
            ("multiples of 4", "x", random_layers([6])),
            ("up to 32", "x", random_layers([36])),
            ("chain", "x", [first, random_layers([8])[1]]),
            ("finite", "x", [first, (last[0], last[1] * np.nan)]),
            ("finite", "x", [first, (last[0] * 1e9, last[1])]),
            ("one printable line", "x\n//!HOOK MAIN", [first, last]),
        ):
            for write in (export.mpv_shader, export.magpie_effect):
                with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                    write(name, layers)
