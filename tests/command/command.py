"""Runs the ffmpeg command, and shows its output as a player would."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import functools
import itertools
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

FILTERS = ["sharpfin_cuda=", "cunny_cuda=model=fast:"]
# Ends of a lavfi input's graph. With the second, the command gets CUDA frames as it does from NVDEC.
KINDS = ["null", "hwupload_cuda"]
HDR10 = "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084:range=tv"
SDR = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
LUMA_WEIGHTS = {
    "bt709": (0.2126, 0.0722),
    "bt2020nc": (0.2627, 0.0593),
    "bt470bg": (0.299, 0.114),
    "smpte170m": (0.299, 0.114),
}


def run(program, arguments, **options):
    return subprocess.run([os.environ[program], *shlex.split(arguments)], capture_output=True, **options)


@functools.cache
def listing(kind):
    return run("FFMPEG", f"-v error -{kind}", text=True).stdout


def needs_encoder(name):
    return unittest.skipUnless(f" {name} " in listing("encoders"), f"this FFmpeg lacks {name}")


needs_full_ffmpeg = unittest.skipUnless(" lut3d " in listing("filters"), "this is a minimal FFmpeg")
needs_ffmpeg_9_1 = unittest.skipIf(os.environ["FFMPEG_DIR"].endswith("9.0"), "needs FFmpeg 9.1")


@dataclass
class Video:
    """Raw frames, and what their encoder was told of them."""

    data: bytes
    log: str

    def __post_init__(self):
        line = re.search(r"Video: rawvideo.*?, (\w+)\((.*?)\), (\d+)x(\d+)(?: \[SAR (\d+:\d+))?", self.header)
        self.format, self.tags = line[1], line[2].split(", ")
        self.size = int(line[3]), int(line[4])
        self.sar = Fraction((line[5] or "1:1").replace(":", "/"))

    @property
    def header(self):
        return self.log[self.log.index("Output #0") :]

    @property
    def colour_tags(self):
        """The matrix, primaries and transfer."""
        names = [tag for tag in self.tags if "/" in tag or tag in LUMA_WEIGHTS] or ["unknown"]
        return tuple((names[0].split("/") * 3)[:3])

    def planes(self):
        """Y, U and V, or R, G and B, each by frame, row and column."""
        (w, h), samples = self.size, np.frombuffer(self.data, "<u2" if "p1" in self.format else "u1")
        if self.format.startswith("rgb"):
            return list(np.moveaxis(samples.reshape(-1, h, w, 3 + (self.format != "rgb24")), 3, 0)[:3] * 1.0)
        chroma = ((h + 1) // 2, (w + 1) // 2) if "420" in self.format else (h, w)
        frames = samples.reshape(-1, w * h + 2 * chroma[0] * chroma[1]) * 1.0
        y, u, v = np.split(frames, [w * h, w * h + chroma[0] * chroma[1]], axis=1)
        return [y.reshape(-1, h, w), u.reshape(-1, *chroma), v.reshape(-1, *chroma)]

    def shown(self, x=0.5, y=0.5):
        """Each frame's R, G and B at a place, in 8-bit codes."""
        codes = np.array([p[:, int(y * p.shape[1]), int(x * p.shape[2])] for p in self.planes()]).T
        if self.format.startswith("rgb"):
            return codes
        matrix = self.colour_tags[0]
        if matrix == "unknown":
            matrix = "bt709" if self.size[0] >= 1280 or self.size[1] > 576 else "smpte170m"
        return to_rgb(codes / (4 if "p10" in self.format else 1), matrix, "pc" in self.tags)


def to_rgb(codes, matrix, is_full=False):
    red, blue = LUMA_WEIGHTS[matrix]
    zero, span = ([0, 128, 128], 255) if is_full else ([16, 128, 128], [219, 224, 224])
    y, u, v = ((np.array(codes) - zero) / span).T
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    return 255 * np.array([r, (y - red * r - blue * b) / (1 - red - blue), b]).T


def flat(size, codes, pixel_format="yuv420p", frames=1):
    """An untagged picture of these 8-bit codes."""
    y, u, v = codes
    return (
        f"color=s=16x16:d={0.04 * frames},format=yuv444p,geq={y}:{u}:{v},"
        f"scale={size}:flags=neighbor,setsar=1,format={pixel_format}"
    )


def slopes(size, pixel_format="yuv420p"):
    """A picture with no symmetry, and different values in every row of every plane."""
    return (
        f"color=s=16x16:d=0.04,scale={size},setsar=1,format=yuv444p,"
        f"geq=40+2*X+Y:90+X/2+Y/2:170-X/2-Y/3,format={pixel_format}"
    )


def lavfi(*filters):
    return "-f lavfi -i " + shlex.quote(",".join(filters))


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def attempt(self, arguments, **options):
        result = run("FFMPEG", f"-hide_banner -nostdin -nostats -y {arguments}", cwd=self.folder, **options)
        return result.returncode, result.stdout, result.stderr.decode(errors="replace")

    def ffmpeg(self, arguments):
        status, data, log = self.attempt(arguments)
        self.assertEqual(status, 0, f"ffmpeg {arguments}\n{log}")
        return data, log

    def video(self, arguments, pixel_format="yuv420p"):
        asked = f"-pix_fmt {pixel_format}" if pixel_format else ""
        return Video(*self.ffmpeg(f"{arguments} {asked} -fps_mode passthrough -f rawvideo -"))

    def probe(self, name, entries):
        arguments = f"-v error -show_entries {entries} -of default=nw=1:nk=1 {name}"
        return run("FFPROBE", arguments, cwd=self.folder, text=True, check=True).stdout.split("\n")[:-1]

    def assert_close(self, actual, expected, tolerance):
        np.testing.assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), 0, tolerance)

    def assert_same(self, actual, expected):
        self.assertEqual((actual.size, actual.sar), (expected.size, expected.sar))
        self.assertTrue(actual.data and actual.data == expected.data, "the samples differ")


def for_each(*choices):
    """Makes a test run once for every combination of its arguments."""

    def decorate(test):
        def run_all(self):
            for combination in itertools.product(*choices):
                with self.subTest(combination):
                    test(self, *combination)

        return run_all

    return decorate
