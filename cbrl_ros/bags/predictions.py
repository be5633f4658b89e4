"""A critic's predictions on a recording, against the penalties that really followed."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.bags.series import Series
from cbrl_ros.bags.steps import Steps
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.learning.readout import discounted_returns
from cbrl_ros.robot.profile import Profile
from cbrl_ros.tasks.avoid import AvoidRules

WHEELS = ("left", "right")
SAFE_S = 1.5  # no penalty for this long, before and after
APPROACH_S = 0.5  # a penalty counts as a new one after this long without any
LONGEST_LEAD_S = 3.0
FALSE_WARNINGS = 0.1


@dataclass(frozen=True)
class Predictions:
    """A warning is a value below all but the lowest tenth of the values in safe steps."""

    signals: Series
    followed: Floats  # for each step, the discounted reward that really came
    warning_level: float | None
    onsets: Floats  # when each penalty began
    leads: Floats  # how long before that its warning began; 0 if there was none

    @property
    def summary(self) -> dict[str, float | int | None]:
        value, scored = self.signals["value"], len(self.leads) > 0
        varies = len(value) > 1 and value.std() > 0 and self.followed.std() > 0
        return {
            "correlation": float(np.corrcoef(value, self.followed)[0, 1]) if varies else None,
            "penalties": len(self.onsets),
            "warned_fraction": float((self.leads > 0).mean()) if scored else None,
            "median_lead_s": float(np.median(self.leads)) if scored else None,
        }


def score_predictions(
    signals: Series, steps: Steps, settings: LearnerSettings, profile: Profile
) -> Predictions:
    """`signals` has a row for each of the first `steps`."""
    period = profile.period
    value, penalised = signals["value"], signals["penalty"] < 0
    # A stop is known to the step after it.
    stopped = np.append(steps.given["stopped"][1 : len(signals)], 0)
    rewards = signals["reward"] - settings.stop_penalty * stopped
    followed = discounted_returns(rewards, AvoidRules(profile).discount(settings.discount))
    safe_steps, approach = round(SAFE_S / period), max(1, round(APPROACH_S / period))
    safe = ~_any_within(penalised, safe_steps, safe_steps)
    onsets = np.flatnonzero(penalised[1:] & ~_any_within(penalised, approach - 1, 0)[:-1]) + 1
    if not safe.any():
        return Predictions(signals, followed, None, signals.time[onsets], np.empty(0))
    level = float(np.quantile(value[safe], FALSE_WARNINGS))
    index = np.arange(len(value))
    # A warning left over from the last penalty says nothing about the next.
    warning = (value < level) & ~penalised
    last_quiet = np.maximum.accumulate(np.where(warning, -1, index))
    # A warning may lapse just before its penalty, when the robot is already turning away.
    last_warning = np.maximum.accumulate(np.where(warning, index, -1))[onsets]
    warned = (last_warning >= 0) & (onsets - last_warning <= approach)
    leads = np.minimum(warned * (onsets - 1 - last_quiet[last_warning]) * period, LONGEST_LEAD_S)
    return Predictions(signals, followed, level, signals.time[onsets], leads)


def _any_within(flags: Flags, before: int, after: int) -> Flags:
    counts = np.cumsum(np.pad(flags, (before + 1, after)))
    within: Flags = counts[before + after + 1 :] > counts[: len(flags)]
    return within
