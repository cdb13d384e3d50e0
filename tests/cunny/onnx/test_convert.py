"""Converts checkpoints, and verifies the filter's result against PyTorch's."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import importlib.util
import os
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from harness import ModelTest, generate_picture, run_filter

from models import convert, families
from models.onnx_file import Graph


class CreatesDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, (str(self.path),)


class VerdictTest(ModelTest):
    def test_verdict_comes_from_the_filter(self) -> None:
        graph, path = families.build_compact(Graph(3), 4, 1), self.directory / "it's a:b,[c].onnx"
        path.write_bytes(graph.encode())
        self.assertIsNone(convert.find_rejection(os.environ["FFMPEG"], path))
        graph.add_node("Softmax", graph.nodes[-1].output)
        path.write_bytes(graph.encode())
        self.assertIn("(Softmax)", convert.find_rejection(os.environ["FFMPEG"], path))


@unittest.skipUnless(importlib.util.find_spec("spandrel"), "needs models/convert-requirements.txt")
class ConvertTest(ModelTest):
    def run_converter(self, path: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, "-Bm", "models.convert", path], capture_output=True, text=True)

    def test_supported_architectures(self) -> None:
        import safetensors.torch
        import torch
        from spandrel.architectures import SPAN, Compact

        torch.manual_seed(1)
        picture = generate_picture(3, 21, 14)
        compact = Compact.Compact(num_feat=24, num_conv=2, upscale=4)
        span = SPAN.SPAN(num_in_ch=3, num_out_ch=3, feature_channels=16, upscale=2)
        # SPAN scales its input by 255, and a trained one's last layer scales it back.
        span.upsampler[0].weight.data /= 100
        span.upsampler[0].bias.data[:] = 0.5
        torch.save({"params": compact.state_dict()}, self.directory / "compact.pth")
        safetensors.torch.save_file(span.state_dict(), self.directory / "span.safetensors")
        for name, model in ("compact.pth", compact), ("span.safetensors", span):
            with self.subTest(name), torch.no_grad():
                process = self.run_converter(self.directory / name)
                self.assertIn("cunny_cuda can run it", process.stdout, process.stderr)
                expected = model.eval()(torch.from_numpy(picture[None]) / 255)[0].numpy()
                result = run_filter((self.directory / name).with_suffix(".onnx"), picture)
                self.assert_close(result, expected, worst=3, rms=0.45)

    def test_pickled_code_is_not_run(self) -> None:
        import torch

        torch.save({"params": CreatesDirectory(self.directory / "created")}, self.directory / "code.pth")
        self.assertIn("pickled code is never loaded", self.run_converter(self.directory / "code.pth").stderr)
        self.assertFalse((self.directory / "created").exists())
