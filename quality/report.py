"""Tables of BD-rates, in Markdown."""
# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from statistics import fmean


@dataclass(frozen=True)
class Result:
    """One clip's BD-rate by each metric, with these options at this ratio."""

    clip: str
    options: str
    ratio: float
    rates: dict[str, float]


def _percent(value: float) -> str:
    return "n/a" if isnan(value) else f"{value:+.1f}%"


def table(labels: Sequence[str], figures: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in [[*labels, *figures], *rows])
    return "\n".join([head, "|" + "---|" * len(labels) + "--:|" * len(figures), *body])


def by_clip(results: Sequence[Result]) -> str:
    rows = [[r.clip, f"`{r.options}`", f"{r.ratio:g}:1", *map(_percent, r.rates.values())] for r in results]
    return table(["Clip", "Options", "Ratio"], list(results[0].rates), rows)


def summary(results: Sequence[Result]) -> str:
    """The mean and the worst over the clips. A clip without a BD-rate leaves both undefined."""
    metrics = list(results[0].rates)
    rows = []
    for options, ratio in dict.fromkeys((r.options, r.ratio) for r in results):
        group = [r for r in results if (r.options, r.ratio) == (options, ratio)]
        columns = [[r.rates[metric] for r in group] for metric in metrics]
        means = [fmean(column) for column in columns]
        worst = [mean if isnan(mean) else max(column) for mean, column in zip(means, columns, strict=True)]
        rows.append([f"`{options}`", f"{ratio:g}:1", *map(_percent, means + worst)])
    return table(["Options", "Ratio"], metrics + [f"Worst {metric}" for metric in metrics], rows)
