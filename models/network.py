# The trainable form of a cunny_cuda network, and its folding to plain 3x3 layers.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The form leaves flat fields alone by construction, so training need not teach it.

The first layer sees only each neighbour's difference from the centre, and every later layer sees
how far its inputs are from their resting values. A flat field of any level thus gives a zero
residual. Both steps are linear and fold into ordinary weights and biases.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .export import CHROMA_INPUTS, Array, Layer, check_widths

NEIGHBOURS = 8
CENTRES = [0, 0, 0, 0, 4, 5]  # the input whose centre each input of a chroma network is compared with
TILE = 8  # tensor cores want channels in eights, so luma's last layer computes four spare ones
GAIN = 4.0  # brings differences of luma in 0..1 near the size of the biases
CODE = GAIN / 255  # one 8-bit code, in the network's units


@cache
def _differencing(inputs: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    taps = torch.eye(9 * inputs).view(9, inputs, 9 * inputs)
    rows = (taps - taps[4, CENTRES[:inputs]]).flatten(0, 1)
    if inputs == 1:
        rows = torch.cat([rows[:4], rows[5:]])
    return rows.view(-1, 3, 3, inputs).permute(0, 3, 1, 2).to(device, dtype)


def differences(codes: Tensor) -> Tensor:
    """Each neighbour less the centre, times CODE. Whole codes lose nothing, in any precision.

    Luma [N, 1, H, W] gives [N, 8, H - 2, W - 2]. A chroma network's six inputs give 54 channels,
    by tap and then by input, of which three are the centres and so zero.
    """
    weights = _differencing(codes.shape[1], codes.dtype, codes.device)
    planes = functional.conv2d(codes.contiguous(memory_format=torch.channels_last), weights)
    return planes.mul_(CODE).contiguous(memory_format=torch.channels_last)


def pad_edge(planes: Tensor) -> Tensor:
    # PyTorch 1 cannot pad bfloat16 this way.
    padded = functional.pad(planes.float(), (1, 1, 1, 1), mode="replicate").to(planes.dtype)
    return padded.contiguous(memory_format=torch.channels_last)


class Network(nn.Module):
    """Layers share one zero-padded tensor, so that a few kernels update them all.

    Each is a matrix with a row per output: nine taps of every input, then the bias.
    """

    hidden: Tensor  # [layer, out]: true for the channels that exist and have a ReLU

    def __init__(self, widths: Sequence[int], chroma: bool = False) -> None:
        super().__init__()
        check_widths(widths, chroma)
        self.widths = list(widths)
        self.size = max(TILE, *widths)
        self.outputs = 8 if chroma else 4
        # The columns of the first matrix that hold the weights of differences().
        self.first = (
            slice(0, 9 * CHROMA_INPUTS) if chroma else slice(4 * self.size, 4 * self.size + NEIGHBOURS)
        )
        self.register_buffer("hidden", torch.arange(self.size) < torch.tensor([*widths, 0])[:, None])
        taps = torch.zeros(len(widths) + 1, self.size, 3, 3, self.size)
        # Opposite pairs carry a signed difference through the ReLU, and later layers start
        # near the identity, so a deep chain without skips trains from the first step.
        count = self.first.stop - self.first.start
        pairs = torch.randn(widths[0] // 2, count) / count**0.5
        taps.flatten(2)[0, : widths[0], self.first] = torch.stack([pairs, -pairs], 1).flatten(0, 1)
        for index in range(1, len(widths)):
            inputs, outputs = widths[index - 1 : index + 1]
            block = taps[index, :outputs, :, :, :inputs]
            block.normal_(std=0.3 / (9 * inputs) ** 0.5)
            block[:, 1, 1] += torch.eye(outputs, inputs)
        self.matrices = nn.Parameter(functional.pad(taps.flatten(2), (0, 1)))

    def _unpack(self) -> tuple[Tensor, Tensor]:
        """Weights [layer, out, 3, 3, in] and biases that cancel the inputs' resting values."""
        flat, bias = self.matrices.split([9 * self.size, 1], dim=2)
        taps = flat.unflatten(2, (3, 3, self.size))
        own = bias[..., 0] * self.hidden
        resting = own.relu().roll(1, 0)
        return taps, own - (taps * resting[:, None, None, None]).sum((2, 3, 4))

    def forward(self, planes: Tensor, clamp: bool = False) -> Tensor:
        """From differences() to the four phases of each plane's residual, times GAIN.

        Each 3x3 layer loses a pixel on every side, unless clamp repeats the edge as the filter does.
        """
        taps, biases = (t.to(planes.dtype).unbind() for t in self._unpack())
        for index, outputs in enumerate([*self.widths, TILE]):
            if index == 0:
                weight = taps[0].flatten(1)[:outputs, None, None, self.first]
            else:
                weight = taps[index][:outputs, :, :, : planes.shape[1]]
                planes = pad_edge(planes.relu_()) if clamp else planes.relu_()
            weight = weight.contiguous().permute(0, 3, 1, 2)
            planes = functional.conv2d(planes, weight, biases[index][:outputs])
        return planes[:, : self.outputs]

    def fold(self) -> list[Layer]:
        """Plain layers on samples in 0..1, with every number exact in half precision."""
        matrices = self.matrices.detach().cpu().double().numpy()
        taps = matrices[..., :-1].reshape(-1, self.size, 3, 3, self.size).transpose(0, 1, 4, 2, 3)
        layers: list[Layer] = []
        resting: Array = np.zeros(1 if self.outputs == 4 else CHROMA_INPUTS)
        for index, outputs in enumerate([*self.widths, self.outputs]):
            last = index == len(self.widths)
            if index == 0:
                weight = _zero_sum_filters(GAIN * matrices[0, :outputs, self.first])
            else:
                weight = _half(taps[index, :outputs, : len(resting)] / (GAIN if last else 1))
            # The biases are made anew, to cancel the resting values of the rounded layers.
            carried = weight.sum((2, 3)) @ resting
            bias = _half((0 if last else matrices[index, :outputs, -1]) - carried)
            resting = _half(np.maximum(carried + bias, 0))
            layers.append((weight, bias))
        return layers

    def unfold(self, layers: Sequence[Layer]) -> None:
        """Take the weights of plain layers of the same shape, as fold() made them."""
        matrices = np.zeros(self.matrices.shape)
        resting: Array = np.zeros(layers[0][0].shape[1])
        for index, (weight, bias) in enumerate(layers):
            outputs, inputs = weight.shape[:2]
            by_tap = weight.transpose(0, 2, 3, 1)
            if index == 0:
                columns = by_tap.reshape(outputs, -1) / GAIN
                matrices[0, :outputs, self.first] = np.delete(columns, 4, 1) if inputs == 1 else columns
            else:
                padded = np.pad(by_tap, ((0, 0), (0, 0), (0, 0), (0, self.size - inputs)))
                matrices[index, :outputs, :-1] = padded.reshape(outputs, -1)
            matrices[index, :outputs, -1] = weight.sum((2, 3)) @ resting + bias
            resting = np.maximum(matrices[index, :outputs, -1], 0)
        matrices[-1] *= GAIN
        with torch.no_grad():
            self.matrices.copy_(torch.from_numpy(matrices))


def _half(values: Array) -> Array:
    return values.astype(np.float16).astype(np.float64)


def _zero_sum_filters(columns: Array) -> Array:
    """Weights of differences() as [out, in, 3, 3], on a grid where half precision holds the centres too."""
    if columns.shape[1] == NEIGHBOURS:
        columns = np.insert(columns, 4, 0, axis=1)
    taps = columns.reshape(len(columns), 9, -1)
    centres = np.array(CENTRES[: taps.shape[2]])

    def balanced(values: Array) -> Array:
        for centre in set(centres):
            values[:, 4, centre] -= values[:, :, centres == centre].sum((1, 2))
        return values

    largest = np.abs(balanced(taps.copy())).max((1, 2), keepdims=True)
    step = 2.0 ** (np.frexp(1.02 * largest)[1] - 11)
    return balanced(np.rint(taps / step) * step).swapaxes(1, 2).reshape(len(columns), -1, 3, 3)
