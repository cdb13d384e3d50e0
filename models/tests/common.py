# What the models' tests share: a plain evaluator, test pictures and the filter itself.
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import tempfile
import unittest
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from models import pictures, shrink

FFMPEG = os.environ["FFMPEG"]
SAMPLE_CLIP = os.environ["SAMPLE_CLIP"]

needs_x264 = unittest.skipUnless(b"libx264" in pictures.run_ffmpeg(FFMPEG, ["-encoders"]), "needs libx264")


def _residuals(layers, planes):
    """Each plane's residual in codes, at twice the size."""
    _, height, width = planes.shape
    planes = planes / 255
    for index, (weight, bias) in enumerate(layers):
        padded = np.pad(np.maximum(planes, 0) if index else planes, ((0, 0), (1, 1), (1, 1)), "edge")
        planes = bias[:, None, None] + sum(
            np.tensordot(weight[:, :, y, x], padded[:, y : y + height, x : x + width], 1)
            for y, x in product(range(3), repeat=2)
        )
    return 255 * planes.reshape(-1, 2, 2, height, width).transpose(0, 3, 1, 4, 2).reshape(
        -1, 2 * height, 2 * width
    )


def evaluate(layers, luma):
    """The definition of a model, in float64: codes in, unrounded codes out."""
    (residual,) = _residuals(layers, luma[None])
    doubled = Image.fromarray(luma.astype(np.float32)).resize(residual.shape[::-1], Image.Resampling.BILINEAR)
    return np.clip(np.asarray(doubled) + residual, 0, 255)


def chroma_inputs(luma, chroma):
    return np.stack([luma[::2, ::2], luma[::2, 1::2], luma[1::2, ::2], luma[1::2, 1::2], *chroma])


def evaluate_chroma(layers, luma, chroma, siting):
    """The same for a model of chroma, whose result is [2, H, W] on luma's grid."""
    padded = np.pad(chroma.astype(float), ((0, 0), (1, 1), (1, 1)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    distance = np.abs(windows - windows[..., 1:2, 1:2]).reshape(*chroma.shape, 9)[..., 1::2].sum(3)
    gate = np.minimum(64 * distance / 255, 1).repeat(2, 1).repeat(2, 2)
    # The parabola through three samples, where the two luma samples of the middle one lie.
    across, down = (
        np.vander([0, 0.5] if side in siting else [-0.25, 0.25], 3) @ np.linalg.inv(np.vander([-1, 0, 1]))
        for side in ("left", "top")
    )
    base = np.einsum("pyxji,vj,ui->pyvxu", windows, down, across).reshape(gate.shape)
    return np.clip(base + gate * _residuals(layers, chroma_inputs(luma, chroma)), 0, 255)


def halve(frames):
    return pictures.to_codes(
        np.stack([shrink.shrink(f, (f.shape[1] // 2, len(f) // 2), "bicubic") for f in frames])
    )


def double(frames, model):
    """[N, H, W] luma through the filter."""
    _, height, width = frames.shape
    return pictures.upscale(FFMPEG, pictures.Clip.grey(frames), model, (2 * width, 2 * height)).luma


def double_chroma(luma, chroma, siting, options=""):
    """What the filter makes of one frame's chroma, on the grid of the source's luma."""
    height, width = luma.shape
    tag = ["-chroma_sample_location", siting]
    source = f"-f rawvideo -pix_fmt yuv420p -s {width}x{height} -i -".split()
    graph = f"cunny_cuda=w=iw:h=ih:passes=1:model=fast:format=yuv444p:{options}"
    frame = pictures.Clip(luma[None], chroma[None]).raw()
    data = pictures.run_ffmpeg(FFMPEG, [*tag, *source, "-vf", graph, "-f", "rawvideo", "-"], frame)
    return np.frombuffer(data, np.uint8).reshape(3, height, width)[1:]


def sample_frame(crop):
    """Limited-range luma of the real clip, which no model was trained on."""
    options = ["-i", SAMPLE_CLIP, "-frames:v", "1", "-vf", f"{crop},format=yuv420p,extractplanes=y"]
    data = pictures.run_ffmpeg(FFMPEG, [*options, "-f", "rawvideo", "-"])
    side = round(len(data) ** 0.5)
    return np.frombuffer(data, np.uint8).reshape(side, side)


class FolderTest(unittest.TestCase):
    def setUp(self):
        # The name has what a filter graph or a shell would trip over.
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="it's [a], b:")))
