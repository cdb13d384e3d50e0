"""Prints the results of runs with their goals and verdicts."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
from pathlib import Path

from bench import goals, table
from bench.jobs import ONNX_MODELS, OURS, Peer
from bench.results import Results, is_emulated, load
from bench.table import Row, figure


def _goals(results: Results, row: Row) -> tuple[float | None, float | None]:
    """Must and aim, in the row's unit."""
    if is_emulated(results["card"]):  # which can show that a job is wrong, but not that it is slow
        return None, None
    if row.part == "start":
        stock = row.get(Peer.SCALE_CUDA) or row.get(Peer.LANCZOS)
        return stock / goals.START_MUST if stock else None, goals.START_AIM_S
    if (model := ONNX_MODELS.get(row.name.removeprefix("onnx-"))) and (cudnn_us := row.get(Peer.CUDNN)):
        return goals.onnx_us(model.width, cudnn_us)
    if row.part == "device" and results["card"]["capability"] == goals.GOAL_CAPABILITY:
        return goals.device_us(row.name, row.entry, row.floor_us)
    return None, None


def verdict(results: Results, row: Row) -> str:
    ours, (must, aim) = row.get(OURS), _goals(results, row)
    if row.fault or not (ours and must):
        return row.fault
    return goals.grade(ours <= must, ours <= (aim or 0))


def _host_lines(rows: list[Row]) -> list[list[str]]:
    pairs = [
        (ours, stock)
        for row in rows
        if (ours := row.get(OURS, "host_us"))
        if (stock := row.get(Peer.SCALE_CUDA, "host_us") or row.get(Peer.LANCZOS, "host_us"))
    ]
    pairs.sort(key=lambda pair: pair[1] / pair[0])
    lines = []
    for which, index in (("median", len(pairs) // 2), ("worst", 0)) if pairs else ():
        ours, stock = pairs[index]
        ratio = stock / ours
        cells = [figure(ours, " µs"), figure(stock, " µs"), figure(ratio, "x"), f"{goals.HOST_MUST}x"]
        grade = goals.grade(ratio >= goals.HOST_MUST, ratio >= goals.HOST_AIM)
        lines.append([f"Host time per frame, {which} job", "scale_cuda", *cells, grade])
    return lines


def _growth_lines(rows: list[Row]) -> list[list[str]]:
    ours = {row.name: row.figures.get(OURS) for row in rows}
    lines = []
    for tenth, whole in goals.TENTHS.items():
        small, large = ours.get(tenth), ours.get(whole)
        if not (small and large):
            continue
        for what, unit, less, more in (
            ("Time", " µs", small["device_us"], large["device_us"]),
            ("Memory", " MiB", small["memory"] / 2**20, large["memory"] / 2**20),
        ):
            growth = more / less if less else None
            grade = goals.grade(growth <= goals.TENFOLD_LIMIT) if growth else ""
            cells = [figure(more, unit), figure(less, unit), figure(growth, "x")]
            lines.append([f"{what} of {whole}", tenth, *cells, f"≤ {goals.TENFOLD_LIMIT}x", grade])
    return lines


def overhead_lines(results: Results) -> list[list[str]]:
    rows = [] if is_emulated(results["card"]) else table.rows(results, "device")
    return _host_lines(rows) + _growth_lines(rows)


def report(results: Results) -> str:
    columns: table.Columns = {
        "Must": lambda row: figure(_goals(results, row)[0]),
        "Aim": lambda row: figure(_goals(results, row)[1]),
        "Verdict": lambda row: verdict(results, row),
    }
    texts = [table.comparison(rows, columns) for part in table.METRICS if (rows := table.rows(results, part))]
    if lines := overhead_lines(results):
        header = ["Measure", "Beside", "Ours", "Other", "Ratio", "Must", "Verdict"]
        texts.append(table.markdown(header, lines, text_columns=2))
    return "\n\n".join([*texts, table.describe_card(results)])


def went_wrong(results: Results) -> bool:
    """Whether something failed to run or gave another picture. A slow result is only reported."""
    return any(row.fault for part in table.METRICS for row in table.rows(results, part))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.report", description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="runs on one card; later ones win")
    try:
        print(report(load(parser.parse_args().results)))
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
