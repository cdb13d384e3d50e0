"""Prints the BD-rate of sharpfin_cuda against scale's Lanczos. Run it under bin/with-cuda."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from quality import report
from quality.bdrate import bd_rate
from quality.ladder import ENCODERS, SIDE_MULTIPLE, MeasurementError, Point, Viewing, excerpt, shrink


def _box(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)x(\d+)", text)
    if not match or min(map(int, match.groups())) < SIDE_MULTIPLE:
        raise argparse.ArgumentTypeError(f"give WxH, each at least {SIDE_MULTIPLE}")
    return int(match[1]), int(match[2])


def _program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise argparse.ArgumentTypeError(f"{name} is not a program; give the path of an ffmpeg")
    return os.path.abspath(path)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 -m quality", description=__doc__)
    add = parser.add_argument
    add("clips", nargs="+", type=Path, help="SDR videos, or folders of them")
    add(
        "--options",
        nargs="+",
        default=["kernel=stream", "kernel=mks2021", "light=linear"],
        help="options of sharpfin_cuda, a row of the table each",
    )
    add("--ratios", nargs="+", type=float, default=[1.5, 2, 3], help="how far each side shrinks")
    add("--crfs", nargs="+", type=int, default=[18, 23, 28, 33], help="the points of each curve")
    add("--encoder", choices=ENCODERS, default="x264")
    add("--player", choices=["bicubic", "bilinear", "lanczos"], default="bicubic", help="how it enlarges")
    add("--crop", type=_box, default="960x540", help="the most of each clip's middle to use")
    add("--frames", type=int, default=30, help="the most of each clip's start to use")
    add("--scorer", type=_program, required=True, help="the ffmpeg that encodes and scores")
    add("--psnr-only", action="store_true", help="for a scorer without libvmaf")
    add("--cache", type=Path, default="build/quality-cache", help="where scores are kept")
    args = parser.parse_args()
    if len(set(args.crfs)) < 3:
        parser.error("a curve needs at least three different --crfs")
    if args.frames < 1 or not all(1 <= ratio <= SIDE_MULTIPLE / 2 for ratio in args.ratios):
        parser.error(f"--frames must be positive, and --ratios from 1 to {SIDE_MULTIPLE // 2}")
    if "FFMPEG" not in os.environ:
        parser.error("run this under bin/with-cuda, as make quality does")
    return args


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]


def _rates(anchor: list[Point], trial: list[Point]) -> dict[str, float]:
    return {
        metric: bd_rate(*([(point["bytes"], point[metric]) for point in curve] for curve in (anchor, trial)))
        for metric in anchor[0]
        if metric != "bytes"
    }


def _measure(clip: Path, args: argparse.Namespace, folder: Path) -> Iterator[report.Result]:
    ffmpeg = os.environ["FFMPEG"]
    viewing = Viewing(args.scorer, args.encoder, args.player, with_vmaf=not args.psnr_only)
    source = excerpt(ffmpeg, clip, args.crop, args.frames, folder / "source.y4m")

    def curve(ratio: float, options: str | None) -> list[Point]:
        rung = shrink(ffmpeg, source, ratio, options, folder / "rung.y4m")
        return [viewing.point(source, rung, crf, args.cache) for crf in set(args.crfs)]

    anchors = {ratio: curve(ratio, None) for ratio in args.ratios}
    for options in args.options:
        for ratio, anchor in anchors.items():
            yield report.Result(clip.name, options, ratio, _rates(anchor, curve(ratio, options)))


def main() -> None:
    args = _parse()
    results: list[report.Result] = []
    for clip in _files(args.clips):
        print(f"Measuring {clip}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            try:
                results += _measure(clip, args, Path(folder))
            except MeasurementError as error:
                sys.exit(f"{clip}: {error}")
    if not results:
        sys.exit("There are no clips there; name a video, or a folder that holds some")
    print(report.by_clip(results), report.summary(results), sep="\n\n")


if __name__ == "__main__":
    main()
