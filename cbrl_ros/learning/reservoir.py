"""Echo state networks, one for each seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from cbrl_ros.arrays import Floats


def recurrent_weights(
    random: np.random.Generator, neurons: int, connectivity: float, spectral_radius: float
) -> Floats:
    """A sparse matrix, uniform in ±1 and then scaled. A draw with no cycle is drawn again."""
    while True:
        weights = random.uniform(-1, 1, (neurons, neurons))
        weights *= random.random((neurons, neurons)) < connectivity
        radius = np.abs(np.linalg.eigvals(weights)).max()
        if radius > 1e-3:
            scaled: Floats = weights * (spectral_radius / radius)
            return scaled


@dataclass(frozen=True)
class EchoStateNetwork:
    """x(k) = tanh(x(k-1) W + s(k) W_s + b + a(k) W_a)

    x is the state, s the sensed inputs and a the action, all rows. States have the shape
    (seeds, streams, neurons): the streams of one seed share its weights. It computes in the
    precision of its weights; single precision takes half the time.
    """

    recurrent: Floats  # W: (seeds, neurons, neurons)
    sensory: Floats  # W_s: (seeds, inputs, neurons)
    motor: Floats  # W_a: (seeds, actions, neurons)
    bias: Floats  # b: (seeds, 1, neurons)

    @classmethod
    def draw(
        cls,
        seeds: Sequence[int],
        *,
        neurons: int,
        connectivity: float,
        spectral_radius: float,
        input_scales: Sequence[float],
        action_scales: Sequence[float],
        bias_scale: float,
    ) -> "EchoStateNetwork":
        """An input's weights are ± its scale; an action's, and the bias, lie within ± theirs."""
        draws = []
        for seed in seeds:
            random = np.random.default_rng([seed, 3])
            incoming = [
                random.uniform(-1, 1, (len(scales), neurons)) * np.array(scales)[:, None]
                for scales in (input_scales, action_scales, [bias_scale])
            ]
            incoming[0] = np.sign(incoming[0]) * np.array(input_scales)[:, None]
            recurrent = recurrent_weights(random, neurons, connectivity, spectral_radius)
            draws.append([recurrent, *incoming])
        return cls(*(np.array(weights, np.float32) for weights in zip(*draws, strict=True)))

    @classmethod
    def of(cls, arrays: Mapping[str, Floats]) -> "EchoStateNetwork":
        return cls(*(arrays[field.name].astype(np.float32) for field in fields(cls)))

    def drive(self, state: Floats, inputs: Floats) -> Floats:
        """All that enters the neurons before the action is chosen."""
        kind = self.recurrent.dtype
        return state.astype(kind) @ self.recurrent + inputs.astype(kind) @ self.sensory + self.bias

    def respond(self, drive: Floats, actions: Floats) -> Floats:
        return np.tanh(drive + actions.astype(drive.dtype) @ self.motor)
