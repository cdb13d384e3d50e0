"""Holds sharpfin_cuda to PyTorch, Pillow and zscale, within one code."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import importlib.util
import itertools
import os
import subprocess
import unittest

import numpy as np
from PIL import Image
from rawvideo import Shape, on_device, run_each

SOURCE = Shape("yuv444p", 97, 61)
SIZES = [(40, 25), (211, 130), (130, 23), (97, 33), (13, 7), (1, 1)]


def noise(shape, low, high):
    random = np.random.default_rng(1)
    return [random.integers(low, high, size).astype(np.float64) for size in shape.plane_shapes()]


class Peer(unittest.TestCase):
    def assert_resizes_like(self, options, peer):
        """peer(plane, width, height) gives unrounded samples."""
        planes = noise(SOURCE, 0, 256)
        jobs = [
            (
                on_device(f"sharpfin_cuda={w}:{h}:light=gamma:{options}", SOURCE.format),
                Shape(SOURCE.format, w, h),
            )
            for w, h in SIZES
        ]
        for (filters, shape), outputs in zip(jobs, run_each(planes, SOURCE, jobs), strict=True):
            for plane, output in zip(planes, outputs, strict=True):
                expected = np.clip(peer(plane, shape.width, shape.height), 0, 255)
                self.assertLessEqual(abs(output - expected).max(), 1, filters)


def interpolate(**arguments):
    import torch

    def peer(plane, width, height):
        tensor = torch.from_numpy(plane)[None, None]
        return torch.nn.functional.interpolate(tensor, (height, width), **arguments)[0, 0].numpy()

    return peer


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class PyTorch(Peer):
    def test_bilinear(self):
        self.assert_resizes_like("kernel=bilinear:antialias=0", interpolate(mode="bilinear"))

    def test_bilinear_align_corners(self):
        peer = interpolate(mode="bilinear", align_corners=True)
        self.assert_resizes_like("kernel=bilinear:antialias=0:align=corners", peer)

    def test_bicubic(self):
        self.assert_resizes_like("kernel=bicubic:param=0.75:antialias=0", interpolate(mode="bicubic"))

    def test_bilinear_antialias(self):
        self.assert_resizes_like(
            "kernel=bilinear:edge=renormalize", interpolate(mode="bilinear", antialias=True)
        )

    def test_bicubic_antialias(self):
        self.assert_resizes_like(
            "kernel=bicubic:edge=renormalize", interpolate(mode="bicubic", antialias=True)
        )

    # The source's sides are primes, which leaves none of the ties that PyTorch's floats misround.
    def test_nearest(self):
        self.assert_resizes_like("kernel=nearest:align=topleft", interpolate(mode="nearest"))

    def test_nearest_exact(self):
        self.assert_resizes_like("kernel=nearest", interpolate(mode="nearest-exact"))


class Pillow(Peer):
    def test_lanczos(self):
        def peer(plane, width, height):
            image = Image.fromarray(plane.astype(np.float32))
            return np.asarray(image.resize((width, height), Image.Resampling.LANCZOS))

        self.assert_resizes_like("kernel=lanczos:edge=renormalize", peer)


@unittest.skipUnless(
    b" zscale " in subprocess.check_output([os.environ["FFMPEG"], "-v", "0", "-filters"]), "no zscale"
)
class Zscale(unittest.TestCase):
    MARGIN = 7  # zimg mirrors the edges

    def assert_converts_alike(self, source, tags, conversions):
        """Each conversion is our options, zscale's and the output's shape."""
        top = 1023 if "p10" in source.format else 255
        jobs = []
        for ours, theirs, shape in conversions:
            size = f"w={shape.width}:h={shape.height}"
            filters = (
                f"sharpfin_cuda={size}:format={shape.format}:kernel=lanczos:light=gamma:dither=none:{ours}"
            )
            planar = "format=gbrp," if shape.is_packed else ""
            jobs.append((on_device(filters, shape.format), shape))
            zscale = f"zscale={size}:filter=lanczos:dither=none:{theirs}"
            jobs.append((f"{zscale},{planar}format={shape.format}", shape))
        # zimg clamps between its two passes, so the noise leaves room for overshoot.
        results = run_each(noise(source, top * 0.3, top * 0.7), source, jobs, tags)
        inner = (slice(self.MARGIN, -self.MARGIN),) * 2
        for (filters, _), ours, theirs in zip(jobs[::2], results[::2], results[1::2], strict=True):
            for our_plane, their_plane in zip(ours[:3], theirs[:3], strict=True):
                self.assertLessEqual(abs(our_plane - their_plane)[inner].max(), 1, f"{tags} {filters}")

    def test_siting(self):
        sitings = ["left", "center", "topleft", "bottom"]
        shapes = [Shape("yuv420p", 40, 36), Shape("yuv420p", 200, 170), Shape("yuv444p", 120, 90)]
        for siting in sitings:
            conversions = [
                (f"out_chroma_loc={to}", f"chromal={to}", shape)
                for to, shape in itertools.product(sitings[:3], shapes)
            ]
            self.assert_converts_alike(Shape("yuv420p", 160, 96), f"chroma_location={siting}", conversions)

    def test_range_and_depth(self):
        ranges = ["limited", "full"]
        formats = ["yuv420p", "yuv420p10le"]
        for source_range, source_format in itertools.product(ranges, formats):
            conversions = [
                (f"out_range={to}", f"range={to}", Shape(to_format, 64, 48))
                for to, to_format in itertools.product(ranges, formats)
            ]
            self.assert_converts_alike(Shape(source_format, 64, 48), f"range={source_range}", conversions)

    def test_matrix(self):
        matrices = ["bt709", "smpte170m", "bt2020nc"]
        for matrix in matrices:
            conversions = [
                (f"out_color_matrix={to}", f"matrix={to}", Shape("yuv444p", 50, 40)) for to in matrices
            ]
            self.assert_converts_alike(Shape("yuv444p", 64, 48), f"range=tv:colorspace={matrix}", conversions)

    def test_yuv_to_rgb(self):
        for matrix, source_range in [("bt709", "tv"), ("smpte170m", "pc")]:
            tags = f"range={source_range}:colorspace={matrix}:chroma_location=left"
            conversion = ("sharpen=0", "range=full:matrix=gbr", Shape("rgb0", 64, 48))
            self.assert_converts_alike(Shape("yuv420p", 64, 48), tags, [conversion])

    def test_rgb_to_yuv(self):
        conversion = (
            "out_color_matrix=bt709",
            "range=limited:matrix=bt709:chromal=left",
            Shape("yuv420p", 64, 48),
        )
        self.assert_converts_alike(Shape("rgb0", 64, 48), "range=pc", [conversion])


if __name__ == "__main__":
    unittest.main(verbosity=2)
