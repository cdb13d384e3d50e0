# Scores upscalers through FFmpeg itself, and prints the tables of docs/models.md.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shrink pictures and clips, compress them, enlarge them with each model, and compare.

Each FOOTAGE folder is one kind of content. Lanczos is always scored beside the models.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import SupportsFloat

import numpy as np
from PIL import Image, ImageDraw
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from . import pictures
from .pictures import LANCZOS, Clip, Codes, upscale
from .shrink import KERNELS, shrink_clip, subsample

QPS = [25, 32]
CLIP_FRAMES = 4
PAN_MARGIN = 16  # the pan wraps around, so its edge is left out
CROP_SIDE = 96
GREY = 8  # an item whose chroma spans no more codes than this has no score for it


@dataclass(frozen=True)
class Item:
    kind: str
    name: str
    truth: Clip


def _read_item(path: Path, ffmpeg: str, size: tuple[int, int]) -> Clip:
    """The centre of a picture, or of a clip's first frames, in limited range."""
    width, height = size
    if path.suffix.lower() in pictures.VIDEO_SUFFIXES:
        crop = f"crop={width}:{height},scale=out_range=tv,format=yuv420p"
        options = f"-vf {crop} -fps_mode passthrough -frames:v {CLIP_FRAMES} -f rawvideo -"
        data = pictures.run_ffmpeg(ffmpeg, ["-i", f"file:{path}", *options.split()])
        return Clip.from_raw(data, height, width)
    planes = pictures.to_yuv(pictures.read_frames(path, ffmpeg)[0])
    if planes.shape[1] > planes.shape[2]:
        planes = planes.swapaxes(1, 2)
    top, left = (planes.shape[1] - height) // 2, (planes.shape[2] - width) // 2
    if min(top, left) < 0:
        raise ValueError(f"{path}: smaller than --size {width} {height}")
    luma, *chroma = planes[:, top : top + height, left : left + width]
    subsampled = np.array([[subsample(plane, "left") for plane in chroma]])
    return Clip(pictures.to_codes(luma[None]), pictures.to_codes(subsampled))


def _degrade(args: argparse.Namespace, item: Item) -> list[Clip]:
    """The item clean and at each QP, and its first frame's luma panned by one output pixel."""
    clean = shrink_clip(item.truth, args.ratio, args.kernel)
    clips = [pictures.compress(args.ffmpeg, clean, "libx264", qp) for qp in args.qp]
    panned = Clip.grey(np.roll(item.truth.luma[:1], 1, axis=2))
    return [clean, *clips, shrink_clip(panned, args.ratio, args.kernel)]


def _vmaf(program: str, truth: Clip, result: Clip) -> float:
    _, height, width = truth.luma.shape
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "truth").write_bytes(truth.raw())
        Path(folder, "result").write_bytes(result.raw())
        options = f"-r truth -d result -w {width} -h {height} -p 420 -b 8 -q --json -o log"
        subprocess.run([program, *options.split()], cwd=folder, check=True)
        return float(json.loads(Path(folder, "log").read_text())["pooled_metrics"]["vmaf"]["mean"])


def _psnr(truth: Codes, result: Codes) -> float:
    """The mean over the frames. One that comes out exact, such as a black one, counts as 100 dB."""
    frames = zip(truth, result, strict=True)
    return float(
        np.mean([100 if np.array_equal(*pair) else peak_signal_noise_ratio(*pair) for pair in frames])
    )


def measure(args: argparse.Namespace, truth: Clip, results: Sequence[Clip]) -> dict[str, float]:
    """Scores of one item, from the enlarged clips of _degrade(). All are of luma unless they say so."""
    *clips, panned = results
    conditions = dict(zip(["clean", *(f"QP {qp}" for qp in args.qp)], clips, strict=True))
    luma = {name: _psnr(truth.luma, clip.luma) for name, clip in conditions.items()}
    scores: dict[str, SupportsFloat] = {**luma, "PSNR": np.mean(list(luma.values()))}
    ssim = partial(structural_similarity, gaussian_weights=True, use_sample_covariance=False)
    scores["SSIM"] = np.mean([list(map(ssim, truth.luma, clip.luma)) for clip in clips])
    if args.vmaf:
        scores["VMAF"] = np.mean([_vmaf(args.vmaf, truth, clip) for clip in clips])
    change = np.roll(panned.luma[0], -1, axis=1).astype(float) - clips[0].luma[0]
    scores["flicker"] = np.sqrt(np.mean(change[:, PAN_MARGIN:-PAN_MARGIN] ** 2))
    for name, clip in conditions.items():
        scores[f"chroma {name}"] = _psnr(truth.chroma, clip.chroma) if np.ptp(truth.chroma) > GREY else np.nan
    return {name: float(value) for name, value in scores.items()}


