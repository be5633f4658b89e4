"""The curve of raw infrared sensors, from a drive straight at a wall and from turns before it.

The drive gives the curve but for its zero. The turns give that: a sensor that looks past the
nearest point by an angle a sees the wall at d / cos a, where d is measured from the axle.
"""

import math
from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats, wrapped
from cbrl_ros.robot.survey.spins import Aim, Spin

ROWS = 10
WIDEST_LOOK = math.radians(60)
HALF_WIDTHS = np.radians(np.arange(0, 16, 0.5))
FAINT = 1.08  # times the raw value of nothing seen


def nearness(raw: Floats, background: Floats) -> Floats:
    """Falls about evenly with the distance, and is inf for nothing seen."""
    return np.where(raw > FAINT * background + 1, -np.log(np.maximum(raw, 1)), math.inf)


class Curve:
    """`away` is the robot's distance from the wall but for a constant, for each `nearness`."""

    def __init__(self, away: Floats, readings: Floats) -> None:
        seen = np.isfinite(readings)
        away, readings = away[seen], readings[seen]
        self.usable = len(np.unique(away.round(3))) > ROWS / 2
        for degree in (3, 2, 1) * self.usable:
            self.away = np.linspace(away.min(), away.max(), 50)
            self.readings = np.polynomial.Polynomial.fit(away, readings, degree)(self.away)
            self.usable = bool((np.diff(self.readings) > 0).all())
            if self.usable:
                break

    def zero(
        self, spins: Sequence[Spin], aims: Sequence[Aim | None], radius: float
    ) -> tuple[float, float]:
        """The `away` at which the rim would touch, and the sensors' width in degrees."""
        parts = []
        for spin in spins:
            for aim, headings, readings in zip(aims, spin.headings, spin.readings, strict=True):
                if aim:
                    signed = wrapped(headings + math.radians(aim.bearing) - aim.obstacle)
                    looks = np.abs(signed)
                    away = self._away_at(readings)
                    # Chosen by the angle, since a choice by the noisy reading would bend the fit.
                    widest = min(looks[~np.isfinite(readings)].min(initial=9), WIDEST_LOOK)
                    used = np.isfinite(away) & (looks < 0.9 * widest)
                    if used.sum() > 5 and looks[used].min() < 0.2:
                        parts.append((signed[used], away[used]))
        if not parts:
            return float(self.away[0]), 0.0
        fits = []
        for half_width in HALF_WIDTHS:
            # away + offset = d · stretch; each sensor's turn has its own d and error of heading
            ones, values = [], []
            for looks, away in parts:
                past = np.sign(looks) * np.maximum(np.abs(looks) - half_width, 0)
                own = np.stack([np.ones(len(past)), np.tan(past)], axis=1) / np.cos(past)[:, None]
                across = np.eye(len(away)) - own @ np.linalg.pinv(own)
                ones.append(across.sum(axis=1))
                values.append(across @ away)
            one, value = np.concatenate(ones), np.concatenate(values)
            offset = -(one @ value) / (one @ one + 1e-12)
            fits.append((((value + offset * one) ** 2).sum(), offset, half_width))
        _, offset, half_width = min(fits)
        return min(radius - offset, float(self.away[0])), 2 * math.degrees(half_width)

    def _away_at(self, readings: Floats) -> Floats:
        nearer = np.minimum(readings - self.readings[0], 0) / self._near_slope
        return np.interp(readings, self.readings, self.away, right=math.nan) + nearer

    @property
    def _near_slope(self) -> float:
        return float((self.readings[10] - self.readings[0]) / (self.away[10] - self.away[0]))

    def table(self, zero: float) -> list[list[float]]:
        """Rows of [distance, raw value]. Nearer than it drove, the curve goes on straight."""
        away = np.linspace(zero, self.away[-1], ROWS)
        nearer = np.minimum(away - self.away[0], 0) * self._near_slope
        raw = np.exp(-np.interp(away, self.away, self.readings) - nearer)
        return [
            [round(float(a - zero), 4), float(f"{r:.4g}")] for a, r in zip(away, raw, strict=True)
        ]
