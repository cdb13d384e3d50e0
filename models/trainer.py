# Trains several networks at once on patches that stay on the device.
# SPDX-License-Identifier: LGPL-2.1-or-later

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .export import CHROMA_INPUTS, GATE_GAIN, chroma_base
from .network import CODE, GAIN, TILE, Network, differences, pad_edge
from .optimizer import Soap
from .patches import SIDE

ERROR_FLOOR = 0.15 * CODE**2  # stops nearly perfect patches from taking over the loss
LOSS_SCALE = 256.0  # keeps half-precision gradients from vanishing
BORDER_PERIOD = 32  # one step in this many also learns the picture's border
PAN_PERIOD = 8  # one patch in this many is seen twice, as two frames of a slow pan
FLICKER_WEIGHT = 2.0  # brings flicker down to that of Lanczos
NARROW_FLICKER_WEIGHT = 2.8  # the same for networks of one tile's width
WARM_UP_STEPS = 100


class Batch(NamedTuple):
    planes: Tensor  # differences of the inputs
    wanted: Tensor  # what plain interpolation lacks, by phase
    gate: Tensor | None = None  # for chroma, the factor of the residual


def _pan(targets: Tensor) -> tuple[Tensor, Tensor]:
    """Inputs and targets of the patches, then of the same moved one pixel down and right."""
    both = torch.cat([targets, targets.roll((1, 1), (2, 3))]).float()
    halved = functional.interpolate(both, scale_factor=0.5, mode="bicubic", antialias=True)
    return halved.round().clamp(0, 255), both


def _flicker(errors: Tensor) -> Tensor:
    """For each patch of a batch, the mean squared change between its two panned frames, or 0."""
    pans = len(errors) // PAN_PERIOD
    before, after = functional.pixel_shuffle(errors[: 2 * pans], 2).chunk(2)
    change = (before[..., :-1, :-1] - after[..., 1:, 1:]).square().mean((1, 2, 3))
    return functional.pad(change.repeat(2), (0, len(errors) - 2 * pans))


@cache
def _base_taps(siting: str, device: torch.device) -> Tensor:
    return torch.from_numpy(np.tile(chroma_base(siting), (2, 1, 1))[:, None]).to(device, torch.float)


def interpolate_chroma(chroma: Tensor, siting: str) -> tuple[Tensor, Tensor]:
    """From U and V in 0..1, the base and the gate of each phase, as [N, 8, H, W]."""
    chroma = functional.pad(chroma, (1, 1, 1, 1), mode="replicate")
    centre = chroma[..., 1:-1, 1:-1]
    around = chroma[..., :-2, 1:-1], chroma[..., 2:, 1:-1], chroma[..., 1:-1, :-2], chroma[..., 1:-1, 2:]
    distance = torch.stack(around).sub_(centre).abs_().sum(0)
    gate = (GATE_GAIN * distance).clamp_(max=1).repeat_interleave(4, 1)
    return functional.conv2d(chroma, _base_taps(siting, chroma.device), groups=2), gate


class Student(nn.Module):
    psnr: Tensor  # running mean over the training patches, for the progress bar

    def __init__(self, widths: Sequence[int], chroma: bool) -> None:
        super().__init__()
        self.network = Network(widths, chroma)
        self.optimizer = Soap(self.network.matrices.shape)
        self.register_buffer("psnr", torch.zeros(()))

    def learn(self, batch: Batch, rate: Tensor, border: bool) -> None:
        """The loss is the logarithm of each patch's squared error: mean PSNR, but for its sign."""
        residual = self.network(batch.planes, clamp=border)
        margin = (batch.wanted.shape[-1] - residual.shape[-1]) // 2
        inner = slice(margin, batch.wanted.shape[-1] - margin)
        if batch.gate is not None:
            residual = residual * batch.gate[..., inner, inner]
        errors = residual - batch.wanted[..., inner, inner]
        squares = errors.square().mean((1, 2, 3)) + ERROR_FLOOR
        weight = FLICKER_WEIGHT if self.network.size > TILE else NARROW_FLICKER_WEIGHT
        loss = (squares + weight * _flicker(errors) if batch.gate is None else squares).log10().mean()
        (gradient,) = torch.autograd.grad(loss * LOSS_SCALE, self.network.matrices)
        # Wider layers have smaller weights, and so take smaller steps.
        self.optimizer.step(self.network.matrices, gradient, rate * (TILE / self.network.size) ** 0.5)
        self.psnr.lerp_(-10 * (squares.detach() / GAIN**2).log10().mean(), 0.02)


