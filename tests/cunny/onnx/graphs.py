"""Graphs for the tests: small members of each family, and seeded random ones."""
# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models import families
from models.onnx_file import Graph


def build_exported_span(graph: Graph, width: int, depth: int) -> Graph:
    """With the shape arithmetic that PyTorch exports for a reflect padding, a pixel unshuffle and a crop."""
    add = graph.add_node
    shape = add("Shape", "input")
    sizes = [add("Unsqueeze", add("Gather", shape, axis), [0]) for axis in (2, 3)]
    excess = [add("Mod", add("Sub", 2, add("Mod", size, 2)), 2) for size in sizes]
    zeros = add("ConstantOfShape", [4], value=np.zeros(1, np.int64))
    pads = add("Reshape", add("Concat", [0], excess[1], [0], excess[0], zeros, axis=0), [-1, 2])
    pads = add("Transpose", add("Slice", pads, [-1], [1 - 2**63], [0], [-1]), perm=[1, 0])
    x = add("Pad", "input", add("Cast", add("Reshape", pads, [-1]), to=7), mode="reflect")
    half = [add("Div", add("Slice", add("Shape", x), [axis], [axis + 1], [0]), 2) for axis in (2, 3)]
    x = add("Reshape", x, add("Concat", [1, 0], half[0], [2], half[1], [2], axis=0))
    x = add("Reshape", add("Transpose", x, perm=[0, 1, 3, 5, 2, 4]), add("Concat", [1, -1], *half, axis=0))
    x = families.build_span(graph, width, depth, x).nodes[-1].output
    for axis, size in zip((2, 3), sizes, strict=True):
        x = add("Slice", x, [0], add("Mul", size, add("Constant", value=np.array(2))), [axis])
    return graph


def build_with_margin(graph: Graph, mode: str) -> Graph:
    """Pads a computed tensor on every side and crops the result, neither of which can be fused."""
    add, count = graph.add_node, graph.channel_count
    x = add("Pad", graph.add_convolution("input", count, 8), [0, 0, 2, 3, 0, 0, 4, 1], mode=mode)
    x = add("Slice", graph.add_convolution(x, 8, 8), [2, 3], [-4, -1], [2, 3])
    graph.add_convolution(x, 8, count, gain=families.OUTPUT_GAIN, bias=0.5)
    return graph


def build_with_fused_margin(graph: Graph) -> Graph:
    add, count = graph.add_node, graph.channel_count
    x = add("Pad", "input", [0, 0, 3, 1, 0, 0, 2, 2], mode="edge")
    x = graph.add_convolution(x, count, 9 * count, gain=families.OUTPUT_GAIN)
    x = add("Slice", add("DepthToSpace", x, blocksize=3, mode="DCR"), [9, 3], [-6, -6], [2, 3])
    add("Add", graph.add_resize("input", 3, "linear"), x)
    return graph


FAMILIES: dict[str, Callable[[], Graph]] = {
    "artcnn-c4f16": lambda: families.build_artcnn(Graph(1, opset=19), 16, 4, False),
    "artcnn-c4f32": lambda: families.build_artcnn(Graph(1, opset=19), 32, 4, False),
    "artcnn-r1f64": lambda: families.build_artcnn(Graph(3, dtype="float16"), 64, 1, True),
    "artcnn-r2f32-1x": lambda: families.build_artcnn(Graph(3), 32, 2, True, scale=1),
    "artcnn-r1f96-3x": lambda: families.build_artcnn(Graph(1), 96, 1, True, scale=3),
    "compact-8x24": lambda: families.build_compact(Graph(3, opset=11), 24, 8),
    "compact-2x64-4x": lambda: families.build_compact(Graph(3, dtype="float16", opset=23), 64, 2, scale=4),
    "compact-8x16-1x": lambda: families.build_compact(Graph(1), 16, 8, scale=1),
    "span-2x48": lambda: build_exported_span(Graph(3, dtype="float16", opset=20), 48, 2),
    "span-1x64-fixed": lambda: build_exported_span(Graph(3, fixed_size=(1279, 720)), 64, 1),
    "margin-constant": lambda: build_with_margin(Graph(1), "constant"),
    "margin-reflect": lambda: build_with_margin(Graph(3), "reflect"),
    "margin-fused": lambda: build_with_fused_margin(Graph(3)),
}


