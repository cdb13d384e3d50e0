"""Times both filters beside their peers, prints tables and writes JSON."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import datetime
import importlib.util
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bench import jobs, networks, report, streams
from bench.command import TAG_FILTERS, Command
from bench.device import Timer
from bench.jobs import OURS, Job, Peer
from bench.results import Contest, Entry, Results, is_emulated, save

EMULATED_SHRINK = 40
TORCH_PEERS = {Peer.INTERPOLATE, Peer.CUDNN}


@dataclass(frozen=True)
class Run:
    timer: Timer
    command: Command
    clip: Path
    results: Results

    @property
    def is_rehearsal(self) -> bool:
        return is_emulated(self.results["card"])


def time_on_device(run: Run, chosen: list[Job]) -> Iterator[Contest]:
    timer = replace(run.timer, options=["-b", "9"])
    if run.is_rehearsal:
        # The real NPP loads on the emulator, and reports success without drawing. Its stand-in comes first.
        path = f"{timer.program.with_name('tests')}:{os.environ['LD_LIBRARY_PATH']}"
        timer = replace(timer, options=["-b", "1"], environment={"LD_LIBRARY_PATH": path})
    absent = [] if run.results["card"]["npp"] or run.is_rehearsal else [Peer.NPP]
    if absent:
        print("NPP is left out: libnppig is not on the library path", file=sys.stderr)
    calls = [{name: call for name, call in job.calls.items() if name not in absent} for job in chosen]
    lines = [[job.frames, *own.values()] for job, own in zip(chosen, calls, strict=True)]
    for own, timings in zip(calls, timer.time(lines), strict=True):
        yield dict(zip(own, timings, strict=True))


def time_command(run: Run, chosen: list[Job]) -> Iterator[Contest]:
    return (run.command.frame_rates(job, run.results["shrink"]) for job in chosen)


def time_cold_start(run: Run, chosen: list[Job]) -> Iterator[Contest]:
    return map(run.command.cold_starts, chosen)


def time_streams(run: Run, chosen: list[Job]) -> Iterator[Contest]:
    streams.write_clip(run.command, run.clip, chosen[0].source, run.is_rehearsal)
    with streams.free_memory_gauge() as free_bytes:
        transcoder = streams.Transcoder(run.command, free_bytes)
        if run.is_rehearsal:
            transcoder = replace(transcoder, seconds=0.2, first_filters="format=nv12,hwupload")
        yield from map(transcoder.compare, chosen)


def time_torch_peers(run: Run, chosen: list[Job]) -> Iterator[Contest]:
    if not importlib.util.find_spec("torch"):
        print("PyTorch is not installed: its peers and the matrix rate are left out", file=sys.stderr)
        return
    import torch

    if torch.__version__ < "2.2":
        print("PyTorch is older than 2.2: its peers and the matrix rate are left out", file=sys.stderr)
        return
    from bench import peers

    if (peers.DEVICE == "cpu") != run.is_rehearsal:
        print("PyTorch and FFmpeg are not both on a GPU: its peers are left out", file=sys.stderr)
        return
    peers.compile_all(chosen)
    run.results["torch_version"] = str(torch.__version__)
    run.results["matrix_flops_per_us"] = peers.matrix_flops_per_us()
    for job in chosen:
        yield {job.peers[0]: peers.time_job(job, run.command, run.results["card"]["l2_bytes"])}


PARTS: dict[str, tuple[Callable[[Run, list[Job]], Iterator[Contest]], list[Job]]] = {
    "device": (time_on_device, jobs.JOBS),
    "transfers": (time_command, jobs.TRANSFERS),
    "start": (time_cold_start, jobs.STARTS),
    "streams": (time_streams, jobs.STREAMS),
    "torch": (time_torch_peers, [job for job in jobs.JOBS if TORCH_PEERS.intersection(job.peers)]),
    "command": (time_command, [job for job in jobs.JOBS if job.tags in TAG_FILTERS and not job.logo_format]),
}


def measure(run: Run, part: str, chosen: list[Job], path: Path) -> None:
    """Saves after every job, so that a run that is stopped keeps what it has."""
    entries = [
        Entry(
            frames=job.frames, filter=job.calls[OURS], macs=networks.macs(job), fingerprint=None, figures={}
        )
        for job in chosen
    ]
    fingerprints = run.timer.fingerprints(part, entries)
    run.results["dates"][part] = datetime.datetime.now(datetime.UTC).date().isoformat()
    for index, figures in enumerate(PARTS[part][0](run, chosen)):
        entries[index].update({"fingerprint": next(fingerprints), "figures": figures})
        run.results["parts"].setdefault(part, {})[chosen[index].name] = entries[index]
        save(run.results, path)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--ffmpeg", type=Path, default=Path("bin/ffmpeg"))
    parser.add_argument("--clip", type=Path, default=Path(), help="1080p 8-bit video, for the part streams")
    parser.add_argument("--json", type=Path, default=Path("bench.json"), help="file to write")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    jobs.add_arguments(parser, jobs.JOBS + jobs.TRANSFERS + jobs.STARTS + jobs.STREAMS)
    arguments = parser.parse_args()
    if "streams" in arguments.parts and not arguments.clip.is_file():
        parser.error("the part streams needs a video file: give --clip, or choose other --parts")

    with tempfile.TemporaryDirectory() as folder:
        models = Path(folder)
        networks.write_models(models)
        timer = Timer(arguments.timer.resolve(), models)
        card, _ = timer.run([])
        results = Results(card=card, shrink=EMULATED_SHRINK if is_emulated(card) else 1, dates={}, parts={})
        run = Run(timer, Command(arguments.ffmpeg.resolve(), models), arguments.clip.resolve(), results)
        for part in arguments.parts:
            if chosen := jobs.select(PARTS[part][1], arguments.only, results["shrink"]):
                began = time.monotonic()
                try:
                    measure(run, part, chosen, arguments.json)
                except ValueError as error:
                    parser.error(str(error))
                print(f"{part}: done in {time.monotonic() - began:.0f} s", file=sys.stderr)
    print(report.report(results))
    return report.went_wrong(results)


if __name__ == "__main__":
    sys.exit(main())
