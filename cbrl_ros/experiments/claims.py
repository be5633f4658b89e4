"""A paper's claim, our measurement of it with a 95% confidence interval, and the verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Verdict = Literal["reproduced", "not reproduced", "inconclusive"]
RESAMPLES = 4000
LEAST_COUNT = 5  # with fewer, a bootstrap interval is far too narrow
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int

    def text(self, form: str = ".3g") -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}}, n = {self.count})"

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate, by Newcombe's square-and-add rule."""
        value = self.value - other.value
        below = np.hypot(self.value - self.low, other.high - other.value)
        above = np.hypot(self.high - self.value, other.value - other.low)
        count = min(self.count, other.count)
        return Estimate(value, float(value - below), float(value + above), count)


def share(flags: ArrayLike) -> Estimate:
    """The share that is true, with Wilson's interval."""
    count, value = np.size(flags), float(np.mean(np.asarray(flags)))
    centre = (value + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * sqrt(value * (1 - value) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Estimate(
        value, min(value, max(0, centre - reach)), max(value, min(1, centre + reach)), count
    )


def bootstrap(values: ArrayLike, statistic: Callable[..., Any] = np.mean) -> Estimate:
    """`statistic` of one value for each seed, such as np.median, with a percentile interval."""
    sample = np.asarray(values, float)
    resamples = np.random.default_rng(0).choice(sample, (RESAMPLES, len(sample)))
    low, high = np.percentile(statistic(resamples, axis=1), [2.5, 97.5])
    return Estimate(float(statistic(sample)), float(low), float(high), len(sample))


@dataclass(frozen=True)
class Claim:
    """It holds if `quantity` lies between `above` and `below`; `form` formats the numbers."""

    claim: str
    quantity: str
    estimate: Estimate
    above: float = -inf
    below: float = inf
    form: str = ".3g"

    @property
    def measured(self) -> str:
        return f"{self.quantity}: {self.estimate.text(self.form)}"

    @property
    def criterion(self) -> str:
        bounds = {"above": self.above, "below": self.below}
        return " and ".join(f"{k} {v:{self.form}}" for k, v in bounds.items() if abs(v) < inf)

    @property
    def verdict(self) -> Verdict:
        """Decided only when the whole interval lies on one side, and rests on a few seeds."""
        if self.estimate.count < LEAST_COUNT:
            return "inconclusive"
        if self.above < self.estimate.low and self.estimate.high < self.below:
            return "reproduced"
        if self.estimate.high <= self.above or self.estimate.low >= self.below:
            return "not reproduced"
        return "inconclusive"
