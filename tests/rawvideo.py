"""Runs NumPy planes through filters with the ffmpeg command."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Planes = list[NDArray[np.float64]]


def ffmpeg(*arguments: str | Path, level: str = "error") -> str:
    """Run ffmpeg with a CUDA device and return its log."""
    command = [os.environ["FFMPEG"], "-nostdin", "-nostats", "-y", "-v", level, "-init_hw_device", "cuda"]
    result = subprocess.run([*command, *arguments], capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise RuntimeError(f"ffmpeg {' '.join(map(str, arguments))}\n{result.stderr[-1500:]}")
    return result.stderr


@dataclass(frozen=True)
class Shape:
    """A frame in a planar YUV format, or in rgb0 or rgba."""

    format: str
    width: int
    height: int

    @property
    def is_packed(self) -> bool:
        return self.format.startswith("rgb")

    @property
    def dtype(self) -> str:
        return "<u2" if "p1" in self.format else "u1"

    def plane_shapes(self) -> list[tuple[int, int]]:
        luma = (self.height, self.width)
        chroma = ((self.height + 1) // 2, (self.width + 1) // 2) if "420" in self.format else luma
        return [luma, chroma, chroma] + [luma] * (self.is_packed or self.format.startswith("yuva"))

    def pack(self, planes: Planes) -> bytes:
        samples = np.dstack(planes) if self.is_packed else np.concatenate([plane.ravel() for plane in planes])
        return samples.round().astype(self.dtype).tobytes()

    def unpack(self, data: bytes) -> Planes:
        samples = np.frombuffer(data, self.dtype).astype(np.float64)
        if self.is_packed:
            return list(samples.reshape(self.height, self.width, 4).transpose(2, 0, 1))
        shapes = self.plane_shapes()
        parts = np.split(samples, np.cumsum([rows * columns for rows, columns in shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def on_device(filters: str, pixel_format: str) -> str:
    return f"hwupload,{filters},hwdownload,format={pixel_format}"


def run_each(
    planes: Planes, shape: Shape, jobs: list[tuple[str, Shape]], tags: str = "range=auto"
) -> list[Planes]:
    """Put one frame through each job's filters, in one process. tags are options of setparams."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_bytes(shape.pack(planes))
        graph = f"setparams={tags},split={len(jobs)}" + "".join(f"[in{i}]" for i in range(len(jobs)))
        outputs: list[str | Path] = []
        for i, (filters, _) in enumerate(jobs):
            graph += f";[in{i}]{filters}[out{i}]"
            outputs += ["-map", f"[out{i}]", "-f", "rawvideo", folder / str(i)]
        source = f"-f rawvideo -pixel_format {shape.format} -video_size {shape.width}x{shape.height}".split()
        ffmpeg(*source, "-i", folder / "in", "-filter_complex", graph, *outputs)
        return [output.unpack((folder / str(i)).read_bytes()) for i, (_, output) in enumerate(jobs)]