class Tensor(NamedTuple):
    name: str
    channel_count: int
    size: int  # in halves of the input's


def add_random_function(graph: Graph, x: Tensor) -> str:
    add, random = graph.add_node, graph.random
    constant = random.uniform(0.3, 1.2, (x.channel_count, 1, 1) if random.random() < 0.7 else ())
    choices: list[Callable[[], str]] = [
        lambda: add(str(random.choice(["Relu", "Sigmoid", "Tanh", "Identity", "LeakyRelu"])), x.name),
        lambda: add("LeakyRelu", x.name, alpha=0.2),
        lambda: add("PRelu", x.name, constant),
        lambda: add("Mul", add("Sigmoid", x.name), x.name),
        lambda: add("Clip", x.name, -0.25, 0.75),
        lambda: add("Cast", x.name, to=10),
        lambda: add("Max", add("Min", x.name, constant), -constant),
        lambda: add(str(random.choice(["Add", "Sub", "Mul", "Div"])), x.name, constant),
        lambda: add(str(random.choice(["Add", "Sub", "Mul"])), constant, x.name),
    ]
    return choices[random.integers(len(choices))]()


def add_random_step(graph: Graph, tensors: list[Tensor]) -> Tensor:
    """Extends the last tensor, so that no node is unused."""
    add, random, x = graph.add_node, graph.random, tensors[-1]
    peers = [tensor for tensor in tensors if tensor.size == x.size]
    other = peers[random.integers(len(peers))]
    kind = random.choice(
        ["convolution", "function", "binary", "concat", "shuffle"], p=[0.35, 0.25, 0.2, 0.1, 0.1]
    )
    if kind == "function":
        return x._replace(name=add_random_function(graph, x))
    if kind == "binary":
        operands = [x.name, other.name]
        if other.channel_count != x.channel_count:
            operands[0] = graph.add_convolution(x.name, x.channel_count, other.channel_count, gain=0.5)
        random.shuffle(operands)
        return other._replace(
            name=add(str(random.choice(["Add", "Add", "Sub", "Mul", "Min", "Max"])), *operands)
        )
    if kind == "concat" and x.channel_count + other.channel_count <= 128:
        return Tensor(
            add("Concat", x.name, other.name, axis=1), x.channel_count + other.channel_count, x.size
        )
    if kind == "shuffle" and x.size > 1 and x.channel_count <= 32 and random.random() < 0.5:
        return Tensor(add("SpaceToDepth", x.name, blocksize=2), 4 * x.channel_count, x.size // 2)
    if kind == "shuffle" and x.size < 4 and x.channel_count % 4 == 0 and random.random() < 0.5:
        mode = str(random.choice(["DCR", "CRD"]))
        return Tensor(add("DepthToSpace", x.name, blocksize=2, mode=mode), x.channel_count // 4, 2 * x.size)
    if kind == "shuffle" and x.size < 4:
        return Tensor(
            graph.add_resize(x.name, 2, str(random.choice(["nearest", "linear"]))),
            x.channel_count,
            2 * x.size,
        )
    count = int(random.choice([5, 12, 16, 16, 24, 32, 32, 48, 64, 80]))
    return Tensor(
        graph.add_convolution(x.name, x.channel_count, count, int(random.choice([1, 3, 3])), 0.7),
        count,
        x.size,
    )


def build_random_graph(seed: int) -> Graph:
    """For inputs of even size."""
    graph = Graph(1 + seed % 2 * 2, seed, "float16" if seed % 3 else "float32")
    tensors = [Tensor("input", graph.channel_count, 2)]
    for _ in range(graph.random.integers(4, 16)):
        tensors.append(add_random_step(graph, tensors))
    x = tensors[-1]
    scale = int(graph.random.choice([2, 4] if x.size == 4 else [1, 2, 3]))
    block_size = 2 * scale // x.size
    y = graph.add_convolution(
        x.name, x.channel_count, graph.channel_count * block_size**2, gain=families.OUTPUT_GAIN, bias=0.5
    )
    y = graph.add_node("DepthToSpace", y, blocksize=block_size, mode=str(graph.random.choice(["DCR", "CRD"])))
    if seed % 4 == 0:
        base = graph.add_resize("input", scale, "linear" if seed % 8 else "nearest")
        graph.add_node("Add", graph.add_node("Sub", y, 0.5), base)
    return graph
