"""Evaluates ONNX nodes in float64 as the standard defines them, with no code from the filter's reader."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from models.onnx_file import Array, Graph


def convolve(x: Array, weights: Array, bias: Array | None = None, **_: Any) -> Array:
    size = weights.shape[2]
    padded = np.pad(x[0], [(0, 0), (size // 2,) * 2, (size // 2,) * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size), axis=(1, 2))
    sums = np.tensordot(weights, windows, axes=([1, 2, 3], [0, 3, 4]))
    return (sums if bias is None else sums + bias[:, None, None])[None]


def move_depth_to_space(x: Array, blocksize: int, mode: str = "DCR") -> Array:
    _, _, height, width = x.shape
    if mode == "DCR":
        x = x.reshape(blocksize, blocksize, -1, height, width).transpose(2, 3, 0, 4, 1)
    else:
        x = x.reshape(-1, blocksize, blocksize, height, width).transpose(0, 3, 1, 4, 2)
    return x.reshape(1, -1, height * blocksize, width * blocksize)


def move_space_to_depth(x: Array, blocksize: int) -> Array:
    height, width = x.shape[2] // blocksize, x.shape[3] // blocksize
    x = x.reshape(-1, height, blocksize, width, blocksize).transpose(2, 4, 0, 1, 3)
    return x.reshape(1, -1, height, width)


def resize(x: Array, roi: Array, scales: Array, sizes: Array | None = None, *, mode: str, **_: Any) -> Array:
    for axis in (2, 3):
        count = x.shape[axis]
        scale = int(scales[axis] if sizes is None else sizes[axis] / count)
        if mode == "nearest":
            x = x.repeat(scale, axis)
        else:
            positions = np.clip((np.arange(scale * count) + 0.5) / scale - 0.5, 0, count - 1)
            matrix = np.maximum(1 - abs(positions[:, None] - np.arange(count)), 0)
            x = np.moveaxis(np.tensordot(matrix, x, axes=(1, axis)), 0, axis)
    return x


def slice_tensor(x: Array, starts: Array, ends: Array, axes: Array, steps: Array | None = None) -> Array:
    ranges = [slice(None)] * x.ndim
    for i, axis in enumerate(axes):
        ranges[axis] = slice(starts[i], ends[i], 1 if steps is None else steps[i])
    return x[tuple(ranges)]


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Cast": lambda x, to: x,
    "Clip": np.clip,
    "Concat": lambda *inputs, axis: np.concatenate(inputs, axis),
    "Constant": lambda value: value,
    "ConstantOfShape": lambda shape, value: np.full(shape, value[0]),
    "Conv": convolve,
    "DepthToSpace": move_depth_to_space,
    "Div": lambda a, b: a // b if a.dtype.kind == "i" else a / b,
    "Gather": np.take,
    "Identity": lambda x: x,
    "LeakyRelu": lambda x, alpha=0.01: np.where(x < 0, alpha * x, x),
    "Max": lambda *inputs: functools.reduce(np.maximum, inputs),
    "Min": lambda *inputs: functools.reduce(np.minimum, inputs),
    "Mod": np.mod,
    "Mul": np.multiply,
    "PRelu": lambda x, slopes: np.where(x < 0, slopes * x, x),
    "Pad": lambda x, pads, mode: np.pad(x, pads.reshape(2, -1).T, mode),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": lambda x, shape: x.reshape([size or x.shape[i] for i, size in enumerate(shape)]),
    "Resize": resize,
    "Shape": lambda x: np.array(x.shape),
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "Slice": slice_tensor,
    "SpaceToDepth": move_space_to_depth,
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
}


def evaluate_graph(graph: Graph, picture: Array) -> Array:
    """picture and the result are [channel][row][column]."""
    values = {name: a.astype(float) if a.dtype.kind == "f" else a for name, a in graph.initializers.items()}
    values["input"] = picture[None]
    for node in graph.nodes:
        values[node.output] = OPERATORS[node.op](*(values[name] for name in node.inputs), **node.attributes)
    return values[graph.nodes[-1].output][0]
