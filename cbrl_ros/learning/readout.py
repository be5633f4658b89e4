"""Rules that fit a linear value J = w·φ to J(k) = r(k) + γ J(k+1), for many seeds at once.

Features φ have the shape (seeds, streams, size); rewards and discounts (seeds, streams). A
discount of 0 marks a terminal step, and a transition whose φ is all zero teaches nothing. A
transition's `weight`, also (seeds, streams), is how many times it counts.
"""

import numpy as np

from cbrl_ros.arrays import Flags, Floats

SOLVE_STEPS = 20


def discounted_returns(rewards: Floats, discount: float) -> Floats:
    """What J tries to predict: r(k) + γ r(k+1) + γ² r(k+2) + ..., along the first axis."""
    returns = np.array(rewards, dtype=float)
    span = 1
    while span < len(returns):  # each pass doubles the number of terms in every sum
        returns[:-span] += discount**span * returns[span:]
        span *= 2
    return returns


class Lstd:
    """LSTD(λ): w solves (A + ridge I) w = b, with A = Σ z (φ - γ φ')ᵀ, b = Σ z r, z ← γ λ z + φ."""

    def __init__(self, seeds: int, size: int, *, trace_decay: float, ridge: float) -> None:
        self.weights: Floats = np.zeros((seeds, size))
        self.moments: Floats = np.zeros((seeds, size, size + 1))  # A, with b as its last column
        self._trace_decay, self._ridge = trace_decay, ridge * np.eye(size)
        self._trace: Floats = np.zeros(1)
        self._traces: list[Floats] = []
        self._differences: list[Floats] = []

    def add(
        self,
        features: Floats,
        reward: Floats,
        discount: Floats,
        following: Floats,
        weight: Floats | float = 1.0,
    ) -> None:
        trace = (self._trace + features) * features.any(axis=2, keepdims=True)
        difference = features - discount[..., None] * following
        self._traces.append(trace * np.asarray(weight)[..., None])
        self._differences.append(np.concatenate([difference, reward[..., None]], axis=2))
        self._trace = self._trace_decay * discount[..., None] * trace

    def cut_trace(self) -> None:
        self._trace = np.zeros(1)

    def discard(self, seeds: Flags) -> None:
        """Drops what these seeds have added since the last solve."""
        for rows in (*self._traces, *self._differences):
            rows[seeds] = 0
        self._trace = np.where(seeds[:, None, None], 0.0, self._trace)

    def solve(self, keep: Floats | float = 1.0) -> None:
        """Fits the weights, after scaling what was learned before the last solve by `keep`."""
        self.moments *= np.reshape(keep, (-1, 1, 1))
        if self._traces:
            traces = np.concatenate(self._traces, axis=1)
            self.moments += traces.transpose(0, 2, 1) @ np.concatenate(self._differences, axis=1)
            self._traces, self._differences = [], []
        matrix = self.moments[..., :-1] + self._ridge
        self.weights = np.linalg.solve(matrix, self.moments[..., -1:])[..., 0]


class Rls:
    """Recursive least squares on the bootstrapped target r + γ w·φ'."""

    def __init__(self, seeds: int, size: int, *, forgetting: float, ridge: float) -> None:
        self.weights: Floats = np.zeros((seeds, size))
        self.moments: Floats = np.tile(np.eye(size) / ridge, (seeds, 1, 1))  # inverse covariance
        self._forgetting, self._ridge = forgetting, ridge

    def add(
        self,
        features: Floats,
        reward: Floats,
        discount: Floats,
        following: Floats,
        weight: Floats | float = 1.0,
    ) -> None:
        weight = np.broadcast_to(weight, reward.shape)
        for stream in range(features.shape[1]):
            now = features[:, stream]
            difference = now - discount[:, stream, None] * following[:, stream]
            error = reward[:, stream] - (self.weights * difference).sum(axis=1)
            forgetting = np.where(now.any(axis=1), self._forgetting, 1.0)[:, None]
            direction = (self.moments @ now[..., None])[..., 0]
            scale = forgetting / weight[:, stream, None] + (now * direction).sum(
                axis=1, keepdims=True
            )
            self.weights = self.weights + direction / scale * error[:, None]
            shrinkage = direction[:, :, None] * direction[:, None, :]
            self.moments -= np.divide(shrinkage, scale[..., None], out=shrinkage)
            self.moments /= forgetting[..., None]

    def cut_trace(self) -> None:
        """RLS keeps no trace."""

    def discard(self, seeds: Flags) -> None:
        """RLS holds nothing back."""

    def solve(self, keep: Floats | float = 1.0) -> None:
        """The weights are always up to date. Forgetting ends where doubt is back at its start."""
        doubt = self._ridge * np.einsum("sii->si", self.moments).max(axis=1)
        self.moments /= np.clip(doubt, keep, 1)[:, None, None]


class Ridge:
    """Y = Φ W, where W solves (ΦᵀΦ + ridge I) W = ΦᵀY."""

    def __init__(self, seeds: int, size: int, outputs: int, ridge: float) -> None:
        self.weights: Floats = np.zeros((seeds, size, outputs))
        self.moments: Floats = np.zeros((seeds, size, size + outputs))
        self._ridge = ridge * np.eye(size)
        self._rows: list[Floats] = []

    def add(self, features: Floats, targets: Floats) -> None:
        self._rows.append(np.concatenate([features, targets], axis=2))

    def solve(self, keep: float) -> None:
        rows, size = np.concatenate(self._rows, axis=1), len(self._ridge)
        self.moments = keep * self.moments + rows[..., :size].transpose(0, 2, 1) @ rows
        self._rows = []
        self.weights = np.linalg.solve(
            self.moments[..., :size] + self._ridge, self.moments[..., size:]
        )
