"""Odometry that moves while the ranges stay the same, where no surroundings could explain it.

Constant ranges alone prove nothing: a corridor or a round room gives them too. So each echo is
moved as the odometry says. It must not approach the robot on a collision course, nor end where a
sensor sees past it. Points are complex, x ahead + iy left of the body's centre.
"""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.robot.monitor.history import SLOWEST_ODOMETRY_S, History, samples_in
from cbrl_ros.robot.profile import Profile

SKEW_S = 0.3  # how much later than the other either the ranges or the odometry may be
SHORTEST_MOVE = samples_in(0.4)
EXTRA_NOISE = 0.025  # of the reach, beyond the profile's own
STEADY_DEVIATIONS, STEADY_SHARE = 6.0, 0.02  # the second is a share of the distance
WHEEL_MISMATCH = 0.03  # between the wheels' radii, which bends the path unseen
SCAN_ERROR, SENSOR_ERROR = 0.03, 0.22  # by which two sectors, or two sensors, may disagree
NARROWEST_VIEW = math.radians(8)
SURE_TURN = 0.6  # radians
LANE = 0.9  # of the body's radius


class SlipCheck:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._is_scan = profile.range_type == "LaserScan"
        noise = math.hypot(profile.range_noise, EXTRA_NOISE * profile.sensor_reach)
        self._tolerance = STEADY_DEVIATIONS * noise
        self._newest = samples_in(SKEW_S + profile.sensor_period)
        self._oldest = samples_in(SKEW_S + min(profile.odometry_period, SLOWEST_ODOMETRY_S))
        half_width = math.radians(profile.sensor_width) / 2
        # An echo may come from anywhere in its sensor's view: (sensor, place).
        places = np.linspace(-half_width, half_width, 5 if half_width else 1)
        self._directions = np.exp(1j * (profile.bearings[:, None] + places))
        alignment = np.cos(np.radians(np.arange(360))[:, None] - profile.bearings)
        in_view = alignment.max(axis=1) >= math.cos(max(half_width, NARROWEST_VIEW)) - 1e-9
        self._sensor_by_degree = np.where(in_view, alignment.argmax(axis=1), -1)

    def spreads(self, history: History) -> tuple[Floats, Any]:
        """How much each range has varied since each sample, and for how many samples each
        robot's have all been steady.
        """
        lowest = np.minimum.accumulate(history.distances)
        spreads = np.maximum.accumulate(history.distances) - lowest
        steady = (spreads <= self._tolerance + STEADY_SHARE * lowest).all(axis=2)
        return spreads, steady.sum(axis=0)

    def slipping(self, history: History) -> Flags:
        spreads, lengths = self.spreads(history)
        # An echo counts only for as long as it has been there without a break. One at the end of
        # the sensor's range comes and goes, and would seem steady once its dropouts are bridged.
        echoes = np.logical_and.accumulate(history.distances < history.far - self._tolerance / 2)
        slack = self._newest + self._oldest
        shortest = slack + SHORTEST_MOVE
        slipping = np.zeros(len(lengths), dtype=bool)
        for robot in np.flatnonzero((lengths > shortest) & echoes[shortest].any(axis=1)):
            travel = history.measured[self._newest : lengths[robot] - self._oldest - 1, robot]
            spans = slice(slack + 1, lengths[robot])
            if np.nansum(np.abs(travel)) > self._tolerance:
                distances = np.abs(self._profile.rim_points) + history.distances[0, robot]
                slipping[robot] = self._contradicts(
                    travel, spreads[spans, robot], distances, echoes[spans, robot]
                )
        return slipping

    def _contradicts(self, travel: Floats, margins: Floats, distances: Floats, seen: Flags) -> bool:
        """Arrays are (length of the move, echo, place in the sensor's view)."""
        radius, separation = self._profile.outline.inner_radius, self._profile.wheel_separation
        turns, steps = (travel[:, 1] - travel[:, 0]) / separation, travel.mean(axis=1)
        # Where the robot was after each step back in time, in the frame of the move's end.
        yaw = -turns.cumsum()
        place = -(steps * np.exp(1j * (yaw + turns / 2))).cumsum()
        ahead, path = steps.cumsum(), np.abs(travel).mean(axis=1).cumsum()
        known = np.isfinite(yaw) & (np.arange(len(yaw)) >= SHORTEST_MOVE - 1)
        yaw, place, ahead, path = (a[known, None, None] for a in (yaw, place, ahead, path))
        drift = WHEEL_MISMATCH / separation  # radians a metre
        points = distances[:, None] * self._directions
        moved = place + points * np.exp(1j * yaw)
        margins = margins[known]
        margin = (
            np.where(seen[known], margins, np.inf)[..., None]
            + self._tolerance / 4
            + drift * path**2 / 2
        )

        curvature = -yaw / np.where(np.abs(ahead) > 1e-6, ahead, 1e-6)
        squared = np.abs(points) ** 2 / 2
        in_lane = np.abs(points.imag - curvature * squared) + drift * squared < LANE * radius
        wrong = in_lane & (np.abs(np.abs(points) - np.abs(moved)) > margin)

        # A lone sensor may miss a wall at a slant, which only a turn rules out as the cause.
        comparable = self._is_scan | (np.abs(yaw) > SURE_TURN)
        free = (1 - (SCAN_ERROR if self._is_scan else SENSOR_ERROR)) * distances - margins
        free = np.hstack([free, np.zeros((len(free), 1))])  # for bearings that no sensor covers
        rows = np.arange(len(free))[:, None, None]
        # Steady ranges would hold for the move backward as well.
        for image in (moved, (points - place) * np.exp(-1j * yaw)):
            bearings = np.angle(image) + np.multiply.outer([-1, 0, 1], drift * path)
            sensors = self._sensor_by_degree[np.degrees(bearings).round().astype(int) % 360]
            seen_past = (np.abs(image) + margin < free[rows, sensors]).all(axis=0)
            if (wrong | (comparable & seen_past)).all(axis=2).any():
                return True
        return False
