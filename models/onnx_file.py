"""Builds ONNX graphs with seeded random weights, for the tests and the benchmark."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Attribute = int | float | str | list[int] | Array

DATA_TYPES = {"float32": 1, "int32": 6, "int64": 7, "float16": 10, "float64": 11}


def encode_varint(value: int) -> bytes:
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + encode_varint(value >> 7)


def encode_field(number: int, value: int | float | str | bytes) -> bytes:
    """One field of a protobuf message."""
    if isinstance(value, int):
        return encode_varint(number << 3) + encode_varint(value)
    if isinstance(value, float):
        return encode_varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return encode_varint(number << 3 | 2) + encode_varint(len(data)) + data


def encode_tensor(name: str, array: Array) -> bytes:
    dims = b"".join(encode_field(1, size) for size in array.shape)
    return (
        dims
        + encode_field(2, DATA_TYPES[array.dtype.name])
        + encode_field(8, name)
        + encode_field(9, array.tobytes())
    )


def encode_attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, np.ndarray):
        payload, kind = encode_field(5, encode_tensor("", value)), 4
    elif isinstance(value, list):
        payload, kind = b"".join(encode_field(8, item) for item in value), 7
    else:
        number, kind = {float: (2, 1), int: (3, 2), str: (4, 3)}[type(value)]
        payload = encode_field(number, value)
    return encode_field(1, name) + payload + encode_field(20, kind)


@dataclass
class Node:
    op: str
    inputs: list[str]
    output: str  # also the node's name
    attributes: dict[str, Attribute]

    def encode(self) -> bytes:
        fields = [encode_field(1, name) for name in self.inputs]
        fields += [encode_field(2, self.output), encode_field(3, self.output), encode_field(4, self.op)]
        return b"".join(
            fields + [encode_field(5, encode_attribute(*item)) for item in self.attributes.items()]
        )


@dataclass
class Graph:
    """The input is named "input", and the last node gives the output."""

    channel_count: int
    seed: int = 1
    dtype: str = "float32"
    opset: int = 17
    fixed_size: tuple[int, int] | None = None  # width and height
    nodes: list[Node] = field(default_factory=list)
    initializers: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.seed)

    def add_constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"constant{len(self.initializers)}"
        self.initializers[name] = array.astype(self.dtype if array.dtype == np.float64 else array.dtype)
        return name

    def add_node(self, op: str, *inputs: Any, **attributes: Attribute) -> str:
        """An input that is not a tensor's name becomes an initializer."""
        names = [value if isinstance(value, str) else self.add_constant(value) for value in inputs]
        self.nodes.append(Node(op, names, f"{op}{len(self.nodes)}", attributes))
        return self.nodes[-1].output

    def add_convolution(
        self, x: str, input_count: int, output_count: int, size: int = 3, gain: float = 1, bias: float = 0
    ) -> str:
        """At a gain of 1, a following ReLU keeps the magnitude of the activations."""
        shape = (output_count, input_count, size, size)
        weights = self.random.normal(0, gain * np.sqrt(2 / (input_count * size * size)), shape)
        biases = bias + gain * self.random.uniform(-0.1, 0.1, output_count)
        return self.add_node("Conv", x, weights, biases, pads=[size // 2] * 4)

    def add_resize(self, x: str, scale: int, mode: str) -> str:
        coordinates = "asymmetric" if mode == "nearest" else "half_pixel"
        return self.add_node(
            "Resize", x, np.zeros(0, np.float32), np.array([1, 1, scale, scale], np.float32),
            mode=mode, coordinate_transformation_mode=coordinates, nearest_mode="floor",
        )  # fmt: skip

    def encode_value_info(self, name: str, dims: list[int | str]) -> bytes:
        shape = b"".join(encode_field(1, encode_field(1 if isinstance(dim, int) else 2, dim)) for dim in dims)
        tensor_type = encode_field(1, DATA_TYPES[self.dtype]) + encode_field(2, shape)
        return encode_field(1, name) + encode_field(2, encode_field(1, tensor_type))

    def encode(self, extra_graph_fields: bytes = b"") -> bytes:
        size: list[int | str] = [*self.fixed_size[::-1]] if self.fixed_size else ["height", "width"]
        output_dims: list[int | str] = [1, self.channel_count, "output_height", "output_width"]
        fields = [encode_field(1, node.encode()) for node in self.nodes]
        fields += [encode_field(2, "graph"), extra_graph_fields]
        fields += [encode_field(5, encode_tensor(*item)) for item in self.initializers.items()]
        fields.append(encode_field(11, self.encode_value_info("input", [1, self.channel_count, *size])))
        fields.append(encode_field(12, self.encode_value_info(self.nodes[-1].output, output_dims)))
        return (
            encode_field(1, 8)
            + encode_field(7, b"".join(fields))
            + encode_field(8, encode_field(2, self.opset))
        )
