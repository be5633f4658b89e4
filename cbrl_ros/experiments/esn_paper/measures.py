"""How well one seed predicted the penalty, and where it turned. NaN stands for 'it did not'."""

from collections.abc import Callable, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.anticipation.episodes import DISCOUNT
from cbrl_ros.experiments.esn_paper.records import AlleyRecord
from cbrl_ros.learning.readout import discounted_returns

UNSCORED_EPISODES = 2  # the last ones, whose true return is cut short by the end of the run
TURN_BEGUN, TURN_MADE = np.radians([45, 80])
AGREEMENT = 0.4  # sensor reaches: 0.1 m for the default robot


class PredictionScore(NamedTuple):
    lead_s: float
    true_lead_s: float  # of the true return: what a perfect critic would show
    r_squared: float


class Turn(NamedTuple):
    gap_near_start_m: float
    gap_far_start_m: float
    proper: bool
    before_threshold: bool
    before_seeing: bool


def lead_steps(value: Floats, penalty: Floats) -> float:
    """How long before an episode's first penalty `value` falls through half of its swing."""
    high = value >= (value.max() + value.min()) / 2
    falls = np.flatnonzero(high[:-1] & ~high[1:]) + 1
    falls = falls[falls <= value.argmin()]
    return float((penalty < 0).argmax() - falls[-1]) if falls.size and penalty.any() else nan


def r_squared(value: Floats, truth: Floats) -> Floats:
    """Along the last axis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        explained: Floats = 1 - ((value - truth) ** 2).mean(axis=-1) / truth.var(axis=-1)
    return explained


def true_return(record: AlleyRecord) -> Floats:
    return discounted_returns(record.steps.penalty, DISCOUNT)


def lead(record: AlleyRecord, value: Floats, rows: slice) -> float:
    """In seconds."""
    steps = lead_steps(value[rows], record.steps.penalty[rows])
    return steps / record.experiment.profile.control_rate


def by_episode(
    records: Sequence[AlleyRecord], measure: Callable[[AlleyRecord, slice], float]
) -> Floats:
    """(seeds, episodes)."""
    table = np.full((len(records), records[0].experiment.total), nan)
    for row, record in zip(table, records, strict=True):
        row[: len(record.episodes)] = [measure(record, rows) for rows in record.episodes]
    return table


def scored_rows(record: AlleyRecord) -> np.ndarray:
    return np.r_[tuple(record.frozen[:-UNSCORED_EPISODES])]


def prediction_score(record: AlleyRecord) -> PredictionScore:
    """Over the frozen episodes of Experiment 1."""
    if not record.frozen:
        return PredictionScore(nan, nan, nan)
    value, truth, scored = record.steps.value, true_return(record), scored_rows(record)
    own, ideal = (
        float(np.median([lead(record, curve, rows) for rows in record.frozen[:-UNSCORED_EPISODES]]))
        for curve in (value, truth)
    )
    return PredictionScore(own, ideal, float(r_squared(value[scored], truth[scored])))


def turning_gap(record: AlleyRecord, rows: slice) -> float:
    """From the rim to the end wall as the heading passed 45°, if the turn was then made with no
    stop by the guard and no contact.
    """
    whole = slice(rows.start, rows.stop + 1)
    x, _, yaw = record.steps.pose[whole].T
    touched = record.touching is not None and record.touching[whole].any()
    if touched or record.steps.stopped[rows.stop] or abs(yaw[-1]) < TURN_MADE:
        return nan
    return float(-x[(np.abs(yaw) >= TURN_BEGUN).argmax()])


def turn(record: AlleyRecord) -> Turn:
    """Over the frozen episodes of Experiment 2, one from each start.

    A robot that merely curves turns too, but at a distance that moves with its start.
    """
    profile = record.experiment.profile
    gaps = [turning_gap(record, rows) for rows in record.frozen] or [nan, nan]
    near, far = np.roll(gaps, record.experiment.settings.episodes).tolist()
    proper = abs(near - far) <= AGREEMENT * profile.sensor_reach
    early = (proper and min(gaps) > g for g in (profile.penalty_distance, profile.sensor_reach))
    return Turn(near, far, proper, *early)
