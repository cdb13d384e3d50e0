"""Runs one of the benchmark's ONNX graphs in PyTorch, in FP16 and channels-last."""

# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from models.onnx_file import Graph


def _shuffle_pixels(x: Tensor, blocksize: int, mode: str) -> Tensor:
    if mode == "DCR" and x.shape[1] > blocksize**2:
        x = x.unflatten(1, (blocksize**2, -1)).transpose(1, 2).flatten(1, 2)
    return functional.pixel_shuffle(x, blocksize)


def _unshuffle_pixels(x: Tensor, blocksize: int) -> Tensor:
    deep = functional.pixel_unshuffle(x, blocksize).unflatten(1, (-1, blocksize**2))
    return deep.transpose(1, 2).flatten(1, 2).contiguous(memory_format=torch.channels_last)


OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "Clip": torch.clamp,
    "Concat": lambda *inputs, axis: torch.cat(inputs, axis),
    "Conv": lambda x, weight, bias, pads: functional.conv2d(x, weight, bias, padding=pads[0]),
    "DepthToSpace": _shuffle_pixels,
    "Mul": torch.mul,
    "PRelu": lambda x, slopes: functional.prelu(x, slopes.flatten()),
    "Relu": torch.relu,
    "Resize": lambda x, roi, scales, **_: functional.interpolate(x, scale_factor=scales[3], mode="nearest"),
    "Sigmoid": torch.sigmoid,
    "SpaceToDepth": _unshuffle_pixels,
    "Tanh": torch.tanh,
}


def build_function(graph: Graph, device: str, fuses_relu: bool) -> Callable[[Tensor], Tensor]:
    """With `fuses_relu`, cuDNN applies the bias and ReLU inside each convolution that has one."""
    constants: dict[str, Any] = {}
    for name, array in graph.initializers.items():
        if array.ndim == 0 or array.dtype != graph.dtype:
            constants[name] = array.tolist()
        else:
            tensor = torch.from_numpy(array).to(device)
            constants[name] = tensor.to(memory_format=torch.channels_last) if array.ndim == 4 else tensor
    fused = {node.inputs[0] for node in graph.nodes if fuses_relu and node.op == "Relu"}
    last_readers = {name: node.output for node in graph.nodes for name in node.inputs}

    def run(x: Tensor) -> Tensor:
        values = {"input": x, **constants}
        for node in graph.nodes:
            inputs = [values[name] for name in node.inputs]
            if node.output in fused:
                x = torch.cudnn_convolution_relu(inputs[0], inputs[1], inputs[2], (1, 1), (1, 1), (1, 1), 1)
            elif node.inputs[0] not in fused:
                x = OPERATORS[node.op](*inputs, **node.attributes)
            values = {name: value for name, value in values.items() if last_readers.get(name) != node.output}
            values[node.output] = x
        return x

    return run
