"""Verifies ONNX models against float64, on every target."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import subprocess

import numpy as np
from graphs import FAMILIES, build_random_graph
from harness import BUILD_DIRECTORY, EFFORT, TARGETS, ModelTest, generate_picture, run_filter
from reference import evaluate_graph

from models import families
from models.onnx_file import Graph

# Frames, and the options besides the model's.
FRAMES = [
    *(
        (f"format={name}", "")
        for name in [
            "nv12",
            "yuv420p",
            "p010",
            "p016",
            "yuv444p",
            "yuv444p16",
            "nv16",
            "bgr0",
            "rgba",
            "yuva420p",
        ]
    ),
    ("format=nv12:range=pc", "out_range=tv"),
    ("format=nv12", "format=p010le"),
    ("format=p010", "format=bgr0"),
    ("format=p010:hdr=pq", ""),
    ("format=p010:hdr=hlg", "format=nv12"),
    ("format=nv12:fields=tff", "rotate=180"),
    ("format=nv12", "crop_x=3:crop_y=5"),
]


class AccuracyTest(ModelTest):
    def check_graph(self, graph: Graph, width: int, height: int, target: str = "86") -> None:
        picture = generate_picture(graph.channel_count, width, height)
        result = run_filter(self.write_model(graph), picture, CUDA_EMULATOR_SM=target)
        self.assert_close(result, evaluate_graph(graph, picture / 255))

    def run_program(self, *arguments: object) -> None:
        process = subprocess.run(
            list(map(str, arguments)), capture_output=True, text=True, cwd=self.directory
        )
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)

    def test_families_on_every_target(self) -> None:
        for name, build in FAMILIES.items():
            for target in TARGETS:
                with self.subTest(name, target=target):
                    self.check_graph(build(), *((131, 5) if target == "52" else (135, 13)), target)

    def test_random_graphs(self) -> None:
        for seed in range(60 * EFFORT):
            with self.subTest(seed=seed):
                self.check_graph(
                    build_random_graph(seed),
                    2 + seed * 14 % 72,
                    2 + seed % 5 * 2,
                    TARGETS[seed // 2 % len(TARGETS)],
                )

    def test_edge_at_every_position_of_a_strip(self) -> None:
        for name, widths in (
            ("artcnn-c4f16", [1, 2, 3, *range(36, 42)]),
            ("compact-8x24", [1, 2, *range(57, 66)]),
        ):
            for width in widths:
                with self.subTest(name, width=width):
                    self.check_graph(FAMILIES[name](), width, 1 + width % 4)

    def test_odd_size_is_padded_for_space_to_depth(self) -> None:
        graph, picture = (
            families.build_span(Graph(1, fixed_size=(64, 48)), 16, 1),
            generate_picture(1, 21, 15),
        )
        expected = evaluate_graph(graph, np.pad(picture / 255, [(0, 0), (0, 1), (0, 1)], "reflect"))
        self.assert_close(run_filter(self.write_model(graph), picture), expected[:, :30, :42])

    def test_regions(self) -> None:
        graphs = [FAMILIES[name]() for name in FAMILIES if name.startswith("margin")]
        for index, graph in enumerate(
            [*graphs, families.build_span(Graph(1), 16, 1), families.build_compact(Graph(1), 8, 2)]
        ):
            with self.subTest(index=index):
                self.run_program(BUILD_DIRECTORY / "tests/cunny/compare_regions", self.write_model(graph))

    def test_pixel_formats_and_options(self) -> None:
        models = [(1, 2, ""), (1, 1, ""), (3, 3, ""), (3, 2, "model_space=yuv")]
        for channel_count, scale, space in models:
            self.write_model(families.build_compact(Graph(channel_count), 8, 1, scale))
            for index, (frame, options) in enumerate(FRAMES):
                size = f"w={33 * scale}:h={19 * scale}" if index % 3 < 2 else "w=50:h=30"
                call = ":".join(filter(None, ["cunny_cuda=model=model:passes=1", size, space, options]))
                with self.subTest(call, frame=frame, channel_count=channel_count):
                    self.run_program(os.environ["COMPARE"], call, f"size=33x19:pattern=photo:{frame}")

    def test_two_passes(self) -> None:
        graph, picture = families.build_compact(Graph(1), 8, 1), generate_picture(1, 15, 9)
        expected = evaluate_graph(graph, evaluate_graph(graph, picture / 255).clip(0, 1))
        self.assert_close(run_filter(self.write_model(graph), picture, "passes=2:w=60:h=36"), expected)

    def test_strength_blends_with_the_plain_resize(self) -> None:
        # Mid-range values keep the plain resize from clipping.
        graph, picture = families.build_compact(Graph(3), 8, 1, 3), generate_picture(3, 21, 13) // 2 + 64
        model, network = self.write_model(graph), evaluate_graph(graph, picture / 255).clip(0, 1)
        for kernel in "mks2021", "bilinear":
            plain = run_filter(model, picture, f"passes=0:kernel={kernel}", "error").picture / 255
            for strength in 0, 0.5, 1.5:
                with self.subTest(kernel, strength=strength):
                    result = run_filter(model, picture, f"strength={strength}:kernel={kernel}")
                    self.assert_close(result, plain + strength * (network - plain))

    def test_overflow_falls_back_with_a_warning(self) -> None:
        graph, picture = Graph(1), generate_picture(1, 20, 12)
        x = "input"
        for input_count, gain in (1, 1000), (16, 1000), (16, 0.001):
            x = graph.add_node("Relu", graph.add_convolution(x, input_count, 16, gain=gain))
        graph.add_node("DepthToSpace", graph.add_convolution(x, 16, 4, gain=0.001), blocksize=2)
        model = self.write_model(graph)
        plain = run_filter(model, picture, "passes=0", "error").picture / 255
        for target in TARGETS:
            with self.subTest(target=target):
                result = run_filter(model, picture, CUDA_EMULATOR_SM=target)
                self.assertEqual(result.log.count("overflowed FP16"), 1)
                self.assert_close(result._replace(log=""), plain)
