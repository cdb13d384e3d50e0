"""Asserts the printed graph, and the counted cost of its launches."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import json
import re
import subprocess
import textwrap
import unittest
from pathlib import Path

import numpy as np
from graphs import FAMILIES, build_exported_span
from harness import BUILD_DIRECTORY, IS_EMULATED, ModelTest, generate_picture, run_filter

from models import export, families
from models.onnx_file import Graph


class GraphTextTest(ModelTest):
    def assert_graph(self, model: Path, expected: str) -> None:
        log = run_filter(model, generate_picture(1, 4, 4), level="verbose").log
        self.assertEqual(
            re.findall(r"^t\d+\[.*", log, re.MULTILINE), textwrap.dedent(expected).strip().splitlines()
        )

    def test_shader(self) -> None:
        layers = [(np.full((4, count, 3, 3), 0.125), np.zeros(4)) for count in (1, 4)]
        self.assert_graph(
            self.write_model(export.mpv_shader("test", layers).encode()),
            """
            t0[1] = input
            t1[4] = convolution t0 3x3 border=edge
            t2[4] = prelu t1 slope=0
            t3[4] = convolution t2 3x3 border=edge
            t4[1] = depth_to_space t3 2x CRD
            t5[1] = linear t0 2x
            t6[1] = add t4 t5
            """,
        )

    def test_shape_arithmetic_is_folded(self) -> None:
        self.assert_graph(
            self.write_model(build_exported_span(Graph(3), 16, 1)),
            """
            t0[3] = input
            t1[3] = pad t0 before=0,0 after=0,0 alignment=2,2 border=reflect
            t2[12] = space_to_depth t1 2x CRD
            t3[16] = convolution t2 3x3 border=zero
            t4[16] = convolution t3 3x3 border=zero
            t5[16] = prelu t4 slope=0
            t6[16] = convolution t5 3x3 border=zero
            t7[16] = prelu t6 slope=0
            t8[16] = convolution t7 3x3 border=zero
            t9[16] = add t3 t8
            t10[16] = convolution t8 1x1 border=zero
            t11[16] = tanh t10
            t12[16] = mul t9 t11
            t13[32] = concat t3 t12
            t14[48] = concat t13 t12
            t15[64] = concat t14 t5
            t16[16] = convolution t15 1x1 border=zero
            t17[48] = convolution t16 3x3 border=zero
            t18[3] = depth_to_space t17 4x CRD
            t19[3] = crop t18 before=0,0 scale=2,2
            """,
        )

    def test_constants_and_unused_nodes_are_folded(self) -> None:
        graph = Graph(1)
        graph.add_node("Tanh", "input")
        x = graph.add_node("Sub", graph.add_node("Mul", graph.add_convolution("input", 1, 1), 0.25), 0.5)
        x = graph.add_node("Mul", x, graph.add_node("Sigmoid", x))
        graph.add_node("Min", graph.add_node("Max", graph.add_node("Identity", x), 0.0), 0.75)
        self.assert_graph(
            self.write_model(graph),
            """
            t0[1] = input
            t1[1] = convolution t0 3x3 border=zero
            t2[1] = silu t1
            t3[1] = clip t2 min=0 max=0.75
            """,
        )


@unittest.skipUnless(IS_EMULATED, "only the emulator counts")
class CostTest(ModelTest):
    def count_launches(self, graph: Graph, width: int, height: int) -> list[dict[str, int]]:
        counts = self.directory / "counts"
        counts.unlink(missing_ok=True)
        picture = generate_picture(graph.channel_count, width, height)
        self.assertEqual(
            run_filter(self.write_model(graph), picture, CUDA_EMULATOR_COST=str(counts)).status, 0
        )
        return [json.loads(line) for line in counts.read_text().splitlines() if "cunny_" in line]

    def test_cost_of_a_64_channel_layer(self) -> None:
        width, height = 128, 76
        launch = self.count_launches(families.build_compact(Graph(1), 64, 1), width, height)[2]
        self.assertLessEqual(launch["mma_macs"], 0.75 * 9 * 64 * 64 * width * height)
        self.assertLessEqual(launch["warp_instructions"], 4 * launch["mma"])
        self.assertEqual(launch["store_sectors"], 64 * 2 // 32 * width * height)

    def test_layers_share_launches(self) -> None:
        for name, count in ("artcnn-c4f16", 4), ("artcnn-c4f32", 5), ("compact-8x24", 5), ("span-2x48", 11):
            with self.subTest(name):
                self.assertEqual(len(self.count_launches(FAMILIES[name](), 8, 8)), count)

    def test_scratch_at_2160p(self) -> None:
        model = self.write_model(families.build_artcnn(Graph(1), 64, 8, True))
        command = [
            BUILD_DIRECTORY / "bench/frame_time",
            "-nvb0",
            "3840x2160",
            "nv12",
            f"cunny_cuda=model={model}:chroma=kernel",
        ]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        (kibibytes,) = set(re.findall(r"scratch (\d+) KiB", log))
        self.assertLessEqual(int(kibibytes), 256 << 10)
