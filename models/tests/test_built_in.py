# What each built-in model promises, checked through the filter.
# SPDX-License-Identifier: LGPL-2.1-or-later

import re
import unittest
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from models import export, pictures, shrink

from .common import FFMPEG, double, double_chroma, halve, needs_x264, sample_frame

BUDGETS = {"fast": 2900, "balanced": 10000, "best": 40000}
SIDE = 96


def drawing():
    canvas = Image.new("L", (4 * SIDE, 4 * SIDE), 200)
    for step in range(0, 160, 32):
        box = [step, 20 + step, 380 - step // 2, 360 - step]
        ImageDraw.Draw(canvas).ellipse(box, fill=90 + step * 3 % 140, outline=30, width=7)
    return np.asarray(canvas.resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def text():
    canvas = Image.new("L", (SIDE, SIDE), 225)
    ImageDraw.Draw(canvas).text((2, 2), "Pack my box\nwith five\ndozen liquor\njugs: 0123\n4567 (89)", 30)
    return np.asarray(canvas)


def lanczos(frames):
    return np.stack([Image.fromarray(f).resize((SIDE, SIDE), Image.Resampling.LANCZOS) for f in frames])


class BuiltIn(unittest.TestCase):
    def test_arithmetic_is_within_budget(self):
        for name, budget in BUDGETS.items():
            shader = (Path(__file__).parent.parent / f"{name}.glsl").read_text()
            weights = sum(len(m.split(",")) for m in re.findall(r"\(([^()]*)\) \* s\d", shader))
            self.assertTrue(budget / 2 < weights <= budget, f"{name} has {weights}")

    def test_flat_fields_are_unchanged_at_every_level(self):
        fields = np.arange(256, dtype=np.uint8).repeat(4).reshape(256, 2, 2)
        for name in BUDGETS:
            with self.subTest(name):
                doubled = double(fields, name)
                np.testing.assert_array_equal(doubled, fields.repeat(2, 1).repeat(2, 2))

    def test_a_slow_pan_flickers_no_more_than_with_lanczos(self):
        truth = sample_frame(f"crop=768:768,scale={SIDE}:{SIDE}")
        halved = halve(np.stack([truth, np.roll(truth, 1, axis=1)]))

        def flicker(doubled):
            return np.square(doubled[0, :, 15:-17].astype(float) - doubled[1, :, 16:-16]).mean()

        for name in BUDGETS:
            with self.subTest(name):
                self.assertLess(flicker(double(halved, name)), flicker(lanczos(halved)))

    @needs_x264
    def test_no_kind_of_content_falls_below_lanczos(self):
        truth = np.stack([sample_frame(f"crop=768:768,scale={SIDE}:{SIDE}"), drawing(), text()])
        clean = halve(truth)
        compressed = [
            pictures.compress(FFMPEG, pictures.Clip.grey(frame[None]), "libx264", 32).luma for frame in clean
        ]
        halved = np.concatenate([clean, *compressed])

        def errors(doubled):
            return np.square(doubled - np.tile(truth, (2, 1, 1)).astype(float)).mean((1, 2))

        for name in BUDGETS:
            with self.subTest(name):
                np.testing.assert_array_less(errors(double(halved, name)), errors(lanczos(halved)))

    def test_coloured_text_is_sharper_than_with_the_kernel(self):
        ink = (text()[..., None] - 30) / 195
        picture = Image.fromarray(pictures.to_codes(ink * (16, 48, 192) + (1 - ink) * (255, 200, 0)))
        luma, *truth = pictures.to_yuv(picture)
        for siting in export.SITINGS:
            chroma = np.stack([shrink.subsample(plane, siting) for plane in truth])
            network, kernel = (
                np.square(
                    double_chroma(*map(pictures.to_codes, (luma, chroma)), siting, option) - truth
                ).mean()
                for option in ("", "chroma=kernel")
            )
            with self.subTest(siting):
                self.assertGreater(10 * np.log10(kernel / network), 2.5)
