"""The architectures of the community's model families, with random weights."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import numpy as np

from models.onnx_file import Graph

# Of the last layer: small enough that few outputs clip, large enough that a wrong layer shows.
OUTPUT_GAIN = 0.1


def build_artcnn(graph: Graph, width: int, depth: int, is_residual: bool, scale: int = 2) -> Graph:
    """ArtCNN's C series of `depth` layers, or its R series of `depth` residual blocks."""
    x = first = graph.add_convolution("input", graph.channel_count, width)
    for _ in range(depth):
        if is_residual:
            y = x
            for _ in range(2):
                y = graph.add_convolution(y, width, width)
                y = graph.add_node("Mul", y, graph.add_node("Sigmoid", y))
            x = graph.add_node("Add", graph.add_convolution(y, width, width, gain=0.3), x)
        else:
            x = graph.add_node("Relu", graph.add_convolution(x, width, width))
    x = graph.add_node("Add", graph.add_convolution(x, width, width, gain=0.5), first)
    x = graph.add_convolution(x, width, graph.channel_count * scale**2, gain=OUTPUT_GAIN, bias=0.5)
    if scale > 1:
        x = graph.add_node("DepthToSpace", x, blocksize=scale, mode="DCR")
    graph.add_node("Clip", x, 0.0, 1.0)
    return graph


def build_compact(graph: Graph, width: int, depth: int, scale: int = 2) -> Graph:
    """Real-ESRGAN's SRVGGNetCompact, with `depth` hidden layers."""
    x = "input"
    for input_count in [graph.channel_count] + [width] * depth:
        slopes = graph.random.uniform(-0.2, 0.5, (width, 1, 1))
        x = graph.add_node("PRelu", graph.add_convolution(x, input_count, width), slopes)
    x = graph.add_convolution(x, width, graph.channel_count * scale**2, gain=OUTPUT_GAIN)
    x = graph.add_node("DepthToSpace", x, blocksize=scale, mode="CRD")
    graph.add_node("Add", x, graph.add_resize("input", scale, "nearest"))
    return graph


def build_span(graph: Graph, width: int, depth: int, source: str | None = None) -> Graph:
    """AnimeJaNai V3.1's 2x SPAN of `depth` gated blocks. `source` is the unshuffled input, if it exists."""
    source = source or graph.add_node("SpaceToDepth", "input", blocksize=2)
    outputs = [graph.add_convolution(source, 4 * graph.channel_count, width)]
    for _ in range(depth):
        middle = graph.add_node("Relu", graph.add_convolution(outputs[-1], width, width))
        y = graph.add_node("Relu", graph.add_convolution(middle, width, width))
        y = graph.add_convolution(y, width, width, gain=0.3)
        total = graph.add_node("Add", outputs[-1], y)
        gate = graph.add_node("Tanh", graph.add_convolution(y, width, width, size=1, bias=1))
        outputs.append(graph.add_node("Mul", total, gate))
    x = graph.add_node("Concat", outputs[0], outputs[-1], outputs[1], middle, axis=1)
    x = graph.add_convolution(x, 4 * width, width, size=1, gain=np.sqrt(0.5))
    x = graph.add_convolution(x, width, 16 * graph.channel_count, gain=OUTPUT_GAIN, bias=0.5)
    graph.add_node("DepthToSpace", x, blocksize=4, mode="CRD")
    return graph
