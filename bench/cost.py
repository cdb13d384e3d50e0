"""Counts what a frame costs, on the emulator and with ptxas. Counts are not times."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import contextlib
import functools
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench import device, goals, jobs, networks, results
from bench.device import Timer
from bench.jobs import OURS, P360, P720, P1080, P2160, Job, Peer, Size
from bench.table import figure, markdown

# Compute capability, multiprocessors and the shared memory of each.
H100, GTX_980 = (90, 132, 228 << 10), (52, 16, 96 << 10)
ASSEMBLED_FOR = "sm_90"

RAGGED_PREFIX = "ragged-"


def make_ragged(job: Job) -> Job:
    """The job at 8/9 of its size, where no width is a multiple of 8 and no ratio but 1 is periodic."""

    def reduce(size: Size, margin: int) -> Size:
        return Size(*(dimension * 8 // 9 // 8 * 8 - margin for dimension in size))

    keeps_size = sorted(job.source) == sorted(job.output)
    source, output = reduce(job.source, 2), reduce(job.output, 2 if keeps_size else 6)
    return replace(job, name=RAGGED_PREFIX + job.name, source=source, output=output)


# The names choose the card and the filter. The large networks' frames are small, as they are slow to emulate.
JOBS = [
    *(job.shrunk(8) if job.model in jobs.ONNX_MODELS else job for job in jobs.JOBS),
    *(make_ragged(job) for job in jobs.JOBS if job.name in goals.WARP_INSTRUCTIONS),
    Job("scale_cuda", P2160, P1080, peers=(Peer.SCALE_CUDA,)),
    Job("overlay_cuda", P2160, P2160, "yuv420p", peers=(Peer.OVERLAY_CUDA,), logo_format="yuva420p"),
    Job("sm52-720p", P1080, P720),
    Job("sm52-scale_cuda", P1080, P720, peers=(Peer.LANCZOS,)),
    Job("sm52-model", P360, P720, model="balanced"),
]

SUMS = {
    "Warp instr., k": "warp_instructions",
    "mma, k": "mma",
    "Loaded sectors, k": "load_sectors",
    "Stored, k": "store_sectors",
    "Tex. fetches, k": "texture_fetches",
    "Bank conflicts, k": "bank_conflicts",
}


def card_of(job: Job) -> tuple[int, int, int]:
    return GTX_980 if job.name.startswith("sm52-") else H100


def call_of(job: Job) -> str:
    return job.calls[job.peers[0] if job.name.endswith("_cuda") else OURS]


@dataclass(frozen=True)
class Count:
    job: Job
    launches: list[dict[str, Any]]  # the lines of the emulator's cost file
    loaded_bytes: int

    def total(self, key: str = "warp_instructions") -> int:
        return sum(launch[key] for launch in self.launches)


def _count(timer: Timer, job: Job) -> Count | None:
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        ((figures,),) = timer.emulating(*card_of(job), COST=log.name).time([[job.frames, call_of(job)]])
        print(f"counted {job.name}", file=sys.stderr)
        if not figures:
            return None
        launches = list(map(json.loads, log))
        if job.logo_format:  # the log starts with the frame that converts the logo
            launches = launches[len(launches) - figures["launch_count"] :]
        return Count(job, launches, figures["loaded_bytes"])


def count(timer: Timer, chosen: list[Job]) -> dict[str, Count]:
    """One frame of each job, leaving out those that fail."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return {done.job.name: done for done in pool.map(functools.partial(_count, timer), chosen) if done}


