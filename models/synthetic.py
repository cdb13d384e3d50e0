# Draws training pictures that no package supplies: dead leaves, cartoons and screens of text.
# SPDX-License-Identifier: LGPL-2.1-or-later

import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

SIDE = 640
LETTERS = list(string.ascii_lowercase * 6 + string.printable[:94] + " " * 40)


Colour = tuple[int, ...]


def _colour(rng: np.random.Generator) -> Colour:
    """Grey, muted, any or pure, as designers choose them."""
    kind = rng.random()
    if kind < 0.2:
        return (int(np.clip(rng.uniform(-80, 335), 0, 255)),) * 3
    if kind < 0.5:
        return tuple((rng.uniform(0, 255) + rng.normal(0, 25, 3)).clip(0, 255).astype(int).tolist())
    reach = 0 if kind < 0.75 else 150
    return tuple(rng.uniform(-reach, 255 + reach, 3).clip(0, 255).astype(int).tolist())


def _ink(rng: np.random.Generator, paper: Colour) -> Colour:
    """A colour that can be read on the paper, if only just."""
    while True:
        ink = _colour(rng)
        if abs(np.subtract(ink, paper) @ (0.3, 0.59, 0.11)) > rng.uniform(20, 110):
            return ink


def dead_leaves(rng: np.random.Generator) -> Image.Image:
    """Shapes that hide each other, with sizes spread as in natural scenes, lightly textured."""
    side = 3 * SIDE
    canvas = Image.new("RGB", (side, side), "grey")
    draw = ImageDraw.Draw(canvas)
    smallest = rng.uniform(5, 14)
    radii = np.minimum(smallest / np.sqrt(1 - rng.random(int(side**2 / smallest**2 / 8))), side / 6)
    for radius in radii:
        centre = rng.uniform(0, side, 2)
        level = tuple((rng.normal(128, 50) % 256 + rng.normal(0, 18, 3)).clip(0, 255).astype(int).tolist())
        kind = rng.random()
        if kind < 0.5:
            reach = radius * rng.uniform(0.6, 1.4, 2)
            draw.ellipse([*(centre - reach), *(centre + reach)], fill=level)
        elif kind < 0.9:
            draw.polygon((centre + rng.normal(0, radius, (3, 2))).ravel().tolist(), fill=level)
        else:
            ends = centre + rng.normal(0, 3 * radius, (2, 2))
            draw.line(ends.ravel().tolist(), fill=level, width=int(rng.integers(2, 9)))
    picture = np.asarray(canvas.resize((SIDE, SIDE), Image.Resampling.LANCZOS), np.float64)
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)) + 0.005
    spectrum = np.fft.rfft2(rng.normal(size=(SIDE, SIDE))) / frequency ** rng.uniform(1, 1.6)
    texture = np.fft.irfft2(spectrum)
    picture += texture[..., None] * rng.uniform(3, 18) / texture.std()
    return Image.fromarray(picture.clip(0, 255).round().astype(np.uint8))


def cartoon(rng: np.random.Generator) -> Image.Image:
    """Flat shapes with curved outlines, and pen strokes that taper, as in 2D animation."""
    side = 3 * SIDE
    canvas = Image.new("RGB", (side, side), _colour(rng))
    draw = ImageDraw.Draw(canvas)
    along = np.linspace(0, 1, 24)[:, None]
    pen = rng.uniform(2, 7)

    def curve(start: NDArray[np.float64], end: NDArray[np.float64]) -> NDArray[np.float64]:
        bend = rng.normal(0, 0.6 * np.linalg.norm(end - start), 2)
        return np.asarray(start + along * (end - start) + along * (1 - along) * bend)

    for _ in range(260):
        centre, radius = rng.uniform(0, side, 2), 25 * 10 ** rng.random()
        fill = tuple((0.6 * np.array(_colour(rng)) + rng.uniform(20, 100)).astype(int).tolist())
        ink = tuple((np.array(fill) * rng.uniform(0, 0.5)).astype(int).tolist())
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 7)))
        corners = centre + radius * np.stack([np.cos(angles), np.sin(angles)], 1)
        outline = np.vstack(list(map(curve, corners, np.roll(corners, -1, 0)))).ravel().tolist()
        draw.polygon(outline, fill=fill)
        if rng.random() < 0.75:
            draw.line(outline, fill=ink, width=round(pen * rng.uniform(0.7, 1.6)), joint="curve")
        for _ in range(rng.integers(4)):
            stroke = curve(*(centre + rng.normal(0, radius / 2, (2, 2))))
            swell = np.sin(np.pi * along) * rng.normal(0, pen, 2)
            draw.polygon(np.vstack([stroke, (stroke + swell)[::-1]]).ravel().tolist(), fill=ink)
    return canvas.resize((SIDE, SIDE), Image.Resampling.BICUBIC)


def screen(rng: np.random.Generator, fonts: Sequence[Path]) -> Image.Image:
    """Overlapping panels with rules and lines of text, drawn on the pixel grid."""
    canvas = Image.new("RGB", (SIDE, SIDE), _colour(rng))
    for _ in range(24):
        paper = _colour(rng)
        ink = _ink(rng, paper)
        edge = (
            {"stroke_width": int(rng.integers(1, 3)), "stroke_fill": _ink(rng, ink)}
            if rng.random() < 0.12
            else {}
        )
        width, height = rng.integers(SIDE // 8, SIDE // 2, 2).tolist()
        panel = Image.new("RGB", (width, height), paper)
        draw = ImageDraw.Draw(panel)
        size = int(11 * 4 ** rng.random())
        path = str(fonts[int(rng.integers(len(fonts)))]) if fonts else None
        font = ImageFont.truetype(path, size) if path else ImageFont.load_default()
        for y in range(4, height, int(size * rng.uniform(1.2, 2))):
            if rng.random() < 0.15:
                draw.line([0, y, width, y], fill=ink)
            line = "".join(rng.choice(LETTERS, rng.integers(2, 2 * width // size + 3)))
            draw.text((6, y), line, fill=ink, font=font, **edge)
            if rng.random() < 0.3:
                ink = _ink(rng, paper)
        draw.rectangle([0, 0, width - 1, height - 1], outline=ink, width=int(rng.integers(3)))
        x, y = rng.integers(-SIDE // 8, SIDE, 2).tolist()
        canvas.paste(panel, (x, y))
    return canvas
