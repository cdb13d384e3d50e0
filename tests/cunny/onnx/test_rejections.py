"""Each invalid or unsupported model gets one line that names the cause."""
# SPDX-License-Identifier: LGPL-2.1-or-later

from typing import Any

import numpy as np
from harness import ModelTest

from models import families
from models.onnx_file import Graph, encode_field, encode_tensor

WEIGHTS = np.ones((1, 1, 3, 3))
SAME = {"pads": [1] * 4}
NO_ROI = np.zeros(0)

# The operator, its inputs after the picture, its attributes, and the expected message.
NODES: list[tuple[str, list[Any], dict[str, Any], str]] = [
    ("Softmax", [], {}, r"node 0 'Softmax0' \(Softmax\): the operator is unsupported"),
    ("Conv", [WEIGHTS], SAME | {"strides": [2, 2]}, r"'Conv0' \(Conv\): strides\[0\]=2"),
    ("Conv", [WEIGHTS], SAME | {"dilations": [1, 2]}, r"dilations\[1\]=2"),
    ("Conv", [WEIGHTS], SAME | {"group": 2}, "group=2"),
    ("Conv", [WEIGHTS], {}, r"pads\[0\]=0"),
    ("Conv", [np.ones((1, 1, 5, 5))], {}, "kernel_shape=5x5"),
    ("Conv", [np.ones((129, 1, 3, 3))], SAME, "129 channels"),
    ("Conv", [np.ones((1, 2, 3, 3))], SAME, "1 input channels"),
    ("Conv", [np.ones((2, 1, 3, 3))], SAME, "the output has 2 channels"),
    ("Conv", [WEIGHTS * np.nan], SAME, r"weight\[0\] is -?nan"),
    ("Conv", [WEIGHTS * 1e6], SAME, r"weight\[0\] is 1e\+06"),
    ("Conv", [WEIGHTS, [np.inf]], SAME, r"bias\[0\] is inf"),
    ("Conv", [WEIGHTS, [0.0, 0.0]], SAME, "bias must be"),
    ("Conv", [], {}, "input 1 is missing"),
    ("Add", ["Add0"], {}, "cycle"),
    ("Add", [np.ones((4, 4))], {}, "scalar or per-channel"),
    ("Div", [0.0], {}, "divisor"),
    ("Concat", ["input"], {"axis": 2}, "axis=2"),
    ("Concat", ["input"] * 16, {"axis": 1}, "16 inputs"),
    ("Cast", [], {"to": 2}, "to=2"),
    ("DepthToSpace", [], {"blocksize": 2}, "blocksize=2"),
    ("SpaceToDepth", [], {"blocksize": 2**40}, "blocksize=1099511627776"),
    ("Resize", [NO_ROI, [1.0, 1, 1.5, 1.5]], {}, "scales=1,1,1.5,1.5"),
    ("Resize", [NO_ROI, [1.0, 1, 2, 2]], {"mode": "cubic"}, "mode=cubic"),
    ("Resize", [NO_ROI, [1.0, 1, 2, 2]], {"nearest_mode": "ceil"}, "nearest_mode=ceil"),
    (
        "Resize",
        [NO_ROI, [1.0, 1, 2, 2]],
        {"coordinate_transformation_mode": "align_corners"},
        "align_corners",
    ),
    ("Pad", [[0, 0, 1, 1] * 2], {"mode": "wrap"}, "mode=wrap"),
    ("Pad", [[0, 0, 2**31, 1] * 2], {}, r"pads\[2\]"),
    ("Pad", [[0, 0, 1, 1] * 2], {}, "the scale must be an integer"),
    ("Slice", [[1], [9], [3]], {}, "starts and ends of axis 3"),
    ("Transpose", [], {"perm": [0, 2, 3, 1]}, "perm is unsupported"),
    ("Reshape", [[1, -1]], {}, "reshaped"),
    ("Reshape", [[2**31] * 8], {}, "shape does not match"),
    ("Line\nbreak\x1b[2J%s%n", [], {}, r"\(Line\?break\?\[2J%s%n\)"),
]


def build_valid_graph(**options: Any) -> Graph:
    return families.build_compact(Graph(**{"channel_count": 1} | options), 4, 1)


class RejectionTest(ModelTest):
    def test_nodes(self) -> None:
        for op, inputs, attributes, pattern in NODES:
            with self.subTest(pattern):
                graph = Graph(1)
                graph.add_node(op, "input", *inputs, **attributes)
                self.assert_rejected(graph, pattern)

    def test_graph_properties(self) -> None:
        self.assert_rejected(build_valid_graph(opset=10), "opset 10")
        self.assert_rejected(build_valid_graph(opset=24), "opset 24")
        self.assert_rejected(build_valid_graph(channel_count=4), "4 channels")
        self.assert_rejected(build_valid_graph(dtype="float64"), "elem_type=11")
        self.assert_rejected(build_valid_graph(fixed_size=(2**40, 8)), "dimension of 1099511627776")
        self.assert_rejected(build_valid_graph(), "model_space=yuv", "model_space=yuv")

    def test_scale_above_4(self) -> None:
        graph = Graph(1)
        graph.add_resize(graph.add_resize("input", 4, "nearest"), 2, "nearest")
        self.assert_rejected(graph, "from 1 to 4")

    def test_truncated_file(self) -> None:
        data = build_valid_graph().encode()
        for size in 2, 9, len(data) // 2, len(data) - 4, len(data) - 1:
            with self.subTest(size=size):
                self.assert_rejected(data[:size], "truncated or corrupt")

    def test_tensors(self) -> None:
        tensor = encode_tensor("extra", np.zeros(1, np.float32))
        for fields, pattern in [
            (encode_field(1, 2**30) * 3, "'extra' holds 1 elements"),
            (encode_field(1, -1), "invalid dimension -1"),
            (encode_field(14, 1), "external data"),
            (encode_field(2, 3), "data_type=3"),
            (encode_field(8, "constant0"), "defined twice"),
        ]:
            with self.subTest(pattern):
                self.assert_rejected(build_valid_graph().encode(encode_field(5, tensor + fields)), pattern)

    def test_limits(self) -> None:
        graph = build_valid_graph()
        self.assert_rejected(graph.encode(encode_field(1, b"") * 1024), "the limits are 1024")
        self.assert_rejected(graph.encode(encode_field(1, b"") * 4_000_000), "truncated or corrupt")
        self.assert_rejected(graph.encode().ljust((64 << 20) + 1, b"\0"), "64 MiB")
        graph.add_node("ConstantOfShape", [2**30, 2**30])
        self.assert_rejected(graph, "the limit is 1024")

    def test_shared_weights_count_each_time(self) -> None:
        graph = Graph(1)
        x, weights = graph.add_convolution("input", 1, 128), graph.add_constant(np.zeros((128, 128, 3, 3)))
        for _ in range(1000):
            x = graph.add_node("Conv", x, weights, pads=[1] * 4)
        self.assert_rejected(graph, "limit of 33554432 weights")

    def test_other_formats(self) -> None:
        conversion = "python3 -m models.convert"
        self.assert_rejected(b"PK\3\4".ljust(64, b"\0"), rf"\.pth.*{conversion}")
        self.assert_rejected(b"\x80\2\x8a\x0a".ljust(64, b"\0"), rf"\.pth.*{conversion}")
        self.assert_rejected(b'\x08\0\0\0\0\0\0\0{"a": 1}', f"safetensors.*{conversion}")
        self.assert_rejected(
            b"//!DESC ArtCNN\n//!HOOK LUMA\n//!BIND LUMA\nvec4 hook() { return vec4(0); }\n", "ONNX file"
        )
