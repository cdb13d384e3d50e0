# Adam in the eigenbasis of the gradients' covariances, for a stack of small matrices.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The method is SOAP (Vyas et al., 2024), which PyTorch lacks.

Neighbouring taps are so correlated that plain Adam crawls; the rotation undoes that. step() only
updates tensors in place, so a CUDA graph can hold it.
"""

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
SQUARES_DECAY = 0.99
COVARIANCE_DECAY = 0.995
WEIGHT_DECAY = 0.004  # keeps weights and activations well inside half precision


class Soap(nn.Module):
    """A module, so that its state moves between devices and is saved with the network."""

    steps: Tensor
    mean: Tensor
    squares: Tensor
    row_covariance: Tensor
    column_covariance: Tensor
    row_basis: Tensor
    column_basis: Tensor

    def __init__(self, shape: torch.Size) -> None:
        super().__init__()
        count, rows, columns = shape
        self.register_buffer("steps", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("squares", torch.zeros(shape))
        for side, size in (("row", rows), ("column", columns)):
            self.register_buffer(f"{side}_covariance", torch.zeros(count, size, size))
            self.register_buffer(f"{side}_basis", torch.eye(size).repeat(count, 1, 1))

    @torch.no_grad()
    def step(self, matrices: Tensor, gradient: Tensor, rate: Tensor) -> None:
        # A half-precision overflow costs part of one step, not the run.
        gradient = gradient.nan_to_num(0, 0, 0)
        self.steps += 1
        self.row_covariance.baddbmm_(gradient, gradient.mT, beta=COVARIANCE_DECAY)
        self.column_covariance.baddbmm_(gradient.mT, gradient, beta=COVARIANCE_DECAY)
        rotated = self.row_basis.mT @ gradient @ self.column_basis
        self.mean.lerp_(rotated, 1 - MOMENTUM)
        self.squares.lerp_(rotated.square(), 1 - SQUARES_DECAY)
        spread = (self.squares / (1 - SQUARES_DECAY**self.steps)).sqrt() + 1e-6
        update = self.row_basis @ (self.mean / spread) @ self.column_basis.mT
        matrices.addcmul_(update.add_(matrices, alpha=WEIGHT_DECAY), rate, value=-1)

    @torch.no_grad()
    def refresh(self) -> None:
        """Move to the present eigenbases, taking the running averages along."""
        rows = _turn_basis(self.row_basis, self.row_covariance).mT
        columns = _turn_basis(self.column_basis, self.column_covariance)
        self.mean.copy_(rows @ self.mean @ columns)
        self.squares.copy_(rows.square() @ self.squares @ columns.square())


def _turn_basis(basis: Tensor, covariance: Tensor) -> Tensor:
    """Replace the basis, and return the new one in terms of the old."""
    vectors: Tensor = torch.linalg.eigh(covariance.cpu().double()).eigenvectors.to(basis)
    turn = basis.mT @ vectors
    basis.copy_(vectors)
    return turn
