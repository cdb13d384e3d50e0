# Reads pictures and videos, and passes 8-bit frames through FFmpeg's codecs and filters.
# SPDX-License-Identifier: LGPL-2.1-or-later

import io
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Codes = NDArray[np.uint8]

FONT_SUFFIXES = {".otf", ".ttf"}
PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".ts", ".webm", ".y4m"}
FRAMES_PER_VIDEO = 200
LANCZOS = "Lanczos"  # stands in for a model's name

# Options that fix the quantiser, with its scale relative to H.264's, and the stream's container.
ENCODERS = {
    "libx264": ("-qp {q}", 1.0, "h264"),
    "libx265": ("-qp {q} -preset fast -x265-params log-level=error:pools=none", 1.0, "hevc"),
    "libvpx-vp9": ("-crf {q} -qmin {q} -qmax {q} -b:v 0 -cpu-used 5", 0.9, "ivf"),
    "libsvtav1": ("-qp {q} -preset 9 -svtav1-params lp=1", 1.5, "ivf"),
}

# From R, G and B in 0..255 to limited-range Y, U and V, by BT.601.
TO_YUV = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]) / 255
BLACK = np.array([16, 128, 128])


class Clip(NamedTuple):
    """Frames of yuv420p."""

    luma: Codes  # [N, H, W], of even size
    chroma: Codes  # [N, 2, H / 2, W / 2]

    @classmethod
    def grey(cls, luma: Codes) -> "Clip":
        count, height, width = luma.shape
        return cls(luma, np.full((count, 2, height // 2, width // 2), 128, np.uint8))

    @classmethod
    def from_raw(cls, data: bytes, height: int, width: int) -> "Clip":
        frames = np.frombuffer(data, np.uint8).reshape(-1, height * width * 3 // 2)
        luma, chroma = np.split(frames, [height * width], axis=1)
        return cls(luma.reshape(-1, height, width), chroma.reshape(-1, 2, height // 2, width // 2))

    @classmethod
    def join(cls, clips: Sequence["Clip"]) -> "Clip":
        return cls(*map(np.concatenate, zip(*clips, strict=True)))

    def part(self, start: int, end: int) -> "Clip":
        return Clip(self.luma[start:end], self.chroma[start:end])

    def picture(self, frame: int) -> Image.Image:
        """Each chroma sample colours four pixels."""
        planes = np.dstack([self.luma[frame], *self.chroma[frame].repeat(2, 1).repeat(2, 2)])
        return Image.fromarray(to_codes((planes - BLACK) @ np.linalg.inv(TO_YUV).T))

    def raw(self) -> bytes:
        return np.hstack([part.reshape(len(part), -1) for part in self]).tobytes()


def to_codes(values: NDArray[np.floating]) -> Codes:
    return np.asarray(values.clip(0, 255).round(), np.uint8)


def to_yuv(image: Image.Image) -> NDArray[np.float32]:
    """[3, H, W], not rounded."""
    return np.moveaxis(np.asarray(image) @ TO_YUV.T + BLACK, 2, 0).astype(np.float32)


def run_ffmpeg(ffmpeg: str, arguments: Sequence[str], data: bytes = b"") -> bytes:
    command = [ffmpeg, "-v", "error", *arguments]
    result = subprocess.run(command, input=data, capture_output=True, check=False)
    if result.returncode:
        raise ValueError(f"{ffmpeg} failed: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout


def find_files(paths: Sequence[Path], suffixes: set[str]) -> list[Path]:
    """The named files and those under the named folders, less hidden ones, in a fixed order."""
    found = []
    for path in paths:
        if not path.exists():
            raise ValueError(f"{path}: no such file or folder")
        found += sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return [path for path in found if path.suffix.lower() in suffixes and path.is_file()]


def to_rgb(image: Image.Image) -> Image.Image:
    """Transparency is laid over grey."""
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        return Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8)).convert("RGB")
    grey = Image.new("RGBA", image.size, "grey")
    return Image.alpha_composite(grey, image.convert("RGBA")).convert("RGB")


def read_frames(path: Path, ffmpeg: str, limit: int = FRAMES_PER_VIDEO) -> list[Image.Image]:
    """A picture, or a video's frames two seconds apart, as RGB."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        try:
            with Image.open(path) as image:
                return [to_rgb(ImageOps.exif_transpose(image))]
        except OSError as error:
            raise ValueError(f"{path}: {error}") from error
    select = "select='isnan(prev_selected_t)+gte(t-prev_selected_t,2)'"
    options = f"-vf {select} -fps_mode passthrough -frames:v {limit} -pix_fmt rgb24 -c:v ppm"
    source = ["-i", f"file:{path}"]
    data = run_ffmpeg(ffmpeg, [*source, *options.split(), "-f", "image2pipe", "-"])
    if not data:
        raise ValueError(f"{path}: no frames")
    first = Image.open(io.BytesIO(data))
    length = data.index(b"\n255\n") + 5 + 3 * first.width * first.height
    return [Image.open(io.BytesIO(data[i : i + length])) for i in range(0, len(data), length)]


def pipe_frames(ffmpeg: str, clip: Clip, arguments: Sequence[str]) -> bytes:
    _, height, width = clip.luma.shape
    source = f"-f rawvideo -pix_fmt yuv420p -s {width}x{height} -i -"
    return run_ffmpeg(ffmpeg, [*source.split(), *arguments], clip.raw())


def check_encoders(ffmpeg: str, encoders: Sequence[str]) -> None:
    listed = run_ffmpeg(ffmpeg, ["-encoders"]).decode().split()
    if missing := sorted(set(encoders) - set(listed)):
        raise ValueError(f"{ffmpeg} lacks {', '.join(missing)}; name those it has with --encoder")


def compress(ffmpeg: str, clip: Clip, encoder: str, qp: int) -> Clip:
    """Encode and decode a clip, at about the quality of H.264 at that QP."""
    options, scale, container = ENCODERS[encoder]
    encode = f"-c:v {encoder} {options.format(q=round(qp * scale))} -threads 1 -f {container} -"
    stream = pipe_frames(ffmpeg, clip, encode.split())
    decode = f"-threads 1 -f {container} -i - -fps_mode passthrough -f rawvideo -"
    return Clip.from_raw(run_ffmpeg(ffmpeg, decode.split(), stream), *clip.luma.shape[1:])


def escape(value: str) -> str:
    """Once for the option parser, and once for the graph's."""
    for _ in range(2):
        value = re.sub(r"([\\':=,;\[\] ])", r"\\\1", value)
    return value


def upscale(ffmpeg: str, clip: Clip, model: str, size: tuple[int, int]) -> Clip:
    """Enlarge to a width and height with cunny_cuda, or with sharpfin_cuda for LANCZOS."""
    width, height = size
    scaler = f"cunny_cuda=w={width}:h={height}:model={escape(model)}"
    if model == LANCZOS:
        scaler = f"sharpfin_cuda={width}:{height}:lanczos"
    graph = f"hwupload_cuda,{scaler},hwdownload,format=yuv420p"
    return Clip.from_raw(pipe_frames(ffmpeg, clip, ["-vf", graph, "-f", "rawvideo", "-"]), height, width)