class Trainer:
    """Fill inputs and targets, then call step(). On a GPU a step is one CUDA graph."""

    def __init__(
        self,
        shapes: Mapping[str, Sequence[int]],
        patches: int,
        batch: int,
        device: torch.device,
        siting: str | None = None,
        bfloat16: bool = False,
    ) -> None:
        self.students = {name: Student(widths, bool(siting)).to(device) for name, widths in shapes.items()}
        inputs, outputs = (CHROMA_INPUTS, 2) if siting else (1, 1)
        self.inputs = torch.zeros(patches, inputs, SIDE // 2, SIDE // 2, dtype=torch.uint8, device=device)
        self.targets = torch.zeros(patches, outputs, SIDE, SIDE, dtype=torch.uint8, device=device)
        self._siting = siting
        self._precision = torch.bfloat16 if bfloat16 else torch.half if device.type == "cuda" else torch.float
        self.steps = 0
        self._batch = batch
        self._next_refresh = 0
        self._rate = torch.zeros((), device=device)
        self._streams = [torch.cuda.Stream(device) for _ in shapes] if device.type == "cuda" else []
        self._runs = {border: self._compile(border) for border in (False, True)}

    def step(self, rate: float) -> None:
        self.steps += 1
        self._rate.fill_(rate * min(1, self.steps / WARM_UP_STEPS))
        self._runs[self.steps % BORDER_PERIOD == 0]()
        # Eigenbases are dear, and change ever more slowly.
        if self.steps >= self._next_refresh:
            self._next_refresh = self.steps + min(10 + self.steps // 16, 500)
            for student in self.students.values():
                student.optimizer.refresh()

    def _draw(self, count: int) -> Tensor:
        return torch.randint(len(self.inputs), (count,), device=self.inputs.device)

    def _luma_batch(self, border: bool) -> Batch:
        pans = self._batch // PAN_PERIOD
        picks = self._draw(self._batch - pans)
        panned_inputs, panned_targets = _pan(self.targets[picks[:pans]])
        luma = torch.cat([panned_inputs, self.inputs[picks[pans:]]])
        targets = torch.cat([panned_targets, self.targets[picks[pans:]]])
        doubled = functional.interpolate(luma, scale_factor=2, mode="bilinear")
        wanted = functional.pixel_unshuffle(targets - doubled, 2) * CODE
        planes = differences((pad_edge(luma) if border else luma).to(self._precision))
        return Batch(planes, wanted.contiguous(memory_format=torch.channels_last))

    def _chroma_batch(self, border: bool, siting: str) -> Batch:
        picks = self._draw(self._batch)
        codes = self.inputs[picks].float()
        base, gate = interpolate_chroma(codes[:, 4:] / 255, siting)
        wanted = (functional.pixel_unshuffle(self.targets[picks], 2) / 255 - base) * GAIN
        planes = differences((pad_edge(codes) if border else codes).to(self._precision))
        return Batch(planes, *(t.contiguous(memory_format=torch.channels_last) for t in (wanted, gate)))

    def _learn(self, border: bool) -> None:
        batch = self._chroma_batch(border, self._siting) if self._siting else self._luma_batch(border)
        if not self._streams:
            for student in self.students.values():
                student.learn(batch, self._rate, border)
            return
        # One small network cannot fill a GPU, so each has a stream.
        main = torch.cuda.current_stream()
        for student, stream in zip(self.students.values(), self._streams, strict=True):
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                student.learn(batch, self._rate, border)
        for stream in self._streams:
            main.wait_stream(stream)

    def _compile(self, border: bool) -> Callable[[], None]:
        if not self._streams:
            return partial(self._learn, border)
        saved = {name: copy.deepcopy(s.state_dict()) for name, s in self.students.items()}
        # cuDNN picks its kernels in a step before the capture; that step is then undone.
        torch.backends.cudnn.benchmark = not border
        self._learn(border)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._learn(border)
        for name, student in self.students.items():
            student.load_state_dict(saved[name])
        return graph.replay
