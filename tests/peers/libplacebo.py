"""Holds tone mapping to libplacebo's, on a drawn picture and on the Dolby Vision files in CLIPS."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from rawvideo import Shape, ffmpeg

SOURCE = Shape("yuv444p16le", 192, 128)
OURS = "sharpfin_cuda=format=rgb0:dither=none"
# By default libplacebo measures each frame, and adds contrast and dither.
THEIRS = (
    "libplacebo=colorspace=bt709:color_primaries=bt709:color_trc=bt709:format=rgba"
    ":peak_detect=0:contrast_recovery=0:dithering=none"
)


def drawn_picture():
    """Shadows to highlights, in every hue and from grey to fairly strong colour."""
    y, x = np.mgrid[: SOURCE.height, : SOURCE.width]
    chroma = 224 * 0.05 * y / SOURCE.height
    planes = [30 + 150 * x / SOURCE.width, 128 + chroma * np.cos(x + y), 128 + chroma * np.sin(x + y)]
    return SOURCE.pack([256 * plane for plane in planes])


def mean_difference(source, ours, theirs):
    """Of the first frame, in 8-bit codes."""
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, "ours"), Path(name, "theirs")]
        output = ["-frames:v", "1", "-f", "rawvideo"]
        ffmpeg("-noautorotate", *source, "-vf", ours, *output, paths[0])
        peer = [os.environ["PLACEBO_FFMPEG"], "-nostdin", "-v", "error", "-init_hw_device", "vulkan"]
        subprocess.run([*peer, "-noautorotate", *source, "-vf", theirs, *output, paths[1]], check=True)
        a, b = (np.fromfile(path, np.uint8).reshape(-1, 4)[:, :3].astype(float) for path in paths)
    return abs(a - b).mean()


def has_dolby_vision(path):
    probe = [os.environ["FFPROBE"], "-v", "0", "-select_streams", "v:0", "-show_streams", f"file:{path}"]
    return b"DOVI configuration record" in subprocess.run(probe, capture_output=True).stdout


class Libplacebo(unittest.TestCase):
    def assert_agree(self, name, source, ours, theirs):
        difference = mean_difference(source, ours, theirs)
        print(f"{name}: a mean of {difference:.2f} codes apart")
        self.assertLess(difference, 0.5, name)

    def assert_agree_on_drawn(self, transfer, ours=""):
        tags = f"setparams=range=tv:colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer}"
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(drawn_picture())
            size = f"{SOURCE.width}x{SOURCE.height}"
            source = ["-f", "rawvideo", "-pixel_format", SOURCE.format, "-video_size", size, "-i", file.name]
            self.assert_agree(transfer + ours, source, f"{tags},{OURS}{ours}", f"{tags},{THEIRS}")

    # With no metadata, libplacebo takes PQ's own limit as the peak.
    def test_pq(self):
        self.assert_agree_on_drawn("smpte2084", ":peak=10000")

    def test_hlg(self):
        self.assert_agree_on_drawn("arib-std-b67")

    @unittest.skipUnless(os.environ.get("CLIPS"), "CLIPS names no folder of videos")
    def test_dolby_vision(self):
        clips = [path for path in sorted(Path(os.environ["CLIPS"]).glob("*")) if has_dolby_vision(path)]
        if not clips:
            self.skipTest("CLIPS has no Dolby Vision")
        for path in clips:
            with self.subTest(path.name):
                self.assert_agree(path.name, ["-i", f"file:{path}"], OURS, THEIRS)


if __name__ == "__main__":
    unittest.main(verbosity=2)