def _label(model: str) -> str:
    return Path(model).stem


def _mean(scores: Sequence[float]) -> float:
    return np.nan if np.isnan(scores).all() else float(np.nanmean(scores))


def _print_table(title: str, scores: dict[str, list[dict[str, float]]]) -> None:
    columns = list(scores[LANCZOS][0])
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for model, rows in scores.items():
        means = (f"{_mean([row[c] for row in rows]):.{4 if c == 'SSIM' else 2}f}" for c in columns)
        print(f"| {_label(model)} | {' | '.join(means)} |")


def _crops(items: Sequence[Item], results: dict[str, list[Clip]]) -> Image.Image:
    """A row for each item: the centre of its last frame, with every pixel shown twice."""
    columns = {"Original": [item.truth for item in items], **results}
    step, heading = CROP_SIDE + 2, 14
    sheet = Image.new("RGB", (len(columns) * step, heading + len(items) * step), "white")
    for x, (model, clips) in enumerate(columns.items()):
        ImageDraw.Draw(sheet).text((x * step, 1), _label(model), "black")
        for y, clip in enumerate(clips):
            top, left = ((side - CROP_SIDE) // 2 for side in clip.luma.shape[1:])
            crop = clip.picture(-1).crop((left, top, left + CROP_SIDE, top + CROP_SIDE))
            sheet.paste(crop, (x * step, heading + y * step))
    return sheet.resize((2 * sheet.width, 2 * sheet.height), Image.Resampling.NEAREST)


def _score(args: argparse.Namespace, pool: ThreadPoolExecutor) -> None:
    items = []
    for folder in args.footage:
        paths = pictures.find_files([folder], pictures.PICTURE_SUFFIXES | pictures.VIDEO_SUFFIXES)
        if not paths:
            raise ValueError(f"{folder}: no pictures or videos")
        truths = pool.map(lambda path: _read_item(path, args.ffmpeg, args.size), paths)
        items += [Item(folder.name, p.stem, t) for p, t in zip(paths, truths, strict=True)]
    clips = [clip for group in pool.map(partial(_degrade, args), items) for clip in group]
    spans = list(pairwise(np.cumsum([0, *(len(clip.luma) for clip in clips)])))
    models = [LANCZOS, *args.model]
    enlarged = pool.map(partial(upscale, args.ffmpeg, Clip.join(clips), size=args.size), models)
    results = {
        model: [clip.part(*span) for span in spans] for model, clip in zip(models, enlarged, strict=True)
    }

    each = len(args.qp) + 2
    jobs = {
        model: [
            pool.submit(measure, args, item.truth, clips[i * each : (i + 1) * each])
            for i, item in enumerate(items)
        ]
        for model, clips in results.items()
    }
    for kind in [None, *dict.fromkeys(item.kind for item in items)]:
        chosen = [i for i, item in enumerate(items) if kind in (None, item.kind)]
        scores = {model: [jobs[model][i].result() for i in chosen] for model in models}
        _print_table(f"{kind or 'All'} ({len(chosen)})", scores)
    if args.crops:
        shown = [i for i, item in enumerate(items) if not args.show or item.name in args.show]
        compressed = {model: [results[model][i * each + 1] for i in shown] for model in models}
        _crops([items[i] for i in shown], compressed).save(args.crops)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m models.score", description=__doc__)
    add = parser.add_argument
    add("footage", nargs="+", type=Path, help="folders of pictures and videos never trained on")
    add("--model", action="append", required=True, help="a built-in name or a shader; repeatable")
    add("--size", type=int, nargs=2, default=(480, 320), help="of the centre that is scored")
    add("--ratio", type=float, choices=[1.5, 2, 3], default=2, help="of that size to the input's")
    add("--kernel", choices=KERNELS, default="bicubic", help="for shrinking")
    add("--qp", type=int, nargs="+", default=QPS, help="of libx264; default: %(default)s")
    add("--ffmpeg", default="bin/ffmpeg", help="with our filters and libx264")
    add("--vmaf", help="libvmaf's vmaf program, to score with it too")
    add("--crops", type=Path, help="write side-by-side crops at the first QP to this PNG file")
    add("--show", action="append", help="a file's stem, to limit the crops to; repeatable")
    args = parser.parse_args()
    if any(side % (4 if args.ratio == 2 else 6) or side < 4 * PAN_MARGIN for side in args.size):
        parser.error(f"--size takes multiples of 4, or at other ratios than 2 of 6, from {4 * PAN_MARGIN}")
    try:
        with ThreadPoolExecutor() as pool:
            _score(args, pool)
    except (ValueError, OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
