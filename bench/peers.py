"""The peers that run in PyTorch, each in the fastest of several forms.

They are given every advantage: their input is already half-precision planes, their output stays
so, and the networks skip chroma and pad with zeros, which cuDNN does for free.
"""

# SPDX-License-Identifier: LGPL-2.1-or-later

import contextlib
import itertools
import math
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bench import onnx_peer
from bench.command import Command
from bench.jobs import NETWORKS, ONNX_MODELS, Job
from bench.networks import build_onnx_graph, random_network
from bench.results import Figures

Function = Callable[[Tensor], Tensor]
Form = tuple[Function, Tensor]  # and the picture as it wants it

# Without a GPU this only rehearses the code: the times mean nothing.
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROTATION_IN_L2S = 4
BATCHES = 5
CHANNEL_MULTIPLE = 8  # what cuDNN's tensor-core kernels take without padding of their own


def _median_us(work: Callable[[], object]) -> float:
    """One call of `work`, replayed as a CUDA graph so that the host adds no gaps."""
    work()
    if DEVICE == "cpu":
        began = time.perf_counter()
        work()
        return 1e6 * (time.perf_counter() - began)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(BATCHES + 1)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    return 1000 * statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events))


def _per_frame_us(function: Function, picture: Tensor, l2_bytes: int) -> float:
    frame_bytes = picture.nbytes + function(picture).nbytes
    frames = [picture.clone() for _ in range(ROTATION_IN_L2S * l2_bytes // frame_bytes + 2)]
    return _median_us(lambda: [function(frame) for frame in frames]) / len(frames)


def matrix_flops_per_us() -> float:
    side = 8192 if DEVICE == "cuda" else 64
    a, b = torch.randn(2, side, side, dtype=torch.half, device=DEVICE)
    return 2 * side**3 / _median_us(lambda: a @ b)


def _channels_last(tensor: Tensor) -> Tensor:
    # With one channel contiguous() would leave the strides, and so cuDNN's choice of layout, as they are.
    return tensor.to(memory_format=torch.channels_last)


def _compiled(function: Function) -> Function:
    return torch.compile(function, dynamic=False)


def _interpolate_forms(job: Job, picture: Tensor) -> dict[str, Form]:
    def resize(x: Tensor) -> Tensor:
        return functional.interpolate(x, job.output[::-1], mode="bicubic", antialias=True)

    return {
        "float": (resize, picture),
        "half": (resize, picture.half()),
        "half, channels-last": (resize, _channels_last(picture.half())),
        "half, compiled": (_compiled(resize), picture.half()),
    }


def _network_forms(job: Job, picture: Tensor) -> dict[str, Form]:
    layers = [
        (torch.from_numpy(weight).to(DEVICE).half(), torch.from_numpy(bias).to(DEVICE).half())
        for weight, bias in random_network(job.model)
    ]

    def padding(channels: int) -> int:
        return -channels % CHANNEL_MULTIPLE

    def pad_weight(weight: Tensor, pad_inputs: bool) -> Tensor:
        inputs = padding(weight.shape[1]) if pad_inputs else 0
        return _channels_last(functional.pad(weight, (0, 0, 0, 0, 0, inputs, 0, padding(len(weight)))))

    weights = [pad_weight(weight, True) for weight, _ in layers]
    biases = [functional.pad(bias, (0, padding(len(bias)))) for _, bias in layers]
    luma_weight = pad_weight(layers[0][0], False)

    def widen(x: Tensor) -> Tensor:
        return _channels_last(functional.pad(x, (0, 0, 0, 0, 0, padding(1))))

    def finish(x: Tensor, last: Tensor) -> Tensor:
        residual = functional.pixel_shuffle(last[:, :4] + biases[-1][:4, None, None], 2)
        return (residual + functional.interpolate(x, scale_factor=2, mode="bilinear")).clamp(0, 1)

    def plain(x: Tensor) -> Tensor:
        y = x
        for weight, bias in zip([luma_weight, *weights[1:-1]], biases[:-1], strict=True):
            y = functional.conv2d(y, weight, bias, padding=1).relu()
        return finish(x, functional.conv2d(y, weights[-1], padding=1))

    compiled_widen, compiled_finish = _compiled(widen), torch.compile(finish, dynamic=False)

    # torch.compile leaves bias and ReLU to a second pass over the activations; cuDNN can fuse them.
    def fused(wide_input: bool, x: Tensor) -> Tensor:
        y, first = (compiled_widen(x), weights[0]) if wide_input else (x, luma_weight)
        for weight, bias in zip([first, *weights[1:-1]], biases[:-1], strict=True):
            y = torch.cudnn_convolution_relu(y, weight, bias, (1, 1), (1, 1), (1, 1), 1)
        return compiled_finish(x, functional.conv2d(y, weights[-1], padding=1))

    return {
        "compiled": (_compiled(plain), picture.half()),
        "fused bias and ReLU": (partial(fused, False), picture.half()),
        "fused bias and ReLU, padded input": (partial(fused, True), picture.half()),
    }


def _onnx_forms(job: Job, picture: Tensor) -> dict[str, Form]:
    graph, picture = build_onnx_graph(job.model), _channels_last(picture.half())
    forms = {"compiled": (_compiled(onnx_peer.build_function(graph, DEVICE, False)), picture)}
    if any(node.op == "Relu" for node in graph.nodes):
        fused = onnx_peer.build_function(graph, DEVICE, True)
        forms["fused bias and ReLU"] = (fused, picture)
        forms["fused bias and ReLU, compiled"] = (_compiled(fused), picture)
    return forms


def _planes(job: Job, frame: bytes, size: tuple[int, int]) -> Tensor:
    """R, G and B of an rgb0 frame, or luma of an NV12 one, from 0 to 1."""
    w, h = size
    codes = torch.from_numpy(np.frombuffer(frame, np.uint8).copy()).to(DEVICE)
    if job.format == "nv12":
        luma = codes[: w * h].view(1, 1, h, w).float()
        return ((luma - 16) / 219).clamp(0, 1) if job.model in ONNX_MODELS else luma / 255
    return codes.view(1, h, w, 4)[..., :3].permute(0, 3, 1, 2).contiguous() / 255


def _noise(job: Job) -> bytes:
    samples = math.prod(job.source)
    return np.random.default_rng(1).bytes(samples * 3 // 2 if job.format == "nv12" else samples * 4)


def _forms(job: Job) -> dict[str, Form]:
    picture = _planes(job, _noise(job), job.source)
    torch.compiler.reset()  # or later jobs would count as recompilations of the first
    if job.model in ONNX_MODELS:
        return _onnx_forms(job, picture)
    return (_network_forms if job.model else _interpolate_forms)(job, picture)


def _psnr(job: Job, ours: Tensor, theirs: Tensor) -> float:
    # A shader replicates the edge, and its peer pads with zeros.
    border = len(random_network(job.model)) * 2 if job.model in NETWORKS else 0
    h, w = ours.shape[2:]
    error = (ours - theirs.float().clamp(0, 1))[..., border : h - border, border : w - border]
    return -10 * math.log10(error.square().mean().item())


@torch.no_grad()
def _fill_compiler_cache(job: Job) -> None:
    for function, picture in _forms(job).values():
        # time_job() meets the same failure, and reports it.
        with contextlib.suppress(Exception):
            function(picture)


def compile_all(jobs: list[Job]) -> None:
    """Compile in parallel, into torch.compile's cache on disk. Timing must wait for the end of it."""
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    workers = min(len(jobs), max(1, (os.cpu_count() or 1) // 2))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        wait([pool.submit(_fill_compiler_cache, job) for job in jobs])


@torch.no_grad()
def time_job(job: Job, command: Command, l2_bytes: int) -> Figures | None:
    """The fastest form, and how far the one least like our output is from it."""
    torch.backends.cudnn.benchmark = True
    output = command.filter_frame(job, _noise(job))
    ours = _planes(job, output, job.output) if output else None
    times, psnrs = {}, []
    for name, (function, picture) in _forms(job).items():
        try:
            psnrs.append(0 if ours is None else _psnr(job, ours, function(picture)))
            times[name] = _per_frame_us(function, picture, l2_bytes)
        except Exception as error:  # PyTorch raises many kinds; the other forms still count
            print(f"{job.name}, {name}: {error!r:.400}", file=sys.stderr)
    if not times:
        return None
    return {"device_us": min(times.values()), "psnr": min(psnrs), "variants_us": times}
