"""The GRU of equations 6 to 9. `torch.nn.GRU` is another function: it applies the reset gate after the product."""

import numpy as np
import torch
from torch import nn


class Gru(nn.Module):
    """Several independent GRUs that step together, so that two directions cost the overhead of one.

    The columns of each weight are those of the update gate, the reset gate and the candidate, as in ONNX.
    """

    def __init__(self, inputs: int, units: int, directions: int = 1) -> None:
        super().__init__()
        self.units = units
        limit = (6 / (inputs + 2 * units)) ** 0.5  # Glorot's, for each gate's [inputs + units, units]
        self.input_weights = nn.Parameter(torch.empty(directions, inputs, 3 * units).uniform_(-limit, limit))
        self.state_weights = nn.Parameter(torch.empty(directions, units, 3 * units).uniform_(-limit, limit))
        self.bias = nn.Parameter(torch.ones(directions, 1, 3 * units))

    def forward(self, steps: list[torch.Tensor]) -> list[torch.Tensor]:
        """From each step's [directions, sequences, inputs] to its [directions, sequences, units]."""
        parts = [2 * self.units, self.units]
        to_gates, to_candidate = (part.contiguous() for part in self.state_weights.split(parts, -1))
        outputs = [self.bias.new_zeros(*steps[0].shape[:2], self.units)]
        for inputs in steps:
            gates, candidate = torch.baddbmm(self.bias, inputs, self.input_weights).split(parts, -1)
            update, reset = torch.baddbmm(gates, outputs[-1], to_gates).sigmoid_().chunk(2, -1)
            candidate = torch.baddbmm(candidate, reset * outputs[-1], to_candidate).tanh_()
            outputs.append(torch.lerp(candidate, outputs[-1], update))
        return outputs[1:]

    def onnx_weights(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """W, R and B of ONNX's GRU operator, which has a second bias."""
        bias = nn.functional.pad(self.bias[:, 0], (0, 3 * self.units))
        return array(self.input_weights.mT), array(self.state_weights.mT), array(bias)


def array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.numpy(force=True)
