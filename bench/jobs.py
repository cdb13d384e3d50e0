"""What is timed, and beside what."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple


class Size(NamedTuple):
    w: int
    h: int

    def __str__(self) -> str:
        return f"{self.w}x{self.h}"

    def shrunk(self, divisor: int) -> "Size":
        return Size(*(max(2, side // divisor // 2 * 2) for side in self))


OURS = "ours"


class Peer(StrEnum):
    SCALE_CUDA = "scale_cuda"  # with its default kernel
    LANCZOS = "scale_cuda Lanczos"
    BILINEAR = "scale_cuda bilinear"
    OVERLAY_CUDA = "overlay_cuda"
    NPP = "NPP"
    COPY = "copy"
    INTERPOLATE = "PyTorch"
    CUDNN = "cuDNN"
    LIBPLACEBO = "libplacebo"
    STOCK_TRANSFERS = "ours, stock transfers"
    NO_FILTER = "no filter"


# Hidden widths of CuNNy's models. Time does not depend on the weights, so these get random ones.
NETWORKS = {
    "8-8-4": (8, 8, 4),
    "12-12-8": (12, 12, 8),
    "4x12": (12,) * 5,
    "4x16": (16,) * 5,
    "4x32": (32,) * 5,
    "8x32": (32,) * 9,
}


class OnnxModel(NamedTuple):
    family: str
    channel_count: int
    width: int
    depth: int  # hidden layers, or blocks


# The architectures of the community's 2x models, also with random weights.
ONNX_MODELS = {
    "artcnn-c4f16": OnnxModel("artcnn-c", 1, 16, 4),
    "artcnn-c4f32": OnnxModel("artcnn-c", 1, 32, 4),
    "artcnn-r8f64": OnnxModel("artcnn-r", 1, 64, 8),
    "compact-8x24": OnnxModel("compact", 3, 24, 8),
    "compact-16x64": OnnxModel("compact", 3, 64, 16),
    "span-5x48": OnnxModel("span", 3, 48, 5),
    "span-8x64": OnnxModel("span", 3, 64, 8),
}


@dataclass(frozen=True)
class Job:
    name: str
    source: Size
    output: Size
    format: str = "nv12"
    options: str = ""
    peers: tuple[Peer, ...] = ()
    model: str = ""  # a key of NETWORKS or ONNX_MODELS, or a built-in; empty for sharpfin_cuda
    tags: str = ""  # of the frames, as frame_time takes them
    logo_format: str = ""  # of a 200x100 logo to overlay; empty for no overlay
    software_in: bool = False
    software_out: bool = False
    streams: int = 1

    @property
    def frames(self) -> str:
        """The size and format, as frame_time takes them."""
        return f"{self.source} {self.format}:{self.tags}".rstrip(":")

    @property
    def output_format(self) -> str:
        option = re.search(r"\bformat=(\w+)", self.options)
        return option[1] if option else self.format

    @property
    def outputs_per_input(self) -> int:
        return 2 if "interl=field" in self.options else 1

    @property
    def calls(self) -> dict[str, str]:
        """Ours, then the peers that are CUDA filters or that frame_time knows by name."""

        def call(name: str, *options: str) -> str:
            return ":".join(filter(None, [f"{name}={self.output.w}:{self.output.h}", *options]))

        if self.logo_format:
            filters = {OURS: "sharpfin_overlay_cuda", **{peer.value: peer.value for peer in self.peers}}
            return {name: f"logo={self.logo_format},{value}=16:16" for name, value in filters.items()}
        ours = call("sharpfin_cuda", self.options)
        if self.model:
            suffix = ".glsl" if self.model in NETWORKS else ".onnx" if self.model in ONNX_MODELS else ""
            ours = call("cunny_cuda", f"model={self.model}{suffix}", self.options)
        conversion = f"format={self.output_format}" if self.output_format != self.format else ""
        known = {
            Peer.SCALE_CUDA: call("scale_cuda", conversion),
            Peer.LANCZOS: call("scale_cuda", "interp_algo=lanczos", conversion),
            Peer.BILINEAR: call("scale_cuda", "interp_algo=bilinear", conversion),
            Peer.NPP: call("npp"),
            Peer.COPY: "copy",
            Peer.STOCK_TRANSFERS: ours,
            Peer.NO_FILTER: "null",
        }
        return {OURS: ours, **{peer.value: known[peer] for peer in self.peers if peer in known}}

    def shrunk(self, divisor: int) -> "Job":
        source, output = self.source.shrunk(divisor), self.output.shrunk(divisor)
        if self.output == (2 * self.source.w, 2 * self.source.h):
            output = Size(2 * source.w, 2 * source.h)
        return replace(self, source=source, output=output)


P360, P480, P720 = Size(640, 360), Size(854, 480), Size(1280, 720)
P1080, P1440, P2160, P4320 = Size(1920, 1080), Size(2560, 1440), Size(3840, 2160), Size(7680, 4320)

STOCK = (Peer.SCALE_CUDA, Peer.LANCZOS)


def _resize(name: str, source: Size, output: Size, pixels: str = "nv12", options: str = "") -> Job:
    has_interleaved_chroma = pixels in ("nv12", "p010le")
    return Job(name, source, output, pixels, options, STOCK if has_interleaved_chroma else (*STOCK, Peer.NPP))


def _random_resizes() -> list[Job]:
    draw = random.Random(1)

    def size(least: Size, most: Size) -> Size:
        return Size(*(draw.randrange(a, b, 2) for a, b in zip(least, most, strict=True)))

    formats = ["nv12", "p010le", "yuv420p", "bgr0"]
    return [_resize(f"random-{pixels}", size(P1080, P2160), size(P360, P2160), pixels) for pixels in formats]


def _tone_mapped(name: str, tags: str, options: str = "format=nv12", peers: tuple[Peer, ...] = ()) -> Job:
    return Job(name, P2160, P1080, "p010le", options, peers, tags=tags)


TO_HDR10 = "format=p010le:out_color_matrix=bt2020:out_primaries=bt2020:out_transfer=smpte2084"

JOBS = [
    _resize("lanczos", P2160, P1080, options="kernel=lanczos:light=gamma"),
    _resize("defaults", P2160, P1080),
    _resize("1080p-to-720p", P1080, P720),
    _resize("1080p-to-480p", P1080, P480),
    _resize("720p-to-1080p", P720, P1080),
    _resize("1080p-to-2160p", P1080, P2160),
    _resize("8k-to-2160p", P4320, P2160),
    _resize("8k-tenth", Size(2428, 1366), Size(1214, 682)),
    _resize("thumbnail", P2160, Size(320, 180)),
    _resize("720p-to-360p", P720, P360),
    _resize("360p-to-180p", P360, Size(320, 180)),
    _resize("yuv420p", P2160, P1080, "yuv420p"),
    _resize("yuv444p", P2160, P1080, "yuv444p"),
    _resize("p010", P2160, P1080, "p010le"),
    _resize("p010-up", P1080, P2160, "p010le"),
    _resize("p010-to-nv12", P2160, P1080, "p010le", "format=nv12"),
    _resize("yuv444p16", P2160, P1080, "yuv444p16le"),
    _resize("rgb", P2160, P1080, "bgr0"),
    _resize("rgb-up", P1080, P2160, "bgr0"),
    _resize("rgba", P2160, P1080, "bgra"),
    *_random_resizes(),
    Job("bilinear", P2160, P1080, options="kernel=bilinear", peers=(Peer.BILINEAR,)),
    Job("bicubic", P1080, P2160, options="kernel=bicubic", peers=(Peer.SCALE_CUDA,)),
    Job(
        "rgb-bicubic",
        P2160,
        P1080,
        "rgb0",
        "kernel=bicubic:light=gamma:edge=renormalize",
        (Peer.INTERPOLATE,),
    ),
    # scale_cuda has no such format, conversion or option, or gets one axis alone wrong.
    Job("stream-kernel", P1080, P720, options="kernel=stream"),
    Job("linear-light", P2160, P1080, options="light=linear"),
    Job("one-axis", P1080, Size(1440, 1080)),
    Job("matrix", P1080, P720, options="out_color_matrix=bt601"),
    Job("nv12-to-rgb", P2160, P1080, options="format=bgr0"),
    Job("rgb-to-nv12", P2160, P1080, "bgr0", "format=nv12"),
    Job("yuva420p", P2160, P1080, "yuva420p"),
    Job("background", P1080, P720, "bgra", "format=nv12:background=white"),
    Job("interlaced", P1080, P720, options="interl=1"),
    Job("deinterlace", P1080, P720, tags="fields=tff"),
    Job("deinterlace-alone", P1080, P1080, options="interl=deinterlace", tags="fields=tff"),
    Job("field-rate", P1080, P1080, options="interl=field", tags="fields=tff"),
    Job("deband", P1080, P1080, options="deband=2"),
    Job("deband-and-downscale", P1080, P720, options="deband=2"),
    Job("lut", P1080, P1080, options="lut=look.cube"),
    Job("rotate", P1080, Size(1080, 1920), options="rotate=90"),
    Job("rotate-and-downscale", P2160, Size(1080, 1920), options="rotate=90"),
    Job("flip", P1080, P720, options="hflip=1"),
    Job("letterbox", Size(1920, 800), P720, options="fit=pad"),
    Job("fit-crop", P1080, Size(720, 720), options="fit=crop"),
    Job("primaries", P2160, P1080, options="out_primaries=bt2020"),
    Job("sdr-to-hdr10", P2160, P1080, options=TO_HDR10),
    _tone_mapped("hdr10", "hdr=pq", peers=(*STOCK, Peer.LIBPLACEBO)),
    _tone_mapped("hdr10-bt2390", "hdr=pq", "format=nv12:tonemap=bt2390"),
    _tone_mapped("hlg", "hdr=hlg"),
    _tone_mapped("dolby-vision", "hdr=hlg:dolby=mmr"),
    _tone_mapped("dolby-vision-5", "hdr=pq:dolby=ipt"),
    _tone_mapped("web-preset", "hdr=hlg", "format=nv12:preset=web"),
    Job("sharpen-down", P2160, P1080, options="sharpen=1"),
    Job("sharpen-up", P1080, P2160, options="sharpen=1"),
    Job("sharpen-720p", P1080, P720, options="sharpen=1"),
    Job("sharpen-480p", P1080, P480, options="sharpen=1"),
    Job("sharpen-down-p010", P2160, P1080, "p010le", "sharpen=1"),
    Job("sharpen-down-rgb", P2160, P1080, "bgr0", "sharpen=1"),
    Job("sharpen", P2160, P2160, "nv12", "sharpen=1", (Peer.COPY,)),
    Job("sharpen-rgb", P2160, P2160, "bgr0", "sharpen=1", (Peer.COPY,)),
    # overlay_cuda blends alpha only from yuva420p over yuv420p.
    Job("logo-p010", P2160, P2160, "p010le", logo_format="rgba"),
    Job("logo-yuv420p", P2160, P2160, "yuv420p", peers=(Peer.OVERLAY_CUDA,), logo_format="yuva420p"),
    *(Job(f"net-{model}", P1080, P2160, peers=(Peer.CUDNN,), model=model) for model in NETWORKS),
    Job("net-4x16-tenth", Size(606, 342), Size(1212, 684), model="4x16"),
    Job("net-4x16-720p-to-1080p", P720, P1080, model="4x16"),
    Job("net-4x16-p010", P1080, P2160, "p010le", model="4x16"),
    Job("net-4x16-rgb", P1080, P2160, "bgr0", model="4x16"),
    *(
        Job(
            f"onnx-{name}",
            P1080,
            P2160,
            "rgb0" if model.channel_count == 3 else "nv12",
            "chroma=kernel",
            (Peer.CUDNN,),
            name,
        )
        for name, model in ONNX_MODELS.items()
    ),
    Job("onnx-compact-16x64-nv12", P1080, P2160, model="compact-16x64"),
    *(Job(f"model-{model}", P1080, P2160, model=model) for model in ("fast", "balanced", "best")),
    Job("model-luma-only", P1080, P2160, options="chroma=kernel", model="balanced"),
]

_TRANSFER = Job("", P1080, P720, peers=(Peer.SCALE_CUDA, Peer.STOCK_TRANSFERS))
TRANSFERS = [
    replace(_TRANSFER, name="software-in", software_in=True),
    replace(_TRANSFER, name="software-out", software_out=True),
    replace(_TRANSFER, name="software-in-and-out", software_in=True, software_out=True),
]

STREAMS = [
    Job(f"{name}-x{count}", P1080, output, peers=(Peer.SCALE_CUDA,), model=model, streams=count)
    for name, output, model in (("resize", P720, ""), ("network", P1440, "balanced"))
    for count in (1, 8, 32)
]

STARTS = [
    Job("start-resize", P1080, P720, peers=(Peer.SCALE_CUDA, Peer.NO_FILTER)),
    Job("start-network", P1080, P2160, peers=(Peer.SCALE_CUDA,), model="balanced"),
]


def select(jobs: Iterable[Job], pattern: str, shrink: int) -> list[Job]:
    """The jobs whose names match, with every side divided by `shrink`."""
    return [job.shrunk(shrink) for job in jobs if re.search(pattern, job.name)]


def add_arguments(parser: argparse.ArgumentParser, jobs: list[Job]) -> None:
    def job_pattern(pattern: str) -> str:
        try:
            matches = select(jobs, pattern, 1)
        except re.error as error:
            raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from None
        if not matches:
            raise argparse.ArgumentTypeError(f"matches none of {' '.join(job.name for job in jobs)}")
        return pattern

    parser.add_argument("--timer", type=Path, default=Path("bench/frame_time"))
    parser.add_argument("--only", type=job_pattern, default="", metavar="REGEX", help="jobs, by name")
