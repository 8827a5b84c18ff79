"""Linear layers in 8-bit integers, for x86 processors, where memory traffic sets the speed.

Small models have a few activations a hundred times the size of the rest, and plain 8-bit rounding
loses the rest. So inputs and weights are first turned by the same Hadamard rotation, which leaves
their product as it is and spreads those outliers evenly (Ashkboos et al. 2024, QuaRot).
"""

from __future__ import annotations

import platform
from functools import cache

import torch

BLOCK = 64
# Few enough that each piece of a weight stays in the processor's cache while it is converted.
ROWS_AT_ONCE = 128


class Inputs:
    """Quantises a layer's input. Layers that share one in a row, as q, k and v do, share that."""

    def __init__(self, levels: int) -> None:
        self.levels = levels
        self._last: tuple[torch.Tensor, torch.Tensor, torch.Tensor] | None = None

    def __call__(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if self._last is None or self._last[0] is not x:
            scaled, scales = _scaled(x.reshape(-1, x.shape[-1]), self.levels)
            # The conversion truncates, so the half rounds.
            self._last = x, scaled.add_(self.levels + 1.5).to(torch.uint8), scales
        return self._last[1:]


class Int8Linear(torch.nn.Module):
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, inputs: Inputs) -> None:
        super().__init__()
        self._inputs = inputs
        self._bias = bias
        self._scales = torch.empty(len(weight))
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = torch.empty(weight.shape, dtype=torch.int8)
        for start in range(0, len(weight), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            scaled, scales = _scaled(weight[rows], 127)
            rounded[rows], self._scales[rows] = scaled.round_(), scales[:, 0]
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, None)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rounded, scales = self._inputs(x)
        product = torch.ops.onednn.qlinear_pointwise.default(
            *(rounded, 1.0, self._inputs.levels + 1),
            *(self._packed, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        ).mul_(scales)
        if self._bias is not None:
            product += self._bias
        return product.to(x.dtype).view(*x.shape[:-1], -1)


def usable_levels() -> int | None:
    """The range that inputs can take here, found by trial; `None` where 8 bits do not pay.

    Processors without VNNI add pairs of products in 16 bits, and overflow on the full range.
    """
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return None
    # The rotation turns this into a row of equal, largest values.
    worst = torch.eye(BLOCK)[:1].repeat(16, 4)
    for levels in 127, 63:
        try:
            product = Int8Linear(worst, None, Inputs(levels))(worst)
        except (AttributeError, RuntimeError):
            return None
        if torch.allclose(product, worst @ worst.T, rtol=0.01):
            return levels
    return None


def _scaled(rows: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows, rotated and each scaled to ±levels, and the scales that undo that."""
    rotated = (rows.float().reshape(-1, BLOCK) @ _rotation()).view(rows.shape)
    scales = rotated.abs().amax(1, keepdim=True).div_(levels).clamp_(min=1e-20)
    return rotated.div_(scales), scales


@cache
def _rotation() -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / BLOCK**0.5
