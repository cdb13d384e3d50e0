"""What the times and the counts have to reach."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import re

from bench.results import Entry

MISSED, MET, AIM_MET = "MISSED", "met", "aim met"

# Device times are held to goals on the H100's generation alone.
GOAL_CAPABILITY = 90

# Networks must lose nothing of what an H100 has measured, give or take the noise between runs.
NOISE = 1.02
NETWORK_US = {
    "net-8-8-4": 40.4 * NOISE,
    "net-12-12-8": 69.8 * NOISE,
    "net-4x12": 106 * NOISE,
    "net-4x16": 106 * NOISE,
    "net-4x32": 350 * NOISE,
    "net-8x32": 814 * NOISE,
    "net-4x16-tenth": 25.3 * NOISE,
    "net-4x16-720p-to-1080p": 60.8 * NOISE,
    "net-4x16-p010": 109 * NOISE,
    "net-4x16-rgb": 160,
}

# Speed-ups of ONNX models over cuDNN, on any GPU: for those of up to NARROW_CHANNELS, and for wider ones.
NARROW_CHANNELS = 32
NARROW_MUST, WIDE_MUST, WIDE_AIM = 2.5, 1, 2

# Speed-ups over scale_cuda, and seconds.
HOST_MUST, HOST_AIM = 1, 2
START_MUST, START_AIM_S = 2, 1

# Jobs with a tenth of the pixels of another, and that other.
TENTHS = {"8k-tenth": "8k-to-2160p", "net-4x16-tenth": "net-4x16"}
TENFOLD_LIMIT = 11

# The most that a frame may count.
WARP_INSTRUCTIONS = {
    "lanczos": 5e6,
    "defaults": 5e6,
    "p010-to-nv12": 10e6,
    "rgb-to-nv12": 16e6,
    "rgb": 22e6,
    "rgba": 22e6,
    "sharpen-down-rgb": 33e6,
    "yuva420p": 22e6,
    "yuv444p16": 30e6,
    "matrix": 3e6,
    "deinterlace-alone": 5e6,
    "deband": 10e6,
    "rotate": 2e6,
    "sharpen": 9e6,
    "sharpen-up": 11e6,
    "primaries": 10e6,
    "hdr10": 15e6,
    "logo-p010": 0.1e6,
}
LAUNCHES = {"matrix": 1, "rotate": 1, "flip": 1, "letterbox": 1, "logo-p010": 1}
LOADED_SECTORS = {"lanczos": 0.6e6, "defaults": 0.6e6}
# As a multiple of another job's warp instructions.
INSTRUCTIONS_BESIDE = {
    "net-4x16-rgb": (1.6, "net-4x16"),
    "model-balanced": (1.3, "model-luma-only"),
    "logo-yuv420p": (1, "overlay_cuda"),
    "sm52-720p": (1, "sm52-scale_cuda"),
}
# As a multiple of the networks' multiply-adds: a warp's 32 FMAs for each instruction, and those inside mma.
INSTRUCTIONS_OVER_FMAS = {"sm52-model": 2.5}
MMA_EXCESS = {"net-4x16": 1.35}


def _allowance(entry: Entry) -> float:
    if "yuva" in entry["frames"]:
        return 2
    # Every job on HDR frames maps tones, and every one on flagged fields deinterlaces.
    return 1.5 if re.search(r"\b(sharpen|rotate|hdr|fields)=", f"{entry['frames']} {entry['filter']}") else 1


def device_us(name: str, entry: Entry, floor_us: float | None) -> tuple[float | None, float | None]:
    """The time that a job must reach, and the one that it aims for."""
    if entry["macs"] or not floor_us:
        return NETWORK_US.get(name), None
    return _allowance(entry) * (6 + 2 * floor_us), _allowance(entry) * (4 + 1.25 * floor_us)


def onnx_us(width: int, cudnn_us: float) -> tuple[float, float | None]:
    """The same for an ONNX model with `width` channels in its hidden layers."""
    if width <= NARROW_CHANNELS:
        return cudnn_us / NARROW_MUST, None
    return cudnn_us / WIDE_MUST, cudnn_us / WIDE_AIM


def grade(must_holds: bool, aim_holds: bool = False) -> str:
    return MISSED if not must_holds else AIM_MET if aim_holds else MET
