"""Writes small ONNX models into the current directory, as seeds for the fuzzer."""
# SPDX-License-Identifier: LGPL-2.1-or-later

from pathlib import Path

from graphs import build_exported_span, build_with_fused_margin, build_with_margin

from models import families
from models.onnx_file import Graph

SEEDS = [
    families.build_artcnn(Graph(1), 2, 1, True),
    families.build_compact(Graph(3, dtype="float16"), 2, 1),
    build_exported_span(Graph(1, dtype="float16"), 1, 1),
    build_with_margin(Graph(1, dtype="float16", fixed_size=(9, 8)), "reflect"),
    build_with_fused_margin(Graph(1)),
]
for index, graph in enumerate(SEEDS):
    Path(f"seed{index}.onnx").write_bytes(graph.encode())
