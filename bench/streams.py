"""The whole job: streams of a real clip through NVDEC, a filter and NVENC, in one ffmpeg process."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import contextlib
import ctypes
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.command import Command
from bench.jobs import Job, Peer, Size
from bench.results import Contest, Figures

CLIP, CLIP_FRAMES = "long.mp4", 2000
NO_ENCODER = "none"
TALLY_LINE = ".\n"
POLL_SECONDS = 0.02
# One decoding thread, since each one more takes another surface.
INPUT = f"-hwaccel cuda -hwaccel_device gpu -hwaccel_output_format cuda -threads 1 -noautorotate -i {CLIP}"


class TranscodeError(Exception):
    pass


@contextlib.contextmanager
def free_memory_gauge() -> Iterator[Callable[[], int]]:
    """Reads the free bytes of ffmpeg's device. Other processes count on a GPU, but not on the emulator."""
    driver = ctypes.CDLL("libcuda.so.1")
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()

    def call(name: str, *arguments: object) -> None:
        if error := getattr(driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with error {error}")

    def read() -> int:
        call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        return free.value

    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxPushCurrent_v2", context)
    try:
        yield read
    finally:
        call("cuCtxPopCurrent_v2", ctypes.byref(context))
        call("cuDevicePrimaryCtxRelease", 0)


def write_clip(command: Command, clip: Path, size: Size, shrinks: bool) -> None:
    """Repeat the clip's packets in a file. Looping while timing would flush the decoder at every turn."""
    if shrinks:
        small = command.models / "small.mp4"
        command.run(
            ["-i", f"file:{clip}", *f"-y -an -s {size} -r 30 -frames:v 5 -c:v mpeg4".split(), small.name]
        )
        clip = small
    copy = f"-y -map 0:v:0 -c copy -frames:v {CLIP_FRAMES} {CLIP}"
    done = command.run(["-stream_loop", "-1", "-i", f"file:{clip}", *copy.split()])
    if not (done and re.search(rf"Video: .* yuvj?420p\b.* {size}\b", done.stderr.decode(errors="replace"))):
        raise ValueError(f"{clip} is not {size} video in 8-bit 4:2:0; give another with --clip")


@dataclass(frozen=True)
class Transcoder:
    command: Command
    free_bytes: Callable[[], int]
    seconds: float = 3
    # Without NVDEC the decoder quietly gives software frames. This refuses them.
    first_filters: str = "format=cuda"
    encoder: str = "h264_nvenc"

    def _start(self, job: Job, call: str, encoder: str, folder: Path) -> subprocess.Popen[bytes]:
        """In the folder, each stream has a file that grows by a line for every frame that is finished."""
        words = [*self.command.words, "-v", "error", "-filter_threads", "1", *INPUT.split() * job.streams]
        for stream in range(job.streams):
            (tally := folder / f"{stream}.tally").touch()
            words += ["-map", f"{stream}:v", "-vf", f"{self.first_filters},{call}"]
            words += [] if encoder == NO_ENCODER else ["-c:v", encoder]
            words += ["-stats_mux_pre", str(tally), "-stats_mux_pre_fmt", TALLY_LINE.strip()]
            words += ["-fps_mode", "passthrough", "-f", "null", "-"]
        with (folder / "log").open("wb") as log:
            return subprocess.Popen(words, stdin=subprocess.PIPE, stderr=log, cwd=self.command.models)

    def transcode(self, job: Job, call: str, encoder: str) -> Figures:
        """The clock runs while every stream does, so that starting and ending are left out."""
        free_before = least_free = self.free_bytes()
        readings: list[tuple[float, int]] = []
        with tempfile.TemporaryDirectory() as name:
            ffmpeg = self._start(job, call, encoder, folder := Path(name))
            tallies = list(folder.glob("*.tally"))
            while ffmpeg.poll() is None and not (
                readings and readings[-1][0] >= readings[0][0] + self.seconds
            ):
                time.sleep(POLL_SECONDS)
                frames = [tally.stat().st_size // len(TALLY_LINE) for tally in tallies]
                if max(frames) >= CLIP_FRAMES:
                    break
                if min(frames) and not (readings and sum(frames) == readings[-1][1]):
                    readings.append((time.perf_counter(), sum(frames)))
                    least_free = min(least_free, self.free_bytes())
            ffmpeg.communicate(b"q")
            if ffmpeg.returncode or len(readings) < 2:
                raise TranscodeError((folder / "log").read_text(errors="replace") or "too short to time")
        (began, first), (ended, last) = readings[0], readings[-1]
        memory = (free_before - least_free) // job.streams
        return {"fps": (last - first) / (ended - began), "memory": memory, "encoder": encoder}

    def compare(self, job: Job) -> Contest:
        """Both chains go without NVENC if the stock one must: some cards lack it, or limit its sessions."""
        contest: Contest = dict.fromkeys(job.calls)
        encoder = self.encoder
        try:
            contest[Peer.SCALE_CUDA] = self.transcode(job, job.calls[Peer.SCALE_CUDA], encoder)
        except TranscodeError as error:
            causes = [line for line in str(error).splitlines() if encoder in line] or str(error).splitlines()
            print(f"{job.name} goes without an encoder: {causes[0]}", file=sys.stderr)
            encoder = NO_ENCODER
        for name, call in job.calls.items():
            try:
                contest[name] = contest[name] or self.transcode(job, call, encoder)
            except TranscodeError as error:
                print(f"{job.name}, {call} failed:\n{error!s:.2000}", file=sys.stderr)
        return contest
