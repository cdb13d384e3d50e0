# The trainer's command line: from pictures and videos to mpv shaders and Magpie effects.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Train networks that double luma or chroma, for cunny_cuda, mpv and Magpie. Run it again to resume."""

import argparse
import pickle
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from . import export, patches, pictures, synthetic
from .trainer import PAN_PERIOD, Trainer

BUILT_IN = {"fast": [8] * 5, "balanced": [16] * 5, "best": [32] * 5}
CHROMA_WIDTHS = [16] * 4
MAX_HIDDEN_LAYERS = 24  # each takes a pixel off every side of a patch
DEFAULT_ENCODERS = [*["libx264"] * 9, "libx265", "libx265", "libsvtav1", "libvpx-vp9"]
SYNTHETIC_PICTURES = 16  # of each kind
LUMA_DRAWINGS = (0.25, 0.35, 0.4)  # shares of dead leaves, cartoons and screens
CHROMA_DRAWINGS = (0.1, 0.2, 0.7)
SAVE_PERIOD = 30  # seconds
REPORT_PERIOD = 20  # steps

_maker: patches.PatchMaker  # a worker process's


def _model(text: str) -> tuple[str, list[int]]:
    if text in BUILT_IN:
        return text, BUILT_IN[text]
    match = re.fullmatch(r"([\w-]+)=(\d+(?:,\d+)*)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"use {', '.join(BUILT_IN)} or NAME=16,16,8")
    widths = [int(width) for width in match[2].split(",")]
    if len(widths) > MAX_HIDDEN_LAYERS:
        raise argparse.ArgumentTypeError(f"at most {MAX_HIDDEN_LAYERS} hidden layers")
    return match[1], widths


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError("must be above zero")
        return kind(text)

    return number


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m models.train", description=__doc__)
    add = parser.add_argument
    add("footage", nargs="+", type=Path, help="sharp pictures, videos, fonts, or folders of them")
    add("-o", "--output", type=Path, required=True, help="folder for shaders and checkpoint")
    add("--model", type=_model, action="append", help="fast, balanced, best or NAME=16,16,8")
    add("--chroma", choices=export.SITINGS, help="learn to double chroma of this siting, not luma")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--steps", type=_positive(int), default=20000, help="default: %(default)s")
    length.add_argument("--seconds", type=_positive(float), help="wall clock, preparation included")
    add(
        "--patches",
        type=_positive(int),
        default=25600,
        help="20 KiB each, or 56 for chroma; default: %(default)s",
    )
    add("--batch", type=_positive(int), default=32, help="patches a step; default: %(default)s")
    add("--rate", type=_positive(float), default=8e-3, help="falls to 0; default: %(default)s")
    add("--synthetic", type=float, default=0.2, help="share of drawn patches; default: %(default)s")
    add("--encoder", action="append", choices=pictures.ENCODERS, help="default: a mix of all")
    add("--start-from", type=Path, help="an earlier run's checkpoint.pt or .glsl, to train further")
    add("--seed", type=int, default=0)
    add("--device", choices=["cpu", "cuda"], default="cuda" if torch.cuda.is_available() else "cpu")
    add("--bfloat16", action="store_true", help="faster on a CPU that has it")
    add("--ffmpeg", default="ffmpeg", help="the program that decodes and compresses")
    args = parser.parse_args()
    if not 0 <= args.synthetic <= 1:
        parser.error("--synthetic must be from 0 to 1")
    if args.batch < PAN_PERIOD:
        parser.error(f"--batch must be at least {PAN_PERIOD}")
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU; use --device cpu")
    args.model = dict(args.model or [])
    args.encoder = args.encoder or DEFAULT_ENCODERS
    return args


def _patch_maker(args: argparse.Namespace) -> patches.PatchMaker:
    files = pictures.find_files(args.footage, pictures.PICTURE_SUFFIXES | pictures.VIDEO_SUFFIXES)
    frames = [frame for path in files for frame in pictures.read_frames(path, args.ffmpeg)]
    real = [frame for frame in frames if min(frame.size) >= patches.SIDE]
    if not real:
        raise ValueError(f"found no picture or video of at least {patches.SIDE} pixels each way")
    print(f"Training on {len(real)} pictures; {len(frames) - len(real)} more are too small.")
    fonts = pictures.find_files(args.footage, pictures.FONT_SUFFIXES)
    # No more drawings than a short run can use.
    count = min(SYNTHETIC_PICTURES, 1 + int(args.patches * args.synthetic / 200))
    rngs = [np.random.default_rng([args.seed, 0, i]) for i in range(3 * count)]
    with ProcessPoolExecutor() as pool:
        leaves = pool.map(synthetic.dead_leaves, rngs[:count])
        cartoons = pool.map(synthetic.cartoon, rngs[count : 2 * count])
        screens = pool.map(synthetic.screen, rngs[2 * count :], [fonts] * count)
        drawn = [*leaves, *cartoons, *screens]
    kinds = np.repeat(CHROMA_DRAWINGS if args.chroma else LUMA_DRAWINGS, count) / count
    sizes = np.sqrt([frame.width * frame.height for frame in real])
    shares = [*(1 - args.synthetic) * sizes / sizes.sum(), *args.synthetic * kinds]
    sources = [patches.Source.of(picture, bool(args.chroma)) for picture in real + drawn]
    # Sheets differ in kernel and codec, so a short run has smaller ones rather than fewer.
    grid = int(np.clip((args.patches / 100) ** 0.5, 2, patches.GRID))
    return patches.PatchMaker(sources, shares, args.encoder, args.ffmpeg, grid, args.chroma)


def _start_worker(maker: patches.PatchMaker) -> None:
    global _maker
    _maker = maker


def _make_sheet(rng: np.random.Generator) -> tuple[pictures.Codes, pictures.Codes]:
    return _maker.sheet(rng)


def _prepare(args: argparse.Namespace) -> Trainer:
    """Workers make the patches while the device warms up."""
    maker = _patch_maker(args)
    each = maker.grid**2
    count = -(-args.patches // each)
    with ProcessPoolExecutor(initializer=_start_worker, initargs=(maker,)) as pool:
        sheets = pool.map(_make_sheet, [np.random.default_rng([args.seed, 1, i]) for i in range(count)])
        torch.manual_seed(args.seed)
        trainer = Trainer(
            args.model, count * each, args.batch, torch.device(args.device), args.chroma, args.bfloat16
        )
        for index, (inputs, targets) in enumerate(tqdm(sheets, "patches", count, unit="sheet")):
            trainer.inputs[index * each : (index + 1) * each] = torch.tensor(inputs)
            trainer.targets[index * each : (index + 1) * each] = torch.tensor(targets)
    return trainer


def _load(path: Path, args: argparse.Namespace) -> dict[str, Any]:
    try:
        saved: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, EOFError, RuntimeError) as error:
        raise ValueError(f"{path}: not a checkpoint") from error
    if not isinstance(saved, dict) or "shapes" not in saved:
        raise ValueError(f"{path}: not a checkpoint of this trainer")
    if bool(saved.get("chroma")) != bool(args.chroma):
        raise ValueError(f"{path}: --chroma goes with a run on chroma, and only with one")
    for name, widths in args.model.items():
        if saved["shapes"].get(name) != widths:
            raise ValueError(f"{path} holds other models: {saved['shapes']}")
    return saved


def _read_shader(args: argparse.Namespace) -> list[export.Layer]:
    """The layers of --start-from, whose name and shape are the default for --model."""
    path = args.start_from
    try:
        layers = export.read_mpv_shader(path.read_text("utf-8"))
    except ValueError as error:
        raise ValueError(f"{path}: not a whole shader that this trainer wrote") from error
    widths = [len(bias) for _, bias in layers[:-1]]
    args.model = args.model or {path.stem: widths}
    if (layers[0][0].shape[1] > 1) != bool(args.chroma):
        raise ValueError(f"{path}: --chroma goes with a shader of chroma, and only with one")
    if any(other != widths for other in args.model.values()):
        raise ValueError(f"{path} has the widths {widths}; leave out --model")
    return layers


def _save(trainer: Trainer, args: argparse.Namespace, progress: float) -> None:
    states = {name: student.state_dict() for name, student in trainer.students.items()}
    saved = {
        "shapes": args.model,
        "chroma": bool(args.chroma),
        "states": states,
        "steps": trainer.steps,
        "progress": torch.tensor(progress),
    }
    # Renamed into place, so that an interruption leaves the last checkpoint whole.
    torch.save(saved, args.output / "checkpoint.new")
    (args.output / "checkpoint.new").replace(args.output / "checkpoint.pt")
    for name, student in trainer.students.items():
        layers = student.network.fold()
        (args.output / f"{name}.glsl").write_text(export.mpv_shader(name, layers, args.chroma), "utf-8")
        if not args.chroma:  # Magpie has only RGB
            (args.output / f"{name}.hlsl").write_text(export.magpie_effect(name, layers), "utf-8")


def _schedule(args: argparse.Namespace, started: float, done: float) -> Iterator[float]:
    """The share of the run that is done before each step."""
    if args.seconds is None:
        yield from (step / args.steps for step in range(round(done * args.steps), args.steps))
        return
    begin = time.monotonic()
    span = args.seconds - (begin - started)
    if span <= 0:
        raise ValueError("the patches took all the time; raise --seconds or lower --patches")
    while (progress := done + (time.monotonic() - begin) / span) < 1:
        yield progress


def _train(args: argparse.Namespace) -> None:
    started = time.monotonic()
    torch.set_flush_denormal(True)  # a long run gathers enough of them to halve its speed
    layers = _read_shader(args) if args.start_from and args.start_from.suffix == ".glsl" else None
    args.model = args.model or ({"chroma": CHROMA_WIDTHS} if args.chroma else dict([_model("balanced")]))
    for widths in args.model.values():
        export.check_widths(widths, bool(args.chroma))
    pictures.check_encoders(args.ffmpeg, args.encoder)
    checkpoint = args.output / "checkpoint.pt"
    source = checkpoint if checkpoint.exists() else None if layers else args.start_from
    saved = _load(source, args) if source else None
    done = saved["progress"].item() if saved and source is checkpoint else 0.0
    if done >= 1:
        raise ValueError(f"{args.output} holds a finished run; choose another --output")
    args.output.mkdir(parents=True, exist_ok=True)
    trainer = _prepare(args)
    if saved:
        trainer.steps = saved["steps"]
        for name, student in trainer.students.items():
            student.load_state_dict(saved["states"][name])
    elif layers:
        for student in trainer.students.values():
            student.network.unfold(layers)
    torch.manual_seed(args.seed + trainer.steps)

    next_save = time.monotonic() + SAVE_PERIOD
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(desc="training", total=1.0, initial=done, bar_format=layout) as bar:
        for progress in _schedule(args, started, done):
            if time.monotonic() > next_save:
                _save(trainer, args, progress)
                next_save = time.monotonic() + SAVE_PERIOD
            trainer.step(args.rate * (1 - progress))
            if trainer.steps % REPORT_PERIOD == 0:
                scores = {name: f"{s.psnr.item():.2f} dB" for name, s in trainer.students.items()}
                bar.set_postfix(scores, refresh=False)
                bar.update(progress - bar.n)
        bar.update(1 - bar.n)
    _save(trainer, args, 1.0)
    print(f"Wrote the shaders to {args.output} after {trainer.steps} steps.")


def main() -> None:
    args = _parse_arguments()
    try:
        _train(args)
    except (ValueError, OSError) as error:
        raise SystemExit(f"error: {error}") from error
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. The same command resumes from the last save.") from None


if __name__ == "__main__":
    main()
