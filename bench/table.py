"""Lays measurements out as Markdown tables, for the terminal and for the page."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bench.jobs import OURS, Peer
from bench.results import Contest, Entry, Results, is_emulated

# The least PSNR at which outputs agree. scale_cuda and NPP have other kernels, light and siting than ours;
# the PyTorch peers compute the same function, so only rounding (59 dB at 8 bits) is allowed for.
AGREEMENT_DB: dict[str, int] = {
    Peer.SCALE_CUDA: 35,
    Peer.LANCZOS: 35,
    Peer.BILINEAR: 35,
    Peer.OVERLAY_CUDA: 35,
    Peer.NPP: 30,
    Peer.INTERPOLATE: 50,
    Peer.CUDNN: 50,
}
# Each part's main figure, and its unit.
METRICS = {
    "device": ("device_us", "µs"),
    "command": ("fps", "fps"),
    "transfers": ("fps", "fps"),
    "streams": ("fps", "fps"),
    "start": ("seconds", "s"),
}
# These peers have a column each, and the rest share one.
COLUMN_PEERS = (Peer.SCALE_CUDA, Peer.LANCZOS, Peer.NPP, Peer.CUDNN, Peer.STOCK_TRANSFERS, Peer.NO_FILTER)
FAILED, DIFFERS = "FAILED", "DIFFERS"
GAPS_NOTE = "† Includes waits for the host: the batch could not be queued ahead of the device."


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """A table that reads as well in a terminal; columns after `text_columns` align right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (w - 1) + ("-" if i < text_columns else ":") for i, w in enumerate(widths)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(width) if i < text_columns else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, [header, rule, *rows]))


def figure(value: float | None, unit: str = "") -> str:
    """Three significant digits, without an exponent."""
    if value is None:
        return ""
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}{unit}"


@dataclass(frozen=True)
class Row:
    part: str
    name: str
    entry: Entry
    figures: Contest  # the entry's, and those of its PyTorch peer
    floor_us: float | None

    def get(self, contender: str, key: str = "") -> float | None:
        """A figure, by default the part's main one."""
        return (self.figures.get(contender) or {}).get(key or METRICS[self.part][0])

    def differs(self, peer: str) -> bool:
        psnr = self.get(peer, "psnr")
        # scale_cuda maps no tones, so it has another picture.
        return psnr is not None and psnr < AGREEMENT_DB.get(peer, 0) and "hdr=" not in self.entry["frames"]

    def speedup(self, peer: str) -> float | None:
        ours, theirs = self.get(OURS), self.get(peer)
        if not (ours and theirs) or peer in (OURS, Peer.NO_FILTER) or self.differs(peer):
            return None
        return ours / theirs if METRICS[self.part][0] == "fps" else theirs / ours

    @property
    def fault(self) -> str:
        return (
            FAILED
            if None in self.figures.values()
            else DIFFERS
            if any(map(self.differs, self.figures))
            else ""
        )

    def cell(self, contender: str) -> str:
        if contender not in self.figures:
            return ""
        if not self.figures[contender] or self.differs(contender):
            return DIFFERS if self.figures[contender] else FAILED
        text = figure(self.get(contender), "†" if self.get(contender, "gapless") is False else "")
        speedup = self.speedup(contender)
        return f"{text} ({figure(speedup, 'x')})" if speedup else text


def _floor_us(results: Results, entry: Entry) -> float | None:
    ours = entry["figures"].get(OURS)
    if not ours or (entry["macs"] and "matrix_flops_per_us" not in results):
        return None
    multiplying = 2 * entry["macs"] / results["matrix_flops_per_us"] if entry["macs"] else 0
    return max(ours["bytes"] / results["card"]["copy_bytes_per_us"], multiplying)


def rows(results: Results, part: str) -> list[Row]:
    entries = results["parts"].get(part, {})
    if part != "device":
        return [Row(part, name, entry, entry["figures"], None) for name, entry in entries.items()]
    torch = results["parts"].get("torch", {})
    found = []
    for name in entries | torch:
        entry = entries.get(name) or torch[name]
        figures = entry["figures"] | torch.get(name, entry)["figures"]
        found.append(Row(part, name, entry, figures, _floor_us(results, entry)))
    return found


def _memory(row: Row, contender: str) -> str:
    memory = row.get(contender, "memory")
    return figure(memory / 2**20) if memory is not None else ""


def _other_peers(row: Row) -> str:
    return ", ".join(f"{name} {row.cell(name)}" for name in row.figures if name not in (OURS, *COLUMN_PEERS))


Columns = Mapping[str, Callable[[Row], str]]

PART_COLUMNS: dict[str, Columns] = {
    "device": {
        "Floor": lambda row: figure(row.floor_us),
        "Host": lambda row: figure(row.get(OURS, "host_us")),
    },
    "streams": {
        "Encoder": lambda row: (row.figures[OURS] or {}).get("encoder", ""),
        "Ours, MiB": lambda row: _memory(row, OURS),
        "scale_cuda, MiB": lambda row: _memory(row, Peer.SCALE_CUDA),
    },
}


def comparison(chosen: Sequence[Row], own_columns: Columns) -> str:
    """Rows of one unit. `own_columns` come last, or replace their namesakes; empty columns are left out."""
    part = chosen[0].part
    columns: dict[str, Callable[[Row], str]] = {
        "Job": lambda row: row.name,
        "Frames": lambda row: row.entry["frames"],
        "Filter": lambda row: row.entry["filter"],
        f"Ours, {METRICS[part][1]}": lambda row: row.cell(OURS),
        **{peer: functools.partial(Row.cell, contender=peer) for peer in COLUMN_PEERS},
        "Other peers": _other_peers,
        **PART_COLUMNS.get(part, {}),
        **own_columns,
    }
    cells = {title: [cell(row) for row in chosen] for title, cell in columns.items()}
    cells = {title: column for title, column in cells.items() if any(column)}
    text = markdown(list(cells), list(zip(*cells.values(), strict=True)), text_columns=3)
    return f"{text}\n\n{GAPS_NOTE}" if "†" in text else text


def describe_card(results: Results) -> str:
    card = results["card"]
    if is_emulated(card):
        return "EMULATED: this is a dry run of the benchmark, and none of these times is a GPU's."
    text = (
        f"{card['name']}, driver for CUDA {card['cuda'] // 1000}.{card['cuda'] % 1000 // 10},"
        f" {', '.join(sorted(set(results['dates'].values())))}."
        f" Measured ceilings: {card['copy_bytes_per_us'] / 1e3:.0f} GB/s in a large copy"
    )
    if "matrix_flops_per_us" in results:
        text += (
            f" and {results['matrix_flops_per_us'] / 1e6:.0f} TFLOP/s in an FP16"
            f" matrix product (PyTorch {results['torch_version']})"
        )
    return text + "."
