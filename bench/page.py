"""Rewrites the tables and the chart of docs/performance.md: the times, their marks, and the counts."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench import cost, device, jobs, table
from bench.jobs import Peer
from bench.results import Results, is_emulated, load, save
from bench.table import Row, figure

Changed = Mapping[str, Sequence[str]]

MARK = "‡"
# A job's bar is over the first of these that it has.
COLORS = {
    Peer.SCALE_CUDA: "#7b5ea7",
    Peer.LANCZOS: "#3b75af",
    Peer.INTERPOLATE: "#e08a2e",
    Peer.CUDNN: "#4c9a5a",
}
COMMAND_JOBS = ("defaults", "linear-light", "1080p-to-720p", "hdr10", "model-balanced")
COUNTED_JOBS = (
    "^(defaults|1080p-to-720p|p010-to-nv12|rgb|rgb-to-nv12|yuva420p|deinterlace|hdr10|sharpen-down"
    "|field-rate|matrix|deband|rotate|primaries|model-balanced|scale_cuda|logo-.*|overlay_cuda|sm52-.*)$"
)


def replace_section(page: str, name: str, text: str) -> str:
    """Replace what stands between `<!-- NAME -->` and the next `<!-- end -->`."""
    pattern = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
    page, found = re.subn(pattern, lambda match: f"{match[1]}\n{text}\n\n{match[2]}", page, flags=re.DOTALL)
    if found != 1:
        raise ValueError(f"the page needs one section marked <!-- {name} -->")
    return page


def _label(row: Row, changed: Changed) -> str:
    return f"{row.name} {MARK}" if row.name in changed.get(row.part, ()) else row.name


def fill(page: str, results: Results, changed: Changed) -> str:
    if is_emulated(results["card"]):
        raise ValueError("these times come from the emulator, and the page is for a GPU's")
    rows = {part: table.rows(results, part) for part in table.METRICS}
    shown = {
        "resize": [row for row in rows["device"] if not row.entry["macs"]],
        "networks": [row for row in rows["device"] if row.entry["macs"]],
        "command": [row for row in rows["command"] if row.name in COMMAND_JOBS],
        **{part: rows[part] for part in ("transfers", "streams", "start")},
    }
    for name, chosen in shown.items():
        text = (
            table.comparison(chosen, {"Job": lambda row: _label(row, changed)})
            if chosen
            else "Not timed yet."
        )
        page = replace_section(page, name, text)

    marks = [_label(row, changed) != row.name for chosen in shown.values() for row in chosen]
    notes = [table.describe_card(results)]
    if any(marks):
        notes.append(
            f"**{MARK} marks a time whose code has changed since**, so today's may be faster or slower:"
            f" {sum(marks)} of the {len(marks)} rows."
        )
    if untimed := [job.name for job in jobs.JOBS if job.name not in results["parts"].get("device", {})]:
        notes.append(f"Not timed yet: {', '.join(untimed)}.")
    return replace_section(page, "card", "\n\n".join(notes))


def count_table(counts: dict[str, cost.Count]) -> str:
    header = ["Job", "Frames", "Filter", "Launches", "Warp instructions, M", "Loaded sectors, M"]
    lines = [
        [
            *(name, counted.job.frames, cost.call_of(counted.job), str(len(counted.launches))),
            figure(counted.total() / 1e6),
            "" if counted.total("texture_fetches") else figure(counted.total("load_sectors") / 1e6),
        ]
        for name, counted in counts.items()
    ]
    return table.markdown(header, lines, text_columns=3)


def draw_chart(results: Results, changed: Changed, path: Path) -> None:
    # Only this needs matplotlib, which is large.
    import matplotlib
    from matplotlib.figure import Figure

    bars = [
        (row, peers[0])
        for row in table.rows(results, "device")
        if (peers := [peer for peer in COLORS if row.speedup(peer)])
    ]
    chart = Figure(figsize=(8, 1.3 + 0.24 * len(bars)), layout="constrained")
    axes = chart.subplots()
    for peer, color in COLORS.items():
        if speedups := {y: row.speedup(peer) or 0 for y, (row, own) in enumerate(bars) if own is peer}:
            drawn = axes.barh(list(speedups), list(speedups.values()), color=color, label=f"over {peer}")
            axes.bar_label(drawn, [figure(speedup, "x") for speedup in speedups.values()], padding=4)
    axes.axvline(1, color="gray", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(bars)), [_label(row, changed) for row, _ in bars])
    axes.margins(x=0.1, y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(f"Speedup in device time per frame, {results['card']['name']}")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=4, frameon=False)
    # The same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        chart.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.page", description=__doc__)
    parser.add_argument("results", type=Path, nargs="*", help="runs on one GPU, in place of the page's times")
    parser.add_argument("--page", type=Path, default=Path("docs/performance.md"))
    parser.add_argument("--timer", type=Path, default=Path("bench/frame_time"))
    arguments = parser.parse_args()
    stored = arguments.page.with_suffix(".json")
    try:
        with cost.emulated_timer(parser, arguments.timer) as timer:
            results = load(arguments.results or [stored])
            changed = device.changed(results, timer)
            page = fill(arguments.page.read_text(encoding="utf-8"), results, changed)
            draw_chart(results, changed, arguments.page.with_suffix(".svg"))
            chosen = jobs.select(cost.JOBS, COUNTED_JOBS, 1)
            counts = cost.count(timer, chosen)
        if len(counts) < len(chosen):
            raise ValueError("a job could not be counted")
        save(results, stored)
        arguments.page.write_text(replace_section(page, "counts", count_table(counts)), encoding="utf-8")
    except (OSError, ValueError, ImportError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
