"""Runs a model through the ffmpeg command."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.onnx_file import Array, Graph

IS_EMULATED = os.environ.get("SHARPFIN_DEVICE") == "emulator"
# A GPU has only its own target, and ignores the variable.
TARGETS = ["86", "75", "52"] if IS_EMULATED else ["86"]
EFFORT = int(os.environ.get("TEST_EFFORT", "1"))
BUILD_DIRECTORY = Path(os.environ["COMPARE"]).parents[1]


class Result(NamedTuple):
    status: int
    log: str
    picture: Array  # [channel][row][column]


def generate_picture(channel_count: int, width: int, height: int) -> Array:
    """8-bit shading with noise, as [channel][row][column]."""
    c, y, x = np.indices((channel_count, height, width))
    noise = np.random.default_rng(1).normal(0, 25, c.shape)
    return np.clip(128 + 100 * np.sin(x / 5 + c) * np.cos(y / 4) + noise, 0, 255).astype(np.uint8)


def run_filter(
    model: Path, picture: Array, options: str = "", level: str = "warning", **environment: str
) -> Result:
    """One channel is full-range luma, and three are R, G and B."""
    count, height, width = picture.shape
    planes = [*picture, *np.full((2, height, width), 128, np.uint8)]
    pixel_format, data = ("rgb0", np.dstack(planes[:4])) if count == 3 else ("yuv444p", np.stack(planes))
    process = subprocess.run(
        [
            *(
                os.environ["FFMPEG"],
                "-v",
                level,
                "-init_hw_device",
                "cuda",
                "-f",
                "rawvideo",
                "-color_range",
                "pc",
            ),
            *("-s", f"{width}x{height}", "-pix_fmt", pixel_format, "-i", "-", "-pix_fmt", pixel_format),
            *("-vf", f"cunny_cuda=model={model.name}:{options}", "-f", "rawvideo", "-"),
        ],
        input=data.tobytes(),
        capture_output=True,
        cwd=model.parent,
        env=os.environ | environment,
    )
    samples, log = np.frombuffer(process.stdout, np.uint8), process.stderr.decode(errors="replace")
    output_width = width * max(round((samples.size / data.size) ** 0.5), 1)
    if count == 3:
        return Result(process.returncode, log, samples.reshape(-1, output_width, 4).transpose(2, 0, 1)[:3])
    return Result(process.returncode, log, samples[: samples.size // 3].reshape(1, -1, output_width))


class ModelTest(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write_model(self, model: Graph | bytes) -> Path:
        """The name has no extension, as the content decides the format."""
        path = self.directory / "model"
        path.write_bytes(model if isinstance(model, bytes) else model.encode())
        return path

    def assert_close(self, result: Result, expected: Array, worst: float = 1.5, rms: float = 0.35) -> None:
        """expected is in 0..1, and the bounds are in 8-bit codes."""
        self.assertEqual((result.status, result.log, result.picture.shape), (0, "", expected.shape))
        error = result.picture - 255 * expected.clip(0, 1)
        self.assertLessEqual(abs(error).max(), worst)
        # Over few samples, chance decides the RMS.
        if error.size >= 500:
            self.assertLessEqual(np.sqrt(np.mean(error**2)), rms)

    def assert_rejected(self, model: Graph | bytes, pattern: str, options: str = "") -> None:
        result = run_filter(self.write_model(model), generate_picture(1, 4, 4), options)
        lines = [line for line in result.log.splitlines() if re.match(r"\[Parsed_cunny", line)]
        self.assertNotEqual(result.status, 0)
        self.assertEqual(len(lines), 1, result.log)
        self.assertRegex(lines[0], pattern)