@functools.cache
def assemble(ptx_folder: Path, kernel: str, module_bytes: int) -> tuple[int, int]:
    """Registers per thread and bytes spilled. Modules share their entries' names, but not their lengths."""
    modules = [
        *ptx_folder.glob("cuda/*/*_sm80.ptx"),
        *(ptx_folder / f"vf_{name}_cuda.ptx" for name in ("scale", "overlay")),
    ]
    (module,) = (path for path in modules if path.stat().st_size == module_bytes)
    command = ["ptxas", "-v", "-arch", ASSEMBLED_FOR, "-e", kernel, "-o", os.devnull, str(module)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    (registers,) = re.findall(r"Used (\d+) registers", report)
    return int(registers), sum(map(int, re.findall(r"(\d+) bytes spill stores", report)))


def _cells(counted: Count, ptx_folder: Path) -> list[str]:
    launches, card = counted.launches, card_of(counted.job)
    warps = max(launch["blocks"] * math.ceil(launch["threads"] / 32) for launch in launches)
    resources = ["", ""]
    if shutil.which("ptxas") and card == H100:
        assembled = [assemble(ptx_folder, launch["kernel"], launch["module_bytes"]) for launch in launches]
        resources = [str(max(column)) for column in zip(*assembled, strict=True)]
    return [
        counted.job.name,
        str(len(launches)),
        *(f"{counted.total(key) / 1000:,.0f}" for key in SUMS.values()),
        figure(warps / card[1]),
        str(max(launch["shared_bytes"] for launch in launches)),
        *resources,
        f"{counted.loaded_bytes / 1000:,.0f}",
    ]


def limits(counts: dict[str, Count], shrink: int) -> Iterator[tuple[str, str, float, float]]:
    """The job, what is measured, its value, and the most that it may be."""
    for name, counted in counts.items():
        instructions, macs = counted.total(), networks.macs(counted.job)
        base_name = name.removeprefix(RAGGED_PREFIX)
        if most := goals.WARP_INSTRUCTIONS.get(base_name):
            (base,) = (job for job in JOBS if job.name == base_name)
            area_share = 1 if base.logo_format else math.prod(counted.job.source) / math.prod(base.source)
            yield name, "Warp instructions, M", instructions / 1e6, most / 1e6 * area_share
        if most := goals.LAUNCHES.get(base_name):
            yield name, "Launches", len(counted.launches), most
        if most := goals.LOADED_SECTORS.get(name):
            yield name, "Loaded sectors, M", counted.total("load_sectors") / 1e6, most / 1e6 / shrink**2
        most, other = goals.INSTRUCTIONS_BESIDE.get(name, (0, ""))
        if other in counts:
            yield name, f"Instructions over {other}'s", instructions / counts[other].total(), most
        if most := goals.INSTRUCTIONS_OVER_FMAS.get(name):
            yield name, "Instructions over multiply-adds / 32", instructions / (macs / 32), most
        if most := goals.MMA_EXCESS.get(name):
            yield name, "Multiply-adds in mma over the model's", counted.total("mma_macs") / macs, most


def report(counts: dict[str, Count], ptx_folder: Path, shrink: int) -> str:
    header = [
        "Job",
        "Launches",
        *SUMS,
        "Warps per SM",
        "Shared, B",
        "Registers",
        "Spilled, B",
        "Loaded PTX, kB",
    ]
    texts = [markdown(header, [_cells(counted, ptx_folder) for counted in counts.values()])]
    if lines := [
        [name, what, f"{value:.3f}", f"{most:.3f}", goals.grade(value <= most)]
        for name, what, value, most in limits(counts, shrink)
    ]:
        texts.append(markdown(["Job", "Count", "Now", "At most", "Verdict"], lines, text_columns=2))
    note = "" if shutil.which("ptxas") else " Registers and spills need ptxas."
    return "\n\n".join([*texts, f"Counts for one frame, not times.{note}"])


@contextlib.contextmanager
def emulated_timer(parser: argparse.ArgumentParser, program: Path) -> Iterator[Timer]:
    if os.environ.get("SHARPFIN_DEVICE") != "emulator":
        parser.error("this needs the emulator: run it through make")
    with tempfile.TemporaryDirectory() as folder:
        networks.write_models(Path(folder))
        yield Timer(program.resolve(), Path(folder))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.cost", description=__doc__)
    parser.add_argument("--ptx", type=Path, required=True, help="libavfilter/ of the FFmpeg build")
    parser.add_argument(
        "--times", type=Path, help="results of the benchmark, to name those that are outdated"
    )
    parser.add_argument(
        "--shrink", type=int, default=1, choices=range(1, 65), metavar="N", help="divide sides"
    )
    jobs.add_arguments(parser, JOBS)
    arguments = parser.parse_args()
    names = {job.name for job in jobs.select(JOBS, arguments.only, 1)}
    names |= {other for name, (_, other) in goals.INSTRUCTIONS_BESIDE.items() if name in names}
    chosen = [job.shrunk(arguments.shrink) for job in JOBS if job.name in names]
    with emulated_timer(parser, arguments.timer) as timer:
        counts = count(timer, chosen)
        print(report(counts, arguments.ptx, arguments.shrink))
        if arguments.times:
            changed = device.changed(results.load([arguments.times]), timer, arguments.only)
            lines = [f"  {part}: {' '.join(names)}" for part, names in changed.items() if names]
            print(
                f"\nTimes in {arguments.times} whose code has changed since:", *lines or ["  none"], sep="\n"
            )
    return len(counts) < len(chosen)


if __name__ == "__main__":
    sys.exit(main())
