"""Networks for a whole population. Each agent's weights are one row of a flat tensor.

Inputs and outputs are (agents, copies, features, batch); the twin critics are two copies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.td3.kernels import Kernel, formula, product


@dataclass
class Pass:
    """A network bound to its tensors.

    `forward` fills `outputs`. Once `slopes` holds the loss's derivative by them, `backward` fills
    the gradient.
    """

    outputs: Tensor
    slopes: Tensor
    forward: list[Kernel] = field(default_factory=list)
    backward: list[Kernel] = field(default_factory=list)


class Network(Protocol):
    def initial_weights(self, source: np.random.Generator) -> Floats:
        """One agent's weights, as a vector."""

    def bind(self, weights: Tensor, inputs: Tensor, gradient: Tensor | None = None) -> Pass:
        """`inputs` has one copy, and ends with a feature that is always 1."""


@dataclass(frozen=True)
class Perceptron:
    """Dense layers, with the gradients written out.

    An actor has tanh throughout; a critic has ReLU and a linear output. A bias is the weight of
    the constant feature that ends the input and each hidden layer. For outputs tanh z, the
    gradient includes that of `saturation_cost` times the batch's mean of log cosh z.
    """

    sizes: Sequence[int]
    is_critic: bool = False
    bias: bool = True
    copies: int = 1
    saturation_cost: float = 0.0

    def initial_weights(self, source: np.random.Generator) -> Floats:
        """Uniform in ±1/√inputs, as torch.nn.Linear draws them."""
        return np.concatenate(
            [
                source.uniform(-1, 1, outputs * (inputs + self.bias)) / np.sqrt(inputs)
                for _ in range(self.copies)
                for inputs, outputs in pairwise(self.sizes)
            ]
        )

    def matrices(self, weights: Tensor) -> list[Tensor]:
        """Views (agents, copies, outputs, inputs and bias) of each layer."""
        shapes = [(outputs, inputs + self.bias) for inputs, outputs in pairwise(self.sizes)]
        counts = [rows * columns for rows, columns in shapes]
        copies = weights[:, : self.copies * sum(counts)].unflatten(1, (self.copies, -1))
        parts = copies.split(counts, dim=2)
        return [part.unflatten(2, shape) for part, shape in zip(parts, shapes, strict=True)]

    def bind(
        self,
        weights: Tensor,
        inputs: Tensor,
        gradient: Tensor | None = None,
        input_slopes: tuple[slice, Tensor] | None = None,
    ) -> Pass:
        """With `input_slopes`, `backward` also writes the derivative by those inputs there."""
        matrices = self.matrices(weights)
        gradients = None if gradient is None else self.matrices(gradient)
        forward: list[Kernel] = []
        backward: list[Kernel] = []
        below, slopes_below = inputs[:, :, : matrices[0].shape[-1]], input_slopes
        through_below: list[Kernel] = []
        for depth, matrix in enumerate(matrices):
            units, hidden = matrix.shape[2], depth < len(matrices) - 1
            rows = units + (hidden and self.bias)
            layer = weights.new_ones(len(weights), self.copies, rows, inputs.shape[-1])
            outputs = layer[:, :, :units]
            slopes = torch.zeros_like(outputs)

            forward.append(product(matrix, below, outputs))
            back = []
            if gradients:
                back.append(product(slopes, below.mT, gradients[depth]))
            if slopes_below:
                columns, out = slopes_below
                back += [product(matrix[..., columns].mT, slopes, out), *through_below]
            backward = back + backward

            if not self.is_critic:
                forward.append(formula(lambda z: z.tanh(), outputs))
                through_below = [formula(lambda slope, y: slope - slope * y * y, slopes, outputs)]
            elif hidden:
                forward.append(formula(lambda z: z.clamp(0), outputs))
                through_below = [formula(lambda slope, y: slope.where(y > 0, 0), slopes, outputs)]
            else:
                through_below = []
            below, slopes_below = layer, (slice(units), slopes)
        if self.saturation_cost:
            cost = self.saturation_cost / inputs.shape[-1]
            through_below.append(formula(lambda slope, y: slope + cost * y, slopes, outputs))
        return Pass(outputs, slopes, forward, through_below + backward)


class ModuleNetwork:
    """Any torch module as the actor, through autograd.

    `build()` gives a module without buffers that maps (batch, layer size + observation size) to
    (batch, action size), within [-1, 1].
    """

    def __init__(self, build: Callable[[], torch.nn.Module]) -> None:
        self._build = build
        self._module = build()

    def initial_weights(self, source: np.random.Generator) -> Floats:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(source.integers(2**63)))
            return parameters_to_vector(self._build().parameters()).detach().numpy()

    def bind(self, weights: Tensor, inputs: Tensor, gradient: Tensor | None = None) -> Pass:
        def evaluate(flat: Tensor) -> Tensor:
            rows = inputs[:, 0, :-1].mT
            return torch.stack([*map(self._evaluate_agent, flat, rows)]).mT.unsqueeze(1)

        outputs = evaluate(weights).contiguous()
        bound = Pass(outputs, torch.zeros_like(outputs))
        bound.forward.append(lambda: outputs.copy_(evaluate(weights)))

        def backward() -> None:
            assert gradient is not None
            flat = weights.detach().requires_grad_()
            gradient.copy_(torch.autograd.grad(evaluate(flat), flat, bound.slopes)[0])

        bound.backward.append(backward)
        return bound

    def _evaluate_agent(self, flat: Tensor, rows: Tensor) -> Tensor:
        values, start = {}, 0
        for name, parameter in self._module.named_parameters():
            values[name] = flat[start : start + parameter.numel()].view_as(parameter)
            start += parameter.numel()
        return torch.func.functional_call(self._module, values, (rows,))
