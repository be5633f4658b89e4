"""Memory for tasks whose observation leaves something out, such as a speed or a delayed action."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.learning.td3.scaling import MOST_SPREADS

RADIUS = 0.7
UNITS_AN_INPUT, MOST_UNITS = 8, 256
HORIZON = 5  # steps that are predicted
MOST_PREDICTED = 500  # numbers; beyond it, an even sample
RANDOM_FEATURES, FOLDS, RIDGE = 300, 4, 1e-4
PAST_SCALE = 0.03  # under the ridge, it keeps the readout from magnifying tiny differences
OUTLIER = 3.0  # deviations; a crash must not outweigh all other steps
# Memory must halve an error of prediction, and remove this share of the number's variance.
LEAST_GAIN = 0.02
LEAST_VARIANCE = 0.02  # of a readout, as a share of the largest
# Deviations by which a readout moves the change over the horizon. One with less is scaled down in
# proportion, or it would drown the observation.
FULL_EFFECT = 0.4


@dataclass(frozen=True)
class Memory:
    """h ← h W + [Δu; a] V,  m = h P

    The calm, linear reservoir h is driven by each change Δu of the observation, and by the action
    a that led to it. It starts each episode from zeros. The readout m is whitened, and
    then scaled by its effect.
    """

    recurrent: Floats  # W
    inputs: Floats  # V
    readout: Floats  # P

    @property
    def size(self) -> int:
        return self.readout.shape[1]


class Recall:
    """A memory at work in an array of episodes, of shape `episodes`."""

    def __init__(self, memory: Memory, episodes: tuple[int, ...], observation_size: int) -> None:
        self._memory, units = memory, len(memory.recurrent)
        self._weights = np.vstack([memory.recurrent, memory.inputs])
        self.state = np.zeros((*episodes, len(self._weights) + 1), np.float32)
        self._places = [units, units + observation_size, -1]

    def forget(self, episodes: Flags) -> None:
        self.state[episodes] = 0

    def did(self, action: Floats) -> None:
        self.state[..., self._places[1] : -1] = action

    def see(self, observation: Floats) -> Floats:
        """The observation, followed by the readout."""
        units, end, _ = self._places
        state = self.state
        reservoir, last, has_begun = state[..., :units], state[..., units:end], state[..., -1:]
        last[:] = has_begun * (observation - last)
        reservoir[:] = state[..., :-1] @ self._weights
        last[:], has_begun[:] = observation, 1
        readout = np.minimum(
            np.maximum(reservoir @ self._memory.readout, -MOST_SPREADS), MOST_SPREADS
        )
        return np.concatenate([observation, readout], axis=-1)


def measure_memory(
    seen: Floats, action: Floats, reward: Floats, ended: Flags, most: int
) -> Memory | None:
    """Up to `most` numbers of the past that help to predict the next steps, if there are any.

    A row is a step under random actions: the observation, the action on it, and what came of it.
    """
    rows = np.flatnonzero(~sliding_window_view(ended[:-1], HORIZON).any(axis=1))
    if len(rows) < RANDOM_FEATURES:  # the episodes are too short to have a past
        return None
    source = np.random.default_rng(0)
    change = np.diff(seen.astype(float), axis=0, append=seen[-1:]) * ~ended[:, None]
    drive = np.hstack([change, action])
    units = min(UNITS_AN_INPUT * drive.shape[1], MOST_UNITS)
    recurrent = RADIUS * np.linalg.qr(source.normal(size=(units, units)))[0]
    inputs = source.normal(size=(drive.shape[1], units)) / _spread(drive)[:, None]
    inputs *= drive.any(axis=0).reshape(-1, 1) / drive.shape[1] ** 0.5
    states = np.zeros((len(seen), units))
    for step in np.flatnonzero(~ended[:-1]):
        states[step + 1] = states[step] @ recurrent + drive[step] @ inputs

    ahead = rows[:, None] + np.arange(HORIZON)
    future = np.column_stack([change, reward])[ahead].reshape(len(rows), -1)
    future = future[:, :: -(-future.shape[1] // MOST_PREDICTED)]
    future = _standard(_standard(future).clip(-OUTLIER, OUTLIER))
    past = PAST_SCALE * states[rows]
    present = _present(seen[rows], action[ahead].reshape(len(rows), -1), source)
    without, fit = _regress(present, future)
    error, _ = _regress(np.hstack([past, present]), future)
    helped = without - error > np.maximum(error, LEAST_GAIN)
    if not helped.any():
        return None
    _, weights = _regress(past, (future - present @ fit)[:, helped])
    _, sizes, directions = np.linalg.svd(past @ weights / len(rows) ** 0.5, full_matrices=False)
    kept = np.flatnonzero(sizes**2 > LEAST_VARIANCE * sizes[0] ** 2)[:most]
    readout = PAST_SCALE * weights @ directions[kept].T / sizes[kept]
    outcome = _standard(np.column_stack([change, reward])[ahead].sum(axis=1))
    _, effects = _regress(np.hstack([states[rows] @ readout, present]), outcome)
    readout *= np.minimum(np.linalg.norm(effects[: len(kept)], axis=1) / FULL_EFFECT, 1)
    return Memory(*(np.ascontiguousarray(m, np.float32) for m in (recurrent, inputs, readout)))


def _present(seen: Floats, actions: Floats, source: np.random.Generator) -> Floats:
    """With random features, or memory would get credit for a task that is merely not linear."""
    plain = np.hstack([_standard(seen), actions / HORIZON**0.5])
    mixed = plain @ source.normal(size=(plain.shape[1], RANDOM_FEATURES)) / plain.shape[1] ** 0.5
    features = np.tanh(mixed + source.normal(size=RANDOM_FEATURES))
    return np.column_stack([plain, features, np.ones(len(plain))])


def _regress(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Each column's squared error on rows that were held out, capped at 1; and the weights."""
    gram, moments = x.T @ x + RIDGE * len(x) * np.eye(x.shape[1]), x.T @ y
    errors = [
        out_y - out_x @ np.linalg.solve(gram - out_x.T @ out_x, moments - out_x.T @ out_y)
        for out_x, out_y in zip(np.array_split(x, FOLDS), np.array_split(y, FOLDS), strict=True)
    ]
    return np.minimum(np.vstack(errors) ** 2, 1).mean(axis=0), np.linalg.solve(gram, moments)


def _standard(columns: Floats) -> Floats:
    standard: Floats = (columns - columns.mean(axis=0)) / _spread(columns)
    return standard


def _spread(columns: Floats) -> Floats:
    spread = columns.std(axis=0)
    return np.where(spread > 1e-9, spread, 1.0)
