# The ways in which video comes to be small, and its chroma subsampled.
# SPDX-License-Identifier: LGPL-2.1-or-later

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.Image import Resampling, Transform

from .export import SITINGS
from .pictures import Clip, to_codes

Plane = NDArray[np.float32]
Box = tuple[float, float, float, float]  # left, top, right and bottom

KERNELS = ("bicubic", "bilinear", "lanczos", "box", "sharpened", "point", "nearest")
SHARPENING = 0.6


def _blur(plane: Plane) -> Plane:
    padded = np.pad(plane, 1, mode="edge")
    rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return np.asarray((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16, np.float32)


def shrink(plane: Plane, size: tuple[int, int], kernel: str, box: Box | None = None) -> Plane:
    """Resample a box, by default all of the plane, to a width and height.

    "point" interpolates with no antialiasing, as a game draws. "nearest" drops samples, and so also
    moves the picture. "sharpened" is Lanczos and then an unsharp mask.
    """
    image = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    box = box or (0, 0, plane.shape[1], plane.shape[0])
    if kernel == "point":
        return np.asarray(image.transform(size, Transform.EXTENT, box, Resampling.BICUBIC))
    if kernel == "sharpened":
        small = shrink(plane, size, "lanczos", box)
        return np.asarray(small + SHARPENING * (small - _blur(small)), np.float32)
    return np.asarray(image.resize(size, Resampling[kernel.upper()], box))


def _shrink_moved(plane: Plane, size: tuple[int, int], kernel: str, x: float, y: float = 0) -> Plane:
    """The same from a box that lies up to a sample to the left and above."""
    height, width = plane.shape
    return shrink(np.pad(plane, 1, mode="edge"), size, kernel, (1 - x, 1 - y, 1 - x + width, 1 - y + height))


def subsample(plane: Plane, siting: str, kernel: str = "bicubic") -> Plane:
    """Halve a plane of chroma each way."""
    x, y = SITINGS[siting]
    return _shrink_moved(plane, (plane.shape[1] // 2, plane.shape[0] // 2), kernel, x / 2, y / 2)


def shrink_clip(clip: Clip, ratio: float = 2, kernel: str = "bicubic") -> Clip:
    """Chroma is sited left, before and after. The ratio is at most 5."""
    height, width = (round(side / ratio) for side in clip.luma.shape[1:])
    luma = [shrink(frame, (width, height), kernel) for frame in clip.luma.astype(np.float32)]
    chroma = [
        [_shrink_moved(plane, (width // 2, height // 2), kernel, (ratio - 1) / 4) for plane in frame]
        for frame in clip.chroma.astype(np.float32)
    ]
    return Clip(to_codes(np.array(luma)), to_codes(np.array(chroma)))
