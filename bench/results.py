"""The measurements of a run, as the JSON file holds them."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NotRequired, TypedDict

# What was measured of one filter, such as a line of `frame_time -j`.
Figures = dict[str, Any]
# By jobs.OURS or a peer's name. A measurement that failed is None; one that was not tried is absent.
Contest = dict[str, Figures | None]


class Card(TypedDict):
    name: str
    cuda: int
    capability: int
    multiprocessors: int
    shared_bytes: int  # of a multiprocessor
    l2_bytes: int
    copy_bytes_per_us: float
    npp: bool


class Entry(TypedDict):
    """One job. It says what ran, so that its label stays true when the job or a default changes."""

    frames: str
    filter: str
    macs: int  # the networks' multiply-adds for a frame
    fingerprint: str | None
    figures: Contest


class Results(TypedDict):
    card: Card
    shrink: int
    dates: dict[str, str]  # by part
    parts: dict[str, dict[str, Entry]]  # by part, then by job
    torch_version: NotRequired[str]
    matrix_flops_per_us: NotRequired[float]


def is_emulated(card: Card) -> bool:
    return "emulat" in card["name"].lower()


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


def load(paths: Iterable[Path]) -> Results:
    """Join runs on one kind of card. Where they measured the same thing, the last one counts."""
    joined, *others = (json.loads(path.read_text(encoding="utf-8")) for path in paths)
    for run in others:
        if (run["card"]["name"], run["shrink"]) != (joined["card"]["name"], joined["shrink"]):
            raise ValueError(f"the run on {run['card']['name']} is of another card or another size")
        for part, entries in run.pop("parts").items():
            joined["parts"].setdefault(part, {}).update(entries)
        joined |= run | {"dates": joined["dates"] | run["dates"]}
    return joined
