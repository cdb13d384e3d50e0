"""Runs jobs through frame_time, for their times or their fingerprints."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.results import Card, Entry, Figures, Results

# A process reports at its end, so a run that is stopped loses at most this many.
JOBS_PER_PROCESS = 12


@dataclass(frozen=True)
class Timer:
    program: Path
    models: Path  # the folder that the jobs' model files are named from
    options: Sequence[str] = ("-b", "0")
    environment: Mapping[str, str] = field(default_factory=dict)

    def emulating(self, capability: int, multiprocessors: int, shared_bytes: int, **more: str) -> "Timer":
        card = {"SM": capability, "MULTIPROCESSORS": multiprocessors, "SHARED_BYTES": shared_bytes}
        return replace(self, environment={f"CUDA_EMULATOR_{k}": str(v) for k, v in (card | more).items()})

    def run(self, lines: Sequence[Sequence[str]]) -> tuple[Card, list[Figures | None]]:
        """The card, and a result for each filter up to where the program stopped."""
        done = subprocess.run(
            [self.program, "-j", *self.options],
            input="".join(" ".join(words) + "\n" for words in lines),
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.models,
            env={**os.environ, **self.environment},
            check=False,
        )
        if not done.stdout:
            raise RuntimeError(f"{self.program} could not use a CUDA device")
        card, *timings = map(json.loads, done.stdout.splitlines())
        return card, timings

    def time(self, lines: Sequence[Sequence[str]]) -> Iterator[list[Figures | None]]:
        """For each line of frames and filters, a result for each filter. A crash costs only its own line."""
        finished = 0
        while pending := lines[finished : finished + JOBS_PER_PROCESS]:
            _, timings = self.run(pending)
            for index, (_, *calls) in enumerate(pending):
                own, timings = timings[: len(calls)], timings[len(calls) :]
                # A kernel's fault is reported before the program stops, so the next job is innocent.
                if own or index == 0:
                    finished += 1
                    yield own + [None] * (len(calls) - len(own))
                if len(own) < len(calls):
                    break

    def fingerprints(self, part: str, entries: Sequence[Entry]) -> Iterator[str | None]:
        """Of the code that would run now. A cold start also depends on what is loaded and not launched."""
        form = "{fingerprint}-{loaded_bytes}" if part == "start" else "{fingerprint}"
        lines = [[entry["frames"], entry["filter"]] for entry in entries]
        for (figures,) in replace(self, options=["-n"]).time(lines):
            yield form.format_map(figures) if figures else None


def changed(results: Results, timer: Timer, pattern: str = "") -> dict[str, list[str]]:
    """By part, the jobs whose code is not known to be what was timed. The timer must be on the emulator."""
    card = results["card"]
    timer = timer.emulating(card["capability"], card["multiprocessors"], card["shared_bytes"])
    found = {}
    for part, entries in results["parts"].items():
        if part == "torch":  # which times only peers
            continue
        names = [name for name in entries if re.search(pattern, name)]
        known = [name for name in names if entries[name]["fingerprint"]]
        now = dict(zip(known, timer.fingerprints(part, [entries[name] for name in known]), strict=True))
        found[part] = [name for name in names if name not in now or now[name] != entries[name]["fingerprint"]]
    return found
