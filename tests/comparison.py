"""Measures scale_cuda and sharpfin_cuda on drawn pictures: the table and figure of docs/comparison.md."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from rawvideo import Planes, Shape, on_device, run_each

FILTERS = ("scale_cuda", "sharpfin_cuda")
TILE = (192, 108)
Plane = NDArray[np.float64]


@dataclass
class Case:
    name: str
    measure_name: str
    source: Shape
    planes: Planes
    output: Shape
    measure: Callable[[Planes], float]
    view: Callable[[Planes], Plane] | None = None
    options: str = "interp_algo=lanczos"
    our_options: str = ""
    before: str = "null"
    tags: str = "range=tv"

    def run(self) -> list[Planes]:
        size = f"w={self.output.width}:h={self.output.height}:format={self.output.format}"
        chains = [f"{self.before},{name}={size}:{self.options}" for name in FILTERS]
        chains[1] += self.our_options
        jobs = [(on_device(chain, self.output.format), self.output) for chain in chains]
        return run_each(self.planes, self.source, jobs, self.tags)


def grey(luma: Plane, output: tuple[int, int], depth: int = 8) -> tuple[Shape, Planes, Shape]:
    shape = Shape("yuv420p" if depth == 8 else "yuv420p10le", luma.shape[1], luma.shape[0])
    chroma = np.full(shape.plane_shapes()[1], 2.0 ** (depth - 1))
    return shape, [luma, chroma, chroma], Shape("yuv420p", *output)


def pillow_error(luma: Plane) -> Callable[[Planes], float]:
    def measure(planes: Planes) -> float:
        resized = Image.fromarray(luma.astype(np.float32)).resize(
            planes[0].shape[::-1], Image.Resampling.LANCZOS
        )
        return float(abs(planes[0] - np.clip(resized, 0, 255)).mean())

    return measure


def luma_view(planes: Planes) -> Plane:
    return planes[0]


def geometry_cases() -> list[Case]:
    y, x = np.mgrid[:216, :384].astype(np.float64)
    waves = np.round(125 + 50 * np.sin(x / 17) + 50 * np.cos(np.hypot(x - 192, y - 108) / 9))
    stripes = 255.0 * (x // 23 % 2)
    spot = 60 + 160 * np.exp(-((np.hypot(x[::2, ::2] - 190, y[::2, ::2] - 108) / 24) ** 2))
    error = "mean difference from Pillow, code values"

    def wrapped(planes: Planes) -> float:
        return float(100 * (abs(planes[0] - (stripes[::2, ::2] + stripes[::2, 1::2]) / 2) > 200).mean())

    def chroma_shift(planes: Planes) -> float:
        mass = np.maximum(planes[1] - 61, 0).sum(axis=0)
        return float(abs(mass @ (2 * np.arange(mass.size)) / mass.sum() - (190.5 / 4 - 0.5)))

    return [
        Case("Width alone, 4:3", error, *grey(waves, (288, 216)), pillow_error(waves), luma_view),
        Case(
            "Flat 200, uneven ratio",
            "worst error, code values",
            *grey(waves * 0 + 200, (250, 142)),
            lambda planes: abs(planes[0] - 200).max(),
        ),
        Case(
            "Full-range stripes, 2:1",
            "wrapped samples, %",
            *grey(stripes, TILE),
            wrapped,
            luma_view,
            our_options=":light=linear",
            tags="range=pc",
        ),
        Case(
            "crop at 101,51, then resize",
            error,
            *grey(waves, TILE),
            pillow_error(waves[51:141, 101:261]),
            luma_view,
            before="crop=160:90:101:51:exact=1",
        ),
        Case(
            "Left-sited chroma, 4:1",
            "shift, output pixels",
            Shape("yuv420p", 384, 216),
            [waves, spot, spot],
            Shape("yuv420p", 96, 54),
            chroma_shift,
            tags="chroma_location=left",
        ),
    ]


def content_cases() -> list[Case]:
    y, x = np.mgrid[:216, :384].astype(np.float64)
    ramp = np.round(400 + 16 * x / 384)
    disc = 255.0 * (np.hypot(x[:54, :96] - 48, y[:54, :96] - 27) < 20)
    rows, columns = np.ogrid[-540:540, -960:960]
    plate = 125.5 + 109.5 * np.cos(np.pi * (rows**2 + columns**2) / 1920)
    outer_rings = (np.hypot(rows, columns)[5::10, 5::10] > 200)[4:-4, 4:-4]
    lines = 255.0 * (x % 8 == 0)

    def block_means(plane: Plane) -> Plane:
        return plane.reshape(plane.shape[0], 24, -1).mean(axis=(0, 2))

    def light(plane: Plane) -> float:
        value = plane / 255
        return float(np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4).mean())

    return [
        Case(
            "Slow 10-bit ramp to 8 bits",
            "worst local mean error, code values",
            *grey(ramp, TILE, 10),
            lambda planes: abs(block_means(planes[0]) - block_means(ramp) / 4).max(),
            lambda planes: (planes[0] - 99) * 42,
        ),
        Case(
            "Fields, 2:1, interl=1",
            "worst error, code values",
            *grey(50 + 150 * (y % 2), TILE),
            lambda planes: abs(planes[0] - (50 + 150 * (y[:108, :192] % 2))).max(),
            lambda planes: planes[0][:27, :48],
            our_options=":interl=1",
            tags="field_mode=tff",
        ),
        Case(
            "White on transparent, 2x",
            "darkest visible pixel",
            Shape("rgba", 96, 54),
            [disc] * 4,
            Shape("rgba", *TILE),
            lambda planes: planes[0][planes[3] >= 16].min(),
            lambda planes: 255 + (planes[0] - 255) * planes[3] / 255,
            options="interp_algo=bilinear",
            tags="range=pc",
        ),
        Case(
            "Zone plate, 10:1",
            "outer rings' deviation, code values",
            *grey(plate, TILE),
            lambda planes: planes[0][4:-4, 4:-4][outer_rings].std(),
            luma_view,
        ),
        Case(
            "Thin lines, 4:1, light=linear",
            "light kept, %",
            *grey(lines, (96, 54)),
            lambda planes: 100 * light(planes[0]) / light(lines),
            luma_view,
            our_options=":light=linear",
            tags="range=pc",
        ),
    ]


def draw(columns: list[tuple[str, list[Plane]]], path: str) -> None:
    """Four cases to a row, each with scale_cuda above sharpfin_cuda."""
    left, caption, gap = 90, 18, 6
    block = (TILE[0] + gap, caption + 2 * (TILE[1] + gap))
    figure = Image.new("L", (left + 4 * block[0], (len(columns) + 3) // 4 * block[1]), 235)
    pen = ImageDraw.Draw(figure)
    for i, (name, views) in enumerate(columns):
        x, y = left + i % 4 * block[0], i // 4 * block[1]
        pen.text((x, y + 3), name)
        for row, (label, view) in enumerate(zip(FILTERS, views, strict=True)):
            top = y + caption + row * (TILE[1] + gap)
            tile = Image.fromarray(view.clip(0, 255).astype(np.uint8)).resize(TILE, Image.Resampling.NEAREST)
            figure.paste(tile, (x, top))
            pen.text((4, top + TILE[1] // 2), label)
    figure.save(path, optimize=True)


def main() -> None:
    columns = []
    print(f"| Input | Measure | `{FILTERS[0]}` | `{FILTERS[1]}` |\n|---|---|---|---|")
    for case in geometry_cases() + content_cases():
        results = case.run()
        figures = " | ".join(f"{round(case.measure(planes), 2):g}" for planes in results)
        print(f"| {case.name} | {case.measure_name} | {figures} |", flush=True)
        if case.view:
            columns.append((case.name, [case.view(planes) for planes in results]))
    draw(columns, sys.argv[1])


if __name__ == "__main__":
    main()
