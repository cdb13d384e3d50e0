"""Prints the PSNR of deinterlacing, beside cubic interpolation. Run it under bin/with-cuda."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from quality import report
from quality.ladder import MeasurementError, Video, excerpt, psnr, run_ffmpeg

Planes = list[NDArray[np.float64]]

# Each makes a frame to flag from a clip's first two, and the frame that it should become.
SCENES = {
    "Moving": ("tinterlace=interleave_top", "null"),
    "Still": ("null", "null"),
    "One field": ("field", "field"),
}
PARTS = {"luma": slice(0, 1), "chroma": slice(1, 3)}


def _first_frame(source: Video, filters: str) -> Planes:
    output = Video(source.path.with_name("frame.y4m"))
    arguments: list[str | Path] = ["-init_hw_device", "cuda", "-i", source.path, "-vf", filters]
    run_ffmpeg(os.environ["FFMPEG"], *arguments, "-frames:v", "1", "-pix_fmt", "yuv420p", output.path)
    width, height = output.size
    samples = output.path.read_bytes().partition(b"\nFRAME\n")[2]
    if not samples:
        raise MeasurementError("it has fewer than two frames")
    luma, chroma = np.split(np.frombuffer(samples, np.uint8).astype(np.float64), [width * height])
    return [luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2)]


def _interpolated(plane: NDArray[np.float64]) -> NDArray[np.float64]:
    """The top field, with its cubic interpolation in place of the bottom one."""
    top = np.pad(plane[::2], ((1, 2), (0, 0)), "edge")
    between = (9 * (top[1:-2] + top[2:-1]) - top[:-3] - top[3:]) / 16
    result = plane.copy()
    result[1::2] = between[: len(plane) // 2].round().clip(0, 255)
    return result


def _psnr(planes: Planes, truth: Planes) -> float:
    return psnr(float(np.mean(np.square(np.subtract(planes, truth)))))


def measure(clip: Path, box: tuple[int, int]) -> dict[tuple[str, str], tuple[float, float]]:
    """For each scene and part, the PSNR of cubic interpolation and of the filter."""
    scores = {}
    with tempfile.TemporaryDirectory() as folder:
        source = excerpt(os.environ["FFMPEG"], clip, box, 2, Path(folder, "source.y4m"))
        for scene, (flagged, true) in SCENES.items():
            truth = _first_frame(source, true)
            cubic = [_interpolated(plane) for plane in truth]
            ours = _first_frame(source, f"{flagged},setfield=tff,sharpfin_cuda=interl=deinterlace")
            for name, part in PARTS.items():
                scores[scene, name] = _psnr(cubic[part], truth[part]), _psnr(ours[part], truth[part])
    return scores


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m quality.fields", description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="progressive videos")
    clips = parser.parse_args().clips
    if "FFMPEG" not in os.environ:
        parser.error("run this under bin/with-cuda")
    scores = []
    for clip in clips:
        try:
            scores.append(measure(clip, (960, 540)))
        except MeasurementError as error:
            sys.exit(f"{clip}: {error}")
    figures = np.array([list(score.values()) for score in scores])
    rows = [
        [name, *(f"{ours:.1f} ({ours - cubic:+.1f})" for cubic, ours in row)]
        for name, row in zip(
            [*(clip.name for clip in clips), "Mean"], [*figures, figures.mean(0)], strict=True
        )
    ]
    print(report.table(["Clip"], [f"{scene}, {part}" for scene, part in scores[0]], rows))


if __name__ == "__main__":
    main()
