"""Exploration from chaos, and the random noises that it is compared with."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.noise import normal_stream

Source = Literal["chaos", "white", "correlated"]

UNITS = 100
SETTLE_STEPS = 300
LEAST_EXPONENT, MAX_DRAWS = 0.03, 100
STANDARDISING_STEPS = 200
CORRELATION = 0.75


class Chaos(NamedTuple):
    gain: float
    leak: float


def explore(source: Source, seeds: Sequence[int], actions: int, chaos: Chaos) -> Iterator[Floats]:
    """Endless offsets of shape (seeds, actions), with a deviation of about 1."""
    if source == "chaos":
        return _chaos(seeds, actions, chaos)
    white = normal_stream(seeds, 5, actions)
    return white if source == "white" else _smoothed(white)


def chaotic_step(weights: Floats, state: Floats, leak: float) -> Floats:
    """h ← (1 - leak) h + leak tanh(h) W, for states held as rows."""
    return (1 - leak) * state + leak * (np.tanh(state) @ weights)


def lyapunov_exponent(
    weights: Floats, state: Floats, leak: float, steps: int = SETTLE_STEPS
) -> float:
    """Growth of a small difference per step, over the second half of `steps`."""
    gap = 1e-6
    pair = np.stack([state, state + gap / np.sqrt(len(state))])
    growth = []
    for _ in range(steps):
        pair = chaotic_step(weights, pair, leak)
        difference = pair[1] - pair[0]
        growth.append(np.sqrt(difference @ difference) / gap)
        pair[1] = pair[0] + difference / growth[-1]
    return float(np.log(growth[steps // 2 :]).mean())


def draw_chaotic_network(seed: int, chaos: Chaos) -> tuple[Floats, Floats]:
    """Weights and a first state. Some draws settle into a cycle, and are drawn again."""
    random = np.random.default_rng([seed, 4])
    for _ in range(MAX_DRAWS):
        weights = random.standard_normal((UNITS, UNITS))
        weights *= chaos.gain / np.linalg.norm(weights, axis=0)
        state = 2 * random.standard_normal(UNITS)
        if lyapunov_exponent(weights, state, chaos.leak) > LEAST_EXPONENT:
            break
    return weights, state


def _chaos(seeds: Sequence[int], actions: int, chaos: Chaos) -> Iterator[Floats]:
    networks = [draw_chaotic_network(seed, chaos) for seed in seeds]
    weights = np.stack([weights for weights, _ in networks]).astype(np.float32)
    state: Floats = np.stack([state for _, state in networks]).astype(np.float32)[:, None]

    def orbit(state: Floats) -> Iterator[Floats]:
        # Neurons differ in size and lean from draw to draw, so each is standardised as it runs.
        mean, variance = np.zeros((len(seeds), actions)), state.var(axis=2)
        while True:
            state = chaotic_step(weights, state, chaos.leak)
            offset = state[:, 0, :actions] - mean
            mean = mean + offset / STANDARDISING_STEPS
            variance = variance + (offset**2 - variance) / STANDARDISING_STEPS
            yield offset / np.sqrt(variance + 1e-6)

    return orbit(state)


def _smoothed(white: Iterator[Floats]) -> Iterator[Floats]:
    level = next(white)
    for draw in white:
        level = CORRELATION * level + np.sqrt(1 - CORRELATION**2) * draw
        yield level
