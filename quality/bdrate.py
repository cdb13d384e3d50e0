"""The Bjøntegaard delta rate between two curves of quality against size."""
# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Curve = Sequence[tuple[float, float]]  # (bytes, score), in any order


def _slopes(x: Array, y: Array) -> Array:
    """The slopes at the knots of PCHIP, the piecewise cubic that rises wherever its knots do."""
    width = np.diff(x)
    secant = np.diff(y) / width
    before, after = 2 * width[1:] + width[:-1], width[1:] + 2 * width[:-1]
    inner = (before + after) / (before / secant[:-1] + after / secant[1:])
    first, last = (
        secant[end] + (secant[end] - secant[near]) * width[end] / (width[end] + width[near])
        for end, near in ((0, 1), (-1, -2))
    )
    return np.maximum([first, *inner, last], 0)


def _interpolate(x: Array, y: Array, at: Array) -> Array:
    slope = _slopes(x, y)
    i = np.searchsorted(x, at) - 1
    width, rise = x[i + 1] - x[i], y[i + 1] - y[i]
    t = (at - x[i]) / width
    return y[i] + t * t * (3 - 2 * t) * rise + t * (1 - t) * width * ((1 - t) * slope[i] - t * slope[i + 1])


def bd_rate(anchor: Curve, trial: Curve) -> float:
    """The percentage by which trial is larger than anchor, over the scores that both reach.

    It is NaN if there are no such scores, or if a curve's score does not rise with its size.
    """
    curves = [np.array(sorted(curve), np.float64) for curve in (anchor, trial)]
    low, high = max(curve[0, 1] for curve in curves), min(curve[-1, 1] for curve in curves)
    if low >= high or not all((curve[1:] > curve[:-1]).all() for curve in curves):
        return float("nan")
    steps = 1000
    scores = low + (high - low) * (np.arange(steps) + 0.5) / steps
    old, new = (_interpolate(curve[:, 1], np.log(curve[:, 0]), scores).mean() for curve in curves)
    return float(100 * np.expm1(new - old))
