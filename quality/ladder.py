"""Takes a clip down to a rung, through an encoder and back up, and scores what a viewer would see."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import hashlib
import json
import re
import subprocess
from dataclasses import dataclass
from math import inf, log10
from pathlib import Path
from statistics import fmean

# Both sides stay even at 1.5:1, 2:1 and 3:1.
SIDE_MULTIPLE = 12

# One thread makes the bits repeatable. An encoder's banner is left out, as it would weigh on a short clip.
ENCODERS = {
    "x264": "-c:v libx264 -preset medium -threads 1 -bsf:v filter_units=remove_types=6 -f h264",
    "x265": "-c:v libx265 -preset medium -x265-params info=0:pools=none:frame-threads=1:log-level=0 -f hevc",
}
VMAF_MODELS = {"VMAF": "vmaf_v0.6.1", "NEG": "vmaf_v0.6.1neg"}

Point = dict[str, float]


class MeasurementError(Exception):
    """A failure that one line explains."""


def psnr(mean_square_error: float) -> float:
    return 10 * log10(255**2 / mean_square_error) if mean_square_error else inf


def run_ffmpeg(program: str, *arguments: str | Path, folder: Path | None = None) -> None:
    command = [program, "-nostdin", "-y", "-v", "error", *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = next(iter(result.stderr.splitlines()), f"status {result.returncode}")
        raise MeasurementError(f"{Path(program).name} failed: {cause}")


@dataclass(frozen=True)
class Video:
    """A YUV4MPEG file."""

    path: Path

    @property
    def size(self) -> tuple[int, int]:
        with self.path.open("rb") as file:
            header = re.match(rb"YUV4MPEG2 W(\d+) H(\d+)", file.readline())
        if not header:
            raise MeasurementError("it has no frames")
        return int(header[1]), int(header[2])

    @property
    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def excerpt(ffmpeg: str, clip: Path, box: tuple[int, int], frames: int, output: Path) -> Video:
    """The middle of a clip's first frames, unscaled, at 25 frames a second so that CRFs mean the same."""
    width, height = (
        f"'trunc(min({side},{limit})/{SIDE_MULTIPLE})*{SIDE_MULTIPLE}'"
        for side, limit in zip(("iw", "ih"), box, strict=True)
    )
    filters = f"crop={width}:{height},scale=out_range=tv,format=yuv420p,setsar=1,setfield=prog"
    source = ["-r", "25", "-i", f"file:{clip}", "-map", "0:v:0"]
    run_ffmpeg(ffmpeg, *source, "-vf", filters, "-frames:v", str(frames), output)
    return Video(output)


def shrink(ffmpeg: str, source: Video, ratio: float, options: str | None, output: Path) -> Video:
    """Shrink with these options of sharpfin_cuda, or for None with scale's Lanczos."""
    width, height = (2 * round(side / ratio / 2) for side in source.size)
    if options is None:
        device, filters = [], f"scale={width}:{height}:flags=lanczos+accurate_rnd"
    else:
        device = ["-init_hw_device", "cuda"]
        filters = f"hwupload,sharpfin_cuda=w={width}:h={height}:{options},hwdownload,format=yuv420p"
    run_ffmpeg(ffmpeg, *device, "-i", source.path, "-vf", filters, output)
    return Video(output)


@dataclass(frozen=True)
class Viewing:
    """How a rung is encoded, enlarged and scored."""

    ffmpeg: str
    encoder: str
    player: str
    with_vmaf: bool

    def point(self, source: Video, rung: Video, crf: int, cache: Path) -> Point:
        """The bytes and scores at one CRF. The pixels name the cache's entry, so it outlives a rebuild."""
        key = f"{self} {crf} {ENCODERS[self.encoder]} {self._graph(source)} {source.digest} {rung.digest}"
        entry = cache / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
        if not entry.exists():
            point = self._measure(source, rung, crf)
            cache.mkdir(parents=True, exist_ok=True)
            entry.write_text(json.dumps(point))
        return json.loads(entry.read_text())

    def _graph(self, source: Video) -> str:
        width, height = source.size
        graph = (
            f"[0]scale={width}:{height}:flags={self.player}+accurate_rnd,settb=1,setpts=N[seen];"
            "[1]settb=1,setpts=N,split[source][again];"
            "[seen][source]psnr,metadata=print:key=lavfi.psnr.mse.y:file=errors.txt"
        )
        if not self.with_vmaf:
            return f"{graph};[again]nullsink"
        models = "|".join(rf"version={version}\:name={name}" for name, version in VMAF_MODELS.items())
        return f"{graph}[same];[same][again]libvmaf=model='{models}':log_fmt=json:log_path=vmaf.json"

    def _measure(self, source: Video, rung: Video, crf: int) -> Point:
        folder = rung.path.parent
        coded = folder / "coded"
        run_ffmpeg(self.ffmpeg, "-i", rung.path, "-crf", str(crf), *ENCODERS[self.encoder].split(), coded)
        inputs: list[str | Path] = ["-i", coded, "-i", source.path]
        run_ffmpeg(self.ffmpeg, *inputs, "-lavfi", self._graph(source), "-f", "null", "-", folder=folder)

        error = fmean(map(float, re.findall(r"mse\.y=(\S+)", (folder / "errors.txt").read_text())))
        point = {"bytes": coded.stat().st_size, "PSNR": psnr(error)}
        if self.with_vmaf:
            pooled = json.loads((folder / "vmaf.json").read_text())["pooled_metrics"]
            point |= {name: pooled[name]["mean"] for name in VMAF_MODELS}
        return point
