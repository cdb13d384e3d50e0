"""What is measured through the ffmpeg command: frame rate, time to the first frame, pixels."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.jobs import OURS, Job, Peer
from bench.results import Contest, Figures

RESIZED_FRAMES, SLOWER_FRAMES = 3000, 500

# The tags that the command can give to frames. Dolby Vision only comes from a decoder.
TAG_FILTERS = {
    "": "null",
    "fields=tff": "setfield=tff",
    "hdr=pq": "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084",
    "hdr=hlg": "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67",
}
PLACEBO_OPTIONS = "format=nv12:colorspace=bt709:color_primaries=bt709:color_trc=bt709:peak_detect=0"


def _source(job: Job) -> str:
    picture = f"testsrc2=size={job.source},trim=end_frame=1,format=yuv444p,noise=alls=10"
    return f"{picture},format={job.format},{TAG_FILTERS[job.tags]}{'' if job.software_in else ',hwupload'}"


def _download(job: Job) -> str:
    return f"hwdownload,format={job.output_format}"


def chain(job: Job, contender: str) -> str:
    """The filter with what takes software frames to and from it. Ours needs only to be told what follows."""
    call = job.calls[contender]
    if contender == OURS:
        return f"{call},format={job.output_format if job.software_out else 'cuda'}"
    return ",".join(["hwupload"] * job.software_in + [call] + [_download(job)] * job.software_out)


@dataclass(frozen=True)
class Command:
    program: Path
    models: Path  # the folder that the jobs' model files are named from
    device: str = "cuda"

    @property
    def words(self) -> list[str]:
        options = f"-hide_banner -nostats -init_hw_device {self.device}=gpu -filter_hw_device gpu"
        return [str(self.program), *options.split()]

    def run(
        self, arguments: Sequence[str], data: bytes = b"", **environment: str
    ) -> subprocess.CompletedProcess[bytes] | None:
        done = subprocess.run(
            [*self.words, "-nostdin", *arguments],
            input=data,
            capture_output=True,
            cwd=self.models,
            env=os.environ | environment,
            check=False,
        )
        if done.returncode:
            log = done.stderr.decode(errors="replace")
            print(f"ffmpeg {' '.join(arguments)} failed:\n{log}", file=sys.stderr)
            return None
        return done

    def _frame_rate(self, job: Job, filters: str, frames: int) -> Figures | None:
        # Launches return at once, so the clock is read after downloading the first and last frames.
        graph = (
            f"{_source(job)},loop=loop={frames}:size=1,{filters},split[out][ends];"
            f"[ends]select='not(mod(n,{frames * job.outputs_per_input}))',"
            f"{'null' if job.software_out else _download(job)},"
            "settb=AVTB,setpts='time(0)/TB',showinfo=checksum=0[clock]"
        )
        outputs = "-map [out] -f null - -map [clock] -f null -"
        done = self.run(["-filter_complex", graph, *outputs.split()])
        clock_us = re.findall(rb" n: *\d+ pts: *(\d+)", done.stderr) if done else []
        if len(clock_us) != 2:
            return None
        return {"fps": 1e6 * frames / (int(clock_us[1]) - int(clock_us[0]))}

    def frame_rates(self, job: Job, shrink: int) -> Contest:
        is_slower = job.model or job.software_in or job.software_out
        frames = max(2, (SLOWER_FRAMES if is_slower else RESIZED_FRAMES) // shrink**2)
        contenders = [name for name in job.calls if name in (OURS, Peer.SCALE_CUDA, Peer.STOCK_TRANSFERS)]
        rates = {name: self._frame_rate(job, chain(job, name), frames) for name in contenders}
        if Peer.LIBPLACEBO in job.peers and (program := os.environ.get("PLACEBO_FFMPEG")):
            call = f"libplacebo=w={job.output.w}:h={job.output.h}:{PLACEBO_OPTIONS}"
            rates[Peer.LIBPLACEBO] = Command(Path(program), self.models, "vulkan")._frame_rate(
                job, call, frames
            )
        return rates

    def cold_starts(self, job: Job) -> Contest:
        """A whole run of one frame, with the driver's cache of compiled kernels off."""
        starts: Contest = {}
        for name, call in job.calls.items():
            graph = f"{_source(job)},{call},{_download(job)}"
            began = time.perf_counter()
            done = self.run(["-filter_complex", graph, "-f", "null", "-"], CUDA_CACHE_DISABLE="1")
            starts[name] = {"seconds": time.perf_counter() - began} if done else None
        return starts

    def filter_frame(self, job: Job, frame: bytes) -> bytes | None:
        """Our output for one raw frame."""
        source = f"-f rawvideo -pixel_format {job.format} -video_size {job.source} -i -"
        graph = f"hwupload,{job.calls[OURS]},{_download(job)}"
        done = self.run([*source.split(), "-vf", graph, "-f", "rawvideo", "-"], frame)
        return done.stdout if done else None
