"""Networks to time: CuNNy's shapes and the ONNX families with random weights, and the built-in models."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import functools
import itertools
import math
import re
from pathlib import Path

import numpy as np

from bench.jobs import NETWORKS, ONNX_MODELS, Job
from models import export, families
from models.onnx_file import Graph

# Small enough that few outputs clip, large enough that a wrong layer fails the check of agreement.
RESIDUAL_GAIN = 0.1

LUT_SIZE = 33


def random_network(name: str) -> list[export.Layer]:
    """Scaled so that activations neither die nor grow: a card draws less power on zeros."""
    draw = np.random.default_rng(1)
    layers: list[export.Layer] = []
    for inputs, outputs in itertools.pairwise([1, *NETWORKS[name], 4]):
        weight = draw.normal(0, np.sqrt(2 / (9 * inputs)), (outputs, inputs, 3, 3))
        layers.append((weight, draw.uniform(0, 0.1, outputs)))
    for values in layers[-1]:
        values *= RESIDUAL_GAIN
    return layers


@functools.cache
def build_onnx_graph(name: str) -> Graph:
    family, channel_count, width, depth = ONNX_MODELS[name]
    graph = Graph(channel_count, dtype="float16")
    if family == "compact":
        return families.build_compact(graph, width, depth)
    if family == "span":
        return families.build_span(graph, width, depth)
    return families.build_artcnn(graph, width, depth, is_residual=family == "artcnn-r")


def _count_onnx_macs(name: str) -> int:
    """Per input pixel. SPAN's convolutions all run on a quarter of the pixels."""
    count = sum(array.size for array in build_onnx_graph(name).initializers.values() if array.ndim == 4)
    return count // 4 if ONNX_MODELS[name].family == "span" else count


def _built_in_macs(name: str) -> int:
    shader = Path(export.__file__).with_name(f"{name}.glsl")
    (macs,) = re.findall(r"^// (\d+) multiply-adds", shader.read_text(encoding="utf-8"), re.MULTILINE)
    return int(macs)


def macs(job: Job) -> int:
    """The multiply-adds of a frame's networks."""
    if job.model in NETWORKS:
        return export.macs_per_pixel(random_network(job.model)) * math.prod(job.source)
    if job.model in ONNX_MODELS:
        return _count_onnx_macs(job.model) * math.prod(job.source)
    if not job.model:
        return 0
    # The built-in models are timed on 4:2:0 with left siting.
    chroma = 0 if "chroma=kernel" in job.options else _built_in_macs("chroma_left") // 4
    return (_built_in_macs(job.model) + chroma) * math.prod(job.source)


def write_models(folder: Path) -> None:
    """Write the files that the jobs name: their models, and a LUT."""
    for name in NETWORKS:
        (folder / f"{name}.glsl").write_text(export.mpv_shader(name, random_network(name)), encoding="utf-8")
    for name in ONNX_MODELS:
        (folder / f"{name}.onnx").write_bytes(build_onnx_graph(name).encode())
    entries = np.indices((LUT_SIZE,) * 3).reshape(3, -1)[::-1].T / (LUT_SIZE - 1)
    np.savetxt(folder / "look.cube", entries**1.2, "%.6f", header=f"LUT_3D_SIZE {LUT_SIZE}", comments="")
