# Makes training pairs: patches of pictures, and the same patches halved and compressed.
# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter
from PIL.Image import Resampling

from .pictures import Clip, Codes, compress, to_codes, to_yuv
from .shrink import Plane, shrink, subsample

SIDE = 128  # of a patch before halving
GRID = 16  # patches along each side of the sheet that is encoded as one clip
MARGIN = 32  # room around a sheet for the camera to move in
CELL = 16  # side of the squares in which detail is measured

LUMA_KERNELS = {"bicubic": 0.52, "lanczos": 0.24, "box": 0.12, "sharpened": 0.07, "point": 0.05}
CHROMA_KERNELS = {
    "bicubic": 0.5,
    "bilinear": 0.18,
    "lanczos": 0.14,
    "box": 0.09,
    "point": 0.05,
    "sharpened": 0.04,
}
CLEAN_SHARE = 0.25  # for luma, the trainer's slow pans add more clean patches
SOFT_SHARE = 0.15
TALL_SHARE = 0.06  # of chroma patches, whose luma has each row twice, as the filter gives it for 4:2:2
QP_RANGE = (20, 42)


@dataclass(frozen=True)
class Source:
    picture: Image.Image
    detail: NDArray[np.float64]  # running total over the cells, ending at 1

    @classmethod
    def of(cls, picture: Image.Image, colour: bool) -> "Source":
        """A picture's PSNR is decided where halving loses most, so patches favour those places."""
        luma, *chroma = picture.convert("YCbCr").split()
        error = np.zeros(picture.size[::-1], np.float32)
        for plane in chroma if colour else [luma]:
            blurred = plane.reduce(2).resize(plane.size, Resampling.BICUBIC)
            error += np.square(np.asarray(plane, np.float32) - np.asarray(blurred))
        cells = np.asarray(Image.fromarray(error).reduce(CELL), np.float64)
        total = np.cumsum((cells + 0.1) ** 0.75)
        return cls(picture if colour else luma, total / total[-1])

    def window(self, rng: np.random.Generator, side: int) -> Image.Image:
        width, height = self.picture.size
        row, column = divmod(int(np.searchsorted(self.detail, rng.random())), -(-width // CELL))
        x, y = CELL * np.array([column, row]) - side // 2 + rng.integers(-CELL, 2 * CELL, 2)
        x, y = min(max(x, 0), width - side), min(max(y, 0), height - side)
        return self.picture.crop((x, y, x + side, y + side))


def _reframe(source: Source, rng: np.random.Generator) -> Image.Image:
    """A patch as it is, shrunk and perhaps turned, or enlarged to be as soft as most video."""
    room = min(source.picture.size)
    kind = rng.random()
    if kind < 0.3:
        return source.window(rng, SIDE)
    scale = rng.uniform(0.45, 0.9) if kind < 0.45 else 1.05 * 2 ** rng.random()
    side = min(round(SIDE * scale), room)
    outer = side * 3 // 2
    if kind > 0.8 and outer <= room:
        turned = source.window(rng, outer).rotate(rng.uniform(0, 90), Resampling.BICUBIC)
        window = turned.crop((side // 4, side // 4, side // 4 + side, side // 4 + side))
    else:
        window = source.window(rng, side)
    return window.resize((SIDE, SIDE), Resampling.LANCZOS)


def _soften(plane: Plane, sigma: float) -> Plane:
    """A Gaussian blur that, unlike Pillow's, does not round."""
    places = np.arange(SIDE)
    weights = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2)
    matrix = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return np.asarray(matrix @ plane @ matrix.T, np.float32)


def _patch(source: Source, rng: np.random.Generator) -> Plane:
    """[1 or 3, SIDE, SIDE] of Y, or of Y, U and V, not rounded."""
    image = _reframe(source, rng)
    if rng.random() < 0.25:  # wallpapers are calmer than most footage
        image = ImageEnhance.Contrast(image).enhance(rng.uniform(1, 1.6))
    if rng.random() < 0.1:  # as cameras do
        image = image.filter(ImageFilter.UnsharpMask(rng.uniform(0.6, 1.5), 50, 0))
    if image.mode == "RGB":
        if rng.random() < 0.3:  # landscapes lack reds and purples
            bands = image.split()
            image = Image.merge("RGB", [bands[i] for i in rng.permutation(3)])
        patch = to_yuv(image)
        if rng.random() < 0.25:  # cameras smooth chroma more than luma
            patch[1:] = _soften(patch[1:], rng.uniform(0.5, 1.6))
    else:
        curve = np.linspace(0, 1, 256) ** (1.4 ** rng.uniform(-1, 1))
        if rng.random() < 0.15:
            curve = 1 - curve
        patch = (128 + (curve - 0.5) * rng.uniform(170, 255)).astype(np.float32)[np.asarray(image)][None]
    if rng.random() < SOFT_SHARE:  # out of focus, and dim
        patch = 128 + (_soften(patch, 0.7 * 5 ** rng.random()) - 128) * 0.2 ** rng.random()
    patch = np.rot90(patch, int(rng.integers(4)), (1, 2))
    if rng.random() < 0.08:
        patch = patch + rng.uniform(0.5, 2.5) * rng.standard_normal(patch.shape, np.float32)
    return np.asarray(patch.swapaxes(1, 2) if rng.random() < 0.5 else patch, np.float32)


def _choose(shares: dict[str, float], rng: np.random.Generator) -> str:
    return str(rng.choice(list(shares), p=list(shares.values())))


def _film_luma(sheet: Plane, times: range, rng: np.random.Generator) -> Clip:
    """Halved frames of a camera that pans and zooms, and sees exactly the sheet at time 0."""
    kernel = _choose(LUMA_KERNELS, rng)
    scene = np.pad(sheet, MARGIN, mode="edge")
    rest = MARGIN + len(sheet) * np.array([0, 0, 1, 1], float)
    velocity = rng.uniform(-4, 4, 4)
    size = (len(sheet) // 2,) * 2
    frames = [shrink(scene, size, kernel, tuple(rest + t * velocity)) for t in times]
    return Clip.grey(to_codes(np.stack(frames)))


def _film_chroma(sheet: Plane, times: range, siting: str, rng: np.random.Generator) -> Clip:
    """Subsampled frames of a camera that pans, and sees exactly the sheet at time 0."""
    kernel = _choose(CHROMA_KERNELS, rng)
    # A box always gives centred chroma. Much video that is tagged left has that, but topleft is meant.
    if kernel == "box" and siting == "topleft":
        kernel = "bilinear"
    velocity = rng.integers(-3, 4, 2)
    frames = [np.roll(sheet, t * velocity, (1, 2)) for t in times]
    chroma = [[subsample(plane, siting, kernel) for plane in frame[1:]] for frame in frames]
    return Clip(to_codes(np.stack([frame[0] for frame in frames])), to_codes(np.array(chroma)))


def _cut(sheet: Codes, grid: int) -> Codes:
    """[planes, H, W] to [grid * grid, planes, H / grid, W / grid]."""
    planes, side = len(sheet), sheet.shape[1] // grid
    return (
        sheet.reshape(planes, grid, side, grid, side).transpose(1, 3, 0, 2, 4).reshape(-1, planes, side, side)
    )


@dataclass(frozen=True)
class PatchMaker:
    sources: Sequence[Source]
    shares: Sequence[float]  # of each source, summing to 1
    encoders: Sequence[str]  # one named twice is used twice as often
    ffmpeg: str
    grid: int = GRID
    siting: str | None = None  # of the chroma to learn, or None for luma

    def sheet(self, rng: np.random.Generator) -> tuple[Codes, Codes]:
        """A network's inputs [N, planes, SIDE / 2, SIDE / 2] and targets [N, planes, SIDE, SIDE]."""
        picks = rng.choice(len(self.sources), (self.grid, self.grid), p=self.shares)
        sheet = np.block([[_patch(self.sources[i], rng) for i in row] for row in picks])
        clean = rng.random() < CLEAN_SHARE
        # The frame that is kept is a key frame, or a P or B frame of a short clip.
        still = clean or rng.random() < 0.7
        times = range(1) if still else range(-rng.integers(1, 4), rng.integers(1, 3))
        clip = (
            _film_chroma(sheet, times, self.siting, rng) if self.siting else _film_luma(sheet[0], times, rng)
        )
        if not clean:
            clip = compress(self.ffmpeg, clip, str(rng.choice(self.encoders)), int(rng.integers(*QP_RANGE)))
        luma, chroma = (part[times.index(0)] for part in clip)
        if not self.siting:
            return _cut(luma[None], self.grid), _cut(to_codes(sheet), self.grid)
        phases = [luma[y::2, x::2] for y in range(2) for x in range(2)]
        inputs = _cut(np.stack([*phases, *chroma]), self.grid)
        tall = rng.random(len(inputs)) < TALL_SHARE
        if self.siting != "topleft":  # 4:2:2 is centred on its rows
            rows = to_codes(inputs[tall, :2] / 2 + inputs[tall, 2:4] / 2)
            inputs[tall, :4] = np.tile(rows, (1, 2, 1, 1))
        return inputs, _cut(to_codes(sheet[1:]), self.grid)
